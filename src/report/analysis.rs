//! Scores as paired samples. A pair is an episode, averaged over seeds.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use crate::evaluate::bootstrap::{self, Estimate};
use crate::evaluate::{effect_size, holm, mean, wilcoxon};
use crate::formats::scores::{EpisodeName, Metric, Row};

pub const SIGNIFICANCE: f64 = 0.05;

/// Rows by setting, method and episode.
pub struct Scores(BTreeMap<(String, String), BTreeMap<EpisodeName, Vec<Row>>>);

impl Scores {
    pub fn new(rows: Vec<Row>) -> Self {
        let mut scores: BTreeMap<_, BTreeMap<_, Vec<Row>>> = BTreeMap::new();
        for row in rows {
            scores
                .entry((row.setting.clone(), row.method.clone()))
                .or_default()
                .entry(row.name.clone())
                .or_default()
                .push(row);
        }
        Self(scores)
    }

    /// The episodes that all the methods were scored on, leaving aside a method that was scored on none.
    pub fn arena(&self, setting: impl ToString, dataset: Option<&str>, methods: &[String]) -> Arena<'_> {
        let setting = setting.to_string();
        let of_method = |method: &String| -> BTreeSet<&EpisodeName> {
            let episodes = self.0.get(&(setting.clone(), method.clone())).into_iter().flat_map(BTreeMap::keys);
            episodes.filter(|name| dataset.is_none_or(|dataset| dataset == name.dataset)).collect()
        };
        let episodes = methods.iter().map(of_method).filter(|episodes| !episodes.is_empty()).reduce(|a, b| &a & &b);
        Arena { scores: self, episodes: episodes.unwrap_or_default(), setting }
    }
}

pub struct Arena<'a> {
    scores: &'a Scores,
    setting: String,
    pub episodes: BTreeSet<&'a EpisodeName>,
}

impl<'a> Arena<'a> {
    pub fn series(&self, method: &str, value: impl Fn(&Row) -> Option<f64>) -> Series<'a> {
        let rows = self.scores.0.get(&(self.setting.clone(), method.into()));
        let averaged = |&name: &&'a EpisodeName| Some((name, mean(rows?.get(name)?.iter().filter_map(&value))?));
        Series(self.episodes.iter().filter_map(averaged).collect())
    }

    pub fn metric(&self, method: &str, metric: Metric) -> Series<'a> {
        self.series(method, |row| row.get(metric))
    }

    pub fn apfd(&self, method: &str) -> Series<'a> {
        self.metric(method, Metric::Apfd)
    }

    /// Ranking time plus test time up to the first failure.
    pub fn cost(&self, method: &str) -> Series<'a> {
        self.series(method, |row| Some(row.get(Metric::RankSeconds)? + row.get(Metric::FirstFailureSeconds)?))
    }

    pub fn best<'m>(&self, methods: &'m [String]) -> Option<&'m String> {
        let scored = methods.iter().filter_map(|method| Some((method, self.apfd(method).mean()?)));
        scored.max_by(|a, b| a.1.total_cmp(&b.1)).map(|best| best.0)
    }
}

#[derive(Clone)]
pub struct Series<'a>(pub BTreeMap<&'a EpisodeName, f64>);

impl Series<'_> {
    pub fn values(&self) -> Vec<f64> {
        self.0.values().copied().collect()
    }

    pub fn mean(&self) -> Option<f64> {
        mean(self.0.values().copied())
    }

    pub fn estimate(&self) -> Option<Estimate> {
        bootstrap::estimate(self.0.iter().map(|(name, &value)| (name.project.as_str(), value)))
    }

    pub fn percent(&self) -> Option<Estimate> {
        self.estimate().map(|estimate| estimate.scaled(100.0))
    }

    pub fn map(&self, convert: impl Fn(f64) -> f64) -> Self {
        Self(self.0.iter().map(|(&name, &value)| (name, convert(value))).collect())
    }

    pub fn of_projects(&self, keep: impl Fn(&str) -> bool) -> Self {
        Self(self.0.iter().filter(|(name, _)| keep(&name.project)).map(|(&name, &value)| (name, value)).collect())
    }

    pub fn minus(&self, other: &Self) -> Self {
        Self(self.0.iter().filter_map(|(&name, value)| Some((name, value - other.0.get(name)?))).collect())
    }
}

