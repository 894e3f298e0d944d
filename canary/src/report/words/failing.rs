//! Whose fault it is when turns fail, and how to mend it.

use reenact_document::counted;
use reenact_observe::rate;
use reenact_stats::share;

use crate::report::content::{ArmTurns, Arms, Report};

pub const THEN_START_AGAIN: &str = "then let more traffic outweigh this, or begin a new canary";

fn failed_share(arm: ArmTurns) -> f64 {
    share(arm.failed(), arm.total).unwrap_or(0.0)
}

/// The incumbent fails at least half as often, so the cause is likely one that they share.
fn both_fail(arms: Arms) -> bool {
    2.0 * failed_share(arms.incumbent) >= failed_share(arms.candidate)
}

fn with_status(arm: ArmTurns) -> String {
    (arm.usual_status).map_or_else(String::new, |status| {
        format!(", most often with HTTP {status}")
    })
}

/// The headline, where the candidate has served nobody.
pub fn headline(report: &Report, arms: Arms) -> String {
    let (old, new) = (arms.incumbent, arms.candidate);
    if old.has_served_nobody() {
        let turns = counted(old.failed() + new.failed(), "turn");
        return format!(
            "Neither model has served anybody: {turns} failed{}.",
            with_status(old)
        );
    }
    format!(
        "{} has served nobody: it failed {}{}.",
        report.candidate_name(),
        counted(new.failed(), "turn"),
        with_status(new)
    )
}

/// A clause that follows "while".
pub fn cause(arms: Arms) -> String {
    let [old, new] = [arms.incumbent, arms.candidate].map(|arm| rate(failed_share(arm)));
    match both_fail(arms) {
        true => {
            format!("both models fail ({old} of the incumbent's turns, {new} of the candidate's)")
        }
        false => format!("the candidate fails {new} of its turns (the incumbent fails {old})"),
    }
}

pub fn remedy(report: &Report, arms: Arms) -> String {
    if both_fail(arms) {
        let what = match arms.incumbent.usual_status {
            Some(401 | 403) => "the key that the application sends",
            Some(404) => "the provider's `base_url`, and the model that the application asks for",
            Some(429) => "the account's rate limits",
            Some(400..500) => "the application's requests",
            _ => "that the provider is up, at its `base_url`",
        };
        return format!("check {what}, {THEN_START_AGAIN}");
    }
    let new = report.candidate_name();
    match arms.candidate.usual_status {
        // A folder cannot change its candidate, so a corrected name needs a new canary.
        Some(404) => format!(
            "its provider knows no `{new}`, so check that name, and give the mended file a new `name`"
        ),
        Some(401 | 403) => format!("check that its key may use {new}, {THEN_START_AGAIN}"),
        Some(429) => format!("raise its rate limits or lower `share`, {THEN_START_AGAIN}"),
        Some(400..500) => {
            format!("check that it accepts the application's settings, {THEN_START_AGAIN}")
        }
        _ => format!("check its name, its provider and `first_byte_s`, {THEN_START_AGAIN}"),
    }
}
