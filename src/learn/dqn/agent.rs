//! The duelling network, Q = V(state) + A(test), and the order that it plays.

use burn::module::Module;
use burn::nn::Linear;
use burn::tensor::Tensor;

use super::board::{ACTION, Board, FIXED, STATE, Seat, Terrain};
use super::game::Game;
use crate::episode::Diff;
use crate::learn::kernels::Dense;
use crate::learn::kernels::vectors::{add_scaled, vectorized};
use crate::learn::{Weights, tensors};
use crate::subject::TestIndex;
use crate::support::seed::Rng;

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
        self.output.apply(self.hidden.rectify(input))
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

    /// Each seat's hidden layer, as far as the fixed part of its action makes it.
    pub(super) fn bases(&self, board: &Board) -> Vec<f32> {
        let (width, mut bases) = (self.biases.len(), self.biases.repeat(board.candidates.len()));
        vectorized!(width, |simd| {
            for (seat, hidden) in (0..).zip(bases.chunks_exact_mut(width)) {
                for (input, weights) in board.fixed(seat).into_iter().zip(self.weights.chunks_exact(width)) {
                    add_scaled(simd, hidden, input, weights);
                }
            }
        });
        bases
    }

    pub(super) fn advantages(&self, board: &Board, bases: &[f32], seats: &[Seat]) -> Vec<f32> {
        let (width, mut hidden, mut all) = (self.biases.len(), self.biases.clone(), Vec::with_capacity(seats.len()));
        vectorized!(width, |simd| {
            let (hidden, output) = (&mut hidden[..width], &self.output[..width]);
            for &seat in seats {
                let gains = board.gains(seat);
                hidden.copy_from_slice(&bases[seat as usize * width..][..width]);
                for (input, weights) in gains.into_iter().zip(self.weights[FIXED * width..].chunks_exact(width)) {
                    add_scaled(simd, hidden, input, weights);
                }
                all.push(hidden.iter().zip(output).map(|(unit, weight)| unit.max(0.0) * weight).sum());
            }
        });
        all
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
        std::iter::from_fn(move || game.best().map(|seat| game.pick(seat)))
    }
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;
    use crate::episode::{Cut, Project};

    #[test]
    fn the_plain_policy_always_picks_what_the_advantage_network_values_most() {
        let project = Project::new(crate::subject::generated::Sample::named("a").subject(), Cut::default());
        let (terrain, ties) = (Terrain::new(&project.evidence), project.evidence.all_tests().collect_vec());
        let network = QNetwork::new(12, &mut crate::support::seed::stream(1, &[]));
        let (mut board, mut left) = (terrain.board(None), ties.clone());
        for test in network.policy().order(&terrain, None, &ties) {
            let actions = left.iter().map(|&seat| board.action(seat)).collect_vec();
            let worths = tensors::values(network.advantage.forward(tensors::from_rows(&actions)));
            let at = left.iter().position(|&seat| seat == test).unwrap();
            assert!(worths.iter().all(|&other| other < worths[at] + 1e-5));
            board.pick(left.remove(at), |_| ());
        }
        assert!(left.is_empty());
    }
}
