//! Exports a subject's episodes in the setting `history` or `commit`, from the requests that an entrant would get.
//!
//! Every row has its build. What is known before a build runs is evidence. What it measures is an outcome, which
//! later builds may read.

use anyhow::Result;
use itertools::Itertools;
use polars::prelude::Column;

use super::exported_suite::{ExportedSuite, ScoredFault};
use super::{folder, ids};
use crate::episode::{Ablation, Project, Setting};
use crate::plugin::builds::BuildUpdate;
use crate::plugin::messages::{Declaration, Request, Run};
use crate::plugin::{Numbering, SentEvidence, learn_request};
use crate::prioritize::Ties;
use crate::subject::columns::{Tables, flags, number_lists, numbers, rows_by_build, string_lists, text};

/// What an entrant is told of one build, before and after it runs.
struct BuildRequests {
    update: BuildUpdate,
    /// In the order that breaks ties.
    tests: Vec<u32>,
    runs: Vec<Run>,
}

/// The settings differ only in which failures count.
pub fn write(project: &Project, settings: &[Setting], suite: &mut ExportedSuite) -> Result<()> {
    let (builds, numbering) = replay(project, settings[0])?;
    for (setting, failures) in settings.iter().filter_map(|&setting| Some((setting, setting.failures()?))) {
        for scored in project.scored_cycles(failures) {
            let (cycle, episode) = (scored.cycle, suite.id.episode(setting, &scored.cycle.id, None));
            let failed = scored.counted_runs().map(|run| cycle.runs[run]).filter(|run| run.failed);
            suite.faults.extend(failed.map(|run| ScoredFault {
                episode: episode.clone(),
                build: Some(scored.position as u32),
                setting,
                dataset: project.manifest.history_dataset().into(),
                name: cycle.id.clone(),
                failing: vec![numbering.number(run.test)],
            }));
        }
    }
    let (mut evidence, mut outcomes) = (vec![build_tests(&builds)], vec![runs(&builds)]);
    if settings[0].knows_commit() {
        evidence.extend(commit_tables(&builds));
        outcomes.extend(coverage_tables(&builds));
    }
    let each_test = numbers("test", 0..numbering.count() as u32);
    outcomes.push(("test_ids", vec![each_test, text("id", numbering.arrange(&project.test_ids))]));
    folder::write_tables(&suite.evidence_folder, evidence)?;
    folder::write_tables(&suite.outcomes_folder, outcomes)
}

fn replay(project: &Project, setting: Setting) -> Result<(Vec<BuildRequests>, Numbering)> {
    let (everything, mut builds) = (Declaration::wanting_everything(), Vec::new());
    let (mut sent, mut numbering) = (SentEvidence::default(), Numbering::default());
    project.builds_with_text(setting, Ablation::default()).replay(&mut |position, build, cycle| {
        let before = sent.build_request(build, &everything, &mut numbering, ids::SEED);
        let (Some(Request::Build(update)), Request::Learn { runs }) =
            (before, learn_request(cycle, &everything, &numbering))
        else {
            unreachable!("a program that wants everything is told of each build and its runs")
        };
        let ties = Ties::random(build.tests.len(), Ties::seed_of_repeat(ids::SEED, position as u64));
        let shuffle = ties.highest_first((0..).zip(build.tests.iter().map(|_| 0.0)));
        let tests = shuffle.into_iter().map(|at| numbering.number(build.tests[at as usize])).collect();
        builds.push(BuildRequests { update: *update, tests, runs });
        Ok(())
    })?;
    Ok((builds, numbering))
}

fn build_tests(builds: &[BuildRequests]) -> (&'static str, Vec<Column>) {
    let (build, tests) = rows_by_build(builds, |build| build.tests.iter().copied());
    ("build_tests", vec![build, numbers("test", tests.into_iter())])
}

fn runs(builds: &[BuildRequests]) -> (&'static str, Vec<Column>) {
    let (build, runs) = rows_by_build(builds, |build| &build.runs);
    let seconds = Column::new("seconds".into(), runs.iter().map(|run| run.seconds).collect_vec());
    let failed = flags("failed", runs.iter().map(|run| run.failed));
    ("runs", vec![build, numbers("test", runs.iter().map(|run| run.test)), seconds, failed])
}

fn commit_tables(builds: &[BuildRequests]) -> Tables {
    let (commit_builds, commits) = rows_by_build(builds, |BuildRequests { update, .. }| {
        let ancestors = update.new_ancestors.iter().map(|commit| (commit, false));
        ancestors.chain(update.commit.iter().map(|commit| (commit, true)))
    });
    let (test_builds, test_ids) = rows_by_build(builds, |build| &build.update.new_tests);
    let (hunk_builds, hunks) = rows_by_build(builds, |build| &build.update.hunks);
    let (edited_builds, edited) = rows_by_build(builds, |build| build.update.edited_tests.iter().copied());
    let (source_builds, sources) = rows_by_build(builds, |build| &build.update.sources);
    let (reference_builds, references) = rows_by_build(builds, |build| &build.update.references);
    vec![
        (
            "commits",
            vec![
                commit_builds,
                text("id", commits.iter().map(|(commit, _)| &commit.id)),
                Column::new("parent".into(), commits.iter().map(|(commit, _)| commit.parent.as_deref()).collect_vec()),
                Column::new("time".into(), commits.iter().map(|(commit, _)| commit.time).collect_vec()),
                string_lists("changed_files", commits.iter().map(|(commit, _)| &commit.changed_files)),
                flags("is_built", commits.iter().map(|&(_, is_built)| is_built)),
            ],
        ),
        ("tests", vec![test_builds, numbers("test", 0..test_ids.len() as u32), text("id", test_ids.into_iter())]),
        (
            "hunks",
            vec![
                hunk_builds,
                text("file", hunks.iter().map(|hunk| &hunk.file)),
                string_lists("definitions", hunks.iter().map(|hunk| &hunk.definitions)),
                text("text", hunks.iter().map(|hunk| &hunk.text)),
            ],
        ),
        ("edited_tests", vec![edited_builds, numbers("test", edited.into_iter())]),
        (
            "test_sources",
            vec![
                source_builds,
                numbers("test", sources.iter().map(|source| source.test)),
                text("file", sources.iter().map(|source| &source.file)),
                text("text", sources.iter().map(|source| &source.text)),
            ],
        ),
        (
            "references",
            vec![
                reference_builds,
                text("file", references.iter().map(|&(file, _)| file)),
                string_lists("refers_to", references.iter().map(|&(_, refers_to)| refers_to)),
            ],
        ),
    ]
}

/// An entrant is told of coverage with the next build, and the first build has none to tell of.
fn coverage_tables(builds: &[BuildRequests]) -> Tables {
    let next_builds = builds.get(1..).unwrap_or_default();
    let (function_builds, functions) = rows_by_build(next_builds, |next| &next.update.new_functions);
    let (coverage_builds, coverage) = rows_by_build(next_builds, |next| &next.update.coverage);
    vec![
        (
            "functions",
            vec![
                function_builds,
                numbers("function", 0..functions.len() as u32),
                text("file", functions.iter().map(|function| &function.file)),
                text("name", functions.iter().map(|function| &function.name)),
            ],
        ),
        (
            "function_coverage",
            vec![
                coverage_builds,
                numbers("test", coverage.iter().map(|row| row.test)),
                number_lists("functions", coverage.iter().map(|row| &row.functions)),
            ],
        ),
    ]
}
