//! The mutation study: a prioritization study whose `[mutation]` table adds analyses of its subjects' mutants.

mod analysis;
mod extra_subjects;
mod study;

pub use study::Mutation;
