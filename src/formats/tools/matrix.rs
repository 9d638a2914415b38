//! Plain CSV matrices: a row for each pair, or a row for each test with a 0 or 1 under each column.

use std::path::Path;

use anyhow::{Result, bail, ensure};
use indexmap::IndexMap;
use itertools::Itertools;

use super::outcome_columns::{OutcomeColumns, count};
use super::report_files::some_files_in;
use crate::formats::measurements::{CodeLocation, MeasuredMutant, Measurements};
use crate::formats::reading::{CsvReader, DecimalNotation, Input, is_named, is_total};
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

/// A table that pairs tests with something else.
struct PairTable {
    table: Table,
    /// The header of what the tests are paired with.
    column: &'static str,
    file_prefix: &'static str,
}

const PAIR_TABLES: [PairTable; 3] = [
    PairTable { table: Table::Coverage, column: "unit", file_prefix: "coverage" },
    PairTable { table: Table::Kills, column: "mutant", file_prefix: "kills" },
    PairTable { table: Table::Faults, column: "fault", file_prefix: "faults" },
];

/// A file, or a folder of them, each told by its header or else by its name.
pub fn tables(path: &Path) -> Result<Vec<(Table, std::path::PathBuf)>> {
    let mut tables = Vec::new();
    for file in some_files_in(path, &[".csv", ".tsv"])? {
        let (head, name) = (Input::open(&file)?.head()?, files::plain_name(&file).to_lowercase());
        let by_header = PAIR_TABLES.iter().find(|paired| CsvReader::header_in(&head, &[TEST, paired.column]).is_some());
        let paired = by_header.or_else(|| PAIR_TABLES.iter().find(|paired| name.starts_with(paired.file_prefix)));
        let unpaired = if ["text", "features"].iter().any(|start| name.starts_with(start)) {
            Table::Columns
        } else {
            Table::Tests
        };
        tables.push((paired.map_or(unpaired, |paired| paired.table), file));
    }
    Ok(tables.into_iter().sorted().collect())
}

pub fn read(path: &Path, into: &mut Measurements) -> Result<()> {
    for (table, file) in tables(path)? {
        read_table(table, &file, into)?;
    }
    if !into.facts.iter().any(|&(name, _)| name == "tests") {
        into.fact("tests", into.tests.len());
    }
    Ok(())
}

pub fn read_table(table: Table, path: &Path, into: &mut Measurements) -> Result<()> {
    into.verbatim = true;
    into.lists_suite |= table == Table::Tests;
    let Some(&PairTable { column, .. }) = PAIR_TABLES.iter().find(|paired| paired.table == table) else {
        return read_test_columns(path, into);
    };
    let pairs = read_pairs(path, column, into)?;
    let tests = |pairs: Vec<(u32, u32)>| pairs.into_iter().map(|(test, _)| test).collect_vec();
    match table {
        Table::Coverage => {
            into.fact("units", pairs.len());
            into.has_coverage = true;
            for (unit, hits) in pairs {
                let location = into.location(location_of(&unit))?;
                hits.into_iter().for_each(|(test, count)| into.hit(test, location, count));
            }
        }
        Table::Kills => {
            for (id, killers) in pairs {
                let (killers, location) =
                    (tests(killers), into.location(CodeLocation::opaque(&format!("mutant {id}")))?);
                let (detected, covering) = (!killers.is_empty(), killers.clone());
                let status = if detected { "KILLED" } else { "SURVIVED" }.into();
                into.add_mutant(MeasuredMutant {
                    id,
                    status,
                    detected,
                    location,
                    covering,
                    killers: Some(killers),
                    ..MeasuredMutant::default()
                })?;
            }
            into.add_mutant_facts(true, 0);
        }
        _ => {
            into.fact("faults", pairs.len());
            into.faults.extend(pairs.into_iter().map(|(id, failing)| (id, tests(failing))));
        }
    }
    Ok(())
}

/// `file:line` and `Class#method` let a diff or another tool find the unit; any other name is just a name.
fn location_of(unit: &str) -> CodeLocation {
    let name_and_line = unit
        .rsplit_once(':')
        .and_then(|(name, line)| Some((name, line.parse().ok().filter(|number: &u32| number.to_string() == line)?)));
    let (name, line) = name_and_line.filter(|&(_, line)| line > 0).unwrap_or((unit, 0));
    match name.split_once('#') {
        Some((class, method)) => CodeLocation { part: unit.into(), ..CodeLocation::in_java(class, method, line) },
        None if line > 0 => CodeLocation { file: name.replace('\\', "/"), line, ..CodeLocation::default() },
        None => CodeLocation::opaque(unit),
    }
}

