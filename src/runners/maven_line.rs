//! The words of a Maven command, changed so that it runs some tests again.

use std::ffi::{OsStr, OsString};
use std::process::Command;

use anyhow::{Result, bail};
use itertools::Itertools;

use super::Launch;

/// Options whose value is the next word.
const WITH_VALUE: &str =
    "-f --file -s --settings -gs -P --activate-profiles -pl --projects -rf -T --threads -D --define -l -t";

fn goals(words: &[OsString]) -> impl Iterator<Item = &str> {
    let is_value = |at: usize| at > 0 && WITH_VALUE.split(' ').any(|flag| words[at - 1] == flag);
    let plain = words.iter().enumerate().filter(move |word| !is_value(word.0)).filter_map(|word| word.1.to_str());
    plain.filter(|word| !word.starts_with('-'))
}

/// Maven goes on after a failure, and runs many times, so it must publish nothing.
pub(super) fn check(launch: &Launch) -> Result<()> {
    let is_safe = |goal: &&str| {
        "clean compile test-compile test package integration-test verify".split(' ').contains(goal)
            || ["surefire:", "failsafe:", "jacoco:"].iter().any(|plugin| goal.starts_with(plugin))
    };
    match goals(&launch.words[launch.named_at + 1..]).find(|goal| !is_safe(goal)) {
        Some(goal) => {
            bail!("healing would run `{goal}` though tests failed; heal `mvn test` or `mvn verify`, and run that after")
        }
        None => Ok(()),
    }
}

fn is_integration(test: &str) -> bool {
    let class = test.split(['#', '$']).next().and_then(|class| class.rsplit('.').next()).unwrap_or_default();
    class.starts_with("IT") || class.ends_with("IT") || class.ends_with("ITCase")
}

/// The options that run these tests alone. JUnit 4 names a parameterized test's cases apart from it.
pub fn selecting(words: &[OsString], tests: &[&str], with_cases: bool) -> Vec<String> {
    let has_failsafe =
        goals(words).any(|goal| ["verify", "integration-test"].contains(&goal) || goal.starts_with("failsafe:"));
    let named = |method: &str| if with_cases { format!("{method}+{method}[*]") } else { method.into() };
    let list = |of_failsafe: bool| {
        let own = tests.iter().filter(|test| (has_failsafe && is_integration(test)) == of_failsafe);
        let classes = own.map(|test| test.split_once('#').unwrap_or((test, "*"))).into_group_map().into_iter().sorted();
        let list =
            classes.map(|(class, methods)| format!("{class}#{}", methods.into_iter().map(named).join("+"))).join(",");
        if list.is_empty() { "NoSuchTest".into() } else { list }
    };
    let mut options = vec![format!("-Dtest={}", list(false))];
    options.extend(has_failsafe.then(|| format!("-Dit.test={}", list(true))));
    options
}

/// For modules that hold none of the tests.
pub const MAY_BE_EMPTY: [&str; 3] =
    ["-Dsurefire.failIfNoSpecifiedTests=false", "-Dfailsafe.failIfNoSpecifiedTests=false", "-DfailIfNoTests=false"];

/// Without what a second run must not repeat.
pub fn repeatable(words: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Vec<OsString> {
    let is_dropped = |word: &str| word == "clean" || word.starts_with("-Dtest=") || word.starts_with("-Dit.test=");
    words
        .into_iter()
        .map(|word| word.as_ref().to_owned())
        .filter(|word| !word.to_str().is_some_and(is_dropped))
        .collect()
}

pub(super) fn for_healing(launch: &Launch, usual: &Command, only: Option<&[&str]>) -> Command {
    let mut command = Command::new(usual.get_program());
    command.envs(usual.get_envs().filter_map(|(name, value)| Some((name, value?))));
    match only {
        Some(tests) => {
            command.args(repeatable(usual.get_args())).args(selecting(launch.words, tests, true)).args(MAY_BE_EMPTY)
        }
        None => command.args(usual.get_args()),
    };
    command.args(["-Dmaven.test.failure.ignore=true", "-Dsurefire.rerunFailingTestsCount=0"]);
    command.arg("-Dsurefire.skipAfterFailureCount=0");
    if launch.path("attempt").exists() {
        // The first run's reports stay.
        command.args(["-DdisableXmlReport=true", "-Dsurefire.useFile=false"]);
    }
    command.args(launch.path("more-time").exists().then_some("-Djunit.jupiter.execution.timeout.mode=disabled"));
    command
}

#[cfg(test)]
mod tests {
    use super::*;

    fn words(line: &str) -> Vec<OsString> {
        line.split(' ').map(OsString::from).collect()
    }

    #[test]
    fn a_command_that_publishes_is_refused() {
        let is_safe = |line| check(&Launch::new(&words(line), ".".as_ref(), ".".as_ref(), false).unwrap()).is_ok();
        assert!(is_safe("./mvnw -q -pl deploy -P release clean verify"));
        assert!(!is_safe("mvn -B deploy") && !is_safe("mvn test release:perform") && !is_safe("mvn install"));
    }

    #[test]
    fn integration_tests_go_to_failsafe_only_where_it_runs() {
        let tests = ["p.BTest#b", "p.ShopIT#c", "p.BTest#a"];
        assert_eq!(selecting(&words("test"), &tests, false), ["-Dtest=p.BTest#b+a,p.ShopIT#c"]);
        assert_eq!(selecting(&words("verify"), &tests, false), ["-Dtest=p.BTest#b+a", "-Dit.test=p.ShopIT#c"]);
    }
}
