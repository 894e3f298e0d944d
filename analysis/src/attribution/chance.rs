//! Limits false findings in a crossed run. Such a run tests its variants, its total and its parts.
//! If each family had the whole of alpha, one run in ten would find an effect that is not there.

use std::collections::BTreeMap;

use crate::findings::CROSSED_ALPHA;
use crate::measure::Instrument;
use crate::summary::{Attribution, Finding};

const BY_CHANCE: &str = "among all that a crossed run tests, this could be chance";

/// Makes every `worse` and `better` inconclusive on an instrument with no p under `CROSSED_ALPHA`.
pub fn apply(instruments: &mut [Instrument], splits: &mut BTreeMap<String, Attribution>) {
    for instrument in instruments {
        let Some(split) = splits.get_mut(&instrument.spec.name) else {
            continue;
        };
        let factors = split.factors.iter_mut().map(|own| &mut own.contrast);
        let pairs = split.interactions.iter_mut().map(|own| &mut own.contrast);
        let mut parts: Vec<_> = factors.chain(pairs).chain([&mut split.total]).collect();
        parts.retain(|part| part.direction().is_some());
        let mut metrics: Vec<_> = instrument
            .arms
            .iter_mut()
            .map(|own| &mut own.metric)
            .collect();
        metrics.retain(|metric| metric.has_moved());
        let passes = |p: Option<f64>| p.is_some_and(|p| p < CROSSED_ALPHA);
        if parts.iter().any(|part| passes(part.p)) || metrics.iter().any(|own| passes(own.p)) {
            continue;
        }
        let withdrawn = || (Some(Finding::Inconclusive), false, Some(BY_CHANCE.into()));
        for part in parts {
            (part.finding, part.within_margin, part.reason) = withdrawn();
        }
        for metric in metrics {
            (metric.finding, metric.within_margin, metric.reason) = withdrawn();
        }
        split.factors.iter_mut().for_each(|own| own.share = None);
    }
}
