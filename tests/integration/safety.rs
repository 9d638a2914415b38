//! `test` and `heal` leave the repository and the machine as they found them.

use std::os::unix::fs::PermissionsExt;
use std::process::Stdio;

use crate::common::checkout::{BY_RULES, Checkout, POLLUTED, PYTEST, assert_says, said};
use crate::common::{is_running, wait_until, write};

const LEAVES_PROCESSES: &str = r#"import os, subprocess, time

def test_starts_servers():
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    servers = [subprocess.Popen(["sleep", "300"], start_new_session=own, **quiet) for own in (False, True)]
    with open(os.environ["TRACE"], "a") as trace:
        print(os.getpid(), *(server.pid for server in servers), file=trace)
    time.sleep(int(os.environ.get("WAIT", "0")))
"#;
const SLOW_BUILD: &str = r#"fn main() {
    println!("cargo:rerun-if-env-changed=WAIT");
    if std::env::var("WAIT").is_ok() {
        std::fs::write(std::env::var("TRACE").unwrap(), std::process::id().to_string()).unwrap();
        std::thread::sleep(std::time::Duration::from_secs(300));
    }
}
"#;

#[test]
#[ignore = "needs git and pytest"]
fn heal_as_a_hook_leaves_the_commit_and_the_index_alone() {
    let project = Checkout::with(&[("test_a.py", POLLUTED), ("prices.txt", "1")]);
    project.commit_notes();
    let hook = project.root().join(".git/hooks/pre-commit");
    write(&project.root(), ".git/hooks/pre-commit", &format!("#!/bin/sh\nexec firstfail heal {BY_RULES}\n"));
    std::fs::set_permissions(hook, std::fs::Permissions::from_mode(0o755)).unwrap();
    project.git("worktree add -q ../linked");
    for folder in [".", "../linked"] {
        let git = |line: &str| project.git(&format!("-C {folder} {line}"));
        let parent = git("rev-parse HEAD");
        write(&project.root().join(folder), "prices.txt", "2");
        assert_says(&said(0, project.program("git").args(["-C", folder, "commit", "-am", "dearer"])), "1 healed");
        assert_eq!(git("rev-parse HEAD~1"), parent);
        assert_eq!(git("diff --name-only HEAD~1 HEAD"), "prices.txt\n");
        assert_eq!(git("status --short --branch").lines().count(), 1);
        assert!(git("symbolic-ref HEAD").starts_with("refs/heads/"));
    }
    assert_eq!(project.git("worktree list").lines().count(), 2);
}

#[test]
#[ignore = "needs git and pytest"]
fn what_is_staged_and_what_is_not_stay_so() {
    let project = Checkout::with(&[("test_a.py", POLLUTED), ("prices.txt", "1")]);
    write(&project.root(), "prices.txt", "2");
    project.git("add prices.txt");
    write(&project.root(), "prices.txt", "3");
    let own_files =
        || ["HEAD", "index", "config"].map(|name| std::fs::read(project.root().join(".git").join(name)).unwrap());
    let before = own_files();
    project.test(1, &format!("--method original {PYTEST}"));
    project.heal(0, BY_RULES);
    assert!(own_files() == before);
    assert_eq!(project.git("status --short"), "MM prices.txt\n");
}

#[test]
#[ignore = "needs git, pytest and Linux"]
fn what_a_test_leaves_running_ends_with_the_run() {
    for line in [format!("test {PYTEST}"), format!("heal {BY_RULES}")] {
        let project = Checkout::with(&[("test_a.py", LEAVES_PROCESSES)]);
        said(0, &mut project.command(&line));
        assert_eq!(project.trace().len(), 3);
        wait_until(|| !project.trace().iter().any(|process| is_running(process)));
    }
}

#[test]
#[ignore = "needs git, pytest and Linux"]
fn nothing_outlives_a_run_that_is_killed() {
    for line in [format!("test {PYTEST}"), format!("heal {BY_RULES}")] {
        let project = Checkout::with(&[("test_a.py", LEAVES_PROCESSES)]);
        let mut command = project.command(&line);
        let mut run = command.env("WAIT", "300").stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        wait_until(|| project.trace().len() == 3);
        assert!(project.trace().iter().all(|process| is_running(process)));
        run.kill().unwrap();
        run.wait().unwrap();
        wait_until(|| !project.trace().iter().any(|process| is_running(process)));
    }
}

#[test]
#[ignore = "needs git, cargo-nextest and Linux"]
fn a_budget_that_ends_in_the_build_is_an_error_and_leaves_nothing_running() {
    let project = Checkout::of("nextest-crate");
    write(&project.root(), "build.rs", SLOW_BUILD);
    // With the script compiled, the next build reaches it at once.
    said(0, project.program("cargo").args(["nextest", "run", "--no-run"]));
    let text = said(2, project.command("test --budget 5s -- cargo nextest run").env("WAIT", "1"));
    assert_says(&text, "before any test had run");
    let script = &project.trace()[0];
    wait_until(|| !is_running(script));
}
