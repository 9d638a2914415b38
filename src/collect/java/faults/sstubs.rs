//! Seeds one-statement faults in the proportions that ManySStuBs4J reports.

use std::path::Path;

use anyhow::{Result, ensure};
use itertools::Itertools;
use rand::seq::SliceRandom;

use super::{CandidateEdit, EditOutcome};
use crate::formats::sstubs;
use crate::support::progress::Progress;
use crate::support::seed;

/// Karampatsis and Sutton's counts over 1,000 projects. Their two patterns that change a `throws`
/// clause are absent: the JVM ignores the clause, so no test could detect them.
const PUBLISHED: [(&str, u32); 14] = [
    ("CHANGE_IDENTIFIER", 22668),
    ("DIFFERENT_METHOD_SAME_ARGS", 10179),
    ("CHANGE_NUMERAL", 5447),
    ("OVERLOAD_METHOD_MORE_ARGS", 5100),
    ("CHANGE_MODIFIER", 5010),
    ("LESS_SPECIFIC_IF", 2813),
    ("MORE_SPECIFIC_IF", 2381),
    ("CHANGE_OPERATOR", 2241),
    ("SWAP_BOOLEAN_LITERAL", 1842),
    ("OVERLOAD_METHOD_DELETED_ARGS", 1588),
    ("CHANGE_CALLER_IN_FUNCTION_CALL", 1504),
    ("CHANGE_UNARY_OPERATOR", 1016),
    ("CHANGE_OPERAND", 807),
    ("SWAP_ARGUMENTS", 612),
];

/// How often each pattern occurs.
pub struct PatternMix {
    counts: [(&'static str, u32); PUBLISHED.len()],
}

impl PatternMix {
    /// Counted in a file of ManySStuBs4J's records, or else as published.
    pub fn new(records: Option<&Path>) -> Result<Self> {
        let Some(path) = records else { return Ok(Self { counts: PUBLISHED }) };
        let counts = sstubs::pattern_counts(path)?;
        let mix = PUBLISHED.map(|(name, _)| (name, counts.get(name).copied().unwrap_or(0)));
        ensure!(
            mix.iter().any(|&(_, count)| count > 0),
            "{} has no record of a pattern that can be seeded; give sstubs.json, not bugs.json",
            path.display()
        );
        Ok(Self { counts: mix })
    }
}

/// A pattern is given up after this many candidates in a row that are no fault.
const MAX_MISSES: usize = 15;

struct Pattern {
    share: f64,
    untried: Vec<CandidateEdit>,
    faults: usize,
    misses: usize,
}

pub fn search(
    candidates: Vec<CandidateEdit>,
    mix: &PatternMix,
    faults_wanted: usize,
    seed: u64,
    title: &str,
    mut label: impl FnMut(&CandidateEdit) -> Result<EditOutcome>,
) -> Result<Vec<(CandidateEdit, EditOutcome)>> {
    let mut by_pattern = candidates.into_iter().into_group_map_by(|candidate| candidate.origin.clone());
    let mut patterns = mix.counts.map(|(name, count)| {
        let mut untried = by_pattern.remove(name).filter(|_| count > 0).unwrap_or_default();
        untried.shuffle(&mut seed::stream(seed, &["sstubs", name]));
        Pattern { share: count.into(), untried, faults: 0, misses: 0 }
    });
    let progress = Progress::new(title, faults_wanted);
    let (mut tried, mut faults) = (Vec::new(), 0);
    while faults < faults_wanted {
        // Sainte-Laguë's rule keeps the faults in proportion at every length.
        let quotient = |pattern: &Pattern| pattern.share / (2 * pattern.faults + 1) as f64;
        let open = patterns.iter_mut().filter(|pattern| pattern.misses < MAX_MISSES && !pattern.untried.is_empty());
        let Some(pattern) = open.max_by(|a, b| quotient(a).total_cmp(&quotient(b))) else { break };
        let Some(candidate) = pattern.untried.pop() else { break };
        let result = label(&candidate)?;
        if result.is_fault() {
            (pattern.faults, pattern.misses, faults) = (pattern.faults + 1, 0, faults + 1);
            progress.step();
        } else {
            pattern.misses += 1;
        }
        tried.push((candidate, result));
    }
    Ok(tried)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn faults_follow_the_published_shares_whatever_the_detection_rates() {
        let names = ["CHANGE_IDENTIFIER", "CHANGE_NUMERAL", "CHANGE_MODIFIER"];
        let candidates = (0..3000).map(|number| CandidateEdit {
            number,
            origin: names[number % 3].into(),
            ..CandidateEdit::default()
        });
        let label = |edit: &CandidateEdit| {
            let detected = [edit.number.is_multiple_of(2), true, false][edit.number % 3];
            Ok(if detected { EditOutcome::Fault(Default::default()) } else { EditOutcome::Harmless })
        };
        let tried = search(candidates.collect(), &PatternMix { counts: PUBLISHED }, 100, 0, "", label).unwrap();
        let faults = tried.iter().filter(|(_, label)| label.is_fault()).counts_by(|(edit, _)| edit.origin.as_str());
        // 22668 to 5447 is 80.6 to 19.4.
        assert_eq!((faults[names[0]], faults[names[1]], faults.get(names[2])), (81, 19, None));
    }

    #[test]
    fn a_file_of_records_sets_the_mix() {
        let (folder, names) =
            (crate::support::scratch::Scratch::new(), ["CHANGE_NUMERAL", "SWAP_ARGUMENTS", "CHANGE_IDENTIFIER"]);
        let records = [0, 1, 1, 1].map(|at| serde_json::json!({ "bugType": names[at], "fixPatch": "" }));
        let mix =
            PatternMix::new(Some(&folder.write("sstubs.json", serde_json::to_string(&records).unwrap()))).unwrap();
        let candidates =
            (0..90).map(|number| CandidateEdit { origin: names[number % 3].into(), ..CandidateEdit::default() });
        let tried =
            search(candidates.collect(), &mix, 20, 0, "", |_| Ok(EditOutcome::Fault(Default::default()))).unwrap();
        assert_eq!(names.map(|name| tried.iter().filter(|(edit, _)| edit.origin == name).count()), [5, 15, 0]);
    }
}
