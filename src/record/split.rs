//! A study's `[split]`, which its record repeats. The comments here are the help in the study's JSON schema.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::episode::EpisodeOptions;
use crate::episode::folds::SplitBy;

#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct Split {
    pub by: SplitBy,
    pub folds: usize,
    /// The share of mutated lines that is held out.
    pub held_out: f64,
    /// The most held-out mutants of a project that are scored.
    pub scored_mutants: usize,
    /// Each family trains with as many of its versions as hold this many tests. The default is all versions.
    pub training_tests: Option<usize>,
    pub allow_first_killer: bool,
    /// Turn it off to keep as evidence all the mutants of a subject in which the change chose them.
    pub hold_out_chosen: bool,
    /// The fewest runs of tests in a CI cycle that is scored.
    pub fewest_runs: usize,
    /// Turn it off to tune on CI histories: the later half of each is in the lockbox.
    pub score_later_cycles: bool,
    /// Decides folds, held-out lines and diffs, which all of the study's seeds share.
    pub seed: u64,
}

impl Default for Split {
    fn default() -> Self {
        let EpisodeOptions {
            held_out,
            scored_mutants,
            allow_first_killer,
            hold_out_chosen,
            fewest_runs,
            score_later_cycles,
            seed,
        } = EpisodeOptions::default();
        Self {
            by: SplitBy::Family,
            folds: 3,
            held_out,
            scored_mutants,
            training_tests: None,
            allow_first_killer,
            hold_out_chosen,
            fewest_runs,
            score_later_cycles,
            seed,
        }
    }
}

impl Split {
    pub fn episode_options(self) -> EpisodeOptions {
        let Self {
            held_out,
            scored_mutants,
            allow_first_killer,
            hold_out_chosen,
            fewest_runs,
            score_later_cycles,
            seed,
            ..
        } = self;
        EpisodeOptions {
            held_out,
            scored_mutants,
            allow_first_killer,
            hold_out_chosen,
            fewest_runs,
            score_later_cycles,
            seed,
        }
    }
}
