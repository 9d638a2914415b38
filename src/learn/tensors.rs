//! Tensors from plain numbers and back.

use burn::module::Param;
use burn::nn::Linear;
use burn::tensor::{Tensor, TensorData};
use rand::RngExt;

use super::device;
use crate::support::seed::Rng;

pub fn constant(values: Vec<f32>, width: usize) -> Tensor<2> {
    let shape = [values.len() / width, width];
    Tensor::from_data(TensorData::new(values, shape), &device::current())
}

pub fn from_rows<const WIDTH: usize>(rows: &[[f32; WIDTH]]) -> Tensor<2> {
    constant(rows.as_flattened().to_vec(), WIDTH)
}

pub fn values<const D: usize>(tensor: Tensor<D>) -> Vec<f32> {
    tensor.into_data().iter::<f32>().collect()
}

pub fn parameter<const D: usize>(values: Vec<f32>, shape: [usize; D]) -> Param<Tensor<D>> {
    Param::from_tensor(Tensor::from_data(TensorData::new(values, shape), &device::current().autodiff()))
}

/// Glorot's uniform weights. burn's own generator is process-wide, so parallel trainings would race for it.
pub fn weights(inputs: usize, outputs: usize, rng: &mut Rng) -> Param<Tensor<2>> {
    let bound = (6.0 / (inputs + outputs) as f32).sqrt();
    parameter((0..inputs * outputs).map(|_| rng.random_range(-bound..bound)).collect(), [inputs, outputs])
}

pub fn linear(inputs: usize, outputs: usize, rng: &mut Rng) -> Linear {
    Linear { bias: Some(parameter(vec![0.0; outputs], [outputs])), ..unbiased(inputs, outputs, rng) }
}

pub fn unbiased(inputs: usize, outputs: usize, rng: &mut Rng) -> Linear {
    Linear { weight: weights(inputs, outputs, rng), bias: None }
}
