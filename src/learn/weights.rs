//! A network's parameters as plain numbers, to store and restore.

use burn::module::{Module, ModuleMapper, ModuleVisitor, Param};
use burn::tensor::{Tensor, TensorData};

use super::tensors;

/// One list for each parameter, in the module's own order.
pub type Weights = Vec<Vec<f32>>;

struct WeightReader(Weights);

impl ModuleVisitor for WeightReader {
    fn visit_float<const D: usize>(&mut self, parameter: &Param<Tensor<D>>) {
        self.0.push(tensors::values(parameter.val()));
    }
}

struct WeightWriter<'a> {
    lists: std::slice::Iter<'a, Vec<f32>>,
    is_trainable: bool,
}

impl ModuleMapper for WeightWriter<'_> {
    fn map_float<const D: usize>(&mut self, parameter: Param<Tensor<D>>) -> Param<Tensor<D>> {
        let values = self.lists.next().cloned().unwrap_or_default();
        if self.is_trainable {
            return tensors::parameter(values, parameter.val().dims());
        }
        parameter.map(|old| Tensor::from_data(TensorData::new(values, old.dims()), &old.device()))
    }
}

pub fn of(module: &impl Module) -> Weights {
    let mut reader = WeightReader(Vec::new());
    module.visit(&mut reader);
    reader.0
}

/// Moves a running average of the module's weights by this share of the way to their present values.
pub fn update_average(average: &mut Weights, module: &impl Module, share: f32) {
    let latest = of(module).concat();
    average.iter_mut().flatten().zip(latest).for_each(|(average, latest)| *average += share * (latest - *average));
}

/// Puts the weights into a network of the same shape. `None` if the shapes differ.
pub fn restore<M: Module>(blank: M, weights: &Weights) -> Option<M> {
    with_weights(blank, weights, false)
}

/// The same, for a network that is to be trained further.
pub fn resume<M: Module>(blank: M, weights: &Weights) -> Option<M> {
    with_weights(blank, weights, true)
}

fn with_weights<M: Module>(blank: M, weights: &Weights, is_trainable: bool) -> Option<M> {
    let fits = of(&blank).iter().map(Vec::len).eq(weights.iter().map(Vec::len));
    fits.then(|| blank.map(&mut WeightWriter { lists: weights.iter(), is_trainable }))
}
