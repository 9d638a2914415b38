//! Which functions and data files each test touched: in earlier runs of `test`, or when a subject was collected.

mod collected;
pub mod places;
pub mod recorded;
pub mod schedule;

use std::path::Path;

use indexmap::IndexSet;

use crate::episode::CommitEvidence;
use crate::snapshot::WorkingTree;
use crate::subject::commits::{FunctionIndex, TestCoverage};
use recorded::RecordedCoverage;

/// `ids` has the id of each test of the evidence. A source that cannot be used costs the order its coverage, and
/// nothing more.
pub fn add_to(
    evidence: &mut CommitEvidence,
    recorded: &Path,
    subject: Option<&Path>,
    tree: &WorkingTree,
    ids: &[String],
) {
    let mut sources = Vec::new();
    // Loading a subject takes time, and its coverage says nothing of a change outside all definitions.
    if let Some(subject) = subject.filter(|_| evidence.hunks.iter().any(|hunk| !hunk.definitions.is_empty())) {
        sources.push(collected::read(subject, tree, ids));
    }
    if !evidence.changed_files().is_empty() {
        sources.push(RecordedCoverage::load(recorded).map(|own| own.in_files(evidence.changed_files(), ids)));
    }
    // What `test` has recorded comes last, and so replaces the subject's coverage of the same test.
    let mut all_functions = IndexSet::new();
    for source in sources {
        let Ok((functions, mut rows)) =
            source.inspect_err(|problem| eprintln!("warning: the order does not use coverage: {problem:#}"))
        else {
            continue;
        };
        let positions: Vec<_> = functions.into_iter().map(|own| all_functions.insert_full(own).0).collect();
        for TestCoverage { functions, .. } in &mut rows {
            functions.iter_mut().for_each(|function| *function = positions[*function as usize] as FunctionIndex);
            functions.sort_unstable();
        }
        evidence.add_coverage(&rows, &all_functions.iter().cloned().collect::<Vec<_>>());
    }
}
