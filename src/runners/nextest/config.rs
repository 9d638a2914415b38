//! What the user's command and the project's own configuration tell nextest.

use std::path::{Path, PathBuf};

use crate::runners::launch::Launch;
use crate::support::files;

pub struct ProjectConfig {
    workspace: PathBuf,
    config: toml::Table,
}

/// The value of an option, given as `--flag value` or as `--flag=value`.
pub fn option(launch: &Launch, flag: &str) -> Option<String> {
    let mut words = launch.arguments.iter().filter_map(|word| word.to_str());
    let rest =
        words.find_map(|word| word.strip_prefix(flag).filter(|rest| rest.is_empty() || rest.starts_with('=')))?;
    rest.strip_prefix('=').or_else(|| words.next()).map(String::from)
}

impl ProjectConfig {
    /// The configuration in each folder that may be the workspace, from the innermost outwards.
    pub fn candidates(launch: &Launch) -> Vec<Self> {
        let manifest = option(launch, "--manifest-path").map(|path| files::folder_of(path.as_ref()).to_owned());
        let start = option(launch, "--workspace-remap").map(PathBuf::from).or(manifest).unwrap_or(".".into());
        let project = |workspace: &Path| {
            let path = option(launch, "--config-file").map_or(workspace.join(".config/nextest.toml"), PathBuf::from);
            let config = files::read_text(&path).ok().and_then(|text| text.parse().ok()).unwrap_or_default();
            Self { workspace: workspace.into(), config }
        };
        let start = start.canonicalize().unwrap_or(start);
        start.ancestors().filter(|folder| folder.join("Cargo.toml").exists()).map(project).collect()
    }

    /// The value under this path of keys, in each profile that has one.
    pub fn settings<'a>(&'a self, keys: &'a [&str]) -> impl Iterator<Item = &'a str> {
        let profiles =
            self.config.get("profile").and_then(toml::Value::as_table).into_iter().flat_map(toml::Table::values);
        profiles.filter_map(|profile| keys.iter().try_fold(profile, |table, key| table.get(key))?.as_str())
    }

    /// Where the JUnit report may be. Its configured path is relative to the folder of the profile that runs.
    pub fn report_paths(&self) -> Vec<PathBuf> {
        let store = self.config.get("store").and_then(|store| store.get("dir")?.as_str()).unwrap_or("target/nextest");
        let profiles = files::entries(&self.workspace.join(store)).unwrap_or_default();
        self.settings(&["junit", "path"])
            .flat_map(|path| profiles.iter().map(move |profile| profile.join(path)))
            .collect()
    }
}
