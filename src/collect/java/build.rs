//! Builds a private copy of the project, from a release's source jars or from the user's folder.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use walkdir::WalkDir;

use super::maven::{self, Release, dependency_goal, help_goal};
use super::tools::{self, Tools};
use crate::collect::Options;
use crate::collect::options::folder_name;
use crate::collect::workspace::Workspace;
use crate::files;
use crate::formats::pom::{self, Pom};

#[derive(Serialize, Deserialize)]
pub struct Build {
    /// Where tests run.
    pub folder: PathBuf,
    pub pom: Pom,
    pub libraries: Vec<PathBuf>,
    /// Test sources of a release that need more than its POM provides, such as benchmarks.
    #[serde(default)]
    pub uncompiled: Vec<String>,
}

pub enum Source {
    Release(Release),
    /// The user's folder and the files to copy from it.
    Folder(PathBuf, Vec<PathBuf>),
}

impl Source {
    pub fn identify(options: &Options, work: &Path) -> Result<Self> {
        let folder = Path::new(&options.source);
        if !folder.is_dir() {
            return Release::parse(&options.source).map(Self::Release);
        }
        let pom = folder.join(options.module.as_deref().unwrap_or_default()).join("pom.xml");
        ensure!(pom.is_file(), "{} does not exist; give the folder of a Maven project", pom.display());
        let root = folder.canonicalize()?;
        let ours = [work, &options.out].map(|path| path.canonicalize().ok());
        let wanted = |path: &Path| {
            let built = path.ends_with("target") && path.with_file_name("pom.xml").exists();
            !built && !path.ends_with(".git") && !ours.iter().flatten().any(|own| own == path)
        };
        let mut found = Vec::new();
        // Links are followed, so that nothing in the copy leads back into the user's tree.
        for entry in
            WalkDir::new(&root).follow_links(true).sort_by_file_name().into_iter().filter_entry(|e| wanted(e.path()))
        {
            match entry {
                Ok(entry) if entry.file_type().is_file() => found.push(entry.path().strip_prefix(&root)?.to_owned()),
                Ok(_) => {}
                Err(problem) => eprintln!("warning: not copied: {problem}"),
            }
        }
        Ok(Self::Folder(root, found))
    }

    pub fn fingerprint(&self) -> Result<String> {
        match self {
            Self::Release(release) => Ok(format!("{release:?}")),
            Self::Folder(root, names) => {
                let each = |name: &PathBuf| Ok(format!("{name:?} {}", files::sha256(&files::read(&root.join(name))?)));
                Ok(files::sha256(names.iter().map(each).collect::<Result<String>>()?.as_bytes()))
            }
        }
    }

    pub fn build(&self, tools: &Tools, workspace: &Workspace, module: Option<&str>) -> Result<Build> {
        let copy = workspace.path("project");
        files::remove_folder(&copy)?;
        match self {
            Self::Release(release) => build_release(tools, workspace, release, &copy),
            Self::Folder(root, names) => {
                names.iter().try_for_each(|name| copy_file(&root.join(name), &copy.join(name)))?;
                let mut goals = vec!["test-compile"];
                goals.extend(module.iter().flat_map(|module| ["--also-make", "--projects", module]));
                describe(tools, workspace, &copy, module.unwrap_or_default(), &goals)
            }
        }
    }
}

impl Build {
    pub fn encoding(&self) -> String {
        self.pom.encoding.clone().unwrap_or_else(|| "UTF-8".into())
    }

    fn language_options(&self) -> Vec<String> {
        let level = self
            .pom
            .java
            .iter()
            .flat_map(|level| ["-source".into(), level.to_string(), "-target".into(), level.to_string()]);
        level.chain(["-encoding".into(), self.encoding()]).collect()
    }

    /// Options that compile any of the program's files against the rest.
    pub fn javac_options(&self) -> Result<Vec<String>> {
        let classpath = tools::join(&[&[PathBuf::from(&self.pom.classes)], &self.libraries[..]].concat())?;
        let fixed = ["-nowarn", "-proc:none", "-implicit:none", "-cp", &classpath].map(String::from);
        Ok([&fixed[..], &self.language_options()].concat())
    }
}

