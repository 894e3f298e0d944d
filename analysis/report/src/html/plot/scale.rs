//! Maps values to positions along an axis.

/// How an axis writes its figures.
#[derive(Clone, Copy)]
pub enum Unit {
    /// With a sign.
    Difference,
    /// A difference of shares, in points.
    Points,
    /// A share, as a percentage.
    Percent,
    /// A whole number, on either side of 0.
    Count,
    Score,
}

/// An axis that starts and ends on round figures, with few enough ticks for a phone.
#[derive(Clone, Copy)]
pub struct Scale {
    /// The first and last ticks, in steps from 0.
    ends: [f64; 2],
    step: f64,
    unit: Unit,
}

const MOST_STEPS: f64 = 5.0;

impl Scale {
    /// The axis that holds all these figures.
    pub fn over(values: impl IntoIterator<Item = f64>, unit: Unit) -> Self {
        let finite = values.into_iter().filter(|value| value.is_finite());
        let span = finite.fold(None, |span: Option<(f64, f64)>, value| {
            let (low, high) = span.unwrap_or((value, value));
            Some((low.min(value), high.max(value)))
        });
        let (low, high) = span.unwrap_or((0.0, 1.0));
        let finest = if matches!(unit, Unit::Count) {
            1.0
        } else {
            0.001
        };
        let power = 10_f64.powf(((high - low) / MOST_STEPS).max(finest).log10().floor());
        let with = |multiple: f64| {
            let step = multiple * power;
            // Rounding error must not add a step.
            let first = (low / step + 1e-9).floor();
            let last = (high / step - 1e-9).ceil().max(first + 1.0);
            Self {
                ends: [first, last],
                step,
                unit,
            }
        };
        let mut scales = [1.0, 2.0, 5.0, 10.0].into_iter().map(with);
        scales
            .find(|scale| scale.ends[1] - scale.ends[0] <= MOST_STEPS)
            .unwrap_or_else(|| with(20.0))
    }

    /// How far along a figure lies, from 0 to 1.
    pub fn share(self, value: f64) -> f64 {
        let [first, last] = self.ends;
        ((value / self.step - first) / (last - first)).clamp(0.0, 1.0)
    }

    /// The value's position from the left.
    pub fn x(self, value: f64) -> String {
        length(self.share(value))
    }

    /// The value's position from the top.
    pub fn y(self, value: f64) -> String {
        length(1.0 - self.share(value))
    }

    /// Each tick's figure and label.
    pub fn ticks(self) -> impl Iterator<Item = (f64, String)> {
        let [first, last] = self.ends;
        (0..=(last - first).min(MOST_STEPS) as u8).map(move |steps| {
            let value = (first + f64::from(steps)) * self.step;
            (value, self.label(value))
        })
    }

    fn label(self, value: f64) -> String {
        let decimals = |step: f64| (-step.log10() - 1e-9).ceil().max(0.0) as usize;
        match self.unit {
            Unit::Percent => format!("{:.*}%", decimals(self.step * 100.0), value * 100.0),
            _ if value == 0.0 => "0".to_owned(),
            Unit::Difference => format!("{value:+.*}", decimals(self.step)),
            Unit::Points => format!("{:+.*}", decimals(self.step * 100.0), value * 100.0),
            Unit::Count | Unit::Score => format!("{:.*}", decimals(self.step), value.abs()),
        }
    }
}

/// A share of a drawing's width or height.
pub fn length(share: f64) -> String {
    format!("{:.2}%", share * 100.0)
}

#[cfg(test)]
mod tests {

    use super::*;

    fn labels(values: [f64; 2], unit: Unit) -> Vec<String> {
        Scale::over(values, unit)
            .ticks()
            .map(|(_, label)| label)
            .collect()
    }

    #[test]
    fn ticks_are_round() {
        assert_eq!(
            labels([-0.23, 0.05], Unit::Difference),
            ["-0.3", "-0.2", "-0.1", "0", "+0.1"]
        );
        assert_eq!(
            labels([0.0, 0.012], Unit::Percent),
            ["0.0%", "0.5%", "1.0%", "1.5%"]
        );
        assert_eq!(labels([-1.0, 1.0], Unit::Count), ["1", "0", "1"]);
        assert_eq!(labels([0.0, 0.0], Unit::Count), ["0", "1"]);
    }

    proptest::proptest! {
        #[test]
        fn every_figure_lies_between_the_ticks(a in -1e3..1e3_f64, b in -1.0..1.0_f64) {
            let ticks: Vec<f64> = Scale::over([a, b], Unit::Difference).ticks().map(|tick| tick.0).collect();
            assert!(ticks[0] <= a.min(b) + 1e-6 && a.max(b) - 1e-6 <= ticks[ticks.len() - 1]);
        }
    }
}
