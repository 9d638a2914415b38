//! Scores as paired samples. A pair is an episode, averaged over seeds.

use std::cmp::Ordering;
use std::collections::{BTreeMap, HashMap};

use itertools::{EitherOrBoth, Itertools};

use super::episode_clusters;
use super::table::{Cell, OVER_EPISODES_P, TableRow};
use crate::episode::Setting;
use crate::evaluate::bootstrap::{self, Estimate, Resampled};
use crate::evaluate::{effect_size, holm, mean, wilcoxon};
use crate::formats::scores::{Better, EpisodeName, Metric, Score, ScoreTable, SeriesName};

pub const SIGNIFICANCE: f64 = 0.05;

/// The family of each project that has one.
pub type Families = HashMap<String, String>;

pub struct PairedScores {
    table: ScoreTable,
    families: Families,
}

impl PairedScores {
    pub fn new(table: ScoreTable, families: Families) -> Self {
        Self { table, families }
    }

    /// The episodes on which all the methods were scored. A method that has no scores at all is ignored.
    pub fn shared_episodes(
        &self,
        setting: impl ToString,
        dataset: Option<&str>,
        methods: &[String],
    ) -> SharedEpisodes<'_> {
        let setting = setting.to_string();
        let of_method = |method: &String| {
            let series = SeriesName { setting: setting.clone(), method: method.clone() };
            self.table.episodes(&series, dataset).map(|(name, _)| name).collect_vec()
        };
        let scored = methods.iter().map(of_method).filter(|episodes| !episodes.is_empty());
        let episodes = scored.reduce(intersection).unwrap_or_default();
        SharedEpisodes { scores: self, episodes, setting, dataset: dataset.map(String::from) }
    }
}

/// The order of every list of episodes here. A table keeps each name once, so equal names need not be read.
fn by_name(a: &EpisodeName, b: &EpisodeName) -> Ordering {
    if std::ptr::eq(a, b) { Ordering::Equal } else { a.cmp(b) }
}

fn intersection<'a>(a: Vec<&'a EpisodeName>, b: Vec<&'a EpisodeName>) -> Vec<&'a EpisodeName> {
    let joined = a.into_iter().merge_join_by(b, |a, b| by_name(a, b));
    joined.filter_map(EitherOrBoth::both).map(|(name, _)| name).collect()
}

/// The episodes on which some methods are compared.
pub struct SharedEpisodes<'a> {
    scores: &'a PairedScores,
    setting: String,
    dataset: Option<String>,
    /// Sorted.
    pub episodes: Vec<&'a EpisodeName>,
}

impl<'a> SharedEpisodes<'a> {
    pub fn datasets(&self) -> Vec<&'a str> {
        self.episodes.iter().map(|&name| name.dataset.as_str()).dedup().collect()
    }

    /// For each episode, the mean of `value` over the method's seeds.
    pub fn series(&self, method: &str, value: impl Fn(&Score) -> Option<f64>) -> EpisodeValues<'a> {
        self.means(method, &value)
    }

    /// Not generic, so that it is compiled once.
    fn means(&self, method: &str, value: &dyn Fn(&Score) -> Option<f64>) -> EpisodeValues<'a> {
        let averaged = self.scores_of(method).filter_map(|(name, seeds)| {
            let mut seeds = seeds.peekable();
            let row = seeds.peek()?.position;
            Some(EpisodeValue { name, row, value: mean(seeds.filter_map(|score| value(&score)))? })
        });
        let are_builds = Setting::try_from(self.setting.clone()).is_ok_and(|setting| setting.orders_builds());
        EpisodeValues { values: averaged.collect(), families: &self.scores.families, are_builds, is_per_project: false }
    }

    /// The value under every seed, for a quantile, which the means over seeds would understate.
    pub fn every_value(&self, method: &str, metric: Metric) -> Vec<f64> {
        self.scores_of(method).flat_map(|(_, seeds)| seeds).filter_map(|score| score.get(metric)).collect()
    }

    fn scores_of(&self, method: &str) -> impl Iterator<Item = (&'a EpisodeName, impl Iterator<Item = Score<'a>>)> {
        let series = SeriesName { setting: self.setting.clone(), method: method.into() };
        let episodes = self.scores.table.episodes(&series, self.dataset.as_deref());
        let joined = episodes.merge_join_by(&self.episodes, |(name, _), shared| by_name(name, shared));
        joined.filter_map(EitherOrBoth::both).map(|(scores, _)| scores)
    }

    pub fn metric(&self, method: &str, metric: Metric) -> EpisodeValues<'a> {
        self.column(method, Some(metric), |row| row.get(metric))
    }

    /// As [`Self::series`], for a column that may hold one of our metrics.
    pub fn column(
        &self,
        method: &str,
        metric: Option<Metric>,
        value: impl Fn(&Score) -> Option<f64>,
    ) -> EpisodeValues<'a> {
        let is_of_order = matches!(metric, Some(Metric::MutationScore | Metric::RankSeconds));
        let is_per_project = is_of_order && self.setting == Setting::Blind.to_string();
        EpisodeValues { is_per_project, ..self.means(method, &value) }
    }

    pub fn apfd(&self, method: &str) -> EpisodeValues<'a> {
        self.metric(method, Metric::Apfd)
    }

    /// Whether a test has failed once tests have run for that long.
    pub fn fails_within(&self, method: &str, seconds: f64) -> EpisodeValues<'a> {
        self.series(method, |row| Some(f64::from(row.get(Metric::FirstFailureSeconds)? <= seconds)))
    }

    /// Ranking time plus test time up to the first failure.
    pub fn cost(&self, method: &str) -> EpisodeValues<'a> {
        self.series(method, |row| Some(row.get(Metric::RankSeconds)? + row.get(Metric::FirstFailureSeconds)?))
    }

    /// The method with the best mean.
    pub fn best<'m>(&self, methods: &'m [String], metric: Metric) -> Option<&'m String> {
        let scored =
            methods.iter().filter_map(|method| Some((method, metric.sign() * self.metric(method, metric).mean()?)));
        scored.max_by(|(_, a), (_, b)| a.total_cmp(b)).map(|(method, _)| method)
    }
}

