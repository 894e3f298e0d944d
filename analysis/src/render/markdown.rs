//! A document as GitHub-flavoured Markdown.

use super::inert;
use crate::{Block, Document, Table};

/// Renders a document as Markdown.
pub fn document_markdown(document: &Document) -> String {
    let blocks = document.blocks.iter().map(|block| match block {
        Block::Title(text) => format!("# {}\n", escape(text)),
        Block::Heading(text) => format!("## {}\n", escape(text)),
        Block::Paragraph(text) => format!("{}\n", escape_line(text)),
        Block::List(items) => items
            .iter()
            .map(|item| format!("- {}\n", escape_line(item)))
            .collect(),
        Block::Table(table) => table_markdown(table),
    });
    blocks.collect::<Vec<String>>().join("\n")
}

fn table_markdown(table: &Table) -> String {
    let line = |cells: Vec<String>| format!("| {} |\n", cells.join(" | "));
    let columns = || table.columns.iter();
    let mut text = line(columns().map(|column| escape(&column.heading)).collect());
    text += &line(
        columns()
            .map(|column| if column.figures { "--:" } else { ":--" }.into())
            .collect(),
    );
    for row in &table.rows {
        text += &line(row.iter().map(|cell| escape(cell)).collect());
    }
    text
}

fn escape(text: &str) -> String {
    let chars: Vec<char> = inert(text).trim().chars().collect();
    let in_word = |at: Option<usize>| {
        at.and_then(|at| chars.get(at))
            .is_some_and(|c| c.is_alphanumeric())
    };
    let mut escaped = String::new();
    for (at, &c) in chars.iter().enumerate() {
        let special = match c {
            // Inside a word it is never emphasis, and settings' names stay searchable.
            '_' => !(in_word(at.checked_sub(1)) && in_word(Some(at + 1))),
            _ => "\\`*[]<>|~&#$".contains(c),
        };
        if special {
            escaped.push('\\');
        }
        escaped.push(c);
    }
    escaped
}

/// Also keeps the start of a line from opening a list or a rule.
fn escape_line(text: &str) -> String {
    let mut line = escape(text);
    let digits = line.bytes().take_while(u8::is_ascii_digit).count();
    let rest = &line[digits..];
    let marks: &[&str] = if digits == 0 {
        &["-", "+"]
    } else {
        &[". ", ") "]
    };
    if marks.iter().any(|mark| rest.starts_with(mark)) {
        line.insert(digits, '\\');
    }
    line
}
