//! `speed.csv`: how long each ranking took, beside a fixed piece of work timed at the same moment.

use std::path::Path;

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

use super::reading::{CsvReader, DecimalNotation};
use super::scores::{as_spreadsheet_text, from_spreadsheet_text};
use crate::support::files;

pub const FILE: &str = "speed.csv";
const COLUMNS: [&str; 6] = ["setting", "subject", "method", "seed", "rank_seconds", "reference_seconds"];

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Speed {
    pub setting: String,
    pub subject: String,
    pub method: String,
    pub seed: String,
    /// The mean over the subject's episodes.
    pub rank_seconds: f64,
    pub reference_seconds: f64,
}

pub fn write(path: &Path, speeds: &[Speed]) -> Result<()> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    writer.write_record(COLUMNS)?;
    for Speed { setting, subject, method, seed, rank_seconds, reference_seconds } in speeds {
        let names = [setting, subject, method, seed].map(|name| as_spreadsheet_text(name));
        writer.write_record(
            names.into_iter().chain([rank_seconds, reference_seconds].map(|seconds| format!("{seconds:.6}"))),
        )?;
    }
    files::write(path, writer.into_inner()?)
}

pub fn read(path: &Path) -> Result<Vec<Speed>> {
    let (mut csv, [setting, subject, method, seed, ranking, reference]) = CsvReader::open(path, COLUMNS)?;
    let (mut notation, mut rows) = (DecimalNotation::default(), Vec::new());
    while csv.advance()? {
        let names = [setting, subject, method, seed].map(|at| from_spreadsheet_text(csv.cell(at)).to_owned());
        let mut number = |at| {
            let number = notation.read(csv.cell(at), || csv.place())?;
            number.ok_or_else(|| csv.problem("a time is missing; fill it in, or remove the row"))
        };
        rows.push((names, number(ranking)?, number(reference)?, csv.place()));
    }
    let value = notation.resolve()?;
    let speed = |([setting, subject, method, seed], ranking, reference, place): ([String; 4], _, _, String)| {
        let (rank_seconds, reference_seconds) = (value(ranking), value(reference));
        ensure!(rank_seconds >= 0.0 && reference_seconds > 0.0, "{place}: a time is not above 0; remove the row");
        Ok(Speed { setting, subject, method, seed, rank_seconds, reference_seconds })
    };
    rows.into_iter().map(speed).collect()
}
