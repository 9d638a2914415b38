//! The units at risk: ways in which a method may be faulty, each with the tests that could then fail.

use std::borrow::Cow;

use indexmap::IndexMap;
use itertools::Itertools;

use super::{Survey, counted, share, tamed, union};
use crate::episode::Edit;
use crate::subject::{Mutant, NodeIndex, NodeKind, TestIndex};

pub const UNIT: usize = 22;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    /// Statements that the same tests run.
    Code,
    /// A branch or call whose tests are those of no statement.
    Path,
    /// A fault that acts like the evidence mutants with these killers.
    Mutant,
    /// All of a method's changed statements.
    Change,
    /// A whole method that has no traces.
    Method,
}

pub struct Unit<'a> {
    pub kind: Kind,
    /// One for each of its statements or mutants.
    pub nodes: Vec<NodeIndex>,
    /// Ascending, and never empty.
    pub tests: Cow<'a, [TestIndex]>,
    /// What its prior starts from.
    pub size: f32,
    pub is_changed: bool,
    pub row: [f32; UNIT],
}

/// A method's units.
pub struct Site<'a> {
    pub method: usize,
    pub units: Vec<Unit<'a>>,
    /// The words of the edit that changed it.
    pub words: String,
}

type Groups<'a> = IndexMap<Cow<'a, [TestIndex]>, Vec<NodeIndex>, foldhash::fast::RandomState>;

fn grouped<'a>(
    members: impl Iterator<Item = (Cow<'a, [TestIndex]>, NodeIndex)>,
) -> Vec<(Cow<'a, [TestIndex]>, Vec<NodeIndex>)> {
    let mut members = members.filter(|member| !member.0.is_empty()).collect_vec();
    // Hashing thousands of tests is most of the work where a method is one node.
    if members.len() == 1 {
        return members.drain(..).map(|(tests, node)| (tests, vec![node])).collect();
    }
    let mut groups = Groups::default();
    members.into_iter().for_each(|(tests, node)| groups.entry(tests).or_default().push(node));
    groups.into_iter().collect()
}

