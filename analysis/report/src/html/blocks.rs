//! A document's paragraphs, lists and tables as HTML.

use maud::{Markup, html};
use reenact_document::{Block, Column, Table, inert};

use super::download::Place;
use super::tone::Tone;

/// The columns whose cells name an outcome.
const OUTCOMES: [&str; 4] = ["verdict", "finding", "standing", "result"];
/// A cell of text that is longer than this may wrap.
const SHORT_TEXT: usize = 28;

/// Markup that stands for the last cell of one row, whose text the CSV keeps.
pub struct LinkedCell {
    pub table: String,
    pub row: usize,
    pub markup: Markup,
}

/// Writes the blocks at `place`. With `fold`, the tables are closed until asked for.
pub fn write(blocks: &[Block], place: Place, fold: bool, linked: &[LinkedCell]) -> Markup {
    html! {
        @for block in blocks {
            @match block {
                Block::Title(text) | Block::Heading(text) => { h2 { (inert(text)) } }
                Block::Paragraph(text) => { p { (prose(&inert(text))) } }
                Block::List(items) => { ul { @for text in items { (item(text)) } } }
                Block::Table(rows) => {
                    @let table = table(rows, place.heading, linked);
                    div.table {
                        @if fold { details.fold { summary { "As a table" } (table) } } @else { (table) }
                        (place.csv_link(rows))
                    }
                }
            }
        }
    }
}

/// A sentence, with what it has in backticks set as code. If they do not pair up, they are a
/// user's own text and stay.
pub fn prose(text: &str) -> Markup {
    let parts: Vec<&str> = text.split('`').collect();
    let are_paired = parts.len() % 2 == 1 && !text.contains("``");
    html! {
        @if are_paired {
            @for (at, part) in parts.iter().enumerate() {
                @if at % 2 == 1 { code { (part) } } @else { (part) }
            }
        } @else { (text) }
    }
}

/// A list item. It is highlighted if it opens with an outcome in capitals, such as `FAIL judge: …`.
fn item(text: &str) -> Markup {
    let text = inert(text);
    let opening = text
        .split_once(' ')
        .filter(|(word, _)| *word == word.to_uppercase());
    match opening.and_then(|(word, rest)| Some((Tone::of_outcome(word)?, word, rest))) {
        Some((tone, word, rest)) => html! {
            li class={ "callout " (tone.class()) } { b { (word) } " " (prose(rest)) }
        },
        None => html! { li { (prose(&text)) } },
    }
}

/// A table in a scrolling box that the keyboard can reach. On a phone, a table with no figures is
/// stacked instead.
fn table(table: &Table, heading: &str, linked: &[LinkedCell]) -> Markup {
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
                    @for (at, row) in table.rows.iter().enumerate() {
                        @let linked = linked.iter().find(|cell| cell.row == at && cell.table == table.name);
                        tr {
                            @for (place, (column, text)) in table.columns.iter().zip(row).enumerate() {
                                (cell(column, text, linked.filter(|_| place + 1 == row.len())))
                            }
                        }
                    }
                }
            }
        }
    }
}

fn cell(column: &Column, text: &str, linked: Option<&LinkedCell>) -> Markup {
    let text = inert(text);
    let is_outcome = OUTCOMES
        .iter()
        .any(|name| name.eq_ignore_ascii_case(&column.heading));
    let tone = Tone::of_outcome(&text).filter(|_| is_outcome);
    let (word, rest) = text.split_at(text.find([' ', ',']).unwrap_or(text.len()));
    let is_long = !column.figures && text.chars().count() > SHORT_TEXT;
    html! {
        td.figures[column.figures].long[is_long] data-column=[(!column.figures).then(|| inert(&column.heading))] {
            @if let Some(linked) = linked { span { (linked.markup) } }
            @else if let Some(tone) = tone { (tone.badge(word)) (prose(rest)) }
            @else if is_long { (prose(&text)) }
            @else { (text) }
        }
    }
}

#[cfg(test)]
mod tests {

    use super::*;

    #[test]
    fn only_backticks_that_pair_up_become_code() {
        let written = |text| prose(text).into_string();
        assert_eq!(
            written("Raise `<max>` in `a`."),
            "Raise <code>&lt;max&gt;</code> in <code>a</code>."
        );
        assert_eq!(written("It`s <b>"), "It`s &lt;b&gt;");
        assert_eq!(written("```json```"), "```json```");
    }
}
