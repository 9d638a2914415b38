//! Reads the earlier fixes and other changes to the program's files from its git history.

mod fix_message;
mod paths;
mod revision;
#[cfg(test)]
mod tests;

use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use itertools::Itertools;

pub use revision::Fix;

use super::Options;
use crate::snapshot::{FileLogs, GitObjects};
use crate::subject::datasets::REVERTED;
use crate::subject::{Edit, PastChange, Program, Subject};
use paths::RepositoryPaths;

const ADVICE: &str = "give a full clone with --repository, and the commit of the version (for a bug, the buggy one) \
                      with --revision";

pub struct GitHistory {
    last_commit: String,
    changes: Vec<PastChange>,
    fix_commits: usize,
}

impl GitHistory {
    /// `None` without a repository. A history that cannot be read is an error only if the user named it. The program's
    /// files lie in `sources`, which starts at the project's folder.
    pub fn find(options: &Options, program: &Program, sources: &Path, fix: Option<&Fix>) -> Result<Option<Self>> {
        let revision = options.revision.as_deref();
        ensure!(
            options.repository.is_none() || revision.is_some(),
            "--repository needs --revision: the commit of the version or, for a bug, of its buggy version"
        );
        // A repository that a folder merely lies in may be of something else.
        let folders = options.bug.buggy.as_deref().into_iter().chain([Path::new(&options.source)]);
        let mut checkouts = folders.filter(|folder| folder.join(".git").exists());
        let Some(repository) = options.repository.as_deref().or_else(|| checkouts.next()) else {
            ensure!(revision.is_none(), "{} is no git checkout; give --revision a --repository", options.source);
            return Ok(None);
        };
        let history = Self::read(repository, revision, program, sources, fix);
        match history.with_context(|| format!("cannot use the history of {}", repository.display())) {
            Ok(history) => Ok(Some(history)),
            Err(problem) if revision.is_some() => Err(anyhow!("{problem:#}; {ADVICE}")),
            Err(problem) => {
                eprintln!("warning: {problem:#}; for past fixes and changes, {ADVICE}");
                Ok(None)
            }
        }
    }

    fn read(
        repository: &Path,
        revision: Option<&str>,
        program: &Program,
        sources: &Path,
        fix: Option<&Fix>,
    ) -> Result<Self> {
        let objects = GitObjects::open(repository)?;
        let last_commit = revision::last_commit(&objects, revision, fix)?;
        Self::up_to(&FileLogs::new(objects), last_commit, program, sources)
    }

    /// The history that ends with `last_commit`, which is a full id.
    pub fn up_to(logs: &FileLogs, last_commit: String, program: &Program, sources: &Path) -> Result<Self> {
        let objects = &logs.objects;
        let known = RepositoryPaths::at(objects, &last_commit)?;
        let files = program.methods.iter().map(|method| &method.file).unique();
        let (files, paths): (Vec<&String>, Vec<&str>) =
            files.filter_map(|file| Some((file, known.find(sources, Path::new(file))?))).unzip();
        ensure!(!files.is_empty(), "the commit {last_commit} has none of the program's files");
        if !objects.shallow_commits()?.is_empty() {
            let clone = objects.git_folder.display();
            eprintln!("warning: {clone} is a shallow clone, so older fixes and changes are missed");
        }
        // Ages count from the last commit, because even the time of the fix is not known before it is made.
        let now = objects.first_parents(&[&last_commit])?.remove(&last_commit).and_then(|(time, _)| time);
        let now = now.with_context(|| format!("the commit {last_commit} has no time"))?;
        let (mut changes, mut fix_commits) = (Vec::new(), 0);
        for logged in logs.read(&last_commit, &paths)? {
            let age_seconds = now.saturating_sub(logged.commit.time).clamp(0, u32::MAX.into()) as u32;
            let is_fix = fix_message::is_fix(&logged.commit.message);
            fix_commits += usize::from(is_fix);
            changes.extend(logged.files.iter().map(|&at| PastChange { file: files[at].clone(), age_seconds, is_fix }));
        }
        changes.sort_by(|a, b| (&a.file, a.age_seconds).cmp(&(&b.file, b.age_seconds)));
        Ok(Self { last_commit, changes, fix_commits })
    }

    /// Faults that undo earlier changes, or are seeded in them, lie just where the history points. Such a subject gets
    /// one only if the user has said where it ends.
    pub fn add_to(self, subject: &mut Subject, options: &Options) {
        let is_from_history = |edit: &Edit| edit.change.is_some() || edit.dataset == REVERTED && !edit.whole_diff;
        if options.revision.is_none() && subject.edits.iter().any(is_from_history) {
            eprintln!(
                "The git history is left out, since it would give away the faults that come from earlier changes; \
                 --revision can name a commit from before those."
            );
            return;
        }
        self.store_in(subject);
    }

    pub fn store_in(self, subject: &mut Subject) {
        subject.manifest.past_defects.get_or_insert(self.fix_commits as u32);
        subject.manifest.past_changes_until = Some(self.last_commit);
        subject.past_changes = self.changes;
    }
}
