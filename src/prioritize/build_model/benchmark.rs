//! Times the ordering of one generated build.

use std::sync::Arc;
use std::time::Instant;

use anyhow::{Context, Result};
use itertools::Itertools;
use rand::RngExt;
use serde_json::{Value, json};

use crate::episode::{BuildEvidence, CiHistory, CommitEvidence, Setting};
use crate::prioritize::{Catalogue, FIRSTFAIL_TEST};
use crate::subject::commits::{Commit, FileReferences, Function, Hunk, Snapshot, TestCoverage, TestSource};
use crate::subject::{Cycle, Run};
use crate::support::names::Located;
use crate::support::seed::{self, Rng};

/// A file holds this many tests, or this many functions. The program has one function for each test.
const PER_FILE: u32 = 20;
const NAMES_PER_TEST: usize = 30;
const COVERED_PER_TEST: usize = 100;
const REFERENCES_PER_FILE: usize = 5;
const FAILURE_CHANCE: f64 = 0.001;

/// Letters alone, since words have no digits.
fn name(number: u32) -> String {
    number.to_string().bytes().map(|digit| char::from(digit - b'0' + b'a')).chain(['x']).collect()
}

/// Low numbers are much likelier, as common names and common code are.
fn skewed(below: u32, count: usize, rng: &mut Rng) -> Vec<u32> {
    (0..count).map(|_| f64::from(below).powf(rng.random()) as u32 - 1).collect()
}

fn commit(tests: u32, suspects: u32, rng: &mut Rng) -> CommitEvidence {
    let file = |folder: &str, member: u32| format!("{folder}/{}.py", name(member / PER_FILE));
    let text = |rng: &mut Rng| Arc::from(skewed(tests, NAMES_PER_TEST, rng).into_iter().map(name).join(" "));
    let functions = (0..tests).map(|at| Function { file: file("src", at), name: name(at) }).collect_vec();
    let mut snapshot = Snapshot::default();
    for function in (0..suspects).map(|at| &functions[(at * (tests / suspects)) as usize]) {
        snapshot.hunks.push(Hunk {
            file: function.file.clone(),
            definitions: vec![function.name.clone()],
            text: text(rng),
        });
    }
    snapshot.test_sources =
        (0..tests).map(|test| TestSource { test, file: file("tests", test), text: text(rng) }).collect();
    for (folder, member) in ["src", "tests"].into_iter().cartesian_product((0..tests).step_by(PER_FILE as usize)) {
        let targets = skewed(tests, REFERENCES_PER_FILE, rng).into_iter().map(|target| file("src", target));
        snapshot
            .references
            .push(FileReferences { file: file(folder, member), refers_to: targets.sorted().dedup().collect() });
    }
    let changed_files = snapshot.hunks.iter().map(|hunk| hunk.file.clone()).dedup().collect();
    let ids = (0..tests).map(|test| format!("{}::test_{}", file("tests", test), name(test))).collect_vec();
    let (mut evidence, head) = (CommitEvidence::default(), Arc::new(Commit { changed_files, ..Commit::default() }));
    evidence.advance(head, Vec::new(), &snapshot, (0..).zip(ids.iter().map(String::as_str)));
    let covered = |test| TestCoverage {
        test,
        functions: skewed(tests, COVERED_PER_TEST, rng).into_iter().sorted().dedup().collect(),
    };
    evidence.add_coverage(&(0..tests).map(covered).collect_vec(), &functions);
    evidence
}

/// The seconds of the first ordering, which reads the tests' words, and of five later ones.
pub fn measure(tests: u32, builds: u32, suspects: u32) -> Result<Value> {
    let (rng, mut past) = (&mut seed::stream(1, &["generated build"]), CiHistory::new(tests as usize));
    for _ in 0..builds {
        let run = |test| Run { test, seconds: Some(rng.random()), failed: rng.random_bool(FAILURE_CHANCE) };
        past.add(&Cycle { id: String::new(), runs: (0..tests).map(run).collect() });
    }
    let (commit, tests) = (commit(tests, suspects, rng), (0..tests).collect_vec());
    let name = Located { value: FIRSTFAIL_TEST.into(), place: String::new() };
    let mut scorer =
        Catalogue::default().resolve(&name, Setting::COMMIT)?.build_scorer(None, 0)?.context("no scorer")?;
    let mut once = || {
        let started = Instant::now();
        std::hint::black_box(scorer.scores(BuildEvidence { past: &past, tests: &tests, commit: &commit }));
        started.elapsed().as_secs_f64()
    };
    Ok(json!({ "cold": once(), "warm": (0..5).map(|_| once()).collect_vec() }))
}
