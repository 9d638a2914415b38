//! `order` with the pretrained model, and `train`.

use std::path::Path;

use crate::common::{json, read, refuses, repository, succeeds, write};
use itertools::Itertools;
use serde_json::Value;

const CLI: &str = "bundled:commons-cli";

fn model(folder: &Path, name: &str) -> Value {
    serde_json::from_str(&read(folder, name)).unwrap()
}

fn families(model: &Value) -> Vec<&str> {
    model["seen"].as_array().unwrap().iter().map(|seen| seen["family"].as_str().unwrap()).collect()
}

fn apfd(folder: &Path, flags: &[&str]) -> f64 {
    write(folder, "order.txt", &succeeds(folder, &[&["order", CLI], flags].concat()));
    json(folder, &["score", CLI, "--order", "order.txt"])["apfd"].as_f64().unwrap()
}

#[test]
fn train_makes_the_pretrained_model_again_from_the_bundled_subjects() {
    let folder = tempfile::tempdir().unwrap();
    succeeds(folder.path(), &["train", "--out", "again.json"]);
    let (shipped, again) = (model(repository(), "data/pretrained.json"), model(folder.path(), "again.json"));
    assert!(read(repository(), "data/pretrained.json").len() < 500_000);
    assert!(shipped["seen"] == again["seen"] && families(&again).len() == 10);
    // Another processor may round otherwise, so the weights need not be the same.
    let [shipped, again] = [&[][..], &["--model", "again.json"]].map(|flags| apfd(folder.path(), flags));
    assert!((shipped - again).abs() < 0.01, "{shipped} against {again}");
}

#[test]
fn fine_tuning_learns_a_projects_own_faults_and_remembers_what_it_saw() {
    let folder = tempfile::tempdir().unwrap();
    // Generated: each unit is covered by a narrow and a broad test, and only the narrow ones ever fail.
    let pairs = (0..200).flat_map(|unit| [format!("narrow{unit},u{unit}"), format!("broad{},u{unit}", unit % 100)]);
    let pairs = pairs.chain((0..100).map(|test| format!("broad{test},shared")));
    write(folder.path(), "coverage.csv", &format!("test,unit\n{}\n", { pairs }.join("\n")));
    let kills = (0..200).map(|unit| format!("narrow{unit},f{unit}")).join("\n");
    write(folder.path(), "faults.csv", &format!("test,fault\n{kills}\n"));
    succeeds(
        folder.path(),
        &["import", "matrix", "--coverage", "coverage.csv", "--faults", "faults.csv", "--out", "shop"],
    );
    let told = succeeds(folder.path(), &["train", "shop", "--out", "tuned.json"]);
    assert!(told.contains("change: too few faults"), "{told}");
    let (shipped, tuned) = (model(repository(), "data/pretrained.json"), model(folder.path(), "tuned.json"));
    assert_eq!(families(&tuned), [families(&shipped), vec!["shop"]].concat());
    assert!(tuned["change"] == shipped["change"]);
    let [before, after] = [&[][..], &["--model", "tuned.json"]].map(|flags| {
        write(folder.path(), "order.txt", &succeeds(folder.path(), &[&["order", "shop"], flags].concat()));
        json(folder.path(), &["score", "shop", "--order", "order.txt"])["apfd"].as_f64().unwrap()
    });
    assert!(after > before + 0.1, "{after} against {before}");
    refuses(folder.path(), &["train", "shop", "--from-scratch", "--out", "new.json"], "too few faults");
    refuses(folder.path(), &["train", "shop", "--out", "faults.csv"], "is no model");
}

#[test]
fn a_model_of_format_1_still_orders_as_it_did() {
    let fixtures = repository().join("tests/fixtures/model-format-1");
    let order = succeeds(&fixtures, &["order", CLI, "--model", "model.json"]);
    assert_eq!(order.lines().take(10).collect_vec(), read(&fixtures, "first-tests.txt").lines().collect_vec());
}

#[test]
fn a_damaged_or_newer_model_is_refused() {
    let (folder, good) =
        (tempfile::tempdir().unwrap(), model(repository(), "tests/fixtures/model-format-1/model.json"));
    let cases: [(&str, Value, &str); 6] = [
        ("/format_version", 2.into(), "upgrade firstfail"),
        ("/blind/shape/hidden", 0.into(), "the weights of `blind` are damaged"),
        ("/blind/shape/hidden", 4_000_000_000_u64.into(), "the weights of `blind` are damaged"),
        ("/change/weights/3", Value::Array(Vec::new()), "the weights of `change` are damaged"),
        ("/change/weights/0/0", 1e30.into(), "the weights of `change` are damaged"),
        ("/seen", Value::Null, "model.json is missing or damaged"),
    ];
    for (pointer, value, expected) in cases {
        let mut bad = good.clone();
        *bad.pointer_mut(pointer).unwrap() = value;
        write(folder.path(), "model.json", &bad.to_string());
        refuses(folder.path(), &["order", CLI, "--model", "model.json"], expected);
    }
    write(folder.path(), "model.json", &good.to_string());
    refuses(folder.path(), &["order", CLI, "--model", "model.json", "--method", "cost"], "takes no model file");
}

#[test]
fn explanations_name_the_changed_code_and_leave_the_order_alone() {
    let folder = tempfile::tempdir().unwrap();
    let file = "src/main/java/org/apache/commons/cli/PatternOptionBuilder.java";
    write(
        folder.path(),
        "a.diff",
        &format!("--- a/{file}\n+++ b/{file}\n@@ -1,300 +0,0 @@\n{}", "-gone\n".repeat(300)),
    );
    let [plain, explained] = [&[][..], &["--explain"]]
        .map(|flags| succeeds(folder.path(), &[&["order", CLI, "--diff", "a.diff"], flags].concat()));
    assert!(explained.lines().map(|line| line.split('\t').next().unwrap()).eq(plain.lines()));
    let reasons = explained.lines().filter_map(|line| Some(line.split_once('\t')?.1)).collect_vec();
    assert_eq!(reasons.len(), 20);
    assert!(
        reasons[..3].iter().all(|why| why.contains("PatternOptionBuilder.") && why.contains("changed code")),
        "{explained}"
    );
    refuses(folder.path(), &["order", CLI, "--method", "cost", "--explain"], "gives no reasons");
}

#[test]
fn a_diff_that_changes_no_method_gives_the_blind_order() {
    let folder = tempfile::tempdir().unwrap();
    write(folder.path(), "a.diff", "--- a/README\n+++ b/README\n@@ -1 +1 @@\n-old\n+new\n");
    assert!(succeeds(folder.path(), &["order", CLI, "--diff", "a.diff"]) == succeeds(folder.path(), &["order", CLI]));
}
