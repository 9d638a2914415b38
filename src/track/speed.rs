//! Ranking time as a ratio to a reference from the same run, so that the machine's own speed cancels.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use itertools::Itertools;

use super::check::RowCheck;
use crate::evaluate::{mean, median};
use crate::formats::scores::{Metric, ScoreTable};
use crate::formats::speeds::{self, Speed};
use crate::report::Cell;
use crate::support::{files, names};

/// A shorter ranking is mostly the noise of the clock and the caches.
pub const SHORTEST_SECONDS: f64 = 0.002;

pub struct SpeedRule {
    pub most_slowdown: f64,
    /// A method to use as the reference, in place of the fixed piece of work that `speed.csv` times.
    pub reference: Option<String>,
}

impl SpeedRule {
    /// The column of the scores that it needs.
    pub fn column(&self) -> Option<&'static str> {
        self.reference.as_ref().map(|_| Metric::RankSeconds.name())
    }

    pub fn in_words(&self) -> String {
        format!(
            "Old and new are ranking times as multiples of {} in the same run. A row is slower above a factor of {}, \
             unless a ranking takes under {} ms.",
            self.reference.as_ref().map_or("a fixed piece of work".into(), |method| format!("{method}'s")),
            self.most_slowdown,
            1e3 * SHORTEST_SECONDS
        )
    }
}

#[derive(Clone, Copy)]
pub struct Timing {
    pub seconds: f64,
    pub ratio: f64,
}

/// By setting and method, then by subject: the median over seeds.
pub type Timings = BTreeMap<(String, String), BTreeMap<String, Timing>>;

pub fn timings(speeds: &[Speed]) -> Timings {
    let mut timings = Timings::new();
    for ((setting, method, subject), seeds) in
        speeds.iter().into_group_map_by(|speed| (&speed.setting, &speed.method, &speed.subject))
    {
        let over_seeds = |of: fn(&&Speed) -> f64| median(seeds.iter().map(of)).unwrap_or(f64::NAN);
        let timing = Timing {
            seconds: over_seeds(|speed| speed.rank_seconds),
            ratio: over_seeds(|speed| speed.rank_seconds / speed.reference_seconds),
        };
        timings.entry((setting.clone(), method.clone())).or_default().insert(subject.clone(), timing);
    }
    timings
}

/// The `speed.csv` of the same run. A scores file of another name may be from any run, and so has none.
pub fn file_beside(scores: &Path) -> Option<PathBuf> {
    Some(scores.with_file_name(speeds::FILE)).filter(|path| files::plain_name(scores) == "scores.csv" && path.is_file())
}

/// The tables' second metric is that of [`SpeedRule::column`], if it names one.
pub(super) fn compare(
    [old, new]: [&ScoreTable; 2],
    rule: &SpeedRule,
    notes: &mut Vec<String>,
) -> Result<Vec<RowCheck>> {
    let (before, after) = match (&rule.reference, file_beside(&old.path).zip(file_beside(&new.path))) {
        (Some(method), _) => (against_method(old, method)?, against_method(new, method)?),
        (None, Some((old, new))) => (speeds::read(&old)?, speeds::read(&new)?),
        (None, None) => {
            notes.push(format!(
                "Speed is not gated: that needs a {} beside both runs' scores, or --reference.",
                speeds::FILE
            ));
            return Ok(Vec::new());
        }
    };
    let (before, after) = (timings(&before), timings(&after));
    let check = |(row, old): (&(String, String), &BTreeMap<String, Timing>)| {
        let (group, method) = row.clone();
        let pairs = old.iter().filter_map(|(subject, old)| Some((old, after.get(row)?.get(subject)?))).collect_vec();
        if pairs.len() < old.len() {
            let failure =
                format!("its ranking times have vanished on {} of {} subjects", old.len() - pairs.len(), old.len());
            let cells = ["Old", "New", "Factor"].map(|heading| (heading, Cell::Empty)).into();
            return Some(RowCheck {
                group,
                method,
                result: "vanished",
                failure: Some(failure),
                is_skipped: false,
                cells,
            });
        }
        let (old, new) = (mean(pairs.iter().map(|(old, _)| old.ratio))?, mean(pairs.iter().map(|(_, new)| new.ratio))?);
        let (factor, is_skipped) = (new / old, mean(pairs.iter().map(|(_, new)| new.seconds))? < SHORTEST_SECONDS);
        let failure =
            (!is_skipped && factor > rule.most_slowdown).then(|| format!("ranking takes {factor:.2} times as long"));
        let result = match (&failure, is_skipped) {
            (Some(_), _) => "slower",
            (_, true) => "too quick to time",
            _ => "ok",
        };
        let shown = Some(factor).filter(|factor| factor.is_finite());
        let cells =
            vec![("Old", Cell::Number(old, 2)), ("New", Cell::Number(new, 2)), ("Factor", Cell::number(shown, 2))];
        Some(RowCheck { group, method, result, failure, is_skipped, cells })
    };
    Ok(before.iter().filter_map(check).collect())
}

fn against_method(table: &ScoreTable, reference: &str) -> Result<Vec<Speed>> {
    let mut seconds = BTreeMap::new();
    for series in table.series() {
        let timed = table.scores(series).filter(|score| score.error.is_none());
        for (project, times) in timed.filter_map(|score| Some((&score.name.project, score.value(1)?))).into_group_map()
        {
            seconds.extend(mean(times).map(|mean| ((&series.setting, project, series.method.as_str()), mean)));
        }
    }
    if !seconds.keys().any(|&(_, _, method)| method == reference) {
        return Err(names::unknown("timed method", reference, seconds.keys().map(|&(_, _, method)| method)))
            .with_context(|| table.path.display().to_string());
    }
    // By subject, the reference's time in any setting, for the settings in which it does not run.
    let of_reference: BTreeMap<_, _> = seconds
        .iter()
        .filter_map(|(&(_, subject, method), time)| (method == reference).then_some((subject, time)))
        .collect();
    let speed = |(&(setting, subject, method), &rank_seconds): (&(&String, &String, &str), &f64)| {
        let reference_seconds = *seconds
            .get(&(setting, subject, reference))
            .or_else(|| of_reference.get(subject).copied())
            .filter(|&&time| time > 0.0 && method != reference)?;
        Some(Speed {
            setting: setting.clone(),
            subject: subject.clone(),
            method: method.into(),
            seed: String::new(),
            rank_seconds,
            reference_seconds,
        })
    };
    Ok(seconds.iter().filter_map(speed).collect())
}
