//! The folder where a collection keeps its finished stages, so that it can be resumed.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Options;
use crate::support::files;

const MARKER: &str = "firstfail-work";

pub struct Workspace {
    root: PathBuf,
    _lock: File,
}

impl Workspace {
    pub fn location(options: &Options) -> Result<PathBuf> {
        if let Some(chosen) = &options.work {
            return Ok(std::path::absolute(chosen)?);
        }
        let out = std::path::absolute(&options.out)?;
        let cache = dirs::cache_dir().context("found no cache folder; name one with --work")?;
        Ok(cache.join("firstfail/collect").join(&files::sha256(out.as_os_str().as_encoded_bytes())[..16]))
    }

    /// Opens the folder, and empties it if its stages were made from other inputs.
    pub fn open(root: PathBuf, inputs: &str) -> Result<Self> {
        fs::create_dir_all(&root).with_context(|| format!("cannot make {}", root.display()))?;
        let marker = root.join(MARKER);
        ensure!(
            marker.exists() || fs::read_dir(&root)?.next().is_none(),
            "{} holds other files; give --work a new or empty folder",
            root.display()
        );
        let lock = File::options().create(true).append(true).open(&marker)?;
        ensure!(lock.try_lock().is_ok(), "another collection is using {}; wait for it to end", root.display());
        let workspace = Self { root: root.canonicalize()?, _lock: lock };
        workspace.reset_unless_made_from("", inputs)?;
        Ok(workspace)
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.root.join("stages").join(name)
    }

    /// Empties a folder of stages whose inputs have changed.
    pub fn reset_unless_made_from(&self, folder: &str, inputs: &str) -> Result<()> {
        let record = self.path(folder).join("inputs.txt");
        match files::read_text(&record) {
            Ok(earlier) if earlier == inputs => return Ok(()),
            Ok(_) => eprintln!("The project or the options changed; measuring afresh."),
            Err(_) => {}
        }
        files::remove_folder(&self.path(folder))?;
        files::write(&record, inputs)
    }

    /// The stage's recorded result, or else the result of running it now.
    pub fn stage<T: Serialize + DeserializeOwned>(&self, name: &str, run: impl FnOnce() -> Result<T>) -> Result<T> {
        let record = self.path(&format!("{name}.json"));
        if let Some(done) = fs::read(&record).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok()) {
            return Ok(done);
        }
        let result = run()?;
        files::write(&record, serde_json::to_vec(&result)?)?;
        Ok(result)
    }

    /// Once the subject is saved.
    pub fn remove_unless_named(&self, options: &Options) -> Result<()> {
        if options.work.is_some() { Ok(()) } else { files::remove_folder(&self.root) }
    }

    pub fn root(&self) -> &Path {
        &self.root
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stage_runs_again_only_when_the_inputs_change() {
        let folder = tempfile::tempdir().unwrap();
        let stage = |inputs, value: u32| {
            Workspace::open(folder.path().into(), inputs).unwrap().stage("one", || Ok(value)).unwrap()
        };
        assert_eq!([stage("a", 1), stage("a", 2), stage("b", 3)], [1, 1, 3]);
    }

    #[test]
    fn a_folder_of_other_files_is_refused() {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("thesis.tex"), "").unwrap();
        assert!(Workspace::open(folder.path().into(), "a").is_err());
    }
}
