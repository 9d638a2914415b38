//! ManySStuBs4J's JSON. It has no tests, so all that it gives is how often each pattern occurs.

use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;

use anyhow::{Result, ensure};
use serde::Deserialize;
use serde::de::{DeserializeSeed, Deserializer, SeqAccess, Visitor};

use super::reading::json;

const WHAT: &str = "a JSON list of ManySStuBs4J records, each with its `bugType`";

pub fn pattern_counts(path: &Path) -> Result<BTreeMap<String, u32>> {
    let mut counts = BTreeMap::new();
    json::read(path, WHAT, PatternCounter(&mut counts))?;
    ensure!(!counts.is_empty(), "{} has no records; give {WHAT}", path.display());
    Ok(counts)
}

#[derive(Deserialize)]
struct Record {
    #[serde(rename = "bugType")]
    pattern: String,
}

struct PatternCounter<'a>(&'a mut BTreeMap<String, u32>);

impl<'de> DeserializeSeed<'de> for PatternCounter<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_seq(self)
    }
}

impl<'de> Visitor<'de> for PatternCounter<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut records: A) -> Result<(), A::Error> {
        while let Some(Record { pattern }) = records.next_element()? {
            *self.0.entry(pattern).or_default() += 1;
        }
        Ok(())
    }
}
