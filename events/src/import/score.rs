//! A score found in a log, and what its name says about its meaning.

use serde_json::Value;

use super::value::{as_text, is_given};
use crate::table::key;

/// Names under which a yes is a complaint.
const COMPLAINTS: &[&str] = &["corrected", "flagged", "thumbsdown", "dislike", "incorrect"];

/// Names under which a yes is praise.
const PRAISE: &[&str] = &[
    "feedback", "thumbs", "thumb", "thumbsup", "helpful", "like", "liked", "vote", "rating",
];

pub(super) struct Score {
    /// The hash of the id that it is about.
    pub subject: u64,
    pub name: String,
    pub value: String,
    pub is_boolean: bool,
    /// Whether a model or a program gave it.
    pub is_automatic: bool,
}

impl Score {
    /// A record's fields whose names mean feedback. Complaint fields take priority, because a 0 in
    /// a praise field may only mean that the user did not vote.
    pub fn within(record: &Value, subject: u64) -> Vec<Self> {
        let named = |is_complaint: bool| -> Vec<Self> {
            (record.as_object().into_iter().flatten())
                .filter(|(name, value)| {
                    yes_is_complaint(name) == Some(is_complaint) && is_given(value)
                })
                .map(|(name, value)| Self {
                    subject,
                    name: name.clone(),
                    value: as_text(value).into(),
                    is_boolean: false,
                    is_automatic: false,
                })
                .collect()
        };
        (Some(named(true)).filter(|scores| !scores.is_empty())).unwrap_or_else(|| named(false))
    }
}

pub(super) fn bare(name: &str) -> String {
    let name = key(name);
    name.strip_prefix("user").unwrap_or(&name).into()
}

pub(super) fn yes_is_complaint(name: &str) -> Option<bool> {
    let name = &*bare(name);
    (COMPLAINTS.contains(&name).then_some(true)).or(PRAISE.contains(&name).then_some(false))
}
