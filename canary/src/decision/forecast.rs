//! Estimates how much longer a canary would take, if the rates seen so far continue.

use reenact_stats::first_above;

use super::input::DAY;
use super::result::Forecast;

/// No estimate goes beyond this many more units.
const MAX_UNITS: u64 = 1 << 30;

/// How fast new units arrive. Times are in seconds.
#[derive(Clone, Copy, Debug, Default)]
pub struct Pace {
    /// The time since the first unit began.
    pub age: i64,
    pub recent: u64,
    /// Units that have begun, but do not count yet.
    pub waiting: u64,
    pub wait: i64,
}

impl Pace {
    fn days(&self, units: u64) -> Option<f64> {
        let wait = self.wait as f64 / DAY as f64;
        if units <= self.waiting {
            return Some(wait * units as f64 / self.waiting.max(1) as f64);
        }
        let span = self.age.min(DAY) as f64 / DAY as f64;
        let new = (units - self.waiting) as f64;
        (self.recent > 0 && self.age > 0).then(|| wait + new * span / self.recent as f64)
    }
}

/// Finds the fewest further units that would show harm or clear the candidate. Each closure says
/// whether a number of further units would be enough.
pub fn estimate(
    pace: Pace,
    shows_harm: impl Fn(f64) -> bool,
    clears: impl Fn(f64) -> bool,
) -> Option<Forecast> {
    let ends = |units: u64| units >= MAX_UNITS || clears(units as f64) || shows_harm(units as f64);
    let units = if clears(0.0) {
        0
    } else {
        first_above(0, ends)?
    };
    (units < MAX_UNITS).then(|| Forecast {
        ends_in_harm: !clears(units as f64),
        units,
        days: pace.days(units),
    })
}
