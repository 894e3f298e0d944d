//! The rows of a Parquet file, as JSON.

use std::fs::File;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

use jiff::Timestamp;
use parquet::basic::Compression;
use parquet::errors::ParquetError;
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::record::reader::RowIter;
use parquet::record::{Field, Row};
use serde_json::Value;

use super::error::ImportError;
use super::stream::{Item, Sink};
use super::value::as_text;

pub(super) const MAGIC: &[u8] = b"PAR1";
/// The values that are held for each column at once. A log's values are long.
const BATCH: usize = 64;

/// Gives each row and its number to `sink`.
pub(super) fn read(file: File, path: &Path, sink: &mut Sink<'_>) -> Result<(), ImportError> {
    let unusable = |problem: String| {
        let problem = format!(
            "the Parquet file cannot be read ({problem}); write it again with Snappy, or as JSON Lines"
        );
        ImportError::Unusable(path.display().to_string(), problem)
    };
    let reader = guarded(|| SerializedFileReader::new(file)).map_err(unusable)?;
    let mut columns = (reader.metadata().row_groups().iter()).flat_map(|group| group.columns());
    if columns.any(|column| {
        matches!(
            column.compression(),
            Compression::BROTLI(_) | Compression::LZO
        )
    }) {
        return Err(unusable("it is compressed with Brotli or LZO".into()));
    }
    let mut rows = RowIter::from_file_into(Box::new(reader)).with_batch_size(BATCH);
    let mut number = 0;
    while let Some(row) = guarded(|| rows.next().transpose()).map_err(unusable)? {
        number += 1;
        let cells = (row.get_column_iter()).map(|(name, cell)| (name.clone(), value(cell)));
        sink(number, Item::Record(cells.collect()))?;
    }
    Ok(())
}

/// The crate panics on some damaged files and rare types.
fn guarded<T>(step: impl FnOnce() -> Result<T, ParquetError>) -> Result<T, String> {
    match catch_unwind(AssertUnwindSafe(step)) {
        Ok(outcome) => outcome.map_err(|error| error.to_string()),
        Err(_) => Err("it is damaged, or has a column of a rare type".into()),
    }
}

/// A struct has every field that any row gave it, so its nulls were never logged.
fn object(group: &Row) -> Value {
    let fields = (group.get_column_iter()).map(|(name, field)| (name.clone(), value(field)));
    fields.filter(|(_, value)| !value.is_null()).collect()
}

fn value(field: &Field) -> Value {
    let time = |time: Result<Timestamp, _>| time.ok().map(|time| time.to_string()).into();
    match field {
        Field::Null => Value::Null,
        Field::Bool(flag) => (*flag).into(),
        Field::Str(text) => text.as_str().into(),
        // Some writers do not mark their text as text.
        Field::Bytes(bytes) => str::from_utf8(bytes.data()).ok().into(),
        Field::Date(days) => time(Timestamp::from_second(i64::from(*days) * 86_400)),
        Field::TimestampMillis(count) => time(Timestamp::from_millisecond(*count)),
        Field::TimestampMicros(count) => time(Timestamp::from_microsecond(*count)),
        Field::Group(group) => object(group),
        Field::ListInternal(list) => list.elements().iter().map(value).collect(),
        Field::MapInternal(map) => (map.entries().iter())
            .map(|(key, inner)| (as_text(&value(key)).into_owned(), value(inner)))
            .collect(),
        // The rest are numbers. Printing one keeps a 32-bit 0.2 from becoming 0.20000000298.
        number => number
            .to_string()
            .parse()
            .map_or(Value::Null, Value::Number),
    }
}
