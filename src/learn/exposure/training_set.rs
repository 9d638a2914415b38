//! A project's faults as training data: for each fault, the units in which it may lie, and a sample of their tests.

use std::ops::Range;

use itertools::Itertools;
use rand::RngExt;
use rand::seq::{IndexedRandom, IteratorRandom};

use crate::episode::{Fault, FaultPool, Setting, TrainingProject};
use crate::graph::features::{FeatureTable, MethodUnits, ProjectFeatures, UnitTests};
use crate::subject::TestIndex;
use crate::support::seed::Rng;

const HARMLESS_EDITS_PER_DATASET: usize = 48;
/// As in the headline setting.
const HARMLESS_EDITS_PER_DIFF: f64 = 4.0;
/// The most units that are tried for a fault. One that may lie in more methods than this gets the second limit.
const MAX_CANDIDATES: usize = 8;
const MAX_CANDIDATES_IN_MANY_METHODS: usize = 20;
/// The most tests that are sampled from a unit, for each outcome.
const MAX_TESTS: usize = 16;
/// Similar tests fail together, but the model takes them to be independent. So the tests of each fault are shuffled,
/// and only those up to this many failures are used.
const MAX_FAILURES: usize = 2;
/// A project with fewer faults gets less weight.
const FAULTS_FOR_FULL_WEIGHT: f64 = 32.0;

#[derive(Clone, Copy, PartialEq)]
pub enum TestOutcome {
    Failed,
    Passed,
    /// The test comes after the last failure that is used.
    NotRun,
}

#[derive(Clone, Copy)]
pub struct PairLabel {
    pub outcome: TestOutcome,
    /// How many of the unit's tests this sampled one stands for.
    pub tests: f32,
}

/// A unit in which a fault may lie.
pub struct CandidateUnit {
    pub unit: usize,
    pub pairs: Range<usize>,
    /// Added to its log-likelihood, for the failures that it cannot explain and for its chance of being sampled.
    pub bias: f64,
}

pub struct TrainingFault {
    pub weight: f64,
    /// The units of its edit, if the diff is known.
    pub edit_units: Range<usize>,
    /// Whether the set's `alternatives` compete with those units. They do unless the edit is the whole diff.
    pub has_alternatives: bool,
    pub candidates: Vec<CandidateUnit>,
}

#[derive(Default)]
pub struct TrainingSet {
    pub table: FeatureTable,
    /// By pair.
    pub labels: Vec<PairLabel>,
    pub faults: Vec<TrainingFault>,
    /// The other units in which a fault could have been, with their weights: all units, or those of harmless edits.
    pub alternatives: Vec<(usize, f64)>,
}

#[derive(Clone, Copy)]
pub struct SamplingConfig {
    pub knows_change: bool,
    pub alpha: f64,
    /// Of each dataset.
    pub max_faults: usize,
    /// The weight of the whole set, if it has enough faults.
    pub weight: f64,
}

/// A run of the suite in random order that stops at [`MAX_FAILURES`].
struct TruncatedRun {
    failed: Vec<TestIndex>,
    /// By test.
    has_run: Vec<bool>,
}

impl TruncatedRun {
    fn new(failing: &[TestIndex], tests: usize, rng: &mut Rng) -> Self {
        let ranks = (0..tests).map(|_| rng.random::<u32>()).collect_vec();
        let failed =
            failing.iter().copied().k_smallest_by_key(MAX_FAILURES, |&test| ranks[test as usize]).collect_vec();
        let last = failed.get(MAX_FAILURES - 1).map_or(u32::MAX, |&test| ranks[test as usize]);
        Self { failed, has_run: ranks.into_iter().map(|rank| rank <= last).collect() }
    }

    fn outcome(&self, test: TestIndex) -> TestOutcome {
        match self.has_run[test as usize] {
            true if self.failed.contains(&test) => TestOutcome::Failed,
            true => TestOutcome::Passed,
            false => TestOutcome::NotRun,
        }
    }
}

/// A method's units, with the position of the first in the table.
type AddedMethod<'a> = (&'a MethodUnits<'a>, usize);

/// A unit that has a failing test, before the candidates are sampled.
struct PrioritizedUnit<'a> {
    method: AddedMethod<'a>,
    /// Its position among the method's units.
    unit: usize,
    /// The log-likelihood of the failures that it cannot explain.
    penalty: f64,
    log_weight: f64,
    /// The logarithm of its weight over a uniform random number.
    priority: f64,
}

