//! Compiles sources for which no build tool gives the options.

use std::path::{Path, PathBuf};

use anyhow::Result;
use walkdir::WalkDir;

use super::tools::JavaTools;
use crate::collect::tree::copy_file;
use crate::support::files;

/// Tried in turn. Old code can clash with newer libraries or keywords, and each compiler refuses some of these.
const LEVELS: [(Option<u32>, &[&str]); 4] = [
    (Some(8), &["--release", "8"]),
    (Some(7), &["--release", "7"]),
    (None, &[]),
    (None, &["-source", "1.4", "-target", "1.4"]),
];

/// One folder's worth of sources.
pub struct Compilation<'a> {
    pub tools: &'a JavaTools,
    pub code: Vec<PathBuf>,
    pub classpath: Vec<PathBuf>,
    pub out: &'a Path,
}

impl Compilation<'_> {
    /// Compiles at the first language level that takes all the code, and returns it.
    pub fn compile_at_any_level(&self, encoding: &str) -> Result<Option<u32>> {
        for (level, options) in LEVELS {
            let options: Vec<String> =
                [options, &["-encoding", encoding]].concat().into_iter().map(String::from).collect();
            if self.compile(&options).is_ok() {
                return Ok(level);
            }
        }
        // Once more, so that the log and the error are those of the plain attempt.
        self.compile(&["-encoding".into(), encoding.into()]).map(|()| None)
    }

    fn compile(&self, options: &[String]) -> Result<()> {
        self.tools.compile(&self.code, &self.classpath, options, self.out)
    }

    /// Drops the files with errors until the rest compile, and returns those dropped.
    pub fn compile_dropping_errors(mut self, options: &[String]) -> Result<Vec<PathBuf>> {
        let mut dropped = Vec::new();
        while let Err(problem) = self.compile(options) {
            let log = files::read_lossy(&self.out.with_extension("log"))?;
            let blamed = |file: &mut PathBuf| {
                log.lines().any(|line| line.contains(": error:") && line.starts_with(&*file.to_string_lossy()))
            };
            let before = dropped.len();
            dropped.extend(self.code.extract_if(.., blamed));
            if dropped.len() == before || self.code.is_empty() {
                return Err(problem);
            }
        }
        Ok(dropped)
    }
}

/// Source folders can mix code and resources. Copies the resources to each of the `folders`, and returns the code.
pub fn copy_resources(root: &Path, folders: &[&Path]) -> Result<Vec<PathBuf>> {
    let mut code = Vec::new();
    for entry in WalkDir::new(root).sort_by_file_name() {
        let path = entry?.into_path();
        let name = path.strip_prefix(root)?;
        match path.extension().and_then(|extension| extension.to_str()) {
            _ if path.is_dir() || name.ends_with("module-info.java") => {}
            Some("class") => {}
            Some("java") => code.push(path),
            _ => folders.iter().try_for_each(|folder| copy_file(&path, &folder.join(name)))?,
        }
    }
    Ok(code)
}
