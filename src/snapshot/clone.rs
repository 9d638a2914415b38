//! Adds what a git clone knows to a subject's builds.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use anyhow::{Context, Result, ensure};
use itertools::Itertools;

use super::git_objects::{BlobReader, CommitPair, GitObjects};
use super::reader::SnapshotReader;
use super::{hunks, log};
use crate::formats::tokens;
use crate::subject::Subject;
use crate::subject::commits::{Commit, Commits};

/// This many builds' diffs are in memory at once.
const BUILDS_PER_BATCH: usize = 200;
const FETCH_ADVICE: &str = "fetch the whole history, with `git fetch --unshallow` if the clone is shallow";
const CLONE_ADVICE: &str = "clone the repository again, without `--filter`";
const ID_ADVICE: &str = "give ids such as `tests/test_cart.py::test_total` or `shop.CartTest#total`";
const INCOMPLETE_CLONE: &str = "the clone lacked a commit or a file, so a build may have no diff";

/// Fills the subject's log, except for the ids that are there already, and each build's snapshot. The clone may be
/// bare, and is only read. The tests, the history and each build's commit must be set. Gives warnings.
pub fn read_clone(subject: &mut Subject, clone: &Path) -> Result<Vec<String>> {
    let (objects, place, mut warnings) = (GitObjects::open(clone)?, clone.display(), Vec::new());
    let names = subject.commits.builds.iter().map(|build| build.commit.as_str()).collect_vec();
    let ids = objects.resolve(&names)?;
    let missing = names.iter().zip(&ids).filter(|(_, id)| id.is_none()).map(|(name, _)| name).collect_vec();
    if let Some(first) = missing.first() {
        let lack = format!("{place} lacks the commits of {} of {} builds, such as `{first}`", missing.len(), ids.len());
        ensure!(missing.len() < ids.len(), "{lack}; check that it is the right repository, and {FETCH_ADVICE}");
        warnings.push(format!("{lack}, so those builds have no diff; {FETCH_ADVICE}"));
    }
    let shallow = objects.shallow_commits()?;
    let log = log::read_log(&objects, &ids.iter().flatten().map(String::as_str).collect_vec(), &shallow)?;
    if let Some(last) = log.iter().find(|commit| shallow.contains(&commit.id)) {
        warnings.push(format!("the history in {place} ends at `{}`, whose change is unknown; {FETCH_ADVICE}", last.id));
    }
    let parents: HashMap<&str, &str> =
        log.iter().filter_map(|commit| Some((commit.id.as_str(), commit.parent.as_deref()?))).collect();
    // A commit that is compared with itself has an empty diff.
    let builds = ids.iter().enumerate().filter_map(|(position, id)| {
        let id = id.as_deref()?;
        let parent = parents.get(id).copied().or(shallow.iter().any(|last| last == id).then_some(id));
        Some(FoundBuild { position, id, parent })
    });
    let read = read_snapshots(subject, &objects, &builds.collect_vec());
    warnings.extend(read.with_context(|| format!("cannot read the commits in {place}; {CLONE_ADVICE}"))?);
    // Each warning so far is of something that the clone lacks.
    subject.manifest.cautions.extend((!warnings.is_empty()).then(|| INCOMPLETE_CLONE.into()));
    let has_sources = subject.commits.builds.iter().any(|build| !build.snapshot.test_sources.is_empty());
    if let Some(test) = subject.tests.first().filter(|_| !has_sources) {
        warnings.push(format!("no test's source was found in {place} by an id such as `{}`; {ID_ADVICE}", test.id));
    }
    add_to_log(&mut subject.commits, &ids, log);
    subject.commits.add_unknown_to_log();
    Ok(warnings)
}

/// A build whose commit the clone has.
struct FoundBuild<'a> {
    position: usize,
    id: &'a str,
    parent: Option<&'a str>,
}

