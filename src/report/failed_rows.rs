//! The rows on which a method gave no order, and the warnings that reports give about them.

use itertools::Itertools;

use super::table::{Cell, Table};
use crate::episode::Setting;
use crate::formats::scores::{ScoreTable, SeriesName};

const REASONS_SHOWN: usize = 5;

/// One method in one setting.
struct MethodFailures {
    method: String,
    setting: String,
    rows: usize,
    reasons: Vec<FailureReason>,
}

struct FailureReason {
    error: String,
    rows: usize,
    first_project: String,
}

impl MethodFailures {
    fn failed(&self) -> usize {
        self.reasons.iter().map(|reason| reason.rows).sum()
    }
}

pub struct FailedRows {
    methods: Vec<MethodFailures>,
}

impl FailedRows {
    pub fn of(table: &ScoreTable) -> Self {
        let of_series = |series: &SeriesName| {
            let failed = table.scores(series).filter_map(|score| Some((score.position, score.error?, score.name)));
            let failed = failed.sorted().collect_vec();
            let counts = failed.iter().counts_by(|&(_, error, _)| error);
            let reasons = failed.iter().unique_by(|&&(_, error, _)| error).map(|&(_, error, name)| FailureReason {
                error: error.into(),
                rows: counts[error],
                first_project: name.project.clone(),
            });
            (!failed.is_empty()).then(|| MethodFailures {
                method: series.method.clone(),
                setting: series.setting.clone(),
                rows: table.scores(series).count(),
                reasons: reasons.collect(),
            })
        };
        let by_method = table.series().sorted_by_key(|series| (&series.method, &series.setting));
        Self { methods: by_method.filter_map(of_series).collect() }
    }

    /// A sentence on all the methods that failed, if any did.
    pub fn caveat(&self) -> Option<String> {
        Self::sentence(self.methods.iter())
    }

    /// The same for those methods alone, each in that setting.
    pub fn caveat_on(&self, shown: impl Iterator<Item = (Setting, String)>) -> Option<String> {
        let shown = shown.map(|(setting, method)| (setting.to_string(), method)).collect_vec();
        Self::sentence(self.methods.iter().filter(|own| shown.contains(&(own.setting.clone(), own.method.clone()))))
    }

    fn sentence<'a>(shown: impl Iterator<Item = &'a MethodFailures>) -> Option<String> {
        let counts = shown.map(|failures| {
            format!("{} on {} of {} rows in {}", failures.method, failures.failed(), failures.rows, failures.setting)
        });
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
        let reason = |failures: &MethodFailures| {
            Some(format!("\n  {}, {}: {}", failures.method, failures.setting, failures.reasons.first()?.error))
        };
        Some(self.caveat()? + &self.methods.iter().filter_map(reason).join(""))
    }

    pub fn table(&self) -> Option<Table> {
        let rows = self.methods.iter().flat_map(|failures| {
            failures.reasons.iter().take(REASONS_SHOWN).map(|reason| {
                vec![
                    ("Method", Cell::text(&failures.method)),
                    ("Setting", Cell::text(&failures.setting)),
                    ("Rows", Cell::count(reason.rows)),
                    ("First on", Cell::text(&reason.first_project)),
                    ("Reason", Cell::text(&reason.error)),
                ]
            })
        });
        let note = format!(
            "Up to {REASONS_SHOWN} reasons are shown for each method. The error column of the scores has the reason for every row."
        );
        (!self.methods.is_empty()).then(|| Table::new("failed-rows", "Failed rows", note, rows.collect()))
    }
}
