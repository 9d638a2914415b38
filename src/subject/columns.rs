//! Typed columns of a Parquet table.
//!
//! Lists of numbers are binary cells of LEB128 values. Parquet's own lists are bit-packed, which
//! hides from the compressor how alike the traces of neighbouring tests are.

use std::io::Cursor;
use std::sync::PoisonError;

use anyhow::{Context, Result};
use itertools::Itertools;
use polars::prelude::*;
use polars_utils::compression::ZstdLevel;
use rayon::prelude::*;
use serde::Serialize;
use serde::de::{DeserializeOwned, IntoDeserializer};

/// Fewer rows than this are not worth another thread.
const ROWS_PER_THREAD: usize = 1024;

/// Each with its name.
pub type Tables = Vec<(&'static str, Vec<Column>)>;

/// `effort` is zstd's level.
pub fn to_parquet(columns: Vec<Column>, effort: i32) -> Result<Vec<u8>> {
    let (mut bytes, mut table) = (Vec::new(), DataFrame::new_infer_height(columns)?);
    writer(&mut bytes, ParquetCompression::Zstd(Some(ZstdLevel::try_new(effort)?))).finish(&mut table)?;
    Ok(bytes)
}

/// Quick to write, and readable with no codec.
pub fn to_plain_parquet(columns: Vec<Column>) -> Result<Vec<u8>> {
    let (mut bytes, table) = (Vec::new(), DataFrame::new_infer_height(columns)?);
    let mut file = writer(&mut bytes, ParquetCompression::Uncompressed).batched(table.schema())?;
    file.write_batch(&table)?;
    // With no Arrow schema. That of polars asks for string views, which pyarrow can neither filter nor give to pandas.
    file.get_writer().lock().unwrap_or_else(PoisonError::into_inner).end(Some(Vec::new()))?;
    drop(file);
    Ok(bytes)
}

fn writer(bytes: &mut Vec<u8>, compression: ParquetCompression) -> ParquetWriter<&mut Vec<u8>> {
    ParquetWriter::new(bytes).with_compression(compression).with_statistics(StatisticsOptions::empty())
}

pub fn text<'a>(name: &str, values: impl Iterator<Item = &'a String>) -> Column {
    Column::new(name.into(), values.map(String::as_str).collect::<Vec<_>>())
}

pub fn numbers(name: &str, values: impl Iterator<Item = u32>) -> Column {
    Column::new(name.into(), values.collect::<Vec<_>>())
}

/// The rows of all the builds, and a column with the position of each one's build.
pub fn rows_by_build<'a, Build, Rows: IntoIterator>(
    builds: &'a [Build],
    of: impl Fn(&'a Build) -> Rows,
) -> (Column, Vec<Rows::Item>) {
    let rows = builds.iter().zip(0u32..).flat_map(|(build, at)| of(build).into_iter().map(move |row| (at, row)));
    let (positions, rows): (Vec<u32>, _) = rows.unzip();
    (numbers("build", positions.into_iter()), rows)
}

pub fn flags(name: &str, values: impl Iterator<Item = bool>) -> Column {
    Column::new(name.into(), values.collect::<Vec<_>>())
}

pub fn kinds<T: Serialize>(name: &str, values: impl Iterator<Item = T>) -> Column {
    let names: Vec<_> = values.map(|kind| serde_json::json!(kind).as_str().unwrap_or_default().to_owned()).collect();
    text(name, names.iter())
}

/// Parquet's own lists, for tables that other tools read.
pub fn number_lists<'a>(name: &str, lists: impl Iterator<Item = &'a Vec<u32>>) -> Column {
    let mut column = ListPrimitiveChunkedBuilder::<UInt32Type>::new(name.into(), 0, 0, DataType::UInt32);
    lists.for_each(|list| column.append_slice(list));
    column.finish().into_column()
}

pub fn string_lists<'a>(name: &str, lists: impl Iterator<Item = &'a Vec<String>>) -> Column {
    let mut column = ListStringChunkedBuilder::new(name.into(), 0, 0);
    lists.for_each(|list| column.append_values_iter(list.iter().map(String::as_str)));
    column.finish().into_column()
}

/// Lists of indexes, each value stored as its difference from the one before.
pub fn indexes<L: IntoIterator<Item = u32>>(name: &str, lists: impl Iterator<Item = L>) -> Column {
    packed(
        name,
        lists.map(|list| {
            list.into_iter().scan(0, |previous, value| {
                let value = i64::from(value);
                Some(value - std::mem::replace(previous, value))
            })
        }),
    )
}

pub fn counts<L: IntoIterator<Item = u32>>(name: &str, lists: impl Iterator<Item = L>) -> Column {
    packed(name, lists.map(|list| list.into_iter().map(i64::from)))
}