#[derive(Clone, Debug)]
pub struct Comparison {
    pub pairs: usize,
    pub difference: Estimate,
    pub test: wilcoxon::SignedRank,
    pub p_holm: f64,
    pub a12: f64,
}

impl Comparison {
    /// One table's comparisons, Holm-corrected together. Two series with no episode in common give `None`.
    pub fn family(pairs: &[(Series, Series)]) -> Vec<Option<Self>> {
        let mut family = pairs.iter().map(|(ours, theirs)| Self::new(ours, theirs)).collect_vec();
        let adjusted = holm::adjust(&family.iter().flatten().map(|comparison| comparison.test.p).collect_vec());
        family.iter_mut().flatten().zip(adjusted).for_each(|(comparison, p)| comparison.p_holm = p);
        family
    }

    fn new(ours: &Series, theirs: &Series) -> Option<Self> {
        let difference = ours.minus(theirs).estimate()?;
        let (a, b): (Vec<f64>, Vec<f64>) =
            ours.0.iter().filter_map(|(name, value)| Some((value, theirs.0.get(name)?))).unzip();
        let test = wilcoxon::test(a.iter().copied().zip(b.iter().copied()));
        Some(Self { pairs: a.len(), difference, p_holm: test.p, test, a12: effect_size::a12(&a, &b) })
    }

    /// The p-value takes one project's episodes for independent, so the interval over projects must agree.
    pub fn wins(&self) -> bool {
        self.p_holm < SIGNIFICANCE && self.difference.interval.is_some_and(|(low, _)| low > 0.0)
    }

    pub fn result(&self) -> &'static str {
        let loses = self.p_holm < SIGNIFICANCE && self.difference.interval.is_some_and(|(_, high)| high < 0.0);
        match (self.wins(), loses) {
            (true, _) => "win",
            (_, true) => "loss",
            _ => "unclear",
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn row(method: &str, project: usize, episode: usize, apfd: f64) -> Row {
        let name = EpisodeName { dataset: "d".into(), project: project.to_string(), episode: episode.to_string() };
        Row { setting: "blind".into(), method: method.into(), name, seed: String::new(), values: vec![Some(apfd)] }
    }

    #[test]
    fn one_projects_gain_is_no_win_however_small_the_p() {
        let gain = |project| if project == 0 { 0.3 } else { -0.01 };
        let cells =
            [(0, 100), (1, 5), (2, 5)].into_iter().flat_map(|(project, count)| (0..count).map(move |at| (project, at)));
        let scores =
            Scores::new(cells.flat_map(|(p, at)| [row("a", p, at, 0.5 + gain(p)), row("b", p, at, 0.5)]).collect());
        let arena = scores.arena("blind", None, &["a".into(), "b".into()]);
        let comparison = Comparison::family(&[(arena.apfd("a"), arena.apfd("b"))]).remove(0).unwrap();
        assert!(comparison.p_holm < 1e-10);
        assert_eq!(comparison.result(), "unclear");
    }

    #[test]
    fn methods_meet_only_on_shared_episodes() {
        let scores =
            Scores::new(vec![row("a", 0, 0, 0.2), row("a", 0, 0, 0.4), row("a", 1, 0, 1.0), row("b", 0, 0, 0.5)]);
        let arena = scores.arena("blind", None, &["a".into(), "b".into(), "not applicable".into()]);
        assert!((arena.apfd("a").mean().unwrap() - 0.3).abs() < 1e-12);
    }
}
