//! An oblivious regression tree: each level asks all its rows the same question.
//! The boosting crates cannot follow a loss that couples two ensembles and many rows, hence our own.

use itertools::Itertools;

use super::{MANNERS, Row, add_scaled};

pub const BINS: usize = 32;
/// Added to a leaf's curvature, in projects' worth of faults. It keeps a leaf with few faults near zero.
const DAMPING: f32 = 0.05;

#[derive(Clone, Debug)]
pub struct Tree {
    /// Whether this feature exceeds this value.
    questions: Vec<(usize, f32)>,
    leaves: Vec<Row>,
}

/// A row's slope and curvature for each manner.
pub type Pull = [Row; 2];

/// Rows to grow on, as a column of bins for each feature.
pub struct Plot<'a> {
    pub columns: &'a [Vec<u8>],
    /// Row numbers with their pulls.
    pub pulls: Vec<(u32, Pull)>,
}

fn add(sum: &mut Pull, other: &Pull, sign: f32) {
    sum.as_flattened_mut().iter_mut().zip(other.as_flattened()).for_each(|(sum, other)| *sum += sign * other);
}

fn worth([slopes, curvatures]: &Pull) -> f32 {
    slopes.iter().zip(curvatures).map(|(slope, curvature)| slope * slope / (curvature.max(0.0) + DAMPING)).sum()
}

impl Tree {
    /// `edges` has each feature's upper bounds of its bins, and `features` those that this tree may ask about.
    pub fn grow(plots: &[Plot], edges: &[Vec<f32>], features: &[usize], depth: usize, rate: f32) -> Self {
        let (mut questions, mut places) =
            (Vec::new(), plots.iter().map(|plot| vec![0_u16; plot.pulls.len()]).collect_vec());
        for level in 0..depth {
            let best_cut = |&feature: &usize| {
                let mut sums = vec![[Pull::default(); BINS]; 1 << level];
                for (plot, places) in plots.iter().zip(&places) {
                    let column = &plot.columns[feature];
                    for ((row, pull), &leaf) in plot.pulls.iter().zip(places) {
                        add(&mut sums[leaf as usize][column[*row as usize] as usize % BINS], pull, 1.0);
                    }
                }
                let mut worths = vec![0.0; edges[feature].len()];
                for bins in &sums {
                    let (mut below, mut above) = (Pull::default(), Pull::default());
                    bins.iter().for_each(|bin| add(&mut above, bin, 1.0));
                    for (total, bin) in worths.iter_mut().zip(bins) {
                        add(&mut below, bin, 1.0);
                        add(&mut above, bin, -1.0);
                        *total += worth(&below) + worth(&above);
                    }
                }
                worths.into_iter().enumerate().map(move |(bin, worth)| (worth, feature, bin))
            };
            let Some((_, feature, bin)) = features.iter().flat_map(best_cut).max_by(|a, b| a.0.total_cmp(&b.0)) else {
                break;
            };
            questions.push((feature, edges[feature][bin]));
            for (plot, places) in plots.iter().zip(&mut places) {
                for ((row, _), leaf) in plot.pulls.iter().zip(places) {
                    *leaf = 2 * *leaf + u16::from(plot.columns[feature][*row as usize] as usize > bin);
                }
            }
        }
        let mut sums = vec![Pull::default(); 1 << questions.len()];
        for ((_, pull), &leaf) in plots.iter().flat_map(|plot| &plot.pulls).zip(places.iter().flatten()) {
            add(&mut sums[leaf as usize], pull, 1.0);
        }
        let step =
            |[slopes, curvatures]: Pull| std::array::from_fn(|at| -rate * slopes[at] / (curvatures[at] + DAMPING));
        Self { questions, leaves: sums.into_iter().map(step).collect() }
    }

    /// Adds its answer to each row's sum. `limit` turns a feature's value into what its column holds.
    pub fn apply<T: Copy + PartialOrd>(&self, columns: &[Vec<T>], limit: impl Fn(usize, f32) -> T, sums: &mut [Row]) {
        let mut places = vec![0_u16; sums.len()];
        for &(feature, value) in &self.questions {
            let limit = limit(feature, value);
            places
                .iter_mut()
                .zip(&columns[feature])
                .for_each(|(leaf, &cell)| *leaf = 2 * *leaf + u16::from(cell > limit));
        }
        for (sum, leaf) in sums.iter_mut().zip(places) {
            add_scaled(sum, 1.0, &self.leaves[leaf as usize]);
        }
    }

    /// Its questions, and its leaves times its `share` of an ensemble.
    pub fn stored(&self, share: f32) -> [Vec<f32>; 2] {
        let leaves = self.leaves.as_flattened().iter().map(|step| share * step).collect();
        [self.questions.iter().flat_map(|&(feature, value)| [feature as f32, value]).collect(), leaves]
    }

    pub fn restore(questions: &[f32], leaves: &[f32], features: usize) -> Option<Self> {
        let questions = questions.as_chunks().0.iter().map(|&[feature, value]| (feature as usize, value)).collect_vec();
        let fits = leaves.len() == MANNERS << questions.len() && questions.iter().all(|question| question.0 < features);
        fits.then(|| Self { questions, leaves: leaves.as_chunks().0.to_vec() })
    }
}
