//! Fetches artifacts through Maven, so that the user's mirrors, proxies and credentials apply.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use anyhow::{Context, Result, bail};
use itertools::Itertools;

use super::tools::JavaTools;
use crate::formats::pom;
use crate::support::files;

pub const JUNIT_4: &str = "junit:junit:4.13.2";
const DEPENDENCY_PLUGIN: &str = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1";
const HELP_PLUGIN: &str = "org.apache.maven.plugins:maven-help-plugin:3.5.1";

#[derive(Clone, Debug, PartialEq)]
pub struct Release {
    pub group: String,
    pub artifact: String,
    pub version: String,
}

impl Release {
    pub fn parse(text: &str) -> Result<Self> {
        let plain = |part: &str| !part.is_empty() && part.chars().all(|c| c.is_alphanumeric() || ".-_+".contains(c));
        match text.split(':').collect_tuple() {
            Some((group, artifact, version)) if [group, artifact, version].into_iter().all(plain) => {
                Ok(Self { group: group.into(), artifact: artifact.into(), version: version.into() })
            }
            _ => bail!("`{text}` is not a folder, a .csv file or a release such as commons-cli:commons-cli:1.9.0"),
        }
    }

    fn dependency(&self, extra: &str) -> String {
        let Self { group, artifact, version } = self;
        format!(
            "<dependency><groupId>{group}</groupId><artifactId>{artifact}</artifactId><version>{version}</version>{extra}</dependency>"
        )
    }
}

pub fn dependency_goal(name: &str) -> String {
    format!("{DEPENDENCY_PLUGIN}:{name}")
}

pub fn help_goal(name: &str) -> String {
    format!("{HELP_PLUGIN}:{name}")
}

fn write_pom(folder: &Path, name: &str, body: &str) -> Result<()> {
    let head =
        "<modelVersion>4.0.0</modelVersion><groupId>firstfail</groupId><version>0</version><packaging>pom</packaging>";
    files::write(&folder.join("pom.xml"), format!("<project>{head}<artifactId>{name}</artifactId>{body}</project>"))
}

pub fn read_classpath(file: &Path) -> Result<Vec<PathBuf>> {
    Ok(std::env::split_paths(files::read_text(file)?.trim()).filter(|entry| entry.exists()).collect())
}

/// The jars of some releases and of all that they depend on.
pub fn classpath(tools: &JavaTools, folder: &Path, releases: &[String]) -> Result<Vec<PathBuf>> {
    // Every bug of a list asks for the same jars, and Maven takes seconds to start.
    static KNOWN: Mutex<BTreeMap<Vec<String>, Vec<PathBuf>>> = Mutex::new(BTreeMap::new());
    let mut known = KNOWN.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(jars) = known.get(releases) {
        return Ok(jars.clone());
    }
    let dependencies: Result<String> = releases.iter().map(|text| Ok(Release::parse(text)?.dependency(""))).collect();
    write_pom(folder, "tools", &format!("<dependencies>{}</dependencies>", dependencies?))?;
    tools.maven(
        folder,
        &[&dependency_goal("build-classpath"), "-Dmdep.outputFile=classpath.txt"],
        &folder.join("maven.log"),
    )?;
    let jars = read_classpath(&folder.join("classpath.txt"))?;
    known.insert(releases.into(), jars.clone());
    Ok(jars)
}

/// Each release's POM, or its jar of the given classifier; `None` where there is none.
pub fn fetch(tools: &JavaTools, folder: &Path, wanted: &[(&Release, &str)]) -> Result<Vec<Option<PathBuf>>> {
    // A module for each file lets one Maven run go on past those that are missing.
    let mut modules = String::new();
    for (index, (release, part)) in wanted.iter().enumerate() {
        let which = if *part == "pom" { "<type>pom</type>".into() } else { format!("<classifier>{part}</classifier>") };
        let alone = "<exclusions><exclusion><groupId>*</groupId><artifactId>*</artifactId></exclusion></exclusions>";
        let dependencies = format!("<dependencies>{}</dependencies>", release.dependency(&(which + alone)));
        write_pom(&folder.join(format!("m{index}")), &format!("m{index}"), &dependencies)?;
        modules += &format!("<module>m{index}</module>");
    }
    write_pom(folder, "all", &format!("<modules>{modules}</modules>"))?;
    tools.maven(folder, &["--fail-never", &dependency_goal("copy-dependencies")], &folder.join("maven.log"))?;
    let first_file = |index| fs::read_dir(folder.join(format!("m{index}/target/dependency"))).ok()?.next()?.ok();
    Ok((0..wanted.len()).map(|index| first_file(index).map(|entry| entry.path())).collect())
}

/// Every published version of an artifact; none if it was never published.
pub fn versions(tools: &JavaTools, folder: &Path, group: &str, artifact: &str) -> Result<Vec<String>> {
    // Resolving a range makes Maven keep the list of versions in its local repository.
    let any = Release { group: group.into(), artifact: artifact.into(), version: "[0,0.0.0.1]".into() };
    write_pom(folder, "versions", &format!("<dependencies>{}</dependencies>", any.dependency("")))?;
    let goals = [
        "--fail-never",
        &help_goal("evaluate"),
        "-Dexpression=settings.localRepository",
        "-Doutput=repository.txt",
        &dependency_goal("resolve"),
    ];
    tools.maven(folder, &goals, &folder.join("maven.log"))?;
    let repository = files::read_text(&folder.join("repository.txt"))?;
    let local = Path::new(repository.trim()).join(group.replace('.', "/")).join(artifact);
    let mut found = Vec::new();
    for entry in fs::read_dir(local).into_iter().flatten().flatten() {
        let name = entry.file_name().to_string_lossy().into_owned();
        if name.starts_with("maven-metadata") && name.ends_with(".xml") {
            found.extend(pom::listed_versions(&files::read_text(&entry.path())?)?);
        }
    }
    Ok(found)
}

/// Takes every entry as a plain file: old jars have mode bits that read as links.
pub fn unpack(jar: &Path, folder: &Path) -> Result<()> {
    let attempt = || {
        let mut archive = zip::ZipArchive::new(File::open(jar)?)?;
        fs::create_dir_all(folder)?;
        for index in 0..archive.len() {
            let mut entry = archive.by_index(index)?;
            let Some(path) = entry.enclosed_name().map(|name| folder.join(name)) else { continue };
            if entry.is_dir() {
                fs::create_dir_all(path)?;
            } else {
                fs::create_dir_all(path.parent().unwrap_or(folder))?;
                std::io::copy(&mut entry, &mut File::create(path)?)?;
            }
        }
        anyhow::Ok(())
    };
    attempt().with_context(|| format!("cannot unpack {}", jar.display()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn entries_marked_as_links_become_files_and_none_leaves_the_folder() {
        let folder = tempfile::tempdir().unwrap();
        let (jar, into) = (folder.path().join("a.jar"), folder.path().join("into"));
        let mut writer = zip::ZipWriter::new(File::create(&jar).unwrap());
        writer.add_symlink("p/A.java", "class A {}", zip::write::SimpleFileOptions::default()).unwrap();
        writer.start_file("../escaped", zip::write::SimpleFileOptions::default()).unwrap();
        writer.finish().unwrap();
        unpack(&jar, &into).unwrap();
        assert_eq!(fs::read_to_string(into.join("p/A.java")).unwrap(), "class A {}");
        assert!(!folder.path().join("escaped").exists());
    }
}
