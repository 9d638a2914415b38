//! `--executor slurm` on a real Slurm, which `.ci/with-slurm` starts.

use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::common::*;
use tempfile::TempDir;

const RUN: [&str; 8] = ["run", "study.toml", "--out", "run", "--executor", "slurm", "--jobs", "3"];

/// A study with a program that first does `act`, and its scores from a local run without that.
/// The one node is for one test at a time.
fn study(act: &str) -> (MutexGuard<'static, ()>, TempDir, PathBuf, Vec<Vec<String>>) {
    static NODE: Mutex<()> = Mutex::new(());
    let (node, top) = (NODE.lock().unwrap_or_else(PoisonError::into_inner), tempfile::tempdir().unwrap());
    let folder = top.path().join("it's 100%a $study");
    write(&folder, "study.toml", &format!("{SMALL_STUDY}{SHELL_ENTRY}"));
    write(&folder, "mine.sh", &shell_program(&format!("[ -z \"$SLURM_JOB_ID\" ] || {{ {act}; }}")));
    succeeds(&folder, &["run", "study.toml", "--out", "local", "--no-cache"]);
    let expected = untimed(&folder, "local");
    (node, top, folder, expected)
}

fn queued(folder: &Path) -> usize {
    let listed = ends_with(0, Command::new("squeue").args(["--noheader", "--array", "--format=%Z"]));
    listed.lines().filter(|line| Path::new(line) == folder).count()
}

fn start(folder: &Path) -> Child {
    let run = firstfail(folder, &RUN).stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    wait_until(|| folder.join("waiting").exists());
    run
}

fn messages(run: Child, status: i32) -> String {
    let output = run.wait_with_output().unwrap();
    let messages = String::from_utf8(output.stderr).unwrap();
    assert_eq!(output.status.code(), Some(status), "{messages}");
    messages
}

const WAIT: &str = "echo $SLURM_ARRAY_JOB_ID >> waiting; until [ -e go ]; do sleep 0.1; done";

#[test]
#[ignore = "needs Slurm"]
fn a_lost_task_is_tried_again_and_the_scores_are_those_of_a_local_run() {
    let (_node, _top, folder, expected) = study("touch waiting; mkdir once && kill -9 $PPID");
    assert!(messages(start(&folder), 0).contains("Slurm lost 1 of the tasks"));
    assert!(untimed(&folder, "run") == expected);
    assert!(succeeds(&folder, &["run", "study.toml", "--dry-run"]).starts_with("Nothing would run"));
}

#[test]
#[ignore = "needs Slurm"]
fn a_task_that_is_always_lost_ends_the_run_with_its_log() {
    let (_node, _top, folder, _) = study("kill -9 $PPID");
    refuses(&folder, &RUN, ".log ends with: ");
    refuses(&folder, &[&RUN[..], &["--sbatch=--partition=absent"]].concat(), "invalid partition");
}

#[test]
#[ignore = "needs Slurm"]
fn ctrl_c_cancels_the_jobs_and_a_rerun_goes_on() {
    let (_node, _top, folder, expected) = study(WAIT);
    let run = start(&folder);
    assert!(queued(&folder) > 0);
    signal("INT", run.id());
    assert!(messages(run, 2).contains("the jobs are cancelled"));
    wait_until(|| queued(&folder) == 0);
    write(&folder, "go", "");
    succeeds(&folder, &RUN);
    assert!(untimed(&folder, "run") == expected && read(&folder, "run/report.md").contains("from the cache"));
}

#[test]
#[ignore = "needs Slurm"]
fn after_kill_9_a_rerun_takes_over_the_jobs_in_the_queue() {
    let (_node, _top, folder, expected) = study(WAIT);
    let mut first = start(&folder);
    first.kill().and_then(|()| first.wait()).unwrap();
    let mut second = start(&folder);
    let mut lines = std::io::BufRead::lines(std::io::BufReader::new(second.stderr.take().unwrap())).map(Result::unwrap);
    assert!(lines.any(|line| line.contains("that an earlier run left")));
    write(&folder, "go", "");
    assert!(!lines.any(|line| line.contains("Submitted")) && second.wait().unwrap().success());
    assert!(untimed(&folder, "run") == expected);
}

#[test]
#[ignore = "needs Slurm"]
fn the_users_filters_hide_no_job_and_a_whole_node_gives_all_its_threads() {
    let (_node, _top, folder, expected) = study("ps -ww -o args= -p $PPID > task; echo $SLURM_CPUS_ON_NODE > cpus");
    let mut run = firstfail(&folder, &[&RUN[..], &["--sbatch=--exclusive"]].concat());
    let output = run.env("SQUEUE_ACCOUNT", "another").env("SCANCEL_INTERACTIVE", "true").output().unwrap();
    let messages = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.success() && messages.matches("Submitted").count() == 1, "{messages}");
    assert!(untimed(&folder, "run") == expected);
    assert!(read(&folder, "task").contains(&format!("--threads {} ", read(&folder, "cpus").trim())));
}
