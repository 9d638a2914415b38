//! `decay`: by a running mean of failures that forgets quickly. `decay-per-cost` divides it by the usual duration.

use anyhow::Result;

use super::by_record;
use crate::prioritize::approach::Approach;
use crate::prioritize::parameters::Parameters;

/// These let tests that never failed differ by duration, and keep a new test's score finite.
const LEAST_CHANCE: f64 = 0.01;
const LEAST_SECONDS: f64 = 0.001;

pub fn build(per_cost: bool, parameters: &mut Parameters) -> Result<Approach> {
    let weight = parameters.real("weight", 0.8, 0.0..=1.0)?;
    Ok(by_record(move |record| match record.decayed_failures(weight) {
        chance if per_cost => (chance + LEAST_CHANCE) / (record.mean_seconds() + LEAST_SECONDS),
        chance => chance,
    }))
}
