//! A project's faults as examples: for each, the units that it may have acted like, and a sample of their tests.

use std::ops::Range;

use itertools::Itertools;
use rand::RngExt;
use rand::seq::{IndexedRandom, IteratorRandom};

use crate::episode::{Case, Example, Pool, Setting};
use crate::graph::survey::{Sheet, Site, Survey};
use crate::subject::TestIndex;
use crate::support::seed::Rng;

const DECOYS: usize = 48;
/// The harmless edits in the headline setting's diff.
const DECOYS_IN_A_DIFF: f64 = 4.0;
/// The most units tried for a fault: in a few methods, and in many.
const CANDIDATES: [usize; 2] = [8, 20];
/// The most tests sampled from a unit, for each verdict.
const TESTS: usize = 16;
/// Like tests fail together, and the model takes them for independent. So a fault is seen through a run in random
/// order that stops at this many failures.
const FAILURES: usize = 2;
/// A project with fewer faults counts for less than a whole step.
const ENOUGH_FAULTS: f64 = 32.0;

#[derive(Clone, Copy, PartialEq)]
pub enum Verdict {
    Failed,
    Passed,
    /// The run had stopped.
    Unseen,
}

pub struct Candidate {
    pub unit: usize,
    pub pairs: Range<usize>,
    /// Added to its log-likelihood, for the failures that it cannot explain and for its chance of being sampled.
    pub bias: f64,
}

pub struct Fault {
    pub weight: f64,
    /// The units of its edit, if the diff is known.
    pub own: Range<usize>,
    pub has_rivals: bool,
    pub candidates: Vec<Candidate>,
}

#[derive(Default)]
pub struct Lesson {
    pub sheet: Sheet,
    /// By pair: how many tests it stands for, and how they did.
    pub verdicts: Vec<(f32, Verdict)>,
    pub faults: Vec<Fault>,
    /// Where else a fault could have been, with weights: every unit, or those of harmless edits.
    pub rivals: Vec<(usize, f64)>,
}

#[derive(Clone, Copy)]
pub struct Syllabus {
    pub knows_change: bool,
    pub alpha: f64,
    /// The most of each dataset.
    pub faults: usize,
    /// Scales the lesson's weight.
    pub share: f64,
}

struct Run {
    failed: Vec<TestIndex>,
    /// By test, whether it had its turn.
    has_run: Vec<bool>,
}

impl Run {
    fn new(failing: &[TestIndex], tests: usize, rng: &mut Rng) -> Self {
        let turns = (0..tests).map(|_| rng.random::<u32>()).collect_vec();
        let failed = failing.iter().copied().k_smallest_by_key(FAILURES, |&test| turns[test as usize]).collect_vec();
        let last = failed.get(FAILURES - 1).map_or(u32::MAX, |&test| turns[test as usize]);
        Self { failed, has_run: turns.into_iter().map(|turn| turn <= last).collect() }
    }

    fn verdict(&self, test: TestIndex) -> Verdict {
        match self.has_run[test as usize] {
            true if self.failed.contains(&test) => Verdict::Failed,
            true => Verdict::Passed,
            false => Verdict::Unseen,
        }
    }
}

