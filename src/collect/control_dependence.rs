//! Control dependence from control flow, by post-dominators (Ferrante, Ottenstein and Warren).

use std::collections::BTreeSet;

use petgraph::algo::dominators::simple_fast;
use petgraph::graph::{DiGraph, NodeIndex};

use crate::subject::{Edge, EdgeKind, NodeKind, Program};

/// A statement that no branch governs depends on its method's entry. `open_ends` leave a method with no `return`.
pub fn edges(program: &Program, open_ends: &[u32]) -> Vec<Edge> {
    let flow = || program.edges.iter().filter(|edge| edge.kind == EdgeKind::Flow);
    // Methods share no flow edges, so one exit node serves them all.
    let exit = program.nodes.len() as u32;
    let mut reversed = DiGraph::<(), ()>::new();
    for _ in 0..=exit {
        reversed.add_node(());
    }
    reversed.extend_with_edges(flow().map(|edge| (edge.to, edge.from)));
    let ends = (0..).zip(&program.nodes).filter(|(_, node)| matches!(node.kind, NodeKind::Return | NodeKind::Throw));
    reversed.extend_with_edges(ends.map(|(index, _)| index).chain(open_ends.iter().copied()).map(|end| (exit, end)));
    let dominators = simple_fast(&reversed, exit.into());
    let after = |node: u32| dominators.immediate_dominator(NodeIndex::from(node)).map(|next| next.index() as u32);

    let governed = |from: u32, to: u32| {
        std::iter::successors(Some(to), |&node| after(node))
            .take_while(move |&node| node != exit && Some(node) != after(from))
    };
    let mut pairs: BTreeSet<(u32, u32)> = flow()
        .filter(|edge| after(edge.from).is_some())
        .flat_map(|edge| governed(edge.from, edge.to).map(|node| (edge.from, node)))
        .collect();

    let dependent: BTreeSet<u32> = pairs.iter().map(|&(_, node)| node).collect();
    let mut entry = 0;
    for (index, node) in (0..).zip(&program.nodes) {
        if node.kind == NodeKind::Method {
            entry = index;
            let always = std::iter::successors(after(entry), |&node| after(node));
            pairs.extend(always.take_while(|&node| node != exit).map(|node| (entry, node)));
        } else if !dependent.contains(&index) {
            pairs.insert((entry, index));
        }
    }
    pairs.into_iter().map(|(from, to)| Edge { kind: EdgeKind::Control, from, to, variables: 0 }).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::subject::Node;
    use NodeKind::*;

    #[test]
    fn a_loop_governs_its_body_and_itself_but_not_what_follows() {
        // 1: while (..) { 2: if (..) { 3: x = ..; } 4: call(); } 5: return
        let nodes = [Method, Branch, Branch, Assignment, Call, Return].map(|kind| Node { method: 0, kind, line: 0 });
        let flow = [(0, 1), (1, 2), (1, 5), (2, 3), (2, 4), (3, 4), (4, 1)].map(|(from, to)| Edge {
            kind: EdgeKind::Flow,
            from,
            to,
            variables: 0,
        });
        let program = Program { methods: vec![], nodes: nodes.into(), edges: flow.into() };
        let found: Vec<_> = edges(&program, &[]).iter().map(|edge| (edge.from, edge.to)).collect();
        assert_eq!(found, [(0, 1), (0, 5), (1, 1), (1, 2), (1, 4), (2, 3)]);
    }
}
