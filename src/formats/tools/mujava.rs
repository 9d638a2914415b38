//! MuJava's `mutation_log`, with the results that its console prints or its command line writes.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use indexmap::IndexMap;
use itertools::Itertools;

use super::report_files::some_files_in;
use crate::formats::measurements::{CodeLocation, MeasuredMutant, Measurements};
use crate::formats::reading::{self, CsvReader, Input};
use crate::formats::tokens;

pub const COLUMNS: [&str; 2] = ["Mutant", "Total"];
pub const MUTANT_REPORT: &str = "mutant report:";
const TEST_REPORT: &str = "test report:";

type Mutants = IndexMap<String, PartialMutant>;

/// What the files read so far say of one mutant.
#[derive(Default)]
struct PartialMutant {
    location: Option<CodeLocation>,
    mutant: MeasuredMutant,
}

pub fn read(path: &Path, into: &mut Measurements) -> Result<()> {
    let mut mutants = Mutants::new();
    for file in some_files_in(path, &["mutation_log", ".txt", ".log", ".csv"])? {
        if CsvReader::header_in(&Input::open(&file)?.head()?, &COLUMNS).is_some() {
            read_result_list(&file, &mut mutants, into)?;
        } else {
            reading::lines(&file, |line| read_log_or_console_line(line, &mut mutants, into))?;
        }
    }
    ensure!(
        !mutants.is_empty(),
        "{} names no mutant; give MuJava's mutation_log with its console output or result_list CSV",
        path.display()
    );
    for (id, PartialMutant { location, mutant }) in mutants {
        let detected = mutant.killers.as_ref().is_some_and(|killers| !killers.is_empty());
        let status = mutant.killers.as_ref().map_or("NOT_RUN", |_| if detected { "KILLED" } else { "LIVE" }).into();
        let (location, operator) = (
            into.location(location.unwrap_or_else(|| CodeLocation::opaque(&id)))?,
            id.split('_').next().unwrap_or_default().into(),
        );
        // MuJava runs every test on every mutant, and does not tell which of them reach it.
        let covering = mutant.killers.clone().unwrap_or_default();
        into.add_mutant(MeasuredMutant { id, operator, status, detected, location, covering, ..mutant })?;
    }
    into.add_mutant_facts(!into.tests.is_empty(), 0);
    Ok(())
}

fn log_entry(line: &str) -> Option<(&str, u32, &str)> {
    let (id, number, rest) = line.splitn(3, ':').collect_tuple()?;
    let (operator, ordinal) = id.split_once('_')?;
    let is_id = operator.bytes().all(|byte| byte.is_ascii_uppercase()) && ordinal.parse::<u32>().is_ok();
    Some((id, number.trim().parse().ok()?, rest)).filter(|_| is_id)
}

pub fn is_log_line(line: &str) -> bool {
    log_entry(line).is_some()
}

fn read_log_or_console_line(line: &str, mutants: &mut Mutants, into: &mut Measurements) -> Result<()> {
    if let Some((id, number, rest)) = log_entry(line) {
        // A class mutant has no method; a method is written `type_name(parameters)`.
        let signed = rest.split_once("):").filter(|(method, _)| method.contains('_') && !method.contains(' '));
        let (method, change) = signed.unwrap_or(("", rest));
        let method = method.split('(').next().and_then(|name| name.split_once('_')).map_or("", |(_, name)| name);
        let PartialMutant { location, mutant } = mutants.entry(id.into()).or_default();
        ensure!(location.is_none(), "{id} is logged twice; give the folder of one class");
        *location = Some(CodeLocation { method: method.into(), line: number, ..CodeLocation::default() });
        mutant.tokens = tokens::words(change);
    } else if let Some((_, report)) = line.split_once(TEST_REPORT) {
        java_map(report)?.into_iter().try_for_each(|(test, _)| into.test(test).map(drop))?;
    } else if let Some((_, report)) = line.split_once(MUTANT_REPORT) {
        for (id, tests) in java_map(report)? {
            let killers: Vec<u32> = tests.into_iter().map(|test| into.test(test)).try_collect()?;
            mutants.entry(id.into()).or_default().mutant.killers.get_or_insert_default().extend(killers);
        }
    }
    Ok(())
}

/// `{a=x, y, b=}`, as Java prints a map whose values are lists without brackets.
fn java_map(text: &str) -> Result<Vec<(&str, Vec<&str>)>> {
    let inner = text.trim().strip_prefix('{').and_then(|text| text.strip_suffix('}'));
    let mut map: Vec<(&str, Vec<&str>)> = Vec::new();
    for item in inner.context("the report is truncated; save MuJava's whole output")?.split(',').map(str::trim) {
        let value = item.split_once('=').map_or(item, |(key, first)| {
            map.push((key, Vec::new()));
            first
        });
        map.last_mut().filter(|_| !value.is_empty()).into_iter().for_each(|(_, values)| values.push(value));
    }
    Ok(map)
}

fn read_result_list(file: &Path, mutants: &mut Mutants, into: &mut Measurements) -> Result<()> {
    let (mut csv, [name, total]) = CsvReader::open(file, COLUMNS)?;
    let tests: Vec<(usize, u32)> =
        (name + 1..total).map(|at| anyhow::Ok((at, into.test(&csv.header[at])?))).try_collect()?;
    while csv.advance()? {
        let killers = tests.iter().filter(|(at, _)| !["", "0"].contains(&csv.cell(*at))).map(|&(_, test)| test);
        if !csv.name(name)?.eq_ignore_ascii_case("total") {
            mutants.entry(csv.name(name)?.into()).or_default().mutant.killers.get_or_insert_default().extend(killers);
        }
    }
    Ok(())
}
