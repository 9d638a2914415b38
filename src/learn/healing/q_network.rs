//! A deep Q-network: the value of each of a few actions in a state.

use burn::module::Module;
use burn::nn::Linear;
use burn::optim::GradientsParams;
use burn::tensor::Tensor;
use burn::tensor::activation::relu;
use itertools::Itertools;

use crate::learn::schedule::adam;
use crate::learn::tensors::{constant, linear, values};
use crate::learn::{Weights, weights};
use crate::support::seed::{self, Rng};

const HIDDEN: usize = 32;

#[derive(Module, Debug)]
pub struct QNetwork {
    first: Linear,
    second: Linear,
    output: Linear,
}

/// A state, the action taken, and the value that the network should give it.
pub type QTarget = (Vec<f32>, usize, f32);

impl QNetwork {
    pub fn new(inputs: usize, actions: usize, rng: &mut Rng) -> Self {
        Self {
            first: linear(inputs, HIDDEN, rng),
            second: linear(HIDDEN, HIDDEN, rng),
            output: linear(HIDDEN, actions, rng),
        }
    }

    pub fn restore(inputs: usize, actions: usize, weights: &Weights) -> Option<Self> {
        weights::resume(Self::new(inputs, actions, &mut seed::stream(0, &[])), weights)
    }

    pub fn weights(&self) -> Weights {
        weights::of(self)
    }

    fn forward(&self, states: &[&[f32]]) -> Tensor<2> {
        let states = constant(states.concat(), states[0].len());
        self.output.forward(relu(self.second.forward(relu(self.first.forward(states)))))
    }

    /// By state and action.
    pub fn of(&self, states: &[&[f32]]) -> Vec<Vec<f32>> {
        if states.is_empty() {
            return Vec::new();
        }
        let all = values(self.valid().forward(states));
        all.chunks(all.len() / states.len()).map(<[f32]>::to_vec).collect()
    }

    /// Minimizes the squared error. `batch` makes a step's targets from its number and the current network.
    pub fn fit(mut self, steps: usize, rate: f64, mut batch: impl FnMut(usize, &Self) -> Vec<QTarget>) -> Self {
        let mut optimizer = adam();
        for step in 0..steps {
            let targets = batch(step, &self);
            let q_values = self.forward(&targets.iter().map(|(state, ..)| &state[..]).collect_vec());
            let (predicted, actions) = (values(q_values.clone()), q_values.dims()[1]);
            let mut errors = vec![0.0; predicted.len()];
            for (row, (_, action, target)) in targets.iter().enumerate() {
                errors[row * actions + action] = predicted[row * actions + action] - target;
            }
            let gradients = GradientsParams::from_grads((q_values * constant(errors, actions)).sum().backward(), &self);
            self = optimizer.step(rate * (1.0 - step as f64 / steps as f64), self, gradients);
        }
        self
    }
}
