//! Reaches the runners that a script starts, such as `make test` or `tox`, through its environment.
//!
//! Each start of a runner is handed to the script `relay`, which starts firstfail with the runner's own command. So
//! the user's script runs once, and every rerun has the services and the variables that the script has set up.
//!
//! - A runner that is found on `PATH` is hidden by a script of its name.
//! - Python imports our `sitecustomize`, which notices pytest in any virtual environment.
//! - Our agent notices Maven and Gradle behind their wrappers.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};
use itertools::Itertools;

use super::{jvm, pytest};
use crate::support::{files, shell};

const RUNNER_PROGRAMS: [&str; 4] = ["pytest", "mvn", "gradle", "cargo-nextest"];
/// These get our folder back if the script has replaced `PYTHONPATH`.
const PYTHON_LAUNCHERS: [&str; 4] = ["python", "python3", "uv", "poetry"];
const JVM_VARIABLES: [&str; 2] = ["MAVEN_OPTS", "GRADLE_OPTS"];

/// A stand-in misleads a script that looks beside a program for others, so each is set up only where it is needed.
pub struct ProjectTraits {
    pub has_jvm_build: bool,
    pub sets_python_path: bool,
}

/// The files in one folder, and the variables that lead to them.
pub struct Interception<'a>(pub &'a Path);

impl Interception<'_> {
    /// `relay` starts firstfail, and is given the runner's command as further arguments.
    pub fn add_to(
        &self,
        command: &mut Command,
        relay: &[&Path],
        project: &ProjectTraits,
        state_folder: &Path,
    ) -> Result<()> {
        ensure!(cfg!(unix), "a script's runners can be reached only on Linux and macOS");
        let relay = relay.iter().map(|word| shell::quoted(word)).join(" ");
        write_script(&self.0.join("relay"), &format!("exec {relay} -- \"$@\""))?;
        let [programs, modules] = self.search_folders().map(|(_, folder)| folder);
        files::write(&modules.join("sitecustomize.py"), pytest::SITE_CUSTOMIZE)?;
        // Only what is installed is hidden, so that a script which looks for a program gets the true answer.
        for name in RUNNER_PROGRAMS.into_iter().filter(|name| which::which(name).is_ok()) {
            write_script(&programs.join(name), &format!("exec {relay} -- {name} \"$@\""))?;
        }
        let launchers = PYTHON_LAUNCHERS.into_iter().filter(|_| project.sets_python_path);
        for (name, real) in launchers.filter_map(|name| Some((name, which::which(name).ok()?))) {
            let (modules, real) = (shell::quoted(&modules), shell::quoted(&real));
            let restore = format!("export PYTHONPATH={modules}\"${{PYTHONPATH:+:$PYTHONPATH}}\"");
            write_script(&programs.join(name), &format!("case $* in *pytest*) {restore} ;; esac\nexec {real} \"$@\""))?;
        }
        for (variable, folder) in self.search_folders() {
            command.env(variable, env::join_paths([folder].into_iter().chain(paths_in(variable)))?);
        }
        // Without a JDK the script cannot build either, but it may have other tests.
        if project.has_jvm_build
            && !self.0.to_string_lossy().contains([' ', '=', ','])
            && jvm::copy_agent(state_folder, self.0).is_ok()
        {
            for variable in JVM_VARIABLES {
                command.env(variable, self.agent_option() + &env::var(variable).unwrap_or_default());
            }
        }
        Ok(())
    }

    /// Each variable that leads to the folder, with the value that it would have otherwise. `None` stands for unset.
    pub fn variables_to_restore(&self) -> Result<Vec<(&'static str, Option<OsString>)>> {
        let mut restored = Vec::new();
        for (variable, folder) in self.search_folders().into_iter().filter(|(name, own)| paths_in(name).contains(own)) {
            restored.push((variable, env::join_paths(paths_in(variable).into_iter().filter(|path| *path != folder))?));
        }
        for variable in JVM_VARIABLES {
            let (options, ours) = (env::var(variable).unwrap_or_default(), self.agent_option());
            if options.contains(ours.trim_end()) {
                restored.push((variable, options.replace(ours.trim_end(), "").trim().into()));
            }
        }
        Ok(restored.into_iter().map(|(name, value)| (name, Some(value).filter(|value| !value.is_empty()))).collect())
    }

    fn search_folders(&self) -> [(&'static str, PathBuf); 2] {
        [("PATH", self.0.join("bin")), ("PYTHONPATH", self.0.join("python"))]
    }

    fn agent_option(&self) -> String {
        format!("-javaagent:{}=relay,{} ", self.0.join(jvm::AGENT).display(), self.0.display())
    }
}

fn paths_in(variable: &str) -> Vec<PathBuf> {
    env::var_os(variable).filter(|paths| !paths.is_empty()).iter().flat_map(env::split_paths).collect()
}

fn write_script(path: &Path, text: &str) -> Result<()> {
    files::write(path, format!("#!/bin/sh\n{text}\n"))?;
    #[cfg(unix)]
    std::fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(0o755))?;
    Ok(())
}
