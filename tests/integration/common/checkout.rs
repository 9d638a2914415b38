//! A git repository made of a fixture, or of a few files.

use std::ffi::OsStr;
use std::path::PathBuf;
use std::process::Command;

use itertools::Itertools;
use serde_json::Value;

use super::{BINARY, ends_with, program, read, repository, write};

pub const PYTEST: &str = "-- python3 -m pytest -q";
pub const BY_RULES: &str = "--model rules -- python3 -m pytest -q";
/// A polluter, and then its victim.
pub const POLLUTED: &str = "S = []\n\ndef test_polluter():\n    S.append(1)\n\ndef test_victim():\n    assert not S\n";
pub const NO_PLUGINS: &str = "PYTEST_DISABLE_PLUGIN_AUTOLOAD";

/// How the variables start by which the job or the hook that runs these tests would steer them.
const OUTER_VARIABLES: [&str; 10] = [
    "BITBUCKET_",
    "BUILDKITE_",
    "CARGO_TARGET_DIR",
    "CHANGE_TARGET",
    "CI_",
    "FIRSTFAIL_API_KEY",
    "FIRSTFAIL_TEST_STATE",
    "GITHUB_",
    "GIT_",
    "SYSTEM_PULLREQUEST_",
];
const IGNORED: &str = "__pycache__\n.pytest_cache\n.coverage\n.gradle\n.venv\nbuild\ntarget\nreport.xml\n*.data\n";

pub struct Checkout(pub tempfile::TempDir);

impl Checkout {
    pub fn of(fixture: &str) -> Self {
        let checkout = Self(tempfile::tempdir().unwrap());
        ends_with(
            0,
            Command::new("cp").arg("-R").arg(repository().join("tests/fixtures").join(fixture)).arg(checkout.root()),
        );
        checkout.git("init -q -b main");
        checkout.commit();
        checkout
    }

    /// Each file by its name and its text.
    pub fn with(files: &[(&str, &str)]) -> Self {
        let checkout = Self(tempfile::tempdir().unwrap());
        write(&checkout.root(), ".gitignore", IGNORED);
        files.iter().for_each(|(name, text)| write(&checkout.root(), name, text));
        checkout.git("init -q -b main");
        checkout.commit();
        checkout
    }

    /// A Maven project of these JUnit 4 classes, each by its name and its source, with this configuration of Surefire.
    pub fn with_maven(configuration: &str, classes: &[(&str, &str)]) -> Self {
        let project = Self::of("junit4");
        project.edit(("pom.xml", "</configuration>", &format!("{configuration}</configuration>")));
        for (name, source) in classes {
            let imports = "import static org.junit.Assert.*;\nimport org.junit.Test;\n";
            write(&project.root(), &format!("src/test/java/{name}.java"), &format!("{imports}\n{source}\n"));
        }
        project.git("add -A");
        project.git("commit -q --amend -m first");
        project
    }

    /// With these options of `git clone`.
    pub fn cloned(&self, options: &str) -> Self {
        let (clone, address) = (Self(tempfile::tempdir().unwrap()), format!("file://{}", self.root().display()));
        ends_with(0, self.program("git").args(["clone", "-q"]).args(options.split(' ')).arg(address).arg(clone.root()));
        clone
    }

    pub fn root(&self) -> PathBuf {
        self.0.path().join("a project")
    }

    #[track_caller]
    pub fn git(&self, arguments: &str) -> String {
        ends_with(0, self.program("git").args(arguments.split(' ')))
    }

    pub fn commit(&self) {
        self.git("add -A");
        self.git("commit -qm step");
    }

    /// A change that no test notices, and that makes all before it old.
    pub fn commit_notes(&self) {
        write(&self.root(), "notes.txt", &self.git("rev-parse HEAD"));
        self.commit();
    }

    #[track_caller]
    pub fn edit(&self, (file, old, new): (&str, &str, &str)) {
        let text = read(&self.root(), file);
        assert!(text.contains(old));
        write(&self.root(), file, &text.replace(old, new));
    }

