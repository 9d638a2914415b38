//! The duelling network, Q = V(state) + A(test), and the order that it plays.

use std::collections::BinaryHeap;

use burn::module::Module;
use burn::nn::Linear;
use burn::tensor::Tensor;
use burn::tensor::activation::relu;

use super::board::{ACTION, Action, Board, STATE, Terrain};
use crate::episode::Diff;
use crate::learn::kernels::{add_scaled, vectorized};
use crate::learn::{Weights, tensors};
use crate::seed::Rng;
use crate::subject::TestIndex;

#[derive(Module, Debug)]
struct Perceptron {
    hidden: Linear,
    output: Linear,
}

impl Perceptron {
    fn new(inputs: usize, hidden: usize, rng: &mut Rng) -> Self {
        Self { hidden: tensors::linear(inputs, hidden, rng), output: tensors::unbiased(hidden, 1, rng) }
    }

    fn forward(&self, input: Tensor<2>) -> Tensor<2> {
        self.output.forward(relu(self.hidden.forward(input)))
    }
}

#[derive(Module, Debug)]
pub struct QNetwork {
    value: Perceptron,
    advantage: Perceptron,
}

impl QNetwork {
    pub fn new(hidden: usize, rng: &mut Rng) -> Self {
        Self { value: Perceptron::new(STATE, hidden, rng), advantage: Perceptron::new(ACTION, hidden, rng) }
    }

    pub fn q(&self, states: Tensor<2>, actions: Tensor<2>) -> Tensor<2> {
        self.value.forward(states) + self.advantage.forward(actions)
    }

    pub fn policy(&self) -> Policy {
        let Perceptron { hidden, output } = &self.advantage;
        Policy {
            weights: tensors::values(hidden.weight.val()),
            biases: hidden.bias.iter().flat_map(|bias| tensors::values(bias.val())).collect(),
            output: tensors::values(output.weight.val()),
        }
    }
}

/// The advantage network as plain numbers: playing scores a few tests at a time, too few for a tensor to pay.
#[derive(Clone, Debug)]
pub struct Policy {
    weights: Vec<f32>,
    biases: Vec<f32>,
    output: Vec<f32>,
}

impl Policy {
    pub fn weights(&self) -> Weights {
        vec![self.weights.clone(), self.biases.clone(), self.output.clone()]
    }

    pub fn restore(hidden: usize, saved: &Weights) -> Option<Self> {
        let [weights, biases, output] = saved.clone().try_into().ok()?;
        let fits = [weights.len(), biases.len(), output.len()] == [ACTION * hidden, hidden, hidden];
        fits.then_some(Self { weights, biases, output })
    }

    fn advantage(&self, action: &Action, hidden: &mut Vec<f32>) -> f32 {
        hidden.resize(self.biases.len(), 0.0);
        vectorized(
            hidden.len(),
            #[inline(always)]
            |width| {
                let hidden = &mut hidden[..width];
                hidden.copy_from_slice(&self.biases);
                for (&input, weights) in action.iter().zip(self.weights[..ACTION * width].chunks_exact(width)) {
                    add_scaled(hidden, input, weights);
                }
                hidden.iter().zip(&self.output[..width]).map(|(unit, weight)| unit.max(0.0) * weight).sum()
            },
        )
    }

    /// Always the best test; of equal ones, that with the lowest of the `ties`.
    pub fn order<'a>(
        &'a self,
        terrain: &'a Terrain,
        diff: Option<&Diff>,
        ties: &'a [u32],
    ) -> impl Iterator<Item = TestIndex> + use<'a> {
        self.play(terrain.board(diff), ties)
    }

    pub(super) fn play<'a>(&'a self, board: Board<'a>, ties: &'a [u32]) -> impl Iterator<Item = TestIndex> + use<'a> {
        let mut game = Game::new(self, board, ties);
        std::iter::from_fn(move || game.best().inspect(|&test| game.pick(test)))
    }
}

/// Advantages depend on the state only through a test's own gains, so a pick rescores few tests.
pub struct Game<'a> {
    pub board: Board<'a>,
    policy: &'a Policy,
    ties: &'a [u32],
    /// The current advantage of each test that remains; entries of the queue that differ are stale.
    keys: Vec<Option<i32>>,
    queue: BinaryHeap<(i32, u32, TestIndex)>,
    hidden: Vec<f32>,
}

impl<'a> Game<'a> {
    pub fn new(policy: &'a Policy, board: Board<'a>, ties: &'a [u32]) -> Self {
        let mut game =
            Self { board, policy, ties, keys: vec![None; ties.len()], queue: BinaryHeap::new(), hidden: Vec::new() };
        game.board.candidates.clone().into_iter().for_each(|test| game.rescore(test));
        game
    }

    pub fn remains(&self, test: TestIndex) -> bool {
        self.keys[test as usize].is_some()
    }

    pub fn best(&mut self) -> Option<TestIndex> {
        while let Some(&(key, _, test)) = self.queue.peek() {
            if self.keys[test as usize] == Some(key) {
                return Some(test);
            }
            self.queue.pop();
        }
        None
    }

    pub fn pick(&mut self, test: TestIndex) {
        self.keys[test as usize] = None;
        let mut changed = Vec::new();
        // Taking the key also keeps a test from being listed twice.
        self.board.pick(test, |other| changed.extend(self.keys[other as usize].take().map(|_| other)));
        changed.into_iter().for_each(|other| self.rescore(other));
    }

    fn rescore(&mut self, test: TestIndex) {
        let key = (self.policy.advantage(&self.board.action(test), &mut self.hidden) * 1e6) as i32;
        self.keys[test as usize] = Some(key);
        self.queue.push((key, u32::MAX - self.ties[test as usize], test));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_plain_policy_is_the_advantage_network() {
        let network = QNetwork::new(8, &mut crate::seed::stream(1, &[]));
        let action: Action = std::array::from_fn(|at| (at as f32).sin());
        let expected = tensors::values(network.advantage.forward(tensors::from_rows(&[action])))[0];
        assert!((network.policy().advantage(&action, &mut Vec::new()) - expected).abs() < 1e-5);
    }
}
