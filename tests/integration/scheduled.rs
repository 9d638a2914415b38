//! The gate, the history, `verify`, and the workflows that use them.

use std::fmt::Write;
use std::path::Path;

use crate::common::*;

const KEYS: &str = "dataset,setting,project,episode,method,seed";

/// Two methods on 60 episodes. `apfd` may leave a row out.
fn scores(folder: &Path, name: &str, apfd: impl Fn(&str, usize) -> Option<f64>, seconds: [f64; 2]) {
    let mut text = format!("{KEYS},apfd,rank_seconds\n");
    for (method, seconds) in ["base", "<a|b>"].into_iter().zip(seconds) {
        for (episode, gain) in (0..60).filter_map(|episode| Some((episode, apfd(method, episode)?))) {
            writeln!(
                text,
                "d,blind,p{},e{episode},{method},1,{},{seconds}",
                episode % 3,
                0.5 + episode as f64 / 200.0 + gain
            )
            .unwrap();
        }
    }
    write(folder, name, &text);
}

#[test]
fn the_gate_fails_on_a_drop_or_a_disappearance_and_on_nothing_else() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    let gate = ["gate", "old.csv", "new.csv"];
    let new = |apfd: &dyn Fn(&str, usize) -> Option<f64>| scores(folder, "new.csv", apfd, [1.0; 2]);
    scores(folder, "old.csv", |_, _| Some(0.0), [1.0; 2]);
    for gain in [0.0, 0.1, -0.005] {
        new(&|_, _| Some(gain));
        assert!(succeeds(folder, &gate).starts_with("# The gate passes"));
    }
    fails(folder, &[&gate[..], &["--least-effect", "0.001"]].concat(), "regressed");
    new(&|_, episode| Some((episode * 7 % 20) as f64 / 50.0 - 0.21));
    succeeds(folder, &gate);

    new(&|method, _| Some(if method == "base" { 0.0 } else { -0.03 }));
    let outputs = [&gate[..], &["--junit", "gate.xml", "--markdown", "gate.md"]].concat();
    fails(folder, &outputs, r"- \<a\|b\> in d, blind: apfd went from 0.6475 to 0.6175");
    assert!(read(folder, "gate.md").starts_with("# The gate fails"));
    let junit = json(folder, &["inspect", "gate.xml"]);
    assert_eq!((&junit["tests"], &junit["failed"]), (&2.into(), &1.into()));
    refuses(folder, &[&gate[..], &["--markdown", "old.csv"]].concat(), "would be overwritten");

    refuses(folder, &[&gate[..], &["--least-effect", "1"]].concat(), "is a fraction");
    new(&|_, _| Some(60.0));
    refuses(folder, &gate, "new.csv:2: `apfd` is 60.5; give a fraction");

    new(&|_, episode| (episode != 7).then_some(0.1));
    fails(folder, &gate, "1 of 60 episodes have vanished, such as e7 of p1");
    succeeds(folder, &["gate", "new.csv", "old.csv", "--least-effect", "0.2"]);
    write(folder, "new.csv", &read(folder, "old.csv").replace("e0,base,1,0.5,", "e0,base,1,,"));
    fails(folder, &gate, "such as e0 of p0");
}

#[test]
fn the_gate_knows_which_way_a_metric_is_better_or_asks() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    for (name, least) in [("old.csv", 1), ("new.csv", 120)] {
        let rows = (0..30).map(|episode| format!("d,blind,p,e{episode},m,1,{0},{0}\n", least + episode % 5));
        write(folder, name, &format!("{KEYS},First Failure Rank,waited\n{}", rows.collect::<String>()));
    }
    let gate = |flags: &[&'static str]| [&["gate", "old.csv", "new.csv", "--metric"], flags].concat();
    fails(folder, &gate(&["first-failure-rank"]), "regressed");
    refuses(folder, &gate(&["first_failure_rank", "--better", "higher"]), "is better the other way");
    refuses(folder, &gate(&["waited"]), "add --better higher or --better lower");
    fails(folder, &gate(&["waited", "--better", "lower"]), "regressed");
    assert!(succeeds(folder, &gate(&["waited", "--better", "higher"])).contains("improved"));
}

