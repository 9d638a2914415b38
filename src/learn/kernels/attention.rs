//! Graph attention: a softmax over each vertex's senders, and their messages summed by it.

use std::sync::Arc;

use burn::tensor::Tensor;

use super::add_scaled;
use super::operation::{self, Kernel, Matrix, View};
use crate::graph::packed::{Entry, Sparse};

pub const HEADS: usize = 4;
const NEGATIVE_SLOPE: f32 = 0.2;

type ByHead = [f32; HEADS];

/// For the first `rows` vertices. `scores` has each vertex's score as a sender for each head, then
/// as a receiver; `relations` has the score of each relation, which an edge's weight scales.
pub fn attend(
    graph: &Arc<Sparse>,
    rows: usize,
    messages: Tensor<2>,
    scores: Tensor<2>,
    relations: Tensor<2>,
) -> Tensor<2> {
    operation::ternary(Attention { graph: graph.clone(), rows }, [messages, scores, relations])
}

#[derive(Debug)]
struct Attention {
    graph: Arc<Sparse>,
    rows: usize,
}

fn by_head(value: impl FnMut(usize) -> f32) -> ByHead {
    std::array::from_fn(value)
}

fn edge_score(row: usize, entry: &Entry, scores: View, relations: View) -> ByHead {
    let (sender, receiver) = (&scores.row(entry.column as usize)[..HEADS], &scores.row(row)[HEADS..2 * HEADS]);
    let relation = &relations.row(entry.relation.into())[..HEADS];
    by_head(|head| sender[head] + receiver[head] + entry.value * relation[head])
}

impl Kernel<3> for Attention {
    fn forward(&self, [messages, scores, relations]: [View; 3]) -> (Matrix, Vec<f32>) {
        let channels = messages.width / HEADS;
        let mut output = Matrix::zeros(self.rows, messages.width);
        let mut attention: Vec<ByHead> = Vec::with_capacity(self.graph.span(self.rows - 1).end);
        for row in 0..self.rows {
            let entries = self.graph.row(row);
            let leaky = |score: f32| score.max(NEGATIVE_SLOPE * score);
            attention.extend(entries.iter().map(|entry| edge_score(row, entry, scores, relations).map(leaky)));
            let shares = &mut attention[self.graph.span(row)];
            softmax(shares);
            let sums = output.row(row);
            for (entry, share) in entries.iter().zip(shares) {
                let message = messages.row(entry.column as usize);
                for (head, &share) in share.iter().enumerate() {
                    add_scaled(
                        &mut sums[head * channels..][..channels],
                        share,
                        &message[head * channels..][..channels],
                    );
                }
            }
        }
        (output, attention.into_flattened())
    }

    fn backward(&self, [messages, scores, relations]: [View; 3], saved: &[f32], gradient: View) -> [Matrix; 3] {
        let (channels, attention) = (messages.width / HEADS, saved.as_chunks::<HEADS>().0);
        let [mut of_messages, mut of_scores, mut of_relations] = [messages, scores, relations].map(View::zeros_like);
        let mut of_shares: Vec<ByHead> = Vec::new();
        for row in 0..self.rows {
            let edges = || self.graph.row(row).iter().zip(&attention[self.graph.span(row)]);
            let (incoming, mut expected) = (gradient.row(row), [0.0; HEADS]);
            of_shares.clear();
            for (entry, share) in edges() {
                let (message, of_message) =
                    (messages.row(entry.column as usize), of_messages.row(entry.column as usize));
                let of_share = by_head(|head| {
                    let incoming = &incoming[head * channels..][..channels];
                    add_scaled(&mut of_message[head * channels..][..channels], share[head], incoming);
                    dot(incoming, &message[head * channels..][..channels])
                });
                expected = by_head(|head| expected[head] + share[head] * of_share[head]);
                of_shares.push(of_share);
            }
            for ((entry, share), of_share) in edges().zip(&of_shares) {
                let slope = edge_score(row, entry, scores, relations)
                    .map(|score| if score > 0.0 { 1.0 } else { NEGATIVE_SLOPE });
                let of_score = by_head(|head| slope[head] * share[head] * (of_share[head] - expected[head]));
                add_scaled(&mut of_scores.row(entry.column as usize)[..HEADS], 1.0, &of_score);
                add_scaled(&mut of_scores.row(row)[HEADS..2 * HEADS], 1.0, &of_score);
                add_scaled(&mut of_relations.row(entry.relation.into())[..HEADS], entry.value, &of_score);
            }
        }
        [of_messages, of_scores, of_relations]
    }
}

fn softmax(scores: &mut [ByHead]) {
    let highest =
        scores.iter().fold([f32::NEG_INFINITY; HEADS], |most, score| by_head(|head| most[head].max(score[head])));
    let mut total = [0.0; HEADS];
    for score in scores.iter_mut() {
        *score = by_head(|head| super::exponential(score[head] - highest[head]));
        total = by_head(|head| total[head] + score[head]);
    }
    scores.iter_mut().for_each(|score| *score = by_head(|head| score[head] / total[head]));
}

/// Four running sums, which the compiler may keep in one register; a single sum it may not reorder.
fn dot(a: &[f32], b: &[f32]) -> f32 {
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<4>(), b.as_chunks::<4>());
    let sums = a
        .iter()
        .zip(b)
        .fold([0.0; 4], |sums: [f32; 4], (a, b)| std::array::from_fn(|lane| sums[lane] + a[lane] * b[lane]));
    (sums[0] + sums[2]) + (sums[1] + sums[3]) + a_rest.iter().zip(b_rest).map(|(a, b)| a * b).sum::<f32>()
}
