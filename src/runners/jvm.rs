//! Maven and Gradle take a Java agent, which is compiled from `jvm/` on first use.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use include_dir::{Dir, include_dir};
use itertools::Itertools;

use super::Launch;
use crate::{files, interpreter};

static SOURCES: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/src/runners/jvm");

const AGENT: &str = "firstfail-agent.jar";

pub fn maven(launch: &Launch) -> Result<Command> {
    place_agent(launch)?;
    let (agent, folder) = (launch.path(AGENT), launch.folder.path());
    ensure!(
        !folder.to_string_lossy().contains([' ', '=', ',']),
        "MAVEN_OPTS cannot name {}; set TMPDIR to a folder with no space, comma or `=` in its path",
        folder.display()
    );
    let mut options = OsString::from(format!("-javaagent:{}=maven,{} ", agent.display(), folder.display()));
    options.push(std::env::var_os("MAVEN_OPTS").unwrap_or_default());
    let mut command = launch.with_words(launch.named_at, &[]);
    command.env("MAVEN_OPTS", options);
    Ok(command)
}

pub fn gradle(launch: &Launch) -> Result<Command> {
    let script = place_agent(launch)?.join("init.gradle");
    let mut command = launch.with_words(launch.named_at, &["--init-script".as_ref(), script.as_ref()]);
    command.env("FIRSTFAIL_RUN", launch.folder.path());
    Ok(command)
}

/// Their folder keeps its name from run to run, since Gradle's caches go by a script's path.
fn sources(launch: &Launch) -> Result<PathBuf> {
    let folder = launch.store.join("jvm").join(env!("FIRSTFAIL_CODE"));
    if !folder.join(AGENT).exists() {
        files::remove_folder(files::folder_of(&folder))?;
        files::replace_folder(&folder, compile)?;
    }
    Ok(folder)
}

/// Copies it into the run's folder, and gives that of its sources.
fn place_agent(launch: &Launch) -> Result<PathBuf> {
    let sources = sources(launch)?;
    files::write(&launch.path(AGENT), files::read(&sources.join(AGENT))?)?;
    Ok(sources)
}

fn compile(folder: &Path) -> Result<()> {
    SOURCES.extract(folder)?;
    files::make_folder(&folder.join("classes"))?;
    let java =
        SOURCES.get_dir("firstfail/agent").into_iter().flat_map(Dir::files).filter_map(|file| file.path().to_str());
    // 8 is the oldest that a build may run on, and `--release` is unknown to that JDK.
    let flags = ["-source", "8", "-target", "8", "-nowarn", "-proc:none", "-encoding", "UTF-8", "-d", "classes"];
    run("javac", &flags.into_iter().chain(java).collect_vec(), folder)?;
    run("jar", &["cfm", AGENT, "MANIFEST.MF", "-C", "classes", "."], folder)
}

fn run(tool: &str, arguments: &[&str], folder: &Path) -> Result<()> {
    let missing = || format!("found no `{tool}`; put a JDK on PATH, or set JAVA_HOME");
    let mut command = Command::new(interpreter::jdk_tool(tool).with_context(missing)?);
    let output = command.current_dir(folder).args(arguments).stdin(Stdio::null()).output().with_context(missing)?;
    ensure!(output.status.success(), "{tool} failed: {}", String::from_utf8_lossy(&output.stderr).trim());
    Ok(())
}
