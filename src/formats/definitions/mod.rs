//! The classes, modules and functions of a source file.
//!
//! Python, Java and Rust are parsed with tree-sitter. Kotlin, Groovy and Scala are read by their indentation, which
//! takes a few lines where their grammars would add to every build. A test that is missed still runs, but is not
//! ordered by its source.

mod definition;
mod indentation;
mod syntax_tree;
#[cfg(test)]
mod tests;

pub use definition::{Definition, path_of};
use syntax_tree::{Grammar, JAVA, PYTHON, RUST};

/// The extensions of source files, each with its grammar if we have one.
const LANGUAGES: [(&str, Option<&Grammar>); 6] = [
    ("py", Some(&PYTHON)),
    ("java", Some(&JAVA)),
    ("rs", Some(&RUST)),
    ("kt", None),
    ("groovy", None),
    ("scala", None),
];

pub fn is_source(path: &str) -> bool {
    LANGUAGES.iter().any(|&(extension, _)| extension_of(path) == Some(extension))
}

/// The definitions in the order of their first lines. What a function defines inside is only part of its text.
/// `path` tells the language.
pub fn parse<'a>(path: &str, source: &'a str) -> Vec<Definition<'a>> {
    match LANGUAGES.iter().find(|&&(extension, _)| extension_of(path) == Some(extension)) {
        Some((_, Some(grammar))) => syntax_tree::definitions(grammar, source),
        Some((_, None)) => indentation::definitions(source),
        None => Vec::new(),
    }
}

fn extension_of(path: &str) -> Option<&str> {
    path.rsplit_once('.').map(|(_, extension)| extension)
}
