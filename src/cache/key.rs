//! All that decides a result, in named parts so that a change can be named.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::support::files;

/// A digest of firstfail's sources, its dependencies' versions, and how it was compiled.
pub const CODE: &str = env!("FIRSTFAIL_CODE");
pub(super) const DIGEST_LENGTH: usize = 32;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Key(BTreeMap<String, String>);

impl Key {
    pub fn of_this_build() -> Self {
        Self::default().with("firstfail's code", &CODE)
    }

    pub fn with(mut self, part: &str, value: &impl Serialize) -> Self {
        self.0.insert(part.into(), digest(value));
        self
    }

    pub fn and(mut self, other: &Self) -> Self {
        self.0.extend(other.0.clone());
        self
    }

    pub fn digest(&self) -> String {
        digest(&self.0)
    }

    /// The parts that are not the same in both.
    pub fn differences<'a>(&'a self, other: &'a Self) -> Vec<&'a str> {
        let parts = self.0.keys().merge(other.0.keys()).dedup();
        parts.filter(|part| self.0.get(*part) != other.0.get(*part)).map(String::as_str).collect()
    }
}

fn digest(value: &impl Serialize) -> String {
    let bytes = rmp_serde::to_vec(value).expect("a key's parts are plain data");
    files::sha256(&bytes)[..DIGEST_LENGTH].into()
}
