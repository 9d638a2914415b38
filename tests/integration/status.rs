//! Status 0 needs evidence of every test, whatever the runner's own status is.

use crate::common;
use crate::common::checkout::{BY_RULES, Checkout, POLLUTED, PYTEST, assert_says, said};
use crate::common::{read, write};

const MAVEN: &str = "-- mvn -B -q test";
const POLLUTER: (&str, &str) = ("ATest", "public class ATest {\n  static int n;\n  @Test public void a() { n++; }\n}");
const FAILING: &str = "public class ATest {\n  @org.junit.Test public void a() { org.junit.Assert.fail(); }\n}";

#[test]
#[ignore = "needs git and pytest"]
fn a_pytest_that_ends_early_with_0_has_not_passed() {
    for (source, status) in [
        ("def test_a():\n    os._exit(0)\n", 1),
        ("os._exit(0)\n", 2),
        ("def test_a():\n    pytest.exit('enough', returncode=0)\n", 2),
    ] {
        let project =
            Checkout::with(&[("test_a.py", &format!("import os, pytest\n\n{source}\ndef test_b():\n    pass\n"))]);
        said(0, project.program("python3").args(["-m", "pytest"]));
        project.test(status, PYTEST);
        project.heal(status, BY_RULES);
    }
}

#[test]
#[ignore = "needs git, pytest and pytest-rerunfailures"]
fn the_last_of_the_projects_own_reruns_decides() {
    let project =
        Checkout::with(&[("test_a.py", "S = []\n\ndef test_third_time():\n    S.append(1)\n    assert len(S) == 3\n")]);
    project.with_plugins(0, &format!("test {PYTEST} --reruns 2"));
    assert_says(&project.with_plugins(0, &format!("heal {BY_RULES} --reruns 2")), "1 passed, 0 healed");
    project.with_plugins(1, &format!("test {PYTEST} --reruns 1"));
}

#[test]
#[ignore = "needs git, pytest and pytest-cov"]
fn healing_does_not_get_round_a_check_of_coverage() {
    let half_used = "USED = 1\n\ndef unused():\n    return 2\n";
    let project = Checkout::with(&[("test_a.py", &format!("import shop\n{POLLUTED}")), ("shop.py", half_used)]);
    let line = |percent| format!("heal {BY_RULES} --cov=shop --no-cov-on-fail --cov-fail-under={percent}");
    assert_says(&project.with_plugins(2, &line(100)), "1 healed");
    assert_says(&project.with_plugins(0, &line(50)), "1 healed");
}

#[test]
#[ignore = "needs git and pytest"]
fn nothing_is_healed_where_git_cannot_give_the_version_before() {
    let project = Checkout::with(&[("test_a.py", POLLUTED)]);
    project.commit_notes();
    let text = said(1, project.command(&format!("heal {BY_RULES}")).env("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1"));
    assert!(text.contains("safe.directory") && text.contains("0 healed"), "{text}");
    let text = project.cloned("--depth=1").heal(1, BY_RULES);
    assert!(text.contains("this clone is shallow") && text.contains("0 healed"), "{text}");
    assert_says(&project.cloned("--depth=2").heal(0, BY_RULES), "1 healed");
}

#[test]
#[ignore = "needs git, a JDK and Maven"]
fn a_failure_that_maven_ignores_is_a_failure() {
    let project = Checkout::with_maven("<testFailureIgnore>true</testFailureIgnore>", &[("ATest", FAILING)]);
    assert_says(&project.test(1, MAVEN), "of tests: ATest#a");
}

#[test]
#[ignore = "needs git, a JDK and Maven"]
fn a_test_that_maven_skips_after_a_healed_failure_is_not_taken_to_pass() {
    let victim = ("BTest", "public class BTest {\n  @Test public void b() { assertEquals(0, ATest.n); }\n}");
    let broken = ("CTest", "public class CTest {\n  @Test public void c() { fail(); }\n}");
    let project = Checkout::with_maven("<skipAfterFailureCount>1</skipAfterFailureCount>", &[POLLUTER, victim, broken]);
    project.heal(1, &format!("--model rules --attempts 2 {MAVEN}"));
    assert_eq!(project.entry("CTest#c")["result"], "failed");
}

#[test]
#[ignore = "needs git, a JDK and Maven"]
fn a_test_that_passes_in_the_poms_own_rerun_has_passed() {
    let flaky = ("BTest", "public class BTest {\n  @Test public void b() { assertNotEquals(1, ATest.n++); }\n}");
    let project = Checkout::with_maven("<rerunFailingTestsCount>2</rerunFailingTestsCount>", &[POLLUTER, flaky]);
    assert_says(&project.heal(0, &format!("--model rules {MAVEN}")), "2 passed, 0 healed, 0 failed");
    project.test(0, MAVEN);
}

#[test]
#[ignore = "needs git, a JDK and Gradle"]
fn a_failure_that_gradle_ignores_is_a_failure_though_its_task_would_be_up_to_date() {
    let build = read(common::repository(), "tests/fixtures/jvm-modules/numbers/build.gradle");
    let project = Checkout::with(&[
        ("settings.gradle", "rootProject.name = 'lenient'\n"),
        ("build.gradle", &format!("{build}\ntest.ignoreFailures = true\n")),
        ("src/test/java/ATest.java", FAILING),
    ]);
    for _ in 0..2 {
        assert_says(&project.test(1, "-- gradle --no-daemon --console=plain test"), "of tests: ATest#a");
    }
}

/// A crate in this folder of the repository, with its one source and its configuration of nextest.
fn with_crate(folder: &str, source: &str, configuration: &str) -> Checkout {
    let manifest = read(common::repository(), "tests/fixtures/nextest-crate/Cargo.toml");
    let project = Checkout::with(&[]);
    for (name, text) in [("Cargo.toml", &*manifest), ("src/lib.rs", source), (".config/nextest.toml", configuration)] {
        write(&project.root().join(folder), name, text);
    }
    project.commit();
    project
}

#[test]
#[ignore = "needs git and cargo-nextest"]
fn a_test_whose_retry_the_budget_cut_off_has_failed() {
    let retries = "[profile.default]\nretries = { backoff = 'fixed', count = 2, delay = '100s' }\n";
    let project = with_crate("", "#[test]\nfn fails() { panic!() }\n\n#[test]\nfn passes() {}\n", retries);
    said(0, project.program("cargo").args(["nextest", "run", "--no-run"]));
    assert_says(&project.test(1, "--budget 5s -- cargo nextest run -j2"), "of tests: fails");
}

#[test]
#[ignore = "needs git and cargo-nextest"]
fn a_failed_setup_script_is_an_error_and_no_failed_test() {
    let scripts = "experimental = ['setup-scripts']\n[scripts.setup.database]\ncommand = 'false'\n\
        [[profile.default.scripts]]\nfilter = 'all()'\nsetup = 'database'\n";
    let text = with_crate("", "#[test]\nfn passes() {}\n", scripts).test(2, "-- cargo nextest run");
    assert!(text.contains("SETUP FAIL") && !text.contains("the first failure"), "{text}");
}

#[test]
#[ignore = "needs git and cargo-nextest"]
fn a_failure_is_found_in_the_own_report_of_a_crate_in_another_folder() {
    let project = with_crate("rust", "#[test]\nfn fails() { panic!() }\n", "[profile.ci.junit]\npath = 'own.xml'\n");
    assert_says(&project.test(1, "-- cargo nextest run --manifest-path rust/Cargo.toml -P ci"), "test 1 of 1");
    assert_eq!(project.reported("rust/target/nextest/ci/own.xml"), ["fails"]);
}
