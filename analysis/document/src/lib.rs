//! Writes headings, paragraphs and tables as terminal text, Markdown, LaTeX or CSV.
//!
//! `blocks` defines a [`Document`], and `terminal`, `markdown` and `latex` render it. `data`
//! gives its tables as numbers, which `figures` reads from their cells. `phrase`
//! formats figures and lists, and `unseen` escapes invisible characters.
//!
//! Internal to Reenact: this API may change in any release.

mod blocks;
mod data;
mod figures;
mod latex;
mod markdown;
mod phrase;
mod terminal;
mod unseen;

pub use blocks::{Block, Column, Document, Table, section};
pub use data::{DataColumn, Datum, document_csv, spreadsheet_text, table_csv, table_data};
pub use latex::document_latex;
pub use markdown::document_markdown;
pub use phrase::{
    EFFECT, UNKNOWN, counted, dollars, duration, effect, gather, grouped, known, list, out_of,
    p_value, percent, reasons, shell_word, signed,
};
pub use terminal::document_terminal;
pub use unseen::{harmless_json, inert, is_unseen};
