//! CI histories: a CSV file with a row for each run of a test, or a folder of builds' JUnit reports.

mod chronology;
mod dates;

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Result, anyhow, ensure};
use foldhash::fast::RandomState;
use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;

use super::reading::{CellOutcome, CsvReader, DecimalNotation};
use super::test_name;
use super::tools::junit::{self, AmbiguousNames, BuildReports};
use crate::subject::{Cycle, Run};
use crate::support::{files, names, text};

pub const COLUMNS: [&str; 3] = ["test/name", "cycle/build", "verdict/failed/outcome/status/result"];
const TIMESTAMP: &str = "timestamp/started/started at/start time/created at/date/time";

#[derive(Default)]
pub struct History {
    pub tests: IndexSet<String, RandomState>,
    pub cycles: Vec<Cycle>,
    pub warnings: Vec<String>,
}

impl History {
    /// Each cycle comes with its timestamp, if it has one.
    fn set_cycles(&mut self, cycles: Vec<(Cycle, Option<String>)>, path: &Path, remedy: &str) -> Result<()> {
        let path = path.display();
        ensure!(
            !cycles.is_empty(),
            "{path} holds no run of a test; give a CSV file of runs, or a folder of builds' JUnit reports"
        );
        let (names, timestamps): (Vec<&str>, Vec<_>) =
            cycles.iter().map(|(cycle, time)| (cycle.id.as_str(), time.as_deref())).unzip();
        let order = chronology::order(&names, &timestamps).map_err(|cause| {
            anyhow!("{path}: nothing tells the order in time of the builds, since {cause}; {remedy}")
        })?;
        let mut cycles = cycles.into_iter().map(|(cycle, _)| Some(cycle)).collect_vec();
        self.cycles = order.into_iter().filter_map(|at| cycles[at].take()).collect();
        Ok(())
    }
}

pub fn read(path: &Path) -> Result<History> {
    let mut history = if path.is_dir() { read_reports(path) } else { read_rows(path) }?;
    if history.cycles.iter().map(|cycle| cycle.runs.len()).sum::<usize>() == history.tests.len() {
        history.warnings.push(format!(
            "{}: no test runs twice, so this may be one build; give a folder for each build",
            path.display()
        ));
    }
    Ok(history)
}

fn read_reports(folder: &Path) -> Result<History> {
    ensure!(
        !junit::has_summary(folder),
        "{} holds the reports of one build; use `import junit`, or give a folder with a subfolder for each build",
        folder.display()
    );
    let (builds, mut ambiguous) = (junit::builds(folder)?, AmbiguousNames::default());
    let (mut history, mut cycles, mut merged) = (History::default(), Vec::new(), None);
    // A name that stands for several tests in any build needs a longer id in all, so then the reports are read a second time.
    for is_first_reading in [true, false] {
        (history, cycles, merged) = (History::default(), Vec::new(), None);
        let mut ids = IndexSet::new();
        for path in &builds {
            let build = BuildReports::read(path)?;
            if is_first_reading {
                ambiguous.add_build(&build.cases, junit::has_summary(path));
            }
            let tests = build.tests(&ambiguous)?;
            merged = merged.or_else(|| junit::merged_reports_warning(path, &tests));
            let runs = tests.into_iter().filter(|(_, test)| !test.is_skipped()).map(|(id, test)| Run {
                test: history.tests.insert_full(text::composed(&id).into_owned()).0 as u32,
                seconds: test.seconds,
                failed: test.has_failed(),
            });
            let runs = runs.collect_vec();
            let id = names::unused(files::plain_name(path).trim_end_matches(".xml"), |id| ids.contains(id));
            ids.insert(id.clone());
            cycles.extend((!runs.is_empty()).then_some((Cycle { id, runs }, build.timestamp)));
            history.warnings.extend(build.warnings);
        }
        if ambiguous.is_empty() {
            break;
        }
    }
    history.warnings.extend(merged.map(|merged| format!("{merged}, move each directly into {}", folder.display())));
    respell(&mut history.tests, &mut cycles);
    history.set_cycles(cycles, folder, "name each by its number or its date, as in 2026-03-01")?;
    Ok(history)
}

