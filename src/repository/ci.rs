//! Where the user, or the CI service, says that the change starts.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::support::files;

/// What CI services call a pull request's base: GitHub, GitLab, Bitbucket, Azure, Jenkins and Buildkite.
const PULL_REQUEST_VARIABLES: [&str; 6] = [
    "GITHUB_BASE_REF",
    "CI_MERGE_REQUEST_DIFF_BASE_SHA",
    "BITBUCKET_PR_DESTINATION_BRANCH",
    "SYSTEM_PULLREQUEST_TARGETBRANCH",
    "CHANGE_TARGET",
    "BUILDKITE_PULL_REQUEST_BASE_BRANCH",
];

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum NamedBase {
    #[default]
    None,
    /// Given by `--base`, or the base of a pull request.
    Ref(String),
    Push {
        /// The branch's commit before the push. A new branch has none.
        before: Option<String>,
        default_branch: Option<String>,
    },
}

impl NamedBase {
    /// The base that was given, or else that of the pull request or push under test.
    pub fn new(given: Option<&str>) -> Self {
        given.map_or_else(|| Self::from_environment(|name| std::env::var(name).ok()), |name| Self::Ref(name.into()))
    }

    pub(super) fn from_environment(variable: impl Fn(&str) -> Option<String>) -> Self {
        let variable = |name: &str| variable(name).filter(|value| !value.is_empty());
        let event = variable("GITHUB_EVENT_PATH").and_then(|path| files::read(path.as_ref()).ok());
        let event: Value = event.and_then(|bytes| serde_json::from_slice(&bytes).ok()).unwrap_or_default();
        let event_field = |pointer: &str| event.pointer(pointer).and_then(Value::as_str).map(String::from);
        let pull_request_base = PULL_REQUEST_VARIABLES.into_iter().find_map(variable);
        if let Some(base) = pull_request_base.or_else(|| event_field("/merge_group/base_sha")) {
            return Self::Ref(base.trim_start_matches("refs/heads/").into());
        }
        match event_field("/before").or_else(|| variable("CI_COMMIT_BEFORE_SHA")) {
            Some(before) => Self::Push {
                before: Some(before).filter(|commit| commit.contains(|digit| digit != '0')),
                default_branch: event_field("/repository/default_branch").or_else(|| variable("CI_DEFAULT_BRANCH")),
            },
            None => Self::None,
        }
    }
}
