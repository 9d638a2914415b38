//! Finds the one test that turns another's outcome, by halving the suspects' chances.

use anyhow::Result;
use itertools::Itertools;

/// Of the chances, so that a wrong guess costs few runs.
const DOUBT: f32 = 0.1;

/// `turns` runs some suspects, in their order, and says whether the outcome turned. The one found has done so alone.
/// With all chances alike, this is plain bisection.
///
/// A cleaner may hide a polluter, but not the last polluter before the test, so a half that does not turn can be dropped.
pub fn find(suspects: &[(usize, f32)], mut turns: impl FnMut(&[usize]) -> Result<bool>) -> Result<Option<usize>> {
    let spread = |&(test, chance): &(usize, f32)| (test, chance + DOUBT / suspects.len() as f32);
    let mut pool = suspects.iter().map(spread).sorted_by(|a, b| b.1.total_cmp(&a.1)).collect_vec();
    while !pool.is_empty() {
        let half = pool.iter().map(|own| own.1).sum::<f32>() / 2.0;
        let sums = pool.iter().scan(0.0, |sum, own| Some(std::mem::replace(sum, *sum + own.1) + own.1 / 2.0));
        let rest = pool.split_off(sums.take_while(|&sum| sum < half).count().clamp(1, pool.len().max(2) - 1));
        let tried = suspects.iter().map(|own| own.0).filter(|test| pool.iter().any(|own| own.0 == *test)).collect_vec();
        match (turns(&tried)?, &tried[..]) {
            (true, &[only]) => return Ok(Some(only)),
            (true, _) => {}
            (false, _) => pool = rest,
        }
    }
    Ok(None)
}