fn packed<L: Iterator<Item = i64>>(name: &str, lists: impl Iterator<Item = L>) -> Column {
    let cells: Vec<Vec<u8>> = lists
        .map(|list| {
            let mut cell = Vec::new();
            for value in list {
                leb128::write::signed(&mut cell, value).expect("writing to memory cannot fail");
            }
            cell
        })
        .collect();
    Column::new(name.into(), cells)
}

pub struct Table(DataFrame);

impl Table {
    pub fn of(columns: Vec<Column>) -> Result<Self> {
        Ok(Self(DataFrame::new_infer_height(columns)?))
    }

    pub fn from_parquet(bytes: &[u8]) -> Result<Self> {
        // Callers read subjects in parallel already.
        let reader = ParquetReader::new(Cursor::new(bytes)).read_parallel(ParallelStrategy::None);
        Ok(Self(reader.finish()?))
    }

    pub fn has(&self, name: &str) -> bool {
        self.0.column(name).is_ok()
    }

    pub fn text(&self, name: &str) -> Result<Vec<String>> {
        filled(name, self.0.column(name)?.str()?.iter().map(|cell| cell.map(str::to_owned)))
    }

    /// Each text with the number of rows in succession that have it.
    pub fn repeated_text(&self, name: &str) -> Result<Vec<(usize, String)>> {
        let repeats = self.0.column(name)?.str()?.iter().dedup_with_count();
        repeats.map(|(rows, cell)| Ok((rows, cell.with_context(|| format!("a row has no `{name}`"))?.into()))).collect()
    }

    pub fn optional_text(&self, name: &str) -> Result<Vec<Option<String>>> {
        Ok(self.0.column(name)?.str()?.iter().map(|cell| cell.map(str::to_owned)).collect())
    }

    pub fn optional_integers(&self, name: &str) -> Result<Vec<Option<i64>>> {
        Ok(self.0.column(name)?.i64()?.iter().collect())
    }

    pub fn numbers(&self, name: &str) -> Result<Vec<u32>> {
        filled(name, self.0.column(name)?.u32()?.iter())
    }

    pub fn optional_numbers(&self, name: &str) -> Result<Vec<Option<u32>>> {
        Ok(self.0.column(name)?.u32()?.iter().collect())
    }

    pub fn reals(&self, name: &str) -> Result<Vec<f64>> {
        filled(name, self.0.column(name)?.f64()?.iter())
    }

    pub fn optional_reals(&self, name: &str) -> Result<Vec<Option<f64>>> {
        Ok(self.0.column(name)?.f64()?.iter().collect())
    }

    pub fn names(&self) -> Vec<String> {
        self.0.get_column_names().into_iter().map(ToString::to_string).collect()
    }

    pub fn flags(&self, name: &str) -> Result<Vec<bool>> {
        filled(name, self.0.column(name)?.bool()?.iter())
    }

    pub fn kinds<T: DeserializeOwned>(&self, name: &str) -> Result<Vec<T>> {
        self.text(name)?.iter().map(|kind| parse_kind(kind)).collect()
    }

    pub fn indexes(&self, name: &str) -> Result<Vec<Vec<u32>>> {
        self.unpacked(name, true)
    }

    pub fn counts(&self, name: &str) -> Result<Vec<Vec<u32>>> {
        self.unpacked(name, false)
    }

    fn unpacked(&self, name: &str, differences: bool) -> Result<Vec<Vec<u32>>> {
        let unpack = |mut cell: &[u8]| {
            let mut list: Vec<u32> = Vec::with_capacity(cell.len());
            while !cell.is_empty() {
                let base = list.last().filter(|_| differences).copied().unwrap_or(0);
                let value = leb128::read::signed(&mut cell).ok()?.checked_add(base.into())?;
                list.push(value.try_into().ok()?);
            }
            Some(list)
        };
        let cells: Vec<_> = self.0.column(name)?.binary()?.iter().collect();
        let lists: Vec<_> =
            cells.into_par_iter().with_min_len(ROWS_PER_THREAD).map(|cell| cell.and_then(unpack)).collect();
        filled(name, lists.into_iter())
    }
}

pub fn parse_kind<T: DeserializeOwned>(name: &str) -> Result<T> {
    let kind: Result<T, serde::de::value::Error> = T::deserialize(name.into_deserializer());
    Ok(kind?)
}

fn filled<T>(name: &str, cells: impl Iterator<Item = Option<T>>) -> Result<Vec<T>> {
    (1..).zip(cells).map(|(row, cell)| cell.with_context(|| format!("row {row} has no valid `{name}`"))).collect()
}
