//! A TOML file whose every value can be traced to its line.

use std::fmt::Display;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, ensure};
use serde::de::DeserializeOwned;
use toml::de::{DeTable, DeValue};

use crate::support::names::{self, Located};

const FORMAT_VERSION: i64 = 1;

pub struct TomlFile {
    pub path: PathBuf,
    pub text: String,
}

impl TomlFile {
    pub fn new(path: &Path, text: String) -> Self {
        Self { path: path.into(), text }
    }

    pub fn parse<T: DeserializeOwned>(&self) -> Result<T> {
        let table: toml::Table = toml::from_str(&self.text).map_err(|problem| self.explain(&problem))?;
        let version = table.get("format_version").and_then(toml::Value::as_integer).unwrap_or(FORMAT_VERSION);
        ensure!(
            version <= FORMAT_VERSION,
            "{}: this is format {version}, and this firstfail reads up to {FORMAT_VERSION}; upgrade firstfail",
            self.place(&[&"format_version"])
        );
        toml::from_str(&self.text).map_err(|problem| self.explain(&problem))
    }

    /// `file:line` of the value that the keys and array positions lead to, or of the last one that exists.
    pub fn place(&self, steps: &[&dyn Display]) -> String {
        let Ok(root) = DeTable::parse(&self.text) else { return self.at(0) };
        let (root, mut offset) = (DeValue::Table(root.into_inner()), 0);
        let mut value = &root;
        for step in steps.iter().map(ToString::to_string) {
            let by_position = || value.get(step.parse::<usize>().ok()?);
            let Some(next) = value.get(step.as_str()).or_else(by_position) else { break };
            (value, offset) = (next.get_ref(), next.span().start);
        }
        self.at(offset)
    }

    pub fn located<T>(&self, value: T, steps: &[&dyn Display]) -> Located<T> {
        Located { value, place: self.place(steps) }
    }

    /// Each item of the array that the steps lead to.
    pub fn each<T: Clone>(&self, items: &[T], steps: &[&dyn Display]) -> Vec<Located<T>> {
        items.iter().enumerate().map(|(at, item)| self.located(item.clone(), &[steps, &[&at]].concat())).collect()
    }

    fn at(&self, offset: usize) -> String {
        format!("{}:{}", self.path.display(), 1 + self.text.bytes().take(offset).filter(|&byte| byte == b'\n').count())
    }

    /// serde lists the valid names in its message, and nowhere else.
    fn explain(&self, problem: &toml::de::Error) -> anyhow::Error {
        let (message, place) = (problem.message(), self.at(problem.span().map_or(0, |span| span.start)));
        let unknown =
            [("unknown field `", "key"), ("unknown variant `", "value")].into_iter().find_map(|(opening, what)| {
                let (name, valid) = message.strip_prefix(opening)?.rsplit_once("`, expected ")?;
                Some(names::unknown(what, name, valid.split('`').skip(1).step_by(2)))
            });
        let remedy = if message.contains("map, expected a sequence") {
            "put the table's name in double brackets"
        } else {
            "mend this line of the TOML"
        };
        unknown.unwrap_or_else(|| anyhow!("{}; {remedy}", message.trim_end())).context(place)
    }
}
