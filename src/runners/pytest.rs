//! pytest takes a plug-in from its command line.

use std::env;
use std::process::Command;

use anyhow::{Result, ensure};

use super::Launch;
use crate::files;

const PLUGIN: &str = "firstfail_pytest";

pub fn command(launch: &Launch) -> Result<Command> {
    let mut before = launch.words[..launch.named_at].iter().filter_map(|word| word.to_str());
    ensure!(
        !before.any(|word| ["-I", "-E", "-i"].contains(&word) || word.starts_with("PYTHONPATH=")),
        "the command resets PYTHONPATH, by which pytest finds the plug-in; set that variable before `firstfail`, and drop -I or -E"
    );
    let folder = launch.path("plugin");
    files::write(&folder.join(format!("{PLUGIN}.py")), include_str!("firstfail_pytest.py"))?;
    let own = env::var_os("PYTHONPATH").filter(|paths| !paths.is_empty());
    let paths = env::join_paths(own.iter().flat_map(env::split_paths).chain([folder]))?;
    let mut command = launch.with_words(launch.named_at, &["-p".as_ref(), PLUGIN.as_ref()]);
    command.env("PYTHONPATH", paths).env("FIRSTFAIL_ROOT", launch.root);
    Ok(command)
}
