//! One file that the user named. As with a shell's `>`, the name may be a link, a pipe or a device.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Component, Path, PathBuf};

use anyhow::{Result, ensure};
use same_file::{Handle, is_same_file};

use crate::support::files;

/// As many as Linux follows.
const MAX_LINKS: usize = 40;

/// Refuses, before any work, to write over a folder, an input, or another of the outputs. Each comes with its flag.
pub fn check(outputs: &[(&str, &Path)], inputs: &[&Path]) -> Result<()> {
    for (at, &(flag, path)) in outputs.iter().enumerate().filter(|(_, (_, path))| !is_stream(path)) {
        let (shown, target) = (path.display(), resolved(path));
        let is_target = |other: &Path| {
            resolved(other) == target || (other.is_file() && is_same_file(other, &target).unwrap_or(false))
        };
        ensure!(!target.is_dir(), "{shown} is a folder; give {flag} a file's name");
        ensure!(
            !inputs.iter().any(|input| is_target(input)),
            "{shown} is an input, and would be overwritten; give {flag} another file"
        );
        ensure!(
            !outputs[..at].iter().any(|&(_, earlier)| is_target(earlier)),
            "{shown} is named twice; give {flag} a file of its own"
        );
        if !target.exists() {
            files::prepare_folder(files::folder_of(&target), flag)?;
        }
    }
    Ok(())
}

/// An ordinary file is replaced whole or not at all, wherever its folder allows that.
pub fn write(path: &Path, bytes: impl AsRef<[u8]>) -> Result<()> {
    let (bytes, target) = (bytes.as_ref(), resolved(path));
    let is_same_as = |stream: io::Result<Handle>| {
        path.is_file() && stream.is_ok_and(|stream| Handle::from_path(path).is_ok_and(|file| file == stream))
    };
    // A second opening of a redirected stream would have a position of its own, and write over the first's text.
    let written = if is_same_as(Handle::stdout()) {
        io::stdout().write_all(bytes)
    } else if is_same_as(Handle::stderr()) {
        io::stderr().write_all(bytes)
    } else if is_stream(path) {
        File::options().append(true).open(path).and_then(|mut stream| stream.write_all(bytes))
    } else {
        replace(&target, bytes)
    };
    written.map_err(|problem| files::unwritable(path, &problem))
}

fn replace(target: &Path, bytes: &[u8]) -> io::Result<()> {
    let Ok(earlier) = target.metadata() else { return files::write_whole(target, bytes) };
    // A rename would get round the file's own permissions.
    File::options().append(true).open(target)?;
    match files::write_whole(target, bytes).map_err(|problem| (problem.kind(), problem)) {
        // Its folder is read-only, or the file is a mount point.
        Err((ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem | ErrorKind::ResourceBusy, _)) => {
            fs::write(target, bytes)
        }
        Err((_, problem)) => Err(problem),
        // Some file systems have none to set.
        Ok(()) => fs::set_permissions(target, earlier.permissions()).or(Ok(())),
    }
}

/// A pipe, a device, or a descriptor that the caller has opened.
fn is_stream(path: &Path) -> bool {
    path.starts_with("/dev/fd")
        || path.starts_with("/proc/self/fd")
        || path.metadata().is_ok_and(|found| !found.is_file() && !found.is_dir())
}

/// Where the path leads once links and `..` are followed, whether or not anything is there yet.
pub fn resolved(path: &Path) -> PathBuf {
    resolve(&std::path::absolute(path).unwrap_or_else(|_| path.into()), &mut (0..MAX_LINKS))
}

fn resolve(path: &Path, links_left: &mut impl Iterator) -> PathBuf {
    let mut reached = PathBuf::new();
    for part in path.components() {
        match (part, reached.join(part).read_link()) {
            (Component::ParentDir, _) => drop(reached.pop()),
            (_, Ok(target)) if links_left.next().is_some() => reached = resolve(&reached.join(target), links_left),
            _ => reached.push(part),
        }
    }
    reached
}
