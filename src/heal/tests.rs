use itertools::Itertools;

use super::action::{Action, Context, State, Step};
use super::agent::{Agent, Kind};
use super::culprit;
use super::reading::{Class, Reader, USUAL_MODEL, by_rules, signature};
use super::rerun::{Rerun, Test};
use crate::runners::{Detail, Ended, Events, Outcome};
use crate::support::scratch::Scratch;

/// With the number of runs.
fn search(chances: &[f32], turns: impl Fn(&[usize]) -> bool) -> (Option<usize>, usize) {
    let mut runs = 0;
    let found = culprit::find(&chances.iter().copied().enumerate().collect_vec(), |tests| {
        runs += 1;
        Ok(turns(tests))
    });
    (found.unwrap(), runs)
}

#[test]
fn every_culprit_is_found_and_a_good_guess_takes_one_run() {
    let mut guess = [0.0; 64];
    guess[9] = 1.0;
    for guilty in 0..64 {
        let turns = |tests: &[usize]| tests.contains(&guilty);
        let ((plain, halvings), (guided, runs)) = (search(&[1.0; 64], turns), search(&guess, turns));
        assert_eq!([plain, guided], [Some(guilty); 2]);
        assert!((6..=7).contains(&halvings) && runs <= if guilty == 9 { 1 } else { 8 });
    }
}

#[test]
fn a_cleaner_hides_no_culprit_and_two_that_act_together_are_not_one() {
    for chances in [[1.0; 8], [0.0, 5.0, 0.0, 4.0, 0.0, 0.0, 0.0, 0.0]] {
        let is_polluted =
            |tests: &[usize]| tests.iter().rfind(|test| [1, 3, 5].contains(test)).is_some_and(|&last| last != 3);
        assert!(matches!(search(&chances, is_polluted).0, Some(1 | 5)));
        assert_eq!(search(&chances, |tests| tests.contains(&1) && tests.contains(&3)).0, None);
    }
}

#[test]
fn a_rerun_passes_only_if_all_of_the_test_ran_and_passed() {
    use Outcome::{Failed, Passed, Skipped};
    let outcome = |id: &str, cases, ended: &[(&str, Outcome)]| {
        let test = Test { id: id.into(), outcome: Failed, cases, ..Test::default() };
        let ended = ended.iter().map(|own| Ended { id: own.0.into(), outcome: own.1, ..Ended::default() }).collect();
        Rerun::of(&test, &Events { ended, ..Events::default() }).outcome
    };
    assert_eq!(outcome("A#b", 2, &[("A#b", Passed), ("A#b", Passed), ("A#c", Failed)]), Some(Passed));
    assert_eq!(outcome("A#b", 2, &[("A#b", Passed), ("A#b", Skipped)]), Some(Skipped));
    assert_eq!(outcome("A#b", 1, &[("A#b", Passed), ("A", Failed)]), Some(Failed));
    assert_eq!(outcome("A#b", 1, &[("A#bc", Passed)]), None);
    assert_eq!(outcome("A", 1, &[("A#b", Passed), ("A#c", Failed)]), Some(Failed));
}

#[test]
fn a_signature_outlasts_numbers_and_paths_but_not_another_failure() {
    let of = |message: &str, place: &str| {
        signature(&Detail { failures: vec![[message.into(), place.into()]], ..Detail::default() })
    };
    assert_eq!(
        of("OSError: [Errno 2] No file: '/tmp/a1/x'", "open(x)"),
        of("OSError: [Errno 2] No file: '/b/y'", "open(x)")
    );
    assert_ne!(of("assert 140 == 120", "assert a == 120"), of("assert None == 120", "assert a == 120"));
    assert_ne!(of("assert 140 == 120", "assert a == 120"), of("assert 1 == 2", "assert b == 2"));
    assert_eq!(
        ["Read timed out", "KeyError: 'a'", "assert 1"].map(by_rules),
        [Class::Timeout, Class::Dependency, Class::Assertion]
    );
}

#[test]
fn both_agents_learn_what_works_keep_it_and_never_flag_untried() {
    let state = State {
        class: Class::Assertion,
        context: Some(Context::default()),
        position: 0.5,
        seconds: 0.1,
        has_limit: true,
        uses: [0; 6],
    };
    for kind in [Kind::Table, Kind::Dqn] {
        let scratch = Scratch::new();
        let mut agent = Agent::load(kind, scratch.path()).unwrap();
        let cure = state.allowed().find(|&action| action != agent.choose(&state, |_| true)).unwrap();
        let lesson = |cure| {
            state
                .allowed()
                .map(|action| Step {
                    state: state.clone(),
                    action,
                    reward: f32::from(Some(action) == cure) - 0.1,
                    is_last: true,
                })
                .collect_vec()
        };
        (0..40).for_each(|_| agent.learn(&lesson(Some(cure))));
        agent.save(scratch.path()).unwrap();
        assert_eq!(Agent::load(kind, scratch.path()).unwrap().choose(&state, |_| true), cure);
        (0..40).for_each(|_| agent.learn(&lesson(None)));
        assert_ne!(agent.choose(&state, |_| true), Action::Flag);
    }
}

#[test]
#[ignore = "needs the model from Hugging Face"]
fn the_model_gives_the_embedding_that_its_onnx_export_does() {
    let reader = Reader::open(USUAL_MODEL).unwrap();
    // Recorded with the `tokenizers` package and ONNX Runtime.
    let expected = [0.02695, -0.10454, -0.06097, 0.00059, -0.08274];
    let ours = reader.model.embed("the sqlite socket was unreachable");
    assert!(ours.iter().zip(expected).all(|(ours, expected)| (ours - expected).abs() < 1e-4), "{:?}", &ours[..5]);
    assert_eq!(reader.class("requests.ConnectionError: the host is unreachable"), Class::Environment);
}
