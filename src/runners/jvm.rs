//! What Maven and Gradle share: the ids of tests, and a Java agent, which is compiled from `jvm/` on first use.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use include_dir::{Dir, include_dir};
use itertools::Itertools;

use super::{Events, Instructions, Launch, SourceFile, discovery, precedence};
use crate::formats::definitions::Definition;
use crate::output;
use crate::support::{files, interpreter, text};

static SOURCES: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/src/runners/jvm");

pub const AGENT: &str = "firstfail-agent.jar";

pub fn may_hold_tests(source_path: &str) -> bool {
    !source_path.ends_with(".py") && source_path.to_lowercase().contains("test")
}

/// A suite runs as a whole, so its class is one test here.
pub fn test_id(file: &SourceFile, definition: &Definition, names: &[&str]) -> Option<String> {
    let annotations = || discovery::annotations(definition, "@");
    let is_suite = || definition.text.contains(" suite(") || annotations().any(|name| name.contains("Suite"));
    let is_test = || definition.name.starts_with("test") || annotations().any(|name| name.contains("Test"));
    let (classes, method) = match definition.is_function {
        true if is_test() => (&names[..names.len() - 1], format!("#{}", definition.name)),
        false if names.len() == 1 && is_suite() => (names, String::new()),
        _ => return None,
    };
    let package = file.text.lines().find_map(|line| line.strip_prefix("package "));
    let package = package.map(|name| format!("{}.", name.trim_end_matches([';', ' ']))).unwrap_or_default();
    Some(format!("{package}{}{method}", classes.join("$")))
}

pub fn top_class(id: &str) -> &str {
    id.split(['#', '$']).next().unwrap_or(id)
}

/// The agent tells the order of the classes first, and that of a class's methods when it reaches them.
pub fn events(launch: &Launch) -> Result<Events> {
    let mut events = Events::read(&launch.path("events"))?;
    let told = events.own_order.iter().filter(|id| id.contains('#')).map(|id| (top_class(id), id));
    let ended = events.ended.iter().map(|test| (top_class(test.suite.as_ref().unwrap_or(&test.id)), &test.id));
    let mut members = told.chain(ended).into_group_map();
    let classes = events.own_order.iter().filter(|id| !id.contains('#')).unique_by(|class| top_class(class));
    let tests = classes.flat_map(|class| members.remove(top_class(class)).unwrap_or(vec![class]));
    events.own_order = tests.unique().cloned().collect();
    Ok(events)
}

/// Their folder keeps its name from run to run, since Gradle's caches go by a script's path.
fn sources(launch: &Launch) -> Result<PathBuf> {
    let folder = launch.store.join("jvm").join(env!("FIRSTFAIL_CODE"));
    if !folder.join(AGENT).exists() {
        let all = files::folder_of(&folder);
        files::make_folder(all)?;
        let _lock = files::lock(all);
        // Each build of firstfail has a folder here.
        for earlier in files::entries(all)?.iter().filter(|own| **own != folder && own.join(AGENT).is_file()) {
            files::remove_folder(earlier)?;
        }
        if !folder.join(AGENT).exists() {
            files::remove_folder(&folder)?;
            output::folder::create(&folder, compile)?;
        }
    }
    Ok(folder)
}

/// Puts the agent and the order into the run's folder, and gives the folder of the agent's sources.
pub fn prepare(launch: &Launch, Instructions { order, precedences, .. }: &Instructions) -> Result<PathBuf> {
    launch.write_lines("order.txt", precedence::by_class(order, precedences))?;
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
    ensure!(output.status.success(), "{tool} failed: {}", text::lossy(&output.stderr).trim());
    Ok(())
}
