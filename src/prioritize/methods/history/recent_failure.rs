//! `recent-failure`: the test that failed last goes first.

use crate::episode::TestRecord;

pub fn score(record: &TestRecord) -> f64 {
    record.last_failure.map_or(-1.0, |cycle| cycle as f64)
}
