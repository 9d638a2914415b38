//! Graph attention: a softmax over each vertex's senders, and their messages summed by it.

use std::sync::Arc;

use burn::tensor::Tensor;

use super::operation::{self, Kernel, Matrix, View};
use super::{add_scaled, exponential, lanes, vectorized};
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

/// The kernel's inputs, with the scores in fours.
#[derive(Clone, Copy)]
struct Inputs<'a> {
    messages: View<'a>,
    /// By vertex: as a sender, and as a receiver.
    scores: &'a [[ByHead; 2]],
    relations: &'a [ByHead],
}

impl<'a> Inputs<'a> {
    #[inline(always)]
    fn new([messages, scores, relations]: [View<'a>; 3], width: usize) -> Self {
        Self {
            messages: messages.at(width),
            scores: scores.values.as_chunks().0.as_chunks().0,
            relations: relations.values.as_chunks().0,
        }
    }

    #[inline(always)]
    fn score(self, receiver: ByHead, entry: &Entry) -> ByHead {
        let (sender, relation) = (self.scores[entry.column as usize][0], self.relations[usize::from(entry.relation)]);
        lanes(|head| sender[head] + receiver[head] + entry.value * relation[head])
    }
}

impl Kernel<3> for Attention {
    fn forward(&self, inputs: [View; 3]) -> (Matrix, Vec<f32>) {
        vectorized(
            inputs[0].width,
            #[inline(always)]
            |width| self.gather(Inputs::new(inputs, width)),
        )
    }

    fn backward(&self, inputs: [View; 3], saved: &[f32], gradient: View) -> [Matrix; 3] {
        let attention = saved.as_chunks().0;
        vectorized(
            gradient.width,
            #[inline(always)]
            |width| self.scatter(Inputs::new(inputs, width), attention, gradient.at(width)),
        )
    }
}

impl Attention {
    /// For each edge, e to its score less the highest of its row.
    #[inline(always)]
    fn odds(&self, inputs: Inputs) -> Vec<ByHead> {
        let mut odds = vec![[0.0; HEADS]; self.graph.span(self.rows - 1).end];
        for row in 0..self.rows {
            let (own, receiver) = (&mut odds[self.graph.span(row)], inputs.scores[row][1]);
            let mut highest = [f32::NEG_INFINITY; HEADS];
            for (odds, entry) in own.iter_mut().zip(self.graph.row(row)) {
                let score = inputs.score(receiver, entry);
                let leaky = lanes(|head| greater(score[head], NEGATIVE_SLOPE * score[head]));
                (*odds, highest) = (leaky, lanes(|head| greater(leaky[head], highest[head])));
            }
            for odds in own {
                *odds = lanes(|head| odds[head] - highest[head]);
            }
        }
        for odds in odds.as_flattened_mut() {
            *odds = exponential(*odds);
        }
        odds
    }

    #[inline(always)]
    fn gather(&self, inputs: Inputs) -> (Matrix, Vec<f32>) {
        let (messages, mut attention) = (inputs.messages, self.odds(inputs));
        let (mut output, channels) = (Matrix::zeros(self.rows, messages.width), messages.width / HEADS);
        for row in 0..self.rows {
            let (shares, sums, mut total) = (&mut attention[self.graph.span(row)], output.row(row), [0.0; HEADS]);
            for &odds in &*shares {
                total = lanes(|head| total[head] + odds[head]);
            }
            for (odds, entry) in shares.iter_mut().zip(self.graph.row(row)) {
                let (share, message): (ByHead, _) =
                    (lanes(|head| odds[head] / total[head]), messages.row(entry.column as usize));
                *odds = share;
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

    #[inline(always)]
    fn scatter(&self, inputs: Inputs, attention: &[ByHead], gradient: View) -> [Matrix; 3] {
        let (messages, channels) = (inputs.messages, gradient.width / HEADS);
        let (mut of_messages, mut of_shares) = (messages.zeros_like(), Vec::<ByHead>::new());
        let mut of_scores = Matrix::zeros(inputs.scores.len(), 2 * HEADS);
        let mut of_relations = Matrix::zeros(inputs.relations.len(), HEADS);
        for row in 0..self.rows {
            let (entries, shares) = (self.graph.row(row), &attention[self.graph.span(row)]);
            let (incoming, receiver, mut expected) = (gradient.row(row), inputs.scores[row][1], [0.0; HEADS]);
            if of_shares.len() < entries.len() {
                of_shares.resize(entries.len(), [0.0; HEADS]);
            }
            for ((entry, &share), kept) in entries.iter().zip(shares).zip(&mut of_shares) {
                let (message, of_message) =
                    (messages.row(entry.column as usize), of_messages.row(entry.column as usize));
                let of_share = dots(incoming, message, channels);
                for (head, &share) in share.iter().enumerate() {
                    add_scaled(
                        &mut of_message[head * channels..][..channels],
                        share,
                        &incoming[head * channels..][..channels],
                    );
                }
                (*kept, expected) = (of_share, lanes(|head| expected[head] + share[head] * of_share[head]));
            }
            let mut of_receiver = [0.0; HEADS];
            for ((entry, &share), &of_share) in entries.iter().zip(shares).zip(&of_shares) {
                let score = inputs.score(receiver, entry);
                let slope: ByHead = lanes(|head| if score[head] > 0.0 { 1.0 } else { NEGATIVE_SLOPE });
                let of_score: ByHead = lanes(|head| slope[head] * share[head] * (of_share[head] - expected[head]));
                of_receiver = lanes(|head| of_receiver[head] + of_score[head]);
                add_scaled(&mut of_scores.row(entry.column as usize)[..HEADS], 1.0, &of_score);
                add_scaled(of_relations.row(entry.relation.into()), entry.value, &of_score);
            }
            of_scores.row(row)[HEADS..].copy_from_slice(&of_receiver);
        }
        [of_messages, of_scores, of_relations]
    }
}

/// One instruction, where `max` spends three on NaN.
#[inline(always)]
fn greater(a: f32, b: f32) -> f32 {
    if a > b { a } else { b }
}

/// Each head's dot product, as four running sums, which the compiler may keep in one register; a single sum it may not reorder.
#[inline(always)]
fn dots(a: &[f32], b: &[f32], channels: usize) -> ByHead {
    let (mut sums, mut rests) = ([[0.0_f32; 4]; HEADS], [-0.0; HEADS]);
    for head in 0..HEADS {
        let (a, a_rest) = a[head * channels..][..channels].as_chunks::<4>();
        let (b, b_rest) = b[head * channels..][..channels].as_chunks::<4>();
        for (&a, &b) in a.iter().zip(b) {
            sums[head] = lanes(|lane| sums[head][lane] + a[lane] * b[lane]);
        }
        for (a, b) in a_rest.iter().zip(b_rest) {
            rests[head] += a * b;
        }
    }
    lanes(|head| (sums[head][0] + sums[head][2]) + (sums[head][1] + sums[head][3]) + rests[head])
}
