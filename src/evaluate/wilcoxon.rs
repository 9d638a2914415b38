//! The two-sided Wilcoxon signed-rank test.

use statrs::distribution::{ContinuousCDF, Normal};

use super::{doubled_ranks, rounded};

const MOST_EXACT_PAIRS: usize = 50;

#[derive(Clone, Debug)]
pub struct SignedRank {
    pub nonzero: usize,
    /// The smaller of the two rank sums.
    pub statistic: f64,
    pub p: f64,
    /// Whether the ranks of the positive differences have the larger sum.
    pub favours_first: bool,
}

pub fn test(pairs: impl Iterator<Item = (f64, f64)>) -> SignedRank {
    let differences: Vec<f64> = pairs.map(|(a, b)| rounded(a - b)).filter(|difference| *difference != 0.0).collect();
    let ranks = doubled_ranks(&differences.iter().map(|difference| difference.abs()).collect::<Vec<_>>());
    let total: usize = ranks.iter().sum();
    let positive: usize = ranks.iter().zip(&differences).filter(|(_, sign)| **sign > 0.0).map(|(rank, _)| rank).sum();
    let smaller = positive.min(total - positive);
    let tail = if ranks.len() <= MOST_EXACT_PAIRS { exact_tail(&ranks, smaller) } else { normal_tail(&ranks, smaller) };
    SignedRank {
        nonzero: ranks.len(),
        statistic: smaller as f64 / 2.0,
        p: (2.0 * tail).min(1.0),
        favours_first: positive > smaller,
    }
}

/// The share of all sign assignments whose rank sum is at most `sum`.
fn exact_tail(ranks: &[usize], sum: usize) -> f64 {
    let mut ways = vec![0_u64; sum + 1];
    ways[0] = 1;
    for &rank in ranks {
        for reached in (rank..=sum).rev() {
            ways[reached] += ways[reached - rank];
        }
    }
    ways.iter().sum::<u64>() as f64 / (1_u64 << ranks.len()) as f64
}

fn normal_tail(ranks: &[usize], sum: usize) -> f64 {
    let expected = ranks.iter().sum::<usize>() as f64 / 2.0;
    // Taking the variance from the mid-ranks themselves is the tie correction.
    let variance = ranks.iter().map(|&rank| (rank as f64).powi(2)).sum::<f64>() / 4.0;
    Normal::standard().cdf((sum as f64 - expected) / variance.sqrt())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_side_with_the_larger_rank_sum_is_favoured() {
        let favours_first = |differences: [f64; 3]| test(differences.into_iter().map(|own| (own, 0.0))).favours_first;
        assert_eq!([[-1.0, 2.0, 3.0], [1.0, -2.0, -3.0], [1.0, 2.0, -3.0]].map(favours_first), [true, false, false]);
    }

    #[test]
    fn fifty_pairs_are_the_most_that_are_counted_exactly() {
        let p = |pairs: u32| test((1..=pairs).map(|pair| (pair.into(), 0.0))).p;
        assert_eq!(p(50), 2.0 / 2_f64.powi(50));
        // z = 663 / sqrt(51 * 52 * 103 / 24) = 6.21
        assert!((4e-10..6e-10).contains(&p(51)));
    }
}
