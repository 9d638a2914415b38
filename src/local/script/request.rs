//! The user's options, as they are handed to each firstfail that a script starts.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use crate::local::healing;
use crate::local::options::Options;
use crate::support::files;

const FILE: &str = "request.json";

/// A script may change its folder and drop variables, so the options in here depend on neither.
#[derive(Serialize, Deserialize)]
pub enum Request {
    Test { options: Options, started: SystemTime },
    Heal(healing::Options),
}

fn absolute(path: &Option<PathBuf>) -> Result<Option<PathBuf>> {
    Ok(path.as_ref().map(std::path::absolute).transpose()?)
}

impl Request {
    pub fn of_test(options: &Options) -> Result<Self> {
        let (state, subject) = (options.state.resolved(&options.base)?, absolute(&options.subject)?);
        Ok(Self::Test { options: Options { state, subject, ..options.clone() }, started: SystemTime::now() })
    }

    pub fn of_heal(options: &healing::Options) -> Result<Self> {
        let (state, report, junit) =
            (options.state.resolved(&options.base)?, absolute(&options.report)?, absolute(&options.junit)?);
        Ok(Self::Heal(healing::Options { state, report, junit, ..options.clone() }))
    }

    pub(super) fn ignored_without_runner(&self) -> &'static str {
        match self {
            Self::Test { options, .. } if !options.has_limit() => "in their own order",
            Self::Test { .. } => "in their own order, and all of them",
            Self::Heal(_) => "without healing",
        }
    }

    pub(super) fn write(&self, folder: &Path) -> Result<()> {
        files::write_json(&folder.join(FILE), self)
    }

    pub(super) fn read(folder: &Path) -> Result<Self> {
        let text = files::read(&folder.join(FILE)).context("the firstfail that started this script has ended")?;
        Ok(serde_json::from_slice(&text)?)
    }
}
