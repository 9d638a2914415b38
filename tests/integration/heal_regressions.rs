//! Changes that would pass for flakiness, if `heal` looked only at the failed test.

use crate::common::checkout::{Checkout, assert_says};
use crate::common::write;

const BY_RULES: &str = "--model rules -- python3 -m pytest -q";
const POLLUTER: &str = "def test_pollutes():\n    S.append(1)\n";
const CLEANER: &str = "def test_cleans():\n    S.clear()\n";
const VICTIM: &str = "def test_victim():\n    assert not S\n";

fn suite(tests: &[&str]) -> String {
    format!("import os\nS = []\n{}", tests.concat())
}

#[test]
#[ignore = "needs git and pytest"]
fn a_cleaner_that_is_removed_or_moved_is_suspected() {
    for tests in [&[POLLUTER, VICTIM][..], &[POLLUTER, VICTIM, CLEANER]] {
        let project = Checkout::with(&[("test_a.py", &suite(&[POLLUTER, CLEANER, VICTIM]))]);
        write(&project.root(), "test_a.py", &suite(tests));
        assert_says(&project.heal(1, BY_RULES), "SUSPECTED REGRESSION test_a.py::test_victim");
    }
}

#[test]
#[ignore = "needs git and pytest"]
fn a_known_failure_by_chance_does_not_cover_for_a_leak_that_takes_two_tests() {
    let users = "def test_a():\n    pass\ndef test_b():\n    pass\n";
    let fails_once = "def test_victim():\n    trace = open(os.environ['TRACE'], 'a')\n    runs = trace.tell()\n    \
        print(file=trace, flush=True)\n    assert bool(runs and len(S) < 2)\n";
    let project = Checkout::with(&[("test_a.py", &suite(&[users, fails_once]))]);
    assert_says(&project.heal(0, BY_RULES), "1 healed");
    project.edit(("test_a.py", "pass", "S.append(1)"));
    assert_says(&project.heal(1, BY_RULES), "SUSPECTED REGRESSION test_a.py::test_victim");
}

#[test]
#[ignore = "needs git and pytest"]
fn ignored_code_that_was_generated_from_the_change_does_not_clear_it() {
    let tests = "import shop_pb2\ndef test_a():\n    shop_pb2.S.append(1)\ndef test_b():\n    assert not shop_pb2.S\n";
    let project =
        Checkout::with(&[("test_a.py", tests), ("shop.proto", "1"), (".gitignore", "*_pb2.py\n.pytest_cache\n")]);
    write(&project.root(), "shop.proto", "2");
    write(&project.root(), "shop_pb2.py", "S = []\n");
    assert_says(&project.heal(1, BY_RULES), "shop_pb2.py may have been built from shop.proto");
}

#[test]
#[ignore = "needs git, a JDK and Maven"]
fn a_removed_maven_class_that_cleaned_up_is_suspected() {
    let class =
        |name: &str, body: &str| format!("public class {name} {{ static int n; @Test public void t() {{ {body}; }} }}");
    let sources = [("ATest", "n = 1"), ("BTest", "ATest.n = 0"), ("CTest", "assertEquals(0, ATest.n)")];
    let sources = sources.map(|(name, body)| (name, class(name, body)));
    let project = Checkout::with_maven("", &sources.each_ref().map(|(name, source)| (*name, source.as_str())));
    project.git("rm -q src/test/java/BTest.java");
    assert_says(&project.heal(1, "--model rules -- mvn -B -q test"), "SUSPECTED REGRESSION CTest#t");
}
