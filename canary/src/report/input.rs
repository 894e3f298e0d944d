//! The file and the folder's rows, as the statistics take them.

use jiff::{SignedDuration, Timestamp};
use reenact_analysis::canary::{Exposure, Feedback, SplitDesign};

use crate::folder::Flag;
use crate::id::{Arm, EventId};
use crate::settings::Canary;

/// How the file's split is judged, if it has one.
pub fn design(canary: &Canary) -> Option<SplitDesign> {
    canary.split.map(|split| SplitDesign {
        share: split.share,
        margin: split.margin,
        wait: SignedDuration::try_from(split.wait).unwrap_or(SignedDuration::MAX),
        has_shadow: canary.shadow.is_some(),
    })
}

/// A turn's place in the comparison, if chance chose its arm.
pub fn exposure(id: &EventId) -> Option<Exposure> {
    let assignment = id.assignment()?;
    (assignment.share > 0.0 && assignment.share < 1.0).then_some(Exposure {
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
