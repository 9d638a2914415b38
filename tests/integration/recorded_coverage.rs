//! The coverage that ordinary runs of `test` record.

use serde_json::Value;

use crate::common::checkout::{Checkout, PYTEST, assert_says};
use crate::common::read;

const SHOP: &str = "import json\n\n\ndef serve(request):\n    return ROUTES[request]()\n\n\ndef one():\n    return 1\n\n\n\
    def two():\n    return 2\n\n\ndef three():\n    return json.load(open('values.json'))\n\n\nROUTES = {1: one, 2: two, 3: three}\n";
/// No word tells its cases apart.
const TESTS: &str = "import pytest, shop\n\n@pytest.mark.parametrize('case', [1] * 20 + [2, 3] + [1] * 20)\n\
    def test_route(case):\n    assert shop.serve(case) == case\n";

fn shop() -> Checkout {
    Checkout::with(&[("shop.py", SHOP), ("test_all.py", TESTS), ("values.json", "3\n")])
}

#[test]
#[ignore = "needs git and pytest"]
fn a_case_goes_first_for_the_function_or_the_data_file_that_it_touched() {
    let project = shop();
    project.test(0, PYTEST);
    project.test(0, &format!("--state ../plain --no-coverage {PYTEST}"));
    for edit in [("shop.py", "return 2", "return 22"), ("values.json", "3", "4")] {
        project.edit(edit);
        let text = project.test(1, &format!("--base HEAD --explain {PYTEST} -x"));
        assert_says(&text, "covers the change to");
        // The case that failed last time may come before it.
        assert!(
            text.contains("was test 1 of 42") || (edit.0 != "shop.py" && text.contains("was test 2 of 42")),
            "{text}"
        );
        assert!(
            !project
                .test(1, &format!("--state ../plain --no-coverage --base HEAD {PYTEST} -x"))
                .contains("was test 1 of")
        );
        project.git("checkout -q .");
    }
}

#[test]
#[ignore = "needs git and pytest-cov"]
fn the_projects_own_contexts_are_used_and_its_coverage_is_left_as_it_is() {
    for flags in ["--cov-context=test", ""] {
        let project = shop();
        project.with_plugins(0, &format!("test {PYTEST} --cov=shop --cov-fail-under=100 {flags}"));
        project.edit(("shop.py", "return 2", "return 22"));
        assert_says(&project.test(1, &format!("{PYTEST} -x")), "was test 1 of 42");
    }
}

#[test]
#[ignore = "needs git and pytest"]
fn a_test_is_not_measured_again_in_its_next_run() {
    let project = shop();
    project.test(0, PYTEST);
    project.test(0, PYTEST);
    let state: Value = serde_json::from_str(&read(&project.root(), ".git/firstfail/pytest.json")).unwrap();
    let tests = state["tests"].as_object().unwrap();
    assert!(
        tests.len() == 42 && tests.values().all(|test| test["measured_in"] == 1 && test["last_run"] == 2),
        "{state}"
    );
}
