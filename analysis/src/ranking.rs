//! Ranks the candidates of a migration by verdict, then cost, then latency.

use reenact_records::Verdict;

use crate::summary::{Ranked, Summary};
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
    let mut ranking: Vec<Ranked> = match is_ranked(&tally.study) {
        true => candidates.map(|at| entry(tally, summary, at)).collect(),
        false => Vec::new(),
    };
    if ranking.is_empty() {
        return ranking;
    }
    // Variants may have different events, and then only their ratios to the control compare.
    let all = summary.arms[0].planned;
    let has_own_events = summary.variants().any(|arm| arm.planned != all)
        && ranking.iter().any(|entry| entry.cost_ratio.is_some());
    let key = |entry: &Ranked| {
        let figures = match has_own_events {
            true => [entry.cost_ratio, entry.latency_ratio],
            false => [entry.cost_usd, entry.latency_ms],
        };
        let place = BEST_FIRST
            .iter()
            .position(|&verdict| Some(verdict) == entry.verdict);
        (
            place.unwrap_or(usize::MAX),
            figures.map(|figure| figure.unwrap_or(f64::INFINITY)),
        )
    };
    ranking.sort_by(|a, b| {
        let ((a, [a_cost, a_time]), (b, [b_cost, b_time])) = (key(a), key(b));
        (a.cmp(&b).then(a_cost.total_cmp(&b_cost))).then(a_time.total_cmp(&b_time))
    });
    for (entry, rank) in ranking.iter_mut().zip(1..) {
        entry.rank = Some(rank);
    }
    ranking.push(entry(tally, summary, 0));
    ranking
}

fn entry(tally: &Tally, summary: &Summary, at: usize) -> Ranked {
    let (arm, own) = (&summary.arms[at], &tally.arms[at].serving);
    let ratio = |figure| {
        let [own, control] = own.beside(&tally.arms[0].serving, figure)?;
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
