//! Compares a run with its baseline, episode by episode.

use std::path::Path;

use anyhow::{Result, bail, ensure};
use itertools::Itertools;

use super::speed::{self, SpeedRule};
use super::{Episodes, Pair, RowName, episodes, junit, row_names};
use crate::evaluate::mean;
use crate::evaluate::regression::{self, Criteria, Shift};
use crate::formats::scores::{Better, Metric, Scale, ScoreTable};
use crate::report::{Cell, Line, Table, markdown_section, markdown_text};

pub struct Rules {
    metric: String,
    better: Better,
    criteria: Criteria,
    /// `None` leaves speed aside.
    speed: Option<SpeedRule>,
}

impl Rules {
    /// `better` is what the user has stated.
    pub fn new(column: &str, better: Option<Better>, criteria: Criteria, speed: Option<SpeedRule>) -> Result<Self> {
        let known = Metric::named(column);
        let metric = known.map_or(column, |metric| metric.name()).to_owned();
        let better = match (known.and_then(Metric::better), better) {
            (Some(own), Some(stated)) if own != stated => {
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

    /// The baseline and the new run.
    pub fn read(&self, old: &Path, new: &Path) -> Result<[ScoreTable; 2]> {
        let columns = [self.metric.as_str()].into_iter().chain(self.speed.as_ref().and_then(SpeedRule::column));
        let columns = columns.collect_vec();
        let old = ScoreTable::read(old, &columns, &[])?;
        let new = ScoreTable::read(new, &columns, &old.datasets())?;
        Ok([old, new])
    }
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
pub fn compare([old, new]: &[ScoreTable; 2], rules: &Rules, is_chosen: bool) -> Result<Findings> {
    ensure!(
        old.all().any(|(_, score)| score.value(0).is_some()),
        "{} has no `{}` to compare with; give the scores of a run that has it, or another --metric",
        old.path.display(),
        rules.metric
    );
    let names = row_names(old).into_iter().merge(row_names(new)).dedup().collect_vec();
    // One row at a time, since all rows' episodes would take far more memory than the tables.
    let sides = |name: &RowName| {
        let mut before = episodes(old, name);
        before.values_mut().filter(|_| !is_chosen).for_each(|pair| pair.error = None);
        (before, episodes(new, name))
    };
    let sign = if rules.better == Better::Lower { -1.0 } else { 1.0 };
    let gains = names
        .iter()
        .map(sides)
        .map(|(old, new)| pairs(&old, &new).iter().map(|(old, new)| sign * (new - old)).collect());
    let shifts = regression::judge(&gains.collect_vec(), rules.criteria);
    let (mut checks, mut added, mut failing) = (Vec::new(), 0, 0);
    for (name, shift) in names.iter().zip(shifts) {
        let (old, new) = sides(name);
        let scored = new.iter().filter(|(_, pair)| pair.value.is_some());
        added += scored.filter(|(episode, _)| old.get(*episode).is_none_or(|pair| pair.value.is_none())).count();
        failing += new.values().filter(|pair| pair.error.is_some()).count();
        checks.push(check(name, &old, &new, shift, &rules.metric));
    }

    let mut notes = Vec::new();
    notes.extend((added > 0).then(|| {
        format!("Scores with no baseline, which are not compared until a run with them is accepted: {added}.")
    }));
    let same_seeds = old.seeds.iter().sorted().eq(new.seeds.iter().sorted());
    notes.extend((!same_seeds).then(|| "The runs have different seeds, which alone can move a row.".into()));
    notes.extend((failing > 0).then(|| format!("Scores of the new run that are of failed rows: {failing}.")));
    let speeds = rules.speed.as_ref().map(|rule| speed::compare([old, new], rule, &mut notes)).transpose()?;
    let Criteria { significance, least_effect } = rules.criteria;
    let rule = format!(
        "A row has regressed if its mean {} is worse by {least_effect} or more, with a Holm-corrected p below \
         {significance} or too few pairs to reach one.",
        rules.metric
    );
    let rules = [rule, rules.speed.as_ref().map(SpeedRule::in_words).unwrap_or_default()];
    Ok(Findings { scores: checks, speeds: speeds.unwrap_or_default(), notes, rules })
}

fn pairs(old: &Episodes, new: &Episodes) -> Vec<(f64, f64)> {
    old.iter().filter_map(|(name, pair)| pair.value.zip(new.get(name)?.value)).collect()
}

fn check(row: &RowName, old: &Episodes, new: &Episodes, shift: Shift, metric: &str) -> Check {
    let pairs = pairs(old, new);
    let (before, after) = (mean(pairs.iter().map(|pair| pair.0)), mean(pairs.iter().map(|pair| pair.1)));
    let lacking = |is_lacking: fn(&Pair, Option<&Pair>) -> bool| {
        let names =
            old.iter().filter(|(name, pair)| is_lacking(pair, new.get(*name))).map(|(name, _)| name).collect_vec();
        names.first().map(|first| {
            (format!("{} of {} episodes", names.len(), old.len()), format!("{} of {}", first.episode, first.project))
        })
    };
    let gone = lacking(|old, new| new.is_none_or(|new| new.value.is_none() && old.value.is_some()));
    let fewer_seeds = lacking(|old, new| new.is_some_and(|new| new.scored_seeds < old.scored_seeds));
    let broken = new.iter().filter(|(name, _)| old.get(*name).is_none_or(|pair| pair.error.is_none()));
    let broken = broken.filter_map(|(_, pair)| pair.error).collect_vec();
    let fall = |why: String| {
        let [before, after] = [before, after].map(Option::unwrap_or_default);
        Some(format!("{metric} went from {before:.4} to {after:.4} over {} episodes ({why})", pairs.len()))
    };
    let (result, failure) = match (broken.first(), gone, fewer_seeds) {
        (Some(error), ..) => {
            ("failed", Some(format!("it fails on {} of {} episodes; on the first: {error}", broken.len(), new.len())))
        }
        _ if new.is_empty() => ("vanished", Some("the method has vanished".into())),
        (_, Some((episodes, first)), _) => ("vanished", Some(format!("{episodes} have vanished, such as {first}"))),
        (.., Some((episodes, first))) => {
            ("vanished", Some(format!("{episodes} have scores for fewer seeds than before, such as {first}")))
        }
        _ if shift.is_drop => {
            ("regressed", fall(if shift.p < 0.001 { "p < 0.001".into() } else { format!("p = {:.3}", shift.p) }))
        }
        _ if shift.has_fallen && !shift.is_testable => {
            ("regressed", fall("too few differ to rule out a regression".into()))
        }
        _ if old.is_empty() => ("new", None),
        _ if pairs.is_empty() => ("no scores", None),
        _ if shift.is_gain => ("improved", None),
        _ => (if shift.is_testable { "ok" } else { "too few pairs" }, None),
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
    let is_skipped = failure.is_none() && (pairs.is_empty() || !(shift.is_testable || shift.is_gain));
    let (group, method) = (format!("{}, {}", row.dataset, row.series.setting), row.series.method.clone());
    Check { group, method, result, is_skipped, failure, cells }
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
