//! Runs tests on a copy of the commit before the change.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use anyhow::{Result, ensure};
use itertools::Itertools;

use crate::repository::CommitCopy;
use crate::runners::rig::{Request, Rig, Setup};
use crate::runners::{CommandLine, Events};

pub struct EarlierVersion<'a> {
    // It must end before its folder goes.
    rig: Rig<'a>,
    /// That of the suite there, as the last run told it.
    pub own_order: Vec<String>,
    _copy: CommitCopy,
}

impl<'a> EarlierVersion<'a> {
    /// `here` and `first_run` are of the working tree, whose tests started at that time.
    pub fn open(
        here: &Setup<'a>,
        first_run: &Events,
        commit: &str,
        started: SystemTime,
        limit: Duration,
    ) -> Result<Self> {
        let copy = CommitCopy::new(&here.root, commit, started)?;
        let (root, folder) = (copy.root.clone(), copy.root.join(here.folder.strip_prefix(&here.root)?));
        let (line, variables) = (relocated(here, first_run, &root, &folder), variables(here, first_run, &root)?);
        let users_folder = Some(here.folder.clone());
        let setup = Setup { line, folder, root, users_folder, variables, is_quiet: true, ..*here };
        let rig = Rig::after(setup, first_run, limit)?;
        Ok(Self { own_order: rig.served_order()?, rig, _copy: copy })
    }

    pub fn is_quick(&self) -> bool {
        self.rig.is_quick()
    }

    /// In a fresh process.
    pub fn run(&mut self, tests: &[&str], has_more_time: bool, limit: Duration) -> Result<Events> {
        ensure!(!limit.is_zero(), "the time was up; raise --time");
        let events = self.rig.run(Request { tests, is_fresh: true, has_more_time, limit })?;
        ensure!(
            !events.is_foreign,
            "the tests there import the changed code; install the project with `pip install -e`"
        );
        if !events.own_order.is_empty() {
            self.own_order.clone_from(&events.own_order);
        }
        Ok(events)
    }
}

/// The user's command, with its paths leading into the copy wherever that has them.
fn relocated(here: &Setup, first_run: &Events, root: &Path, folder: &Path) -> CommandLine {
    let moved = |word: &OsString| {
        let (flag, path) = word.to_str()?.split_at(word.to_str()?.find(here.root.to_str()?)?);
        let there = root.join(Path::new(path).strip_prefix(&here.root).ok()?);
        there.exists().then(|| format!("{flag}{}", there.display()).into())
    };
    let is_new_file = |word: &str| {
        let file = word.split("::").next().unwrap_or(word);
        file.ends_with(".py") && !folder.join(file).exists() && !first_run.options.iter().any(|option| option == word)
    };
    let words = here.line.words.iter().map(|word| moved(word).unwrap_or(word.clone())).collect();
    let mut line = CommandLine { words, ..here.line };
    // A virtual environment is not copied.
    for word in &mut line.words[..=line.named_at] {
        if Path::new(word).components().count() > 1 && !folder.join(&word).exists() && here.folder.join(&word).exists()
        {
            *word = here.folder.join(&word).into();
        }
    }
    line.with_arguments(line.arguments().iter().filter(|word| !word.to_str().is_some_and(is_new_file)))
}

/// An editable install leads to the working tree, so the copy's folders go before it on Python's path.
fn variables(here: &Setup, first_run: &Events, root: &Path) -> Result<Vec<(&'static str, OsString)>> {
    let folders =
        first_run.import_folders.iter().map(String::as_str).chain(["src"]).unique().map(|folder| root.join(folder));
    let moved = |path: PathBuf| path.strip_prefix(&here.root).map_or(path.clone(), |inner| root.join(inner));
    let (given, others): (Vec<_>, Vec<_>) = here.variables.iter().cloned().partition(|(name, _)| *name == "PYTHONPATH");
    let theirs = given.into_iter().map(|(_, paths)| paths).chain(env::var_os("PYTHONPATH")).collect_vec();
    let paths = env::join_paths(folders.chain(theirs.iter().flat_map(env::split_paths).map(moved)))?;
    let others = others.into_iter().map(|(name, value)| (name, moved(value.into()).into()));
    Ok(others.chain([("PYTHONPATH", paths), ("FIRSTFAIL_ELSEWHERE", here.root.clone().into())]).collect())
}
