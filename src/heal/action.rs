//! The agent's actions, and the state from which it chooses one.

use serde::Serialize;

use super::classifier::FailureClass;
use crate::learn::healing::culprit_gcn::EMBEDDING;

pub const ACTIONS: usize = 6;
/// The length of [`AgentState::features`].
pub const FEATURES: usize = EMBEDDING + FailureClass::ALL.len() + 2 * ACTIONS + 7;

/// A way to run a failed test again.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Action {
    /// Run it alone, in a fresh process.
    Reset,
    /// Run it in the same process, after a pause that doubles each time.
    Retry,
    /// Run it with a longer time limit.
    MoreTime,
    /// Run it in a fresh process, after the tests that it may depend on.
    Dependencies,
    /// Run it in a fresh process, in the suite's default order. If the first run had that order, run it last.
    Reorder,
    /// Give up, and leave the failure to the user.
    Flag,
}

impl Action {
    pub const ALL: [Self; ACTIONS] =
        [Self::Reset, Self::Retry, Self::MoreTime, Self::Dependencies, Self::Reorder, Self::Flag];

    pub fn description(self) -> &'static str {
        match self {
            Self::Reset => "a fresh process",
            Self::Retry => "a retry",
            Self::MoreTime => "more time",
            Self::Dependencies => "its likely state-setters first",
            Self::Reorder => "another order",
            Self::Flag => "a flag",
        }
    }

    /// Whether other tests run first. All the failed tests then share one run.
    pub fn runs_other_tests(self) -> bool {
        matches!(self, Self::Dependencies | Self::Reorder)
    }

    pub fn needs_fresh_process(self) -> bool {
        !matches!(self, Self::Retry | Self::MoreTime)
    }

    /// How often the action may be tried on one failure.
    pub fn max_uses(self) -> u8 {
        match self {
            Self::Reset | Self::Retry | Self::Dependencies => 3,
            Self::Reorder => 2,
            Self::MoreTime | Self::Flag => 1,
        }
    }

    /// The cost in the units of the reward, where a pass is worth 1. Seconds would make learning depend on the machine.
    pub fn cost(self, uses: u8, tests: usize) -> f32 {
        let pause = if self == Self::Retry { 0.02 * 2_f32.powi(uses.into()) } else { 0.0 };
        if self == Self::Flag { 0.0 } else { 0.05 + pause + 0.03 * (tests.max(1) as f32).ln() }
    }
}

/// What the test graph and earlier runs say of a failed test.
#[derive(Clone, Default)]
pub struct GraphFeatures {
    pub embedding: Vec<f32>,
    /// A confirmed polluter of the test ran before it.
    pub has_known_polluter: bool,
    pub has_known_setter: bool,
    /// The test has failed in this way before, whatever the order.
    pub is_known_intermittent: bool,
    /// The predicted probability of its likeliest polluter.
    pub polluter_probability: f32,
}

impl GraphFeatures {
    fn known_facts(&self) -> [bool; 3] {
        [self.has_known_polluter, self.has_known_setter, self.is_known_intermittent]
    }
}

/// What the agent knows of one failed test.
#[derive(Clone)]
pub struct AgentState {
    pub class: FailureClass,
    /// `None` for an agent that works without the graph.
    pub graph_features: Option<GraphFeatures>,
    /// The test's position in the first run, from 0 to 1.
    pub position: f32,
    pub seconds: f32,
    pub has_time_limit: bool,
    /// How often each action has been tried.
    pub uses: [u8; ACTIONS],
}

impl AgentState {
    /// The agent may not repeat an action or give up until it has tried `Reset` and `Reorder`. Otherwise real faults,
    /// which nothing heals, would teach it to give up at once.
    pub fn allowed(&self) -> impl Iterator<Item = Action> {
        let has_tried_both = [Action::Reset, Action::Reorder].iter().all(|&action| self.uses[action as usize] > 0);
        Action::ALL.into_iter().filter(move |&action| {
            let max_uses = if has_tried_both { action.max_uses() } else { 1 };
            let applies = match action {
                Action::MoreTime => self.has_time_limit,
                Action::Dependencies => self.graph_features.is_some(),
                Action::Flag => has_tried_both,
                _ => true,
            };
            applies && self.uses[action as usize] < max_uses
        })
    }

    pub fn after(&self, action: Action) -> Self {
        let mut next = self.clone();
        next.uses[action as usize] += 1;
        next
    }

    /// The state's row in the Q-table, which sees only the graph's confirmed facts. Stored agents contain these keys.
    pub fn table_key(&self) -> String {
        let known = self.graph_features.as_ref().map(|features| features.known_facts().map(u8::from));
        let tried = self.uses.map(|uses| uses.min(1));
        format!("{} {} {tried:?} {known:?}", self.class.name(), u8::from(self.has_time_limit)).replace(", ", "")
    }

    /// The Q-network's input. Stored agents depend on its layout.
    pub fn features(&self) -> Vec<f32> {
        let graph = self.graph_features.clone().unwrap_or_default();
        let (known, mut features) = (graph.known_facts(), graph.embedding);
        features.resize(EMBEDDING, 0.0);
        features.extend(FailureClass::ALL.map(|class| f32::from(class == self.class)));
        features.extend(self.uses.iter().flat_map(|&uses| [f32::from(uses > 0), f32::from(uses) / 3.0]));
        features.extend(known.map(f32::from));
        let log_seconds = self.seconds.ln_1p().min(1.0);
        features.extend([graph.polluter_probability, self.position, log_seconds, self.has_time_limit.into()]);
        features
    }
}

/// One action that was taken, as the agent learns from it.
pub struct Transition {
    pub state: AgentState,
    pub action: Action,
    pub reward: f32,
    /// False if the test still fails, so that another action may follow.
    pub is_terminal: bool,
}
