//! Classifies a failure by its message, with a language model or with fixed rules.

mod class;
mod endpoint;
mod hub;
mod local_model;
mod rules;
mod signature;

use std::collections::HashMap;
use std::sync::{Mutex, OnceLock, PoisonError};

use anyhow::Result;
use clap::Args;

pub use class::FailureClass;
pub use local_model::LocalModel;
pub use rules::classify_by_rules;
pub use signature::signature;

pub const DEFAULT_MODEL: &str = "sentence-transformers/all-MiniLM-L6-v2";
const RULES: &str = "rules";

#[derive(Args, Clone, serde::Serialize, serde::Deserialize)]
pub struct ClassifierOptions {
    /// What classifies failures: a BERT model on Hugging Face or in a folder, a model of --endpoint, or `rules`
    #[arg(long, value_name = "NAME", env = "FIRSTFAIL_MODEL", default_value = DEFAULT_MODEL)]
    pub model: String,
    /// Send each failure's log to this OpenAI-compatible API, such as http://localhost:11434/v1, with any $FIRSTFAIL_API_KEY
    #[arg(long, value_name = "URL", requires = "model", value_parser = endpoint::parse_url)]
    pub endpoint: Option<String>,
}

/// The model is loaded at the first failure, so a run that passes needs none.
pub struct Classifier {
    options: ClassifierOptions,
    local_model: OnceLock<Option<LocalModel>>,
    /// Set once the endpoint has failed, after which it is not asked again.
    endpoint_failed: OnceLock<()>,
    /// The local model's answer to each message.
    cache: Mutex<HashMap<String, FailureClass>>,
}

impl Classifier {
    pub fn new(options: ClassifierOptions) -> Self {
        Self { options, local_model: OnceLock::new(), endpoint_failed: OnceLock::new(), cache: Mutex::default() }
    }

    /// Loads the model now, and fails if it cannot. A study must not fall back to the rules.
    pub fn loaded(model: &str) -> Result<Self> {
        let local_model = (model != RULES).then(|| LocalModel::open(model)).transpose()?;
        let options = ClassifierOptions { model: model.into(), endpoint: None };
        Ok(Self { local_model: local_model.into(), ..Self::new(options) })
    }

    /// The class, and the name of the model that chose it or `rules`.
    pub fn classify(&self, message: &str, log: &str) -> (FailureClass, &str) {
        match self.classify_by_model(message, log) {
            Some(class) => (class, &self.options.model),
            None => (classify_by_rules(message), RULES),
        }
    }

    fn classify_by_model(&self, message: &str, log: &str) -> Option<FailureClass> {
        let ClassifierOptions { model, endpoint } = &self.options;
        let warn = |problem: &anyhow::Error| {
            eprintln!("warning: the failures are classified by rules, with no language model: {problem:#}")
        };
        if let Some(url) = endpoint {
            let answer = self.endpoint_failed.get().is_none().then(|| endpoint::classify(url, model, message, log))?;
            return answer.inspect_err(|problem| *self.endpoint_failed.get_or_init(|| warn(problem))).ok();
        }
        let open = || (model != RULES).then(|| LocalModel::open(model).inspect_err(warn).ok()).flatten();
        let local_model = self.local_model.get_or_init(open).as_ref()?;
        let mut cache = self.cache.lock().unwrap_or_else(PoisonError::into_inner);
        Some(*cache.entry(message.into()).or_insert_with(|| local_model.classify(message)))
    }
}
