//! Published CI histories: a CSV file for each project.

use anyhow::Result;

use super::job::Job;
use crate::import::history;
use crate::subject::Manifest;
use crate::support::files;

pub fn import(job: &Job) -> Result<()> {
    let named = files::entries(job.root)?
        .into_iter()
        .filter_map(|file| Some((files::plain_name(&file).strip_suffix(".csv")?.to_owned(), file)));
    let files: Vec<_> = named.filter(|(name, _)| name != "expected").collect();
    job.add_each(&files, |(name, file)| {
        let cautions =
            vec!["durations keep each file's own unit, so figures in seconds do not add up across histories".into()];
        Ok(history(file, Manifest { cautions, ..job.manifest(name, name) })?.subject)
    })
}
