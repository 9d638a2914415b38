//! Expected gain: repeatedly takes the test with the best chance, for its cost, of being the first to fail.

use std::cmp::Reverse;
use std::collections::binary_heap::{BinaryHeap, PeekMut};

use anyhow::Result;
use itertools::{Itertools, izip};

use super::Ties;
use super::additional_greedy::least_seconds;
use super::churn::Churn;
use super::parameters::Parameters;
use crate::episode::Evidence;
use crate::learn::exposure::{ByFaultKind, FAULT_KINDS, Forecast, Risk};
use crate::subject::TestIndex;

/// Probabilities below this count as none, as arithmetic on subnormal numbers is slow.
const NEGLIGIBLE: f64 = 1e-250;
/// A test forgets an unscored risk that is less than this share of its gain. Most of a large suite's soon are.
const FORGETTABLE: f64 = 1e-4;

#[derive(Clone, Copy)]
pub struct ExpectedGain {
    /// The power of a test's seconds by which its gain is divided.
    cost_weight: f64,
    /// The share of a risk that a passing test removes beyond its own chance, since similar tests pass together.
    fade: f64,
    /// If false, every unit is as suspect as any other.
    prior: bool,
    /// If false, tests are sorted by what they would gain if they ran first.
    greedy: bool,
    /// The share of the risk that is given to files by their churn, where there is a git history and no diff.
    churn: Option<(f64, Churn)>,
}

pub struct Pick {
    pub test: TestIndex,
    /// The chance that it is the first to fail, given a fault that some test detects.
    pub gain: f64,
    /// The risk that makes up the most of that.
    pub risk: Option<usize>,
}

/// Ordered by its fields in turn.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Candidate {
    gain_per_cost: u64,
    tie: Reverse<u32>,
    test: usize,
}

/// The probability of a fault that the tests picked so far have left unexposed.
struct RemainingRisk<'a> {
    forecast: &'a Forecast,
    /// For each risk, the probability that is left for each way of failing.
    open: Vec<[f64; FAULT_KINDS]>,
    /// For each risk, how much of that a typical test would expose.
    typical: Vec<f64>,
    unscored: Vec<Vec<u32>>,
}

fn gain_of(open: &[f64; FAULT_KINDS], chances: &ByFaultKind) -> f64 {
    izip!(open, chances).map(|(probability, &chance)| probability * f64::from(chance)).sum()
}

impl RemainingRisk<'_> {
    fn gain(&mut self, test: usize) -> f64 {
        let scored =
            self.forecast.scored[test].iter().map(|(risk, chances)| gain_of(&self.open[*risk as usize], chances));
        let gain =
            scored.sum::<f64>() + self.unscored[test].iter().map(|&risk| self.typical[risk as usize]).sum::<f64>();
        self.unscored[test].retain(|&risk| self.typical[risk as usize] > FORGETTABLE * gain);
        gain
    }

    /// Assumes that the test passes, and returns the risk that this reduced the most.
    fn pass(&mut self, test: usize, fade: f64) -> Option<usize> {
        let risks = &self.forecast.risks;
        let unscored = self.unscored[test].iter().map(|&risk| (risk, risks[risk as usize].typical));
        let take = |(risk, chances): (u32, ByFaultKind)| {
            let (risk, open) = (risk as usize, &mut self.open[risk as usize]);
            let taken = gain_of(open, &chances);
            for (probability, chance) in izip!(&mut *open, chances) {
                *probability = if *probability < NEGLIGIBLE {
                    0.0
                } else {
                    *probability * (1.0 - f64::from(chance)) * (1.0 - fade)
                };
            }
            self.typical[risk] = gain_of(open, &risks[risk].typical);
            (taken, risk)
        };
        let taken = self.forecast.scored[test].iter().copied().chain(unscored).map(take);
        taken.max_by(|(a, _), (b, _)| a.total_cmp(b)).map(|(_, risk)| risk)
    }
}

