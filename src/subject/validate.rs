//! Checks that a subject's tables agree, so that later stages can index without looking.

use anyhow::{Result, bail, ensure};
use itertools::Itertools;

use super::Subject;

pub fn check(subject: &Subject) -> Result<()> {
    let tests = subject.tests.len();
    ensure!(tests > 0, "it has no tests");
    if let Some(id) = subject.tests.iter().map(|test| &test.id).duplicates().next() {
        bail!("the test `{id}` is listed twice");
    }
    let mut seconds = subject.seconds.iter().flatten();
    ensure!(seconds.all(|s| s.is_finite() && *s >= 0.0), "a duration is negative or not a number");

    let empty = super::Program::default();
    let program = subject.program.as_ref().unwrap_or(&empty);
    let nodes = program.nodes.len();
    within("nodes", "method", program.methods.len(), program.nodes.iter().map(|node| &node.method))?;
    within("edges", "node", nodes, program.edges.iter().flat_map(|edge| [&edge.from, &edge.to]))?;
    within("tests", "node", nodes, subject.tests.iter().flat_map(|test| &test.calls))?;
    if let Some(traces) = &subject.traces {
        ensure!(traces.len() == tests, "it has {} traces for {tests} tests", traces.len());
        for trace in traces {
            within("traces", "node", nodes, trace.nodes.iter().map(|hit| &hit.0).chain(&trace.method_order))?;
            within("traces", "edge", program.edges.len(), trace.edges.iter().map(|hit| &hit.0))?;
        }
    }
    for mutant in subject.mutants.iter().flatten() {
        ensure!(!mutant.nodes.is_empty(), "the mutant `{}` has no nodes", mutant.id);
        within("mutants", "node", nodes, &mutant.nodes)?;
        within("mutants", "test", tests, mutant.killers.iter().flatten().chain(&mutant.covering))?;
    }
    for edit in &subject.edits {
        within("edits", "node", nodes, &edit.nodes)?;
        within("edits", "test", tests, &edit.failing)?;
    }
    Ok(())
}

fn within<'a>(table: &str, what: &str, count: usize, indexes: impl IntoIterator<Item = &'a u32>) -> Result<()> {
    match indexes.into_iter().find(|&&index| index as usize >= count) {
        Some(index) => bail!("the table `{table}` names {what} {index}, but there are only {count}"),
        None => Ok(()),
    }
}
