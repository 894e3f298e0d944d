//! Writes rows of cells as CSV, Parquet or JSON Lines.

use std::io::{self, Write};
use std::path::Path;
use std::sync::Arc;

use parquet::basic::{Compression, LogicalType, Repetition, Type as Physical};
use parquet::column::writer::ColumnWriter;
use parquet::errors::ParquetError;
use parquet::file::properties::WriterProperties;
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::types::Type;
use reenact_report::spreadsheet_text;
use reenact_runfolder::PARQUET_WRITER;
use serde_json::Value;

use super::columns::{CellType, Column};

#[derive(Clone, Copy)]
pub enum Format {
    Csv,
    Parquet,
    JsonLines,
}

pub enum Writer<'a, W: Write> {
    Csv(Box<csv::Writer<W>>),
    Parquet(Box<SerializedFileWriter<W>>),
    JsonLines(W, &'a [Column]),
}

impl Format {
    pub fn of(path: &Path) -> Option<Self> {
        match &*path.extension()?.to_str()?.to_lowercase() {
            "csv" => Some(Self::Csv),
            "parquet" => Some(Self::Parquet),
            "jsonl" | "ndjson" => Some(Self::JsonLines),
            _ => None,
        }
    }

    pub fn begin<W: Write + Send>(self, columns: &[Column], file: W) -> io::Result<Writer<'_, W>> {
        Ok(match self {
            Self::Csv => {
                let mut writer = csv::Writer::from_writer(file);
                writer.write_record(columns.iter().map(|column| spreadsheet_text(&column.name)))?;
                Writer::Csv(Box::new(writer))
            }
            Self::Parquet => {
                let properties = WriterProperties::builder()
                    .set_compression(Compression::SNAPPY)
                    .set_created_by(PARQUET_WRITER.to_owned());
                let (schema, properties) = (parquet_schema(columns)?, properties.build());
                let writer =
                    SerializedFileWriter::new(file, Arc::new(schema), Arc::new(properties))?;
                Writer::Parquet(Box::new(writer))
            }
            Self::JsonLines => Writer::JsonLines(file, columns),
        })
    }
}

impl<W: Write + Send> Writer<'_, W> {
    pub fn write(&mut self, rows: &[Vec<Value>]) -> io::Result<()> {
        match self {
            Self::Csv(writer) => rows
                .iter()
                .try_for_each(|row| Ok(writer.write_record(row.iter().map(csv_cell))?)),
            Self::Parquet(_) if rows.is_empty() => Ok(()),
            Self::Parquet(writer) => Ok(write_row_group(writer, rows)?),
            Self::JsonLines(file, columns) => rows.iter().try_for_each(|row| {
                let names = columns.iter().map(|column| &column.name);
                writeln!(file, "{}", Value::from_iter(names.zip(row.iter().cloned())))
            }),
        }
    }

    pub fn finish(self) -> io::Result<()> {
        match self {
            Self::Csv(mut writer) => writer.flush(),
            Self::Parquet(writer) => Ok(writer.close().map(drop)?),
            Self::JsonLines(..) => Ok(()),
        }
    }
}

fn csv_cell(cell: &Value) -> String {
    match cell {
        Value::Null => String::new(),
        Value::String(text) => spreadsheet_text(text),
        number => number.to_string(),
    }
}

fn parquet_schema(columns: &[Column]) -> Result<Type, ParquetError> {
    let fields = columns.iter().map(|column| {
        let (physical, logical) = match column.holds {
            CellType::Text => (Physical::BYTE_ARRAY, Some(LogicalType::String)),
            CellType::Integer => (Physical::INT64, None),
            CellType::Number => (Physical::DOUBLE, None),
        };
        let field = Type::primitive_type_builder(&column.name, physical);
        let field = field
            .with_repetition(Repetition::OPTIONAL)
            .with_logical_type(logical);
        field.build().map(Arc::new)
    });
    Type::group_type_builder("trial")
        .with_fields(fields.collect::<Result<_, _>>()?)
        .build()
}

fn write_row_group<W: Write + Send>(
    writer: &mut SerializedFileWriter<W>,
    rows: &[Vec<Value>],
) -> Result<(), ParquetError> {
    /// A column's values, and for each row 1 if it has a value or 0 if it is null.
    fn present<T>(
        rows: &[Vec<Value>],
        at: usize,
        read: fn(&Value) -> Option<T>,
    ) -> (Vec<T>, Vec<i16>) {
        let cells = Vec::from_iter(rows.iter().map(|row| read(&row[at])));
        let levels = cells.iter().map(|cell| i16::from(cell.is_some())).collect();
        (cells.into_iter().flatten().collect(), levels)
    }
    let mut group = writer.next_row_group()?;
    for at in 0.. {
        let Some(mut column) = group.next_column()? else {
            break;
        };
        match column.untyped() {
            ColumnWriter::Int64ColumnWriter(column) => {
                let (values, levels) = present(rows, at, Value::as_i64);
                column.write_batch(&values, Some(&levels), None)
            }
            ColumnWriter::DoubleColumnWriter(column) => {
                let (values, levels) = present(rows, at, Value::as_f64);
                column.write_batch(&values, Some(&levels), None)
            }
            ColumnWriter::ByteArrayColumnWriter(column) => {
                let (values, levels) = present(rows, at, |cell| Some(cell.as_str()?.into()));
                column.write_batch(&values, Some(&levels), None)
            }
            _ => Err(ParquetError::General("a column has an unknown type".into())),
        }?;
        column.close()?;
    }
    group.close().map(drop)
}
