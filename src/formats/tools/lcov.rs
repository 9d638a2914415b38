//! LCOV's tracefiles. A `TN:` names the test of every record up to the next one.

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use itertools::Itertools;

use super::line_coverage::{LineCoverage, MethodStart, SourceFile, test_of};
use super::report_files::some_files_in;
use crate::formats::measurements::Measurements;
use crate::formats::reading;

const TRUNCATED: &str = "a record has no `end_of_record`, so the file is truncated; write it again";

pub fn read(path: &Path, into: &mut Measurements) -> Result<()> {
    let (mut coverage, mut records) = (LineCoverage::default(), 0_usize);
    let reports = some_files_in(path, &[".info", ".lcov"])?;
    // Where tests have names, a record without one is a baseline or a sum, not a test named after its file.
    let names_tests = path.is_dir() && reports.iter().any(|report| has_named_test(report));
    for report in reports {
        let (unnamed, mut named, mut open) =
            (test_of(&report, path).filter(|_| !names_tests), None, None::<SourceFile>);
        let mut starts = HashMap::new();
        reading::lines(&report, |line| {
            let (tag, value) = line.split_once(':').unwrap_or((line, ""));
            match (tag.to_uppercase().as_str(), &mut open) {
                ("TN", _) => named = Some(value.trim().to_owned()).filter(|name| !name.is_empty()),
                ("SF" | "KF", _) => {
                    ensure!(open.is_none(), TRUNCATED);
                    open = Some(SourceFile { path: value.trim().replace('\\', "/"), ..SourceFile::default() });
                }
                ("DA", file) => {
                    let file = file.as_mut().context("`DA` is outside a record; put an `SF:` line above it")?;
                    file.lines.push(
                        hits(value)
                            .with_context(|| format!("`{line}` is truncated or damaged; write DA:line,count"))?,
                    );
                }
                ("FN", Some(file)) => file.methods.extend(function(value)),
                // Since LCOV 2.2, `FNL:index,start[,end]` and then `FNA:index,count,name` for each of its names.
                ("FNL", Some(_)) => starts.extend(function_start(value)),
                ("FNA", Some(file)) => {
                    let named = value.splitn(3, ',').collect_tuple();
                    let function = named.and_then(|(index, _, name)| {
                        Some(MethodStart { line: *starts.get(index.trim())?, class: String::new(), name: name.into() })
                    });
                    let function = function
                        .with_context(|| format!("`{line}` has no `FNL` line above it; write the file again"))?;
                    let is_alias = file.methods.last().is_some_and(|last| last.line == function.line);
                    file.methods.extend((!is_alias).then_some(function));
                }
                ("END_OF_RECORD", _) => {
                    starts.clear();
                    records += 1;
                    open.take()
                        .map_or(Ok(()), |file| coverage.add(file, named.as_deref().or(unnamed.as_deref()), into))?;
                }
                _ => {}
            }
            Ok(())
        })?;
        ensure!(open.is_none(), "{}: {TRUNCATED}", report.display());
    }
    ensure!(records > 0, "{} has no `SF:` record; give an LCOV tracefile", path.display());
    into.fact("records", records);
    coverage.add_facts(path, into);
    Ok(())
}

/// A file that cannot be read is reported later, when it is read in full.
fn has_named_test(report: &Path) -> bool {
    let mut found = false;
    let read = reading::lines(report, |line| {
        found |= line.strip_prefix("TN:").is_some_and(|name| !name.is_empty());
        Ok(())
    });
    read.is_ok() && found
}

/// Counts pass 32 bits, and some tools write them as reals.
fn hits(value: &str) -> Option<(u32, u32)> {
    let mut fields = value.split(',').map(str::trim);
    Some((fields.next()?.parse().ok()?, fields.next()?.parse::<f64>().ok()?.ceil() as u32))
}

fn function_start(value: &str) -> Option<(String, u32)> {
    let (index, start) = value.split(',').map(str::trim).next_tuple()?;
    Some((index.into(), start.parse().ok()?))
}

/// `start,name`, or since LCOV 2 `start,end,name`.
fn function(value: &str) -> Option<MethodStart> {
    let (start, rest) = value.split_once(',')?;
    let name = rest.split_once(',').filter(|(end, _)| end.parse::<u32>().is_ok()).map_or(rest, |(_, name)| name);
    Some(MethodStart { line: start.trim().parse().ok()?, class: String::new(), name: name.into() })
}
