//! The program's earlier versions: releases, commits or folders.

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::environment::{Build, Environment};
use super::layout::{ProgramLayout, Sources};
use super::source::PythonSource;
use crate::collect::Options;
use crate::support::progress::Progress;
use crate::support::{files, git};

#[derive(Serialize, Deserialize)]
pub struct Version {
    pub name: String,
    pub sources: Sources,
    /// The step to it is one commit, and needs no cutting.
    pub is_commit: bool,
}

/// Oldest first, and ending with the one that is measured. Empty if no faults are wanted.
pub fn earlier(
    options: &Options,
    source: &PythonSource,
    environment: &Environment,
    build: &Build,
) -> Result<Vec<Version>> {
    if options.python.faults() == 0 {
        return Ok(Vec::new());
    }
    let layout = &build.layout;
    let mut versions = Vec::new();
    for folder in options.earlier.iter().rev().map(Path::new) {
        ensure!(folder.is_dir(), "{} is not a folder; give --earlier that of an earlier version", folder.display());
        let sources = layout.sources_in(folder)?;
        ensure!(
            !sources.is_empty(),
            "{} has none of {}; give --earlier a version that has",
            folder.display(),
            layout.packages.join(", ")
        );
        versions.push(Version { name: files::real_name(folder), sources, is_commit: false });
    }
    let name = match source {
        PythonSource::Release { name, version } => {
            versions.extend(releases(name, version, options.python.releases(), environment, layout)?);
            version.clone()
        }
        PythonSource::Folder { root, .. } => {
            let asked = options.python.commits.map(|count| commits(root, count, layout)).transpose();
            versions.extend(
                asked.with_context(|| format!("cannot read the commits of {}", root.display()))?.into_iter().flatten(),
            );
            "the folder".into()
        }
    };
    let sources = environment.workspace.stage("sources", || layout.sources_in(&environment.project()))?;
    versions.push(Version { name, sources, is_commit: options.python.commits.is_some() });
    Ok(versions)
}

fn releases(
    name: &str,
    version: &str,
    count: usize,
    environment: &Environment,
    layout: &ProgramLayout,
) -> Result<Vec<Version>> {
    let (workspace, folder) = (environment.workspace, environment.workspace.path("earlier"));
    let listing =
        workspace.stage("releases", || environment.pip(&["index", "versions", "--ignore-requires-python", name]))?;
    let all = listing.lines().find_map(|line| line.strip_prefix("Available versions: ")).unwrap_or_default();
    let older = all.trim().split(", ").skip_while(|listed| *listed != version).skip(1).take(count).collect_vec();
    if older.is_empty() && count > 0 {
        eprintln!(
            "warning: pip lists no release of {name} before {version}; spell the version as it does, or use --earlier"
        );
    }
    let (progress, mut versions) = (Progress::unless_empty("Earlier releases", older.len()), Vec::new());
    for old in older.into_iter().rev() {
        let fetch = || {
            files::remove_folder(&folder)?;
            let flags = ["install", "--no-deps", "--no-compile", "--ignore-requires-python", "--target"];
            environment.pip(&[&flags[..], &[&folder.to_string_lossy(), &format!("{name}=={old}")]].concat())?;
            Ok(Version { name: old.into(), sources: layout.sources_in(&folder)?, is_commit: false })
        };
        let fetched = workspace.stage(&format!("releases/{old}"), fetch);
        versions.push(fetched.with_context(|| format!("cannot get {name} {old}; try again, or lower --releases"))?);
        progress.iter().for_each(Progress::step);
    }
    Ok(versions)
}

/// The last `count` that changed the program, after the one before them. A merge is one commit, as its first parent sees it.
fn commits(root: &Path, count: usize, layout: &ProgramLayout) -> Result<Vec<Version>> {
    let (mut texts, mut versions): (HashMap<String, String>, Vec<Version>) = Default::default();
    let mut later = Vec::new();
    for commit in git::output(root, &["rev-list", "--first-parent", "HEAD"])?.lines() {
        let listing = git::output(root, &["ls-tree", "-r", "-z", commit])?;
        let blob = |entry: &str| {
            let (head, path) = entry.split_once('\t')?;
            Some((layout.name_of(Path::new(path))?, head.split(' ').nth(2)?.to_owned()))
        };
        let (blobs, name) = (listing.split('\0').filter_map(blob).collect_vec(), commit[..10].to_owned());
        if let Some(same) = versions.last_mut().filter(|_| blobs == later) {
            // The oldest of a run of equal programs is the commit that made it.
            same.name = name;
            continue;
        }
        if versions.len() > count {
            break;
        }
        let mut sources = Sources::new();
        for (file, blob) in &blobs {
            if !texts.contains_key(blob) {
                texts.insert(blob.clone(), git::output(root, &["cat-file", "blob", blob])? + "\n");
            }
            sources.insert(file.clone(), texts[blob].clone());
        }
        versions.push(Version { name, sources, is_commit: true });
        later = blobs;
    }
    if versions.len() <= count {
        eprintln!(
            "warning: the clone has only {} commits to the program after its first; is it shallow?",
            versions.len().saturating_sub(1)
        );
    }
    versions.reverse();
    Ok(versions)
}
