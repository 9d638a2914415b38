//! The names of a run's folder and of the files in it.

use std::path::{Path, PathBuf};

use super::outline::Outline;
use crate::formats::speeds;

pub const MANIFEST: &str = "manifest.json";
pub(super) const EXHIBITS: &str = "exhibits.json";
const SCORES: &str = "scores.csv";
const PACKED_SCORES: &str = "scores.csv.gz";

pub fn scores_name(gzip: bool) -> &'static str {
    if gzip { PACKED_SCORES } else { SCORES }
}

pub fn run_name(study: &str, quick: bool) -> String {
    format!("{study}{}", if quick { "-quick" } else { "" })
}

/// The file itself, or the scores in a run's folder.
pub fn scores_at(path: &Path) -> PathBuf {
    if path.is_dir() { scores_path(path) } else { path.into() }
}

pub fn scores_path(folder: &Path) -> PathBuf {
    let (plain, packed) = (folder.join(SCORES), folder.join(PACKED_SCORES));
    if packed.exists() && !plain.exists() { packed } else { plain }
}

/// All that a run may write.
pub fn files_of_a_run(outline: &Outline) -> impl Iterator<Item = String> {
    let verdicts = super::verdicts::TABLES.into_iter().filter(|_| outline.claims.is_some());
    let tables = outline.tables.iter().map(|item| item.name.as_str()).chain(verdicts);
    let tables = tables.flat_map(|name| ["csv", "md", "tex"].map(|extension| format!("tables/{name}.{extension}")));
    let figures = outline
        .figures
        .iter()
        .flat_map(|item| ["svg", "png"].map(|extension| format!("figures/{}.{extension}", item.name)));
    [SCORES, PACKED_SCORES, "report.html", "report.md", speeds::FILE, EXHIBITS, MANIFEST]
        .map(String::from)
        .into_iter()
        .chain(tables)
        .chain(figures)
}
