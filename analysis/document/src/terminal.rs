//! A document as plain, aligned text.

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use crate::blocks::{Block, Document, Table};
use crate::unseen::inert;

const USUAL_WIDTH: usize = 100;
const NARROWEST_TEXT: usize = 10;
/// A longer word is broken before a table's other columns are squeezed for it.
const LONGEST_WORD: usize = 24;
const GUTTER: &str = "  ";

/// Renders a document within `width` columns, and no wider than 100. With no width, as for a pipe,
/// tables still fit 100 columns and each paragraph stays on one line, where it can be searched.
/// Figures are never broken, so a table of them may overrun a narrow terminal.
pub fn document_terminal(document: &Document, width: Option<usize>) -> String {
    let prose = width.map_or(usize::MAX, |width| {
        width.clamp(2 * NARROWEST_TEXT, USUAL_WIDTH)
    });
    let lines = |text: &str, width| wrap(&inert(text), width);
    let blocks = document.blocks.iter().map(|block| match block {
        Block::Title(text) => underlined(lines(text, prose), "="),
        Block::Heading(text) => underlined(lines(text, prose), "-"),
        Block::Paragraph(text) => lines(text, prose).join("\n"),
        Block::List(items) => {
            let items = items
                .iter()
                .map(|item| format!("- {}", lines(item, prose - 2).join("\n  ")));
            items.collect::<Vec<String>>().join("\n")
        }
        Block::Table(table) => table_lines(table, prose.min(USUAL_WIDTH)).join("\n"),
    });
    blocks
        .map(|block| block + "\n")
        .collect::<Vec<String>>()
        .join("\n")
}

fn underlined(lines: Vec<String>, mark: &str) -> String {
    let width = lines.iter().map(|line| line.width()).max().unwrap_or(0);
    format!("{}\n{}", lines.join("\n"), mark.repeat(width))
}

/// Breaks at spaces, and within a word only if it is wider than a line.
pub fn wrap(text: &str, width: usize) -> Vec<String> {
    let mut lines = Vec::new();
    let (mut line, mut used) = (String::new(), 0);
    for word in text.split(' ').filter(|word| !word.is_empty()) {
        if used > 0 && used + 1 + word.width() > width {
            lines.push(std::mem::take(&mut line));
            used = 0;
        } else if used > 0 {
            line.push(' ');
            used += 1;
        }
        for c in word.chars() {
            let cells = c.width().unwrap_or(0);
            if used > 0 && used + cells > width {
                lines.push(std::mem::take(&mut line));
                used = 0;
            }
            line.push(c);
            used += cells;
        }
    }
    lines.push(line);
    lines
}

fn table_lines(table: &Table, width: usize) -> Vec<String> {
    let (headings, rows) = table.inert_cells();
    let widths = column_widths(table, &headings, &rows, width);
    let rule: Vec<String> = widths.iter().map(|&width| "─".repeat(width)).collect();
    let mut lines = row_lines(table, &headings, &widths);
    lines.push(rule.join(GUTTER));
    lines.extend(rows.iter().flat_map(|row| row_lines(table, row, &widths)));
    lines
}

/// Narrows the column with the most spare width until the table fits. Words are broken only if it
/// cannot fit otherwise.
pub fn column_widths(
    table: &Table,
    headings: &[String],
    rows: &[Vec<String>],
    width: usize,
) -> Vec<usize> {
    let (mut widths, mut unbroken, mut least) = (Vec::new(), Vec::new(), Vec::new());
    for (at, (column, heading)) in table.columns.iter().zip(headings).enumerate() {
        let cells = rows
            .iter()
            .filter_map(|row| row.get(at))
            .map(|cell| cell.width());
        let cells = cells.max().unwrap_or(0);
        let word = heading
            .split(' ')
            .map(UnicodeWidthStr::width)
            .max()
            .unwrap_or(0);
        widths.push(cells.max(heading.width()).min(USUAL_WIDTH));
        least.push(if column.figures {
            cells.max(word.min(NARROWEST_TEXT))
        } else {
            NARROWEST_TEXT
        });
        let texts = rows.iter().filter_map(|row| row.get(at)).chain([heading]);
        let words = texts
            .flat_map(|text| text.split(' '))
            .map(UnicodeWidthStr::width);
        let words = words.filter(|&word| word <= LONGEST_WORD);
        unbroken.push(words.fold(least[at], usize::max));
    }
    let gutters = GUTTER.len() * widths.len().saturating_sub(1);
    for least in [unbroken, least] {
        while widths.iter().sum::<usize>() + gutters > width {
            let spare = |at: &usize| widths[*at].saturating_sub(least[*at]);
            let Some(at) = (0..widths.len())
                .max_by_key(spare)
                .filter(|at| spare(at) > 0)
            else {
                break;
            };
            widths[at] -= 1;
        }
    }
    widths
}

fn row_lines(table: &Table, row: &[String], widths: &[usize]) -> Vec<String> {
    let cells: Vec<Vec<String>> = row
        .iter()
        .zip(widths)
        .map(|(cell, &width)| wrap(cell, width))
        .collect();
    let height = cells.iter().map(Vec::len).max().unwrap_or(0);
    let line = |at: usize| {
        let parts = cells
            .iter()
            .zip(widths)
            .zip(&table.columns)
            .map(|((cell, width), column)| {
                let text = cell.get(at).map_or("", String::as_str);
                let space = " ".repeat(width.saturating_sub(text.width()));
                if column.figures {
                    space + text
                } else {
                    text.to_owned() + &space
                }
            });
        parts
            .collect::<Vec<String>>()
            .join(GUTTER)
            .trim_end()
            .to_owned()
    };
    (0..height).map(line).collect()
}
