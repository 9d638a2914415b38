//! Trains the agent on recorded failures, of which every action was really tried.

use itertools::Itertools;
use rand::RngExt;
use rand::seq::{IndexedRandom, IteratorRandom};

use super::action::{ACTIONS, Action, FEATURES, State, Step};
use super::agent::{Knowledge, targets};
use crate::learn::Weights;
use crate::learn::healing::values::Values;
use crate::support::seed::Rng;

const EPISODES: usize = 20_000;
const STEPS: usize = 3000;
const BATCH: usize = 64;
const RATE: f64 = 0.003;
/// Steps for which the network that gives the targets stays as it is.
const FROZEN: usize = 50;

pub struct Experience {
    pub state: State,
    /// By action and use: whether the test passed, and how many tests ran.
    pub outcomes: [Vec<(bool, usize)>; ACTIONS],
}

impl Experience {
    /// Actions at random, until one heals.
    fn replay(&self, mut state: State, rng: &mut Rng) -> Vec<Step> {
        let mut steps = Vec::new();
        while let Some(action) = state.allowed().choose(rng) {
            let outcome = self.outcomes[action as usize].get(usize::from(state.uses[action as usize]));
            let (has_passed, tests) = outcome.copied().unwrap_or_default();
            let reward = f32::from(has_passed) - action.cost(state.uses[action as usize], tests);
            steps.push(Step { state: state.clone(), action, reward, is_last: has_passed || action == Action::Flag });
            if has_passed {
                break;
            }
            // A flag ends a real episode. This one goes on, so that the later states are met too.
            if action != Action::Flag {
                state = state.after(action);
            } else if rng.random_bool(0.2) {
                break;
            }
        }
        steps
    }
}

/// Each group of experiences is drawn as often as another.
pub fn train(mapper: Weights, groups: &[Vec<Experience>], rng: &mut Rng) -> Knowledge {
    let (mut knowledge, mut steps) = (Knowledge::new(mapper), Vec::new());
    let groups = groups.iter().filter(|group| !group.is_empty()).collect_vec();
    for episode in 0..EPISODES {
        let Some(experience) = groups.choose(rng).and_then(|group| group.choose(rng)) else { break };
        let mut state = experience.state.clone();
        match rng.random_range(0..3) {
            0 => state.context = None,
            // So that it does not know the training tests by their embeddings alone.
            1 => state.context.iter_mut().for_each(|context| context.embedding.clear()),
            _ => {}
        }
        let own = experience.replay(state, rng);
        own.iter().rev().for_each(|step| knowledge.update(step, 0.02 + 0.3 * (1.0 - episode as f32 / EPISODES as f32)));
        steps.extend(own.into_iter().filter(|step| step.state.context.is_some()));
    }
    knowledge.table.values_mut().flatten().for_each(|worth| *worth = (*worth * 1e3).round() / 1e3);
    let values = Values::new(FEATURES, ACTIONS, rng);
    let mut frozen = values.clone();
    let fitted = values.fit(if steps.is_empty() { 0 } else { STEPS }, RATE, |step, latest| {
        if step % FROZEN == 0 {
            frozen = latest.clone();
        }
        targets(&steps.sample(rng, BATCH).collect_vec(), &frozen)
    });
    knowledge.values = fitted.weights();
    knowledge
}
