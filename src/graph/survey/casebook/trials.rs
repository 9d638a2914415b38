//! The features of a mutant and a test together, and the part of the graph around the mutant that the test ran.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;

use super::super::{Survey, counted, share, tamed};
use super::mutants::Place;
use super::statements::{Ends, Links};
use super::{Trial, filled, mentions};
use crate::subject::{NodeIndex, NodeKind, TestIndex, Trace};

/// The first features are those that are usual in predictive mutation testing.
pub const PLAIN_TRIAL: usize = 7 + CHECKS.len();
pub const TRIAL: usize = PLAIN_TRIAL + 23 + RELATIONS;
/// Six kinds of neighbour that the test ran or did not, and four that it ran.
pub const RELATIONS: usize = 16;
const MOST_NEIGHBOURS: usize = 8;
const CHECKS: [&str; 7] = [
    "assert expect verify",
    "equals same",
    "true",
    "false",
    "null none",
    "throws raises exception fail",
    "not invalid illegal bad",
];

/// One test's trace, with what follows from it.
pub struct Run<'a> {
    trace: Option<&'a Trace>,
    /// By method that it enters: its place in the order of first entries, and the fewest calls that led there.
    entries: HashMap<usize, (usize, Option<u8>)>,
    /// The methods in which it runs a `throw`.
    throwing: HashSet<usize>,
    words: HashSet<&'a str>,
}

impl<'a> Run<'a> {
    pub fn new(survey: &Survey<'a>, links: &Links, test: TestIndex) -> Self {
        let (program, coverage) = (&survey.evidence.program, &survey.evidence.coverage);
        let trace = coverage.as_ref().map(|coverage| &coverage.traces[test as usize]);
        let method = |node: NodeIndex| program.method_of(node) as usize;
        let nodes = trace.iter().flat_map(|trace| &trace.nodes).map(|hit| hit.0);
        let order = trace.map_or(&[][..], |trace| &trace.method_order);
        let mut run = Self {
            trace,
            entries: order.iter().enumerate().map(|(at, &entry)| (method(entry), (at, None))).collect(),
            throwing: nodes.filter(|&node| program.nodes[node as usize].kind == NodeKind::Throw).map(method).collect(),
            words: survey.evidence.tokens[test as usize].split(' ').collect(),
        };
        let mut frontier = order.iter().copied().filter(|&entry| run.outside_calls(links, entry) > 0).collect_vec();
        for depth in 0..u8::MAX {
            frontier.retain(|&entry| {
                run.entries.get_mut(&method(entry)).is_some_and(|own| own.1.is_none() && own.1.replace(depth).is_none())
            });
            let sites = frontier.iter().flat_map(|&entry| &survey.nodes_of[method(entry)]);
            frontier = sites.flat_map(|&site| run.taken(&links.callees, site)).collect();
        }
        run
    }

    fn count(&self, node: NodeIndex) -> u32 {
        self.trace.map_or(0, |trace| count_in(&trace.nodes, node))
    }

    fn edge_count(&self, edge: u32) -> u32 {
        self.trace.map_or(0, |trace| count_in(&trace.edges, edge))
    }

    fn taken<'e>(&'e self, ends: &'e Ends, node: NodeIndex) -> impl Iterator<Item = NodeIndex> + 'e {
        ends[node as usize].iter().filter(|end| self.edge_count(end.1) > 0).map(|end| end.0)
    }

    /// Entries that no statement of the program accounts for, most of them from the test's own code.
    fn outside_calls(&self, links: &Links, entry: NodeIndex) -> u32 {
        let inside = links.callers[entry as usize].iter().map(|end| self.edge_count(end.1));
        inside.fold(self.count(entry), u32::saturating_sub)
    }
}

fn count_in(hits: &[(u32, u32)], key: u32) -> u32 {
    hits.binary_search_by_key(&key, |hit| hit.0).map_or(0, |at| hits[at].1)
}

