//! The user's git repository, which is only ever read, and the history of the test runs in it.

mod base;
mod ci;
mod copy;
mod history;
#[cfg(test)]
mod tests;
mod working_tree;

pub use base::Base;
pub use ci::NamedBase;
pub use copy::CommitCopy;
pub use history::{History, HistoryEntry};
pub use working_tree::Repository;
