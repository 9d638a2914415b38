//! One dataset's faults and harmless edits in one project, and the episodes made of them.

use std::collections::HashSet;

use rand::seq::SliceRandom;

use super::{Diff, Edit, Evidence, Setting};
use crate::seed::Rng;
use crate::subject::TestIndex;

/// The dataset of held-out mutants.
pub const MUTANTS: &str = "mutants";

/// Which tests fail. Ranking code is never handed one.
#[derive(Clone, Debug, PartialEq)]
pub struct Outcome {
    pub failing: Vec<TestIndex>,
}

#[derive(Clone, Debug)]
pub struct Case {
    pub id: String,
    pub edit: Edit,
    pub outcome: Outcome,
}

#[derive(Clone, Debug)]
pub struct Pool {
    pub dataset: String,
    pub faults: Vec<Case>,
    /// Edits of covered code, made as the faults were, that no test notices.
    pub harmless: Vec<Edit>,
}

#[derive(Clone, Debug)]
pub struct Episode {
    pub id: String,
    pub diff: Option<Diff>,
    pub outcome: Outcome,
}

impl Pool {
    /// `None` when the pool has too few harmless edits to hide the fault among.
    pub fn episode(&self, fault: &Case, setting: Setting, evidence: &Evidence, rng: &mut Rng) -> Option<Episode> {
        let diff = match setting {
            Setting::Blind => None,
            Setting::Change(size) => Some(self.diff(&fault.edit, size, evidence, rng)?),
        };
        Some(Episode { id: fault.id.clone(), diff, outcome: fault.outcome.clone() })
    }

    /// No two edits share a method, since each was labelled alone.
    fn diff(&self, fault: &Edit, size: usize, evidence: &Evidence, rng: &mut Rng) -> Option<Diff> {
        let mut harmless: Vec<&Edit> = self.harmless.iter().collect();
        harmless.shuffle(rng);
        let mut edited = HashSet::new();
        let apart = std::iter::once(fault).chain(harmless).filter(|edit| {
            let methods = evidence.methods_of(&edit.nodes);
            let free = methods.iter().all(|method| !edited.contains(method));
            edited.extend(methods.into_iter().filter(|_| free));
            free
        });
        let edits: Vec<Edit> = apart.take(size).cloned().collect();
        (edits.len() == size && !fault.nodes.is_empty()).then(|| Diff::new(edits))
    }
}
