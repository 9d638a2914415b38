//! The tables of a subject's [`Commits`], and the check that they agree.

use std::collections::HashSet;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use itertools::{Itertools, izip};
use polars::prelude::Column;

use super::Subject;
use super::columns::{Table, indexes, numbers, rows_by_build, text};
use super::commits::{Build, Commit, Commits, FileReferences, Function, Hunk, Snapshot, TestCoverage, TestSource};

/// Ends each item of a list of texts, since no path or name can hold it.
const ITEM_END: char = '\0';
/// The columns that hold such lists.
pub const TEXT_LISTS: [&str; 3] = ["changed_files", "definitions", "refers_to"];

pub fn split(Commits { log, builds, functions }: &Commits) -> Vec<(&'static str, Vec<Column>)> {
    let (hunk_builds, hunks) = rows_by_build(builds, |build| &build.snapshot.hunks);
    let (source_builds, sources) = rows_by_build(builds, |build| &build.snapshot.test_sources);
    let (reference_builds, references) = rows_by_build(builds, |build| &build.snapshot.references);
    let (coverage_builds, coverage) = rows_by_build(builds, |build| &build.coverage);
    let mut tables = vec![
        (
            "commits",
            vec![
                text("id", log.iter().map(|commit| &commit.id)),
                Column::new("parent".into(), log.iter().map(|commit| commit.parent.as_deref()).collect_vec()),
                Column::new("time".into(), log.iter().map(|commit| commit.time).collect_vec()),
                text_lists("changed_files", log.iter().map(|commit| &commit.changed_files)),
            ],
        ),
        (
            "builds",
            vec![
                text("commit", builds.iter().map(|build| &build.commit)),
                indexes("edited_tests", builds.iter().map(|build| build.snapshot.edited_tests.clone())),
            ],
        ),
        (
            "hunks",
            vec![
                hunk_builds,
                text("file", hunks.iter().map(|hunk| &hunk.file)),
                text_lists("definitions", hunks.iter().map(|hunk| &hunk.definitions)),
                Column::new("text".into(), hunks.iter().map(|hunk| &*hunk.text).collect_vec()),
            ],
        ),
        (
            "test_sources",
            vec![
                source_builds,
                numbers("test", sources.iter().map(|source| source.test)),
                text("file", sources.iter().map(|source| &source.file)),
                Column::new("text".into(), sources.iter().map(|source| &*source.text).collect_vec()),
            ],
        ),
        (
            "references",
            vec![
                reference_builds,
                text("file", references.iter().map(|row| &row.file)),
                text_lists("refers_to", references.iter().map(|row| &row.refers_to)),
            ],
        ),
        (
            "functions",
            vec![
                text("file", functions.iter().map(|function| &function.file)),
                text("name", functions.iter().map(|function| &function.name)),
            ],
        ),
        (
            "function_coverage",
            vec![
                coverage_builds,
                numbers("test", coverage.iter().map(|row| row.test)),
                indexes("functions", coverage.iter().map(|row| row.functions.clone())),
            ],
        ),
    ];
    tables.retain(|(_, columns)| !columns[0].is_empty());
    tables
}

fn text_lists<'a>(name: &str, lists: impl Iterator<Item = &'a Vec<String>>) -> Column {
    let joined = |list: &Vec<String>| list.iter().map(|item| format!("{item}{ITEM_END}")).join("");
    text(name, lists.map(joined).collect_vec().iter())
}

pub fn read_text_lists(table: &Table, name: &str) -> Result<Vec<Vec<String>>> {
    Ok(table.text(name)?.iter().map(|cell| cell.split_terminator(ITEM_END).map(String::from).collect()).collect())
}

/// Adds the table to the subject, if it is one of these. They are read in the order of their names, so `builds` is first.
pub fn join(subject: &mut Subject, name: &str, table: &Table) -> Result<()> {
    let Commits { log, builds, functions } = &mut subject.commits;
    match name {
        "builds" => {
            for (commit, edited_tests) in izip!(table.text("commit")?, table.indexes("edited_tests")?) {
                let snapshot = Snapshot { edited_tests, ..Snapshot::default() };
                builds.push(Build { commit, snapshot, coverage: Vec::new() });
            }
        }
        "commits" => {
            let (parents, times) = (table.optional_text("parent")?, table.optional_integers("time")?);
            *log = izip!(table.text("id")?, parents, times, read_text_lists(table, "changed_files")?)
                .map(|(id, parent, time, changed_files)| Arc::new(Commit { id, parent, time, changed_files }))
                .collect();
        }
        "functions" => {
            *functions =
                izip!(table.text("file")?, table.text("name")?).map(|(file, name)| Function { file, name }).collect();
        }
        "hunks" => {
            let rows = izip!(table.text("file")?, read_text_lists(table, "definitions")?, table.text("text")?);
            let rows = rows.map(|(file, definitions, text)| Hunk { file, definitions, text: text.into() });
            add_rows(builds, table, rows.collect(), |build| &mut build.snapshot.hunks)?;
        }
        "test_sources" => {
            let rows = izip!(table.numbers("test")?, table.text("file")?, table.text("text")?);
            let rows = rows.map(|(test, file, text)| TestSource { test, file, text: text.into() });
            add_rows(builds, table, rows.collect(), |build| &mut build.snapshot.test_sources)?;
        }
        "references" => {
            let rows = izip!(table.text("file")?, read_text_lists(table, "refers_to")?);
            let rows = rows.map(|(file, refers_to)| FileReferences { file, refers_to });
            add_rows(builds, table, rows.collect(), |build| &mut build.snapshot.references)?;
        }
        "function_coverage" => {
            let rows = izip!(table.numbers("test")?, table.indexes("functions")?);
            let rows = rows.map(|(test, functions)| TestCoverage { test, functions });
            add_rows(builds, table, rows.collect(), |build| &mut build.coverage)?;
        }
        _ => {}
    }
    Ok(())
}

fn add_rows<T>(builds: &mut [Build], table: &Table, rows: Vec<T>, list: fn(&mut Build) -> &mut Vec<T>) -> Result<()> {
    for (position, row) in table.numbers("build")?.into_iter().zip(rows) {
        list(builds.get_mut(position as usize).with_context(|| format!("there is no build {position}"))?).push(row);
    }
    Ok(())
}

pub fn check(subject: &Subject) -> Result<()> {
    let (Commits { log, builds, functions }, cycles) = (&subject.commits, subject.history.len());
    ensure!(builds.is_empty() || builds.len() == cycles, "it has {} builds for {cycles} cycles", builds.len());
    let ids: HashSet<&String> = log.iter().map(|commit| &commit.id).collect();
    ensure!(ids.len() == log.len(), "a commit is listed twice");
    for Build { commit, snapshot, coverage } in builds {
        ensure!(ids.contains(commit), "the commit `{commit}` was built, but is not in the table `commits`");
        let tests = snapshot.test_sources.iter().map(|source| &source.test).chain(coverage.iter().map(|row| &row.test));
        ensure!(
            tests.chain(&snapshot.edited_tests).all(|&test| (test as usize) < subject.tests.len())
                && coverage.iter().flat_map(|row| &row.functions).all(|&own| (own as usize) < functions.len()),
            "the build of `{commit}` names a test or a function that there is not"
        );
        ensure!(
            coverage.iter().map(|row| &row.functions).chain([&snapshot.edited_tests]).all(|list| list.is_sorted()),
            "a list of the build of `{commit}` is not ascending"
        );
    }
    Ok(())
}
