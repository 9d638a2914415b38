//! `subsume`, `mutation` and `predict`, as users run them.

use std::path::Path;

use crate::common::{self, blocks, json, read, reference, refuses, repository, succeeds, write};
use itertools::Itertools;
use serde_json::{Value, json};

fn counts(all: &Value) -> [u64; 4] {
    ["mutants", "killed", "minimal_nodes", "minimal_mutants"].map(|key| all[key].as_u64().unwrap())
}

/// The slides' example, with an id that means something to HTML and to DOT.
fn five_mutants(folder: &Path) {
    let kills = "m1,t1 m1,t2 m2,t1 m2,t4 <b>\\&,t2 m4,t1 m4,t2 m4,t3 m4,t4 m5,t1 m5,t4";
    write(folder, "kills.csv", &format!("mutant,test\n{}\n", kills.replace(' ', "\n")));
    succeeds(folder, &["import", "matrix", "--kills", "kills.csv", "--out", "s"]);
}

#[test]
fn subsume_counts_draws_and_scores_an_imported_matrix() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    five_mutants(folder);
    write(folder, "some.txt", "t3\nt4\n");
    let all = json(
        folder,
        &["subsume", "s", "--dot", "g.dot", "--svg", "g.svg", "--minimal", "set.txt", "--tests", "some.txt"],
    );
    assert_eq!(counts(&all), [5, 5, 2, 3]);
    assert_eq!(
        all["listed_tests"],
        json!({ "tests": 2, "minimal_nodes": 1, "subsuming_score": 0.5, "mutation_score": 0.6 })
    );
    assert_eq!(
        (read(folder, "set.txt").as_str(), &all["sole_killers"]),
        ("m2\n<b>\\&\n", &json!({ "t2": ["<b>\\&"] }))
    );
    let (dot, svg) = (read(folder, "g.dot"), read(folder, "g.svg"));
    assert!(dot.matches(" -> ").count() == 3 && dot.contains(r#"label="<b>\\&amp;""#), "{dot}");
    let drawing = roxmltree::Document::parse(&svg).unwrap();
    assert!(drawing.descendants().any(|node| node.text() == Some("<b>\\&")), "{svg}");
    assert!(svg.rfind("<path") < svg.find("<rect"), "{svg}");
    write(folder, "some.txt", "t5\n");
    refuses(folder, &["subsume", "s", "--tests", "some.txt"], "some.txt:1");
    write(folder, "some.txt", "");
    refuses(folder, &["subsume", "s", "--tests", "some.txt"], "lists no test");
}

#[test]
fn an_output_never_takes_the_place_of_other_data() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    five_mutants(folder);
    refuses(folder, &["subsume", "s", "--svg", "s"], "is a folder");
    refuses(folder, &["subsume", "s", "--svg", "g", "--dot", "./g"], "is named twice");
}

#[test]
fn what_an_import_cannot_tell_is_left_out() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    let mutant = "<mutation detected='true' status='KILLED'><sourceFile>A.java</sourceFile><mutatedClass>A</mutatedClass>\
        <mutatedMethod>f</mutatedMethod><methodDescription>()I</methodDescription><mutator>Math</mutator>\
        <lineNumber>3</lineNumber><index>1</index><killingTest>t</killingTest></mutation>";
    write(folder, "pit/mutations.xml", &format!("<mutations>{mutant}</mutations>"));
    let block = "<block classname='A' method='f()I' number='0'><tests><test name='t'/></tests></block>";
    write(folder, "pit/linecoverage.xml", &format!("<coverage>{block}</coverage>"));
    succeeds(folder, &["import", "pit", "pit", "--out", "s"]);
    let report = succeeds(folder, &["mutation", "s", "--out", "r"]);
    assert!(report.contains("Mutation (%)") && !report.contains("Line (%)"), "{report}");
    refuses(folder, &["subsume", "s", "--minimal", "set.txt"], "there is no graph");
}

#[test]
fn a_broken_list_of_own_mutants_is_refused_before_the_build() {
    let folder = tempfile::tempdir().unwrap();
    write(folder.path(), "own.csv", "file,line,old,new\nA.java,x,1,2\n");
    let project = repository().join("examples/fibonacci");
    let words = ["collect", project.to_str().unwrap(), "--own-mutants", "own.csv", "--out", "s"];
    refuses(folder.path(), &words, "`x` is no line");
}

