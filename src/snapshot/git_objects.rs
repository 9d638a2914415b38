//! Reads many commits, trees or blobs of a clone with one git process.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::Mutex;

use anyhow::{Context, Result, ensure};
use itertools::Itertools;

use super::hunks::DIFF_OPTIONS;
use super::tree::FileUpdate;
use crate::support::{files, git, process, text};

const NO_FETCHING: (&str, &str) = ("GIT_NO_LAZY_FETCH", "1");

/// Two commits to compare, by their full ids.
pub struct CommitPair<'a> {
    pub new: &'a str,
    /// Without one, its own parent serves. All the files of a first commit count as new.
    pub old: Option<&'a str>,
}

pub struct CommitMessage {
    pub id: String,
    /// In seconds since 1970.
    pub time: i64,
    pub message: String,
}

/// What a commit did to a file that it neither added nor deleted.
pub struct FileChange {
    pub path: String,
    /// Where it was moved from.
    pub old_path: Option<String>,
    pub is_edited: bool,
}

pub type TimeAndParent = (Option<i64>, Option<String>);

pub struct GitObjects {
    pub git_folder: PathBuf,
}

impl GitObjects {
    pub fn open(clone: &Path) -> Result<Self> {
        let advice = || format!("cannot read {} as a git clone; name a folder that `git clone` made", clone.display());
        Ok(Self { git_folder: git::output(clone, &["rev-parse", "--absolute-git-dir"]).with_context(advice)?.into() })
    }

    /// It sees neither the checkout nor its index, whose `.gitattributes` may be of a later commit, and it fetches
    /// nothing into a partial clone.
    fn command(&self, arguments: &[&str]) -> Command {
        let no_index = self.git_folder.join("no-index");
        let variables = [("GIT_DIR", self.git_folder.as_path()), ("GIT_INDEX_FILE", &no_index)];
        let mut command = git::command(&self.git_folder, &variables, &["-c", "core.quotePath=false"]);
        command.env(NO_FETCHING.0, NO_FETCHING.1).args(arguments);
        command
    }

    fn output(&self, arguments: &[&str], lines: impl Iterator<Item = String>) -> Result<String> {
        let mut input = tempfile::tempfile()?;
        input.write_all(lines.map(|line| line + "\n").join("").as_bytes())?;
        input.rewind()?;
        let bytes = process::run_with_input(&mut self.command(arguments), input.into(), git::INSTALL_ADVICE)?;
        Ok(text::lossy(&bytes).into_owned())
    }

    /// The full id of each commit that the clone has.
    pub fn resolve(&self, names: &[&str]) -> Result<Vec<Option<String>>> {
        let lines = names.iter().map(|name| format!("{}^{{commit}}", name.replace(char::is_control, "?")));
        let found = self.output(&["cat-file", "--batch-check=%(objectname)"], lines)?;
        Ok(found.lines().map(|line| git::is_full_hash(line).then(|| line.into())).collect())
    }

    /// The time and the first parent of these commits and of all their first parents.
    pub fn first_parents(&self, ids: &[&str]) -> Result<HashMap<String, TimeAndParent>> {
        let arguments = ["rev-list", "--first-parent", "--timestamp", "--parents", "--stdin"];
        let listed = self.output(&arguments, ids.iter().map(|&id| id.into()))?;
        let commit = |line: &str| {
            let mut words = line.split(' ');
            let time = words.next()?.parse().ok();
            Some((words.next()?.into(), (time, words.next().map(String::from))))
        };
        Ok(listed.lines().filter_map(commit).collect())
    }

    /// Of a commit and its first parents, those that changed anything at or below the paths, newest first.
    pub fn first_parents_changing(&self, id: &str, paths: &[&str]) -> Result<Vec<String>> {
        let arguments = ["--literal-pathspecs", "rev-list", "--first-parent", id, "--"];
        Ok(self.output(&[&arguments, paths].concat(), std::iter::empty())?.lines().map(String::from).collect())
    }

    /// A commit and all its ancestors but the merges, each before its parent.
    pub fn messages(&self, id: &str) -> Result<Vec<CommitMessage>> {
        let arguments = ["rev-list", "--no-merges", "--date-order", "--format=%ct%x00%B%x00", id, "--"];
        let commit = |(heading, message): (&str, &str)| {
            let (_, id, time) = heading.split_whitespace().collect_tuple()?;
            Some(CommitMessage { id: id.into(), time: time.parse().ok()?, message: message.into() })
        };
        Ok(self.output(&arguments, std::iter::empty())?.split('\0').tuples().filter_map(commit).collect())
    }

    /// The commits at which a shallow clone ends. Git shows them as if they had no parents.
    pub fn shallow_commits(&self) -> Result<Vec<String>> {
        let path = self.output(&["rev-parse", "--git-path", "shallow"], std::iter::empty())?;
        let listed = files::read_lossy(&self.git_folder.join(path.trim_end_matches('\n'))).unwrap_or_default();
        Ok(listed.lines().map(String::from).collect())
    }