impl<'a> Survey<'a> {
    pub fn all_sites(&self) -> Vec<Site<'a>> {
        (0..self.methods.len()).map(|method| self.site(method, &[])).collect()
    }

    /// Their sizes add up to 1, so that every edit starts out as suspect as any other. No feature counts the edit's
    /// methods, since harmless edits are not matched to faults in that.
    pub fn sites_of(&self, edit: &Edit) -> Vec<Site<'a>> {
        let methods = self.evidence.methods_of(&edit.nodes);
        let site = |&method: &usize| Site { words: edit.tokens.clone(), ..self.site(method, &edit.nodes) };
        let mut sites = methods.iter().map(site).collect_vec();
        let total: f32 = sites.iter().flat_map(|site| &site.units).map(|unit| unit.size).sum();
        sites.iter_mut().flat_map(|site| &mut site.units).for_each(|unit| unit.size /= total);
        sites
    }

    fn site(&self, method: usize, changed: &[NodeIndex]) -> Site<'a> {
        let (evidence, nodes) = (self.evidence, &self.nodes_of[method]);
        // Beside traces, a method with none is more often dead than new, unless it has just changed.
        let is_credible = |&test: &TestIndex| {
            evidence.coverage.is_none()
                || !changed.is_empty()
                || (self.reach.depth(test, method).is_some() && !self.reach.measured[method].is_empty())
        };
        let guessed = &self.reach.guessed[method].iter().copied().filter(is_credible).collect_vec();
        let (mutants, is_changed) =
            (evidence.mutants_in(method), |node: &NodeIndex| changed.binary_search(node).is_ok());
        let running = match &evidence.coverage {
            Some(_) => nodes.iter().map(|&node| (Cow::from(evidence.tests_covering(node)), node)).collect_vec(),
            None => {
                let by_line = mutants.iter().into_group_map_by(|mutant| mutant.nodes[0]).into_iter();
                let reaching = |own: Vec<&Mutant>| union(own.iter().map(|mutant| &mutant.covering[..])).into();
                by_line.sorted_by_key(|line| line.0).map(|(node, own)| (reaching(own), node)).collect()
            }
        };
        let own_changes = nodes.iter().copied().filter(is_changed).collect_vec();
        let through_change = union(running.iter().filter(|run| is_changed(&run.1)).map(|run| &run.0[..]));
        let mut parts =
            grouped(running.into_iter()).into_iter().map(|(tests, nodes)| (Kind::Code, tests, nodes)).collect_vec();
        let paths = grouped(self.paths[method].iter().map(|(tests, node)| (tests.clone().into(), *node)));
        let paths = paths.into_iter().filter(|path| parts.iter().all(|part| part.1 != path.0)).collect_vec();
        parts.extend(paths.into_iter().map(|(tests, nodes)| (Kind::Path, tests, nodes)));
        if parts.is_empty() || evidence.coverage.is_none() {
            parts.push((Kind::Method, self.reach.measured[method].clone(), nodes.clone()));
        }
        parts.extend((!through_change.is_empty()).then(|| (Kind::Change, through_change.into(), own_changes.clone())));
        for part in parts.iter_mut().filter(|_| !guessed.is_empty()) {
            part.1 = union([&part.1[..], guessed]).into();
        }
        parts.retain(|part| !part.1.is_empty());
        let killed =
            grouped(mutants.iter().filter_map(|mutant| Some((mutant.killers.as_ref()?.into(), mutant.nodes[0]))));
        let fewest_killers = killed.iter().map(|group| group.0.len()).min();
        parts.extend(killed.into_iter().map(|(tests, nodes)| (Kind::Mutant, tests, nodes)));

        let (count, reached) = (parts.len(), self.reach.measured[method].len() + guessed.len());
        let unit = |(kind, tests, nodes): (Kind, Cow<'a, [TestIndex]>, Vec<NodeIndex>)| {
            let size = nodes.len() as f32 * if kind == Kind::Mutant { 1.0 } else { self.node_sizes[method] };
            let mean = |value: &dyn Fn(usize) -> f32| {
                nodes.iter().map(|&node| value(node as usize)).sum::<f32>() / nodes.len() as f32
            };
            let has = |kind: NodeKind| {
                f32::from(nodes.iter().any(|&node| evidence.program.nodes[node as usize].kind == kind))
            };
            let changes = nodes.iter().filter(|node| is_changed(node)).count() as f32;
            let classes = self.affinity.class_counts(&tests).len();
            let row = [
                f32::from(kind == Kind::Mutant),
                f32::from(kind == Kind::Path),
                f32::from(kind == Kind::Change),
                f32::from(kind == Kind::Method),
                tamed(size),
                counted(tests.len()),
                1.0 / tests.len() as f32,
                tests.len() as f32 / reached.max(tests.len()) as f32,
                counted(classes),
                counted(count),
                f32::from(kind == Kind::Mutant && Some(tests.len()) == fewest_killers),
                has(NodeKind::Method),
                has(NodeKind::Branch).max(has(NodeKind::Switch)),
                has(NodeKind::Throw),
                has(NodeKind::Return),
                has(NodeKind::Call),
                tamed(mean(&|node| self.dependences[node][0])),
                tamed(mean(&|node| self.dependences[node][1])),
                tamed(mean(&|node| self.dependences[node][2])),
                f32::from(changes > 0.0),
                share(changes, own_changes.len() as f32).min(1.0),
                share(own_changes.len() as f32, self.nodes_of[method].len() as f32),
            ];
            Unit { kind, nodes, tests, size, is_changed: changes > 0.0, row }
        };
        Site { method, units: parts.into_iter().map(unit).collect(), words: String::new() }
    }
}
