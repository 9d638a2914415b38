//! The training loop of the GNNs and the LSTM: a step for each project in each epoch.

use burn::module::Module;
use burn::optim::GradientsParams;
use rand::seq::SliceRandom;

use super::encoder::Input;
use super::objective::Objective;
use super::schedule::adam;
use super::{Architecture, Course, Loss, Network, Schedule, Weighting, tensors};
use crate::episode::{Example, Training};
use crate::evaluate::mean;
use crate::evaluate::metrics::{Ranks, apfd};
use crate::seed::{self, Rng};
use crate::subject::TestIndex;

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

pub fn fit<'a>(recipe: Recipe, training: &'a Training) -> Course<Network> {
    let rng = &mut seed::stream(training.seed, &["fit"]);
    let mut network = Network::new(recipe.architecture, recipe.hidden, rng);
    let mut lesson = |example: &'a Example| {
        let input = network.encoder.input(&example.evidence);
        let objective = if training.knows_change {
            Objective::change(example, &input.layout, recipe.weighting, rng)
        } else {
            Objective::blind(example, recipe.weighting)
        };
        Some(Lesson { example, input, objective: objective? })
    };
    let mut lessons: Vec<Lesson> = training.examples.iter().filter_map(&mut lesson).collect();
    let exams: Vec<Lesson> = training.validation.iter().filter_map(&mut lesson).collect();

    let mut optimizer = adam();
    recipe.schedule.follow(|_| {
        lessons.shuffle(rng);
        for lesson in &lessons {
            let logits = network.logits(&lesson.input, lesson.objective.pairs.as_ref());
            let gradients =
                GradientsParams::from_grads(lesson.objective.loss(recipe.loss, logits, rng).backward(), &network);
            network = optimizer.step(recipe.schedule.rate, network.clone(), gradients);
        }
        let frozen = network.valid();
        // The same stream every epoch, so that only the model differs.
        let grades =
            exams.iter().map(|exam| grade(&frozen, exam, recipe.loss, &mut seed::stream(training.seed, &["exam"])));
        let score = mean(grades).unwrap_or(0.0);
        (frozen, score)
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