#[derive(Clone, Copy)]
struct EpisodeValue<'a> {
    name: &'a EpisodeName,
    /// The position of one of its rows in the scores.
    row: u32,
    value: f64,
}

/// One method's value for each episode.
#[derive(Clone)]
pub struct EpisodeValues<'a> {
    /// Sorted by episode.
    values: Vec<EpisodeValue<'a>>,
    families: &'a Families,
    are_builds: bool,
    /// They measure a blind order itself, which all of a project's episodes share.
    is_per_project: bool,
}

impl<'a> EpisodeValues<'a> {
    pub fn values(&self) -> Vec<f64> {
        self.values.iter().map(|episode| episode.value).collect()
    }

    pub fn mean(&self) -> Option<f64> {
        mean(self.values())
    }

    pub fn by_episode(&self) -> impl Iterator<Item = (&'a EpisodeName, f64)> {
        self.values.iter().map(|episode| (episode.name, episode.value))
    }

    pub fn has_episodes_of(&self, other: &Self) -> bool {
        self.values.len() == other.values.len() && self.paired_with(other).count() == self.values.len()
    }

    pub fn estimate(&self) -> Option<Estimate> {
        self.resampled().as_ref().map(Resampled::estimate)
    }

    /// Resamples families or, if they are too few, the changes or blocks of builds in them.
    pub fn resampled(&self) -> Option<Resampled> {
        if self.is_per_project {
            return self.resampled_over_families();
        }
        let clusters = if self.are_builds {
            episode_clusters::of_builds(&self.values.iter().map(|episode| (episode.name, episode.row)).collect_vec())
        } else {
            self.values.iter().map(|episode| episode_clusters::of_fault(episode.name)).collect()
        };
        let clustered = self.with_families().zip(clusters).map(|((family, value), cluster)| (family, cluster, value));
        bootstrap::clustered_resamples(&clustered.collect_vec())
    }

    /// For a value that all of a project's episodes share, such as the mutation score of a blind order. Resampling
    /// those episodes would say nothing, so too few families give no interval.
    pub fn estimate_over_families(&self) -> Option<Estimate> {
        self.resampled_over_families().as_ref().map(Resampled::estimate)
    }

    fn resampled_over_families(&self) -> Option<Resampled> {
        let by_family = self.with_families().map(|(family, value)| (family, (), value));
        bootstrap::clustered_resamples(&by_family.collect_vec())
    }

