//! `canary.json`, which keeps one comparison's turns and flags apart from another's.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::rows::rfc3339;
use crate::settings::{By, Canary};

/// The version of all the folder's formats.
pub const FORMAT: u32 = 1;

/// Whose folder it is.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Manifest {
    /// The version of the folder's formats.
    pub format: u32,
    /// The canary's name.
    pub name: String,
    /// Its seed.
    pub seed: u64,
    /// When it first served.
    #[serde(with = "rfc3339")]
    pub started: Timestamp,
    /// The id of the model in production.
    pub incumbent: String,
    /// The id of the model on trial, once there has been a split or a shadow.
    pub candidate: Option<String>,
    /// The unit, once there has been a split.
    pub by: Option<By>,
}

/// A key of the file that has changed under the folder, and what it was.
#[derive(Debug, PartialEq, Eq)]
pub struct Clash {
    pub keys: &'static [&'static str],
    pub was: String,
}

impl Manifest {
    /// That of a folder which begins at `now`.
    pub fn new(canary: &Canary, now: Timestamp) -> Self {
        let is_comparing = canary.split.is_some() || canary.shadow.is_some();
        let candidate = canary.candidate.as_ref().filter(|_| is_comparing);
        Self {
            format: FORMAT,
            name: canary.name.clone(),
            seed: canary.seed,
            started: Timestamp::from_millisecond(now.as_millisecond()).unwrap_or(now),
            incumbent: canary.incumbent.id().to_owned(),
            candidate: candidate.map(|it| it.id().to_owned()),
            by: canary.split.map(|it| it.by),
        }
    }

    /// What the folder's manifest becomes when `next` goes on in it.
    pub(super) fn followed_by(&self, next: Self) -> Result<Self, Clash> {
        let clash = |keys, was: String| Err(Clash { keys, was });
        if self.name != next.name {
            return clash(&["name"], format!("{:?}", self.name));
        }
        if self.seed != next.seed {
            return clash(&["seed"], self.seed.to_string());
        }
        if let Some(candidate) = &self.candidate {
            if self.incumbent != next.incumbent {
                return clash(&["incumbent"], format!("{:?}", self.incumbent));
            }
            if next.candidate.as_ref().is_some_and(|it| it != candidate) {
                return clash(&["candidate"], format!("{candidate:?}"));
            }
        }
        if let Some((by, _)) = self.by.zip(next.by).filter(|(old, new)| old != new) {
            return clash(&["split", "by"], format!("{:?}", by.as_str()));
        }
        Ok(Self {
            started: self.started,
            candidate: next.candidate.or_else(|| self.candidate.clone()),
            by: next.by.or(self.by),
            ..next
        })
    }
}
