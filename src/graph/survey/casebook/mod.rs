//! What can be known of a mutant and a test that covers it without running the mutant.

mod mutants;
mod statements;
mod trials;

use itertools::Itertools;

use super::Survey;
use crate::episode::{Ablation, Evidence};
use crate::subject::{Mutant, NodeIndex, Scrutiny, TestIndex};
use statements::Links;

pub use mutants::{MUTANT, PLAIN_MUTANT};
pub use statements::STATEMENT;
pub use trials::{PLAIN_TRIAL, RELATIONS, TRIAL};

pub struct Casebook {
    /// By node: its own features, then the means of its neighbours'.
    pub statements: Vec<[f32; STATEMENT]>,
    /// One for each mutant.
    pub cases: Vec<Case>,
}

pub struct Case {
    pub row: [f32; MUTANT],
    /// One for each covering test.
    pub trials: Vec<Trial>,
}

pub struct Trial {
    pub test: TestIndex,
    pub row: [f32; TRIAL],
    /// The statements around the mutant, each under a relation that tells what the test did there; ascending.
    pub neighbours: Vec<(u8, NodeIndex)>,
}

impl Casebook {
    /// It reads no kills, of these mutants or of any. `scrutiny` is empty, or by mutant.
    pub fn new(evidence: &Evidence, mutants: &[Mutant], scrutiny: &[Scrutiny]) -> Self {
        let evidence = evidence.ablated(Ablation { no_mutation: true, ..Ablation::default() });
        let survey = Survey::new(&evidence);
        let links = Links::new(&evidence);
        let runs = evidence.all_tests().map(|test| trials::Run::new(&survey, &links, test)).collect_vec();
        let case = |(at, mutant): (usize, &Mutant)| {
            let infecting = scrutiny.get(at).and_then(|own| own.infecting.as_deref());
            let place = mutants::Place::new(&survey, mutant, infecting);
            Case { row: place.row(&survey, &links), trials: trials::of(&survey, &links, &runs, &place) }
        };
        Self { statements: statements::rows(&survey, &links), cases: mutants.iter().enumerate().map(case).collect() }
    }
}

fn filled<const WIDTH: usize>(parts: &[&[f32]]) -> [f32; WIDTH] {
    let row = parts.concat();
    let width = row.len();
    row.try_into().unwrap_or_else(|_| unreachable!("a row of {WIDTH} has {width} features"))
}

/// For each list of words, whether the text has one of them.
fn mentions<const COUNT: usize>(text: &str, lists: [&str; COUNT]) -> [f32; COUNT] {
    lists.map(|list| text.split(' ').any(|word| list.split(' ').contains(&word)).into())
}
