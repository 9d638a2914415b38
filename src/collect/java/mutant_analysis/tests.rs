//! Collects `tests/fixtures/gauge`, and checks it against what its source implies.

use itertools::Itertools;

use crate::collect::Options;
use crate::collect::java::tests::{FIXTURES, node, tests};
use crate::mutation::adequacy::Adequacy;
use crate::mutation::second_order::is_strongly_subsuming;
use crate::subject::{Subject, store};
use crate::support::scratch::Scratch;

fn collect(scratch: &Scratch, extra: &str) -> Subject {
    let places = ["out", "work"].map(|flag| format!("--{flag}={}", scratch.path().join(flag).display()));
    let project = format!("{FIXTURES}/gauge");
    let words = [&project, &places[0], &places[1]];
    let words = words.map(String::as_str).into_iter().chain(extra.split(' ')).collect_vec();
    crate::collect::java::collect(&Options::of(&words)).unwrap();
    store::load(&scratch.path().join("out")).unwrap()
}

#[test]
#[ignore = "needs a JDK, Maven and the Maven Central repository"]
fn infection_equivalence_goals_and_pairs_are_as_the_source_implies() {
    let scratch = Scratch::new();
    let unrun = collect(&scratch, "--sstubs=0 --reverts=0 --no-kills");
    let before = collect(&scratch, "--sstubs=0 --reverts=0");
    let subject = collect(&scratch, "--amend --pairs=99");
    let mutants = subject.mutants.as_ref().unwrap();
    assert!(
        before.mutants == subject.mutants
            && before.pairs.is_empty()
            && unrun.mutant_analyses == subject.mutant_analyses
    );
    // Traces go by statements, so they may name more tests than PIT. Only PIT sees into the loader of `isolated`.
    for (listed, run) in unrun.mutants.iter().flatten().zip(mutants) {
        let missed = run.covering.iter().copied().filter(|test| !listed.covering.contains(test)).collect_vec();
        assert!(
            listed.killers.is_none() && ["", "isolated"].contains(&tests(&subject, &missed).as_str()),
            "{listed:?}"
        );
    }
    assert!(unrun.mutants.iter().flatten().all(|mutant| mutant.covering.len() < subject.tests.len()));
    assert!(
        subject
            .manifest
            .command
            .as_ref()
            .unwrap()
            .ends_with("--sstubs 0 --reverts 0 --repeats 3 --test-timeout 60 --seed 0 --pairs 99 --out out")
    );

    let outcomes = Adequacy::of(&subject).outcomes;
    let survivors = (0..mutants.len()).filter(|&at| outcomes[at].is_survivor()).map(|at| {
        let infecting = tests(&subject, subject.mutant_analyses[at].infecting.as_ref().unwrap());
        format!("{} {} {:?} {infecting}", node(&subject, mutants[at].nodes[0]), mutants[at].operator, outcomes[at])
    });
    let expected = [
        "10 Math Uninfected ",
        "14 InvertNegs Unpropagated lax",
        "14 Math Unpropagated lax",
        "18 Math Equivalent ",
        "23 ConditionalsBoundary Uninfected ",
        "23 ConditionalsBoundary Unpropagated edge",
        "23 NegateConditionals Unpropagated edge",
    ];
    assert_eq!(survivors.sorted().collect_vec(), expected);
    // `value <= high` is never false, and both definitions of `result` reach the return.
    let clamp = subject.goals.last().unwrap();
    assert_eq!(
        [clamp.branches, clamp.conditions, clamp.def_uses].map(|count| (count.met, count.all)),
        [(2, 2), (3, 4), (8, 8)]
    );

    // With both signs of the sum turned, `cancels` passes again.
    let is_sum = |part: &u32| {
        let mutant = &mutants[*part as usize];
        mutant.operator == "Math" && tests(&subject, &mutant.covering) == "adds cancels"
    };
    let pair = subject.pairs.iter().find(|pair| pair.parts.iter().all(is_sum)).unwrap();
    assert_eq!(tests(&subject, pair.killers.as_ref().unwrap()), "adds");
    assert!(is_strongly_subsuming(pair, mutants));

    // `isolated` sees PIT's mutants and not ours, so it must not make a pair look harder to kill.
    let is_area = |part: &u32| tests(&subject, mutants[*part as usize].killers.as_ref().unwrap()).contains("isolated");
    let doubtful = subject.pairs.iter().filter(|pair| pair.parts.iter().all(is_area)).collect_vec();
    assert!(!doubtful.is_empty() && doubtful.iter().all(|pair| pair.killers.is_none()), "{doubtful:?}");
}
