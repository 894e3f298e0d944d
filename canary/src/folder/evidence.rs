//! Converts what the folder stores into the input of `decision`.

use jiff::{SignedDuration, Timestamp};

use super::manifest::SplitTerms;
use super::rows::Flag;
use crate::decision::input::{Exposure, Feedback, SplitDesign};
use crate::id::{Arm, EventId};

pub fn design(terms: SplitTerms) -> SplitDesign {
    let wait = SignedDuration::try_from_secs_f64(terms.wait_hours * 3600.0);
    SplitDesign {
        share: terms.share,
        margin: terms.margin,
        wait: wait.unwrap_or(SignedDuration::MAX),
        has_shadow: terms.beside_shadow,
    }
}

/// `None` unless the turn's arm was chosen at random.
pub fn exposure(id: &EventId) -> Option<Exposure> {
    let assignment = id.randomised()?;
    Some(Exposure {
        unit: assignment.unit,
        is_candidate: assignment.arm == Arm::Candidate,
        share: assignment.share,
        time: id.time(),
    })
}

pub fn feedback(flag: &Flag) -> Option<Feedback> {
    let exposure = exposure(&flag.id)?;
    let hash = blake3::hash(flag.id.to_string().as_bytes());
    Some(Feedback {
        turn: u64::from_le_bytes(*hash.as_bytes().first_chunk()?),
        exposure,
        corrected: flag.corrected,
        // The time is rounded as the file rounds it, so that the proxy and the report order flags
        // alike.
        time: Timestamp::from_millisecond(flag.time.as_millisecond()).ok()?,
    })
}
