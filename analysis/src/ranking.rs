//! Ranks the candidates of a migration by verdict, then cost, then latency. One that may be
//! released comes before any that a gate holds, and a low price never makes up for more harm.

use reenact_records::Verdict;
use reenact_stats::share;

use crate::summary::{Arm, Ranked, Summary};
use crate::tally::Tally;
use crate::tally::serving::{Figure, is_ranked};

const MEDIAN: Figure = Figure::Latency(0.5);
const SLOW_END: Figure = Figure::Latency(0.95);

/// The verdicts that clear a candidate come first, then the open ones, and then those that show harm.
const BEST_FIRST: [Verdict; 8] = [
    Verdict::Better,
    Verdict::Equivalent,
    Verdict::Same,
    Verdict::Inconclusive,
    Verdict::Differs,
    Verdict::Withheld,
    Verdict::Mixed,
    Verdict::Worse,
];

/// The variants from best to worst and then the control, or nothing if no models are compared.
pub fn rank(tally: &Tally, summary: &Summary) -> Vec<Ranked> {
    let is_candidate = |&at: &usize| !summary.arms[at].combination && summary.arms[at].trials() > 0;
    let candidates = (1..summary.arms.len()).filter(is_candidate);
    if !is_ranked(&tally.study) {
        return Vec::new();
    }
    let mut ranking: Vec<_> = candidates
        .map(|at| (entry(tally, summary, at), harm(&summary.arms[at])))
        .collect();
    if ranking.is_empty() {
        return Vec::new();
    }
    // Variants may have different events, and then their ratios to the control compare best.
    let all = summary.arms[0].planned;
    let has_own_events = summary
        .variants()
        .any(|arm| arm.planned != all || arm.stopped_after.is_some());
    let by_ratio = |ratio: fn(&Ranked) -> Option<f64>| {
        has_own_events && ranking.iter().any(|(entry, _)| ratio(entry).is_some())
    };
    let by_cost_ratio = by_ratio(|entry| entry.cost_ratio);
    let by_latency_ratio = by_ratio(|entry| entry.latency_ratio);
    let key = |(entry, harm): &(Ranked, Option<f64>)| {
        let is_releasable = !entry.held && entry.verdict.is_some_and(Verdict::clears);
        let place = BEST_FIRST
            .iter()
            .position(|&verdict| Some(verdict) == entry.verdict);
        let cost = if by_cost_ratio {
            entry.cost_ratio
        } else {
            entry.cost_usd
        };
        let latency = if by_latency_ratio {
            entry.latency_ratio
        } else {
            entry.latency_ms
        };
        (
            (!is_releasable, place.unwrap_or(usize::MAX), entry.held),
            [*harm, cost, latency].map(|figure| figure.unwrap_or(f64::INFINITY)),
        )
    };
    ranking.sort_by(|a, b| {
        let ((a, a_figures), (b, b_figures)) = (key(a), key(b));
        let figures = a_figures.iter().zip(&b_figures);
        figures.fold(a.cmp(&b), |order, (a, b)| order.then(a.total_cmp(b)))
    });
    let mut ranking: Vec<_> = ranking.into_iter().map(|(entry, _)| entry).collect();
    for (entry, rank) in ranking.iter_mut().zip(1..) {
        entry.rank = Some(rank);
    }
    ranking.push(entry(tally, summary, 0));
    ranking
}

/// The share of answers that broke, less those mended, if the verdict shows harm.
fn harm(arm: &Arm) -> Option<f64> {
    let paired = (arm.paired).filter(|_| arm.verdict.is_some_and(Verdict::shows_harm))?;
    Some(share(paired.broke, paired.total())? - share(paired.mended, paired.total())?)
}

fn entry(tally: &Tally, summary: &Summary, at: usize) -> Ranked {
    let (arm, own) = (&summary.arms[at], &tally.arms[at].serving);
    let ratio = |figure| {
        let control = &tally.arms[0].serving;
        let (own, control) = (own.shared_with(control), control.shared_with(own));
        let (own, control) = (own.figure(figure)?, control.figure(figure)?);
        (at > 0 && control > 0.0).then(|| own / control)
    };
    // A logged latency was measured in production, tools included, so it is not set beside a replay's.
    let is_logged = tally.study.logged_baseline;
    let latency = |figure| own.figure(figure).filter(|_| at > 0 || !is_logged);
    Ranked {
        arm: arm.name.clone(),
        rank: None,
        verdict: arm.verdict,
        held: (summary.gates.iter()).any(|gate| gate.arm == arm.name && gate.holds()),
        cost_usd: own.figure(Figure::MeanCost),
        // A frozen replay makes only the last of the calls that the log counts.
        cost_ratio: ratio(Figure::MeanCost).filter(|_| !(is_logged && tally.study.frozen)),
        latency_ms: latency(MEDIAN),
        p95_latency_ms: latency(SLOW_END),
        latency_ratio: ratio(MEDIAN).filter(|_| !is_logged),
    }
}
