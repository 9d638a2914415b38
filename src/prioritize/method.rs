//! A prioritizer with its parameters chosen.

use std::fmt::Debug;

use super::rankers::Ranker;
use super::{Order, Ties, coverage_additional};
use crate::episode::{Ablation, Diff, Evidence, Need, Training};
use crate::learn::Course;
use crate::subject::TestIndex;

pub(super) enum Approach {
    Blind(fn(&Evidence, &Ties) -> Order),
    /// Orders the tests near the diff.
    Change(fn(&Evidence, &Diff, &Ties) -> Order),
    Learned(Box<dyn Learner>, Ranker),
}

/// Its debug form must tell apart learners that would train differently.
pub(super) trait Learner: Debug + Send + Sync {
    fn train(&self, training: &Training) -> Trained;
}

pub type Trained = Course<Box<dyn Model>>;

impl Trained {
    /// The epoch that scored best on validation.
    pub fn model(&self) -> &dyn Model {
        self.epochs[self.best].as_ref()
    }
}

pub enum Answer {
    Order(Order),
    /// Higher is likelier to fail; the method's ranker makes the order.
    Scores(Vec<(TestIndex, f64)>),
}

pub type Reader<'a, T> = Box<dyn Fn(Option<&Diff>) -> T + 'a>;

pub trait Model {
    /// Does the work that all of a project's episodes share.
    fn read<'a>(&'a self, evidence: &'a Evidence, ties: &'a Ties) -> Reader<'a, Answer>;

    fn embeddings(&self, _evidence: &Evidence) -> Option<Vec<Vec<f32>>> {
        None
    }
}

pub struct Method {
    pub name: String,
    pub ablation: Ablation,
    /// Every parameter's value, defaults included.
    pub parameters: std::collections::BTreeMap<String, toml::Value>,
    pub(super) needs: &'static [Need],
    pub(super) approach: Approach,
}

impl Method {
    /// What the method needs that the evidence, once ablated, lacks.
    pub fn lacks(&self, evidence: &Evidence) -> Option<Need> {
        let evidence = evidence.ablated(self.ablation);
        self.needs.iter().copied().find(|&need| !evidence.has(need))
    }

    pub fn uses_mutants(&self) -> bool {
        self.needs.contains(&Need::Mutants) || (self.training_key().is_some() && !self.ablation.no_mutation)
    }

    pub fn needs_diff(&self) -> bool {
        matches!(self.approach, Approach::Change(_))
    }

    /// For a learned method, a key that is equal for methods which can share one trained model.
    pub fn training_key(&self) -> Option<String> {
        let Approach::Learned(learner, _) = &self.approach else { return None };
        Some(format!("{learner:?} {:?}", self.ablation))
    }

    pub fn train(&self, training: &Training) -> Option<Trained> {
        let Approach::Learned(learner, _) = &self.approach else { return None };
        Some(learner.train(training))
    }

    /// Gives whole orders for one project. `evidence` is ablated already, and a learned method has its `model`.
    pub fn read<'a>(
        &'a self,
        evidence: &'a Evidence,
        model: Option<&'a dyn Model>,
        ties: &'a Ties,
        knows_change: bool,
    ) -> Reader<'a, Order> {
        let near_diff: Reader<Order> = match &self.approach {
            Approach::Blind(order) => {
                let order = order(evidence, ties);
                return Box::new(move |_| order.clone());
            }
            Approach::Change(order) => {
                Box::new(move |diff| diff.map_or(Vec::new(), |diff| order(evidence, diff, ties)))
            }
            Approach::Learned(_, ranker) => {
                let answer = model.expect("a learned method is trained before it ranks").read(evidence, ties);
                Box::new(move |diff| match answer(diff) {
                    Answer::Order(order) => order,
                    Answer::Scores(scores) => ranker.order(&scores, evidence, ties),
                })
            }
        };
        if !knows_change {
            return near_diff;
        }
        // Tests far from the diff follow in the same order for every method.
        let rest = coverage_additional::order(evidence, ties);
        Box::new(move |diff| {
            let (mut order, mut placed) = (near_diff(diff), vec![false; evidence.tests]);
            order.iter().for_each(|&test| placed[test as usize] = true);
            order.extend(rest.iter().filter(|&&test| !placed[test as usize]));
            order
        })
    }
}
