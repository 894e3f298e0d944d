//! The prompt lines that vanished where the candidate lost most.

use reenact_records::Shape;
use reenact_stats::share;

use crate::measure::Instrument;
use crate::summary::{Finding, Losers, Summary, VanishedLine};
use crate::tally::Tally;

/// The candidate's index among the arms.
const CANDIDATE: usize = 1;
/// The losers are limited to the worst quarter of the events, or to this many if that is more.
const FEWEST_RANKED: usize = 10;
const MOST_LISTED: usize = 10;

pub fn find(
    tally: &Tally,
    instruments: &[Instrument],
    summary: &Summary,
    shapes: &[Shape],
) -> Option<Losers> {
    let decided_by = &summary.arms.get(CANDIDATE)?.decided_by;
    let finding = |instrument: &Instrument| instrument.arms.get(CANDIDATE)?.metric.finding;
    let mut ranking: Vec<&Instrument> = (instruments.iter())
        .filter(|instrument| {
            finding(instrument).is_some_and(|finding| finding != Finding::Withheld)
        })
        .collect();
    ranking.sort_by_key(|instrument| {
        (
            finding(instrument) != Some(Finding::Worse),
            !decided_by.contains(&instrument.spec.name),
        )
    });
    ranking
        .into_iter()
        .find_map(|instrument| by(tally, instrument, shapes))
}

fn by(tally: &Tally, instrument: &Instrument, shapes: &[Shape]) -> Option<Losers> {
    let (spec, series) = (&instrument.spec, instrument.series(tally, CANDIDATE)?);
    let differences = series.differences();
    let gains: Vec<f64> = differences
        .map(|pair| spec.direction.gain(pair.1))
        .collect();
    let cut = cut(&gains, tally.study.margin * spec.range())?;
    let events = gains.iter().filter(|&&gain| gain <= cut);
    let events = events.count() as u64;
    let others = series.readings.len() as u64 - events;

    let line = |line: &Shape| VanishedLine {
        line: line.clone(),
        losers: 0,
        others: 0,
    };
    let (mut lines, mut unlisted): (Vec<_>, u64) = (shapes.iter().map(line).collect(), 0);
    for (event, lost) in &tally.comparison.losses {
        let Some(at) = series.position(*event) else {
            continue;
        };
        let is_loser = gains[at] <= cut;
        unlisted += u64::from(is_loser && lost.lost_other_lines);
        for &shape in &lost.vanished {
            if let Some(line) = lines.get_mut(shape as usize) {
                line.losers += u64::from(is_loser);
                line.others += u64::from(!is_loser);
            }
        }
    }
    let excess = |line: &VanishedLine| {
        share(line.losers, events).unwrap_or(0.0) - share(line.others, others).unwrap_or(0.0)
    };
    lines.retain(|line| line.losers > 0 && excess(line) >= 0.0);
    lines.sort_by(|a, b| excess(b).total_cmp(&excess(a)));
    lines.truncate(MOST_LISTED);
    (!lines.is_empty() || unlisted > 0).then(|| Losers {
        instrument: spec.name.clone(),
        events,
        others,
        unlisted,
        lines,
    })
}

/// The gain at or under which an event counts as a loser, so that ties count alike.
fn cut(gains: &[f64], margin: f64) -> Option<f64> {
    let mut losses: Vec<f64> = gains
        .iter()
        .copied()
        .filter(|&gain| gain <= -margin)
        .collect();
    losses.sort_by(f64::total_cmp);
    losses.truncate((gains.len() / 4).max(FEWEST_RANKED));
    losses.pop()
}
