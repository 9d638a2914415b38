//! Says in words where a test's chance comes from.

use itertools::Itertools;

use super::features::{BuildFeatures, PairFeatures};
use super::mixture::Mixture;
use super::suspects::Suspect;
use crate::episode::BuildEvidence;

/// A link is named if it is at least this share of the suspect's best.
const NOTABLE: f32 = 0.25;

/// `position` is among the build's tests.
pub fn of_test(position: usize, build: BuildEvidence, features: &BuildFeatures, mixture: &Mixture) -> String {
    let (test, chances) = (build.tests[position], mixture.chances());
    let (record, is_edited) = (build.past.of(test), build.commit.is_edited(test));
    let by_suspect = mixture.priors.iter().zip(&mixture.exposures).map(|(prior, own)| prior * f64::from(own[position]));
    let likeliest = by_suspect.position_max_by(f64::total_cmp).map(|at| &features.suspects[at]);
    let parts = [
        Some(format!("{:.1}% of the expected failures", 100.0 * chances[position] / chances.iter().sum::<f64>())),
        record.passes_since_failure.map(|passes| match passes {
            0 => "failed in its last run".into(),
            _ => format!("failed {} runs ago", passes + 1),
        }),
        (record.cycles == 0 && build.past.cycles > 0).then(|| "has no recorded run".into()),
        is_edited.then(|| "was edited".into()),
        // That an edited test matches its own change goes without saying.
        likeliest
            .filter(|row| !is_edited || row.suspect.file != build.commit.test(test).file)
            .and_then(|row| link(&row.suspect, &row.pairs[position])),
        record.running.seconds.map(|seconds| format!("takes {seconds:.3} s")),
    ];
    parts.into_iter().flatten().join("; ")
}

/// The most direct one.
fn link(Suspect { file, definition }: &Suspect, pair: &PairFeatures) -> Option<String> {
    let has_words = pair.log_similarity.exp().max(pair.id_similarity) >= NOTABLE;
    let links = [
        (pair.covers_definition > 0.0, "covers"),
        (pair.names_definition >= NOTABLE, "names"),
        (has_words, "shares words with"),
        (pair.covers_file > 0.0, "covers code near"),
        (pair.references_reach_file > 0.0, "refers to the file of"),
    ];
    let (_, verb) = links.into_iter().find(|&(holds, _)| holds)?;
    Some(match definition.as_str() {
        "" => format!("{verb} the change to {file}"),
        _ => format!("{verb} the change to {definition} in {file}"),
    })
}
