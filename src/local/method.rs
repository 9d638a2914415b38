//! The methods that `test` can order by, and that `backtest` and `replay` compare.
//!
//! Each is the registered method of the setting `commit`. They are those that need no more of the earlier runs than the
//! state folder keeps.

use anyhow::{Context, Result};

use crate::episode::{BuildEvidence, Setting};
use crate::prioritize::build_model::Adaptation;
use crate::prioritize::{BuildScorer, Catalogue, FIRSTFAIL, FIRSTFAIL_TEST, ORIGINAL, Order, Ties};
use crate::subject::Cycle;
use crate::support::names::Located;

pub const RANDOM: &str = "random";
pub const METHODS: [&str; 10] = [
    ORIGINAL,
    RANDOM,
    "cost",
    "decay",
    "decay-per-cost",
    "bm25",
    "bm25-per-cost",
    "change-coverage-per-cost",
    "pytest-ranking",
    FIRSTFAIL,
];

pub struct Orderer {
    pub name: String,
    scorer: Box<dyn BuildScorer>,
}

impl Orderer {
    /// `learnt` is what the model has learnt from the project's earlier runs.
    pub fn new(name: &str, learnt: Option<&Adaptation>) -> Result<Self> {
        let registered = if name == FIRSTFAIL { FIRSTFAIL_TEST } else { name };
        let registered = Located { value: registered.into(), place: "--method".into() };
        let method = Catalogue::default().resolve(&registered, Setting::COMMIT)?;
        let mut scorer = method.build_scorer(None, 0)?.context("the method does not order builds")?;
        if let Some((own, stored)) = scorer.adaptation().zip(learnt.filter(|stored| stored.fits())) {
            own.clone_from(stored);
        }
        Ok(Self { name: name.into(), scorer })
    }

    pub fn all(learnt: Option<&Adaptation>) -> Result<Vec<Self>> {
        METHODS.iter().map(|name| Self::new(name, learnt)).collect()
    }

    /// Positions among the build's tests. Tied tests keep the order that they have there. Only `random` reads `draw`.
    pub fn order(&mut self, build: BuildEvidence, draw: u64) -> Order {
        let (count, seed) = (build.tests.len(), Ties::seed_of_repeat(build.past.cycles as u64, draw));
        let ties = if self.name == RANDOM { Ties::random(count, seed) } else { Ties::suite_order(count, 0) };
        ties.highest_first((0..).zip(self.scorer.scores(build)))
    }

    /// It is empty for a method that gives no reasons.
    pub fn reasons(&mut self, build: BuildEvidence, positions: &[usize]) -> Vec<String> {
        self.scorer.reasons(build, positions)
    }

    /// Only for a build that ran to its end. In any other the failure is always the last test, which would teach that
    /// the order is wrong.
    pub fn learn(&mut self, build: BuildEvidence, outcome: &Cycle) {
        self.scorer.learn(build, outcome);
    }

    pub fn learnt(&mut self) -> Option<Adaptation> {
        self.scorer.adaptation().cloned().filter(|own| own.fits() && *own != Adaptation::default())
    }
}
