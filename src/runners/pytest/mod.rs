//! pytest takes a plug-in from its command line.

use std::env;
use std::ffi::OsString;
use std::process::{Command, ExitStatus};

use anyhow::{Result, ensure};
use itertools::Itertools;

use super::events::{Events, TestDetail};
use super::launch::{Instructions, Launch};
use super::runner::{FirstRun, ReportEntry, Runner, SourceFile};
use crate::formats::definitions::Definition;
use crate::formats::test_id;
use crate::support::files;

const PLUGIN_FILES: [(&str, &str); 11] = [
    ("firstfail_pytest.py", include_str!("firstfail_pytest.py")),
    ("firstfail_folder.py", include_str!("firstfail_folder.py")),
    ("firstfail_order.py", include_str!("firstfail_order.py")),
    ("firstfail_selection.py", include_str!("firstfail_selection.py")),
    ("firstfail_coverage.py", include_str!("firstfail_coverage.py")),
    ("firstfail_calls.py", include_str!("firstfail_calls.py")),
    ("firstfail_hooks.py", include_str!("firstfail_hooks.py")),
    ("firstfail_heal.py", include_str!("firstfail_heal.py")),
    ("firstfail_reruns.py", include_str!("firstfail_reruns.py")),
    ("firstfail_forks.py", include_str!("firstfail_forks.py")),
    ("firstfail_state.py", include_str!("firstfail_state.py")),
];
pub(super) const SITE_CUSTOMIZE: &str = include_str!("sitecustomize.py");
const EXIT_INTERRUPTED: i32 = 2;

pub struct Pytest;

impl Runner for Pytest {
    fn name(&self) -> &'static str {
        "pytest"
    }

    fn programs(&self) -> &'static [&'static str] {
        &["pytest", "py.test", "pytest-3", "-mpytest"]
    }

    fn may_hold_tests(&self, source_path: &str) -> bool {
        source_path.ends_with(".py") && source_path.contains("test")
    }

    fn test_id(&self, file: &SourceFile, definition: &Definition, names: &[&str]) -> Option<String> {
        (definition.is_function && definition.name.starts_with("test"))
            .then(|| format!("{}::{}", file.path, names.join("::")))
    }

    fn command(&self, launch: &Launch, instructions: &Instructions) -> Result<Command> {
        check_python_path(&launch.launcher)?;
        let folder = launch.path("plugin");
        PLUGIN_FILES.iter().try_for_each(|(name, text)| files::write(&folder.join(name), text))?;
        launch.write_lines("order.txt", if instructions.is_selection { &[] } else { instructions.order })?;
        launch.write_lines(
            "precedences.txt",
            instructions.precedences.iter().map(|(first, second)| format!("{first}\t{second}")),
        )?;
        launch.write_lines("first-run-ids.txt", instructions.first_run_ids)?;
        let mut plugins = vec!["-p", "firstfail_pytest"];
        if instructions.is_for_healing {
            plugins.extend(["-p", "firstfail_heal"]);
        }
        let arguments = plugins.into_iter().map(OsString::from).chain(launch.arguments.iter().cloned());
        let mut command = launch.command_with(arguments);
        let users_paths = env::var_os("PYTHONPATH").filter(|paths| !paths.is_empty());
        let paths = env::join_paths(users_paths.iter().flat_map(env::split_paths).chain([folder]))?;
        command.env("PYTHONPATH", paths).env("FIRSTFAIL_ROOT", &launch.root);
        if instructions.is_attempt {
            command.env("COVERAGE_FILE", launch.path("coverage"));
        }
        Ok(command)
    }

    /// The names in the report start from pytest's root folder.
    fn report_entry(&self, events: &Events, id: &str) -> Option<ReportEntry> {
        let (file, root) = (events.report_file.as_ref()?, &events.root_folder);
        let function = test_id::without_parameters(id);
        let (class, name) = function.rsplit_once("::").unwrap_or(("", function));
        let class = class.strip_prefix(&format!("{root}/")).unwrap_or(class);
        let (module, classes) = class.split_at(test_id::file(class).len());
        let class = module.trim_end_matches(".py").replace('/', ".") + &classes.replace("::", ".");
        Some(ReportEntry { file: file.clone(), class, name: format!("{name}{}", &id[function.len()..]) })
    }

    fn measures_coverage(&self) -> bool {
        true
    }

    fn plans_cases(&self) -> bool {
        true
    }

    fn is_exit_after_stop(&self, status: ExitStatus) -> bool {
        status.code() == Some(EXIT_INTERRUPTED)
    }

    fn can_serve_reruns(&self) -> bool {
        true
    }

    fn check_healable(&self, launcher: &[OsString], _arguments: &[OsString]) -> Result<()> {
        check_python_path(launcher)
    }

    fn has_time_limit(&self, failure: &TestDetail) -> bool {
        failure.used.iter().any(|name| name == "limit:time")
    }

    fn reproduction_arguments(&self, first_run: &FirstRun, tests: &[&str]) -> Vec<Vec<OsString>> {
        let relative_id = |id: &&str| {
            let (file, rest) = id.split_at(id.find("::").unwrap_or(id.len()));
            let path = pathdiff::diff_paths(first_run.root.join(file), first_run.working_folder).unwrap_or(file.into());
            format!("{}{rest}", path.display())
        };
        let unshuffled = ["-p", "no:randomly"].into_iter().filter(|_| first_run.events.is_shuffled && tests.len() > 1);
        let bare = unshuffled.map(String::from).chain(tests.iter().map(relative_id)).map(OsString::from).collect_vec();
        let is_option = |word: &&OsString| first_run.events.options.iter().any(|option| *word == option.as_str());
        let options = first_run.arguments.iter().filter(is_option);
        vec![bare.clone(), options.cloned().chain(bare).collect()]
    }
}

fn check_python_path(launcher: &[OsString]) -> Result<()> {
    let mut before = launcher.iter().filter_map(|word| word.to_str());
    ensure!(
        !before.any(|word| ["-I", "-Im", "-E", "-Em", "-i", "--ignore-environment"].contains(&word)
            || word.starts_with("PYTHONPATH=")),
        "the command resets PYTHONPATH, by which pytest finds the plug-in; set that variable before `firstfail`, and drop -I or -E"
    );
    Ok(())
}
