//! A subject after the cut.

use std::collections::BTreeMap;
use std::sync::Arc;

use itertools::Itertools;
use rand::RngExt;
use rand::seq::IndexedRandom;

use super::{Case, Coverage, Edit, Episode, Evidence, Kills, MUTANTS, Outcome, Pool, Setting};
use crate::seed;
use crate::subject::{Manifest, Mutant, Program, Subject, TestIndex};

/// The same for every method and seed of a study, so that all meet the same episodes.
#[derive(Clone, Copy, Debug)]
pub struct Cut {
    /// The share of mutated lines whose mutants are outcomes rather than evidence.
    pub held_out: f64,
    /// The most held-out mutants that become episodes.
    pub scored_mutants: usize,
    pub seed: u64,
}

impl Default for Cut {
    fn default() -> Self {
        Self { held_out: 0.3, scored_mutants: 100, seed: 0 }
    }
}

#[derive(Debug)]
pub struct Project {
    pub manifest: Manifest,
    pub test_ids: Vec<String>,
    pub evidence: Evidence,
    pub pools: Vec<Pool>,
    cut: Cut,
}

impl Project {
    pub fn new(subject: Subject, cut: Cut) -> Self {
        let Subject { manifest, tests, seconds, program, traces, mutants, edits, .. } = subject;
        let program = program.unwrap_or_default();
        let mut named_by = vec![Vec::new(); program.methods.len()];
        for (index, test) in (0..).zip(&tests) {
            let methods = test.calls.iter().map(|&node| program.method_of(node)).unique();
            methods.for_each(|method| named_by[method as usize].push(index));
        }
        let (held_out, known): (Vec<_>, Vec<_>) =
            mutants.into_iter().flatten().partition(|mutant| is_held_out(mutant, &program, cut));
        let evidence = Evidence {
            tests: tests.len(),
            seconds: seconds.map(Arc::from),
            named_by: named_by.into(),
            coverage: traces.map(|traces| Arc::new(Coverage::new(&program, traces))),
            kills: (!known.is_empty()).then(|| Arc::new(Kills::new(tests.len(), &program, known))),
            program: Arc::new(program),
            past_defects: manifest.past_defects,
        };

        let mut pools: BTreeMap<String, Pool> = BTreeMap::new();
        let mut add = |dataset: &str, id: String, edit: Edit, failing: Vec<TestIndex>| {
            let empty = || Pool { dataset: dataset.into(), faults: Vec::new(), harmless: Vec::new() };
            let pool = pools.entry(dataset.into()).or_insert_with(empty);
            if !failing.is_empty() {
                pool.faults.push(Case { id, edit, outcome: Outcome { failing } });
            } else if !edit.nodes.is_empty() {
                pool.harmless.push(edit);
            }
        };
        for edit in edits {
            add(&edit.dataset, edit.id, Edit { nodes: edit.nodes }, edit.failing);
        }
        for mutant in held_out.into_iter().filter(|mutant| !mutant.covering.is_empty()) {
            if let Some(killers) = mutant.killers {
                add(MUTANTS, mutant.id, Edit { nodes: mutant.nodes }, killers);
            }
        }
        let test_ids = tests.into_iter().map(|test| test.id).collect();
        Self { manifest, test_ids, evidence, pools: pools.into_values().collect(), cut }
    }

    pub fn name(&self) -> &str {
        &self.manifest.name
    }

    pub fn pool(&self, dataset: &str) -> Option<&Pool> {
        self.pools.iter().find(|pool| pool.dataset == dataset)
    }

    /// The killers of each held-out mutant that has any.
    pub fn held_out_killers(&self) -> impl Iterator<Item = &[TestIndex]> {
        self.pool(MUTANTS).into_iter().flat_map(|pool| &pool.faults).map(|case| case.outcome.failing.as_slice())
    }

    /// One episode for each scored fault, or `None` where no diff can be made for it.
    pub fn episodes(&self, dataset: &str, setting: Setting) -> Vec<Option<Episode>> {
        let Some(pool) = self.pool(dataset) else { return Vec::new() };
        let stream = |purpose: &str| seed::stream(self.cut.seed, &[self.name(), dataset, purpose]);
        let wanted = if dataset == MUTANTS { self.cut.scored_mutants } else { pool.faults.len() };
        let faults = pool.faults.sample(&mut stream("scored"), wanted).sorted_by_key(|fault| &fault.id);
        faults.map(|fault| pool.episode(fault, setting, &self.evidence, &mut stream(&fault.id))).collect()
    }
}

/// Decided by the line alone: mutants of one line are near copies of each other.
fn is_held_out(mutant: &Mutant, program: &Program, cut: Cut) -> bool {
    let node = program.nodes[mutant.nodes[0] as usize];
    let file = &program.methods[node.method as usize].file;
    seed::stream(cut.seed, &["held out", file, &node.line.to_string()]).random_bool(cut.held_out)
}