    pub fn by_family(&self) -> BTreeMap<&'a str, f64> {
        let grouped = self.with_families().into_group_map();
        grouped.into_iter().filter_map(|(family, values)| Some((family, mean(values)?))).collect()
    }

    fn with_families(&self) -> impl Iterator<Item = (&'a str, f64)> {
        let family = |name: &'a EpisodeName| self.families.get(&name.project).unwrap_or(&name.project).as_str();
        self.values.iter().map(move |episode| (family(episode.name), episode.value))
    }

    pub fn percent(&self) -> Option<Estimate> {
        self.estimate().map(|estimate| estimate.scaled(100.0))
    }

    /// The estimate in the units in which a report shows the metric.
    pub fn shown_as(&self, metric: Metric) -> Option<Estimate> {
        self.estimate().map(|estimate| estimate.scaled(metric.factor()))
    }

    pub fn map(&self, convert: impl Fn(f64) -> f64) -> Self {
        let converted = self.values.iter().map(|&episode| EpisodeValue { value: convert(episode.value), ..episode });
        Self { values: converted.collect(), ..*self }
    }

    pub fn of_episodes(&self, keep: impl Fn(&EpisodeName) -> bool) -> Self {
        Self { values: self.values.iter().copied().filter(|episode| keep(episode.name)).collect(), ..*self }
    }

    pub fn minus(&self, other: &Self) -> Self {
        let paired = self.paired_with(other);
        Self {
            values: paired.map(|(ours, theirs)| EpisodeValue { value: ours.value - theirs, ..ours }).collect(),
            ..*self
        }
    }

    /// Each episode that both have, with the other's value.
    fn paired_with(&self, other: &Self) -> impl Iterator<Item = (EpisodeValue<'a>, f64)> {
        let joined = self.values.iter().merge_join_by(&other.values, |a, b| by_name(a.name, b.name));
        joined.filter_map(EitherOrBoth::both).map(|(&ours, theirs)| (ours, theirs.value))
    }
}

/// One method against another, on the episodes that both have.
#[derive(Clone, Debug)]
pub struct Comparison {
    pub pairs: usize,
    pub difference: Estimate,
    pub test: wilcoxon::SignedRank,
    pub p_holm: f64,
    pub a12: f64,
}

