//! `gate OLD NEW --accept`: keeps a copy of the new run beside the old one, and uses it as the baseline from then on.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::speed;
use crate::formats::speeds;
use crate::output::folder::Contents;
use crate::record::scoring_rules::ScoringRules;
use crate::support::files;

const FORMAT_VERSION: u32 = 1;
const PIN: &str = "pin.json";
pub const SCORES: &str = "scores.csv.gz";

#[derive(Serialize, Deserialize)]
struct BaselinePin {
    format_version: u32,
    /// The old scores' SHA-256. Once they are replaced, the pin no longer applies.
    instead_of: String,
    /// Those of the accepted run, if it had a manifest.
    #[serde(default)]
    scoring: Option<ScoringRules>,
}

pub struct AcceptedRun {
    pub scores: PathBuf,
    pub scoring: Option<ScoringRules>,
}

fn folder_for(old: &Path) -> PathBuf {
    old.with_added_extension("accepted")
}

/// The accepted scores that replace these as the baseline, if there are any.
pub fn replacement_for(old: &Path) -> Result<Option<AcceptedRun>> {
    let folder = folder_for(old);
    if !folder.join(PIN).exists() {
        return Ok(None);
    }
    let pin: BaselinePin =
        files::read_versioned(&folder.join(PIN), "pin", FORMAT_VERSION, "remove its folder, and accept a run again")?;
    Ok((pin.instead_of == files::sha256_of(old)?)
        .then(|| AcceptedRun { scores: folder.join(SCORES), scoring: pin.scoring }))
}

pub fn accept(old: &Path, new: &Path) -> Result<PathBuf> {
    let (folder, scoring) = (folder_for(old), ScoringRules::of_scores(new));
    let pin = BaselinePin { format_version: FORMAT_VERSION, instead_of: files::sha256_of(old)?, scoring };
    Contents { name: "accepted run", manifest: PIN, listed_in: &files_in }.publish(&folder, |fresh| {
        copy_scores(new, fresh)?;
        files::write_json(&fresh.join(PIN), &pin)
    })?;
    Ok(folder)
}

pub(super) fn files_in(folder: &Path) -> Vec<String> {
    let all = folder.join(PIN).is_file().then_some([PIN, SCORES, speeds::FILE]);
    all.into_iter().flatten().map(String::from).collect()
}

/// Copies the scores, gzipped, and the ranking times beside them.
pub fn copy_scores(scores: &Path, to: &Path) -> Result<()> {
    let mut bytes = files::read(scores)?;
    // The reader recognizes compression by content, so a file that is already compressed in any way is copied as it is.
    if files::plain_name(scores) == scores.file_name().unwrap_or_default().to_string_lossy() {
        bytes = files::gzip(&bytes, 3)?;
    }
    files::write(&to.join(SCORES), bytes)?;
    speed::file_beside(scores)
        .into_iter()
        .try_for_each(|path| files::write(&to.join(speeds::FILE), files::read(&path)?))
}
