//! `test --shard`, `merge-states` and `test --confidence`.

use itertools::Itertools;
use serde_json::{Value, json};

use crate::common::checkout::{Checkout, PYTEST, assert_says, said};
use crate::common::{self, read, write};

const HEAD: &str = "import os, time, uuid, pytest\nSTATE = []\n\ndef ran(name):\n    open(os.environ['TRACE'], 'a').write(f'{name}\\n')\n\n";

fn with_tests(tests: &str) -> Checkout {
    Checkout::with(&[("test_all.py", &format!("{HEAD}{tests}"))])
}

fn plain_tests(names: &str) -> String {
    names
        .chars()
        .map(|name| format!("def test_{name}():\n    ran('{name}')\n    assert not os.getenv('FAIL') == '{name}'\n\n"))
        .join("")
}

fn state(project: &Checkout, folder: &str) -> Value {
    serde_json::from_str(&read(&project.root(), &format!("{folder}/pytest.json"))).unwrap()
}

#[test]
#[ignore = "needs git and pytest with xdist"]
fn shards_run_each_test_once_and_balance_by_duration() {
    let others = "def test_slow():\n    ran('slow')\n    time.sleep(1)\n\n\
        @pytest.mark.parametrize('case', range(3), ids=lambda _: uuid.uuid4().hex)\ndef test_cases(case):\n    ran(case)\n\n\
        class TestSteps:\n    def test_1(self):\n        ran('one')\n        STATE.append(1)\n\n    def test_2(self):\n        ran('two')\n        assert STATE\n";
    let project = with_tests(&(plain_tests("abcd") + others));
    let round = |count: usize, flags: &str| {
        let shard = |number| {
            project.with_plugins(0, &format!("test --shard {number}/{count} {PYTEST} {flags}"));
            project.take_trace()
        };
        let shards = (1..=count).map(shard).collect_vec();
        assert_eq!(shards.concat().iter().sorted().join(" "), "0 1 2 a b c d one slow two", "{shards:?}");
        shards
    };
    round(3, "");
    assert_eq!(state(&project, ".git/firstfail")["runs"], 1);
    project.commit_notes();
    let shards = round(2, "");
    assert!(
        shards[0].contains(&"slow".into()) && "abcd".chars().all(|name| shards[1].contains(&name.into())),
        "{shards:?}"
    );
    project.with_plugins(0, &format!("test --shard 40/40 {PYTEST} -n 2 -k test_slow"));
    assert_says(&project.test(2, "--shard 0/2 -- pytest"), "counted from 1");
}

#[test]
#[ignore = "needs git and pytest"]
fn states_merge_and_a_run_that_may_have_lost_tests_fails() {
    let project = with_tests(&plain_tests("abcdef"));
    project.test(0, &format!("--state ../start {PYTEST}"));
    let shard = |number: usize, from: &str, to: &str| {
        said(0, project.program("cp").args(["-R", from, to]));
        let mut command = project.command(&format!("test --state {to} --shard {number}/2 {PYTEST}"));
        command.env("FAIL", "c").output().unwrap().status.code()
    };
    let statuses = [shard(1, "../start", "../one"), shard(2, "../start", "../two")];
    assert_eq!(statuses.iter().sorted().collect_vec(), [&Some(0), &Some(1)]);
    let merge = |status, line: &str| said(status, &mut project.command(&format!("merge-states {line}")));
    assert_says(&merge(0, "../one ../two --state ../merged"), "Tests that ran: 6. Tests that failed: 1.");
    let merged = state(&project, "../merged");
    assert!(merged["runs"] == 2 && merged["tests"]["test_all.py::test_c"]["failures"] == 0.65, "{merged}");
    assert_says(&merge(1, "../one --state ../half"), "have no result, or ended with an error: 2");
    said(0, project.program("cp").args(["-R", "../start", "../broken"]));
    project.test(2, &format!("--state ../broken --shard 2/2 {PYTEST} --no-such-flag"));
    assert_says(&merge(1, "../one ../broken --state ../crashed"), "or ended with an error: 2");
    project.test(0, &format!("--state ../only --shard 1/1 {PYTEST}"));
    assert_says(&merge(0, "../only --state ../single"), "Tests that ran: 6.");
    std::fs::create_dir(project.root().join("../empty")).unwrap();
    shard(2, "../empty", "../other");
    assert_says(&merge(1, "../one ../other --state ../mixed"), "divided the tests differently");
}

#[test]
#[ignore = "needs git and pytest"]
fn a_shard_of_an_earlier_try_does_not_change_the_split() {
    let project = with_tests(&plain_tests("abcdefgh"));
    let shards = [2, 1, 2].map(|number| {
        project.test(0, &format!("--shard {number}/2 {PYTEST}"));
        project.take_trace()
    });
    assert_eq!(shards[1..].concat().iter().sorted().join(""), "abcdefgh");
}

