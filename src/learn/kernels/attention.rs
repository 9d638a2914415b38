//! Graph attention: a softmax over each vertex's senders, and their messages summed by it.

use std::sync::Arc;

use burn::tensor::Tensor;
use fearless_simd::prelude::*;
use fearless_simd::{f32x4, f32x8};

use super::heads::{HEADS, NEGATIVE_SLOPE};
use super::matrix::{BackwardInputs, Kernel, Matrix, View};
use super::vectors::{Activation, Vector, add_scaled, exponential, vectorized};
use super::{operation, portable};
use crate::graph::packed::{Entry, Sparse};

type ByHead = [f32; HEADS];

/// For the first `rows` vertices, from the messages, scores, relations and bias. The scores are each vertex's as a
/// sender for each head, then as a receiver. The relations have a score each, which an edge's weight scales.
pub fn attend(graph: &Arc<Sparse>, rows: usize, inputs: [Tensor<2>; 4], activation: Activation) -> Tensor<2> {
    if portable::is_needed() {
        return portable::attend(graph, rows, inputs, activation);
    }
    operation::quaternary(Attention { graph: graph.clone(), rows, activation }, inputs.map(Tensor::into_dispatch))
}

#[derive(Debug)]
pub(super) struct Attention {
    pub graph: Arc<Sparse>,
    pub rows: usize,
    pub activation: Activation,
}

/// The kernel's inputs, with the scores in fours.
#[derive(Clone, Copy)]
struct Inputs<'a, S> {
    simd: S,
    messages: View<'a>,
    /// By vertex: as a sender, and as a receiver.
    scores: &'a [[ByHead; 2]],
    relations: &'a [ByHead],
    bias: &'a [f32],
}

impl<'a, S: Simd> Inputs<'a, S> {
    #[inline(always)]
    fn new(simd: S, [messages, scores, relations, bias]: [View<'a>; 4], width: usize) -> Self {
        Self {
            simd,
            messages: messages.at(width),
            scores: scores.values.as_chunks().0.as_chunks().0,
            relations: relations.values.as_chunks().0,
            bias: bias.values,
        }
    }

    #[inline(always)]
    fn four(self, values: ByHead) -> f32x4<S> {
        f32x4::load_array(self.simd, values)
    }

    #[inline(always)]
    fn score(self, receiver: f32x4<S>, entry: &Entry) -> f32x4<S> {
        let (sender, relation) = (self.scores[entry.column as usize][0], self.relations[usize::from(entry.relation)]);
        self.four(sender) + receiver + self.four(relation) * entry.value
    }

    /// Sums each head's channels from `at` on, a vector at a time. Gives the first channel left.
    #[inline(always)]
    fn mix<V: Vector<S>>(self, entries: &[Entry], shares: &[ByHead], mut at: usize, into: &mut [f32]) -> usize {
        let channels = self.messages.width / HEADS;
        while at + V::LEN <= channels {
            let mut sums = [V::splat(self.simd, 0.0); HEADS];
            for (entry, share) in entries.iter().zip(shares) {
                let message = self.messages.row(entry.column as usize);
                for head in 0..HEADS {
                    sums[head] += V::load(self.simd, message, head * channels + at) * share[head];
                }
            }
            for (head, sum) in sums.iter().enumerate() {
                sum.store(into, head * channels + at);
            }
            at += V::LEN;
        }
        at
    }
}

impl Kernel<4> for Attention {
    fn forward(&self, inputs: [View; 4]) -> (Matrix, Vec<f32>) {
        let width = inputs[0].width;
        vectorized!(width, |simd| self.gather(Inputs::new(simd, inputs, width)))
    }

    fn backward(&self, backward: BackwardInputs<4>) -> [Matrix; 4] {
        let width = backward.gradient.width;
        vectorized!(width, |simd| self.scatter(Inputs::new(simd, backward.inputs, width), backward))
    }
}

impl Attention {
    /// For each edge, e to its score less the highest of its row.
    #[inline(always)]
    fn odds<S: Simd>(&self, inputs: Inputs<S>) -> Vec<ByHead> {
        let mut odds = vec![[0.0; HEADS]; self.graph.span(self.rows - 1).end];
        for row in 0..self.rows {
            let (own, receiver) = (&mut odds[self.graph.span(row)], inputs.four(inputs.scores[row][1]));
            let mut highest = f32x4::splat(inputs.simd, f32::NEG_INFINITY);
            for (odds, entry) in own.iter_mut().zip(self.graph.row(row)) {
                let score = inputs.score(receiver, entry);
                let leaky = score.max(score * NEGATIVE_SLOPE);
                (*odds, highest) = (leaky.to_array(), leaky.max(highest));
            }
            for odds in own {
                *odds = (inputs.four(*odds) - highest).to_array();
            }
        }
        for odds in odds.as_flattened_mut() {
            *odds = exponential(*odds);
        }
        odds
    }