impl ExpectedGain {
    pub const KEYS: [&str; 7] = ["cost_weight", "fade", "prior", "greedy", "churn", "churn_days", "skipped_days"];

    pub const PER_SECOND: Self = Self { cost_weight: 1.0, fade: 0.2, prior: true, greedy: true, churn: None };

    pub fn new(parameters: &mut Parameters) -> Result<Self> {
        Self::with_cost_weight(parameters.real("cost_weight", 0.0, 0.0..=2.0)?, parameters)
    }

    pub fn with_cost_weight(cost_weight: f64, parameters: &mut Parameters) -> Result<Self> {
        Ok(Self {
            cost_weight,
            fade: parameters.real("fade", 0.2, 0.0..=0.9)?,
            prior: parameters.flag("prior", true)?,
            greedy: parameters.flag("greedy", true)?,
            churn: None,
        })
    }

    /// For a forecast whose risks lie in the program's code, as those of an outside program do not.
    pub fn with_churn(parameters: &mut Parameters) -> Result<Self> {
        let churn = (parameters.real("churn", 0.85, 0.0..=1.0)?, Churn::new(parameters)?);
        Ok(Self { churn: Some(churn), ..Self::new(parameters)? })
    }

    /// The share of the risk that is left to the forecast, and each test's gain from the rest.
    fn gains_by_churn(self, forecast: &Forecast, evidence: &Evidence) -> (f64, Vec<f64>) {
        let has_diff = forecast.risks.iter().any(|risk| risk.is_changed);
        let Some((share, churn)) = self.churn.filter(|_| self.prior && !has_diff && !evidence.past_changes.is_empty())
        else {
            return (1.0, vec![0.0; forecast.scored.len()]);
        };
        (1.0 - share, churn.of_files(evidence).chances(forecast).into_iter().map(|chance| share * chance).collect())
    }

