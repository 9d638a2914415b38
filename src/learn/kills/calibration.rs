//! From the chances of a mutant's tests to the chance that any kills it. Tests are far from independent.

use super::chance;

const FEATURES: usize = 4;
const STEPS: usize = 500;
const RATE: f32 = 0.5;

/// A logistic regression.
pub struct Calibration([f32; FEATURES]);

fn features(logits: &[f32]) -> [f32; FEATURES] {
    let highest = logits.iter().copied().fold(f32::MIN, f32::max);
    let expected: f32 = logits.iter().map(|&logit| chance(logit)).sum();
    [1.0, highest.clamp(-8.0, 8.0) / 2.0, expected.ln_1p() / 2.0, (logits.len() as f32).ln() / 2.0]
}

impl Calibration {
    /// Each mutant's log-odds by test, and whether it was killed.
    pub fn fit(mutants: impl Iterator<Item = (Vec<f32>, bool)>) -> Self {
        let rows: Vec<_> = mutants.filter(|own| !own.0.is_empty()).map(|own| (features(&own.0), own.1)).collect();
        let mut model = Self([0.0; FEATURES]);
        for _ in 0..STEPS {
            let mut slope = [0.0; FEATURES];
            for (row, is_killed) in &rows {
                let error = model.of_row(row) - f32::from(*is_killed);
                slope.iter_mut().zip(row).for_each(|(slope, value)| *slope += error * value / rows.len() as f32);
            }
            model.0.iter_mut().zip(slope).for_each(|(weight, slope)| *weight -= RATE * slope);
        }
        model
    }

    pub fn chance(&self, logits: &[f32]) -> f64 {
        if logits.is_empty() { 0.0 } else { self.of_row(&features(logits)).into() }
    }

    fn of_row(&self, row: &[f32; FEATURES]) -> f32 {
        chance(self.0.iter().zip(row).map(|(weight, value)| weight * value).sum())
    }
}
