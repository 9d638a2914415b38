//! The features of a mutant and a test together, and the statements around the mutant that the test ran or missed.

use itertools::Itertools;

use super::mutant::LocatedMutant;
use super::statements::{Adjacency, StatementGraph};
use super::test_execution::{MethodEntry, TestExecution};
use crate::graph::feature_row::{concatenated, log_count, log_scaled, mentions, named_features, ratio};
use crate::graph::features::ProjectIndex;
use crate::subject::{NodeIndex, NodeKind, TestIndex};

/// The first features of a row are those that are usual in predictive mutation testing.
pub const BASIC_PAIR_FEATURES: usize = 7 + ASSERTION_WORDS.len();
pub const PAIR_FEATURES: usize = BASIC_PAIR_FEATURES + 23 + NEIGHBOUR_RELATIONS;
/// Six kinds of neighbour, each split into those that the test ran and those that it did not, and four that it ran.
pub const NEIGHBOUR_RELATIONS: usize = 16;
const MAX_NEIGHBOURS_PER_RELATION: usize = 8;
/// A feature for each group: whether the test has one of its words.
const ASSERTION_WORDS: [&str; 7] = [
    "assert expect verify",
    "equals same",
    "true",
    "false",
    "null none",
    "throws raises exception fail",
    "not invalid illegal bad",
];

pub struct MutantTestPair {
    pub test: TestIndex,
    pub row: [f32; PAIR_FEATURES],
    /// In ascending order of relations.
    pub neighbours: Vec<Neighbour>,
}

/// A statement near the mutant. The relation tells how they are linked, and whether the test ran the statement.
#[derive(Clone, Copy, PartialEq)]
pub struct Neighbour {
    pub relation: u8,
    pub node: NodeIndex,
}

/// One for each covering test.
pub fn of_mutant(
    index: &ProjectIndex,
    graph: &StatementGraph,
    executions: &[TestExecution],
    located: &LocatedMutant,
) -> Vec<MutantTestPair> {
    let LocatedMutant { mutant, method, node, infecting, .. } = *located;
    let (reach, classes, nodes, covering) = (&index.reach, &index.classes, &index.nodes_of[method], &mutant.covering);
    let covering_by_class = classes.count_by_test_class(covering);
    let class_sizes = classes.count_by_test_class(&index.evidence.all_tests().collect_vec());
    let breadth = |test: TestIndex| log_scaled(reach.breadth[test as usize]);
    let mean_breadth = ratio(covering.iter().map(|&test| breadth(test)).sum(), covering.len() as f32);
    let pair = |&test: &TestIndex| {
        let (execution, class) = (&executions[test as usize], classes.class_of_test[test as usize]);
        let MethodEntry { order, depth: traced_depth } = execution.entries.get(&method).copied().unwrap_or_default();
        let (static_depth, names) = (reach.call_depth(test, method), classes.compare(test, method));
        let word_overlap = |text: &str| {
            let shared = text.split(' ').filter(|word| execution.words.contains(word)).count();
            ratio(shared as f32, text.split(' ').count() as f32)
        };
        let [first_branch, second_branch] =
            [0, 1].map(|at| graph.next[node as usize].get(at).map_or(0.0, |end| execution.edge_count(end.edge) as f32));
        let ran_earlier_in_line = |distance: NodeIndex| {
            let other = node.checked_sub(distance);
            other.is_some_and(|other| mutant.nodes.contains(&other) && execution.node_count(other) > 0)
        };
        let (count, calls) = (execution.node_count(node) as f32, execution.node_count(nodes[0]) as f32);
        let nodes_run = nodes.iter().filter(|&&node| execution.node_count(node) > 0).count();
        let is_uninfected = infecting.is_some_and(|infecting| infecting.binary_search(&test).is_err());
        let neighbours = neighbours(index, graph, execution, located);
        let mut neighbours_by_relation = [0; NEIGHBOUR_RELATIONS];
        neighbours.iter().for_each(|neighbour| neighbours_by_relation[usize::from(neighbour.relation)] += 1);
        let row = concatenated(&[
            &named_features![
                same_class_name = f32::from(names.same_name),
                similar_class_name = f32::from(names.similar_name),
                same_package = f32::from(names.same_package),
                executions = log_scaled(count),
                breadth = breadth(test),
                words = log_count(execution.words.len()),
                method_name_overlap = word_overlap(&located.method_name_words),
            ],
            &mentions(&index.evidence.tokens[test as usize], ASSERTION_WORDS),
            &named_features![
                names_method = f32::from(static_depth == Some(0)),
                calls_directly = f32::from(traced_depth == Some(0)),
                throws_in_method = f32::from(execution.throwing.contains(&method)),
                throws_anywhere = f32::from(!execution.throwing.is_empty()),
                takes_first_branch = f32::from(first_branch > 0.0),
                takes_second_branch = f32::from(second_branch > 0.0),
                ran_previous_node = f32::from(ran_earlier_in_line(1)),
                ran_second_previous_node = f32::from(ran_earlier_in_line(2)),
                static_closeness = static_depth.map_or(0.0, |depth| 1.0 / f32::from(depth + 1)),
                traced_closeness = traced_depth.map_or(0.0, |depth| 1.0 / (f32::from(depth) + 1.0)),
                first_branch_share = ratio(first_branch, first_branch + second_branch),
                position_in_trace = ratio(order as f32, execution.entries.len() as f32),
                methods_entered_later = log_count(execution.entries.len().saturating_sub(order + 1)),
                method_calls = log_scaled(calls),
                executions_per_call = ratio(count, calls).min(2.0),
                outside_call_share = ratio(execution.outside_calls(graph, nodes[0]) as f32, calls),
                relative_breadth = 2.0 * (breadth(test) - mean_breadth),
                focus_on_method = reach.focus(test, method).sqrt(),
                covering_share_of_class = ratio(covering_by_class[&class] as f32, class_sizes[&class] as f32),
                class_share_of_covering = ratio(covering_by_class[&class] as f32, covering.len() as f32),
                method_coverage = ratio(nodes_run as f32, nodes.len() as f32),
                line_word_overlap = word_overlap(&mutant.tokens),
                is_uninfected = 3.0 * f32::from(is_uninfected),
            ],
            &neighbours_by_relation.map(log_count),
        ]);
        MutantTestPair { test, row, neighbours }
    };
    covering.iter().map(pair).collect()
}

