//! Turns what a collected subject measured into the coverage of an earlier build.

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Result, ensure};
use indexmap::IndexSet;
use itertools::Itertools;

use super::places::name_in_source;
use crate::experiment;
use crate::formats::test_id;
use crate::snapshot::WorkingTree;
use crate::subject::commits::{Function, FunctionIndex, TestCoverage};
use crate::subject::{Program, Subject, Trace};

/// The tests are numbered as `ids` are.
pub fn read(subject: &Path, tree: &WorkingTree, ids: &[String]) -> Result<(Vec<Function>, Vec<TestCoverage>)> {
    let Subject { tests, program, traces, commits, .. } = experiment::load_subject(subject)?;
    let (functions, coverage) = match program.zip(traces) {
        Some((program, traces)) => of_traces(&program, &traces, tree),
        None => (commits.functions, commits.builds.into_iter().flat_map(|build| build.coverage).collect()),
    };
    ensure!(!coverage.is_empty(), "{} has none; make a subject with `firstfail collect`", subject.display());
    // A later build's coverage replaces an earlier one's.
    let by_id: HashMap<&str, &[FunctionIndex]> =
        coverage.iter().map(|row| (tests[row.test as usize].id.as_str(), &row.functions[..])).collect();
    let by_function =
        by_id.iter().map(|(id, &functions)| (test_id::without_parameters(id), functions)).into_group_map();
    // A case that was not measured, like a function whose cases are not known yet, covers what any of its cases did.
    let covered_by = |id: &str| {
        let of_cases = || by_function.get(test_id::without_parameters(id)).map(|cases| cases.concat());
        let functions = by_id.get(id).map(|functions| functions.to_vec()).or_else(of_cases)?;
        Some(functions.into_iter().sorted_unstable().dedup().collect())
    };
    // A subject's ids start from its project's folder, which may lie below the repository's root.
    let row = |(test, id): (u32, &String)| {
        let mut suffixes = std::iter::successors(Some(id.as_str()), |id| id.split_once('/').map(|(_, rest)| rest));
        Some(TestCoverage { test, functions: suffixes.find_map(covered_by)? })
    };
    let rows = (0..).zip(ids).filter_map(row).collect();
    Ok((functions, rows))
}

/// Lines move from commit to commit, so only the names of the methods are kept.
fn of_traces(program: &Program, traces: &[Trace], tree: &WorkingTree) -> (Vec<Function>, Vec<TestCoverage>) {
    // A method's file starts from its source root. Of several files that it may be, a changed one matters most.
    let path_of = |file: &str| {
        let changed = tree.commit.changed_files.iter().find(|path| Path::new(path).ends_with(file));
        changed.map(String::as_str).or_else(|| tree.path_ending_with(file)).unwrap_or(file).to_owned()
    };
    let (mut paths, mut functions) = (HashMap::new(), IndexSet::new());
    let mut function_of_method = Vec::new();
    for method in &program.methods {
        let file = paths.entry(&method.file).or_insert_with(|| path_of(&method.file)).clone();
        let position = name_in_source(method).map(|name| functions.insert_full(Function { file, name }).0);
        function_of_method.push(position.map(|position| position as FunctionIndex));
    }
    let row = |(test, trace): (u32, &Trace)| {
        let covered = trace.nodes.iter().filter_map(|&(node, _)| function_of_method[program.method_of(node) as usize]);
        TestCoverage { test, functions: covered.dedup().sorted_unstable().dedup().collect() }
    };
    let coverage = (0..).zip(traces).map(row).collect();
    (functions.into_iter().collect(), coverage)
}