    /// Outside any CI job, and with none of the user's git settings. pytest starts sooner without its plug-ins.
    pub fn program(&self, name: impl AsRef<OsStr>) -> Command {
        let mut command = program(&self.root(), name);
        for (name, _) in std::env::vars_os() {
            if OUTER_VARIABLES.iter().any(|start| name.to_string_lossy().starts_with(start)) {
                command.env_remove(name);
            }
        }
        command.envs([("GIT_CONFIG_GLOBAL", "/dev/null"), ("GIT_CONFIG_NOSYSTEM", "1"), ("EMAIL", "t@example.org")]);
        command.envs([("GIT_AUTHOR_NAME", "t"), ("GIT_COMMITTER_NAME", "t")]);
        command.envs([("PYTHONDONTWRITEBYTECODE", "1"), (NO_PLUGINS, "1")]).env("TRACE", self.0.path().join("trace"));
        command
    }

    pub fn command(&self, line: &str) -> Command {
        let mut command = self.program(BINARY);
        command.args(line.split_whitespace());
        command
    }

    /// All that it printed.
    #[track_caller]
    pub fn test(&self, status: i32, line: &str) -> String {
        said(status, &mut self.command(&format!("test {line}")))
    }

    #[track_caller]
    pub fn heal(&self, status: i32, line: &str) -> String {
        said(status, &mut self.command(&format!("heal --report ../report.json {line}")))
    }

    /// Either command, with every plug-in of pytest that is installed.
    #[track_caller]
    pub fn with_plugins(&self, status: i32, line: &str) -> String {
        said(status, self.command(line).env_remove(NO_PLUGINS))
    }

    /// Of the last report of `heal`.
    pub fn entry(&self, id: &str) -> Value {
        let report: Value = serde_json::from_str(&read(&self.root(), "../report.json")).unwrap();
        report["tests"].as_array().unwrap().iter().find(|test| test["id"] == id).unwrap().clone()
    }

    /// The name and the reason of each test that a runner's own report has as skipped.
    pub fn skipped(&self, file: &str) -> Vec<(String, String)> {
        let text = read(&self.root(), file);
        let report = roxmltree::Document::parse(&text).unwrap();
        let skips = report.descendants().filter(|node| node.has_tag_name("skipped"));
        let name_and_reason =
            |skip: roxmltree::Node| Some((skip.parent()?.attribute("name")?.into(), skip.attribute("message")?.into()));
        skips.filter_map(name_and_reason).sorted().collect()
    }

    /// The names in a runner's own report, in the order in which they ran.
    pub fn reported(&self, file: &str) -> Vec<String> {
        let text = read(&self.root(), file);
        let report = roxmltree::Document::parse(&text).unwrap();
        let cases = report.descendants().filter(|node| node.has_tag_name("testcase"));
        cases
            .filter(|case| !case.children().any(|child| child.has_tag_name("skipped")))
            .sorted_by_key(|case| case.attribute("timestamp"))
            .filter_map(|case| case.attribute("name"))
            .map(String::from)
            .collect()
    }

    /// The trace since this was last called.
    pub fn take_trace(&self) -> Vec<String> {
        let trace = self.trace();
        write(self.0.path(), "trace", "");
        trace
    }

    /// The words that the project's tests wrote to the file `$TRACE`, from any copy of it.
    pub fn trace(&self) -> Vec<String> {
        let text = std::fs::read_to_string(self.0.path().join("trace")).unwrap_or_default();
        text.split_whitespace().map(String::from).collect()
    }
}

#[track_caller]
pub fn said(status: i32, command: &mut Command) -> String {
    let output = command.output().unwrap();
    let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert_eq!(output.status.code(), Some(status), "{text}");
    text
}

#[track_caller]
pub fn assert_says(text: &str, expected: &str) {
    assert!(text.contains(expected), "no `{expected}` in:\n{text}");
}