fn neighbours(
    index: &ProjectIndex,
    graph: &StatementGraph,
    execution: &TestExecution,
    located: &LocatedMutant,
) -> Vec<Neighbour> {
    let (program, node, nodes) = (&index.evidence.program, located.node, &index.nodes_of[located.method]);
    let entry_of = |node: NodeIndex| index.nodes_of[program.method_of(node) as usize][0];
    let adjacent = |edges: &Adjacency, from: &[NodeIndex]| {
        from.iter().flat_map(|&node| &edges[node as usize]).map(|end| end.node).collect_vec()
    };
    let call_sites = execution.taken(&graph.callers, nodes[0]).take(MAX_NEIGHBOURS_PER_RELATION).collect_vec();
    let is_exit = |&node: &NodeIndex| matches!(program.nodes[node as usize].kind, NodeKind::Return | NodeKind::Throw);
    let run_or_missed = named_features![
        same_line = located.mutant.nodes.clone(),
        next = adjacent(&graph.next, &[node]),
        controlled = adjacent(&graph.controlled, &[node]),
        data_users = adjacent(&graph.users, &[node]),
        after_call_sites = adjacent(&graph.next, &call_sites),
        exits = nodes.iter().copied().filter(is_exit).collect(),
    ];
    let always_run = named_features![
        itself = vec![node],
        callees = execution.taken(&graph.callees, node).collect(),
        callers_call_sites =
            call_sites.iter().flat_map(|&site| execution.taken(&graph.callers, entry_of(site))).collect(),
        call_sites = call_sites.clone(),
    ];
    let split = |nodes: Vec<NodeIndex>| -> [Vec<_>; 2] {
        nodes.into_iter().partition(|&node| execution.node_count(node) > 0).into()
    };
    let by_relation = (0..).zip(run_or_missed.into_iter().flat_map(split).chain(always_run));
    by_relation
        .flat_map(|(relation, nodes)| {
            nodes.into_iter().take(MAX_NEIGHBOURS_PER_RELATION).map(move |node| Neighbour { relation, node })
        })
        .collect()
}
