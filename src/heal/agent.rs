//! Chooses actions by a Q-table or a deep Q-network, and learns from their outcomes.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result};
use clap::ValueEnum;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::action::{ACTIONS, Action, AgentState, FEATURES, Transition};
use crate::learn::Weights;
use crate::learn::healing::culprit_gcn::CulpritGcn;
use crate::learn::healing::q_network::{QNetwork, QTarget};
use crate::support::files;

const FORMAT_VERSION: u32 = 1;
const FILE: &str = "heal-agent.json";
pub const PRETRAINED: &str = include_str!("../../data/healer.json");
const TABLE_LEARNING_RATE: f32 = 0.1;
const NETWORK_LEARNING_RATE: f64 = 0.001;
const GRADIENT_STEPS_PER_RUN: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum, Serialize, Deserialize)]
pub enum AgentKind {
    /// A deep Q-network
    Dqn,
    /// A Q-table
    Table,
}

/// Everything that an agent has learnt, in its stored form.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct AgentWeights {
    format_version: u32,
    #[serde(rename = "mapper")]
    pub gcn: Weights,
    #[serde(rename = "values")]
    pub q_network: Weights,
    pub table: BTreeMap<String, [f32; ACTIONS]>,
}

#[derive(Clone)]
pub struct Agent {
    pub kind: AgentKind,
    pub gcn: CulpritGcn,
    q_network: QNetwork,
    weights: AgentWeights,
}

impl AgentWeights {
    pub fn new(gcn: Weights) -> Self {
        Self { format_version: FORMAT_VERSION, gcn, ..Self::default() }
    }

    /// All are zero in a state that the table has never seen.
    fn table_values(&self, state: &AgentState) -> [f32; ACTIONS] {
        self.table.get(&state.table_key()).copied().unwrap_or_default()
    }

    /// One step of tabular Q-learning.
    pub(super) fn update_table(&mut self, transition: &Transition, rate: f32) {
        let next = transition.state.after(transition.action);
        let future = future_value(transition, &next, &self.table_values(&next));
        let value = &mut self.table.entry(transition.state.table_key()).or_default()[transition.action as usize];
        *value += rate * (transition.reward + future - *value);
    }
}

/// Ties go to the first action.
fn best_action(actions: impl Iterator<Item = Action>, q_values: &[f32]) -> Option<Action> {
    actions.min_by(|&a, &b| q_values[b as usize].total_cmp(&q_values[a as usize]))
}

/// The value of the best action in the state that the transition leads to.
fn future_value(transition: &Transition, next: &AgentState, next_values: &[f32]) -> f32 {
    let best = best_action(next.allowed(), next_values).filter(|_| !transition.is_terminal);
    best.map_or(0.0, |action| next_values[action as usize])
}

/// The Q-learning target of each transition: its reward, plus what the network expects after it.
pub(super) fn q_targets(transitions: &[&Transition], network: &QNetwork) -> Vec<QTarget> {
    let next_states = transitions.iter().map(|transition| transition.state.after(transition.action)).collect_vec();
    let next_features = next_states.iter().map(AgentState::features).collect_vec();
    let next_values = network.of(&next_features.iter().map(Vec::as_slice).collect_vec());
    let target = |(index, transition): (usize, &&Transition)| {
        let future = future_value(transition, &next_states[index], &next_values[index]).clamp(0.0, 1.0);
        (transition.state.features(), transition.action as usize, transition.reward + future)
    };
    transitions.iter().enumerate().map(target).collect()
}

impl Agent {
    /// `None` if the weights do not fit the networks.
    pub fn new(kind: AgentKind, weights: AgentWeights) -> Option<Self> {
        let q_network = QNetwork::restore(FEATURES, ACTIONS, &weights.q_network)?;
        Some(Self { kind, gcn: CulpritGcn::restore(&weights.gcn)?, q_network, weights })
    }

    /// Loads the agent of this state folder, or the pretrained one if the folder has none yet.
    pub fn load(kind: AgentKind, state_folder: &Path) -> Result<Self> {
        let (path, remedy) = (state_folder.join(FILE), "remove it to start afresh");
        let weights = match path.exists() {
            true => files::read_versioned(&path, "agent", FORMAT_VERSION, remedy)?,
            false => serde_json::from_str(PRETRAINED)?,
        };
        Self::new(kind, weights).with_context(|| format!("{} is damaged; {remedy}", path.display()))
    }

    pub fn save(&self, state_folder: &Path) -> Result<()> {
        files::write(&state_folder.join(FILE), serde_json::to_vec(&self.weights)?)
    }

    pub fn choose(&self, state: &AgentState, is_affordable: impl Fn(Action) -> bool) -> Action {
        let q_values = match self.kind {
            AgentKind::Table => self.weights.table_values(state).to_vec(),
            AgentKind::Dqn => self.q_network.of(&[&state.features()]).concat(),
        };
        best_action(state.allowed().filter(|&action| is_affordable(action)), &q_values).unwrap_or(Action::Flag)
    }

    /// Trains both the table and the network, whichever of them chose the actions.
    pub fn learn(&mut self, transitions: &[Transition]) {
        if transitions.is_empty() {
            return;
        }
        for transition in transitions.iter().rev() {
            self.weights.update_table(transition, TABLE_LEARNING_RATE);
        }
        let batch = q_targets(&transitions.iter().collect_vec(), &self.q_network);
        self.q_network =
            self.q_network.clone().fit(GRADIENT_STEPS_PER_RUN, NETWORK_LEARNING_RATE, |_, _| batch.clone());
        self.weights.q_network = self.q_network.weights();
    }
}
