//! `firstfail test` with each runner, in a git repository made of a fixture.

use std::path::Path;
use std::process::{Command, Stdio};

use crate::common;
use crate::common::checkout::{Checkout, said};
use crate::common::{ends_with, read, write};
use itertools::Itertools;

const PYTEST: &str = "python3 -m pytest --junitxml=report.xml";
const LEVY: (&str, &str, &str) = ("shop.py", "amount // 5", "amount // 4");
const FIFTH: &str = "test_a_fifth_is_added";

impl Checkout {
    fn not_run(&self) -> String {
        read(&self.root(), ".git/firstfail/not-run.txt")
    }
}

#[test]
fn a_command_that_cannot_be_ordered_runs_as_it_is() {
    let folder = tempfile::tempdir().unwrap();
    let run =
        |status, words: &[&str]| said(status, &mut common::firstfail(folder.path(), &[&["test"], words].concat()));
    assert!(run(0, &["--", "echo", "a $b"]).starts_with("a $b\nwarning: the tests run in their own order"));
    run(1, &["--", "false"]);
    assert!(run(2, &["--", "no-such-runner"]).contains("cannot start no-such-runner"));
    assert!(run(2, &["--budget", "soon", "--", "true"]).contains("such as 60s"));
}

#[test]
#[ignore = "needs git and pytest"]
fn pytest_follows_the_change_and_then_the_failure() {
    let project = Checkout::of("pytest-project");
    project.test(0, &format!("-- {PYTEST}"));
    let usual = project.reported("report.xml");
    assert_eq!((usual.len(), usual[5].as_str()), (6, FIFTH));

    project.edit(LEVY);
    let text = project.test(1, &format!("--explain -- {PYTEST}"));
    assert!(text.contains("the first failure was test 1 of 6"), "{text}");
    let reason = text.lines().find(|line| line.starts_with(&format!("  tests/test_till.py::{FIFTH}\t")));
    assert!(reason.is_some_and(|line| line.contains("covers the change to with_levy in shop.py")), "{text}");
    assert!(read(&project.root(), ".git/firstfail/pytest.json").contains("\"adaptation\""));
    let order = project.reported("report.xml");
    // The two tests of the module's fixture stay together.
    assert!(order[..2] == [FIFTH, "test_opens"] && order.iter().sorted().eq(usual.iter().sorted()), "{order:?}");
    assert_eq!(project.git("status --short"), " M shop.py\n");
    let replayed = common::json(&project.root(), &["replay"]);
    let rank = |method: &str| {
        replayed.as_array().unwrap().iter().find(|row| row["method"] == method).unwrap()["first_failure_rank"].as_f64()
    };
    assert_eq!(["original", "bm25", "firstfail"].map(rank), [6.0, 1.0, 1.0].map(Some));

    project.git("checkout -q shop.py");
    project.test(0, &format!("-- {PYTEST}"));
    assert_eq!(project.reported("report.xml")[0], FIFTH);
    project.test(0, &format!("-- {PYTEST} -k small"));
    assert_eq!(project.reported("report.xml").len(), 2);
    project.test(2, &format!("-- {PYTEST} --no-such-flag"));
}

#[test]
#[ignore = "needs git, pytest and PyPI"]
fn collected_coverage_finds_a_test_that_shares_no_word_with_the_change() {
    let project = Checkout::of("pytest-project");
    write(
        &project.root(),
        "shop.py",
        &(read(&project.root(), "shop.py") + "\n\ndef gross():\n    return base()\n\n\ndef base():\n    return 7\n"),
    );
    write(
        &project.root(),
        "tests/test_zoo.py",
        "import shop\n\n\ndef test_far():\n    grand_total = shop.gross()\n    assert grand_total == 7, grand_total\n",
    );
    project.commit();
    project.commit_notes();
    project.edit(("shop.py", "return 7", "return 8"));
    assert!(!project.test(1, &format!("--state ../unused -- {PYTEST}")).contains("test 1 of 7"));
    project.git("stash -q");
    common::succeeds(
        &project.root(),
        &["collect", ".", "--out", ".git/firstfail/subject", "--work", "../work", "--mutants", "0", "--repeats", "1"],
    );
    project.git("stash pop -q");
    let text = project.test(1, &format!("-- {PYTEST}"));
    assert!(text.contains(", coverage") && text.contains("test 1 of 7"), "{text}");
}

#[test]
#[ignore = "needs git and pytest"]
fn new_and_renamed_tests_run_once_and_first() {
    let project = Checkout::of("pytest-project");
    project.test(0, &format!("-- {PYTEST}"));
    project.edit(("tests/test_basket.py", "test_is_a_tenth", "test_renamed"));
    write(&project.root(), "tests/test_ünknown.py", "def test_new():\n    pass\n");
    project.test(0, &format!("-- {PYTEST}"));
    let order = project.reported("report.xml");
    assert!(
        order.len() == 7 && order.iter().all_unique() && order[..2].iter().sorted().eq(["test_new", "test_renamed"]),
        "{order:?}"
    );
}

