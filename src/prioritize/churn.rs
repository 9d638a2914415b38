//! How much each of the program's files has changed lately. A fault is likelier where the latest commits were.

use foldhash::HashMap;
use itertools::Itertools;

use super::commit_signals::churn::DAY_SECONDS;
use super::parameters::Parameters;
use crate::episode::Evidence;
use crate::learn::exposure::Forecast;
use crate::subject::NodeIndex;

/// Old code has faults too, so this share of the suspicion ignores churn.
pub const SIZE_SHARE: f64 = 0.3;

#[derive(Clone, Copy)]
pub struct Churn {
    /// A commit of this age counts half, one of twice the age a third, and so on.
    days: f64,
    /// Younger commits are left out, since they may be earlier work on the same bug. Ages then count from here.
    skipped_days: f64,
}

/// Files are numbered in the order of their names, so that sums over them do not depend on the order of the methods.
pub struct FileChurn<'a> {
    evidence: &'a Evidence,
    file_of_method: Vec<usize>,
    pub by_file: Vec<f64>,
}

impl Churn {
    pub fn new(parameters: &mut Parameters) -> anyhow::Result<Self> {
        Ok(Self {
            days: parameters.real("churn_days", 1.0, 0.001..=100_000.0)?,
            skipped_days: parameters.real("skipped_days", 0.0, 0.0..=100_000.0)?,
        })
    }

    pub fn of_files(self, evidence: &Evidence) -> FileChurn<'_> {
        let files = || evidence.program.methods.iter().map(|method| method.file.as_str());
        let numbers: HashMap<&str, usize> = files().dedup().sorted_unstable().dedup().zip(0..).collect();
        // Changes of one age are one commit's. A commit that changes many files says less about each.
        let commit_sizes = evidence.past_changes.iter().counts_by(|change| change.age_seconds);
        let mut by_file = vec![0.0; numbers.len()];
        for change in evidence.past_changes.iter() {
            let days = f64::from(change.age_seconds) / DAY_SECONDS as f64 - self.skipped_days;
            if let Some(&file) = numbers.get(change.file.as_str()).filter(|_| days >= 0.0) {
                by_file[file] += 1.0 / (1.0 + days / self.days) / (commit_sizes[&change.age_seconds] as f64).sqrt();
            }
        }
        FileChurn { evidence, file_of_method: files().map(|file| numbers[file]).collect(), by_file }
    }
}

impl FileChurn<'_> {
    pub fn file_of(&self, node: NodeIndex) -> usize {
        self.file_of_method[self.evidence.program.method_of(node) as usize]
    }

    /// By file: its chance of holding the fault. `size_share` of that follows the `sizes` alone, and the rest follows
    /// churn times the root of the size. A file of no size has none.
    pub fn suspicions(&self, sizes: &[f64], size_share: f64) -> Vec<f64> {
        let by_churn = self.by_file.iter().zip(sizes).map(|(churn, size)| churn * size.sqrt()).collect_vec();
        let (all_churn, all_sizes) = (by_churn.iter().sum::<f64>(), sizes.iter().sum::<f64>().max(f64::MIN_POSITIVE));
        let mixed = |(churn, size): (f64, &f64)| match all_churn > 0.0 {
            true => (1.0 - size_share) * churn / all_churn + size_share * size / all_sizes,
            false => size / all_sizes,
        };
        by_churn.into_iter().zip(sizes).map(mixed).collect()
    }

    /// By test: its chance of finding a fault that lies in a suspect file, and that exactly one of the file's tests
    /// finds. Such chances exclude each other, so they do not fall when other tests pass. The forecast's priors stand
    /// for the files' sizes.
    pub fn chances(&self, forecast: &Forecast) -> Vec<f64> {
        let file_of_risk = forecast.risks.iter().map(|risk| self.file_of(risk.node)).collect_vec();
        let (mut priors, mut tests_of_file) = (vec![0.0; self.by_file.len()], vec![Vec::new(); self.by_file.len()]);
        for (risk, &file) in forecast.risks.iter().zip(&file_of_risk) {
            priors[file] += risk.prior.iter().sum::<f64>();
        }
        for (test, (scored, unscored)) in forecast.scored.iter().zip(&forecast.unscored).enumerate() {
            for risk in scored.iter().map(|(risk, _)| risk).chain(unscored) {
                let tests = &mut tests_of_file[file_of_risk[*risk as usize]];
                if tests.last() != Some(&test) {
                    tests.push(test);
                }
            }
        }
        let mut chances = vec![0.0; forecast.scored.len()];
        for (suspicion, tests) in self.suspicions(&priors, SIZE_SHARE).into_iter().zip(tests_of_file) {
            tests.iter().for_each(|&test| chances[test] += suspicion / tests.len() as f64);
        }
        chances
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::learn::exposure::Risk;
    use crate::prioritize::fixtures::{assert_close, risk, with_changes};

    #[test]
    fn a_change_counts_less_when_it_is_old_or_part_of_a_large_commit_and_not_at_all_when_skipped() {
        let evidence = with_changes(&[[0], [1], [2]], &[(0, 0), (0, 2), (1, 8), (2, 8), (90, 8), (91, 8)]);
        let churn = |skipped_days| Churn { days: 2.0, skipped_days }.of_files(&evidence).by_file[..3].to_vec();
        assert_eq!(churn(0.0), [1.5, 0.1, 0.1]);
        assert_eq!(churn(6.0), [0.0, 0.25, 0.25]);
    }

    #[test]
    fn suspicion_follows_churn_and_size_and_without_churn_size_alone() {
        let evidence = with_changes(&[[0], [1]], &[(0, 3), (1, 0), (2, 1)]);
        let suspicions =
            |skipped_days| Churn { days: 1.0, skipped_days }.of_files(&evidence).suspicions(&[16.0, 4.0], 0.25);
        assert_close(&suspicions(0.0), &[0.75 / 3.0 + 0.25 * 0.8, 0.75 * 2.0 / 3.0 + 0.25 * 0.2]);
        assert_close(&suspicions(7.0), &[0.8, 0.2]);
    }

    #[test]
    fn a_files_suspicion_is_divided_equally_among_its_tests() {
        let evidence = with_changes(&[[0], [1]], &[(1, 0)]);
        let forecast = Forecast {
            risks: [0, 2, 3]
                .map(|node| Risk { node, prior: [if node == 0 { 0.5 } else { 0.25 }, 0.0, 0.0], ..risk(1.0) })
                .into(),
            scored: [0, 1, 1].map(|risk| vec![(risk, Default::default())]).into(),
            unscored: vec![vec![], vec![0, 2], vec![]],
        };
        let chances = Churn { days: 1.0, skipped_days: 0.0 }.of_files(&evidence).chances(&forecast);
        assert_close(&chances, &[0.075, 0.075 + 0.425, 0.425]);
    }
}
