//! Trains a committee of networks, side by side.

use burn::optim::{GradientsParams, ModuleOptimizer};
use burn::tensor::Tensor;
use itertools::Itertools;
use rand::seq::SliceRandom;

use super::curriculum::Curriculum;
use super::lesson::Lesson;
use super::network::{Graph, Network, of_members, rows};
use super::{Corrections, Regimen, Shape, likelihood};
use crate::episode::Training;
use crate::learn::schedule::adam;
use crate::learn::{Course, Weights, device, tensors, weights};
use crate::support::seed;

/// A step sees one project, so the weights swing. The model is their running mean, in which a step has this share.
const AVERAGING: f32 = 0.06;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Recipe {
    pub shape: Shape,
    pub regimen: Regimen,
}

struct Member {
    network: Network,
    optimizer: ModuleOptimizer,
    mean: Weights,
}

impl Recipe {
    /// Given weights to `start` from, the first epoch is those as they are, so that no worse model can win.
    pub fn fit(self, training: &Training, start: Option<&Weights>) -> Course<Weights> {
        device::for_training(|| self.course(training, start))
    }

    fn course(self, training: &Training, start: Option<&Weights>) -> Course<Weights> {
        let (shape, Regimen { members, schedule, .. }) = (self.shape, self.regimen);
        let curriculum = Curriculum::new(self.regimen, training, |survey, lesson| {
            (Graph::new(survey, shape.passes_messages), lesson)
        });
        let (rng, mut starts) =
            (&mut seed::stream(training.seed, &["exposure"]), start.into_iter().flat_map(of_members));
        let member = |_| {
            let blank = Network::new(shape, rng);
            let network = starts.next().and_then(|start| weights::resume(blank.clone(), &start)).unwrap_or(blank);
            Member { mean: weights::of(&network), network, optimizer: adam() }
        };
        let mut members = (0..members).map(member).collect_vec();
        schedule.follow(|epoch| {
            let mut loss = 0.0;
            for (at, member) in members.iter_mut().enumerate() {
                let mut lessons = curriculum.lessons(at, epoch).filter(|_| epoch > 0 || start.is_none()).collect_vec();
                lessons.shuffle(rng);
                while !lessons.is_empty() {
                    member.step(&mut lessons, schedule.rate);
                }
                let averaged = Network::restore(shape, &member.mean).expect("the mean has the network's shape");
                for (graph, lesson) in curriculum.exams(at) {
                    loss += likelihood::of(lesson, &averaged.corrections(&averaged.embed(graph), &lesson.sheet)).loss;
                }
            }
            (members.iter().flat_map(|member| member.mean.clone()).collect(), -loss)
        })
    }
}

impl Member {
    /// Takes as many of the lessons as weigh one project.
    fn step(&mut self, lessons: &mut Vec<&(Graph, Lesson)>, rate: f64) {
        let (mut pulls, mut weight) = (Vec::new(), 0.0);
        while let Some((graph, lesson)) = lessons.pop_if(|_| weight < 0.99) {
            pulls.push(self.pull(graph, lesson));
            weight += lesson.weight();
        }
        let gradients = GradientsParams::from_grads(Tensor::cat(pulls, 0).sum().backward(), &self.network);
        self.network = self.optimizer.step(rate, self.network.clone(), gradients);
        let latest = weights::of(&self.network).concat();
        self.mean.iter_mut().flatten().zip(latest).for_each(|(mean, latest)| *mean += AVERAGING * (latest - *mean));
    }

    /// A number whose gradient is that of the lesson's loss.
    fn pull(&self, graph: &Graph, lesson: &Lesson) -> Tensor<1> {
        let (embedded, sheet) = (self.network.embed(graph), &lesson.sheet);
        let (priors, units) = self.network.of_units(&embedded, sheet);
        let exposures = self.network.of_pairs(&embedded, &units, sheet, 0..sheet.pairs.len());
        let slopes =
            likelihood::of(lesson, &Corrections { units: rows(priors.clone()), pairs: rows(exposures.clone()) }).slopes;
        (priors * tensors::from_rows(&slopes.units)).sum() + (exposures * tensors::from_rows(&slopes.pairs)).sum()
    }
}
