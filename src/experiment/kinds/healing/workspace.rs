//! What the suites of a healing study share: a temporary folder with one Python environment.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use itertools::Itertools;

use crate::collect::logged;
use crate::support::{files, interpreter, process, text};

pub struct Workspace {
    pub root: PathBuf,
    _folder: tempfile::TempDir,
}

impl Workspace {
    pub fn new(requirements: &[String]) -> Result<Self> {
        let folder = tempfile::Builder::new().prefix("healing-").tempdir()?;
        let workspace = Self { root: folder.path().canonicalize()?, _folder: folder };
        let root = &workspace.root;
        files::write(&root.join("helpers/firstfail_study.py"), include_str!("firstfail_study.py"))?;
        let mut command = Command::new(interpreter::python());
        command.args(["-m", "venv"]).arg(root.join("venv"));
        logged::run(command, &root.join("venv.log"))
            .context("the study needs Python with its `venv` module; install it")?;
        let install = ["install", "--", "pytest"].into_iter().chain(requirements.iter().map(String::as_str));
        workspace.pip(&install.collect_vec(), root).context("mend the study's `requirements`")?;
        Ok(workspace)
    }

    pub fn python(&self) -> PathBuf {
        self.root.join("venv/bin/python")
    }

    pub fn pip(&self, arguments: &[&str], log_folder: &Path) -> Result<()> {
        let mut command = Command::new(self.python());
        command
            .args(["-m", "pip", "--disable-pip-version-check", "--no-input"])
            .args(arguments)
            .current_dir(&self.root);
        logged::run(command, &log_folder.join("pip.log"))
    }
}

/// Of the Python that a workspace would be made from. `None` if there is none, which making one then reports.
pub fn python_version() -> Option<String> {
    let printed = process::run_checked(Command::new(interpreter::python()).arg("--version"), "install Python").ok()?;
    Some(text::lossy(&printed).trim().into())
}
