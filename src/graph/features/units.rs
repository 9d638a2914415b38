//! Divides a method into units, and computes their features. A unit is a place where a fault could be, together with
//! the tests that could then fail.

use std::borrow::Cow;

use indexmap::IndexMap;
use itertools::Itertools;

use super::index::{DependenceCounts, ProjectIndex};
use super::reach::union;
use crate::episode::Edit;
use crate::graph::feature_row::{log_count, log_scaled, named_features, ratio};
use crate::subject::{Mutant, NodeIndex, NodeKind, TestIndex};

pub const UNIT_FEATURES: usize = 22;

pub type UnitRow = [f32; UNIT_FEATURES];
type Tests<'a> = Cow<'a, [TestIndex]>;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum UnitKind {
    /// Statements that the same tests run.
    Code,
    /// A branch or call whose tests differ from those of every statement.
    Path,
    /// A fault that acts like the evidence mutants with these killers.
    Mutant,
    /// All of a method's changed statements.
    Change,
    /// A whole method that has no traces.
    Method,
}

pub struct Unit<'a> {
    pub kind: UnitKind,
    /// One for each of its statements or mutants.
    pub nodes: Vec<NodeIndex>,
    /// Ascending, and never empty.
    pub tests: Tests<'a>,
    /// Before a model corrects it, the unit's prior is in proportion to this.
    pub size: f32,
    pub is_changed: bool,
    pub row: UnitRow,
}

pub struct MethodUnits<'a> {
    pub method: usize,
    pub units: Vec<Unit<'a>>,
    /// The words of the edit that changed the method.
    pub edit_words: String,
}

/// A unit before its features are computed.
struct NodeGroup<'a> {
    kind: UnitKind,
    tests: Tests<'a>,
    nodes: Vec<NodeIndex>,
}

/// What the features of one method's units have in common.
struct MethodContext<'i, 'a> {
    index: &'i ProjectIndex<'a>,
    method: usize,
    /// Its own changed nodes, ascending.
    changed: Vec<NodeIndex>,
    /// Tests that may reach it, though they were not measured to.
    guessed: Vec<TestIndex>,
}

impl<'a> MethodUnits<'a> {
    pub(super) fn new(index: &ProjectIndex<'a>, method: usize, edit: Option<&Edit>) -> Self {
        let context = MethodContext::new(index, method, edit);
        let (code, mutants) = (context.code_groups(), context.mutant_groups());
        let (count, fewest_killers) = (code.len() + mutants.len(), mutants.iter().map(|group| group.tests.len()).min());
        let units = code.into_iter().chain(mutants).map(|group| context.unit(group, count, fewest_killers)).collect();
        Self { method, units, edit_words: edit.map(|edit| edit.tokens.clone()).unwrap_or_default() }
    }
}

/// Groups the nodes that have the same tests, and drops those that have none.
fn grouped<'a>(kind: UnitKind, nodes: impl Iterator<Item = (Tests<'a>, NodeIndex)>) -> Vec<NodeGroup<'a>> {
    let nodes = nodes.filter(|(tests, _)| !tests.is_empty()).collect_vec();
    // Where a method is one node, hashing its thousands of tests would be most of the work.
    if nodes.len() == 1 {
        return nodes.into_iter().map(|(tests, node)| NodeGroup { kind, tests, nodes: vec![node] }).collect();
    }
    let mut groups: IndexMap<Tests, Vec<NodeIndex>, foldhash::fast::RandomState> = IndexMap::default();
    nodes.into_iter().for_each(|(tests, node)| groups.entry(tests).or_default().push(node));
    groups.into_iter().map(|(tests, nodes)| NodeGroup { kind, tests, nodes }).collect()
}

impl<'i, 'a> MethodContext<'i, 'a> {
    fn new(index: &'i ProjectIndex<'a>, method: usize, edit: Option<&Edit>) -> Self {
        let (reach, edited) = (&index.reach, edit.map_or(&[][..], |edit| &edit.nodes));
        // In a project with traces, a method that has none is more often dead than new, unless it has just changed.
        let is_credible = |&test: &TestIndex| {
            index.evidence.coverage.is_none()
                || !edited.is_empty()
                || (reach.call_depth(test, method).is_some() && !reach.measured[method].is_empty())
        };
        Self {
            index,
            method,
            changed: index.nodes_of[method].iter().copied().filter(|node| edited.binary_search(node).is_ok()).collect(),
            guessed: reach.guessed[method].iter().copied().filter(is_credible).collect(),
        }
    }

    fn is_changed(&self, node: &NodeIndex) -> bool {
        self.changed.binary_search(node).is_ok()
    }

