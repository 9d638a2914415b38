//! One reader per outside format.

pub mod pit;
pub mod pom;
pub mod tokens;
