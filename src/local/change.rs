//! What has changed in the working tree.

use std::collections::BTreeMap;
use std::ops::Range;

use anyhow::Result;
use itertools::Itertools;

use crate::formats::definitions;
use crate::formats::unified_diff::{self, ChangedFile};
use crate::repository::{Base, Repository};

/// More of one file is generated, and would drown the words of the others.
const MOST_BYTES: usize = 50_000;

#[derive(Default)]
pub struct Change {
    /// For people: what it is measured from.
    pub scope: String,
    /// By file, as they are now.
    lines: BTreeMap<String, Vec<Range<u32>>>,
    /// The changed lines, old and new, and the names of what encloses them.
    pub query: String,
    pub functions: Vec<Function>,
}

pub struct Function {
    pub file: String,
    pub name: String,
    /// What changed in it.
    pub text: String,
}

impl Change {
    /// Where the base is not known, it is what is uncommitted.
    pub fn read(repository: &Repository, base: &Base, untracked: &[String]) -> Result<Self> {
        let (commit, scope) = match base {
            Base::Commit { id, scope } => (Some(id.clone()), scope.clone()),
            _ => (repository.commit("HEAD"), "HEAD".into()),
        };
        let mut files = commit.map(|commit| since(repository, &commit)).transpose()?.unwrap_or_default();
        files.extend(untracked.iter().filter(|path| definitions::is_source(path)).map(|path| {
            let text = repository.source(path);
            ChangedFile { path: path.clone(), lines: std::iter::once(1..u32::MAX).collect(), texts: vec![text] }
        }));
        let mut change = Self { scope, ..Self::default() };
        files.into_iter().for_each(|file| change.add(repository, file));
        Ok(change)
    }

    fn add(&mut self, repository: &Repository, ChangedFile { path, lines, texts }: ChangedFile) {
        let source = if definitions::is_source(&path) { repository.source(&path) } else { String::new() };
        let (all, is_small) = (definitions::read(&source), texts.iter().map(String::len).sum::<usize>() <= MOST_BYTES);
        // Both the hunks and the definitions come in the order of their first lines.
        let (mut coming, mut open) = (all.iter().peekable(), Vec::new());
        for (lines, text) in lines.iter().zip(&texts) {
            open.extend(coming.peeking_take_while(|own| own.lines.start < lines.end));
            open.retain(|own| lines.start <= own.lines.end);
            let around = open.iter().filter(|own| touches(lines, &own.lines)).collect_vec();
            self.query += &format!(
                "{} {}\n",
                if is_small { text.as_str() } else { "" },
                around.iter().map(|own| own.name).join(" ")
            );
            let functions = around.iter().filter(|own| own.is_function && is_small);
            self.functions.extend(functions.map(|own| Function {
                file: path.clone(),
                name: own.name.into(),
                text: text.clone(),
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

/// A deletion is an empty range, and counts for what it lay inside or ended.
fn touches(changed: &Range<u32>, lines: &Range<u32>) -> bool {
    changed.start < lines.end + u32::from(changed.is_empty()) && lines.start < changed.end
}

/// The diff runs backwards, so that its line numbers are the working tree's.
fn since(repository: &Repository, commit: &str) -> Result<Vec<ChangedFile>> {
    let plain =
        ["--no-color", "--no-ext-diff", "--no-textconv", "--no-relative", "--ignore-submodules", "--find-renames"];
    let form = ["-R", "-U0", "--inter-hunk-context=0", "--src-prefix=b/", "--dst-prefix=a/", commit, "--"];
    let diff = repository.git(&[&["-c", "core.quotePath=false", "diff"], &plain[..], &form].concat())?;
    let mut files = unified_diff::parse(&diff)?;
    files.iter_mut().for_each(|file| file.path = file.path.strip_prefix("a/").unwrap_or(&file.path).into());
    Ok(files)
}
