//! Which file of `src` uses which, read from the paths in their text.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use walkdir::WalkDir;

use super::{read, repository};

/// The code of each module, by its path from the crate's root, such as `report::charts`.
pub struct Modules(pub BTreeMap<String, String>);

impl Modules {
    /// Without comments and tests.
    pub fn of_src() -> Self {
        let src = repository().join("src");
        let files = WalkDir::new(&src).into_iter().map(|entry| entry.unwrap().into_path());
        let names = files.filter_map(|file| Some(file.strip_prefix(&src).ok()?.to_str()?.strip_suffix(".rs")?.into()));
        let is_module = |name: &String| {
            name.contains('/') && !name.split('/').any(|part| part.ends_with("tests") || part == "templates")
        };
        let module = |name: String| {
            let source = read(&src, &format!("{name}.rs"));
            let before_tests = source.split("#[cfg(test)]\nmod tests {").next().unwrap();
            let code = before_tests.lines().filter(|line| !line.trim_start().starts_with("//")).join("\n");
            (name.trim_end_matches("/mod").replace('/', "::"), code)
        };
        Self(names.filter(is_module).map(module).collect())
    }

    /// The other modules that define what this one names. To re-export something is not to use it.
    pub fn used_by(&self, module: &str) -> BTreeSet<&str> {
        let statements = self.0[module].split_inclusive(';').filter(|statement| !is_reexport(statement));
        let paths = statements.flat_map(paths_in).filter_map(|path| self.absolute(module, &path));
        paths.filter_map(|path| self.definer(&path)).filter(|definer| *definer != module).collect()
    }

    /// `None` for a path into another crate.
    fn absolute(&self, module: &str, path: &str) -> Option<String> {
        match path.split_once("::")? {
            ("crate", rest) => Some(rest.into()),
            ("super", rest) => match module.rsplit_once("::") {
                Some((parent, _)) if rest.starts_with("super::") => self.absolute(parent, rest),
                Some((parent, _)) => Some(format!("{parent}::{rest}")),
                None => Some(rest.into()),
            },
            (child, _) => self.0.contains_key(&format!("{module}::{child}")).then(|| format!("{module}::{path}")),
        }
    }

    fn definer(&self, path: &str) -> Option<&str> {
        let holds_path = |module: &&String| format!("{path}::").starts_with(&format!("{module}::"));
        let module = self.0.keys().rfind(holds_path)?;
        let Some(item) = path[module.len()..].split("::").nth(1) else { return Some(module) };
        let reexports = self.0[module].split_inclusive(';').filter(|statement| is_reexport(statement));
        let origin = reexports.flat_map(paths_in).find(|origin| origin.ends_with(&format!("::{item}")));
        match origin.and_then(|origin| self.absolute(module, &origin)) {
            Some(origin) => self.definer(&origin),
            None => Some(module),
        }
    }
}

fn is_reexport(statement: &str) -> bool {
    statement.lines().any(|line| line.starts_with("pub") && line.split(' ').nth(1) == Some("use"))
}

/// Every path such as `a::b`, with the groups in braces written out.
fn paths_in(code: &str) -> Vec<String> {
    let (mut paths, mut open_groups) = (Vec::new(), Vec::<String>::new());
    for piece in code.split_inclusive(|mark: char| !mark.is_alphanumeric() && !"_:".contains(mark)) {
        let word = piece.trim_end_matches(|mark: char| !mark.is_alphanumeric() && !"_:".contains(mark));
        let path = open_groups.last().cloned().unwrap_or_default() + word;
        if piece.ends_with("::{") {
            open_groups.push(path);
        } else if !word.is_empty() && path.contains("::") {
            paths.push(path.trim_end_matches("::self").into());
        }
        if piece.ends_with('}') {
            open_groups.pop();
        }
    }
    paths
}
