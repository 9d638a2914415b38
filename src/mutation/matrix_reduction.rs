//! Cheaper kill matrices, for a method to rank with in place of the whole one.

use std::collections::HashSet;

use anyhow::Result;
use itertools::Itertools;
use rand::seq::IndexedRandom;
use serde::{Deserialize, Serialize};

use super::subsumption::SubsumptionGraph;
use super::{prediction, second_order};
use crate::episode::{Ablation, Evidence, Need, Project};
use crate::subject::{Mutant, SecondOrderMutant, TestIndex};
use crate::support::seed;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum MatrixReduction {
    #[default]
    Full,
    /// One mutant of each minimal node.
    Minimal,
    /// Disjoint SS2OMs in place of their parts.
    SecondOrder,
    /// As many mutants as are minimal, at random.
    Sample,
    /// By a model that never saw the project.
    Predicted,
}

/// What it takes to run a matrix once more.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct MatrixCost {
    pub mutants: usize,
    /// The time of each mutant's covering tests, summed. Where durations are unknown, each test counts 1.
    pub seconds: f64,
}

impl MatrixReduction {
    pub const SUFFIXES: [&str; 4] = ["minimal", "second-order", "sample", "predicted"];

    pub fn of_suffix(suffix: &str) -> Option<Self> {
        let at = Self::SUFFIXES.iter().position(|own| *own == suffix)?;
        Some([Self::Minimal, Self::SecondOrder, Self::Sample, Self::Predicted][at])
    }

    /// Only a collected subject has edges. In an imported one, the covering tests may be just the killers.
    pub fn needs(self) -> &'static [Need] {
        match self {
            Self::Full => &[],
            Self::Minimal | Self::Sample => &[Need::AllKillers],
            Self::SecondOrder => &[Need::AllKillers, Need::Pairs],
            Self::Predicted => &[Need::Mutants, Need::Traces, Need::Edges],
        }
    }

    /// All of it comes from the mutants that are evidence, so the held-out ones stay unseen.
    pub fn evidence(self, project: &Project, ablation: Ablation, seed: u64) -> Result<Evidence> {
        let whole = &project.evidence;
        if self == Self::Full || whole.kills.is_none() || ablation.no_mutation {
            return Ok(whole.ablated(ablation));
        }
        let mutants = match self {
            Self::Predicted => {
                // What is withheld from the method is withheld from the model too.
                let seen = whole.ablated(Ablation { stale: false, ..ablation });
                prediction::predicted(project, &seen)?
            }
            _ => self.mutants_to_run(project, seed),
        };
        Ok(whole.with_mutants(mutants).ablated(ablation))
    }

    pub fn cost(self, project: &Project, seed: u64) -> MatrixCost {
        let time = |test: TestIndex| project.evidence.seconds.as_ref().map_or(1.0, |all| all[test as usize]);
        if self == Self::Predicted {
            // Infection takes one run of the suite.
            return MatrixCost { mutants: 1, seconds: project.evidence.all_tests().map(time).sum() };
        }
        let runs = self.mutants_to_run(project, seed);
        MatrixCost { mutants: runs.len(), seconds: runs.iter().flat_map(|own| &own.covering).copied().map(time).sum() }
    }

    fn mutants_to_run(self, project: &Project, seed: u64) -> Vec<Mutant> {
        let known = project.known_mutants();
        let minimal =
            || SubsumptionGraph::new(project.evidence.tests, &known, project.manifest.first_killer_only).minimal_set();
        match self {
            Self::Full => known,
            Self::Predicted => Vec::new(),
            Self::Minimal => minimal().into_iter().map(|at| known[at].clone()).collect(),
            Self::Sample => {
                known.sample(&mut seed::stream(seed, &[project.name(), "sample"]), minimal().len()).cloned().collect()
            }
            Self::SecondOrder => {
                let found = project.pairs.iter().filter(|pair| second_order::is_strongly_subsuming(pair, &known));
                let pairs = second_order::disjoint(&found.collect_vec());
                let replaced: HashSet<u32> = pairs.iter().flat_map(|pair| pair.parts).collect();
                // A pair counts once, where its first part is.
                let both = |pair: &SecondOrderMutant| {
                    let parts = pair.parts.map(|part| &known[part as usize]);
                    let covering = parts.iter().map(|part| &part.covering).kmerge().dedup().copied().collect();
                    Mutant { covering, killers: pair.killers.clone(), ..parts[0].clone() }
                };
                let rest = (0..).zip(&known).filter(|(at, _)| !replaced.contains(at)).map(|(_, mutant)| mutant.clone());
                pairs.into_iter().map(both).chain(rest).collect()
            }
        }
    }
}
