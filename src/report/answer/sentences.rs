//! Puts standings into words.

use itertools::Itertools;

use super::standing::{Rival, Standing};
use crate::evaluate::bootstrap::{Estimate, Reach};
use crate::report::grammar::{counted, listed};
use crate::report::paired::SIGNIFICANCE;
use crate::report::prose::code;
use crate::report::table::Cell;

impl Standing<'_> {
    /// Such as "on `reverted` in the setting `blind`".
    pub fn place(&self) -> String {
        let datasets = listed(self.selection.datasets.iter().map(|dataset| code(dataset)));
        format!("on {datasets} in the setting {}", code(&self.selection.setting.to_string()))
    }

    /// Who is ahead, by how much, and how surely.
    pub fn finding(&self) -> String {
        let (method, metric) = (code(self.method.name), self.metric.label());
        let Some(Rival { method: best, comparison }) = self.best_rival() else {
            let score = Cell::estimate(self.method.values.shown_as(self.metric), self.decimals()).shown();
            return format!("{method} has a mean {metric} of {score}, and no rival in this study.");
        };
        let (rival, lead) = (code(best.name), comparison.difference.mean);
        let described = match self.rivals.len() {
            1 => rival.clone(),
            _ if self.is_among_variants => format!("the best other variant, {rival},"),
            _ => format!("its best rival, {rival},"),
        };
        let (gap, reach) = (self.gap(lead), comparison.difference.reach().map_or("", Reach::words));
        match comparison.result() {
            "win" if self.count("win") == self.rivals.len() => {
                format!("{method} is ahead. It leads {described} by {gap}, which is a win {reach}.")
            }
            "win" => format!(
                "{method} leads {described} by {gap}, which is a win {reach}, but it does not win against every {}.",
                self.rival_word()
            ),
            "loss" => format!("{rival} is ahead of {method}, by {gap}. That is a loss for {method} {reach}."),
            _ if lead.abs() < 1e-9 => format!("{method} and {described} have the same mean {metric}."),
            _ => {
                let verb = if lead > 0.0 { "leads" } else { "trails" };
                let why = match comparison.difference.interval {
                    Some((low, high)) if low <= 0.0 && high >= 0.0 => " The interval includes zero.".into(),
                    _ if comparison.p_holm >= SIGNIFICANCE => format!(" The corrected p is {:.3}.", comparison.p_holm),
                    _ => String::new(),
                };
                format!("{method} {verb} {described} by {gap}, but it is unclear which of the two is better.{why}")
            }
        }
    }

    /// The finding, for a paragraph that must also say where it holds.
    pub fn placed_finding(&self) -> String {
        let place = self.place();
        format!("O{}, {}", &place[1..], self.finding())
    }

    /// The figures behind the finding, and how far they can be trusted.
    pub fn details(&self) -> Vec<String> {
        let episodes = counted(self.method.values.values().len(), "episode", "episodes");
        let Some(Rival { method: best, comparison }) = self.best_rival() else {
            let reach = self.method.values.shown_as(self.metric).map(reach_sentence).unwrap_or_default();
            return vec![format!("That is over {episodes} {}. {reach}", self.place())];
        };
        let (method, number) = (code(self.method.name), |value: f64| self.number(value));
        let interval = comparison
            .difference
            .interval
            .map(|(low, high)| format!("a 95% interval from {} to {} and ", number(low), number(high)));
        let p = Cell::P(comparison.p_holm).shown();
        let figures = [
            Some(format!(
                "Over {episodes} {}, {method} scores {} and {} scores {}.",
                self.place(),
                number(self.method.mean),
                code(best.name),
                number(best.mean)
            )),
            Some(format!(
                "The lead of {method} is {}, with {}a corrected p {}.",
                number(comparison.difference.mean),
                interval.unwrap_or_default(),
                p.strip_prefix('<').map_or(format!("of {p}"), |least| format!("below {least}"))
            )),
            self.lockbox_lead.map(|lead| format!("On the lockbox alone it is {}.", number(lead))),
            (self.rivals.len() > 1).then(|| {
                let results = self.rivals.iter().map(|rival| (rival.comparison.result(), None));
                format!("Against its {} {}s it has {}.", self.rivals.len(), self.rival_word(), tally(results))
            }),
        ];
        let hindsight = self.hindsight_pairs.filter(|&pairs| pairs > 1).map(|pairs| {
            format!(
                "{method} was picked after the scores were seen, so its lead may be overstated, and p is corrected for \
                 all {pairs} pairs of methods."
            )
        });
        let limits = [reach_sentence(comparison.difference)].into_iter().chain(hindsight).join(" ");
        vec![figures.into_iter().flatten().join(" "), limits]
    }

    fn rival_word(&self) -> &'static str {
        if self.is_among_variants { "variant" } else { "rival" }
    }

    fn number(&self, value: f64) -> String {
        Cell::Number(value, self.decimals()).shown()
    }

    fn gap(&self, lead: f64) -> String {
        let least = 0.1_f64.powi(self.decimals() as i32);
        let size = if lead.abs() < least / 2.0 {
            format!("less than {}", self.number(least))
        } else {
            self.number(lead.abs())
        };
        format!("{size} {} in {}", self.metric.unit(), self.metric.label())
    }
}

