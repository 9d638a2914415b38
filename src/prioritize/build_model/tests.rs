use itertools::Itertools;

use super::change_features::ChangeReader;
use super::features::{BuildFeatures, RecordFeatures, WEIGHTS, WeightVector, initial_weights, weight_names};
use super::learning::{Derivatives, Outcomes};
use super::{Adaptation, CommitWeights, suspects};
use crate::episode::{Ablation, BuildEvidence, CiHistory, CommitEvidence, Setting};
use crate::evaluate::mean;
use crate::prioritize::commit_fixtures::{scores_from, shop, trained_on};
use crate::prioritize::fixtures::{cycle, fully_known, history_evidence, method};
use crate::prioritize::{Order, Ties};
use crate::subject::commits::{Hunk, Snapshot, TestSource};
use crate::subject::generated_commits::generated_commits;
use crate::subject::{Subject, TestIndex};

#[track_caller]
fn assert_near(ours: &[f32], expected: &[f32]) {
    assert!(ours.iter().zip_eq(expected).all(|(a, b)| (a - b).abs() < 1e-5), "{ours:?} is not {expected:?}");
}

fn of_last_build<T>(subject: Subject, read: impl Fn(BuildEvidence) -> T) -> T {
    let (project, mut last) = (fully_known(subject), None);
    let replayed = project.builds(Setting::COMMIT, Ablation::default()).replay(&mut |_, build, _| {
        last = Some(read(build));
        Ok(())
    });
    replayed.map(|_| last.unwrap()).unwrap()
}

fn shops_features() -> BuildFeatures {
    of_last_build(shop(), |build| ChangeReader::new().features(build, true))
}

fn hunk(file: &str, definition: &str, text: &str) -> Hunk {
    Hunk { file: file.into(), definitions: vec![definition.into()], text: text.into() }
}

/// A first build of tests with these ids and sources.
fn first_build(tests: &[(String, &str)], hunks: Vec<Hunk>) -> CommitEvidence {
    let source =
        |(test, &(_, text)): (TestIndex, &(String, &str))| TestSource { test, file: "t.py".into(), text: text.into() };
    let snapshot = Snapshot { hunks, test_sources: (0..).zip(tests).map(source).collect(), ..Snapshot::default() };
    let mut commit = CommitEvidence::default();
    commit.advance(Default::default(), Vec::new(), &snapshot, (0..).zip(tests.iter().map(|(id, _)| id.as_str())));
    commit
}

fn order(name: &str, commit: &CommitEvidence, past: &CiHistory, tests: usize) -> Order {
    let mut scorer = method(name, Setting::COMMIT).build_scorer(None, 0).unwrap().unwrap();
    let scores = scorer.scores(BuildEvidence { past, tests: &(0..tests as TestIndex).collect_vec(), commit });
    Ties::suite_order(tests, 0).highest_first((0..).zip(scores))
}

#[test]
fn the_features_of_a_record_are_those_worked_out_by_hand() {
    let mut past = CiHistory::new(4);
    // Test 0 passes, fails and passes, in cycles 0, 1 and 3. Its share of failures less the cycle's is -1/2, 4/15 and 0.
    past.add(&cycle(&[(0, false), (1, true)]));
    past.add(&cycle(&[(0, true), (0, false), (0, true), (1, false), (2, false)]));
    assert_near(&RecordFeatures::of(past.of(0), 2).values()[13..16], &[2.0 / 3.0, 1.0, 3_f32.ln()]);
    for runs in [&[(1, false)][..], &[(0, false), (0, false), (1, false)], &[(1, false)]] {
        past.add(&cycle(runs));
    }
    let (features, idle) = (RecordFeatures::of(past.of(0), 5).values(), 3_f32.ln() / 3.0);
    assert_near(&features[..9], &[0.16, 0.16, 0.0475, 0.5_f32.sqrt(), 0.5, 1.0, 0.25, 0.0, 4_f32.ln() / 4.0]);
    assert_near(&features[10..13], &[idle, 0.16 * idle, 0.36]);
    let excess = [0.8 * (0.2 * 4.0 / 15.0 - 0.08), 0.5 * (0.5 * 4.0 / 15.0 - 0.125)];
    assert_near(&features[13..], &[0.0, 0.0, 2_f32.ln(), excess[0], excess[1], 0.1 * (5.0_f32 / 3.0).sqrt()]);
    assert_eq!(RecordFeatures::of(past.of(3), 5), RecordFeatures { is_new: 1.0, ..RecordFeatures::default() });
}