#[test]
#[ignore = "needs git and pytest"]
fn a_run_that_stops_early_lists_the_rest() {
    let project = Checkout::of("pytest-project");
    said(0, project.command(&format!("test --budget 4s -- {PYTEST}")).env("WAIT", "5"));
    assert!(project.not_run().lines().count() >= 3 && project.not_run().contains(FIFTH));
    assert!(
        project.skipped("report.xml").contains(&(FIFTH.into(), "firstfail did not run it: the budget ran out".into()))
    );
    common::refuses(&project.root(), &["replay"], "no run that had a failure");
    project.edit(LEVY);
    let text = project.test(1, &format!("--fail-fast -- {PYTEST}"));
    assert!(text.contains("test 1 of 6") && text.contains("these 5 did not run"), "{text}");
    assert!(project.reported("report.xml") == [FIFTH] && !project.not_run().contains(FIFTH));
    let skipped = project.skipped("report.xml");
    assert!(
        skipped.len() == 5 && skipped.iter().all(|(_, reason)| reason.contains("stopped at a failure")),
        "{skipped:?}"
    );
    assert!(common::succeeds(&project.root(), &["replay"]).contains("some tests did not run"));
}

#[test]
#[ignore = "needs git and pytest"]
fn a_stop_hides_no_error_and_a_test_that_ends_the_process_has_failed() {
    let project = Checkout::of("pytest-project");
    assert!(!project.test(0, &format!("-- {PYTEST} --collect-only")).contains("stopped early"));
    write(&project.root(), "tests/test_slow.py", "import time\ntime.sleep(2)\n");
    assert!(project.test(2, &format!("--budget 1ms -- {PYTEST}")).contains("before any test had run"));
    assert_eq!(project.not_run().lines().count(), 6);
    write(&project.root(), "tests/test_slow.py", "import time\ntime.sleep(2)\nimport absent\n");
    project.test(2, &format!("--budget 1ms -- {PYTEST} --continue-on-collection-errors"));
    write(&project.root(), "tests/test_slow.py", "import os\ndef test_crash():\n    os._exit(3)\n");
    assert!(project.test(1, &format!("-- {PYTEST}")).contains("s of tests: tests/test_slow.py::test_crash"));
}

#[test]
#[ignore = "needs git and pytest"]
fn a_pull_requests_base_is_found_unless_the_clone_is_shallow() {
    let project = Checkout::of("pytest-project");
    project.git("checkout -qb work");
    project.edit(LEVY);
    project.commit();
    write(&project.root(), "notes.txt", "");
    project.commit();
    let in_ci = |folder: &Path| {
        let mut command = project.command(&format!("test -- {PYTEST}"));
        said(1, command.current_dir(folder).env("GITHUB_BASE_REF", "main"))
    };
    let text = in_ci(&project.root());
    assert!(text.contains("differ from main") && text.contains("test 1 of 6"), "{text}");
    let clone = ["clone", "-q", "--depth=1", &format!("file://{}", project.root().display()), "shallow"];
    ends_with(0, Command::new("git").current_dir(project.0.path()).args(clone));
    assert!(in_ci(&project.0.path().join("shallow")).contains("this clone is shallow"));
}

