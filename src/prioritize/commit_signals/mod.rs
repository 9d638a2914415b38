//! What a commit and the builds before it say of each test. The rules and the trees of the setting `commit` share these.
//! Each gives one value for each of a build's tests, in their order.

pub mod churn;
pub mod coverage;
pub mod failure_log;
pub mod graph;
pub mod paths;
pub mod training_builds;
pub mod words;

/// Divides scores that have no upper bound by the highest, so that they run from 0 to 1.
pub fn relative_to_highest(mut scores: Vec<f64>) -> Vec<f64> {
    let highest = scores.iter().copied().fold(f64::MIN_POSITIVE, f64::max);
    scores.iter_mut().for_each(|score| *score /= highest);
    scores
}
