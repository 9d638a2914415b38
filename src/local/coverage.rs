//! What a collected subject says of a change.

use std::collections::HashMap;
use std::path::Path;

use anyhow::Result;
use itertools::Itertools;

use super::change::{Change, Function};
use crate::episode::{Cut, Diff, Edit, Project};
use crate::experiment;
use crate::formats::tokens;
use crate::subject::Method;

/// By test function, its chance of failing first. Lines move from commit to commit, so methods are found by name.
pub fn chances(subject: &Path, change: &Change) -> Result<HashMap<String, f64>> {
    let project = Project::new(experiment::load_subject(subject)?, Cut { held_out: 0.0, ..Cut::default() });
    let (program, changed) =
        (&project.evidence.program, change.functions.iter().into_group_map_by(|own| own.name.as_str()));
    let by_method = program.statements().map(|(node, ..)| (program.method_of(node), node)).into_group_map();
    let edit = |(method, nodes): (u32, Vec<u32>)| {
        let method = &program.methods[method as usize];
        let is_its = |function: &&&Function| Path::new(&function.file).ends_with(&method.file);
        let texts = changed.get(name_in_source(method))?.iter().filter(is_its).map(|own| &own.text).collect_vec();
        (!texts.is_empty()).then(|| Edit { nodes, tokens: tokens::words(&texts.iter().join(" ")) })
    };
    let chances = experiment::chances(&project, &Diff::new(by_method.into_iter().filter_map(edit).collect()))?;
    let functions = project.test_ids.iter().map(|id| super::lineup::function_of(id).to_owned());
    Ok(functions.zip(chances).into_grouping_map().sum())
}

fn name_in_source(method: &Method) -> &str {
    if method.name() == "<init>" { method.class.rsplit(['.', '$']).next().unwrap_or_default() } else { method.name() }
}
