//! `test` puts the change's tests first, within the groups and orders that a project asks for.

use crate::common::checkout::{Checkout, PYTEST, assert_says, said};
use crate::common::{read, write};
use itertools::Itertools;

const REPORTING: &str = "-- python3 -m pytest -q --junitxml=report.xml";
const EXAMPLES: &str = r#"import os, pytest

class Example(pytest.Item):
    def runtest(self):
        assert self.name != os.environ.get("BROKEN")

class Document(pytest.File):
    def collect(self):
        return [Example.from_parent(self, name=name) for name in self.path.read_text().split()]

def pytest_collect_file(file_path, parent):
    if file_path.suffix == ".steps":
        return Document.from_parent(parent, path=file_path)
"#;
const DATABASES: &str = r#"import os, pytest

@pytest.fixture(scope="session", params=["one", "two", "three"])
def database(request):
    with open(os.environ["TRACE"], "a") as trace:
        print(request.param, file=trace)
"#;

/// Tests of these names, which pass.
fn functions(names: &str, indent: &str, parameters: &str) -> String {
    names.split(' ').map(|name| format!("{indent}def test_{name}({parameters}):\n{indent}    pass\n\n")).join("")
}

impl Checkout {
    /// Changes these tests, and not what they do.
    fn touch(&self, file: &str, names: &str) {
        let is_named = |line: &str| names.split(' ').any(|name| line.contains(&format!("def test_{name}(")));
        let text = read(&self.root(), file);
        let lines = text.lines().map(|line| format!("{line}{}\n", if is_named(line) { "  # edited" } else { "" }));
        write(&self.root(), file, &lines.collect::<String>());
    }

    fn order(&self) -> String {
        self.reported("report.xml").iter().map(|name| name.trim_start_matches("test_")).join(" ")
    }
}

#[test]
#[ignore = "needs git and pytest"]
fn tests_are_ordered_within_the_groups_that_a_conftest_sorts_them_into() {
    let conftest = "def pytest_collection_modifyitems(items):\n    items.sort(key=lambda item: 'late' in item.name)\n";
    let project =
        Checkout::with(&[("conftest.py", conftest), ("test_a.py", &functions("late_ant late_bee cat dog", "", ""))]);
    project.touch("test_a.py", "late_bee dog");
    project.test(0, REPORTING);
    assert_eq!(project.order(), "dog cat late_bee late_ant");
}

#[test]
#[ignore = "needs git and pytest"]
fn a_shared_fixture_holds_together_only_the_tests_that_use_it() {
    let fixture = |scope: &str| {
        format!(
            "@pytest.fixture(scope='{scope}')\ndef of_{scope}():\n    open(os.environ['TRACE'], 'a').write('{scope} ')\n\n"
        )
    };
    let tests = [
        format!("import os, pytest\n\n{}{}", fixture("module"), fixture("class")),
        functions("ant", "", "") + &functions("bee", "", "of_module") + "class TestIt:\n",
        functions("cat", "    ", "self, of_class") + &functions("dog", "    ", "self, of_class, of_module"),
    ];
    let project = Checkout::with(&[("test_a.py", &tests.concat()), ("test_b.py", &functions("eel", "", ""))]);
    project.touch("test_a.py", "bee");
    project.touch("test_b.py", "eel");
    project.test(0, &format!("--method bm25 {REPORTING}"));
    let order = project.order();
    assert!(
        order.ends_with("ant") && ["bee cat dog", "bee dog cat"].iter().any(|group| order.contains(group)),
        "{order}"
    );
    assert_eq!(project.trace(), ["module", "class"]);
}

#[test]
#[ignore = "needs git and pytest"]
fn a_unittest_class_stays_together_only_if_it_sets_something_up() {
    for (set_up, is_together) in [("", false), ("    @classmethod\n    def setUpClass(cls):\n        pass\n\n", true)] {
        let class = |name: &str, tests| {
            format!("class {name}(unittest.TestCase):\n{set_up}{}", functions(tests, "    ", "self"))
        };
        let tests = format!("import unittest\n\n{}{}", class("One", "ant bee"), class("Two", "cat dog"));
        let project = Checkout::with(&[("test_a.py", &tests)]);
        project.touch("test_a.py", "bee dog");
        project.test(0, REPORTING);
        let order = project.order();
        assert_eq!(order.contains("bee ant") && order.contains("dog cat"), is_together, "{order}");
    }
}

#[test]
#[ignore = "needs git and pytest"]
fn a_conftest_that_shards_by_position_chooses_the_same_tests() {
    let conftest = "def pytest_collection_modifyitems(items):\n    items[:] = items[::2]\n";
    let project = Checkout::with(&[("conftest.py", conftest), ("test_a.py", &functions("ant bee cat dog", "", ""))]);
    project.touch("test_a.py", "cat dog");
    project.test(0, REPORTING);
    assert_eq!(project.order(), "cat ant");
}

#[test]
#[ignore = "needs git, pytest and pytest-order"]
fn one_order_mark_holds_and_the_rest_are_still_ordered() {
    let source = format!("import pytest\n\n@pytest.mark.order('last')\n{}", functions("ant bee cat", "", ""));
    let project = Checkout::with(&[("test_a.py", &source)]);
    project.touch("test_a.py", "ant cat");
    project.with_plugins(0, &format!("test {REPORTING}"));
    assert_eq!(project.order(), "cat bee ant");
}

