//! Intervals that resample whole projects, since one project's episodes are not independent.

use rand::seq::IndexedRandom;
use statrs::statistics::{Data, OrderStatistics};

use super::{Total, totals_by_key};
use crate::support::seed;

const RESAMPLES: usize = 10_000;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Estimate {
    pub mean: f64,
    /// The 95% percentile interval; a single project has none.
    pub interval: Option<(f64, f64)>,
}

impl Estimate {
    pub fn scaled(self, factor: f64) -> Self {
        let ends = |(a, b): (f64, f64)| ((a * factor).min(b * factor), (a * factor).max(b * factor));
        Self { mean: self.mean * factor, interval: self.interval.map(ends) }
    }
}

/// The mean over all values, each given with its project.
pub fn estimate<'a>(values: impl Iterator<Item = (&'a str, f64)>) -> Option<Estimate> {
    let projects: Vec<Total> = totals_by_key(values).into_values().collect();
    let mean = pooled_mean(projects.iter())?;
    let mut rng = seed::stream(0, &["bootstrap"]);
    let resampled =
        (0..RESAMPLES).filter_map(|_| pooled_mean(projects.iter().filter_map(|_| projects.choose(&mut rng))));
    let mut means = Data::new(resampled.collect::<Vec<_>>());
    Some(Estimate { mean, interval: (projects.len() > 1).then(|| (means.quantile(0.025), means.quantile(0.975))) })
}

fn pooled_mean<'a>(projects: impl Iterator<Item = &'a Total>) -> Option<f64> {
    let (sum, count) = projects.fold((0.0, 0.0), |(sum, count), project| (sum + project.sum, count + project.count));
    (count > 0.0).then(|| sum / count)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn many_episodes_of_two_projects_give_no_false_precision() {
        let values = (0..2000).map(|episode| if episode % 2 == 0 { ("a", 0.0) } else { ("b", 1.0) });
        assert_eq!(estimate(values), Some(Estimate { mean: 0.5, interval: Some((0.0, 1.0)) }));
    }

    #[test]
    fn many_projects_give_the_normal_interval() {
        let names: Vec<String> = (0..400).map(|number| number.to_string()).collect();
        let values = names.iter().enumerate().map(|(number, name)| (name.as_str(), (number % 2) as f64));
        let (low, high) = estimate(values).unwrap().interval.unwrap();
        // 1.96 * 0.5 / sqrt(400) = 0.049
        assert!((low - 0.451).abs() < 0.004 && (high - 0.549).abs() < 0.004, "{low} {high}");
    }

    #[test]
    fn one_project_has_no_interval() {
        assert_eq!(estimate([("a", 1.0), ("a", 2.0)].into_iter()), Some(Estimate { mean: 1.5, interval: None }));
    }

    #[test]
    fn a_project_weighs_by_its_episodes() {
        let values = [("a", 1.0), ("b", 7.0), ("a", 2.0), ("a", 6.0)];
        assert_eq!(estimate(values.into_iter()), Some(Estimate { mean: 4.0, interval: Some((3.0, 7.0)) }));
        assert_eq!(estimate(std::iter::empty()), None);
    }

    #[test]
    fn a_scaled_interval_still_runs_from_low_to_high() {
        let estimate = Estimate { mean: 4.0, interval: Some((3.0, 7.0)) };
        assert_eq!(estimate.scaled(2.0), Estimate { mean: 8.0, interval: Some((6.0, 14.0)) });
        assert_eq!(estimate.scaled(-2.0), Estimate { mean: -8.0, interval: Some((-14.0, -6.0)) });
    }
}