/// Gives each test its common spelling, but for those that share one and run in one build, as overloaded methods do.
fn respell(tests: &mut IndexSet<String, RandomState>, cycles: &mut [(Cycle, Option<String>)]) {
    let common = tests.iter().map(|name| test_name::canonical(name)).collect_vec();
    let mut is_shared: HashMap<&String, bool> = common.iter().duplicates().map(|name| (name, false)).collect();
    for (cycle, _) in cycles.iter() {
        let names = cycle.runs.iter().map(|run| &common[run.test as usize]).filter(|name| is_shared.contains_key(name));
        let repeated = names.duplicates().collect_vec();
        is_shared.extend(repeated.into_iter().map(|name| (name, true)));
    }
    let spelt = |(name, common): (String, &String)| match is_shared.get(common) {
        Some(true) => name.replace(char::is_control, " "),
        _ => common.clone(),
    };
    let earlier = std::mem::take(tests).into_iter().zip(&common);
    let positions = earlier.map(|names| tests.insert_full(spelt(names)).0 as u32).collect_vec();
    cycles.iter_mut().flat_map(|(cycle, _)| &mut cycle.runs).for_each(|run| run.test = positions[run.test as usize]);
}

/// No other column is kept, since one may give the outcome away: `LastResults` in the published files does.
fn read_rows(path: &Path) -> Result<History> {
    let (mut csv, [name, cycle, verdict]) = CsvReader::open(path, COLUMNS)?;
    let (duration, timestamp) = (csv.column("seconds/duration")?, csv.column(TIMESTAMP)?);
    let (mut history, mut notation) = (History::default(), DecimalNotation::default());
    let mut cycles = IndexMap::<String, (Vec<_>, Option<String>), RandomState>::default();
    while csv.advance()? {
        if csv.is_total(name) || csv.is_total(cycle) {
            history.warnings.push(csv.total_row_warning());
            continue;
        }
        let failed = match csv.outcome(verdict)? {
            CellOutcome::Skipped => continue,
            other => other == CellOutcome::Failed,
        };
        let time = notation.read(duration.map_or("", |at| csv.cell(at)), || csv.place())?;
        ensure!(!time.is_some_and(|time| time.is_negative()), csv.problem("the duration is negative; give 0 or more"));
        let (test, id) = (text::composed(csv.name(name)?), csv.name(cycle)?);
        let test = history.tests.get_index_of(&*test).unwrap_or_else(|| history.tests.insert_full(test.into()).0);
        let at = cycles.get_index_of(id).unwrap_or_else(|| cycles.insert_full(id.into(), Default::default()).0);
        let (runs, started) = &mut cycles[at];
        runs.push((test as u32, time, failed));
        if started.is_none() {
            *started = timestamp.map(|at| csv.cell(at)).filter(|cell| !cell.is_empty()).map(String::from);
        }
    }
    let value = notation.resolve()?;
    let run = |(test, time, failed): (u32, Option<_>, bool)| Run { test, seconds: time.map(&value), failed };
    let cycles =
        cycles.into_iter().map(|(id, (runs, time))| (Cycle { id, runs: runs.into_iter().map(run).collect() }, time));
    let mut cycles = cycles.collect_vec();
    // A column called `time` may hold durations, and is then no timestamp.
    let times = cycles.iter().filter_map(|(_, time)| time.as_deref()).collect_vec();
    let holds_durations = timestamp == csv.column("time")? && dates::as_timestamps(&times).is_empty();
    cycles.iter_mut().filter(|_| holds_durations).for_each(|(_, time)| *time = None);
    let read = [name, cycle, verdict].into_iter().chain(duration).chain(timestamp.filter(|_| !holds_durations));
    history.warnings.extend(csv.unread_columns_warning(&read.collect_vec()));
    history.set_cycles(cycles, path, "number them, or give each a `timestamp` such as 2026-03-01 12:00:00")?;
    Ok(history)
}
