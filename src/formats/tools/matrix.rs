//! Plain CSV matrices: a row for each pair, or a row for each test with a 0 or 1 under each column.

use std::path::Path;

use anyhow::{Result, bail, ensure};
use indexmap::IndexMap;
use itertools::Itertools;

use super::outcome_columns::{Outcomes, count};
use super::some_files_in;
use crate::formats::measurements::{MeasuredMutant, Measurements, Place};
use crate::formats::reading::{Input, Notation, Sheet, is_named, is_total};
use crate::support::{files, text};

pub const TEST: &str = "test/test name/test id/test case";
const LAST_ROW: &str = "the last row may be a test or a summary of the others; remove it, or move it up";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Table {
    /// The suite and its order, with any of `seconds`, `text` and columns of numbers.
    Tests,
    Coverage,
    Kills,
    Faults,
    /// The same columns, for any of the tests.
    Columns,
}

/// By unit, mutant or fault: its tests, with their counts.
type Pairs = IndexMap<String, Vec<(u32, u32)>, foldhash::fast::RandomState>;

const PAIRED: [(Table, &str, &str); 3] =
    [(Table::Coverage, "unit", "coverage"), (Table::Kills, "mutant", "kills"), (Table::Faults, "fault", "faults")];

/// A file, or a folder of them, each told by its header or else by its name.
pub fn tables(path: &Path) -> Result<Vec<(Table, std::path::PathBuf)>> {
    let mut tables = Vec::new();
    for file in some_files_in(path, &[".csv", ".tsv"])? {
        let (head, name) = (Input::open(&file)?.head()?, files::plain_name(&file).to_lowercase());
        let by_header = PAIRED.iter().find(|paired| Sheet::header_in(&head, &[TEST, paired.1]).is_some());
        let paired = by_header.or_else(|| PAIRED.iter().find(|paired| name.starts_with(paired.2)));
        let unpaired = if ["text", "features"].iter().any(|start| name.starts_with(start)) {
            Table::Columns
        } else {
            Table::Tests
        };
        tables.push((paired.map_or(unpaired, |paired| paired.0), file));
    }
    Ok(tables.into_iter().sorted().collect())
}

pub fn read(path: &Path, into: &mut Measurements) -> Result<()> {
    for (table, file) in tables(path)? {
        read_table(table, &file, into)?;
    }
    if !into.facts.iter().any(|fact| fact.0 == "tests") {
        into.fact("tests", into.tests.len());
    }
    Ok(())
}

pub fn read_table(table: Table, path: &Path, into: &mut Measurements) -> Result<()> {
    into.verbatim = true;
    into.lists_suite |= table == Table::Tests;
    let Some(&(_, column, _)) = PAIRED.iter().find(|paired| paired.0 == table) else { return columns(path, into) };
    let pairs = pairs(path, column, into)?;
    let tests = |pairs: Vec<(u32, u32)>| pairs.into_iter().map(|pair| pair.0).collect_vec();
    match table {
        Table::Coverage => {
            into.fact("units", pairs.len());
            into.has_coverage = true;
            for (unit, hits) in pairs {
                let place = into.place(place(&unit))?;
                hits.into_iter().for_each(|(test, count)| into.hit(test, place, count));
            }
        }
        Table::Kills => {
            for (id, killers) in pairs {
                let (killers, place) = (tests(killers), into.place(Place::opaque(&format!("mutant {id}")))?);
                let (detected, covering) = (!killers.is_empty(), killers.clone());
                let status = if detected { "KILLED" } else { "SURVIVED" }.into();
                into.add_mutant(MeasuredMutant {
                    id,
                    status,
                    detected,
                    place,
                    covering,
                    killers: Some(killers),
                    ..MeasuredMutant::default()
                })?;
            }
            into.conclude_mutants(true, 0);
        }
        _ => {
            into.fact("faults", pairs.len());
            into.faults.extend(pairs.into_iter().map(|(id, failing)| (id, tests(failing))));
        }
    }
    Ok(())
}

/// `file:line` and `Class#method` let a diff or another tool find the unit; any other name is just a name.
fn place(unit: &str) -> Place {
    let lined = unit
        .rsplit_once(':')
        .and_then(|(name, line)| Some((name, line.parse().ok().filter(|number: &u32| number.to_string() == line)?)));
    let (name, line) = lined.filter(|lined| lined.1 > 0).unwrap_or((unit, 0));
    match name.split_once('#') {
        Some((class, method)) => Place { part: unit.into(), ..Place::in_java(class, method, line) },
        None if line > 0 => Place { file: name.replace('\\', "/"), line, ..Place::default() },
        None => Place::opaque(unit),
    }
}

fn pairs(path: &Path, column: &str, into: &mut Measurements) -> Result<Pairs> {
    let is_wide = Sheet::header_in(&Input::open(path)?.head()?, &[TEST, column]).is_none();
    if is_wide
        && let Ok((sheet, [test])) = Sheet::open(path, [TEST])
        && sheet.header.len() > 1
    {
        return wide(sheet, test, column, into);
    }
    let (mut sheet, [test, item]) = Sheet::open(path, [TEST, column])?;
    let (outcomes, mut pairs) = (Outcomes::of(&sheet, column)?, Pairs::default());
    into.warnings.extend(sheet.unread(&[&[test, item], &outcomes.columns()[..]].concat()));
    while sheet.advance()? {
        if sheet.is_total(test) || (sheet.is_total(item) && sheet.cell(test).is_empty()) {
            into.warnings.push(sheet.total_left_out());
            continue;
        }
        // A test alone touches nothing, and an item alone is touched by nothing.
        let test = Some(sheet.word(test)?).filter(|name| !name.is_empty()).map(|name| into.test(name)).transpose()?;
        let name = &*text::composed(sheet.word(item)?);
        if !name.is_empty() {
            let count = outcomes.count(&sheet, test.is_some())?;
            let at = pairs.get_index_of(name).unwrap_or_else(|| pairs.insert_full(name.into(), Vec::new()).0);
            pairs[at].extend(test.filter(|_| count > 0).map(|test| (test, count)));
        }
    }
    Ok(pairs)
}

