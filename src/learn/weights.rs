//! A network's parameters as plain numbers, to store and put back.

use burn::module::{Module, ModuleMapper, ModuleVisitor, Param};
use burn::tensor::{Tensor, TensorData};

use super::tensors;

/// One list for each parameter, in the module's own order.
pub type Weights = Vec<Vec<f32>>;

struct Reader(Weights);

impl ModuleVisitor for Reader {
    fn visit_float<const D: usize>(&mut self, parameter: &Param<Tensor<D>>) {
        self.0.push(tensors::values(parameter.val()));
    }
}

struct Writer<'a> {
    lists: std::slice::Iter<'a, Vec<f32>>,
    learns: bool,
}

impl ModuleMapper for Writer<'_> {
    fn map_float<const D: usize>(&mut self, parameter: Param<Tensor<D>>) -> Param<Tensor<D>> {
        let values = self.lists.next().cloned().unwrap_or_default();
        if self.learns {
            return tensors::parameter(values, parameter.val().dims());
        }
        parameter.map(|old| Tensor::from_data(TensorData::new(values, old.dims()), &old.device()))
    }
}

pub fn of(module: &impl Module) -> Weights {
    let mut reader = Reader(Vec::new());
    module.visit(&mut reader);
    reader.0
}

/// `None` if they are of a network of another shape.
pub fn restore<M: Module>(blank: M, weights: &Weights) -> Option<M> {
    put(blank, weights, false)
}

/// The same, for a network that is to be trained further.
pub fn resume<M: Module>(blank: M, weights: &Weights) -> Option<M> {
    put(blank, weights, true)
}

fn put<M: Module>(blank: M, weights: &Weights, learns: bool) -> Option<M> {
    let fits = of(&blank).iter().map(Vec::len).eq(weights.iter().map(Vec::len));
    fits.then(|| blank.map(&mut Writer { lists: weights.iter(), learns }))
}
