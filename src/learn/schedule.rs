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
pub struct Checkpoints<M> {
    pub epochs: Vec<M>,
    pub best: usize,
    /// False when `max_epochs` ended the training.
    pub converged: bool,
}

impl<M> Checkpoints<M> {
    pub fn map<N>(self, convert: impl FnMut(M) -> N) -> Checkpoints<N> {
        Checkpoints {
            epochs: self.epochs.into_iter().map(convert).collect(),
            best: self.best,
            converged: self.converged,
        }
    }
}

impl Schedule {
    /// `epoch` trains once through the data, and returns the model with its score, higher being better.
    pub(super) fn run<M>(self, mut epoch: impl FnMut(usize) -> (M, f64)) -> Checkpoints<M> {
        let (mut checkpoints, mut best_score) =
            (Checkpoints { epochs: Vec::new(), best: 0, converged: false }, f64::NEG_INFINITY);
        while !checkpoints.converged && checkpoints.epochs.len() < self.max_epochs {
            let number = checkpoints.epochs.len();
            let (model, score) = epoch(number);
            if score > best_score {
                (checkpoints.best, best_score) = (number, score);
            }
            checkpoints.epochs.push(model);
            checkpoints.converged = number - checkpoints.best >= self.patience;
        }
        checkpoints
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
        let run = |max_epochs| Schedule { rate: 0.1, patience: 2, max_epochs }.run(|epoch| ((), scores[epoch]));
        let (patient, capped) = (run(7), run(3));
        assert_eq!((patient.epochs.len(), patient.best, patient.converged), (6, 3, true));
        assert_eq!((capped.epochs.len(), capped.best, capped.converged), (3, 1, false));
    }
}
