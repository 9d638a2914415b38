//! Real failure messages, classed by the language model and by the rules.

use std::collections::{BTreeSet, HashMap};
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use itertools::Itertools;

use super::config::HealingConfig;
use crate::cache::Key;
use crate::formats::reading::unpacked;
use crate::heal::classifier::{Classifier, FailureClass, classify_by_rules};
use crate::record::healing::{self as record, MessageRow};
use crate::support::{files, text};

const FLAKY_MESSAGES: &str = "data/flaky/flakerake-failures.csv.xz";
const FAULT_MESSAGES: &str = "data/defects4j-metadata/metadata.tar.xz";
const QUICK_FAULT_MESSAGES: usize = 20;

/// The messages are not ours to publish, so a digest stands for each.
fn digest(message: &str) -> String {
    files::sha256(message.as_bytes())[..12].into()
}

pub struct MessageSources {
    /// The class of each flaky failure's message, by its digest.
    labels: HashMap<String, FailureClass>,
    reference: PathBuf,
    most_fault_messages: usize,
    /// Of all the above, with the contents of the reference files.
    pub key: Key,
}

impl MessageSources {
    /// `None` without `labels` or without `$FIRSTFAIL_REFERENCE`.
    pub fn find(config: &HealingConfig, study_folder: &Path, is_quick: bool) -> Result<Option<Self>> {
        let (Some(labels), Some(reference)) = (&config.labels, std::env::var_os("FIRSTFAIL_REFERENCE")) else {
            return Ok(None);
        };
        let (labels, reference) =
            (record::rows::<(String, FailureClass)>(&study_folder.join(labels))?, PathBuf::from(reference));
        let most_fault_messages = if is_quick { QUICK_FAULT_MESSAGES } else { usize::MAX };
        let checksum = |name| read_reference(&reference, name, files::sha256_of);
        let key = Key::default()
            .with("labels", &labels)
            .with("reference data", &(checksum(FLAKY_MESSAGES)?, checksum(FAULT_MESSAGES)?, most_fault_messages));
        Ok(Some(Self { labels: labels.into_iter().collect(), reference, most_fault_messages, key }))
    }

    /// Every real fault is labelled `assertion`: it is a wrong result, which nothing should heal.
    pub fn classify(&self, classifier: &Classifier) -> Result<Vec<MessageRow>> {
        let row = |source: &str, label: FailureClass, text: &str| {
            let (by_model, _) = classifier.classify(text, "");
            MessageRow {
                source: source.into(),
                digest: digest(text),
                label,
                by_model,
                by_rules: classify_by_rules(text),
            }
        };
        let flaky = read_reference(&self.reference, FLAKY_MESSAGES, flaky_messages)?;
        let flaky =
            flaky.iter().filter_map(|text| Some(row(record::FLAKERAKE, *self.labels.get(&digest(text))?, text)));
        let faults = read_reference(&self.reference, FAULT_MESSAGES, fault_messages)?;
        let faults = faults
            .iter()
            .take(self.most_fault_messages)
            .map(|text| row(record::DEFECTS4J, FailureClass::Assertion, text));
        Ok(flaky.chain(faults).collect())
    }
}

fn read_reference<T>(folder: &Path, name: &str, read: fn(&Path) -> Result<T>) -> Result<T> {
    let path = folder.join(name);
    read(&path).with_context(|| format!("cannot read {}; put it there, or unset FIRSTFAIL_REFERENCE", path.display()))
}

fn flaky_messages(path: &Path) -> Result<BTreeSet<String>> {
    let mut reader = csv::Reader::from_reader(unpacked(path)?);
    let column =
        reader.headers()?.iter().position(|name| name == "failureMessage").context("it has no `failureMessage`")?;
    reader.records().map(|row| Ok(row?[column].lines().next().unwrap_or_default().trim().into())).collect()
}

/// A trace follows each line that starts with `---`.
fn fault_messages(path: &Path) -> Result<BTreeSet<String>> {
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