#[test]
#[ignore = "needs git and pytest"]
fn a_test_that_needs_one_of_another_shard_passes_and_joins_it() {
    let project = with_tests("def test_a():\n    STATE.append(1)\n\ndef test_b():\n    ran('b')\n    assert STATE\n");
    project.test(0, PYTEST);
    let round = || [1, 2].map(|number| project.test(0, &format!("--shard {number}/2 {PYTEST}"))).concat();
    assert_says(&round(), "order dependence: test_all.py::test_b passes after");
    project.commit_notes();
    project.take_trace();
    assert!(!round().contains("order dependence") && project.trace() == ["b"]);
}

#[test]
#[ignore = "needs git and pytest-cov"]
fn confidence_leaves_tests_out_only_with_enough_failures_and_says_so() {
    let project = with_tests(&plain_tests("abcdefgh"));
    let run = || project.test(0, &format!("--confidence 95 {PYTEST} --junitxml report.xml"));
    run();
    assert_says(&run(), "needs 19 earlier runs with a new failure, and has 0");
    assert_eq!(project.take_trace().len(), 16);
    let mut stored = state(&project, ".git/firstfail");
    let first = json!({"rank": 1, "seconds": 1, "start": 0, "needed_share": 0.2});
    stored["builds"] = json!(vec![json!({"first_failures": {"firstfail": first}}); 19]);
    write(&project.root(), ".git/firstfail/pytest.json", &stored.to_string());
    write(&project.root(), "test_new.py", &format!("{HEAD}{}", plain_tests("n")));
    assert_says(&run(), "--confidence left out");
    let (ran, skipped) = (project.take_trace(), project.skipped("report.xml"));
    assert!(ran.len() < 6 && ran.contains(&"n".into()) && ran.len() + skipped.len() == 9, "{ran:?} {skipped:?}");
    assert!(skipped[0].1.contains("--confidence"));
    project.test(0, &format!("--confidence 95 {PYTEST} -k {}", skipped[1].0));
    assert_eq!(project.take_trace().len(), 1);
    let mut stored = state(&project, ".git/firstfail");
    let times = &mut stored["tests"][format!("test_all.py::{}", skipped[0].0)]["times_left_out"];
    assert!(std::mem::replace(times, 9.into()).as_u64() >= Some(1));
    write(&project.root(), ".git/firstfail/pytest.json", &stored.to_string());
    // A run of other tests does not stand in for the whole one.
    project.test(0, &format!("--confidence 95 {PYTEST} test_new.py"));
    assert_says(&run(), "has been left out 9 times");
    assert_eq!(project.trace().len(), 10);
    project.with_plugins(0, &format!("test --confidence 95 {PYTEST} --cov=test_all --cov-fail-under=100"));
}

/// Returns what the state has after two shards.
fn merged_state(project: &Checkout, runner: &str, command: &str) -> Value {
    for number in [1, 2] {
        project.test(0, &format!("--shard {number}/2 -- {command}"));
    }
    serde_json::from_str(&read(&project.root(), &format!(".git/firstfail/{runner}.json"))).unwrap()
}

#[test]
#[ignore = "needs git, a JDK, Maven and Gradle"]
fn the_jvms_shards_run_each_class_once_and_record_what_it_enters() {
    for (runner, command) in [("maven", "mvn -q test"), ("gradle", "gradle --no-daemon -q test")] {
        let project = Checkout::of("jvm-modules");
        assert_eq!(merged_state(&project, runner, command)["cases"], 15);
        let coverage: Value =
            serde_json::from_str(&read(&project.root(), &format!(".git/firstfail/coverage-{runner}.json"))).unwrap();
        let enters_gcd = |(_, own): &(&String, &Value)| {
            own.as_array()
                .unwrap()
                .iter()
                .any(|at| coverage["functions"][at.as_u64().unwrap() as usize][1] == "Numbers.gcd")
        };
        let tests = coverage["tests"].as_object().unwrap().iter().filter(enters_gcd).collect_vec();
        assert!(!tests.is_empty() && tests.iter().all(|(id, _)| id.contains("GcdTest")), "{coverage}");
    }
}

#[test]
#[ignore = "needs git and cargo-nextest"]
fn nextests_shards_run_each_test_once_before_and_after_they_are_timed() {
    let project = Checkout::of("nextest-crate");
    assert_eq!(merged_state(&project, "nextest", "cargo nextest run")["cases"], 4);
    write(&project.root(), "check.sh", "cargo nextest run -E 'not test(waits)'\n");
    let state = merged_state(&project, "nextest", "sh check.sh");
    assert!(state["cases"] == 3 && state["runs"] == 2, "{state}");
    common::refuses(&project.root(), &["merge-states", ".git/firstfail"], "no shard has left a result");
}
