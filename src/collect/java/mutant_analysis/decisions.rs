//! Branch and condition coverage from traces of bytecode, where each simple condition is a jump of its own.

use std::collections::{BTreeMap, HashMap, HashSet};

use itertools::Itertools;

use crate::subject::{CoverageGoals, EdgeKind, NodeIndex, NodeKind, Subject};

/// For each outcome's target, whether a test went there.
type Outcomes = BTreeMap<NodeIndex, bool>;

pub fn goals(subject: &Subject) -> Vec<CoverageGoals> {
    let Some(program) = &subject.program else { return Vec::new() };
    let taken: HashSet<u32> =
        subject.traces.iter().flatten().flat_map(|trace| &trace.edges).map(|&(edge, _)| edge).collect();
    let kind = |node: NodeIndex| program.nodes[node as usize].kind;
    let mut decisions: BTreeMap<NodeIndex, Outcomes> = BTreeMap::new();
    let mut sources: HashMap<NodeIndex, Vec<NodeIndex>> = HashMap::new();
    for (position, edge) in (0..).zip(&program.edges).filter(|(_, edge)| edge.kind == EdgeKind::Flow) {
        sources.entry(edge.to).or_default().push(edge.from);
        let is_traced = program.methods[program.method_of(edge.from) as usize].name() != "<clinit>";
        if is_traced && matches!(kind(edge.from), NodeKind::Branch | NodeKind::Switch) {
            decisions.entry(edge.from).or_default().insert(edge.to, taken.contains(&position));
        }
    }
    let mut goals = vec![CoverageGoals::default(); program.methods.len()];
    for (&node, outcomes) in decisions.iter().filter(|&(&node, _)| kind(node) == NodeKind::Branch) {
        goals[program.method_of(node) as usize].conditions += outcomes.values().copied().collect();
    }
    // `a && b` is a jump that only `a` leads to, and that shares an outcome with it.
    let follows = |decisions: &BTreeMap<NodeIndex, Outcomes>, first: NodeIndex, second: NodeIndex| {
        let is_inside = |from: &NodeIndex| (first..second).contains(from);
        [first, second].iter().all(|&node| kind(node) == NodeKind::Branch)
            && decisions[&first].contains_key(&second)
            && sources[&second].iter().all(is_inside)
            && decisions[&first].keys().any(|target| *target != second && decisions[&second].contains_key(target))
    };
    loop {
        let neighbours: Vec<(NodeIndex, NodeIndex)> = decisions.keys().copied().tuple_windows().collect();
        let before = decisions.len();
        for (first, second) in neighbours.into_iter().rev() {
            if follows(&decisions, first, second) {
                let later = decisions.remove(&second).unwrap_or_default();
                let whole = decisions.entry(first).or_default();
                whole.remove(&second);
                later.into_iter().for_each(|(target, is_taken)| *whole.entry(target).or_default() |= is_taken);
            }
        }
        if decisions.len() == before {
            break;
        }
    }
    for (&node, outcomes) in &decisions {
        goals[program.method_of(node) as usize].branches += outcomes.values().copied().collect();
    }
    goals
}