    /// The tests that run each node. Without traces, only the nodes that have mutants are known.
    fn tests_by_node(&self) -> Vec<(Tests<'a>, NodeIndex)> {
        let evidence = self.index.evidence;
        if evidence.coverage.is_some() {
            let nodes = self.index.nodes_of[self.method].iter();
            return nodes.map(|&node| (evidence.tests_covering(node).into(), node)).collect();
        }
        let by_node = evidence.mutants_in(self.method).iter().into_group_map_by(|mutant| mutant.nodes[0]);
        let covering = |mutants: Vec<&Mutant>| union(mutants.iter().map(|mutant| &mutant.covering[..])).into();
        by_node.into_iter().sorted_by_key(|&(node, _)| node).map(|(node, mutants)| (covering(mutants), node)).collect()
    }

    /// The units of every kind but [`UnitKind::Mutant`].
    fn code_groups(&self) -> Vec<NodeGroup<'a>> {
        let (index, method, by_node) = (self.index, self.method, self.tests_by_node());
        let change_tests = union(by_node.iter().filter(|(_, node)| self.is_changed(node)).map(|(tests, _)| &tests[..]));
        let mut groups = grouped(UnitKind::Code, by_node.into_iter());
        let edges = index.taken_edges(method).into_iter().map(|edge| (edge.tests.into(), edge.from));
        let mut paths = grouped(UnitKind::Path, edges);
        paths.retain(|path| groups.iter().all(|group| group.tests != path.tests));
        groups.extend(paths);
        if groups.is_empty() || index.evidence.coverage.is_none() {
            let (tests, nodes) = (index.reach.measured[method].clone(), index.nodes_of[method].clone());
            groups.push(NodeGroup { kind: UnitKind::Method, tests, nodes });
        }
        if !change_tests.is_empty() {
            groups.push(NodeGroup { kind: UnitKind::Change, tests: change_tests.into(), nodes: self.changed.clone() });
        }
        if !self.guessed.is_empty() {
            groups.iter_mut().for_each(|group| group.tests = union([&group.tests[..], &self.guessed]).into());
        }
        groups.retain(|group| !group.tests.is_empty());
        groups
    }

    fn mutant_groups(&self) -> Vec<NodeGroup<'a>> {
        let mutants = self.index.evidence.mutants_in(self.method).iter();
        grouped(UnitKind::Mutant, mutants.filter_map(|mutant| Some((mutant.killers.as_ref()?.into(), mutant.nodes[0]))))
    }

    fn unit(&self, group: NodeGroup<'a>, units_in_method: usize, fewest_killers: Option<usize>) -> Unit<'a> {
        let (index, method, NodeGroup { kind, tests, nodes }) = (self.index, self.method, group);
        let size = nodes.len() as f32 * if kind == UnitKind::Mutant { 1.0 } else { index.node_sizes[method] };
        let mean = |count: fn(&DependenceCounts) -> f32| {
            nodes.iter().map(|&node| count(&index.dependences[node as usize])).sum::<f32>() / nodes.len() as f32
        };
        let has = |kind: NodeKind| nodes.iter().any(|&node| index.evidence.program.nodes[node as usize].kind == kind);
        let changed_nodes = nodes.iter().filter(|node| self.is_changed(node)).count() as f32;
        let method_tests = index.reach.measured[method].len() + self.guessed.len();
        let row = named_features![
            is_mutant = f32::from(kind == UnitKind::Mutant),
            is_path = f32::from(kind == UnitKind::Path),
            is_whole_change = f32::from(kind == UnitKind::Change),
            is_whole_method = f32::from(kind == UnitKind::Method),
            size = log_scaled(size),
            tests = log_count(tests.len()),
            rarity = 1.0 / tests.len() as f32,
            share_of_method_tests = tests.len() as f32 / method_tests.max(tests.len()) as f32,
            test_classes = log_count(index.classes.count_by_test_class(&tests).len()),
            units_in_method = log_count(units_in_method),
            is_hardest_mutant = f32::from(kind == UnitKind::Mutant && Some(tests.len()) == fewest_killers),
            has_entry = f32::from(has(NodeKind::Method)),
            has_branch = f32::from(has(NodeKind::Branch) || has(NodeKind::Switch)),
            has_throw = f32::from(has(NodeKind::Throw)),
            has_return = f32::from(has(NodeKind::Return)),
            has_call = f32::from(has(NodeKind::Call)),
            controlled_nodes = log_scaled(mean(|counts| counts.controlled)),
            data_users = log_scaled(mean(|counts| counts.users)),
            data_sources = log_scaled(mean(|counts| counts.sources)),
            is_changed = f32::from(changed_nodes > 0.0),
            share_of_change = ratio(changed_nodes, self.changed.len() as f32).min(1.0),
            changed_share_of_method = ratio(self.changed.len() as f32, index.nodes_of[method].len() as f32),
        ];
        Unit { kind, nodes, tests, size, is_changed: changed_nodes > 0.0, row }
    }
}
