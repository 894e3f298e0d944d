//! How many events it takes to know.
//!
//! `rates` sizes a comparison of two flag rates, by `fisher`'s exact enumeration. `replay` sizes
//! an experiment from an earlier run's summary, by the `paired` guarded t test.

mod fisher;
pub(crate) mod paired;
pub(crate) mod rates;
pub(crate) mod replay;

use reenact_document::grouped;
use reenact_stats::ALPHA;

use crate::attribution::gate::GATE;

/// The power that is aimed for unless another is asked for.
pub const USUAL_POWER: f64 = 0.8;

/// The level that a variant must reach when it alone has an effect: Holm's worst case.
pub fn strictest_alpha(variants: usize, is_crossed: bool) -> f64 {
    (if is_crossed { GATE } else { ALPHA }) / variants.max(1) as f64
}

/// The most events an arm that rates are enumerated for.
const MOST_EVENTS: u64 = 1_000_000;

/// Why a question about power has no answer.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Error {
    /// A figure is outside its limits.
    #[error("{name} must be {limits}, and is {value}")]
    OutOfRange {
        /// What the figure is.
        name: &'static str,
        /// What it may be.
        limits: &'static str,
        /// What it was.
        value: f64,
    },
    /// There is no difference to detect.
    #[error("the two rates are equal, and no number of events tells them apart")]
    EqualRates,
    /// The enumeration would pass its limit.
    #[error(
        "these rates need more than {} events an arm, which is the most that Reenact enumerates; \
         ask about a larger difference or a lower power",
        grouped(MOST_EVENTS)
    )]
    TooManyEvents,
    /// No variant has figures to plan from.
    #[error("this run cannot size another: {0}")]
    NothingToPlanFrom(String),
}

fn require(name: &'static str, value: f64, holds: bool, limits: &'static str) -> Result<(), Error> {
    holds.then_some(()).ok_or(Error::OutOfRange {
        name,
        limits,
        value,
    })
}

fn require_power(power: f64) -> Result<(), Error> {
    let holds = (0.5..=0.9999).contains(&power);
    require("the power", power, holds, "from 0.5 to 0.9999")
}
