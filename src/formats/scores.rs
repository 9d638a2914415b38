//! `scores.csv`: one row for each episode, method and seed.

use std::collections::HashMap;
use std::io::{Read, Write};
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail, ensure};
use flate2::Compression;
use flate2::read::MultiGzDecoder;
use flate2::write::GzEncoder;
use itertools::Itertools;

use crate::files;

const KEYS: [&str; 6] = ["dataset", "setting", "project", "episode", "method", "seed"];
pub const METRICS: [&str; 8] = [
    "apfd",
    "apfdc",
    "mutation_score",
    "first_failure_rank",
    "first_failure_seconds",
    "rank_seconds",
    "napfd",
    "tests",
];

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

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct EpisodeName {
    pub dataset: String,
    pub project: String,
    pub episode: String,
}

#[derive(Clone, Debug)]
pub struct Row {
    pub setting: String,
    pub method: String,
    pub name: EpisodeName,
    pub seed: String,
    /// One for each column that was asked for.
    pub values: Vec<Option<f64>>,
}

impl Row {
    pub fn get(&self, metric: Metric) -> Option<f64> {
        self.values[metric as usize]
    }

    fn keys(&self) -> [&str; 6] {
        [&self.name.dataset, &self.setting, &self.name.project, &self.name.episode, &self.method, &self.seed]
    }
}

pub fn write(path: &Path, rows: &[Row]) -> Result<()> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    writer.write_record(KEYS.iter().chain(&METRICS))?;
    for row in rows {
        let values = row.values.iter().map(|value| value.map(|value| value.to_string()).unwrap_or_default());
        writer.write_record(row.keys().map(String::from).into_iter().chain(values))?;
    }
    let text = writer.into_inner()?;
    if path.extension().is_none_or(|extension| extension != "gz") {
        return files::write(path, text);
    }
    let mut packed = GzEncoder::new(Vec::new(), Compression::best());
    packed.write_all(&text)?;
    files::write(path, packed.finish()?)
}

/// Reads the six key columns and `metrics`, from a plain or gzipped file.
pub fn read(path: &Path, metrics: &[&str]) -> Result<Vec<Row>> {
    let mut bytes = files::read(path)?;
    if bytes.starts_with(&[0x1f, 0x8b]) {
        let packed = std::mem::take(&mut bytes);
        let unpacked = MultiGzDecoder::new(packed.as_slice()).read_to_end(&mut bytes);
        unpacked.with_context(|| format!("{} is a damaged gzip file; restore it", path.display()))?;
    }
    parse(&files::decode(&bytes, path)?, metrics).with_context(|| path.display().to_string())
}

fn parse(text: &str, metrics: &[&str]) -> Result<Vec<Row>> {
    let header =
        text.lines().find(|line| !line.trim().is_empty()).context("it is empty; give the scores.csv of a run")?;
    // Spreadsheets in much of Europe save semicolons and decimal commas.
    let delimiter =
        [b',', b';', b'\t'].into_iter().max_by_key(|&mark| header.matches(char::from(mark)).count()).unwrap_or(b',');
    let reader = csv::ReaderBuilder::new()
        .delimiter(delimiter)
        .has_headers(false)
        .flexible(true)
        .trim(csv::Trim::All)
        .from_reader(text.as_bytes());
    let mut records =
        reader.into_records().filter(|record| !record.as_ref().is_ok_and(|record| record.iter().all(str::is_empty)));
    let header = records.next().context("it has no header; give the scores.csv of a run")??;
    let column = |name: &&str| match (0..header.len())
        .filter(|&at| header[at].eq_ignore_ascii_case(name))
        .collect::<Vec<_>>()[..]
    {
        [at] => Ok(at),
        [] => Err(anyhow!(
            "the header has no `{name}`; the first line must name the columns, and has: {}",
            header.iter().join(", ")
        )),
        _ => Err(anyhow!("the header has `{name}` twice; remove one")),
    };
    let keys: Vec<usize> = KEYS.iter().map(column).collect::<Result<_>>()?;
    let columns: Vec<usize> = metrics.iter().map(column).collect::<Result<_>>()?;
    let needed = keys.iter().chain(&columns).max().map_or(0, |last| last + 1);

    let (mut rows, mut lines) = (Vec::new(), Vec::new());
    for record in records {
        let record = record?;
        let line = record.position().map_or(0, csv::Position::line);
        let fits = record.len() >= needed && record.iter().skip(header.len()).all(str::is_empty);
        ensure!(
            fits,
            "line {line} has {} cells and the header {}; mend the line, and quote cells that hold a separator",
            record.len(),
            header.len()
        );
        let value = |&at: &usize| {
            number(&record[at], delimiter).with_context(|| {
                format!("line {line}: `{}` is `{}`; give a number, or nothing", &header[at], &record[at])
            })
        };
        let [dataset, setting, project, episode, method, seed] =
            std::array::from_fn(|key| record[keys[key]].to_owned());
        let values = columns.iter().map(value).collect::<Result<_>>()?;
        rows.push(Row { setting, method, name: EpisodeName { dataset, project, episode }, seed, values });
        lines.push(line);
    }
    let mut seen = HashMap::new();
    for (row, line) in rows.iter().zip(lines) {
        if let Some(earlier) = seen.insert(row.keys(), line) {
            bail!("line {line} repeats the episode, method and seed of line {earlier}; remove one of them");
        }
    }
    Ok(rows)
}

/// The outer `None` is for a cell that is no number; the inner one for "not applicable".
fn number(cell: &str, delimiter: u8) -> Option<Option<f64>> {
    if ["", "na", "n/a", "nan", "null"].iter().any(|missing| cell.eq_ignore_ascii_case(missing)) {
        return Some(None);
    }
    let cell = if delimiter == b',' { cell.to_owned() } else { cell.replace(',', ".") };
    cell.parse().ok().filter(|value: &f64| value.is_finite()).map(Some)
}

#[cfg(test)]
mod tests {
    const HEADER: &str = "dataset,setting,project,episode,method,seed,apfd\n";

    fn problem(rows: &str) -> String {
        format!("{:#}", super::parse(&format!("{HEADER}{rows}"), &["apfd"]).unwrap_err())
    }

    #[test]
    fn reads_a_european_spreadsheet() {
        let rows =
            super::parse(&format!("{}d;s;p;e;m;1; 0,75\r\n;;;;;;\r\n", HEADER.replace(',', ";")), &["apfd"]).unwrap();
        assert_eq!((rows.len(), rows[0].values[0]), (1, Some(0.75)));
    }

    #[test]
    fn names_the_line_of_each_problem() {
        assert!(problem("d,s,p,e,m,1,0.5\nd,s,p,e,m,2,high\n").contains("line 3: `apfd` is `high`"));
        assert!(problem("d,s,p,e,m,1,0,5\n").contains("line 2 has 8 cells"));
        assert!(problem("d,s,p,e,m,1,inf\n").contains("line 2"));
        assert!(problem("d,s,p,e,m,1,0.5\nd,s,p,e,m,1,0.6\n").contains("line 3 repeats"));
    }
}
