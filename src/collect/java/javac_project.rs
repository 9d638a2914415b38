//! A project that Maven does not build, as in Defects4J: source folders, a classpath, and perhaps compiled classes.

use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use super::build::Build;
use super::javac::{Compilation, copy_resources};
use super::maven::{self, dependency_goal, help_goal};
use super::tools::JavaTools;
use crate::collect::Options;
use crate::collect::bug::{Bug, BugLayout, is_java};
use crate::collect::tree::Tree;
use crate::collect::workspace::Workspace;
use crate::formats::pom::{self, Pom};
use crate::support::files;

/// Where classes lie in our copies.
pub const CLASSES: &str = "target/classes";
const TEST_CLASSES: &str = "target/test-classes";

const USUAL_SOURCES: [&str; 4] = ["src/main/java", "src/java", "source", "src"];
const USUAL_TEST_SOURCES: [&str; 4] = ["src/test/java", "src/test", "tests", "test"];
/// JUnit 3 suites that only gather other classes, and benchmarks; Ant builds pass over both.
const NOT_TESTS: [&str; 6] =
    ["TestAll", "TestAllPackages", "AllTests", "*PackageTests", "*TestSuite", "*PerformanceTest"];

#[derive(Debug)]
pub struct JavacProject {
    name: String,
    sources: PathBuf,
    test_sources: Option<PathBuf>,
    /// `None` leaves the libraries to be found.
    classpath: Option<Vec<PathBuf>>,
    excluded: Vec<String>,
    /// Whether the user's classes are those of the version.
    fixed_compiled: bool,
    pub buggy_compiled: bool,
}

impl JavacProject {
    /// `None` for a Maven project. Puts the user's class folders into the trees.
    pub fn identify(options: &Options, fixed: &mut Tree, bug: Option<&mut Bug>) -> Result<Option<Self>> {
        let (given, root) = (&options.folders, Path::new(&options.source).canonicalize()?);
        let layout = BugLayout::of(&root)?;
        let checkout = if let BugLayout::Defects4j(checkout) = &layout { Some(checkout) } else { None };
        if checkout.is_none() && !given.any() {
            return Ok(None);
        }
        let choose = |flag: &str, named: Option<&PathBuf>, usual: [&str; 4]| {
            let has_code = |folder: &PathBuf| fixed.names().any(|name| name.starts_with(folder) && is_java(name));
            let Some(named) = named else { return Ok(usual.map(PathBuf::from).into_iter().find(has_code)) };
            let folder = within(&root, named).filter(has_code).with_context(|| {
                format!("{} has no Java files in {}; name their folder with {flag}", root.display(), named.display())
            });
            folder.map(Some)
        };
        let sources = choose("--sources", given.sources.as_ref().or(checkout.map(|c| &c.sources)), USUAL_SOURCES)?
            .with_context(|| format!("found no sources in {}; name their folder with --sources", root.display()))?;
        let named_tests = given.test_sources.as_ref().or(checkout.map(|checkout| &checkout.test_sources));
        let test_sources = choose("--test-sources", named_tests, USUAL_TEST_SOURCES)?;
        ensure!(
            test_sources.is_some() || given.test_classes.is_some(),
            "found no tests in {}; name their folder with --test-sources or --test-classes",
            root.display()
        );
        let mut project = Self {
            name: layout.name().unwrap_or_else(|| files::real_name(&root)),
            sources,
            test_sources,
            classpath: given.classpath.as_ref().map(|classpath| libraries(classpath, &root, options)),
            excluded: checkout.map(|checkout| checkout.excluded.clone()).unwrap_or_default(),
            fixed_compiled: false,
            buggy_compiled: false,
        };
        project.mount_classes(options, &root, fixed, bug)?;
        Ok(Some(project))
    }

