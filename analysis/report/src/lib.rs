//! Lays out a summary for people and for CI. Every format escapes the names and messages in it.
//!
//! | Modules | What they write |
//! |---|---|
//! | `tables`, `text` | The full report, for a terminal or as Markdown or LaTeX |
//! | `short` | The short report, for a terminal |
//! | [`html`] | The same report as a page with plots |
//! | `csv`, `junit` | CSV and JUnit XML |
//! | `note` | A short note for a pull request or a chat |
//! | `aggregate` | Several runs in one table |
//! | `words` | The one-line phrases that those formats share |
//!
//! Internal to Reenact: this API may change in any release.

mod aggregate;
mod csv;
pub mod html;
mod junit;
mod note;
mod short;
mod tables;
mod text;
mod words;

pub use aggregate::Aggregate;
pub use csv::summary_csv;
pub use junit::junit;
pub use note::{NOTE_CHARS, aggregate_note, note};
pub use reenact_document::spreadsheet_text;
pub use short::{short_report, short_report_of_several};
pub use tables::document;
pub use tables::labelled::labelled_effects;
pub use tables::power::{rate_plan_document, replay_plan_document};
pub use text::{latex, markdown, standalone_document, terminal};
