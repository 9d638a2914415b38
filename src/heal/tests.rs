use itertools::Itertools;

use super::action::{Action, AgentState, GraphFeatures, Transition};
use super::agent::{Agent, AgentKind};
use super::classifier::{DEFAULT_MODEL, FailureClass, LocalModel, classify_by_rules, signature};
use super::culprit;
use super::rerun::{FirstRunTest, Rerun};
use crate::runners::{Events, FailureMessage, Outcome, TestDetail, TestResult};
use crate::support::scratch::Scratch;

/// The culprit that was found, and the number of runs that it took.
fn search(probabilities: &[f32], changes_outcome: impl Fn(&[usize]) -> bool) -> (Option<usize>, usize) {
    let mut runs = 0;
    let found = culprit::find(&probabilities.iter().copied().enumerate().collect_vec(), |tests| {
        runs += 1;
        Ok(changes_outcome(tests))
    });
    (found.unwrap(), runs)
}

#[test]
fn every_culprit_is_found_and_a_good_guess_takes_one_run() {
    let mut guess = [0.0; 64];
    guess[9] = 1.0;
    for culprit in 0..64 {
        let changes_outcome = |tests: &[usize]| tests.contains(&culprit);
        let ((plain, halvings), (guided, runs)) =
            (search(&[1.0; 64], changes_outcome), search(&guess, changes_outcome));
        assert_eq!([plain, guided], [Some(culprit); 2]);
        assert!((6..=7).contains(&halvings) && runs <= if culprit == 9 { 1 } else { 8 });
    }
}

#[test]
fn a_cleaner_hides_no_culprit_and_two_that_act_together_are_not_one() {
    for probabilities in [[1.0; 8], [0.0, 5.0, 0.0, 4.0, 0.0, 0.0, 0.0, 0.0]] {
        let is_polluted =
            |tests: &[usize]| tests.iter().rfind(|test| [1, 3, 5].contains(test)).is_some_and(|&last| last != 3);
        assert!(matches!(search(&probabilities, is_polluted), (Some(1 | 5), _)));
        assert!(matches!(search(&probabilities, |tests| tests.contains(&1) && tests.contains(&3)), (None, _)));
    }
}

#[test]
fn a_rerun_passes_only_if_all_of_the_test_ran_and_passed() {
    use Outcome::{Failed, Passed, Skipped};
    let outcome = |id: &str, cases, results: &[(&str, Outcome)]| {
        let test = FirstRunTest { id: id.into(), outcome: Failed, cases, ..FirstRunTest::default() };
        let results = results
            .iter()
            .map(|&(id, outcome)| TestResult { id: id.into(), outcome, ..TestResult::default() })
            .collect();
        Rerun::of(&test, &Events { results, ..Events::default() }).outcome
    };
    assert_eq!(outcome("A#b", 2, &[("A#b", Passed), ("A#b", Passed), ("A#c", Failed)]), Some(Passed));
    assert_eq!(outcome("A#b", 2, &[("A#b", Passed), ("A#b", Skipped)]), Some(Skipped));
    assert_eq!(outcome("A#b", 1, &[("A#b", Passed), ("A", Failed)]), Some(Failed));
    assert_eq!(outcome("A#b", 1, &[("A#bc", Passed)]), None);
    assert_eq!(outcome("A", 1, &[("A#b", Passed), ("A#c", Failed)]), Some(Failed));
}

#[test]
fn a_signature_outlasts_numbers_and_paths_but_not_another_failure() {
    let of = |message: &str, location: &str| {
        signature(&TestDetail {
            failures: vec![FailureMessage { message: message.into(), location: location.into() }],
            ..TestDetail::default()
        })
    };
    assert_eq!(
        of("OSError: [Errno 2] No file: '/tmp/a1/x'", "open(x)"),
        of("OSError: [Errno 2] No file: '/b/y'", "open(x)")
    );
    assert_ne!(of("assert 140 == 120", "assert a == 120"), of("assert None == 120", "assert a == 120"));
    assert_ne!(of("assert 140 == 120", "assert a == 120"), of("assert 1 == 2", "assert b == 2"));
    assert_eq!(
        ["Read timed out", "KeyError: 'a'", "assert 1"].map(classify_by_rules),
        [FailureClass::Timeout, FailureClass::Dependency, FailureClass::Assertion]
    );
}

#[test]
fn both_agents_learn_what_works_keep_it_and_never_flag_untried() {
    let state = AgentState {
        class: FailureClass::Assertion,
        graph_features: Some(GraphFeatures::default()),
        position: 0.5,
        seconds: 0.1,
        has_time_limit: true,
        uses: [0; 6],
    };
    for kind in [AgentKind::Table, AgentKind::Dqn] {
        let scratch = Scratch::new();
        let mut agent = Agent::load(kind, scratch.path()).unwrap();
        let remedy = state.allowed().find(|&action| action != agent.choose(&state, |_| true)).unwrap();
        let transitions = |remedy| {
            state
                .allowed()
                .map(|action| Transition {
                    state: state.clone(),
                    action,
                    reward: f32::from(Some(action) == remedy) - 0.1,
                    is_terminal: true,
                })
                .collect_vec()
        };
        (0..40).for_each(|_| agent.learn(&transitions(Some(remedy))));
        agent.save(scratch.path()).unwrap();
        assert_eq!(Agent::load(kind, scratch.path()).unwrap().choose(&state, |_| true), remedy);
        (0..40).for_each(|_| agent.learn(&transitions(None)));
        assert_ne!(agent.choose(&state, |_| true), Action::Flag);
    }
}

#[test]
#[ignore = "needs the model from Hugging Face"]
fn the_model_gives_the_embedding_that_its_onnx_export_does() {
    let model = LocalModel::open(DEFAULT_MODEL).unwrap();
    // Recorded with the `tokenizers` package and ONNX Runtime.
    let expected = [0.02695, -0.10454, -0.06097, 0.00059, -0.08274];
    let ours = model.bert.embed("the sqlite socket was unreachable");
    assert!(ours.iter().zip(expected).all(|(ours, expected)| (ours - expected).abs() < 1e-4), "{:?}", &ours[..5]);
    assert_eq!(model.classify("requests.ConnectionError: the host is unreachable"), FailureClass::Environment);
}
