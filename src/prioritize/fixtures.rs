//! Suites that are small enough to work out by hand, and other helpers of the tests.

use itertools::Itertools;
use rand::RngExt;

use super::algorithm::{ModelOutput, PerDiff};
use super::{Catalogue, Method, Model, Order, Ties};
use crate::episode::{Diff, Edit, EpisodeOptions, Evidence, Project, Setting};
use crate::graph::features::UnitKind;
use crate::learn::exposure::{FAULT_KINDS, Forecast, Risk};
use crate::subject::{self, Cycle, Mutant, Node, NodeKind, Program, Run, Subject, Test, TestIndex, Trace};
use crate::support::names::Located;
use crate::support::seed::Rng;

const METHODS: u32 = 12;

pub fn at<T>(place: &str, value: impl Into<T>) -> Located<T> {
    Located { value: value.into(), place: place.into() }
}

pub fn method(name: &str, setting: Setting) -> Method {
    Catalogue::default().resolve(&at("here", name), setting).unwrap()
}

#[track_caller]
pub fn assert_refused<T>(result: anyhow::Result<T>, reason: &str) {
    let message = format!("{:#}", result.err().expect(reason));
    assert!(message.contains(reason), "{message}");
}

#[track_caller]
pub fn assert_close(ours: &[f64], expected: &[f64]) {
    assert!(ours.iter().zip_eq(expected).all(|(a, b)| (a - b).abs() < 1e-9), "{ours:?} is not {expected:?}");
}

pub fn edit_of(node: u32) -> Edit {
    Edit { nodes: vec![node], ..Edit::default() }
}

/// Each test runs the methods given. Method `m` is its entry, which has no line, and node `2m + 1` on line `m + 1`.
pub fn suite(runs: &[impl AsRef<[u32]>]) -> Subject {
    let method = |number| subject::Method {
        class: "shop.Till".into(),
        signature: format!("m{number}()V"),
        file: "Till.java".into(),
        class_statements: None,
    };
    let nodes = |method| {
        [Node { method, kind: NodeKind::Method, line: 0 }, Node { method, kind: NodeKind::Return, line: method + 1 }]
    };
    let trace = |methods: &[u32]| Trace {
        nodes: methods.iter().flat_map(|method| [(2 * method, 1), (2 * method + 1, 1)]).collect(),
        ..Trace::default()
    };
    Subject {
        tests: vec![Test::default(); runs.len()],
        program: Some(Program {
            methods: (0..METHODS).map(method).collect(),
            nodes: (0..METHODS).flat_map(nodes).collect(),
            edges: Vec::new(),
        }),
        traces: Some(runs.iter().map(|methods| trace(methods.as_ref())).collect()),
        ..Subject::default()
    }
}

/// Test `i` runs the methods in `covered[i]`. Method `i` is alone in the file `i`. A change is a file and its age in days.
pub fn with_changes<const N: usize>(covered: &[[u32; N]], changes: &[(u32, u32)]) -> Evidence {
    let mut own = suite(covered);
    let methods = &mut own.program.as_mut().unwrap().methods;
    methods.iter_mut().enumerate().for_each(|(at, method)| method.file = format!("{at:02}"));
    let change = |&(file, days): &(u32, u32)| subject::PastChange {
        file: format!("{file:02}"),
        age_seconds: days * 86_400,
        is_fix: false,
    };
    own.past_changes = changes.iter().map(change).collect();
    fully_known(own).evidence
}

/// For [`suite`].
pub fn random_runs(tests: usize, rng: &mut Rng) -> Vec<Vec<u32>> {
    (0..tests).map(|_| (0..METHODS).filter(|_| rng.random_bool(0.25)).collect()).collect()
}

pub fn mutant(node: u32, killers: &[TestIndex]) -> Mutant {
    Mutant { nodes: vec![node], covering: killers.into(), killers: Some(killers.into()), ..Mutant::default() }
}

/// A project in which no mutant is held out.
pub fn fully_known(subject: Subject) -> Project {
    Project::new(subject, EpisodeOptions { held_out: 0.0, ..EpisodeOptions::default() })
}

/// A diff of the edit, after runs in which those tests failed.
pub fn diff_after(failures: &[&[TestIndex]], edit: Edit) -> Diff {
    let fault = |(change, failing): (u32, &[TestIndex])| subject::Edit {
        id: change.to_string(),
        nodes: edit.nodes.clone(),
        tokens: edit.tokens.clone(),
        change: Some(change),
        failing: failing.into(),
        whole_diff: true,
        ..Default::default()
    };
    let edits = (0..).zip(failures.iter().copied().chain([&[0][..]])).map(fault).collect();
    let mut episodes = fully_known(Subject { edits, ..suite(&[[0]]) }).episodes("", Setting::CHANGE);
    episodes.pop().flatten().unwrap().diff.unwrap()
}

/// A build's evidence in the setting `history`.
pub fn history_evidence<'a>(
    past: &'a crate::episode::CiHistory,
    tests: &'a [TestIndex],
) -> crate::episode::BuildEvidence<'a> {
    static NO_COMMIT: std::sync::LazyLock<crate::episode::CommitEvidence> = std::sync::LazyLock::new(Default::default);
    crate::episode::BuildEvidence { past, tests, commit: &NO_COMMIT }
}

/// Each run takes 3 seconds.
pub fn cycle(runs: &[(TestIndex, bool)]) -> Cycle {
    Cycle {
        id: String::new(),
        runs: runs.iter().map(|&(test, failed)| Run { test, failed, seconds: Some(3.0) }).collect(),
    }
}

/// A fault in the first statement that one test is sure to detect.
pub fn risk(prior: f64) -> Risk {
    Risk {
        kind: UnitKind::Code,
        node: 1,
        is_changed: false,
        tests: 1,
        prior: [prior, 0.0, 0.0],
        detection: [1.0; FAULT_KINDS],
        typical: [0.0; FAULT_KINDS],
    }
}

/// A model that gives each test a risk of its own.
pub struct FixedForecast {
    pub expected_diff: Option<Diff>,
    /// The chance of each test's risk.
    pub chances: Vec<f64>,
}

impl Model for FixedForecast {
    fn prepare<'a>(&'a self, _: &'a Evidence, _: &'a Ties) -> PerDiff<'a, ModelOutput> {
        Box::new(|diff| {
            assert_eq!(diff, self.expected_diff.as_ref());
            ModelOutput::Forecast(Forecast {
                risks: self.chances.iter().copied().map(risk).collect(),
                scored: (0..self.chances.len() as u32).map(|own| vec![(own, [1.0; FAULT_KINDS])]).collect(),
                unscored: vec![Vec::new(); self.chances.len()],
            })
        })
    }
}

/// Reads chances off an order by chance per second. With seconds in step with the chances all tests tie, so one that
/// is slightly quicker must lead, and one that is slightly slower must trail.
#[track_caller]
pub fn assert_chances(chances: &[f64], overhead: f64, order: impl Fn(Vec<f64>) -> Order) {
    for (test, (factor, place)) in (0..chances.len()).cartesian_product([(0.9999, 0), (1.0001, chances.len() - 1)]) {
        let seconds = |at: usize| 10.0 * chances[at] * if at == test { factor } else { 1.0 } - overhead;
        assert_eq!(order((0..chances.len()).map(seconds).collect())[place], test as TestIndex);
    }
}
