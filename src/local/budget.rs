//! Changes an order so that a budget leaves no test out for ever.

use itertools::Itertools;

use super::history::TestHistory;

/// The share of a run's time that goes to the likeliest tests. The rest goes to those that have waited longest.
const LIKELIEST_SHARE: f64 = 0.5;

/// The time is that which the last run spent in tests, since the build takes an unknown part of the budget.
pub fn with_waiting_tests<'a>(order: Vec<&'a str>, history: &TestHistory) -> Vec<&'a str> {
    let of_last_run = history.tests.values().filter(|known| known.last_run == history.runs);
    let mut seconds_left = LIKELIEST_SHARE * of_last_run.map(|known| known.seconds).sum::<f64>();
    let starts_in_time = |id: &&&str| {
        let is_in_time = seconds_left > 0.0;
        seconds_left -= history.tests.get(**id).map_or(0.0, |known| known.seconds);
        is_in_time
    };
    let (likeliest, others) = order.split_at(order.iter().take_while(starts_in_time).count());
    let by_wait = others.iter().sorted_by_key(|id| history.tests.get(**id).map_or(0, |known| known.last_run));
    likeliest.iter().chain(by_wait).copied().collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::local::history::CombinedResult;

    #[test]
    fn the_likeliest_run_every_time_and_the_others_in_turn() {
        let (order, mut history) = (vec!["a", "b", "c", "d", "e", "f", "g", "h"], TestHistory::default());
        let mut run = |room: usize| {
            let ran = with_waiting_tests(order.clone(), &history)[..room].to_vec();
            let passed = |id: &&str| CombinedResult { id: (*id).into(), seconds: 1.0, ..Default::default() };
            history.record_run(&ran.iter().map(passed).collect_vec());
            ran.concat()
        };
        assert_eq!([8, 4, 4, 4, 4].map(&mut run), ["abcdefgh", "abcd", "abef", "abgh", "abcd"]);
    }
}
