//! Reads shards of format 1, which only prioritization and mutation studies wrote.

use std::path::Path;

use anyhow::Result;
use serde::Deserialize;

use super::scoring_task::ScoringOutput;
use super::study::Prioritization;
use crate::cache::Key;
use crate::experiment::execute::{Computed, Shard, ShardHeader, ShardNumber, Study};
use crate::mutation::findings::MutationFindings;
use crate::plugin::RecordedInputs;
use crate::record::folder::run_name;
use crate::record::manifest::RunRecord;

#[derive(Deserialize)]
struct OldShard {
    part: ShardNumber,
    key: Key,
    record: RunRecord,
    outputs: Vec<(usize, OldOutput)>,
    reused: usize,
    /// In the first shard of a mutation study.
    #[serde(default)]
    findings: Option<MutationFindings>,
}

#[derive(Deserialize)]
struct OldOutput {
    #[serde(flatten)]
    value: ScoringOutput,
    #[serde(default)]
    inputs: Option<RecordedInputs>,
}

pub fn load(path: &Path) -> Result<Shard<Prioritization>> {
    let OldShard { part, key, mut record, outputs, reused, findings } = ShardHeader::decode(path)?;
    record.figure_data.mutation = findings;
    let upgrade = |(position, OldOutput { value, inputs })| {
        (position, Computed { method: value.rows.first().map(|row| row.method.clone()), value, inputs })
    };
    Ok(Shard {
        format_version: 1,
        kind: Prioritization::KIND.into(),
        run_name: run_name(&record.study, record.quick),
        part,
        key,
        source: record.source.clone(),
        seconds: record.seconds,
        threads: record.threads,
        manifest: record,
        outputs: outputs.into_iter().map(upgrade).collect(),
        reused,
    })
}
