//! The limits of a question about power, and the errors for passing them.

use reenact_document::grouped;

/// The largest number of events per arm for which power is computed.
pub const MOST_EVENTS: u64 = 1_000_000;

/// Why a question about power has no answer.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Error {
    #[error("{name} must be {limits}, and is {value}")]
    OutOfRange {
        name: &'static str,
        limits: &'static str,
        value: f64,
    },
    #[error("the two rates are equal, and no number of events tells them apart")]
    EqualRates,
    #[error(
        "these rates need more than {} events an arm, which is the most that Reenact enumerates; \
         ask about a larger difference or a lower power",
        grouped(MOST_EVENTS)
    )]
    TooManyEvents,
    #[error("this run cannot size another: {0}")]
    NothingToPlanFrom(String),
}

pub fn require(
    name: &'static str,
    value: f64,
    holds: bool,
    limits: &'static str,
) -> Result<(), Error> {
    holds.then_some(()).ok_or(Error::OutOfRange {
        name,
        limits,
        value,
    })
}

pub fn require_power(power: f64) -> Result<(), Error> {
    let holds = (0.5..=0.9999).contains(&power);
    require("the power", power, holds, "from 0.5 to 0.9999")
}
