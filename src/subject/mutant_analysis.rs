//! What is known beyond the kill matrix: each mutant's infection, second-order mutants, and coverage goals.

use anyhow::{Result, ensure};
use itertools::izip;
use polars::prelude::Column;
use serde::{Deserialize, Serialize};

use super::columns::{Table, flags, indexes, numbers, text};
use super::{Subject, TestIndex};

/// The tables that `collect --amend` writes.
const TABLES: [&str; 3] = ["scrutiny", "pairs", "goals"];

pub fn is_analysis_table(file: &str) -> bool {
    TABLES.contains(&file.trim_end_matches(".parquet"))
}

/// What is known of one mutant besides its killers.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct MutantAnalysis {
    /// What it changes, for people.
    pub change: String,
    /// The tests in which its expression has another value than the original's. `None` where that cannot be seen.
    pub infecting: Option<Vec<TestIndex>>,
    /// Its code is the original's after normalising.
    pub is_equivalent: bool,
}

/// A second-order mutant that was built and run.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SecondOrderMutant {
    /// Positions in [`Subject::mutants`].
    pub parts: [u32; 2],
    /// Picked as promising, not drawn at random.
    pub is_guided: bool,
    /// A run may stop at a killer that does not kill one of the parts. `None` after a time-out, or in doubt.
    pub killers: Option<Vec<TestIndex>>,
}

/// The things of one kind that a suite could cover, and how many it does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct CoverageCount {
    pub met: u32,
    pub all: u32,
}

/// The coverage of one method, by criteria other than statements.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct CoverageGoals {
    /// Outcomes of whole decisions.
    pub branches: CoverageCount,
    /// Outcomes of the simple conditions in decisions.
    pub conditions: CoverageCount,
    /// A definition of a local variable, and a use that it can reach.
    pub def_uses: CoverageCount,
}

impl CoverageCount {
    pub fn count(&mut self, is_met: bool) {
        *self += Self { met: is_met.into(), all: 1 };
    }

    pub fn share(self) -> Option<f64> {
        (self.all > 0).then(|| f64::from(self.met) / f64::from(self.all))
    }
}

impl std::ops::AddAssign for CoverageCount {
    fn add_assign(&mut self, other: Self) {
        self.met += other.met;
        self.all += other.all;
    }
}

impl std::ops::AddAssign for CoverageGoals {
    fn add_assign(&mut self, other: Self) {
        self.branches += other.branches;
        self.conditions += other.conditions;
        self.def_uses += other.def_uses;
    }
}

impl FromIterator<bool> for CoverageCount {
    fn from_iter<I: IntoIterator<Item = bool>>(goals: I) -> Self {
        let mut counts = Self::default();
        goals.into_iter().for_each(|is_met| counts.count(is_met));
        counts
    }
}

pub fn split(subject: &Subject) -> impl Iterator<Item = (&'static str, Vec<Column>)> {
    let (mutants, pairs) = (|| subject.mutant_analyses.iter(), || subject.pairs.iter());
    let analyses = vec![
        text("change", mutants().map(|own| &own.change)),
        indexes("infecting", mutants().map(|own| own.infecting.clone().unwrap_or_default())),
        flags("infection_known", mutants().map(|own| own.infecting.is_some())),
        flags("equivalent", mutants().map(|own| own.is_equivalent)),
    ];
    let pairs = vec![
        numbers("first", pairs().map(|pair| pair.parts[0])),
        numbers("second", pairs().map(|pair| pair.parts[1])),
        flags("guided", pairs().map(|pair| pair.is_guided)),
        indexes("killers", pairs().map(|pair| pair.killers.clone().unwrap_or_default())),
        flags("killers_known", pairs().map(|pair| pair.killers.is_some())),
    ];
    let count_columns = |name: &str, of: fn(&CoverageGoals) -> CoverageCount| {
        let all = || subject.goals.iter().map(of);
        [numbers(name, all().map(|own| own.all)), numbers(&format!("{name}_met"), all().map(|own| own.met))]
    };
    let goals = [
        count_columns("branches", |own| own.branches),
        count_columns("conditions", |own| own.conditions),
        count_columns("def_uses", |own| own.def_uses),
    ];
    TABLES.into_iter().zip([analyses, pairs, goals.concat()]).filter(|(_, columns)| !columns[0].is_empty())
}

pub fn join(subject: &mut Subject, name: &str, table: &Table) -> Result<()> {
    let lists = |column: &str, known: &str| -> Result<_> {
        Ok(izip!(table.flags(known)?, table.indexes(column)?).map(|(is_known, list)| is_known.then_some(list)))
    };
    let read_counts = |column: &str| -> Result<_> {
        Ok(izip!(table.numbers(&format!("{column}_met"))?, table.numbers(column)?)
            .map(|(met, all)| CoverageCount { met, all }))
    };
    match name {
        "scrutiny" => {
            subject.mutant_analyses =
                izip!(table.text("change")?, lists("infecting", "infection_known")?, table.flags("equivalent")?)
                    .map(|(change, infecting, is_equivalent)| MutantAnalysis { change, infecting, is_equivalent })
                    .collect();
        }
        "pairs" => {
            let parts = izip!(table.numbers("first")?, table.numbers("second")?);
            subject.pairs = izip!(parts, table.flags("guided")?, lists("killers", "killers_known")?)
                .map(|(parts, is_guided, killers)| SecondOrderMutant { parts: parts.into(), is_guided, killers })
                .collect();
        }
        "goals" => {
            subject.goals = izip!(read_counts("branches")?, read_counts("conditions")?, read_counts("def_uses")?)
                .map(|(branches, conditions, def_uses)| CoverageGoals { branches, conditions, def_uses })
                .collect();
        }
        _ => {}
    }
    Ok(())
}

pub fn check(subject: &Subject) -> Result<()> {
    let mutants = subject.mutants.as_ref().map_or(0, Vec::len);
    let methods = subject.program.as_ref().map_or(0, |program| program.methods.len());
    ensure!([0, mutants].contains(&subject.mutant_analyses.len()), "the table `scrutiny` lacks a row for each mutant");
    ensure!([0, methods].contains(&subject.goals.len()), "the table `goals` lacks a row for each method");
    let is_pair = |[first, second]: [u32; 2]| first < second && (second as usize) < mutants;
    ensure!(subject.pairs.iter().all(|pair| is_pair(pair.parts)), "a row of `pairs` does not name two mutants");
    let lists =
        subject.mutant_analyses.iter().map(|own| &own.infecting).chain(subject.pairs.iter().map(|pair| &pair.killers));
    let is_sound = |list: &Vec<TestIndex>| {
        list.is_sorted_by(|a, b| a < b) && list.last().is_none_or(|&last| (last as usize) < subject.tests.len())
    };
    ensure!(lists.flatten().all(is_sound), "a list in `scrutiny` or `pairs` is not of ascending tests");
    Ok(())
}
