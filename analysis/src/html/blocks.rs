//! A document's paragraphs, lists and tables as HTML.

use maud::{Markup, html};

use super::tone::Tone;
use crate::render::inert;
use crate::{Block, Column, Table};

/// The columns whose cells name an outcome.
const OUTCOMES: [&str; 3] = ["finding", "standing", "result"];
/// A cell of text that is longer than this may wrap.
const SHORT_TEXT: usize = 28;

/// Writes the blocks under `heading`. With `fold`, the tables are closed until asked for.
pub(super) fn write(blocks: &[Block], heading: &str, fold: bool) -> Markup {
    html! {
        @for block in blocks {
            @match block {
                Block::Title(text) | Block::Heading(text) => { h2 { (inert(text)) } }
                Block::Paragraph(text) => { p { (inert(text)) } }
                Block::List(items) => { ul { @for text in items { (item(text)) } } }
                Block::Table(rows) => {
                    @if fold {
                        details.fold { summary { "As a table" } (table(rows, heading)) }
                    } @else {
                        (table(rows, heading))
                    }
                }
            }
        }
    }
}

/// An item that opens with an outcome in capitals, as `FAIL judge: …` does, is called out.
fn item(text: &str) -> Markup {
    let text = inert(text);
    let opening = text
        .split_once(' ')
        .filter(|(word, _)| *word == word.to_uppercase());
    match opening.and_then(|(word, rest)| Some((Tone::of_outcome(word)?, word, rest))) {
        Some((tone, word, rest)) => html! {
            li class={ "callout " (tone.class()) } { b { (word) } " " (rest) }
        },
        None => html! { li { (text) } },
    }
}

/// A wide table scrolls in its own box, which the keyboard can reach.
/// One of words alone is stacked on a phone instead.
fn table(table: &Table, heading: &str) -> Markup {
    let is_prose = !table.columns.iter().any(|column| column.figures);
    html! {
        div.scroll.prose[is_prose] tabindex="0" role="group" aria-label={ "Table: " (heading) } {
            table {
                thead { tr {
                    @for column in &table.columns {
                        th.figures[column.figures] scope="col" { (inert(&column.heading)) }
                    }
                } }
                tbody {
                    @for row in &table.rows {
                        tr { @for (column, text) in table.columns.iter().zip(row) { (cell(column, text)) } }
                    }
                }
            }
        }
    }
}

fn cell(column: &Column, text: &str) -> Markup {
    let text = inert(text);
    let is_outcome = OUTCOMES
        .iter()
        .any(|name| name.eq_ignore_ascii_case(&column.heading));
    let tone = Tone::of_outcome(&text).filter(|_| is_outcome);
    let (word, rest) = text.split_at(text.find([' ', ',']).unwrap_or(text.len()));
    let is_long = !column.figures && text.chars().count() > SHORT_TEXT;
    html! {
        td.figures[column.figures].long[is_long] data-column=[(!column.figures).then(|| inert(&column.heading))] {
            @if let Some(tone) = tone { (tone.badge(word)) (rest) } @else { (text) }
        }
    }
}
