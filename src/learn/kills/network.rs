//! Three rounds of messages: between statements, from those that a test ran or missed to the pair of it and a mutant,
//! and between a mutant's pairs.

use std::sync::Arc;

use burn::module::Module;
use burn::nn::Linear;
use burn::optim::GradientsParams;
use burn::tensor::Tensor;
use burn::tensor::activation::relu;
use indexmap::IndexSet;
use itertools::Itertools;
use rand::RngExt;
use rand::seq::SliceRandom;

use super::{Lesson, Sample, Scorer, chance};
use crate::graph::packed::{Entry, Sparse};
use crate::graph::survey::casebook::{Case, Casebook, MUTANT, RELATIONS, STATEMENT, TRIAL, Trial};
use crate::learn::kernels::{Dense, times};
use crate::learn::schedule::adam;
use crate::learn::tensors::{self, constant, from_rows, linear, unbiased};
use crate::learn::weights;
use crate::support::seed::Rng;

const HIDDEN: usize = 48;
const EMBEDDING: usize = 8;
/// Mutants in a step.
const BATCH: usize = 48;
/// Of one mutant, drawn anew in each epoch.
const MOST_TRIALS: usize = 24;
const STEPS: usize = 3000;
/// Ends the training on a small project sooner.
const MOST_EPOCHS: usize = 200;
const RATE: f64 = 0.003;
const DROPOUT: f32 = 0.35;
/// The latest step's share in the running mean of the weights, which is what is kept.
const AVERAGING: f32 = 0.005;

#[derive(Module, Debug)]
struct Network {
    statement: Linear,
    /// The first layer, in three parts.
    mutant: Linear,
    trial: Linear,
    neighbours: Linear,
    deeper: Linear,
    fellows: Linear,
    output: Linear,
}

/// Some mutants of one project, each with some of its trials.
struct Batch {
    mutants: Tensor<2>,
    trials: Tensor<2>,
    /// Picks each trial's mutant.
    owners: Arc<Sparse>,
    messages: Option<Messages>,
}

struct Messages {
    statements: Tensor<2>,
    /// Means: of statements for each trial and relation, and of trials for each mutant.
    neighbours: Arc<Sparse>,
    fellows: Arc<Sparse>,
}

fn mean_of(columns: Vec<usize>) -> impl Iterator<Item = Entry> {
    let share = 1.0 / columns.len() as f32;
    columns.into_iter().map(move |column| Entry::plain(column, share))
}

impl Batch {
    fn new(casebook: &Casebook, cases: &[(&Case, Vec<&Trial>)], passes_messages: bool) -> Self {
        let trials = || cases.iter().flat_map(|own| &own.1);
        let owners = || cases.iter().enumerate().flat_map(|(at, own)| std::iter::repeat_n(at, own.1.len()));
        let messages = || {
            let (mut nodes, mut start) = (IndexSet::new(), 0);
            let neighbours =
                Sparse::from_rows(trials().cartesian_product(0..RELATIONS as u8).map(|(trial, relation)| {
                    let own = trial.neighbours.iter().filter(|own| own.0 == relation);
                    mean_of(own.map(|own| nodes.insert_full(own.1).0).collect())
                }));
            let fellows = Sparse::from_rows(cases.iter().map(|own| {
                start += own.1.len();
                mean_of((start - own.1.len()..start).collect())
            }));
            let statements = from_rows(&nodes.iter().map(|&node| casebook.statements[node as usize]).collect_vec());
            Messages { statements, neighbours: Arc::new(neighbours), fellows: Arc::new(fellows) }
        };
        Self {
            mutants: from_rows(&cases.iter().map(|own| own.0.row).collect_vec()),
            trials: from_rows(&trials().map(|trial| trial.row).collect_vec()),
            owners: Arc::new(Sparse::picking(owners())),
            messages: passes_messages.then(messages),
        }
    }
}

impl Network {
    fn new(rng: &mut Rng) -> Self {
        Self {
            statement: linear(STATEMENT, EMBEDDING, rng),
            mutant: linear(MUTANT, HIDDEN, rng),
            trial: unbiased(TRIAL, HIDDEN, rng),
            neighbours: unbiased(RELATIONS * EMBEDDING, HIDDEN, rng),
            deeper: linear(HIDDEN, HIDDEN, rng),
            fellows: unbiased(HIDDEN, HIDDEN, rng),
            output: linear(HIDDEN, 1, rng),
        }
    }

