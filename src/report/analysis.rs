//! Scores as paired samples. A pair is an episode, averaged over seeds.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use itertools::{EitherOrBoth, Itertools};

use crate::evaluate::bootstrap::{self, Estimate};
use crate::evaluate::{effect_size, holm, mean, wilcoxon};
use crate::formats::scores::{EpisodeName, Metric, Score, ScoreTable, SeriesName};

pub const SIGNIFICANCE: f64 = 0.05;

/// The family of each project that has one.
type Families = HashMap<String, String>;

pub struct Scores {
    table: ScoreTable,
    families: Families,
}

impl Scores {
    pub fn new(table: ScoreTable, families: Families) -> Self {
        Self { table, families }
    }

    /// The episodes that all the methods were scored on, leaving aside a method that was scored on none.
    pub fn arena(&self, setting: impl ToString, dataset: Option<&str>, methods: &[String]) -> Arena<'_> {
        let setting = setting.to_string();
        let of_method = |method: &String| -> BTreeSet<&EpisodeName> {
            let series = SeriesName { setting: setting.clone(), method: method.clone() };
            self.table.episodes(&series, dataset).map(|(name, _)| name).collect()
        };
        let episodes = methods.iter().map(of_method).filter(|episodes| !episodes.is_empty()).reduce(|a, b| &a & &b);
        Arena { scores: self, episodes: episodes.unwrap_or_default(), setting, dataset: dataset.map(String::from) }
    }
}

/// The episodes on which some methods are compared.
pub struct Arena<'a> {
    scores: &'a Scores,
    setting: String,
    dataset: Option<String>,
    pub episodes: BTreeSet<&'a EpisodeName>,
}

impl<'a> Arena<'a> {
    pub fn series(&self, method: &str, value: impl Fn(&Score) -> Option<f64>) -> Series<'a> {
        let series = SeriesName { setting: self.setting.clone(), method: method.into() };
        let episodes = self.scores.table.episodes(&series, self.dataset.as_deref());
        // Both lists are sorted.
        let joined = episodes.merge_join_by(&self.episodes, |(name, _), shared| name.cmp(shared));
        let averaged = joined
            .filter_map(EitherOrBoth::both)
            .filter_map(|((name, seeds), _)| Some((name, mean(seeds.filter_map(|score| value(&score)))?)));
        Series { values: averaged.collect(), families: &self.scores.families }
    }

    pub fn metric(&self, method: &str, metric: Metric) -> Series<'a> {
        self.series(method, |row| row.get(metric))
    }

    pub fn apfd(&self, method: &str) -> Series<'a> {
        self.metric(method, Metric::Apfd)
    }

    /// Whether a test has failed once tests have run for that long.
    pub fn fails_within(&self, method: &str, seconds: f64) -> Series<'a> {
        self.series(method, |row| Some(f64::from(row.get(Metric::FirstFailureSeconds)? <= seconds)))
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

/// One method's value for each episode.
#[derive(Clone)]
pub struct Series<'a> {
    values: BTreeMap<&'a EpisodeName, f64>,
    families: &'a Families,
}

impl<'a> Series<'a> {
    pub fn values(&self) -> Vec<f64> {
        self.values.values().copied().collect()
    }

    pub fn mean(&self) -> Option<f64> {
        mean(self.values())
    }

    /// Versions of one code base are resampled together.
    pub fn estimate(&self) -> Option<Estimate> {
        bootstrap::estimate(self.with_families())
    }

    pub fn by_family(&self) -> BTreeMap<&'a str, f64> {
        let grouped = self.with_families().into_group_map();
        grouped.into_iter().filter_map(|(family, values)| Some((family, mean(values)?))).collect()
    }

    fn with_families(&self) -> impl Iterator<Item = (&'a str, f64)> {
        let family = |name: &'a EpisodeName| self.families.get(&name.project).unwrap_or(&name.project).as_str();
        self.values.iter().map(move |(name, &value)| (family(name), value))
    }

    pub fn percent(&self) -> Option<Estimate> {
        self.estimate().map(|estimate| estimate.scaled(100.0))
    }

    pub fn map(&self, convert: impl Fn(f64) -> f64) -> Self {
        self.derived(|_, value| Some(convert(value)))
    }

    pub fn of_episodes(&self, keep: impl Fn(&EpisodeName) -> bool) -> Self {
        self.derived(|name, value| keep(name).then_some(value))
    }

    pub fn minus(&self, other: &Self) -> Self {
        self.derived(|name, value| Some(value - other.values.get(name)?))
    }

    fn derived(&self, new: impl Fn(&EpisodeName, f64) -> Option<f64>) -> Self {
        Self {
            values: self.values.iter().filter_map(|(&name, &value)| Some((name, new(name, value)?))).collect(),
            ..*self
        }
    }
}

