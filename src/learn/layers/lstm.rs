//! An LSTM over sequences that end together.

use burn::module::Module;
use burn::nn::Linear;
use burn::tensor::Tensor;

use crate::learn::kernels::{self, Dense};
use crate::learn::tensors;
use crate::support::seed::Rng;

#[derive(Module, Debug)]
pub struct Lstm {
    pub(super) input: Linear,
    pub(super) recurrent: Linear,
}

impl Lstm {
    pub fn new(inputs: usize, size: usize, rng: &mut Rng) -> Self {
        // The forget gate starts open, so that early steps reach the end.
        let bias = (0..4 * size).map(|unit| f32::from(unit / size == 1)).collect();
        let input =
            Linear { bias: Some(tensors::parameter(bias, [4 * size])), ..tensors::unbiased(inputs, 4 * size, rng) };
        Self { input, recurrent: tensors::unbiased(size, 4 * size, rng) }
    }

    /// The last hidden state of each sequence. A step has a row for each sequence that has begun.
    pub fn forward(&self, steps: &[Tensor<2>]) -> Tensor<2> {
        let size = self.recurrent.weight.val().dims()[0];
        let hidden = |state: &Tensor<2>| kernels::corner(state.clone(), state.dims()[0], size);
        let mut state = tensors::constant(vec![0.0; 2 * size], 2 * size);
        for step in steps {
            state = kernels::lstm_cell(self.input.apply(step.clone()), self.recurrent.apply(hidden(&state)), state);
        }
        hidden(&state)
    }
}
