//! Each command once, through the real binary, on the bundled data.

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::common::{self, json, refuses, succeeds};
use itertools::Itertools;
use serde_json::Value;

const CLI: &str = "bundled:commons-cli";

#[test]
fn a_quick_reproduction_makes_every_table_and_figure_and_says_that_it_is_quick() {
    let folder = tempfile::tempdir().unwrap();
    succeeds(folder.path(), &["reproduce", "--quick", "--out", "run"]);
    let read = |name: &str| fs::read(folder.path().join("run").join(name)).unwrap_or_else(|_| panic!("no {name}"));
    let text = |name: &str| String::from_utf8(read(name)).unwrap();
    let tables =
        ["table1", "table2", "table3", "change", "verdicts"].into_iter().cartesian_product(["csv", "md", "tex"]);
    let figures = (1..=8).map(|number| format!("figures/figure{number}.svg"));
    for name in tables.map(|(table, format)| format!("tables/{table}.{format}")).chain(figures) {
        assert!(text(&name).contains("quick run"), "{name}");
    }
    assert!((1..=8).all(|number| read(&format!("figures/figure{number}.png")).starts_with(b"\x89PNG")));
    assert!((1..=8).all(|number| read(&format!("figures/figure{number}.pdf")).starts_with(b"%PDF")));
    let columns = "dataset,setting,project,episode,method,seed,apfd,apfdc,mutation_score,first_failure_rank,first_failure_seconds,rank_seconds";
    assert!(text("scores.csv").starts_with(columns));

    let page = text("report.html");
    assert!(page.find("This is a quick run").unwrap() < page.find("table-verdicts").unwrap());
    assert!(page.find("table-verdicts").unwrap() < page.find("table-table1").unwrap());
    assert!(
        !page.contains("src=") && !page.replace("href=\"#", "").contains("href=") && !page.contains("no scores for it")
    );
    fs::remove_file(folder.path().join("run/report.html")).unwrap();
    succeeds(folder.path(), &["report", "run"]);
    assert!(text("report.html") == page);
}

#[test]
fn the_studies_in_the_repository_are_valid() {
    for study in ["paper", "tuning", "tuning-graph", "scheduled"] {
        let study = &format!("experiments/{study}.toml");
        assert!(succeeds(env!("CARGO_MANIFEST_DIR").as_ref(), &["run", study, "--check"]).contains("ready"));
    }
}

#[test]
fn a_check_warns_of_development_on_the_bundled_lockbox() {
    let folder = tempfile::tempdir().unwrap();
    for (half, is_warned) in [("development", true), ("lockbox", false)] {
        let study = format!("subjects.{half} = ['bundled:commons-dbutils']\nruns = [{{ methods = ['cost'] }}]");
        fs::write(folder.path().join("study.toml"), study).unwrap();
        let output = crate::common::firstfail(folder.path(), &["run", "study.toml", "--check"]).output().unwrap();
        let warnings = String::from_utf8(output.stderr).unwrap();
        assert!(output.status.success(), "{warnings}");
        assert_eq!(warnings.contains("own lockbox: commons-dbutils"), is_warned, "{warnings}");
    }
}

#[test]
fn a_score_has_rapfd_and_nrpa() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    fs::write(folder.join("tests.csv"), "test,seconds\na,1\nb,2\nc,3\n").unwrap();
    fs::write(folder.join("faults.csv"), "test,fault\nc,f\n").unwrap();
    succeeds(folder, &["import", "matrix", "--tests", "tests.csv", "--faults", "faults.csv", "--out", "s"]);
    // The ideal order is c, a, b, whose priorities are 3, 2 and 1.
    for (order, rapfd, weighted_priorities) in [("c\na\nb", 1.0, 14.0), ("a\nc\nb", 0.5, 13.0), ("b\na\nc", 0.0, 10.0)]
    {
        fs::write(folder.join("order.txt"), order).unwrap();
        let scores = json(folder, &["score", "s", "--order", "order.txt"]);
        assert_eq!(scores["rapfd"].as_f64(), Some(rapfd));
        assert!((scores["nrpa"].as_f64().unwrap() - weighted_priorities / 14.0).abs() < 1e-12, "{scores}");
    }
}

