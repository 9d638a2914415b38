//! The networks of the `history` setting. They start knowing nothing, and learn after each cycle.

mod features;

use burn::module::Module;
use burn::nn::Linear;
use burn::optim::{GradientsParams, ModuleOptimizer};
use burn::tensor::Tensor;
use burn::tensor::activation::{log_sigmoid, mish, relu};
use itertools::Itertools;
use rand::RngExt;

use super::layers::Lstm;
use super::schedule::adam;
use super::tensors;
use crate::episode::CiHistory;
use crate::subject::{Cycle, TestIndex};
use crate::support::seed::{self, Rng};
use features::{HistoryFeatures, STEP_FEATURES, STEPS, SUMMARY_FEATURES, WINDOW_FEATURES};

/// Half of a batch are failures, which a uniform sample would seldom contain.
const BATCH: usize = 128;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum OnlineArchitecture {
    /// Reads the verdicts in order, and predicts the next.
    Lstm,
    /// Estimates the reward of running a test next, which is 1 for a failure.
    Agent,
    /// Regresses the next verdict on a window of the record, through three Mish layers.
    DeepOrder,
}

#[derive(Clone, Copy, Debug)]
pub struct OnlineConfig {
    pub kind: OnlineArchitecture,
    pub hidden: usize,
    pub rate: f64,
    /// Gradient steps after each cycle.
    pub updates: usize,
}

#[derive(Module, Debug)]
struct OnlineNetwork {
    lstm: Option<Lstm>,
    hidden: Linear,
    /// DeepOrder alone has more layers.
    deeper: Vec<Linear>,
    output: Linear,
}

impl OnlineNetwork {
    fn scores(&self, rows: &[HistoryFeatures]) -> Tensor<2> {
        if !self.deeper.is_empty() {
            let window = tensors::from_rows(&rows.iter().map(|row| row.window).collect_vec());
            let layers = std::iter::once(&self.hidden).chain(&self.deeper);
            return self.output.forward(layers.fold(window, |input, layer| mish(layer.forward(input))));
        }
        let verdicts = match &self.lstm {
            Some(lstm) => {
                let step = |at: usize| tensors::from_rows(&rows.iter().map(|row| row.steps[at]).collect_vec());
                lstm.forward(&(0..STEPS).map(step).collect_vec())
            }
            None => tensors::constant(
                rows.iter().flat_map(|row| row.steps.as_flattened()).copied().collect(),
                STEPS * STEP_FEATURES,
            ),
        };
        let summary = tensors::from_rows(&rows.iter().map(|row| row.summary).collect_vec());
        self.output.forward(relu(self.hidden.forward(Tensor::cat(vec![verdicts, summary], 1))))
    }
}

pub struct OnlineModel {
    config: OnlineConfig,
    network: OnlineNetwork,
    optimizer: ModuleOptimizer,
    /// The features that preceded each pass, and those that preceded each failure, oldest first.
    replay_buffers: [Vec<HistoryFeatures>; 2],
    rng: Rng,
}

impl OnlineModel {
    pub fn new(config: OnlineConfig, seed: u64) -> Self {
        let (mut rng, hidden) = (seed::stream(seed, &["online"]), config.hidden);
        let lstm = (config.kind == OnlineArchitecture::Lstm).then(|| Lstm::new(STEP_FEATURES, hidden, &mut rng));
        let (inputs, widths) = match config.kind {
            OnlineArchitecture::Lstm => (SUMMARY_FEATURES + hidden, vec![hidden]),
            OnlineArchitecture::Agent => (SUMMARY_FEATURES + STEPS * STEP_FEATURES, vec![hidden]),
            // In the proportions of the published model's 10, 20 and 15.
            OnlineArchitecture::DeepOrder => (WINDOW_FEATURES, vec![hidden, 2 * hidden, 3 * hidden / 2]),
        };
        let last = widths[widths.len() - 1];
        // Zeros, so that all tests tie until there is something to learn from.
        let output =
            Linear { weight: tensors::parameter(vec![0.0; last], [last, 1]), ..tensors::linear(last, 1, &mut rng) };
        let first = tensors::linear(inputs, hidden, &mut rng);
        let deeper = widths.iter().tuple_windows().map(|(&from, &to)| tensors::linear(from, to, &mut rng)).collect();
        let network = OnlineNetwork { lstm, hidden: first, deeper, output };
        Self { config, network, optimizer: adam(), replay_buffers: Default::default(), rng }
    }

    pub fn scores(&self, past: &CiHistory, tests: &[TestIndex]) -> Vec<f64> {
        let rows = tests.iter().map(|&test| HistoryFeatures::of(past, test)).collect_vec();
        tensors::values(self.network.valid().scores(&rows)).into_iter().map(f64::from).collect()
    }

    /// `past` does not hold the cycle yet.
    pub fn learn(&mut self, past: &CiHistory, cycle: &Cycle) {
        // Only in a cycle with a failure does the order matter.
        if !cycle.runs.iter().any(|run| run.failed) {
            return;
        }
        for run in &cycle.runs {
            self.replay_buffers[usize::from(run.failed)].push(HistoryFeatures::of(past, run.test));
        }
        for _ in (0..self.config.updates).filter(|_| !self.replay_buffers.iter().any(Vec::is_empty)) {
            // The later of two draws, which favours recent cycles, because suites change over time.
            let mut draw = |buffer: &[HistoryFeatures]| {
                buffer[self.rng.random_range(0..buffer.len()).max(self.rng.random_range(0..buffer.len()))]
            };
            let scores = self.network.scores(&(0..BATCH).map(|at| draw(&self.replay_buffers[at % 2])).collect_vec());
            let failed = tensors::constant((0..BATCH).map(|at| (at % 2) as f32).collect(), 1);
            let loss = match self.config.kind {
                OnlineArchitecture::Lstm => -(log_sigmoid(-scores.clone()) + scores * failed).mean(),
                OnlineArchitecture::Agent | OnlineArchitecture::DeepOrder => {
                    ((scores.clone() - failed.clone()) * (scores - failed)).mean()
                }
            };
            let gradients = GradientsParams::from_grads(loss.backward(), &self.network);
            self.network = self.optimizer.step(self.config.rate, self.network.clone(), gradients);
        }
    }
}
