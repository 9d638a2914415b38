//! The two greedy steps that many methods share, seen from outside.

use itertools::Itertools;
use rand::RngExt;

use crate::episode::{Ablation, Incidence};
use crate::learn::exposure::{ByFaultKind, FAULT_KINDS, Forecast, Risk};
use crate::prioritize::expected_gain::ExpectedGain;
use crate::prioritize::fixtures::{at, fully_known, risk, suite};
use crate::prioritize::parameters::{Parameters, Values};
use crate::prioritize::{Ties, additional_greedy};
use crate::subject::Subject;
use crate::support::seed::{self, Rng};

#[test]
fn a_test_too_quick_for_the_clock_costs_half_of_the_quickest_other() {
    // Test 1 adds 3 units in what counts as 3 seconds, between 7 in 6 and 5 in 6.
    let units = [vec![[0]; 5], vec![[1]; 3], vec![[2]; 7]].concat();
    let units = Incidence::new(3, units.iter().map(|tests| &tests[..]));
    assert_eq!(
        additional_greedy::order_per_second(&units, 0..3, &[6.0, 0.0, 6.0], &Ties::suite_order(3, 0)),
        [2, 1, 0]
    );
}

#[test]
fn gains_that_differ_only_by_rounding_tie() {
    let forecast = Forecast {
        risks: vec![risk(0.3), risk(0.1 + 0.2)],
        scored: vec![vec![(0, [1.0; FAULT_KINDS])], vec![(1, [1.0; FAULT_KINDS])]],
        unscored: vec![Vec::new(); 2],
    };
    let picks =
        ExpectedGain::PER_SECOND.picks(&forecast, &fully_known(suite(&[[0]; 2])).evidence, &Ties::suite_order(2, 0));
    assert_eq!(picks[0].test, 0);
}

/// Six tests and four risks. Each test is scored on two of them, and may expose a third.
fn random_forecast(rng: &mut Rng) -> Forecast {
    let mut row = || -> ByFaultKind { std::array::from_fn(|_| rng.random_range(0.1..0.7)) };
    let risks = (0..4).map(|_| Risk {
        prior: row().map(|own| f64::from(own) / 1e3),
        detection: row().map(f64::from),
        typical: row(),
        ..risk(0.0)
    });
    Forecast {
        risks: risks.collect(),
        scored: (0..6).map(|test| vec![(test % 4, row()), ((test + 1) % 4, row())]).collect(),
        unscored: (0..6).map(|test| vec![(test + 2) % 4]).collect(),
    }
}

#[test]
fn each_pick_has_the_best_gain_for_its_cost_of_the_remaining_risk() {
    for (seed, prior) in (0..10).cartesian_product([true, false]) {
        let rng = &mut seed::stream(seed, &[]);
        let (forecast, seconds) =
            (random_forecast(rng), (0..6).map(|_| rng.random_range(0.5..3.0)).collect::<Vec<f64>>());
        let values = Values::from([
            ("cost_weight".into(), at("", 0.5)),
            ("fade".into(), at("", 0.3)),
            ("prior".into(), at("", prior)),
        ]);
        let ranker = ExpectedGain::new(&mut Parameters::new(&values, Ablation::default())).unwrap();
        let evidence = fully_known(Subject { seconds: Some(seconds.clone()), ..suite(&[[0]; 6]) }).evidence;

        let probability = |risk: &Risk, fault_kind: usize| {
            let share = if prior {
                risk.prior[fault_kind]
            } else {
                0.25 * risk.prior[fault_kind] / risk.prior.iter().sum::<f64>()
            };
            share / risk.detection[fault_kind]
        };
        let mut remaining =
            forecast.risks.iter().map(|risk| [0, 1, 2].map(|fault_kind| probability(risk, fault_kind))).collect_vec();
        let exposed = |test: usize| {
            let unscored = forecast.unscored[test].iter().map(|&risk| (risk, forecast.risks[risk as usize].typical));
            forecast.scored[test].iter().copied().chain(unscored).map(|(risk, row)| (risk as usize, row.map(f64::from)))
        };
        let mut left = (0..6).collect_vec();
        for pick in ranker.picks(&forecast, &evidence, &Ties::random(6, seed)) {
            let parts = |test| exposed(test).map(|(risk, row)| (risk, crate::evaluate::dot(&remaining[risk], &row)));
            let (test, gain) = (pick.test as usize, |test| parts(test).map(|(_, gain)| gain).sum::<f64>());
            assert!((pick.gain / gain(test) - 1.0).abs() < 1e-3);
            assert!(
                left.iter()
                    .all(|&other| gain(other) / seconds[other].sqrt() < 1.001 * gain(test) / seconds[test].sqrt())
            );
            assert_eq!(pick.risk, parts(test).max_by(|(_, a), (_, b)| a.total_cmp(b)).map(|(risk, _)| risk));
            for (risk, row) in exposed(test) {
                remaining[risk]
                    .iter_mut()
                    .zip(row)
                    .for_each(|(probability, chance)| *probability *= (1.0 - chance) * 0.7);
            }
            left.retain(|&other| other != test);
        }
        assert!(left.is_empty());
    }
}
