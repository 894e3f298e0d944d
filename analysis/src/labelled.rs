//! A judge's effect, corrected by people's marks on a random few of its pairs (PPI++).

use reenact_stats::{ALPHA, Sample, holm, mean, share, t_critical, two_sided_p};

use crate::summary::{Finding, Labelled, Summary, withheld};
use crate::tally::MarkedArm;

/// The furthest that a pair's score can be from a tie.
const RANGE: f64 = 0.5;

impl Labelled {
    /// The estimate from `marks`, helped by a judge's `scores` of the same pairs. A judge that does
    /// not predict the marks gets no weight, so it cannot bias the result. `None` without marks.
    #[doc(hidden)]
    pub fn estimate(marks: &[Option<f64>], scores: &[f64]) -> Option<Self> {
        let pairs = || marks.iter().zip(scores);
        let marked: Vec<(f64, f64)> = pairs()
            .filter_map(|(mark, &score)| Some(((*mark)?, score)))
            .collect();
        let rest: Vec<f64> = pairs()
            .filter(|(mark, _)| mark.is_none())
            .map(|(_, &score)| score)
            .collect();
        let rest = Sample::of(&rest, RANGE);
        let weight = rest
            .and_then(|rest| weight(&marked, scores, rest.n))
            .unwrap_or(0.0);

        let residuals: Vec<f64> = marked
            .iter()
            .map(|(mark, score)| (mark - RANGE) - weight * (score - RANGE))
            .collect();
        // This uses the guarded variance, since a few marks may show none of the judge's mistakes.
        let residuals = Sample::of(&residuals, RANGE * (1.0 + weight))?;
        let effect = residuals.mean + rest.map_or(0.0, |rest| weight * (rest.mean - RANGE));
        let of_rest = rest
            .and_then(|rest| Some(rest.spread()? / rest.n as f64))
            .unwrap_or(0.0);
        let error = residuals
            .variance()
            .map(|variance| (variance + weight * weight * of_rest).sqrt());
        let half = error
            .zip(t_critical(residuals.n as f64 - 1.0))
            .map(|(error, t)| error * t);
        let within = |value: f64| value.clamp(-RANGE, RANGE);
        Some(Self {
            arm: String::new(),
            judge: None,
            n: residuals.n,
            unlabelled: rest.map_or(0, |rest| rest.n),
            skipped: marks
                .iter()
                .rposition(Option::is_some)
                .map_or(0, |last| last as u64 + 1)
                - residuals.n,
            weight,
            effect: within(effect),
            low: half.map(|half| within(effect - half)),
            high: half.map(|half| within(effect + half)),
            p: error.and_then(|error| two_sided_p(effect / error, residuals.n as f64 - 1.0)),
            finding: Finding::Inconclusive,
        })
    }
}

/// The weight that gives the narrowest interval.
fn weight(marked: &[(f64, f64)], scores: &[f64], unmarked: u64) -> Option<f64> {
    let (mark, score) = (
        mean(marked.iter().map(|pair| pair.0))?,
        mean(marked.iter().map(|pair| pair.1))?,
    );
    let covariance = mean(marked.iter().map(|pair| (pair.0 - mark) * (pair.1 - score)))?;
    let spread = Sample::of(scores, RANGE)?
        .spread()
        .filter(|&spread| spread > 1e-12 && unmarked > 1)?;
    Some((covariance / ((1.0 + marked.len() as f64 / unmarked as f64) * spread)).clamp(0.0, 1.0))
}

/// The label-corrected effects that these marks give.
pub fn effects(summary: &Summary, arms: &[MarkedArm]) -> Vec<Labelled> {
    let judges = summary.judges.iter().map(Some);
    let mut labelled = Vec::new();
    for judge in [None].into_iter().chain(judges) {
        let estimate = |arm: &MarkedArm| {
            let ties = vec![RANGE; arm.marks.len()];
            let scores = judge.map_or(Some(&ties), |name| arm.judges.get(name))?;
            Some(Labelled {
                arm: arm.arm.clone(),
                judge: judge.cloned(),
                ..Labelled::estimate(&arm.marks, scores)?
            })
        };
        let family: Vec<Labelled> = arms.iter().filter_map(estimate).collect();
        let adjusted = holm(&family.iter().map(|estimate| estimate.p).collect::<Vec<_>>());
        labelled.extend(family.into_iter().zip(adjusted).map(|(estimate, p)| {
            let estimate = Labelled { p, ..estimate };
            Labelled {
                finding: summary.finding_by_marks(&estimate),
                ..estimate
            }
        }));
    }
    labelled.sort_by_key(|estimate| arms.iter().position(|arm| arm.arm == estimate.arm));
    labelled
}

impl Summary {
    /// A judge's failed check does not withhold this finding, since the marks correct the judge.
    fn finding_by_marks(&self, estimate: &Labelled) -> Finding {
        let margin = self.margin * RANGE;
        if withheld(&self.checks, &estimate.arm, "", &self.ending).is_some() {
            return Finding::Withheld;
        }
        let Some((low, high)) = estimate.low.zip(estimate.high) else {
            return Finding::Inconclusive;
        };
        // Skipped pairs, and failed trials that made no pair, may have gone either way.
        let paired = self
            .arms
            .iter()
            .filter(|arm| arm.name == estimate.arm || arm.name == self.control());
        let failed: f64 = paired
            .filter_map(|arm| share(arm.outcomes.failed, arm.trials()))
            .sum();
        let unknown = (failed
            + share(estimate.skipped, estimate.skipped + estimate.n).unwrap_or(0.0))
        .min(1.0);
        let (low, high) = (
            low + unknown * (-RANGE - low),
            high + unknown * (RANGE - high),
        );
        match estimate.p.is_some_and(|p| p < ALPHA) {
            true if high < 0.0 => Finding::Worse,
            true if low > 0.0 => Finding::Better,
            false if -margin < low && high < margin => Finding::Equivalent,
            _ => Finding::Inconclusive,
        }
    }
}
