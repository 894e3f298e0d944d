//! Plans a study that may stop early: its order, its looks, and what `plan` says of it.

use std::collections::HashSet;

use reenact_document::{counted, grouped, list};
use reenact_events::{Log, Member, seeded};
use reenact_records::{ArmDesign, EarlyStopDesign, InstrumentSpec, Measures, Source, Study};
use serde::Serialize;

use crate::error::Error;
use crate::estimate::dollars;
use crate::experiment::settings::Settings;
use crate::sample::conversation_hash;
use crate::survey::Survey;

/// What needs every arm's whole sample, if anything does.
fn needs_all(settings: &Settings) -> Option<&'static str> {
    match (settings.gates.is_empty(), settings.slices.is_empty()) {
        (true, true) => None,
        (false, _) => Some("gates"),
        (true, false) => Some("slices"),
    }
}

/// Puts each conversation's events together, and gives the number of events up to the end of each
/// conversation. It does neither if the study cannot stop early.
pub fn order(settings: &Settings, log: &Log, members: &mut Vec<Member>) -> Result<Vec<u64>, Error> {
    if !settings.stop_early || needs_all(settings).is_some() {
        return Ok(Vec::new());
    }
    let mut keyed = Vec::with_capacity(members.len());
    for &member in members.iter() {
        let conversation = conversation_hash(&log.read(member.place)?).to_string();
        keyed.push((
            seeded(settings.seed, &["conversation", &conversation]),
            member,
        ));
    }
    // Conversations get a draw of their own. By their first events, the long ones would come first.
    if keyed
        .iter()
        .map(|(draw, _)| draw)
        .collect::<HashSet<_>>()
        .len()
        < keyed.len()
    {
        keyed.sort_by_key(|&(draw, _)| draw);
        *members = keyed.iter().map(|&(_, member)| member).collect();
    }
    let ends = keyed.chunk_by(|a, b| a.0 == b.0).scan(0, |events, own| {
        *events += own.len() as u64;
        Some(*events)
    });
    Ok(ends.collect())
}

fn is_crossed(study: &Study, arm: &ArmDesign) -> bool {
    let crossed = study.attribution.as_ref();
    study.is_combination(arm) || crossed.is_some_and(|crossed| crossed.factors.contains(&arm.name))
}

pub fn design(
    study: &Study,
    survey: &Survey,
    instruments: &[InstrumentSpec],
    ends: &[u64],
) -> Option<EarlyStopDesign> {
    let free = (study.arms.iter().skip(1)).filter(|arm| !is_crossed(study, arm));
    // The judges are tested on the pilot's events, and a verdict must wait for the whole test.
    let probed = survey.pilot().pop().filter(|_| !study.judges.is_empty());
    let least = probed.map_or(0, |last| last as u64 + 1);
    let can_score = |spec: &InstrumentSpec| match spec.source {
        Source::Grades => survey.arms.iter().any(|arm| arm.gradable > 0),
        Source::Citations => survey.has_retrieved,
        _ => true,
    };
    let mut scoring = instruments.iter().filter(|spec| can_score(spec));
    let has_correctness = scoring.any(|spec| spec.measures == Measures::Correctness);
    EarlyStopDesign::new(
        free.map(|arm| arm.name.clone()).collect(),
        ends,
        least,
        has_correctness,
    )
}

/// About what a run takes if every variant that may stop does so at the first look.
#[derive(Clone, Debug, Serialize)]
pub struct EarliestStop {
    arms: Vec<String>,
    first_look_events: u64,
    least_calls: u64,
    least_cost_usd: Option<f64>,
}

impl EarliestStop {
    pub fn of(study: &Study, survey: &Survey, batch: bool) -> Option<Self> {
        let design = study.stop_early.as_ref()?;
        let first = *design.looks.first()?;
        let events = study.arms.first()?.events.max(first);
        // A batched run buys its whole first round before it can look.
        let least = if batch {
            EarlyStopDesign::FIRST_ROUND as u64
        } else {
            0
        };
        let bought = design.looks.iter().find(|&&look| look >= least);
        let before = *bought.unwrap_or(&events) as f64 / events as f64;
        let stops_control = design.arms.len() + 1 == study.arms.len();
        let all: u64 = study.arms.iter().map(|arm| arm.events).sum();
        let run =
            study.arms.iter().map(
                |arm| match stops_control || design.arms.contains(&arm.name) {
                    true => arm.events as f64 * before,
                    false => arm.events as f64,
                },
            );
        let (share, total) = (run.sum::<f64>() / all.max(1) as f64, survey.total());
        Some(Self {
            arms: design.arms.clone(),
            first_look_events: first,
            least_calls: (total.calls as f64 * share).ceil() as u64,
            least_cost_usd: total.quote_usd(batch).map(|(low, _)| low * share),
        })
    }
}

/// Which variants may stop early and at what cost, and why the others cannot.
pub fn sentences(settings: &Settings, study: &Study, survey: &Survey, batch: bool) -> Vec<String> {
    if !settings.stop_early || study.comparison.is_some() {
        return Vec::new();
    }
    if let Some(need) = needs_all(settings) {
        return vec![format!(
            "Every arm runs in full, since {need} need the whole sample."
        )];
    }
    let mut sentences = Vec::new();
    if let Some(earliest) = EarliestStop::of(study, survey, batch) {
        let total = survey.total();
        let cost = earliest.least_cost_usd.zip(total.quote_usd(batch));
        let cost = cost.map(|(least, (_, most))| format!(", for {}", dollars((least, most))));
        sentences.push(format!(
            "{} can stop early, after {} at the soonest. The run then takes from about {} to {}{}.",
            list(&earliest.arms),
            counted(earliest.first_look_events, "event"),
            grouped(earliest.least_calls),
            counted(total.calls, "call"),
            cost.unwrap_or_default()
        ));
    }
    if let Some(crossed) = &study.attribution {
        sentences.push(format!(
            "The control, {} and their combinations run in full, since attribution needs the whole sample.",
            crossed.factors.join(", ")
        ));
    }
    if sentences.is_empty() && study.arms.len() > 1 {
        sentences.push(
            "Every arm runs in full, since the sample ends before the first look at the verdicts."
                .into(),
        );
    }
    sentences
}
