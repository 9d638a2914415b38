//! Cuts a subject into the evidence that ranking may see and the outcomes that it may not.

mod ablation;
mod classes;
mod coverage;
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
pub use coverage::Coverage;
pub use evidence::{Available, Evidence, Kills, Need};
pub use history::{Past, TestRecord, Verdict, decayed};
pub use incidence::Incidence;
pub use locate::locate;
pub use pool::{Case, Episode, MUTANTS, Outcome, Pool};
pub use project::{Cut, Project};
pub use setting::Setting;
pub use training::{Example, Training};

use crate::formats::tokens;
use crate::subject::{NodeIndex, TestIndex};

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Edit {
    /// The code units that it changed, ascending.
    pub nodes: Vec<NodeIndex>,
    /// The words of the identifiers on its lines.
    pub tokens: String,
    /// Every use of a name on them, where that is known.
    pub names: String,
}

impl Edit {
    pub fn of_text(nodes: Vec<NodeIndex>, text: &str) -> Self {
        Self { nodes, tokens: tokens::words(text), names: tokens::names(text) }
    }

    pub fn names_or_words(&self) -> &str {
        if self.names.is_empty() { &self.tokens } else { &self.names }
    }
}

/// Edits in the program's order, so that a place in the list tells nothing.
#[derive(Clone, Debug, PartialEq)]
pub struct Diff {
    edits: Vec<Edit>,
    earlier_failures: Vec<Vec<TestIndex>>,
}

impl Diff {
    pub fn new(mut edits: Vec<Edit>) -> Self {
        edits.sort();
        Self { edits, earlier_failures: Vec::new() }
    }

    pub fn edits(&self) -> &[Edit] {
        &self.edits
    }

    /// The tests that failed in each run before this change, oldest first.
    pub fn earlier_failures(&self) -> &[Vec<TestIndex>] {
        &self.earlier_failures
    }

    pub fn nodes(&self) -> Vec<NodeIndex> {
        use itertools::Itertools;
        self.edits.iter().flat_map(|edit| &edit.nodes).copied().sorted_unstable().dedup().collect()
    }
}
