//! Times the training of a network, for the benchmarks.

use std::time::Instant;

use anyhow::{Context, Result};
use itertools::Itertools;
use serde_json::{Value, json};

use super::encoder::{Encoder, Input};
use super::fit::Pupil;
use super::kernels::limits;
use super::objective::Objective;
use super::{Architecture, Loss, Network, Weighting, device, sampling, tensors};
use crate::episode::{Evidence, Example};
use crate::support::seed;

const HIDDEN: usize = 32;
const RATE: f64 = 0.003;

#[derive(clap::Args)]
pub struct Trial {
    #[arg(value_enum)]
    architecture: Architecture,
    epochs: usize,
    /// Print the graph and the first weights too
    #[arg(long)]
    for_peer: bool,
    /// Sample a graph with more
    #[arg(long, default_value_t = sampling::MOST_VERTICES)]
    most_vertices: usize,
}

/// Each blind epoch's seconds and loss, and if asked all that a peer needs to train the same network.
pub fn measure(trial: &Trial, example: &Example) -> Result<Value> {
    device::open()?;
    device::for_training(|| timed(trial, example))
}

fn timed(&Trial { architecture, epochs, for_peer, most_vertices }: &Trial, example: &Example) -> Result<Value> {
    let (rng, started) = (&mut seed::stream(1, &["pace"]), Instant::now());
    let network = Network::new(architecture, HIDDEN, rng);
    let input = network.encoder.input(&example.evidence).1;
    let graph_seconds = started.elapsed().as_secs_f64();
    let objective = Objective::blind(example, Weighting { alpha: 0.5, rarity: 1.0 })
        .context("the subject has no faults; give another")?;
    let peer = for_peer.then(|| described(&network, &input, &objective));
    let mut pupil = Pupil::new(network, Loss::CrossEntropy, RATE);
    pupil.most_vertices = most_vertices;
    let epoch = |_| {
        let started = Instant::now();
        (pupil.study(&input, &objective, rng), started.elapsed().as_secs_f64())
    };
    let (losses, seconds): (Vec<_>, Vec<_>) = (0..epochs).map(epoch).unzip();
    Ok(json!({
        "ends": input.ends, "edges": input.matrix.entries.len(), "graph_seconds": graph_seconds,
        "losses": losses, "seconds": seconds, "peer": peer,
    }))
}

/// Each kernel alone, on the graph that `gat` would train on.
pub fn kernels(evidence: &Evidence) -> Value {
    let encoder = Encoder::new(Architecture::Gat, HIDDEN, &mut seed::stream(1, &["pace"]));
    limits::measure(&encoder.input(evidence).1.matrix).into()
}

fn described(network: &Network, input: &Input, objective: &Objective) -> Value {
    let of_row = |row: usize| input.matrix.row(row).iter().map(move |own| (row, own.column, own.value, own.relation));
    json!({
        "hidden": HIDDEN, "rate": RATE, "weights": network.weights(), "terms": objective.terms,
        "features": tensors::values(input.features.clone()),
        "entries": (0..input.matrix.rows()).flat_map(of_row).collect_vec(),
        "steps": input.steps.iter().cloned().map(tensors::values).collect_vec(),
    })
}
