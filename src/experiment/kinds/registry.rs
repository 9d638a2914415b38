//! Finds the kind of a study's file or of its shards.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use itertools::Itertools;
use schemars::generate::SchemaSettings;
use schemars::{Schema, SchemaGenerator, json_schema};

use super::prioritization::shard_format_1;
use crate::cache::Cache;
use crate::experiment::config::{Request, sources};
use crate::experiment::execute::{self, PlannedStudy, Published, Runnable, ShardHeader, Study};
use crate::formats::scores::Better;
use crate::formats::toml_file::TomlFile;

static KINDS: &[StudyKind] = &[
    // The first is the kind of a file that has no table of another's name.
    StudyKind::of::<super::prioritization::Prioritization>(),
    StudyKind::of::<super::mutation::Mutation>(),
    StudyKind::of::<super::healing::Healing>(),
];

type Load = fn(&TomlFile, &Request, &Cache) -> Result<Box<dyn Runnable>>;

/// What can be done with a [`Study`] without naming its type.
pub struct StudyKind {
    pub name: &'static str,
    pub has_history: bool,
    gate_metric: Option<(&'static str, Better)>,
    schema: fn(&mut SchemaGenerator) -> Schema,
    load: Load,
    merge: fn(&[PathBuf], Option<&Path>, bool) -> Result<Published>,
}

impl StudyKind {
    const fn of<S: Study>() -> Self {
        Self {
            name: S::KIND,
            has_history: S::HAS_HISTORY,
            gate_metric: S::GATE_METRIC,
            schema: |generator| generator.subschema_for::<S::Config>(),
            load: |file, request, cache| Ok(Box::new(PlannedStudy::<S>::new(file, request, cache)?)),
            merge: |files, out, gzip| execute::merge(execute::load_shards::<S>(files)?, files, out, gzip),
        }
    }
}

pub fn kind_of_file(study: &Path) -> Result<&'static StudyKind> {
    kind_of(&sources::read(study)?)
}

fn kind_of(file: &TomlFile) -> Result<&'static StudyKind> {
    let tables: toml::Table = file.parse()?;
    Ok(KINDS.iter().rfind(|kind| tables.contains_key(kind.name)).unwrap_or(&KINDS[0]))
}

/// Reads and checks a study of any kind.
pub fn load(request: &Request, cache: &Cache) -> Result<Box<dyn Runnable>> {
    let file = sources::read(&request.study)?;
    (kind_of(&file)?.load)(&file, request, cache)
}

pub fn kind_of_shards(paths: &[PathBuf]) -> Result<&'static StudyKind> {
    let (files, header) = execute::shard_files(paths)?;
    kind_in(&header, &files[0])
}

fn kind_in(header: &ShardHeader, shard: &Path) -> Result<&'static StudyKind> {
    let name = header.kind.as_deref().unwrap_or(KINDS[0].name);
    KINDS.iter().find(|kind| kind.name == name).with_context(|| {
        format!("{} is a shard of a `{name}` study, which this firstfail does not know; upgrade it", shard.display())
    })
}

/// Joins the shards in `paths`, which are files or folders of them.
pub fn merge(paths: &[PathBuf], out: Option<&Path>, gzip: bool) -> Result<Published> {
    let (files, header) = execute::shard_files(paths)?;
    if header.format_version == 1 {
        return execute::merge(files.iter().map(|path| shard_format_1::load(path)).try_collect()?, &files, out, gzip);
    }
    (kind_in(&header, &files[0])?.merge)(&files, out, gzip)
}

/// The column that `gate` compares by default in the scores of each kind, and which way is better.
pub fn gate_metrics() -> impl Iterator<Item = (&'static str, Better)> {
    KINDS.iter().filter_map(|kind| kind.gate_metric)
}

/// The JSON schema that a study's file of any kind meets.
pub fn schema() -> Schema {
    // Editors' TOML plug-ins know no later draft.
    let mut generator = SchemaSettings::draft07().into_generator();
    let kinds = KINDS.iter().map(|kind| (kind.schema)(&mut generator)).dedup().collect_vec();
    json_schema!({
        "$schema": generator.settings().meta_schema,
        "title": "firstfail study",
        "anyOf": kinds,
        "definitions": generator.take_definitions(true),
    })
}
