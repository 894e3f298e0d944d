//! The paired change of each arm on each instrument, and what may be concluded from it.

use std::collections::HashMap;

use reenact_analysis::{
    AdjustedTest, Decision, Finding, Measured, Unit, averages, goes_by_position, weigh,
};
use reenact_document::out_of;
use reenact_records::{InstrumentSpec, Scale, Source, WRONG};
use reenact_stats::{Sample, mean};

use super::movers::{self, Pair};
use super::result::ScoreChange;
use super::scores::{ArmScores, RunScores, SharedEvent, shared_arms};
use crate::reading::Reading;

pub const ALL_REUSED: &str = "both runs hold the same answers, so nothing was drawn again; \
                                     for a new draw, run with --fresh or log the events again";
const OWN_CONTROLS: &str = "the judge set it against each run's own control, and those answers \
                            differ, so this is only how its lead over the control moved";
/// If a larger share of the events is left out, the rest may not represent them.
const MOST_LEFT_OUT: f64 = 0.05;

/// One arm's events on one instrument.
#[derive(Default)]
struct Series<'a> {
    pairs: Vec<Pair<'a>>,
    /// The least and the most that each event can have moved, given its unscored trials.
    bounds: Vec<(usize, [f64; 2])>,
    left_out: u64,
    /// Whether a pairwise judge compared it with a different control answer in each run.
    has_other_controls: bool,
}

/// One instrument's readings of the arms of both runs.
struct Instrument<'a> {
    name: &'a str,
    series: Vec<Series<'a>>,
    measured: Vec<Measured>,
}

