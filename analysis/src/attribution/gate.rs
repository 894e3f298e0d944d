//! A crossed run tests its variants, its total and its parts. With alpha for each, one run in ten
//! would find something where nothing is.

use std::collections::BTreeMap;

use reenact_stats::ALPHA;

use super::result::Attribution;
use crate::measure::Instrument;
use crate::summary::Finding;

/// What the least adjusted p on an instrument must be under: alpha, shared by the three families.
pub const GATE: f64 = ALPHA / 3.0;

const BY_CHANCE: &str = "among all that a crossed run tests, this could be chance";

/// Takes back every `worse` and `better` on an instrument where no p passes the gate.
pub fn apply(instruments: &mut [Instrument], splits: &mut BTreeMap<String, Attribution>) {
    for instrument in instruments {
        let Some(split) = splits.get_mut(&instrument.spec.name) else {
            continue;
        };
        let factors = split.factors.iter_mut().map(|own| &mut own.contrast);
        let pairs = split.interactions.iter_mut().map(|own| &mut own.contrast);
        let contrasts = factors.chain(pairs).chain([&mut split.total]);
        let contrasts =
            contrasts.map(|it| (it.p, &mut it.finding, &mut it.within_margin, &mut it.reason));
        let variants = instrument.arms.iter_mut().map(|own| &mut own.metric);
        let variants =
            variants.map(|it| (it.p, &mut it.finding, &mut it.within_margin, &mut it.reason));
        let mut found: Vec<_> = variants.chain(contrasts).collect();
        found.retain(|claim| matches!(claim.1, Some(Finding::Worse | Finding::Better)));
        if found.iter().any(|claim| claim.0.is_some_and(|p| p < GATE)) {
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