#[test]
#[ignore = "needs git and pytest"]
fn a_class_of_steps_moves_as_a_whole() {
    for (mark, steps, last) in
        [("@pytest.mark.incremental\n", "open fill pay", "pay"), ("", "1_open 2_fill 3_pay", "3_pay")]
    {
        let (other, class) = (functions("other", "", ""), functions(steps, "    ", "self"));
        let project =
            Checkout::with(&[("test_a.py", &format!("import pytest\n\n{other}{mark}class TestSteps:\n{class}"))]);
        project.touch("test_a.py", last);
        project.test(0, REPORTING);
        assert_eq!(project.order(), format!("{steps} other"));
    }
}

#[test]
#[ignore = "needs git and pytest"]
fn the_examples_of_a_document_move_as_a_whole() {
    let other = functions("other", "", "");
    let project = Checkout::with(&[("conftest.py", EXAMPLES), ("test_a.py", &other), ("usage.steps", "open fill pay")]);
    said(1, project.command(&format!("test {REPORTING}")).env("BROKEN", "pay"));
    assert_eq!(project.order(), "other open fill pay");
    project.test(0, REPORTING);
    assert_eq!(project.order(), "open fill pay other");
}

#[test]
#[ignore = "needs git and pytest"]
fn a_parametrized_fixture_of_the_session_is_set_up_once_for_each_parameter() {
    let [first, second] = ["ant bee", "cat dog"].map(|names| functions(names, "", "database"));
    let project = Checkout::with(&[("conftest.py", DATABASES), ("test_a.py", &first), ("test_b.py", &second)]);
    project.touch("test_b.py", "dog");
    for runs in 1..=2 {
        project.test(0, REPORTING);
        assert!(project.order().starts_with("dog["), "{}", project.order());
        assert_eq!(project.trace().len(), 3 * runs);
    }
}

#[test]
#[ignore = "needs git and pytest"]
fn an_inherited_test_follows_what_its_base_class_tests() {
    let project = Checkout::of("pytest-project");
    let base =
        "import shop\n\nclass Contract:\n    def test_rounds_down(self):\n        assert shop.with_levy(4) == 4\n";
    write(&project.root(), "contract.py", base);
    write(
        &project.root(),
        "tests/test_till.py",
        "from contract import Contract\n\nclass TestTill(Contract):\n    pass\n",
    );
    project.commit();
    project.edit(("shop.py", "amount // 5", "amount // 4"));
    let text = project.test(1, PYTEST);
    assert!(text.contains("test 1 of 5") && text.contains("tests/test_till.py::TestTill::test_rounds_down"), "{text}");
}

#[test]
#[ignore = "needs git and pytest"]
fn a_configuration_in_another_folder_changes_no_id() {
    let project = Checkout::of("pytest-project");
    write(&project.root(), "ci/pytest.ini", "[pytest]\n");
    project.commit();
    project.edit(("shop.py", "amount // 5", "amount // 4"));
    let text = project.test(1, &format!("{PYTEST} -c ci/pytest.ini tests"));
    assert_says(&text, "test 1 of 6");
    assert_says(&text, "of tests: tests/test_till.py::test_a_fifth_is_added");
}

#[test]
#[ignore = "needs git and pytest"]
fn the_change_of_a_push_is_all_its_commits() {
    let project = Checkout::of("pytest-project");
    let event = serde_json::json!({"before": project.git("rev-parse HEAD").trim()});
    write(project.0.path(), "event.json", &event.to_string());
    project.edit(("shop.py", "amount // 5", "amount // 4"));
    project.commit();
    project.commit_notes();
    let in_ci = |clone: &Checkout| {
        said(1, clone.command(&format!("test {PYTEST}")).env("GITHUB_EVENT_PATH", project.0.path().join("event.json")))
    };
    let text = in_ci(&project);
    assert!(text.contains("the commit before the push") && text.contains("test 1 of 6"), "{text}");
    assert_says(&in_ci(&project.cloned("--depth=1")), "this clone is shallow");
}

#[test]
#[ignore = "needs git, a JDK and Maven"]
fn a_suite_class_counts_as_run_and_takes_its_place_in_the_order() {
    let suite = "@org.junit.runner.RunWith(org.junit.runners.AllTests.class)\npublic class AllTest {\n  \
        public static junit.framework.Test suite() {\n    return new junit.framework.TestSuite(Contract.class);\n  }\n}";
    let contract = "public class Contract extends junit.framework.TestCase {\n  public void testOne() {}\n  public void testTwo() {}\n}";
    let own = "public class ZebraTest {\n  @Test\n  public void stripes() {\n    assertEquals(1, 1);\n  }\n}";
    let project = Checkout::with_maven("", &[("AllTest", suite), ("Contract", contract), ("ZebraTest", own)]);
    let text = project.test(0, "-- mvn -B -q test");
    assert!(!text.contains("stopped early"), "{text}");
    project.edit(("src/test/java/ZebraTest.java", "(1, 1)", "(1, 2)"));
    assert_says(&project.test(1, "-- mvn -B -q test"), "test 1 of 3");
}
