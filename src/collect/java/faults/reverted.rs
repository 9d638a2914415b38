//! Chooses among the earlier bodies of each method.

use anyhow::Result;
use itertools::Itertools;
use rand::seq::SliceRandom;

use super::{CandidateEdit, EditOutcome};
use crate::support::progress::Progress;
use crate::support::seed;

/// Tries a method's bodies from the newest back, and stops at the first that is a fault.
pub fn search(
    candidates: Vec<CandidateEdit>,
    most_methods: Option<usize>,
    seed: u64,
    title: &str,
    mut label: impl FnMut(&CandidateEdit) -> Result<EditOutcome>,
) -> Result<Vec<(CandidateEdit, EditOutcome)>> {
    let by_method = candidates.into_iter().into_group_map_by(|candidate| candidate.site.clone());
    let mut methods: Vec<_> = by_method.into_values().sorted_by_key(|bodies| bodies[0].number).collect();
    methods.shuffle(&mut seed::stream(seed, &["reverted"]));
    methods.truncate(most_methods.unwrap_or(usize::MAX));
    let progress = Progress::new(title, methods.len());
    let mut tried = Vec::new();
    for bodies in methods {
        for candidate in bodies {
            let result = label(&candidate)?;
            let found = result.is_fault();
            tried.push((candidate, result));
            if found {
                break;
            }
        }
        progress.step();
    }
    Ok(tried)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_method_gives_one_fault_its_newest() {
        let bodies = (0..4).map(|number| CandidateEdit { number, ..CandidateEdit::default() }).collect();
        let label = |body: &CandidateEdit| {
            Ok(if body.number == 0 { EditOutcome::Harmless } else { EditOutcome::Fault(Default::default()) })
        };
        let tried = search(bodies, None, 0, "", label).unwrap();
        assert_eq!(tried.iter().map(|(body, _)| body.number).collect::<Vec<_>>(), [0, 1]);
    }
}
