//! What one tool's output says of a suite, in that tool's own names.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use foldhash::fast::RandomState;
use indexmap::{IndexMap, IndexSet};
use serde_json::Value;

use super::reading::limits;

/// A code unit, as far as the tool tells.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct CodeLocation {
    pub file: String,
    pub class: String,
    /// Without parameters, on which tools disagree.
    pub method: String,
    /// 0 when unknown.
    pub line: u32,
    /// Tells apart a method's units that have no line.
    pub part: String,
}

impl CodeLocation {
    pub fn in_java(class: &str, method: &str, line: u32) -> Self {
        let outer = class.split('$').next().unwrap_or(class);
        let method = method.split('(').next().unwrap_or(method).into();
        Self {
            file: format!("{}.java", outer.replace('.', "/")),
            class: class.into(),
            method,
            line,
            part: String::new(),
        }
    }

    /// A unit of which only a name is known.
    pub fn opaque(name: &str) -> Self {
        Self { method: name.into(), ..Self::default() }
    }
}

#[derive(Clone, Debug, Default)]
pub struct MeasuredTest {
    pub seconds: Option<f64>,
    pub text: String,
    /// Positions among the locations, each with how often the test ran it, in any order.
    pub hits: Vec<(u32, u32)>,
}

#[derive(Clone, Debug, Default)]
pub struct MeasuredMutant {
    pub id: String,
    pub operator: String,
    pub status: String,
    pub detected: bool,
    pub location: u32,
    pub tokens: String,
    pub covering: Vec<u32>,
    /// `None` when the tool does not say.
    pub killers: Option<Vec<u32>>,
}

#[derive(Debug, Default)]
pub struct MutantCounts {
    pub by_status: BTreeMap<String, usize>,
    pub detected: usize,
    pub detected_without_killer: usize,
    pub kill_pairs: usize,
    pub cover_pairs: usize,
}

#[derive(Debug, Default)]
pub struct Measurements {
    pub tests: IndexMap<String, MeasuredTest, RandomState>,
    /// The tests are the whole suite, not just those that the tool had a reason to name.
    pub lists_suite: bool,
    /// Users chose the names of the tests, so these are not respelt.
    pub verbatim: bool,
    pub skipped: Vec<String>,
    pub locations: IndexSet<CodeLocation, RandomState>,
    pub has_coverage: bool,
    pub mutants: Vec<MeasuredMutant>,
    pub first_killer_only: bool,
    pub faults: IndexMap<String, Vec<u32>>,
    /// By column, then by test.
    pub features: IndexMap<String, Vec<(u32, f64)>>,
    /// What `inspect` shows.
    pub facts: Vec<(&'static str, Value)>,
    pub warnings: Vec<String>,
    pub mutant_counts: MutantCounts,
    /// Mutants and hits are counted and not kept.
    pub only_counts: bool,
}

fn within_limit(position: usize, what: &str) -> Result<u32> {
    ensure!(position < limits::NAMES, "there are over {} {what}; import the parts as separate subjects", limits::NAMES);
    Ok(position as u32)
}

impl Measurements {
    pub fn test(&mut self, name: &str) -> Result<u32> {
        let name = &*crate::support::text::composed(name);
        let known = self.tests.get_index_of(name);
        within_limit(known.unwrap_or_else(|| self.tests.insert_full(name.into(), MeasuredTest::default()).0), "tests")
    }

    /// For a list in which two tests may have one name: the second becomes `name~2`.
    pub fn another_test(&mut self, name: &str) -> Result<u32> {
        let name =
            crate::support::names::unused(&crate::support::text::composed(name), |name| self.tests.contains_key(name));
        self.test(&name)
    }

    pub fn location(&mut self, location: CodeLocation) -> Result<u32> {
        within_limit(self.locations.insert_full(location).0, "code units")
    }

    pub fn hit(&mut self, test: u32, location: u32, count: u32) {
        self.has_coverage = true;
        if count > 0 && !self.only_counts {
            self.tests[test as usize].hits.push((location, count));
        }
    }

    pub fn add_mutant(&mut self, mut mutant: MeasuredMutant) -> Result<()> {
        for tests in [&mut mutant.covering].into_iter().chain(&mut mutant.killers) {
            tests.sort_unstable();
            tests.dedup();
            tests.shrink_to_fit();
        }
        let (mutant_counts, killers) = (&mut self.mutant_counts, mutant.killers.as_ref().map_or(0, Vec::len));
        *mutant_counts.by_status.entry(mutant.status.clone()).or_default() += 1;
        mutant_counts.detected += usize::from(mutant.detected);
        mutant_counts.detected_without_killer += usize::from(mutant.detected && killers == 0);
        mutant_counts.kill_pairs += killers;
        mutant_counts.cover_pairs += mutant.covering.len();
        if !self.only_counts {
            within_limit(self.mutants.len(), "mutants")?;
            self.mutants.push(mutant);
        }
        Ok(())
    }

    pub fn fact(&mut self, name: &'static str, value: impl Into<Value>) {
        self.facts.push((name, value.into()));
    }

    /// `invalid` mutants, such as those that do not compile, stay out of the score.
    pub fn add_mutant_facts(&mut self, full_matrix: bool, invalid: usize) {
        let mutant_counts = std::mem::take(&mut self.mutant_counts);
        let mutants: usize = mutant_counts.by_status.values().sum();
        self.first_killer_only = !full_matrix && mutant_counts.kill_pairs > 0;
        self.fact("mutants", mutants);
        self.fact("valid", mutants - invalid);
        self.fact("detected", mutant_counts.detected);
        self.fact("detected_without_killer", mutant_counts.detected_without_killer);
        self.fact(
            "mutation_score",
            (mutants > invalid).then(|| mutant_counts.detected as f64 / (mutants - invalid) as f64),
        );
        self.fact("tests", self.tests.len());
        self.fact("kill_pairs", mutant_counts.kill_pairs);
        self.fact("cover_pairs", mutant_counts.cover_pairs);
        self.fact("full_matrix", full_matrix);
        self.fact("by_status", Value::from_iter(mutant_counts.by_status));
    }
}
