//! The rows on which a method gave no order, and the words that keep them in sight.

use itertools::Itertools;

use super::table::{Cell, Table};
use crate::formats::scores::{ScoreTable, SeriesName};

const REASONS_SHOWN: usize = 5;

/// One method in one setting.
struct Tally {
    method: String,
    setting: String,
    rows: usize,
    reasons: Vec<Reason>,
}

struct Reason {
    error: String,
    rows: usize,
    first_project: String,
}

impl Tally {
    fn failed(&self) -> usize {
        self.reasons.iter().map(|reason| reason.rows).sum()
    }
}

pub struct Failures(Vec<Tally>);

impl Failures {
    pub fn of(table: &ScoreTable) -> Self {
        let tally = |series: &SeriesName| {
            let failed = table.scores(series).filter_map(|score| Some((score.position, score.error?, score.name)));
            let failed = failed.sorted().collect_vec();
            let counts = failed.iter().counts_by(|&(_, error, _)| error);
            let reasons = failed.iter().unique_by(|&&(_, error, _)| error).map(|&(_, error, name)| Reason {
                error: error.into(),
                rows: counts[error],
                first_project: name.project.clone(),
            });
            (!failed.is_empty()).then(|| Tally {
                method: series.method.clone(),
                setting: series.setting.clone(),
                rows: table.scores(series).count(),
                reasons: reasons.collect(),
            })
        };
        Self(table.series().sorted_by_key(|series| (&series.method, &series.setting)).filter_map(tally).collect())
    }

    /// A sentence on those methods and settings that `is_shown`, if any of them failed.
    pub fn caveat(&self, is_shown: impl Fn(&str, &str) -> bool) -> Option<String> {
        let shown = self.0.iter().filter(|tally| is_shown(&tally.method, &tally.setting));
        let counts = shown
            .map(|tally| format!("{} on {} of {} rows in {}", tally.method, tally.failed(), tally.rows, tally.setting));
        let counts = counts.collect_vec();
        (!counts.is_empty()).then(|| {
            format!(
                "Failed: {}. A failed row counts in every mean and test as finding nothing, with APFD 0.",
                counts.join("; ")
            )
        })
    }

    /// The caveat with each method's first reason, for the terminal.
    pub fn alert(&self) -> Option<String> {
        let reason =
            |tally: &Tally| Some(format!("\n  {}, {}: {}", tally.method, tally.setting, tally.reasons.first()?.error));
        Some(self.caveat(|_, _| true)? + &self.0.iter().filter_map(reason).join(""))
    }

    pub fn table(&self) -> Option<Table> {
        let lines = self.0.iter().flat_map(|tally| {
            tally.reasons.iter().take(REASONS_SHOWN).map(|reason| {
                vec![
                    ("Method", Cell::text(&tally.method)),
                    ("Setting", Cell::text(&tally.setting)),
                    ("Rows", Cell::count(reason.rows)),
                    ("First on", Cell::text(&reason.first_project)),
                    ("Reason", Cell::text(&reason.error)),
                ]
            })
        });
        let note =
            format!("Up to {REASONS_SHOWN} reasons for each method. The error column of the scores has every row's.");
        (!self.0.is_empty()).then(|| Table::new("failed-rows", "Failed rows", note, lines.collect()))
    }
}