#[test]
fn a_report_replaces_only_a_report() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    five_mutants(folder);
    for _ in 0..2 {
        succeeds(folder, &["mutation", "s", "--out", "r"]);
    }
    let page = read(folder, "r/mutation.html");
    let answer = page.split("<nav").next().unwrap();
    assert!(!page.contains("<b>") && answer.contains("The tests kill") && answer.contains("Coverage (%)"));
    write(folder, "r/notes.txt", "mine");
    succeeds(folder, &["mutation", "s", "--out", "r"]);
    assert_eq!(read(folder, "r/notes.txt"), "mine");
}

#[test]
fn a_matrix_that_cannot_be_made_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    five_mutants(folder);
    refuses(folder, &["predict", "s"], "no dependence graph with traces");
    refuses(folder, &["order", "s", "--method", "mutation-additional/predicted"], "it needs traces");
    refuses(folder, &["order", "s", "--method", "mutation-additional/second-order"], "it needs second-order mutants");
    assert_eq!(succeeds(folder, &["order", "s", "--method", "mutation-additional/minimal"]).lines().count(), 4);
}

#[test]
fn a_release_is_predicted_from_an_earlier_one_and_never_from_itself() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    let all = json(
        folder,
        &["predict", "bundled:commons-cli", "--from", "bundled:commons-cli-1.6.0", "--only", "--out", "p.csv"],
    );
    assert_eq!(all["learnt_from"], json!(["commons-cli-1.6.0"]));
    assert!(all["auc"].as_f64() > Some(0.7), "{all}");
    assert_eq!(json!(read(folder, "p.csv").lines().count() - 1), all["covering_pairs"]);
    refuses(folder, &["predict", "bundled:commons-cli", "--from", "bundled:commons-cli"], "is the subject to predict");
}

#[test]
#[ignore = "needs a JDK, Maven and the Maven Central repository"]
fn the_tutorial_prints_what_it_says() {
    let folder = tempfile::tempdir().unwrap();
    std::os::unix::fs::symlink(repository().join("examples"), folder.path().join("examples")).unwrap();
    let (mut printed, mut shown) = (String::new(), 0);
    for (kind, code) in blocks("docs/fibonacci.md") {
        if kind == "sh" {
            printed = common::ends_with(0, common::program(folder.path(), "bash").args(["-ec", &code]));
        } else if kind == "text" {
            assert!(code.lines().all(|line| printed.contains(line)), "{code}\nis not in\n{printed}");
            shown += 1;
        }
    }
    assert!(shown >= 3);
    let amend = "collect examples/fibonacci --own-mutants examples/fibonacci/four-mutants.csv --amend --out out/strict";
    succeeds(folder.path(), &amend.split(' ').collect_vec());
    succeeds(folder.path(), &["mutation", "out/strict", "--out", "out/strict-report"]);
    assert!(read(folder.path(), "out/strict-report/survivors.html").contains("equivalent: no test can kill it"));
}

#[test]
#[ignore = "needs the public data"]
fn the_published_matrices_have_the_published_graphs() {
    let folder = tempfile::tempdir().unwrap();
    let copy = reference("data");
    succeeds(folder.path(), &["data", "get", "subsumption", "--from", copy.to_str().unwrap()]);
    let of = |name: &str| json(folder.path(), &["subsume", &format!("data:subsumption/{name}")]);
    common::refuses(folder.path(), &["subsume", "data:subsumption/diniz-tri"], "mean `subsumption/diniz-triangle`");
    let triangle = of("diniz-triangle");
    assert_eq!((counts(&triangle), &triangle["second_order"]["found"]), ([138, 116, 12, 59], &json!(393)));
    let ids = |node: &Value| node.as_array().unwrap().iter().map(|id| id.as_str().unwrap().to_owned()).join(" ");
    let slides = [
        "0",
        "11",
        "23 24 25 26 27 28 93 97 99 100 101 103 104",
        "35 37 38 39 108 112 114 115 116 118 119",
        "46 122 123 124 127 129 130 131",
        "5",
        "52 56 57 58 59 63 65 67 68 70 75 77 80 85",
        "62",
        "69",
        "79",
        "91",
        "96 106 111 121 132 136",
    ];
    assert_eq!(triangle["minimal_node_mutants"].as_array().unwrap().iter().map(ids).sorted().collect_vec(), slides);
    let wong = [
        ("triangle", [128, 118, 16, 29], 186, [20, 0, 34, 24, 108]),
        ("cli", [307, 183, 26, 78], 179, [61, 0, 24, 57, 37]),
        ("validator", [1989, 757, 56, 497], 7100, [5952, 0, 75, 993, 80]),
    ];
    for (name, graph, found, classes) in wong {
        let own = of(&format!("wong-{name}"));
        assert_eq!(
            (counts(&own), &own["second_order"]["found"], &own["second_order"]["classes"]),
            (graph, &json!(found), &json!(classes))
        );
    }
}
