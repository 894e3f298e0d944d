//! Checks that the control reproduces the log. If it does not, the replay says little about
//! production.

use reenact_document::{counted, out_of, percent, reasons};
use reenact_records::{CHANGED, FIDELITY, GROUNDING, JudgeKind, Study};
use reenact_stats::{Sample, exceeds, mean};

use super::remarks::Remarks;
use crate::tally::series::{Series, Unit, averages};
use crate::tally::totals::Totals;
use crate::tally::{ArmTally, Tally};

const FEW_EVENTS: u64 = 5;

pub fn check(tally: &Tally, stopped: bool) -> Remarks {
    let mut remarks = Remarks::default();
    let absent = ArmTally::default();
    let control = tally.control().unwrap_or(&absent);
    if tally.study.logged_baseline {
        logged_baseline(&mut remarks, tally, control);
        return remarks;
    }
    let events = by_recall(&mut remarks, tally, control);
    let judged = by_judges(&mut remarks, tally, control);
    match (events, judged) {
        (0, false) if stopped => remarks.warn(
            "The run stopped before fidelity could be measured. Run the same command to go on.",
        ),
        (0, false) if repeats_flagged_answers(tally, control) => remarks.warn(
            "Every event is flagged. The control repeats what most of those answers say, and \
             fidelity rests on that. Add unflagged events to measure it.",
        ),
        (0, false) => {
            remarks.fail(format!(
                "Nothing could be measured: {}",
                why_nothing(tally, control)
            ));
        }
        (0, true) => remarks.warn(
            "No unflagged event could be set against the log, so fidelity rests on the judge \
             alone. Add unflagged events to measure it.",
        ),
        (1..FEW_EVENTS, _) => remarks.warn(format!(
            "Fidelity rests on only {}. Sample more unflagged events.",
            counted(events, "event")
        )),
        _ => {}
    }
    stand_ins(&mut remarks, &tally.study);
    remarks
}

/// With no replayed control, the only sign of an unfaithful replay is a log that lacks the evidence
/// for its own answers.
fn logged_baseline(remarks: &mut Remarks, tally: &Tally, control: &ArmTally) {
    let grounding = control
        .series(GROUNDING)
        .into_iter()
        .flat_map(Series::values);
    let supported = mean(grounding.map(|(_, share)| share));
    let limit = tally.study.thresholds.fidelity_warn;
    if let Some(supported) = supported.filter(|&share| exceeds(limit, share)) {
        remarks.warn(format!(
            "The logged context supports only {} of the logged answers' facts, so the variants may \
             lack evidence that production had.",
            percent(supported)
        ));
    }
    remarks.warn(
        "No control was replayed, so whatever the replay lacks is charged to the variants. Nothing \
         shows how much answers change by chance, and the sample must not have been chosen by the \
         quality of its answers.",
    );
}

/// Whether the control repeats most of the flagged answers. A faithful replay need not repeat them,
/// but repeating them shows that it is faithful.
fn repeats_flagged_answers(tally: &Tally, control: &ArmTally) -> bool {
    let changes = control.series(CHANGED).into_iter().flat_map(Series::values);
    mean(changes.map(|(_, changed)| 1.0 - changed))
        .is_some_and(|same| !exceeds(tally.study.thresholds.fidelity_warn, same))
}

/// Returns the number of events measured.
fn by_recall(remarks: &mut Remarks, tally: &Tally, control: &ArmTally) -> u64 {
    let limits = &tally.study.thresholds;
    let Some(series) = control.scores.get(FIDELITY) else {
        return 0;
    };
    let Some(recall) = mean(averages(&tally.units, series.values())) else {
        return 0;
    };
    let events = series.readings.len() as u64;
    let over = counted(events, "event");
    let figure = match (control.totals.fidelity_by_actions, control.totals.all_facts) {
        (false, _) => {
            format!("The control repeats {recall:.2} of what the logged answers say over {over}")
        }
        (true, 0) => format!("The control scores {recall:.2} on the logged actions over {over}"),
        (true, _) => {
            format!("The control scores {recall:.2} on the logged facts and actions over {over}")
        }
    };
    let under = |limit: f64| format!("{figure}, under {limit}. {}", cause(&control.totals));
    if exceeds(limits.fidelity_fail, recall) {
        remarks.fail(under(limits.fidelity_fail));
    } else if exceeds(limits.fidelity_warn, recall) {
        remarks.warn(under(limits.fidelity_warn));
    } else {
        remarks.pass(format!("{figure}."));
    }
    events
}

