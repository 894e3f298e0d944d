//! The result of a check, and which findings it affects.

use std::fmt;

use reenact_document::list;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::ending::Ending;

// The names of the checks that findings depend on.
pub const JUDGE: &str = "judge";
pub const MISSING: &str = "missing";
pub const POSITION: &str = "position";

pub const MIXED_JUDGES: &str =
    "the judge's served model changed between the scores compared, so it needs a new baseline";

/// A test of whether the measurement can be believed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Check {
    /// `fidelity`, `pairing`, `judge`, `position`, `evidence`, `manipulation` or `missing`.
    pub name: String,
    /// The arm it is about, or every arm.
    pub arm: Option<String>,
    /// The instrument it is about, or every instrument.
    pub instrument: Option<String>,
    /// How it came out.
    pub status: Status,
    /// The figure and, unless it passed, the likely cause and the next step.
    pub message: String,
}

impl Check {
    /// Whether this arm and instrument are in the check's scope.
    pub fn covers(&self, arm: &str, instrument: &str) -> bool {
        self.arm.as_deref().is_none_or(|own| own == arm)
            && self
                .instrument
                .as_deref()
                .is_none_or(|own| own == instrument)
    }
}

/// How a check came out.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Status {
    /// Nothing is amiss.
    Pass,
    /// The findings stand, with a caveat.
    Warn,
    /// The findings in its scope are withheld.
    Fail,
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// Why this arm's figures on this instrument are not a result, if they are not.
pub fn withheld(checks: &[Check], arm: &str, instrument: &str, ending: &Ending) -> Option<String> {
    // A check that fails in the pilot ends the run, so it withholds everything.
    let failed = checks.iter().filter(|check| {
        check.status == Status::Fail && (*ending == Ending::Pilot || check.covers(arm, instrument))
    });
    let mut names: Vec<&str> = failed.map(|check| check.name.as_str()).collect();
    names.dedup();
    let noun = if names.len() == 1 { "check" } else { "checks" };
    (!names.is_empty()).then(|| format!("the {} {noun} failed", list(&names)))
}

/// Whether this arm's scores and the control's come from different identities of the judge.
pub fn has_mixed_judges(checks: &[Check], arm: &str, judge: &str) -> bool {
    let of_an_arm = |check: &Check| check.name == JUDGE && check.arm.is_some();
    checks
        .iter()
        .any(|check| of_an_arm(check) && check.covers(arm, judge))
}

pub fn goes_by_position(checks: &[Check], arm: &str, judge: &str) -> bool {
    position_warning(checks, arm, judge).is_some()
}

/// The check that says that this judge goes by position in this arm, if one does.
pub fn position_warning<'a>(checks: &'a [Check], arm: &str, judge: &str) -> Option<&'a Check> {
    let warned = |check: &Check| check.name == POSITION && check.status != Status::Pass;
    (checks.iter()).find(|check| warned(check) && check.covers(arm, judge))
}
