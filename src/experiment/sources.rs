//! Finds the files and subjects that a study names: on disk, or in the binary under `bundled:`.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use include_dir::{Dir, include_dir};

use crate::formats::toml_file::TomlFile;
use crate::subject::{Subject, bundled, store};
use crate::{files, names};

const BUNDLED: &str = "bundled:";
pub const PAPER_STUDY: &str = "bundled:experiments/paper.toml";
pub const TUNED_METHODS: &str = "bundled:configs/methods/tuned.toml";

static FOLDERS: [(&str, Dir<'_>); 2] = [
    ("experiments", include_dir!("$CARGO_MANIFEST_DIR/experiments")),
    ("configs", include_dir!("$CARGO_MANIFEST_DIR/configs")),
];

fn in_bundle(path: &Path) -> Option<&str> {
    path.to_str()?.strip_prefix(BUNDLED)
}

/// Where `name` leads from the file that holds it.
pub fn beside(file: &Path, name: &str) -> PathBuf {
    if name.starts_with(BUNDLED) {
        return name.into();
    }
    let Some(file) = in_bundle(file) else { return file.parent().unwrap_or(Path::new("")).join(name) };
    let mut parts: Vec<&str> = file.split('/').collect();
    for part in std::iter::once("..").chain(name.split('/')) {
        if part == ".." {
            parts.pop();
        } else {
            parts.push(part);
        }
    }
    format!("{BUNDLED}{}", parts.join("/")).into()
}

pub fn read(path: &Path) -> Result<TomlFile> {
    let Some(name) = in_bundle(path) else { return Ok(TomlFile::new(path, files::read_text(path)?)) };
    let embedded = || {
        FOLDERS.iter().flat_map(|(folder, top)| {
            let files = top.files().chain(top.dirs().flat_map(Dir::files));
            files.map(move |file| (format!("{folder}/{}", file.path().display()), file))
        })
    };
    let found = embedded()
        .find(|file| file.0 == name)
        .ok_or_else(|| names::unknown("bundled file", name, embedded().map(|file| file.0)))?;
    Ok(TomlFile::new(path, files::decode(found.1.contents(), path)?))
}

pub fn load_subject(path: &Path) -> Result<Subject> {
    match in_bundle(path) {
        Some(name) if bundled::names().contains(&name) => bundled::load(name),
        Some(name) => Err(names::unknown("bundled subject", name, bundled::names())),
        None if !path.exists() && path.to_str().is_some_and(|name| bundled::names().contains(&name)) => {
            bail!("there is no folder {0}; for the bundled subject, write {BUNDLED}{0}", path.display())
        }
        None => store::load(path),
    }
}
