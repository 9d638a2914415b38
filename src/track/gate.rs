//! Compares a run with its baseline, episode by episode.

use std::path::Path;

use anyhow::{Result, bail, ensure};
use itertools::{Itertools, izip};

use super::check::RowCheck;
use super::episode_means::{RowName, episode_means, row_names};
use super::junit;
use super::score_change::ScoreChange;
use super::speed::{self, SpeedRule};
use crate::evaluate::regression::{self, RegressionCriteria};
use crate::formats::scores::{Better, Metric, Scale, ScoreTable};
use crate::record::scoring_rules::ScoringRules;
use crate::report::{Cell, Table, markdown_section, markdown_text};

pub struct GateRules {
    metric: String,
    better: Better,
    criteria: RegressionCriteria,
    /// `None` if speed is not gated.
    speed: Option<SpeedRule>,
}

impl GateRules {
    /// `better` is the direction that the user has stated, if any.
    pub fn new(
        column: &str,
        better: Option<Better>,
        criteria: RegressionCriteria,
        speed: Option<SpeedRule>,
    ) -> Result<Self> {
        let known = Metric::named(column);
        let metric = known.map_or(column, |metric| metric.name()).to_owned();
        let better = match (known.and_then(Metric::better), better) {
            (Some(usual), Some(stated)) if usual != stated => {
                bail!("`{metric}` is better the other way; leave out --better")
            }
            (Some(better), _) | (None, Some(better)) => better,
            (None, None) => {
                bail!("firstfail cannot tell which way `{metric}` is better; add --better higher or --better lower")
            }
        };
        ensure!(
            criteria.least_effect < 1.0 || known.is_none_or(|metric| metric.scale() != Scale::Fraction),
            "`{metric}` is a fraction; for one point, give --least-effect 0.01"
        );
        Ok(Self { metric, better, criteria, speed })
    }

    /// Reads the scores of the baseline and of the new run.
    pub fn read(&self, old: &Path, new: &Path) -> Result<[ScoreTable; 2]> {
        let columns = [self.metric.as_str()].into_iter().chain(self.speed.as_ref().and_then(SpeedRule::column));
        let columns = columns.collect_vec();
        let old = ScoreTable::read(old, &columns, &[])?;
        let new = ScoreTable::read(new, &columns, &old.datasets())?;
        Ok([old, new])
    }
}

pub struct GateResult {
    pub scores: Vec<RowCheck>,
    pub speeds: Vec<RowCheck>,
    pub notes: Vec<String>,
    score_rule: String,
    speed_rule: String,
}

/// A failed row fails the gate, unless it failed in the baseline too and the user chose that baseline (`is_chosen`).
pub fn compare([old, new]: &[ScoreTable; 2], rules: &GateRules, is_chosen: bool) -> Result<GateResult> {
    ensure!(
        old.all().any(|(_, score)| score.value(0).is_some()),
        "{} has no `{}` to compare with; give the scores of a run that has it, or another --metric",
        old.path.display(),
        rules.metric
    );
    let names = row_names(old).into_iter().merge(row_names(new)).dedup().collect_vec();
    // One row at a time, since all rows' episodes would take far more memory than the tables.
    let compare_row =
        |row: &RowName| ScoreChange::between(&episode_means(old, row), &episode_means(new, row), is_chosen);
    let (changes, mut gains): (Vec<_>, Vec<_>) = names.iter().map(compare_row).unzip();
    if rules.better == Better::Lower {
        gains.iter_mut().flatten().for_each(|difference| *difference = -*difference);
    }
    let shifts = regression::find_shifts(&gains, rules.criteria);
    let checks = izip!(&names, &changes, shifts).map(|(row, change, shift)| change.check(row, shift, &rules.metric));
    let added: usize = changes.iter().map(|change| change.added).sum();
    let failing: usize = changes.iter().map(|change| change.failed).sum();

    let mut notes = Vec::new();
    notes.extend((added > 0).then(|| {
        format!("Scores with no baseline, which are not compared until a run with them is accepted: {added}.")
    }));
    let same_seeds = old.seeds.iter().sorted().eq(new.seeds.iter().sorted());
    notes.extend((!same_seeds).then(|| "The runs have different seeds, which alone can move a row.".into()));
    notes.extend((failing > 0).then(|| format!("Scores of the new run that are of failed rows: {failing}.")));
    let speeds = rules.speed.as_ref().map(|rule| speed::compare([old, new], rule, &mut notes)).transpose()?;
    let RegressionCriteria { significance, least_effect } = rules.criteria;
    let score_rule = format!(
        "A row has regressed if its mean {} is worse by {least_effect} or more, with a Holm-corrected p below \
         {significance} or too few pairs to reach one.",
        rules.metric
    );
    let speed_rule = rules.speed.as_ref().map(SpeedRule::in_words).unwrap_or_default();
    Ok(GateResult { scores: checks.collect(), speeds: speeds.unwrap_or_default(), notes, score_rule, speed_rule })
}

impl GateResult {
    /// Fails the gate if the runs were scored by different rules, under which a gain could hide a regression.
    pub fn check_scoring(&mut self, old: ScoringRules, new: ScoringRules, rules: &GateRules) {
        self.scores.extend(old.change_to(new, &rules.metric).map(|change| RowCheck {
            group: "every table".into(),
            method: "every method".into(),
            cells: Vec::new(),
            result: "incomparable",
            failure: Some(change),
            is_skipped: false,
        }));
    }

    fn failures(&self) -> Vec<String> {
        let all = self.scores.iter().chain(&self.speeds);
        all.filter_map(|check| Some(format!("{} in {}: {}", check.method, check.group, check.failure.as_ref()?)))
            .collect()
    }

    pub fn passes(&self) -> bool {
        self.failures().is_empty()
    }

    /// If the run is accepted, its regressions are still listed.
    pub fn markdown(&self, is_accepted: bool) -> String {
        let (heading, advice) = match (is_accepted, self.passes()) {
            (true, _) => ("The new run is accepted", None),
            (_, true) => ("The gate passes", None),
            (_, false) => {
                ("The gate fails", Some("If this is meant, run the same command with `--accept`.\n".to_owned()))
            }
        };
        let list = self.failures().iter().map(|failure| format!("- {}\n", markdown_text(failure))).join("");
        let table = |(title, checks, rule): (&str, &[RowCheck], &String)| {
            let row = |check: &RowCheck| {
                let names = vec![("Table", Cell::text(&check.group)), ("Method", Cell::text(&check.method))];
                [names, check.cells.clone(), vec![("Result", Cell::Badge(check.result))]].concat()
            };
            (!checks.is_empty())
                .then(|| markdown_section(&Table::new("", title, rule.clone(), checks.iter().map(row).collect())))
        };
        let tables = [("Scores", &self.scores[..], &self.score_rule), ("Speed", &self.speeds, &self.speed_rule)]
            .into_iter()
            .filter_map(table);
        let notes = self.notes.iter().map(|note| markdown_text(note) + "\n");
        [format!("# {heading}\n"), list]
            .into_iter()
            .chain(advice)
            .chain(notes)
            .chain(tables)
            .filter(|block| !block.is_empty())
            .join("\n")
    }

    pub fn junit(&self, is_accepted: bool) -> Result<String> {
        junit::report(&[("scores", &self.scores), ("speed", &self.speeds)], is_accepted)
    }
}
