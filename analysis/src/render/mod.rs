//! Summaries and documents as text. Names and messages stay text in every format.

mod aggregate;
mod junit;
mod latex;
mod markdown;
mod note;
mod standing;
mod terminal;
mod tidy;
mod words;

pub use aggregate::Aggregate;
pub use junit::junit;
pub use latex::document_latex;
pub use markdown::document_markdown;
pub use note::{NOTE_CHARS, note};
pub use standing::Standing;
pub use terminal::document_terminal;
pub use tidy::{csv, spreadsheet_text};

pub use crate::report::{document, labelled::labelled_effects};
use crate::{Block, Summary};

/// The tables for a terminal of this width. See [`document_terminal`].
pub fn terminal(summary: &Summary, width: Option<usize>) -> String {
    document_terminal(&document(summary), width)
}

/// The tables as GitHub-flavoured Markdown.
pub fn markdown(summary: &Summary) -> String {
    document_markdown(&document(summary))
}

/// The tables as LaTeX. Each caption has the title, which says if the run is incomplete.
pub fn latex(summary: &Summary) -> String {
    let mut document = document(summary);
    if let Some(Block::Title(title)) = document.blocks.first_mut()
        && !summary.complete
    {
        title.push_str(" (incomplete)");
    }
    document_latex(&document)
}

/// One line, in which control codes and marks that reorder text are spelt out and do nothing.
pub fn inert(text: &str) -> String {
    let mut line = String::with_capacity(text.len());
    for c in text.chars() {
        match c {
            '\n' | '\r' | '\t' | '\u{2028}' | '\u{2029}' => line.push(' '),
            '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => line.extend(c.escape_unicode()),
            // XML forbids these two.
            '\u{fffe}' | '\u{ffff}' => line.extend(c.escape_unicode()),
            _ if c.is_control() => line.extend(c.escape_unicode()),
            _ => line.push(c),
        }
    }
    line
}
