//! A sparse matrix on a device, multiplied by gathering alone. burn's scatter takes one row after another there.

use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::{Arc, OnceLock, Weak};

#[cfg(feature = "wgpu")]
use burn::backend::Cube;
use burn::backend::autodiff::checkpoint::base::Checkpointer;
use burn::backend::autodiff::checkpoint::strategy::CheckpointStrategy;
use burn::backend::autodiff::grads::Gradients;
use burn::backend::autodiff::ops::{Backward, Ops, OpsKind};
use burn::backend::tensor::FloatTensor;
use burn::backend::{Autodiff, Backend, Dispatch, Flex, backend_extension};
use burn::tensor::{Int, Tensor, TensorData};
use itertools::Itertools;

use crate::graph::packed::{Entry, Sparse};
use crate::learn::{device, tensors};

/// The most entries that a stage sums into one.
const FAN: usize = 8;

/// Sums each row's entries in groups of `fan`. A short group repeats an entry, with no weight.
#[derive(Debug)]
struct Stage {
    columns: Tensor<1, Int>,
    weights: Tensor<2>,
    fan: usize,
}

/// Each stage sums the groups of the one before, until a row has one.
#[derive(Debug)]
struct Stages(Vec<Stage>);

impl Stages {
    fn new(matrix: &Sparse) -> Self {
        let rows = || (0..matrix.rows()).map(|row| matrix.row(row));
        let fan = rows().map(<[Entry]>::len).max().unwrap_or(0).clamp(1, FAN);
        let (mut slots, mut groups) = (Vec::new(), Vec::new());
        for row in rows() {
            let (start, filler) =
                (slots.len(), Entry { value: 0.0, ..row.first().copied().unwrap_or(Entry::plain(0, 0.0)) });
            slots.extend(row.iter().copied().pad_using(row.len().max(1).next_multiple_of(fan), |_| filler));
            groups.push((start / fan..slots.len() / fan).map(|group| Entry::plain(group, 1.0)));
        }
        let columns = TensorData::new(slots.iter().map(|slot| slot.column as i32).collect(), [slots.len()]);
        let mut stages = vec![Stage {
            columns: Tensor::from_data(columns, &device::current()),
            weights: tensors::constant(slots.iter().map(|slot| slot.value).collect(), 1),
            fan,
        }];
        if slots.len() > fan * matrix.rows() {
            stages.extend(Self::new(&Sparse::from_rows(groups)).0);
        }
        Self(stages)
    }

    fn fold(&self, dense: Tensor<2>, reduce: impl Fn(Tensor<3>, Tensor<3>) -> Tensor<3>) -> Tensor<2> {
        let width = dense.dims()[1];
        self.0.iter().fold(dense, |dense, Stage { columns, weights, fan }| {
            let groups = columns.dims()[0] / fan;
            let gathered = dense.select(0, columns.clone()).reshape([groups, *fan, width]);
            reduce(gathered, weights.clone().reshape([groups, *fan, 1])).reshape([groups, width])
        })
    }

    fn sums(&self, dense: Tensor<2>) -> Tensor<2> {
        self.fold(dense, |values, weights| (values * weights).sum_dim(1))
    }
}

/// A matrix, or its transpose, which gives the gradient.
#[derive(Clone, Debug)]
pub struct LinearMap {
    shared: Arc<MatrixAndTranspose>,
    is_transposed: bool,
}

/// Each side goes to the device when it is first used. Constants have no gradient, and never use the second.
#[derive(Debug)]
struct MatrixAndTranspose {
    matrix: Sparse,
    columns: usize,
    sides: [OnceLock<Stages>; 2],
}

/// Tells apart the maps that are made from one matrix.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct MapKey {
    pub name: &'static str,
    pub rows: usize,
    pub columns: usize,
}

/// The weak pointer keeps another matrix from taking the address.
type MapCache = HashMap<(*const Sparse, MapKey), (Weak<Sparse>, LinearMap)>;

impl LinearMap {
    /// Made once for as long as the `source` lives.
    pub fn cached(source: &Arc<Sparse>, key: MapKey, make: impl FnOnce() -> Sparse) -> Self {
        thread_local!(static CACHE: RefCell<MapCache> = RefCell::default());
        CACHE.with_borrow_mut(|cache| {
            cache.retain(|_, (source, _)| source.strong_count() > 0);
            let new = || {
                let shared =
                    Arc::new(MatrixAndTranspose { matrix: make(), columns: key.columns, sides: Default::default() });
                (Arc::downgrade(source), Self { shared, is_transposed: false })
            };
            let (_, map) = cache.entry((Arc::as_ptr(source), key)).or_insert_with(new);
            map.clone()
        })
    }

    pub fn transposed(&self) -> Self {
        Self { shared: self.shared.clone(), is_transposed: !self.is_transposed }
    }

    fn stages(&self) -> &Stages {
        let MatrixAndTranspose { matrix, columns, sides } = &*self.shared;
        match self.is_transposed {
            false => sides[0].get_or_init(|| Stages::new(matrix)),
            true => sides[1].get_or_init(|| Stages::new(&matrix.transposed(*columns))),
        }
    }

    pub fn of(&self, dense: Tensor<2>) -> Tensor<2> {
        Tensor::from_dispatch(Dispatch::map_linearly(dense.into_dispatch(), self.clone()))
    }

    /// The highest of what each row would sum, as a constant.
    pub fn highest(&self, dense: Tensor<2>) -> Tensor<2> {
        self.stages().fold(dense.without_autodiff(), |values, _| values.max_dim(1))
    }
}

#[backend_extension(Autodiff, Flex, Cube: cfg(feature = "wgpu"))]
trait LinearMapBackend: Backend {
    fn map_linearly(dense: FloatTensor<Self>, map: LinearMap) -> FloatTensor<Self>;
}

macro_rules! impl_linear_map {
    ($backend:ty) => {
        impl LinearMapBackend for $backend {
            fn map_linearly(dense: FloatTensor<Self>, map: LinearMap) -> FloatTensor<Self> {
                let sums = map.stages().sums(Tensor::from_primitive::<Self>(dense));
                sums.try_into_primitive::<Self>().expect("the sums are on the device of their parts")
            }
        }
    };
}
impl_linear_map!(Flex);
#[cfg(feature = "wgpu")]
impl_linear_map!(Cube);

impl<B: LinearMapBackend, C: CheckpointStrategy> LinearMapBackend for Autodiff<B, C> {
    fn map_linearly(dense: FloatTensor<Self>, map: LinearMap) -> FloatTensor<Self> {
        let output = B::map_linearly(dense.primitive().clone(), map.clone());
        match LinearMapBackward.prepare::<C>([dense.node()]).compute_bound().stateful() {
            OpsKind::Tracked(step) => step.finish(map.transposed(), output),
            OpsKind::UnTracked(step) => step.finish(output),
        }
    }
}

#[derive(Debug)]
struct LinearMapBackward;

impl<B: LinearMapBackend> Backward<B, 1> for LinearMapBackward {
    type State = LinearMap;

    fn backward(self, ops: Ops<LinearMap, 1>, grads: &mut Gradients, _: &mut Checkpointer) {
        let gradient = B::map_linearly(grads.consume::<B>(&ops.node), ops.state);
        if let [Some(parent)] = ops.parents {
            grads.register::<B>(parent.id, gradient);
        }
    }
}