fn read_snapshots(subject: &mut Subject, objects: &GitObjects, builds: &[FoundBuild]) -> Result<Vec<String>> {
    let Some(first) = builds.first() else { return Ok(Vec::new()) };
    let (blobs, unread, mut warnings) = (Mutex::new(objects.blob_reader()?), AtomicUsize::new(0), Vec::new());
    let read = |blob: &str| {
        let text = blobs.lock().expect("reading does not panic").read(blob);
        unread.fetch_add(text.is_none().into(), Ordering::Relaxed);
        text.unwrap_or_default()
    };
    let mut reader = SnapshotReader::new(Box::new(read));
    reader.update(objects.files(first.id)?);
    let mut previous = first.id;
    for batch in builds.chunks(BUILDS_PER_BATCH) {
        let steps = batch
            .iter()
            .map(|build| CommitPair { new: build.id, old: Some(std::mem::replace(&mut previous, build.id)) });
        let updates = objects.changed_files(&steps.collect_vec())?;
        let diffs = read_diffs(objects, batch)?;
        ensure!(updates.len() == batch.len() && diffs.len() == batch.len(), "git left out a commit");
        for (build, updates, diff) in itertools::izip!(batch, updates, diffs) {
            let diff = diff.and_then(|diff| hunks::parse_diff(&diff)).unwrap_or_else(|problem| {
                warnings.push(format!("the diff of `{}` is left out, since it cannot be read: {problem:#}", build.id));
                Vec::new()
            });
            let tests = subject.history[build.position].runs.iter().map(|run| run.test).sorted_unstable().dedup();
            let tests = tests.map(|test| (test, subject.tests[test as usize].id.as_str())).collect_vec();
            reader.update(updates);
            let read_old = |path: &str| BlobReader::read_file(&blobs, build.parent, path);
            subject.commits.builds[build.position].snapshot = reader.snapshot(&diff, &read_old, &tests);
        }
    }
    let unread = unread.load(Ordering::Relaxed);
    warnings.extend((unread > 0).then(|| format!("the clone lacks the text of {unread} files; {CLONE_ADVICE}")));
    Ok(warnings)
}

/// A clone that leaves out large files loses only the diffs that touch one. A clone that loses most is refused.
fn read_diffs(objects: &GitObjects, builds: &[FoundBuild]) -> Result<Vec<Result<String>>> {
    let pairs = builds.iter().map(|build| CommitPair { new: build.id, old: build.parent }).collect_vec();
    objects.diffs(&pairs).map(|diffs| diffs.into_iter().map(Ok).collect()).or_else(|problem| {
        let diffs = pairs.chunks(1).map(|pair| Ok(objects.diffs(pair)?.concat())).collect_vec();
        if 2 * diffs.iter().filter(|diff| diff.is_err()).count() > diffs.len() { Err(problem) } else { Ok(diffs) }
    })
}

/// A built commit keeps the name that its first build gave it, which may be a short id or a tag.
fn add_to_log(Commits { log, builds, .. }: &mut Commits, ids: &[Option<String>], read: Vec<Commit>) {
    let mut names = HashMap::new();
    for (build, id) in builds.iter_mut().zip(ids) {
        if let Some(id) = id {
            build.commit = names.entry(id).or_insert_with(|| build.commit.clone()).clone();
        }
    }
    let name = |id: String| names.get(&id).cloned().unwrap_or(id);
    let read = read.into_iter().map(|commit| Commit { id: name(commit.id), parent: commit.parent.map(name), ..commit });
    let mut listed: HashSet<String> = log.iter().map(|commit| commit.id.clone()).collect();
    log.extend(read.filter(|commit| listed.insert(commit.id.clone())).map(Arc::new));
}

/// Replaces every stored text by the names in it, for a subject that is published without its code.
pub fn keep_only_names(subject: &mut Subject) {
    for text in subject.commits.texts_mut() {
        *text = tokens::names(text).into();
    }
}
