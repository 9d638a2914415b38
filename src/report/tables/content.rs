//! What every kind of table is made of.

use super::headings;
use crate::episode::Setting;
use crate::formats::scores::Metric;
use crate::record::outline::{ReportItem, TableKind};
use crate::report::paired::{Comparison, EpisodeValues};
use crate::report::scored_run::ScoredRun;
use crate::report::table::{Cell, TableRow};

/// The label of the row that the lockbox's projects share, since only its totals may be shown.
pub const LOCKBOX_PROJECTS: &str = "all lockbox projects";

pub type TableItem = ReportItem<TableKind>;

#[derive(Default)]
pub struct TableContent {
    pub rows: Vec<TableRow>,
    /// Printed beneath the table.
    pub note: String,
}

/// With a diff every method is close to 100, and differences lie in the second decimal.
pub fn decimals(setting: Setting) -> usize {
    if setting.knows_change() { 2 } else { 1 }
}

/// Makes the cells of one metric, in its units.
#[derive(Clone, Copy)]
pub struct MetricCells {
    pub metric: Metric,
    decimals: usize,
}

impl MetricCells {
    /// `decimals` are those of a percentage.
    pub fn new(metric: Metric, decimals: usize) -> Self {
        Self { metric, decimals: metric.decimals(decimals) }
    }

    pub fn of<Kind>(item: &ReportItem<Kind>) -> Self {
        Self::new(item.metric(), decimals(item.setting()))
    }

    pub fn number(self, value: Option<f64>) -> Cell {
        Cell::number(value.map(|value| self.metric.factor() * value), self.decimals)
    }

    pub fn mean(self, values: &EpisodeValues) -> Cell {
        self.number(values.mean())
    }

    pub fn estimate(self, values: &EpisodeValues) -> Cell {
        Cell::estimate(values.shown_as(self.metric), self.decimals)
    }

    /// The first method's value less the second's.
    pub fn difference(self, comparison: &Comparison) -> Cell {
        Cell::Estimate(comparison.difference.scaled(self.metric.factor()), self.decimals)
    }

    /// The mean of such differences as a lead, which is positive if the first method is the better.
    pub fn mean_lead(self, differences: &EpisodeValues) -> Cell {
        self.number(differences.mean().map(|mean| self.metric.sign() * mean + 0.0))
    }

    pub fn lead_and_result(self, comparison: &Comparison) -> TableRow {
        let lead = comparison.difference.scaled(self.metric.sign() * self.metric.factor());
        let lead = ("Lead", Cell::Estimate(lead, self.decimals));
        [vec![lead, comparison.p_cell()], comparison.result_cells(self.metric)].concat()
    }

    /// The estimate under the metric's heading, and the mean in the lockbox.
    pub fn overall_and_lockbox(self, values: &EpisodeValues, run: &ScoredRun) -> TableRow {
        let lockbox = headings::lockbox(self.metric);
        vec![(self.metric.heading(), self.estimate(values)), (lockbox, self.mean(&run.lockbox_only(values)))]
    }
}

/// The start of a note, such as "Setting blind" or "Dataset mutants, setting blind".
pub fn scope<Kind>(item: &ReportItem<Kind>) -> String {
    let setting = item.setting();
    item.dataset
        .as_ref()
        .map_or(format!("Setting {setting}"), |dataset| format!("Dataset {dataset}, setting {setting}"))
}
