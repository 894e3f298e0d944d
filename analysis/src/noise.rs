//! How much scores move when nothing is changed, and how small an effect can be seen through that.

use std::collections::BTreeMap;

use reenact_stats::{Sample, mean};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::measure::Instrument;
use crate::power::paired::PairedTest;
use crate::power::{USUAL_POWER, strictest_alpha};
use crate::summary::{Finding, Metric};
use crate::tally::Tally;
use crate::tally::series::{Series, Unit};

/// How far the control differs from itself on one instrument.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Noise {
    /// Events on which the control was scored more than once.
    pub events: u64,
    /// Those whose scores were not all the same.
    pub differing: u64,
    /// The root mean square distance between two of an event's scores.
    pub difference: f64,
    /// The largest of the variants' [`detectable`](crate::Metric::detectable) effects, if each has one.
    pub detectable: Option<f64>,
    /// The variants that `detectable` leaves out, as already found worse or better.
    #[serde(default)]
    pub left_out: Vec<String>,
}

impl Metric {
    /// Whether it is `worse` or `better`. Its variant's spread then holds an effect, and not only noise.
    pub fn has_moved(&self) -> bool {
        matches!(self.finding, Some(Finding::Worse | Finding::Better))
    }
}

/// Where the spread of a variant's differences from the control comes from.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Variance {
    /// Between conversations: what no number of repeats would remove. While `within` is unknown,
    /// this holds it too.
    pub between: f64,
    /// Between the repeats of one event. It is unknown with one repeat.
    pub within: Option<f64>,
    /// The harmonic mean of the events scored in a conversation.
    pub events_per_conversation: f64,
}

impl Variance {
    /// The variance of one conversation's difference.
    pub fn with_repeats(&self, repeats: u32) -> f64 {
        let trials = self.events_per_conversation * f64::from(repeats);
        self.between + self.within.map_or(0.0, |within| within / trials)
    }

    fn of(series: &Series, units: &[Unit], sample: Sample, repeats: u32) -> Option<Self> {
        let total = sample.spread()?;
        let events = series.readings.iter();
        let mut conversations: Vec<u32> = events.map(|r| units[r.event()].conversation).collect();
        conversations.sort_unstable();
        let sizes = conversations.chunk_by(|a, b| a == b);
        let events_per_conversation = mean(sizes.map(|own| 1.0 / own.len() as f64))?.recip();
        // The arm and its control are drawn apart, so their variances add. A judge's verdict is
        // already a comparison, and has no control of its own.
        let within = series.scatter.variance();
        let within = within.map(|own| own + series.control_scatter.variance().unwrap_or(0.0));
        let of_repeats = within.unwrap_or(0.0) / (events_per_conversation * f64::from(repeats));
        Some(Self {
            between: (total - of_repeats).max(0.0),
            within,
            events_per_conversation,
        })
    }
}

/// Gives each variant that has a finding its variances and its detectable effect, and returns the
/// control's noise on each instrument that scored repeats of it.
pub fn measure(tally: &Tally, instruments: &mut [Instrument]) -> BTreeMap<String, Noise> {
    let mut noise = BTreeMap::new();
    let has_moved = |at: usize| instruments.iter().any(|it| it.arms[at].metric.has_moved());
    let moved: Vec<bool> = (0..tally.arms.len()).map(has_moved).collect();
    for instrument in instruments {
        let all: Vec<_> = (0..tally.arms.len())
            .map(|at| instrument.series(tally, at))
            .collect();
        let Instrument { spec, arms, .. } = instrument;
        let rivals = arms.iter().filter(|own| own.metric.p.is_some()).count();
        let alpha = strictest_alpha(rivals, tally.study.attribution.is_some());
        let mut each = Vec::new();
        for (at, own) in arms.iter_mut().enumerate() {
            let Some((series, sample)) = all[at].zip(own.sample) else {
                continue;
            };
            if own.metric.finding.is_some() {
                let repeats = tally.study.repeats;
                own.metric.variance = Variance::of(series, &tally.units, sample, repeats);
                if !own.metric.is_withheld() {
                    own.metric.detectable = detectable(sample, own.extremes, spec.range(), alpha);
                    each.push((at, own.metric.detectable));
                }
            }
        }
        let control = all
            .first()
            .copied()
            .flatten()
            .filter(|_| spec.gives_finding);
        let of_control = control.and_then(|Series { scatter, .. }| {
            let has_others = each.iter().any(|&(at, _)| !moved[at]);
            let (left_out, counted): (Vec<_>, Vec<_>) =
                (each.into_iter()).partition(|&(at, _)| has_others && moved[at]);
            let left_out = left_out.iter().map(|&(at, _)| &tally.study.arms[at].name);
            let all: Option<Vec<f64>> = counted.into_iter().map(|(_, own)| own).collect();
            Some(Noise {
                events: scatter.events,
                differing: scatter.differing,
                difference: (2.0 * scatter.variance()?).sqrt(),
                detectable: all.and_then(|all| all.into_iter().reduce(f64::max)),
                left_out: left_out.cloned().collect(),
            })
        });
        noise.extend(of_control.map(|own| (spec.name.clone(), own)));
    }
    noise
}

/// A finding must hold with the unscored trials set against it, so an effect must outweigh them too.
fn detectable(
    scored: Sample,
    extremes: Option<[Sample; 2]>,
    range: f64,
    alpha: f64,
) -> Option<f64> {
    let mut least = 0.0_f64;
    for sample in extremes.into_iter().flatten().chain([scored]) {
        let test = PairedTest {
            variance: sample.spread()?,
            range,
            alpha,
        };
        let kept = scored.n as f64 / sample.n as f64;
        let against = (sample.mean - kept * scored.mean).abs();
        least = least.max((test.detectable(sample.n, USUAL_POWER)? + against) / kept);
    }
    (least <= range).then_some(least)
}
