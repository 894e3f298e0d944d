//! Logged events: what one is, how a file of them is read, and how a sample is drawn.
//!
//! - An [`Event`] is one logged user turn, read from a line of JSON.
//! - A [`Log`] streams a file of such lines, and reads any of them again by its [`Place`].
//! - [`input`], [`table`] and [`cell`] read files, CSV and values as people save them.
//! - [`telemetry`] reads each turn's measurements, from events or from a table with no text.
//! - [`import`] turns traces and other logs into events.
//! - [`trec`] turns TREC runs and their judgments into events.
//! - [`label`] names the labels that Reenact writes.
//! - A [`Filter`] is an experiment's `where` table.
//! - A [`Sampler`] draws a stratified [`Sample`], and [`seeded`] makes every seeded choice.
//!
//! ```
//! let line = br#"{"messages":[{"role":"user","content":"Is B-7 in stock?"},
//!                             {"role":"assistant","content":"Yes, 40 drums."}]}"#;
//! let event = reenact_events::Event::parse(line)?;
//! assert_eq!(&*event.answer(), "Yes, 40 drums.");
//! # Ok::<(), reenact_events::EventError>(())
//! ```
//!
//! Internal to Reenact: this API may change in any release.

pub mod cell;
mod error;
mod event;
pub mod expected;
mod fields;
mod filter;
pub mod import;
pub mod input;
mod json;
pub mod label;
mod line;
mod log;
mod pairing;
mod retrieval;
mod sample;
mod settings;
pub mod table;
pub mod telemetry;
pub mod trec;
mod turn;

pub use error::{EventError, LogError};
pub use event::Event;
pub use expected::Expected;
pub use fields::LoggedUsage;
pub use filter::Filter;
pub use json::{canonical_json, json_flag};
pub use log::{Log, MAX_EVENT_BYTES, Place, Scan};
pub use pairing::exchanges;
pub use retrieval::{Grades, Retrieved};
pub use sample::{Member, Sample, Sampler, StratumCount, StratumSpec, seeded};
pub use turn::calls_as_answer;

/// The JSON Schema of an event in its plain spelling. The reader is more forgiving.
pub const SCHEMA: &str = include_str!("schema.json");
pub use event::COLUMN;
pub use event::INPUT_HASH;
pub use event::SCORING_HASH;
