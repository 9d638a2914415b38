//! The episodes of a project that are not independent of each other, and so are resampled together.

use itertools::Itertools;

use crate::episode::MUTANTS;
use crate::formats::scores::EpisodeName;

/// A history is cut into as many blocks as the square root of its episodes, but into at least this many.
const FEWEST_BLOCKS: usize = 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum EpisodeCluster<'a> {
    Change { project: &'a str, id: &'a str },
    Builds { project: &'a str, dataset: &'a str, block: usize },
}

/// `collect` names the faults seeded in change 21 `c21-…`, and the mutants of method or site 7 `m7-…`. Any other
/// episode is a change of its own.
pub fn of_fault(name: &EpisodeName) -> EpisodeCluster<'_> {
    let is_numbered = |prefix: &&str| {
        [MUTANTS, "seeded"].contains(&name.dataset.as_str())
            && prefix.strip_prefix(['c', 'm']).is_some_and(|number| number.parse::<u32>().is_ok())
    };
    let id = name.episode.split('-').next().filter(is_numbered).unwrap_or(&name.episode);
    EpisodeCluster::Change { project: &name.project, id }
}

/// The block of neighbouring builds that holds the build of that rank in time.
pub fn block_of(rank: usize, builds: usize) -> usize {
    rank * builds.isqrt().max(FEWEST_BLOCKS) / builds
}

/// Consecutive builds often fail for one reason. Each build is given with its row in the scores, which tells its place
/// in time unless the builds are numbered.
pub fn of_builds<'a>(builds: &[(&'a EpisodeName, u32)]) -> Vec<EpisodeCluster<'a>> {
    let mut blocks = vec![0; builds.len()];
    let histories = (0..builds.len()).into_group_map_by(|&at| (&builds[at].0.dataset, &builds[at].0.project));
    for mut history in histories.into_values() {
        history.sort_by_key(|&at| (builds[at].0.episode.parse::<u64>().ok(), builds[at].1));
        for (rank, &at) in history.iter().enumerate() {
            blocks[at] = block_of(rank, history.len());
        }
    }
    let cluster = |(&(name, _), block): (&(&'a EpisodeName, u32), usize)| EpisodeCluster::Builds {
        project: &name.project,
        dataset: &name.dataset,
        block,
    };
    builds.iter().zip(blocks).map(cluster).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn name(dataset: &str, episode: impl ToString) -> EpisodeName {
        EpisodeName { dataset: dataset.into(), project: "p".into(), episode: episode.to_string() }
    }

    #[test]
    fn faults_of_one_change_or_method_share_a_cluster() {
        let together = |dataset, a, b| of_fault(&name(dataset, a)) == of_fault(&name(dataset, b));
        assert!(together("seeded", "c21-594-negate-condition", "c21-7-drop-call"));
        assert!(together("mutants", "m7-Math-5", "m7-Math-9"));
        assert!(!together("seeded", "c21-594-drop-call", "c22-594-drop-call"));
        assert!(!together("mutants", "mutant-1", "mutant-2") && !together("bugs", "c1-a", "c1-b"));
    }

    #[test]
    fn a_history_is_cut_into_blocks_of_consecutive_builds() {
        let sizes = |names: Vec<EpisodeName>, row: fn(u32) -> u32| {
            let builds = names.iter().zip((0..).map(row)).collect_vec();
            of_builds(&builds).into_iter().dedup_with_count().map(|(size, _)| size).collect_vec()
        };
        let hashes = |count: u32| (0..count).map(|at| name("ci", format!("f{:x}", at * 7919 % 401))).collect();
        assert_eq!(sizes(hashes(400), |at| at), [20; 20]);
        assert_eq!(sizes(hashes(30), |at| at), [3; 10]);
        assert_eq!(sizes(hashes(4), |at| at), [1; 4]);
        assert_eq!(sizes((0..30).map(|at| name("ci", at)).collect(), |at| at * 7 % 30), [3; 10]);
    }
}
