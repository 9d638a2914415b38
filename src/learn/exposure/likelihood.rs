//! How well a model explains a lesson's failures. Networks and trees descend the same derivatives.

use itertools::{Itertools, iproduct};

use super::lesson::{Candidate, Lesson, Verdict};
use super::{Corrections, MANNERS, chance_and_hazard};

pub struct Fit {
    /// The faults' weighted negative log-likelihood.
    pub loss: f64,
    pub slopes: Corrections,
    /// Positive stand-ins for the second derivatives.
    pub curvatures: Corrections,
}

pub fn of(lesson: &Lesson, corrections: &Corrections) -> Fit {
    let sheet = &lesson.sheet;
    let mut fit = Fit { loss: 0.0, slopes: Corrections::zeros(sheet), curvatures: Corrections::zeros(sheet) };
    let odds = |unit: usize, manner: usize| corrections.prior_logit(sheet, unit, manner).exp();
    let rivals = || {
        iproduct!(&lesson.rivals, 0..MANNERS)
            .map(|(&(unit, weight), manner)| (unit, manner, weight * odds(unit, manner)))
    };
    let (rival_odds, mut pull_on_rivals): (f64, f64) = (rivals().map(|rival| rival.2).sum(), 0.0);
    let mut chances = vec![[0.0; MANNERS]; sheet.pairs.len()];
    for fault in &lesson.faults {
        let explain = |(candidate, manner): (&Candidate, usize)| {
            let (mut outcome, mut hazard) = (candidate.bias, 0.0);
            for pair in candidate.pairs.clone() {
                let (logit, (count, verdict)) =
                    (corrections.exposure_logit(sheet, pair, manner), lesson.verdicts[pair]);
                let own;
                (chances[pair][manner], own) = chance_and_hazard(logit);
                hazard += f64::from(count * own);
                outcome += f64::from(match verdict {
                    Verdict::Failed => count * (logit - own),
                    Verdict::Passed => count * -own,
                    Verdict::Unseen => 0.0,
                });
            }
            // Only a fault that some test detects is an example.
            let detected = -f64::exp_m1(-hazard);
            (corrections.prior_logit(sheet, candidate.unit, manner) + outcome - detected.ln(), detected)
        };
        let explanations = iproduct!(&fault.candidates, 0..MANNERS).map(explain).collect_vec();
        let best = explanations.iter().map(|own| own.0).fold(f64::NEG_INFINITY, f64::max);
        let log_total = best + explanations.iter().map(|own| (own.0 - best).exp()).sum::<f64>().ln();
        for ((candidate, manner), (log_joint, detected)) in iproduct!(&fault.candidates, 0..MANNERS).zip(explanations) {
            let blame = fault.weight * (log_joint - log_total).exp();
            fit.slopes.units[candidate.unit][manner] -= blame as f32;
            fit.curvatures.units[candidate.unit][manner] += blame as f32 / 2.0;
            // Less would only fill the gradients with subnormal numbers, which are slow.
            for pair in candidate.pairs.clone().filter(|_| blame > 1e-9) {
                let ((count, verdict), chance) = (lesson.verdicts[pair], chances[pair][manner]);
                let (weight, failed) = (blame as f32 * count, f32::from(verdict == Verdict::Failed));
                let expected = chance * (detected.recip() as f32 - f32::from(verdict == Verdict::Unseen));
                fit.slopes.pairs[pair][manner] = weight * (expected - failed);
                fit.curvatures.pairs[pair][manner] = weight * expected.midpoint(failed) * (1.0 - chance);
            }
        }
        let own = || iproduct!(fault.own.clone(), 0..MANNERS).map(|(unit, manner)| (unit, manner, odds(unit, manner)));
        let all_odds = own().map(|unit| unit.2).sum::<f64>() + f64::from(fault.has_rivals) * rival_odds;
        fit.loss += fault.weight * (all_odds.ln() - log_total);
        fit.expect(own(), fault.weight / all_odds);
        pull_on_rivals += f64::from(fault.has_rivals) * fault.weight / all_odds;
    }
    fit.expect(rivals(), pull_on_rivals);
    fit
}

impl Fit {
    /// Adds the faults that the prior expects in each unit.
    fn expect(&mut self, odds: impl Iterator<Item = (usize, usize, f64)>, scale: f64) {
        for (unit, manner, odds) in odds.filter(|unit| unit.2 * scale > 1e-12) {
            self.slopes.units[unit][manner] += (odds * scale) as f32;
            self.curvatures.units[unit][manner] += (odds * scale) as f32 / 2.0;
        }
    }
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::super::lesson::Syllabus;
    use super::*;
    use crate::episode::{Ablation, Cut, Project, Training};
    use crate::subject::generated::Sample;

    #[test]
    fn the_slopes_are_those_of_the_loss() {
        let mut subject = Sample::named("a").subject();
        // With more failures than a run shows.
        for edit in subject.edits.iter_mut().take(20) {
            edit.failing = (0..120).step_by(2).collect();
        }
        let project = Project::new(subject, Cut::default());
        let example = Training::new(&[&project], Ablation::default(), false, 1).unwrap().examples.remove(0);
        for knows_change in [false, true] {
            let syllabus = Syllabus { knows_change, alpha: 0.5, faults: 50, share: 1.0 };
            let mut rng = crate::support::seed::stream(0, &[]);
            let lesson =
                Lesson::new(syllabus, &example, &crate::graph::survey::Survey::new(&example.evidence), &mut rng);
            let mut point = Corrections::zeros(&lesson.sheet);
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
                    of(&lesson, &moved).loss
                };
                let measured = (moved(0.01) - moved(-0.01)) / 0.02;
                let slope: f32 = part(&mut of(&lesson, &point).slopes)
                    .iter()
                    .zip(part(&mut direction.clone()))
                    .map(|(a, b)| a * *b)
                    .sum();
                assert!((measured / f64::from(slope) - 1.0).abs() < 0.02, "{measured} against {slope}");
            }
        }
    }
}
