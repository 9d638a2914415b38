//! Classes a failure by its message.

mod endpoint;
mod http;
mod hub;
mod local;
mod rules;

use std::collections::HashMap;
use std::sync::{Mutex, OnceLock, PoisonError};

use anyhow::Result;
use clap::Args;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::runners::Detail;
pub use local::Reader;
pub use rules::by_rules;

pub const USUAL_MODEL: &str = "sentence-transformers/all-MiniLM-L6-v2";
const RULES: &str = "rules";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Class {
    Timeout,
    Assertion,
    Environment,
    Contamination,
    Dependency,
}

impl Class {
    pub const ALL: [Self; 5] =
        [Self::Timeout, Self::Assertion, Self::Environment, Self::Contamination, Self::Dependency];

    pub fn name(self) -> &'static str {
        ["timeout", "assertion", "environment", "contamination", "dependency"][self as usize]
    }
}

#[derive(Args, Clone)]
pub struct Choice {
    /// What reads failures: a BERT model on Hugging Face or in a folder, one of --endpoint, or `rules`
    #[arg(long, value_name = "NAME", env = "FIRSTFAIL_MODEL", default_value = USUAL_MODEL)]
    pub model: String,
    /// Send each failure's log to this OpenAI-compatible API, such as http://localhost:11434/v1, with any $FIRSTFAIL_API_KEY
    #[arg(long, value_name = "URL", requires = "model", value_parser = endpoint::address)]
    pub endpoint: Option<String>,
}

/// The model is loaded at the first failure, so a run that passes needs none.
pub struct Classifier {
    choice: Choice,
    reader: OnceLock<Option<Reader>>,
    /// Set once the endpoint has failed.
    is_cut_off: OnceLock<()>,
    known: Mutex<HashMap<String, Class>>,
}

impl Classifier {
    pub fn new(choice: Choice) -> Self {
        Self { choice, reader: OnceLock::new(), is_cut_off: OnceLock::new(), known: Mutex::default() }
    }

    /// For where rules must not stand in.
    pub fn loaded(model: &str) -> Result<Self> {
        let own = Self::new(Choice { model: model.into(), endpoint: None });
        let reader = (model != RULES).then(|| Reader::open(model)).transpose()?;
        Ok(Self { reader: reader.into(), ..own })
    }

    /// With the name of what read it.
    pub fn class(&self, message: &str, log: &str) -> (Class, &str) {
        self.by_model(message, log).map_or_else(|| (by_rules(message), RULES), |class| (class, &self.choice.model))
    }

    fn by_model(&self, message: &str, log: &str) -> Option<Class> {
        let Choice { model, endpoint } = &self.choice;
        let warn = |problem: &anyhow::Error| {
            eprintln!("warning: rules class the failures, with no language model: {problem:#}")
        };
        if let Some(url) = endpoint {
            let answer = self.is_cut_off.get().is_none().then(|| endpoint::ask(url, model, message, log))?;
            return answer.inspect_err(|problem| *self.is_cut_off.get_or_init(|| warn(problem))).ok();
        }
        let open = || (model != RULES).then(|| Reader::open(model).inspect_err(warn).ok()).flatten();
        let reader = self.reader.get_or_init(open).as_ref()?;
        let mut known = self.known.lock().unwrap_or_else(PoisonError::into_inner);
        Some(*known.entry(message.into()).or_insert_with(|| reader.class(message)))
    }
}

/// What stays the same when a test fails the same way: where, and the first words that hold no digit or path.
pub fn signature(detail: &Detail) -> String {
    let of_one = |[message, place]: &[String; 2]| {
        let words = message.split(|c: char| c.is_whitespace() || "'\"()[]{}<>,=".contains(c));
        let words = words.filter(|word| !word.is_empty() && !word.contains(|c: char| c.is_ascii_digit() || c == '/'));
        // A time limit strikes anywhere.
        format!("{} @ {}", words.take(12).join(" "), if by_rules(message) == Class::Timeout { "" } else { place })
    };
    detail.failures.iter().map(of_one).sorted().dedup().join("\n")
}
