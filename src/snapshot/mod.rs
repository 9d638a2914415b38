//! What the sources tell of a commit or a working tree before it is built: its diff, its tests' sources and the static graph.

mod clone;
mod file_log;
#[cfg(test)]
pub mod fixtures;
mod folder;
mod git_objects;
mod hunks;
mod log;
mod reader;
mod references;
mod test_sources;
#[cfg(test)]
mod tests;
mod tree;
mod working_tree;

pub use clone::{keep_only_names, read_clone};
pub use file_log::FileLogs;
pub use folder::test_texts;
pub use git_objects::{BlobReader, GitObjects};
pub use working_tree::WorkingTree;
