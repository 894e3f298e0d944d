//! `canary.json`, which keeps one comparison's turns and flags apart from another's.

use std::fmt::Debug;

use jiff::Timestamp;
use reenact_variants::SystemChange;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::rows::rfc3339;
use crate::settings::Canary;
use crate::settings::written::By;

/// The version of all the folder's formats.
pub const FORMAT: u32 = 1;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Manifest {
    pub format: u32,
    pub name: String,
    pub seed: u64,
    #[serde(with = "rfc3339")]
    pub started: Timestamp,
    pub incumbent: String,
    /// The id of the model on trial, once there has been a split or a shadow.
    pub candidate: Option<String>,
    /// A hash of the change to the candidate's system prompt, if it has one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub system: Option<String>,
    /// The split's terms, once there has been a split.
    pub split: Option<SplitTerms>,
}

/// A split as the proxy served it. All but `share` is fixed once a turn has been compared, since a
/// test whose terms are chosen after looking proves nothing.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct SplitTerms {
    pub by: By,
    /// The candidate's current share, which is 0 if `[split]` has been removed from the file.
    pub share: f64,
    pub margin: f64,
    pub wait_hours: f64,
    /// Whether a shadow takes half of the 5% from its test for harm.
    pub beside_shadow: bool,
}

impl SplitTerms {
    /// What the file asks for.
    pub fn written(canary: &Canary) -> Option<Self> {
        canary.split.map(|split| Self {
            by: split.by,
            share: split.share,
            margin: split.margin,
            wait_hours: split.wait.as_secs_f64() / 3600.0,
            beside_shadow: canary.shadow.is_some(),
        })
    }

    #[must_use]
    pub fn at(self, share: f64) -> Self {
        Self { share, ..self }
    }
}

/// A key of the canary's file that no longer matches the folder, and its earlier value.
#[derive(Debug, PartialEq, Eq)]
pub struct Conflict {
    pub keys: &'static [&'static str],
    /// `None` if only its hash was kept.
    pub was: Option<String>,
}

impl Conflict {
    fn at(keys: &'static [&'static str], was: impl Debug) -> Option<Self> {
        let was = Some(format!("{was:?}"));
        Some(Self { keys, was })
    }
}

impl Manifest {
    pub fn new(canary: &Canary, now: Timestamp) -> Self {
        let is_comparing = canary.split.is_some() || canary.shadow.is_some();
        let candidate = canary.candidate.as_ref().filter(|_| is_comparing);
        Self {
            format: FORMAT,
            name: canary.name.clone(),
            seed: canary.seed,
            started: Timestamp::from_millisecond(now.as_millisecond()).unwrap_or(now),
            incumbent: canary.incumbent.id().to_owned(),
            candidate: candidate.map(|model| model.id().to_owned()),
            system: candidate.and(canary.system.as_ref()).map(hash),
            split: SplitTerms::written(canary),
        }
    }

    /// The conflict, if `next` has another name or seed and so would make different ids.
    pub fn other_ids(&self, next: &Self) -> Option<Conflict> {
        if self.name != next.name {
            return Conflict::at(&["name"], &self.name);
        }
        Conflict::at(&["seed"], self.seed).filter(|_| self.seed != next.seed)
    }

    /// The conflict, if `next` would compare other models or other units.
    pub fn other_comparison(&self, next: &Self) -> Option<Conflict> {
        let candidate = self.candidate.as_ref()?;
        if self.incumbent != next.incumbent {
            return Conflict::at(&["incumbent"], &self.incumbent);
        }
        if next
            .candidate
            .as_ref()
            .is_some_and(|model| model != candidate)
        {
            return Conflict::at(&["candidate"], candidate);
        }
        if next.candidate.is_some() && next.system != self.system {
            return Some(Conflict {
                keys: &["system"],
                was: None,
            });
        }
        let (old, new) = self.split.zip(next.split)?;
        Conflict::at(&["split", "by"], old.by.as_str()).filter(|_| old.by != new.by)
    }

    /// The manifest after `next` takes over this folder.
    pub fn followed_by(&self, next: Self) -> Self {
        Self {
            started: self.started,
            system: match next.candidate {
                Some(_) => next.system,
                None => self.system.clone(),
            },
            candidate: next.candidate.or_else(|| self.candidate.clone()),
            split: next.split.or(self.split.map(|terms| terms.at(0.0))),
            ..next
        }
    }
}

/// The text itself is not stored, since a canary may be told to keep none.
fn hash(change: &SystemChange) -> String {
    let parts = match change {
        SystemChange::Text(text) => json!(["text", text]),
        SystemChange::Append(text) => json!(["append", text]),
        SystemChange::Replace { from, to } => json!(["replace", from, to]),
        SystemChange::ReplaceAndAppend { from, to, more } => json!(["replace", from, to, more]),
    };
    blake3::hash(parts.to_string().as_bytes()).to_hex()[..16].to_owned()
}
