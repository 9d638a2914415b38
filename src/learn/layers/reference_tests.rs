//! Outputs and gradients against those that `tests/fixtures/layers/record.py` recorded.

use std::sync::Arc;

use burn::module::Param;
use burn::nn::Linear;
use burn::tensor::Tensor;
use itertools::{Itertools, izip};
use serde_json::Value;

use super::{Gat, Gcn, Lstm, Sage};
use crate::graph::packed::{Entry, RELATIONS, Sparse};
use crate::learn::kernels::Activation;
use crate::learn::tensors;

const INPUTS: usize = 5;
const OUTPUTS: usize = 24;
const ROWS: usize = 7;

fn recorded() -> Value {
    serde_json::from_str(include_str!("../../../tests/fixtures/layers/recorded.json")).unwrap()
}

fn floats(list: &Value) -> Vec<f32> {
    serde_json::from_value(list.clone()).unwrap()
}

fn graph() -> Sparse {
    let edges: Vec<(u32, usize, f32, u8)> = serde_json::from_value(recorded()["edges"].clone()).unwrap();
    let senders = |row| {
        edges.iter().filter(move |&&(_, receiver, ..)| receiver == row).map(|&(column, _, value, relation)| Entry {
            column,
            value,
            relation,
        })
    };
    Sparse::from_rows((0..9).map(senders))
}

#[track_caller]
fn assert_close(ours: &[f32], expected: &[f32], what: &str) {
    assert_eq!(ours.len(), expected.len(), "{what}");
    assert!(expected.iter().any(|value| value.abs() > 0.01), "{what} is all but zero, and so checks nothing");
    for (ours, expected) in ours.iter().zip(expected) {
        assert!((ours - expected).abs() < 2e-5 * (1.0 + expected.abs()), "{what}: {ours} is not {expected}");
    }
}

struct Case(Value);

impl Case {
    fn of(layer: &str) -> Self {
        Self(recorded()[layer].clone())
    }

    fn matrix(&self, name: &str, width: usize) -> Param<Tensor<2>> {
        let values = floats(&self.0["values"][name]);
        tensors::parameter(values.clone(), [values.len() / width, width])
    }

    fn linear(&self, weight: &str, bias: Option<&str>) -> Linear {
        Linear {
            weight: self.matrix(weight, OUTPUTS),
            bias: bias.map(|name| tensors::parameter(floats(&self.0["values"][name]), [OUTPUTS])),
        }
    }

    /// Checks the output and the gradient of each named matrix, and hands back a way to check others.
    fn check(
        &self,
        output: Tensor<2>,
        matrices: &[(&str, &Param<Tensor<2>>)],
        biased: Option<(&str, &Linear)>,
    ) -> impl Fn(&Param<Tensor<2>>) -> Vec<f32> + use<> {
        assert_close(&tensors::values(output.clone()), &floats(&self.0["output"]), "output");
        let upstream = tensors::constant(floats(&self.0["upstream"]), output.dims()[1]);
        let gradients = (output * upstream).sum().backward();
        if let Some((name, linear)) = biased {
            assert_close(
                &tensors::values(linear.bias.as_ref().unwrap().val().grad(&gradients).unwrap()),
                &self.gradient(name),
                name,
            );
        }
        let of = move |parameter: &Param<Tensor<2>>| tensors::values(parameter.val().grad(&gradients).unwrap());
        matrices.iter().for_each(|(name, parameter)| assert_close(&of(parameter), &self.gradient(name), name));
        of
    }

    fn gradient(&self, name: &str) -> Vec<f32> {
        floats(&self.0["gradients"][name])
    }
}

#[test]
fn gcn_matches_pytorch_geometric() {
    let case = Case::of("gcn");
    let (x, layer) = (case.matrix("x", INPUTS), Gcn { linear: case.linear("lin.weight", Some("bias")) });
    let output = layer.forward(&Arc::new(Gcn::prepare(&graph())), ROWS, x.val(), Activation::None);
    let _ = case.check(output, &[("x", &x), ("lin.weight", &layer.linear.weight)], Some(("bias", &layer.linear)));
}

#[test]
fn sage_matches_pytorch_geometric() {
    let case = Case::of("sage");
    let layer =
        Sage { neighbours: case.linear("lin_l.weight", Some("lin_l.bias")), own: case.linear("lin_r.weight", None) };
    let x = case.matrix("x", INPUTS);
    let output = layer.forward(&Arc::new(Sage::prepare(&graph())), ROWS, x.val(), Activation::None);
    let matrices = [("x", &x), ("lin_l.weight", &layer.neighbours.weight), ("lin_r.weight", &layer.own.weight)];
    let _ = case.check(output, &matrices, Some(("lin_l.bias", &layer.neighbours)));
}

#[test]
fn gat_matches_pytorch_geometric() {
    let case = Case::of("gat");
    let side_by_side = |part: &str| {
        let [sender, receiver, edge] = ["att_src", "att_dst", "att_edge"].map(|name| floats(&case.0[part][name]));
        izip!(sender, receiver, edge).flat_map(<[f32; 3]>::from).collect_vec()
    };
    let layer = Gat {
        message: case.matrix("lin.weight", OUTPUTS),
        edge: case.matrix("lin_edge.weight", OUTPUTS),
        attention: tensors::parameter(side_by_side("values"), [OUTPUTS, 3]),
        bias: case.matrix("bias", OUTPUTS),
    };
    assert_eq!(layer.edge.val().dims()[0], RELATIONS, "record the values again");
    let x = case.matrix("x", INPUTS);
    let output = layer.forward(&Arc::new(Gat::prepare(&graph())), ROWS, x.val(), Activation::None);
    let matrices = [("x", &x), ("lin.weight", &layer.message), ("lin_edge.weight", &layer.edge), ("bias", &layer.bias)];
    assert_close(&case.check(output, &matrices, None)(&layer.attention), &side_by_side("gradients"), "attention");
}

#[test]
fn lstm_matches_pytorch() {
    let case = Case::of("lstm");
    let layer =
        Lstm { input: case.linear("weight_ih_l0", Some("bias_ih_l0")), recurrent: case.linear("weight_hh_l0", None) };
    // PyTorch has two biases where one does.
    let both =
        izip!(floats(&case.0["values"]["bias_ih_l0"]), floats(&case.0["values"]["bias_hh_l0"])).map(|(a, b)| a + b);
    let layer =
        Lstm { input: Linear { bias: Some(tensors::parameter(both.collect(), [OUTPUTS])), ..layer.input }, ..layer };
    let x = case.matrix("x", INPUTS);
    let steps =
        [1, 1, 2, 3].into_iter().enumerate().map(|(step, begun)| x.val().narrow(0, 3 * step, begun)).collect_vec();
    let matrices = [("x", &x), ("weight_ih_l0", &layer.input.weight), ("weight_hh_l0", &layer.recurrent.weight)];
    let _ = case.check(layer.forward(&steps), &matrices, Some(("bias_ih_l0", &layer.input)));
}
