//! What the user asked to have measured, and how it is built.

use std::path::Path;

use anyhow::{Result, ensure};

use super::build::{self, Build};
use super::javac_project::JavacProject;
use super::maven::Release;
use super::tools::JavaTools;
use crate::collect::Options;
use crate::collect::bug::{Bug, BugLayout};
use crate::collect::tree::Tree;
use crate::collect::workspace::Workspace;

/// Libraries that tests written for Java 8 or earlier reach into.
const OPENED: [&str; 9] = ["io", "lang", "lang.reflect", "math", "net", "nio", "text", "util", "util.concurrent"];

pub enum JavaSource {
    Release(Release),
    Folder(Box<Folder>),
}

pub struct Folder {
    /// For a bug, the fixed version.
    pub tree: Tree,
    pub builder: Builder,
    pub bug: Option<Bug>,
}

#[derive(Debug)]
pub enum Builder {
    Maven { module: Option<String> },
    Javac(JavacProject),
}

impl JavaSource {
    pub fn identify(options: &Options, work: &Path) -> Result<Self> {
        let root = Path::new(&options.source);
        if !root.is_dir() {
            let needs_folder = options.bug.buggy.is_some() || options.bug.patch.is_some() || options.folders.any();
            ensure!(!needs_folder, "{} is not a folder; give the project's tree", root.display());
            return Release::parse(&options.source).map(Self::Release);
        }
        let (mut tree, mut bug) = Bug::find(options, &[work, &options.out])?;
        let builder = if let Some(javac) = JavacProject::identify(options, &mut tree, bug.as_mut())? {
            let named = options.family.is_some() || BugLayout::is_marked(root) || tree.has("pom.xml".as_ref());
            // Versions of one code base under several names would end up on both sides of a split.
            ensure!(named, "nothing in {} names its code base; give --family", root.display());
            Builder::Javac(javac)
        } else {
            let module = options.module.clone().or_else(|| bug.as_ref()?.module(&tree));
            let pom = root.join(module.as_deref().unwrap_or_default()).join("pom.xml");
            ensure!(
                pom.is_file(),
                "{} does not exist; give the folder of a Maven project, or describe another with --sources or --classes",
                pom.display()
            );
            Builder::Maven { module }
        };
        Ok(Self::Folder(Box::new(Folder { tree, builder, bug })))
    }

    pub fn bug(&self) -> Option<(&Folder, &Bug)> {
        let Self::Folder(folder) = self else { return None };
        Some((folder, folder.bug.as_ref()?))
    }

    pub fn fingerprint(&self) -> Result<String> {
        match self {
            Self::Release(release) => Ok(format!("{release:?}")),
            Self::Folder(folder) => {
                let buggy = folder.bug.as_ref().map(|bug| bug.buggy.fingerprint()).transpose()?;
                Ok(format!("{} {buggy:?} {:?}", folder.tree.fingerprint()?, folder.builder))
            }
        }
    }

    /// Builds a private copy.
    pub fn build(&self, tools: &JavaTools, workspace: &Workspace) -> Result<Build> {
        let copy = workspace.path("project");
        let folder = match self {
            Self::Release(release) => return build::release(tools, workspace, release, &copy),
            Self::Folder(folder) => folder,
        };
        folder.tree.copy_to(&copy)?;
        let mut build = match &folder.builder {
            Builder::Maven { module } => {
                build::checkout(tools, workspace, &copy, module.as_deref(), folder.bug.is_some())?
            }
            Builder::Javac(javac) => javac.build(tools, workspace, &folder.tree, &copy)?,
        };
        if let Some(layout @ (BugLayout::Defects4j(_) | BugLayout::BugsJar(_))) =
            folder.bug.as_ref().map(|bug| &bug.layout)
        {
            let arguments = &mut build.pom.test_jvm_args;
            // A current JVM refuses to start with the sizes of the permanent generation.
            arguments.retain(|argument| !argument.contains("PermSize"));
            arguments.extend(OPENED.map(|package| format!("--add-opens=java.base/java.{package}=ALL-UNNAMED")));
            if matches!(layout, BugLayout::Defects4j(_)) {
                arguments.push("-Duser.timezone=America/Los_Angeles".into());
            }
        }
        Ok(build)
    }
}
