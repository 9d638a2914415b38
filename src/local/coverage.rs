//! Estimates from a collected subject's coverage which tests a change will break.

use std::collections::HashMap;
use std::path::Path;

use anyhow::Result;
use itertools::Itertools;

use super::change::{Change, ChangedFunction};
use crate::episode::{EpisodeOptions, Project};
use crate::experiment;
use crate::formats::tokens;
use crate::prioritize::model_file::ModelFile;
use crate::prioritize::{Ties, signals};
use crate::repository::Repository;
use crate::runners::test_id;
use crate::subject::Method;

/// Each test function's probability of being the first to fail.
#[derive(Default)]
pub struct CoverageEstimates {
    by_function: HashMap<String, f64>,
}

impl CoverageEstimates {
    /// Uses the given subject, or else the one in the state folder. Without a usable subject, every estimate is zero.
    pub fn new(subject: Option<&Path>, repository: &Repository, change: &Change) -> Self {
        let in_state_folder = Some(repository.state_folder.join("subject")).filter(|folder| folder.exists());
        let subject = subject.or(in_state_folder.as_deref()).filter(|_| !change.functions.is_empty());
        let Some(subject) = subject else { return Self::default() };
        Self::from_subject(subject, change).unwrap_or_else(|problem| {
            eprintln!("warning: the order does not use coverage: {problem:#}");
            Self::default()
        })
    }

    /// Lines move from commit to commit, so the changed methods are found by name.
    fn from_subject(subject: &Path, change: &Change) -> Result<Self> {
        let project = Project::new(
            experiment::load_subject(subject)?,
            EpisodeOptions { held_out: 0.0, ..EpisodeOptions::default() },
        );
        let evidence = &project.evidence;
        let changed_by_name = change.functions.iter().into_group_map_by(|function| function.name.as_str());
        let changed_words = |(index, method): (usize, &Method)| {
            let is_in_its_file = |function: &&&ChangedFunction| Path::new(&function.file).ends_with(&method.file);
            let functions = changed_by_name.get(name_in_source(method))?.iter().filter(is_in_its_file);
            let texts = functions.map(|function| &function.changed_text).collect_vec();
            (!texts.is_empty()).then(|| (index, tokens::words(&texts.iter().join(" "))))
        };
        let edits = evidence.program.methods.iter().enumerate().filter_map(changed_words).collect_vec();
        let edits = edits.iter().map(|(method, words)| (*method, words.as_str())).collect_vec();
        let (model, ties) = (ModelFile::pretrained().model(true), Ties::random(evidence.tests, 1));
        let probabilities = signals::coverage(&*model, evidence, &ties)(&edits);
        let functions = project.test_ids.iter().map(|id| test_id::without_parameters(id).to_owned());
        Ok(Self { by_function: functions.zip(probabilities).into_grouping_map().sum() })
    }

    /// A subject's ids start from its project's folder, which may lie below the repository's root, so this drops
    /// leading folders from the id until it matches.
    pub fn of(&self, function: &str) -> f64 {
        let mut suffixes = std::iter::successors(Some(function), |id| id.split_once('/').map(|(_, rest)| rest));
        suffixes.find_map(|id| self.by_function.get(id)).copied().unwrap_or(0.0)
    }
}

/// A constructor has the name of its class, and a nested function counts as the function around it.
fn name_in_source(method: &Method) -> &str {
    match method.name() {
        "<init>" => method.class.rsplit(['.', '$']).next().unwrap_or_default(),
        name => name.split('.').next().unwrap_or(name),
    }
}
