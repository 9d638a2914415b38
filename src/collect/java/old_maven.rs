//! Gets the Maven build of an old version through a current JDK.

use std::path::Path;

use anyhow::{Context, Result};
use walkdir::WalkDir;

use super::tools::JavaTools;
use crate::support::files;

/// Checks of style, licences and platform, which a copy with a patch in it can fail.
const SKIPPED: [&str; 7] =
    ["rat", "enforcer", "animal.sniffer", "checkstyle", "jacoco", "remoteresources", "maven.buildNumber"];
const LEVEL_SETTINGS: [&str; 6] = [
    "source",
    "target",
    "maven.compiler.source",
    "maven.compiler.target",
    "maven.compile.source",
    "maven.compile.target",
];

/// Runs the goals, and again at a later language level if javac refuses the project's own.
pub fn run(tools: &JavaTools, root: &Path, goals: &[&str], log: &Path) -> Result<()> {
    let skips = SKIPPED.map(|plugin| format!("-D{plugin}.skip=true"));
    let mut arguments: Vec<String> = goals.iter().map(|&goal| goal.into()).chain(skips).collect();
    // Early versions of the licence check cannot be skipped.
    arguments.push(format!("-Drat.numUnapprovedLicenses={}", i32::MAX));
    let refused = || files::read_lossy(log).is_ok_and(|text| text.contains("is no longer supported"));
    let mut result = tools.maven(root, &arguments, log);
    if result.is_err() && refused() {
        let level = tools.oldest_level();
        for entry in WalkDir::new(root).into_iter().flatten().filter(|entry| entry.file_name() == "pom.xml") {
            // Latin-1 maps bytes to characters and back, whatever the file's encoding.
            let pom: String = files::read(entry.path())?.into_iter().map(char::from).collect();
            files::write(entry.path(), raise_level(pom, level).chars().map(|c| c as u8).collect::<Vec<_>>())?;
        }
        arguments.extend(LEVEL_SETTINGS[2..].iter().map(|property| format!("-D{property}=1.{level}")));
        result = tools.maven(root, &arguments, log);
    }
    result.context("cannot build this version; if it needs an older JDK, name one with --build-jdk")
}

fn raise_level(mut pom: String, level: u32) -> String {
    for setting in LEVEL_SETTINGS {
        for old in (1..level).flat_map(|old| [format!("1.{old}"), old.to_string()]) {
            pom = pom.replace(&format!("<{setting}>{old}</"), &format!("<{setting}>1.{level}</"));
        }
    }
    pom
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_levels_that_are_too_old_are_raised() {
        let pom = "<source>1.5</source><target>11</target><version>1.5</version>";
        assert_eq!(super::raise_level(pom.into(), 7), "<source>1.7</source><target>11</target><version>1.5</version>");
    }
}