    /// The tests that could expose any of the risks.
    pub fn picks(self, forecast: &Forecast, evidence: &Evidence, ties: &Ties) -> Vec<Pick> {
        let (share, by_churn) = self.gains_by_churn(forecast, evidence);
        let initial = |risk: &Risk| {
            let scale = if self.prior { 1.0 } else { risk.prior.iter().sum::<f64>() * forecast.risks.len() as f64 };
            std::array::from_fn(|fault_kind| share * risk.prior[fault_kind] / scale / risk.detection[fault_kind])
        };
        let open: Vec<[f64; FAULT_KINDS]> = forecast.risks.iter().map(initial).collect();
        let typical = open.iter().zip(&forecast.risks).map(|(open, risk)| gain_of(open, &risk.typical)).collect();
        let mut remaining = RemainingRisk { forecast, open, typical, unscored: forecast.unscored.clone() };
        let least = evidence.seconds.as_deref().map_or(1.0, least_seconds);
        let costs =
            evidence.all_tests().map(|test| evidence.seconds_of(test).max(least).powf(self.cost_weight)).collect_vec();
        // Positive floats sort as their bits do. The lowest bits are dropped, so that rounding decides no tie.
        let gain_per_cost = |gain: f64, test: usize| (gain / costs[test]).to_bits() >> 40;
        let exposing = forecast.scored.iter().positions(|own| !own.is_empty());
        let candidate = |test: usize| Candidate {
            gain_per_cost: gain_per_cost(remaining.gain(test) + by_churn[test], test),
            tie: Reverse(ties.of(test as TestIndex)),
            test,
        };
        let mut queue: BinaryHeap<Candidate> = exposing.map(candidate).collect();
        let mut picks = Vec::new();
        // Gains only fall, so a candidate at the top whose gain is up to date is the best.
        while let Some(mut best) = queue.peek_mut() {
            let (test, gain) = (best.test, remaining.gain(best.test) + by_churn[best.test]);
            if self.greedy && gain_per_cost(gain, test) < best.gain_per_cost {
                best.gain_per_cost = gain_per_cost(gain, test);
            } else {
                picks.push(Pick { test: test as TestIndex, gain, risk: remaining.pass(test, self.fade) });
                PeekMut::pop(best);
            }
        }
        picks
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::episode::{EpisodeOptions, Project};
    use crate::graph::features::UnitKind;

    /// Tests 0 and 1 both expose the likelier of two risks, and the quick test 2 exposes the other.
    fn picks(ranker: ExpectedGain) -> Vec<(TestIndex, f64)> {
        let risk = |prior: f64, detection: f64| Risk {
            kind: UnitKind::Code,
            node: 0,
            is_changed: false,
            tests: 1,
            prior: [prior, 0.0, 0.0],
            detection: [detection, 1.0, 1.0],
            typical: [0.8; FAULT_KINDS],
        };
        let forecast = Forecast {
            risks: vec![risk(0.8, 1.0 - 0.1 * 0.2), risk(0.2, 0.5)],
            scored: vec![
                vec![(0, [0.9; FAULT_KINDS])],
                vec![(1, [0.0; FAULT_KINDS])],
                vec![(1, [0.5; FAULT_KINDS])],
                Vec::new(),
            ],
            unscored: vec![Vec::new(), vec![0], Vec::new(), Vec::new()],
        };
        let mut evidence =
            Project::new(crate::subject::generated::GeneratedSubject::named("a").subject(), EpisodeOptions::default())
                .evidence;
        (evidence.tests, evidence.seconds) = (4, Some([4.0, 1.0, 0.1, 1.0].into()));
        ranker.picks(&forecast, &evidence, &Ties::suite_order(4, 0)).iter().map(|pick| (pick.test, pick.gain)).collect()
    }

    #[test]
    fn each_step_changes_the_order_as_worked_out_by_hand() {
        let whole = ExpectedGain { cost_weight: 0.0, fade: 0.0, prior: true, greedy: true, churn: None };
        let order = |ranker| picks(ranker).into_iter().map(|(test, _)| test).collect_vec();
        assert_eq!(order(whole), [0, 2, 1]);
        assert_eq!(order(ExpectedGain { greedy: false, ..whole }), [0, 1, 2]);
        assert_eq!(order(ExpectedGain { prior: false, ..whole }), [2, 0, 1]);
        assert_eq!(order(ExpectedGain { cost_weight: 1.0, ..whole }), [2, 1, 0]);
        for (fade, last) in [(0.0, 0.064 / 0.98), (0.5, 0.032 / 0.98)] {
            for ((_, gain), expected) in picks(ExpectedGain { fade, ..whole }).into_iter().zip([0.72 / 0.98, 0.2, last])
            {
                assert!((gain - expected).abs() < 1e-6, "{gain} against {expected}");
            }
        }
    }

    #[test]
    fn churn_raises_a_files_tests_unless_there_is_a_diff_or_no_prior() {
        let evidence = crate::prioritize::fixtures::with_changes(&[[0], [1]], &[(1, 0)]);
        let first = |ranker: ExpectedGain, is_changed: bool| {
            let risk = |method: u32| Risk {
                node: evidence.program.nodes.iter().position(|node| node.method == method).unwrap() as u32,
                is_changed,
                ..crate::prioritize::fixtures::risk(0.5)
            };
            let scored = (0..2).map(|risk| vec![(risk, [0.5; FAULT_KINDS])]).collect();
            let forecast = Forecast { risks: vec![risk(0), risk(1)], scored, unscored: vec![Vec::new(); 2] };
            ranker.picks(&forecast, &evidence, &Ties::suite_order(2, 0))[0].test
        };
        let ranker = ExpectedGain::with_churn(&mut Parameters::new(&Default::default(), Default::default())).unwrap();
        assert_eq!([first(ranker, false), first(ranker, true)], [1, 0]);
        assert_eq!(first(ExpectedGain { prior: false, ..ranker }, false), 0);
    }
}