    /// `thin` drops some of a layer's values in training.
    fn logits(&self, batch: &Batch, mut thin: impl FnMut(Tensor<2>) -> Tensor<2>) -> Tensor<2> {
        let mut first = times(&batch.owners, self.mutant.apply(thin(batch.mutants.clone())))
            + self.trial.apply(batch.trials.clone());
        if let Some(Messages { statements, neighbours, .. }) = &batch.messages {
            let heard = times(neighbours, thin(self.statement.rectify(statements.clone())));
            first = first + self.neighbours.apply(heard.reshape([batch.owners.rows() as i32, -1]));
        }
        let first = relu(first);
        let mut second = self.deeper.apply(first.clone());
        if let Some(Messages { fellows, .. }) = &batch.messages {
            second = second + times(&batch.owners, self.fellows.apply(thin(times(fellows, first))));
        }
        self.output.apply(relu(second))
    }

    fn train(lessons: &[&Lesson], passes_messages: bool, rng: &mut Rng) -> Self {
        let (mut network, mut optimizer) = (Self::new(rng), adam());
        let (mut mean, mut step) = (weights::of(&network), 0);
        for _ in 0..MOST_EPOCHS {
            let mut samples = lessons.iter().map(|lesson| lesson.samples(MOST_TRIALS, rng)).collect_vec();
            samples.iter_mut().for_each(|own| own.shuffle(rng));
            let chunks = lessons
                .iter()
                .zip(&samples)
                .flat_map(|(lesson, own)| own.chunks(BATCH).map(move |chunk| (lesson, chunk)));
            let mut chunks = chunks.collect_vec();
            chunks.shuffle(rng);
            for (lesson, chunk) in chunks.into_iter().take(STEPS - step) {
                let pull = network.pull(&lesson.casebook, chunk, passes_messages, rng);
                let gradients = GradientsParams::from_grads(pull.backward(), &network);
                network = optimizer.step(RATE, network, gradients);
                step += 1;
                let (latest, share) = (weights::of(&network).concat(), AVERAGING.max(4.0 / (step + 3) as f32));
                mean.iter_mut().flatten().zip(latest).for_each(|(mean, latest)| *mean += share * (latest - *mean));
            }
            if step == STEPS {
                break;
            }
        }
        weights::restore(network, &mean).expect("the mean has the network's shape").valid()
    }

    /// A number whose gradient is that of the samples' cross-entropy.
    fn pull(&self, casebook: &Casebook, samples: &[Sample], passes_messages: bool, rng: &mut Rng) -> Tensor<1> {
        let cases =
            samples.iter().map(|own| (own.case, own.trials.iter().map(|trial| trial.0).collect())).collect_vec();
        let logits = self.logits(&Batch::new(casebook, &cases, passes_messages), |values| {
            let [rows, width] = values.dims();
            let kept = (0..rows * width).map(|_| f32::from(rng.random::<f32>() >= DROPOUT) / (1.0 - DROPOUT));
            values * constant(kept.collect(), width)
        });
        let truths = samples.iter().flat_map(|own| own.trials.iter().map(|trial| (own.weight, f32::from(trial.1))));
        let slope = |(logit, (weight, truth)): (f32, (f32, f32))| weight * (chance(logit) - truth);
        let slopes = tensors::values(logits.clone()).into_iter().zip(truths).map(slope).collect();
        (logits * constant(slopes, 1)).sum()
    }
}

pub struct Trained {
    network: Network,
    passes_messages: bool,
}

impl Trained {
    pub fn new(lessons: &[&Lesson], passes_messages: bool, rng: &mut Rng) -> Self {
        Self { network: Network::train(lessons, passes_messages, rng), passes_messages }
    }
}

impl Scorer for Trained {
    fn logits(&self, casebook: &Casebook) -> Vec<Vec<f32>> {
        let covered = casebook.cases.iter().filter(|case| !case.trials.is_empty());
        let cases = covered.map(|case| (case, case.trials.iter().collect())).collect_vec();
        let mut logits = cases.chunks(BATCH).flat_map(|chunk| {
            let batch = Batch::new(casebook, chunk, self.passes_messages);
            tensors::values(self.network.logits(&batch, |values| values))
        });
        casebook.cases.iter().map(|case| logits.by_ref().take(case.trials.len()).collect()).collect()
    }
}
