//! How strongly the static graph leads from each test to a file.

use indexmap::IndexSet;
use itertools::Itertools;

use crate::episode::BuildEvidence;

const STEPS: usize = 4;
/// The share of a walk that goes on at each step.
const CONTINUATION: f32 = 0.5;

pub struct ReferenceGraph<'a> {
    files: IndexSet<&'a str, foldhash::fast::RandomState>,
    /// For each file, the files that refer to it, each with the share of its references that this one is.
    users: Vec<Vec<(usize, f32)>>,
    file_of_test: Vec<usize>,
}

impl<'a> ReferenceGraph<'a> {
    pub fn of(BuildEvidence { tests, commit, .. }: BuildEvidence<'a>) -> Self {
        let mut files = IndexSet::default();
        let mut number = |file: &'a String| files.insert_full(file.as_str()).0;
        let file_of_test = tests.iter().map(|&test| number(&commit.test(test).file)).collect();
        let mut edges = Vec::new();
        for (file, targets) in &commit.references {
            let user = (number(file), 1.0 / targets.len() as f32);
            edges.extend(targets.iter().map(|target| (number(target), user)));
        }
        let mut users = vec![Vec::new(); files.len()];
        edges.into_iter().for_each(|(target, user)| users[target].push(user));
        Self { files, users, file_of_test }
    }

    /// For each test, how often a random walk along references from its file is expected to meet this one.
    pub fn visits(&self, file: &str) -> Vec<f64> {
        let (mut arriving, mut visits) = (vec![0.0_f32; self.files.len()], vec![0.0; self.files.len()]);
        self.files.get_index_of(file).into_iter().for_each(|target| arriving[target] = 1.0);
        for _ in 0..STEPS {
            let mut earlier = vec![0.0; arriving.len()];
            for (users, chance) in self.users.iter().zip(arriving).filter(|(_, chance)| *chance > 0.0) {
                users.iter().for_each(|&(user, share)| earlier[user] += CONTINUATION * share * chance);
            }
            visits.iter_mut().zip(&earlier).for_each(|(sum, &chance)| *sum += f64::from(chance));
            arriving = earlier;
        }
        self.file_of_test.iter().map(|&own| visits[own]).collect()
    }

    /// For each test, whether it lies in the file.
    pub fn holds(&self, file: &str) -> Vec<bool> {
        let number = self.files.get_index_of(file);
        self.file_of_test.iter().map(|&own| Some(own) == number).collect_vec()
    }
}
