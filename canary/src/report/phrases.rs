//! How a report writes times and figures.

use jiff::Timestamp;
use reenact_document::{counted, grouped};

use crate::decision::result::Harm;

pub fn moment(time: Timestamp) -> String {
    time.strftime("%Y-%m-%d at %H:%M UTC").to_string()
}

/// A difference of shares: `2 points`, `0.25 points`.
pub fn points(difference: f64) -> String {
    let value = (difference * 1e5).round() / 1e3;
    format!("{value} point{}", if value == 1.0 { "" } else { "s" })
}

pub fn signed_points(difference: f64) -> String {
    // Adding 0 turns -0 into 0.
    format!("{:+.2}", (difference * 1e4).round() / 1e2 + 0.0)
}

/// A span of time, in the unit that suits it.
pub fn hours(hours: f64) -> String {
    let (value, unit) = match hours {
        ..0.016 => (hours * 3600.0, "second"),
        ..0.99 => (hours * 60.0, "minute"),
        ..36.0 => (hours, "hour"),
        _ => (hours / 24.0, "day"),
    };
    match (value * 10.0).round() / 10.0 {
        value if value < 10.0 && value.fract() > 0.0 => format!("{value} {unit}s"),
        value => counted((value.round() as u64).max(1), unit),
    }
}

/// An E-value beside the one that shows harm.
pub fn e_value(harm: &Harm) -> String {
    let value = match harm.e_value {
        value if value >= 1e6 => "over 1,000,000".to_owned(),
        value if value >= 1000.0 => grouped(value as u64),
        value if value < 0.1 => "under 0.1".to_owned(),
        // Rounded down, so that it never seems to have reached the threshold.
        value => format!("{:.1}", (value * 10.0).floor() / 10.0),
    };
    format!("{value} (harm at {:.0})", harm.threshold)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spans_take_the_unit_that_suits_them() {
        let spans = [0.0005, 0.5, 1.0, 1.5, 24.0, 60.0, 2400.0].map(hours);
        let expected = [
            "1.8 seconds",
            "30 minutes",
            "1 hour",
            "1.5 hours",
            "24 hours",
            "2.5 days",
            "100 days",
        ];
        assert_eq!(spans, expected);
    }

    #[test]
    fn points_show_no_rounding_error() {
        assert_eq!(
            [0.07, 0.01, 0.0025].map(points),
            ["7 points", "1 point", "0.25 points"]
        );
        assert_eq!([-0.00001, 0.131].map(signed_points), ["+0.00", "+13.10"]);
    }
}
