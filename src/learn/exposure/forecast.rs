//! A model's probabilities for one episode.

use itertools::{Itertools, izip};

use super::model::{ByFaultKind, Corrections, Corrector, ExposureModel, FAULT_KINDS, FailureChance, exposure_logit};
use crate::episode::{Diff, Evidence};
use crate::graph::features::{FeatureTable, MethodUnits, ProjectFeatures, UnitKind, UnitTests};
use crate::learn::trees::add_scaled;
use crate::subject::{NodeIndex, TestIndex};

/// A model scores at most this many pairs in an episode, unless that leaves a test fewer than `MIN_UNITS_PER_TEST`.
const MAX_PAIRS: usize = 150_000;
const MIN_UNITS_PER_TEST: usize = 16;

/// A unit with the model's probabilities for it.
pub struct Risk {
    pub kind: UnitKind,
    pub node: NodeIndex,
    pub is_changed: bool,
    pub tests: usize,
    /// By kind of fault: the probability that a detected fault is here.
    pub prior: [f64; FAULT_KINDS],
    /// By kind of fault: the probability that some test detects a fault here.
    pub detection: [f64; FAULT_KINDS],
    /// The probability of failing that stands in for the tests that the model did not score.
    pub typical: ByFaultKind,
}

#[derive(Default)]
pub struct Forecast {
    pub risks: Vec<Risk>,
    /// By test: the positions of the risks that it was scored on, each with its probability of failing.
    pub scored: Vec<Vec<(u32, ByFaultKind)>>,
    /// By test: the positions of its other risks.
    pub unscored: Vec<Vec<u32>>,
}

pub struct Forecaster<'a> {
    project: ProjectFeatures<'a>,
    /// `None` for a subject with no code.
    corrector: Option<Corrector<'a>>,
}

impl<'a> Forecaster<'a> {
    pub fn new(model: &'a dyn ExposureModel, evidence: &'a Evidence) -> Self {
        let project = ProjectFeatures::new(evidence);
        Self { corrector: (!project.methods.is_empty()).then(|| model.prepare(&project)), project }
    }

    pub fn forecast(&self, diff: Option<&Diff>) -> Forecast {
        self.forecast_within(diff, MAX_PAIRS, MIN_UNITS_PER_TEST)
    }

    fn forecast_within(&self, diff: Option<&Diff>, max_pairs: usize, min_units_per_test: usize) -> Forecast {
        let (project, mut table) = (&self.project, FeatureTable::default());
        let methods = match diff {
            Some(diff) => diff.edits().iter().flat_map(|edit| project.units_of_edit(edit)).collect(),
            None => project.all_units(),
        };
        let (first_units, tests) = (table.add_units(&methods), project.tests.len());
        let mut forecast =
            Forecast { risks: Vec::new(), scored: vec![Vec::new(); tests], unscored: vec![Vec::new(); tests] };
        let Some(corrector) = self.corrector.as_ref().filter(|_| table.unit_count() > 0) else { return forecast };
        let units = || methods.iter().flat_map(|method| &method.units);
        let tests_by_unit = if units().map(|unit| unit.tests.len()).sum::<usize>() <= max_pairs {
            units().map(|unit| unit.tests.to_vec()).collect()
        } else {
            let priors = priors(&table, &corrector(&table));
            self.select_pairs(&methods, &priors, (max_pairs / tests).max(min_units_per_test), &mut forecast.unscored)
        };
        let mut tests_by_unit = tests_by_unit.into_iter();
        for (method, first_unit) in methods.iter().zip(first_units) {
            let wanted = tests_by_unit.by_ref().take(method.units.len()).enumerate();
            let wanted = wanted.filter(|(_, tests)| !tests.is_empty()).map(|(unit, tests)| UnitTests { unit, tests });
            table.add_pairs(project, method, first_unit, &wanted.collect_vec());
        }
        forecast.fill(&methods, &table, &corrector(&table));
        forecast
    }

    /// Gives each test its `units_per_test` units with the highest prior per test, and returns the tests of each unit.
    /// Each test's other units are added to `left_out`.
    fn select_pairs(
        &self,
        methods: &[MethodUnits],
        priors: &[[f64; FAULT_KINDS]],
        units_per_test: usize,
        left_out: &mut [Vec<u32>],
    ) -> Vec<Vec<TestIndex>> {
        let units = methods.iter().flat_map(|method| {
            let tie_breaker = self.project.method_hash(method.method);
            method.units.iter().map(move |unit| (&unit.tests[..], tie_breaker))
        });
        let ranked = izip!(0.., units, priors).map(|(position, (tests, tie_breaker), prior)| RankedUnit {
            position,
            tests,
            prior_per_test: prior.iter().sum::<f64>() / tests.len() as f64,
            tie_breaker,
        });
        let ranked = ranked
            .sorted_by(|a, b| b.prior_per_test.total_cmp(&a.prior_per_test).then(a.tie_breaker.cmp(&b.tie_breaker)));
        let (mut selected, mut units_of_test) = (vec![Vec::new(); priors.len()], vec![0; left_out.len()]);
        for unit in ranked {
            for &test in unit.tests {
                units_of_test[test as usize] += 1;
                if units_of_test[test as usize] <= units_per_test {
                    selected[unit.position as usize].push(test);
                } else {
                    left_out[test as usize].push(unit.position);
                }
            }
        }
        selected
    }
}

