//! Times the training of a network, for the benchmarks.

use std::time::Instant;

use anyhow::{Context, Result};
use itertools::Itertools;
use serde_json::{Value, json};

use super::encoder::Input;
use super::fit::Pupil;
use super::objective::Objective;
use super::{Architecture, Loss, Network, Weighting, device, tensors};
use crate::episode::Example;
use crate::seed;

const HIDDEN: usize = 32;
const RATE: f64 = 0.003;

/// Each blind epoch's seconds and loss, and if asked all that a peer needs to train the same network.
pub fn measure(architecture: Architecture, example: &Example, epochs: usize, for_peer: bool) -> Result<Value> {
    device::for_training(|| timed(architecture, example, epochs, for_peer))
}

fn timed(architecture: Architecture, example: &Example, epochs: usize, for_peer: bool) -> Result<Value> {
    let (rng, started) = (&mut seed::stream(1, &["pace"]), Instant::now());
    let network = Network::new(architecture, HIDDEN, rng);
    let input = network.encoder.input(&example.evidence).1;
    let graph_seconds = started.elapsed().as_secs_f64();
    let objective = Objective::blind(example, Weighting { alpha: 0.5, rarity: 1.0 })
        .context("the subject has no faults; give another")?;
    let peer = for_peer.then(|| described(&network, &input, &objective));
    let mut pupil = Pupil::new(network, Loss::CrossEntropy, RATE);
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

fn described(network: &Network, input: &Input, objective: &Objective) -> Value {
    let of_row = |row: usize| input.matrix.row(row).iter().map(move |own| (row, own.column, own.value, own.relation));
    json!({
        "hidden": HIDDEN, "rate": RATE, "weights": network.weights(), "terms": objective.terms,
        "features": tensors::values(input.features.clone()),
        "entries": (0..input.matrix.rows()).flat_map(of_row).collect_vec(),
        "steps": input.steps.iter().cloned().map(tensors::values).collect_vec(),
    })
}
