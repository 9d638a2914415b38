//! The subjects in `data/`, embedded so that the binary works from any directory.

use std::path::Path;

use anyhow::{Context, Result};
use include_dir::{Dir, include_dir};

use super::{Subject, store};

static DATA: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/data");

pub fn names() -> Vec<&'static str> {
    DATA.dirs().filter_map(|folder| folder.path().to_str()).collect()
}

pub fn manifest(name: &str) -> Option<Vec<u8>> {
    Some(DATA.get_file(format!("{name}/{}", store::MANIFEST))?.contents().into())
}

pub fn load(name: &str) -> Result<Subject> {
    store::load_with(Path::new(name), |file| {
        let found = DATA.get_file(format!("{name}/{file}"));
        Ok(found.with_context(|| format!("no bundled subject has {name}/{file}"))?.contents().to_vec())
    })
}
