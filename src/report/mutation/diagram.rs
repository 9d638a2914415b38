//! The subsumption graph as DOT and as SVG.

use std::cmp::Reverse;
use std::collections::HashMap;

use indexmap::IndexSet;
use itertools::Itertools;
use layout::backends::svg::SVGWriter;
use layout::core::base::Orientation;
use layout::core::color::Color;
use layout::core::style::StyleAttr;
use layout::std_shapes::render::get_shape_size;
use layout::std_shapes::shapes::{Arrow, Element, ShapeKind};
use layout::topo::layout::VisualGraph;

use crate::mutation::subsumption::{SubsumptionGraph, SubsumptionNode};
use crate::report::grammar::counted;
use crate::subject::Mutant;
use crate::support::text;

/// With more nodes, the diagram cannot be read on a page.
const MOST_NODES: usize = 50;
/// In characters.
const LABEL_WIDTH: usize = 28;
const MINIMAL_FILL: u32 = 0xbfe3ff;

pub struct SubsumptionDiagram<'a> {
    graph: &'a SubsumptionGraph<'a>,
    mutants: &'a [Mutant],
    parents: Vec<Vec<usize>>,
}

impl<'a> SubsumptionDiagram<'a> {
    pub fn new(graph: &'a SubsumptionGraph, mutants: &'a [Mutant]) -> Self {
        Self { graph, mutants, parents: graph.parents() }
    }

    fn ids(&self, node: &SubsumptionNode) -> Vec<String> {
        node.mutants.iter().map(|&mutant| self.mutants[mutant].id.replace(char::is_control, " ")).collect()
    }

    /// Every node, with all its mutants.
    pub fn dot(&self) -> String {
        let node = |(at, node): (usize, &SubsumptionNode)| {
            let ids = self
                .ids(node)
                .into_iter()
                .map(|id| id.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;"));
            let fill = if node.is_minimal {
                format!(", style=filled, fillcolor=\"#{MINIMAL_FILL:06x}\"")
            } else {
                String::new()
            };
            format!("  n{at} [label=\"{}\", killers={}{fill}];\n", { ids }.join("\\n"), node.killers.len())
        };
        let edges = self
            .parents
            .iter()
            .enumerate()
            .flat_map(|(at, parents)| parents.iter().map(move |from| format!("  n{from} -> n{at};\n")));
        let body: String = self.graph.nodes.iter().enumerate().map(node).chain(edges).collect();
        format!("digraph subsumption {{\n  rankdir=LR;\n  node [shape=box];\n{body}}}\n")
    }

    /// The picture and its caption. `None` if there is no node.
    pub fn svg(&self) -> Option<(String, String)> {
        let (shown, mut drawing) = (self.shown(), VisualGraph::new(Orientation::LeftToRight));
        shown.first()?;
        let handles: HashMap<_, _> = shown.iter().map(|&at| (at, drawing.add_node(self.element(at)))).collect();
        for (from, to) in shown.iter().flat_map(|at| self.parents[*at].iter().map(move |parent| (parent, at))) {
            if let Some(&from) = handles.get(from) {
                let look = StyleAttr::new(Color::new(0x77808aff), 1, None, 0, 14);
                drawing.add_edge(Arrow { look, ..Arrow::simple("") }, from, handles[to]);
            }
        }
        let mut writer = SVGWriter::new();
        drawing.do_it(false, false, false, &mut writer);
        let (svg, all) = (writer.finalize(), self.graph.nodes.len());
        let part = (shown.len() < all).then(|| {
            format!(
                " Of {all} nodes, {} are shown: the minimal nodes that subsume the most others, and their nearest descendants.",
                shown.len()
            )
        });
        let caption = format!(
            "A box holds mutants with the same killers, and blue boxes are minimal. Any test that kills a box kills those that it points to.{}",
            part.unwrap_or_default()
        );
        let svg = &svg[svg.find("<svg")?..];
        Some((text::legal_in_xml(arrows_behind(svg).as_deref().unwrap_or(svg)), caption))
    }

    fn element(&self, at: usize) -> Element {
        let node = &self.graph.nodes[at];
        let (ids, mut width) = (self.ids(node), 0);
        let fits = |id: &&String| {
            width += id.chars().count() + 2;
            width <= LABEL_WIDTH
        };
        let named = ids.iter().take_while(fits).count().max(1);
        let more = if named < ids.len() { format!(" +{}", ids.len() - named) } else { String::new() };
        let killers = counted(node.killers.len(), "killer", "killers");
        let shape = ShapeKind::new_box(&format!("{:.40}{more}\n{killers}", ids[..named].join(", ")));
        let fill = Color::new(if node.is_minimal { MINIMAL_FILL << 8 | 0xff } else { 0xffffffff });
        let mut size = get_shape_size(Orientation::LeftToRight, &shape, 14, false);
        // The layout allows each character a whole em, which is too wide.
        size.x = 0.6 * size.x + 12.0;
        Element::create(
            shape,
            StyleAttr::new(Color::new(0x1c2126ff), 1, Some(fill), 4, 14),
            Orientation::LeftToRight,
            size,
        )
    }

    /// The minimal nodes with the most children, each with a few of its descendants.
    fn shown(&self) -> Vec<usize> {
        let count = self.graph.nodes.len();
        if count <= MOST_NODES {
            return (0..count).collect();
        }
        let mut children = vec![Vec::new(); count];
        self.parents
            .iter()
            .enumerate()
            .for_each(|(at, parents)| parents.iter().for_each(|&parent| children[parent].push(at)));
        let roots =
            (0..count).filter(|&at| self.parents[at].is_empty()).sorted_by_key(|&at| Reverse(children[at].len()));
        let mut shown = IndexSet::new();
        for root in roots {
            shown.insert(root);
            for &child in children[root].iter().take(2) {
                shown.insert(child);
                shown.extend(children[child].first());
            }
            if shown.len() >= MOST_NODES {
                break;
            }
        }
        shown.into_iter().take(MOST_NODES).collect()
    }
}

/// The layout draws the arrows last, where they would strike through the labels that they cross.
fn arrows_behind(svg: &str) -> Option<String> {
    let (boxes, arrows, end) = (svg.find("<g ")?, svg[..svg.find("<path")?].rfind("<g ")?, svg.rfind("</svg>")?);
    Some([&svg[..boxes], &svg[arrows..end], &svg[boxes..arrows], &svg[end..]].concat())
}