fn describe(tools: &Tools, workspace: &Workspace, root: &Path, module: &str, goals: &[&str]) -> Result<Build> {
    let (folder, log) = (root.join(module), workspace.path("build.log"));
    let classpath_goal = [&dependency_goal("build-classpath"), "-Dmdep.outputFile=firstfail-classpath.txt"];
    tools.maven(root, &[goals, &classpath_goal].concat(), &log)?;
    tools.maven(&folder, &["--non-recursive", &help_goal("effective-pom"), "-Doutput=firstfail-pom.xml"], &log)?;
    let pom = pom::read(&folder.join("firstfail-pom.xml"))?;
    ensure!(pom.packaging.as_deref() != Some("pom"), "{} only gathers modules; choose one with --module", pom.artifact);
    Ok(Build {
        libraries: maven::read_classpath(&folder.join("firstfail-classpath.txt"))?,
        folder,
        pom,
        uncompiled: Vec::new(),
    })
}

fn build_release(tools: &Tools, workspace: &Workspace, release: &Release, folder: &Path) -> Result<Build> {
    let downloads = workspace.path("release");
    let parts = ["pom", "sources", "test-sources", "tests"];
    let fetched = maven::fetch(tools, &downloads, &parts.map(|part| (release, part)))?;
    let part = |index: usize| {
        fetched[index].as_deref().with_context(|| {
            format!(
                "Maven found no `{}` file for {} {} (see {}); check the version, or collect from a checkout of the project",
                parts[index], release.artifact, release.version, downloads.join("maven.log").display()
            )
        })
    };
    let (pom, sources, test_sources) = (part(0)?, part(1)?, part(2)?);
    copy_file(pom, &folder.join("pom.xml"))?;
    let mut build = describe(tools, workspace, folder, "", &[])?;
    let (main, test) = (folder.join("src/main"), folder.join("src/test"));
    let (classes, test_classes) = (PathBuf::from(&build.pom.classes), PathBuf::from(&build.pom.test_classes));
    maven::unpack(sources, &main.join("java"))?;
    maven::unpack(test_sources, &test.join("java"))?;
    build.pom.sources = main.join("java").display().to_string();

    // Some releases ship test resources only in the jar of compiled tests.
    if let Some(compiled) = &fetched[3] {
        maven::unpack(compiled, &downloads.join("tests"))?;
        spread_resources(&downloads.join("tests"), &[&test.join("resources"), &test_classes])?;
    }
    let options = build.language_options();
    let program = spread_resources(&main.join("java"), &[&main.join("resources"), &classes])?;
    tools.compile(&program, &build.libraries, &options, &classes)?;
    let mut tests = spread_resources(&test.join("java"), &[&test.join("resources"), &test_classes])?;
    let classpath = [&[classes], &build.libraries[..]].concat();
    while let Err(problem) = tools.compile(&tests, &classpath, &options, &test_classes) {
        let log = String::from_utf8_lossy(&files::read(&test_classes.with_extension("log"))?).into_owned();
        let blamed = |file: &mut PathBuf| {
            log.lines().any(|line| line.contains(": error:") && line.starts_with(&*file.to_string_lossy()))
        };
        let dropped: Vec<PathBuf> = tests.extract_if(.., blamed).collect();
        if dropped.is_empty() || tests.is_empty() {
            return Err(problem);
        }
        build.uncompiled.extend(dropped.iter().map(|file| folder_name(file)));
    }
    Ok(build)
}

/// Source jars mix code and resources. Copies the resources to each place, and returns the code.
fn spread_resources(root: &Path, places: &[&Path]) -> Result<Vec<PathBuf>> {
    let mut code = Vec::new();
    for entry in WalkDir::new(root).sort_by_file_name() {
        let path = entry?.into_path();
        let name = path.strip_prefix(root)?;
        match path.extension().and_then(|extension| extension.to_str()) {
            _ if path.is_dir() || name.ends_with("module-info.java") => {}
            Some("class") => {}
            Some("java") => code.push(path),
            _ => places.iter().try_for_each(|place| copy_file(&path, &place.join(name)))?,
        }
    }
    Ok(code)
}

fn copy_file(from: &Path, to: &Path) -> Result<()> {
    fs::create_dir_all(to.parent().unwrap_or(to))?;
    fs::copy(from, to).with_context(|| format!("cannot copy {}", from.display()))?;
    Ok(())
}
