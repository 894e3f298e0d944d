//! What the folder's files hold. None of it is a user's text.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::id::EventId;

/// A line of `turns.jsonl`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Turn {
    pub id: EventId,
    #[serde(with = "rfc3339")]
    pub time: Timestamp,
    /// The model that its last call was sent to.
    pub model: Option<String>,
    /// Whether that was the model that it was meant for.
    pub served: Served,
    pub outcome: Outcome,
    /// The HTTP status of its last reply.
    pub status: Option<u16>,
    /// The HTTP status with which the candidate refused a turn that was then substituted.
    #[serde(default)]
    pub candidate_status: Option<u16>,
    /// How many calls to the model it made.
    pub calls: u32,
    /// How many tool calls the model made.
    pub tool_calls: Option<u32>,
    /// Includes cached tokens, as an event's `usage` does.
    pub input_tokens: Option<u64>,
    pub output_tokens: Option<u64>,
    pub latency_ms: Option<f64>,
    /// The hash of its conversation.
    #[serde(default, with = "hex")]
    pub conversation: Option<u64>,
    /// Whether `events.jsonl` has its event.
    pub logged: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Served {
    /// The model of its arm, or outside a split the one that was asked for.
    AsAssigned,
    /// The incumbent, because the candidate failed.
    Substituted,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Answered,
    /// The model called tools, and their results never came back.
    EndedInCall,
    /// The reply had an error status.
    Error,
    /// The upstream could not be reached, or its reply broke off.
    Broken,
    /// The client left before the reply's end.
    Abandoned,
    /// It was served, but its request or reply could not be read.
    Unreadable,
}

/// A line of `flags.jsonl`. The last for an id wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Flag {
    pub id: EventId,
    pub corrected: bool,
    #[serde(with = "rfc3339")]
    pub time: Timestamp,
}

/// How much was dropped, by reason.
pub type Drops = BTreeMap<String, u64>;

/// `flag-count.json`, by which a report knows that flags have been taken out of the folder.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct FlagCount {
    pub flags: u64,
}

/// `fall-back.json`, which says that the incumbent serves everybody.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FallBack {
    #[serde(with = "rfc3339")]
    pub time: Timestamp,
}

/// `shadow/harm.json`, which keeps a verdict that an edit of the file could otherwise erase.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ShadowHarm {
    /// When a report first gave it.
    #[serde(with = "rfc3339")]
    pub time: Timestamp,
    pub scores: Vec<String>,
}

/// A time in UTC, to the millisecond, for `#[serde(with)]`.
pub mod rfc3339 {
    use jiff::Timestamp;
    use serde::{Deserialize, Deserializer, Serializer, de};

    pub fn serialize<S: Serializer>(time: &Timestamp, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&format_args!("{time:.3}"))
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Timestamp, D::Error> {
        (String::deserialize(from)?.parse()).map_err(de::Error::custom)
    }
}

/// A hash as text, since many readers of JSON round a number of 64 bits.
mod hex {
    use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

    pub fn serialize<S: Serializer>(hash: &Option<u64>, serializer: S) -> Result<S::Ok, S::Error> {
        hash.map(|hash| format!("{hash:016x}"))
            .serialize(serializer)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Option<u64>, D::Error> {
        let text = Option::<String>::deserialize(from)?;
        (text.map(|text| u64::from_str_radix(&text, 16)).transpose()).map_err(de::Error::custom)
    }
}
