//! `tcp-ci-trees` and `meta-trees`: boosted trees that learn from other families' builds, and then from the project's own.

use std::collections::BTreeMap;

use anyhow::Result;
use itertools::Itertools;
use rand::seq::IndexedRandom;

use super::tree_features::{FeatureSet, TreeFeatures};
use crate::episode::{BuildEvidence, Builds};
use crate::learn::Weights;
use crate::learn::failure_trees::{Boosting, Example, FailureTrees};
use crate::prioritize::algorithm::{Algorithm, BuildLearner, BuildScorer};
use crate::prioritize::commit_signals::training_builds::TrainingBuilds;
use crate::prioritize::parameters::Parameters;
use crate::subject::Cycle;
use crate::support::seed::{self, Rng};

/// The most rows that a build gives of its new failures, its repeated ones, and each of the two kinds of pass.
const NEW_FAILURE_ROWS: usize = 8;
const REPEATED_FAILURE_ROWS: usize = 4;
const PASS_ROWS: usize = 32;
/// The weight of a build's repeated failures, where its new ones weigh 1.
const REPEAT_WEIGHT: f32 = 0.25;
/// The project's own trees are grown again whenever its examples have grown by this factor.
const RETRAINING_GROWTH: f64 = 1.25;

#[derive(Clone, Copy, Debug)]
struct TreeLearner {
    set: FeatureSet,
    boosting: Boosting,
}

/// The parameters of adaptation are not in the debug form, since they leave the training on other families as it is.
struct AdaptingLearner {
    learner: TreeLearner,
    own_trees: usize,
    own_weight: f32,
}

pub fn tcp_ci(parameters: &mut Parameters) -> Result<Algorithm> {
    build(FeatureSet::TcpCi, parameters)
}

pub fn meta(parameters: &mut Parameters) -> Result<Algorithm> {
    build(FeatureSet::Meta, parameters)
}

fn build(set: FeatureSet, parameters: &mut Parameters) -> Result<Algorithm> {
    let boosting = Boosting {
        trees: parameters.count("trees", 100, 1..=10_000, 1)?,
        depth: parameters.count("depth", 4, 1..=10, 1)?,
        rate: parameters.real("rate", 0.1, 1e-6..=1.0)? as f32,
    };
    Ok(Algorithm::LearnedOnBuilds(Box::new(AdaptingLearner {
        learner: TreeLearner { set, boosting },
        own_trees: parameters.count("own_trees", 30, 0..=10_000, 1)?,
        own_weight: parameters.real("own_weight", 0.2, 0.0..=100.0)? as f32,
    })))
}

/// Samples the rows to learn from as one project's builds pass.
struct Sampler {
    features: TreeFeatures,
    width: usize,
    examples: Vec<Example>,
    builds: TrainingBuilds,
    rng: Rng,
}

impl Sampler {
    fn new(set: FeatureSet, seed: u64) -> Self {
        let (features, rng) = (TreeFeatures::new(set), seed::stream(seed, &["failure rows"]));
        Self { features, width: set.width(), examples: Vec::new(), builds: TrainingBuilds::default(), rng }
    }

    fn add(&mut self, build: BuildEvidence, outcome: &Cycle) {
        if self.builds.take(build, outcome) {
            let failed = outcome.failed_tests();
            let is_failure = build.tests.iter().map(|test| failed.binary_search(test).is_ok()).collect_vec();
            self.sample(build, &is_failure);
        }
        self.features.add(build, outcome);
    }

    /// A build weighs the same however many tests it broke, and its passes weigh as much as its failures. Suspects that
    /// pass are few and tell the most, so they are sampled apart from the other passes.
    fn sample(&mut self, build: BuildEvidence, is_failure: &[bool]) {
        let rows = self.features.rows(build);
        let (failures, passes): (Vec<usize>, Vec<usize>) = (0..build.tests.len()).partition(|&at| is_failure[at]);
        let (repeated, new): (Vec<usize>, Vec<usize>) =
            failures.iter().partition(|&&at| build.past.of(build.tests[at]).is_failing());
        let (suspects, others): (Vec<usize>, Vec<usize>) = passes.iter().partition(|&&at| rows.is_suspect[at]);
        let total = f32::from(!new.is_empty()) + REPEAT_WEIGHT * f32::from(!repeated.is_empty());
        let share = |part: &[usize]| total * part.len() as f32 / passes.len() as f32;
        for (group, most, weight) in [
            (&new, NEW_FAILURE_ROWS, 1.0),
            (&repeated, REPEATED_FAILURE_ROWS, REPEAT_WEIGHT),
            (&suspects, PASS_ROWS, share(&suspects)),
            (&others, PASS_ROWS, share(&others)),
        ] {
            let weight = weight / group.len().min(most) as f32;
            self.examples.extend(group.sample(&mut self.rng, most).map(|&at| Example {
                row: rows.values[at * self.width..][..self.width].into(),
                failed: is_failure[at],
                weight,
            }));
        }
    }
}

