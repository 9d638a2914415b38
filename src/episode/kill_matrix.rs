//! The mutants that serve as evidence, with the tests that reach and kill them.

use super::Incidence;
use crate::subject::{Mutant, Program};

#[derive(Debug)]
pub struct KillMatrix {
    pub by_method: Vec<Vec<Mutant>>,
    pub killed: Incidence,
    /// For each test, how many mutants it reaches.
    pub covered: Vec<u32>,
    /// For each test, how many of those mutants have known killers.
    pub with_known_killers: Vec<u32>,
}

impl KillMatrix {
    pub(super) fn new(tests: usize, program: &Program, mutants: Vec<Mutant>) -> Self {
        let killed = Incidence::new(tests, mutants.iter().filter_map(|mutant| mutant.killers.as_deref()));
        let (mut covered, mut with_known_killers) = (vec![0; tests], vec![0; tests]);
        let mut by_method = vec![Vec::new(); program.methods.len()];
        for mutant in mutants {
            for &test in &mutant.covering {
                covered[test as usize] += 1;
                with_known_killers[test as usize] += u32::from(mutant.killers.is_some());
            }
            by_method[program.method_of(mutant.nodes[0]) as usize].push(mutant);
        }
        Self { by_method, killed, covered, with_known_killers }
    }
}
