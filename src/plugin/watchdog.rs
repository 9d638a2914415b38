//! Ends a program and all that it started, even when firstfail itself is killed.

use std::path::Path;
use std::process::{Child, Command, Stdio};

use anyhow::{Context, Result};

const MARK: &str = "FIRSTFAIL_SCRATCH";

/// Its input closes when we drop it or die. It leads the program's process group; where there is a /proc, the mark in
/// their environment also finds processes that left the group.
const SCRIPT: &str = r#"
trap '' HUP INT TERM
read -r _
for file in $(grep -lsxzF -e "$1=$2" /proc/[0-9]*/environ); do
    process=${file#/proc/}
    kill -9 "${process%/environ}"
done
rm -rf -- "$2"
kill -9 0
"#;

pub struct Watchdog {
    shell: Child,
    scratch: tempfile::TempDir,
}

impl Watchdog {
    pub fn start() -> Result<Self> {
        let scratch = crate::files::temporary_folder()?;
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", SCRIPT, "watchdog", MARK]).arg(scratch.path()).env("PATH", "/usr/bin:/bin");
        join_group(shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()), 0);
        let shell =
            shell.spawn().context("cannot start /bin/sh, which a study with a program needs; on Windows, use WSL")?;
        Ok(Self { shell, scratch })
    }

    /// Removed when the program ends.
    pub fn scratch(&self) -> &Path {
        self.scratch.path()
    }

    pub fn watch(&self, command: &mut Command) {
        join_group(command.env(MARK, self.scratch()), self.shell.id());
    }

    pub fn end_all(&mut self) {
        // Waiting closes its input.
        let _ = self.shell.wait();
    }
}

impl Drop for Watchdog {
    fn drop(&mut self) {
        self.end_all();
    }
}

#[cfg(unix)]
fn join_group(command: &mut Command, leader: u32) {
    std::os::unix::process::CommandExt::process_group(command, leader.cast_signed());
}

#[cfg(not(unix))]
fn join_group(_: &mut Command, _: u32) {}