pub fn of(survey: &Survey, links: &Links, runs: &[Run], place: &Place) -> Vec<Trial> {
    let (covering, method, node) = (&place.mutant.covering, place.method, place.node);
    let (reach, affinity, nodes) = (&survey.reach, &survey.affinity, &survey.nodes_of[method]);
    let classmates = affinity.class_counts(covering);
    let class_sizes = affinity.class_counts(&survey.evidence.all_tests().collect_vec());
    let breadth = |test: TestIndex| tamed(reach.breadth[test as usize]);
    let usual_breadth = share(covering.iter().map(|&test| breadth(test)).sum(), covering.len() as f32);
    let trial = |&test: &TestIndex| {
        let (run, class) = (&runs[test as usize], affinity.class_of[test as usize]);
        let (order, depth) = run.entries.get(&method).copied().unwrap_or_default();
        let (named_depth, neighbours) = (reach.depth(test, method), neighbours(survey, links, run, place));
        let overlap = |text: &str| {
            share(
                text.split(' ').filter(|word| run.words.contains(word)).count() as f32,
                text.split(' ').count() as f32,
            )
        };
        let outcome = |at: usize| links.next[node as usize].get(at).map_or(0.0, |end| run.edge_count(end.1) as f32);
        let ran = |other: Option<NodeIndex>| {
            other.is_some_and(|other| place.mutant.nodes.contains(&other) && run.count(other) > 0)
        };
        let (count, entered) = (run.count(node) as f32, run.count(nodes[0]) as f32);
        let sizes = neighbours.iter().counts_by(|own| usize::from(own.0));
        let row = filled(&[
            &affinity.between(test, method).map(f32::from),
            &[tamed(count), breadth(test), counted(run.words.len()), overlap(&place.name)],
            &mentions(&survey.evidence.tokens[test as usize], CHECKS),
            &[named_depth == Some(0), depth == Some(0), run.throwing.contains(&method), !run.throwing.is_empty()]
                .map(f32::from),
            &[outcome(0) > 0.0, outcome(1) > 0.0, ran(node.checked_sub(1)), ran(node.checked_sub(2))].map(f32::from),
            &[
                named_depth.map_or(0.0, |depth| 1.0 / f32::from(depth + 1)),
                depth.map_or(0.0, |depth| 1.0 / (f32::from(depth) + 1.0)),
                share(outcome(0), outcome(0) + outcome(1)),
                share(order as f32, run.entries.len() as f32),
                counted(run.entries.len().saturating_sub(order + 1)),
                tamed(entered),
                share(count, entered).min(2.0),
                share(run.outside_calls(links, nodes[0]) as f32, entered),
                2.0 * (breadth(test) - usual_breadth),
                share(1.0, reach.measured[method].len() as f32 * reach.credit[test as usize]).min(1.0).sqrt(),
                share(classmates[&class] as f32, class_sizes[&class] as f32),
                share(classmates[&class] as f32, covering.len() as f32),
                share(nodes.iter().filter(|&&own| run.count(own) > 0).count() as f32, nodes.len() as f32),
                overlap(&place.mutant.tokens),
                3.0 * f32::from(place.infecting.is_some_and(|own| own.binary_search(&test).is_err())),
            ],
            &std::array::from_fn::<_, RELATIONS, _>(|relation| counted(sizes.get(&relation).copied().unwrap_or(0))),
        ]);
        Trial { test, row, neighbours }
    };
    covering.iter().map(trial).collect()
}

fn neighbours(survey: &Survey, links: &Links, run: &Run, place: &Place) -> Vec<(u8, NodeIndex)> {
    let (program, node, nodes) = (&survey.evidence.program, place.node, &survey.nodes_of[place.method]);
    let entry_of = |node: NodeIndex| survey.nodes_of[program.method_of(node) as usize][0];
    let ends = |ends: &Ends, from: &[NodeIndex]| {
        from.iter().flat_map(|&own| &ends[own as usize]).map(|end| end.0).collect_vec()
    };
    let sites = run.taken(&links.callers, nodes[0]).take(MOST_NEIGHBOURS).collect_vec();
    let is_exit = |own: &NodeIndex| matches!(program.nodes[*own as usize].kind, NodeKind::Return | NodeKind::Throw);
    let either = [
        place.mutant.nodes.clone(),
        ends(&links.next, &[node]),
        ends(&links.controlled, &[node]),
        ends(&links.users, &[node]),
        ends(&links.next, &sites),
        nodes.iter().copied().filter(is_exit).collect(),
    ];
    let halves =
        either.into_iter().flat_map(|all| <[Vec<_>; 2]>::from(all.into_iter().partition(|&own| run.count(own) > 0)));
    let higher = sites.iter().flat_map(|&site| run.taken(&links.callers, entry_of(site))).collect();
    let ran = [vec![node], run.taken(&links.callees, node).collect(), higher, sites.clone()];
    let relations = (0..).zip(halves.chain(ran));
    relations
        .flat_map(|(relation, own)| own.into_iter().take(MOST_NEIGHBOURS).map(move |node| (relation, node)))
        .collect()
}
