//! The protocol's other end, for prioritizers written against the library.

use std::collections::BTreeMap;
use std::io::{BufRead, Write};
use std::path::{Path, PathBuf};

use anyhow::Context;
use serde_json::{Value, json};

use super::Parameters;
use super::messages::{self, Declaration, Evidence, PROTOCOL, Request, Run};
use crate::subject::columns;
use crate::support::{files, names};

/// Set when the binary is started again to be one of its own methods.
pub const METHOD: &str = "FIRSTFAIL_SERVE";

/// Any error; its text becomes the reason of the failed rows.
pub type Error = Box<dyn std::error::Error + Send + Sync>;

/// A test prioritizer of your own; [`main_with`](crate::cli::main_with) lets studies name it.
///
/// It runs in a child process, so a panic or a hang fails its rows and not the study.
pub trait Prioritizer {
    /// What it cannot do without. It is not scored on a subject that lacks any of this.
    fn needs(&self) -> Vec<Evidence>;

    /// What it uses where there is any.
    fn wants(&self) -> Vec<Evidence> {
        Vec::new()
    }

    /// The numbers that a study may set, with their defaults.
    fn parameters(&self) -> Vec<(&'static str, f64)> {
        Vec::new()
    }

    /// Whether [`train`](Self::train) is to be called.
    fn trains(&self) -> bool {
        false
    }

    /// Learns from other projects and their outcomes, and saves what [`Suite::model`] is to hold in the folder `model`.
    fn train(&self, _examples: &[Suite], _validation: &[Suite], _model: &Path) -> Result<(), Error> {
        Ok(())
    }

    /// Each of [`Suite::tests`] once, the first to run first.
    fn order(&self, suite: &Suite) -> Result<Vec<u32>, Error>;
}

/// What a prioritizer is told of a project. Evidence that it did not ask for is absent.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Suite {
    /// The numbers of the tests to order. They are drawn at random, so a stable sort breaks ties fairly.
    pub tests: Vec<u32>,
    /// Each test's duration, by its number.
    pub seconds: Option<Vec<f64>>,
    /// How many statements each test covers, by its number.
    pub statements: Option<Vec<u32>>,
    /// The nodes of each edit under test.
    pub diff: Option<Vec<Vec<u32>>>,
    /// The words of each of those edits.
    pub diff_tokens: Option<Vec<String>>,
    /// Every use of a name in each of them, whole; or its words, where only those are known.
    pub diff_names: Option<Vec<String>>,
    /// The earlier CI cycles, oldest first.
    pub past: Vec<Vec<Run>>,
    /// The folder that training filled.
    pub model: Option<PathBuf>,
    /// For anything drawn at random.
    pub seed: u64,
    /// The values of [`Prioritizer::parameters`].
    pub parameters: BTreeMap<String, f64>,
    tables: BTreeMap<String, PathBuf>,
}

impl Suite {
    /// Reads one of the protocol's tables, such as `coverage`.
    pub fn table(&self, name: &str) -> Result<Table, Error> {
        let path = self.tables.get(name).ok_or_else(|| names::unknown("table", name, self.tables.keys()))?;
        Ok(Table(columns::Table::from_parquet(&files::read(path)?)?))
    }

    fn new(sent: messages::SuiteMessage, seed: u64, parameters: &Parameters) -> Self {
        let number = |(name, value): (&String, &toml::Value)| {
            Some((name.clone(), value.as_float().or(value.as_integer().map(|whole| whole as f64))?))
        };
        let messages::SuiteMessage { tests, seconds, statements, tables, .. } = sent;
        let (tests, parameters) = ((0..tests as u32).collect(), parameters.iter().filter_map(number).collect());
        Self { tests, seconds, statements, seed, parameters, tables, ..Self::default() }
    }
}

/// A table of evidence, read a column at a time.
pub struct Table(columns::Table);

impl Table {
    /// The names of its columns.
    pub fn columns(&self) -> Vec<String> {
        self.0.names()
    }

    /// A column of whole numbers.
    pub fn numbers(&self, column: &str) -> Result<Vec<u32>, Error> {
        Ok(self.0.numbers(column)?)
    }

    /// A column of `features`, whose cells may be empty.
    pub fn reals(&self, column: &str) -> Result<Vec<Option<f64>>, Error> {
        Ok(self.0.optional_reals(column)?)
    }

    /// A column of text.
    pub fn text(&self, column: &str) -> Result<Vec<String>, Error> {
        Ok(self.0.text(column)?)
    }

    /// A column of true and false.
    pub fn flags(&self, column: &str) -> Result<Vec<bool>, Error> {
        Ok(self.0.flags(column)?)
    }
}

/// Answers requests until the input ends.
pub fn serve(prioritizer: &dyn Prioritizer) -> anyhow::Result<()> {
    let mut suite = Suite::default();
    for line in std::io::stdin().lock().lines() {
        let line: Value = serde_json::from_str(&line?)?;
        let id = line["id"].clone();
        let request = serde_json::from_value(line).context("the request is not of this protocol")?;
        let mut reply =
            answer(prioritizer, request, &mut suite).unwrap_or_else(|error| json!({ "error": error.to_string() }));
        reply["id"] = id;
        // The first line break ends whatever the prioritizer printed without one.
        std::io::stdout().write_all(format!("\n{reply}\n").as_bytes())?;
    }
    Ok(())
}

fn answer(prioritizer: &dyn Prioritizer, request: Request, current: &mut Suite) -> Result<Value, Error> {
    match request {
        Request::Hello { .. } => {
            return Ok(json!(Declaration {
                protocol: PROTOCOL,
                needs: prioritizer.needs(),
                wants: prioritizer.wants(),
                trains: prioritizer.trains(),
                version: None,
                parameters: prioritizer
                    .parameters()
                    .into_iter()
                    .map(|(name, value)| (name.into(), value.into()))
                    .collect(),
            }));
        }
        Request::Train { seed, parameters, model, examples, validation, .. } => {
            let [examples, validation]: [Vec<Suite>; 2] = [examples, validation]
                .map(|sent| sent.into_iter().map(|sent| Suite::new(sent, seed, &parameters)).collect());
            prioritizer.train(&examples, &validation, &model)?;
        }
        Request::Suite { seed, parameters, model, suite, .. } => {
            *current = Suite { model, ..Suite::new(suite, seed, &parameters) }
        }
        Request::Learn { runs } => current.past.push(runs),
        Request::Order { tests, diff, tokens, names } => {
            current.tests = tests.unwrap_or_else(|| std::mem::take(&mut current.tests));
            (current.diff, current.diff_tokens, current.diff_names) = (diff, tokens, names);
            return Ok(json!({ "order": prioritizer.order(current)? }));
        }
    }
    Ok(json!({}))
}
