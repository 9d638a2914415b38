//! Files that a command is told to write.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use itertools::Itertools;

use crate::output::file;
use crate::record::manifest as record;
use crate::report::healing;
use crate::subject::store;
use crate::track::history;

/// Refuses, before any work, a path that would lose an input or a stored result. Each output comes with its flag.
pub fn check(outputs: &[(&str, Option<&Path>)], inputs: impl IntoIterator<Item = PathBuf>) -> Result<()> {
    let outputs = outputs.iter().filter_map(|&(flag, path)| Some((flag, path?))).collect_vec();
    for (flag, path) in &outputs {
        ensure!(
            !is_stored(&file::resolved(path)),
            "{} is part of a subject, a run or a history, and would be overwritten; give {flag} another file",
            path.display()
        );
    }
    file::check(&outputs, &inputs.into_iter().collect_vec().iter().map(PathBuf::as_path).collect_vec())
}

fn is_stored(path: &Path) -> bool {
    let lists_it = |folder: &Path| {
        let listings = [store::files_in, record::files_in, healing::files_in, history::files_in];
        listings.iter().flat_map(|files_in| files_in(folder)).any(|name| folder.join(name) == path)
    };
    // A run's tables and figures lie one folder deeper.
    path.ancestors().skip(1).take(2).any(lists_it)
}
