//! Finds a user's diff in a subject's program, which is the diff's old side.

use std::ops::Range;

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
        let statements =
            by_file.keys().filter(is_this).max_by_key(|name| name.len()).map_or(&[][..], |name| &by_file[name]);
        for (lines, text) in file.lines.iter().zip(&file.texts) {
            let found = statements_at(lines, statements, program);
            if found.is_empty() {
                elsewhere.push(format!("{}:{}", file.path, lines.start));
            }
            nodes.extend(found.into_iter().map(|node| (node, text)));
        }
    }
    let by_method = nodes.into_iter().sorted().into_group_map_by(|changed| program.method_of(changed.0));
    let edit = |changed: Vec<(NodeIndex, &String)>| {
        let text = changed.iter().map(|changed| changed.1).unique().join(" ");
        Edit::of_text(changed.iter().map(|changed| changed.0).dedup().collect(), &text)
    };
    (Diff::new(by_method.into_values().map(edit).collect()), elsewhere)
}

/// The statements that `collect` would choose, among those of the methods within reach.
fn statements_at(lines: &Range<u32>, statements: &[(NodeIndex, u32)], program: &Program) -> Vec<NodeIndex> {
    let methods = statements.iter().into_group_map_by(|statement| program.method_of(statement.0));
    let touched = methods.into_values().filter(|own| {
        own.iter().any(|statement| statement.1 < lines.end + REACH)
            && own.iter().any(|statement| statement.1 + REACH >= lines.start)
    });
    nodes_at(&touched.flatten().copied().collect_vec(), lines.clone())
}
