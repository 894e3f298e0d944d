//! A document as GitHub-flavoured Markdown.

use crate::blocks::{Block, Document, Table};
use crate::unseen::inert;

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

/// Escapes text. A word that a site might turn into a link or a mention is written as code, since a
/// backslash does not prevent that.
fn escape(text: &str) -> String {
    // These characters end a word, because they are not safe in a code span inside a table.
    const ENDS: [char; 4] = [' ', '`', '|', '\\'];
    let mut escaped = String::new();
    for piece in inert(text).trim().split_inclusive(ENDS) {
        let word = piece.trim_end_matches(ENDS);
        let word = word.trim_end_matches(['.', ',', ';', ')']);
        if is_live(word) {
            escaped += &format!("`{word}`{}", escape_marks(&piece[word.len()..]));
        } else {
            escaped += &escape_marks(piece);
        }
    }
    escaped
}

/// Whether a site could take a word for a mention, an address, an issue's number or an emoji.
fn is_live(word: &str) -> bool {
    let after = |mark: char| word.split(mark).skip(1);
    let starts = |text: &str, count: usize, is: fn(char) -> bool| {
        text.chars().take(count).filter(|&c| is(c)).count() == count
    };
    let is_cutoff = word.split_once('@').is_some_and(|(metric, k)| {
        metric.ends_with(|c: char| c.is_ascii_alphabetic())
            && k.trim_end_matches(':').parse::<u32>().is_ok()
    });
    let lower = word.to_ascii_lowercase();
    (word.contains('@') && !is_cutoff)
        || ["://", "www."].iter().any(|mark| lower.contains(mark))
        || (lower.split("gh-").skip(1)).any(|rest| starts(rest, 1, char::is_numeric))
        || after('#').any(|rest| starts(rest, 1, char::is_alphanumeric))
        || after('.').any(|rest| starts(rest, 2, char::is_alphabetic))
        || after(':').count() > 1
}

fn escape_marks(text: &str) -> String {
    let chars: Vec<char> = text.chars().collect();
    let in_word = |at: Option<usize>| {
        at.and_then(|at| chars.get(at))
            .is_some_and(|c| c.is_alphanumeric())
    };
    let mut escaped = String::new();
    for (at, &c) in chars.iter().enumerate() {
        let special = match c {
            // An underscore inside a word is never emphasis. Leaving it keeps settings searchable.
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

/// Escapes text, and keeps its start from being read as a list item or a rule.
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
