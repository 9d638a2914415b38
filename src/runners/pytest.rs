//! pytest takes a plug-in from its command line.

use std::env;
use std::ffi::OsStr;
use std::process::Command;

use anyhow::{Result, ensure};

use super::Launch;
use crate::files;

const SOURCES: [(&str, &str); 4] = [
    ("firstfail_pytest.py", include_str!("firstfail_pytest.py")),
    ("firstfail_heal.py", include_str!("firstfail_heal.py")),
    ("firstfail_forks.py", include_str!("firstfail_forks.py")),
    ("firstfail_state.py", include_str!("firstfail_state.py")),
];

pub fn command(launch: &Launch) -> Result<Command> {
    let mut before = launch.words[..launch.named_at].iter().filter_map(|word| word.to_str());
    ensure!(
        !before.any(|word| ["-I", "-E", "-i"].contains(&word) || word.starts_with("PYTHONPATH=")),
        "the command resets PYTHONPATH, by which pytest finds the plug-in; set that variable before `firstfail`, and drop -I or -E"
    );
    let folder = launch.path("plugin");
    SOURCES.iter().try_for_each(|(name, text)| files::write(&folder.join(name), text))?;
    let mut plugins = vec!["-p", "firstfail_pytest"];
    if launch.path("heal").exists() {
        plugins.extend(["-p", "firstfail_heal"]);
    }
    let own = env::var_os("PYTHONPATH").filter(|paths| !paths.is_empty());
    let paths = env::join_paths(own.iter().flat_map(env::split_paths).chain([folder]))?;
    let mut command = launch.with_words(launch.named_at, &plugins.into_iter().map(OsStr::new).collect::<Vec<_>>());
    command.env("PYTHONPATH", paths).env("FIRSTFAIL_ROOT", launch.root);
    Ok(command)
}
