//! The dependence graph and the tests' static facts, read from bytecode.

use std::collections::HashMap;

use anyhow::{Context, Result, ensure};
use globset::{GlobBuilder, GlobSet, GlobSetBuilder};

use super::project::Project;
use super::tsv;
use crate::collect::control_dependence;
use crate::collect::logged;
use crate::subject::{Edge, Method, Node, NodeIndex, NodeKind, Program, parse_kind};

const SUREFIRE_DEFAULTS: [&str; 4] = ["**/Test*.java", "**/*Test.java", "**/*Tests.java", "**/*TestCase.java"];

pub struct Bytecode {
    pub program: Program,
    pub test_classes: Vec<String>,
    /// By test class and method name.
    pub test_code: HashMap<(String, String), TestCode>,
}

#[derive(Clone, Default)]
pub struct TestCode {
    pub identifiers: String,
    /// The entries of the methods that it calls.
    pub calls: Vec<NodeIndex>,
}

pub fn analyse(project: &Project) -> Result<Bytecode> {
    let (pom, folder) = (&project.build.pom, project.workspace.path("graph"));
    for (classes, what) in [(&pom.classes, "classes"), (&pom.test_classes, "tests")] {
        ensure!(std::path::Path::new(classes).is_dir(), "{} has no {what} to measure", pom.artifact);
    }
    project.workspace.stage("graph", || {
        let mut command = project.helper(&[], "firstfail.graph.GraphMain")?;
        command.args([&pom.classes, &pom.test_classes]).arg(&folder);
        logged::run(command, &folder.join("graph.log"))
    })?;

    let mut program = Program::default();
    for row in tsv::read(&folder.join("nodes.tsv"))? {
        let kind = parse_kind(row.text(0))?;
        if kind == NodeKind::Method {
            program.methods.push(Method {
                class: row.text(2).into(),
                signature: row.text(3).into(),
                file: row.text(4).into(),
                class_statements: None,
            });
        }
        program.nodes.push(Node { method: program.methods.len() as u32 - 1, kind, line: row.number(1)? });
    }
    ensure!(
        project.options.folders.classes.is_none() || program.nodes.iter().any(|node| node.line > 0),
        "the classes in --classes have no line numbers; compile them with `javac -g`, or `debug=\"true\"` in Ant"
    );
    for row in tsv::read(&folder.join("edges.tsv"))? {
        program.edges.push(Edge {
            kind: parse_kind(row.text(0))?,
            from: row.number(1)?,
            to: row.number(2)?,
            variables: row.number(3)?,
        });
    }
    program.edges.extend(control_dependence::edges(&program, &[]));
    program.edges.sort();

    let mut test_code = HashMap::new();
    for row in tsv::read(&folder.join("test-code.tsv"))? {
        let code = TestCode { identifiers: row.text(2).into(), calls: row.numbers(3)? };
        test_code.insert((row.text(0).into(), row.text(1).into()), code);
    }
    let defaults = SUREFIRE_DEFAULTS.map(String::from);
    let includes = patterns(if pom.test_includes.is_empty() { &defaults } else { &pom.test_includes })?;
    let excludes = patterns(&[&pom.test_excludes[..], &project.options.exclude].concat())?;
    let mut test_classes: Vec<String> =
        tsv::read(&folder.join("test-classes.tsv"))?.iter().map(|row| row.text(0).into()).collect();
    test_classes
        .retain(|class| includes.is_match(class.replace('.', "/")) && !excludes.is_match(class.replace('.', "/")));
    Ok(Bytecode { program, test_classes, test_code })
}

/// Surefire's patterns, which name a class by its path, its full name or its simple name.
fn patterns(texts: &[String]) -> Result<GlobSet> {
    let mut set = GlobSetBuilder::new();
    for text in texts.iter().flat_map(|text| text.split(',')) {
        let path = text.trim().trim_end_matches(".java").trim_end_matches(".class").replace('.', "/");
        let glob = GlobBuilder::new(&format!("**/{}", path.trim_start_matches("**/"))).literal_separator(true).build();
        set.add(glob.with_context(|| format!("`{text}` is not a pattern such as **/*PerfTest.java"))?);
    }
    Ok(set.build()?)
}
