//! Real failure messages, classed by the language model and by the rules.

use std::collections::{BTreeSet, HashMap};
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result};
use itertools::Itertools;

use super::study::Study;
use crate::formats::reading::unpacked;
use crate::heal::reading::{Class, Classifier, by_rules};
use crate::record::healing::{self as record, Message};
use crate::support::{files, text};

const FLAKY: &str = "data/flaky/flakerake-failures.csv.xz";
const FAULTY: &str = "data/defects4j-metadata/metadata.tar.xz";

/// The messages are not ours to publish, so a digest stands for each.
fn digest(message: &str) -> String {
    files::sha256(message.as_bytes())[..12].into()
}

/// None without `$FIRSTFAIL_REFERENCE`. Every real fault is an `assertion`: a wrong result, which nothing should heal.
pub fn classed(study: &Study, classifier: &Classifier) -> Result<Vec<Message>> {
    let (Some(labels), Some(folder)) = (&study.healing.labels, std::env::var_os("FIRSTFAIL_REFERENCE")) else {
        return Ok(Vec::new());
    };
    let labels: HashMap<String, Class> =
        record::rows::<(String, Class)>(&study.folder.join(labels))?.into_iter().collect();
    let read = |name: &str, reader: fn(&Path) -> Result<BTreeSet<String>>| {
        let path = Path::new(&folder).join(name);
        reader(&path)
            .with_context(|| format!("cannot read {}; put it there, or unset FIRSTFAIL_REFERENCE", path.display()))
    };
    let flaky =
        read(FLAKY, flaky)?.into_iter().filter_map(|text| Some((record::FLAKY, *labels.get(&digest(&text))?, text)));
    let faulty = read(FAULTY, faulty)?.into_iter().map(|text| (record::FAULTY, Class::Assertion, text));
    let row = |(source, label, text): (&str, Class, String)| Message {
        source: source.into(),
        digest: digest(&text),
        label,
        by_model: classifier.class(&text, "").0,
        by_rules: by_rules(&text),
    };
    Ok(flaky.chain(faulty.take(if study.is_quick { 20 } else { usize::MAX })).map(row).collect())
}

fn flaky(path: &Path) -> Result<BTreeSet<String>> {
    let mut reader = csv::Reader::from_reader(unpacked(path)?);
    let column =
        reader.headers()?.iter().position(|name| name == "failureMessage").context("it has no `failureMessage`")?;
    reader.records().map(|row| Ok(row?[column].lines().next().unwrap_or_default().trim().into())).collect()
}

/// A trace follows each line that starts with `---`.
fn faulty(path: &Path) -> Result<BTreeSet<String>> {
    let mut messages = BTreeSet::new();
    for entry in tar::Archive::new(unpacked(path)?).entries()? {
        let (mut entry, mut bytes) = (entry?, Vec::new());
        if entry.path()?.iter().contains("trigger_tests".as_ref() as &std::ffi::OsStr) {
            entry.read_to_end(&mut bytes)?;
            let text = text::lossy(&bytes);
            messages.extend(
                text.lines()
                    .tuple_windows()
                    .filter(|(line, _)| line.starts_with("--- "))
                    .map(|(_, next)| next.trim().to_owned()),
            );
        }
    }
    Ok(messages)
}
