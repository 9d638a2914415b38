//! The networks of the `history` setting. They start knowing nothing, and learn after each cycle.

use burn::module::Module;
use burn::nn::Linear;
use burn::optim::{GradientsParams, ModuleOptimizer};
use burn::tensor::Tensor;
use burn::tensor::activation::{log_sigmoid, mish, relu};
use itertools::Itertools;
use rand::RngExt;

use super::layers::Lstm;
use super::record_features::{STEP, STEPS, SUMMARY, State, WINDOW};
use super::schedule::adam;
use super::tensors;
use crate::episode::Past;
use crate::subject::{Cycle, TestIndex};
use crate::support::seed::{self, Rng};

/// Half of it failures, which are too rare to meet by chance.
const BATCH: usize = 128;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    /// Reads the verdicts in order, and predicts the next.
    Lstm,
    /// Values running a test next by the reward that it expects: 1 for a failure.
    Agent,
    /// Regresses the next verdict on a window of the record, through three Mish layers.
    DeepOrder,
}

#[derive(Clone, Copy, Debug)]
pub struct Recipe {
    pub kind: Kind,
    pub hidden: usize,
    pub rate: f64,
    /// Gradient steps after each cycle.
    pub updates: usize,
}

#[derive(Module, Debug)]
struct Net {
    lstm: Option<Lstm>,
    hidden: Linear,
    /// DeepOrder alone has more layers.
    deeper: Vec<Linear>,
    output: Linear,
}

impl Net {
    fn scores(&self, states: &[State]) -> Tensor<2> {
        if !self.deeper.is_empty() {
            let window = tensors::from_rows(&states.iter().map(|state| state.window).collect_vec());
            let layers = std::iter::once(&self.hidden).chain(&self.deeper);
            return self.output.forward(layers.fold(window, |input, layer| mish(layer.forward(input))));
        }
        let verdicts = match &self.lstm {
            Some(lstm) => {
                let step = |at: usize| tensors::from_rows(&states.iter().map(|state| state.steps[at]).collect_vec());
                lstm.forward(&(0..STEPS).map(step).collect_vec())
            }
            None => tensors::constant(
                states.iter().flat_map(|state| state.steps.as_flattened()).copied().collect(),
                STEPS * STEP,
            ),
        };
        let summary = tensors::from_rows(&states.iter().map(|state| state.summary).collect_vec());
        self.output.forward(relu(self.hidden.forward(Tensor::cat(vec![verdicts, summary], 1))))
    }
}

pub struct Online {
    recipe: Recipe,
    net: Net,
    optimizer: ModuleOptimizer,
    /// States before a pass, and before a failure, oldest first.
    memory: [Vec<State>; 2],
    rng: Rng,
}

impl Online {
    pub fn new(recipe: Recipe, seed: u64) -> Self {
        let (mut rng, hidden) = (seed::stream(seed, &["online"]), recipe.hidden);
        let lstm = (recipe.kind == Kind::Lstm).then(|| Lstm::new(STEP, hidden, &mut rng));
        let (inputs, widths) = match recipe.kind {
            Kind::Lstm => (SUMMARY + hidden, vec![hidden]),
            Kind::Agent => (SUMMARY + STEPS * STEP, vec![hidden]),
            // In the proportions of its makers' 10, 20 and 15.
            Kind::DeepOrder => (WINDOW, vec![hidden, 2 * hidden, 3 * hidden / 2]),
        };
        let last = widths[widths.len() - 1];
        // Zeros, so that all tests tie until there is something to learn from.
        let output =
            Linear { weight: tensors::parameter(vec![0.0; last], [last, 1]), ..tensors::linear(last, 1, &mut rng) };
        let first = tensors::linear(inputs, hidden, &mut rng);
        let deeper = widths.iter().tuple_windows().map(|(&from, &to)| tensors::linear(from, to, &mut rng)).collect();
        let net = Net { lstm, hidden: first, deeper, output };
        Self { recipe, net, optimizer: adam(), memory: Default::default(), rng }
    }

    pub fn scores(&self, past: &Past, tests: &[TestIndex]) -> Vec<f64> {
        let states = tests.iter().map(|&test| State::of(past, test)).collect_vec();
        tensors::values(self.net.valid().scores(&states)).into_iter().map(f64::from).collect()
    }

    /// `past` does not hold the cycle yet.
    pub fn learn(&mut self, past: &Past, cycle: &Cycle) {
        // Only in a cycle with a failure does the order matter.
        if !cycle.runs.iter().any(|run| run.failed) {
            return;
        }
        cycle.runs.iter().for_each(|run| self.memory[usize::from(run.failed)].push(State::of(past, run.test)));
        for _ in (0..self.recipe.updates).filter(|_| !self.memory.iter().any(Vec::is_empty)) {
            // The later of two draws, since suites drift.
            let mut recall = |memory: &[State]| {
                memory[self.rng.random_range(0..memory.len()).max(self.rng.random_range(0..memory.len()))]
            };
            let scores = self.net.scores(&(0..BATCH).map(|at| recall(&self.memory[at % 2])).collect_vec());
            let failed = tensors::constant((0..BATCH).map(|at| (at % 2) as f32).collect(), 1);
            let loss = match self.recipe.kind {
                Kind::Lstm => -(log_sigmoid(-scores.clone()) + scores * failed).mean(),
                Kind::Agent | Kind::DeepOrder => ((scores.clone() - failed.clone()) * (scores - failed)).mean(),
            };
            let gradients = GradientsParams::from_grads(loss.backward(), &self.net);
            self.net = self.optimizer.step(self.recipe.rate, self.net.clone(), gradients);
        }
    }
}