impl Lesson {
    /// `survey` is of the example's evidence, or of a lesser view of it.
    pub fn new(syllabus: Syllabus, example: &Example, survey: &Survey, rng: &mut Rng) -> Self {
        let mut lesson = Self::default();
        let everywhere = if syllabus.knows_change { Vec::new() } else { survey.all_sites() };
        let everywhere = everywhere.iter().zip(lesson.sheet.add_units(&everywhere)).collect_vec();
        lesson.rivals.extend((0..lesson.sheet.methods.len()).map(|unit| (unit, 1.0)));
        if syllabus.knows_change {
            lesson.add_decoys(example, survey, rng);
        }
        let suits = |case: &&Case| !syllabus.knows_change || case.suits(Setting::CHANGE);
        let count = |pool: &Pool| pool.faults.iter().filter(suits).count().min(syllabus.faults);
        for (pool, weight) in example.weighted_pools(syllabus.alpha, count).into_iter().filter(|pool| pool.1 > 0.0) {
            for case in pool.faults.iter().filter(suits).sample(rng, syllabus.faults) {
                let (start, run) =
                    (lesson.sheet.methods.len(), Run::new(&case.outcome.failing, survey.tests.len(), rng));
                let candidates = if syllabus.knows_change {
                    let sites = survey.sites_of(&case.edit);
                    let sites = sites.iter().zip(lesson.sheet.add_units(&sites)).collect_vec();
                    lesson.candidates(survey, &sites, &run, rng)
                } else {
                    let own = example
                        .evidence
                        .methods_of(&case.edit.nodes)
                        .into_iter()
                        .map(|at| everywhere[at])
                        .collect_vec();
                    lesson.candidates(survey, if own.is_empty() { &everywhere } else { &own }, &run, rng)
                };
                let (own, has_rivals) =
                    (start..lesson.sheet.methods.len(), !(syllabus.knows_change && case.whole_diff));
                lesson.faults.extend((!candidates.is_empty()).then_some(Fault { weight, own, has_rivals, candidates }));
            }
        }
        let scale = syllabus.share * (lesson.faults.len() as f64 / ENOUGH_FAULTS).min(1.0) / lesson.weight();
        lesson.faults.iter_mut().for_each(|fault| fault.weight *= scale);
        lesson
    }

    pub fn weight(&self) -> f64 {
        self.faults.iter().map(|fault| fault.weight).sum()
    }

    fn add_decoys(&mut self, example: &Example, survey: &Survey, rng: &mut Rng) {
        let decoys = example.pools.iter().flat_map(|pool| pool.decoys().sample(rng, DECOYS).copied().collect_vec());
        let decoys = decoys.collect_vec();
        let total: f64 = decoys.iter().map(|decoy| decoy.1).sum();
        for (edit, weight) in decoys {
            let start = self.sheet.methods.len();
            self.sheet.add_units(&survey.sites_of(edit));
            self.rivals.extend((start..self.sheet.methods.len()).map(|unit| (unit, DECOYS_IN_A_DIFF * weight / total)));
        }
    }

    /// A priority sample of the units that have a failing test. Each site comes with its first unit's position.
    fn candidates(&mut self, survey: &Survey, sites: &[(&Site, usize)], run: &Run, rng: &mut Rng) -> Vec<Candidate> {
        // Worse than the largest unit's explanation of it.
        let stray_failure = (0.1 / survey.tests.len() as f64).ln();
        let mut found = Vec::new();
        for &(site, first) in sites {
            for (at, unit) in site.units.iter().enumerate() {
                let strays = run.failed.iter().filter(|test| unit.tests.binary_search(test).is_err()).count();
                if strays < run.failed.len() {
                    let bias = stray_failure * strays as f64;
                    let promise = bias + f64::from(unit.size / unit.tests.len() as f32).ln();
                    found.push((promise - (1.0 - rng.random::<f64>()).ln(), promise, bias, site, first, at));
                }
            }
        }
        found.sort_by(|a, b| b.0.total_cmp(&a.0));
        let most = CANDIDATES[usize::from(sites.len() > CANDIDATES[0])];
        let threshold = found.get(most).map_or(f64::NEG_INFINITY, |next| next.0);
        let candidate = |(_, promise, bias, site, first, at): (f64, f64, f64, &Site, usize, usize)| {
            let (start, mut tests) = (self.sheet.pairs.len(), Vec::new());
            for verdict in [Verdict::Failed, Verdict::Passed, Verdict::Unseen] {
                let all =
                    site.units[at].tests.iter().copied().filter(|&test| run.verdict(test) == verdict).collect_vec();
                tests.extend(all.sample(rng, TESTS));
                self.verdicts.resize(start + tests.len(), ((all.len() as f32 / TESTS as f32).max(1.0), verdict));
            }
            self.sheet.add_pairs(survey, site, first, &[(at, tests)]);
            Candidate {
                unit: first + at,
                pairs: start..self.sheet.pairs.len(),
                bias: bias + (threshold - promise).max(0.0),
            }
        };
        found.into_iter().take(most).map(candidate).collect()
    }
}