impl Comparison {
    /// One table's comparisons, Holm-corrected together. Two methods with no episode in common give `None`.
    pub fn holm_corrected<'a>(pairs: &[(EpisodeValues<'a>, EpisodeValues<'a>)]) -> Vec<Option<Self>> {
        let mut comparisons = pairs.iter().map(|(ours, theirs)| Self::new(ours, theirs)).collect_vec();
        Self::correct_by_holm(&mut comparisons);
        comparisons
    }

    pub fn correct_by_holm(comparisons: &mut [Option<Self>]) {
        let adjusted = holm::adjust(&comparisons.iter().flatten().map(|comparison| comparison.test.p).collect_vec());
        comparisons.iter_mut().flatten().zip(adjusted).for_each(|(comparison, p)| comparison.p_holm = p);
    }

    fn new<'a>(ours: &EpisodeValues<'a>, theirs: &EpisodeValues<'a>) -> Option<Self> {
        Some(Self::with_difference(ours, theirs, ours.minus(theirs).estimate()?))
    }

    /// For two methods whose mean difference is estimated already. Its p-value is yet to be corrected.
    pub fn with_difference<'a>(ours: &EpisodeValues<'a>, theirs: &EpisodeValues<'a>, difference: Estimate) -> Self {
        let (a, b): (Vec<f64>, Vec<f64>) = ours.paired_with(theirs).map(|(a, b)| (a.value, b)).unzip();
        let test = wilcoxon::test(a.iter().copied().zip(b.iter().copied()));
        Self { pairs: a.len(), difference, p_holm: test.p, test, a12: effect_size::a12(&a, &b) }
    }

    /// The p-value treats one project's episodes as independent, so the interval must also exclude zero.
    /// The test must favour the same method as the mean does, because a few large differences can reverse the mean.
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

    /// The same comparison, of a metric in which lower is better.
    pub fn reversed(&self) -> Self {
        let test = wilcoxon::SignedRank { favours_first: !self.test.favours_first, ..self.test };
        Self { difference: self.difference.scaled(-1.0), test, a12: 1.0 - self.a12, ..*self }
    }

    /// Turned so that a positive difference favours the first method, whichever way the metric is better.
    pub fn as_lead(&self, metric: Metric) -> Self {
        if metric.better() == Some(Better::Lower) { self.reversed() } else { self.clone() }
    }

    /// The result where the values are of that metric. `None` for ranking time, which differs each time that it is
    /// measured, and where neither direction is better.
    pub fn result_by(&self, metric: Metric) -> Option<&'static str> {
        metric.better().filter(|_| metric != Metric::RankSeconds).map(|_| self.as_lead(metric).result())
    }

    pub fn p_cell(&self) -> (&'static str, Cell) {
        (OVER_EPISODES_P, Cell::P(self.p_holm))
    }

    /// A result is never shown without its reach.
    pub fn result_cells(&self, metric: Metric) -> TableRow {
        vec![
            ("Result", self.result_by(metric).map_or(Cell::Empty, Cell::Badge)),
            ("Reach", Cell::reach(self.difference.reach())),
        ]
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::evaluate::bootstrap::Reach;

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

    /// Method `a` against `b`, on 100 episodes of each of six projects.
    fn compared(gain: impl Fn(usize, usize) -> f64, families: Families) -> Comparison {
        let rows = (0..6)
            .cartesian_product(0..100)
            .flat_map(|(p, at)| [row("a", p, at, 0.5 + gain(p, at)), row("b", p, at, 0.5)]);
        let scores = PairedScores::new(table(rows), families);
        let shared = scores.shared_episodes("blind", None, &["a".into(), "b".into()]);
        let comparison = Comparison::holm_corrected(&[(shared.apfd("a"), shared.apfd("b"))]).remove(0).unwrap();
        assert!(comparison.p_holm < 1e-6);
        comparison
    }

    #[test]
    fn a_win_across_projects_needs_six_families_that_agree() {
        let judged = |comparison: Comparison| (comparison.result(), comparison.difference.reach().unwrap());
        let in_two = |project, _| if project < 2 { 0.3 } else { 0.0 };
        assert_eq!(judged(compared(|_, _| 0.1, Families::new())), ("win", Reach::AcrossProjects));
        assert_eq!(judged(compared(|_, _| -0.1, Families::new())), ("loss", Reach::AcrossProjects));
        assert_eq!(judged(compared(|_, _| -0.1, Families::new()).reversed()), ("win", Reach::AcrossProjects));
        assert_eq!(judged(compared(in_two, Families::new())), ("unclear", Reach::AcrossProjects));
        for versions in [2, 6] {
            let families = (0..versions).map(|version| (version.to_string(), "one".into())).collect();
            assert_eq!(judged(compared(in_two, families)), ("win", Reach::TheseProjects));
        }
    }

    #[test]
    fn a_lead_in_one_change_or_one_stretch_of_builds_is_no_win() {
        // Of one project's 100 episodes, `a` leads in the first 20.
        let result = |dataset: &str, setting: &str, id: fn(usize) -> String| {
            let rows = (0..100).cartesian_product(["a", "b"]).map(|(at, method)| {
                let apfd = if method == "a" && at < 20 { 0.9 } else { 0.5 };
                format!("{dataset},{setting},p,{},{method},{apfd}", id(at))
            });
            let scores = PairedScores::new(table(rows), Families::new());
            let shared = scores.shared_episodes(setting, None, &["a".into(), "b".into()]);
            Comparison::holm_corrected(&[(shared.apfd("a"), shared.apfd("b"))]).remove(0).unwrap().result()
        };
        assert_eq!(result("seeded", "change", |at| format!("c{at}-0")), "win");
        assert_eq!(result("seeded", "change", |at| format!("c{}-{at}", at / 10)), "unclear");
        assert_eq!(result("ci", "history-new", |at| format!("f{}", at * 37 % 100)), "unclear");
    }

    #[test]
    fn a_higher_mean_is_no_win_when_the_test_leans_the_other_way() {
        let comparison = compared(|_, episode| if episode < 10 { 0.4 } else { -0.001 }, Families::new());
        assert!(comparison.difference.interval.unwrap().0 > 0.0);
        assert_eq!(comparison.result(), "unclear");
    }

    #[test]
    fn methods_are_compared_only_on_shared_episodes() {
        let rows = [row("a", 0, 0, 0.2), row("a", 0, 0, 0.4), row("a", 1, 0, 1.0), row("b", 0, 0, 0.5)];
        let scores = PairedScores::new(table(rows), Families::new());
        let shared = scores.shared_episodes("blind", None, &["a".into(), "b".into(), "not applicable".into()]);
        assert!((shared.apfd("a").mean().unwrap() - 0.3).abs() < 1e-12);
    }

    #[test]
    fn a_difference_pairs_episodes_by_name_when_each_method_lacks_some() {
        let ours = [(1, 0.5), (2, 0.75), (4, 1.0)].map(|(episode, apfd)| row("a", 0, episode, apfd));
        let theirs = [(4, 0.25), (3, 0.0), (2, 0.5)].map(|(episode, apfd)| row("b", 0, episode, apfd));
        let scores = PairedScores::new(table(ours.into_iter().chain(theirs)), Families::new());
        let apfd = |method: &str| scores.shared_episodes("blind", None, &[method.into()]).apfd(method);
        assert_eq!(apfd("a").minus(&apfd("b")).values(), [0.25, 0.75]);
    }
}
