//! All that decides a result, in named parts so that a change can be named.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::support::files;

/// A digest of all of firstfail's code, and of how it was compiled.
pub const CODE: &str = env!("FIRSTFAIL_CODE");
/// The same of the code that can move a prioritization or mutation score, as `build.rs` lists it.
const SCORING_CODE: &str = env!("FIRSTFAIL_SCORING_CODE");
/// The same for the results of a healing study.
const HEALING_CODE: &str = env!("FIRSTFAIL_HEALING_CODE");
const CODE_PART: &str = "firstfail's code";
pub(super) const DIGEST_LENGTH: usize = 32;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Key {
    /// The digest of each part, by its name.
    parts: BTreeMap<String, String>,
}

impl Key {
    pub fn of_scoring_code() -> Self {
        Self::default().with(CODE_PART, &SCORING_CODE)
    }

    pub fn of_healing_code() -> Self {
        Self::default().with(CODE_PART, &HEALING_CODE)
    }

    pub fn with(mut self, part: &str, value: &impl Serialize) -> Self {
        self.parts.insert(part.into(), digest(value));
        self
    }

    pub fn and(mut self, other: &Self) -> Self {
        self.parts.extend(other.parts.clone());
        self
    }

    pub fn digest(&self) -> String {
        digest(&self.parts)
    }

    /// The parts that are not the same in both.
    pub fn differences<'a>(&'a self, other: &'a Self) -> Vec<&'a str> {
        let parts = self.parts.keys().merge(other.parts.keys()).dedup();
        parts.filter(|part| self.parts.get(*part) != other.parts.get(*part)).map(String::as_str).collect()
    }
}

fn digest(value: &impl Serialize) -> String {
    let bytes = rmp_serde::to_vec(value).expect("a key's parts are plain data");
    files::sha256(&bytes)[..DIGEST_LENGTH].into()
}
