//! The files that make an entrant what it is, so that a change to one of them is noticed.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result};
use itertools::Itertools;
use walkdir::WalkDir;

use crate::cache::Key;
use crate::files;

/// A larger file is data or a binary, and is not searched for names.
const LARGEST_SOURCE: u64 = 1 << 20;

#[derive(Clone, Debug, Default)]
pub struct Footprint {
    /// SHA-256 by name.
    pub checksums: BTreeMap<String, String>,
    stamps: Vec<(PathBuf, Option<(u64, SystemTime)>)>,
}

impl Footprint {
    /// `paths` are files and whole folders. Names start from `base`, so a copy elsewhere is the same.
    pub fn of(base: &Path, paths: &[PathBuf]) -> Result<Self> {
        let mut footprint = Self::default();
        for path in paths.iter().flat_map(|path| within(path)) {
            let path = path?;
            let name = path.strip_prefix(base).ok().or(path.file_name().map(Path::new)).unwrap_or(&path);
            let name = crate::names::unused(&name.to_string_lossy(), |name| footprint.checksums.contains_key(name));
            if footprint.stamps.iter().all(|known| known.0 != path) {
                let stamp = files::stamp(&path);
                footprint.checksums.insert(name, files::sha256_of(&path)?);
                footprint.stamps.push((path, stamp));
            }
        }
        Ok(footprint)
    }

    pub fn key(&self) -> Key {
        self.checksums.iter().fold(Key::default(), |key, (name, checksum)| key.with(&format!("file {name}"), checksum))
    }

    /// A file that is no longer as it was read. What was computed since may be of either version.
    pub fn changed(&self) -> Option<&Path> {
        self.stamps.iter().find(|(path, stamp)| files::stamp(path) != *stamp).map(|file| file.0.as_path())
    }
}

fn within(path: &Path) -> impl Iterator<Item = Result<PathBuf>> {
    let is_shown = |entry: &walkdir::DirEntry| {
        let name = entry.file_name().to_string_lossy();
        let is_built =
            name == "__pycache__" || ["CACHEDIR.TAG", "pyvenv.cfg"].iter().any(|tag| entry.path().join(tag).exists());
        entry.depth() == 0 || !(name.starts_with('.') || is_built)
    };
    let entries = WalkDir::new(path).follow_links(true).sort_by_file_name().into_iter().filter_entry(is_shown);
    let found = entries.filter_ok(|entry| entry.file_type().is_file()).map_ok(walkdir::DirEntry::into_path);
    found.map(move |file| {
        file.with_context(|| format!("cannot read {}; check the path and its permissions", path.display()))
    })
}

/// The scripts with what they use, as far as their text tells: a file beside them whose name they hold, a module in
/// their language whose stem they hold, and such modules in a folder whose name they hold.
pub fn with_mentioned(scripts: Vec<PathBuf>, never: &[PathBuf]) -> Vec<PathBuf> {
    let (mut found, mut next) = (scripts.clone(), 0);
    let roots = scripts.iter().filter_map(|script| script.parent()).collect_vec();
    while let Some(source) = found.get(next).cloned() {
        next += 1;
        let is_small = files::stamp(&source).is_some_and(|stamp| stamp.0 <= LARGEST_SOURCE);
        let is_code = scripts.iter().any(|script| script.extension() == source.extension());
        let Some(text) = (is_small && is_code).then(|| files::read_text(&source).ok()).flatten() else { continue };
        let split =
            |joins: &str| text.split(|c: char| !c.is_alphanumeric() && !joins.contains(c)).collect::<HashSet<_>>();
        let (words, names) = (split("_"), split("_-."));
        let holds = |set: &HashSet<&str>, part: Option<&std::ffi::OsStr>| {
            part.and_then(|part| part.to_str()).is_some_and(|part| set.contains(part))
        };
        let is_module = |path: &Path| path.extension().is_some() && path.extension() == source.extension();
        let is_named = |path: &Path| {
            path.extension().is_some_and(|extension| extension != "log") && holds(&names, path.file_name())
        };
        let folders = source.parent().into_iter().chain(roots.iter().copied()).unique();
        for beside in folders.flat_map(|folder| files::entries(folder).unwrap_or_default()) {
            let used = match beside.is_dir() {
                true if holds(&words, beside.file_name()) || holds(&names, beside.file_name()) => {
                    within(&beside).flatten().filter(|inner| is_module(inner) || is_named(inner)).collect()
                }
                false if is_named(&beside) || (is_module(&beside) && holds(&words, beside.file_stem())) => vec![beside],
                _ => Vec::new(),
            };
            found.extend(used.into_iter().filter(|path| !found.contains(path) && !never.contains(path)).collect_vec());
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::scratch::Scratch;

    #[test]
    fn a_script_brings_its_modules_and_data_but_not_its_neighbours() {
        let scratch = Scratch::new();
        let script = scratch.write("mine.py", "import helper\nfrom pack import x\nout = open('run.log') # study.toml");
        scratch.write("helper.py", "open('data/weights-2.json')");
        for name in ["rival.py", "pack/__init__.py", "pack/deep/x.py", "data/weights-2.json", "data/other.json"] {
            scratch.write(name, "");
        }
        let [study, ..] = ["study.toml", "run.log", "out/scores.csv"].map(|name| scratch.write(name, ""));
        let footprint = Footprint::of(scratch.path(), &with_mentioned(vec![script], &[study])).unwrap();
        assert_eq!(
            footprint.checksums.keys().collect_vec(),
            ["data/weights-2.json", "helper.py", "mine.py", "pack/__init__.py", "pack/deep/x.py"]
        );
        assert_eq!(footprint.changed(), None);
        let edited = scratch.write("pack/deep/x.py", "edited");
        assert_eq!(footprint.changed(), Some(edited.as_path()));
    }
}