    #[inline(always)]
    fn gather<S: Simd>(&self, inputs: Inputs<S>) -> (Matrix, Vec<f32>) {
        let (messages, mut attention) = (inputs.messages, self.odds(inputs));
        let (mut output, channels) = (Matrix::with_capacity(self.rows, messages.width), messages.width / HEADS);
        let sums = &mut vec![0.0; messages.width][..];
        for row in 0..self.rows {
            let (entries, shares) = (self.graph.row(row), &mut attention[self.graph.span(row)]);
            let mut total = f32x4::splat(inputs.simd, 0.0);
            for &odds in &*shares {
                total += inputs.four(odds);
            }
            for odds in &mut *shares {
                *odds = (inputs.four(*odds) / total).to_array();
            }
            let at = inputs.mix::<f32x8<S>>(entries, shares, 0, sums);
            for at in inputs.mix::<f32x4<S>>(entries, shares, at, sums)..channels {
                for (head, at) in (at..messages.width).step_by(channels).enumerate() {
                    let parts = entries.iter().zip(&*shares);
                    sums[at] = parts
                        .fold(0.0, |sum, (entry, share)| sum + share[head] * messages.row(entry.column as usize)[at]);
                }
            }
            add_scaled(inputs.simd, sums, 1.0, inputs.bias);
            self.activation.apply(inputs.simd, sums);
            output.values.extend_from_slice(sums);
        }
        (output, attention.into_flattened())
    }

    #[inline(always)]
    fn scatter<S: Simd>(&self, inputs: Inputs<S>, backward: BackwardInputs<4>) -> [Matrix; 4] {
        let (simd, messages, attention) = (inputs.simd, inputs.messages, backward.saved.as_chunks::<HEADS>().0);
        let (width, channels, zeros) = (messages.width, messages.width / HEADS, f32x4::splat(simd, 0.0));
        let (mut messages_gradient, mut bias_gradient, mut shares_gradient) =
            (messages.zeros_like(), Matrix::zeros(1, width), Vec::new());
        let mut scores_gradient = Matrix::zeros(inputs.scores.len(), 2 * HEADS);
        let mut relations_gradient = Matrix::zeros(inputs.relations.len(), HEADS);
        let incoming = &mut vec![0.0; width][..];
        for row in 0..self.rows {
            let (output, gradient) = (backward.output.at(width).row(row), backward.gradient.at(width).row(row));
            // Code that no test reaches has no part in the loss.
            if !self.activation.backward(simd, output, gradient, incoming) {
                continue;
            }
            add_scaled(simd, bias_gradient.row(0), 1.0, incoming);
            let (entries, shares, mut expected) = (self.graph.row(row), &attention[self.graph.span(row)], zeros);
            shares_gradient.resize(entries.len().max(shares_gradient.len()), zeros);
            for ((entry, share), share_gradient) in entries.iter().zip(shares).zip(&mut shares_gradient) {
                *share_gradient = dots(simd, incoming, messages.row(entry.column as usize), channels);
                expected += inputs.four(*share) * *share_gradient;
                let message_gradient = messages_gradient.row(entry.column as usize);
                for head in 0..HEADS {
                    let own = &mut message_gradient[head * channels..][..channels];
                    add_scaled(simd, own, share[head], &incoming[head * channels..]);
                }
            }
            let (receiver, mut receiver_gradient) = (inputs.four(inputs.scores[row][1]), zeros);
            for ((entry, &share), &share_gradient) in entries.iter().zip(shares).zip(&shares_gradient) {
                let (share, is_positive) = (inputs.four(share), inputs.score(receiver, entry).simd_gt(0.0));
                let score_gradient = is_positive.select(share, share * NEGATIVE_SLOPE) * (share_gradient - expected);
                receiver_gradient += score_gradient;
                add_scaled(
                    simd,
                    &mut scores_gradient.row(entry.column as usize)[..HEADS],
                    1.0,
                    score_gradient.as_array(),
                );
                add_scaled(simd, relations_gradient.row(entry.relation.into()), entry.value, score_gradient.as_array());
            }
            receiver_gradient.store(scores_gradient.row(row), HEADS);
        }
        [messages_gradient, scores_gradient, relations_gradient, bias_gradient]
    }
}

/// Each head's dot product, as four running sums and a rest.
#[inline(always)]
fn dots<S: Simd>(simd: S, a: &[f32], b: &[f32], channels: usize) -> f32x4<S> {
    let (mut sums, mut rests) = ([f32x4::splat(simd, -0.0); HEADS], [-0.0; HEADS]);
    for head in 0..HEADS {
        let (a, b) = (&a[head * channels..][..channels], &b[head * channels..][..channels]);
        for part in 0..channels / 4 {
            sums[head] += f32x4::load(simd, a, 4 * part) * f32x4::load(simd, b, 4 * part);
        }
        for at in channels / 4 * 4..channels {
            rests[head] += a[at] * b[at];
        }
    }
    // Each sum's first lane joins its third and its second its fourth, for two heads at a time.
    let (even_low, even_high) = sums[0].interleave(sums[2]);
    let (odd_low, odd_high) = sums[1].interleave(sums[3]);
    let (first, second) = (even_low + even_high).interleave(odd_low + odd_high);
    first + second + f32x4::load_array(simd, rests)
}
