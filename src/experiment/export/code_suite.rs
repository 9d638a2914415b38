//! Exports a subject's episodes in the settings `blind` and `change`.

use std::collections::BTreeMap;

use anyhow::Result;
use itertools::Itertools;
use polars::prelude::Column;

use super::exported_suite::{ExportedSuite, ScoredFault};
use super::{folder, ids};
use crate::episode::{Ablation, Diff, Project, Setting, TrainingProject};
use crate::plugin::messages::Declaration;
use crate::plugin::{Numbering, SuitePayload};
use crate::subject::columns::{Tables, number_lists, numbers, text};

/// `scored` has each setting with a dataset.
pub fn write(project: &Project, scored: &[(Setting, &str)], suite: &mut ExportedSuite) -> Result<()> {
    let (numbering, everything) = (ids::numbering(project, Setting::Blind), Declaration::wanting_everything());
    // By id, since in the subject's own sequence a diff's position would hint at where its fault lies.
    let mut diffs = BTreeMap::new();
    for &(setting, dataset) in scored {
        for episode in project.episodes(dataset, setting).into_iter().flatten() {
            let id = suite.id.episode(setting, &episode.id, episode.diff.as_ref());
            suite.faults.extend(episode.faults.iter().map(|fault| ScoredFault {
                episode: id.clone(),
                build: None,
                setting,
                dataset: dataset.into(),
                name: episode.id.clone(),
                failing: numbering.numbers_of(&fault.failing).collect(),
            }));
            diffs.extend(episode.diff.map(|diff| (id, diff)));
        }
    }
    let each_test = || numbers("test", 0..project.evidence.tests as u32);

    let sent =
        SuitePayload::of_evidence(&project.evidence, &everything, &numbering)?.write_to(&suite.evidence_folder)?;
    let mut tests = vec![each_test()];
    tests.extend(sent.seconds.map(|seconds| Column::new("seconds".into(), seconds)));
    tests.extend(sent.statements.map(|statements| Column::new("statements".into(), statements)));
    folder::write_tables(&suite.evidence_folder, [vec![("tests", tests)], edits_of(&diffs)].concat())?;

    let example = TrainingProject::new(project, Ablation::default());
    SuitePayload::of_outcomes(&example, &everything, &numbering)?.write_to(&suite.outcomes_folder)?;
    let test_ids = ("test_ids", vec![each_test(), text("id", numbering.arrange(&project.test_ids))]);
    folder::write_tables(&suite.outcomes_folder, [vec![test_ids], earlier_failures_of(&diffs, &numbering)].concat())
}

/// An edit has no id, by which one could tell those that recur.
fn edits_of(diffs: &BTreeMap<String, Diff>) -> Tables {
    let rows = diffs.iter().flat_map(|(id, diff)| ids::as_shown(diff.edits()).into_iter().map(move |edit| (id, edit)));
    let rows = rows.collect_vec();
    let columns = vec![
        text("episode", rows.iter().map(|&(id, _)| id)),
        number_lists("nodes", rows.iter().map(|(_, edit)| &edit.nodes)),
        text("tokens", rows.iter().map(|(_, edit)| &edit.tokens)),
        text("names", rows.iter().map(|(_, edit)| &edit.names)),
        text("text", rows.iter().map(|(_, edit)| &edit.text)),
    ];
    if rows.is_empty() { Vec::new() } else { vec![("diffs", columns)] }
}

/// They are evidence of one episode, but the outcomes of others.
fn earlier_failures_of(diffs: &BTreeMap<String, Diff>, numbering: &Numbering) -> Tables {
    let runs = diffs.iter().flat_map(|(id, diff)| diff.earlier_failures().iter().zip(0..).map(move |run| (id, run)));
    let rows = runs.map(|(id, (failed, run))| (id, run, numbering.numbers_of(failed).collect_vec())).collect_vec();
    let columns = vec![
        text("episode", rows.iter().map(|&(id, _, _)| id)),
        numbers("run", rows.iter().map(|&(_, run, _)| run)),
        number_lists("failing", rows.iter().map(|(_, _, failing)| failing)),
    ];
    if rows.is_empty() { Vec::new() } else { vec![("earlier_failures", columns)] }
}
