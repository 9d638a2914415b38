//! Defects4J+M: which test covers which method in each buggy version, and which tests fail.
//!
//! `bugfix_sources.txt` is the answer, and is not read. Of `Metrics.csv` only each class's size is: its columns on bugs
//! derive from the answer, and those on commits give the fixed class away too.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use anyhow::{Context, Result};
use itertools::Itertools;

use super::adjacency::by_test;
use super::conversion::{Conversion, folders, subject, unzip};
use super::defects4j_history::ProjectHistory;
use super::python;
use crate::formats::measurements::{CodeLocation, Measurements};
use crate::formats::reading::{self, CsvReader, whole_number};
use crate::subject::{Manifest, Subject, families};
use crate::support::files;

const FAILING: &str = "FailedTests.txt";
const METRICS: &str = "Metrics.csv";

pub fn import(conversion: &Conversion) -> Result<()> {
    let projects: Vec<_> = conversion.trees()?.iter().map(|tree| folders(tree)).flatten_ok().try_collect()?;
    let mut versions: Vec<_> = projects.iter().map(|project| folders(project)).flatten_ok().try_collect()?;
    versions.retain(|folder| files::find(folder, FAILING).is_some());
    let mut histories = HashMap::new();
    for project in versions.iter().map(|folder| project_of(folder)).unique() {
        histories.extend(ProjectHistory::open(conversion, &project)?.map(|history| (project, history)));
    }
    conversion.add_each(&versions, |folder| version(conversion, folder, histories.get(&project_of(folder))))
}

fn project_of(version: &Path) -> String {
    files::plain_name(version.parent().unwrap_or(version))
}

fn version(conversion: &Conversion, folder: &Path, history: Option<&ProjectHistory>) -> Result<Subject> {
    let converted = tempfile::tempdir_in(conversion.scratch)?;
    let text = match files::find(folder, "TestCoverage.zip") {
        Some(archive) => {
            python::run(conversion.scratch, "coverage", &[&archive, converted.path()]).map(|_| converted.path())?
        }
        None => folder,
    };
    let (mut measured, mut failing, mut failed, mut locations) =
        (Measurements::default(), Vec::new(), HashSet::new(), Vec::new());
    reading::lines(&files::dataset_file(folder, FAILING)?, |name| {
        failed.insert(name.to_owned());
        Ok(())
    })?;
    reading::lines(&files::dataset_file(text, "tests.txt")?, |name| {
        let test = measured.another_test(name)?;
        failing.extend(failed.contains(name).then_some(test));
        Ok(())
    })?;
    reading::lines(&files::dataset_file(text, "methods.txt")?, |name| {
        let (class, method) = name.split_once('#').unwrap_or((name, ""));
        // Overloads repeat a name.
        locations.push(
            measured.location(CodeLocation {
                part: locations.len().to_string(),
                ..CodeLocation::in_java(class, method, 0)
            })?,
        );
        Ok(())
    })?;
    by_test(&files::dataset_file(text, "coverage.txt")?, measured.tests.len(), |test, item| {
        let number = item.split(':').next().and_then(|number| number.parse::<usize>().ok());
        let location = number
            .and_then(|number| locations.get(number))
            .with_context(|| format!("methods.txt has no method `{item}`; get the dataset again"))?;
        measured.hit(test, *location, 1);
        Ok(())
    })?;
    let (project, bug) = (project_of(folder), files::plain_name(folder));
    measured.faults.insert(bug.clone(), failing);
    let manifest = conversion.manifest(&format!("{project}-{bug}"), &families::of_defects4j(&project));
    let mut subject = subject(folder, measured, Manifest { project: Some(project), ..manifest })?;
    let sizes = class_sizes(folder, converted.path())?;
    for method in subject.program.iter_mut().flat_map(|program| &mut program.methods) {
        method.class_statements = sizes.get(method.top_level_class()).copied();
    }
    history.map(|history| history.add_to(&mut subject, &bug)).transpose()?;
    Ok(subject)
}

/// Statements by class, nested classes included. A copy may come without them.
fn class_sizes(folder: &Path, scratch: &Path) -> Result<HashMap<String, u32>> {
    let mut sizes = HashMap::new();
    if let Some(archive) = files::find(folder, "Metrics.zip") {
        unzip(&archive, METRICS, &scratch.join(METRICS))?;
    }
    let Some(path) = files::find(folder, METRICS).or_else(|| files::find(scratch, METRICS)) else { return Ok(sizes) };
    let (mut csv, [class, statements]) = CsvReader::open(&path, ["classlongname", "tnos"])?;
    while csv.advance()? {
        let size = whole_number(csv.word(statements)?).and_then(|size| u32::try_from(size).ok());
        let size = size.ok_or_else(|| csv.problem("`TNOS` is no whole number; get the dataset again"))?;
        sizes.insert(csv.name(class)?.into(), size);
    }
    Ok(sizes)
}
