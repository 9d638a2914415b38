//! Finds the one test that changes another's outcome, by bisection weighted by each suspect's probability.

use anyhow::Result;
use itertools::Itertools;

/// This much weight is spread evenly over the suspects, so that a wrong prediction costs few extra runs.
const SMOOTHING: f32 = 0.1;

struct Suspect {
    test: usize,
    weight: f32,
}

/// `suspects` has each test with its probability. With equal probabilities, this is plain bisection.
///
/// `changes_outcome` runs some suspects, in their order, and says whether the outcome changed. The test that is
/// returned has changed it alone.
///
/// A cleaner may hide a polluter, but not the last polluter before the test, so a half without effect can be dropped.
pub fn find(
    suspects: &[(usize, f32)],
    mut changes_outcome: impl FnMut(&[usize]) -> Result<bool>,
) -> Result<Option<usize>> {
    let smoothed =
        |&(test, probability): &(usize, f32)| Suspect { test, weight: probability + SMOOTHING / suspects.len() as f32 };
    let mut pool = suspects.iter().map(smoothed).sorted_by(|a, b| b.weight.total_cmp(&a.weight)).collect_vec();
    while !pool.is_empty() {
        let rest = pool.split_off(size_of_first_half(&pool));
        let is_in_pool = |test: &usize| pool.iter().any(|suspect| suspect.test == *test);
        let tried = suspects.iter().map(|&(test, _)| test).filter(is_in_pool).collect_vec();
        match (changes_outcome(&tried)?, &tried[..]) {
            (true, &[only]) => return Ok(Some(only)),
            (true, _) => {}
            (false, _) => pool = rest,
        }
    }
    Ok(None)
}

/// How many suspects hold the first half of the weight. It is at least one, and not all of several.
fn size_of_first_half(pool: &[Suspect]) -> usize {
    let half = pool.iter().map(|suspect| suspect.weight).sum::<f32>() / 2.0;
    let mut weight_before = 0.0;
    let first_half = pool.iter().take_while(|suspect| {
        let midpoint = weight_before + suspect.weight / 2.0;
        weight_before += suspect.weight;
        midpoint < half
    });
    first_half.count().clamp(1, pool.len().max(2) - 1)
}