#[test]
#[ignore = "needs git and pytest"]
fn a_damaged_or_newer_state_is_left_alone_and_the_tests_still_run() {
    let project = Checkout::of("pytest-project");
    for (state, expected) in [("{", "remove it to start afresh"), (r#"{"format_version":2}"#, "upgrade firstfail")] {
        write(&project.root(), ".git/firstfail/pytest.json", state);
        let text = project.test(0, &format!("-- {PYTEST}"));
        assert!(text.contains(expected) && text.contains("6 passed"), "{text}");
        assert_eq!(read(&project.root(), ".git/firstfail/pytest.json"), state);
    }
}

#[test]
#[ignore = "needs git and pytest"]
fn a_save_drops_the_run_under_way() {
    let project = Checkout::of("pytest-project");
    let log = std::fs::File::create(project.0.path().join("log")).unwrap();
    let mut command = project.command(&format!("test --watch -- {PYTEST} -x -v"));
    let mut watcher =
        command.env("WAIT", "600").stdin(Stdio::null()).stdout(log.try_clone().unwrap()).stderr(log).spawn().unwrap();
    let has_said = |text: &str| common::wait_until(|| read(project.0.path(), "log").contains(text));
    has_said("test_waits_when_asked");
    project.edit(LEVY);
    has_said("that run is dropped");
    has_said("waiting for a file");
    common::signal("TERM", watcher.id());
    assert_eq!(watcher.wait().unwrap().code(), Some(1));
}

#[test]
#[ignore = "needs git and cargo-nextest"]
fn nextest_follows_the_change_and_keeps_to_a_budget() {
    let project = Checkout::of("nextest-crate");
    write(&project.root(), ".config/nextest.toml", "[profile.ci.junit]\npath = 'own.xml'\n");
    project.commit();
    for (edit, first) in [
        (("src/tax.rs", "amount / 5", "amount / 4"), "tax::tests::the_levy_is_a_fifth"),
        (("tests/shop.rs", "(0), 0)", "(0), 1)"), "nothing_costs_nothing"),
    ] {
        project.edit(edit);
        let text = project.test(1, "-- cargo nextest run -j1 --profile ci --no-fail-fast");
        let order = project.reported("target/nextest/ci/own.xml");
        assert!(order.len() == 4 && order[0] == first && text.contains("test 1 of 4"), "{order:?} {text}");
        let filtered = project.test(1, "-- cargo nextest run --no-fail-fast -E !test(waits)");
        assert!(!filtered.contains("stopped early"), "{filtered}");
        assert_eq!(common::json(&project.root(), &["replay"])[0]["runs"], 2);
        project.git("checkout -q .");
        std::fs::remove_dir_all(project.root().join(".git/firstfail")).unwrap();
    }
    project.test(0, "-- cargo nextest run");
    said(0, project.command("test --budget 5s -- cargo nextest run").env("WAIT", "600"));
    assert_eq!(project.not_run(), "waits_when_asked\n");
}

/// In each module, one fault and then another, with the classes that must then come first.
fn follows_on_the_jvm(command: &str, class_in: fn(&str) -> Option<&str>) {
    let project = Checkout::of("jvm-modules");
    let (numbers, words) = ("numbers/src/main/java/numbers/Numbers.java", "words/src/main/java/words/Words.java");
    for (edits, firsts) in [
        ([(numbers, "b == 0 ? a :", "b == 0 ? -a :"), (words, ".reverse()", "")], ["GcdTest", "ReverseTest"]),
        ([(numbers, "Math.max(low,", "Math.min(low,"), (words, "\" +\"", "\" \"")], ["ClampTest", "CountTest"]),
    ] {
        edits.into_iter().for_each(|edit| project.edit(edit));
        let text = project.test(1, &format!("-- {command}"));
        let classes = text.lines().filter_map(class_in).dedup().collect_vec();
        assert!(classes.len() == 6 && [classes[0], classes[3]] == firsts && text.contains(" of 15,"), "{text}");
        assert_eq!(project.git("status --short").lines().count(), 2);
        if firsts[0] == "GcdTest" {
            project.test(1, &format!("--fail-fast -- {command}"));
            assert!(project.not_run().contains("SignTest"));
            let folder = if command.starts_with("mvn") { "target/surefire-reports" } else { "build/test-results/test" };
            assert!(!project.skipped(&format!("numbers/{folder}/TEST-numbers.SignTest.xml")).is_empty());
        }
        project.git("checkout -q .");
        std::fs::remove_dir_all(project.root().join(".git/firstfail")).unwrap();
    }
}

#[test]
#[ignore = "needs git, a JDK and Maven"]
fn maven_follows_the_change_in_each_module_with_a_new_surefire_and_an_old() {
    for version in ["3.5.4", "2.22.2"] {
        let command = format!("mvn --batch-mode --fail-at-end test -Dsurefire.version={version}");
        follows_on_the_jvm(&command, |line| line.split_once("Running ")?.1.rsplit('.').next());
    }
}

#[test]
#[ignore = "needs git, a JDK and Gradle"]
fn gradle_follows_the_change_in_each_project() {
    follows_on_the_jvm("gradle --no-daemon --console=plain --continue test", |line| {
        line.split_once(" > ").map(|parts| parts.0).filter(|class| class.ends_with("Test"))
    });
}

#[test]
#[ignore = "needs git and pytest"]
fn a_state_of_format_1_is_still_read() {
    let project = Checkout::of("pytest-project");
    let habit = r#"{"format_version":1,"runs":3,"tests":{"tests/test_till.py::test_opens":{"seconds":0.1,"failures":0.65,"last_run":3}}}"#;
    let part = |words: u32| {
        let known =
            format!(r#"{{"words":{words},"coverage":0,"failures":0,"is_edited":false,"seconds":null,"twins":0}}"#);
        format!(r#"{{"known":{known},"seconds":2,"failed":{}}}"#, words > 0)
    };
    write(&project.root(), ".git/firstfail/pytest.json", habit);
    write(
        &project.root(),
        ".git/firstfail/failed-runs/1.json",
        &format!(r#"{{"format_version":1,"tests":[{},{}]}}"#, part(0), part(1)),
    );
    project.test(0, &format!("-- {PYTEST}"));
    assert_eq!(project.reported("report.xml")[0], "test_opens");
    let replayed = common::json(&project.root(), &["replay"]);
    assert_eq!([0, 5].map(|row| replayed[row]["first_failure_seconds"].as_f64()), [Some(4.0), Some(2.0)]);
}
