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
    pub fn check_unseen(self, trained_on: &[&Manifest], scored: &[&Manifest]) -> Result<()> {
        for (example, project) in trained_on.iter().cartesian_product(scored) {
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

/// The fold of each subject, which is given as its group and whether it is in the lockbox.
/// The development groups are dealt out before the lockbox groups, so that every fold gets some of both.
pub fn assign(subjects: &[(&str, bool)], folds: usize, seed: u64) -> Vec<usize> {
    let mut groups = subjects.iter().copied().sorted().unique_by(|&(group, _)| group).collect_vec();
    groups.shuffle(&mut seed::stream(seed, &["folds"]));
    groups.sort_by_key(|&(_, is_lockbox)| is_lockbox);
    let position = |group: &str| groups.iter().position(|&(other, _)| other == group);
    subjects.iter().filter_map(|&(group, _)| position(group)).map(|at| at % folds).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_family_stays_in_one_fold_and_each_fold_has_both_halves() {
        let subjects = [("a", false), ("b", false), ("c", true), ("a", false), ("d", true)];
        for seed in 0..20 {
            let folds = super::assign(&subjects, 2, seed);
            assert_eq!(folds[0], folds[3]);
            assert_ne!(folds[0], folds[1]);
            assert_ne!(folds[2], folds[4]);
        }
    }
}