fn wide(mut sheet: Sheet, test: usize, column: &str, into: &mut Measurements) -> Result<Pairs> {
    let is_item = |&at: &usize| at != test && !sheet.header[at].is_empty() && !is_total(&sheet.header[at]);
    let items = (0..sheet.header.len()).filter(is_item).collect_vec();
    into.warnings.extend(sheet.unread(&[&items[..], &[test]].concat()));
    // Two columns of numbers are more likely pairs under a misspelt header than a matrix of one item.
    ensure!(items.len() > 1, sheet.problem(format!("the header has no `{column}`; name the columns `test,{column}`")));
    let mut pairs: Pairs = items.iter().map(|&at| (sheet.header[at].clone(), Vec::new())).collect();
    ensure!(pairs.len() == items.len(), sheet.problem("the header has a name twice; remove one"));
    if let Some((last, _)) = pairs.last().filter(|(name, _)| may_be_summary(name)) {
        return Err(
            sheet.problem(format!("`{last}` may be a {column} or a summary of the others; remove it, or move it left"))
        );
    }
    sheet.need_every_cell();
    let mut summary = None;
    while sheet.advance()? {
        if sheet.is_total(test) {
            into.warnings.push(sheet.total_left_out());
            continue;
        }
        summary = may_be_summary(sheet.cell(test)).then(|| sheet.problem(LAST_ROW));
        let test = into.test(sheet.name(test)?)?;
        for (tests, &at) in pairs.values_mut().zip(&items) {
            let problem = || {
                sheet.problem(format!(
                    "`{}` is `{}`; give 0 or 1, or name the columns `test,{column}`",
                    sheet.header[at],
                    sheet.cell(at)
                ))
            };
            tests.extend(
                (count(sheet.cell(at)).filter(|&count| count <= 1).ok_or_else(problem)? == 1).then_some((test, 1)),
            );
        }
    }
    summary.map_or(Ok(pairs), Err)
}

/// Names that a spreadsheet gives to a summary, and that a test or a mutant may have as well.
fn may_be_summary(name: &str) -> bool {
    let before_remark = name.split(" (").next().unwrap_or(name);
    is_named(before_remark, "total/totals/grand total/subtotal/sum/average/mean")
}

fn columns(path: &Path, into: &mut Measurements) -> Result<()> {
    let (mut sheet, [name]) = Sheet::open(path, [TEST])?;
    let (seconds, text) = (sheet.column("seconds")?, sheet.column("text")?);
    let others = (0..sheet.header.len())
        .filter(|&at| ![Some(name), seconds, text].contains(&Some(at)) && !sheet.header[at].is_empty());
    // A column stops being one of numbers at its first word.
    let mut extra = others.map(|at| (at, Ok(Vec::new()))).collect_vec();
    let (mut notation, mut times, mut listed) = (Notation::default(), Vec::new(), std::collections::HashMap::new());
    let mut last = None;
    while sheet.advance()? {
        if sheet.is_total(name) {
            into.warnings.push(sheet.total_left_out());
            continue;
        }
        let test = *last.insert(into.test(sheet.name(name)?)?);
        if let Some(earlier) = listed.insert(test, sheet.place()) {
            return Err(sheet.problem(format!("`{}` is at {earlier} already; list each test once", sheet.cell(name))));
        }
        let time = notation.read(seconds.map_or("", |at| sheet.cell(at)), || sheet.place())?;
        ensure!(!time.is_some_and(|time| time.is_negative()), sheet.problem("`seconds` is negative; give 0 or more"));
        times.extend(time.map(|time| (test, time)));
        into.tests[test as usize].text += text.map_or("", |at| sheet.cell(at));
        for (at, column) in &mut extra {
            match (notation.read(sheet.cell(*at), || sheet.place()), &mut *column) {
                (Ok(number), Ok(numbers)) => numbers.extend(number.map(|number| (test, number))),
                (Err(_), Ok(_)) => *column = Err(sheet.place()),
                _ => {}
            }
        }
    }
    let is_summary = |&test: &u32| into.tests.get_index(test as usize).is_some_and(|(name, _)| may_be_summary(name));
    if let Some(place) = last.filter(is_summary).and_then(|test| listed.get(&test)) {
        bail!("{place}: {LAST_ROW}");
    }
    let value = notation.settle()?;
    times.into_iter().for_each(|(test, time)| into.tests[test as usize].seconds = Some(value(time)));
    for (at, column) in extra {
        let heading = sheet.header[at].clone();
        match column {
            Ok(numbers) => drop(
                into.features
                    .insert(heading, numbers.into_iter().map(|(test, number)| (test, value(number))).collect()),
            ),
            Err(place) => {
                into.warnings.push(format!("{place}: `{heading}` is not a number here, so the column is left out"))
            }
        }
    }
    if seconds.is_none()
        && let Some(at) = sheet.column("duration/time/runtime")?
    {
        into.warnings.push(format!(
            "{}: `{}` has no unit, so it is kept as a feature; name it `seconds` to use it as the duration",
            path.display(),
            sheet.header[at]
        ));
    }
    Ok(())
}
