//! How well mutants stand in for faults.

use itertools::Itertools;
use rand::seq::SliceRandom;
use serde::{Deserialize, Serialize};

use super::subsumption::SubsumptionGraph;
use crate::evaluate::metrics::{Ranks, apfd};
use crate::evaluate::{correlation, mean};
use crate::subject::sets;
use crate::subject::{Edit, Subject, TestIndex};
use crate::support::seed;

/// The number of random orders.
pub const ORDERS: usize = 200;

/// The coupling of one dataset's faults to the mutants.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Coupling {
    pub dataset: String,
    pub faults: usize,
    /// The faults for which some mutant is killed only by tests that fail on the fault.
    pub coupled: usize,
    /// Those for which such a mutant is in a method that the fault changes.
    pub coupled_nearby: usize,
    /// This and the next are means over random orders.
    pub mutant_apfd: Option<f64>,
    pub fault_apfd: f64,
    /// Spearman's correlation between the two APFDs over those orders.
    pub correlation: Option<f64>,
}

pub fn of(subject: &Subject, graph: &SubsumptionGraph) -> Vec<Coupling> {
    let faults = subject.edits.iter().filter(|edit| !edit.failing.is_empty()).into_group_map_by(|edit| &edit.dataset);
    if faults.is_empty() || graph.nodes.is_empty() && !graph.unknown.is_empty() {
        return Vec::new();
    }
    let (tests, rng) = (subject.tests.len(), &mut seed::stream(0, &["coupling"]));
    let mut order = (0..tests as TestIndex).collect_vec();
    let shuffled = |_| {
        order.shuffle(rng);
        Ranks::of(&order)
    };
    let orders = (0..ORDERS).map(shuffled).collect_vec();
    let scores = |detectors: Vec<(&[TestIndex], usize)>| {
        let found = |ranks: &Ranks| {
            detectors
                .iter()
                .filter_map(|&(tests, count)| Some(std::iter::repeat_n(ranks.first(tests)?, count)))
                .flatten()
                .collect_vec()
        };
        orders.iter().filter_map(|ranks| apfd(tests, &found(ranks))).collect_vec()
    };
    let of_mutants = scores(graph.nodes.iter().map(|node| (node.killers, node.mutants.len())).collect());
    let dataset = |(dataset, faults): (&String, Vec<&Edit>)| {
        let of_faults = scores(faults.iter().map(|fault| (&fault.failing[..], 1)).collect());
        let coupled = faults.iter().map(|fault| is_coupled(subject, graph, fault)).collect_vec();
        Some(Coupling {
            dataset: dataset.clone(),
            faults: faults.len(),
            coupled: coupled.iter().filter(|fault| fault.anywhere).count(),
            coupled_nearby: coupled.iter().filter(|fault| fault.nearby).count(),
            mutant_apfd: mean(of_mutants.iter().copied()),
            fault_apfd: mean(of_faults.iter().copied())?,
            correlation: (!of_mutants.is_empty()).then(|| correlation::spearman(&of_mutants, &of_faults)).flatten(),
        })
    };
    faults.into_iter().sorted_by_key(|&(dataset, _)| dataset).filter_map(dataset).collect()
}

/// Whether a fault is coupled to any mutant, and to one in a method that it changes.
#[derive(Default)]
struct FaultCoupling {
    anywhere: bool,
    nearby: bool,
}

fn is_coupled(subject: &Subject, graph: &SubsumptionGraph, fault: &Edit) -> FaultCoupling {
    let Some((program, mutants)) = subject.program.as_ref().zip(subject.mutants.as_ref()) else {
        return FaultCoupling::default();
    };
    let methods = fault.nodes.iter().map(|&node| program.method_of(node)).sorted().dedup().collect_vec();
    let nodes = graph.nodes.iter().filter(|node| sets::is_subset(node.killers, &fault.failing));
    let coupled = nodes.flat_map(|node| &node.mutants).collect_vec();
    let is_near = |mutant: &&usize| methods.binary_search(&program.method_of(mutants[**mutant].nodes[0])).is_ok();
    FaultCoupling { anywhere: !coupled.is_empty(), nearby: coupled.iter().any(is_near) }
}