/// Returns whether any sound judge scored the control against the log.
fn by_judges(remarks: &mut Remarks, tally: &Tally, control: &ArmTally) -> bool {
    let limits = &tally.study.thresholds;
    let mut measured = false;
    for ((design, record), judgements) in tally
        .study
        .judges
        .iter()
        .zip(&tally.judges)
        .zip(&control.judges)
    {
        let sample = against_the_log(&judgements.series, &tally.units);
        let Some(sample) = sample.filter(|_| record.is_sound(limits)) else {
            continue;
        };
        measured = true;
        let figure = format!(
            "The control scores {:.2} against the log on {}",
            sample.mean + 0.5,
            design.name
        );
        match sample.interval().map(|(low, high)| (low + 0.5, high + 0.5)) {
            Some((low, high)) if exceeds(limits.fidelity_judge, high) => remarks.fail(format!(
                "{figure} (95% interval {low:.2} to {high:.2}), under {}: its answers are worse \
                 than production's. Check that the events hold the system prompt, tools, tool \
                 results and settings that production had.",
                limits.fidelity_judge
            )),
            _ => remarks.pass(format!("{figure}.")),
        }
    }
    measured
}

/// The control's scores against the log. Even a poor replay beats a flagged answer, so flagged
/// events are used only if there are no others.
fn against_the_log(series: &Series, units: &[Unit]) -> Option<Sample> {
    let sample = |flagged: bool| {
        let is_kept = |&(event, _): &(usize, f64)| units[event].flagged == flagged;
        Sample::of(&averages(units, series.differences().filter(is_kept)), 0.5)
    };
    sample(false).or_else(|| sample(true))
}

fn cause(totals: &Totals) -> String {
    let (stages, outcomes) = (totals.stages, &totals.outcomes);
    let missed = stages.unavailable + stages.not_fetched + stages.not_used;
    let most = stages
        .unavailable
        .max(stages.not_fetched)
        .max(stages.not_used);
    let unfinished = outcomes.refused + outcomes.cut_off + outcomes.tool_loop;
    let of_missed = format!("{} missed facts", out_of(most, missed));
    let was_not_shown = missed > 0 && most != stages.not_used;
    let mut text = if was_not_shown && totals.tools.tape.live > 0 {
        format!(
            "{} missed facts were never shown to the model, and tools were live: their corpus may \
             have changed since the log, or they may be answering with errors. Read their results \
             in the journal, or run without [[live]] to compare.",
            out_of(missed - stages.not_used, missed)
        )
    } else if missed > 0 && most == stages.unavailable {
        format!(
            "{of_missed} were in nothing that the model was given, so the log lacks the evidence \
             that production had. Log the system prompt, the tools and the tool results or \
             retrieved text with each event."
        )
    } else if unfinished > outcomes.finished {
        format!(
            "Of {}, {} were refused, {} were cut off and {} looped on tools. Check the token \
             limit, the limit of steps and the system prompt.",
            counted(totals.answered(), "replay"),
            outcomes.refused,
            outcomes.cut_off,
            outcomes.tool_loop
        )
    } else if missed == 0 {
        "The replays differ from the logged answers. Check that the events name the model and \
         settings that production used."
            .to_owned()
    } else if most == stages.not_fetched {
        format!(
            "{of_missed} were on the tape and not fetched: the model did not make the logged tool \
             calls. Check the tool definitions and system prompt, or set [replay] tools = \
             \"frozen\"."
        )
    } else {
        format!(
            "{of_missed} were shown to the model and not used. Check that the events hold \
             production's system prompt, model and settings."
        )
    };
    if let Some(calls) = totals.actions.filter(|_| totals.fidelity_by_actions) {
        text += &format!(
            " Its tool calls: {} right, {} with wrong arguments, {} missing and {} extra. Name \
             arguments that may differ, such as free text, in [actions] ignore.",
            calls.right, calls.wrong_arguments, calls.missing, calls.extra
        );
    }
    if outcomes.failed > 0 {
        text += &format!(" Also, {}.", failures(totals));
    }
    text
}

fn failures(totals: &Totals) -> String {
    format!(
        "{} control trials failed ({})",
        out_of(totals.outcomes.failed, totals.trials()),
        reasons(&totals.outcomes.failures)
    )
}

fn why_nothing(tally: &Tally, control: &ArmTally) -> String {
    let totals = &control.totals;
    let unscored = control.scores.get(FIDELITY).map(|series| &series.unscored);
    if totals.outcomes.failed > totals.answered() {
        return format!("{}. Fix the cause and run again.", failures(totals));
    }
    if let Some(unscored) = unscored.filter(|unscored| !unscored.is_empty()) {
        return format!(
            "fidelity is unscored ({}). Fix the cause and run again.",
            reasons(unscored)
        );
    }
    "every event is flagged, and no sound judge scored the control against the log. ".to_owned()
        + if (tally.study.judges.iter()).all(|judge| judge.kind != JudgeKind::Pairwise) {
            "Add a judge that compares pairs, or unflagged events."
        } else {
            "See the judge check, or add unflagged events."
        }
}

fn stand_ins(remarks: &mut Remarks, study: &Study) {
    for stand_in in &study.stand_ins {
        remarks.warn(format!(
            "{} serves the control in place of {}, so read each effect as against the stand-in.",
            stand_in.served_by, stand_in.logged
        ));
    }
}
