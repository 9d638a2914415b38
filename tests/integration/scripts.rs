//! `test` and `heal` on commands that do not name their runner.

use crate::common::checkout::{Checkout, POLLUTED, assert_says, said};
use crate::common::{read, write};

const ZOO: &str = "def ant():\n    return 1\n\n\ndef zebra():\n    return 2\n";
const TESTS: &str = "import os, zoo\n\ndef test_ant():\n    assert zoo.ant() == 1\n    assert 'firstfail-' not in os.environ['PATH']\n\n\
    def test_zebra():\n    assert zoo.zebra() == 2\n";

fn zoo(files: &[(&str, &str)]) -> Checkout {
    Checkout::with(&[&[("zoo.py", ZOO), ("test_zoo.py", TESTS)], files].concat())
}

#[test]
#[ignore = "needs git, pytest, make, tox and nox"]
fn the_order_reaches_pytest_through_make_tox_nox_and_a_script() {
    let tox = "[testenv]\nskip_install = true\nset_env = PYTHONPATH={toxinidir}\nallowlist_externals = pytest\ncommands = pytest -q -x\n";
    let nox = "import nox\n\n@nox.session(python=False)\ndef unit(session):\n    \
        session.run('pytest', '-q', '-x', env={'PYTHONPATH': '.'})\n";
    let project = zoo(&[
        ("Makefile", "test:\n\tPYTHONPATH=. python3 -m pytest -q -x\n"),
        ("check.sh", "echo started >> \"$TRACE\"\ncd ..\ncoverage run -m pytest -q -x 'a project'\n"),
        ("tox.ini", tox),
        ("noxfile.py", nox),
    ]);
    project.test(0, "-- make test");
    project.edit(("zoo.py", "return 2", "return 22"));
    for (number, command) in
        ["make test", "sh check.sh", "tox --workdir ../tox", "nox --envdir ../nox"].iter().enumerate()
    {
        assert_says(
            &project.test(1, &format!("--state ../{number} -- {command}")),
            "the first failure was test 1 of 2",
        );
    }
    // The failure was rechecked without starting the script again.
    assert_eq!(project.trace(), ["started"]);
}

#[test]
#[ignore = "needs git and pytest"]
fn a_script_keeps_its_meaning_and_cannot_hide_a_failure() {
    let flaky = "import os\n\ndef test_once():\n    seen = os.path.exists('seen.data')\n    open('seen.data', 'w').close()\n    assert seen\n";
    let project =
        zoo(&[("test_flaky.py", flaky), ("extra/sitecustomize.py", "import os\nos.environ['OWN'] = 'kept'\n")]);
    let run = |status, flags: &str, script: &str| {
        said(
            status,
            project
                .command(&format!("test {flags} -- sh -c"))
                .arg(script)
                .env("PYTHONPATH", project.root().join("extra")),
        )
    };
    run(0, "", "pytest -q test_flaky.py || pytest -q --lf test_flaky.py");
    run(1, "", "rm seen.data; for db in one two; do DB=$db pytest -q test_flaky.py; done");
    run(0, "", "! command -v python3 | grep firstfail- && pytest -q");
    run(0, "", "pytest -q -k nothing; [ $? = 5 ] && pytest --version");
    assert_says(&run(0, "", "python3 -c 'import os; print(os.environ[\"OWN\"])'"), "kept");
    assert_says(&run(1, "", "false"), "started no runner that firstfail could reach");
    assert_says(&run(2, "", "pytest -q; exit 3"), "not for a failed test");
    assert_says(&run(2, "--budget 1ms", "pytest -q"), "before any test had run");
    run(0, "--budget 4s", "pytest -q && sleep 4 && pytest -q");
    project.edit(("zoo.py", "return 2", "return 22"));
    run(1, "", "pytest -q || true");
    run(1, "--fail-fast", "pytest -q || pytest -q -k ant && echo published >> \"$TRACE\"");
    assert!(project.trace().is_empty());
    write(&project.root(), ".git/firstfail/pytest.json", "{");
    run(1, "", "pytest -q; true");
}

#[test]
#[ignore = "needs git, pytest and make"]
fn a_healed_run_lets_the_script_go_on_and_a_regression_does_not() {
    let makefile = "test:\n\tpytest -q test_state.py\n\tpytest -q test_zoo.py\n\techo published >> \"$$TRACE\"\n";
    let project = zoo(&[("test_state.py", POLLUTED), ("Makefile", makefile)]);
    project.commit_notes();
    project.heal(0, "--model rules -- make test");
    assert_eq!(project.entry("test_state.py::test_victim")["result"], "healed");
    assert!(project.take_trace() == ["published"] && read(&project.root(), "../report-2.json").contains("test_zebra"));
    project.edit(("zoo.py", "return 2", "return 22"));
    project.heal(1, "--model rules -- make test");
    assert!(project.trace().is_empty());
}

#[test]
#[ignore = "needs git, a JDK and Maven"]
fn the_order_reaches_maven_by_its_name_and_behind_a_wrapper() {
    let project = Checkout::of("jvm-modules");
    let maven = which::which("mvn").unwrap();
    write(&project.root(), "by-name.sh", "MAVEN_OPTS= mvn -q test -pl numbers\n");
    write(&project.root(), "by-path.sh", &format!("'{}' -q test -pl numbers\n", maven.display()));
    project.commit();
    project.edit(("numbers/src/main/java/numbers/Numbers.java", "b == 0 ? a :", "b == 0 ? -a :"));
    for script in ["by-name.sh", "by-path.sh"] {
        assert_says(
            &project.test(1, &format!("--base HEAD --fail-fast -- sh {script}")),
            "the first failure was test 1 of",
        );
    }
}