fn read_pairs(path: &Path, column: &str, into: &mut Measurements) -> Result<Pairs> {
    let is_wide = CsvReader::header_in(&Input::open(path)?.head()?, &[TEST, column]).is_none();
    if is_wide
        && let Ok((csv, [test])) = CsvReader::open(path, [TEST])
        && csv.header.len() > 1
    {
        return read_wide_matrix(csv, test, column, into);
    }
    let (mut csv, [test, item]) = CsvReader::open(path, [TEST, column])?;
    let (outcomes, mut pairs) = (OutcomeColumns::of(&csv, column)?, Pairs::default());
    into.warnings.extend(csv.unread_columns_warning(&[&[test, item], &outcomes.columns()[..]].concat()));
    while csv.advance()? {
        if csv.is_total(test) || (csv.is_total(item) && csv.cell(test).is_empty()) {
            into.warnings.push(csv.total_row_warning());
            continue;
        }
        // A test alone touches nothing, and an item alone is touched by nothing.
        let test = Some(csv.word(test)?).filter(|name| !name.is_empty()).map(|name| into.test(name)).transpose()?;
        let name = &*text::composed(csv.word(item)?);
        if !name.is_empty() {
            let count = outcomes.count(&csv, test.is_some())?;
            let at = pairs.get_index_of(name).unwrap_or_else(|| pairs.insert_full(name.into(), Vec::new()).0);
            pairs[at].extend(test.filter(|_| count > 0).map(|test| (test, count)));
        }
    }
    Ok(pairs)
}

fn read_wide_matrix(mut csv: CsvReader, test: usize, column: &str, into: &mut Measurements) -> Result<Pairs> {
    let is_item = |&at: &usize| at != test && !csv.header[at].is_empty() && !is_total(&csv.header[at]);
    let items = (0..csv.header.len()).filter(is_item).collect_vec();
    into.warnings.extend(csv.unread_columns_warning(&[&items[..], &[test]].concat()));
    // Two columns of numbers are more likely pairs under a misspelt header than a matrix of one item.
    ensure!(items.len() > 1, csv.problem(format!("the header has no `{column}`; name the columns `test,{column}`")));
    let mut pairs: Pairs = items.iter().map(|&at| (csv.header[at].clone(), Vec::new())).collect();
    ensure!(pairs.len() == items.len(), csv.problem("the header has a name twice; remove one"));
    if let Some((last, _)) = pairs.last().filter(|(name, _)| may_be_summary(name)) {
        return Err(
            csv.problem(format!("`{last}` may be a {column} or a summary of the others; remove it, or move it left"))
        );
    }
    csv.need_every_cell();
    let mut summary = None;
    while csv.advance()? {
        if csv.is_total(test) {
            into.warnings.push(csv.total_row_warning());
            continue;
        }
        summary = may_be_summary(csv.cell(test)).then(|| csv.problem(LAST_ROW));
        let test = into.test(csv.name(test)?)?;
        for (tests, &at) in pairs.values_mut().zip(&items) {
            let problem = || {
                csv.problem(format!(
                    "`{}` is `{}`; give 0 or 1, or name the columns `test,{column}`",
                    csv.header[at],
                    csv.cell(at)
                ))
            };
            tests.extend(
                (count(csv.cell(at)).filter(|&count| count <= 1).ok_or_else(problem)? == 1).then_some((test, 1)),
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

fn read_test_columns(path: &Path, into: &mut Measurements) -> Result<()> {
    let (mut csv, [name]) = CsvReader::open(path, [TEST])?;
    let (seconds, text) = (csv.column("seconds")?, csv.column("text")?);
    let others = (0..csv.header.len())
        .filter(|&at| ![Some(name), seconds, text].contains(&Some(at)) && !csv.header[at].is_empty());
    // A column stops being one of numbers at its first word.
    let mut extra = others.map(|at| (at, Ok(Vec::new()))).collect_vec();
    let (mut notation, mut times, mut listed) =
        (DecimalNotation::default(), Vec::new(), std::collections::HashMap::new());
    let mut last = None;
    while csv.advance()? {
        if csv.is_total(name) {
            into.warnings.push(csv.total_row_warning());
            continue;
        }
        let test = *last.insert(into.test(csv.name(name)?)?);
        if let Some(earlier) = listed.insert(test, csv.place()) {
            return Err(csv.problem(format!("`{}` is at {earlier} already; list each test once", csv.cell(name))));
        }
        let time = notation.read(seconds.map_or("", |at| csv.cell(at)), || csv.place())?;
        ensure!(!time.is_some_and(|time| time.is_negative()), csv.problem("`seconds` is negative; give 0 or more"));
        times.extend(time.map(|time| (test, time)));
        into.tests[test as usize].text += text.map_or("", |at| csv.cell(at));
        for (at, column) in &mut extra {
            match (notation.read(csv.cell(*at), || csv.place()), &mut *column) {
                (Ok(number), Ok(numbers)) => numbers.extend(number.map(|number| (test, number))),
                (Err(_), Ok(_)) => *column = Err(csv.place()),
                _ => {}
            }
        }
    }
    let is_summary = |&test: &u32| into.tests.get_index(test as usize).is_some_and(|(name, _)| may_be_summary(name));
    if let Some(place) = last.filter(is_summary).and_then(|test| listed.get(&test)) {
        bail!("{place}: {LAST_ROW}");
    }
    let value = notation.resolve()?;
    times.into_iter().for_each(|(test, time)| into.tests[test as usize].seconds = Some(value(time)));
    for (at, column) in extra {
        let heading = csv.header[at].clone();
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
        && let Some(at) = csv.column("duration/time/runtime")?
    {
        into.warnings.push(format!(
            "{}: `{}` has no unit, so it is kept as a feature; name it `seconds` to use it as the duration",
            path.display(),
            csv.header[at]
        ));
    }
    Ok(())
}
