//! A summary as text for a terminal, as Markdown or as LaTeX.

use reenact_analysis::Summary;
use reenact_document::{Block, document_latex, document_markdown, document_terminal};

use crate::tables::document;

/// The tables for a terminal of this width. See [`document_terminal`].
pub fn terminal(summary: &Summary, width: Option<usize>) -> String {
    document_terminal(&document(summary), width)
}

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
