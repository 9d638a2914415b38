//! `firstfail collect`

use std::fmt::Write;

use anyhow::{Result, ensure};
use itertools::Itertools;

use super::terminal;
use crate::collect::{Options, batch, java, python};

pub fn run(options: &Options) -> Result<String> {
    if python::is_python(options) {
        return summary(
            options,
            python::collect(options)?.map(|subject| java::Collected { subject, detection: String::new() }),
        );
    }
    if let Some(batch) = batch::collect(options)? {
        terminal::print(&batch.summary)?;
        ensure!(batch.failed.is_empty(), "could not collect {}; the same command tries again", batch.failed.join(", "));
        return Ok(String::new());
    }
    summary(options, java::collect(options)?)
}

fn summary(options: &Options, collected: Option<java::Collected>) -> Result<String> {
    let Some(java::Collected { subject, detection }) = collected else {
        eprintln!("Stopped as asked; the same command without --stop-after goes on.");
        return Ok(String::new());
    };
    let mut summary = format!("{}: {} tests\n{detection}", options.out.display(), subject.tests.len());
    for (dataset, fates) in &subject.manifest.tallies {
        let fates = fates.iter().map(|(fate, count)| format!("{count} {fate}")).join(", ");
        writeln!(summary, "{dataset}: {}", if fates.is_empty() { "no candidates" } else { &fates })?;
    }
    for test in &subject.left_out {
        writeln!(summary, "left out: {} ({})", test.id, test.reason)?;
    }
    Ok(summary)
}
