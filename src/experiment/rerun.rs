//! Computes the scores of a recorded prioritization or mutation study again.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use itertools::Itertools;

use super::config::{Request, sources};
use super::execute::PlannedStudy;
use super::kinds::prioritization::Prioritization;
use crate::cache::Cache;
use crate::formats::scores::ScoreRow;
use crate::record::manifest::RunRecord;
use crate::support::names;

/// The study that the record names or, in records that name none, the built-in one of its name.
pub fn request(record: &RunRecord, folder: &Path, study: Option<&Path>) -> Result<Request> {
    let located = |path: &PathBuf| if sources::is_named_subject(path) { path.clone() } else { folder.join(path) };
    let built_in = || Some(sources::beside(sources::PAPER_STUDY.as_ref(), &format!("{}.toml", record.study)));
    let recorded = record.source.as_ref().map(|source| located(&source.study)).or_else(built_in);
    let study = study.map(Path::to_owned).or(recorded.filter(|path| sources::read(path).is_ok()));
    Ok(Request {
        study: study.with_context(|| {
            format!("cannot find the study that {} is a run of; name it with --study", folder.display())
        })?,
        quick: record.quick,
        subjects: record.source.iter().flat_map(|source| &source.subjects).map(located).collect(),
        ..Request::default()
    })
}

/// Of the `methods`, or of all if there are none. Nothing comes from a cache, or nothing would be checked.
pub fn scores(request: &Request, record: &RunRecord, methods: &[String], threads: usize) -> Result<Vec<ScoreRow>> {
    let cache = Cache::new(None);
    let planned = PlannedStudy::<Prioritization>::new(&sources::read(&request.study)?, request, &cache)?;
    let plan = &planned.study.plan;
    if plan.sha256 != record.sha256 {
        eprintln!("note: {} has been edited since the run", request.study.display());
    }
    let known = plan.methods.iter().map(|planned| &planned.method.name).collect_vec();
    if let Some(unknown) = methods.iter().find(|name| !known.contains(name)) {
        return Err(names::unknown("method", unknown, known).context("--method"));
    }
    let is_chosen = |&task: &usize| methods.is_empty() || methods.contains(&planned.study.method_of(task).name);
    let finished =
        planned.run_locally(&planned.list.all().into_iter().filter(is_chosen).collect_vec(), &cache, threads)?;
    Ok(finished.outputs.into_iter().flat_map(|(_, output)| output.value.rows).collect())
}
