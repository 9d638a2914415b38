//! The facts that measuring needs from Maven's effective POM.

use std::path::Path;

use anyhow::{Context, Result};
use roxmltree::{Document, Node};
use serde::{Deserialize, Serialize};

use crate::support::files;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Pom {
    pub group: String,
    pub artifact: String,
    pub version: String,
    pub packaging: Option<String>,
    pub licence: Option<String>,
    pub encoding: Option<String>,
    /// The language level; 8 for anything older, which current compilers refuse.
    pub java: Option<u32>,
    pub sources: String,
    pub test_sources: Option<String>,
    pub classes: String,
    pub test_classes: String,
    pub test_includes: Vec<String>,
    pub test_excludes: Vec<String>,
    pub test_jvm_args: Vec<String>,
}

pub fn read(path: &Path) -> Result<Pom> {
    let text = files::read_lossy(path)?;
    let document = Document::parse(&text).with_context(|| format!("cannot parse {}", path.display()))?;
    let project = Some(document.root_element());
    let (compiler, surefire) = (plugin(project, "maven-compiler-plugin"), plugin(project, "maven-surefire-plugin"));
    let property = |name: &str| value(project, &format!("properties/{name}"));
    let required = |name: &str| value(project, name).with_context(|| format!("{} has no {name}", path.display()));
    let level = ["release", "source"]
        .iter()
        .find_map(|name| value(compiler, name).or_else(|| property(&format!("maven.compiler.{name}"))));

    let arg_line = value(surefire, "argLine").or_else(|| property("argLine")).unwrap_or_default();
    let mut test_jvm_args = shlex::split(&arg_line).unwrap_or_default();
    test_jvm_args
        .extend(children(surefire, "systemPropertyVariables").map(|(name, value)| format!("-D{name}={value}")));
    // Other plug-ins fill these in during a build, typically with a coverage agent.
    test_jvm_args.retain(|argument| !argument.contains("${") && !argument.contains("@{"));
    let patterns = |name| children(surefire, name).map(|(_, pattern)| pattern).collect();
    Ok(Pom {
        group: required("groupId")?,
        artifact: required("artifactId")?,
        version: required("version")?,
        packaging: value(project, "packaging"),
        licence: value(project, "licenses/license/name"),
        encoding: value(compiler, "encoding").or_else(|| property("project.build.sourceEncoding")),
        java: level.and_then(|level| level.trim_start_matches("1.").parse().ok()).map(|level: u32| level.max(8)),
        sources: required("build/sourceDirectory")?,
        test_sources: value(project, "build/testSourceDirectory"),
        classes: required("build/outputDirectory")?,
        test_classes: required("build/testOutputDirectory")?,
        test_includes: patterns("includes"),
        test_excludes: patterns("excludes"),
        test_jvm_args,
    })
}

/// The versions that a `maven-metadata.xml` lists.
pub fn listed_versions(xml: &str) -> Result<Vec<String>> {
    let document = Document::parse(xml)?;
    Ok(children(Some(document.root_element()), "versioning/versions").map(|(_, version)| version).collect())
}

type Element<'a> = Option<Node<'a, 'a>>;

fn find<'a>(from: Element<'a>, path: &str) -> Element<'a> {
    path.split('/').try_fold(from?, |node, name| node.children().find(|child| child.tag_name().name() == name))
}

fn value(from: Element<'_>, path: &str) -> Option<String> {
    Some(find(from, path)?.text()?.trim().to_owned())
}

fn children<'a>(from: Element<'a>, path: &str) -> impl Iterator<Item = (String, String)> + use<'a> {
    let elements = find(from, path).into_iter().flat_map(|node| node.children()).filter(Node::is_element);
    elements.filter_map(|child| Some((child.tag_name().name().to_owned(), child.text()?.trim().to_owned())))
}

fn plugin<'a>(project: Element<'a>, artifact: &str) -> Element<'a> {
    let mut plugins = find(project, "build/plugins")?.children();
    find(plugins.find(|&plugin| value(Some(plugin), "artifactId").as_deref() == Some(artifact)), "configuration")
}
