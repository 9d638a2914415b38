use itertools::Itertools;

use super::candidates::{Candidates, OrderOptions};
use super::evidence::WorkingTreeEvidence;
use super::history::{CombinedResult, TestHistory};
use crate::episode::{Ablation, BuildEvidence, EpisodeOptions, Project, Setting};
use crate::prioritize::{Catalogue, FIRSTFAIL_TEST, Ties};
use crate::repository::{Base, Repository};
use crate::runners::RUNNERS;
use crate::snapshot::fixtures::{GitProject, subject_of_builds};
use crate::snapshot::{WorkingTree, read_clone};
use crate::subject::commits::{Function, TestCoverage};
use crate::subject::{Subject, store};
use crate::support::names::Located;

const SHOP: &str = "def tax_rate():\n    return 5\n\ndef legacy():\n    return 6\n\ndef fee():\n    return 7\n";
const TESTS: &str = "import shop\n\ndef test_plain():\n    pass\n\ndef test_tax(case):\n    shop.tax_rate()\n\n\
    def test_far():\n    pass\n\ndef test_flaky():\n    pass\n\ndef test_edited():\n    assert 1\n";
/// The last is new.
const IDS: [&str; 7] = [
    "test_a.py::test_plain",
    "test_a.py::test_tax[1]",
    "test_a.py::test_tax[2]",
    "test_a.py::test_far",
    "test_a.py::test_flaky",
    "test_a.py::test_edited",
    "test_b.py::test_new",
];

/// Two builds of the first commit, in which `test_flaky` fails once and `test_far` covers the function `legacy`.
fn earlier_builds(commit: &str) -> Subject {
    let mut subject = subject_of_builds(&[commit, commit], &IDS);
    for (cycle, seconds) in subject.history.iter_mut().zip([1.0, 1.5]) {
        cycle.runs.pop();
        cycle.runs.iter_mut().for_each(|run| run.seconds = Some(seconds + f64::from(run.test) / 10.0));
    }
    subject.history[1].runs[4].failed = true;
    subject.commits.functions = vec![Function { file: "shop.py".into(), name: "legacy".into() }];
    subject.commits.builds[0].coverage = vec![TestCoverage { test: 3, functions: vec![0] }];
    subject
}

fn as_history(subject: &Subject) -> TestHistory {
    let mut history = TestHistory::default();
    for cycle in &subject.history {
        let results = cycle.runs.iter().map(|run| CombinedResult {
            id: IDS[run.test as usize].into(),
            has_failed: run.failed,
            seconds: run.seconds.unwrap(),
            is_measured: false,
        });
        history.record_run(&results.collect_vec());
    }
    history
}

/// All that a method can read of the change, the sources and the earlier runs.
fn describe(BuildEvidence { past, tests, commit }: BuildEvidence) -> String {
    let stored = |test| serde_json::to_string(past.of(test)).unwrap();
    let tests =
        tests.iter().map(|&test| (commit.test(test), commit.is_edited(test), past.of(test).running, stored(test)));
    let (changed_files, tests) = (commit.changed_files(), tests.collect_vec());
    format!("{:#?}", (changed_files, &commit.hunks, &commit.references, &commit.functions, tests))
}

#[test]
#[ignore = "needs git"]
fn a_working_tree_has_the_evidence_and_the_order_that_it_has_as_a_commit_of_a_subject() {
    let project = GitProject::new();
    project.commit(&[("shop.py", SHOP), ("old.py", "import shop\n"), ("logo", "\0a"), ("notes.txt", "moved\n")]);
    let base = project.commit(&[("test_a.py", TESTS)]);
    let mut earlier = earlier_builds(&base);
    read_clone(&mut earlier, project.root()).unwrap();
    let repository = Repository::around(project.root(), None).unwrap();
    let (history, collected) = (as_history(&earlier), repository.state_folder.join("subject"));
    store::save(&earlier, &collected).unwrap();

    project.git(&["mv", "notes.txt", "new notes.txt"]);
    project.write(&[
        ("shop.py", &SHOP.replace("return 5", "return 4").replace("def legacy():\n    return 6\n\n", "")),
        ("test_a.py", &TESTS.replace("assert 1", "assert 2")),
        ("test_b.py", "from shop import fee\r\ndef test_new():\r\n    pass\r\n"),
        ("old.py", ""),
        ("logo", "\0b"),
    ]);
    let (ids, mut tree) = (IDS.map(String::from), WorkingTree::read(&repository, Some(base.clone())).unwrap());
    let mut evidence = WorkingTreeEvidence::new(&mut tree, &ids, &history).unwrap();
    evidence.add_coverage("none".as_ref(), Some(&collected), &tree, &ids);
    let named_base = Base::Commit { id: base.clone(), name: "main".into() };
    let candidates = Candidates::new(&repository, RUNNERS[0], &history, named_base, OrderOptions::default()).unwrap();
    assert_eq!(candidates.basis, "the change (files that differ from main: 7), earlier runs, coverage");
    let order = candidates.order().into_iter().filter(|id| IDS.contains(id)).collect_vec();
    assert!(order[0] == IDS[4] && order[5..].iter().sorted().eq(&[IDS[3], IDS[0]]), "{order:?}");

    let (mut subject, last) = (earlier_builds(&base), subject_of_builds(&[&project.commit(&[])], &IDS));
    subject.history.extend(last.history);
    subject.commits.builds.extend(last.commits.builds);
    read_clone(&mut subject, project.root()).unwrap();
    let name = Located { value: FIRSTFAIL_TEST.into(), place: String::new() };
    let method = Catalogue::default().resolve(&name, Setting::COMMIT).unwrap();
    let (mut scorer, mut of_commit) = (method.build_scorer(None, 0).unwrap().unwrap(), (String::new(), Vec::new()));
    let scored = Project::new(subject, EpisodeOptions::default());
    let replayed = scored.builds(Setting::COMMIT, Ablation::default()).replay(&mut |_, build, _| {
        let order = Ties::suite_order(IDS.len(), 0).highest_first((0..).zip(scorer.scores(build)));
        of_commit = (describe(build), order.into_iter().map(|test| IDS[test as usize]).collect());
        Ok(())
    });
    replayed.unwrap();
    assert_eq!((describe(evidence.build()), order), of_commit);
}
