//! Finds definitions in tree-sitter's syntax tree. The parser recovers from errors, so half-written code is read too.

use tree_sitter::{Language, Node, Parser, Range};

use super::definition::Definition;

/// Deeper nodes are not searched, so that no file can overflow the stack.
const MAX_DEPTH: usize = 100;

/// A language's parser, and the kinds of node that matter in its trees.
pub struct Grammar {
    language: fn() -> Language,
    functions: &'static [&'static str],
    /// Classes, modules and the like.
    containers: &'static [&'static str],
    /// Annotations that stand before a definition's node. Java's are inside it.
    annotations: &'static [&'static str],
    /// Code whose definitions are not members of what encloses it, such as an anonymous class in a field.
    skipped: &'static [&'static str],
}

pub const PYTHON: Grammar = Grammar {
    language: || tree_sitter_python::LANGUAGE.into(),
    functions: &["function_definition"],
    containers: &["class_definition"],
    annotations: &["decorator"],
    skipped: &["expression_statement"],
};

pub const JAVA: Grammar = Grammar {
    language: || tree_sitter_java::LANGUAGE.into(),
    functions: &["method_declaration", "constructor_declaration", "compact_constructor_declaration"],
    containers: &[
        "class_declaration",
        "interface_declaration",
        "enum_declaration",
        "record_declaration",
        "annotation_type_declaration",
    ],
    annotations: &[],
    skipped: &["field_declaration", "constant_declaration", "enum_constant", "block"],
};

pub const RUST: Grammar = Grammar {
    language: || tree_sitter_rust::LANGUAGE.into(),
    functions: &["function_item", "function_signature_item"],
    containers: &["mod_item", "impl_item", "trait_item", "enum_item"],
    annotations: &["attribute_item"],
    skipped: &["const_item", "static_item", "macro_definition"],
};

pub fn definitions<'a>(grammar: &Grammar, source: &'a str) -> Vec<Definition<'a>> {
    let mut parser = Parser::new();
    parser.set_language(&(grammar.language)()).expect("the grammars are built for this version of tree-sitter");
    let mut search = Search { grammar, parser, source, found: Vec::new() };
    search.parse(None, 0);
    search.found
}

struct Search<'g, 'a> {
    grammar: &'g Grammar,
    parser: Parser,
    source: &'a str,
    found: Vec<Definition<'a>>,
}

impl<'a> Search<'_, 'a> {
    fn parse(&mut self, parent: Option<usize>, depth: usize) {
        if let Some(tree) = self.parser.parse(self.source, None) {
            self.visit_children(tree.root_node(), parent, depth);
        }
    }

    fn visit_children(&mut self, node: Node, parent: Option<usize>, depth: usize) {
        if depth > MAX_DEPTH {
            return;
        }
        let mut first_annotation = None;
        for child in node.named_children(&mut node.walk()).filter(|child| !child.kind().ends_with("comment")) {
            let kind = child.kind();
            if self.grammar.annotations.contains(&kind) {
                first_annotation.get_or_insert(child);
                continue;
            }
            let start = first_annotation.take().unwrap_or(child);
            if self.grammar.functions.contains(&kind) {
                self.found.extend(self.definition(start, child, parent));
            } else if self.grammar.containers.contains(&kind) {
                let Some(container) = self.definition(start, child, parent) else { continue };
                self.found.push(container);
                self.visit_children(child, Some(self.found.len() - 1), depth + 1);
            } else if kind == "token_tree" {
                self.visit_macro_body(child, parent, depth + 1);
            } else if !self.grammar.skipped.contains(&kind) {
                self.visit_children(child, parent, depth + 1);
            }
        }
    }

    /// The body of a Rust macro such as `proptest! { … }` is a list of tokens, so it is parsed again as code.
    fn visit_macro_body(&mut self, tokens: Node, parent: Option<usize>, depth: usize) {
        let (Some(open), Some(close)) = (tokens.child(0), tokens.child(tokens.child_count().saturating_sub(1))) else {
            return;
        };
        let inside = Range {
            start_byte: open.end_byte(),
            start_point: open.end_position(),
            end_byte: close.start_byte(),
            end_point: close.start_position(),
        };
        let has_function = self.source.get(inside.start_byte..inside.end_byte).is_some_and(|code| code.contains("fn "));
        if has_function && self.parser.set_included_ranges(&[inside]).is_ok() {
            self.parse(parent, depth);
        }
    }

    /// `start` is the node's first annotation, or else the node itself.
    fn definition(&self, start: Node, node: Node, parent: Option<usize>) -> Option<Definition<'a>> {
        let name = name_of(node).filter(|name| !name.is_missing())?;
        let rest = self.source.get(name.end_byte()..)?;
        let body_start = node.child_by_field_name("body").map_or(node.end_byte(), |body| body.start_byte());
        let before_body = rest.get(..body_start.saturating_sub(name.end_byte()))?;
        let heading_end = name.end_byte() + before_body.find('\n').unwrap_or(before_body.len());
        let end = node.end_position();
        let last_line = end.row as u32 + u32::from(end.column > 0);
        Some(Definition {
            name: self.source.get(name.byte_range())?,
            is_function: self.grammar.functions.contains(&node.kind()),
            parent,
            lines: start.start_position().row as u32 + 1..last_line + 1,
            text: self.source.get(start.start_byte()..node.end_byte())?,
            annotations: self.source.get(start.start_byte()..heading_end)?,
        })
    }
}

/// A Rust `impl` goes by its type, without references, paths and type arguments.
fn name_of(node: Node) -> Option<Node> {
    let parts = std::iter::successors(Some(node), |outer| {
        outer.child_by_field_name("name").or_else(|| outer.child_by_field_name("type"))
    });
    parts.skip(1).last()
}