struct RankedUnit<'a> {
    position: u32,
    tests: &'a [TestIndex],
    prior_per_test: f64,
    tie_breaker: u64,
}

/// Sums over the tests of a unit that the model scored.
#[derive(Clone, Copy, Default)]
struct UnitSums {
    tests: f32,
    hazards: ByFaultKind,
    corrections: ByFaultKind,
}

impl Forecast {
    /// Adds the probabilities of the table's pairs, and a risk for each of its units.
    fn fill(&mut self, methods: &[MethodUnits], table: &FeatureTable, corrections: &Corrections) {
        let (mut by_unit, mut mean_correction) =
            (vec![UnitSums::default(); table.unit_count()], ByFaultKind::default());
        for (at, (pair, correction)) in table.pairs.iter().zip(&corrections.pairs).enumerate() {
            let chances = [0, 1, 2].map(|kind| FailureChance::from_logit(corrections.exposure_logit(table, at, kind)));
            let sums = &mut by_unit[pair.unit as usize];
            sums.tests += 1.0;
            add_scaled(&mut sums.hazards, 1.0, &chances.map(|chance| chance.hazard));
            add_scaled(&mut sums.corrections, 1.0, correction);
            add_scaled(&mut mean_correction, 1.0 / table.pairs.len() as f32, correction);
            self.scored[pair.test as usize].push((pair.unit, chances.map(|chance| chance.probability)));
        }
        let units = methods.iter().flat_map(|method| &method.units);
        for (at, unit, prior, sums) in izip!(0.., units, priors(table, corrections), by_unit) {
            // The unit's mean correction, smoothed towards the episode's in case it has few scored tests.
            let correction = |kind: usize| (sums.corrections[kind] + mean_correction[kind]) / (sums.tests + 1.0);
            let typical =
                [0, 1, 2].map(|kind| FailureChance::from_logit(exposure_logit(table, at, kind, correction(kind))));
            let hazard =
                |kind: usize| sums.hazards[kind] + (unit.tests.len() as f32 - sums.tests) * typical[kind].hazard;
            self.risks.push(Risk {
                kind: unit.kind,
                node: unit.nodes[0],
                is_changed: unit.is_changed,
                tests: unit.tests.len(),
                prior,
                detection: std::array::from_fn(|kind| -f64::from(-hazard(kind)).exp_m1()),
                typical: typical.map(|chance| chance.probability),
            });
        }
    }
}

/// By unit and kind of fault. They add up to 1.
fn priors(table: &FeatureTable, corrections: &Corrections) -> Vec<[f64; FAULT_KINDS]> {
    let odds = |unit: usize| std::array::from_fn(|kind| corrections.prior_logit(table, unit, kind).exp());
    let odds: Vec<[f64; FAULT_KINDS]> = (0..table.unit_count()).map(odds).collect();
    let total: f64 = odds.as_flattened().iter().sum();
    odds.into_iter().map(|unit| unit.map(|odds| odds / total)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::episode::{EpisodeOptions, Project};
    use crate::learn::exposure::BoostedTrees;

    #[test]
    fn pairs_beyond_the_budget_keep_their_part_in_the_risk() {
        let evidence =
            Project::new(crate::subject::generated::GeneratedSubject::named("a").subject(), EpisodeOptions::default())
                .evidence;
        // With no trees, all of a unit's tests are typical.
        let blank = BoostedTrees::default();
        let forecaster = Forecaster::new(&blank, &evidence);
        let (whole, cut) = (forecaster.forecast(None), forecaster.forecast_within(None, 0, 2));
        for (all, scored, unscored) in izip!(&whole.scored, &cut.scored, &cut.unscored) {
            assert_eq!(scored.len(), 2);
            let typical = unscored.iter().map(|&risk| (risk, cut.risks[risk as usize].typical));
            assert_eq!(scored.iter().copied().chain(typical).sorted_by_key(|&(risk, _)| risk).collect_vec(), *all);
        }
        assert!(whole.risks.iter().zip(&cut.risks).all(|(a, b)| (a.detection[0] - b.detection[0]).abs() < 1e-5));
    }
}
