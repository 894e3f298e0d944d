//! What to do next, and what stands in the way.

use reenact_document::counted;
use reenact_observe::rate;

use super::failing;
use super::failing::THEN_START_AGAIN;
use crate::decision::input::is_randomising;
use crate::decision::result::{Hold, Reason, Verdict};
use crate::report::content::{Edit, Report, SplitReport};
use crate::report::phrases::{hours, points};

const WIRE_FEEDBACK: &str = "have the application POST each flag to /feedback, with the id in the reply's \
    x-reenact-event header";

const APPLY: &str =
    "Restart the proxy to apply the file, or send it SIGHUP for a new `share` alone.";

pub fn steps(report: &Report) -> Vec<String> {
    let mut steps = of_verdict(report);
    if let Some(split) = &report.split {
        steps.extend(
            split
                .edits
                .iter()
                .filter_map(|edit| of_edit(report, split, *edit)),
        );
    }
    let is_over = (report.split.as_ref()).is_some_and(|split| !is_randomising(split.share));
    if is_over && report.verdict == Verdict::Promote {
        steps.insert(
            0,
            "This verdict is of earlier turns. At a share of 0 or 1 no new turn is compared, so see the flags \
             outside the comparison too."
                .to_owned(),
        );
    }
    if let Some(past) = &report.past_shadow_harm {
        steps.push(format!(
            "The harm that the shadow once showed stands, whatever has changed since. If you have read the pairs \
             and accept them, delete {}.",
            past.marker
        ));
    }
    if report.has_unread_shadow {
        steps.push(
            "The folder also holds a shadow, which is left out. To weigh it, put back [shadow] with `share = 0`."
                .to_owned(),
        );
    }
    if report.turns == 0 {
        steps.push(
            "Run `reenact canary serve`, and point the application's base URL at it.".to_owned(),
        );
    } else if report.feedback == 0 && report.split.is_none() {
        steps.push(format!("No feedback has come: {WIRE_FEEDBACK}."));
    }
    if report.verdict == Verdict::KeepGoing {
        steps.extend(
            report
                .split
                .iter()
                .flat_map(|split| of_split(report, split)),
        );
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
        None if split.share <= 0.0 => {
            format!("The roll back is done: the proxy was last set to give {new} no users.")
        }
        None if split.edits.contains(&Edit::Share { written: 0.0 }) => format!(
            "The roll back is not done: the file gives {new} no users, but the proxy was last set to give \
             it {}. {APPLY}",
            rate(split.share)
        ),
        None => format!("Set the split's `share` to 0. {APPLY}"),
    });
    let advice = match report.reason {
        Reason::Harm | Reason::HarmWithinMargin => match &report.events_file {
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
        Reason::TooEarly if report.split.is_none() && report.shadow.as_ref().is_some_and(|shadow| shadow.verdict() == reenact_records::Verdict::Differs) => {
            "Add a judge under [[judges]], which grades the pairs that the shadow has kept, or start a small [split]."
                .to_owned()
        }
        Reason::TooEarly if report.needs_split() => {
            "Before adding a small [split], see the counts below. Mend any calls that fail, and check any tools \
            that missed, which a split would run."
                .to_owned()
        }
        Reason::Held | Reason::TooEarly => return Vec::new(),
    };
    let stop = stop.filter(|_| report.verdict == Verdict::RollBack);
    stop.into_iter().chain([advice]).collect()
}

