//! How much scores move when nothing is changed, and how small an effect can be seen through that.

use std::collections::BTreeMap;

use reenact_stats::{Sample, mean};

use crate::measure::Instrument;
use crate::power::paired::{PairedTest, USUAL_POWER, strictest_alpha};
use crate::summary::{Noise, Variance};
use crate::tally::Tally;
use crate::tally::series::{Series, Unit};

impl Variance {
    fn of(series: &Series, units: &[Unit], sample: Sample, repeats: u32) -> Option<Self> {
        let total = sample.spread()?;
        let events = series.readings.iter();
        let mut conversations: Vec<u32> = events
            .map(|reading| units[reading.event()].conversation)
            .collect();
        conversations.sort_unstable();
        let sizes = conversations.chunk_by(|a, b| a == b);
        let events_per_conversation = mean(sizes.map(|own| 1.0 / own.len() as f64))?.recip();
        // The arm and its control are sampled independently, so their variances add. A pairwise
        // judge's score is already a comparison, and has no control's variance to add.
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
    let has_moved = |at: usize| {
        instruments
            .iter()
            .any(|instrument| instrument.arms[at].metric.has_moved())
    };
    let moved: Vec<bool> = (0..tally.arms.len()).map(has_moved).collect();
    for instrument in instruments {
        let all: Vec<_> = (0..tally.arms.len())
            .map(|at| instrument.series(tally, at))
            .collect();
        let Instrument { spec, arms, .. } = instrument;
        let tests = arms.iter().filter(|own| own.metric.p.is_some()).count();
        let alpha = strictest_alpha(tests, tally.study.attribution.is_some());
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

/// The smallest effect that would be found, even with the unscored trials counted against it.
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
