//! The two files that `defects4j checkout` leaves in a tree.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use crate::support::files;

const PROPERTIES: &str = "defects4j.build.properties";
pub const CONFIG: &str = ".defects4j.config";

#[derive(Debug, PartialEq)]
pub struct Checkout {
    pub project: String,
    pub bug: String,
    /// Whether the tree is the fixed version; unknown where hidden files were not copied.
    pub fixed: Option<bool>,
    pub sources: PathBuf,
    pub test_sources: PathBuf,
    /// Patterns of test classes that Defects4J does not run.
    pub excluded: Vec<String>,
    /// `class::method`, or a class alone. These derive from the fault.
    pub triggers: Vec<String>,
}

pub fn is_checkout(tree: &Path) -> bool {
    [PROPERTIES, CONFIG].iter().any(|name| tree.join(name).is_file())
}

pub fn read(tree: &Path) -> Result<Checkout> {
    let (path, config) = (tree.join(PROPERTIES), tree.join(CONFIG));
    let values = properties(&path)?;
    let required = |key: &str| {
        let value = values.get(key).filter(|value| !value.is_empty()).cloned();
        value.with_context(|| format!("{} has no `{key}`; run `defects4j checkout` again", path.display()))
    };
    let list = |key: &str| {
        let items = values.get(key).into_iter().flat_map(|value| value.split([',', ';']));
        items.map(str::trim).filter(|item| !item.is_empty()).map(String::from).collect()
    };
    let version = if config.is_file() { properties(&config)?.remove("vid") } else { None };
    let fixed = match version {
        Some(version) if version.ends_with(['b', 'f']) => Some(version.ends_with('f')),
        Some(version) => {
            bail!(
                "{}: `vid={version}` is no version such as 1b or 1f; run `defects4j checkout` again",
                config.display()
            )
        }
        None => None,
    };
    Ok(Checkout {
        project: required("d4j.project.id")?,
        bug: required("d4j.bug.id")?,
        fixed,
        sources: required("d4j.dir.src.classes")?.into(),
        test_sources: required("d4j.dir.src.tests")?.into(),
        excluded: list("d4j.tests.exclude"),
        triggers: list("d4j.tests.trigger"),
    })
}

fn properties(path: &Path) -> Result<HashMap<String, String>> {
    let text = files::read_text(path)?;
    let pairs = text.lines().filter(|line| !line.starts_with('#')).filter_map(|line| line.split_once('='));
    Ok(pairs.map(|(key, value)| (key.trim().into(), value.trim().into())).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_the_version_and_names_a_missing_key() {
        let tree = tempfile::tempdir().unwrap();
        let head = "#File\r\nd4j.bug.id=7\r\nd4j.project.id=Cli\r\nd4j.dir.src.classes=src/java\r\n";
        files::write(&tree.path().join(PROPERTIES), head).unwrap();
        assert!(read(tree.path()).unwrap_err().to_string().contains("has no `d4j.dir.src.tests`"));

        let rest = "d4j.dir.src.tests=src/test\nd4j.tests.trigger=p.A::b,p.C\n";
        files::write(&tree.path().join(PROPERTIES), format!("{head}{rest}")).unwrap();
        files::write(&tree.path().join(CONFIG), "pid=Cli\nvid=7b\n").unwrap();
        let checkout = read(tree.path()).unwrap();
        assert_eq!((checkout.bug.as_str(), checkout.fixed), ("7", Some(false)));
        assert_eq!(checkout.triggers, ["p.A::b", "p.C"]);
    }
}
