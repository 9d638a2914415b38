//! `backtest`, and the state that it starts.

use itertools::Itertools;
use serde_json::Value;

use crate::common::checkout::{Checkout, PYTEST, assert_says, said};
use crate::common::{self, read, write};

/// None can be spelt in hexadecimal, since each commit of notes adds a hash to its diff.
const ANIMALS: [&str; 8] = ["ant", "bat", "cat", "dog", "eel", "fox", "gnu", "hen"];

fn row<'a>(figures: &'a Value, table: &str, key: &str, name: &str) -> &'a Value {
    figures[table].as_array().unwrap().iter().find(|row| row[key] == name).unwrap()
}

/// Each test takes a minute. Every other commit breaks one of the last six, and the next repairs it. The reports are
/// written here, not by pytest. With `stops`, a failing build's report ends at its failure.
fn project_with_reports(stops: bool) -> Checkout {
    let zoo = |broken: &str| {
        ANIMALS.map(|name| format!("def {name}():\n    return {}\n", u8::from(name != broken))).join("\n\n")
    };
    let tests = ANIMALS.map(|name| format!("def test_{name}():\n    assert zoo.{name}()\n")).join("\n\n");
    let project = Checkout::with(&[("zoo.py", &zoo("")), ("tests/test_zoo.py", &format!("import zoo\n\n\n{tests}"))]);
    for build in 0..13 {
        let broken = if build % 2 == 1 { ANIMALS[2 + build / 2] } else { "" };
        write(&project.root(), "zoo.py", &zoo(broken));
        project.commit_notes();
        let case = |name: &&str| {
            let failure = if *name == broken { "<failure/>" } else { "" };
            format!(r#"<testcase classname="tests.test_zoo" name="test_{name}" time="60">{failure}</testcase>"#)
        };
        let cases = ANIMALS.iter().take_while_inclusive(|name| !stops || **name != broken).map(case).join("");
        let file = format!("../reports/{build}-{}.xml", project.git("rev-parse HEAD").trim());
        write(&project.root(), &file, &format!(r#"<testsuite name="pytest">{cases}</testsuite>"#));
    }
    project
}

#[test]
#[ignore = "needs git"]
fn past_reports_give_the_times_and_the_savings_that_are_worked_out_by_hand() {
    for stops in [false, true] {
        let project = project_with_reports(stops);
        let line = ["backtest", "../reports", "--repository", ".", "--method", "bm25", "--builds-per-month", "130"];
        let figures = common::json(&project.root(), &line);
        let seconds = |method| row(&figures, "methods", "method", method)["first_failure_seconds"].as_f64();
        assert_eq!(["original", "bm25", "firstfail"].map(seconds), [330.0, 60.0, 60.0].map(Some));
        assert_eq!(row(&figures, "savings", "flags", "--method bm25 --fail-fast")["seconds_saved"], 6.0 * 420.0);
        assert_eq!(row(&figures, "savings", "flags", "--method bm25 --confidence 95")["seconds_saved"], 0.0);
        let page = read(&project.root(), "backtest.html");
        assert_says(&page, "after 1.00 min on average, and your present order after 5.50 min");
        assert_says(&page, "would save 420.0 [");
        assert_eq!(page.contains("some tests did not run"), stops);
    }
}

#[test]
#[ignore = "needs git and pytest"]
fn the_saved_state_serves_each_method_that_was_ranked_and_replaces_no_other() {
    let project = project_with_reports(false);
    let backtest = || project.command("backtest ../reports --repository . --save-state --out ../page.html");
    assert_says(&said(0, &mut backtest()), "Saved the history of 8 tests for pytest");
    assert_says(&said(2, &mut backtest()), "has runs of pytest already");
    let first_with = |method: &str| {
        project.test(0, &format!("--method {method} {PYTEST} --junitxml report.xml"));
        project.reported("report.xml").remove(0)
    };
    assert_eq!(["decay", "original"].map(first_with), ["test_hen", "test_ant"]);
    for row in common::json(&project.root(), &["replay"]).as_array().unwrap() {
        let method = row["method"].as_str().unwrap();
        assert!(
            row["runs"] == 6 && !project.test(0, &format!("--method {method} {PYTEST}")).contains("warning"),
            "{row}"
        );
    }
}

#[test]
fn a_subject_needs_no_repository_and_a_missing_folder_is_named() {
    let folder = tempfile::tempdir().unwrap();
    let figures = common::json(folder.path(), &["backtest", "bundled:breaking/h11"]);
    assert!(figures["builds"] == 8 && row(&figures, "methods", "method", "firstfail")["runs"] == 3, "{figures}");
    assert_says(&read(folder.path(), "backtest.html"), "Too few builds have failed");
    common::refuses(folder.path(), &["backtest", "reports"], "reports");
}
