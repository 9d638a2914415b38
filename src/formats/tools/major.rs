//! Major's `mutants.log`, with its maps of tests, kills and coverage.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use itertools::Itertools;

use super::report_files::files_in;
use crate::formats::measurements::{CodeLocation, MeasuredMutant, Measurements};
use crate::formats::reading::{self, CsvReader};
use crate::formats::tokens;
use crate::support::files;

const NAMES: [&str; 7] =
    ["mutants.log", "testmap.csv", "killmap.csv", "covmap.csv", "kill.csv", "killed.csv", "details.csv"];
const DETECTED: [&str; 4] = ["FAIL", "TIME", "EXC", "KILLED"];

/// Any of them may be absent.
#[derive(Default)]
pub struct Files {
    pub log: Option<PathBuf>,
    pub tests: Option<PathBuf>,
    pub kills: Option<PathBuf>,
    pub coverage: Option<PathBuf>,
    pub statuses: Option<PathBuf>,
}

/// One file stands for all of its run: those beside it whose names start the same way.
pub fn read(path: &Path, into: &mut Measurements) -> Result<()> {
    let lower = |file: &Path| files::plain_name(file).to_lowercase();
    let prefix =
        NAMES.iter().find_map(|name| lower(path).strip_suffix(name).map(String::from)).filter(|_| path.is_file());
    let candidates = match (&prefix, std::path::absolute(path)?.parent()) {
        (Some(_), Some(folder)) => files::entries(folder)?,
        _ if path.is_dir() => files_in(path, &NAMES)?,
        _ => return read_files(&Files { log: Some(path.into()), ..Files::default() }, into),
    };
    let [log, tests, kills, coverage, statuses, killed, details] = NAMES.map(|name| {
        let fits = |file: &&PathBuf| {
            lower(file).strip_suffix(name).is_some_and(|start| {
                prefix.as_ref().is_none_or(|prefix| prefix.starts_with(start) && (start == prefix || name == NAMES[0]))
            })
        };
        let found = candidates.iter().filter(fits).at_most_one();
        found.ok().map(Option::<&PathBuf>::cloned).with_context(|| {
            format!("{} has several files named like {name}; give one run's killMap.csv", path.display())
        })
    });
    ensure!(
        !candidates.is_empty(),
        "{} has no mutants.log or killMap.csv; give the folder that Major wrote",
        path.display()
    );
    read_files(
        &Files {
            log: log?,
            tests: tests?,
            kills: kills?,
            coverage: coverage?,
            statuses: statuses?.or(killed?).or(details?),
        },
        into,
    )
}

pub fn read_files(files: &Files, into: &mut Measurements) -> Result<()> {
    let mut mutants = files.log.as_deref().map_or(Ok(BTreeMap::new()), |log| read_log(log, into))?;
    let tests = files.tests.as_deref().map(|file| read_test_map(file, into)).transpose()?;
    let mut lookup = MutantLookup { mutants: &mut mutants, has_log: files.log.is_some(), into };
    if let Some(file) = &files.statuses {
        let (mut csv, [number]) = CsvReader::open(file, ["MutantNo"])?;
        while csv.advance()? {
            let mutant = lookup.mutant(&csv, number)?;
            mutant.status = csv.cell(number + 1).to_uppercase();
            mutant.detected = DETECTED.contains(&mutant.status.as_str());
            ensure!(
                mutant.detected || ["LIVE", "UNCOV"].contains(&mutant.status.as_str()),
                csv.problem("the status is truncated or unknown; give FAIL, TIME, EXC, LIVE or UNCOV")
            );
        }
    }
    for (file, kills) in [(&files.coverage, false), (&files.kills, true)] {
        let Some(file) = file else { continue };
        let (mut csv, [test, number]) = CsvReader::open(file, ["TestNo", "MutantNo"])?;
        while csv.advance()? {
            let test = match &tests {
                Some(tests) => *tests
                    .get(csv.name(test)?)
                    .ok_or_else(|| csv.problem("testMap.csv lacks this test; give the whole files of one run"))?,
                None => lookup.into.test(csv.name(test)?)?,
            };
            let mutant = lookup.mutant(&csv, number)?;
            mutant.covering.push(test);
            if kills {
                mutant.killers.get_or_insert_default().push(test);
            }
        }
    }
    for mut mutant in mutants.into_values() {
        if let Some(map) = &files.kills {
            let killed = !mutant.killers.get_or_insert_default().is_empty();
            ensure!(
                killed || !mutant.detected,
                "{} names no killer of the killed mutant {}, so it is truncated; run Major again",
                map.display(),
                mutant.id
            );
            mutant.detected = killed;
        }
        if mutant.status.is_empty() {
            mutant.status =
                mutant.killers.as_ref().map_or("UNKNOWN", |_| if mutant.detected { "KILLED" } else { "LIVE" }).into();
        }
        into.add_mutant(mutant)?;
    }
    let is_judged = files.kills.is_some() || files.statuses.is_some();
    let unjudged = if is_judged { 0 } else { into.mutant_counts.by_status.values().sum() };
    into.add_mutant_facts(files.kills.is_some(), unjudged);
    Ok(())
}

