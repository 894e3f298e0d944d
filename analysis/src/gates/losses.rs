//! The events behind a failed gate on scores, and the stage at which they lost.

use std::collections::HashSet;

use reenact_records::{Source, Study, TrialRow};
use reenact_stats::{exceeds, mean};

use super::result::Stage;
use super::{Case, Failure, MOST_EVENTS};

/// What is kept of each event, in the order added.
#[derive(Clone, Debug, Default)]
pub struct Ledger {
    ids: Vec<Box<str>>,
    /// For each event and then each arm: missed facts that it lost on the way to the model, less
    /// those that it was shown.
    unshown: Vec<f32>,
}

impl Ledger {
    pub fn add_event(&mut self, study: &Study, rows: &[TrialRow]) {
        let id = rows.first().map_or("", |row| &row.event);
        self.ids.push(id.into());
        self.unshown.extend(study.arms.iter().map(|arm| {
            let own = rows.iter().filter(|row| row.arm == arm.name);
            let excess = own.map(|TrialRow { facts, tape, .. }| {
                // Evidence that neither arm's log holds is not lost. A live tool's is all on record.
                let lost = match tape.live {
                    0 => facts.unavailable.min(facts.removed),
                    _ => facts.unavailable,
                };
                f64::from(lost + facts.not_fetched) - f64::from(facts.not_used)
            });
            mean(excess).unwrap_or_default() as f32
        }));
    }
}

/// The events that lost on one instrument, each with its loss.
pub struct Losses {
    events: Vec<(usize, f64)>,
    stage: Stage,
}

impl Case<'_> {
    /// The events, of those that `is_member` takes, on which an arm lost to the first.
    pub fn paired_losses(
        &self,
        arm: usize,
        name: &str,
        is_member: impl Fn(usize) -> bool,
    ) -> Losses {
        let instrument = self.instrument(name);
        let direction = instrument.map(|it| it.spec.direction).unwrap_or_default();
        let series = instrument.and_then(|it| it.series(self.tally, arm));
        let readings = series.into_iter().flat_map(|series| &series.readings);
        let changes = readings.map(|it| (it.event(), direction.gain(it.difference)));
        self.losses(
            arm,
            name,
            changes.filter(|change| is_member(change.0)),
            true,
        )
    }

    /// `changes` are against the first arm if `is_paired`, and else against a floor.
    pub fn losses(
        &self,
        arm: usize,
        metric: &str,
        changes: impl Iterator<Item = (usize, f64)>,
        is_paired: bool,
    ) -> Losses {
        let events: Vec<_> = changes.filter(|it| exceeds(0.0, it.1)).collect();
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
    /// Its stage is the earliest of theirs, and its events are the biggest losers.
    pub fn of_losses(case: &Case, message: String, losses: Vec<Losses>) -> Self {
        let stage = losses.iter().map(|it| it.stage).min();
        let mut events: Vec<_> = losses.into_iter().flat_map(|it| it.events).collect();
        events.sort_by(|a, b| a.1.total_cmp(&b.1));
        let mut seen = HashSet::new();
        events.retain(|(event, _)| seen.insert(*event));
        let ids = &case.tally.gates.losses.ids;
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
