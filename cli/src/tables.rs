//! The `--table` flag, and the formats that a document's tables can be written in.

use std::io;

use reenact_document::{
    Datum, Document, Table, document_csv, document_latex, document_markdown, document_terminal,
    table_data,
};
use serde_json::{Map, Value, json};

use crate::exit::Failure;
use crate::output;

/// The version of the JSON that `--table` gives.
const FORMAT: u32 = 1;

#[derive(clap::Args)]
pub struct Picked {
    /// Give only this table, and not the whole report. Repeat it for several. An unknown name lists them all
    #[arg(long = "table", value_name = "NAME")]
    names: Vec<String>,
}

impl Picked {
    /// The tables that were asked for, if any were.
    pub fn of(&self, document: impl FnOnce() -> Document) -> Result<Option<Document>, Failure> {
        if self.names.is_empty() {
            return Ok(None);
        }
        let document = document();
        document.pick(&self.names).map(Some).map_err(|unknown| {
            let names: Vec<&str> = document.tables().map(|table| &*table.name).collect();
            Failure::bad_input(match names.is_empty() {
                true => "--table: this report has no tables".to_owned(),
                false => format!(
                    "--table: this report has no table named {unknown:?}; it has {}",
                    names.join(", ")
                ),
            })
        })
    }
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum TableFormat {
    /// Aligned text
    Terminal,
    /// GitHub-flavoured Markdown
    #[value(alias = "md")]
    Markdown,
    /// The tables' rows, with one number in a cell
    Csv,
    /// One object, on one line
    Json,
    /// booktabs tables, to paste into a paper
    #[value(alias = "tex")]
    Latex,
}

impl TableFormat {
    pub fn render(self, document: &Document, width: Option<usize>) -> io::Result<String> {
        Ok(match self {
            Self::Terminal => document_terminal(document, width),
            Self::Markdown => document_markdown(document),
            Self::Csv => document_csv(document),
            Self::Latex => document_latex(document),
            Self::Json => {
                let tables = document
                    .tables()
                    .map(|table| (table.name.clone(), rows(table)));
                let tables: Map<String, Value> = tables.collect();
                output::json(&json!({"format": FORMAT, "tables": tables}))? + "\n"
            }
        })
    }
}

fn rows(table: &Table) -> Value {
    let columns = table_data(table);
    let row = |at: usize| {
        Value::from_iter(columns.iter().map(|column| {
            let value = match &column.cells[at] {
                Datum::Empty => Value::Null,
                Datum::Text(text) => json!(text),
                Datum::Number(number) if number.fract() == 0.0 => json!(*number as i64),
                Datum::Number(number) => json!(number),
            };
            (column.name.as_str(), value)
        }))
    };
    (0..table.rows.len()).map(row).collect()
}
