//! How one method stands against its rivals on one selection of scores.

use itertools::Itertools;

use crate::evaluate::holm;
use crate::formats::scores::{Metric, Scale};
use crate::report::paired::{Comparison, EpisodeValues};
use crate::report::scored_run::{ScoredRun, is_ablation};
use crate::report::selection::Selection;

pub struct Standing<'a> {
    pub selection: &'a Selection<'a>,
    pub metric: Metric,
    pub method: ScoredMethod<'a>,
    /// From the best down.
    pub rivals: Vec<Rival<'a>>,
    /// Whether the study has no other method, so that the method's own variants stand in for rivals.
    pub is_among_variants: bool,
    /// For a method that is here because it scored best, the pairs of methods that its p-values are corrected for.
    pub hindsight_pairs: Option<usize>,
    /// Over the best rival.
    pub lockbox_lead: Option<f64>,
}

#[derive(Clone)]
pub struct ScoredMethod<'a> {
    pub name: &'a str,
    /// As shown, such as in percent.
    pub mean: f64,
    pub values: EpisodeValues<'a>,
}

pub struct Rival<'a> {
    pub method: ScoredMethod<'a>,
    /// Of the standing's method against this one. Its difference is a lead as shown, whichever way the metric is better.
    pub comparison: Comparison,
}

impl<'a> Standing<'a> {
    /// One for each setting and set of datasets, from the first selection that has them and compares anything.
    pub fn all_of(selections: &'a [Selection<'a>], run: &ScoredRun) -> Vec<Self> {
        let (mut standings, mut without_rivals): (Vec<Self>, _) = (Vec::new(), None);
        for selection in selections {
            if standings.iter().any(|earlier| earlier.selection.has_setting_and_datasets_of(selection)) {
                continue;
            }
            match Self::of(selection, run) {
                Some(standing) if !standing.rivals.is_empty() => standings.push(standing),
                alone => without_rivals = without_rivals.or(alone),
            }
        }
        if standings.is_empty() { without_rivals.into_iter().collect() } else { standings }
    }

    /// That of the study's main method or, without one, of the best. `None` if there are only reference rows.
    fn of(selection: &'a Selection<'a>, run: &ScoredRun) -> Option<Self> {
        let metric = selection.metric;
        let scored = selection.methods.iter().filter(|name| !run.is_reference(name)).filter_map(|name| {
            let values = selection.shared.metric(name, metric);
            Some(ScoredMethod { name, mean: metric.factor() * values.mean()?, values })
        });
        let scored = scored.sorted_by(|a, b| metric.best_first(a.mean, b.mean)).collect_vec();
        let whole = scored.iter().filter(|own| !is_ablation(own.name, &selection.methods)).collect_vec();
        let main = scored.iter().find(|own| selection.main_method.as_deref() == Some(own.name));
        let method = main.or(whole.first().copied())?;

        let mut others = whole.iter().copied().filter(|own| !run.are_one_method(own.name, method.name)).collect_vec();
        let is_among_variants = others.is_empty();
        if is_among_variants {
            others = scored.iter().filter(|own| own.name != method.name).collect();
        }
        // Any of the methods could have come first, and would then have been tested against the others.
        let candidates = whole.len().max(others.len() + 1);
        let hindsight_pairs = (main.is_none() && whole.len() > 1).then_some(candidates * (candidates - 1) / 2);
        let pairs = others.iter().map(|other| (method.values.clone(), other.values.clone())).collect_vec();
        let rivals = others.into_iter().zip(Comparison::holm_corrected(&pairs)).filter_map(|(other, comparison)| {
            let mut comparison = comparison?.as_lead(metric);
            comparison.difference = comparison.difference.scaled(metric.factor());
            if let Some(pairs) = hindsight_pairs {
                comparison.p_holm = (comparison.test.p * pairs as f64).min(1.0);
            }
            Some(Rival { method: other.clone(), comparison })
        });
        let rivals = rivals.collect_vec();
        let in_lockbox =
            rivals.first().and_then(|best| run.lockbox_only(&method.values.minus(&best.method.values)).mean());
        let lockbox_lead = in_lockbox.map(|difference| metric.sign() * metric.factor() * difference);
        Some(Self {
            selection,
            metric,
            method: method.clone(),
            rivals,
            is_among_variants,
            hindsight_pairs,
            lockbox_lead,
        })
    }

    pub fn best_rival(&self) -> Option<&Rival<'a>> {
        self.rivals.first()
    }

    pub fn decimals(&self) -> usize {
        self.selection.decimals(self.metric)
    }

    pub fn count(&self, result: &str) -> usize {
        self.rivals.iter().filter(|rival| rival.comparison.result() == result).count()
    }
}

/// The positions of the standings of one main method, on so many datasets and settings that they are best summed up.
pub fn series(standings: &[Standing]) -> Vec<Vec<usize>> {
    const FEWEST: usize = 3;
    // Leads in different units could not share an axis.
    let has_main = |own: &Standing| own.selection.main_method.as_deref() == Some(own.method.name);
    let fitting =
        standings.iter().positions(|own| has_main(own) && own.metric.scale() == Scale::Fraction).collect_vec();
    let of_method = |name: &str| fitting.iter().copied().filter(|&at| standings[at].method.name == name).collect_vec();
    let methods = fitting.iter().map(|&at| standings[at].method.name).unique();
    methods.map(of_method).filter(|series| series.len() >= FEWEST).collect()
}

/// Counting a method's wins gives it several chances, so each p-value must also stand Holm's correction for those.
pub fn correct_within(series: &[usize], standings: &mut [Standing]) {
    let uncorrected = series.iter().map(|&at| standings[at].rivals[0].comparison.test.p).collect_vec();
    for (&at, p) in series.iter().zip(holm::adjust(&uncorrected)) {
        let comparison = &mut standings[at].rivals[0].comparison;
        comparison.p_holm = comparison.p_holm.max(p);
    }
}
