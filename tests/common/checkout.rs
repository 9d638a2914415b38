//! A git repository made of a fixture.

use std::path::PathBuf;
use std::process::Command;

use itertools::Itertools;

use super::{ends_with, firstfail, read, repository, write};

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

    pub fn root(&self) -> PathBuf {
        self.0.path().join("a project")
    }

    pub fn git(&self, arguments: &str) -> String {
        ends_with(0, Command::new("git").current_dir(self.root()).args(arguments.split(' ')))
    }

    pub fn commit(&self) {
        self.git("add -A");
        self.git("-c user.name=t -c user.email=t@example.org -c commit.gpgsign=false commit -qm step");
    }

    pub fn edit(&self, (file, old, new): (&str, &str, &str)) {
        let text = read(&self.root(), file);
        assert!(text.contains(old));
        write(&self.root(), file, &text.replace(old, new));
    }

    pub fn command(&self, line: &str) -> Command {
        let mut command = firstfail(&self.root(), &line.split_whitespace().collect_vec());
        command.env_remove("GITHUB_BASE_REF").env_remove("CARGO_TARGET_DIR").env("PYTHONDONTWRITEBYTECODE", "1");
        command
    }

    /// All that it printed.
    #[track_caller]
    pub fn test(&self, status: i32, line: &str) -> String {
        said(status, &mut self.command(&format!("test {line}")))
    }
}

#[track_caller]
pub fn said(status: i32, command: &mut Command) -> String {
    let output = command.output().unwrap();
    let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert_eq!(output.status.code(), Some(status), "{text}");
    text
}