#[test]
fn the_gate_fails_where_it_cannot_rule_a_regression_out() {
    let folder = tempfile::tempdir().unwrap();
    let (folder, gate) = (folder.path(), ["gate", "old.csv", "new.csv", "--junit", "gate.xml"]);
    let save = |name: &str, dataset: &str, seeds: &[u8], apfds: [f64; 3]| {
        let rows = itertools::iproduct!(seeds, apfds.iter().enumerate());
        let rows = rows.map(|(seed, (episode, apfd))| format!("{dataset},blind,p,e{episode},m,{seed},{apfd}\n"));
        write(folder, name, &format!("{KEYS},apfd\n{}", rows.collect::<String>()));
    };
    save("old.csv", "bugs", &[1, 2], [0.95; 3]);
    save("new.csv", "bugs", &[1, 2], [0.05, 0.6, 0.5]);
    fails(folder, &gate, "too few differ to rule out a regression");
    save("new.csv", "bugs", &[1], [0.95; 3]);
    fails(folder, &gate, "3 of 3 episodes have scores for fewer seeds");
    save("new.csv", "Bugs", &[1, 2], [0.95, 0.94, 0.95]);
    assert!(succeeds(folder, &gate).contains("too few pairs") && read(folder, "gate.xml").contains("<skipped"));
    save("new.csv", "bugs", &[1, 2], [0.5, 90.0, 0.5]);
    refuses(folder, &gate, "new.csv:3: `apfd` is 90");
    refuses(folder, &["compare", "new.csv", "--baseline", "m"], "new.csv:3: `apfd` is 90");
}

#[test]
fn a_baseline_that_is_deleted_or_cut_passes_nothing_until_a_run_is_accepted() {
    let folder = tempfile::tempdir().unwrap();
    let (folder, gate) = (folder.path(), ["gate", "--state", "my state", "--no-speed"]);
    refuses(folder, &gate, "--state 'my state'`");
    write(folder, "s.toml", "subjects.development = ['bundled:commons-cli']\n[[runs]]\nmethods = ['cost']");
    let run = || succeeds(folder, &["run", "s.toml", "--out", "run", "--state", "my state"]);
    run();
    for baseline in [1, 2] {
        std::fs::remove_dir_all(folder.join(format!("my state/s/runs/0000{baseline}"))).unwrap();
        run();
        refuses(folder, &gate, &format!("the baseline is run {baseline}"));
        succeeds(folder, &[&gate[..], &["--accept"]].concat());
        succeeds(folder, &gate);
    }
    let scores = read(folder, "run/scores.csv");
    write(folder, "new.csv", &scores);
    write(folder, "run/scores.csv", &scores.split_inclusive('\n').take(10).collect::<String>());
    refuses(folder, &["gate", "run", "new.csv"], "has 9 of its run's");
}

#[test]
fn an_accepted_run_stands_in_for_the_old_one_and_leaves_it_whole() {
    let folder = tempfile::tempdir().unwrap();
    let (folder, gate) = (folder.path(), ["gate", "old/scores.csv", "new/scores.csv"]);
    scores(folder, gate[1], |_, _| Some(0.0), [1.0; 2]);
    scores(folder, gate[2], |method, _| (method == "base").then_some(0.0), [1.0; 2]);
    let old = read(folder, gate[1]);
    fails(folder, &gate, "the method has vanished");
    succeeds(folder, &[&gate[..], &["--accept"]].concat());
    assert!(succeeds(folder, &gate).contains("The baseline is the accepted run") && read(folder, gate[1]) == old);

    scores(folder, "worse.csv", |_, _| Some(-0.1), [1.0; 2]);
    fails(folder, &["gate", gate[1], "worse.csv"], "regressed");
    write(folder, gate[1], &(old + "\n"));
    fails(folder, &gate, "vanished");
}

