//! How well a model explains a training set's failures. Networks and trees descend the same derivatives.

use itertools::{Itertools, iproduct};

use super::model::{ByFaultKind, Corrections, FAULT_KINDS, FailureChance};
use super::training_set::{CandidateUnit, PairLabel, TestOutcome, TrainingSet};

pub struct Likelihood {
    /// The faults' weighted negative log-likelihood.
    pub loss: f64,
    pub gradient: Corrections,
    /// A positive approximation of the Hessian's diagonal.
    pub hessian: Corrections,
}

/// The hypothesis that a fault of one kind in one unit caused the failures.
struct Explanation<'a> {
    candidate: &'a CandidateUnit,
    fault_kind: usize,
    /// The logarithm of its prior odds times the probability of the outcomes.
    log_joint: f64,
    /// The probability that some test detects such a fault.
    detection: f64,
}

/// The unnormalized prior of a unit and a kind of fault.
struct PriorOdds {
    unit: usize,
    fault_kind: usize,
    odds: f64,
}

impl Likelihood {
    pub fn of(set: &TrainingSet, corrections: &Corrections) -> Self {
        let table = &set.table;
        let mut total = Self { loss: 0.0, gradient: Corrections::zeros(table), hessian: Corrections::zeros(table) };
        let prior = |unit: usize, fault_kind: usize, weight: f64| PriorOdds {
            unit,
            fault_kind,
            odds: weight * corrections.prior_logit(table, unit, fault_kind).exp(),
        };
        let alternatives =
            || iproduct!(&set.alternatives, 0..FAULT_KINDS).map(|(&(unit, weight), kind)| prior(unit, kind, weight));
        let (alternative_odds, mut alternative_scale) = (alternatives().map(|prior| prior.odds).sum::<f64>(), 0.0);
        let mut probabilities = vec![[0.0; FAULT_KINDS]; table.pairs.len()];
        for fault in &set.faults {
            let explanations = iproduct!(&fault.candidates, 0..FAULT_KINDS)
                .map(|(candidate, kind)| Explanation::new(set, corrections, candidate, kind, &mut probabilities))
                .collect_vec();
            let log_joints = || explanations.iter().map(|explanation| explanation.log_joint);
            let highest = log_joints().fold(f64::NEG_INFINITY, f64::max);
            let log_evidence = highest + log_joints().map(|log_joint| (log_joint - highest).exp()).sum::<f64>().ln();
            for explanation in &explanations {
                let posterior = fault.weight * (explanation.log_joint - log_evidence).exp();
                total.add_posterior(explanation, posterior, &set.labels, &probabilities);
            }
            let in_edit =
                || iproduct!(fault.edit_units.clone(), 0..FAULT_KINDS).map(|(unit, kind)| prior(unit, kind, 1.0));
            let has_alternatives = f64::from(fault.has_alternatives);
            let all_odds = in_edit().map(|prior| prior.odds).sum::<f64>() + has_alternatives * alternative_odds;
            total.loss += fault.weight * (all_odds.ln() - log_evidence);
            total.add_prior(in_edit(), fault.weight / all_odds);
            alternative_scale += has_alternatives * fault.weight / all_odds;
        }
        total.add_prior(alternatives(), alternative_scale);
        total
    }

    /// Adds the derivatives for one explanation of a fault. `posterior` includes the fault's weight.
    fn add_posterior(
        &mut self,
        explanation: &Explanation,
        posterior: f64,
        labels: &[PairLabel],
        probabilities: &[ByFaultKind],
    ) {
        let Explanation { candidate, fault_kind, detection, .. } = *explanation;
        self.gradient.units[candidate.unit][fault_kind] -= posterior as f32;
        self.hessian.units[candidate.unit][fault_kind] += posterior as f32 / 2.0;
        // A smaller posterior would only fill the gradients with subnormal numbers, which are slow.
        for pair in candidate.pairs.clone().filter(|_| posterior > 1e-9) {
            let (PairLabel { outcome, tests }, probability) = (labels[pair], probabilities[pair][fault_kind]);
            let (weight, failed) = (posterior as f32 * tests, f32::from(outcome == TestOutcome::Failed));
            let expected = probability * (detection.recip() as f32 - f32::from(outcome == TestOutcome::NotRun));
            self.gradient.pairs[pair][fault_kind] = weight * (expected - failed);
            self.hessian.pairs[pair][fault_kind] = weight * expected.midpoint(failed) * (1.0 - probability);
        }
    }

