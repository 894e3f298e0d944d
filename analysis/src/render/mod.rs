//! Summaries and documents as text. Names and messages stay text in every format.

mod aggregate;
mod junit;
mod latex;
mod markdown;
mod note;
mod standing;
mod terminal;
mod tidy;
mod unseen;
mod words;

pub use aggregate::Aggregate;
pub use junit::junit;
pub use latex::document_latex;
pub use markdown::document_markdown;
pub use note::{NOTE_CHARS, note};
pub use standing::Standing;
pub use terminal::document_terminal;
pub use tidy::{csv, spreadsheet_text};
pub use unseen::{harmless_json, inert, is_unseen};

pub use crate::phrase::counted;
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