#[test]
fn speed_is_judged_against_the_reference_of_each_run() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    let run = |name: &str, [reference, own]: [f64; 2]| {
        scores(folder, &format!("{name}/scores.csv"), |_, _| Some(0.0), [reference, own]);
        let speeds =
            format!("setting,subject,method,seed,rank_seconds,reference_seconds\nblind,p0,m,1,{own},{reference}\n");
        write(folder, &format!("{name}/speed.csv"), &speeds);
    };
    run("old", [0.1, 0.5]);
    run("slow-machine", [0.5, 2.5]);
    run("slow-method", [0.02, 0.3]);
    for flags in [&[][..], &["--reference", "base"]] {
        succeeds(folder, &[&["gate", "old", "slow-machine"], flags].concat());
        fails(folder, &[&["gate", "old", "slow-method"], flags].concat(), "takes 3.00 times as long");
    }
    succeeds(folder, &["gate", "old", "slow-method", "--no-speed"]);
    write(folder, "slow-machine/speed.csv", read(folder, "old/speed.csv").lines().next().unwrap());
    fails(folder, &["gate", "old", "slow-machine"], "its ranking times have vanished");
    for name in ["old/scores.csv", "slow-method/scores.csv"] {
        let moved = |line: &str| if line.contains("<a|b>") { line.replace("blind", "change") } else { line.into() };
        write(folder, name, &read(folder, name).lines().map(|line| moved(line) + "\n").collect::<String>());
    }
    fails(folder, &["gate", "old", "slow-method", "--reference", "base"], "in change: ranking takes 3.00 times");
}

