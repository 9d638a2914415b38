//! GZoltar's text report: `matrix.txt`, `spectra.csv` and `tests.csv`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use itertools::Itertools;

use super::junit;
use super::report_files::files_in;
use crate::formats::measurements::{CodeLocation, Measurements};
use crate::formats::reading;
use crate::support::files;

pub const FILES: [&str; 3] = ["matrix.txt", "spectra.csv", "tests.csv"];

pub fn is_in_report_folder(file: &Path) -> bool {
    file.parent().is_some_and(|folder| files::find(folder, FILES[1]).is_some())
}

fn locate(path: &Path) -> Result<[PathBuf; 3]> {
    let matrices = files_in(path, &FILES[..1])?;
    ensure!(matrices.len() < 2, "{} holds several reports; give the folder of one", path.display());
    let folder = matrices.first().and_then(|matrix| matrix.parent()).unwrap_or(path);
    let [matrix, spectra, tests] = FILES.map(|name| {
        files::find(folder, name)
            .with_context(|| format!("there is no {}; give the folder that GZoltar wrote", folder.join(name).display()))
    });
    Ok([matrix?, spectra?, tests?])
}

pub fn read(path: &Path, into: &mut Measurements) -> Result<()> {
    let [matrix, spectra, tests] = locate(path)?;
    let (mut probes, mut failing) = (Vec::new(), Vec::new());
    reading::lines(&spectra, |line| {
        if !line.is_empty() && !line.eq_ignore_ascii_case("name") {
            probes.push(into.location(probe_location(line))?);
        }
        Ok(())
    })?;
    reading::lines(&tests, |line| {
        if line.is_empty() || line.to_lowercase().starts_with("name,outcome") {
            return Ok(());
        }
        // Nothing is quoted, and both a name and a stack trace may hold commas.
        let ends = [",PASS,", ",FAIL,"].into_iter().filter_map(|outcome| line.find(outcome)).min();
        let (name, rest) =
            line.split_at(ends.context("the row is truncated or damaged; write name,PASS or FAIL,nanoseconds")?);
        let test = into.another_test(name)?;
        let nanoseconds = rest.split(',').nth(2).and_then(|time| time.parse::<u64>().ok());
        into.tests[test as usize].seconds = nanoseconds.map(|time| time as f64 / 1e9);
        failing.extend(rest.starts_with(",FAIL").then_some(test));
        Ok(())
    })?;
    let mut rows = 0;
    reading::lines(&matrix, |line| {
        let cells = line.split_whitespace().collect_vec();
        let Some((&outcome, cells)) = cells.split_last() else { return Ok(()) };
        ensure!(
            cells.len() == probes.len() && ["+", "-"].contains(&outcome),
            "the row needs a 0 or 1 for each of the {} spectra, then + or -; a file is truncated or of another run",
            probes.len()
        );
        ensure!(
            (rows as usize) < into.tests.len(),
            "there are more rows than tests.csv has tests; give the files of one run"
        );
        ensure!(
            (outcome == "-") == failing.binary_search(&rows).is_ok(),
            "tests.csv gives this test another outcome; give the files of one run"
        );
        for (&cell, &location) in cells.iter().zip(&probes) {
            match cell {
                "0" | "1" => into.hit(rows, location, u32::from(cell == "1")),
                _ => bail!("a cell is `{cell}`; give 0 or 1"),
            }
        }
        rows += 1;
        Ok(())
    })?;
    ensure!(
        rows as usize == into.tests.len(),
        "{} has {rows} rows for {} tests, so it is truncated; run GZoltar again",
        matrix.display(),
        into.tests.len()
    );
    ensure!(rows > 0, "{} is empty; run GZoltar again", matrix.display());
    into.lists_suite = true;
    into.fact("tests", rows);
    into.fact("failed", failing.len());
    into.fact("units", probes.len());
    into.faults.extend((!failing.is_empty()).then(|| (junit::FAILURES.into(), failing)));
    Ok(())
}

/// `package$Class#method(types):line`, where coarser reports lack the line or the method.
fn probe_location(name: &str) -> CodeLocation {
    let unit_and_line = name.rsplit_once(':').and_then(|(unit, line)| Some((unit, line.parse().ok()?)));
    let (unit, line) = unit_and_line.unwrap_or((name, 0));
    let (class, method) = unit.split_once('#').unwrap_or((unit, ""));
    let class = class.replacen('$', ".", 1);
    CodeLocation {
        part: if line == 0 { name.into() } else { String::new() },
        ..CodeLocation::in_java(class.trim_start_matches('.'), method, line)
    }
}
