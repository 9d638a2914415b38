//! The features of `firstfail`, `mlp` and `boosted-trees`. There are four kinds of row: for a test, for a method, for a
//! unit of code in which a fault could be, and for a pair of a unit and a test that may expose such a fault.
//!
//! No feature reads a test's position in the suite, or a ticket in its name, since those would reveal that the test was
//! written for a fix. Stored models depend on the order of the features.

mod class_names;
mod index;
mod method_features;
mod pair_features;
mod project;
mod reach;
mod relations;
mod table;
mod test_features;
mod test_words;
mod units;

pub(super) use index::ProjectIndex;
pub use method_features::{METHOD_FEATURES, MethodRow};
pub use pair_features::{PAIR_FEATURES, UnitTests};
pub use project::ProjectFeatures;
pub use relations::Relations;
pub use table::FeatureTable;
pub use test_features::{TEST_FEATURES, TestRow};
pub use units::{MethodUnits, UNIT_FEATURES, UnitKind};
