//! A model's probabilities for one episode.

use itertools::{Itertools, izip};

use super::{Corrections, Corrector, MANNERS, Predictor, Row, add_scaled, chance_and_hazard, exposure_logit};
use crate::episode::{Diff, Evidence};
use crate::graph::survey::{Kind, Sheet, Site, Survey};
use crate::subject::{NodeIndex, TestIndex};

/// The pairs that a model judges in an episode, unless that leaves a test fewer than `FEWEST_UNITS`.
const MOST_PAIRS: usize = 150_000;
const FEWEST_UNITS: usize = 16;

pub struct Risk {
    pub kind: Kind,
    pub node: NodeIndex,
    pub is_changed: bool,
    pub tests: usize,
    /// By manner: the chance that a detected fault is here, and that some test would detect one that is.
    pub prior: [f64; MANNERS],
    pub detection: [f64; MANNERS],
    /// The chance to fail of a test that was not judged.
    pub typical: Row,
}

#[derive(Default)]
pub struct Forecast {
    pub risks: Vec<Risk>,
    /// By test: positions among the risks, each with the test's chance to fail.
    pub judged: Vec<Vec<(u32, Row)>>,
    /// By test: its other risks.
    pub unjudged: Vec<Vec<u32>>,
}

pub struct Forecaster<'a> {
    survey: Survey<'a>,
    /// `None` for a subject with no code.
    correct: Option<Corrector<'a>>,
}

impl<'a> Forecaster<'a> {
    pub fn new(model: &'a dyn Predictor, evidence: &'a Evidence) -> Self {
        let survey = Survey::new(evidence);
        Self { correct: (!survey.methods.is_empty()).then(|| model.read(&survey)), survey }
    }

    pub fn forecast(&self, diff: Option<&Diff>) -> Forecast {
        self.within(diff, MOST_PAIRS, FEWEST_UNITS)
    }

    fn within(&self, diff: Option<&Diff>, most_pairs: usize, fewest_units: usize) -> Forecast {
        let (survey, mut sheet) = (&self.survey, Sheet::default());
        let sites = match diff {
            Some(diff) => diff.edits().iter().flat_map(|edit| survey.sites_of(edit)).collect(),
            None => survey.all_sites(),
        };
        let (firsts, tests) = (sheet.add_units(&sites), survey.tests.len());
        let mut forecast =
            Forecast { risks: Vec::new(), judged: vec![Vec::new(); tests], unjudged: vec![Vec::new(); tests] };
        let Some(correct) = self.correct.as_ref().filter(|_| !sheet.methods.is_empty()) else { return forecast };
        let units = || sites.iter().flat_map(|site| &site.units);
        let judged = if units().map(|unit| unit.tests.len()).sum::<usize>() <= most_pairs {
            units().map(|unit| unit.tests.to_vec()).collect()
        } else {
            let priors = priors(&sheet, &correct(&sheet));
            self.most_telling(&sites, &priors, (most_pairs / tests).max(fewest_units), &mut forecast.unjudged)
        };
        let mut judged = judged.into_iter();
        for (site, first) in sites.iter().zip(firsts) {
            let wanted =
                judged.by_ref().take(site.units.len()).enumerate().filter(|own| !own.1.is_empty()).collect_vec();
            sheet.add_pairs(survey, site, first, &wanted);
        }

        let (corrections, mut overall) = (correct(&sheet), Row::default());
        let mut tallies = vec![Tally::default(); sheet.methods.len()];
        for (at, (pair, correction)) in sheet.pairs.iter().zip(&corrections.pairs).enumerate() {
            let outcomes = [0, 1, 2].map(|manner| chance_and_hazard(corrections.exposure_logit(&sheet, at, manner)));
            let tally = &mut tallies[pair.unit as usize];
            tally.tests += 1.0;
            add_scaled(&mut tally.hazards, 1.0, &outcomes.map(|own| own.1));
            add_scaled(&mut tally.corrections, 1.0, correction);
            add_scaled(&mut overall, 1.0 / sheet.pairs.len() as f32, correction);
            forecast.judged[pair.test as usize].push((pair.unit, outcomes.map(|own| own.0)));
        }
        for (at, unit, prior, tally) in izip!(0.., units(), priors(&sheet, &corrections), tallies) {
            // As its judged tests are, and as all are where it has few.
            let usual = |manner: usize| (tally.corrections[manner] + overall[manner]) / (tally.tests + 1.0);
            let others = [0, 1, 2].map(|manner| chance_and_hazard(exposure_logit(&sheet, at, manner, usual(manner))));
            let hazard =
                |manner: usize| tally.hazards[manner] + (unit.tests.len() as f32 - tally.tests) * others[manner].1;
            forecast.risks.push(Risk {
                kind: unit.kind,
                node: unit.nodes[0],
                is_changed: unit.is_changed,
                tests: unit.tests.len(),
                prior,
                detection: std::array::from_fn(|manner| -f64::from(-hazard(manner)).exp_m1()),
                typical: others.map(|own| own.0),
            });
        }
        forecast
    }

