//! Trains until the validation score stops improving.

use burn::optim::{AdamConfig, ModuleOptimizer};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Schedule {
    pub rate: f64,
    /// Epochs without a new best after which training stops.
    pub patience: usize,
    pub max_epochs: usize,
}

/// The model after each epoch.
pub struct Course<M> {
    pub epochs: Vec<M>,
    pub best: usize,
    /// False when `max_epochs` ended the training.
    pub converged: bool,
}

impl<M> Course<M> {
    pub fn map<N>(self, convert: impl FnMut(M) -> N) -> Course<N> {
        Course { epochs: self.epochs.into_iter().map(convert).collect(), best: self.best, converged: self.converged }
    }
}

impl Schedule {
    /// `epoch` trains once through the data, and returns the model with its score, higher being better.
    pub(super) fn follow<M>(self, mut epoch: impl FnMut(usize) -> (M, f64)) -> Course<M> {
        let (mut course, mut record) = (Course { epochs: Vec::new(), best: 0, converged: false }, f64::NEG_INFINITY);
        while !course.converged && course.epochs.len() < self.max_epochs {
            let number = course.epochs.len();
            let (model, score) = epoch(number);
            if score > record {
                (course.best, record) = (number, score);
            }
            course.epochs.push(model);
            course.converged = number - course.best >= self.patience;
        }
        course
    }
}

/// With PyTorch's epsilon; burn's own is a thousand times larger.
pub(super) fn adam() -> ModuleOptimizer {
    AdamConfig::new().with_epsilon(1e-8).init()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keeps_the_best_epoch_and_says_whether_patience_ran_out() {
        let scores = [0.1, 0.5, 0.4, 0.6, 0.6, 0.2, 0.9];
        let follow = |max_epochs| Schedule { rate: 0.1, patience: 2, max_epochs }.follow(|epoch| ((), scores[epoch]));
        let (patient, capped) = (follow(7), follow(3));
        assert_eq!((patient.epochs.len(), patient.best, patient.converged), (6, 3, true));
        assert_eq!((capped.epochs.len(), capped.best, capped.converged), (3, 1, false));
    }
}
