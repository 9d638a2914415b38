//! Prioritizers that are programs of their own. `docs/messages.md` has what passes between us.

mod footprint;
pub mod messages;
mod process;
mod program;
mod reads;
pub mod scaffold;
pub mod serve;
mod session;
mod tables;

use std::fmt;

use anyhow::Result;
use serde::{Deserialize, Serialize};

pub use footprint::Footprint;
pub use program::{Launch, ModelFiles, Program};
pub use reads::Inputs;
pub use session::{Brief, Session};

pub type Parameters = std::collections::BTreeMap<String, toml::Value>;

/// The entrant's fault, which fails its rows. Any other error is ours or the machine's, and stops the run.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Failure(pub String);

impl Failure {
    pub fn apart<T>(result: Result<T>) -> Result<Result<T, Self>> {
        match result {
            Ok(value) => Ok(Ok(value)),
            Err(problem) => problem.downcast().map(Err),
        }
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Failure {}
