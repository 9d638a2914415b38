//! Neighbour sampling: a step on a large graph sees some rows of the loss, and a few of each vertex's senders.

use std::sync::Arc;

use itertools::Itertools;
use rand::seq::IndexedRandom;

use super::encoder::{Encoder, Input};
use super::kernels;
use super::network::Pairs;
use super::objective::Objective;
use crate::graph::packed::{Entry, Numbering, Sparse};
use crate::support::seed::Rng;

/// A graph with more vertices is sampled.
pub const MOST_VERTICES: usize = 250_000;
pub const BATCH: usize = 1024;
pub const SENDERS: usize = 8;

pub fn is_needed(encoder: &Encoder, input: &Input, most_vertices: usize) -> bool {
    input.ends[2] > most_vertices && !matches!(encoder, Encoder::Lstm(_))
}

/// The part of a graph that decides these rows of the objective, with at most `most` senders for a vertex.
pub fn sample(
    encoder: &Encoder,
    (input, objective): (&Input, &Objective),
    rows: &[u32],
    most: usize,
    rng: &mut Rng,
) -> (Input, Objective) {
    let (mut vertices, mut edits) = (Numbering::default(), Numbering::default());
    let part = |matrix: &Sparse, rows: &[u32], columns: &mut Numbering| {
        Arc::new(Sparse::renumbered(rows.iter().map(|&row| matrix.row(row as usize).iter().copied()), columns))
    };
    let pairs = objective.pairs.as_ref();
    let links = pairs.map(|all| (part(&all.tests, rows, &mut vertices), part(&all.edits, rows, &mut edits)));
    vertices.extend(rows.iter().filter(|_| pairs.is_none()));
    let (edits, mut heard) = (edits.into_iter().collect_vec(), Vec::new());
    // Each hop adds the senders of the vertices that the one before added.
    let mut hop = |vertices: &mut Numbering| {
        let added = vertices.iter().skip(heard.len());
        let senders = added.map(|&vertex| senders(encoder, input.matrix.row(vertex as usize), most, rng)).collect_vec();
        vertices.extend(senders.iter().flatten().map(|entry| entry.column));
        heard.extend(senders);
        heard.len()
    };
    let tests = hop(&mut vertices);
    let methods = pairs.map(|all| part(&all.methods, &edits, &mut vertices));
    let near = hop(&mut vertices);
    let blocks = pairs.map(|all| part(&all.blocks, &edits, &mut vertices));
    let ends = [tests, near, hop(&mut vertices)];

    let matrix = Arc::new(Sparse::renumbered(heard, &mut vertices));
    let features = kernels::pick(vertices.into_iter().map(|vertex| vertex as usize), input.features.clone());
    let pairs = || {
        let (tests, edits) = links?;
        let features = kernels::pick(rows.iter().map(|&row| row as usize), pairs?.features.clone());
        Some(Pairs { tests, edits, blocks: blocks?, methods: methods?, features })
    };
    (Input::new(ends, features, matrix), objective.of_rows(rows, pairs()))
}

/// The last, which is a vertex's own loop where it has one, always stays. The others stand for those left out.
fn senders(encoder: &Encoder, all: &[Entry], most: usize, rng: &mut Rng) -> Vec<Entry> {
    let Some((&last, others)) = all.split_last().filter(|_| all.len() > most) else { return all.to_vec() };
    // Attention shares out its weight anew.
    let scale = if matches!(encoder, Encoder::Gat(_)) { 1.0 } else { others.len() as f32 / (most - 1) as f32 };
    others.sample(rng, most - 1).map(|entry| Entry { value: scale * entry.value, ..*entry }).chain([last]).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::episode::{Ablation, Cut, Project, Training};
    use crate::learn::{Architecture, Network, Weighting, tensors};
    use crate::subject::generated::Sample;

    #[test]
    fn a_sample_with_every_sender_gives_the_whole_graphs_logits_and_one_with_few_is_smaller() {
        let projects = ["a", "b"].map(|name| Project::new(Sample::named(name).subject(), Cut::default()));
        let example = Training::new(&projects.each_ref(), Ablation::default(), true, 0).unwrap().examples.remove(0);
        let (rng, weighting, rows) =
            (&mut crate::support::seed::stream(1, &[]), Weighting { alpha: 0.5, rarity: 1.0 }, [90, 3, 41]);
        for architecture in [Architecture::Gcn, Architecture::Gat, Architecture::Sage] {
            let network = Network::new(architecture, 8, rng);
            let (layout, input) = network.encoder.input(&example.evidence);
            for objective in
                [Objective::blind(&example, weighting), Objective::change(&example, &layout, weighting, rng)]
            {
                let objective = objective.unwrap();
                let whole = tensors::values(network.logits(&input, objective.pairs.as_ref()));
                let (part, own) = sample(&network.encoder, (&input, &objective), &rows, usize::MAX, rng);
                for (row, logit) in rows.iter().zip_eq(tensors::values(network.logits(&part, own.pairs.as_ref()))) {
                    assert!((whole[*row as usize] - logit).abs() < 1e-4, "{architecture:?}");
                }
                let few = sample(&network.encoder, (&input, &objective), &rows, 2, rng).0;
                assert!(few.ends[2] < part.ends[2] && few.matrix.entries.len() <= 2 * few.ends[2]);
            }
        }
    }

    #[test]
    fn sampled_senders_keep_their_sum_and_the_loop() {
        let rng = &mut crate::support::seed::stream(1, &[]);
        let (encoder, all) =
            (Encoder::new(Architecture::Gcn, 4, rng), (0..10).map(|at| Entry::plain(at, 0.5)).collect_vec());
        let few = senders(&encoder, &all, 4, rng);
        assert_eq!((few.len(), few[3].column, few.iter().map(|entry| entry.value).sum()), (4, 9, 5.0));
    }
}
