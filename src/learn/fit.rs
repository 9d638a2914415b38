//! The training loop of the GNNs and the LSTM: a step for each project in each epoch, or for each sample of a large one.

use burn::module::Module;
use burn::optim::{GradientsParams, ModuleOptimizer};
use rand::seq::SliceRandom;

use super::encoder::Input;
use super::objective::Objective;
use super::schedule::adam;
use super::{Architecture, Course, Loss, Network, Schedule, Weighting, Weights, device, sampling, tensors};
use crate::episode::{Example, Training};
use crate::evaluate::mean;
use crate::evaluate::metrics::{Ranks, apfd};
use crate::subject::TestIndex;
use crate::support::seed::{self, Rng};

#[derive(Clone, Copy, Debug)]
pub struct Recipe {
    pub architecture: Architecture,
    pub hidden: usize,
    pub loss: Loss,
    pub weighting: Weighting,
    pub schedule: Schedule,
}

struct Lesson<'a> {
    example: &'a Example,
    input: Input,
    objective: Objective,
}

/// A network in training.
pub(super) struct Pupil {
    pub network: Network,
    /// Of a graph that is not sampled.
    pub most_vertices: usize,
    optimizer: ModuleOptimizer,
    loss: Loss,
    rate: f64,
}

impl Pupil {
    pub fn new(network: Network, loss: Loss, rate: f64) -> Self {
        Self { network, most_vertices: sampling::MOST_VERTICES, optimizer: adam(), loss, rate }
    }

    /// One pass over a project. Gives the loss that it met.
    pub fn study(&mut self, input: &Input, objective: &Objective, rng: &mut Rng) -> f32 {
        if !sampling::is_needed(&self.network.encoder, input, self.most_vertices) {
            return self.step(input, objective, rng);
        }
        let mut rows: Vec<u32> = (0..objective.rows() as u32).collect();
        rows.shuffle(rng);
        let batch = |rows: &[u32]| {
            let (input, objective) =
                sampling::sample(&self.network.encoder, (input, objective), rows, sampling::SENDERS, rng);
            self.step(&input, &objective, rng)
        };
        rows.chunks(sampling::BATCH).map(batch).sum()
    }

    fn step(&mut self, input: &Input, objective: &Objective, rng: &mut Rng) -> f32 {
        let loss = objective.loss(self.loss, self.network.logits(input, objective.pairs.as_ref()), rng);
        let gradients = GradientsParams::from_grads(loss.backward(), &self.network);
        self.network = self.optimizer.step(self.rate, self.network.clone(), gradients);
        tensors::values(loss)[0]
    }
}

pub fn fit(recipe: Recipe, training: &Training) -> Course<Weights> {
    device::for_training(|| course(recipe, training))
}

fn course<'a>(recipe: Recipe, training: &'a Training) -> Course<Weights> {
    let rng = &mut seed::stream(training.seed, &["fit"]);
    let network = Network::new(recipe.architecture, recipe.hidden, rng);
    let mut lesson = |example: &'a Example| {
        let (layout, input) = network.encoder.input(&example.evidence);
        let objective = if training.knows_change {
            Objective::change(example, &layout, recipe.weighting, rng)
        } else {
            Objective::blind(example, recipe.weighting)
        };
        Some(Lesson { example, input, objective: objective? })
    };
    let mut lessons: Vec<Lesson> = training.examples.iter().filter_map(&mut lesson).collect();
    let exams: Vec<Lesson> = training.validation.iter().filter_map(&mut lesson).collect();

    let mut pupil = Pupil::new(network, recipe.loss, recipe.schedule.rate);
    recipe.schedule.follow(|_| {
        lessons.shuffle(rng);
        for lesson in &lessons {
            pupil.study(&lesson.input, &lesson.objective, rng);
        }
        let frozen = pupil.network.valid();
        // The same stream every epoch, so that only the model differs.
        let grades =
            exams.iter().map(|exam| grade(&frozen, exam, recipe.loss, &mut seed::stream(training.seed, &["exam"])));
        let score = mean(grades).unwrap_or(0.0);
        (frozen.weights(), score)
    })
}

/// APFD when blind. With a diff APFD is close to 1 and moved by a few episodes, so the loss is the steadier guide.
fn grade(network: &Network, exam: &Lesson, loss: Loss, rng: &mut Rng) -> f64 {
    let logits = network.logits(&exam.input, exam.objective.pairs.as_ref());
    if exam.objective.pairs.is_some() {
        return -f64::from(tensors::values(exam.objective.loss(loss, logits, rng))[0]);
    }
    let logits = tensors::values(logits);
    let mut order: Vec<TestIndex> = exam.example.evidence.all_tests().collect();
    order.shuffle(rng);
    order.sort_by(|&a, &b| logits[b as usize].total_cmp(&logits[a as usize]));
    let ranks = Ranks::of(&order);
    let found_at: Vec<usize> = exam.example.outcomes().filter_map(|outcome| ranks.first(&outcome.failing)).collect();
    apfd(order.len(), &found_at).unwrap_or(0.0)
}
