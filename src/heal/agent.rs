//! Chooses actions by a Q-table or a deep Q-network, and learns from how they end.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result};
use clap::ValueEnum;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::action::{ACTIONS, Action, FEATURES, State, Step};
use crate::learn::Weights;
use crate::learn::healing::mapper::Mapper;
use crate::learn::healing::values::{Target, Values};
use crate::support::files;

const FORMAT_VERSION: u32 = 1;
const FILE: &str = "heal-agent.json";
pub const PRETRAINED: &str = include_str!("../../data/healer.json");
const TABLE_RATE: f32 = 0.1;
const STEPS: usize = 8;
const RATE: f64 = 0.001;

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub enum Kind {
    /// A deep Q-network
    Dqn,
    /// A Q-table
    Table,
}

/// All that is learnt, as it is stored.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Knowledge {
    format_version: u32,
    pub mapper: Weights,
    pub values: Weights,
    pub table: BTreeMap<String, [f32; ACTIONS]>,
}

#[derive(Clone)]
pub struct Agent {
    pub kind: Kind,
    pub mapper: Mapper,
    values: Values,
    knowledge: Knowledge,
}

impl Knowledge {
    pub fn new(mapper: Weights) -> Self {
        Self { format_version: FORMAT_VERSION, mapper, ..Self::default() }
    }

    /// A state that it has never met has no favourite.
    fn worth(&self, state: &State) -> [f32; ACTIONS] {
        self.table.get(&state.key()).copied().unwrap_or_default()
    }

    pub(super) fn update(&mut self, step: &Step, rate: f32) {
        let next = step.state.after(step.action);
        let later = best(&next, &self.worth(&next)).filter(|_| !step.is_last).map_or(0.0, |own| own.1);
        let worth = &mut self.table.entry(step.state.key()).or_default()[step.action as usize];
        *worth += rate * (step.reward + later - *worth);
    }
}

fn best(state: &State, worth: &[f32]) -> Option<(Action, f32)> {
    best_of(state.allowed(), worth)
}

/// Ties go to the first.
fn best_of(actions: impl Iterator<Item = Action>, worth: &[f32]) -> Option<(Action, f32)> {
    actions.map(|action| (action, worth[action as usize])).min_by(|a, b| b.1.total_cmp(&a.1))
}

/// Each step's reward, with what `values` expects after it.
pub(super) fn targets(steps: &[&Step], values: &Values) -> Vec<Target> {
    let next = steps.iter().map(|step| step.state.after(step.action)).collect_vec();
    let features = next.iter().map(State::features).collect_vec();
    let worth = values.of(&features.iter().map(Vec::as_slice).collect_vec());
    let target = |(at, step): (usize, &&Step)| {
        let later = best(&next[at], &worth[at]).filter(|_| !step.is_last).map_or(0.0, |own| own.1.clamp(0.0, 1.0));
        (step.state.features(), step.action as usize, step.reward + later)
    };
    steps.iter().enumerate().map(target).collect()
}

impl Agent {
    pub fn new(kind: Kind, knowledge: Knowledge) -> Option<Self> {
        let (mapper, values) =
            (Mapper::restore(&knowledge.mapper)?, Values::restore(FEATURES, ACTIONS, &knowledge.values)?);
        Some(Self { kind, mapper, values, knowledge })
    }

    /// The pretrained one, until it has learnt something here.
    pub fn load(kind: Kind, state: &Path) -> Result<Self> {
        let (path, remedy) = (state.join(FILE), "remove it to start afresh");
        let knowledge = match path.exists() {
            true => files::read_versioned(&path, "agent", FORMAT_VERSION, remedy)?,
            false => serde_json::from_str(PRETRAINED)?,
        };
        Self::new(kind, knowledge).with_context(|| format!("{} is damaged; {remedy}", path.display()))
    }

    pub fn save(&self, state: &Path) -> Result<()> {
        files::write(&state.join(FILE), serde_json::to_vec(&self.knowledge)?)
    }

    pub fn choose(&self, state: &State, is_affordable: impl Fn(Action) -> bool) -> Action {
        let worth = match self.kind {
            Kind::Table => self.knowledge.worth(state).to_vec(),
            Kind::Dqn => self.values.of(&[&state.features()]).concat(),
        };
        best_of(state.allowed().filter(|&action| is_affordable(action)), &worth).map_or(Action::Flag, |own| own.0)
    }

    /// Both kinds learn, whichever chose.
    pub fn learn(&mut self, steps: &[Step]) {
        if steps.is_empty() {
            return;
        }
        steps.iter().rev().for_each(|step| self.knowledge.update(step, TABLE_RATE));
        let batch = targets(&steps.iter().collect_vec(), &self.values);
        self.values = self.values.clone().fit(STEPS, RATE, |_, _| batch.clone());
        self.knowledge.values = self.values.weights();
    }
}
