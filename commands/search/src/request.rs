//! What a search is asked to do, and the one place that chooses between its kinds.

use reenact_document::Document;
use reenact_plan::Error;
use serde::{Deserialize, Serialize};

use crate::bisect::{Bisect, Bisected};
use crate::repair::{Repair, Repaired};
use crate::stage::{Stage, Stages, Stop};
use crate::subject::Subject;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "command", rename_all = "snake_case")]
pub enum Request {
    Bisect {
        variant: String,
        replays: usize,
    },
    Repair {
        variant: String,
        writer: String,
        candidates: usize,
        examples: usize,
    },
}

/// What a search found.
#[derive(Debug, Serialize)]
#[serde(untagged)]
pub enum Finding {
    Bisect(Bisected),
    Repair(Box<Repaired>),
}

impl Request {
    pub(crate) fn command(&self) -> &'static str {
        match self {
            Self::Bisect { .. } => "bisect",
            Self::Repair { .. } => "repair",
        }
    }

    pub(crate) fn variant(&self) -> &str {
        match self {
            Self::Bisect { variant, .. } | Self::Repair { variant, .. } => variant,
        }
    }

    /// The stages of the dearest course that the search can take. It refuses a search that cannot succeed.
    pub(crate) fn foresee(&self, subject: &Subject) -> Result<Vec<Stage>, Error> {
        match *self {
            Self::Bisect { replays, .. } => Ok(Bisect::new(subject, replays)?.foresee()),
            Self::Repair {
                candidates,
                examples,
                ..
            } => Ok(Repair::new(subject, candidates, examples)?.foresee()),
        }
    }

    /// Searches. The finding holds whatever was settled before any stop.
    pub(crate) async fn search(
        &self,
        subject: &Subject<'_>,
        stages: &mut impl Stages,
    ) -> Result<(Finding, Option<Stop>), Error> {
        Ok(match *self {
            Self::Bisect { replays, .. } => {
                let mut found = Bisected::default();
                let stop = Bisect::new(subject, replays)?
                    .search(stages, &mut found)
                    .await
                    .err();
                (Finding::Bisect(found), stop)
            }
            Self::Repair {
                candidates,
                examples,
                ..
            } => {
                let mut found = Box::default();
                let stop = Repair::new(subject, candidates, examples)?
                    .search(stages, &mut found)
                    .await
                    .err();
                (Finding::Repair(found), stop)
            }
        })
    }
}

impl Finding {
    pub(crate) fn describe(&self, variant: &str, document: &mut Document) {
        match self {
            Self::Bisect(found) => found.describe(variant, document),
            Self::Repair(found) => found.describe(variant, document),
        }
    }
}
