//! The commits that changed each of some files, followed through renames.

use std::collections::HashMap;
use std::sync::Mutex;

use anyhow::Result;
use itertools::Itertools;

use super::git_objects::{CommitMessage, FileChange, GitObjects};

pub struct LoggedCommit {
    pub commit: CommitMessage,
    /// Positions among the paths that were asked for.
    pub files: Vec<usize>,
}

type ChangesByCommit = HashMap<String, Vec<FileChange>>;

/// Versions of one project share most of their commits, so what each commit changed is read only once.
pub struct FileLogs {
    pub objects: GitObjects,
    /// By the patterns of the files.
    changes: Mutex<HashMap<Vec<String>, ChangesByCommit>>,
}

impl FileLogs {
    pub fn new(objects: GitObjects) -> Self {
        Self { objects, changes: Mutex::default() }
    }

    /// The commit `id` and its ancestors, less merges and those that changed none of the `paths`. To add a file, or to
    /// move it as it is, does not change it.
    pub fn read(&self, id: &str, paths: &[&str]) -> Result<Vec<LoggedCommit>> {
        let commits = self.objects.messages(id)?;
        // Looking for renames reads whole files, so it is kept to the kinds that matter.
        let patterns = paths.iter().map(|path| format!("*{}", path.rsplit(['.', '/']).next().unwrap_or(path)));
        let patterns = patterns.sorted().dedup().collect_vec();
        let mut by_patterns = self.changes.lock().expect("reading does not panic");
        let known = by_patterns.entry(patterns.clone()).or_default();
        let unread =
            commits.iter().map(|commit| commit.id.as_str()).filter(|id| !known.contains_key(*id)).collect_vec();
        known.extend(unread.iter().map(|&id| id.into()).zip(self.objects.edited_or_moved_files(&unread, &patterns)?));
        let mut positions: HashMap<&str, usize> = paths.iter().copied().zip(0..).collect();
        let mut log = Vec::new();
        for commit in commits {
            let changes = known[&commit.id].iter().map(|change| (positions.get(change.path.as_str()).copied(), change));
            let mut files = Vec::new();
            for (position, change) in changes.collect_vec() {
                files.extend(position.filter(|_| change.is_edited));
                // The new path stays known, because commits of other branches may still come that use it.
                match (change.old_path.as_deref(), position) {
                    (Some(old), Some(position)) => positions.insert(old, position),
                    (Some(old), None) => positions.remove(old),
                    (None, _) => None,
                };
            }
            if !files.is_empty() {
                log.push(LoggedCommit { commit, files });
            }
        }
        Ok(log)
    }
}
