//! The keys of a study that change the score of one and the same order.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::manifest::RunRecord;
use crate::episode::FaultMapping;
use crate::formats::scores::Metric;

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct ScoringRules {
    pub faults: FaultMapping,
    /// Some stored histories do not have it.
    pub budget_percent: Option<usize>,
}

impl ScoringRules {
    pub fn of(record: &RunRecord) -> Self {
        Self { faults: record.faults, budget_percent: Some(record.budget_percent) }
    }

    /// `None` unless the file is the scores of a run, in its folder.
    pub fn of_scores(scores: &Path) -> Option<Self> {
        RunRecord::load_manifest(super::folder::holding(scores)?).ok().as_ref().map(Self::of)
    }

    /// What keeps two runs' scores in that column from being compared, in words.
    pub fn change_to(self, new: Self, column: &str) -> Option<String> {
        let as_written = |faults: FaultMapping| serde_json::json!(faults).to_string();
        let faults = (self.faults != new.faults).then(|| ("faults", as_written(self.faults), as_written(new.faults)));
        let budgets = self.budget_percent.zip(new.budget_percent);
        let budgets = budgets.filter(|(old, new)| old != new && Metric::named(column) == Some(Metric::Napfd));
        let (key, old, new) =
            faults.or(budgets.map(|(old, new)| ("budget_percent", old.to_string(), new.to_string())))?;
        Some(format!("the study's `{key}` was {old}, and is {new}, so the scores cannot be compared"))
    }
}