    /// Adds the derivatives of the prior's normalization, which are the faults that it expects in each unit.
    fn add_prior(&mut self, priors: impl Iterator<Item = PriorOdds>, scale: f64) {
        for PriorOdds { unit, fault_kind, odds } in priors.filter(|prior| prior.odds * scale > 1e-12) {
            self.gradient.units[unit][fault_kind] += (odds * scale) as f32;
            self.hessian.units[unit][fault_kind] += (odds * scale) as f32 / 2.0;
        }
    }
}

impl<'a> Explanation<'a> {
    /// Also stores each of the candidate's pairs' probability of failing in `probabilities`.
    fn new(
        set: &TrainingSet,
        corrections: &Corrections,
        candidate: &'a CandidateUnit,
        fault_kind: usize,
        probabilities: &mut [ByFaultKind],
    ) -> Self {
        let (mut log_outcomes, mut total_hazard) = (candidate.bias, 0.0);
        for pair in candidate.pairs.clone() {
            let logit = corrections.exposure_logit(&set.table, pair, fault_kind);
            let FailureChance { probability, hazard } = FailureChance::from_logit(logit);
            let PairLabel { outcome, tests } = set.labels[pair];
            probabilities[pair][fault_kind] = probability;
            total_hazard += f64::from(tests * hazard);
            log_outcomes += f64::from(match outcome {
                TestOutcome::Failed => tests * (logit - hazard),
                TestOutcome::Passed => tests * -hazard,
                TestOutcome::NotRun => 0.0,
            });
        }
        // Only detected faults are in the data, so the outcomes are conditioned on detection.
        let detection = -f64::exp_m1(-total_hazard);
        let log_joint = corrections.prior_logit(&set.table, candidate.unit, fault_kind) + log_outcomes - detection.ln();
        Self { candidate, fault_kind, log_joint, detection }
    }
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::super::training_set::SamplingConfig;
    use super::*;
    use crate::episode::{Ablation, EpisodeOptions, Project, TrainingData};
    use crate::graph::features::ProjectFeatures;
    use crate::subject::generated::GeneratedSubject;

    #[test]
    fn the_gradient_matches_finite_differences_of_the_loss() {
        let mut subject = GeneratedSubject::named("a").subject();
        // With more failures than a truncated run has.
        for edit in subject.edits.iter_mut().take(20) {
            edit.failing = (0..120).step_by(2).collect();
        }
        let project = Project::new(subject, EpisodeOptions::default());
        let example = TrainingData::new(&[&project], Ablation::default(), false, 1).unwrap().examples.remove(0);
        for knows_change in [false, true] {
            let config = SamplingConfig { knows_change, alpha: 0.5, max_faults: 50, weight: 1.0 };
            let mut rng = crate::support::seed::stream(0, &[]);
            let set = TrainingSet::new(config, &example, &ProjectFeatures::new(&example.evidence), &mut rng);
            let mut point = Corrections::zeros(&set.table);
            let mut direction = point.clone();
            for part in [&mut point.units, &mut point.pairs, &mut direction.units, &mut direction.pairs] {
                part.as_flattened_mut().fill_with(|| rng.random_range(-1.0..1.0));
            }
            let parts: [fn(&mut Corrections) -> &mut [f32]; 2] =
                [|all| all.units.as_flattened_mut(), |all| all.pairs.as_flattened_mut()];
            for part in parts {
                let moved = |step: f32| {
                    let mut moved = point.clone();
                    part(&mut moved)
                        .iter_mut()
                        .zip(part(&mut direction.clone()))
                        .for_each(|(at, along)| *at += step * *along);
                    Likelihood::of(&set, &moved).loss
                };
                let measured = (moved(0.01) - moved(-0.01)) / 0.02;
                let slope: f32 = part(&mut Likelihood::of(&set, &point).gradient)
                    .iter()
                    .zip(part(&mut direction.clone()))
                    .map(|(a, b)| a * *b)
                    .sum();
                assert!((measured / f64::from(slope) - 1.0).abs() < 0.02, "{measured} against {slope}");
            }
        }
    }
}
