//! Runs each test alone, then each class instrumented.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::Result;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::bytecode::Bytecode;
use super::events::results;
use super::project::Project;
use super::suite::Suite;
use crate::collect::raw_trace::{self, RawTrace};
use crate::subject::{NodeIndex, Program, Trace};
use crate::support::progress::Progress;

/// Probes and cold classes slow a test down.
const SLOWDOWN: u64 = 10;

#[derive(Serialize, Deserialize)]
pub struct TracedSuite {
    pub suite: Suite,
    /// By unique id.
    traces: BTreeMap<String, RawTrace>,
    /// For each test class, run with no earlier state, every method that it entered at any time.
    pub reached: BTreeMap<String, Vec<NodeIndex>>,
}

pub fn trace(project: &Project, bytecode: &Bytecode, mut suite: Suite) -> Result<TracedSuite> {
    let limit = Duration::from_secs(SLOWDOWN * u64::from(project.options.test_timeout));
    let arguments = [format!("-Dfirstfail.nodes={}", bytecode.program.nodes.len())];
    let mut worker = suite.worker(project, &bytecode.test_classes, &arguments)?;

    // Orders can only be compared on tests that pass whatever ran before them.
    let ids: Vec<String> = suite.kept().map(|(id, _)| id.clone()).collect();
    let progress = Progress::new(&project.label("each test alone"), ids.len());
    for id in ids.iter().rev() {
        let reply = worker.ask("alone", std::slice::from_ref(id), |_| limit)?;
        if !results(&reply.events).any(|result| result.unique_id == id && result.has_passed()) {
            suite.leave_out(id, "flaky: does not pass alone");
        }
        progress.step();
    }
    drop(progress);

    let (mut traces, mut reached) = (BTreeMap::new(), BTreeMap::new());
    let roots = suite.roots();
    let progress = Progress::new(&project.label("traces"), roots.len());
    for root in roots {
        worker.load(Some(&project.workspace.path("graph/traced")))?;
        let mut test = String::new();
        for event in suite.run_class(&mut worker, "trace", &root, limit, "does not pass when traced")? {
            let saturated = |column| -> Result<_> {
                Ok(event.numbers::<u64>(column)?.into_iter().map(|value| u32::try_from(value).unwrap_or(u32::MAX)))
            };
            match event.text(0) {
                "test" => test = event.text(1).into(),
                "trace" => {
                    let (nodes, edges) = (saturated(1)?.tuples().collect(), saturated(2)?.tuples().collect());
                    traces.insert(test.clone(), RawTrace { nodes, edges, method_order: event.numbers(3)? });
                }
                "reached" => {
                    reached.insert(root.clone(), event.numbers(1)?);
                }
                _ => {}
            }
        }
        progress.step();
    }
    Ok(TracedSuite { suite, traces, reached })
}

impl TracedSuite {
    pub fn covered_nodes(&self, nodes: usize) -> Vec<bool> {
        let mut covered = vec![false; nodes];
        for (id, _) in self.suite.kept() {
            self.traces[id].nodes.iter().for_each(|&(node, _)| covered[node as usize] = true);
        }
        covered
    }

    /// The traces of the given tests.
    pub fn finish(&self, program: &mut Program, unique_ids: &[&String]) -> Vec<Trace> {
        raw_trace::into_traces(program, &unique_ids.iter().map(|&id| &self.traces[id]).collect_vec())
    }
}