pub fn scores<'a>(
    runs: [&'a RunScores; 2],
    shared: &[SharedEvent<'a>],
    rescaled: impl Fn(&str) -> Option<String>,
) -> Vec<ScoreChange> {
    let (arms, units) = (shared_arms(runs), units(shared));
    let later = runs[1].instruments.iter().enumerate();
    let instruments = later.filter_map(|(at, name)| {
        let places = [
            runs[0].instruments.iter().position(|other| other == name)?,
            at,
        ];
        let series = arms
            .iter()
            .map(|arm| Series::of(runs, shared, arm.1, places));
        let series: Vec<_> = series.collect();
        let direction = runs[1].summary.instrument(name).direction;
        let measured = series.iter().map(|own| Measured {
            direction,
            ..own.measure(&units)
        });
        let measured = measured.collect();
        Some(Instrument {
            name,
            series,
            measured,
        })
    });
    let instruments: Vec<_> = instruments.collect();
    let mut changes = Vec::new();
    for (at, (arm, _)) in arms.iter().enumerate() {
        for instrument in &instruments {
            let (name, series) = (instrument.name, &instrument.series[at]);
            if series.bounds.is_empty() && series.left_out == 0 {
                continue;
            }
            let mut change = ScoreChange {
                arm: (*arm).to_owned(),
                instrument: name.to_owned(),
                left_out: series.left_out,
                ..ScoreChange::default()
            };
            match withheld(runs, arm, name).or_else(|| rescaled(name)) {
                Some(why) => (change.finding, change.reason) = (Some(Finding::Withheld), Some(why)),
                None => {
                    let own = AdjustedTest::among(&instrument.measured, at);
                    let spec = runs[1].summary.instrument(name);
                    let confirming = (instruments.iter())
                        .find(|other| Some(other.name) == spec.confirmed_by.as_deref());
                    let confirming =
                        confirming.map(|confirming| AdjustedTest::among(&confirming.measured, at));
                    let sample = instrument.measured[at].sample;
                    series.describe(&mut change, &units, sample);
                    if has_finding(&spec) {
                        change.p = sample.and_then(|sample| own.adjusted(sample));
                        let decision = decide(runs, &change, series, &own, confirming.as_ref());
                        change.within_margin = decision.within_margin;
                        (change.finding, change.reason) = (decision.finding, decision.reason);
                    }
                    // An answer that became wrong is listed among those that are no longer correct.
                    if has_finding(&spec) && !series.has_other_controls && name != WRONG {
                        movers::list(&mut change, &series.pairs, spec.range());
                    }
                }
            }
            changes.push(change);
        }
    }
    changes
}

/// Groups the events by conversation. Where the runs name it differently, the later run's name is
/// used.
fn units(shared: &[SharedEvent]) -> Vec<Unit> {
    let mut firsts = HashMap::new();
    let units = shared.iter().zip(0..).map(|([before, after], at)| {
        let name = after.conversation.as_ref().or(before.conversation.as_ref());
        Unit {
            conversation: name.map_or(at, |name| *firsts.entry(name).or_insert(at)),
            stratum: None,
            flagged: false,
        }
    });
    units.collect()
}

/// A judge that compares with the logged answer sees the same one in both runs, so a diff can give
/// a finding for it.
fn has_finding(spec: &InstrumentSpec) -> bool {
    spec.gives_finding || spec.source == Source::LoggedJudge
}

fn withheld(runs: [&RunScores; 2], arm: &str, instrument: &str) -> Option<String> {
    let spec = runs[1].summary.instrument(instrument);
    let checked = spec.checked_as();
    let mut runs_in_order = runs.iter().zip(["first", "second"]);
    let failed = runs_in_order.find_map(|(RunScores { summary, .. }, which)| {
        let why = reenact_analysis::withheld(&summary.checks, arm, checked, &summary.ending)?;
        Some(format!("{why} in the {which} run"))
    });
    let [before, after] = runs.map(|run| &run.summary);
    failed.or_else(|| before.check_same_judge(after, instrument).err())
}

fn decide(
    runs: [&RunScores; 2],
    change: &ScoreChange,
    series: &Series,
    own: &AdjustedTest,
    confirming: Option<&AdjustedTest>,
) -> Decision {
    let inconclusive = |reason| Decision::because(Finding::Inconclusive, reason);
    let other_references = || {
        let events = out_of(change.left_out, change.left_out + change.events);
        format!("{events} events are left out, as the runs held them to other references")
    };
    let (arm, name) = (&change.arm, &change.instrument);
    if series.is_all_reused() {
        return Decision {
            reason: Some(ALL_REUSED.to_owned()),
            ..Decision::default()
        };
    }
    if series.has_other_controls {
        return inconclusive(OWN_CONTROLS.to_owned());
    }
    // Which events keep their references can depend on how they were answered.
    if change.left_out as f64 > MOST_LEFT_OUT * (change.left_out + change.events) as f64 {
        return inconclusive(other_references());
    }
    let [before, after] = runs.map(|run| &run.summary);
    let position_biased =
        [before, after].map(|summary| goes_by_position(&summary.checks, arm, name));
    let scale = after.instrument(name).range();
    let margin = before.margin.min(after.margin) * scale;
    let decision = weigh(own, confirming, margin, position_biased.contains(&true));
    if change.reused > 0 && decision.finding == Some(Finding::Equivalent) {
        let events = out_of(change.reused, change.events);
        return inconclusive(format!(
            "{events} events have the same answer in both runs, which cannot show a drift"
        ));
    }
    decision
}

impl<'a> Series<'a> {
    /// `arm` and `instrument` hold an index for each run.
    fn of(
        runs: [&RunScores; 2],
        shared: &[SharedEvent<'a>],
        arm: [usize; 2],
        instrument: [usize; 2],
    ) -> Self {
        let (summary, name) = (
            &runs[1].summary,
            runs[1].instruments[instrument[1]].as_str(),
        );
        let InstrumentSpec { source, scale, .. } = summary.instrument(name);
        let is_pairwise = scale == Scale::Pairwise;
        let is_against_control = is_pairwise && arm[1] > 0 && source != Source::LoggedJudge;
        let is_against_log = source == Source::Actions || (is_pairwise && !is_against_control);
        let mut series = Self::default();
        for (event, both) in shared.iter().enumerate() {
            let own = [0, 1].map(|run| &both[run].arms[arm[run]]);
            let readings = [0, 1].map(|run| {
                let trials = own[run].trials.iter();
                trials
                    .map(|trial| trial.readings[instrument[run]])
                    .collect::<Vec<_>>()
            });
            let mut all = readings.iter().flatten();
            if readings.iter().any(Vec::is_empty)
                || all.all(|reading| *reading == Reading::NotApplicable)
            {
                continue;
            }
            let [earlier, later] = both.map(|event| event.hashes);
            let needs_facts = source == Source::Facts;
            if (needs_facts && earlier.facts != later.facts)
                || (is_against_log && earlier.log != later.log)
            {
                series.left_out += 1;
                continue;
            }
            let has_other_control =
                is_against_control && !are_same(both.map(|event| &event.arms[0]));
            let readings = readings.map(|readings| of_instrument(source, readings));
            let [least, most] = [0.0, 1.0].map(|end| {
                let filled = |run: usize, end| {
                    mean(readings[run].iter().map(|reading| reading.unwrap_or(end))).unwrap_or(end)
                };
                filled(1, end) - filled(0, 1.0 - end)
            });
            series.bounds.push((event, [least, most]));
            let values = readings.map(|own| own.into_iter().flatten().collect::<Vec<_>>());
            let [before, after] = [0, 1].map(|run| mean(values[run].iter().copied()));
            let Some((before, after)) = before.zip(after) else {
                continue;
            };
            series.has_other_controls |= has_other_control;
            series.pairs.push(Pair {
                event,
                id: &both[1].id,
                means: [before, after],
                gaps: values.each_ref().map(|own| movers::widest_gap(own)),
                is_same: are_same(own) && !has_other_control && (after - before).abs() < 1e-9,
                is_reused: draws(own[0]).any(|draw| draws(own[1]).any(|other| other == draw)),
            });
        }
        series
    }

    fn is_all_reused(&self) -> bool {
        !self.pairs.is_empty() && self.pairs.iter().all(|pair| pair.is_same)
    }

    fn measure(&self, units: &[Unit]) -> Measured {
        if self.is_all_reused() {
            return Measured::default();
        }
        let moves = self.pairs.iter().map(|pair| (pair.event, pair.change()));
        let [least, most] = [0, 1].map(|end| {
            let moves = self.bounds.iter().map(|(event, ends)| (*event, ends[end]));
            Sample::of(&averages(units, moves), 1.0)
        });
        Measured {
            sample: Sample::of(&averages(units, moves), 1.0),
            extremes: least.zip(most).map(Into::into),
            events: self.pairs.len() as u64,
            ..Measured::default()
        }
    }

    fn describe(&self, change: &mut ScoreChange, units: &[Unit], sample: Option<Sample>) {
        let [before, after] = [0, 1].map(|run| {
            let scores = self.pairs.iter().map(|pair| (pair.event, pair.means[run]));
            averages(units, scores)
        });
        change.n = after.len() as u64;
        change.events = self.pairs.len() as u64;
        change.reused = self.pairs.iter().filter(|pair| pair.is_reused).count() as u64;
        (change.before, change.after) = (mean(before), mean(after));
        change.change = sample.map(|sample| sample.mean);
        (change.low, change.high) = sample.and_then(|sample| sample.interval()).unzip();
    }
}

/// The scores of an event on which some trial was scored. A trial with nothing to measure counts as
/// unscored, since it may be just the one that would have scored worst.
fn of_instrument(source: Source, readings: Vec<Reading>) -> Vec<Option<f64>> {
    let value = |reading| match reading {
        // Where the log has no call, making none is right.
        Reading::NotApplicable if source == Source::Actions => Some(1.0),
        reading => reading.value(),
    };
    readings.into_iter().map(value).collect()
}

fn draws(arm: &ArmScores) -> impl Iterator<Item = u64> {
    arm.trials.iter().filter_map(|trial| trial.draw)
}

fn are_same([before, after]: [&ArmScores; 2]) -> bool {
    draws(before).eq(draws(after))
}