    /// By unit, the tests for which it is among the `most` with the highest prior per test.
    fn most_telling(
        &self,
        sites: &[Site],
        priors: &[[f64; MANNERS]],
        most: usize,
        others: &mut [Vec<u32>],
    ) -> Vec<Vec<TestIndex>> {
        let units = sites.iter().flat_map(|site| site.units.iter().map(|unit| (unit, self.survey.lot_of(site.method))));
        let stakes = units
            .zip(priors)
            .map(|((unit, lot), prior)| (unit, lot, prior.iter().sum::<f64>() / unit.tests.len() as f64));
        let (mut kept, mut counts) = (vec![Vec::new(); priors.len()], vec![0; others.len()]);
        for (at, (unit, ..)) in stakes.enumerate().sorted_by(|a, b| b.1.2.total_cmp(&a.1.2).then(a.1.1.cmp(&b.1.1))) {
            for &test in unit.tests.iter() {
                counts[test as usize] += 1;
                if counts[test as usize] <= most {
                    kept[at].push(test);
                } else {
                    others[test as usize].push(at as u32);
                }
            }
        }
        kept
    }
}

/// Sums over a unit's judged tests.
#[derive(Clone, Copy, Default)]
struct Tally {
    tests: f32,
    hazards: Row,
    corrections: Row,
}

fn priors(sheet: &Sheet, corrections: &Corrections) -> Vec<[f64; MANNERS]> {
    let odds = |unit: usize| std::array::from_fn(|manner| corrections.prior_logit(sheet, unit, manner).exp());
    let odds: Vec<[f64; MANNERS]> = (0..sheet.methods.len()).map(odds).collect();
    let total: f64 = odds.as_flattened().iter().sum();
    odds.into_iter().map(|unit| unit.map(|odds| odds / total)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::episode::{Cut, Project};
    use crate::learn::exposure::Forest;

    #[test]
    fn pairs_beyond_the_budget_keep_their_part_in_the_risk() {
        let evidence = Project::new(crate::subject::generated::Sample::named("a").subject(), Cut::default()).evidence;
        // With no trees, all of a unit's tests are typical.
        let blank = Forest::default();
        let forecaster = Forecaster::new(&blank, &evidence);
        let (whole, cut) = (forecaster.forecast(None), forecaster.within(None, 0, 2));
        for (all, judged, unjudged) in izip!(&whole.judged, &cut.judged, &cut.unjudged) {
            assert_eq!(judged.len(), 2);
            let typical = unjudged.iter().map(|&risk| (risk, cut.risks[risk as usize].typical));
            assert_eq!(judged.iter().copied().chain(typical).sorted_by_key(|own| own.0).collect_vec(), *all);
        }
        assert!(whole.risks.iter().zip(&cut.risks).all(|(a, b)| (a.detection[0] - b.detection[0]).abs() < 1e-5));
    }
}
