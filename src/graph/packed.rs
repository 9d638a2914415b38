//! Graphs as sparse rows, which is what the training kernels read.

use std::ops::Range;

use petgraph::Direction;
use petgraph::graph::DiGraph;
use petgraph::visit::EdgeRef;

use super::{Link, LinkKind};

/// Each kind of link in either direction, and a vertex's loop to itself.
pub const RELATIONS: usize = 2 * LinkKind::COUNT + 1;
const LOOP: u8 = RELATIONS as u8 - 1;

/// Numbers values from 0, in the order in which they are first inserted.
pub type Numbering = indexmap::IndexSet<u32, foldhash::fast::RandomState>;

#[derive(Clone, Copy, Debug)]
pub struct Entry {
    pub column: u32,
    pub value: f32,
    pub relation: u8,
}

impl Entry {
    pub fn plain(column: usize, value: f32) -> Self {
        Self { column: column as u32, value, relation: 0 }
    }
}

/// A matrix in compressed sparse rows. As a graph, a row lists the vertices that send to it.
#[derive(Debug)]
pub struct Sparse {
    starts: Vec<usize>,
    pub entries: Vec<Entry>,
}

impl Sparse {
    pub fn from_rows<R: IntoIterator<Item = Entry>>(rows: impl IntoIterator<Item = R>) -> Self {
        let mut matrix = Self { starts: vec![0], entries: Vec::new() };
        for row in rows {
            matrix.entries.extend(row);
            matrix.starts.push(matrix.entries.len());
        }
        matrix
    }

    /// The matrix whose product picks the given rows of another.
    pub fn picking(rows: impl IntoIterator<Item = usize>) -> Self {
        Self::from_rows(rows.into_iter().map(|row| [Entry::plain(row, 1.0)]))
    }

    /// The matrix whose product gives the mean of each group of rows of another.
    pub fn means(groups: impl IntoIterator<Item = Vec<usize>>) -> Self {
        Self::from_rows(groups.into_iter().map(|rows| {
            let weight = 1.0 / rows.len() as f32;
            rows.into_iter().map(move |row| Entry::plain(row, weight))
        }))
    }

    /// Messages travel both ways along a link. Counts span nine orders of magnitude, hence the logarithm.
    pub fn neighbours(graph: &DiGraph<(), Link>) -> Self {
        let entry = |column: usize, link: &Link, backwards: u8| Entry {
            column: column as u32,
            value: (std::f64::consts::E + link.count).ln() as f32,
            relation: 2 * link.kind as u8 + backwards,
        };
        Self::from_rows(graph.node_indices().map(|vertex| {
            let incoming = graph.edges_directed(vertex, Direction::Incoming);
            let outgoing = graph.edges(vertex).map(move |edge| entry(edge.target().index(), edge.weight(), 1));
            incoming.map(move |edge| entry(edge.source().index(), edge.weight(), 0)).chain(outgoing)
        }))
    }

    pub fn rows(&self) -> usize {
        self.starts.len() - 1
    }

    #[inline(always)]
    pub fn span(&self, row: usize) -> Range<usize> {
        self.starts[row]..self.starts[row + 1]
    }

    #[inline(always)]
    pub fn row(&self, row: usize) -> &[Entry] {
        &self.entries[self.span(row)]
    }

    /// These rows, with each column replaced by its number in `columns`. New columns are added to `columns`.
    pub fn renumbered<R: IntoIterator<Item = Entry>>(
        rows: impl IntoIterator<Item = R>,
        columns: &mut Numbering,
    ) -> Self {
        let mut matrix = Self::from_rows(rows);
        for entry in &mut matrix.entries {
            let (number, _) = columns.insert_full(entry.column);
            entry.column = number as u32;
        }
        matrix
    }

    pub fn transposed(&self, columns: usize) -> Self {
        let mut by_column = vec![Vec::new(); columns];
        for row in 0..self.rows() {
            self.row(row)
                .iter()
                .for_each(|entry| by_column[entry.column as usize].push(Entry { column: row as u32, ..*entry }));
        }
        Self::from_rows(by_column)
    }

    pub fn with_loops(&self) -> Self {
        let self_loop = |row: usize| Entry { column: row as u32, value: 1.0, relation: LOOP };
        Self::from_rows((0..self.rows()).map(|row| self.row(row).iter().copied().chain([self_loop(row)])))
    }

    /// Divides each value by the square root of the product of its two ends' degrees, as a GCN does.
    pub fn degree_normalized(&self) -> Self {
        let degree = |row: usize| self.row(row).iter().map(|entry| entry.value).sum::<f32>();
        let roots: Vec<f32> = (0..self.rows()).map(|row| degree(row).sqrt()).collect();
        self.map_values(|row, entry| entry.value / (roots[row] * roots[entry.column as usize]))
    }

    /// The matrix that averages over each row's entries, whatever their values.
    pub fn averaging(&self) -> Self {
        self.map_values(|row, _| 1.0 / self.span(row).len() as f32)
    }

    fn map_values(&self, value: impl Fn(usize, &Entry) -> f32 + Copy) -> Self {
        let row = |row: usize| self.row(row).iter().map(move |entry| Entry { value: value(row, entry), ..*entry });
        Self::from_rows((0..self.rows()).map(row))
    }
}
