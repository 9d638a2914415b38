//! The git history of each buggy version of Defects4J. It ends at the parent of the commit that fixed the bug.

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Context, Result};
use itertools::Itertools;

use super::conversion::Conversion;
use crate::collect::GitHistory;
use crate::formats::reading::CsvReader;
use crate::snapshot::{FileLogs, GitObjects};
use crate::subject::{Subject, families};
use crate::support::files;

/// It holds a folder for each project, with Defects4J's own lists of bugs.
const LISTS_FOLDER: &str = "bugs";
const LISTS: [&str; 2] = ["active-bugs.csv", "deprecated-bugs.csv"];

pub struct ProjectHistory {
    logs: FileLogs,
    /// By bug: the parent of its fix, where the clone has it.
    last_commits: HashMap<String, String>,
}

impl ProjectHistory {
    /// `None` for a project that has no git repository, or whose lists or clone are not at hand.
    pub fn open(conversion: &Conversion, project: &str) -> Result<Option<Self>> {
        let (family, folder) = (families::of_defects4j(project), conversion.root.join(LISTS_FOLDER).join(project));
        if !conversion.dataset.projects.contains_key(&family) {
            return Ok(None);
        }
        let warn = |remedy: String| eprintln!("warning: the subjects of {project} have no git history; {remedy}");
        let fixes = read_fixes(&folder)?;
        if fixes.is_empty() {
            warn(format!("put Defects4J's {} in {}", LISTS.join(" and "), folder.display()));
            return Ok(None);
        }
        let Some(clone) = conversion.clone_of(&family)? else {
            warn(format!("name a folder that holds a clone of {family} with --clones"));
            return Ok(None);
        };
        let objects = GitObjects::open(&clone)?;
        let parents = fixes.iter().map(|(_, fix)| format!("{fix}~1")).collect_vec();
        let parents = objects.resolve(&parents.iter().map(String::as_str).collect_vec())?;
        let last_commits = fixes.into_iter().zip(parents).filter_map(|((bug, _), parent)| Some((bug, parent?)));
        Ok(Some(Self { last_commits: last_commits.collect(), logs: FileLogs::new(objects) }))
    }

    pub fn add_to(&self, subject: &mut Subject, bug: &str) -> Result<()> {
        let name = &subject.manifest.name;
        let (Some(last_commit), Some(program)) = (self.last_commits.get(bug), &subject.program) else {
            eprintln!("warning: {name} has no git history, because the lists or the clone lack its fix");
            return Ok(());
        };
        let history = GitHistory::up_to(&self.logs, last_commit.clone(), program, Path::new(""));
        history.with_context(|| format!("cannot read the history of {name}; give a whole clone"))?.store_in(subject);
        Ok(())
    }
}

/// Each bug with the commit that fixed it.
fn read_fixes(folder: &Path) -> Result<Vec<(String, String)>> {
    let mut fixes = Vec::new();
    for path in LISTS.iter().filter_map(|name| files::find(folder, name)) {
        let (mut csv, [bug, fix]) = CsvReader::open(&path, ["bug.id", "revision.id.fixed"])?;
        while csv.advance()? {
            fixes.push((csv.word(bug)?.into(), csv.word(fix)?.into()));
        }
    }
    Ok(fixes)
}

#[cfg(test)]
mod tests {
    use super::super::Catalogue;
    use super::*;
    use crate::snapshot::fixtures::GitProject;
    use crate::subject::store;
    use crate::support::scratch::Scratch;

    #[test]
    #[ignore = "needs git"]
    fn neither_a_fix_nor_a_later_commit_counts_as_churn() {
        let (project, clones, copy, out) = (GitProject::new(), Scratch::new(), Scratch::new(), Scratch::new());
        project.commit_on(0, "Start", &[("src/p/A.java", "1"), ("src/p/B.java", "one")]);
        project.commit_on(1, "Extend", &[("src/p/B.java", "two")]);
        let parent = project.commit_on(3, "Extend", &[("src/p/B.java", "three")]);
        let fix = project.commit_on(9, "Fix", &[("src/p/A.java", "2"), ("src/p/New.java", "new")]);
        let later_fix = project.commit_on(10, "Fix", &[("src/p/New.java", "newer")]);
        project.git(&["clone", "--quiet", "--bare", ".", clones.path().join("commons-lang").to_str().unwrap()]);
        let methods = "p.A#f\np.B$C#f\np.New#f\n";
        for bug in 1..=3 {
            let files = [("FailedTests", "p.T#a\n"), ("tests", "p.T#a\n"), ("methods", methods), ("coverage", "0\n")];
            files.into_iter().for_each(|(name, text)| drop(copy.write(&format!("Lang/{bug}/{name}.txt"), text)));
        }
        // The column of the buggy revision is not trusted to lie before the fix.
        let (header, unknown) = ("bug.id,revision.id.buggy,revision.id.fixed", "0".repeat(40));
        copy.write("bugs/Lang/active-bugs.csv", format!("{header}\n1,{fix},{later_fix}\n3,{parent},{unknown}\n"));
        copy.write("bugs/Lang/deprecated-bugs.csv", format!("{header}\n2,{later_fix},{fix}\n"));
        let catalogue = Catalogue::built_in().unwrap();
        catalogue.import("defects4j-coverage", Some(copy.path()), Some(clones.path()), out.path()).unwrap();
        let history = |name: &str| {
            let subject = store::load(&out.path().join(name)).unwrap();
            let changes = subject.past_changes.iter().map(|own| format!("{} {}", own.file, own.age_seconds / 86_400));
            (changes.collect_vec().join(", "), subject.manifest.past_changes_until)
        };
        assert_eq!(history("Lang-2"), ("p/B.java 0, p/B.java 2".into(), Some(parent)));
        assert_eq!(history("Lang-1"), ("p/A.java 0, p/B.java 6, p/B.java 8".into(), Some(fix)));
        assert_eq!(history("Lang-3"), (String::new(), None));
    }
}
