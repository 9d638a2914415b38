//! A possible edit, and the code units that it changes.

use std::collections::HashMap;
use std::ops::Range;

use anyhow::Result;
use itertools::Itertools;
use similar::{Algorithm, DiffTag, capture_diff_slices};

use crate::collect::java::project::Project;
use crate::collect::java::tsv;
use crate::collect::logged;
use crate::formats::tokens;
use crate::subject::{NodeIndex, Program, nodes_at};

#[derive(Clone, Debug, Default)]
pub struct CandidateEdit {
    /// Its position in the dataset's list, from which its id is made.
    pub number: usize,
    pub origin: String,
    /// The file and first line of the edited method.
    pub site: (String, u32),
    pub nodes: Vec<NodeIndex>,
    /// The lines that a diff would show as removed and as added.
    pub removed: String,
    pub added: String,
    /// The file and the splices, as the compiling worker wants them.
    pub splices: Vec<String>,
}

impl CandidateEdit {
    pub fn tokens(&self) -> String {
        tokens::words(&format!("{} {}", self.removed, self.added))
    }
}

pub fn list(
    project: &Project,
    program: &Program,
    dataset: &str,
    arguments: &dyn Fn() -> Result<Vec<String>>,
) -> Result<Vec<CandidateEdit>> {
    let listing = project.workspace.path(dataset).join("candidates.tsv");
    project.workspace.stage(&format!("{dataset}/listed"), || {
        let mut command = project.helper(&[], "firstfail.edit.CandidatesMain")?;
        command.arg(&listing).args([&project.build.pom.sources, &project.build.encoding(), dataset]).args(arguments()?);
        logged::run(command, &listing.with_extension("log"))
    })?;
    let by_file: HashMap<&str, Vec<(NodeIndex, u32)>> =
        program.statements().map(|(node, file, line)| (file, (node, line))).into_group_map();

    let mut candidates = Vec::new();
    for (number, row) in tsv::read(&listing)?.into_iter().enumerate() {
        let Some(in_file) = by_file.get(row.text(1)) else { continue };
        let (scope, first_line) = (row.number::<u32>(2)?..=row.number(3)?, row.number::<u32>(4)?);
        let change = Change::between(row.text(5), row.text(6));
        let uses: Vec<u32> = row.numbers(7)?;
        let nodes = if uses.is_empty() {
            let in_scope: Vec<_> = in_file.iter().copied().filter(|(_, line)| scope.contains(line)).collect();
            let hunks = change.hunks.iter().map(|hunk| first_line + hunk.start..first_line + hunk.end);
            hunks.flat_map(|lines| nodes_at(&in_scope, lines)).sorted().dedup().collect()
        } else {
            in_file.iter().filter(|(_, line)| uses.contains(line)).map(|&(node, _)| node).collect()
        };
        candidates.push(CandidateEdit {
            number,
            origin: row.text(0).into(),
            site: (row.text(1).into(), *scope.start()),
            nodes,
            removed: change.removed,
            added: change.added,
            splices: row.fields[8..].to_vec(),
        });
    }
    Ok(candidates)
}

#[derive(Default)]
struct Change {
    /// Changed lines of the current text, counted from 0; empty for an insertion.
    hunks: Vec<Range<u32>>,
    removed: String,
    added: String,
}

impl Change {
    fn between(before: &str, after: &str) -> Self {
        let (before, after) = (code_lines(before), code_lines(after));
        let without_layout = |lines: &[(u32, &str)]| -> Vec<String> {
            lines.iter().map(|(_, line)| line.replace("final ", "").split_whitespace().collect()).collect()
        };
        let mut change = Self::default();
        for operation in capture_diff_slices(Algorithm::Myers, &without_layout(&before), &without_layout(&after)) {
            let (tag, old, new) = operation.as_tag_tuple();
            if tag != DiffTag::Equal {
                let start = before.get(old.start).or(before.last()).map_or(0, |&(number, _)| number);
                change.hunks.push(start..before[old.clone()].last().map_or(start, |&(number, _)| number + 1));
                change.removed.extend(before[old].iter().flat_map(|&(_, line)| [line, "\n"]));
                change.added.extend(after[new].iter().flat_map(|&(_, line)| [line, "\n"]));
            }
        }
        change
    }
}

/// Numbered lines that hold more than braces or a comment.
fn code_lines(text: &str) -> Vec<(u32, &str)> {
    let is_code = |line: &str| {
        let line = line.trim_matches(|c: char| c.is_whitespace() || "{}".contains(c));
        !line.is_empty() && !["//", "/*", "*/", "* "].iter().any(|comment| line.starts_with(comment))
    };
    (0..).zip(text.lines()).filter(|(_, line)| is_code(line)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn layout_and_comments_are_no_change() {
        let change =
            Change::between("{\n // why\n final int a = 1;\n use(a);\n}", "{\nint a=1;\n check(a);\n use(a);\n}");
        assert_eq!((change.hunks.len(), change.hunks[0].start, change.hunks[0].end), (1, 3, 3));
        assert_eq!((change.removed.as_str(), change.added.trim()), ("", "check(a);"));
    }

    #[test]
    fn an_insertion_falls_to_the_statement_that_it_precedes() {
        let nodes = [(1, 10), (2, 11), (3, 11), (4, 12)];
        assert_eq!(nodes_at(&nodes, 11..11), [2, 3]);
        assert_eq!(nodes_at(&nodes, 10..12), [1, 2, 3]);
    }
}
