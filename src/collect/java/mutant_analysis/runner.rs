//! Runs a subject's tests on mutants of the built project.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use itertools::Itertools;

use crate::collect::java::assemble::test_ids;
use crate::collect::java::project::Project;
use crate::collect::java::rerun;
use crate::collect::java::suite::Suite;
use crate::collect::java::worker::Worker;
use crate::subject::{Mutant, Subject, TestIndex};

/// The built project, with its tests known by their positions in the subject.
pub struct MutantRunner<'a> {
    pub project: &'a Project<'a>,
    pub suite: &'a Suite,
    pub test_classes: &'a [String],
    /// By unique id.
    pub positions: HashMap<&'a str, TestIndex>,
    /// The class through which each test is run.
    pub roots: Vec<&'a String>,
    pub folder: PathBuf,
}

/// The bytecode that one of PIT's mutants changes.
pub struct MutatedInstructions<'a> {
    pub method: usize,
    pub indexes: Vec<&'a str>,
}

/// Reads them from the mutant's id. `None` for a mutant that the user wrote.
pub fn instructions_of(mutant: &Mutant) -> Option<MutatedInstructions<'_>> {
    let mut parts = mutant.id.strip_prefix('m')?.split('-');
    Some(MutatedInstructions { method: parts.next()?.parse().ok()?, indexes: parts.skip(1).collect() })
}

impl<'a> MutantRunner<'a> {
    pub fn new(project: &'a Project, suite: &'a Suite, test_classes: &'a [String], subject: &Subject) -> Result<Self> {
        let found: HashMap<_, _> = test_ids(suite).map(|(id, unique_id, test)| (id, (unique_id, test))).collect();
        let (mut positions, mut roots) = (HashMap::new(), Vec::new());
        for (position, test) in (0..).zip(&subject.tests) {
            let Some((unique_id, measured)) = found.get(&test.id) else {
                bail!(
                    "the project has no test `{}`; give the --exclude of the subject's manifest and a longer --test-timeout, or collect afresh",
                    test.id
                )
            };
            positions.insert(unique_id.as_str(), position);
            roots.push(&measured.root);
        }
        Ok(Self { project, suite, test_classes, positions, roots, folder: project.workspace.path("scrutiny") })
    }

    pub fn by_class(&self, tests: &[TestIndex]) -> BTreeMap<&'a String, Vec<TestIndex>> {
        tests.iter().copied().into_group_map_by(|&test| self.roots[test as usize]).into_iter().collect()
    }

    /// The given tests that fail, class by class until `is_enough`. `None` when a test hangs or ends the JVM.
    pub fn killers(
        &self,
        worker: &mut Worker,
        overlay: Option<&Path>,
        classes: &[(&String, Vec<TestIndex>)],
        is_enough: impl Fn(&[TestIndex]) -> bool,
    ) -> Result<Option<Vec<TestIndex>>> {
        worker.load(overlay)?;
        let mut killers = Vec::new();
        for (root, tests) in classes {
            let Some(failed) = rerun::run_class(worker, self.project, self.suite, root)? else { return Ok(None) };
            killers.extend(
                failed.keys().filter_map(|id| self.positions.get(id.as_str())).filter(|test| tests.contains(test)),
            );
            killers.sort_unstable();
            if is_enough(&killers) {
                break;
            }
        }
        Ok(Some(killers))
    }
}
