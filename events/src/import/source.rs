//! Reads the records of one file: JSON, CSV, Parquet or another tool's results.

use std::io::{self, BufRead, Read};
use std::path::Path;

use serde_json::Value;

use super::error::ImportError;
use super::evaluation::Results;
use super::mapping::Mapping;
use super::parquet;
use super::place::Place;
use super::report::Reporter;
use super::stream::{self, Item};
use super::value::is_too_deep;
use crate::input;
use crate::table::Sheet;

pub(super) struct Record {
    pub place: Place,
    pub value: Value,
    pub origin: Origin,
}

/// The kind of file that a record is from.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Origin {
    /// JSON or Parquet.
    Typed,
    /// A row of CSV, whose values are all text.
    Csv,
    /// A result of this evaluation tool, already rewritten as an event.
    Evaluation(&'static str),
}

pub(super) fn read(
    path: &Path,
    mapping: &mut Mapping,
    reporter: &mut Reporter,
    mut take: impl FnMut(Record, &mut Mapping, &mut Reporter) -> Result<(), ImportError>,
) -> Result<(), ImportError> {
    let unreadable = |error| ImportError::Unreadable(path.into(), error);
    let mut reader = input::open(path).map_err(unreadable)?;
    let start = input::start(&mut reader).map_err(unreadable)?;
    let results = Results::of(&start);
    let is_parquet = start.starts_with(parquet::MAGIC);
    let origin = match results {
        Some(results) => Origin::Evaluation(results.tool()),
        None if is_parquet || is_json(path, &start) => Origin::Typed,
        None => Origin::Csv,
    };
    let mut reader = io::Cursor::new(start).chain(reader);
    reporter.open(path);
    mapping.start_file();
    let kept = mapping.roots();
    let mut sink = |line, item, mapping: &mut Mapping| {
        let place = reporter.place(line);
        let reason = match item {
            Item::Record(value) if !is_too_deep(&value) => {
                let record = Record {
                    place,
                    value,
                    origin,
                };
                return take(record, mapping, reporter);
            }
            Item::Record(_) => "the record is nested over 100 deep".into(),
            Item::Broken(reason) => reason,
        };
        reporter.skip(place, &reason);
        Ok(())
    };
    if origin == Origin::Typed && !is_parquet {
        let mut sink = |line, item| sink(line, item, mapping);
        return stream::read(reader, path, &kept, &mut sink);
    }
    let copy = match path.is_file() && !input::is_standard_input(path) {
        true => input::open_seekable(path).map_err(unreadable)?,
        false => {
            let mut copy = tempfile::tempfile()?;
            io::copy(&mut reader, &mut copy).map_err(unreadable)?;
            copy
        }
    };
    if is_parquet {
        return parquet::read(copy, path, &mut |line, item| sink(line, item, mapping));
    }
    if let Some(results) = results {
        return results.read(&copy, path, &mut |line, item| sink(line, item, mapping));
    }
    // A column's last row can settle how its first is read, so the rows are read twice.
    let names = mapping.column_names();
    for is_learning in [true, false] {
        rows(input::rewound(&copy)?, path, &names, |line, row| {
            if is_learning {
                mapping.learn(&row);
                return Ok(());
            }
            sink(line, Item::Record(row), mapping)
        })?;
    }
    Ok(())
}

fn is_json(path: &Path, start: &[u8]) -> bool {
    let name = path.to_string_lossy().to_lowercase();
    match name.trim_end_matches(".gz").rsplit('.').next() {
        Some("csv" | "tsv") => false,
        Some("json" | "jsonl" | "ndjson") => true,
        _ => matches!(start.trim_ascii_start(), [] | [b'{' | b'[', ..]),
    }
}

/// Gives each row as an object of its cells, by heading.
fn rows(
    reader: impl BufRead,
    path: &Path,
    names: &[String],
    mut take: impl FnMut(u64, Value) -> Result<(), ImportError>,
) -> Result<(), ImportError> {
    let known: Vec<&str> = names.iter().map(String::as_str).collect();
    let sheet = Sheet::new(reader, &path.display().to_string(), &known)?;
    let headers = sheet.headers().to_vec();
    for row in sheet {
        let row = row?;
        let mut cells = serde_json::Map::new();
        for (column, name) in headers.iter().enumerate() {
            let cell = || row.get(column).replace("\r\n", "\n").into();
            cells.entry(name).or_insert_with(cell);
        }
        take(row.line, cells.into())?;
    }
    Ok(())
}