    fn mount_classes(&mut self, options: &Options, root: &Path, fixed: &mut Tree, bug: Option<&mut Bug>) -> Result<()> {
        let (classes, test_classes) = match (&options.folders.classes, &options.folders.test_classes) {
            (None, None) => (Tree::default(), Tree::default()),
            (Some(classes), Some(tests)) => {
                let (classes, tests) = (root.join(classes), root.join(tests));
                ensure!(classes != tests, "--classes and --test-classes are one folder; compile the tests apart");
                self.fixed_compiled = bug.as_ref().is_none_or(|bug| bug.fixed_folder.is_some());
                (class_folder(&classes)?, class_folder(&tests)?)
            }
            _ => bail!("--classes and --test-classes go together; give both"),
        };
        fixed.mount(CLASSES.as_ref(), classes.clone());
        fixed.mount(TEST_CLASSES.as_ref(), test_classes);
        let Some(bug) = bug else { return Ok(()) };

        let buggy_classes = match (&bug.buggy_folder, &bug.fixed_folder, &options.folders.classes) {
            (Some(_), None, Some(_)) => Some(classes.clone()),
            (Some(folder), _, Some(named)) => {
                within(root, named).and_then(|name| class_folder(&folder.join(name)).ok())
            }
            _ => None,
        };
        self.buggy_compiled = buggy_classes.is_some();
        bug.buggy.mount(CLASSES.as_ref(), buggy_classes.unwrap_or(classes));
        // A version with the other's classes is compiled over them, which keeps whatever the build generated.
        for (tree, compiled) in [(fixed, self.fixed_compiled), (&mut bug.buggy, self.buggy_compiled)] {
            let changed = bug.changed.iter().filter_map(|name| name.strip_prefix(&self.sources).ok());
            for source in changed.filter(|name| !compiled && is_java(name)) {
                let class = Path::new(CLASSES).join(source.with_extension("")).display().to_string();
                tree.remove(|name| {
                    name.to_string_lossy()
                        .strip_prefix(&class)
                        .is_some_and(|rest| rest == ".class" || rest.starts_with('$'))
                });
            }
        }
        Ok(())
    }

    pub fn build(&self, tools: &JavaTools, workspace: &Workspace, tree: &Tree, copy: &Path) -> Result<Build> {
        let (described, mut libraries) = self.read_pom(tools, workspace, tree, copy).unwrap_or_default();
        match &self.classpath {
            Some(given) => libraries = given.clone(),
            None => {
                let jars = tree.names().filter(|name| name.extension().is_some_and(|extension| extension == "jar"));
                libraries.extend(jars.filter(|jar| jar.iter().any(|part| part == "lib")).map(|jar| copy.join(jar)));
            }
        }
        // Defects4J adds JUnit 4 to every project, and so do we.
        libraries.extend(maven::classpath(tools, &workspace.path("junit"), &[maven::JUNIT_4.into()])?);
        let text = |path: &Path| copy.join(path).display().to_string();
        let pom = Pom {
            artifact: if described.artifact.is_empty() { self.name.clone() } else { described.artifact },
            group: described.group,
            version: described.version,
            licence: described.licence,
            encoding: Some(self.encoding(tree)?.into()),
            sources: text(&self.sources),
            test_sources: self.test_sources.as_deref().map(text),
            classes: text(CLASSES.as_ref()),
            test_classes: text(TEST_CLASSES.as_ref()),
            test_excludes: NOT_TESTS.map(String::from).into_iter().chain(self.excluded.clone()).collect(),
            ..Pom::default()
        };
        let mut build = Build { folder: copy.into(), pom, libraries, uncompiled: Vec::new() };
        if !self.fixed_compiled {
            build.pom.java = self.compile_program(tools, &build, copy)?;
            self.compile_tests(tools, &mut build)?;
        }
        Ok(build)
    }

    /// Compiles the program of either version, which lies in `copy`, and returns its language level.
    pub fn compile_program(&self, tools: &JavaTools, build: &Build, copy: &Path) -> Result<Option<u32>> {
        let out = copy.join(CLASSES);
        let mut code = sources_with_resources_copied(&copy.join(&self.sources), &out)?;
        let inner_tests = self.test_sources.as_ref().filter(|tests| tests.starts_with(&self.sources));
        code.retain(|file| inner_tests.is_none_or(|tests| !file.starts_with(copy.join(tests))));
        let classpath = [std::slice::from_ref(&out), &build.libraries].concat();
        Compilation { tools, code, classpath, out: &out }.compile_at_any_level(&build.encoding()).context(
            "cannot compile the program; give its libraries with --classpath, its own build's output with --classes, or an older JDK with --build-jdk",
        )
    }

