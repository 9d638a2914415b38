//! Plain matrices, row after row, and what a kernel does with them.

use std::fmt::Debug;

#[derive(Clone, Copy)]
pub struct View<'a> {
    pub values: &'a [f32],
    pub width: usize,
}

impl<'a> View<'a> {
    #[inline(always)]
    pub fn rows(self) -> usize {
        self.values.len() / self.width
    }

    #[inline(always)]
    pub fn row(self, row: usize) -> &'a [f32] {
        &self.values[row * self.width..][..self.width]
    }

    /// The same, with a width that the compiler may know.
    #[inline(always)]
    pub fn at(self, width: usize) -> Self {
        Self { width, ..self }
    }

    #[inline(always)]
    pub fn zeros_like(self) -> Matrix {
        Matrix::zeros(self.rows(), self.width)
    }
}

#[derive(Clone)]
pub struct Matrix {
    pub values: Vec<f32>,
    pub width: usize,
}

impl Matrix {
    #[inline(always)]
    pub fn zeros(rows: usize, width: usize) -> Self {
        Self { values: vec![0.0; rows * width], width }
    }

    /// With no rows yet. Adding them saves a pass over zeros.
    #[inline(always)]
    pub fn with_capacity(rows: usize, width: usize) -> Self {
        Self { values: Vec::with_capacity(rows * width), width }
    }

    #[inline(always)]
    pub fn row(&mut self, row: usize) -> &mut [f32] {
        &mut self.values[row * self.width..][..self.width]
    }

    #[inline(always)]
    pub fn view(&self) -> View<'_> {
        View { values: &self.values, width: self.width }
    }
}

/// What the backward pass is given.
#[derive(Clone, Copy)]
pub struct BackwardInputs<'a, const N: usize> {
    pub inputs: [View<'a>; N],
    /// Whether each input needs its gradient. One that does not may get an empty one.
    pub wanted: [bool; N],
    pub output: View<'a>,
    pub saved: &'a [f32],
    pub gradient: View<'a>,
}

pub trait Kernel<const N: usize>: Debug + Send + Sync {
    /// The output, and whatever the backward pass would otherwise compute again.
    fn forward(&self, inputs: [View; N]) -> (Matrix, Vec<f32>);
    fn backward(&self, backward: BackwardInputs<N>) -> [Matrix; N];
}
