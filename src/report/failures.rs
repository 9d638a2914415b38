//! The rows on which a method gave no order, and the words that keep them in sight.

use itertools::Itertools;

use super::table::{Cell, Table};
use crate::formats::scores::Row;

const REASONS_SHOWN: usize = 5;

/// One method in one setting.
struct Tally {
    method: String,
    setting: String,
    rows: usize,
    /// How many rows failed for each reason, and the first of them.
    reasons: Vec<(usize, Row)>,
}

impl Tally {
    fn failed(&self) -> usize {
        self.reasons.iter().map(|reason| reason.0).sum()
    }
}

pub struct Failures(Vec<Tally>);

impl Failures {
    pub fn of(rows: &[Row]) -> Self {
        let failing =
            rows.iter().filter(|row| row.error.is_some()).into_group_map_by(|row| (&row.method, &row.setting));
        let tally = |((method, setting), failed): ((&String, &String), Vec<&Row>)| {
            let counts = failed.iter().counts_by(|row| &row.error);
            Tally {
                method: method.clone(),
                setting: setting.clone(),
                rows: rows.iter().filter(|row| row.method == *method && row.setting == *setting).count(),
                reasons: failed
                    .iter()
                    .unique_by(|row| &row.error)
                    .map(|&row| (counts[&row.error], row.clone()))
                    .collect(),
            }
        };
        Self(failing.into_iter().sorted_by_key(|group| group.0).map(tally).collect())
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
        let reason = |tally: &Tally| {
            Some(format!("\n  {}, {}: {}", tally.method, tally.setting, tally.reasons.first()?.1.error.as_ref()?))
        };
        Some(self.caveat(|_, _| true)? + &self.0.iter().filter_map(reason).join(""))
    }

    pub fn table(&self) -> Option<Table> {
        let lines = self.0.iter().flat_map(|tally| {
            tally.reasons.iter().take(REASONS_SHOWN).map(|(count, row)| {
                vec![
                    ("Method", Cell::text(&row.method)),
                    ("Setting", Cell::text(&row.setting)),
                    ("Rows", Cell::count(*count)),
                    ("First on", Cell::text(&row.name.project)),
                    ("Reason", Cell::text(row.error.as_deref().unwrap_or_default())),
                ]
            })
        });
        let note =
            format!("Up to {REASONS_SHOWN} reasons for each method. The error column of the scores has every row's.");
        (!self.0.is_empty()).then(|| Table::new("failed-rows", "Failed rows", note, lines.collect()))
    }
}