/// Explains how an edit of the file is treated.
fn of_edit(report: &Report, split: &SplitReport, edit: Edit) -> Option<String> {
    let start_again = "To judge by the new one, begin a canary with another `name`.";
    Some(match edit {
        Edit::Share { .. } if split.fell_back_at.is_some() => return None,
        Edit::Share { written } if written <= 0.0 && report.verdict == Verdict::RollBack => {
            return None;
        }
        Edit::Share { written } => format!(
            "The file's share is {written}, but the proxy was last set to {}. {APPLY}",
            split.share
        ),
        Edit::Margin { served, written } if written > served => format!(
            "The file's `margin` of {} is not used: the split began with {}, and a margin widened after \
             looking proves nothing. {start_again}",
            points(written),
            points(served)
        ),
        Edit::Margin { served, .. } => format!(
            "The file's `margin` is used, being narrower than the {} that the split began with.",
            points(served)
        ),
        Edit::Wait { served, written } if written > served => format!(
            "The file's longer `wait_hours` delays a promotion only. Harm is tested with the {served} that \
             the split began with."
        ),
        Edit::Wait { served, .. } => format!(
            "The file's shorter `wait_hours` is not used: the split began with {served}. {start_again}"
        ),
    })
}

fn of_split(report: &Report, split: &SplitReport) -> Vec<String> {
    let mut steps = Vec::new();
    let is_empty = split.turns.incumbent.total + split.turns.candidate.total == 0;
    if !is_randomising(split.share) {
        steps.push(
            "At a share of 0 or 1 one model serves everybody, so no new turn is compared."
                .to_owned(),
        );
    } else if is_empty && report.turns > 0 {
        let user =
            (split.by == "user").then_some(", and name its user, as in an x-reenact-user header");
        steps.push(format!(
            "To enter the split, a call must ask for {}{}.",
            report.incumbent,
            user.unwrap_or_default()
        ));
    }
    if split.turns.candidate.has_served_nobody() {
        // Every other hold follows from this.
        let remedy = failing::remedy(report, split.turns);
        steps.insert(0, format!("Waiting will not mend this: {remedy}."));
        return steps;
    }
    let holds = split.evidence.holds.iter().filter(|_| !is_empty);
    steps.extend(holds.map(|hold| {
        let cause = cause(report, split, hold);
        format!(
            "No promotion while {cause}: {}.",
            remedy(report, split, hold)
        )
    }));
    if report.days_left.is_some_and(|days| days > 30.0) && split.share < 0.5 {
        steps.push("A `share` nearer 0.5 would settle it sooner.".to_owned());
    }
    steps
}

/// Describes a hold, as a clause that follows "while".
pub fn cause(report: &Report, split: &SplitReport, hold: &Hold) -> String {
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
        Hold::CandidateFailed { .. } => failing::cause(split.turns),
        Hold::FewFlags { flagged } => {
            format!("too few have flagged to go by ({})", counted(flagged, unit))
        }
        Hold::CandidateAbandoned {
            candidate,
            incumbent,
        } => format!(
            "clients leave {} of the candidate's turns before the end (and {} of the incumbent's)",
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

fn remedy(report: &Report, split: &SplitReport, hold: &Hold) -> String {
    match hold {
        Hold::NoFlags if report.feedback == 0 => WIRE_FEEDBACK.to_owned(),
        Hold::NoFlags => "check that a flagged answer is sent with `corrected` true".to_owned(),
        Hold::FlagsStopped { .. } => {
            "check that feedback still reaches the proxy, and send what was missed".to_owned()
        }
        Hold::FlagsStillArriving { hours_left } => format!("wait {}", hours(*hours_left)),
        Hold::CandidateFailed { .. } => failing::remedy(report, split.turns),
        Hold::FewFlags { .. } => "wait for more flags".to_owned(),
        Hold::CandidateAbandoned { .. } => {
            format!("compare its latency with the application's timeout, {THEN_START_AGAIN}")
        }
        Hold::TurnsDropped { .. } => format!("mend what is listed as dropped, {THEN_START_AGAIN}"),
        Hold::Imbalance { .. } => {
            "look for retries under new ids, or turns that one arm loses, then begin a new canary"
                .to_owned()
        }
        Hold::MoreFlags { .. } => {
            "read its flagged answers, which `--events FILE` writes".to_owned()
        }
    }
}
