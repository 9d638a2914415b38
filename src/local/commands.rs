//! Starts `test` or `heal` on the user's command, which names its runner or is a script.

use anyhow::Result;

use super::healing;
use super::options::Options;
use super::script::{Request, Script};
use super::supervisor::Supervisor;
use super::test_run::TestRun;
use super::watch;
use crate::runners::{CommandLine, command_of};
use crate::support::process::Interruption;

/// Runs `firstfail test`, and returns whether the run passes.
pub fn test(options: &Options) -> Result<bool> {
    let interruption = Interruption::catch()?;
    if options.watch {
        let repository = options.state.repository()?.readable()?;
        return watch::watch(&repository, &interruption, &|supervisor| test_once(options, supervisor));
    }
    test_once(options, Supervisor::new(&interruption))
}

fn test_once(options: &Options, supervisor: Supervisor) -> Result<bool> {
    let run = TestRun { options, supervisor };
    let as_script = || {
        let repository = options.state.repository()?.readable()?;
        Script::new(Request::of_test(options)?, options.users_command(), &repository)
    };
    match CommandLine::parse(&options.command) {
        Ok(line) => run.run(line)?.passes(),
        Err(_) => match as_script() {
            Ok(script) => script.run(supervisor),
            Err(problem) => run.run_unordered(&problem)?.passes(),
        },
    }
}

/// Runs `firstfail heal`. Returns the summary, and whether the run passes.
pub fn heal(options: &healing::Options) -> Result<(String, bool)> {
    let (interruption, repository) = (Interruption::catch()?, options.checked_repository()?);
    let Ok(line) = CommandLine::parse(&options.command) else {
        let script = Script::new(Request::of_heal(options)?, command_of(&options.command), &repository)?;
        return Ok((String::new(), script.run(Supervisor::new(&interruption))?));
    };
    let healing::HealedRun { summary, status, .. } = healing::run(options, line, &interruption)?;
    let passes = status.passes().inspect_err(|_| eprintln!("{}", summary.trim_end()))?;
    status.problem.iter().for_each(|problem| eprintln!("warning: {problem}"));
    Ok((summary, passes))
}
