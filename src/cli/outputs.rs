//! Files that a command is told to write.

use std::path::{self, PathBuf};

use anyhow::{Result, ensure};

use crate::files;
use crate::subject::store;

/// Refuses, before any work, a path that would lose something: a folder, a place in a subject, or one named twice.
pub fn check(outputs: &[(&str, &Option<PathBuf>)], input: Option<&PathBuf>) -> Result<()> {
    let mut taken: Vec<_> = input.into_iter().flat_map(path::absolute).collect();
    for (flag, path) in outputs.iter().filter_map(|(flag, path)| Some((flag, path.as_ref()?))) {
        let (shown, whole) = (path.display(), path::absolute(path)?);
        ensure!(!path.is_dir(), "{shown} is a folder; give {flag} a file's name");
        ensure!(!store::is_in(files::folder_of(path)), "{shown} is inside a subject; give {flag} a file elsewhere");
        ensure!(!taken.contains(&whole), "{shown} is named twice; give {flag} a file of its own");
        taken.push(whole);
    }
    Ok(())
}
