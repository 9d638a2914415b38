//! One class, module or function.

use std::ops::Range;

use itertools::Itertools;

#[derive(Debug)]
pub struct Definition<'a> {
    pub name: &'a str,
    pub is_function: bool,
    /// The position of the enclosing definition among the file's.
    pub parent: Option<usize>,
    /// Counted from 1, and starting at its first annotation.
    pub lines: Range<u32>,
    /// All of its source, from its first annotation on.
    pub text: &'a str,
    /// Its annotations, decorators or attributes, followed by the line that names it.
    pub annotations: &'a str,
}

/// The names from the outermost definition down to this one.
pub fn path_of<'a>(all: &[Definition<'a>], at: usize) -> Vec<&'a str> {
    let mut names = std::iter::successors(Some(at), |&at| all[at].parent).map(|at| all[at].name).collect_vec();
    names.reverse();
    names
}