#[test]
fn a_history_marks_the_run_that_got_worse_and_its_gate_fails_until_that_is_accepted() {
    let folder = tempfile::tempdir().unwrap();
    let (folder, gate) = (folder.path(), ["gate", "--state", "state", "--no-speed"]);
    let run = |definition: &str, commit: &str| {
        let study = format!(
            "subjects.development = ['bundled:commons-cli']\n[methods.mine]\n{definition}\n[[runs]]\nmethods = ['mine']"
        );
        write(folder, "study.toml", &study);
        let status = i32::from(definition.contains("false"));
        ends_with(status, &mut firstfail(folder, &["run", "study.toml", "--state", "state", "--commit", commit]));
    };
    refuses(folder, &gate, "state holds no runs");
    for commit in ["first", "second"] {
        run("base = 'coverage-additional'", commit);
        succeeds(folder, &gate);
    }
    for commit in ["<third>", "fourth"] {
        run("base = 'cost'", commit);
        fails(folder, &gate, "with run 1");
    }
    let listed = succeeds(folder, &["history", "--state", "state"]);
    let changes = listed.lines().filter(|line| line.contains("APFD from")).collect::<Vec<_>>();
    assert!(
        !changes.is_empty() && changes.iter().all(|line| line.contains("third") && line.contains("worse")),
        "{listed}"
    );
    let page = read(folder, "state/study/history.html");
    assert!(page.contains("&lt;third&gt;") && !page.contains("<third>") && page.contains("<circle"));
    let answer = page.split("<nav").next().unwrap();
    assert!(answer.contains("The latest is at run") && answer.contains("<svg"));
    let snapshot: serde_json::Value = serde_json::from_str(&read(folder, "state/study/runs/00002/run.json")).unwrap();
    assert!(snapshot["commit"] == "second" && snapshot["machine"]["cores"].as_u64() > Some(0));
    assert!(snapshot["versions"]["firstfail"].as_str().unwrap().starts_with(env!("CARGO_PKG_VERSION")));

    succeeds(folder, &[&gate[..], &["--accept"]].concat());
    run("base = 'cost'", "fifth");
    assert!(succeeds(folder, &gate).contains("run 5 with run 4"));
    run("command = ['false']", "sixth");
    fails(folder, &gate, "it fails on");

    succeeds(folder, &["history", "--state", "broken", "--add", "out/study"]);
    fails(folder, &["gate", "--state", "broken"], "it fails on");
    succeeds(folder, &["gate", "--state", "broken", "--accept"]);
    succeeds(folder, &["gate", "--state", "broken"]);

    write(folder, "state/study/runs/00002/run.json", r#"{"format_version": 2}"#);
    refuses(folder, &["run", "study.toml", "--state", "state"], "history format 2, and this firstfail reads up to 1");
}

#[test]
fn a_history_and_a_shard_of_format_1_still_open() {
    let (folder, fixtures) = (tempfile::tempdir().unwrap(), repository().join("tests/fixtures"));
    ends_with(0, program(folder.path(), "cp").arg("-R").arg(fixtures.join("history-format-1")).arg("state"));
    succeeds(
        folder.path(),
        &["merge", fixtures.join("shard-format-1").to_str().unwrap(), "--out", "run", "--state", "state"],
    );
    assert!(succeeds(folder.path(), &["gate", "--state", "state", "--no-speed"]).contains("run 2 with run 1"));
}

#[test]
fn verify_reruns_a_recorded_study_and_notices_one_altered_score() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    write(
        folder,
        "deep/study.toml",
        "subjects.development = ['bundled:commons-cli']\n[[runs]]\nmethods = ['cost', 'random']",
    );
    succeeds(folder, &["run", "deep/study.toml", "--out", "run"]);
    assert!(!read(folder, "run/manifest.json").contains(folder.to_str().unwrap()));
    succeeds(&folder.join("run"), &["verify", "."]);
    write(folder, "run/scores.csv", &read(folder, "run/scores.csv").replacen(",cost,1,0.", ",cost,1,0.0", 1));
    fails(folder, &["verify", "run"], "in apfd");
    succeeds(folder, &["verify", "run", "--method", "random"]);
    refuses(folder, &["verify", "run", "--method", "randm"], "did you mean `random`?");
}

#[test]
fn the_recorded_paper_study_verifies_for_the_methods_that_do_not_train() {
    let (folder, recorded) = (tempfile::tempdir().unwrap(), repository().join("results/paper"));
    let methods = ["--method", "random", "--method", "coverage-additional", "--method", "change-mutation"];
    assert!(
        succeeds(folder.path(), &[&["verify", recorded.to_str().unwrap()], &methods[..]].concat()).contains("matches")
    );
}

fn python(script: &str, files: &[&Path]) -> String {
    let python = std::env::var("FIRSTFAIL_PYTHON").unwrap_or("python3".into());
    ends_with(0, program(repository(), python).args(["-c", script]).args(files))
}

/// Runs a workflow's scripts as a runner would, on a new clone, and gives its summary.
fn play(workflow: &Path, remote: &Path) -> String {
    let steps =
        "import json, sys, yaml; print(json.dumps(yaml.safe_load(open(sys.argv[1]))['jobs']['benchmark']['steps']))";
    let steps: Vec<serde_json::Value> = serde_json::from_str(&python(steps, &[workflow])).unwrap();
    let machine = tempfile::tempdir().unwrap();
    let (workspace, summary) = (machine.path().join("project"), machine.path().join("summary"));
    ends_with(0, program(machine.path(), "git").arg("clone").arg(remote).arg(&workspace));
    let commit = ends_with(0, program(&workspace, "git").args(["rev-parse", "HEAD"]));
    for script in
        steps.iter().filter(|step| step["name"] != "Install the tools").filter_map(|step| step["run"].as_str())
    {
        let mut shell = program(&workspace, "bash");
        shell.env("GITHUB_SHA", commit.trim()).env("GITHUB_STEP_SUMMARY", &summary).env("GITHUB_WORKSPACE", &workspace);
        ends_with(0, shell.env("FIRSTFAIL", "firstfail").args(["-ec", script]));
    }
    assert!(read(&workspace, "out/history.html").contains(&commit[..10]) && workspace.join("out/gate.xml").exists());
    read(machine.path(), "summary")
}

