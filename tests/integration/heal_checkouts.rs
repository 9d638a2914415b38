//! `heal` tries an old failure at the commit before the change, in the checkouts and suites that people have.

use crate::common::checkout::{BY_RULES, Checkout, POLLUTED, assert_says};
use crate::common::{ends_with, read, write};
use serde_json::{Value, json};

const HEALED: &str = "1 healed, 0 failed";

/// Its one file of tests is older than the last commit.
fn with_old(source: &str) -> Checkout {
    let project = Checkout::with(&[("test_a.py", source)]);
    project.commit_notes();
    project
}

#[test]
#[ignore = "needs git and pytest"]
fn pytest_may_start_from_an_environment_in_the_repository() {
    let project = with_old(POLLUTED);
    ends_with(0, project.program("python3").args(["-m", "venv", "--without-pip", ".venv"]));
    let ask = |python, code| ends_with(0, project.program(python).args(["-c", code])).trim().to_owned();
    let outer = ask("python3".into(), "import pytest, os; print(os.path.dirname(pytest.__path__[0]))");
    let inner = ask(project.root().join(".venv/bin/python"), "import site; print(site.getsitepackages()[0])");
    write(inner.as_ref(), "outer.pth", &outer);
    write(inner.as_ref(), "installed.py", "");
    write(&project.root(), "conftest.py", "import installed\n");
    project.commit();
    project.commit_notes();
    assert_says(&project.heal(0, "--model rules -- .venv/bin/python -m pytest -q"), HEALED);
}

#[test]
#[ignore = "needs git and pytest"]
fn the_earlier_commit_has_its_submodule_as_it_was() {
    let library = Checkout::with(&[("limits.py", "LEAKS = False\n")]);
    let second =
        "\nU = []\n\ndef test_leaks():\n    limits.LEAKS and U.append(1)\n\ndef test_meets_it():\n    assert not U\n";
    let project = Checkout::with(&[("test_a.py", &format!("from library import limits\n{POLLUTED}{second}"))]);
    let add = ["-c", "protocol.file.allow=always", "submodule", "add", "-q"];
    ends_with(0, project.program("git").args(add).arg(library.root()).arg("library"));
    project.commit();
    project.edit(("library/limits.py", "False", "True"));
    project.git("-C library commit -qam leak");
    project.commit();
    assert_says(&project.heal(1, BY_RULES), "SUSPECTED REGRESSION test_a.py::test_meets_it");
    assert_eq!(project.entry("test_a.py::test_victim")["result"], "healed");
}

#[test]
#[ignore = "needs git and pytest"]
fn the_earlier_commit_has_the_ignored_data_files() {
    let project = with_old(&format!("open('rates.data').close()\n{POLLUTED}"));
    write(&project.root(), "rates.data", "20");
    assert_eq!(project.git("status --short"), "");
    assert_says(&project.heal(0, BY_RULES), HEALED);
}

#[test]
#[ignore = "needs git and pytest"]
fn a_partial_clone_gets_the_files_of_the_earlier_commit() {
    let origin = Checkout::with(&[("test_a.py", POLLUTED)]);
    origin.edit(("test_a.py", "S = []", "S = list()"));
    origin.commit();
    origin.git("config uploadpack.allowFilter true");
    let clone = origin.cloned("--filter=blob:none");
    assert_says(&clone.git("rev-list --objects --missing=print HEAD"), "\n?");
    assert_says(&clone.heal(0, BY_RULES), HEALED);
}

#[test]
#[ignore = "needs git and pytest"]
fn a_test_with_a_random_parameter_is_found_again() {
    let victim = "@pytest.mark.parametrize('name', [uuid.uuid4().hex])\ndef test_victim(name)";
    let project = with_old(&format!("import pytest, uuid\n{}", POLLUTED.replace("def test_victim()", victim)));
    assert_says(&project.heal(0, BY_RULES), HEALED);
}

