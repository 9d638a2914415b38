//! Recognizes one code base under two family names.

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use twox_hash::XxHash64;

use super::Project;

/// Hashes of a program's class names, ascending. Model files hold them, so the hash must never change.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ClassHashes(Vec<u32>);

impl ClassHashes {
    pub fn of(project: &Project) -> Self {
        let names =
            project.evidence.program.methods.iter().map(|method| &method.class).filter(|class| !class.is_empty());
        Self(names.map(|class| XxHash64::oneshot(0, class.as_bytes()) as u32).sorted().dedup().collect())
    }

    /// Whether more than half of the smaller program's classes are in the other too.
    pub fn mostly_shared_with(&self, other: &Self) -> bool {
        let common = self.0.iter().merge_join_by(&other.0, Ord::cmp).filter(|pair| pair.is_both()).count();
        2 * common > self.0.len().min(other.0.len())
    }
}
