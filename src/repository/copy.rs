//! A copy of an earlier commit, with what the working tree has beside its tracked files.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result, bail};
use walkdir::WalkDir;

use crate::formats::definitions;
use crate::support::{files, git};

/// Ignored files beyond either limit are linked to, and not copied.
const MAX_COPIED_BYTES: u64 = 256 << 20;
const MAX_COPIED_FILES: usize = 20_000;
/// A folder with one of these is a virtual environment or a tool's cache.
const TOOL_FOLDER_MARKERS: [&str; 4] = ["pyvenv.cfg", "conda-meta", "CACHEDIR.TAG", ".git"];
const TOOL_FOLDERS: [&str; 6] = ["__pycache__", ".gradle", ".nox", ".pixi", ".tox", "node_modules"];
/// A build's output folder, with the file beside it that makes it one.
const BUILD_FOLDERS: [(&str, &str); 3] =
    [("target", "pom.xml"), ("build", "build.gradle"), ("build", "build.gradle.kts")];
const NATIVE_LIBRARIES: [&str; 4] = ["so", "pyd", "dylib", "dll"];
const NATIVE_SOURCES: [&str; 10] = ["c", "cc", "cpp", "cxx", "h", "hpp", "pyx", "pxd", "rs", "f90"];
/// Code with the same name as one of these files is unlikely to have been generated from it.
const SETTINGS_AND_PROSE: [&str; 8] = ["cfg", "ini", "json", "md", "rst", "toml", "yaml", "yml"];

/// The copy is removed when this is dropped.
pub struct CommitCopy {
    pub root: PathBuf,
    _folder: tempfile::TempDir,
}

/// Copies ignored files, and counts them against the limits.
struct IgnoredFileCopier {
    /// Later files are the tests' own output, which may show the change.
    written_before: SystemTime,
    bytes: u64,
    count: usize,
}

impl CommitCopy {
    /// `tests_started` is when the tests of the working tree started.
    pub fn new(working_tree: &Path, commit: &str, tests_started: SystemTime) -> Result<Self> {
        let folder = files::temporary_folder()?;
        // Some projects import themselves by their folder's name.
        let root = folder.path().canonicalize()?.join(files::real_name(working_tree));
        copy(
            working_tree,
            commit,
            &root,
            &mut IgnoredFileCopier { written_before: tests_started, bytes: 0, count: 0 },
        )?;
        Ok(Self { root, _folder: folder })
    }
}

fn copy(from: &Path, commit: &str, to: &Path, ignored: &mut IgnoredFileCopier) -> Result<()> {
    check_out(from, commit, to)?;
    for entry in git::output(from, &["ls-tree", "-r", "-z", commit])?.split('\0') {
        let submodule = entry.strip_prefix("160000 commit ").and_then(|rest| rest.split_once('\t'));
        if let Some((commit, path)) = submodule.filter(|(_, path)| from.join(path).join(".git").exists()) {
            copy(&from.join(path), commit, &to.join(path), ignored)
                .with_context(|| format!("cannot copy the submodule {path}; fetch its history"))?;
        }
    }
    let copied = ignored.copy(from, to)?;
    let changes = git::output(from, &["diff", "--numstat", "--no-renames", "-z", commit, "--"])?;
    for changed in changes.split_terminator('\0').filter_map(|line| line.splitn(3, '\t').last()) {
        if let Some(product) = copied.iter().find(|product| may_be_built_from(product, changed)) {
            bail!("{} may have been built from {changed}, and so may hold the change", product.display());
        }
    }
    Ok(())
}

