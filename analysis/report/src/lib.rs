//! Summaries and documents as text. Names and messages stay text in every format.

mod aggregate;
mod csv;
pub mod html;
mod junit;
mod note;
mod tables;
mod text;
mod words;

pub use aggregate::Aggregate;
pub use csv::{spreadsheet_text, summary_csv};
pub use junit::junit;
pub use note::{NOTE_CHARS, aggregate_note, note};
pub use tables::document;
pub use tables::labelled::labelled_effects;
pub use tables::power::{rate_plan_document, replay_plan_document};
pub use text::{latex, markdown, terminal};
