//! Ends a program and all that it started, even when firstfail itself is killed.

use std::path::Path;
use std::process::{Child, Command, Stdio};

use anyhow::{Context, Result};

const MARKER_VARIABLE: &str = "FIRSTFAIL_SCRATCH";

/// Parts of the command lines of servers that build tools start once, and share among all of a user's builds.
pub(super) const BUILD_DAEMONS: [&str; 4] =
    ["GradleDaemon", "Gradle Worker Daemon", "KotlinCompileDaemon", "bin/sccache"];

/// The watchdog's shell waits for its input to close, which happens when we drop it or die. Then it kills its process
/// group, which a program may have joined. Where there is a /proc, it first kills every process that has our marker in
/// its environment, in up to three rounds, since those may start others meanwhile.
const SCRIPT: &str = r#"
trap '' HUP INT TERM
session() { sed 's/.*) //' "$1/stat" | cut -d ' ' -f 4; }
read -r _
for signal in TERM KILL KILL; do
    found=
    for file in $(grep -lsxzF -e "$1=$2" /proc/[0-9]*/environ); do
        folder=${file%/environ}
        [ -z "$4" ] || [ "$(session "$folder")" = "$(session /proc/$$)" ] || continue
        grep -qszE -e "$3" "$folder/cmdline" || { found=1; kill -s "$signal" "${folder#/proc/}"; }
    done
    [ -n "$found" ] || break
    sleep 0.1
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
        Self::new(false)
    }

    /// For a command that may restart a service of the user's. That stays if it has detached into a session of its own.
    pub fn sparing_services() -> Result<Self> {
        Self::new(true)
    }

    fn new(spares_services: bool) -> Result<Self> {
        let scratch = crate::support::files::temporary_folder()?;
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", SCRIPT, "watchdog", MARKER_VARIABLE]).arg(scratch.path()).arg(BUILD_DAEMONS.join("|"));
        shell.args(spares_services.then_some("spare"));
        // Under another firstfail, that one's watchdog must not end this one before it has done its work.
        shell.env("PATH", "/usr/bin:/bin").env_remove(MARKER_VARIABLE);
        join_group(shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()), 0);
        let shell = shell
            .spawn()
            .context("cannot start /bin/sh, which supervises the programs that firstfail runs; on Windows, use WSL")?;
        Ok(Self { shell, scratch })
    }

    /// Removed when the program ends.
    pub fn scratch(&self) -> &Path {
        self.scratch.path()
    }

    pub fn watch(&self, command: &mut Command) {
        join_group(self.mark(command), self.shell.id());
    }

    /// For a command that must stay in our process group, to share the terminal.
    pub(super) fn mark<'c>(&self, command: &'c mut Command) -> &'c mut Command {
        command.env(MARKER_VARIABLE, self.scratch())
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