/// Sums up one method's standings on many datasets and settings.
pub fn series_finding(series: &[&Standing]) -> String {
    let comparisons = series.iter().map(|standing| &standing.rivals[0].comparison);
    let ahead = comparisons.clone().filter(|comparison| comparison.difference.mean > 1e-9).count();
    format!(
        "{} has a better mean than its best rival in {ahead} of {} comparisons. Tested, they come to {}.",
        code(series[0].method.name),
        series.len(),
        tally(comparisons.map(|comparison| (comparison.result(), comparison.difference.reach())))
    )
}

/// Where the method does best and worst.
pub fn series_details(series: &[&Standing]) -> Vec<String> {
    let lead = |standing: &Standing| standing.rivals[0].comparison.difference.mean;
    let by_lead = series.iter().sorted_by(|a, b| lead(b).total_cmp(&lead(a))).collect_vec();
    let [best, worst] = [("best", by_lead[0]), ("worst", by_lead[by_lead.len() - 1])]
        .map(|(end, standing)| format!("It does {end} {}: {}", standing.place(), standing.finding()));
    let limits = "Each comparison is of one dataset and setting, and they may share episodes. Its best rival was picked \
                  after the scores were seen, which favours the rivals.";
    vec![best, worst, limits.into()]
}

/// Such as "2 wins across projects and 1 unclear result".
fn tally<'a>(results: impl Iterator<Item = (&'a str, Option<Reach>)>) -> String {
    let counts = results.map(|(result, reach)| (result, reach.filter(|_| result != "unclear"))).counts();
    let words = [("win", "win", "wins"), ("loss", "loss", "losses"), ("unclear", "unclear result", "unclear results")];
    let reaches = [Some(Reach::AcrossProjects), Some(Reach::TheseProjects), None];
    listed(words.into_iter().cartesian_product(reaches).filter_map(|((result, one, several), reach)| {
        let count = counted(*counts.get(&(result, reach))?, one, several);
        Some(reach.map_or(count.clone(), |reach| format!("{count} {}", reach.words())))
    }))
}

pub fn reach_sentence(estimate: Estimate) -> String {
    let families = counted(estimate.families, "family", "families");
    match estimate.reach() {
        Some(Reach::AcrossProjects) => {
            format!("The interval resamples {families} of projects, so it reaches across projects.")
        }
        Some(Reach::TheseProjects) => format!(
            "The interval rests on {families} of projects, so it holds only on these projects. To reach across \
             projects it needs six."
        ),
        None => "There is too little data for an interval, so no lead can count as a win.".into(),
    }
}
