//! A failure that only the order of `test` brings does not fail the run. Every other failure does.

use crate::common;
use crate::common::checkout::{Checkout, PYTEST, assert_says};

/// The edit puts the second test first.
fn with_second_edited(first: &str, second: &str) -> Checkout {
    let source = format!("import os\n\nS = []\n\ndef test_first():\n    {first}\n\ndef test_second():\n    {second}\n");
    let project = Checkout::with(&[("test_a.py", &source)]);
    project.edit(("test_a.py", "test_second():", "test_second():  # edited"));
    project
}

#[track_caller]
fn is_found_and_then_avoided(project: &Checkout, line: &str, dependence: &str) {
    assert_says(&project.test(0, line), &format!("order dependence: {dependence}"));
    let text = project.test(0, line);
    assert!(!text.contains("order dependence") && !text.contains("the first failure"), "{text}");
}

#[test]
#[ignore = "needs git and pytest"]
fn a_victim_is_kept_before_its_polluter() {
    let dependence = "test_a.py::test_first passes alone, and fails after test_a.py::test_second";
    is_found_and_then_avoided(&with_second_edited("assert not S", "S.append(1)"), PYTEST, dependence);
}

#[test]
#[ignore = "needs git and pytest"]
fn a_brittle_test_is_kept_after_its_setter_even_if_that_never_ran() {
    let dependence = "test_a.py::test_second passes after test_a.py::test_first, and fails alone";
    for flag in ["", "-x"] {
        is_found_and_then_avoided(
            &with_second_edited("S.append(1)", "assert S"),
            &format!("{PYTEST} {flag}"),
            dependence,
        );
    }
}

#[test]
#[ignore = "needs git and pytest"]
fn a_new_test_may_need_a_setter_long_before_it_and_skip_a_subtest() {
    let setter = "import time\nS = []\n\ndef test_sets():\n    S.append(1)\n    time.sleep(0.1)\n\ndef test_slow():\n    time.sleep(2.5)\n";
    let project = Checkout::with(&[("test_a.py", setter)]);
    let new = "import pytest, test_a\n\ndef test_new(subtests):\n    with subtests.test():\n        pytest.skip()\n    assert test_a.S\n";
    common::write(&project.root(), "test_b.py", new);
    assert_says(&project.test(0, PYTEST), "test_b.py::test_new passes after test_a.py::test_sets");
}

#[test]
#[ignore = "needs git and pytest"]
fn an_intermittent_failure_is_no_order_dependence() {
    let count = "with open(os.environ['TRACE'], 'a') as trace:\n        runs = trace.tell()\n        trace.write('x')";
    for passes in ["runs > 0", "runs % 2"] {
        let text = with_second_edited("pass", &format!("{count}\n    assert {passes}")).test(1, PYTEST);
        assert!(text.contains("fails now and then") && !text.contains("order dependence:"), "{text}");
    }
}

#[test]
#[ignore = "needs git and pytest"]
fn a_real_failure_reruns_no_slow_test() {
    let slow = "import time\n    print('slow', file=open(os.environ['TRACE'], 'a'))\n    time.sleep(5)";
    let project = with_second_edited(slow, "assert 1 == 1");
    project.edit(("test_a.py", "1 == 1", "1 == 2"));
    assert_says(&project.test(1, PYTEST), "test 1 of 2");
    assert_eq!(project.trace(), ["slow"]);
}

#[test]
#[ignore = "needs git, a JDK and Maven"]
fn a_victim_is_kept_before_its_polluter_in_maven() {
    let victim = (
        "ATest",
        "public class ATest {\n  static int n;\n  @Test\n  public void a() {\n    assertEquals(0, n);\n  }\n}",
    );
    let polluter = ("BTest", "public class BTest {\n  @Test\n  public void b() {\n    ATest.n = 1;\n  }\n}");
    let project = Checkout::with_maven("", &[victim, polluter]);
    project.edit(("src/test/java/BTest.java", "public void b()", "public void b() throws Exception"));
    is_found_and_then_avoided(&project, "-- mvn -B -q test", "ATest#a passes alone, and fails after BTest#b");
}
