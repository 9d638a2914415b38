//! Collects each bug of a list into a subject of its own.

use std::fmt::Write;

use anyhow::{Result, ensure};

use super::bug::list;
use super::{Options, java};
use crate::subject::store;

pub struct Batch {
    pub summary: String,
    pub failed: Vec<String>,
}

/// Goes on past a bug that fails, and passes over those that have a subject. `None` when the source is no list.
pub fn collect(options: &Options) -> Result<Option<Batch>> {
    let Some(bugs) = list::read(options)? else { return Ok(None) };
    ensure!(
        !options.out.is_file() && store::load(&options.out).is_err(),
        "{} is a subject or a file; for a list, --out is the folder that gets a subject for each bug",
        options.out.display()
    );
    let (mut summary, mut failed) = (String::new(), Vec::new());
    let (mut collected, mut finished) = (0, 0);
    for (number, (name, bug)) in (1..).zip(&bugs) {
        if store::load(&bug.out).is_ok() && !options.amend {
            finished += 1;
            continue;
        }
        eprintln!("Bug {number} of {}: {name}", bugs.len());
        let line = match java::collect(bug) {
            Ok(Some(done)) => {
                collected += 1;
                done.detection
            }
            Ok(None) => format!("{name}: stopped as asked\n"),
            Err(problem) => {
                failed.push(name.clone());
                format!("{name}: failed: {}\n", format!("{problem:#}").replace('\n', "\n  "))
            }
        };
        eprintln!("{}", line.trim_end());
        summary += &line;
    }
    let (out, failures) = (options.out.display(), failed.len());
    writeln!(summary, "{out}: {collected} collected, {finished} there already, {failures} failed")?;
    Ok(Some(Batch { summary, failed }))
}