    fn compile_tests(&self, tools: &JavaTools, build: &mut Build) -> Result<()> {
        let Some(sources) = &build.pom.test_sources else { return Ok(()) };
        let out = PathBuf::from(&build.pom.test_classes);
        let compilation = Compilation {
            tools,
            code: sources_with_resources_copied(sources.as_ref(), &out)?,
            classpath: build.classpath_of_tests(),
            out: &out,
        };
        if compilation.compile_at_any_level(&build.encoding()).is_err() {
            let dropped = compilation.compile_dropping_errors(&build.language_options());
            let dropped = dropped.context("cannot compile the tests; give their libraries with --classpath")?;
            build.uncompiled = dropped.iter().map(|file| files::real_name(file)).collect();
            let names = build.uncompiled.join(", ");
            eprintln!(
                "warning: left out, since they do not compile: {names}; give any missing library with --classpath"
            );
        }
        Ok(())
    }

    /// Most Ant projects keep a POM too, which names them and their libraries.
    fn read_pom(
        &self,
        tools: &JavaTools,
        workspace: &Workspace,
        tree: &Tree,
        copy: &Path,
    ) -> Option<(Pom, Vec<PathBuf>)> {
        let folder = copy.join(self.sources.ancestors().find(|folder| tree.has(&folder.join("pom.xml")))?);
        let (describe, resolve) = (help_goal("effective-pom"), dependency_goal("build-classpath"));
        let mut goals = vec!["--non-recursive", &describe, "-Doutput=firstfail-pom.xml"];
        if self.classpath.is_none() {
            goals.extend([&resolve, "-Dmdep.outputFile=firstfail-classpath.txt"]);
        }
        let log = workspace.path("build.log");
        if tools.maven(&folder, &goals, &log).is_err() && self.classpath.is_none() {
            eprintln!(
                "warning: Maven cannot find the POM's libraries (see {}); give them with --classpath",
                log.display()
            );
        }
        let libraries = maven::read_classpath(&folder.join("firstfail-classpath.txt")).unwrap_or_default();
        Some((pom::read(&folder.join("firstfail-pom.xml")).ok()?, libraries))
    }

    fn encoding(&self, tree: &Tree) -> Result<&'static str> {
        let ours =
            |name: &Path| [&self.sources].into_iter().chain(&self.test_sources).any(|root| name.starts_with(root));
        for name in tree.names().filter(|name| is_java(name) && ours(name)) {
            if str::from_utf8(&tree.read(name)?).is_err() {
                return Ok("ISO-8859-1");
            }
        }
        Ok("UTF-8")
    }
}

/// The code in a source folder. Its resources, and those of a `resources` folder beside it, go to `out`.
fn sources_with_resources_copied(sources: &Path, out: &Path) -> Result<Vec<PathBuf>> {
    let resources = sources.with_file_name("resources");
    if sources.ends_with("java") && resources.is_dir() {
        Tree::scan(&resources, &[])?.add_to(out)?;
    }
    copy_resources(sources, &[out])
}

/// A folder as a path from the root, if it lies below it.
fn within(root: &Path, folder: &Path) -> Option<PathBuf> {
    let whole = root.join(folder).canonicalize().unwrap_or_else(|_| root.join(folder));
    let name = whole.strip_prefix(root).ok()?;
    name.components().all(|part| matches!(part, Component::Normal(_))).then(|| name.into())
}

fn class_folder(folder: &Path) -> Result<Tree> {
    let has_classes = |tree: &Tree| tree.names().any(|name| name.extension().is_some_and(|kind| kind == "class"));
    let found = Tree::scan(folder, &[]).ok().filter(has_classes);
    found.with_context(|| {
        format!("{} holds no classes; build the project first, as with `defects4j compile`", folder.display())
    })
}

/// A test classpath also names the project's own classes, which must come from our copies instead.
fn libraries(classpath: &str, root: &Path, options: &Options) -> Vec<PathBuf> {
    let class_folders = [&options.folders.classes, &options.folders.test_classes].into_iter().flatten();
    let class_folders: Vec<PathBuf> =
        class_folders.filter_map(|folder| root.join(folder).canonicalize().ok()).collect();
    let entries = std::env::split_paths(classpath.trim()).filter(|entry| !entry.as_os_str().is_empty());
    let existing = entries.filter_map(|entry| {
        let found = root.join(&entry).canonicalize();
        found.inspect_err(|_| eprintln!("warning: {} of the classpath does not exist", entry.display())).ok()
    });
    existing.filter(|entry| !class_folders.contains(entry)).collect()
}
