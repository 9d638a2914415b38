//! Divides projects into folds, each scored by models trained on the others.

use anyhow::{Result, ensure};
use itertools::Itertools;
use rand::seq::SliceRandom;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::subject::Manifest;
use crate::support::seed;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum SplitBy {
    #[default]
    Family,
    /// For a user with one project: a model has then seen other versions of what it is scored on.
    Version,
}

impl SplitBy {
    /// What must not be both trained on and scored.
    pub fn group(self, manifest: &Manifest) -> &str {
        match self {
            Self::Family => &manifest.family,
            Self::Version => &manifest.name,
        }
    }

    /// Refuses to let a model be scored on what it learns from.
    pub fn check_unseen(self, taught: &[&Manifest], scored: &[&Manifest]) -> Result<()> {
        for (example, project) in taught.iter().cartesian_product(scored) {
            ensure!(
                example.name != project.name && self.group(example) != self.group(project),
                "a model trained on `{}` cannot be scored on `{}`; keep a family in one fold",
                example.name,
                project.name
            );
        }
        Ok(())
    }
}

/// The fold of each member, given as its group and whether it is in the lockbox.
/// Dealing the two halves in turn gives every fold some of both.
pub fn assign(members: &[(&str, bool)], folds: usize, seed: u64) -> Vec<usize> {
    let mut groups: Vec<(&str, bool)> = members.iter().copied().sorted().unique_by(|member| member.0).collect();
    groups.shuffle(&mut seed::stream(seed, &["folds"]));
    groups.sort_by_key(|group| group.1);
    members
        .iter()
        .filter_map(|member| groups.iter().position(|group| group.0 == member.0))
        .map(|at| at % folds)
        .collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_family_stays_in_one_fold_and_each_fold_has_both_halves() {
        let members = [("a", false), ("b", false), ("c", true), ("a", false), ("d", true)];
        for seed in 0..20 {
            let folds = super::assign(&members, 2, seed);
            assert_eq!(folds[0], folds[3]);
            assert_ne!(folds[0], folds[1]);
            assert_ne!(folds[2], folds[4]);
        }
    }
}
