//! The traces, seen from the code's side.

use std::sync::OnceLock;

use itertools::Itertools;

use super::Incidence;
use crate::subject::{NodeIndex, NodeKind, Program, TestIndex, Trace};

/// Nodes whose lists fit the processor's cache together.
const BLOCK: usize = 1 << 15;

#[derive(Debug)]
pub struct Coverage {
    pub traces: Vec<Trace>,
    /// By node.
    pub covered_by: Vec<Vec<TestIndex>>,
    /// By method.
    pub entered_by: Vec<Vec<TestIndex>>,
    /// Executions over the whole suite, by node and by edge.
    pub node_counts: Vec<f64>,
    pub edge_counts: Vec<f64>,
    pub statements: Incidence,
    entered: Vec<usize>,
    /// By node, once asked for.
    counts: OnceLock<Vec<OnceLock<Box<[u32]>>>>,
}

impl Coverage {
    pub(super) fn new(program: &Program, traces: Vec<Trace>) -> Self {
        let covered_by = transposed(&traces, program.nodes.len(), BLOCK);
        let mut entered_by: Vec<Vec<TestIndex>> = vec![Vec::new(); program.methods.len()];
        let (mut node_counts, mut edge_counts) = (vec![0.0; program.nodes.len()], vec![0.0; program.edges.len()]);
        let mut entered = vec![0; traces.len()];
        for (test, trace) in (0..).zip(&traces) {
            for &(node, count) in &trace.nodes {
                node_counts[node as usize] += f64::from(count);
                let entering = &mut entered_by[program.method_of(node) as usize];
                if entering.last() != Some(&test) {
                    entering.push(test);
                    entered[test as usize] += 1;
                }
            }
            trace.edges.iter().for_each(|&(edge, count)| edge_counts[edge as usize] += f64::from(count));
        }
        let statements = covered_by.iter().zip(&program.nodes).filter(|(_, node)| node.kind != NodeKind::Method);
        let statements = Incidence::new(traces.len(), statements.map(|(tests, _)| tests.as_slice()));
        Self { traces, covered_by, entered_by, node_counts, edge_counts, statements, entered, counts: OnceLock::new() }
    }

    /// How many methods the test enters. Imported coverage has no entries, and no order.
    pub fn methods_entered(&self, test: TestIndex) -> usize {
        Some(self.traces[test as usize].method_order.len())
            .filter(|&count| count > 0)
            .unwrap_or(self.entered[test as usize])
    }

    pub fn count(&self, test: TestIndex, node: NodeIndex) -> u32 {
        let nodes = &self.traces[test as usize].nodes;
        nodes.binary_search_by_key(&node, |hit| hit.0).map_or(0, |at| nodes[at].1)
    }

    /// The count of each test that covers the node. They are kept, for nodes that are asked about again and again.
    pub fn counts(&self, node: NodeIndex) -> &[u32] {
        let all = self.counts.get_or_init(|| vec![OnceLock::new(); self.covered_by.len()]);
        let tests = self.covered_by[node as usize].iter();
        all[node as usize].get_or_init(|| tests.map(|&test| self.count(test, node)).collect())
    }
}

/// Each node's tests, for a `block` of nodes at a time.
fn transposed(traces: &[Trace], nodes: usize, block: usize) -> Vec<Vec<TestIndex>> {
    // Lists that grew by doubling would take half as much again.
    let mut sizes = vec![0_u32; nodes];
    traces.iter().flat_map(|trace| &trace.nodes).for_each(|hit| sizes[hit.0 as usize] += 1);
    let mut tests = sizes.into_iter().map(|size| Vec::with_capacity(size as usize)).collect_vec();
    let mut left = traces.iter().map(|trace| trace.nodes.iter().peekable()).collect_vec();
    for start in (0..nodes).step_by(block) {
        for (test, hits) in (0..).zip(&mut left) {
            while let Some(hit) = hits.next_if(|hit| (hit.0 as usize) < start + block) {
                tests[hit.0 as usize].push(test);
            }
        }
    }
    tests
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn blocks_of_any_size_give_each_nodes_tests_in_order() {
        let trace = |nodes: &[u32]| Trace { nodes: nodes.iter().map(|&node| (node, 1)).collect(), ..Trace::default() };
        let traces = [trace(&[0, 2, 4]), trace(&[]), trace(&[1, 2])];
        for block in 1..7 {
            assert_eq!(transposed(&traces, 5, block), [vec![0], vec![2], vec![0, 2], vec![], vec![0]]);
        }
    }
}
