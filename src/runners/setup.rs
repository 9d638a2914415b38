//! Where, and in which environment, the user's command runs.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::Result;
use itertools::Itertools;

use super::command_line::CommandLine;
use super::events::Events;
use super::launch::{Instructions, Launch};
use super::runner::FirstRun;
use crate::support::git;
use crate::support::process::Job;

#[derive(Clone)]
pub struct RunSetup<'a> {
    pub line: CommandLine,
    /// The runner's working folder.
    pub folder: PathBuf,
    /// The root of the repository, or of a copy of one of its commits.
    pub root: PathBuf,
    /// Set when the root is such a copy, to the working folder of the user's own run.
    pub users_folder: Option<PathBuf>,
    /// For files that outlast the run.
    pub state_folder: &'a Path,
    /// Environment variables to set.
    pub variables: Vec<(&'static str, OsString)>,
    /// A shell command to run before every fresh process.
    pub reset: Option<&'a str>,
    pub may_fork: bool,
    /// Hides the output of the first run too, and not only that of reruns.
    pub is_quiet: bool,
    pub is_interrupted: &'a dyn Fn() -> bool,
}

impl RunSetup<'_> {
    /// Commands with which a user might run just these tests, in this order. The shortest comes first.
    pub fn reproduction_commands(&self, events: &Events, tests: &[&str]) -> Vec<CommandLine> {
        let first_run =
            FirstRun { arguments: self.line.arguments(), root: &self.root, working_folder: &self.folder, events };
        let suggestions = self.line.runner.reproduction_arguments(&first_run, tests);
        suggestions.into_iter().unique().map(|arguments| self.line.with_arguments(arguments)).collect()
    }

    /// An environment manager starts in the user's folder even for a copy, so that it installs nothing from the copy.
    fn environment_manager_folder(&self) -> Option<&PathBuf> {
        self.users_folder.as_ref().filter(|_| self.line.has_environment_manager())
    }

    pub(super) fn launch(&self, line: &CommandLine) -> Result<Launch> {
        match self.environment_manager_folder() {
            Some(_) => line.with_runner_in(self.folder.as_os_str()).launch(&self.root, self.state_folder),
            None => line.launch(&self.root, self.state_folder),
        }
    }

    pub(super) fn spawn(&self, launch: &Launch, instructions: &Instructions) -> Result<Job> {
        let mut command = self.line.runner.prepare(launch, instructions)?;
        for (name, value) in &self.variables {
            let value = if *name == "PYTHONPATH" { keeping_plugin_path(&command, value)? } else { value.clone() };
            command.env(name, value);
        }
        if self.is_quiet || instructions.is_attempt {
            command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
        }
        self.isolate_from_repository(&mut command);
        command.current_dir(self.environment_manager_folder().unwrap_or(&self.folder));
        Job::start(command)
    }

    pub(super) fn shell_command(&self, line: &str) -> Command {
        let (shell, flag) = if cfg!(windows) { ("cmd", "/C") } else { ("sh", "-c") };
        let mut command = Command::new(shell);
        command.args([flag, line]).current_dir(&self.folder).envs(self.variables.iter().cloned()).stdin(Stdio::null());
        self.isolate_from_repository(&mut command);
        command
    }

    /// In a git hook, git's variables would lead from the copy to the user's own index.
    fn isolate_from_repository(&self, command: &mut Command) {
        for name in git::REPOSITORY_VARIABLES.iter().filter(|_| self.users_folder.is_some()) {
            command.env_remove(name);
        }
    }
}

/// These paths, followed by the command's own `PYTHONPATH`, which has the folder of our plug-in.
fn keeping_plugin_path(command: &Command, paths: &OsString) -> Result<OsString> {
    let existing = command.get_envs().find(|(name, _)| *name == "PYTHONPATH").and_then(|(_, value)| value);
    Ok(std::env::join_paths(std::iter::once(paths.as_os_str()).chain(existing).flat_map(std::env::split_paths))?)
}
