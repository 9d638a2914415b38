//! What the user asked to have measured: a release on PyPI, or a folder.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use itertools::Itertools;

use super::environment::Environment;
use crate::collect::Options;
use crate::collect::bug::Layout;
use crate::collect::tree::Tree;
use crate::support::files;

const PREFIX: &str = "pypi:";
const MARKERS: [&str; 7] =
    ["pyproject.toml", "setup.py", "pytest.ini", "setup.cfg", "tox.ini", "conftest.py", "requirements.txt"];

pub enum Source {
    Release { name: String, version: String },
    Folder { root: PathBuf, tree: Tree },
}

/// A folder that holds both languages is Java's, unless a flag for Python is given.
pub fn is_python(options: &Options) -> bool {
    let root = Path::new(&options.source);
    let is_java =
        root.join("pom.xml").exists() || Layout::is_marked(root) || options.folders.any() || options.module.is_some();
    let looks_so = MARKERS.iter().any(|name| root.join(name).is_file())
        || [".", "test", "tests"].iter().any(|folder| {
            let mut names =
                files::entries(&root.join(folder)).unwrap_or_default().into_iter().map(|path| files::plain_name(&path));
            names.any(|name| name.starts_with("test_") && name.ends_with(".py"))
        });
    options.source.starts_with(PREFIX) || options.python.any() || (looks_so && !is_java)
}

impl Source {
    pub fn identify(options: &Options, work: &Path) -> Result<Self> {
        if let Some(flag) = options.java_flag() {
            bail!("{flag} is for Java, and {} is measured as Python; leave it out", options.source);
        }
        let (root, own) = (Path::new(&options.source), &options.python);
        if root.is_dir() {
            ensure!(
                own.releases.is_none(),
                "--releases is for `{PREFIX}NAME==VERSION`; give a folder --commits or --earlier"
            );
            ensure!(
                own.faults.unwrap_or(0) == 0 || own.commits.is_some() || !options.earlier.is_empty(),
                "--faults are seeded in changes; add --commits or --earlier"
            );
            return Ok(Self::Folder { root: root.canonicalize()?, tree: Tree::scan(root, &[work, &options.out])? });
        }
        let is_plain = |part: &str| {
            part.starts_with(|c: char| c.is_ascii_alphanumeric())
                && part.chars().all(|c| c.is_ascii_alphanumeric() || "-_.+!".contains(c))
        };
        let parts = options.source.strip_prefix(PREFIX).and_then(|release| release.split_once("=="));
        let (name, version) = parts.filter(|parts| is_plain(parts.0) && is_plain(parts.1)).with_context(|| {
            format!("`{}` is no folder, and no release; write one as `{PREFIX}flask==3.1.3`", options.source)
        })?;
        ensure!(own.commits.is_none(), "a release has no commits; give --commits a clone's folder, or use --releases");
        Ok(Self::Release { name: name.into(), version: version.into() })
    }

    pub fn fingerprint(&self) -> Result<String> {
        match self {
            Self::Release { name, version } => Ok(format!("{name}=={version}")),
            Self::Folder { tree, .. } => tree.fingerprint(),
        }
    }

    /// A release's tests are in its source archive alone.
    pub fn copy_to(&self, copy: &Path, environment: &Environment) -> Result<()> {
        let name = match self {
            Self::Folder { tree, .. } => return tree.copy_to(copy),
            Self::Release { name, .. } => name,
        };
        let (release, folder) = (self.fingerprint()?, environment.workspace.path("download"));
        files::remove_folder(&folder)?;
        let flags = ["download", "--no-deps", "--no-binary", name, "--dest", &folder.to_string_lossy(), &release];
        environment
            .pip(&flags)
            .with_context(|| format!("cannot get the source archive of {release}; check both on PyPI"))?;
        unpack(&folder, copy)
    }
}

/// The source archive that pip has put in the folder.
pub fn unpack(folder: &Path, copy: &Path) -> Result<()> {
    let archive = files::entries(folder)?.into_iter().next().context("pip downloaded nothing; upgrade it")?;
    let (unpacked, cannot) =
        (folder.join("unpacked"), || format!("cannot unpack {}; give its folder", archive.display()));
    if archive.extension().is_some_and(|ending| ending == "zip") {
        zip::ZipArchive::new(files::open(&archive)?)?.extract(&unpacked).with_context(cannot)?;
    } else {
        tar::Archive::new(flate2::read::GzDecoder::new(files::open(&archive)?))
            .unpack(&unpacked)
            .with_context(cannot)?;
    }
    let top = files::entries(&unpacked)?.into_iter().exactly_one().unwrap_or(unpacked);
    Tree::scan(&top, &[])?.copy_to(copy)
}
