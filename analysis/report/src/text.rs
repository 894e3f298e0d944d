//! A summary as text for a terminal, as Markdown or as LaTeX.

use reenact_analysis::Summary;
use reenact_document::{Block, Document, document_latex, document_markdown, document_terminal};

use crate::tables::document;

/// The tables for a terminal of this width. See [`document_terminal`].
pub fn terminal(summary: &Summary, width: Option<usize>) -> String {
    document_terminal(&document(summary), width)
}

pub fn markdown(summary: &Summary) -> String {
    document_markdown(&document(summary))
}

pub fn latex(summary: &Summary) -> String {
    document_latex(&standalone_document(summary))
}

/// The tables, for use apart from the headline. The title says if the run is incomplete.
pub fn standalone_document(summary: &Summary) -> Document {
    let mut document = document(summary);
    if let Some(Block::Title(title)) = document.blocks.first_mut()
        && !summary.complete
    {
        title.push_str(" (incomplete)");
    }
    document
}
