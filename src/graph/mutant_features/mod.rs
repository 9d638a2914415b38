//! The features for predicting kills: what can be known of a mutant and a covering test without running the mutant.

mod mutant;
mod pairs;
mod statements;
mod test_execution;

use itertools::Itertools;

use super::features::ProjectIndex;
use crate::episode::{Ablation, Evidence};
use crate::subject::{Mutant, MutantAnalysis};
use mutant::LocatedMutant;
use statements::StatementGraph;
use test_execution::TestExecution;

pub use mutant::{BASIC_MUTANT_FEATURES, MUTANT_FEATURES};
pub use pairs::{BASIC_PAIR_FEATURES, MutantTestPair, NEIGHBOUR_RELATIONS, PAIR_FEATURES};
pub use statements::STATEMENT_FEATURES;

pub struct MutantFeatures {
    /// By node: its own features, then the means of its neighbours'.
    pub statements: Vec<[f32; STATEMENT_FEATURES]>,
    pub by_mutant: Vec<MutantRows>,
}

pub struct MutantRows {
    pub row: [f32; MUTANT_FEATURES],
    /// One for each covering test.
    pub pairs: Vec<MutantTestPair>,
}

impl MutantFeatures {
    /// Reads no kills, of these mutants or of any others. `analyses` is empty, or has one for each mutant.
    pub fn new(evidence: &Evidence, mutants: &[Mutant], analyses: &[MutantAnalysis]) -> Self {
        let evidence = evidence.ablated(Ablation { no_mutation: true, ..Ablation::default() });
        let (index, graph) = (ProjectIndex::new(&evidence), StatementGraph::new(&evidence));
        let executions = evidence.all_tests().map(|test| TestExecution::new(&index, &graph, test)).collect_vec();
        let rows = |(at, mutant): (usize, &Mutant)| {
            let infecting = analyses.get(at).and_then(|analysis| analysis.infecting.as_deref());
            let mutant = LocatedMutant::new(&evidence, mutant, infecting);
            MutantRows {
                row: mutant.row(&index, &graph),
                pairs: pairs::of_mutant(&index, &graph, &executions, &mutant),
            }
        };
        Self { statements: statements::rows(&index, &graph), by_mutant: mutants.iter().enumerate().map(rows).collect() }
    }
}
