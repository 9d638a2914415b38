//! The kinds of prioritizer, and what one of each kind implements.

use std::fmt::Debug;

use super::entrant::Entrant;
use super::history::Forecaster;
use super::rankers::Ranker;
use super::{Order, Ties};
use crate::episode::{Diff, Evidence, Training};
use crate::learn::exposure::{Forecast, Recipe};
use crate::learn::{Course, Weights};
use crate::subject::TestIndex;

pub(super) enum Approach {
    Blind(fn(&Evidence, &Ties) -> Order),
    /// Orders the tests near the diff.
    Change(fn(&Evidence, &Diff, &Ties) -> Order),
    /// Either of those, with parameters or with work that episodes share.
    Ruled(Box<dyn Rule>),
    Learned(Box<dyn Learner>, Ranker),
    /// With the built-in model.
    Pretrained(Ranker),
    /// Makes a forecaster under a seed.
    History(Box<dyn Fn(u64) -> Box<dyn Forecaster> + Send + Sync>),
    /// A reference row that the scorer makes from the outcome.
    Optimal,
    /// Not built in. It may fail, so the scorer deals with it directly.
    Entered {
        entrant: Entrant,
        trains: bool,
    },
}

pub(super) trait Rule: Send + Sync {
    /// If so, it orders the tests near the diff; if not, all of them.
    fn reads_diff(&self) -> bool;

    /// It uses the built-in model.
    fn is_pretrained(&self) -> bool {
        false
    }

    fn read<'a>(&'a self, evidence: &'a Evidence, ties: &'a Ties) -> Reader<'a, Order>;
}

/// Its debug form must tell apart learners that would train differently.
pub(super) trait Learner: Debug + Send + Sync {
    fn train(&self, training: &Training) -> Trained;

    fn restore(&self, weights: &Weights) -> Option<Box<dyn Model>>;

    /// For each of its models, the family that only decides when training stops.
    fn judges<'a>(&self, training: &'a Training) -> Vec<&'a String> {
        vec![&training.validation[0].family]
    }

    fn can_use_gpu(&self) -> bool {
        self.recipe().is_some()
    }

    /// For a network that a model file can hold.
    fn recipe(&self) -> Option<Recipe> {
        None
    }
}

pub type Trained = Course<Weights>;

pub enum Answer {
    Order(Order),
    /// Higher is likelier to fail; the method's ranker makes the order.
    Scores(Vec<(TestIndex, f64)>),
    Forecast(Forecast),
}

pub type Reader<'a, T> = Box<dyn Fn(Option<&Diff>) -> T + 'a>;

pub trait Model: Send + Sync {
    /// Does the work that all of a project's episodes share.
    fn read<'a>(&'a self, evidence: &'a Evidence, ties: &'a Ties) -> Reader<'a, Answer>;

    fn embeddings(&self, _evidence: &Evidence) -> Option<Vec<Vec<f32>>> {
        None
    }
}
