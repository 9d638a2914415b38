//! Finds a user's diff in a subject's program, which is the diff's old side.

use std::ops::{Range, RangeInclusive};

use itertools::Itertools;

use super::{Diff, Edit};
use crate::formats::unified_diff::ChangedFile;
use crate::subject::{NodeIndex, Program, nodes_at};

/// How far from a method's statements a change still counts as in it: its signature or closing brace.
const REACH: u32 = 2;

/// One edit for each changed method, and the changes that lie in no method, as `file:line`.
pub fn locate(files: &[ChangedFile], program: &Program) -> (Diff, Vec<String>) {
    let by_file = program.statements().map(|(node, file, line)| (file, (node, line))).into_group_map();
    let (mut nodes, mut elsewhere) = (Vec::new(), Vec::new());
    for file in files {
        let is_this =
            |name: &&&str| file.path.strip_suffix(**name).is_some_and(|root| root.is_empty() || root.ends_with('/'));
        let name = by_file.keys().filter(is_this).max_by_key(|name| name.len());
        let statements = name.map(|name| Statements::new(&by_file[name], program)).unwrap_or_default();
        for (lines, text) in file.lines.iter().zip(&file.texts) {
            let found = statements.at(lines);
            if found.is_empty() {
                elsewhere.push(format!("{}:{}", file.path, lines.start));
            }
            nodes.extend(found.into_iter().map(|node| (node, text)));
        }
    }
    let by_method = nodes.into_iter().sorted().into_group_map_by(|&(node, _)| program.method_of(node));
    let edit = |changed: Vec<(NodeIndex, &String)>| {
        let text = changed.iter().map(|&(_, text)| text).unique().join(" ");
        Edit::of_text(changed.iter().map(|&(node, _)| node).dedup().collect(), &text)
    };
    (Diff::new(by_method.into_values().map(edit).collect()), elsewhere)
}

/// One file's statements, arranged so that a change looks only at those near it.
#[derive(Default)]
struct Statements {
    /// Sorted by line.
    nodes: Vec<NodeIndex>,
    /// For each of those, its line.
    lines: Vec<u32>,
    /// For each of those, the first and the last line of its method's statements.
    methods: Vec<RangeInclusive<u32>>,
    /// For each of those, the last line of any method that has begun by then.
    furthest: Vec<u32>,
}

impl Statements {
    fn new(statements: &[(NodeIndex, u32)], program: &Program) -> Self {
        let all = statements.iter().copied().sorted_by_key(|&(_, line)| line).collect_vec();
        let lines = all.iter().map(|&(node, line)| (program.method_of(node), line)).into_group_map();
        let methods =
            all.iter().map(|&(node, _)| &lines[&program.method_of(node)]).map(|own| own[0]..=own[own.len() - 1]);
        let methods = methods.collect_vec();
        let furthest = methods.iter().scan(0, |last, method| {
            *last = *method.end().max(last);
            Some(*last)
        });
        let (nodes, lines) = all.into_iter().unzip();
        Self { furthest: furthest.collect(), nodes, lines, methods }
    }

    /// The statements on the lines or else on the nearest line, among those of the methods within reach.
    fn at(&self, lines: &Range<u32>) -> Vec<NodeIndex> {
        let (low, high) = (lines.start.saturating_sub(REACH), lines.end + REACH);
        let is_within_reach = |&at: &usize| *self.methods[at].start() < high && *self.methods[at].end() >= low;
        let [from, to, beyond] =
            [lines.start, lines.end, high].map(|line| self.lines.partition_point(|&other| other < line));
        let last_line = beyond.checked_sub(1).map(|at| self.furthest[at]);
        let before = (0..from).rev().take_while(|&at| self.furthest[at] >= low);
        let after = (to..self.lines.len()).take_while(|&at| Some(self.lines[at]) <= last_line);
        let nearest = |side: &mut dyn Iterator<Item = usize>| {
            let mut side = side.filter(is_within_reach).peekable();
            let line = side.peek().map(|&at| self.lines[at]);
            side.take_while(|&at| Some(self.lines[at]) == line).collect_vec()
        };
        let candidates = (from..to).chain(nearest(&mut { before })).chain(nearest(&mut { after }));
        nodes_at(&candidates.map(|at| (self.nodes[at], self.lines[at])).collect_vec(), lines.clone())
    }
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::subject::generated::GeneratedSubject;
    use crate::support::seed;

    #[test]
    fn the_statements_found_are_the_nearest_of_all_methods_within_reach() {
        let (program, rng) =
            (GeneratedSubject::named("a").subject().program.unwrap(), &mut seed::stream(1, &["lines"]));
        let nodes = program.statements().map(|(node, ..)| node).take(40).collect_vec();
        for _ in 0..2000 {
            // Methods overlap, as lambdas and inner classes do.
            let line = |node, rng: &mut seed::Rng| 1 + 9 * program.method_of(node) + rng.random_range(0..14);
            let kept = nodes.iter().filter(|_| rng.random_bool(0.4)).collect_vec();
            let statements = kept.into_iter().map(|&node| (node, line(node, rng))).collect_vec();
            let start = rng.random_range(1..90);
            let lines = start..start + rng.random_range(0..4);
            let methods = statements.iter().into_group_map_by(|&&(node, _)| program.method_of(node)).into_values();
            let touched = methods.filter(|own| {
                own.iter().any(|(_, line)| *line < lines.end + REACH)
                    && own.iter().any(|(_, line)| line + REACH >= lines.start)
            });
            let expected = nodes_at(&touched.flatten().copied().collect_vec(), lines.clone());
            let found = Statements::new(&statements, &program).at(&lines);
            assert_eq!(
                found.iter().sorted().collect_vec(),
                expected.iter().sorted().collect_vec(),
                "{lines:?} {statements:?}"
            );
        }
    }
}
