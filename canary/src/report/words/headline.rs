//! The sentence that a report opens with.

use reenact_document::{counted, grouped, list, percent, signed};
use reenact_observe::rate;
use reenact_records::Basis;
use reenact_stats::share;

use super::failing;
use super::steps::cause;
use crate::decision::result::{Forecast, Hold, Reason, Verdict};
use crate::report::content::{Report, ShadowReport, SplitReport};
use crate::report::phrases::{hours, moment, points};

/// A promotion is named as the likely outcome only once the interval is within this many margins.
const LEANS_TO_SAFETY: f64 = 2.0;

pub fn headline(report: &Report) -> String {
    if let Some(split) = &report.split
        && report.verdict == Verdict::KeepGoing
        && split.turns.candidate.has_served_nobody()
    {
        return failing::headline(report, split.turns);
    }
    let verdict = match report.verdict {
        Verdict::RollBack => "Roll back",
        Verdict::Promote => "Promote",
        Verdict::KeepGoing => "Keep going",
    };
    let why = match (report.reason, &report.split, &report.shadow) {
        (Reason::ShadowHarm, ..) => shadow_harm(report),
        (_, Some(split), _) => of_split(report, split),
        (_, None, Some(shadow)) => of_shadow(report, shadow),
        (_, None, None) if report.turns == 0 => "no turn has been recorded yet".to_owned(),
        (_, None, None) => format!(
            "this canary has recorded {} and compares nothing, so it cannot decide",
            counted(report.turns, "turn")
        ),
    };
    format!("{verdict}: {why}.")
}

fn of_split(report: &Report, split: &SplitReport) -> String {
    let (old, new, evidence) = (&report.incumbent, report.candidate_name(), &split.evidence);
    let margin = points(evidence.margin);
    let fell_back = (split.fell_back_at)
        .map(|time| format!("the proxy fell back to {old} on {}", moment(time)));
    let and_fell_back =
        (fell_back.as_ref()).map_or_else(String::new, |fell_back| format!(", and {fell_back}"));
    match report.reason {
        Reason::Harm => format!(
            "users flag {new} more often than {old} ({}){and_fell_back}",
            harm(split)
        ),
        Reason::HarmWithinMargin => format!(
            "users flag {new} more often than {old} ({}), though by less than the margin of \
             {margin}{and_fell_back}",
            harm(split)
        ),
        Reason::FellBack => format!(
            "{}, though the flags no longer show harm",
            fell_back.unwrap_or_default()
        ),
        Reason::WithinMargin => format!(
            "any rise in flags from {old} to {new} is under the margin of {margin}{}",
            in_brackets(rates(split))
        ),
        _ => unsettled(report, split),
    }
}

fn unsettled(report: &Report, split: &SplitReport) -> String {
    let (new, evidence, unit) = (report.candidate_name(), &split.evidence, split.by);
    let arms = [evidence.incumbent, evidence.candidate];
    let (old_enough, waiting) = (
        arms[0].counted + arms[1].counted,
        arms[0].waiting + arms[1].waiting,
    );
    let hold = split.lasting_hold();
    match hold {
        _ if old_enough == 0 && evidence.silent_units > 0 => format!(
            "no {unit} counts yet, as {} began while flags were not coming",
            grouped(evidence.silent_units)
        ),
        _ if old_enough + waiting == 0 => {
            "no turn has entered the split yet, so the days left are unknown".to_owned()
        }
        None if split.share <= 0.0 && waiting == 0 && report.reason == Reason::TooEarly => format!(
            "the split has stopped, and its flags settled nothing{}",
            in_brackets(rates(split))
        ),
        None | Some(Hold::NoFlags | Hold::MoreFlags { .. }) if old_enough == 0 => format!(
            "no {unit} is {} old yet ({} waiting), so the days left are unknown",
            hours(evidence.longer_wait_hours.unwrap_or(split.wait_hours)),
            grouped(waiting)
        ),
        // If there is a forecast despite the hold, harm may still be shown, and a later case says
        // when.
        Some(hold) if report.days_left.is_none() => {
            format!(
                "{new} cannot be promoted while {}",
                cause(report, split, hold)
            )
        }
        _ if report.is_withheld() && hold.is_none() => {
            format!("{new} cannot be promoted while a check of the shadow fails")
        }
        None if report.reason == Reason::Held => format!(
            "{new} is within the margin so far, but {}; {}",
            match evidence.holds.first() {
                Some(Hold::FlagsStillArriving { .. }) => "late flags may still come",
                _ => "on too few flags",
            },
            forecast(report, unit)
        ),
        _ => format!(
            "the flags settle nothing yet{}; {}",
            // The rates are quoted only if there are enough flags for a forecast.
            in_brackets(report.forecast().and(rates(split))),
            forecast(report, unit)
        ),
    }
}

