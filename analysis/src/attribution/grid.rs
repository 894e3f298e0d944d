//! One instrument's readings of every cell, lined up by event.

use reenact_records::Source;
use reenact_stats::{Sample, mean};

use super::contrast::{Term, Weights};
use crate::measure::{Instrument, Measured};
use crate::tally::Tally;
use crate::tally::series::{Series, Unit, averages};

/// A judge compares each cell with the control, so the control's own score is a tie.
const TIE: f64 = 0.5;

/// An event that every cell has a trial of.
struct SharedEvent {
    event: usize,
    /// Each cell's score, if every cell has one.
    scores: Option<Vec<f64>>,
    /// Each cell's score with its unscored trials at 0, and at 1.
    bounds: Vec<[f64; 2]>,
}

/// Each term's value for each shared event.
#[derive(Default)]
struct Values {
    scored: Vec<(usize, f64)>,
    extremes: [Vec<(usize, f64)>; 2],
}

/// The figures of each term. `arms` has each cell's index among the study's arms.
pub fn measure(
    tally: &Tally,
    instrument: &Instrument,
    arms: &[usize],
    terms: &[Term],
) -> Vec<Measured> {
    let factors = arms.len().ilog2() as usize;
    let weights: Vec<Weights> = terms.iter().map(|term| term.weights(factors)).collect();
    let mut values: Vec<Values> = terms.iter().map(|_| Values::default()).collect();
    let mut has_gaps = false;
    for shared in (0..tally.units.len()).filter_map(|at| shared(tally, instrument, arms, at)) {
        has_gaps |= shared.bounds.iter().any(|[low, high]| low < high);
        for (weights, values) in weights.iter().zip(&mut values) {
            let value = shared.scores.as_ref().map(|scores| weights.apply(scores));
            values
                .scored
                .extend(value.map(|value| (shared.event, value)));
            for (end, extremes) in values.extremes.iter_mut().enumerate() {
                extremes.push((shared.event, weights.extreme(&shared.bounds, end)));
            }
        }
    }
    let empty = match instrument.judge {
        Some(_) => [TIE; 2],
        None => [0.0, 1.0],
    };
    let terms = weights.iter().zip(values);
    terms
        .map(|(weights, values)| Measured {
            direction: instrument.spec.direction,
            ..values.measured(&tally.units, weights.range(empty), has_gaps)
        })
        .collect()
}

impl Values {
    fn measured(self, units: &[Unit], range: f64, has_gaps: bool) -> Measured {
        let sample = |values: Vec<_>| Sample::of(&averages(units, values.into_iter()), range);
        let [least, most] = self.extremes.map(sample);
        Measured {
            events: self.scored.len() as u64,
            sample: sample(self.scored),
            extremes: least.zip(most).filter(|_| has_gaps).map(Into::into),
            ..Measured::default()
        }
    }
}

fn shared(
    tally: &Tally,
    instrument: &Instrument,
    arms: &[usize],
    event: usize,
) -> Option<SharedEvent> {
    let cell = |(cell, &arm): (usize, &usize)| match instrument.judge {
        Some(_) if cell == 0 => Some((Some(TIE), [TIE; 2])),
        _ => reading(instrument.series(tally, arm)?, event),
    };
    let mut cells: Vec<_> = arms.iter().enumerate().map(cell).collect::<Option<_>>()?;
    if instrument.spec.source == Source::Grades && cells.iter().all(|cell| cell.1[0] == cell.1[1]) {
        // The control's answer is graded again beside each cell's answer. Only those grades are
        // comparable with the cells'.
        let beside = arms[1..].iter().filter_map(|&arm| {
            let series = instrument.series(tally, arm)?;
            let own = series.readings[series.position(event)?];
            Some(own.value - own.difference)
        });
        cells[0] = mean(beside).map_or(cells[0], |level| (Some(level), [level; 2]));
    }
    Some(SharedEvent {
        event,
        scores: cells.iter().map(|cell| cell.0).collect(),
        bounds: cells.iter().map(|cell| cell.1).collect(),
    })
}

/// An event's score and its bounds, unless the arm left it out or there was nothing to measure.
fn reading(series: &Series, event: usize) -> Option<(Option<f64>, [f64; 2])> {
    let gaps = &series.gaps;
    let score = series.position(event).map(|at| series.readings[at].value);
    let gap = gaps.binary_search_by_key(&event, |gap| gap.event);
    let bounds = gap.ok().map(|at| gaps[at].value);
    Some((score, bounds.or(score.map(|score| [score; 2]))?))
}
