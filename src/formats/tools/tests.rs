//! The cases in `tests/fixtures/formats`, each against its `expected.json`, and each tool's odd corners.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use itertools::Itertools;
use serde_json::{Value, json};

use super::{Format, detect, junit, pit, read};
use crate::formats::measurements::Measurements;
use crate::formats::test_name;
use crate::support::scratch::Scratch;

fn case(name: &str) -> (PathBuf, Value) {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/formats").join(name);
    let expected: Value = serde_json::from_slice(&std::fs::read(folder.join("expected.json")).unwrap()).unwrap();
    let input = folder.join(expected["input"].as_str().unwrap());
    assert_eq!(detect(&input).unwrap().to_string(), expected["format"]);
    (input, expected)
}

fn measured(path: &Path) -> Measurements {
    let (whole, counted) =
        (read(detect(path).unwrap(), path, false).unwrap(), read(detect(path).unwrap(), path, true).unwrap());
    assert_eq!(whole.facts, counted.facts);
    whole
}

fn problem(format: Format, path: &Path) -> String {
    format!("{:#}", read(format, path, false).unwrap_err())
}

/// Compares every fact that the case states.
#[track_caller]
fn check_facts(measured: &Measurements, expected: &Value) {
    let other_names = [
        ("tests", "test_count"),
        ("tests", "named_tests"),
        ("seconds", "total_seconds"),
        ("mutants", "mutant_count"),
        ("without_seconds", "unknown_durations"),
    ];
    let mut compared = 0;
    for (name, ours) in &measured.facts {
        let keys = other_names.iter().filter(|(own, _)| own == name).map(|&(_, other)| other).chain([*name]);
        for theirs in keys.map(|key| &expected[key]).filter(|theirs| !theirs.is_null() && !theirs.is_array()) {
            assert_eq!(ours, theirs, "{name}");
            compared += 1;
        }
    }
    assert!(compared >= 2);
}

fn names<'a>(measured: &'a Measurements, tests: &[u32]) -> BTreeSet<&'a str> {
    tests.iter().map(|&test| measured.tests.get_index(test as usize).unwrap().0.as_str()).collect()
}

fn texts(list: &Value) -> BTreeSet<&str> {
    list.as_array().unwrap().iter().map(|name| name.as_str().unwrap()).collect()
}

fn check_junit(path: &Path, expected: &Value) {
    let measured = measured(path);
    check_facts(&measured, expected);
    let ran = expected["tests"].as_array().unwrap().iter().filter(|test| test["outcome"] != "skipped");
    for ((at, (name, ours)), theirs) in (0..).zip(&measured.tests).zip_eq(ran) {
        assert_eq!(*name, format!("{}#{}", theirs["classname"].as_str().unwrap(), theirs["name"].as_str().unwrap()));
        assert_eq!(
            (ours.seconds, measured.faults[junit::FAILURES].contains(&at)),
            (theirs["seconds"].as_f64(), theirs["outcome"] != "passed")
        );
    }
}

#[test]
fn junit_cases() {
    for name in ["huge-system-out", "surefire-reruns", "time-missing-nan", "time-thousands", "utf8-bom"] {
        let (input, expected) = case(name);
        check_junit(&input, &expected);
    }
    let ((input, expected), folder) = (case("huge-system-out"), Scratch::new());
    let filling =
        expected["expand"]["with"].as_str().unwrap().repeat(expected["expand"]["times"].as_u64().unwrap() as usize);
    check_junit(
        &folder.write("report.xml", std::fs::read_to_string(input).unwrap().replace("@FILL@", &filling)),
        &expected,
    );
}

#[test]
fn repeated_rows_are_counted_each_and_imported_as_one_test() {
    let (input, expected) = case("duplicate-parameterized-names");
    check_facts(&read(Format::Junit, &input, true).unwrap(), &expected);
    let measured = read(Format::Junit, &input, false).unwrap();
    assert_eq!(measured.tests.values().map(|test| test.seconds).collect_vec(), [Some(0.75), Some(0.125), Some(1.0)]);
    assert_eq!(measured.faults[junit::FAILURES], [0]);
}

