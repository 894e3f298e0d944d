//! The events behind a failed gate on scores, and the stage at which they lost.

use std::collections::HashSet;

use reenact_records::Source;
use reenact_stats::exceeds;

use super::inputs::{Failure, GateInputs};
use crate::summary::Stage;
use crate::tally::critical::MOST_EVENTS;
use crate::tally::series::Series;

/// The events that lost on one instrument, each with its loss.
pub struct Losses {
    events: Vec<(usize, f64)>,
    stage: Stage,
}

impl GateInputs<'_> {
    /// The events that pass `is_member` and on which this arm scored worse than the control.
    pub fn paired_losses(
        &self,
        arm: usize,
        name: &str,
        is_member: impl Fn(usize) -> bool,
    ) -> Losses {
        let instrument = self.instrument(name);
        let direction = instrument
            .map(|instrument| instrument.spec.direction)
            .unwrap_or_default();
        let series = instrument.and_then(|instrument| instrument.series(self.tally, arm));
        let differences = series.into_iter().flat_map(Series::differences);
        let changes = differences.filter(|&(event, _)| is_member(event));
        let gains = changes.map(|(event, change)| (event, direction.gain(change)));
        self.losses(arm, name, gains, true)
    }

    /// `changes` are against the first arm if `is_paired`, and else against a floor.
    pub fn losses(
        &self,
        arm: usize,
        metric: &str,
        changes: impl Iterator<Item = (usize, f64)>,
        is_paired: bool,
    ) -> Losses {
        let events: Vec<_> = changes.filter(|loss| exceeds(0.0, loss.1)).collect();
        let by_event = &self.tally.gates.losses.unshown;
        let unshown = events.iter().map(|(event, _)| {
            let by_arm = &by_event[event * self.summary.arms.len()..];
            by_arm[arm] - if is_paired { by_arm[0] } else { 0.0 }
        });
        let is_ranking = self.tally.study.instrument(metric).source == Source::Ranking;
        let stage = match is_ranking || unshown.sum::<f32>() > 0.0 {
            true => Stage::Retrieval,
            false => Stage::Generation,
        };
        Losses { events, stage }
    }
}

impl Failure {
    /// A failure at the earliest stage of these losses, which names the events that lost most.
    pub fn of_losses(inputs: &GateInputs, message: String, losses: Vec<Losses>) -> Self {
        let stage = losses.iter().map(|loss| loss.stage).min();
        let mut events: Vec<_> = losses.into_iter().flat_map(|loss| loss.events).collect();
        events.sort_by(|a, b| a.1.total_cmp(&b.1));
        let mut seen = HashSet::new();
        events.retain(|(event, _)| seen.insert(*event));
        let ids = &inputs.tally.gates.losses.ids;
        let named = events.iter().take(MOST_EVENTS);
        Self {
            message,
            stage: stage.unwrap_or(Stage::Generation),
            count: events.len() as u64,
            events: named.map(|(event, _)| ids[*event].to_string()).collect(),
            in_baseline: None,
        }
    }
}
