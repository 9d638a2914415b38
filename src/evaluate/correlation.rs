//! Spearman's rank correlation, and the area under the ROC curve.

use super::{dot, doubled_ranks};

/// `None` if either is constant.
pub fn spearman(left: &[f64], right: &[f64]) -> Option<f64> {
    let centred = |values: &[f64]| -> Vec<f64> {
        doubled_ranks(values).into_iter().map(|rank| rank as f64 - (values.len() + 1) as f64).collect()
    };
    let (a, b) = (centred(left), centred(right));
    Some(dot(&a, &b) / (dot(&a, &a) * dot(&b, &b)).sqrt()).filter(|rho| rho.is_finite())
}

/// The chance that a positive case scores above a negative one, ties counting half. `None` without both kinds.
pub fn auc(scores: &[f64], is_positive: &[bool]) -> Option<f64> {
    let ranks =
        doubled_ranks(scores).into_iter().zip(is_positive).filter_map(|(rank, &positive)| positive.then_some(rank));
    let (sum, positives) = ranks.fold((0.0, 0.0), |(sum, count), rank| (sum + rank as f64 / 2.0, count + 1.0));
    let pairs = positives * (scores.len() as f64 - positives);
    (pairs > 0.0).then(|| (sum - positives * (positives + 1.0) / 2.0) / pairs)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_agree_with_sums_done_by_hand() {
        // The squared differences of rank add up to 4, so rho is 1 - 6 * 4 / (5 * 24).
        assert!((spearman(&[1.0, 2.0, 3.0, 4.0, 50.0], &[2.0, 1.0, 4.0, 3.0, 5.0]).unwrap() - 0.8).abs() < 1e-12);
        assert_eq!(spearman(&[1.0, 1.0], &[1.0, 2.0]), None);
        assert_eq!(auc(&[0.1, 0.4, 0.4, 0.8], &[false, false, true, true]), Some(3.5 / 4.0));
        assert_eq!(auc(&[0.1, 0.2], &[true, true]), None);
    }

    #[test]
    fn auc_is_the_share_of_pairs_in_the_right_order() {
        assert_eq!(auc(&[1.0, 2.0, 3.0, 4.0, 5.0], &[false, true, false, true, true]), Some(5.0 / 6.0));
    }
}