/// The user's repository writes the files, so that its filters apply and a partial clone gets its blobs. The copy is
/// a repository too, which borrows those objects, since builds and `--reset` may call git there.
fn check_out(from: &Path, commit: &str, to: &Path) -> Result<()> {
    let git_folder = git::output(from, &["rev-parse", "--git-common-dir"]).map(|folder| from.join(folder))?;
    let hash = if commit.len() == 64 { "--object-format=sha256" } else { "--quiet" };
    files::make_folder(to)?;
    git::output(to, &["init", "--template=", hash])?;
    files::write(&to.join(".git/objects/info/alternates"), git_folder.join("objects").as_os_str().as_encoded_bytes())?;
    if git_folder.join("shallow").exists() {
        files::write(&to.join(".git/shallow"), files::read(&git_folder.join("shallow"))?)?;
    }
    let variables = [("GIT_INDEX_FILE", &*to.join(".git/index")), ("GIT_WORK_TREE", to)];
    git::run(from, &variables, &["read-tree", "--reset", "-u", "--no-recurse-submodules", commit])?;
    git::output(to, &["update-ref", "--no-deref", "HEAD", commit])?;
    Ok(())
}

impl IgnoredFileCopier {
    /// Returns the copied files that are code.
    fn copy(&mut self, from: &Path, to: &Path) -> Result<Vec<PathBuf>> {
        let listed =
            git::output(from, &["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"])?;
        let walks = listed.split_terminator('\0').map(|name| WalkDir::new(from.join(name)).follow_root_links(false));
        let entries = walks.flat_map(|walk| walk.into_iter().filter_entry(|entry| !is_tool_folder(entry.path())));
        let mut code = Vec::new();
        for entry in entries.flatten() {
            let (path, target) = (entry.path(), to.join(entry.path().strip_prefix(from)?));
            let Ok(metadata) = path.symlink_metadata() else { continue };
            if metadata.is_dir() {
                files::make_folder(&target)?;
            } else if metadata.modified()? < self.written_before && target.symlink_metadata().is_err() {
                files::make_folder(files::folder_of(&target))?;
                self.copy_or_link(path, &metadata, &target)
                    .with_context(|| format!("cannot copy {}", path.display()))?;
                if has_extension(path, &NATIVE_LIBRARIES) || definitions::is_source(&path.to_string_lossy()) {
                    code.push(path.strip_prefix(from)?.into());
                }
            }
        }
        Ok(code)
    }

    fn copy_or_link(&mut self, path: &Path, metadata: &fs::Metadata, target: &Path) -> std::io::Result<()> {
        let fits = self.count < MAX_COPIED_FILES && self.bytes + metadata.len() <= MAX_COPIED_BYTES;
        if metadata.is_file() && fits && fs::copy(path, target).is_ok() {
            (self.count, self.bytes) = (self.count + 1, self.bytes + metadata.len());
            return Ok(());
        }
        link(path, target)
    }
}

fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|found| extensions.iter().any(|extension| found == *extension))
}

/// A library may be built from any native source. Generated code is named after its input, as `a_pb2.py` is
/// after `a.proto`.
fn may_be_built_from(product: &Path, changed: &str) -> bool {
    if has_extension(product, &NATIVE_LIBRARIES) {
        return has_extension(changed.as_ref(), &NATIVE_SOURCES);
    }
    let stem = |path: &Path| path.file_prefix().unwrap_or_default().to_string_lossy().into_owned();
    !has_extension(changed.as_ref(), &SETTINGS_AND_PROSE)
        && !definitions::is_source(changed)
        && stem(product).starts_with(&stem(changed.as_ref()))
}

fn is_tool_folder(path: &Path) -> bool {
    let is_named = |name: &str| path.file_name().is_some_and(|found| found == name);
    path.is_dir()
        && (TOOL_FOLDERS.into_iter().any(is_named)
            || TOOL_FOLDER_MARKERS.iter().any(|marker| path.join(marker).exists())
            || BUILD_FOLDERS.iter().any(|(name, beside)| is_named(name) && path.with_file_name(beside).exists()))
}

#[cfg(unix)]
fn link(path: &Path, target: &Path) -> std::io::Result<()> {
    std::os::unix::fs::symlink(path, target)
}

#[cfg(not(unix))]
fn link(path: &Path, target: &Path) -> std::io::Result<()> {
    fs::copy(path, target).map(drop)
}
