//! `scores.csv`: one row for each episode, method and seed.

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Result, bail};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::reading::{Notation, Sheet};
use crate::evaluate::metrics;
use crate::files;

const KEYS: [&str; 6] = ["dataset", "setting", "project", "episode", "method", "seed"];
const ERROR: &str = "error";
pub const METRICS: [&str; 17] = [
    "apfd",
    "apfdc",
    "mutation_score",
    "first_failure_rank",
    "first_failure_seconds",
    "rank_seconds",
    "napfd",
    "tests",
    "found_by_10",
    "found_by_20",
    "found_by_30",
    "found_by_40",
    "found_by_50",
    "found_by_60",
    "found_by_70",
    "found_by_80",
    "found_by_90",
];
/// The columns that runs of format 1 have.
pub const FIRST_METRICS: usize = Metric::Tests as usize + 1;

/// In the order of [`METRICS`].
#[derive(Clone, Copy, Debug)]
pub enum Metric {
    Apfd,
    Apfdc,
    MutationScore,
    FirstFailureRank,
    FirstFailureSeconds,
    RankSeconds,
    Napfd,
    Tests,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct EpisodeName {
    pub dataset: String,
    pub project: String,
    pub episode: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Row {
    pub setting: String,
    pub method: String,
    pub name: EpisodeName,
    pub seed: String,
    /// One for each column that was asked for.
    pub values: Vec<Option<f64>>,
    /// Why the method gave no order. The values are then the worst that there are.
    pub error: Option<String>,
}

impl Row {
    pub fn get(&self, metric: Metric) -> Option<f64> {
        self.values[metric as usize]
    }

    /// The share of the episode's faults that this tenth of the order has found, counting from 0.
    pub fn found_by(&self, tenth: usize) -> Option<f64> {
        // In format 1 an episode is one fault, whose rank tells.
        let by_rank = || {
            Some(
                metrics::discovery(self.get(Metric::Tests)? as usize, self.get(Metric::FirstFailureRank)? as usize)
                    [tenth],
            )
        };
        self.values.get(FIRST_METRICS + tenth).copied().unwrap_or_else(by_rank)
    }

    pub fn keys(&self) -> [&str; 6] {
        [&self.name.dataset, &self.setting, &self.name.project, &self.name.episode, &self.method, &self.seed]
    }
}

pub fn write(path: &Path, rows: &[Row]) -> Result<()> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    writer.write_record(KEYS.iter().chain(&METRICS).chain([&ERROR]))?;
    for row in rows {
        let values = row.values.iter().map(|value| value.map(|value| value.to_string()).unwrap_or_default());
        let error = as_spreadsheet_text(row.error.as_deref().unwrap_or_default());
        writer.write_record(row.keys().map(as_spreadsheet_text).into_iter().chain(values).chain([error]))?;
    }
    let text = writer.into_inner()?;
    if path.extension().is_none_or(|extension| extension != "gz") {
        return files::write(path, text);
    }
    files::write(path, files::gzip(&text, 6)?)
}

/// A spreadsheet would run text that starts like a formula.
pub fn as_spreadsheet_text(text: &str) -> String {
    if looks_like_formula(text) { format!("'{text}") } else { text.into() }
}

pub fn from_spreadsheet_text(cell: &str) -> &str {
    cell.strip_prefix('\'').filter(|text| looks_like_formula(text)).unwrap_or(cell)
}

fn looks_like_formula(text: &str) -> bool {
    text.trim_start_matches('\'').starts_with(['=', '+', '-', '@', '\t', '\r'])
}

/// Reads the six key columns and `metrics`.
pub fn read(path: &Path, metrics: &[&str]) -> Result<Vec<Row>> {
    let (mut sheet, keys) = Sheet::open(path, KEYS)?;
    let columns: Vec<usize> = metrics.iter().map(|name| sheet.need(name)).try_collect()?;
    let errors = sheet.column(ERROR)?.filter(|at| !columns.contains(at));
    let (mut notation, mut rows, mut seen) = (Notation::default(), Vec::new(), HashMap::new());
    while sheet.advance()? {
        let keys = keys.map(|at| from_spreadsheet_text(sheet.cell(at)).to_owned());
        if let Some(earlier) = seen.insert(keys.clone(), sheet.line) {
            bail!(sheet.problem(format!(
                "the row repeats the episode, method and seed of line {earlier}; remove one of them"
            )));
        }
        let numbers: Vec<_> =
            columns.iter().map(|&at| notation.read(sheet.cell(at), || sheet.place())).try_collect()?;
        let error = errors.map(|at| from_spreadsheet_text(sheet.cell(at)).to_owned()).filter(|error| !error.is_empty());
        rows.push((keys, numbers, error));
    }
    let value = notation.settle()?;
    let row =
        |([dataset, setting, project, episode, method, seed], numbers, error): ([String; 6], Vec<Option<_>>, _)| {
            let values = numbers.into_iter().map(|number| number.map(&value)).collect();
            Row { setting, method, name: EpisodeName { dataset, project, episode }, seed, values, error }
        };
    Ok(rows.into_iter().map(row).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    const HEADER: &str = "dataset,setting,project,episode,method,seed,apfd\n";

    fn parse(text: &str) -> Result<Vec<Row>> {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, text).unwrap();
        read(file.path(), &["apfd"])
    }

    fn problem(rows: &str) -> String {
        format!("{:#}", parse(&format!("{HEADER}{rows}")).unwrap_err())
    }

    #[test]
    fn reads_a_european_spreadsheet() {
        let rows = parse(&format!("Scores\r\n{}d;s;p;e;m;1; 0,75\r\n;;;;;;\r\n", HEADER.replace(',', ";"))).unwrap();
        assert_eq!((rows.len(), rows[0].values[0]), (1, Some(0.75)));
    }

    #[test]
    fn names_the_line_of_each_problem() {
        assert!(problem("d,s,p,e,m,1,0.5\nd,s,p,e,m,2,high\n").contains(":3: `high` is not a number"));
        assert!(problem("d,s,p,e,m,1,0,5\n").contains(":2: the row has 8 cells"));
        assert!(problem("d,s,p,e,m,1,inf\n").contains(":2:"));
        assert!(problem("d,s,p,e,m,1,0.5\nd,s,p,e,m,1,0.6\n").contains(":3: the row repeats"));
    }

    #[test]
    fn an_error_like_a_formula_is_read_back() {
        let row = parse(&format!("{HEADER}d,s,p,e,m,1,0.5\n")).unwrap().remove(0);
        let (file, error) = (tempfile::NamedTempFile::new().unwrap(), Some("--fast is unknown".to_owned()));
        write(file.path(), &[Row { values: vec![None; METRICS.len()], error: error.clone(), ..row }]).unwrap();
        assert_eq!(read(file.path(), &[]).unwrap()[0].error, error);
    }

    #[test]
    fn a_name_like_a_formula_is_written_as_text_and_read_back() {
        let rows = parse(&format!("{HEADER}d,s,p,=1+1,''@m,1,0.5\n")).unwrap();
        let file = tempfile::NamedTempFile::new().unwrap();
        write(file.path(), &[Row { values: vec![None; METRICS.len()], ..rows[0].clone() }]).unwrap();
        assert!(files::read_text(file.path()).unwrap().contains("d,s,p,'=1+1,''@m,1"));
        assert_eq!(read(file.path(), &[]).unwrap()[0].keys(), ["d", "s", "p", "=1+1", "'@m", "1"]);
    }
}
