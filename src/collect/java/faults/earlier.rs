//! The sources of a project's earlier releases.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use itertools::Itertools;

use crate::collect::java::maven::{self, Release};
use crate::collect::java::project::Project;
use crate::support::files;

/// Each release's name followed by its source folder, newest first.
pub fn releases(project: &Project) -> Result<Vec<String>> {
    let pom = &project.build.pom;
    let releases = (!pom.group.is_empty()).then(|| published(project, &format!("{}:{}", pom.group, pom.artifact)));
    let mut found = releases.transpose()?.unwrap_or_default();
    for earlier in &project.options.earlier {
        let folder = Path::new(earlier);
        if folder.is_dir() {
            let sources = Some(folder.join("src/main/java")).filter(|inner| inner.is_dir()).unwrap_or(folder.into());
            found.extend([files::real_name(folder), sources.canonicalize()?.display().to_string()]);
        } else {
            found.extend(published(project, earlier)?);
        }
    }
    if found.is_empty() {
        eprintln!(
            "warning: found no earlier release with sources, so there will be no `reverted` faults; name some with --earlier"
        );
    }
    Ok(found)
}

fn published(project: &Project, coordinates: &str) -> Result<Vec<String>> {
    ensure!(
        !project.build.pom.version.is_empty(),
        "no POM gives the project's version, so --earlier `{coordinates}` must be a source folder"
    );
    let current = Release::parse(&format!("{coordinates}:{}", project.build.pom.version))
        .ok()
        .with_context(|| format!("--earlier `{coordinates}` is neither a folder nor GROUP:ARTIFACT"))?;
    let folder = project.workspace.path("reverted").join(format!("{}-{}", current.group, current.artifact));
    let versions = maven::versions(project.tools, &folder.join("versions"), &current.group, &current.artifact)?;
    let releases: Vec<Release> = older_than(versions, &current.version)
        .into_iter()
        .filter_map(|version| Release::parse(&format!("{coordinates}:{version}")).ok())
        .collect();
    let wanted: Vec<_> = releases.iter().map(|release| (release, "sources")).collect();
    let mut found = Vec::new();
    for (release, jar) in releases.iter().zip(maven::fetch(project.tools, &folder.join("jars"), &wanted)?) {
        let Some(jar) = jar else {
            eprintln!("warning: found no sources for {} {}", release.artifact, release.version);
            continue;
        };
        let sources = folder.join(&release.version);
        maven::unpack(&jar, &sources)?;
        if walkdir::WalkDir::new(&sources)
            .into_iter()
            .flatten()
            .any(|entry| entry.path().extension().is_some_and(|e| e == "java"))
        {
            found.extend([release.version.clone(), sources.display().to_string()]);
        }
    }
    Ok(found)
}

fn older_than(versions: Vec<String>, current: &str) -> Vec<String> {
    let older = versions
        .into_iter()
        .unique()
        .filter(|version| version_key(version) < version_key(current) && !version.ends_with("SNAPSHOT"));
    older.sorted_by_key(|version| version_key(version)).rev().collect()
}

/// By number, with a qualifier such as `-beta` before the plain release.
fn version_key(version: &str) -> (Vec<u64>, bool, String) {
    let (numbers, qualifier) =
        version.split_at(version.find(|c: char| c != '.' && !c.is_ascii_digit()).unwrap_or(version.len()));
    let mut numbers: Vec<u64> = numbers.split('.').filter_map(|part| part.parse().ok()).collect();
    while numbers.last() == Some(&0) {
        numbers.pop();
    }
    (numbers, qualifier.is_empty(), qualifier.into())
}

#[cfg(test)]
mod tests {
    #[test]
    fn versions_compare_as_numbers_and_later_ones_are_dropped() {
        let versions =
            ["1.2", "1.10.0", "1.9", "1.10-rc1", "1.11", "20040117.000000", "1.3-SNAPSHOT"].map(String::from);
        assert_eq!(super::older_than(versions.into(), "1.10"), ["1.10-rc1", "1.9", "1.2"]);
    }
}
