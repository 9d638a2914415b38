//! Finds the runner in the user's command.
//!
//! A runner's name may also be a target of `make`, or an argument of `tox` or `docker`. So a command is accepted
//! only if every program before that name is known to start the runner on this machine, and to pass on its arguments
//! and environment. Any other command is a script, whose runners `interception.rs` reaches.

use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use itertools::Itertools;

use super::launch::Launch;
use super::registry::RUNNERS;
use super::runner::Runner;

/// These choose an environment by the folder that they start in, and may install the project into it.
const ENVIRONMENT_MANAGERS: &str = "uv uvx poetry pipenv pdm hatch rye pixi pipx conda mamba micromamba";
const OTHER_LAUNCHERS: &str = "cargo cargo-nextest miri rustup stable nightly coverage env nice ionice nohup stdbuf taskset time timeout \
    xvfb-run dbus-run-session sh bash run tool";
/// The launchers' options whose value is the next word.
const OPTIONS_WITH_VALUE: &str = "--with --with-editable --with-requirements --from --spec --group --no-group \
    --only-group --extra --package --python --project --env-file --environment --name --prefix --source --rcfile \
    --data-file --include --omit --context --concurrency --signal --server-args -e -n -p -s -u -W -X";

/// A command that names its runner.
#[derive(Clone)]
pub struct CommandLine {
    pub runner: &'static dyn Runner,
    pub words: Vec<OsString>,
    /// The position of the word that names the runner.
    pub runner_position: usize,
}

/// The first word is the program.
pub fn command_of(words: &[OsString]) -> Command {
    let mut command = Command::new(&words[0]);
    command.args(&words[1..]);
    command
}

/// The word without its folder or extension, since a program may be given by its path.
fn program_name(word: &OsStr) -> &str {
    let name = word.to_str().and_then(|word| word.rsplit(['/', '\\']).next()).unwrap_or_default();
    [".exe", ".cmd", ".bat"].iter().find_map(|extension| name.strip_suffix(extension)).unwrap_or(name)
}

fn is_listed(list: &str, word: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}

fn is_python(name: &str) -> bool {
    ["python", "pypy", "py"]
        .contains(&name.trim_end_matches('t').trim_end_matches(|c: char| c.is_ascii_digit() || c == '.'))
}

/// Whether the word is a known launcher, or an argument of one: an option, a variable, a toolchain or a number.
fn belongs_to_launcher(word: &OsStr) -> bool {
    let (text, name) = (word.to_string_lossy(), program_name(word));
    let is_argument = text.starts_with(|c: char| c.is_ascii_digit() || "-+".contains(c)) || text.contains('=');
    is_argument || is_python(name) || is_listed(ENVIRONMENT_MANAGERS, name) || is_listed(OTHER_LAUNCHERS, name)
}

impl CommandLine {
    pub fn parse(words: &[OsString]) -> Result<Self> {
        let runner_of =
            |word: &OsStr| RUNNERS.iter().copied().find(|runner| runner.programs().contains(&program_name(word)));
        // In `uv run --with pytest pytest`, the first names a package. Python's and coverage's flags have no value.
        let is_value = |index: usize| {
            let is_program = || {
                runner_of(&words[index]).is_some() && !words[index + 1..].iter().any(|later| runner_of(later).is_some())
            };
            index > 0
                && words[index - 1].to_str().is_some_and(|flag| is_listed(OPTIONS_WITH_VALUE, flag))
                && !is_program()
        };
        let mut others = (0..words.len()).filter(|&index| !is_value(index));
        let (runner_position, runner) =
            others.clone().find_map(|index| Some((index, runner_of(&words[index])?))).with_context(|| {
                let programs = RUNNERS.iter().map(|runner| runner.programs()[0]).join(", ");
                format!("the command names none of {programs}")
            })?;
        let unknown = others
            .find(|&index| index < runner_position && (!belongs_to_launcher(&words[index]) || words[index] == "-c"));
        ensure!(
            unknown.is_none(),
            "`{}` is not known to pass its arguments and environment on to {}",
            words[unknown.unwrap_or_default()].display(),
            runner.name()
        );
        Ok(Self { runner, words: words.to_vec(), runner_position })
    }

    /// The words up to and including the runner's name.
    pub fn launcher(&self) -> &[OsString] {
        &self.words[..=self.runner_position]
    }

    pub fn arguments(&self) -> &[OsString] {
        &self.words[self.runner_position + 1..]
    }

    pub fn with_arguments(&self, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        let arguments = arguments.into_iter().map(|word| word.as_ref().to_owned());
        Self { words: self.launcher().iter().cloned().chain(arguments).collect(), ..*self }
    }

    pub fn to_command(&self) -> Command {
        command_of(&self.words)
    }

    /// Makes the shared folder for one start of this command.
    pub fn launch(&self, root: &Path, state_folder: &Path) -> Result<Launch> {
        Launch::new(self.launcher(), self.arguments(), root, state_folder)
    }

    pub fn has_environment_manager(&self) -> bool {
        self.launcher().iter().any(|word| is_listed(ENVIRONMENT_MANAGERS, program_name(word)))
    }

    /// Inserts a change of folder between the environment manager and the runner.
    pub fn with_runner_in(&self, folder: &OsStr) -> Self {
        let starts_python = |index: &usize| {
            let name = program_name(&self.words[*index]);
            let is_value = self.words[index - 1].to_str().is_some_and(|flag| is_listed(OPTIONS_WITH_VALUE, flag));
            !is_value && (is_python(name) || ["coverage", "-m"].contains(&name))
        };
        let manager = self.launcher().iter().position(|word| is_listed(ENVIRONMENT_MANAGERS, program_name(word)));
        let index =
            (manager.unwrap_or_default() + 1..self.runner_position).find(starts_python).unwrap_or(self.runner_position);
        let mut shell: Vec<OsString> = vec!["sh".into(), "-c".into(), r#"cd "$0" && exec "$@""#.into(), folder.into()];
        shell.extend((self.words[index] == "-m").then(|| "python".into()));
        let words = [&self.words[..index], &shell, &self.words[index..]].concat();
        Self { words, runner_position: self.runner_position + shell.len(), ..*self }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parsed(line: &str) -> Result<CommandLine> {
        CommandLine::parse(&line.split(' ').map(OsString::from).collect::<Vec<_>>())
    }

    #[test]
    fn a_runner_is_found_behind_launchers_and_behind_nothing_else() {
        for (line, runner_position) in [
            (".venv/bin/pytest -k tox", 0),
            ("python3.13t -X dev -u -m pytest", 5),
            ("uv run --with pytest --frozen pytest", 5),
            ("coverage run -p -m pytest", 4),
            ("env TZ=UTC timeout 5m xvfb-run -a ./mvnw test", 6),
            ("cargo +1.90 nextest run", 2),
        ] {
            assert_eq!(parsed(line).unwrap().runner_position, runner_position, "{line}");
        }
        for line in
            ["make pytest", "tox -- pytest", "uv run --frozen tox -e pytest", "docker run image pytest", "sh -c pytest"]
        {
            assert!(parsed(line).is_err(), "{line}");
        }
    }

    #[test]
    fn an_environment_manager_stays_in_the_users_folder() {
        let moved = |line| parsed(line).unwrap().with_runner_in("there".as_ref()).launcher().join(" ".as_ref());
        assert_eq!(moved("poetry run pytest -q"), r#"poetry run sh -c cd "$0" && exec "$@" there pytest"#);
        assert_eq!(moved("uv run -m pytest"), r#"uv run sh -c cd "$0" && exec "$@" there python -m pytest"#);
    }
}
