//! What tables, figures and verdicts are computed from.

use itertools::Itertools;

use super::paired::{EpisodeValues, PairedScores, SharedEpisodes};
use crate::episode::Setting;
use crate::formats::scores::{EpisodeName, ScoreTable};
use crate::mutation::matrix_reduction::MatrixReduction;
use crate::prioritize::{FIRSTFAIL, FIRSTFAIL_TEST, method_stem};
use crate::record::claims::PrintedRow;
use crate::record::manifest::RunRecord;
use crate::record::outline::ReportItem;
use crate::record::warning_scope::WarningKind;

/// They are `firstfail` with another model, or with other first weights.
const FORMS_OF_FIRSTFAIL: [&str; 3] = ["mlp", "boosted-trees", FIRSTFAIL_TEST];

pub struct ScoredRun {
    pub record: RunRecord,
    pub scores: PairedScores,
    /// The methods that the run recorded as reference rows.
    reference_rows: Vec<String>,
}

impl ScoredRun {
    pub fn new(record: RunRecord, scores: ScoreTable) -> Self {
        let scopes = record.scoped_warnings().into_iter().map(|(_, scope)| scope);
        let reference_rows =
            scopes.filter(|scope| scope.kind == WarningKind::ReferenceRows).flat_map(|scope| scope.methods);
        Self { scores: PairedScores::new(scores, record.families()), reference_rows: reference_rows.collect(), record }
    }

    /// The episodes of the item's setting and dataset on which all the methods were scored.
    pub fn episodes_of<Kind>(&self, item: &ReportItem<Kind>, methods: &[String]) -> SharedEpisodes<'_> {
        self.scores.shared_episodes(item.setting(), item.dataset.as_deref(), methods)
    }

    /// What the study's paper prints for that method.
    pub fn printed(&self, setting: Setting, dataset: Option<&str>, method: &str) -> Option<&PrintedRow> {
        self.record.outline.claims.as_ref()?.printed(setting, dataset, method)
    }

    /// Whether the method knows the outcome or the suite's own order, and so is no rival. Not every stored run says so.
    pub fn is_reference(&self, method: &str) -> bool {
        self.reference_rows.iter().any(|name| name == method)
            || (!self.is_external(method) && ["optimal", "original"].contains(&method_stem(method)))
    }

    pub fn is_external(&self, method: &str) -> bool {
        self.record.methods.iter().any(|own| own.name == method && own.external.is_some())
    }

    /// Whether they are variants or forms of one method, and so no rivals of each other.
    pub fn are_one_method(&self, one: &str, other: &str) -> bool {
        let is_firstfail = |method: &str| {
            let stem = method_stem(method);
            !self.is_external(method) && (stem == FIRSTFAIL || FORMS_OF_FIRSTFAIL.contains(&stem))
        };
        method_stem(one) == method_stem(other) || (is_firstfail(one) && is_firstfail(other))
    }

    /// Whether the episode may be shown only as part of a total.
    pub fn is_withheld(&self, name: &EpisodeName) -> bool {
        let mut versions = self.record.subjects.iter().filter(|subject| subject.label() == name.project);
        self.record.in_lockbox(name) || versions.all(|subject| subject.lockbox)
    }

    pub fn lockbox_only<'a>(&self, values: &EpisodeValues<'a>) -> EpisodeValues<'a> {
        values.of_episodes(|name| self.record.in_lockbox(name))
    }
}

/// Whether the method is one of the others with some of its evidence or one of its parts taken away.
pub fn is_ablation(method: &str, others: &[String]) -> bool {
    let takes_away =
        |suffix: &str| suffix.starts_with("no-") || suffix == "stale" || MatrixReduction::SUFFIXES.contains(&suffix);
    let whole =
        [method_stem(method)].into_iter().chain(method.split('/').skip(1).filter(|own| !takes_away(own))).join("/");
    whole != method && others.contains(&whole)
}
