//! Divides the known tests among the shards, so that each takes about as long.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use itertools::Itertools;
use petgraph::unionfind::UnionFind;

use crate::local::history::TestHistory;
use crate::runners::Runner;

/// What a runner spends on any test. It also spreads out the tests that take no time.
const LEAST_MICROSECONDS: u64 = 1000;

/// The shard of each test or class, from 1. It depends on the history alone, and is worked out in whole numbers, so
/// every machine with that history gets the same. Tests that depend on each other stay together.
pub fn assign(history: &TestHistory, runner: &dyn Runner, count: u32) -> BTreeMap<String, u32> {
    let mut durations = BTreeMap::<&str, u64>::new();
    for (id, known) in history.tests.iter().filter(|(_, known)| history.is_current(known)) {
        let total = durations.entry(runner.selectable_unit(id)).or_default();
        *total = total.saturating_add((known.seconds * 1e6) as u64).saturating_add(LEAST_MICROSECONDS);
    }
    let units = durations.into_iter().collect_vec();
    let position = |id: &str| units.binary_search_by_key(&runner.selectable_unit(id), |&(unit, _)| unit).ok();
    let mut joined = UnionFind::new(units.len());
    for (first, second) in history.suite.precedences.iter().filter_map(|(a, b)| position(a).zip(position(b))) {
        joined.union(first, second);
    }
    let groups = (0..units.len()).into_group_map_by(|&unit| joined.find(unit)).into_values();
    let duration = |group: &[usize]| group.iter().fold(0_u64, |sum, &unit| sum.saturating_add(units[unit].1));
    // The longest first, each to the shard that has least so far.
    let (mut loads, mut assignment) = (vec![0_u64; count as usize], BTreeMap::new());
    for group in groups.sorted_by_key(|group| (Reverse(duration(group)), group[0])) {
        let shard = loads.iter().position_min().unwrap_or_default();
        loads[shard] = loads[shard].saturating_add(duration(&group));
        assignment.extend(group.iter().map(|&unit| (units[unit].0.to_owned(), shard as u32 + 1)));
    }
    assignment
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::local::history::CombinedResult;
    use crate::runners::RUNNERS;

    fn history_of(tests: &[(&str, f64)]) -> TestHistory {
        let result = |&(id, seconds): &(&str, f64)| CombinedResult { id: id.into(), seconds, ..Default::default() };
        let mut history = TestHistory::default();
        history.record_run(&tests.iter().map(result).collect_vec());
        history
    }

    #[test]
    fn shards_take_equally_long_and_dependent_tests_stay_together() {
        let mut history = history_of(&[("a", 6.0), ("b", 3.0), ("c", 2.0), ("d", 1.0)]);
        assert_eq!(assign(&history, RUNNERS[0], 2).into_values().collect_vec(), [1, 2, 2, 2]);
        history.suite.precedences.insert(("d".into(), "a".into()));
        assert_eq!(assign(&history, RUNNERS[0], 2).into_values().collect_vec(), [1, 2, 2, 1]);
    }

    #[test]
    fn a_class_is_not_divided() {
        let history = history_of(&[("A#a", 1.0), ("A$Inner#b", 1.0), ("B#a", 1.5)]);
        assert_eq!(assign(&history, RUNNERS[1], 3), [("A".into(), 1), ("B".into(), 2)].into());
    }
}
