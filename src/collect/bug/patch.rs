//! Applies a unified diff to a tree, in whichever direction it fits.

use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};

use crate::collect::tree::Tree;
use crate::formats::unified_diff::{FilePatch, PatchSide};

/// How many leading folders of a patch's paths may lie outside the tree, as with `patch -p`.
const DEEPEST_PREFIX: usize = 12;

pub struct PatchedTree {
    pub tree: Tree,
    /// The tree was the patch's new side, and the result is its old side.
    pub reversed: bool,
    /// Lines between where the hunks said they were and where they fitted.
    displacement: usize,
}

pub fn apply(tree: &Tree, patch: &[FilePatch]) -> Result<PatchedTree> {
    let paths = || patch.iter().flat_map(|file| [&file.old.path, &file.new.path]).flatten();
    let usual = usize::from(paths().any(|path| path.starts_with("a/") || path.starts_with("b/")));
    let found = |prefix| paths().filter_map(|path| inside(path, prefix)).filter(|name| tree.has(name)).count();
    let prefix = (0..=DEEPEST_PREFIX).rev().max_by_key(|&prefix| (found(prefix), prefix == usual)).unwrap_or(usual);
    // Where code repeats, a patch can fit both ways.
    match [false, true].map(|reversed| apply_one_way(tree, patch, prefix, reversed)) {
        [Ok(forward), Ok(back)] if back.displacement < forward.displacement => Ok(back),
        [Err(_), Ok(back)] => Ok(back),
        [forward, _] => forward,
    }
}

fn apply_one_way(tree: &Tree, patch: &[FilePatch], prefix: usize, reversed: bool) -> Result<PatchedTree> {
    let mut result = PatchedTree { tree: tree.clone(), reversed, displacement: 0 };
    for file in patch {
        let (before, after) = if reversed { (&file.new, &file.old) } else { (&file.old, &file.new) };
        let name = |side: &PatchSide| -> Result<Option<PathBuf>> {
            let resolve =
                |path: &String| inside(path, prefix).with_context(|| format!("`{path}` is no path inside the tree"));
            side.path.as_ref().map(resolve).transpose()
        };
        let (from, to) = (name(before)?, name(after)?);
        // Plain `diff` may name one side `A.java.orig`.
        let existing = [&from, &to].into_iter().flatten().find(|name| result.tree.has(name));
        let Some(source) = existing.or(from.as_ref()).or(to.as_ref()).cloned() else { continue };
        let creates = before.hunks.iter().all(|hunk| hunk.lines.is_empty()) && !file.renames;
        ensure!(creates || existing.is_some(), "the tree has no {}", source.display());
        ensure!(from.is_some() || existing.is_none(), "the tree has {} already", source.display());

        let (text, displacement) = splice(&result.tree.read(&source)?, before, after)
            .map_err(|line| anyhow!("the hunk at line {line} of {} does not match", source.display()))?;
        result.displacement += displacement;
        result.tree.remove(|name| name == source);
        if !text.is_empty() {
            result.tree.write(to.as_ref().filter(|_| file.renames).unwrap_or(&source), text);
        }
    }
    Ok(result)
}

fn inside(path: &str, prefix: usize) -> Option<PathBuf> {
    let parts = Path::new(path).components().filter(|part| *part != Component::CurDir).skip(prefix);
    let name: PathBuf =
        parts.map(|part| matches!(part, Component::Normal(_)).then_some(part)).collect::<Option<_>>()?;
    name.file_name().is_some().then_some(name)
}

/// The new text and the hunks' displacement, or the line of a hunk that fits nowhere. Line endings do not count.
fn splice(text: &[u8], before: &PatchSide, after: &PatchSide) -> Result<(Vec<u8>, usize), usize> {
    let lines: Vec<&[u8]> = text.split_inclusive(|&byte| byte == b'\n').collect();
    let ending: &[u8] = if lines.first().is_some_and(|line| line.ends_with(b"\r\n")) { b"\r\n" } else { b"\n" };
    let (mut result, mut next, mut displacement) = (Vec::new(), 0, 0);
    for (old, new) in before.hunks.iter().zip(&after.hunks) {
        let fits = |&start: &usize| {
            let found = lines.get(start..start + old.lines.len());
            found.is_some_and(|found| {
                found.iter().zip(&old.lines).all(|(a, b)| a.trim_ascii_end() == b.trim_ascii_end())
            })
        };
        let start = (next..=lines.len()).filter(fits).min_by_key(|start| start.abs_diff(old.start));
        let start = start.ok_or(old.start + 1)?;
        result.extend(lines[next..start].concat());
        result.extend(new.lines.iter().flat_map(|line| [line, ending].concat()));
        displacement += start.abs_diff(old.start);
        next = start + old.lines.len();
    }
    result.extend(lines[next..].concat());
    Ok((result, displacement))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::formats::unified_diff::patches;

    const CHANGE: &[u8] = b"--- a/src/A.java\n+++ b/src/A.java\n@@ -1,2 +1,2 @@\n caf\xe9\n-old\n+new\n\
                            --- /dev/null\n+++ b/src/B.java\n@@ -0,0 +1 @@\n+born\n";

    fn tree(text: &[u8]) -> Tree {
        let mut tree = Tree::default();
        tree.write(Path::new("src/A.java"), text.into());
        tree
    }

    #[test]
    fn a_moved_hunk_applies_both_ways_and_keeps_the_encoding_and_line_endings() {
        let (before, patch) = (tree(b"top\r\ncaf\xe9\r\nold\r\n"), patches(CHANGE).unwrap());
        let after = apply(&before, &patch).unwrap();
        assert_eq!(after.tree.read(Path::new("src/A.java")).unwrap(), b"top\r\ncaf\xe9\r\nnew\r\n");
        assert_eq!(after.tree.read(Path::new("src/B.java")).unwrap(), b"born\n");
        let back = apply(&after.tree, &patch).unwrap();
        assert_eq!((after.reversed, back.reversed), (false, true));
        assert_eq!(back.tree.fingerprint().unwrap(), before.fingerprint().unwrap());
    }

    #[test]
    fn a_patch_for_other_text_or_for_a_file_outside_is_refused() {
        let problem = |patch: &[u8]| apply(&tree(b"other\n"), &patches(patch).unwrap()).err().unwrap().to_string();
        assert_eq!(problem(CHANGE), "the hunk at line 1 of src/A.java does not match");
        assert!(problem(b"--- /dev/null\n+++ b/../B.java\n@@ -0,0 +1 @@\n+born\n").contains("no path inside the tree"));
    }
}
