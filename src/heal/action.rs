//! What can be done about a failure, and what the agent knows when it chooses.

use serde::Serialize;

use super::reading::Class;
use crate::learn::healing::mapper::EMBEDDING;

pub const ACTIONS: usize = 6;
pub const FEATURES: usize = EMBEDDING + Class::ALL.len() + 2 * ACTIONS + 7;

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Action {
    /// Alone, in a fresh process.
    Reset,
    /// In the same process, after a pause that doubles.
    Retry,
    MoreTime,
    /// After the tests that it may depend on, in a fresh process.
    Dependencies,
    /// In a fresh process: in the suite's own order if the run had another, and else after all the others.
    Reorder,
    Flag,
}

impl Action {
    pub const ALL: [Self; ACTIONS] =
        [Self::Reset, Self::Retry, Self::MoreTime, Self::Dependencies, Self::Reorder, Self::Flag];

    pub fn words(self) -> &'static str {
        ["a fresh process", "a retry", "more time", "its likeliest setters first", "another order", "a flag"]
            [self as usize]
    }

    /// Whether other tests run first. All the failures then share one run.
    pub fn runs_other_tests(self) -> bool {
        matches!(self, Self::Dependencies | Self::Reorder)
    }

    pub fn is_fresh(self) -> bool {
        !matches!(self, Self::Retry | Self::MoreTime)
    }

    pub fn most_uses(self) -> u8 {
        [3, 3, 1, 3, 2, 1][self as usize]
    }

    /// A pass is worth 1. It is not in seconds, so that a slow machine teaches the same.
    pub fn cost(self, uses: u8, tests: usize) -> f32 {
        let pause = if self == Self::Retry { 0.02 * 2_f32.powi(uses.into()) } else { 0.0 };
        if self == Self::Flag { 0.0 } else { 0.05 + pause + 0.03 * (tests.max(1) as f32).ln() }
    }
}

/// What the graph and earlier runs say of a test.
#[derive(Clone, Default)]
pub struct Context {
    pub embedding: Vec<f32>,
    /// Whether a polluter of it ran earlier, whether it has a setter, and whether it has failed so by chance.
    pub known: [bool; 3],
    /// The chance of its likeliest polluter.
    pub suspicion: f32,
}

#[derive(Clone)]
pub struct State {
    pub class: Class,
    /// `None` for an agent with no graph.
    pub context: Option<Context>,
    /// From 0 to 1.
    pub position: f32,
    pub seconds: f32,
    pub has_limit: bool,
    pub uses: [u8; ACTIONS],
}

impl State {
    /// Nothing is repeated or flagged before the two surest have been tried, so real faults cannot teach the agent to give up.
    pub fn allowed(&self) -> impl Iterator<Item = Action> {
        let is_free = [Action::Reset, Action::Reorder].iter().all(|&action| self.uses[action as usize] > 0);
        Action::ALL.into_iter().filter(move |&action| {
            self.uses[action as usize] < if is_free { action.most_uses() } else { 1 }
                && match action {
                    Action::MoreTime => self.has_limit,
                    Action::Dependencies => self.context.is_some(),
                    Action::Flag => is_free,
                    _ => true,
                }
        })
    }

    pub fn after(&self, action: Action) -> Self {
        let mut next = self.clone();
        next.uses[action as usize] += 1;
        next
    }

    /// For the Q-table, in which the graph is only what it has confirmed.
    pub fn key(&self) -> String {
        let known = self.context.as_ref().map(|own| own.known.map(u8::from));
        format!("{} {} {:?} {known:?}", self.class.name(), u8::from(self.has_limit), self.uses.map(|uses| uses.min(1)))
            .replace(", ", "")
    }

    pub fn features(&self) -> Vec<f32> {
        let Context { embedding: mut all, known, suspicion } = self.context.clone().unwrap_or_default();
        all.resize(EMBEDDING, 0.0);
        all.extend(Class::ALL.map(|class| f32::from(class == self.class)));
        all.extend(self.uses.iter().flat_map(|&uses| [f32::from(uses > 0), f32::from(uses) / 3.0]));
        all.extend(known.map(f32::from));
        all.extend([suspicion, self.position, self.seconds.ln_1p().min(1.0), self.has_limit.into()]);
        all
    }
}

pub struct Step {
    pub state: State,
    pub action: Action,
    pub reward: f32,
    /// Otherwise the test still fails, and another action may follow.
    pub is_last: bool,
}