#[test]
fn an_order_can_be_scored_and_a_broken_one_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let order = succeeds(folder.path(), &["order", CLI, "--method", "coverage-additional"]);
    let apfd = |lines: &[&str]| {
        fs::write(folder.path().join("order.txt"), lines.join("\r\n")).unwrap();
        let scores = json(folder.path(), &["score", CLI, "--order", "order.txt"]);
        assert!(scores["apfdc"].is_f64() && scores["tests"] == lines.len());
        scores["apfd"].as_f64().unwrap()
    };
    let mut lines = order.lines().collect_vec();
    let forwards = apfd(&lines);
    lines.reverse();
    assert!(forwards > apfd(&lines) + 0.05);

    for (lines, expected) in
        [(&lines[1..], "add the others"), (&[lines[0], lines[0]][..], "order.txt:2:"), (&["Nope"][..], "did you mean")]
    {
        fs::write(folder.path().join("order.txt"), lines.join("\n")).unwrap();
        refuses(folder.path(), &["score", CLI, "--order", "order.txt"], expected);
    }
}

#[test]
fn the_seed_decides_ties_unless_the_first_is_asked_for() {
    let order =
        |extra: &[&str]| succeeds(Path::new("."), &[&["order", CLI, "--method", "coverage-total"], extra].concat());
    assert_eq!(order(&["--seed", "1"]), order(&["--seed", "1"]));
    assert_ne!(order(&["--seed", "1"]), order(&["--seed", "2"]));
    assert_eq!(order(&["--seed", "1", "--ties", "first"]), order(&["--seed", "2", "--ties", "first"]));
}

#[test]
fn a_diff_brings_the_tests_of_its_file_forward() {
    let folder = tempfile::tempdir().unwrap();
    let file = "src/main/java/org/apache/commons/cli/PatternOptionBuilder.java";
    let diff = format!("--- a/{file}\n+++ b/{file}\n@@ -1,300 +0,0 @@\n{}", "-gone\n".repeat(300));
    fs::write(folder.path().join("change.diff"), diff).unwrap();
    for (method, first) in [("change-coverage", 5), ("sage/max_epochs=2", 5), ("bm25/length_weight=0.41", 3)] {
        let order = succeeds(folder.path(), &["order", CLI, "--method", method, "--diff", "change.diff"]);
        assert!(
            order
                .lines()
                .take(first)
                .all(|test| test.contains("PatternOptionBuilderTest") || test.contains("ConverterTests")),
            "{order}"
        );
    }
    refuses(folder.path(), &["order", CLI, "--method", "change-coverage"], "give one with --diff");
    refuses(folder.path(), &["order", CLI, "--method", "gatt"], "did you mean `gat`?");
}

#[test]
fn compare_pairs_episodes_after_averaging_seeds() {
    let folder = tempfile::tempdir().unwrap();
    let mut text = "dataset,setting,project,episode,method,seed,apfd\n".to_owned();
    for (episode, (method, seed, gain)) in
        (1..=6).cartesian_product([("base", 1, 0.0), ("up", 1, 0.03), ("up", 2, -0.01), ("same", 1, 0.0)])
    {
        text +=
            &format!("d,blind,p{},e{},{method},{seed},{}\n", episode % 2, episode / 2, 0.5 + gain * f64::from(episode));
    }
    fs::write(folder.path().join("scores.csv"), text).unwrap();
    let arguments = ["compare", "scores.csv", "--baseline", "base", "--metric", "apfd", "--json"];
    let found: Vec<Value> = serde_json::from_str(&succeeds(folder.path(), &arguments)).unwrap();
    let summary =
        |row: &Value| ["method", "baseline", "n", "p", "p_holm", "a12"].map(|key| row[key].to_string()).join(" ");
    // Six gains of six: p = 2/64, doubled by Holm.
    assert_eq!(
        found.iter().map(summary).collect_vec(),
        [r#""up" "base" 6 0.03125 0.0625 1.0"#, r#""same" "base" 6 1.0 1.0 0.5"#]
    );
    assert_eq!([&found[0]["result"], &found[0]["reach"]], ["unclear", "on these projects"]);
    let warnings = String::from_utf8(common::firstfail(folder.path(), &arguments).output().unwrap().stderr).unwrap();
    assert!(warnings.contains("on 6 episodes `up` and `base`") && !warnings.contains("`same`"), "{warnings}");
    refuses(folder.path(), &["compare", "scores.csv", "--baseline", "bass"], "did you mean `base`?");
}

#[test]
fn a_run_overwrites_nothing_but_an_earlier_run() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(
        folder.path().join("study.toml"),
        format!("subjects.development = ['{CLI}']\n[[runs]]\nmethods = ['cost']\n"),
    )
    .unwrap();
    fs::create_dir(folder.path().join("tables")).unwrap();
    let run = ["run", "study.toml", "--out", "."];
    for name in ["manifest.json", "report.md", "scores.csv", "tables/methods-blind.tex"] {
        fs::write(folder.path().join(name), "mine").unwrap();
        refuses(folder.path(), &run, name);
        refuses(folder.path(), &[&run[..], &["--check"]].concat(), "choose another folder");
        assert_eq!(fs::read_to_string(folder.path().join(name)).unwrap(), "mine");
        fs::remove_file(folder.path().join(name)).unwrap();
    }
    succeeds(folder.path(), &run);
    succeeds(folder.path(), &[&run[..], &["--gzip"]].concat());
    assert!(folder.path().join("scores.csv.gz").exists() && !folder.path().join("scores.csv").exists());
    refuses(folder.path(), &["order", ".", "--method", "cost"], "is a run, not a subject");
}