#[test]
fn the_features_of_a_change_are_those_worked_out_by_hand() {
    let BuildFeatures { tests, suspects } = shops_features();
    assert_eq!(suspects.iter().map(|row| &row.suspect.definition).collect_vec(), ["Tax.rate", "Fee"]);
    let column = |suspect: usize, read: fn(&super::features::PairFeatures) -> f32| {
        suspects[suspect].pairs.iter().map(read).collect_vec()
    };
    assert_near(&column(0, |pair| pair.covers_definition), &[1.0, 0.0, 1.0, 0.0]);
    assert_near(&column(1, |pair| pair.covers_definition), &[0.0; 4]);
    assert_near(&column(1, |pair| pair.covers_file), &[0.0, 1.0, 1.0, 0.0]);
    assert_near(&column(0, |pair| pair.names_definition), &[1.0, 0.0, 0.0, 0.0]);
    // `TaxTest` refers to `Tax` alone. `CartTest` reaches it in two steps, by one of the two references of `Cart`.
    assert_near(&column(0, |pair| pair.reference_walk), &[1.0, 0.0, 0.5, 0.0]);
    assert_eq!(tests.iter().map(|test| test.is_failing).collect_vec(), [false, true, false, false]);
    assert_near(&tests.iter().map(|test| test.own.new_rarity).collect_vec(), &[0.0, 0.0, 0.0, 4_f32.ln()]);
}

#[test]
fn a_suspect_is_a_definition_until_there_are_too_many_and_its_altered_names_are_those_of_one_side() {
    let few =
        first_build(&[], vec![hunk("a.py", "Cart.total", "if size < limit\nif size < bound"), hunk("a.py", "fee", "")]);
    let found = suspects::of(&few, 10);
    assert_eq!((found.len(), &found[0].1.altered_names[..]), (2, &["bound", "limit"].map(String::from)[..]));
    let many = (0..900).map(|at| hunk(&format!("{}.py", at % 300), &format!("f{at}"), &"word ".repeat(at % 300)));
    let many = first_build(&[], many.collect());
    let found = suspects::of(&many, 10);
    assert_eq!((found.len(), &found[0].0.file[..], &found[199].0.file[..]), (200, "299.py", "100.py"));
}

#[test]
fn the_gradient_is_that_of_the_likelihood_in_a_sample_too() {
    let (mut features, weights): (_, WeightVector) = (shops_features(), std::array::from_fn(|at| (at as f64).sin()));
    features.tests[2].count = 3.0;
    let outcome = cycle(&[(0, true), (1, true), (2, false), (2, false), (3, false)]);
    let outcomes = of_last_build(shop(), |build| match build.tests.len() {
        4 => Outcomes::new_and_all(build, &outcome),
        _ => Vec::new(),
    });
    let at_weights = |weights: &WeightVector| {
        let mut derivatives = Derivatives::new();
        derivatives.add(&features, &outcomes, weights);
        derivatives
    };
    let gradient = at_weights(&weights).gradient;
    assert!(gradient.iter().filter(|slope| slope.abs() > 0.01).count() > WEIGHTS / 2, "{gradient:?}");
    for (at, name) in weight_names().iter().enumerate() {
        let moved =
            |by: f64| at_weights(&std::array::from_fn(|own| weights[own] + by * f64::from(own == at))).log_likelihood;
        assert!(((moved(0.01) - moved(-0.01)) / 0.02 - gradient[at]).abs() < 1e-3, "{name}");
    }
}