fn flagged_shares(split: &SplitReport) -> Option<(f64, f64)> {
    let (old, new) = (split.evidence.incumbent, split.evidence.candidate);
    share(old.flagged, old.counted).zip(share(new.flagged, new.counted))
}

fn rates(split: &SplitReport) -> Option<String> {
    let (old, new) = flagged_shares(split)?;
    Some(format!(
        "{} of the candidate's {}s flagged, against {}",
        rate(new),
        split.by,
        rate(old)
    ))
}

/// The rates leave out late flags and lost turns, so they may not show what the test saw.
fn harm(split: &SplitReport) -> String {
    let harm = split.evidence.harm;
    let is_higher = flagged_shares(split).is_some_and(|(old, new)| new > old);
    rates(split).filter(|_| is_higher).unwrap_or_else(|| {
        format!(
            "the candidate had {} of the {} with a flag",
            grouped(harm.against_candidate),
            counted(harm.against_candidate + harm.against_incumbent, split.by)
        )
    })
}

fn in_brackets(text: Option<String>) -> String {
    text.map_or_else(String::new, |text| format!(" ({text})"))
}

fn shadow_harm(report: &Report) -> String {
    let (old, new) = (&report.incumbent, report.candidate_name());
    if let Some(past) = &report.past_shadow_harm {
        return format!(
            "a report found on {} that in the shadow, {new} scores worse than {old} on {}",
            moment(past.time),
            list(&past.scores)
        );
    }
    let worse: Vec<String> = (report.shadow.iter())
        .flat_map(|shadow| shadow.evidence.harmed())
        .map(|score| format!("{} ({})", score.score, signed(score.difference.at_best)))
        .collect();
    format!(
        "in the shadow, {new} scores worse than {old} on {}",
        list(&worse)
    )
}

fn of_shadow(report: &Report, shadow: &ShadowReport) -> String {
    let new = report.candidate_name();
    let paired = shadow.turns.as_ref().map_or(0, |turns| turns.paired);
    match report.reason {
        Reason::SafeToSplit if shadow.basis() == Basis::Likeness => format!(
            "in the shadow, {new} says the same as {} in all but at most {} of answers, so it is safe to start a split",
            report.incumbent,
            percent(shadow.evidence.margin)
        ),
        Reason::SafeToSplit => format!(
            "in the shadow, {new} is within the margin of {} on every score, so it is safe to start a split",
            shadow.evidence.margin
        ),
        _ if shadow.cut_short => {
            format!("the shadow cannot clear {new} until all its pairs are scored")
        }
        _ if report.is_withheld() => format!("the shadow cannot clear {new} while a check fails"),
        _ if shadow.verdict() == reenact_records::Verdict::Differs => format!(
            "in the shadow, the answers of {new} differ from those of {}, and with no judge nothing tells which are right",
            report.incumbent
        ),
        _ if report.needs_split() => {
            "the shadow cannot settle this, as too many of its pairs are in doubt; start a small split"
                .to_owned()
        }
        _ if shadow.paused.is_some() => {
            "the shadow has paused before its pairs could settle anything".to_owned()
        }
        _ if paired == 0 => "the shadow has no pair yet, so the days left are unknown".to_owned(),
        _ => format!(
            "the shadow's {} cannot settle it yet; {}",
            counted(paired, "pair"),
            forecast(report, "conversation")
        ),
    }
}

/// Whether the evidence so far, and not only the forecast, points to the forecast's outcome.
fn leans(report: &Report, forecast: Forecast) -> bool {
    if let Some(SplitReport { evidence, .. }) = &report.split {
        let near = LEANS_TO_SAFETY * evidence.margin;
        return match forecast.ends_in_harm {
            true => evidence.harm.leans(),
            false => evidence.difference.is_some_and(|rise| rise.high < near),
        };
    }
    (report.shadow.iter()).any(|ShadowReport { evidence, .. }| {
        let (mut scores, near) = (evidence.scores.iter(), LEANS_TO_SAFETY * evidence.margin);
        match forecast.ends_in_harm {
            true => scores.any(|score| score.harm.leans()),
            false => scores.all(|score| score.difference.low > -near),
        }
    })
}

fn forecast(report: &Report, unit: &str) -> String {
    let Some(forecast) = report.forecast() else {
        return "there is too little to tell the days left".to_owned();
    };
    let end = match (forecast.ends_in_harm, &report.split) {
        _ if !leans(report, forecast) => "a decision",
        (true, _) => "a roll back",
        (false, Some(_)) => "a promotion",
        (false, None) => "a safe split",
    };
    match forecast.days {
        Some(days) if days > 365.0 => format!("at these rates {end} is over a year away"),
        Some(days) => format!(
            "at these rates {end} is roughly {} away",
            hours(days * 24.0)
        ),
        None => format!(
            "{end} needs about {}, and none came in the last day",
            counted(forecast.units, &format!("more {unit}"))
        ),
    }
}
