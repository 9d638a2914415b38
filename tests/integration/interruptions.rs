//! Runs that are killed, short of space, or side by side end with the scores of an undisturbed one.

use std::path::Path;
use std::process::{Child, Command, Stdio};

use crate::common::*;
use tempfile::TempDir;

const RUN: [&str; 4] = ["run", "study.toml", "--out", "run"];

fn undisturbed() -> (TempDir, Vec<Vec<String>>) {
    let folder = tempfile::tempdir().unwrap();
    write(folder.path(), "study.toml", SMALL_STUDY);
    succeeds(folder.path(), &["run", "study.toml", "--out", "plain", "--no-cache"]);
    assert!(!folder.path().join("cache").exists());
    let scores = untimed(folder.path(), "plain");
    (folder, scores)
}

fn start(folder: &Path, arguments: &[&str]) -> Child {
    firstfail(folder, arguments).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap()
}

#[test]
fn a_run_that_is_stopped_at_each_stage_in_turn_goes_on_from_there() {
    let (folder, expected) = undisturbed();
    let folder = folder.path();
    let has_entry = |stage: &str| {
        let entries = folder.join("cache").join(stage).read_dir().into_iter().flatten().flatten();
        entries.map(|entry| entry.file_name()).any(|name| !name.to_string_lossy().contains('.'))
    };
    for (stage, name) in [("subjects", "KILL"), ("models", "INT"), ("scores", "KILL"), ("reports", "KILL")] {
        let mut run = start(folder, &RUN);
        wait_until(|| has_entry(stage));
        signal(name, run.id());
        run.wait().unwrap();
        assert!(
            stage != "models" || !succeeds(folder, &[&RUN[..], &["--dry-run"]].concat()).contains("train 3 models")
        );
    }
    succeeds(folder, &RUN);
    assert!(untimed(folder, "run") == expected);
    assert!(succeeds(folder, &[&RUN[..], &["--dry-run"]].concat()).starts_with("Nothing would run"));

    assert!(succeeds(folder, &["cache", "size"]).contains("| models       |       3 |"));
    assert!(succeeds(folder, &["cache", "clean", "--unused-days", "1"]).starts_with("Removed 0 entries"));
    succeeds(folder, &["cache", "clean"]);
    assert!(succeeds(folder, &[&RUN[..], &["--dry-run"]].concat()).contains("Would train 3 models, make 9 of 9"));
}

#[test]
fn a_run_whose_writes_fail_says_so_and_keeps_the_earlier_one() {
    let (folder, expected) = undisturbed();
    let folder = folder.path();
    let earlier = read(folder, "plain/scores.csv");
    // A limit on the size of files cuts writes short as a full disk does, and needs no root.
    for blocks in [0, 20, 100] {
        let script = format!("trap '' XFSZ; ulimit -f {blocks}; exec firstfail run study.toml --out plain");
        let output = program(folder, "sh").args(["-c", &script]).output().unwrap();
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.code() == Some(2) && message.contains("check the free space"), "{message}");
        assert!(read(folder, "plain/scores.csv") == earlier);
    }
    succeeds(folder, &["run", "study.toml", "--out", "plain"]);
    assert!(untimed(folder, "plain") == expected);
}

#[test]
fn runs_side_by_side_share_a_cache_a_folder_and_a_history() {
    let (folder, expected) = undisturbed();
    let runs = ["run", "run", "other"]
        .map(|out| start(folder.path(), &["run", "study.toml", "--out", out, "--state", "state"]));
    assert!(runs.map(|mut run| run.wait().unwrap().success()) == [true; 3]);
    assert!(untimed(folder.path(), "run") == expected && untimed(folder.path(), "other") == expected);
    succeeds(folder.path(), &["report", "run"]);
    assert!(succeeds(folder.path(), &["gate", "--state", "state"]).contains("run 3 with run 1"));
}

#[test]
fn two_studies_that_share_a_folder_keep_their_histories_apart() {
    let folder = tempfile::tempdir().unwrap();
    let (folder, studies) = (folder.path(), ["cost", "random"]);
    for name in studies {
        write(folder, name, &format!("subjects.development = ['bundled:commons-csv']\n[[runs]]\nmethods = ['{name}']"));
    }
    for round in 1..=5 {
        let runs = studies.map(|name| start(folder, &["run", name, "--out", "run", "--state", "state"]));
        assert!(runs.map(|mut run| run.wait().unwrap().success()) == [true; 2]);
        for name in studies {
            assert!(read(folder, &format!("state/{name}/runs/0000{round}/speed.csv")).contains(&format!(",{name},")));
        }
    }
}

#[test]
fn a_killed_run_leaves_no_process_of_a_program_and_none_of_its_tables() {
    for name in ["KILL", "INT"] {
        let folder = tempfile::tempdir().unwrap();
        let folder = folder.path();
        let escape = if cfg!(target_os = "linux") { "setsid" } else { "" };
        let hang =
            format!("sleep 600 & child=$!; {escape} sleep 600 & echo $$ $child $! $FIRSTFAIL_SCRATCH > started; wait");
        write(folder, "mine.sh", &shell_program(&hang));
        write(
            folder,
            "study.toml",
            &format!("seeds = [1]\nsubjects.development = ['bundled:commons-cli']\n{SHELL_ENTRY}"),
        );
        let mut run = start(folder, &RUN);
        wait_until(|| folder.join("started").exists() && read(folder, "started").ends_with('\n'));
        let started = read(folder, "started");
        let (processes, scratch) = started.trim().rsplit_once(' ').unwrap();
        let running = || {
            let states = Command::new("ps").args(["-o", "stat=", "-p", &processes.replace(' ', ",")]).output().unwrap();
            String::from_utf8(states.stdout).unwrap().lines().filter(|state| !state.trim().starts_with('Z')).count()
        };
        assert!(running() == 3 && Path::new(scratch).exists());
        signal(name, run.id());
        run.wait().unwrap();
        wait_until(|| running() == 0 && !Path::new(scratch).exists());
    }
}

#[test]
fn shards_with_caches_of_their_own_merge_into_a_run_that_verifies() {
    let (folder, expected) = undisturbed();
    let folder = folder.path();
    succeeds(folder, &["run", "study.toml", "--shard", "1/2", "--cache", "first", "--out", "shards/a"]);
    refuses(folder, &["merge", "shards", "--out", "run"], "missing shards: 2/2");
    refuses(folder, &["run", "study.toml", "--shard", "0/2"], "I from 1 to N");
    succeeds(folder, &["run", "study.toml", "--shard", "2/2", "--cache", "second", "--out", "shards/b"]);
    succeeds(folder, &["merge", "shards", "--out", "run"]);
    assert!(untimed(folder, "run") == expected);
    assert!(succeeds(folder, &["verify", "run"]).contains("The rerun matches"));
}