#[test]
fn a_step_is_newtons_on_two_tests_that_differ_in_one_feature() {
    let (past, mut derivatives) = (CiHistory::new(2), Derivatives::new());
    let build = history_evidence(&past, &[0, 1]);
    let mut features = BuildFeatures::of_records(build);
    features.tests[0].record.has_failed = 1.0;
    derivatives.add(&features, &[Outcomes::all(build, &cycle(&[(0, true), (1, false)]))], &[0.0; WEIGHTS]);
    // The gradient is 1/2 and the information 1/4.
    let moved = derivatives.step(0.75).into_iter().zip(weight_names()).filter(|(step, _)| *step != 0.0);
    assert_eq!(moved.collect_vec(), [(0.5, "record.has_failed".to_owned())]);
}

#[test]
fn huge_weights_leave_the_derivatives_finite() {
    let outcomes = [Outcomes { by_test: vec![super::learning::Tally { runs: 1.0, failures: 1.0 }; 4], weight: 1.0 }];
    for weight in [500.0, -500.0] {
        let mut derivatives = Derivatives::new();
        derivatives.add(&shops_features(), &outcomes, &[weight; WEIGHTS]);
        assert!(derivatives.step(1.0).iter().all(|step| step.is_finite()));
    }
}

#[test]
fn it_finds_the_planted_fault_on_a_first_build_and_training_moves_every_kind_of_weight() {
    let weights = trained_on("firstfail", ["a", "b"].map(|family| generated_commits(family, 24)).into()).unwrap();
    let moved = weight_names().into_iter().zip(&weights[0]).zip(initial_weights());
    let moved = moved.filter(|((_, trained), initial)| (f64::from(**trained) - initial).abs() > 1e-4);
    let kinds = moved.map(|((name, _), _)| name.split('.').next().unwrap().to_owned()).dedup().collect_vec();
    assert_eq!(kinds, ["record", "own", "suspect", "test", "pair"]);
    let subject = generated_commits("c", 2);
    for (name, weights) in [("firstfail/cost_weight=0", Some(&weights)), ("firstfail-test/cost_weight=0", None)] {
        let scores = scores_from(1, name, weights, subject.clone()).remove(0);
        assert_eq!(scores[subject.history[1].failed_tests()[0] as usize], 0.0, "{name}");
    }
}

#[test]
fn it_learns_from_a_projects_own_builds_that_its_failures_ignore_the_change() {
    let mut contrary = generated_commits("c", 60);
    for (number, cycle) in contrary.history.iter_mut().enumerate() {
        cycle.runs.iter_mut().for_each(|run| run.failed = run.test == 5 && number % 3 == 1);
    }
    let [unadapted, adapted] = ["1e9", "0.3"].map(|caution| {
        let scores = scores_from(40, &format!("firstfail/cost_weight=0/caution={caution}"), None, contrary.clone());
        mean(scores.iter().step_by(3).map(|scores| -scores[5])).unwrap()
    });
    assert!(adapted < 0.5 && unadapted >= 1.0, "{unadapted} {adapted}");
}

#[test]
fn a_small_hunk_is_not_drowned_by_a_large_one_and_suspects_are_covered_in_turn() {
    let parsing = ["parse(token)", "parse(token, other)", "parse(token, other, other)"];
    let sources = parsing.into_iter().chain(["other"; 27]).chain(["render(page)"; 10]);
    let tests = sources.enumerate().map(|(at, source)| (format!("t.py::test_{at}"), source)).collect_vec();
    let commit = first_build(&tests, vec![hunk("a.py", "parse", &"token ".repeat(99)), hunk("b.py", "render", "page")]);
    let [pretrained, unfaded, faded] = ["firstfail-test", "firstfail/fade=0", "firstfail/fade=0.9"]
        .map(|name| order(name, &commit, &CiHistory::new(40), 40));
    assert!(pretrained[..13].iter().copied().sorted().eq((0..3).chain(30..40)));
    assert_eq!((&unfaded[..4], &faded[..2]), (&[0, 1, 2, 30][..], &[0, 30][..]));
}

