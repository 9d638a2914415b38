//! Gets some files of a repository at one commit, and checks them.

use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use itertools::Itertools;
use serde::Deserialize;

use crate::support::{files, git};

/// Line endings must stay as they are, whatever the user's settings, or the checksum would differ.
const CHECKOUT_SETTINGS: [&str; 5] = [
    "core.autocrlf=false",
    "core.eol=lf",
    "core.sparseCheckout=true",
    "core.sparseCheckoutCone=false",
    "core.symlinks=false",
];

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PinnedRepository {
    url: String,
    commit: String,
    /// Patterns as in `.gitignore`.
    files: Vec<String>,
    /// Of the lines that `sha256sum` prints for those files, sorted by path.
    sha256: String,
    /// The folder or file that holds them, and its name among the dataset's files.
    #[serde(default)]
    from: String,
    #[serde(default)]
    to: String,
}

impl PinnedRepository {
    pub fn download(&self, scratch: &Path, into: &Path) -> Result<()> {
        eprintln!("Getting {} at {:.8}", self.url, self.commit);
        let clone = tempfile::tempdir_in(scratch)?;
        let tree = clone.path().join("tree");
        files::write(&clone.path().join("git/info/sparse-checkout"), self.files.join("\n") + "\n")?;
        std::fs::create_dir(&tree)?;
        let git = |arguments: &[&str]| {
            let settings = CHECKOUT_SETTINGS.iter().flat_map(|setting| ["-c", setting]);
            let locations = [("GIT_DIR", Path::new("../git")), ("GIT_WORK_TREE", Path::new("."))];
            git::run(&tree, &locations, &settings.chain(arguments.iter().copied()).collect_vec()).map_err(|problem| {
                let (url, commit) = (&self.url, &self.commit);
                anyhow!("cannot get {url} at {commit}: {problem:#}; check the network, or give a copy of its files with --from")
            })
        };
        git(&["init", "--quiet"])?;
        git(&["remote", "add", "--", "origin", &self.url])?;
        // Without its files at first, so that only those wanted are sent.
        git(&["fetch", "--quiet", "--depth=1", "--filter=blob:none", "--", "origin", &self.commit])?;
        git(&["checkout", "--quiet", "--detach", "FETCH_HEAD"])?;

        let found = checksum(&tree)?;
        ensure!(
            found == self.sha256,
            "the files of {} have the checksum {found}, not {}; nothing was kept, so try again or report it",
            self.url,
            self.sha256
        );
        let to = if self.to.is_empty() { into.into() } else { into.join(&self.to) };
        std::fs::create_dir_all(to.parent().unwrap_or(into))?;
        std::fs::rename(tree.join(&self.from), to)
            .with_context(|| format!("{} has no `{}`; mend the catalogue", self.url, self.from))
    }
}

pub(super) fn checksum(tree: &Path) -> Result<String> {
    let mut lines = Vec::new();
    for entry in walkdir::WalkDir::new(tree).into_iter().filter_ok(|entry| entry.file_type().is_file()) {
        let path = entry?.into_path();
        lines.push((
            path.strip_prefix(tree)?.iter().map(|part| part.to_string_lossy()).join("/"),
            files::sha256_of(&path)?,
        ));
    }
    Ok(files::sha256(lines.into_iter().sorted().map(|(path, sum)| format!("{sum}  {path}\n")).join("").as_bytes()))
}