impl TrainingSet {
    /// `project` has the features of the example's evidence, or of a reduced form of it.
    pub fn new(config: SamplingConfig, example: &TrainingProject, project: &ProjectFeatures, rng: &mut Rng) -> Self {
        let mut set = Self::default();
        let all_methods = if config.knows_change { Vec::new() } else { project.all_units() };
        let all_methods = set.add_methods(&all_methods);
        set.alternatives.extend((0..set.table.unit_count()).map(|unit| (unit, 1.0)));
        if config.knows_change {
            set.add_harmless_edits(example, project, rng);
        }
        let is_usable = |fault: &&Fault| !config.knows_change || fault.suits(Setting::CHANGE);
        let count = |pool: &FaultPool| pool.faults.iter().filter(is_usable).count().min(config.max_faults);
        for (pool, weight) in
            example.weighted_pools(config.alpha, count).into_iter().filter(|&(_, weight)| weight > 0.0)
        {
            for fault in pool.faults.iter().filter(is_usable).sample(rng, config.max_faults) {
                let start = set.table.unit_count();
                let run = TruncatedRun::new(&fault.outcome.failing, project.tests.len(), rng);
                let candidates = if config.knows_change {
                    let edited = project.units_of_edit(&fault.edit);
                    let edited = set.add_methods(&edited);
                    set.add_candidates(project, &edited, &run, rng)
                } else {
                    let edited = example.evidence.methods_of(&fault.edit.nodes);
                    let edited = edited.into_iter().map(|method| all_methods[method]).collect_vec();
                    set.add_candidates(project, if edited.is_empty() { &all_methods } else { &edited }, &run, rng)
                };
                if !candidates.is_empty() {
                    let edit_units = start..set.table.unit_count();
                    let has_alternatives = !(config.knows_change && fault.whole_diff);
                    set.faults.push(TrainingFault { weight, edit_units, has_alternatives, candidates });
                }
            }
        }
        let scale = config.weight * (set.faults.len() as f64 / FAULTS_FOR_FULL_WEIGHT).min(1.0) / set.weight();
        set.faults.iter_mut().for_each(|fault| fault.weight *= scale);
        set
    }

    pub fn weight(&self) -> f64 {
        self.faults.iter().map(|fault| fault.weight).sum()
    }

    fn add_methods<'a>(&mut self, methods: &'a [MethodUnits<'a>]) -> Vec<AddedMethod<'a>> {
        methods.iter().zip(self.table.add_units(methods)).collect()
    }

    fn add_harmless_edits(&mut self, example: &TrainingProject, project: &ProjectFeatures, rng: &mut Rng) {
        let pools = example.pools.iter();
        let edits = pools.flat_map(|pool| {
            pool.weighted_harmless_edits().sample(rng, HARMLESS_EDITS_PER_DATASET).copied().collect_vec()
        });
        let edits = edits.collect_vec();
        let total: f64 = edits.iter().map(|&(_, weight)| weight).sum();
        for (edit, weight) in edits {
            let (start, weight) = (self.table.unit_count(), HARMLESS_EDITS_PER_DIFF * weight / total);
            self.table.add_units(&project.units_of_edit(edit));
            self.alternatives.extend((start..self.table.unit_count()).map(|unit| (unit, weight)));
        }
    }

    /// Takes a priority sample of the methods' units that have a failing test, and adds some pairs of each.
    fn add_candidates(
        &mut self,
        project: &ProjectFeatures,
        methods: &[AddedMethod],
        run: &TruncatedRun,
        rng: &mut Rng,
    ) -> Vec<CandidateUnit> {
        let units = prioritized_units(methods, run, rng);
        let max = if methods.len() > MAX_CANDIDATES { MAX_CANDIDATES_IN_MANY_METHODS } else { MAX_CANDIDATES };
        let threshold = units.get(max).map_or(f64::NEG_INFINITY, |first_left_out| first_left_out.priority);
        let add = |PrioritizedUnit { method: (method, first_unit), unit, penalty, log_weight, .. }| {
            let (start, mut tests) = (self.table.pairs.len(), Vec::new());
            for outcome in [TestOutcome::Failed, TestOutcome::Passed, TestOutcome::NotRun] {
                let all =
                    method.units[unit].tests.iter().copied().filter(|&test| run.outcome(test) == outcome).collect_vec();
                tests.extend(all.sample(rng, MAX_TESTS));
                let label = PairLabel { outcome, tests: (all.len() as f32 / MAX_TESTS as f32).max(1.0) };
                self.labels.resize(start + tests.len(), label);
            }
            self.table.add_pairs(project, method, first_unit, &[UnitTests { unit, tests }]);
            let bias = penalty + (threshold - log_weight).max(0.0);
            CandidateUnit { unit: first_unit + unit, pairs: start..self.table.pairs.len(), bias }
        };
        units.into_iter().take(max).map(add).collect()
    }
}

/// The units that have a failing test, highest priority first.
fn prioritized_units<'a>(methods: &[AddedMethod<'a>], run: &TruncatedRun, rng: &mut Rng) -> Vec<PrioritizedUnit<'a>> {
    // A failure outside a unit is made less likely than a failure inside even the largest unit.
    let unexplained_failure = (0.1 / run.has_run.len() as f64).ln();
    let mut found = Vec::new();
    for &(method, first_unit) in methods {
        for (at, unit) in method.units.iter().enumerate() {
            let unexplained = run.failed.iter().filter(|test| unit.tests.binary_search(test).is_err()).count();
            if unexplained < run.failed.len() {
                let penalty = unexplained_failure * unexplained as f64;
                let log_weight = penalty + f64::from(unit.size / unit.tests.len() as f32).ln();
                let priority = log_weight - (1.0 - rng.random::<f64>()).ln();
                found.push(PrioritizedUnit { method: (method, first_unit), unit: at, penalty, log_weight, priority });
            }
        }
    }
    found.sort_by(|a, b| b.priority.total_cmp(&a.priority));
    found
}