#[test]
fn a_case_whose_id_names_the_change_goes_before_the_other_cases_of_its_function() {
    let tests =
        ["alpha", "beta", "quotes", "zeta"].map(|name| (format!("t.py::test_fixture[{name}.txt]"), "check(path)"));
    let commit = first_build(&tests, vec![hunk("rules/quotes.py", "apply", "text")]);
    assert_eq!(order("firstfail-test", &commit, &CiHistory::new(4), 4)[0], 2);
}

#[test]
fn without_a_change_a_failing_test_goes_first_and_then_the_quicker() {
    let tests = (0..1000).map(|at| (format!("t.py::test_{at}"), "")).collect_vec();
    let (mut past, mut outcome) =
        (CiHistory::new(1000), cycle(&(0..1000).map(|test| (test, test == 700)).collect_vec()));
    outcome.runs.iter_mut().for_each(|run| run.seconds = Some(0.003));
    (outcome.runs[400].seconds, outcome.runs[0].seconds) = (Some(0.0), Some(1.0));
    past.add(&outcome);
    let order = order("firstfail-test", &first_build(&tests, Vec::new()), &past, 1000);
    assert_eq!([order[0], order[1], order[2], order[999]], [700, 400, 1, 0]);
}

#[test]
fn a_reason_names_the_record_and_the_most_direct_link_to_the_change() {
    let reasons = of_last_build(shop(), |build| {
        let mut scorer = method("firstfail", Setting::COMMIT).build_scorer(None, 0).unwrap().unwrap();
        scorer.reasons(build, &(0..build.tests.len()).collect_vec())
    });
    let reasons =
        reasons.iter().map(|reason| reason.split_once("% of the expected failures; ").unwrap().1).collect_vec();
    assert_eq!(reasons[0], "failed 2 runs ago; covers the change to Tax.rate in shop/Tax.java; takes 2.950 s");
    assert_eq!(reasons[1], "failed in its last run; names the change to Fee in shop/Fee.java; takes 2.000 s");
    assert_eq!(reasons[3], "has no recorded run");
}

#[test]
fn the_built_in_weights_name_every_feature_and_saw_no_family_of_the_lockbox() {
    let stored = serde_json::to_value(CommitWeights::pretrained()).unwrap();
    assert!(stored["weights"].as_object().unwrap().keys().sorted().eq(weight_names().iter().sorted()));
    let lockbox = [
        include_str!("../../../configs/subjects/breaking-lockbox.toml"),
        include_str!("../../../configs/subjects/commits-lockbox.toml"),
    ];
    let names =
        lockbox.iter().flat_map(|file| file.split_once("lockbox = [").unwrap().1.split(['"', '/', ',', '{', '}']));
    let (names, families) = (names.collect_vec(), &CommitWeights::pretrained().families);
    assert!(names.contains(&"click") && families.iter().any(|family| family == "flask"));
    assert!(families.iter().all(|family| !names.contains(&family.as_str())));
}

#[test]
fn an_adaptation_of_another_shape_or_with_negative_information_does_not_fit() {
    let parse = |text| serde_json::from_str::<Adaptation>(text).unwrap();
    assert!(Adaptation::default().fits() && !parse(r#"{"names": [], "shifts": [1], "information": []}"#).fits());
    let mut scorer = method("firstfail", Setting::HISTORY).build_scorer(None, 0).unwrap().unwrap();
    scorer.learn(history_evidence(&CiHistory::new(2), &[0, 1]), &cycle(&[(0, true), (1, false)]));
    let mut stored = serde_json::to_value(scorer.adaptation().unwrap()).unwrap();
    assert!(serde_json::from_value::<Adaptation>(stored.clone()).unwrap().fits());
    stored["information"][0][0] = (-3).into();
    assert!(!serde_json::from_value::<Adaptation>(stored).unwrap().fits());
}
