//! Plugs a kernel on plain matrices into burn's autodiff.

use std::fmt::Debug;
use std::sync::Arc;

use burn::backend::autodiff::checkpoint::base::Checkpointer;
use burn::backend::autodiff::checkpoint::strategy::CheckpointStrategy;
use burn::backend::autodiff::grads::Gradients;
use burn::backend::autodiff::ops::{Backward, Ops, OpsKind};
use burn::backend::tensor::FloatTensor;
use burn::backend::{Autodiff, Backend, Dispatch, Flex, backend_extension};
use burn::tensor::{Tensor, TensorData};

type Primitive = FloatTensor<Flex>;

#[derive(Clone, Copy)]
pub struct View<'a> {
    pub values: &'a [f32],
    pub width: usize,
}

impl<'a> View<'a> {
    fn of(contiguous: &'a Primitive) -> Self {
        let values = contiguous.as_slice().expect("kernels are given contiguous f32 tensors");
        Self { values, width: contiguous.layout().shape()[1] }
    }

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

pub struct Matrix {
    values: Vec<f32>,
    width: usize,
}

impl Matrix {
    #[inline(always)]
    pub fn zeros(rows: usize, width: usize) -> Self {
        Self { values: vec![0.0; rows * width], width }
    }

    #[inline(always)]
    pub fn row(&mut self, row: usize) -> &mut [f32] {
        &mut self.values[row * self.width..][..self.width]
    }

    fn into_primitive(self) -> Primitive {
        let shape = [self.values.len() / self.width, self.width];
        Primitive::from_data(TensorData::new(self.values, shape))
    }
}

pub trait Kernel<const N: usize>: Debug + Send + Sync {
    /// The output, and whatever the backward pass would otherwise compute again.
    fn forward(&self, inputs: [View; N]) -> (Matrix, Vec<f32>);
    fn backward(&self, inputs: [View; N], saved: &[f32], gradient: View) -> [Matrix; N];
}

type Shared<const N: usize> = Arc<dyn Kernel<N>>;

pub fn unary(kernel: impl Kernel<1> + 'static, a: Tensor<2>) -> Tensor<2> {
    Tensor::from_dispatch(Dispatch::unary_kernel(a.into_dispatch(), Arc::new(kernel)))
}

pub fn ternary(kernel: impl Kernel<3> + 'static, inputs: [Tensor<2>; 3]) -> Tensor<2> {
    let [a, b, c] = inputs.map(Tensor::into_dispatch);
    Tensor::from_dispatch(Dispatch::ternary_kernel(a, b, c, Arc::new(kernel)))
}

#[backend_extension(Autodiff, Flex)]
trait Kernels: Backend {
    fn unary_kernel(a: FloatTensor<Self>, kernel: Shared<1>) -> FloatTensor<Self>;
    fn ternary_kernel(
        a: FloatTensor<Self>,
        b: FloatTensor<Self>,
        c: FloatTensor<Self>,
        kernel: Shared<3>,
    ) -> FloatTensor<Self>;
}

impl Kernels for Flex {
    fn unary_kernel(a: Primitive, kernel: Shared<1>) -> Primitive {
        Pass::forward([&a], kernel).1
    }

    fn ternary_kernel(a: Primitive, b: Primitive, c: Primitive, kernel: Shared<3>) -> Primitive {
        Pass::forward([&a, &b, &c], kernel).1
    }
}

impl<C: CheckpointStrategy> Kernels for Autodiff<Flex, C> {
    fn unary_kernel(a: FloatTensor<Self>, kernel: Shared<1>) -> FloatTensor<Self> {
        tracked::<C, 1>([a], kernel)
    }

    fn ternary_kernel(
        a: FloatTensor<Self>,
        b: FloatTensor<Self>,
        c: FloatTensor<Self>,
        kernel: Shared<3>,
    ) -> FloatTensor<Self> {
        tracked::<C, 3>([a, b, c], kernel)
    }
}

fn tracked<C: CheckpointStrategy, const N: usize>(
    inputs: [FloatTensor<Autodiff<Flex, C>>; N],
    kernel: Shared<N>,
) -> FloatTensor<Autodiff<Flex, C>> {
    let (pass, output) = Pass::forward(inputs.each_ref().map(|input| input.primitive()), kernel);
    match Reverse.prepare::<C>(inputs.each_ref().map(|input| input.node())).compute_bound().stateful() {
        OpsKind::Tracked(step) => step.finish(pass, output),
        OpsKind::UnTracked(step) => step.finish(output),
    }
}

#[derive(Clone, Debug)]
struct Pass<const N: usize> {
    kernel: Shared<N>,
    inputs: [Primitive; N],
    saved: Arc<Vec<f32>>,
}

impl<const N: usize> Pass<N> {
    fn forward(inputs: [&Primitive; N], kernel: Shared<N>) -> (Self, Primitive) {
        let inputs = inputs.map(Primitive::to_contiguous);
        let (output, saved) = kernel.forward(inputs.each_ref().map(View::of));
        (Self { kernel, inputs, saved: Arc::new(saved) }, output.into_primitive())
    }
}

#[derive(Debug)]
struct Reverse;

impl<const N: usize> Backward<Flex, N> for Reverse {
    type State = Pass<N>;

    fn backward(self, ops: Ops<Pass<N>, N>, grads: &mut Gradients, _: &mut Checkpointer) {
        let (gradient, pass) = (grads.consume::<Flex>(&ops.node).to_contiguous(), ops.state);
        let gradients = pass.kernel.backward(pass.inputs.each_ref().map(View::of), &pass.saved, View::of(&gradient));
        for (parent, gradient) in ops.parents.into_iter().zip(gradients) {
            if let Some(parent) = parent {
                grads.register::<Flex>(parent.id, gradient.into_primitive());
            }
        }
    }
}
