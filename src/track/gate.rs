//! Compares a run with its baseline, episode by episode.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Result, ensure};
use itertools::Itertools;

use super::speed::{self, SpeedRule};
use super::{Episodes, Scores, by_row, junit};
use crate::evaluate::mean;
use crate::evaluate::regression::{self, Criteria, Shift};
use crate::formats::scores;
use crate::report::{Cell, Line, Table, markdown_section, markdown_text};

const LOWER_IS_BETTER: [&str; 3] = ["first_failure_rank", "first_failure_seconds", "rank_seconds"];
const FRACTIONS: [&str; 4] = ["apfd", "apfdc", "napfd", "mutation_score"];
/// With fewer, no signed-rank test can reach 0.05.
const FEWEST_PAIRS: usize = 6;

pub struct Rules {
    pub metric: String,
    pub criteria: Criteria,
    /// `None` leaves speed aside.
    pub speed: Option<SpeedRule>,
}

/// One row's result.
pub struct Check {
    pub group: String,
    pub method: String,
    pub result: &'static str,
    /// Why it fails the gate, if it does.
    pub failure: Option<String>,
    /// There was nothing to compare it with, or too little.
    pub is_skipped: bool,
    pub cells: Line,
}

pub struct Findings {
    pub scores: Vec<Check>,
    pub speeds: Vec<Check>,
    pub notes: Vec<String>,
    /// In words: that of the scores, and that of the speeds.
    rules: [String; 2],
}

/// A failed row fails the gate unless the baseline has it too, and somebody has chosen that baseline.
pub fn compare(old: &Path, new: &Path, rules: &Rules, is_chosen: bool) -> Result<Findings> {
    let mut columns = vec![rules.metric.as_str()];
    columns.extend(rules.speed.as_ref().and_then(SpeedRule::column));
    let rows = [scores::read(old, &columns)?, scores::read(new, &columns)?];
    let runs = [(old, &rows[0][..]), (new, &rows[1][..])];
    check_units(runs, rules)?;
    let [mut before, after] = [&rows[0], &rows[1]].map(|rows| by_row(rows));
    before.values_mut().flat_map(Episodes::values_mut).filter(|_| !is_chosen).for_each(|pair| pair.error = None);
    ensure!(
        before.values().flat_map(Episodes::values).any(|pair| pair.value.is_some()),
        "{} has no `{}` to compare with; give the scores of a run that has it, or another --metric",
        old.display(),
        rules.metric
    );
    let (none, sign) = (Episodes::new(), if LOWER_IS_BETTER.contains(&rules.metric.as_str()) { -1.0 } else { 1.0 });
    let names = before.keys().merge(after.keys()).dedup().collect_vec();
    let sides =
        names.iter().map(|name| (before.get(name).unwrap_or(&none), after.get(name).unwrap_or(&none))).collect_vec();
    let gains = sides.iter().map(|&(old, new)| pairs(old, new).iter().map(|(old, new)| sign * (new - old)).collect());
    let shifts = regression::judge(&gains.collect_vec(), rules.criteria);
    let checks = names.iter().zip(&sides).zip(shifts).map(|(((dataset, setting, method), &(old, new)), shift)| {
        check(format!("{dataset}, {setting}"), method, old, new, shift, &rules.metric)
    });

    let mut notes = Vec::new();
    let added: usize = sides.iter().map(|(old, new)| new.keys().filter(|name| !old.contains_key(name)).count()).sum();
    notes.extend((added > 0).then(|| {
        format!("Scores with no baseline, which are not compared until a run with them is accepted: {added}.")
    }));
    let same_seeds = rows.iter().map(|rows| rows.iter().map(|row| &row.seed).collect::<BTreeSet<_>>()).all_equal();
    notes.extend((!same_seeds).then(|| "The runs have different seeds, which alone can move a row.".into()));
    let failing = after.values().flat_map(Episodes::values).filter(|pair| pair.error.is_some()).count();
    notes.extend((failing > 0).then(|| format!("Scores of the new run that are of failed rows: {failing}.")));
    let speeds = rules.speed.as_ref().map(|rule| speed::compare(runs, rule, &mut notes)).transpose()?;
    let Criteria { significance, least_effect } = rules.criteria;
    let rule = format!(
        "A row has regressed if its mean {} is worse by {least_effect} or more, with a Holm-corrected p below {significance}.",
        rules.metric
    );
    let rules = [rule, rules.speed.as_ref().map(SpeedRule::in_words).unwrap_or_default()];
    Ok(Findings { scores: checks.collect(), speeds: speeds.unwrap_or_default(), notes, rules })
}

