//! Finds tests in their source, under the ids that their runner will give them.

use std::collections::HashMap;
use std::ops::Range;

use itertools::Itertools;
use rayon::prelude::*;

use super::{Runner, SourceFile};
use crate::formats::definitions::{self, Definition};

/// Of superclasses, so that a cycle of names ends.
const MOST_DEPTH: usize = 8;

pub struct Found<'a> {
    pub id: String,
    /// Where its text is, which for an inherited test is its superclass.
    pub file: &'a str,
    pub lines: Range<u32>,
    pub text: &'a str,
}

struct Parsed<'a> {
    file: SourceFile<'a>,
    definitions: Vec<Definition<'a>>,
    /// By the position of a class: those of its methods.
    methods: HashMap<usize, Vec<usize>>,
}

/// A definition, with the file that has it.
type Place<'p, 'a> = (&'p Parsed<'a>, usize);

/// `sources` has each file's path and text.
pub fn tests_in<'a>(runner: &dyn Runner, sources: &'a [(String, String)]) -> Vec<Found<'a>> {
    let parsed: Vec<Parsed> = sources.par_iter().map(|(path, text)| Parsed::new(SourceFile { path, text })).collect();
    let classes =
        parsed.iter().flat_map(|file| file.methods.keys().map(move |&at| (file.definitions[at].name, (file, at))));
    let classes = classes.into_group_map();
    let of_file = |file: &Parsed<'a>| {
        let mut found = Vec::new();
        for (at, definition) in file.definitions.iter().enumerate() {
            let names = definitions::path_of(&file.definitions, at);
            let inherited =
                if definition.is_function { Vec::new() } else { inherited(&classes, (file, at), MOST_DEPTH) };
            let inherited = inherited.into_iter().map(|(base, at)| {
                let method = &base.definitions[at];
                (base, method, [&names[..], &[method.name]].concat())
            });
            for (holder, definition, names) in std::iter::once((file, definition, names.clone())).chain(inherited) {
                let id = runner.test_id(&file.file, definition, &names);
                found.extend(id.map(|id| Found {
                    id,
                    file: holder.file.path,
                    lines: definition.lines.clone(),
                    text: definition.text,
                }));
            }
        }
        found
    };
    let found: Vec<Found> = parsed.par_iter().flat_map_iter(of_file).collect();
    found.into_iter().unique_by(|test| test.id.clone()).collect()
}

impl<'a> Parsed<'a> {
    fn new(file: SourceFile<'a>) -> Self {
        let definitions = definitions::read(file.text);
        let mut methods: HashMap<usize, Vec<usize>> = HashMap::new();
        for (at, definition) in definitions.iter().enumerate() {
            match (definition.is_function, definition.parent) {
                (false, _) => drop(methods.insert(at, Vec::new())),
                (true, Some(class)) => methods.entry(class).or_default().push(at),
                (true, None) => {}
            }
        }
        Self { file, definitions, methods }
    }
}

/// The methods of the classes that this one's heading names, less those that it overrides.
fn inherited<'p, 'a>(
    classes: &HashMap<&str, Vec<Place<'p, 'a>>>,
    (file, at): Place<'p, 'a>,
    depth: usize,
) -> Vec<Place<'p, 'a>> {
    let class = &file.definitions[at];
    let heading = class.annotations.lines().last().unwrap_or_default();
    let named =
        heading.split(|c: char| !c.is_alphanumeric() && c != '_').skip_while(|word| *word != class.name).skip(1);
    let nearest = |name: &str| {
        let others = classes.get(name)?.iter().filter(|other| !(std::ptr::eq(other.0, file) && other.1 == at));
        others.min_by_key(|other| (!std::ptr::eq(other.0, file), other.0.file.path, other.1)).copied()
    };
    let methods_of = |base: Place<'p, 'a>| {
        let own = base.0.methods[&base.1].iter().map(move |&method| (base.0, method));
        own.chain(inherited(classes, base, depth - 1))
    };
    let is_overridden = |method: &Place| {
        file.methods[&at].iter().any(|&own| file.definitions[own].name == method.0.definitions[method.1].name)
    };
    named
        .filter(|_| depth > 0)
        .filter_map(nearest)
        .flat_map(methods_of)
        .filter(|method| !is_overridden(method))
        .collect()
}

/// The names of a definition's annotations or attributes, each of which follows `start`.
pub(super) fn annotations<'a>(definition: &Definition<'a>, start: &'static str) -> impl Iterator<Item = &'a str> {
    definition.annotations.split(start).skip(1).filter_map(|mark| mark.split([' ', '(', ']', '\r', '\n']).next())
}

#[cfg(test)]
mod tests {
    use super::super::maven::Maven;
    use super::super::nextest::Nextest;
    use super::super::pytest::Pytest;
    use super::*;

    fn ids(runner: &dyn Runner, sources: &[(&str, &str)]) -> Vec<String> {
        let sources = sources.iter().map(|(path, text)| ((*path).into(), (*text).into())).collect_vec();
        tests_in(runner, &sources).into_iter().map(|test| test.id).collect()
    }

    #[test]
    fn ids_are_those_of_each_runner() {
        let rust = "fn helper() {}\nmod tests {\n    #[tokio::test]\n    async fn adds() {}\n}\n";
        let java = "package a.b;\nclass CTest {\n  @BeforeEach void open() {}\n  class In {\n    @ParameterizedTest(name = \"\")\n    void adds(int x) {}\n  }\n}\n";
        let python = "class TestB:\n  def test_c(self): ...\n  def d(self): ...";
        assert_eq!(ids(&Pytest, &[("t/test_a.py", python)]), ["t/test_a.py::TestB::test_c"]);
        assert_eq!(ids(&Maven, &[("CTest.java", java)]), ["a.b.CTest$In#adds"]);
        for (file, id) in [
            ("crates/x/src/cart/mod.rs", "cart::tests::adds"),
            ("tests/all/cart.rs", "cart::tests::adds"),
            ("src/bin/shop.rs", "tests::adds"),
        ] {
            assert_eq!(ids(&Nextest, &[(file, rust)]), [id]);
        }
    }

    #[test]
    fn a_class_has_the_tests_that_it_inherits_and_a_suite_stands_for_its_own() {
        let base = "class Base(TestEnd):\n  def test_a(self): ...\n  def test_b(self): ...\nclass Middle(Base): ...";
        let end = "class TestEnd(base.Middle):\n  def test_b(self): ...";
        let found = ids(&Pytest, &[("test_end.py", end), ("tests/base.py", base)]);
        assert_eq!(found[..2], ["test_end.py::TestEnd::test_a", "test_end.py::TestEnd::test_b"]);
        let suite =
            "package p;\n@RunWith(AllTests.class)\npublic class MapTest {\n  public static Test suite() {\n  }\n}\n";
        assert_eq!(ids(&Maven, &[("MapTest.java", suite)]), ["p.MapTest"]);
    }
}
