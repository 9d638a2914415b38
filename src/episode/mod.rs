//! Cuts a subject into the evidence that ranking may see and the outcomes that it may not.

mod ablation;
mod classes;
mod evidence;
pub mod folds;
mod history;
mod incidence;
mod locate;
mod pool;
mod project;
mod setting;
#[cfg(test)]
mod tests;
mod training;

pub use ablation::Ablation;
pub use classes::Classes;
pub use evidence::{Available, Coverage, Evidence, Kills, Need};
pub use history::{Past, TestRecord};
pub use incidence::Incidence;
pub use locate::locate;
pub use pool::{Case, Episode, MUTANTS, Outcome, Pool};
pub use project::{Cut, Project};
pub use setting::Setting;
pub use training::{Example, Training};

use crate::subject::NodeIndex;

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Edit {
    /// The code units that it changed, ascending.
    pub nodes: Vec<NodeIndex>,
    /// The words of the identifiers on its lines.
    pub tokens: String,
}

/// Edits in the program's order, so that a place in the list tells nothing.
#[derive(Clone, Debug, PartialEq)]
pub struct Diff(Vec<Edit>);

impl Diff {
    pub fn new(mut edits: Vec<Edit>) -> Self {
        edits.sort();
        Self(edits)
    }

    pub fn edits(&self) -> &[Edit] {
        &self.0
    }

    pub fn nodes(&self) -> Vec<NodeIndex> {
        use itertools::Itertools;
        self.0.iter().flat_map(|edit| &edit.nodes).copied().sorted_unstable().dedup().collect()
    }
}
