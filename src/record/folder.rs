//! The names of a run's folder and of the files in it.

use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::outline::Outline;
use crate::formats::speeds;

pub const MANIFEST: &str = "manifest.json";
pub const FIGURE_DATA: &str = "exhibits.json";
pub const PAGE: &str = "report.html";
pub const MARKDOWN: &str = "report.md";
const SCORES: &str = "scores.csv";
const GZIPPED_SCORES: &str = "scores.csv.gz";

pub fn scores_name(gzip: bool) -> &'static str {
    if gzip { GZIPPED_SCORES } else { SCORES }
}

pub fn run_name(study: &str, quick: bool) -> String {
    format!("{study}{}", if quick { "-quick" } else { "" })
}

/// The file itself, or the scores in a run's folder.
pub fn scores_at(path: &Path) -> PathBuf {
    if path.is_dir() { scores_path(path) } else { path.into() }
}

pub fn scores_path(folder: &Path) -> PathBuf {
    folder.join(scores_name_in(folder))
}

pub fn scores_name_in(folder: &Path) -> &'static str {
    scores_name(folder.join(GZIPPED_SCORES).exists() && !folder.join(SCORES).exists())
}

/// Every file that a run may write, given the name of its scores file.
pub fn files_of_a_run(outline: &Outline, scores: &str) -> impl Iterator<Item = String> {
    let of_claims = outline.claims.is_some().then(|| [outline.verdicts_table_name(), outline.printed_table_name()]);
    let tables = outline.tables.iter().map(|item| &item.name).chain(of_claims.iter().flatten()).map(String::as_str);
    let answer = outline.answer_figure_name();
    let report =
        files_of_a_report(tables, outline.figures.iter().map(|item| &item.name).chain([&answer]).map(String::as_str));
    [scores, speeds::FILE, FIGURE_DATA, MANIFEST].map(String::from).into_iter().chain(report).collect_vec().into_iter()
}

pub fn files_of_a_report<'a>(
    tables: impl Iterator<Item = &'a str>,
    figures: impl Iterator<Item = &'a str>,
) -> impl Iterator<Item = String> {
    let tables = tables.flat_map(|name| ["csv", "md", "tex"].map(|extension| format!("tables/{name}.{extension}")));
    let figures = figures.flat_map(|name| ["svg", "png", "pdf"].map(|extension| format!("figures/{name}.{extension}")));
    [PAGE, MARKDOWN].map(String::from).into_iter().chain(tables).chain(figures)
}

/// Whether a run's file of that name is one that `report` makes from the others.
pub fn is_report_file(name: &str) -> bool {
    [PAGE, MARKDOWN].contains(&name) || name.contains('/')
}

/// The file's folder, if a run there would have its scores in that file.
pub fn holding(scores: &Path) -> Option<&Path> {
    let folder = crate::support::files::folder_of(scores);
    (scores_path(folder).file_name() == scores.file_name()).then_some(folder)
}
