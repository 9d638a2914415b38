//! `firstfail heal`, on real runs of pytest and Maven.

use std::process::Command;

use crate::common;
use crate::common::checkout::{BY_RULES, Checkout, PYTEST, said};
use crate::common::{read, refuses, write};

const MODEL: &str = "sentence-transformers/all-MiniLM-L6-v2";
const VICTIM: &str = "test_kiosk.py::test_a_fifth_is_added";
const CAKE: &str = "test_kiosk.py::test_a_receipt_lists_cake";
const LEAK: (&str, &str, &str) = ("kiosk.py", "lines=None", "lines=[]");

impl Checkout {
    /// A kiosk whose one test is this, with no earlier version.
    fn with_test(source: &str) -> Self {
        let project = Self::of("kiosk");
        write(&project.root(), "test_kiosk.py", source);
        project.git("commit -qa --amend -m first");
        project
    }
}

#[test]
fn what_cannot_be_healed_is_refused_before_it_runs() {
    let folder = tempfile::tempdir().unwrap();
    for (line, remedy) in [
        ("heal -- gradle test", "for pytest and Maven"),
        ("heal -- mvn deploy", "heal `mvn test`"),
        ("heal -- mvn -B", "names no goal"),
        ("heal --report . -- pytest", "is a folder"),
        ("heal --endpoint ftp://x -- pytest", "http://"),
        ("heal --attempts 0 -- pytest", "--attempts"),
    ] {
        refuses(folder.path(), &line.split(' ').collect::<Vec<_>>(), remedy);
    }
    write(folder.path(), ".firstfail/heal-pytest.json", r#"{"format_version": 2}"#);
    refuses(folder.path(), &["heal", "--", "pytest"], "upgrade firstfail");
}

#[test]
#[ignore = "needs git, pytest, and the model from Hugging Face"]
fn pytest_is_healed_with_its_culprits_and_later_orders_respect_them() {
    let project = Checkout::of("kiosk");
    assert!(
        project
            .heal(0, &format!("--junit ../junit.xml {PYTEST} -x"))
            .contains("5 passed, 2 healed, 0 failed, 1 skipped")
    );
    let (victim, brittle) = (project.entry(VICTIM), project.entry("test_kiosk.py::test_tea_is_in_stock"));
    assert_eq!([&victim["result"], &victim["classed_by"], &victim["role"]], ["healed", MODEL, "polluter"]);
    assert_eq!(victim["culprit"], "test_kiosk.py::test_the_rate_can_be_doubled");
    assert_eq!(victim["cleaner"], "test_kiosk.py::test_the_rate_can_be_restored");
    assert_eq!([&brittle["culprit"], &brittle["class"]], ["test_kiosk.py::test_tea_is_delivered", "dependency"]);
    let shown =
        said(1, Command::new("sh").args(["-c", victim["command"].as_str().unwrap()]).current_dir(project.root()));
    assert!(shown.contains("1 failed, 1 passed"), "{shown}");
    let junit = common::json(&project.root(), &["inspect", "../junit.xml"]);
    assert_eq!([&junit["tests"], &junit["flaky"], &junit["failed"], &junit["skipped"]], [8, 2, 0, 1]);

    project.heal(1, &format!("--strict --agent table {BY_RULES}"));
    project.test(0, PYTEST);
    assert!(project.heal(0, &format!("--prioritize {BY_RULES}")).contains("7 passed, 0 healed"));
}

#[test]
#[ignore = "needs git and pytest"]
fn a_leak_that_a_change_brings_stays_suspected_until_it_is_accepted() {
    let project = Checkout::of("kiosk");
    project.edit(LEAK);
    assert!(project.heal(1, BY_RULES).contains(&format!("SUSPECTED REGRESSION {CAKE}")));
    assert_eq!([&project.entry(CAKE)["result"], &project.entry(VICTIM)["result"]], ["failed", "healed"]);
    assert_eq!(project.entry(CAKE)["culprit"], "test_kiosk.py::test_a_receipt_lists_tea");
    for step in 0..2 {
        write(&project.root(), "notes.txt", &step.to_string());
        project.commit();
        project.heal(1, BY_RULES);
    }
    project.test(1, PYTEST);
    project.heal(0, &format!("--accept {CAKE} {BY_RULES}"));
    project.heal(0, BY_RULES);

    project.edit(("kiosk.py", "// 100", "// 10"));
    let text = project.heal(1, BY_RULES);
    assert!(
        text.contains(&format!("FAILED {VICTIM}\n"))
            && text.contains("a fresh process (failed)")
            && text.contains("| E "),
        "{text}"
    );
}

#[test]
#[ignore = "needs git and pytest"]
fn neither_an_old_flake_nor_a_tree_left_changed_covers_for_a_new_fault() {
    let project = Checkout::of("kiosk");
    project.edit(LEAK);
    project.commit();
    write(&project.root(), "generated.py", "");
    assert!(project.heal(1, BY_RULES).contains(&format!("SUSPECTED REGRESSION {CAKE}")));

    let project = Checkout::of("kiosk");
    project.heal(0, BY_RULES);
    project.edit(("kiosk.py", "{\"rate\": 20}", "{}"));
    project.heal(1, BY_RULES);
    assert_eq!(project.entry(VICTIM)["result"], "failed");

    let second = "import pytest\nS, U = [], []\n\n@pytest.fixture\ndef tidy():\n    yield\n    assert not U\n\ndef test_a():\n    S.append(1)\n\ndef test_b(tidy):\n    assert not S\n";
    let doctest = "S, U = [], []\n\ndef a():\n    '>>> S.append(1)'\n\ndef b():\n    '>>> U\\n[]\\n>>> S\\n[]'\n";
    for (source, leak) in [(second, "S.append(1); U.append(1)"), (doctest, "U.append(1)")] {
        let (project, line) = (Checkout::with_test(source), format!("{BY_RULES} --doctest-modules"));
        assert!(project.heal(0, &line).contains("1 healed"));
        project.edit(("test_kiosk.py", "S.append(1)", leak));
        assert!(project.heal(1, &line).contains("SUSPECTED REGRESSION"));
    }
}

#[test]
#[ignore = "needs git and pytest"]
fn a_known_dependency_does_not_cover_for_a_setter_or_cleaner_that_a_change_broke() {
    let setter = "S = []\nLATE = 0\n\ndef test_sets():\n    S.append(1)\n\ndef test_undoes():\n    LATE and S.clear()\n\ndef test_needs():\n    assert S\n\ndef test_sets_again():\n    S.append(1)\n";
    let cleaner = "S = []\nLATE = 0\n\ndef test_sets():\n    S.append(1)\n\ndef test_undoes():\n    LATE or S.clear()\n\ndef test_needs():\n    assert not S\n";
    for (source, first) in [(setter, "needs sets undoes"), (cleaner, "sets needs undoes")] {
        let project = Checkout::with_test(source);
        let order = first.split(' ').map(|name| format!(" test_kiosk.py::test_{name}")).collect::<String>();
        assert!(project.heal(0, &format!("{BY_RULES}{order}")).contains("1 healed"));
        project.edit(("test_kiosk.py", "LATE = 0", "LATE = 1"));
        assert!(project.heal(1, BY_RULES).contains("SUSPECTED REGRESSION test_kiosk.py::test_needs"));
    }
}

#[test]
#[ignore = "needs git and pytest"]
fn a_change_that_breaks_one_of_two_cleaners_is_suspected_though_neither_was_named() {
    let source = "S, U = [], []\nLATE = 0\n\ndef test_sets():\n    S.append(1)\n    U.append(1)\n\ndef test_undoes():\n    S.clear()\n\n\
        def test_undoes_more():\n    LATE or U.clear()\n\ndef test_needs():\n    assert not S + U\n";
    for is_known in [false, true] {
        let project = Checkout::with_test(source);
        if is_known {
            let order = ["sets", "needs", "undoes", "undoes_more"].map(|name| format!(" test_kiosk.py::test_{name}"));
            project.heal(0, &format!("{BY_RULES}{}", order.concat()));
            let victim = project.entry("test_kiosk.py::test_needs");
            assert!(victim["culprit"] == "test_kiosk.py::test_sets" && victim["cleaner"].is_null(), "{victim}");
        }
        project.edit(("test_kiosk.py", "LATE = 0", "LATE = 1"));
        assert!(project.heal(1, BY_RULES).contains("SUSPECTED REGRESSION test_kiosk.py::test_needs"));
    }
}

#[test]
#[ignore = "needs git and pytest"]
fn without_git_a_leak_is_suspected_once_the_sources_have_changed() {
    let project = Checkout::of("kiosk");
    std::fs::remove_dir_all(project.root().join(".git")).unwrap();
    assert!(
        project.heal(0, &format!("--model no/such/model {PYTEST}")).contains("the failures are classified by rules")
    );
    project.edit(LEAK);
    project.heal(1, BY_RULES);
    assert_eq!([&project.entry(CAKE)["result"], &project.entry(VICTIM)["result"]], ["failed", "healed"]);
}

#[test]
#[ignore = "needs git and pytest"]
fn a_skip_is_no_pass_and_no_other_trouble_is_hidden() {
    let once = "import os, pytest\n\ndef test_once():\n    if os.path.exists('seen'):\n        AGAIN\n    open('seen', 'w').close()\n    assert False\n";
    let skipping = Checkout::with_test(&once.replace("AGAIN", "pytest.skip()"));
    skipping.heal(1, BY_RULES);
    assert_eq!(skipping.entry("test_kiosk.py::test_once")["attempts"][0]["result"], "skipped");

    let dying = Checkout::with_test(
        "import os\n\ndef test_a():\n    os.environ['SET'] = '1'\n\ndef test_b():\n    'SET' in os.environ and os._exit(3)\n\ndef test_c():\n    assert False\n",
    );
    assert!(dying.heal(2, BY_RULES).contains("not for a failed test alone"));

    let shared = "import pytest\n\n@pytest.fixture(scope='session')\ndef db():\n    yield\n    raise OSError\n\ndef test_a(db):\n    assert db is None\n\ndef test_b():\n    assert pytest\n";
    assert!(Checkout::with_test(shared).heal(1, BY_RULES).contains("another test's fixture"));

    let broken = Checkout::with_test(&once.replace("AGAIN", "return"));
    write(&broken.root(), "test_broken.py", "import no_such_module\n");
    broken.heal(2, &format!("{BY_RULES} --continue-on-collection-errors"));
}

#[test]
#[ignore = "needs git and pytest"]
fn the_reset_command_undoes_what_a_fresh_process_cannot() {
    let source = "import os\n\ndef test_a():\n    open('lock', 'w').close()\n\ndef test_b():\n    assert not os.path.exists('lock')\n";
    let project = Checkout::with_test(source);
    project.heal(1, &format!("--attempts 2 {BY_RULES}"));
    let mut command = project.command("heal --report ../report.json");
    said(0, command.args(["--reset", "rm -f lock"]).args(BY_RULES.split(' ')));
    assert_eq!(project.entry("test_kiosk.py::test_b")["culprit"], "test_kiosk.py::test_a");
}

#[test]
#[ignore = "needs git, a JDK, Maven, and the model from Hugging Face"]
fn maven_is_healed_with_its_culprit_and_later_orders_respect_it() {
    let (project, maven) = (Checkout::of("depot"), "-- mvn -B -q test -Dtest=Crate*,Export*,Home*");
    project.heal(0, &format!("{maven} -Dsurefire.runOrder=reversealphabetical"));
    let victim = project.entry("depot.CrateTest#aDozenFillsOne");
    assert_eq!([&victim["result"], &victim["classed_by"]], ["healed", MODEL]);
    assert_eq!(victim["culprit"], "depot.ExportTest#cratesAbroadAreSmall");
    assert_eq!(victim["cleaner"], "depot.HomeTest#cratesAtHomeAreLarge");
    assert!(victim["command"].as_str().unwrap().contains("-Dtest=depot.CrateTest#aDozenFillsOne,depot.ExportTest#"));
    assert!(read(&project.root(), ".git/firstfail/heal-maven.json").contains("state:depot.Depot.crateSize"));

    // The edit would put the polluter first.
    project.edit(("src/test/java/depot/ExportTest.java", "(2, Depot.crates(12))", "(3, Depot.crates(18))"));
    project.test(0, "-- mvn -B -q test -Dtest=Crate*,Export*");
}

#[test]
#[ignore = "needs git, a JDK, Maven, and the model from Hugging Face"]
fn the_published_tests_of_ormlite_are_healed() {
    let project = Checkout::of("../../experiments/healing/ormlite");
    let tests = "LoggerFactoryTest#testSetLogFactory+testGetSimpleClassName,BaseConnectionSourceTest#testClearNone";
    project.heal(0, &format!("-- mvn -B -q test -Dtest={tests} -Dsurefire.runOrder=alphabetical"));
    let victim = project.entry("com.j256.ormlite.support.BaseConnectionSourceTest#testClearNone");
    assert_eq!([&victim["result"], &victim["classed_by"]], ["healed", MODEL]);
    assert_eq!(victim["culprit"], "com.j256.ormlite.logger.LoggerFactoryTest#testSetLogFactory");
}

#[test]
#[ignore = "needs git, Python, PyPI, and the model from Hugging Face"]
fn a_study_heals_a_release_from_pypi() {
    let folder = tempfile::tempdir().unwrap();
    let study = format!(
        "name = 'small'\ntitle = 'Small'\n[healing]\nseed = 1\nruns = 2\ntraining_runs = 1\nfaults = 2\nmodel = '{MODEL}'\n\
         requirements = ['pytest==8.3.5']\ntraining = [{{ source = '{}/tests/fixtures/kiosk' }}]\nunseen = [{{ source = 'pypi:ljson==0.5.4' }}]\n",
        common::repository().display()
    );
    write(folder.path(), "study.toml", &study);
    common::succeeds(folder.path(), &["run", "study.toml", "--out", "run"]);
    let culprits = read(folder.path(), "run/culprits.csv");
    assert!(
        culprits.lines().count() > 1 && culprits.lines().skip(1).all(|line| line.split(',').nth(5) == Some("true")),
        "{culprits}"
    );
    assert!(read(folder.path(), "run/tables/faults.csv").contains("\nall,2,"));
    write(folder.path(), "study.toml", &study.replace("pypi:ljson==0.5.4", "pypi:Kiosk==1"));
    refuses(folder.path(), &["run", "study.toml"], "would not be unseen");
}

#[test]
fn the_recorded_study_gives_its_report_again_and_made_the_shipped_agent() {
    let (folder, recorded) = (tempfile::tempdir().unwrap(), common::repository().join("results/healing"));
    common::succeeds(common::repository(), &["run", "experiments/healing.toml", "--check"]);
    for name in ["manifest.json", "scores.csv", "culprits.csv", "faults.csv", "messages.csv"] {
        write(folder.path(), name, &read(&recorded, name));
    }
    common::succeeds(folder.path(), &["report", "."]);
    assert_eq!(read(folder.path(), "report.md"), read(&recorded, "report.md"));
    assert!(read(&recorded, "agent.json") == read(common::repository(), "data/healer.json"));
}
