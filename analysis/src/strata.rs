//! Each stratum's effect, and the effect weighted back to the log's own shares.

use std::collections::BTreeMap;

use reenact_records::Stratum;
use reenact_stats::{Effect, Sample, t_critical};

use crate::summary::StratumEffect;
use crate::tally::series::{Series, Unit, by_conversation};

struct Part<'a> {
    name: &'a str,
    /// The logged events that this part of the sample stands for.
    weight: f64,
    /// A difference for each conversation.
    differences: Vec<(usize, f64)>,
    sample: Option<Sample>,
}

pub fn effects(
    series: &Series,
    units: &[Unit],
    strata: &[Stratum],
    range: f64,
) -> (Vec<StratumEffect>, Option<Effect>) {
    let parts = strata.iter().enumerate();
    let mut parts: Vec<Part> = parts
        .filter_map(|(at, stratum)| part(series, units, at, stratum, range))
        .collect();
    let total: f64 = parts.iter().map(|part| part.weight).sum();
    parts.iter_mut().for_each(|part| part.weight /= total);
    let each = parts.iter().filter_map(|part| {
        let effect = part.sample?.effect();
        Some(StratumEffect {
            name: part.name.to_owned(),
            share: part.weight,
            effect,
        })
    });
    (each.collect(), weighted(&parts, range))
}

fn part<'a>(
    series: &Series,
    units: &[Unit],
    at: usize,
    stratum: &'a Stratum,
    range: f64,
) -> Option<Part<'a>> {
    let inside = |event: &usize| units[*event].stratum == Some(at as u32);
    // An arm may apply to only part of a stratum, and then stands for only that part of the log.
    let events = series.whole_readings().map(|reading| reading.event());
    let events = events
        .chain(series.gaps.iter().map(|gap| gap.event))
        .filter(inside)
        .count();
    if events == 0 || stratum.sampled == 0 || stratum.population == 0 {
        return None;
    }
    let differences = series.differences().filter(|(event, _)| inside(event));
    let differences = by_conversation(units, differences);
    let values: Vec<f64> = differences.iter().map(|pair| pair.1).collect();
    Some(Part {
        name: &stratum.name,
        weight: stratum.population as f64 * events as f64 / stratum.sampled as f64,
        sample: Sample::of(&values, range),
        differences,
    })
}

/// Unknown when any stratum has no scored event.
fn weighted(parts: &[Part], range: f64) -> Option<Effect> {
    parts.first()?;
    let terms = parts
        .iter()
        .map(|part| Some(part.weight * part.sample?.mean));
    let effect = terms.sum::<Option<f64>>()?;
    let mut conversations: Vec<usize> = parts
        .iter()
        .flat_map(|part| &part.differences)
        .map(|pair| pair.0)
        .collect();
    conversations.sort_unstable();
    conversations.dedup();
    let n = conversations.len() as u64;
    Some(Effect::around(effect, n, half_width(parts), range))
}

/// Sums the strata's guarded variances, with Satterthwaite's degrees of freedom. A conversation's
/// residuals are added before squaring, so one that spans strata is not taken as independent.
fn half_width(parts: &[Part]) -> Option<f64> {
    let mut residuals: BTreeMap<usize, f64> = BTreeMap::new();
    let (mut guards, mut variances, mut spread) = (0.0, 0.0, 0.0);
    for part in parts {
        let sample = part.sample?;
        let scale = part.weight / sample.divisor()?.sqrt();
        for &(conversation, difference) in &part.differences {
            *residuals.entry(conversation).or_default() += scale * (difference - sample.mean);
        }
        guards += scale * scale * sample.guard();
        let variance = part.weight.powi(2) * sample.variance()?;
        variances += variance;
        spread += variance * variance / (sample.n - 1) as f64;
    }
    let freedom = (variances * variances / spread).min((residuals.len() - 1) as f64);
    let variance = guards + residuals.values().map(|r| r * r).sum::<f64>();
    Some(t_critical(freedom)? * variance.sqrt())
}
