//! Tables as data for a program or a spreadsheet, with one number in each cell of figures.

use crate::blocks::{Document, Table};
use crate::figures::numbers;
use crate::phrase::UNKNOWN;
use crate::unseen::inert;

const INTERVAL: &str = " [95% interval]";

#[derive(Clone, Debug, PartialEq)]
pub enum Datum {
    Empty,
    Text(String),
    Number(f64),
}

/// A column, whose name is unique in its table.
#[derive(Clone, Debug, PartialEq)]
pub struct DataColumn {
    pub name: String,
    pub cells: Vec<Datum>,
}

/// The table's columns, with those of figures split so that each cell holds one number. A cell that
/// numbers cannot stand for, such as `withheld` or `<0.001`, is repeated in a column of notes.
pub fn table_data(table: &Table) -> Vec<DataColumn> {
    let mut columns: Vec<DataColumn> = Vec::new();
    for (at, column) in table.columns.iter().enumerate() {
        let cells = table.rows.iter();
        let cells = cells.map(|row| row.get(at).map_or("", String::as_str));
        let cells: Vec<&str> = cells.collect();
        let parts = match column.figures {
            true => split(&column.heading, &cells),
            false => vec![DataColumn {
                name: column.heading.clone(),
                cells: cells.into_iter().map(text).collect(),
            }],
        };
        for mut part in parts {
            while columns.iter().any(|other| other.name == part.name) {
                part.name.push('_');
            }
            columns.push(part);
        }
    }
    columns
}

fn text(cell: &str) -> Datum {
    match cell {
        "" => Datum::Empty,
        _ => Datum::Text(cell.to_owned()),
    }
}

fn split(heading: &str, cells: &[&str]) -> Vec<DataColumn> {
    let read: Vec<_> = cells.iter().map(|cell| numbers(cell)).collect();
    let (heading, mut endings) = match heading.strip_suffix(INTERVAL) {
        Some(heading) => (heading, vec!["", " low", " high"]),
        None => (heading, Vec::new()),
    };
    for (ending, _) in read.iter().flatten().flatten() {
        if !endings.contains(ending) {
            endings.push(ending);
        }
    }
    if endings.is_empty() {
        endings.push("");
    }
    let column = |ending: &str| DataColumn {
        name: format!("{heading}{ending}"),
        cells: Vec::from_iter(read.iter().map(|numbers| {
            let number = numbers.iter().flatten().find(|number| number.0 == ending);
            number.map_or(Datum::Empty, |number| Datum::Number(number.1))
        })),
    };
    let mut columns: Vec<DataColumn> = endings.into_iter().map(column).collect();
    let notes = cells.iter().zip(&read).map(|(&cell, numbers)| {
        let is_exact = numbers.is_some() && !cell.starts_with('<');
        text(if is_exact || cell == UNKNOWN {
            ""
        } else {
            cell
        })
    });
    let cells: Vec<Datum> = notes.collect();
    if cells.iter().any(|note| *note != Datum::Empty) {
        let name = format!("{heading} note");
        columns.push(DataColumn { name, cells });
    }
    columns
}

/// One table as CSV, which no spreadsheet runs as a formula.
pub fn table_csv(table: &Table) -> String {
    write(&table_data(table))
}

/// A document's tables as one CSV. Where there are several, their rows follow each other under all
/// their columns, and the first column names each row's table.
pub fn document_csv(document: &Document) -> String {
    let tables: Vec<&Table> = document.tables().collect();
    if let [table] = tables[..] {
        return table_csv(table);
    }
    let (mut all, mut rows) = (Vec::<DataColumn>::new(), 0);
    for table in tables {
        let mut named = table.clone();
        named.columns = [Table::new().text(&["table"]).columns, named.columns].concat();
        (named.rows.iter_mut()).for_each(|row| row.insert(0, table.name.clone()));
        for DataColumn { name, cells } in table_data(&named) {
            let at = all.iter().position(|column| column.name == name);
            let at = at.unwrap_or_else(|| {
                let cells = Vec::new();
                all.push(DataColumn { name, cells });
                all.len() - 1
            });
            all[at].cells.resize(rows, Datum::Empty);
            all[at].cells.extend(cells);
        }
        rows += table.rows.len();
    }
    write(&all)
}

fn write(columns: &[DataColumn]) -> String {
    let safe = |text: &str| spreadsheet_text(&inert(text));
    let mut writer = csv::Writer::from_writer(Vec::new());
    // Rows of one length, written to memory, cannot fail.
    let _ = writer.write_record(columns.iter().map(|column| safe(&column.name)));
    for row in 0..columns.first().map_or(0, |column| column.cells.len()) {
        let _ = writer.write_record(columns.iter().map(|column| match column.cells.get(row) {
            Some(Datum::Text(text)) => safe(text),
            Some(Datum::Number(number)) => number.to_string(),
            _ => String::new(),
        }));
    }
    String::from_utf8_lossy(&writer.into_inner().unwrap_or_default()).into_owned()
}

/// A cell's text. A leading apostrophe keeps a spreadsheet from running it as a formula.
pub fn spreadsheet_text(text: &str) -> String {
    // In East Asian locales the full-width signs open a formula too.
    if text
        .trim_start()
        .starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠'])
    {
        format!("'{text}")
    } else {
        text.to_owned()
    }
}
