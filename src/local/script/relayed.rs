//! One start of a runner that a script has made, and that has been handed over to firstfail.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};
use std::time::{Duration, SystemTime};

use anyhow::Result;
use itertools::Itertools;

use super::request::Request;
use super::tally::Tally;
use crate::local::healing;
use crate::local::options::Options;
use crate::local::summary::printable;
use crate::local::supervisor::Supervisor;
use crate::local::test_run::{Ending, TestRun};
use crate::runners::status::{CommandExit, RunStatus, StopReason};
use crate::runners::{CommandLine, Events, Interception, Outcome, command_of};
use crate::support::files;
use crate::support::process::Interruption;

const FAILED: i32 = 1;
const ERROR: i32 = 2;
/// The second is nextest's.
const STATUSES_FOR_FAILED_TESTS: [i32; 2] = [1, 100];

/// Returns the status that the script is to see. `folder` is that of the firstfail which runs the script.
pub fn run(folder: &Path, command: &[OsString]) -> Result<i32> {
    let variables = Interception(folder).variables_to_restore()?;
    if !variables.is_empty() {
        return start_again_with(variables);
    }
    let (request, interruption) = (Request::read(folder)?, Interruption::catch()?);
    let supervisor = Supervisor { is_in_script: true, ..Supervisor::new(&interruption) };
    let line = CommandLine::parse(command).and_then(|line| match request {
        Request::Heal(_) => line.runner.check_healable(line.launcher(), line.arguments()).map(|()| line),
        Request::Test { .. } => Ok(line),
    });
    let code = match (request, line) {
        (_, Err(problem)) => {
            eprintln!("warning: this part of the command runs as it is: {problem:#}");
            Ok(code_of(supervisor.run(command_of(command))?))
        }
        (Request::Test { options, started }, Ok(line)) => {
            test(Options { command: command.into(), ..options }, started, line, supervisor, folder)
        }
        (Request::Heal(options), Ok(line)) => heal(options, line, &interruption, folder),
    };
    // The script may ignore our status.
    code.inspect_err(|problem| drop(Tally::update(folder, |tally| tally.problem = Some(format!("{problem:#}")))))
}

/// The runner and its tests get the environment that the script gave them. So a runner that a test starts is left alone.
fn start_again_with(variables: Vec<(&str, Option<OsString>)>) -> Result<i32> {
    let mut command = Command::new(std::env::current_exe()?);
    command.args(std::env::args_os().skip(1));
    for (name, value) in variables {
        match value {
            Some(value) => command.env(name, value),
            None => command.env_remove(name),
        };
    }
    #[cfg(unix)]
    return Err(std::os::unix::process::CommandExt::exec(&mut command).into());
    #[cfg(not(unix))]
    Ok(code_of(command.status()?))
}

fn code_of(status: ExitStatus) -> i32 {
    status.code().unwrap_or(ERROR)
}

fn test(
    mut options: Options,
    started: SystemTime,
    line: CommandLine,
    supervisor: Supervisor,
    folder: &Path,
) -> Result<i32> {
    let earlier = Tally::update(folder, |tally| tally.starts += 1)?;
    if options.fail_fast && earlier.has_failed {
        eprintln!("firstfail: a test has failed, so {} is not started again", line.runner.name());
        return Ok(FAILED);
    }
    let spent = started.elapsed().unwrap_or(Duration::ZERO);
    options.budget = options.budget.map(|budget| budget.saturating_sub(spent));
    let (run, mut status) = match (TestRun { options: &options, supervisor }).run(line)? {
        Ending::Ordered(run, status) => (run, status),
        Ending::Unordered(status) => {
            if STATUSES_FOR_FAILED_TESTS.contains(&code_of(status)) {
                Tally::update(folder, |tally| tally.add_failure(None))?;
            }
            return Ok(code_of(status));
        }
    };
    let (events, was_stopped) = (&run.events, run.stop == Some(StopReason::Budget));
    // Whether any test ran under the budget is asked of the whole script.
    status.problem.take_if(|_| was_stopped && run.exit == CommandExit::Success && !events.has_error_outside_tests);
    let tally = add_to_tally(folder, events, &status, was_stopped, |_| false)?;
    // A script that runs its failed tests again must not take a spent budget for their passing.
    Ok(if was_stopped && !tally.failing.is_empty() { FAILED } else { code_for(&status, run.exit_code) })
}

fn code_for(status: &RunStatus, runners_code: Option<i32>) -> i32 {
    match status.passes() {
        Ok(true) => 0,
        Ok(false) => FAILED,
        Err(problem) => {
            eprintln!("firstfail: {problem}");
            runners_code.filter(|&code| code != 0).unwrap_or(ERROR)
        }
    }
}

fn heal(mut options: healing::Options, line: CommandLine, interruption: &Interruption, folder: &Path) -> Result<i32> {
    let earlier = Tally::update(folder, |tally| tally.starts += 1)?.starts_with_tests;
    for path in [&mut options.report, &mut options.junit].into_iter().flatten().filter(|_| earlier > 0) {
        *path = numbered(path, earlier + 1);
    }
    let healed = healing::run(&options, line, interruption)?;
    eprintln!("{}", healed.summary.trim_end());
    add_to_tally(folder, &healed.events, &healed.status, false, |id| healed.healed.iter().any(|own| own == id))?;
    Ok(code_for(&healed.status, None))
}

/// `report.json` becomes `report-2.json`.
fn numbered(path: &Path, number: usize) -> PathBuf {
    let mut name = path.file_stem().unwrap_or_default().to_owned();
    name.push(format!("-{number}"));
    path.extension().into_iter().for_each(|extension| name.extend([".".as_ref(), extension]));
    path.with_file_name(name)
}

fn add_to_tally(
    folder: &Path,
    events: &Events,
    status: &RunStatus,
    was_stopped: bool,
    is_healed: impl Fn(&str) -> bool,
) -> Result<Tally> {
    let environment = digest_of_environment();
    Tally::update(folder, |tally| {
        for test in events.results.iter().filter(|test| test.outcome == Outcome::Passed) {
            if tally.failing.remove(&Some((test.id.clone(), environment.clone()))) {
                eprintln!("firstfail: {} has passed in a rerun, so its failure no longer counts", printable(&test.id));
            }
        }
        let failed = events.failures().filter(|test| !is_healed(&test.id)).collect_vec();
        failed.iter().for_each(|test| tally.add_failure(Some((test.id.clone(), environment.clone()))));
        if status.has_failed_test && failed.is_empty() {
            tally.add_failure(None);
        }
        tally.starts_with_tests += usize::from(events.has_run_a_test());
        tally.was_stopped |= was_stopped;
        // A script may expect an error of a start without tests, such as pytest's for an empty selection.
        let had_tests = !events.planned.is_empty() || events.has_error_outside_tests;
        if had_tests && !status.has_failed_test && tally.problem.is_none() {
            tally.problem.clone_from(&status.problem);
        }
    })
}

/// Tells a rerun from a run with another database or another Python. A shell sets `_` to each command's path.
fn digest_of_environment() -> String {
    let variables = std::env::vars_os().filter(|(name, _)| name != "_").sorted().collect_vec();
    let program = std::env::args_os().skip_while(|word| word != "--").nth(1);
    files::sha256(format!("{variables:?} {program:?}").as_bytes())
}
