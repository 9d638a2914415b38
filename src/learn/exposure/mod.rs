//! Models of where a fault lies and which tests expose it.
//!
//! A detected fault acts like one unit, in one of three manners: about one of the unit's tests fails, or some do, or
//! most. A model gives the prior of each unit and manner, and each test's chance to fail given those. It starts from the
//! units' sizes and numbers of tests, and learns corrections.

mod boosting;
mod curriculum;
mod fit;
mod forecast;
mod lesson;
mod likelihood;
mod network;
pub(super) mod tree;

use crate::graph::survey::{Sheet, Survey};

pub use boosting::{Boosting, Forest};
pub use curriculum::Regimen;
pub use fit::Recipe;
pub use forecast::{Forecast, Forecaster, Risk};
pub use network::{Committee, Shape};

pub const MANNERS: usize = 3;

/// A number for each manner.
pub type Row = [f32; MANNERS];

/// What a model adds to the logits that it starts from, or a derivative with respect to that.
#[derive(Clone, Default)]
pub struct Corrections {
    units: Vec<Row>,
    pairs: Vec<Row>,
}

pub type Corrector<'a> = Box<dyn Fn(&Sheet) -> Corrections + 'a>;

pub trait Predictor: Send + Sync {
    /// Does the work that all of a project's sheets share.
    fn read(&self, survey: &Survey) -> Corrector<'_>;
}

impl Corrections {
    fn zeros(sheet: &Sheet) -> Self {
        Self { units: vec![[0.0; MANNERS]; sheet.methods.len()], pairs: vec![[0.0; MANNERS]; sheet.pairs.len()] }
    }

    fn prior_logit(&self, sheet: &Sheet, unit: usize, manner: usize) -> f64 {
        f64::from(self.units[unit][manner] + sheet.log_sizes[unit]).clamp(-60.0, 60.0)
    }

    fn exposure_logit(&self, sheet: &Sheet, pair: usize, manner: usize) -> f32 {
        exposure_logit(sheet, sheet.pairs[pair].unit as usize, manner, self.pairs[pair][manner])
    }
}

fn exposure_logit(sheet: &Sheet, unit: usize, manner: usize, correction: f32) -> f32 {
    ([-sheet.log_tests[unit], -2.5, 2.0][manner] + correction).clamp(-25.0, 12.0)
}

/// A test's chance to fail, and the negative logarithm of its chance to pass.
fn chance_and_hazard(logit: f32) -> (f32, f32) {
    let odds = logit.exp();
    (odds / (1.0 + odds), odds.ln_1p())
}

fn add_scaled(sum: &mut Row, factor: f32, row: &Row) {
    sum.iter_mut().zip(row).for_each(|(sum, value)| *sum += factor * value);
}
