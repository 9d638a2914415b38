//! Plugs a kernel on plain matrices into burn's autodiff.

use std::sync::Arc;

use burn::backend::autodiff::checkpoint::base::Checkpointer;
use burn::backend::autodiff::checkpoint::strategy::CheckpointStrategy;
use burn::backend::autodiff::grads::Gradients;
use burn::backend::autodiff::ops::{Backward, Ops, OpsKind};
use burn::backend::tensor::FloatTensor;
use burn::backend::{Autodiff, Backend, Dispatch, DispatchTensor, Flex, backend_extension};
use burn::tensor::{Tensor, TensorData};

use super::matrix::{BackwardInputs, Kernel, View};

type Primitive = FloatTensor<Flex>;

fn view(contiguous: &Primitive) -> View<'_> {
    let values = contiguous.as_slice().expect("kernels are given contiguous f32 tensors");
    View { values, width: contiguous.layout().shape().last().copied().unwrap_or(1) }
}

type SharedKernel<const N: usize> = Arc<dyn Kernel<N>>;

pub fn unary(kernel: impl Kernel<1> + 'static, a: Tensor<2>) -> Tensor<2> {
    Tensor::from_dispatch(Dispatch::unary_kernel(a.into_dispatch(), Arc::new(kernel)))
}

pub fn ternary(kernel: impl Kernel<3> + 'static, inputs: [Tensor<2>; 3]) -> Tensor<2> {
    let [a, b, c] = inputs.map(Tensor::into_dispatch);
    Tensor::from_dispatch(Dispatch::ternary_kernel(a, b, c, Arc::new(kernel)))
}

pub fn quaternary(kernel: impl Kernel<4> + 'static, inputs: [DispatchTensor; 4]) -> Tensor<2> {
    let [a, b, c, d] = inputs;
    Tensor::from_dispatch(Dispatch::quaternary_kernel(a, b, c, d, Arc::new(kernel)))
}

#[backend_extension(Autodiff, Flex)]
trait Kernels: Backend {
    fn unary_kernel(a: FloatTensor<Self>, kernel: SharedKernel<1>) -> FloatTensor<Self>;
    fn ternary_kernel(
        a: FloatTensor<Self>,
        b: FloatTensor<Self>,
        c: FloatTensor<Self>,
        kernel: SharedKernel<3>,
    ) -> FloatTensor<Self>;
    fn quaternary_kernel(
        a: FloatTensor<Self>,
        b: FloatTensor<Self>,
        c: FloatTensor<Self>,
        d: FloatTensor<Self>,
        kernel: SharedKernel<4>,
    ) -> FloatTensor<Self>;
}

impl Kernels for Flex {
    fn unary_kernel(a: Primitive, kernel: SharedKernel<1>) -> Primitive {
        ForwardPass::forward([&a], kernel).output
    }

    fn ternary_kernel(a: Primitive, b: Primitive, c: Primitive, kernel: SharedKernel<3>) -> Primitive {
        ForwardPass::forward([&a, &b, &c], kernel).output
    }

    fn quaternary_kernel(a: Primitive, b: Primitive, c: Primitive, d: Primitive, kernel: SharedKernel<4>) -> Primitive {
        ForwardPass::forward([&a, &b, &c, &d], kernel).output
    }
}

impl<C: CheckpointStrategy> Kernels for Autodiff<Flex, C> {
    fn unary_kernel(a: FloatTensor<Self>, kernel: SharedKernel<1>) -> FloatTensor<Self> {
        tracked::<C, 1>([a], kernel)
    }

    fn ternary_kernel(
        a: FloatTensor<Self>,
        b: FloatTensor<Self>,
        c: FloatTensor<Self>,
        kernel: SharedKernel<3>,
    ) -> FloatTensor<Self> {
        tracked::<C, 3>([a, b, c], kernel)
    }

    fn quaternary_kernel(
        a: FloatTensor<Self>,
        b: FloatTensor<Self>,
        c: FloatTensor<Self>,
        d: FloatTensor<Self>,
        kernel: SharedKernel<4>,
    ) -> FloatTensor<Self> {
        tracked::<C, 4>([a, b, c, d], kernel)
    }
}

fn tracked<C: CheckpointStrategy, const N: usize>(
    inputs: [FloatTensor<Autodiff<Flex, C>>; N],
    kernel: SharedKernel<N>,
) -> FloatTensor<Autodiff<Flex, C>> {
    let pass = ForwardPass::forward(inputs.each_ref().map(|input| input.primitive()), kernel);
    let output = pass.output.clone();
    match KernelBackward.prepare::<C>(inputs.each_ref().map(|input| input.node())).compute_bound().stateful() {
        OpsKind::Tracked(step) => step.finish(pass, output),
        OpsKind::UnTracked(step) => step.finish(output),
    }
}

#[derive(Clone, Debug)]
struct ForwardPass<const N: usize> {
    kernel: SharedKernel<N>,
    inputs: [Primitive; N],
    output: Primitive,
    saved: Arc<Vec<f32>>,
}

impl<const N: usize> ForwardPass<N> {
    fn forward(inputs: [&Primitive; N], kernel: SharedKernel<N>) -> Self {
        let inputs = inputs.map(|own| if own.layout().is_contiguous() { own.clone() } else { own.to_contiguous() });
        let (output, saved) = kernel.forward(inputs.each_ref().map(view));
        let shape = [output.view().rows(), output.width];
        let output = Primitive::from_data(TensorData::new(output.values, shape));
        Self { kernel, inputs, output, saved: Arc::new(saved) }
    }
}

#[derive(Debug)]
struct KernelBackward;

impl<const N: usize> Backward<Flex, N> for KernelBackward {
    type State = ForwardPass<N>;

    fn backward(self, ops: Ops<ForwardPass<N>, N>, grads: &mut Gradients, _: &mut Checkpointer) {
        let (gradient, pass) = (grads.consume::<Flex>(&ops.node).to_contiguous(), ops.state);
        let gradients = pass.kernel.backward(BackwardInputs {
            inputs: pass.inputs.each_ref().map(view),
            wanted: ops.parents.each_ref().map(Option::is_some),
            output: view(&pass.output),
            saved: &pass.saved,
            gradient: view(&gradient),
        });
        for (parent, input, gradient) in itertools::izip!(ops.parents, &pass.inputs, gradients) {
            if let Some(parent) = parent {
                let data = TensorData::new(gradient.values, input.layout().shape().clone());
                grads.register::<Flex>(parent.id, Primitive::from_data(data));
            }
        }
    }
}