#[test]
#[ignore = "needs git and pytest"]
fn a_test_that_skips_one_subtest_is_healed() {
    let source = "import unittest\n\nS = []\n\nclass Tests(unittest.TestCase):\n    def test_a(self):\n        S.append(1)\n\n    \
        def test_b(self):\n        with self.subTest('elsewhere'):\n            self.skipTest('not here')\n        assert not S\n";
    assert_says(&with_old(source).heal(0, BY_RULES), HEALED);
}

#[test]
#[ignore = "needs git, pytest and syrupy"]
fn a_test_of_several_snapshots_is_healed_and_an_unused_snapshot_still_fails_the_run() {
    let snapshots = "def test_victim(snapshot):\n    assert S == snapshot\n    assert 1 == snapshot\n";
    let project =
        Checkout::with(&[("test_a.py", &POLLUTED.replace("def test_victim():\n    assert not S\n", snapshots))]);
    ends_with(0, project.program("python3").args("-m pytest -p syrupy -k victim --snapshot-update".split(' ')));
    project.commit();
    project.commit_notes();
    assert_says(&project.with_plugins(0, &format!("heal {BY_RULES}")), HEALED);
    project.edit(("test_a.py", "    assert 1 == snapshot\n", ""));
    assert_says(&project.with_plugins(2, &format!("heal {BY_RULES}")), HEALED);
}

#[test]
#[ignore = "needs git, pytest and pytest-xdist"]
fn a_test_in_a_group_of_xdist_is_healed_under_its_own_id() {
    let project = with_old(&format!("import pytest\n\npytestmark = pytest.mark.xdist_group('till')\n{POLLUTED}"));
    project.with_plugins(0, &format!("heal --report ../report.json {BY_RULES} -n 2 --dist loadgroup"));
    let victim = project.entry("test_a.py::test_victim");
    assert_eq!([&victim["result"], &victim["culprit"]], ["healed", "test_a.py::test_polluter"]);
}

#[test]
#[ignore = "needs git and pytest"]
fn the_failures_of_one_regression_share_their_reruns() {
    let source = "import os, pytest\n\ndef test_other():\n    print('ran', file=open(os.environ['TRACE'], 'a'))\n\n\
        @pytest.mark.parametrize('case', range(20))\ndef test_sum(case):\n    assert case + 0 == case\n";
    let project = Checkout::with(&[("test_a.py", source)]);
    project.edit(("test_a.py", "+ 0", "+ 1"));
    assert_says(&project.heal(1, BY_RULES), "1 passed, 0 healed, 20 failed");
    assert!((1..=4).contains(&project.trace().len()), "{:?}", project.trace());
}

#[test]
#[ignore = "needs git and pytest"]
fn a_state_of_format_1_still_gives_the_last_commit_and_the_known_flakes() {
    let once = "import os\n\ndef test_once():\n    with open(os.environ['TRACE'], 'a') as trace:\n        \
        if trace.write('x') == trace.tell():\n            raise OSError('busy')\n";
    let project = Checkout::with(&[("test_a.py", &POLLUTED.replace("S.append(1)", "pass")), ("test_b.py", once)]);
    let known = json!({"seconds": 0.1, "runs": 3, "flakes": 1, "last_run": 3, "wrote": [], "used": [], "culprits": [],
        "known": [["OSError: busy @ raise OSError('busy')", null]], "suspected_since": null, "failing_since": null, "seen": []});
    let state = json!({"format_version": 1, "runs": 3, "tests": {"test_b.py::test_once": known}, "failed_together": [],
        "commits": [project.git("rev-parse HEAD").trim()], "first_sources": null});
    write(&project.root(), ".git/firstfail/heal-pytest.json", &state.to_string());
    write(&project.root(), "test_a.py", POLLUTED);
    project.commit();
    project.commit_notes();
    let text = project.heal(1, BY_RULES);
    assert_says(&text, "SUSPECTED REGRESSION test_a.py::test_victim");
    assert_says(&text, "HEALED test_b.py::test_once");
    let state: Value = serde_json::from_str(&read(&project.root(), ".git/firstfail/heal-pytest.json")).unwrap();
    assert_eq!(state["runs"], 4);
}
