//! Reenact's instruments, as pure functions: facts and recall, and the judge's prompt and verdict.
//!
//! Internal to Reenact: this API may change in any release.
//!
//! - A [`Reader`] gives text its values. A [`Reading`] is one text, ready to say what it states,
//!   and [`Evidence`] is many.
//! - A [`FactSet`] holds a reference's [`Fact`]s, from a model's [`Span`]s or the built-in rules.
//! - [`assess`] scores an answer against them, and [`plant_errors`] corrupts them to test a judge.
//! - A [`Prose`] is a text read as sentences. An [`AnswerKey`] gives it a [`Grade`] by rules, and
//!   [`differ_in_substance`] tells whether two of them say the same.
//! - [`Instructions`] and [`extractor_request`] ask a model; [`read_verdict`], [`read_grade`],
//!   [`read_support`] and [`read_spans`] read its reply.
//! - [`match_calls`] pairs a replay's tool calls with the logged ones.
//! - [`fields`] compares answers that are JSON or a label, field by field.
//! - [`retrieval`] scores a ranking, and an answer's citations.
//! - [`family`] tells whether a judge is related to a model on trial.
//!
//! ```
//! use reenact_judges::{FactSet, Reader};
//!
//! let reader = Reader::default();
//! let facts = FactSet::by_rules(&reader, "B-7 sold $1.2M.", "How did B-7 sell?");
//! assert_eq!(facts.facts()[0].text(), "$1.2M");
//! assert!(reader.read("About 1,200,000 dollars.").states(&facts.facts()[0]));
//! ```

mod actions;
mod assess;
mod evidence;
mod fact;
mod fact_set;
mod family;
pub mod fields;
mod grade;
mod hashing;
mod likeness;
mod places;
mod plant;
mod prompt;
mod prose;
pub mod read;
mod reply;
pub mod retrieval;
mod verdict;

pub use actions::{CallMatch, match_calls};
pub use assess::{Assessment, Context, Fate, assess};
pub use evidence::Evidence;
pub use fact::{Fact, FactType, Span};
pub use fact_set::FactSet;
pub use family::family;
pub use grade::AnswerKey;
pub use likeness::{differ_in_substance, unsupported_claims, word_overlap};
pub use plant::{SmallError, plant_errors, plant_small_error};
pub use prompt::{Instructions, Pair, extractor_request, structured_request, with_media};
pub use prose::Prose;
pub use read::{Reader, Reading, UnknownLocale};
pub use reply::{
    Unreadable, read_grade, read_objects, read_pair_grades, read_spans, read_support, read_verdict,
};
pub use verdict::{Grade, Verdict};
