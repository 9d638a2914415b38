//! The tests' traces, with indexes from each node and method to the tests that execute it.

use itertools::Itertools;
use rayon::prelude::*;

use super::Incidence;
use crate::subject::{NodeIndex, NodeKind, Program, TestIndex, Trace};

/// The number of nodes whose lists of tests fit in the processor's cache together.
const BLOCK: usize = 1 << 16;

#[derive(Debug)]
pub struct Coverage {
    pub traces: Vec<Trace>,
    /// For each node, the tests that execute it.
    pub covered_by: Vec<Vec<TestIndex>>,
    /// For each method, the tests that enter it.
    pub entered_by: Vec<Vec<TestIndex>>,
    /// Executions over the whole suite, by node and by edge.
    pub node_counts: Vec<f64>,
    pub edge_counts: Vec<f64>,
    pub statements: Incidence,
    entered: Vec<usize>,
}

impl Coverage {
    pub(super) fn new(program: &Program, traces: Vec<Trace>) -> Self {
        let by_node = || {
            let covered_by = transposed(&traces, program.nodes.len(), BLOCK);
            let statements = covered_by.iter().zip(&program.nodes).filter(|(_, node)| node.kind != NodeKind::Method);
            (Incidence::new(traces.len(), statements.map(|(tests, _)| tests.as_slice())), covered_by)
        };
        let mut entered_by: Vec<Vec<TestIndex>> = vec![Vec::new(); program.methods.len()];
        let (mut node_counts, mut edge_counts) = (vec![0.0; program.nodes.len()], vec![0.0; program.edges.len()]);
        let mut entered = vec![0; traces.len()];
        let by_method = || {
            for (test, trace) in (0..).zip(&traces) {
                trace.nodes.iter().for_each(|&(node, count)| node_counts[node as usize] += f64::from(count));
                trace.edges.iter().for_each(|&(edge, count)| edge_counts[edge as usize] += f64::from(count));
                for method in trace.nodes.iter().map(|&(node, _)| program.method_of(node)).dedup() {
                    let entering = &mut entered_by[method as usize];
                    if entering.last() != Some(&test) {
                        entering.push(test);
                        entered[test as usize] += 1;
                    }
                }
            }
        };
        let ((statements, covered_by), ()) = rayon::join(by_node, by_method);
        Self { traces, covered_by, entered_by, node_counts, edge_counts, statements, entered }
    }

    /// How many methods the test enters. Imported coverage has no order of methods, so there they are counted.
    pub fn methods_entered(&self, test: TestIndex) -> usize {
        Some(self.traces[test as usize].method_order.len())
            .filter(|&count| count > 0)
            .unwrap_or(self.entered[test as usize])
    }

    pub fn count(&self, test: TestIndex, node: NodeIndex) -> u32 {
        let nodes = &self.traces[test as usize].nodes;
        let Ok(at) = nodes.binary_search_by_key(&node, |&(covered, _)| covered) else { return 0 };
        let (_, count) = nodes[at];
        count
    }
}

/// Each node's tests, for a `block` of nodes at a time.
fn transposed(traces: &[Trace], nodes: usize, block: usize) -> Vec<Vec<TestIndex>> {
    let of_block = |start: usize| {
        let end = nodes.min(start + block);
        let within = |trace: &Trace| {
            let [from, to] =
                [start, end].map(|limit| trace.nodes.partition_point(|&(node, _)| (node as usize) < limit));
            from..to
        };
        let hits = traces.iter().map(|trace| &trace.nodes[within(trace)]).collect_vec();
        // Allocating exact sizes saves a third of the memory.
        let mut sizes = vec![0_u32; end - start];
        hits.iter().copied().flatten().for_each(|&(node, _)| sizes[node as usize - start] += 1);
        let mut tests = sizes.into_iter().map(|size| Vec::with_capacity(size as usize)).collect_vec();
        for (test, own) in (0..).zip(hits) {
            own.iter().for_each(|&(node, _)| tests[node as usize - start].push(test));
        }
        tests
    };
    (0..nodes).into_par_iter().step_by(block).flat_map_iter(of_block).collect()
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
