//! The file and the folder's rows, as the statistics take them.

use jiff::{SignedDuration, Timestamp};

use super::manifest::SplitTerms;
use super::rows::Flag;
use crate::decision::input::{Exposure, Feedback, SplitDesign, is_randomising};
use crate::id::{Arm, EventId};

/// How a split is judged on these terms.
pub fn design(terms: SplitTerms) -> SplitDesign {
    let wait = SignedDuration::try_from_secs_f64(terms.wait_hours * 3600.0);
    SplitDesign {
        share: terms.share,
        margin: terms.margin,
        wait: wait.unwrap_or(SignedDuration::MAX),
        has_shadow: terms.beside_shadow,
    }
}

/// A turn's place in the comparison, if chance chose its arm.
pub fn exposure(id: &EventId) -> Option<Exposure> {
    let assignment = id.assignment()?;
    is_randomising(assignment.share).then_some(Exposure {
        unit: assignment.unit,
        is_candidate: assignment.arm == Arm::Candidate,
        share: assignment.share,
        time: id.time(),
    })
}

/// A flag on a turn of the comparison.
pub fn feedback(flag: &Flag) -> Option<Feedback> {
    let exposure = exposure(&flag.id)?;
    let hash = blake3::hash(flag.id.to_string().as_bytes());
    Some(Feedback {
        turn: u64::from_le_bytes(*hash.as_bytes().first_chunk()?),
        exposure,
        corrected: flag.corrected,
        // As the file keeps it, so that the proxy and the report put flags in one order.
        time: Timestamp::from_millisecond(flag.time.as_millisecond()).ok()?,
    })
}
