//! What JaCoCo's and LCOV's readers share: lines in methods, and coverage that belongs to no test.

use std::collections::HashSet;
use std::path::Path;

use anyhow::Result;

use crate::formats::measurements::{CodeLocation, Measurements};
use crate::support::files;

/// One source file's part of a report.
#[derive(Default)]
pub struct SourceFile {
    pub path: String,
    pub methods: Vec<MethodStart>,
    /// Line numbers, each with how often the line ran.
    pub lines: Vec<(u32, u32)>,
}

#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct MethodStart {
    pub line: u32,
    pub class: String,
    pub name: String,
}

#[derive(Default)]
pub struct LineCoverage {
    lines: HashSet<(usize, u32)>,
    covered: HashSet<(usize, u32)>,
    files: indexmap::IndexSet<String>,
    without_test: bool,
}

impl LineCoverage {
    pub fn add(&mut self, mut file: SourceFile, test: Option<&str>, into: &mut Measurements) -> Result<()> {
        let test = test.map(|name| into.test(name)).transpose()?;
        let (number, _) = self.files.insert_full(file.path.clone());
        file.methods.sort();
        for (line, count) in file.lines {
            let started = file.methods.partition_point(|method| method.line <= line);
            let MethodStart { class, name: method, .. } = file.methods[..started].last().cloned().unwrap_or_default();
            let location =
                into.location(CodeLocation { file: file.path.clone(), class, method, line, part: String::new() })?;
            self.lines.insert((number, line));
            self.covered.extend((count > 0).then_some((number, line)));
            match test {
                Some(test) => into.hit(test, location, count),
                None => self.without_test |= count > 0,
            }
        }
        Ok(())
    }

    pub fn add_facts(self, path: &Path, into: &mut Measurements) {
        into.fact("tests", into.tests.len());
        into.fact("source_files", self.files.len());
        into.fact("lines", self.lines.len());
        into.fact("lines_covered", self.covered.len());
        if self.without_test && !into.only_counts {
            into.warnings.push(format!("{}: coverage that names no test is left out; for each test's own, give a folder with one report a test, named after it", path.display()));
        }
    }
}

/// In a folder, a report that names no test is that of the test which it is named after.
pub fn test_of(file: &Path, given: &Path) -> Option<String> {
    let name = files::plain_name(file);
    let stem = name.rsplit_once('.').map_or(name.as_str(), |(stem, _)| stem);
    let relative = file.strip_prefix(given).ok()?.parent()?.to_string_lossy();
    let is_usual = ["jacoco", "jacocoTestReport", "lcov", "coverage", "report"].contains(&stem);
    if is_usual { (!relative.is_empty()).then(|| relative.into()) } else { Some(stem.into()) }
}