#[test]
fn report_refuses_a_subject_a_damaged_run_and_a_later_one() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    common::write(folder, "kills.csv", "mutant,test\nm1,t1\nm2,t2\n");
    succeeds(folder, &["import", "matrix", "--kills", "kills.csv", "--out", "s"]);
    refuses(folder, &["report", "s"], "is a subject, not a run");
    for (manifest, expected) in
        [("{", "restore it or run the study again"), (r#"{"format_version": 99}"#, "results format 99")]
    {
        common::write(folder, "run/manifest.json", manifest);
        refuses(folder, &["report", "run"], expected);
    }
}

#[test]
fn collect_says_when_the_jdk_is_missing() {
    let folder = tempfile::tempdir().unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_firstfail"));
    let output = command
        .current_dir(&folder)
        .env("PATH", "")
        .env_remove("JAVA_HOME")
        .args(["collect", "a:b:1", "--out", "s"])
        .output()
        .unwrap();
    assert_eq!(output.status.code(), Some(2));
    assert!(String::from_utf8_lossy(&output.stderr).contains("collect needs a JDK"));
}

#[test]
fn a_run_of_format_1_still_gives_its_report() {
    let (folder, old) =
        (tempfile::tempdir().unwrap(), Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/run-format-1"));
    for name in ["manifest.json", "exhibits.json", "scores.csv"] {
        fs::copy(old.join(name), folder.path().join(name)).unwrap();
    }
    succeeds(folder.path(), &["report", "."]);
    assert!(fs::read_to_string(folder.path().join("tables/discovery.csv")).unwrap().contains("random,60.0"));
}

#[test]
fn a_run_of_format_2_to_6_still_gives_its_report_and_is_replaced_by_a_new_one() {
    for format in [2, 3, 4, 5, 6] {
        let (folder, old) =
            (tempfile::tempdir().unwrap(), common::repository().join(format!("tests/fixtures/run-format-{format}")));
        common::ends_with(0, common::program(folder.path(), "cp").arg("-R").arg(old).arg("run"));
        assert!(succeeds(folder.path(), &["report", "run"]).contains("| cost "));
        refuses(folder.path(), &["compare", "run", "--baseline", "cost", "--metric", "rapfd"], "run the study again");
        common::write(
            folder.path(),
            "study.toml",
            &format!("subjects.development = ['{CLI}']\n[[runs]]\nmethods = ['random']\n"),
        );
        assert!(succeeds(folder.path(), &["run", "study.toml", "--out", "run"]).contains("| random "));
    }
}

#[test]
fn the_schema_in_the_manual_is_current_and_completions_know_the_flags() {
    assert!(
        succeeds(Path::new("."), &["schema"]) == common::read(common::repository(), "docs/study.schema.json"),
        "run `just schema`"
    );
    for shell in ["bash", "zsh", "fish"] {
        assert!(succeeds(Path::new("."), &["completions", shell]).contains("least-effect"));
    }
}

#[test]
fn doctor_names_what_is_missing_and_fails_only_for_a_use_that_was_asked_about() {
    let folder = tempfile::tempdir().unwrap();
    let doctor = |status, flags: &[&str]| {
        common::ends_with(
            status,
            common::firstfail(folder.path(), &[&["doctor"], flags].concat()).env("PATH", "").env_remove("JAVA_HOME"),
        )
    };
    assert!(doctor(0, &[]).contains("found no mvn; install Maven"));
    assert!(doctor(1, &["--for", "collect"]).contains("install JDK 17"));
    assert!(!doctor(0, &["--for", "cache"]).contains("missing"));
}
