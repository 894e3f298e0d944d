//! Where a run stands as a whole, which decides an exit code and the colour of a CI job.

use serde::Serialize;

use crate::summary::{Check, Ending, Status, Summary};

const RECORD: &str = "record";

/// The first of these that applies to a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Standing {
    /// It stopped early. Running the same command resumes it.
    Incomplete,
    /// A check failed, in the pilot or at the end.
    CheckFailed,
    Held,
    /// None of the above applies. Its findings may still be `worse`.
    Done,
}

impl Summary {
    #[doc(hidden)]
    pub fn standing(&self) -> Standing {
        match self.ending {
            Ending::Stopped(_) => Standing::Incomplete,
            _ if !self.valid => Standing::CheckFailed,
            Ending::Pilot | Ending::Shard => Standing::Incomplete,
            Ending::Complete | Ending::Decided if self.is_held() => Standing::Held,
            Ending::Complete | Ending::Decided => Standing::Done,
        }
    }

    /// Whether [`Self::mark_as_differing`] has marked it.
    #[doc(hidden)]
    pub fn differs_from_stored(&self) -> bool {
        self.checks.iter().any(|check| check.name == RECORD)
    }

    /// Marks this rebuilt summary as invalid and as differing from the stored one, in every format.
    #[doc(hidden)]
    pub fn mark_as_differing(&mut self) {
        let message =
            "The stored summary differs from this one, which is rebuilt from the trials: a file \
                       may have been changed. `reenact audit` names the differences."
                .to_owned();
        self.headline = format!("{message} {}", self.headline);
        self.notes.insert(0, message.clone());
        self.valid = false;
        // No instrument has this name, so the rebuilt figures are not withheld.
        self.checks.push(Check {
            name: RECORD.to_owned(),
            arm: None,
            instrument: Some("summary.json".to_owned()),
            status: Status::Fail,
            message,
        });
    }
}
