//! What to do next, and what stands in the way.

use super::hours;
use crate::canary::{Hold, Reason, Report, SplitReport, Verdict};
use crate::observe::rate;
use crate::phrase::counted;

const WIRE_FEEDBACK: &str = "have the application POST each flag to /feedback, with the id in the reply's \
    x-reenact-event header";

pub(super) fn steps(report: &Report) -> Vec<String> {
    let mut steps = of_verdict(report);
    if report.turns == 0 {
        steps.push(
            "Run `reenact canary serve`, and point the application's base URL at it.".to_owned(),
        );
    } else if report.feedback == 0 && report.split.is_none() {
        steps.push(format!("No feedback has come: {WIRE_FEEDBACK}."));
    }
    if report.verdict == Verdict::KeepGoing {
        steps.extend(report.split.iter().flat_map(|it| of_split(report, it)));
    }
    if let Some(shadow) = &report.shadow {
        steps.extend(shadow.paused.iter().chain(&shadow.doubts).cloned());
    }
    steps
}

fn of_verdict(report: &Report) -> Vec<String> {
    let (old, new) = (&report.incumbent, report.candidate_name());
    let stop = report.split.as_ref().map(|split| match split.fell_back_at {
        Some(_) => format!(
            "{old} serves every new turn, also after a restart. To try again, begin a new canary, with \
             another `name` and `out`."
        ),
        None => "Set the split's `share` to 0, and restart the proxy.".to_owned(),
    });
    let advice = match report.reason {
        Reason::Harm | Reason::HarmWithinMargin => match &report.events {
            Some(file) => format!("To find the cause, give {file} to `reenact observe --propose`."),
            None => "To find the cause, write the events with `--events FILE`, and give them to \
                `reenact observe --propose`."
                .to_owned(),
        },
        Reason::FellBack => "Flags were taken back or the settings changed since then.".to_owned(),
        Reason::ShadowHarm => format!(
            "Read the pairs before giving {new} any users: the scores say how it differs from {old}, and \
             only users' flags say whether they mind."
        ),
        Reason::WithinMargin => format!("Have the application ask for {new}."),
        Reason::SafeToSplit => {
            "Add a [split], and restart the proxy. Only users' flags can promote.".to_owned()
        }
        Reason::NothingCompared => {
            "To compare, name a `candidate`, and add [shadow] to try it off the users' \
            path or [split] to give it a share of them."
                .to_owned()
        }
        Reason::Held | Reason::TooEarly => return Vec::new(),
    };
    let stop = stop.filter(|_| report.verdict == Verdict::RollBack);
    stop.into_iter().chain([advice]).collect()
}

fn of_split(report: &Report, split: &SplitReport) -> Vec<String> {
    let mut steps = Vec::new();
    let is_empty = split.turns.incumbent.total + split.turns.candidate.total == 0;
    if split.share <= 0.0 || split.share >= 1.0 {
        steps.push(
            "At a `share` of 0 or 1 one model serves everybody, so no new turn is compared."
                .to_owned(),
        );
    } else if is_empty && report.turns > 0 {
        let user =
            (split.by == "user").then_some(", and name its user, as in an x-reenact-user header");
        steps.push(format!(
            "Restart the proxy if [split] is new. To enter it, a call must ask for {}{}.",
            report.incumbent,
            user.unwrap_or_default()
        ));
    }
    let holds = split.evidence.holds.iter().filter(|_| !is_empty);
    steps.extend(holds.map(|hold| {
        let cause = cause(report, split, hold);
        format!("No promotion while {cause}: {}.", remedy(report, hold))
    }));
    if report.days_left.is_some_and(|days| days > 30.0) && split.share < 0.5 {
        steps.push("A `share` nearer 0.5 would settle it sooner.".to_owned());
    }
    steps
}

/// What a hold has found, to follow "while".
pub(super) fn cause(report: &Report, split: &SplitReport, hold: &Hold) -> String {
    let unit = split.by;
    match *hold {
        Hold::NoFlags if report.feedback == 0 => "no feedback has ever come".to_owned(),
        Hold::NoFlags => "no answer in the split is flagged".to_owned(),
        Hold::FlagsStopped { units_since } => {
            format!(
                "flags have stopped (none in the last {})",
                counted(units_since, unit)
            )
        }
        Hold::FlagsStillArriving { .. } => {
            "the split is too young to tell how late flags come".to_owned()
        }
        Hold::CandidateFailed {
            candidate,
            incumbent,
        } => format!(
            "the candidate fails {} of its turns (the incumbent fails {})",
            rate(candidate),
            rate(incumbent)
        ),
        Hold::TurnsDropped { share } => {
            format!("{} of turns are missing from the record", rate(share))
        }
        Hold::Imbalance { share, seen } => format!(
            "the candidate has {} of {unit}s at a share of {}",
            rate(seen),
            rate(share)
        ),
        Hold::MoreFlags { per_unit } => {
            format!("the candidate's {unit}s give more flags in all ({per_unit:.2} more each)")
        }
    }
}

fn remedy(report: &Report, hold: &Hold) -> String {
    let afresh = "then let more traffic outweigh this, or begin a new canary";
    match hold {
        Hold::NoFlags if report.feedback == 0 => WIRE_FEEDBACK.to_owned(),
        Hold::NoFlags => "check that a flagged answer is sent with `corrected` true".to_owned(),
        Hold::FlagsStopped { .. } => {
            "check that feedback still reaches the proxy, and send what was missed".to_owned()
        }
        Hold::FlagsStillArriving { hours_left } => format!("wait {}", hours(*hours_left)),
        Hold::CandidateFailed { .. } => {
            format!("check its key, its rate limits and the settings that it accepts, {afresh}")
        }
        Hold::TurnsDropped { .. } => format!("see that the disk has room and keeps up, {afresh}"),
        Hold::Imbalance { .. } => {
            "look for retries under new ids, or turns that one arm loses, then begin a new canary"
                .to_owned()
        }
        Hold::MoreFlags { .. } => {
            "read its flagged answers, which `--events FILE` writes".to_owned()
        }
    }
}
