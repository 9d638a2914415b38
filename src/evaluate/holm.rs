//! Holm's correction for several comparisons.

use itertools::Itertools;

pub fn adjust(p_values: &[f64]) -> Vec<f64> {
    let ascending = (0..p_values.len()).sorted_by(|&a, &b| p_values[a].total_cmp(&p_values[b]));
    let (mut adjusted, mut floor) = (vec![0.0; p_values.len()], 0.0_f64);
    for (smaller, index) in ascending.enumerate() {
        floor = floor.max(p_values[index] * (p_values.len() - smaller) as f64);
        adjusted[index] = floor.min(1.0);
    }
    adjusted
}
