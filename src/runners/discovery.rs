//! Finds tests in their source, under the ids that their runner will give them.

use std::ops::Range;

use itertools::Itertools;

use super::Runner;
use crate::formats::definitions::{self, Definition};

pub struct Found<'a> {
    pub id: String,
    pub file: &'a str,
    pub lines: Range<u32>,
    pub text: &'a str,
}

impl Runner {
    pub fn may_hold_tests(self, path: &str) -> bool {
        definitions::is_source(path)
            && match self {
                Self::Pytest => path.ends_with(".py") && path.contains("test"),
                Self::Nextest => path.ends_with(".rs"),
                Self::Maven | Self::Gradle => !path.ends_with(".py") && path.to_lowercase().contains("test"),
            }
    }

    pub fn tests_in<'a>(self, file: &'a str, source: &'a str) -> Vec<Found<'a>> {
        let all = definitions::read(source);
        let package =
            source.lines().find_map(|line| line.strip_prefix("package ")).map(|name| name.trim_end_matches([';', ' ']));
        let found = |(at, own): (usize, &Definition<'a>)| {
            let names = definitions::path_of(&all, at);
            let id = match self {
                Self::Pytest => format!("{file}::{}", names.join("::")),
                Self::Nextest => modules_of(file).into_iter().chain(names).join("::"),
                Self::Maven | Self::Gradle => {
                    let class = names[..names.len() - 1].join("$");
                    format!("{}#{}", package.into_iter().chain([class.as_str()]).join("."), own.name)
                }
            };
            Found { id, file, lines: own.lines.clone(), text: own.text }
        };
        all.iter().enumerate().filter(|own| own.1.is_function && self.is_test(own.1)).map(found).collect()
    }

    fn is_test(self, function: &Definition) -> bool {
        let marks = |start: &'static str| {
            let marks = function.annotations.split(start).skip(1);
            marks.filter_map(|mark| mark.split([' ', '(', ']', '\r', '\n']).next())
        };
        match self {
            Self::Pytest => function.name.starts_with("test"),
            Self::Nextest => marks("#[").any(|mark| mark.contains("test")) && !marks("#[").contains("ignore"),
            Self::Maven | Self::Gradle => {
                function.name.starts_with("test") || marks("@").any(|mark| mark.contains("Test"))
            }
        }
    }
}

/// A Rust file's place in its crate, by Cargo's usual layout.
fn modules_of(file: &str) -> Vec<&str> {
    let parts = file.trim_end_matches(".rs").split('/').collect_vec();
    let inside = match parts.iter().rposition(|part| *part == "src") {
        Some(at) if parts.get(at + 1) == Some(&"bin") => at + 3,
        Some(at) => at + 1,
        None => parts.iter().position(|part| *part == "tests").map_or(parts.len(), |at| at + 2),
    };
    parts.into_iter().skip(inside).filter(|part| !["lib", "main", "mod"].contains(part)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ids_are_those_of_each_runner() {
        let rust = "fn helper() {}\nmod tests {\n    #[tokio::test]\n    async fn adds() {}\n}\n";
        let java = "package a.b;\nclass CTest {\n  @BeforeEach void open() {}\n  class In {\n    @ParameterizedTest(name = \"\")\n    void adds(int x) {}\n  }\n}\n";
        for (runner, file, source, id) in [
            (
                Runner::Pytest,
                "t/test_a.py",
                "class TestB:\n  def test_c(self): ...\n  def d(self): ...",
                "t/test_a.py::TestB::test_c",
            ),
            (Runner::Maven, "CTest.java", java, "a.b.CTest$In#adds"),
            (Runner::Nextest, "crates/x/src/cart/mod.rs", rust, "cart::tests::adds"),
            (Runner::Nextest, "tests/all/cart.rs", rust, "cart::tests::adds"),
            (Runner::Nextest, "src/bin/shop.rs", rust, "tests::adds"),
        ] {
            assert_eq!(runner.tests_in(file, source).into_iter().map(|test| test.id).collect_vec(), [id]);
        }
    }
}
