//! Compares answers that are JSON or a label, field by field.
//!
//! `read` finds the JSON or the label in a text, and `schema` checks it. A [`Layout`] knows which
//! keys and values of a log are names, and `compare` sets an answer beside its reference.

mod compare;
mod layout;
mod read;
mod schema;

pub use compare::{Comparer, Field, FieldResult, grade_of_fields};
pub use layout::{LABEL, Layout, NO_LABEL, OTHER_LABEL, is_closed_set};
pub use read::{
    find_json, find_own_json, is_label, json_answer, label_key, label_text, last_match,
    marked_label,
};
pub use schema::Schemas;
