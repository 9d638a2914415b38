//! Compiles an edit, runs the tests that could notice it, and records the answer.

use std::collections::HashSet;
use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::CandidateEdit;
use crate::collect::java::bytecode::Bytecode;
use crate::collect::java::project::Project;
use crate::collect::java::rerun::{self, Failures};
use crate::collect::java::tracing::TracedSuite;
use crate::collect::java::worker::Worker;
use crate::subject::Program;
use crate::support::files;

/// How many of a fault's failing classes are run again, with the edit and without.
const RECHECKED_CLASSES: usize = 2;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum EditOutcome {
    DoesNotCompile,
    SameBytecode,
    /// A test hung or ended the JVM, so the other outcomes are unknown.
    Hangs,
    /// The failures did not repeat, or stayed without the edit.
    Unstable,
    Harmless,
    Fault(Failures),
}

impl EditOutcome {
    pub fn in_words(&self) -> &'static str {
        match self {
            Self::DoesNotCompile => "does not compile",
            Self::SameBytecode => "same bytecode",
            Self::Hangs => "hangs",
            Self::Unstable => "unstable",
            Self::Harmless => "harmless",
            Self::Fault(_) => "fault",
        }
    }

    pub fn is_fault(&self) -> bool {
        matches!(self, Self::Fault(_))
    }

    /// Whether every failing test wanted one exception and got another.
    pub fn only_exception_type(&self, candidate: &CandidateEdit) -> bool {
        let Self::Fault(failures) = self else { return false };
        let names = |code: &str| -> Vec<String> {
            let words = code.split(|c: char| !c.is_alphanumeric());
            words.filter(|word| word.ends_with("Exception") || *word == "requireNonNull").map(String::from).collect()
        };
        let (removed, added) = (names(&candidate.removed), names(&candidate.added));
        let swapped_in = |message: &str| {
            let thrown =
                message.split(':').next().and_then(|name| name.rsplit('.').next()).unwrap_or_default().to_owned();
            !removed.is_empty() && added.contains(&thrown) && !removed.contains(&thrown)
        };
        let is_unexpected_type = |message: &str| {
            ["Unexpected exception type thrown", "Unexpected exception, expected<", "unexpected exception type thrown"]
                .iter()
                .any(|phrase| message.contains(phrase))
        };
        failures.values().all(|message| is_unexpected_type(message) || swapped_in(message))
    }
}

pub struct Labeller<'a> {
    project: &'a Project<'a>,
    program: &'a Program,
    traced: &'a TracedSuite,
    worker: Worker<'a>,
}

impl<'a> Labeller<'a> {
    pub fn new(project: &'a Project, bytecode: &'a Bytecode, traced: &'a TracedSuite) -> Result<Self> {
        let worker = rerun::compiling_worker(project, &traced.suite, &bytecode.test_classes)?;
        Ok(Self { project, program: &bytecode.program, traced, worker })
    }

    pub fn label(&mut self, dataset: &str, candidate: &CandidateEdit) -> Result<EditOutcome> {
        let workspace = &self.project.workspace;
        workspace.stage(&format!("{dataset}/labels/{}", candidate.number), || match self.attempt(candidate)? {
            // An earlier edit may have spoilt this JVM.
            EditOutcome::Unstable => self.attempt(candidate),
            label => Ok(label),
        })
    }

    fn attempt(&mut self, candidate: &CandidateEdit) -> Result<EditOutcome> {
        let overlay = self.project.workspace.path("edited");
        files::remove_folder(&overlay)?;
        let request = [std::slice::from_ref(&overlay.display().to_string()), &candidate.splices].concat();
        let reply = self.worker.ask("compile", &request, |_| Duration::ZERO)?;
        match reply.events.first().map(|event| event.text(1)) {
            Some("ok") => {}
            Some("same") => return Ok(EditOutcome::SameBytecode),
            _ => return Ok(EditOutcome::DoesNotCompile),
        }
        // Whole classes run, since a test can be hurt by state that its neighbour's call left.
        let methods: HashSet<u32> = candidate.nodes.iter().map(|&node| self.program.method_of(node)).collect();
        let reaches = |entries: &[u32]| entries.iter().any(|&entry| methods.contains(&self.program.method_of(entry)));
        let roots: Vec<&String> =
            self.traced.reached.iter().filter(|(_, entries)| reaches(entries)).map(|(root, _)| root).collect();
        let Some(failures) = self.failures(Some(&overlay), &roots)? else { return Ok(EditOutcome::Hangs) };
        if failures.is_empty() {
            return Ok(EditOutcome::Harmless);
        }

        let root_of = |id: &String| &self.traced.suite.tests[id].root;
        let mut rechecked = roots;
        rechecked.retain(|&root| failures.keys().any(|id| root_of(id) == root));
        rechecked.truncate(RECHECKED_CLASSES);
        let expected = failures.keys().filter(|id| rechecked.contains(&root_of(id)));
        let repeats = self.failures(Some(&overlay), &rechecked)?.is_some_and(|again| again.keys().eq(expected));
        if repeats && self.failures(None, &rechecked)?.is_some_and(|without| without.is_empty()) {
            return Ok(EditOutcome::Fault(failures));
        }
        self.worker.restart();
        Ok(EditOutcome::Unstable)
    }

    /// `None` when a test hangs or ends the JVM.
    fn failures(&mut self, overlay: Option<&Path>, roots: &[&String]) -> Result<Option<Failures>> {
        self.worker.load(overlay)?;
        let mut failures = Failures::new();
        for &root in roots {
            let Some(failed) = rerun::run_class(&mut self.worker, self.project, &self.traced.suite, root)? else {
                return Ok(None);
            };
            failures.extend(failed);
        }
        Ok(Some(failures))
    }
}