impl std::fmt::Debug for AdaptingLearner {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        std::fmt::Debug::fmt(&self.learner, f)
    }
}

impl BuildLearner for AdaptingLearner {
    /// A family weighs as the square root of its builds, so that one long history does not decide all.
    fn train(&self, projects: &[Builds], seed: u64) -> Result<Weights> {
        let TreeLearner { set, boosting } = self.learner;
        let mut families = BTreeMap::<&str, (usize, Vec<Example>)>::new();
        for project in projects {
            let mut sampler = Sampler::new(set, seed);
            project.replay(&mut |_, build, outcome| {
                sampler.add(build, outcome);
                Ok(())
            })?;
            let (builds, examples) = families.entry(project.family).or_default();
            *builds += sampler.builds.count();
            examples.append(&mut sampler.examples);
        }
        let counts = families.values().map(|&(builds, _)| builds as f32).collect_vec();
        let scale = counts.iter().sum::<f32>() / counts.iter().map(|count| count.sqrt()).sum::<f32>();
        let weighted = families.into_values().flat_map(|(builds, examples)| {
            let factor = scale / (builds as f32).sqrt();
            examples.into_iter().map(move |example| Example { weight: factor * example.weight, ..example })
        });
        let rng = &mut seed::stream(seed, &["failure trees"]);
        Ok(boosting.fit(&FailureTrees::default(), &weighted.collect_vec(), 1.0, rng).weights())
    }

    fn scorer(&self, weights: Option<&Weights>, seed: u64) -> Option<Box<dyn BuildScorer>> {
        let TreeLearner { set, boosting } = self.learner;
        let general = FailureTrees::restore(weights.unwrap_or(&Weights::new()), set.width())?;
        let (boosting, own_weight) = match general.is_empty() {
            true => (boosting, 1.0),
            false => (Boosting { trees: self.own_trees, ..boosting }, self.own_weight),
        };
        Some(Box::new(TreeScorer {
            sampler: Sampler::new(set, seed),
            general,
            own: FailureTrees::default(),
            boosting,
            own_weight,
            builds_learnt: 0,
            rng: seed::stream(seed, &["own failure trees"]),
        }))
    }
}

struct TreeScorer {
    sampler: Sampler,
    /// The trees of other families, and those that correct them on this project.
    general: FailureTrees,
    own: FailureTrees,
    boosting: Boosting,
    own_weight: f32,
    builds_learnt: usize,
    rng: Rng,
}

impl BuildScorer for TreeScorer {
    /// Failures and passes weighed the same in training, so a test's odds are in proportion to its chance.
    fn scores(&mut self, build: BuildEvidence) -> Vec<f64> {
        let rows = self.sampler.features.rows(build).values;
        let logits = FailureTrees::logits(&[&self.general, &self.own], &rows, self.sampler.width);
        let highest = logits.iter().copied().fold(f32::NEG_INFINITY, f32::max);
        logits.into_iter().map(|logit| f64::from(logit - highest).exp()).collect()
    }

    fn learn(&mut self, build: BuildEvidence, outcome: &Cycle) {
        self.sampler.add(build, outcome);
        if self.sampler.builds.count() as f64 > RETRAINING_GROWTH * self.builds_learnt as f64 {
            self.builds_learnt = self.sampler.builds.count();
            self.own = self.boosting.fit(&self.general, &self.sampler.examples, self.own_weight, &mut self.rng);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::episode::CiHistory;
    use crate::prioritize::fixtures::{cycle, history_evidence};

    #[test]
    fn a_build_weighs_the_same_however_many_tests_it_broke_and_a_lasting_failure_is_sampled_once() {
        let (mut sampler, mut past) = (Sampler::new(FeatureSet::Meta, 0), CiHistory::new(200));
        let (tests, mut samples) = ((0..200).collect_vec(), Vec::new());
        for broken in [0, 100, 100, 100, 101, 0] {
            let outcome = cycle(&tests.iter().map(|&test| (test, test < broken)).collect_vec());
            sampler.add(history_evidence(&past, &tests), &outcome);
            past.add(&outcome);
            let examples = std::mem::take(&mut sampler.examples);
            let weight = |failed| examples.iter().filter(|own| own.failed == failed).map(|own| own.weight).sum::<f32>();
            samples.push((examples.len(), weight(true), weight(false)));
        }
        let none = (0, 0.0, 0.0);
        assert_eq!(samples, [none, (40, 1.0, 1.0), (36, 0.25, 0.25), none, (37, 1.25, 1.25), none]);
    }
}
