//! A CSV file as spreadsheets save it, read a row at a time.

use std::io::{BufRead, Chain, Read};
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail, ensure};
use csv::{ByteRecord, ReaderBuilder, StringRecord};
use itertools::Itertools;

use super::Input;
use crate::support::text;

const DELIMITERS: [u8; 4] = [b'|', b'\t', b';', b','];
/// In a file of one column a comma is part of the name.
const NO_DELIMITER: u8 = 0x1f;
/// The header may lie under this many lines of titles and notes.
const TITLE_LINES: usize = 30;

pub struct CsvReader {
    /// With a line ending after the file, so that the last row is counted like the others.
    reader: csv::Reader<Chain<Input, &'static [u8]>>,
    pub header: Vec<String>,
    row: StringRecord,
    /// Above the header.
    skipped_lines: u64,
    pub line: u64,
    /// Line feeds that the reader takes with a row: none where lines end in CRLF.
    feeds_after_row: u64,
    /// How many cells a row needs to hold every column asked for.
    needed: usize,
}

/// `Test No`, `test_no` and `TestNo` are one name. Where `name` has several, `/` divides them.
pub fn is_named(cell: &str, name: &str) -> bool {
    fn key(text: &str) -> impl Iterator<Item = char> {
        text.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase)
    }
    name.split('/').any(|name| key(name).eq(key(cell)))
}

/// Whether the cell heads a spreadsheet's sum. It needs a capital, since a test may well be called `total`.
pub fn is_total(cell: &str) -> bool {
    cell.starts_with(['T', 'G']) && is_named(cell, "total/totals/grand total")
}

fn reader_builder(delimiter: u8) -> ReaderBuilder {
    let mut reader_builder = ReaderBuilder::new();
    reader_builder.delimiter(delimiter).has_headers(false).flexible(true).trim(csv::Trim::All);
    reader_builder
}

fn cells(line: &str, delimiter: u8) -> StringRecord {
    reader_builder(delimiter).from_reader(line.as_bytes()).into_records().flatten().next().unwrap_or_default()
}

impl CsvReader {
    /// The offset and delimiter of the first line of `head` that names all the `columns`.
    pub fn header_in(head: &str, columns: &[&str]) -> Option<(usize, u8)> {
        let lines = head
            .split_inclusive(['\n', '\r'])
            .scan(0, |at, line| Some((std::mem::replace(at, *at + line.len()), line)));
        lines.filter(|(_, line)| !line.trim().is_empty()).take(TITLE_LINES).find_map(|(offset, line)| {
            let splits =
                DELIMITERS.into_iter().chain([NO_DELIMITER]).map(|delimiter| (delimiter, cells(line, delimiter)));
            let fitting =
                splits.filter(|(_, cells)| columns.iter().all(|name| cells.iter().any(|cell| is_named(cell, name))));
            let (delimiter, _) = fitting.max_by_key(|(_, cells)| cells.len())?;
            Some((offset, delimiter))
        })
    }

    /// Opens the file at its header, and gives the positions of the `columns`.
    pub fn open<const N: usize>(path: &Path, columns: [&str; N]) -> Result<(Self, [usize; N])> {
        let mut input = Input::open(path)?;
        let head = input.head()?;
        let wanted = columns.map(|name| name.split('/').next().unwrap_or(name)).join(",");
        let Some((offset, delimiter)) = Self::header_in(&head, &columns) else {
            text::strict(head.as_bytes()).with_context(|| path.display().to_string())?;
            match head.lines().find(|line| !line.trim().is_empty()) {
                Some(first) => bail!(
                    "{}: no line names the columns; put a header with `{wanted}` above `{:.80}`",
                    path.display(),
                    first.trim()
                ),
                None => bail!("{} is empty; give a file with the header `{wanted}`", path.display()),
            }
        };
        // Counted in lines, since a title's bytes need not be UTF-8.
        let titles = head[..offset].matches(['\n', '\r']).count();
        let skipped = input.peek(1)?.split_inclusive(|byte| b"\n\r".contains(byte)).take(titles).map(<[u8]>::len).sum();
        input.consume(skipped);
        let (feeds_after_row, ending) = if head.contains('\r') { (0, "\r") } else { (1, "\n") };
        let (skipped_lines, reader) =
            (input.line() - 1, reader_builder(delimiter).from_reader(input.chain(ending.as_bytes())));
        let mut csv = Self {
            reader,
            header: Vec::new(),
            row: StringRecord::new(),
            skipped_lines,
            line: 0,
            feeds_after_row,
            needed: 0,
        };
        csv.read_row()?;
        csv.header = csv.row.iter().map(String::from).collect();
        let mut positions = [0; N];
        for (position, name) in positions.iter_mut().zip(columns) {
            *position = csv.need(name)?;
        }
        Ok((csv, positions))
    }

