//! The coverage that runs of `test` have recorded, as the state folder keeps it.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::formats::test_id;
use crate::subject::commits::{Function, FunctionIndex, TestCoverage};
use crate::support::files;

const FORMAT_VERSION: u32 = 1;
const REMEDY: &str = "remove it, and the tests will be measured again";

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct RecordedCoverage {
    format_version: u32,
    /// Each by its file and its name. A data file has no name.
    functions: Vec<(String, String)>,
    /// Positions among the functions.
    pub tests: BTreeMap<String, Vec<FunctionIndex>>,
    #[serde(skip)]
    positions: HashMap<Function, FunctionIndex>,
}

impl RecordedCoverage {
    pub fn path(state_folder: &Path, runner_name: &str) -> PathBuf {
        state_folder.join(format!("coverage-{runner_name}.json"))
    }

    pub fn load(path: &Path) -> Result<Self> {
        if !path.exists() {
            return Ok(Self::default());
        }
        let stored: Self = files::read_versioned(path, "coverage", FORMAT_VERSION, REMEDY)?;
        let is_whole = stored.tests.values().flatten().all(|&function| (function as usize) < stored.functions.len());
        ensure!(is_whole, "{} is damaged; {REMEDY}", path.display());
        Ok(stored)
    }

    /// Replaces the stored coverage of the tests in `newer`, and drops that of the tests which are not `is_known`.
    pub fn update(path: &Path, newer: &[&Self], is_known: impl Fn(&str) -> bool) -> Result<()> {
        let (stored, mut merged) = (Self::load(path)?, Self { format_version: FORMAT_VERSION, ..Self::default() });
        for source in newer.iter().copied().rev().chain([&stored]) {
            let functions = source.all_functions();
            for (id, own) in &source.tests {
                if is_known(id) && !merged.tests.contains_key(id) {
                    merged.set(id, own.iter().filter_map(|&function| functions.get(function as usize)));
                }
            }
        }
        files::write(path, serde_json::to_vec(&merged)?)
    }

    pub(super) fn set<'a>(&mut self, id: &str, touched: impl Iterator<Item = &'a Function>) {
        let position_of = |function: &Function| {
            self.positions.get(function).copied().unwrap_or_else(|| {
                self.functions.push((function.file.clone(), function.name.clone()));
                *self.positions.entry(function.clone()).or_insert(self.functions.len() as FunctionIndex - 1)
            })
        };
        let positions = touched.map(position_of).sorted_unstable().dedup().collect();
        self.tests.insert(id.into(), positions);
    }

    fn all_functions(&self) -> Vec<Function> {
        self.functions.iter().map(|(file, name)| Function { file: file.clone(), name: name.clone() }).collect()
    }

    /// What each of the tests touched of these files, which are ascending. The tests are numbered as `ids` are. A case
    /// that was not measured touches what any case of its function did.
    pub(super) fn in_files(&self, paths: &[String], ids: &[String]) -> (Vec<Function>, Vec<TestCoverage>) {
        let is_wanted = self.functions.iter().map(|(file, _)| paths.binary_search(file).is_ok()).collect_vec();
        let by_function = self.tests.iter().map(|(id, own)| (test_id::without_parameters(id), own)).into_group_map();
        let wanted = |cases: &[&Vec<FunctionIndex>]| {
            let functions = cases.iter().copied().flatten().copied().filter(|&function| is_wanted[function as usize]);
            functions.sorted_unstable().dedup().collect_vec()
        };
        let mut of_functions = HashMap::new();
        let row = |(test, id): (u32, &String)| {
            let (function, cases) = by_function.get_key_value(test_id::without_parameters(id))?;
            let functions = match self.tests.get(id) {
                Some(own) => wanted(&[own]),
                None => of_functions.entry(*function).or_insert_with(|| wanted(cases)).clone(),
            };
            Some(TestCoverage { test, functions })
        };
        (self.all_functions(), (0..).zip(ids).filter_map(row).collect())
    }
}
