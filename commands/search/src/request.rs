//! What a search is asked to do, and the one place that chooses between its kinds.

use reenact_document::Document;
use reenact_plan::Error;
use serde::{Deserialize, Serialize};

use crate::repair::{Repair, Repaired};
use crate::stage::{Stage, Stages, Stop};
use crate::subject::Subject;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "command", rename_all = "snake_case")]
pub enum Request {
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
    Repair(Box<Repaired>),
}

impl Request {
    pub(crate) fn command(&self) -> &'static str {
        match self {
            Self::Repair { .. } => "repair",
        }
    }

    pub(crate) fn variant(&self) -> &str {
        match self {
            Self::Repair { variant, .. } => variant,
        }
    }

    /// The stages of the dearest course that the search can take. It refuses a search that cannot succeed.
    pub(crate) fn foresee(&self, subject: &Subject) -> Result<Vec<Stage>, Error> {
        match *self {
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
            Self::Repair(found) => found.describe(variant, document),
        }
    }

    /// The TOML to paste, if there is any.
    pub(crate) fn toml(&self) -> Option<&str> {
        match self {
            Self::Repair(found) => found.toml.as_deref(),
        }
    }
}
