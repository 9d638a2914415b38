//! What a collected subject says of a change.

use std::collections::HashMap;
use std::path::Path;

use anyhow::Result;
use itertools::Itertools;

use super::change::{Change, Function};
use crate::episode::{Cut, Project};
use crate::experiment;
use crate::formats::tokens;
use crate::prioritize::model_file::ModelFile;
use crate::prioritize::{Ties, signals};
use crate::subject::Method;

/// By test function, its chance of failing first. Lines move from commit to commit, so methods are found by name.
pub fn chances(subject: &Path, change: &Change) -> Result<HashMap<String, f64>> {
    let project = Project::new(experiment::load_subject(subject)?, Cut { held_out: 0.0, ..Cut::default() });
    let (evidence, changed) = (&project.evidence, change.functions.iter().into_group_map_by(|own| own.name.as_str()));
    let words = |(at, method): (usize, &Method)| {
        let is_its = |function: &&&Function| Path::new(&function.file).ends_with(&method.file);
        let texts = changed.get(name_in_source(method))?.iter().filter(is_its).map(|own| &own.text).collect_vec();
        (!texts.is_empty()).then(|| (at, tokens::words(&texts.iter().join(" "))))
    };
    let edited = evidence.program.methods.iter().enumerate().filter_map(words).collect_vec();
    let (model, ties) = (ModelFile::pretrained().model(true), Ties::random(evidence.tests, 1));
    let chances =
        signals::coverage(&*model, evidence, &ties)(&edited.iter().map(|own| (own.0, own.1.as_str())).collect_vec());
    let functions = project.test_ids.iter().map(|id| super::lineup::function_of(id).to_owned());
    Ok(functions.zip(chances).into_grouping_map().sum())
}

/// A function inside another is a part of it here.
fn name_in_source(method: &Method) -> &str {
    match method.name() {
        "<init>" => method.class.rsplit(['.', '$']).next().unwrap_or_default(),
        name => name.split('.').next().unwrap_or(name),
    }
}
