//! What a program says that it has read. A result is reused only while all of that is as it was.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::SystemTime;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::support::files::{self, Stamp};

/// Starts the digest of a folder's names.
const LISTING: &str = "listing ";

/// The `reads` of an answer: what is new since the process's last one.
#[derive(Debug, Deserialize)]
pub struct ReadsReport {
    /// A folder stands for the names in it.
    #[serde(default)]
    files: Vec<PathBuf>,
    /// The names of environment variables.
    #[serde(default)]
    variables: Vec<String>,
    /// False once the program may have read more than it can tell.
    complete: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
enum Input {
    /// Relative to the program's folder if it is near that, so that a copy of the project elsewhere is the same.
    File(PathBuf),
    Variable(String),
}

impl std::fmt::Display for Input {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::File(path) => write!(f, "file {}", path.display()),
            Self::Variable(name) => write!(f, "${name}"),
        }
    }
}

/// Everything that a result may depend on, each with its digest.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct RecordedInputs(Vec<(Input, String)>);

impl RecordedInputs {
    /// The files of the program's own project, with their digests. Other files, and folders, may differ between machines.
    pub fn own_files(&self) -> impl Iterator<Item = (&Path, &str)> {
        self.0.iter().filter_map(|(input, digest)| match input {
            Input::File(path) if path.is_relative() && !digest.starts_with(LISTING) => {
                Some((path.as_path(), digest.as_str()))
            }
            _ => None,
        })
    }
}

/// What all of one program's processes have read in this run.
#[derive(Debug)]
pub struct ReadTracker {
    folder: PathBuf,
    state: Mutex<State>,
}

#[derive(Debug, Default)]
struct State {
    /// Each as it was when we first heard of it.
    inputs: BTreeMap<Input, Stamp>,
    /// What the program read before it answered `hello`.
    at_start: Option<Vec<Input>>,
    is_complete: Option<bool>,
    /// A file that was written while a process ran, which may have read either version.
    written_while_running: Option<PathBuf>,
    digests: HashMap<PathBuf, CachedDigest>,
}

#[derive(Debug)]
struct CachedDigest {
    stamp: Stamp,
    digest: String,
}

impl ReadTracker {
    /// `folder` is where the program runs.
    pub fn new(folder: &Path) -> Self {
        Self { folder: folder.into(), state: Mutex::default() }
    }

    /// Adds the report of a process that began at `started`.
    pub fn add(&self, report: ReadsReport, started: SystemTime) {
        let mut state = self.state();
        state.is_complete = Some(report.complete && state.is_complete != Some(false));
        for path in report.files.iter().map(|path| self.folder.join(path)) {
            let stamp = files::stamp(&path);
            if stamp.is_some_and(|(_, modified)| (started..=SystemTime::now()).contains(&modified)) {
                state.written_while_running.get_or_insert(path.clone());
            }
            let near = pathdiff::diff_paths(&path, &self.folder).filter(|name| !name.starts_with("../.."));
            state.inputs.entry(Input::File(near.unwrap_or(path))).or_insert(stamp);
        }
        state.inputs.extend(report.variables.into_iter().map(|name| (Input::Variable(name), None)));
        if state.at_start.is_none() {
            state.at_start = Some(state.inputs.keys().cloned().collect());
        }
    }

    /// `None` for a program that makes no reports.
    pub fn is_complete(&self) -> Option<bool> {
        self.state().is_complete
    }

    /// A file that is no longer as it was read.
    pub fn changed(&self) -> Option<PathBuf> {
        let state = self.state();
        let mut all = state.inputs.iter().filter_map(|(input, stamp)| Some((self.path(input)?, stamp)));
        state
            .written_while_running
            .clone()
            .or_else(|| all.find(|(path, stamp)| files::stamp(path) != **stamp).map(|(path, _)| path))
    }

    pub fn so_far(&self) -> RecordedInputs {
        let all = self.state().inputs.keys().cloned().collect_vec();
        self.with_digests(all)
    }

    pub fn at_start(&self) -> RecordedInputs {
        let all = self.state().at_start.clone().unwrap_or_default();
        self.with_digests(all)
    }

    /// What keeps a result of those inputs from being reused.
    pub fn differences(&self, stored: &RecordedInputs) -> Vec<String> {
        let edited = stored.0.iter().filter(|(input, digest)| self.digest(input) != *digest).map(|(input, _)| input);
        // An import that now finds another file, as in another virtual environment, changes none of the old ones.
        let at_start = self.state().at_start.clone().unwrap_or_default();
        let added = at_start.iter().filter(|input| stored.0.binary_search_by_key(input, |(own, _)| own).is_err());
        edited.chain(added).map(Input::to_string).collect()
    }

    /// Whether a result of those inputs can be reused. If so, this run's later results may depend on them too.
    pub fn accept(&self, stored: &RecordedInputs) -> bool {
        if !self.differences(stored).is_empty() {
            return false;
        }
        let mut state = self.state();
        for (input, _) in &stored.0 {
            let stamp = self.path(input).and_then(|path| state.digests.get(&path)?.stamp);
            state.inputs.entry(input.clone()).or_insert(stamp);
        }
        true
    }

    /// One of the project's own files that is not here as it was where that result was made.
    pub fn differing_file<'a>(&self, stored: &'a RecordedInputs) -> Option<&'a Path> {
        stored
            .own_files()
            .find(|(path, digest)| self.digest(&Input::File(path.into())) != *digest)
            .map(|(path, _)| path)
    }

    fn with_digests(&self, inputs: Vec<Input>) -> RecordedInputs {
        RecordedInputs(inputs.into_iter().map(|input| (input.clone(), self.digest(&input))).collect())
    }

    fn digest(&self, input: &Input) -> String {
        let path = match input {
            Input::Variable(name) => return files::sha256(format!("{:?}", std::env::var_os(name)).as_bytes()),
            Input::File(name) => self.folder.join(name),
        };
        let (stamp, mut state) = (files::stamp(&path), self.state());
        if state.digests.get(&path).is_none_or(|cached| cached.stamp != stamp) {
            let digest = digest_of(&path).unwrap_or_else(|| "absent".into());
            state.digests.insert(path.clone(), CachedDigest { stamp, digest });
        }
        state.digests[&path].digest.clone()
    }

    fn path(&self, input: &Input) -> Option<PathBuf> {
        if let Input::File(name) = input { Some(self.folder.join(name)) } else { None }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn digest_of(path: &Path) -> Option<String> {
    if path.is_file() {
        return files::sha256_of(path).ok();
    }
    let names = path.read_dir().ok()?.flatten().map(|entry| entry.file_name()).filter(|name| name != "__pycache__");
    Some(LISTING.to_owned() + &files::sha256(format!("{:?}", names.sorted().collect_vec()).as_bytes()))
}