fn twice_on_empty_machines(workflow: &str, fill: &str) {
    let remote = tempfile::tempdir().unwrap();
    let script = format!(
        "{fill}; git init; git add --all; git -c user.name=test -c user.email=test@localhost commit --message First"
    );
    ends_with(0, program(remote.path(), "sh").env("OURS", repository()).args(["-ec", &script]));
    assert!(play(&repository().join(workflow), remote.path()).contains("Run 1 is the baseline itself"));
    assert!(play(&repository().join(workflow), remote.path()).contains("run 2 with run 1"));
}

#[test]
#[ignore = "needs git, just, and Python with PyYAML"]
fn our_own_workflow_keeps_its_history_between_machines() {
    let study = "subjects.development = ['bundled:commons-csv']\n[[runs]]\nmethods = ['cost']";
    let fill = format!("cp \"$OURS/justfile\" .; mkdir experiments; echo \"{study}\" > experiments/scheduled.toml");
    twice_on_empty_machines(".github/workflows/benchmark.yml", &fill);
}

#[test]
#[ignore = "needs a JDK, Maven, git, and Python with PyYAML"]
fn the_workflow_for_users_collects_runs_and_gates_their_project() {
    let fill = "cp -R \"$OURS/tests/fixtures/till/.\" \"$OURS/docs/own-project/firstfail.toml\" .";
    twice_on_empty_machines("docs/own-project/benchmark.yml", fill);
}

#[test]
#[ignore = "needs Python 3.11 with jsonschema"]
fn the_schema_accepts_our_studies_and_refuses_a_misspelt_key() {
    let script = "import glob, json, jsonschema, tomllib
check = jsonschema.Draft7Validator(json.load(open('docs/study.schema.json')))
studies = [tomllib.loads(text) for path in glob.glob('experiments/*.toml') if '[[runs]]' in (text := open(path).read())]
for study in studies: check.validate(study)
print(len(studies) > 4, check.is_valid({'seed': [1]}), check.is_valid({'runs': [{'methods': [], 'settings': ['blnd']}]}))";
    assert_eq!(python(script, &[]).trim(), "True False False");
}

#[test]
fn runs_that_are_scored_by_other_rules_fail_the_gate_until_one_is_accepted() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    let run = |out: &str, keys: &str| {
        let study =
            "datasets = ['reverted']\nsubjects.development = ['bundled:commons-cli']\nruns = [{ methods = ['cost'] }]";
        write(folder, "study.toml", &format!("seeds = [1]\n{study}\n{keys}"));
        succeeds(folder, &["run", "study.toml", "--state", "state", "--out", out]);
    };
    run("old", "");
    // An episode of `reverted` has one fault, so no score moves.
    run("new", "faults = 'one-for-all'");
    for gate in [&["gate", "--no-speed", "old", "new"][..], &["gate", "--no-speed", "--state", "state"]] {
        fails(folder, gate, "was \"recorded\", and is \"one-for-all\", so the scores cannot be compared");
        succeeds(folder, &[gate, &["--accept"]].concat());
        succeeds(folder, gate);
    }
    fails(folder, &["gate", "--no-speed", "old", "old"], "was \"one-for-all\", and is \"recorded\"");

    run("new", "faults = 'one-for-all'\nbudget_percent = 50");
    succeeds(folder, &["gate", "--no-speed", "--state", "state"]);
    fails(folder, &["gate", "--no-speed", "--state", "state", "--metric", "napfd"], "was 20, and is 50");
}