#[test]
fn pit_cases() {
    for name in ["pit-detected-without-killer", "pit-matrix-junit5-ids", "pit-odd-killer-names"] {
        let (input, expected) = case(name);
        let measured = measured(&input);
        check_facts(&measured, &expected);
        assert_eq!(measured.first_killer_only, expected["full_matrix"] == false);
        for (ours, theirs) in measured.mutants.iter().zip_eq(expected["mutants"].as_array().unwrap()) {
            assert_eq!(
                json!([measured.locations[ours.location as usize].line, ours.status]),
                json!([theirs["line"], theirs["status"]])
            );
            assert_eq!(ours.killers.is_none(), ours.detected && texts(&theirs["killed_by"]).is_empty());
            assert_eq!(names(&measured, ours.killers.as_deref().unwrap_or_default()), texts(&theirs["killed_by"]));
            assert!(theirs["covered_by"].is_null() || names(&measured, &ours.covering) == texts(&theirs["covered_by"]));
        }
        let ids = measured.tests.keys().map(|name| test_name::canonical(name)).collect_vec();
        let methods: BTreeSet<&str> = ids.iter().map(|id| id.split('[').next().unwrap()).collect();
        assert!(expected["test_methods"].is_null() || methods == texts(&expected["test_methods"]));
        assert!(expected["class_level_tests"].is_null() || methods.is_superset(&texts(&expected["class_level_tests"])));
    }
    assert!(problem(Format::Pit, &case("pit-truncated").0).contains("mutations.xml:5: the file is truncated"));
}

#[test]
fn a_pit_child_reads_the_same_however_it_is_written() {
    let folder = Scratch::new();
    for killers in [
        "<killingTests>a.T.x[1&lt;2](a.T)</killingTests>",
        "\n  <killingTests>\n a.T.x[1&lt;2](a.T) </killingTests>",
        "<killingTests >a.T.x[1<!-- < -->&#60;2](a.T)</killingTests >",
        "<killingTests kind='all'><![CDATA[a.T.x[1<2]]]>(a.T)</killingTests>",
    ] {
        let children = "<mutatedClass>a.B</mutatedClass><mutatedMethod>m</mutatedMethod><lineNumber>7</lineNumber>\
            <indexes><index>3</index><index>4</index></indexes><succeedingTests/>";
        let report = format!("<mutations><mutation status='KILLED'>{children}{killers}</mutation></mutations>");
        let measured = measured(&folder.write("mutations.xml", report));
        let mutant = &measured.mutants[0];
        assert_eq!((mutant.id.as_str(), measured.locations[0].line), ("a.B.m  3-4", 7));
        assert_eq!(names(&measured, mutant.killers.as_ref().unwrap()), ["a.T.x[1<2](a.T)"].into());
    }
    for broken in ["<mutation>text</mutation>", "<mutation><index>1</block></mutation>"] {
        let file = folder.write("mutations.xml", format!("<mutations><a/>{broken}</mutations>"));
        assert!(problem(Format::Pit, &file).contains("mutations.xml:1: "));
    }
}

#[test]
fn a_bar_inside_a_pit_name_does_not_split_it() {
    assert_eq!(
        pit::split_test_names("a.T.x[p|q](a.T)|b.U.y[[](b.U)|b.U.z(b.U)"),
        ["a.T.x[p|q](a.T)", "b.U.y[[](b.U)", "b.U.z(b.U)"]
    );
}

#[test]
fn stryker_case() {
    let (input, expected) = case("stryker-bail");
    let measured = measured(&input);
    check_facts(&measured, &expected);
    let killed = measured.mutants.iter().filter_map(|mutant| {
        Some((&mutant.id, names(&measured, mutant.killers.as_ref().filter(|_| mutant.detected)?)))
    });
    assert_eq!(json!(killed.collect::<BTreeMap<_, _>>()), expected["kills"]);
    assert!(measured.first_killer_only);
    let folder = Scratch::new();
    let without_bail = folder.write("m.json", std::fs::read_to_string(input).unwrap().replace("false", "true"));
    assert!(!self::measured(&without_bail).first_killer_only);
}

/// The covered lines, by test and file.
fn covered(measured: &Measurements) -> Value {
    let of_test = |hits: &[(u32, u32)]| {
        let locations = hits.iter().map(|&(location, _)| &measured.locations[location as usize]);
        json!(locations.map(|place| (&place.file, place.line)).into_group_map())
    };
    measured.tests.iter().map(|(name, test)| (name.clone(), of_test(&test.hits))).collect()
}

#[test]
fn coverage_cases() {
    let (input, mut expected) = case("lcov-test-records");
    let lcov = measured(&input);
    check_facts(&lcov, &expected);
    expected["covered_by_test"].as_object_mut().unwrap().remove("");
    assert_eq!(covered(&lcov).to_string(), expected["covered_by_test"].to_string().replace("\\\\", "/"));
    assert!(lcov.warnings[0].contains("names no test"));

    let ((input, expected), folder) = (case("jacoco-doctype"), Scratch::new());
    folder.write("shop.CartTest#adds.xml", std::fs::read(input).unwrap());
    let jacoco = measured(folder.path());
    check_facts(&jacoco, &expected);
    assert_eq!(covered(&jacoco), json!({ "shop.CartTest#adds": expected["covered_lines"] }));
    assert_eq!(
        jacoco.locations.iter().map(|place| place.method.as_str()).collect::<BTreeSet<_>>(),
        texts(&expected["methods"])
    );
}

