//! What a summary claims, set beside what is true.

use reenact_analysis::{Contrast, Finding, Summary};

use super::world::{JUDGE, MARGIN, World};

/// One effect that a summary reports.
struct Claim {
    /// The true effect, on recall's scale.
    truth: f64,
    /// The interval that allows for unscored trials, and the one over the scored alone.
    intervals: [Option<[f64; 2]>; 2],
    finding: Option<Finding>,
    within_margin: bool,
}

/// A count of hits out of a total.
#[derive(Clone, Copy, Default)]
pub struct Count {
    hits: u32,
    pub total: u32,
}

impl Count {
    pub fn add(&mut self, hit: bool) {
        self.hits += u32::from(hit);
        self.total += 1;
    }

    pub fn share(self) -> Option<f64> {
        (self.total > 0).then(|| f64::from(self.hits) / f64::from(self.total))
    }

    /// One experiment, which errs if any of its claims does. With no claims it is not counted.
    fn add_any(&mut self, errors: impl Iterator<Item = bool>) {
        if let Some(any) = errors.reduce(|a, b| a || b) {
            self.add(any);
        }
    }
}

/// One instrument's record over many experiments.
#[derive(Clone, Default)]
pub struct Record {
    /// For each effect, how often each of its intervals held the truth.
    covered: Vec<[Count; 2]>,
    pub false_alarms: Count,
    pub false_equivalents: Count,
    /// How often the largest true effect was found; or, if there is none, a variant was `equivalent`.
    pub power: Count,
}

impl Record {
    pub fn add(&mut self, world: &World, summary: &Summary, instrument: &str) {
        let (claims, sought) = claims(world, summary, instrument);
        let scale = if instrument == JUDGE { 0.5 } else { 1.0 };
        self.covered.resize(claims.len(), Default::default());
        for (counts, claim) in self.covered.iter_mut().zip(&claims) {
            let holds = |[low, high]: [f64; 2]| (low..=high).contains(&(claim.truth * scale));
            for (count, interval) in counts.iter_mut().zip(claim.intervals) {
                count.add(interval.is_some_and(holds));
            }
        }
        let is_null = |claim: &&Claim| claim.truth.abs() < 1e-9;
        let alarms =
            |claim: &Claim| matches!(claim.finding, Some(Finding::Worse | Finding::Better));
        self.false_alarms
            .add_any(claims.iter().filter(is_null).map(alarms));
        let harmful = claims.iter().filter(|claim| claim.truth.abs() > MARGIN);
        let clears =
            |claim: &Claim| claim.finding == Some(Finding::Equivalent) || claim.within_margin;
        self.false_equivalents.add_any(harmful.map(clears));
        let sought = &claims[sought];
        let right = if is_null(&sought) {
            Finding::Equivalent
        } else {
            Finding::Worse
        };
        self.power.add(sought.finding == Some(right));
    }

    /// The coverage of the effect that was covered least: allowing for unscored trials, and not.
    pub fn coverage(&self) -> [Count; 2] {
        [0, 1].map(|kind| {
            let each = self.covered.iter().map(|counts| counts[kind]);
            each.min_by_key(|count| count.hits).unwrap_or_default()
        })
    }
}

/// Every claim on an instrument, and the place of the one that power is given for: the first
/// interaction if there is one, and else the first variant.
fn claims(world: &World, summary: &Summary, instrument: &str) -> (Vec<Claim>, usize) {
    let variants = summary.arms[1..].iter().zip(&world.harms);
    let variants = variants.filter(|(arm, _)| !arm.combination);
    let of_variants = variants.map(|(arm, harm)| {
        let metric = &arm.metrics[instrument];
        let of_scored = metric.low.zip(metric.high).map(Into::into);
        Claim {
            truth: harm.effect(),
            intervals: [metric.interval_bounds.or(of_scored), of_scored],
            finding: metric.finding,
            within_margin: metric.within_margin,
        }
    });
    let mut claims: Vec<Claim> = of_variants.collect();
    if world.factors.is_empty() {
        return (claims, 0);
    }
    // Only a and b act, so their four cells give every true contrast.
    let [a, b, both] = [0, 1, 2].map(|cell| world.harms[cell].effect());
    let joint = both - a - b;
    let truths = [joint, 0.0, 0.0, a + joint / 2.0, b + joint / 2.0, 0.0, both];
    let split = summary.attribution.iter().map(|all| &all[instrument]);
    let contrasts = split.flat_map(|split| {
        let interactions = split.interactions.iter().map(|own| &own.contrast);
        let factors = split.factors.iter().map(|own| &own.contrast);
        interactions.chain(factors).chain([&split.total])
    });
    let sought = claims.len();
    claims.extend(
        contrasts
            .zip(truths)
            .map(|(own, truth): (&Contrast, _)| Claim {
                truth,
                intervals: [own.low.zip(own.high).map(Into::into); 2],
                finding: own.finding,
                within_margin: own.within_margin,
            }),
    );
    (claims, sought)
}
