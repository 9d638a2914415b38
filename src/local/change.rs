//! What has changed in the working tree.

use std::collections::BTreeMap;
use std::ops::Range;

use anyhow::Result;
use itertools::Itertools;

use crate::formats::definitions;
use crate::formats::unified_diff::{self, ChangedFile};
use crate::repository::{Base, Repository};

/// A larger change to one file is probably generated, and its words would outweigh those of the other files.
const MAX_CHANGED_BYTES: usize = 50_000;

#[derive(Default)]
pub struct Change {
    /// Tells the user which commit the change starts from.
    pub base_name: String,
    /// The changed lines of each file, numbered as in the working tree.
    lines: BTreeMap<String, Vec<Range<u32>>>,
    /// The changed lines, old and new, and the names of what encloses them.
    pub query: String,
    pub functions: Vec<ChangedFunction>,
}

pub struct ChangedFunction {
    pub file: String,
    pub name: String,
    pub changed_text: String,
}

impl Change {
    /// Without a base commit, the change consists of the uncommitted edits.
    pub fn read(repository: &Repository, base: &Base, untracked: &[String]) -> Result<Self> {
        let (commit, base_name) = match base {
            Base::Commit { id, name } => (Some(id.clone()), name.clone()),
            _ => (repository.commit("HEAD"), "HEAD".into()),
        };
        let mut files = commit.map(|commit| diff_since(repository, &commit)).transpose()?.unwrap_or_default();
        files.extend(untracked.iter().filter(|path| definitions::is_source(path)).map(|path| {
            let text = repository.source(path);
            ChangedFile { path: path.clone(), lines: std::iter::once(1..u32::MAX).collect(), texts: vec![text] }
        }));
        let mut change = Self { base_name, ..Self::default() };
        files.into_iter().for_each(|file| change.add(repository, file));
        Ok(change)
    }

    fn add(&mut self, repository: &Repository, ChangedFile { path, lines, texts }: ChangedFile) {
        let source = if definitions::is_source(&path) { repository.source(&path) } else { String::new() };
        let definitions = definitions::parse(&path, &source);
        let is_small = texts.iter().map(String::len).sum::<usize>() <= MAX_CHANGED_BYTES;
        // Both the hunks and the definitions come in the order of their first lines.
        let (mut upcoming, mut open) = (definitions.iter().peekable(), Vec::new());
        for (lines, text) in lines.iter().zip(&texts) {
            open.extend(upcoming.peeking_take_while(|definition| definition.lines.start < lines.end));
            open.retain(|definition| lines.start <= definition.lines.end);
            let enclosing = open.iter().filter(|definition| touches(lines, &definition.lines)).collect_vec();
            let enclosing_names = enclosing.iter().map(|definition| definition.name).join(" ");
            self.query += &format!("{} {enclosing_names}\n", if is_small { text.as_str() } else { "" });
            let functions = enclosing.iter().filter(|definition| definition.is_function && is_small);
            self.functions.extend(functions.map(|definition| ChangedFunction {
                file: path.clone(),
                name: definition.name.into(),
                changed_text: text.clone(),
            }));
        }
        self.lines.insert(path, lines);
    }

    pub fn files(&self) -> impl ExactSizeIterator<Item = &str> {
        self.lines.keys().map(String::as_str)
    }

    pub fn touches(&self, file: &str, lines: &Range<u32>) -> bool {
        let all = self.lines.get(file).map_or(&[][..], Vec::as_slice);
        all.get(all.partition_point(|changed| changed.end <= lines.start)).is_some_and(|next| touches(next, lines))
    }
}

/// A deletion is an empty range, and touches the lines that it was inside of or directly followed.
fn touches(changed: &Range<u32>, lines: &Range<u32>) -> bool {
    changed.start < lines.end + u32::from(changed.is_empty()) && lines.start < changed.end
}

/// The diff runs backwards, so that its line numbers are the working tree's.
fn diff_since(repository: &Repository, commit: &str) -> Result<Vec<ChangedFile>> {
    let plain =
        ["--no-color", "--no-ext-diff", "--no-textconv", "--no-relative", "--ignore-submodules", "--find-renames"];
    let form = ["-R", "-U0", "--inter-hunk-context=0", "--src-prefix=b/", "--dst-prefix=a/", commit, "--"];
    let diff = repository.git(&[&["-c", "core.quotePath=false", "diff"], &plain[..], &form].concat())?;
    let mut files = unified_diff::parse(&diff)?;
    files.iter_mut().for_each(|file| file.path = file.path.strip_prefix("a/").unwrap_or(&file.path).into());
    Ok(files)
}
