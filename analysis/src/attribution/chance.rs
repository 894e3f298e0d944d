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
        let contrasts = factors.chain(pairs).chain([&mut split.total]);
        let contrasts = contrasts.map(|part| {
            (
                part.p,
                &mut part.finding,
                &mut part.within_margin,
                &mut part.reason,
            )
        });
        let variants = instrument.arms.iter_mut().map(|own| &mut own.metric);
        let variants = variants.map(|metric| {
            (
                metric.p,
                &mut metric.finding,
                &mut metric.within_margin,
                &mut metric.reason,
            )
        });
        let mut found: Vec<_> = variants.chain(contrasts).collect();
        found.retain(|claim| matches!(claim.1, Some(Finding::Worse | Finding::Better)));
        if found
            .iter()
            .any(|claim| claim.0.is_some_and(|p| p < CROSSED_ALPHA))
        {
            continue;
        }
        for (_, finding, within_margin, reason) in found {
            *finding = Some(Finding::Inconclusive);
            *within_margin = false;
            *reason = Some(BY_CHANCE.into());
        }
        split.factors.iter_mut().for_each(|own| own.share = None);
    }
}