fn kills(measured: &Measurements) -> Vec<String> {
    let line = |mutant: &crate::formats::measurements::MeasuredMutant| {
        let (place, killers) = (
            &measured.locations[mutant.location as usize],
            mutant.killers.as_ref().map(|killers| names(measured, killers).iter().join("+")),
        );
        format!("{} {}:{} {}", mutant.id, place.method, place.line, killers.unwrap_or("?".into()))
    };
    measured.mutants.iter().map(line).collect()
}

#[test]
fn major_fields_may_hold_colons_and_a_cut_map_is_noticed() {
    let folder = Scratch::new();
    let log = "1:COR:a ? b:c:TRUE:p.C@f(int):7:a ? b:c |==> true\n2:LVR:0:POS:p.C:3:120:0 |==> 1\n3:LVR:x:y:p.C@g():9:\"a\nb\" |==> \"\"";
    folder.write("mutants.log", log);
    assert_eq!(kills(&measured(folder.path())), ["1 f:7 ?", "2 :3 ?", "3 g:9 ?"]);
    folder.write("testMap.csv", "TestNo,TestName,Runtime\n1,p.CTest[a],1500\n2,p.CTest[b],2\n");
    folder.write("kill.csv", "MutantNo,[FAIL | TIME | EXC | LIVE]\n1,FAIL\n2,LIVE\n3,TIME\n");
    let whole =
        measured(&folder.write("killMap.csv", "TestNo,MutantNo,[FAIL | TIME | EXC]\n2,1,FAIL\n1,1,EXC\n2,3,TIME\n"));
    assert_eq!(kills(&whole), ["1 f:7 p.CTest[a]+p.CTest[b]", "2 :3 ", "3 g:9 p.CTest[b]"]);
    assert_eq!(whole.tests[0].seconds, Some(1.5));
    assert!(
        problem(Format::Major, &folder.write("killMap.csv", "TestNo,MutantNo\n2,1\n"))
            .contains("mutant 3, so it is truncated")
    );
}

#[test]
fn mujavas_console_and_its_result_list_agree() {
    let log = "AORB_1:13:int_sum(int,int):a + b => a * b\nROR_2:14:int_sum(int,int): a > b ? 1:0 => true\nJSI_1:4:static is inserted\n";
    let results = [
        ("out.txt", "test report: {t1=AORB_1, t2=AORB_1, JSI_1}\nmutant report: {AORB_1=t1, t2, ROR_2=, JSI_1=t2}\n"),
        ("result_list.csv", "Mutant,t1,t2,Total,Equiv?\nAORB_1,1,1,2,\nROR_2, , ,0,Y\nJSI_1, ,1,1,\n"),
    ];
    for (name, text) in results {
        let folder = Scratch::new();
        folder.write("mutation_log", log);
        folder.write(name, text);
        assert_eq!(kills(&measured(folder.path())), ["AORB_1 sum:13 t1+t2", "ROR_2 sum:14 ", "JSI_1 :4 t2"]);
    }
}

#[test]
fn gzoltars_names_and_traces_may_hold_commas() {
    let folder = Scratch::new();
    folder.write("spectra.csv", "name\np$C#f(int,int):5\np$C$In#g():9\n");
    folder.write(
        "tests.csv",
        "name,outcome,runtime,stacktrace\np.T#a[1, 2],FAIL,2000000,Error: 1, 2,PASS,\np.T#b,PASS,1000,\n",
    );
    let whole = measured(&folder.write("matrix.txt", "1 1 -\n0 1 +\n"));
    assert_eq!(covered(&whole), json!({ "p.T#a[1, 2]": { "p/C.java": [5, 9] }, "p.T#b": { "p/C.java": [9] } }));
    assert_eq!((whole.tests[0].seconds, &whole.faults[0][..]), (Some(0.002), &[0][..]));
    assert!(problem(Format::Gzoltar, &folder.write("matrix.txt", "1 1 -\n")).contains("truncated"));
}

#[test]
fn a_report_cut_anywhere_is_refused() {
    let folder = Scratch::new();
    for name in ["pit-odd-killer-names", "surefire-reruns", "huge-system-out", "jacoco-doctype", "stryker-bail"] {
        let input = case(name).0;
        let (bytes, format) = (std::fs::read(&input).unwrap(), detect(&input).unwrap());
        for length in 0..bytes.trim_ascii_end().len() {
            assert!(read(format, &folder.write("cut", &bytes[..length]), false).is_err(), "{name} at {length}");
        }
    }
}

#[test]
fn an_lcov_baseline_is_no_test() {
    let folder = Scratch::new();
    folder.write("base.info", "TN:\nSF:a.c\nDA:1,0\nend_of_record\n");
    assert_eq!(measured(folder.path()).tests.keys().collect_vec(), ["base"]);
    folder.write("run.info", "TN:adds\nSF:a.c\nDA:1,1\nend_of_record\n");
    assert_eq!(measured(folder.path()).tests.keys().collect_vec(), ["adds"]);
}

