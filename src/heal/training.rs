//! Trains the agent offline, on recorded failures for which every action was really tried.

use itertools::Itertools;
use rand::RngExt;
use rand::seq::{IndexedRandom, IteratorRandom};

use super::action::{ACTIONS, Action, AgentState, FEATURES, Transition};
use super::agent::{AgentWeights, q_targets};
use crate::learn::Weights;
use crate::learn::healing::q_network::QNetwork;
use crate::support::seed::Rng;

const EPISODES: usize = 20_000;
const GRADIENT_STEPS: usize = 3000;
const BATCH_SIZE: usize = 64;
const LEARNING_RATE: f64 = 0.003;
/// The target network is updated after this many gradient steps.
const TARGET_UPDATE_INTERVAL: usize = 50;

/// One recorded failure, with the effect of each action on it.
pub struct Experience {
    pub state: AgentState,
    /// For each action and each of its uses: whether the test passed, and how many tests ran.
    pub outcomes: [Vec<(bool, usize)>; ACTIONS],
}

impl Experience {
    /// Simulates an episode of random actions, until one heals the test.
    fn random_episode(&self, mut state: AgentState, rng: &mut Rng) -> Vec<Transition> {
        let mut transitions = Vec::new();
        while let Some(action) = state.allowed().choose(rng) {
            let uses = state.uses[action as usize];
            let (has_passed, tests) =
                self.outcomes[action as usize].get(usize::from(uses)).copied().unwrap_or_default();
            let reward = f32::from(has_passed) - action.cost(uses, tests);
            let is_terminal = has_passed || action == Action::Flag;
            transitions.push(Transition { state: state.clone(), action, reward, is_terminal });
            if has_passed {
                break;
            }
            // A flag ends a real episode. This one usually goes on, so that the later states are visited too.
            if action != Action::Flag {
                state = state.after(action);
            } else if rng.random_bool(0.2) {
                break;
            }
        }
        transitions
    }
}

/// Trains the Q-table and then the Q-network. Every group of experiences is sampled equally often.
pub fn train(gcn: Weights, groups: &[Vec<Experience>], rng: &mut Rng) -> AgentWeights {
    let (mut weights, mut replay_buffer) = (AgentWeights::new(gcn), Vec::new());
    let groups = groups.iter().filter(|group| !group.is_empty()).collect_vec();
    for episode in 0..EPISODES {
        let Some(experience) = groups.choose(rng).and_then(|group| group.choose(rng)) else { break };
        let mut state = experience.state.clone();
        match rng.random_range(0..3) {
            0 => state.graph_features = None,
            // Without this, the network could recognize the training tests by their embeddings alone.
            1 => state.graph_features.iter_mut().for_each(|features| features.embedding.clear()),
            _ => {}
        }
        let transitions = experience.random_episode(state, rng);
        let rate = 0.02 + 0.3 * (1.0 - episode as f32 / EPISODES as f32);
        for transition in transitions.iter().rev() {
            weights.update_table(transition, rate);
        }
        replay_buffer.extend(transitions.into_iter().filter(|transition| transition.state.graph_features.is_some()));
    }
    weights.table.values_mut().flatten().for_each(|value| *value = (*value * 1e3).round() / 1e3);

    let network = QNetwork::new(FEATURES, ACTIONS, rng);
    let mut target_network = network.clone();
    let steps = if replay_buffer.is_empty() { 0 } else { GRADIENT_STEPS };
    let trained = network.fit(steps, LEARNING_RATE, |step, latest| {
        if step % TARGET_UPDATE_INTERVAL == 0 {
            target_network = latest.clone();
        }
        q_targets(&replay_buffer.sample(rng, BATCH_SIZE).collect_vec(), &target_network)
    });
    weights.q_network = trained.weights();
    weights
}