/// Refuses percentages where the metric is a fraction.
fn check_units(runs: [Scores; 2], Rules { metric, criteria, .. }: &Rules) -> Result<()> {
    if !FRACTIONS.contains(&metric.as_str()) {
        return Ok(());
    }
    ensure!(criteria.least_effect < 1.0, "`{metric}` is a fraction; for one point, give --least-effect 0.01");
    for (path, rows) in runs {
        let in_percent = mean(rows.iter().filter_map(|row| row.values[0])) > Some(1.5);
        ensure!(!in_percent, "{} has `{metric}` in percent; give it as a fraction of 1", path.display());
    }
    Ok(())
}

fn pairs(old: &Episodes, new: &Episodes) -> Vec<(f64, f64)> {
    old.iter().filter_map(|(name, pair)| pair.value.zip(new.get(name)?.value)).collect()
}

fn check(group: String, method: &str, old: &Episodes, new: &Episodes, shift: Shift, metric: &str) -> Check {
    let pairs = pairs(old, new);
    let (before, after) = (mean(pairs.iter().map(|pair| pair.0)), mean(pairs.iter().map(|pair| pair.1)));
    let gone =
        old.iter().filter(|(name, pair)| new.get(name).is_none_or(|now| now.value.is_none() && pair.value.is_some()));
    let broken = new.iter().filter(|(name, _)| old.get(name).is_none_or(|pair| pair.error.is_none()));
    let (gone, broken) = (gone.collect_vec(), broken.filter_map(|(_, pair)| pair.error.as_ref()).collect_vec());
    let (result, failure) = match (broken.first(), gone.first()) {
        (Some(error), _) => {
            ("failed", Some(format!("it fails on {} of {} episodes; on the first: {error}", broken.len(), new.len())))
        }
        _ if new.is_empty() => ("vanished", Some("the method has vanished".into())),
        (_, Some(((project, episode), _))) => (
            "vanished",
            Some(format!("{} of {} episodes have vanished, such as {episode} of {project}", gone.len(), old.len())),
        ),
        _ if shift.is_drop => {
            let [before, after] = [before, after].map(Option::unwrap_or_default);
            (
                "regressed",
                Some(format!(
                    "{metric} went from {before:.4} to {after:.4} over {} episodes (p {})",
                    pairs.len(),
                    if shift.p < 0.001 { "< 0.001".into() } else { format!("= {:.3}", shift.p) }
                )),
            )
        }
        _ if old.is_empty() => ("new", None),
        _ if pairs.is_empty() => ("no scores", None),
        _ if pairs.len() < FEWEST_PAIRS && before != after && !shift.is_gain => ("too few pairs", None),
        _ => (if shift.is_gain { "improved" } else { "ok" }, None),
    };
    let cells = vec![
        ("Pairs", Cell::count(pairs.len())),
        ("Old", Cell::number(before, 4)),
        ("New", Cell::number(after, 4)),
        (
            "Change",
            Cell::number(after.zip(before).map(|(after, before)| ((after - before) * 1e4).round() / 1e4 + 0.0), 4),
        ),
        ("p (Holm)", if pairs.is_empty() { Cell::Empty } else { Cell::P(shift.p) }),
    ];
    Check { group, method: method.into(), result, is_skipped: pairs.is_empty() && failure.is_none(), failure, cells }
}

impl Findings {
    fn failures(&self) -> Vec<String> {
        let all = self.scores.iter().chain(&self.speeds);
        all.filter_map(|check| Some(format!("{} in {}: {}", check.method, check.group, check.failure.as_ref()?)))
            .collect()
    }

    pub fn passes(&self) -> bool {
        self.failures().is_empty()
    }

    /// What is accepted is shown, but fails nothing.
    pub fn markdown(&self, is_accepted: bool) -> String {
        let (heading, advice) = match (is_accepted, self.passes()) {
            (true, _) => ("The new run is accepted", None),
            (_, true) => ("The gate passes", None),
            (_, false) => {
                ("The gate fails", Some("If this is meant, run the same command with `--accept`.\n".to_owned()))
            }
        };
        let list = self.failures().iter().map(|failure| format!("- {}\n", markdown_text(failure))).join("");
        let table = |(title, checks, rule): (&str, &[Check], &String)| {
            let line = |check: &Check| {
                let names = vec![("Table", Cell::text(&check.group)), ("Method", Cell::text(&check.method))];
                [names, check.cells.clone(), vec![("Result", Cell::Badge(check.result))]].concat()
            };
            (!checks.is_empty())
                .then(|| markdown_section(&Table::new("", title, rule.clone(), checks.iter().map(line).collect())))
        };
        let tables = [("Scores", &self.scores[..], &self.rules[0]), ("Speed", &self.speeds, &self.rules[1])]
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