/// One series against another, on the episodes that both have.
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
            ours.values.iter().filter_map(|(name, value)| Some((value, theirs.values.get(name)?))).unzip();
        let test = wilcoxon::test(a.iter().copied().zip(b.iter().copied()));
        Some(Self { pairs: a.len(), difference, p_holm: test.p, test, a12: effect_size::a12(&a, &b) })
    }

    /// The p-value takes one project's episodes for independent, so the interval over projects must agree.
    /// The test must also lean the same way as the mean, which a few large differences can turn.
    pub fn wins(&self) -> bool {
        self.p_holm < SIGNIFICANCE
            && self.test.favours_first
            && self.difference.interval.is_some_and(|(low, _)| low > 0.0)
    }

    pub fn result(&self) -> &'static str {
        let loses = self.p_holm < SIGNIFICANCE
            && !self.test.favours_first
            && self.difference.interval.is_some_and(|(_, high)| high < 0.0);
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

    fn row(method: &str, project: usize, episode: usize, apfd: f64) -> String {
        format!("d,blind,{project},{episode},{method},{apfd}")
    }

    /// Each row has a seed of its own.
    fn table(rows: impl IntoIterator<Item = String>) -> ScoreTable {
        let rows = rows.into_iter().enumerate().map(|(seed, row)| format!("{row},{seed}\n")).join("");
        let scratch = crate::support::scratch::Scratch::new();
        let path = scratch.write("scores.csv", format!("dataset,setting,project,episode,method,apfd,seed\n{rows}"));
        ScoreTable::read(&path, &["apfd"], &[]).unwrap()
    }

    /// Method `a` against `b`, on 100 episodes of each of five projects.
    fn compared(gain: impl Fn(usize, usize) -> f64, families: Families) -> Comparison {
        let rows = (0..5)
            .cartesian_product(0..100)
            .flat_map(|(p, at)| [row("a", p, at, 0.5 + gain(p, at)), row("b", p, at, 0.5)]);
        let scores = Scores::new(table(rows), families);
        let arena = scores.arena("blind", None, &["a".into(), "b".into()]);
        let comparison = Comparison::family(&[(arena.apfd("a"), arena.apfd("b"))]).remove(0).unwrap();
        assert!(comparison.p_holm < 1e-6);
        comparison
    }

    #[test]
    fn a_small_p_is_a_win_only_across_projects() {
        assert_eq!(compared(|_, _| 0.1, Families::new()).result(), "win");
        assert_eq!(compared(|_, _| -0.1, Families::new()).result(), "loss");
        assert_eq!(compared(|project, _| if project < 2 { 0.3 } else { 0.0 }, Families::new()).result(), "unclear");
        assert_eq!(
            compared(|_, _| 0.1, (0..5).map(|version| (version.to_string(), "one".into())).collect()).result(),
            "unclear"
        );
    }

    #[test]
    fn a_higher_mean_is_no_win_when_the_test_leans_the_other_way() {
        let comparison = compared(|_, episode| if episode < 10 { 0.4 } else { -0.001 }, Families::new());
        assert!(comparison.difference.interval.unwrap().0 > 0.0);
        assert_eq!(comparison.result(), "unclear");
    }

    #[test]
    fn methods_meet_only_on_shared_episodes() {
        let rows = [row("a", 0, 0, 0.2), row("a", 0, 0, 0.4), row("a", 1, 0, 1.0), row("b", 0, 0, 0.5)];
        let scores = Scores::new(table(rows), Families::new());
        let arena = scores.arena("blind", None, &["a".into(), "b".into(), "not applicable".into()]);
        assert!((arena.apfd("a").mean().unwrap() - 0.3).abs() < 1e-12);
    }
}