    /// A column that the header and every row must have.
    pub fn need(&mut self, name: &str) -> Result<usize> {
        let at = self
            .column(name)?
            .ok_or_else(|| crate::support::names::unknown("column", name, &self.header).context(self.place()))?;
        self.needed = self.needed.max(at + 1);
        Ok(at)
    }

    /// Of several names, the first that the header has.
    pub fn column(&self, names: &str) -> Result<Option<usize>> {
        for name in names.split('/') {
            match self.header.iter().positions(|cell| is_named(cell, name)).collect_vec()[..] {
                [] => {}
                [at] => return Ok(Some(at)),
                _ => return Err(self.problem(format!("the header has `{name}` twice; remove one"))),
            }
        }
        Ok(None)
    }

    /// For a file in which a short row can only be a truncated one.
    pub fn need_every_cell(&mut self) {
        self.needed = self.header.iter().rposition(|name| !name.is_empty()).map_or(0, |last| last + 1);
    }

    /// Goes to the next row that is neither empty nor the header again; false at the end.
    pub fn advance(&mut self) -> Result<bool> {
        while self.read_row()? {
            if self.row.iter().all(str::is_empty) || self.row.iter().eq(&self.header) {
                continue;
            }
            let (cells, columns) = (self.row.len(), self.header.len());
            ensure!(
                cells >= self.needed,
                self.problem(format!(
                    "the row has {cells} of {columns} cells; mend it, or export the file again if it is truncated"
                ))
            );
            ensure!(
                self.row.iter().skip(columns).all(str::is_empty),
                self.problem(format!("the row has {cells} cells and the header {columns}; quote cells that hold a separator or a decimal comma"))
            );
            return Ok(true);
        }
        Ok(false)
    }

    fn read_row(&mut self) -> Result<bool> {
        let mut bytes: ByteRecord = std::mem::take(&mut self.row).into_byte_record();
        let (input, _) = self.reader.get_mut().get_mut();
        input.begin_item();
        let read = self.reader.read_byte_record(&mut bytes);
        // A row's own position lies before any empty lines, so count back from its end.
        let inner = memchr::memchr_iter(b'\n', bytes.as_slice()).count() as u64;
        self.line = (self.skipped_lines + self.reader.position().line())
            .saturating_sub(inner + self.feeds_after_row)
            .max(self.line + 1);
        let more = read.map_err(|problem| self.problem(problem))?;
        text::strict(bytes.as_slice()).with_context(|| self.place())?;
        self.row = StringRecord::from_byte_record(bytes).map_err(|problem| self.problem(problem))?;
        Ok(more)
    }

    pub fn cell(&self, column: usize) -> &str {
        self.row.get(column).unwrap_or_default()
    }

    /// A cell that may be empty, but is on one line: an open quote would swallow the rows after it.
    pub fn word(&self, column: usize) -> Result<&str> {
        let cell = self.cell(column);
        ensure!(
            !cell.contains(['\n', '\r']),
            self.problem(format!("`{}` runs over several lines; close its quote", self.header[column]))
        );
        Ok(cell)
    }

    /// A cell that must not be empty.
    pub fn name(&self, column: usize) -> Result<&str> {
        let name = self.word(column)?;
        ensure!(
            !name.is_empty(),
            self.problem(format!("`{}` is empty; fill it in, or remove the row", self.header[column]))
        );
        Ok(name)
    }

    pub fn is_total(&self, column: usize) -> bool {
        is_total(self.cell(column))
    }

    pub fn total_row_warning(&self) -> String {
        format!("{}: the row is taken for a sum, and left out; if it is a test, rename it", self.place())
    }

    /// A warning that names the columns besides those, if there are any.
    pub fn unread_columns_warning(&self, read: &[usize]) -> Option<String> {
        let others = self.header.iter().enumerate().filter(|(at, name)| !read.contains(at) && !name.is_empty());
        let names = others.map(|(_, name)| format!("`{name}`")).join(", ");
        let path = self.path().display();
        (!names.is_empty()).then(|| format!("{path}: these columns are not read: {names}"))
    }

    fn path(&self) -> &Path {
        let (input, _) = self.reader.get_ref().get_ref();
        &input.path
    }

    /// The file and line of the current row.
    pub fn place(&self) -> String {
        format!("{}:{}", self.path().display(), self.line)
    }

    pub fn problem(&self, problem: impl std::fmt::Display) -> anyhow::Error {
        anyhow!("{}: {problem}", self.place())
    }
}
