//! What Maven and Gradle share: the ids of tests, and a Java agent, which is compiled from `jvm/` on first use.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use include_dir::{Dir, include_dir};
use itertools::Itertools;

use super::events::Events;
use super::launch::{Instructions, Launch};
use super::runner::{ReportEntry, SourceFile};
use super::{discovery, precedence};
use crate::formats::definitions::Definition;
use crate::formats::test_id::top_class;
use crate::output;
use crate::support::{files, interpreter, process};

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

/// The agent reports the default order of the classes first, and that of a class's methods when it reaches the class.
/// This joins the two into one order.
pub fn read_events(launch: &Launch) -> Result<Events> {
    let mut events = Events::read(&launch.path("events"))?;
    let listed = events.default_order.iter().filter(|id| id.contains('#')).map(|id| (top_class(id), id));
    let ran = events.results.iter().map(|test| (top_class(test.suite.as_ref().unwrap_or(&test.id)), &test.id));
    let mut members = listed.chain(ran).into_group_map();
    let classes = events.default_order.iter().filter(|id| !id.contains('#')).unique_by(|class| top_class(class));
    let tests = classes.flat_map(|class| members.remove(top_class(class)).unwrap_or(vec![class]));
    events.default_order = tests.unique().cloned().collect();
    Ok(events)
}

/// Surefire and Gradle write one report for each class.
pub fn report_entry(events: &Events, id: &str) -> Option<ReportEntry> {
    let folder = events.report_folders.get(top_class(id))?;
    let (class, name) = id.split_once('#').unwrap_or((id, id));
    let file = folder.join(format!("TEST-{}.xml", top_class(id)));
    Some(ReportEntry { file, class: class.into(), name: name.into() })
}

/// The folder with the compiled agent and the Gradle scripts. It keeps its name from run to run, because Gradle's
/// caches are keyed by a script's path.
fn agent_folder(state_folder: &Path) -> Result<PathBuf> {
    let folder = state_folder.join("jvm").join(digest_of_sources());
    if !folder.join(AGENT).exists() {
        let parent = files::folder_of(&folder);
        files::make_folder(parent)?;
        let _lock = files::lock(parent);
        // Each version of the sources has its own folder, and those of other versions are removed.
        for earlier in files::entries(parent)?.iter().filter(|other| **other != folder && other.join(AGENT).is_file()) {
            files::remove_folder(earlier)?;
        }
        if !folder.join(AGENT).exists() {
            files::remove_folder(&folder)?;
            output::folder::create(&folder, compile)?;
        }
    }
    Ok(folder)
}

fn digest_of_sources() -> String {
    let (mut folders, mut contents) = (vec![&SOURCES], Vec::new());
    while let Some(folder) = folders.pop() {
        folders.extend(folder.dirs());
        folder.files().for_each(|file| contents.extend_from_slice(file.contents()));
    }
    files::sha256(&contents)[..16].into()
}

/// Puts the agent and the order into the run's folder, and returns the agent's own folder.
pub fn prepare(launch: &Launch, Instructions { order, precedences, .. }: &Instructions) -> Result<PathBuf> {
    launch.write_lines("order.txt", precedence::apply_keeping_classes(order, precedences))?;
    copy_agent(&launch.state_folder, launch.folder())
}

/// Returns the agent's own folder.
pub fn copy_agent(state_folder: &Path, to: &Path) -> Result<PathBuf> {
    let folder = agent_folder(state_folder)?;
    files::write(&to.join(AGENT), files::read(&folder.join(AGENT))?)?;
    Ok(folder)
}

fn compile(folder: &Path) -> Result<()> {
    SOURCES.extract(folder)?;
    files::make_folder(&folder.join("classes"))?;
    let java =
        SOURCES.get_dir("firstfail/agent").into_iter().flat_map(Dir::files).filter_map(|file| file.path().to_str());
    // 8 is the oldest that a build may run on, and `--release` is unknown to that JDK.
    let flags = ["-source", "8", "-target", "8", "-nowarn", "-proc:none", "-encoding", "UTF-8", "-d", "classes"];
    run_jdk_tool("javac", &flags.into_iter().chain(java).collect_vec(), folder)?;
    run_jdk_tool("jar", &["cfm", AGENT, "MANIFEST.MF", "-C", "classes", "."], folder)
}

fn run_jdk_tool(tool: &str, arguments: &[&str], folder: &Path) -> Result<()> {
    let advice = "put a JDK on PATH, or set JAVA_HOME";
    let program = interpreter::jdk_tool(tool).with_context(|| format!("found no `{tool}`; {advice}"))?;
    process::run_checked(Command::new(program).current_dir(folder).args(arguments), advice).map(drop)
}
