//! How one row's scores differ between the baseline and the new run, and whether that fails the gate.

use itertools::Itertools;

use super::check::RowCheck;
use super::episode_means::{EpisodeMean, RowName};
use crate::evaluate::mean;
use crate::evaluate::regression::ScoreShift;
use crate::formats::scores::EpisodeName;
use crate::report::Cell;

/// How many episodes have some problem, with the first as an example.
struct AffectedEpisodes<Example> {
    count: usize,
    first: Example,
}

fn count_in<Example>(affected: &mut Option<AffectedEpisodes<Example>>, example: Example) {
    affected.get_or_insert(AffectedEpisodes { count: 0, first: example }).count += 1;
}

#[derive(Default)]
pub struct ScoreChange<'a> {
    old_episodes: usize,
    new_episodes: usize,
    /// The number of episodes that have a score in both runs. The means are over these.
    pairs: usize,
    old_mean: Option<f64>,
    new_mean: Option<f64>,
    vanished: Option<AffectedEpisodes<&'a EpisodeName>>,
    with_fewer_seeds: Option<AffectedEpisodes<&'a EpisodeName>>,
    /// Failures that the baseline does not excuse. The example is an error message.
    newly_failed: Option<AffectedEpisodes<&'a str>>,
    /// Episodes that have a score in the new run alone.
    pub added: usize,
    /// Episodes on which the method fails in the new run.
    pub failed: usize,
}

impl<'a> ScoreChange<'a> {
    /// Also returns the new score less the old, for each episode that has both. Both lists must be sorted by episode.
    pub fn between(old: &[EpisodeMean<'a>], new: &[EpisodeMean<'a>], excuses_old_failures: bool) -> (Self, Vec<f64>) {
        let mut change = Self { old_episodes: old.len(), new_episodes: new.len(), ..Self::default() };
        let mut pairs = Vec::new();
        for episode in old.iter().merge_join_by(new, |old, new| old.name.cmp(new.name)) {
            let (old, new) = episode.left_and_right();
            let (old_value, new_value) = (old.and_then(|old| old.value), new.and_then(|new| new.value));
            pairs.extend(old_value.zip(new_value));
            change.added += usize::from(old_value.is_none() && new_value.is_some());
            if let Some(old) = old {
                if new.is_none() || (old_value.is_some() && new_value.is_none()) {
                    count_in(&mut change.vanished, old.name);
                }
                if new.is_some_and(|new| new.scored_seeds < old.scored_seeds) {
                    count_in(&mut change.with_fewer_seeds, old.name);
                }
            }
            if let Some(error) = new.and_then(|new| new.error) {
                change.failed += 1;
                if !(excuses_old_failures && old.is_some_and(|old| old.error.is_some())) {
                    count_in(&mut change.newly_failed, error);
                }
            }
        }
        change.pairs = pairs.len();
        change.old_mean = mean(pairs.iter().map(|&(old, _)| old));
        change.new_mean = mean(pairs.iter().map(|&(_, new)| new));
        (change, pairs.into_iter().map(|(old, new)| new - old).collect())
    }

    pub fn check(&self, row: &RowName, shift: ScoreShift, metric: &str) -> RowCheck {
        let (result, failure) = match self.failure(shift, metric) {
            Some((result, why)) => (result, Some(why)),
            None if self.old_episodes == 0 => ("new", None),
            None if self.pairs == 0 => ("no scores", None),
            None if shift.is_gain => ("improved", None),
            None if shift.is_testable => ("ok", None),
            None => ("too few pairs", None),
        };
        // Adding zero turns a negative zero, which would print with its sign, into zero.
        let change = self.new_mean.zip(self.old_mean).map(|(new, old)| ((new - old) * 1e4).round() / 1e4 + 0.0);
        let cells = vec![
            ("Pairs", Cell::count(self.pairs)),
            ("Old", Cell::number(self.old_mean, 4)),
            ("New", Cell::number(self.new_mean, 4)),
            ("Change", Cell::number(change, 4)),
            ("p (Holm)", if self.pairs == 0 { Cell::Empty } else { Cell::P(shift.p) }),
        ];
        let is_skipped = failure.is_none() && (self.pairs == 0 || !(shift.is_testable || shift.is_gain));
        let (group, method) = (format!("{}, {}", row.dataset, row.series.setting), row.series.method.clone());
        RowCheck { group, method, result, is_skipped, failure, cells }
    }

    /// The result and the reason for it, if the row fails the gate.
    fn failure(&self, shift: ScoreShift, metric: &str) -> Option<(&'static str, String)> {
        let vanished = |AffectedEpisodes { count, first }: &AffectedEpisodes<&EpisodeName>, what: &str| {
            let (all, EpisodeName { project, episode, .. }) = (self.old_episodes, first);
            ("vanished", format!("{count} of {all} episodes have {what}, such as {episode} of {project}"))
        };
        let regressed = |why: &str| {
            let [old, new] = [self.old_mean, self.new_mean].map(Option::unwrap_or_default);
            ("regressed", format!("{metric} went from {old:.4} to {new:.4} over {} episodes ({why})", self.pairs))
        };
        if let Some(AffectedEpisodes { count, first }) = &self.newly_failed {
            Some(("failed", format!("it fails on {count} of {} episodes; on the first: {first}", self.new_episodes)))
        } else if self.new_episodes == 0 {
            Some(("vanished", "the method has vanished".into()))
        } else if let Some(episodes) = &self.vanished {
            Some(vanished(episodes, "vanished"))
        } else if let Some(episodes) = &self.with_fewer_seeds {
            Some(vanished(episodes, "scores for fewer seeds than before"))
        } else if shift.is_drop {
            Some(regressed(&if shift.p < 0.001 { "p < 0.001".into() } else { format!("p = {:.3}", shift.p) }))
        } else {
            (shift.has_fallen && !shift.is_testable).then(|| regressed("too few differ to rule out a regression"))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn episodes_are_paired_by_name_and_those_of_one_run_alone_are_counted() {
        let names = ["a", "b", "c", "d"].map(|episode| EpisodeName { episode: episode.into(), ..Default::default() });
        let scored =
            |at: usize, value, error| EpisodeMean { name: &names[at], value: Some(value), scored_seeds: 1, error };
        let old = [scored(0, 0.5, None), scored(1, 0.25, None), scored(3, 0.0, Some("crash"))];
        let new = [scored(1, 0.75, None), scored(2, 1.0, None), scored(3, 0.0, Some("crash"))];

        let (change, differences) = ScoreChange::between(&old, &new, true);
        assert_eq!(differences, [0.5, 0.0]);
        assert_eq!((change.old_mean, change.new_mean, change.added, change.failed), (Some(0.125), Some(0.375), 1, 1));
        assert_eq!(change.vanished.map(|vanished| (vanished.count, vanished.first)), Some((1, &names[0])));
        assert!(change.newly_failed.is_none());

        let (change, _) = ScoreChange::between(&old, &new, false);
        assert_eq!(change.newly_failed.map(|failed| (failed.count, failed.first)), Some((1, "crash")));
    }
}
