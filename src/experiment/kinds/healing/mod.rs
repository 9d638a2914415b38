//! The healing study: real suites run in random orders, and each method tries to heal their flaky failures.

mod config;
mod evaluation;
mod faults;
mod messages;
mod oracle;
mod study;
mod suite_copy;
#[cfg(test)]
mod tests;
mod training;
mod workspace;

pub use study::Healing;