#[test]
fn majors_score_is_unknown_until_a_file_gives_statuses() {
    let folder = Scratch::new();
    let score = || Value::from_iter(measured(folder.path()).facts)["mutation_score"].clone();
    folder.write("mutants.log", "1:LVR:0:POS:p.C:3:0 |==> 1\n2:LVR:0:NEG:p.C:3:0 |==> -1\n");
    assert_eq!(score(), Value::Null);
    folder.write("details.csv", "MutantNo,[FAIL | TIME | EXC | LIVE | UNCOV]\n1,FAIL\n2,UNCOV\n");
    assert_eq!(score(), 0.5);
}

#[test]
fn strykers_tests_that_share_an_id_are_all_kept() {
    let mutant = json!({ "id": 1, "status": "Killed", "location": { "start": { "line": 1 } }, "killedBy": ["7"] });
    let tests = json!([{ "id": "7", "name": "same" }, { "id": "8", "name": "other" }, { "id": "7", "name": "same" }]);
    let report = json!({ "files": { "a.js": { "mutants": [mutant] } }, "testFiles": { "t.js": { "tests": tests } } });
    assert_eq!(kills(&measured(&Scratch::new().write("m.json", report.to_string()))), ["1 :1 same+same~2"]);
}

/// The tests of each mutant or fault of a CSV file, and the warnings.
fn pairs_in(text: &str) -> anyhow::Result<(String, String)> {
    let scratch = crate::support::scratch::Scratch::new();
    let name = if text.contains("fault") { "faults.csv" } else { "kills.csv" };
    let measured = read(Format::Matrix, &scratch.write(name, text), false)?;
    let killers = measured.mutants.iter().map(|mutant| mutant.killers.clone().unwrap());
    let names = |tests: Vec<u32>| {
        tests.iter().map(|&at| measured.tests.get_index(at as usize).unwrap().0.as_str()).collect::<String>()
    };
    Ok((
        killers.chain(measured.faults.values().cloned()).map(names).collect::<Vec<_>>().join("|"),
        measured.warnings.concat(),
    ))
}

#[test]
fn a_column_beside_a_pair_is_read_for_what_it_means_or_named() {
    for text in [
        "test,mutant,status\na,m1,KILLED\nb,m1,SURVIVED\na,m2,NO_COVERAGE\n",
        "test,fault,Result\na,f1,failed\nb,f1,passed\nb,f2,skipped\n",
        "test,fault,verdict\na,f1,1\nb,f1,0\n,f2,\n",
        "test,mutant,survived\na,m1,no\nb,m1,yes\na,m2,1\n",
        "test,mutant,covered,killed\na,m1,1,x\nb,m1,1,\na,m2,0,0\n",
    ] {
        assert_eq!(pairs_in(text).unwrap(), ("a|".into(), String::new()), "{text}");
    }
    assert!(pairs_in("test,mutant,fate\na,m1,lived\n").unwrap().1.ends_with("not read: `fate`"));
    for (text, expected) in
        [("a,m1,1", ":2: the status is `1`"), ("a,m1,odd", "is `odd`"), (",m1,KILLED", "names no test")]
    {
        let problem = pairs_in(&format!("test,mutant,status\n{text}\n")).unwrap_err().to_string();
        assert!(problem.contains(expected), "{problem}");
    }
}

#[test]
fn a_total_is_no_test_and_no_mutant() {
    for text in ["test,mutant\na,m1\n,m2\nTotal,1\n", "test,m1,m2,Total\na,1,0,1\nb,0,0,0\nGrand Total,1,0,1\n"] {
        let (pairs, warnings) = pairs_in(text).unwrap();
        assert!(pairs == "a|" && warnings.contains("taken for a sum"), "{pairs} {warnings}");
    }
    assert_eq!(pairs_in("test,mutant\ntotal,m1\n").unwrap().0, "total");
}

#[test]
fn lcov_names_the_same_functions_in_either_form() {
    let methods = |functions: &str| {
        let scratch = crate::support::scratch::Scratch::new();
        let path = scratch.write("a.info", format!("TN:t\nSF:a.c\n{functions}DA:2,1\nDA:6,0\nend_of_record\n"));
        read(Format::Lcov, &path, false).unwrap().locations.into_iter().map(|place| place.method).collect::<Vec<_>>()
    };
    for functions in
        ["FN:1,3,add\nFN:5,7,sub<a,b>\n", "FNL:0,1,3\nFNA:0,1,add\nFNA:0,0,plus\nFNL:1,5\nFNA:1,0,sub<a,b>\n"]
    {
        assert_eq!(methods(functions), ["add", "sub<a,b>"]);
    }
}