    /// With the blobs' ids as keys.
    pub fn files(&self, id: &str) -> Result<Vec<FileUpdate>> {
        let listed = self.output(&["ls-tree", "-r", "-z", "--full-tree", id], std::iter::empty())?;
        let file = |entry: &str| {
            let (details, path) = entry.split_once('\t')?;
            let (mode, _, blob) = details.split(' ').collect_tuple()?;
            Some((path.into(), plain_file(mode, blob)))
        };
        Ok(listed.split_terminator('\0').filter_map(file).collect())
    }

    /// For each pair, the files that differ.
    pub fn changed_files(&self, pairs: &[CommitPair]) -> Result<Vec<Vec<FileUpdate>>> {
        let listed = self.diff_trees(&["--raw", "-z", "--no-renames", "--no-abbrev"], pairs)?;
        let (mut fields, mut changes) = (listed.split_terminator('\0'), Vec::<Vec<FileUpdate>>::new());
        while let Some(field) = fields.next() {
            match (field.split(' ').collect_tuple(), changes.last_mut()) {
                (Some((_, mode, _, blob, _)), Some(files)) => {
                    files.extend(fields.next().map(|path| (path.into(), plain_file(mode, blob))));
                }
                _ => changes.push(Vec::new()),
            }
        }
        Ok(changes)
    }

    /// For each commit, what it did to the files that match the patterns.
    pub fn edited_or_moved_files(&self, ids: &[&str], patterns: &[String]) -> Result<Vec<Vec<FileChange>>> {
        // Renaming a top package moves more files than git compares by default.
        let options = ["--name-status", "-z", "--find-renames", "-l10000", "--"];
        let options = options.into_iter().chain(patterns.iter().map(String::as_str)).collect_vec();
        let listed = self.diff_trees(&options, &ids.iter().map(|&new| CommitPair { new, old: None }).collect_vec())?;
        let (mut fields, mut changes) = (listed.split_terminator('\0'), Vec::<Vec<FileChange>>::new());
        while let Some(status) = fields.next() {
            match changes.last_mut() {
                Some(files) if !git::is_full_hash(status) => {
                    let old_path = if status.starts_with('R') { fields.next().map(String::from) } else { None };
                    let path = fields.next().filter(|_| status == "M" || old_path.is_some());
                    files.extend(path.map(|path| FileChange {
                        path: path.into(),
                        old_path,
                        is_edited: status != "R100",
                    }));
                }
                _ => changes.push(Vec::new()),
            }
        }
        ensure!(changes.len() == ids.len(), "git left out a commit");
        Ok(changes)
    }

    /// For each pair, its diff.
    pub fn diffs(&self, pairs: &[CommitPair]) -> Result<Vec<String>> {
        let mut diffs = Vec::<String>::new();
        for line in self.diff_trees(&DIFF_OPTIONS, pairs)?.split_inclusive('\n') {
            match diffs.last_mut() {
                Some(diff) if !git::is_full_hash(line.trim_end()) => diff.push_str(line),
                _ => diffs.push(String::new()),
            }
        }
        Ok(diffs)
    }

    /// Each pair's output starts with its new commit's id.
    fn diff_trees(&self, options: &[&str], pairs: &[CommitPair]) -> Result<String> {
        let lines = pairs.iter().map(|pair| std::iter::once(pair.new).chain(pair.old).join(" "));
        self.output(&[&["diff-tree", "--stdin", "-r", "--root", "--always"], options].concat(), lines)
    }

    pub fn blob_reader(&self) -> Result<BlobReader> {
        BlobReader::start(self.command(&[]))
    }
}

/// The blob, unless the mode is that of a link, a submodule or a deleted file.
fn plain_file(mode: &str, blob: &str) -> Option<String> {
    mode.starts_with("100").then(|| blob.into())
}

pub struct BlobReader {
    child: Child,
    answers: BufReader<ChildStdout>,
}

impl BlobReader {
    /// `git` is the command without its subcommand.
    pub fn start(mut git: Command) -> Result<Self> {
        git.env(NO_FETCHING.0, NO_FETCHING.1).args(["cat-file", "--batch"]);
        let mut child = git.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
        Ok(Self { answers: BufReader::new(child.stdout.take().expect("it is piped")), child })
    }

    /// The text of a file in a commit, which is empty if there is none.
    pub fn read_file(shared: &Mutex<Self>, commit: Option<&str>, path: &str) -> String {
        // A request is one line.
        let name = commit.filter(|_| !path.contains(char::is_control)).map(|commit| format!("{commit}:{path}"));
        name.and_then(|name| shared.lock().expect("reading does not panic").read(&name)).unwrap_or_default()
    }

    /// `None` if the clone lacks it.
    pub fn read(&mut self, name: &str) -> Option<String> {
        self.child.stdin.as_mut()?.write_all(format!("{name}\n").as_bytes()).ok()?;
        let mut heading = String::new();
        self.answers.read_line(&mut heading).ok()?;
        let size: usize = heading.trim_end().rsplit(' ').next()?.parse().ok()?;
        let mut bytes = vec![0; size + 1];
        self.answers.read_exact(&mut bytes).ok()?;
        Some(text::lossy(&bytes[..size]).into_owned())
    }
}

impl Drop for BlobReader {
    /// Waiting closes its input, at which it ends.
    fn drop(&mut self) {
        let _ = self.child.wait();
    }
}
