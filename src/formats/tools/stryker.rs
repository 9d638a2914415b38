//! The mutation-testing-report JSON of Stryker, which Infection writes too.

use std::collections::{HashMap, HashSet};
use std::fmt;
use std::path::Path;

use anyhow::{Result, ensure};
use serde::Deserialize;
use serde::de::{DeserializeSeed, Deserializer, Error, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::Value;

use super::report_files::some_files_in;
use crate::formats::measurements::{CodeLocation, MeasuredMutant, Measurements};
use crate::formats::reading::json;
use crate::formats::tokens;

/// Errors and mutants that were not run stay out of Stryker's score.
const VALID: [&str; 4] = ["Killed", "Timeout", "Survived", "NoCoverage"];

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Mutant {
    id: Value,
    #[serde(default)]
    mutator_name: String,
    status: String,
    location: Location,
    replacement: Option<String>,
    covered_by: Option<Vec<Value>>,
    killed_by: Option<Vec<Value>>,
}

#[derive(Deserialize)]
struct Location {
    start: Position,
}

#[derive(Deserialize)]
struct Position {
    line: u32,
}

#[derive(Deserialize)]
struct Test {
    id: Value,
    name: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Config {
    disable_bail: Option<bool>,
}

/// Until the end of the file, tests go by their ids.
struct ReportState<'a> {
    into: &'a mut Measurements,
    file: String,
    /// By id, which tests of one name may share.
    names: Vec<(String, String)>,
    has_files: bool,
    is_bail_disabled: Option<bool>,
    most_killers: usize,
    invalid: usize,
}

pub fn read(path: &Path, into: &mut Measurements) -> Result<()> {
    let files = some_files_in(path, &[".json"])?;
    ensure!(files.len() == 1, "{} holds several JSON files; give the report itself", path.display());
    let mut report = ReportState {
        into,
        file: String::new(),
        names: Vec::new(),
        has_files: false,
        is_bail_disabled: None,
        most_killers: 0,
        invalid: 0,
    };
    json::read(&files[0], "the JSON report of Stryker", LevelVisitor(Level::Report, &mut report))?;
    let ReportState { names, has_files, is_bail_disabled, most_killers, invalid, .. } = report;
    ensure!(has_files, "{} has no `files`; give the JSON report of Stryker", files[0].display());

    let ids = std::mem::take(&mut into.tests);
    let named: HashSet<&String> = names.iter().map(|(id, _)| id).collect();
    let unnamed = ids.keys().filter(|id| !named.contains(id)).map(|id| (id, id));
    let mut positions: HashMap<&String, Vec<u32>> = HashMap::new();
    for (id, name) in names.iter().map(|(id, name)| (id, name)).chain(unnamed) {
        positions.entry(id).or_default().push(into.another_test(name)?);
    }
    // Which of the tests that share an id killed a mutant is not told, so each of them counts.
    let renumbered: Vec<&Vec<u32>> = ids.keys().map(|id| &positions[id]).collect();
    for tests in
        into.mutants.iter_mut().flat_map(|mutant| [&mut mutant.covering].into_iter().chain(&mut mutant.killers))
    {
        *tests = tests.iter().flat_map(|&test| renumbered[test as usize]).copied().collect();
    }
    into.lists_suite = !names.is_empty();
    into.add_mutant_facts(most_killers > 0 && is_bail_disabled.unwrap_or(most_killers > 1), invalid);
    Ok(())
}

/// Real reports have ids as numbers too.
fn id_text(id: &Value) -> String {
    id.as_str().map_or_else(|| id.to_string(), String::from)
}

impl ReportState<'_> {
    fn add(&mut self, mut mutant: Mutant) -> Result<()> {
        if let Some(&status) = VALID.iter().find(|status| status.eq_ignore_ascii_case(mutant.status.trim())) {
            mutant.status = status.into();
        }
        let mut tests = |ids: Option<Vec<Value>>| {
            ids.iter().flatten().map(|id| self.into.test(&id_text(id))).collect::<Result<Vec<u32>>>()
        };
        let (covering, killers) = (tests(mutant.covered_by)?, tests(mutant.killed_by)?);
        let known = match mutant.status.as_str() {
            "Killed" => !killers.is_empty(),
            status => VALID[2..].contains(&status),
        };
        self.most_killers = self.most_killers.max(killers.len());
        self.invalid += usize::from(!VALID.contains(&mutant.status.as_str()));
        let measured = MeasuredMutant {
            id: id_text(&mutant.id),
            operator: mutant.mutator_name,
            detected: VALID[..2].contains(&mutant.status.as_str()),
            status: mutant.status,
            location: self.into.location(CodeLocation {
                file: self.file.clone(),
                line: mutant.location.start.line,
                ..CodeLocation::default()
            })?,
            tokens: tokens::words(&mutant.replacement.unwrap_or_default()),
            killers: known.then_some(killers),
            covering,
        };
        self.into.add_mutant(measured)
    }
}

#[derive(Clone, Copy)]
enum Level {
    Report,
    Files,
    TestFiles,
    File,
    Mutants,
    Tests,
}

/// Goes down to each mutant and test, so that no list of them is ever held.
struct LevelVisitor<'a, 'b>(Level, &'a mut ReportState<'b>);

impl<'de> DeserializeSeed<'de> for LevelVisitor<'_, '_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for LevelVisitor<'_, '_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object or a list")
    }

    fn visit_unit<E: Error>(self) -> Result<(), E> {
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        let Self(level, report) = self;
        while let Some(key) = map.next_key::<String>()? {
            let inner = match (level, key.as_str()) {
                (Level::Report, "files") => Level::Files,
                (Level::Report, "testFiles") => Level::TestFiles,
                (Level::Files | Level::TestFiles, _) => Level::File,
                (Level::File, "mutants") => Level::Mutants,
                (Level::File, "tests") => Level::Tests,
                (Level::Report, "config") => {
                    report.is_bail_disabled =
                        map.next_value::<Option<Config>>()?.and_then(|config| config.disable_bail);
                    continue;
                }
                _ => {
                    map.next_value::<IgnoredAny>()?;
                    continue;
                }
            };
            report.has_files |= matches!(inner, Level::Files);
            if matches!(inner, Level::File) {
                report.file = key.replace('\\', "/");
            }
            map.next_value_seed(LevelVisitor(inner, report))?;
        }
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<(), A::Error> {
        match self {
            Self(Level::Mutants, report) => {
                while let Some(mutant) = list.next_element()? {
                    report.add(mutant).map_err(Error::custom)?;
                }
            }
            Self(Level::Tests, report) => {
                while let Some(Test { id, name }) = list.next_element()? {
                    report.names.push((id_text(&id), name));
                }
            }
            // PHP writes an empty object as a list.
            _ if list.next_element::<IgnoredAny>()?.is_none() => {}
            _ => return Err(Error::custom("a list where an object belongs")),
        }
        Ok(())
    }
}