struct MutantLookup<'a> {
    mutants: &'a mut BTreeMap<u32, MeasuredMutant>,
    has_log: bool,
    into: &'a mut Measurements,
}

impl MutantLookup<'_> {
    fn mutant(&mut self, csv: &CsvReader, column: usize) -> Result<&mut MeasuredMutant> {
        let number: u32 =
            csv.name(column)?.parse().map_err(|_| csv.problem("`MutantNo` is no whole number; mend the row"))?;
        if !self.mutants.contains_key(&number) {
            ensure!(!self.has_log, csv.problem(format!("mutants.log lacks mutant {number}, so it is truncated or of another run; give the whole files of one run")));
            let (id, location) =
                (number.to_string(), self.into.location(CodeLocation::opaque(&format!("mutant {number}")))?);
            self.mutants.insert(number, MeasuredMutant { id, location, ..MeasuredMutant::default() });
        }
        Ok(self.mutants.entry(number).or_default())
    }
}

fn read_test_map(file: &Path, into: &mut Measurements) -> Result<HashMap<String, u32>> {
    let (mut csv, [number, name]) = CsvReader::open(file, ["TestNo", "TestName"])?;
    let (runtime, mut tests) = (csv.column("Runtime")?, HashMap::new());
    while csv.advance()? {
        let test = into.another_test(csv.name(name)?)?;
        let milliseconds = runtime.and_then(|column| csv.cell(column).parse::<u64>().ok());
        into.tests[test as usize].seconds = milliseconds.map(|time| time as f64 / 1e3);
        ensure!(
            tests.insert(csv.name(number)?.into(), test).is_none(),
            csv.problem("this `TestNo` is used twice; give the file of one run")
        );
    }
    Ok(tests)
}

pub fn is_log_line(line: &str) -> bool {
    split_log_line(line).is_some() && line.contains("|==>")
}

fn split_log_line(line: &str) -> Option<(u32, &str, &str)> {
    let (number, operator, rest) = line.splitn(3, ':').collect_tuple()?;
    Some((number.parse().ok()?, operator, rest))
        .filter(|_| !operator.is_empty() && operator.bytes().all(|byte| byte.is_ascii_uppercase()))
}

fn read_log(log: &Path, into: &mut Measurements) -> Result<BTreeMap<u32, MeasuredMutant>> {
    let (mut mutants, mut entry) = (BTreeMap::new(), String::new());
    reading::lines(log, |line| {
        // Code with a line break in it goes on in the next line.
        match split_log_line(line) {
            Some(_) => ensure!(entry.is_empty(), "the entry above has no `|==>`; give Major's own mutants.log"),
            None if entry.is_empty() => return Ok(()),
            None => {}
        }
        entry += line;
        if line.contains("|==>") {
            let text = std::mem::take(&mut entry);
            let (number, operator, (location, change)) = split_log_line(&text)
                .and_then(|(number, operator, rest)| Some((number, operator, location_and_change(rest)?)))
                .context("the entry has no class and line; give Major's own mutants.log")?;
            let (id, location, tokens) = (number.to_string(), into.location(location)?, tokens::words(&change));
            let earlier = mutants.insert(
                number,
                MeasuredMutant { id, operator: operator.into(), location, tokens, ..MeasuredMutant::default() },
            );
            ensure!(earlier.is_none(), "mutant {number} is listed twice; give the log of one run");
        }
        Ok(())
    })?;
    ensure!(entry.is_empty(), "{}: the last entry is truncated; run Major again", log.display());
    ensure!(!mutants.is_empty(), "{} lists no mutant; give Major's mutants.log", log.display());
    Ok(mutants)
}

/// From `from:to:class[@method]:line[:offset]:change`, where the first two and the last may hold colons.
fn location_and_change(entry: &str) -> Option<(CodeLocation, String)> {
    let fields = entry.split(':').collect_vec();
    let is_location = |&at: &usize| {
        let class = fields[at].split('@').next().unwrap_or_default();
        class.starts_with(char::is_alphabetic)
            && class.chars().all(|c| c.is_alphanumeric() || "._$".contains(c))
            && fields[at + 1].parse::<u32>().is_ok()
    };
    let at =
        (2..fields.len().saturating_sub(2)).filter(is_location).min_by_key(|&at| !fields[at].contains(['@', '.']))?;
    let (class, method) = fields[at].split_once('@').unwrap_or((fields[at], ""));
    Some((CodeLocation::in_java(class, method, fields[at + 1].parse().ok()?), fields[at + 2..].join(":")))
}
