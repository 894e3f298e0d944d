//! Puts a verdict in sentences, with the figures before and after.

use reenact_document::{counted, grouped, list, out_of, percent, signed};
use reenact_records::{
    Basis, CHANGED, CORRECT, InstrumentSpec, Measures, Scale, Source, Verdict, WRONG,
};

use super::conclusion::{Doubt, MARKS};
use crate::summary::{Arm, Finding, GradedBy, Metric, Summary};
use crate::words::{events_needed, instrument_phrase, misses};

pub const WHAT_WOULD_TELL: &str =
    "A judge, short expected answers or people's marks would tell which answers are right.";

/// The verdict on one arm, in at most three sentences.
pub fn sentences(summary: &Summary, arm: &Arm) -> Option<String> {
    let verdict = arm.verdict?;
    let opening = format!("{} {}", arm.label(), predicate(summary, verdict, false));
    let reason = arm.reason.as_deref().unwrap_or_default();
    if verdict == Verdict::Withheld {
        return Some(format!("{opening}, because {reason}."));
    }
    let clauses = clauses(summary, arm);
    let mut sentences = vec![match clauses.is_empty() {
        true => format!("{opening}: {reason}."),
        false => format!("{opening}: {}.", clauses.join(", and ")),
    }];
    sentences.extend(
        arm.paired
            .filter(|_| arm.basis == Some(Basis::Correctness))
            .map(|paired| {
                let verb = if paired.mended == 1 { "was" } else { "were" };
                let (broke, mended) =
                    (out_of(paired.broke, paired.total()), grouped(paired.mended));
                format!("{broke} answers broke and {mended} {verb} mended.")
            }),
    );
    if !reason.is_empty() && !clauses.is_empty() {
        let mut letters = reason.chars();
        let first = letters.next().map(|first| first.to_ascii_uppercase());
        sentences.push(format!("{}{}.", String::from_iter(first), letters.as_str()));
    }
    Some(sentences.join(" "))
}

/// What follows a variant's name, or the names of `several`.
pub fn predicate(summary: &Summary, verdict: Verdict, several: bool) -> String {
    let (is, control) = (if several { "are" } else { "is" }, summary.control());
    match verdict {
        Verdict::Differs if several => format!("differ from the {control}"),
        Verdict::Differs => format!("differs from the {control}"),
        Verdict::Equivalent => format!(
            "{is} equivalent to the {control}, within {}",
            margin(summary)
        ),
        Verdict::Same => format!("{is} the same as the {control}, within {}", margin(summary)),
        verdict => format!("{is} {verdict}"),
    }
}

fn margin(summary: &Summary) -> String {
    format!("{} of answers", percent(summary.margin))
}

/// A clause for each of the most telling instruments. The first also says what the verdict rests
/// on.
fn clauses(summary: &Summary, arm: &Arm) -> Vec<String> {
    let mut names: Vec<&str> = arm.decided_by.iter().map(String::as_str).collect();
    let has = |name: &&str| {
        arm.metrics
            .get(*name)
            .is_some_and(|metric| metric.n > 0 && !metric.is_withheld())
    };
    let is_grade = |name: &&str| summary.instrument(name).is_grade();
    match arm.verdict {
        Some(Verdict::Mixed) if names.iter().all(is_grade) && !are_opposed(arm) => {
            names.truncate(1)
        }
        Some(Verdict::Mixed) => {}
        Some(Verdict::Differs) => {
            // The share of changed answers comes first, but only if it shows the difference.
            let changed = names.contains(&CHANGED).then_some(CHANGED);
            names.retain(|name| *name != CHANGED);
            names.truncate(2);
            names.splice(..0, changed);
        }
        Some(Verdict::Inconclusive) if arm.basis == Some(Basis::Likeness) => names.push(CHANGED),
        Some(Verdict::Inconclusive) => {
            let correctness = (summary.instruments.iter())
                .filter(|spec| spec.gives_finding && spec.measures == Measures::Correctness);
            let correctness = correctness.map(|spec| spec.name.as_str()).filter(has);
            // An instrument that moved and is not yet equivalent is the most telling.
            names.extend(correctness.min_by_key(|name| {
                let metric = &arm.metrics[*name];
                let is_still = metric.effect.is_none_or(|effect| effect == 0.0);
                (metric.finding == Some(Finding::Equivalent), is_still)
            }));
        }
        // Where the share of wrong answers hides a change among the rest, both are given.
        _ if names.starts_with(&[WRONG, CORRECT]) && !are_mirrored(arm) => names.truncate(2),
        _ => names.truncate(1),
    }
    names.retain(|name| *name == MARKS || has(name));
    let clauses = names.iter().enumerate();
    clauses
        .filter_map(|(at, name)| clause(summary, arm, name, at == 0))
        .collect()
}

fn effects(arm: &Arm) -> [f64; 2] {
    let effect = |name| arm.metrics.get(name).and_then(|metric| metric.effect);
    [WRONG, CORRECT].map(|name| effect(name).unwrap_or_default())
}

/// Whether wrong answers and correct ones both rose, or both fell, by more than chance.
fn are_opposed(arm: &Arm) -> bool {
    let [wrong, correct] = effects(arm);
    let has_moved = |name| arm.metrics.get(name).is_some_and(Metric::has_moved);
    wrong * correct > 0.0 && has_moved(CORRECT)
}

/// Whether correct answers moved by the same amount as wrong ones, to within two points.
fn are_mirrored(arm: &Arm) -> bool {
    let [wrong, correct] = effects(arm);
    (wrong + correct).abs() < 0.02
}

fn clause(summary: &Summary, arm: &Arm, name: &str, is_first: bool) -> Option<String> {
    if name == MARKS {
        return by_marks(summary, arm);
    }
    let (spec, metric) = (summary.instrument(name), arm.metrics.get(name)?);
    let size = counted(metric.n, "conversation");
    let basis = match (spec.source, arm.graded_by) {
        _ if !is_first => String::new(),
        (Source::Grades, Some(by)) if spec.gives_finding => {
            let by = match by {
                GradedBy::Judge => "judge",
                GradedBy::Rules => "rules",
            };
            format!("; {size}, graded by {by}")
        }
        _ if arm.basis == Some(Basis::Likeness) => format!("; {size}, by likeness alone"),
        _ => format!("; {size}"),
    };
    let (effect, interval) = (metric.effect?, metric.low.zip(metric.high));
    let size = |write: &dyn Fn(f64) -> String| match interval {
        Some((low, high)) => format!(", 95% interval {} to {}", write(low), write(high)),
        None => String::new(),
    };
    if spec.scale == Scale::Pairwise {
        let who = match summary.panel.is_empty() {
            true => "the judge",
            false => "the panel",
        };
        let side = match arm.verdict {
            Some(Verdict::Equivalent | Verdict::Inconclusive) => {
                "shows no clear preference".to_owned()
            }
            _ if effect < 0.0 => format!("prefers the {}", summary.control()),
            _ => "prefers it".to_owned(),
        };
        return Some(format!(
            "{who} {side} ({}{}{basis})",
            signed(effect),
            size(&signed)
        ));
    }
    let (before, after) = (metric.control_mean?, metric.mean?);
    if spec.source == Source::Substance {
        let redraw = match summary.has_logged_baseline() {
            true => String::new(),
            false => format!(", against {} in a redraw", percent(before)),
        };
        let basis = basis.trim_start_matches("; ");
        return Some(format!(
            "{} of answers changed in a fact or in substance{redraw} ({basis})",
            percent(after)
        ));
    }
    let is_share = spec.source == Source::Grades;
    // Adding 0 turns a rounded -0 into 0.
    let points = |share: f64| (share * 100.0).round_ties_even() + 0.0;
    let level = |level: f64| match is_share {
        true => format!("{}%", points(level)),
        false => format!("{:.2}", level.abs()),
    };
    let change = match (level(before), level(after)) {
        (before, after) if before == after => format!("stayed at {after}"),
        (before, after) if effect > 0.0 => format!("rose from {before} to {after}"),
        (before, after) => format!("fell from {before} to {after}"),
    };
    Some(match is_share {
        true => {
            // The difference of the rounded shares, so that the sentence adds up.
            let moved = points(after) - points(before);
            let size = size(&|end| points(end).to_string());
            let plus = if moved > 0.0 { "+" } else { "" };
            let plural = if moved.abs() == 1.0 { "" } else { "s" };
            let name = name.replace('_', " ");
            format!("{name} {change} ({plus}{moved} point{plural}{size}{basis})")
        }
        false => format!(
            "{} {change} ({}{}{basis})",
            subject(name),
            signed(effect),
            size(&signed)
        ),
    })
}

fn subject(name: &str) -> String {
    match InstrumentSpec::built_in(name) {
        Some(_) => name.to_owned(),
        None => format!("its score on {}", instrument_phrase(name)),
    }
}

fn by_marks(summary: &Summary, arm: &Arm) -> Option<String> {
    let marks = summary.marks_on(&arm.name)?;
    Some(format!(
        "people's marks put it at {} beside the {} (95% interval {} to {}; {} marked)",
        signed(marks.effect),
        summary.control(),
        signed(marks.low?),
        signed(marks.high?),
        counted(marks.n, "conversation")
    ))
}

/// Why a verdict is `inconclusive` or `withheld`, as a clause.
pub fn reason(doubt: &Doubt) -> String {
    match doubt {
        Doubt::Withheld(reason) => return reason.clone(),
        Doubt::Misses(caught) => return misses(*caught),
        Doubt::Open(events) => return events_needed(*events),
Doubt::NothingScored => "no event could be scored",
        Doubt::TooFew => "with so few events even a total loss could be chance",
        Doubt::MayBeLost => "the unscored trials could make it worse",
        Doubt::Unscored => "the unscored trials could put it past the margin",
        Doubt::Judge => "the judge goes by the answers' order or was left nothing to score, so it cannot rule out harm",
        Doubt::AddedClaims => {
            "one side makes more claims that neither the expected answer nor the evidence supports, \
             and only a judge can check those"
        }
        Doubt::PartlyGraded => "that holds only for the answers that were graded, and many of the rest may have changed",
        Doubt::Turnover => "many answers broke and as many were mended, which a redraw might do too",
        Doubt::NoisyRedraw => "a redraw changes so many answers that likeness cannot show them to be the same",
        Doubt::OlderMethod => {
            "the run was scored before Reenact compared what answers say; run it again, which \
             takes its replays from the cache"
        }
    }
    .to_owned()
}

/// The verdict that these arms share, in one short sentence.
pub fn together(summary: &Summary, verdict: Verdict, arms: &[&Arm]) -> String {
    let names: Vec<String> = arms.iter().map(|arm| arm.label()).collect();
    let reason = arms.first().and_then(|arm| arm.reason.as_ref());
    let is_shared = arms.iter().all(|arm| arm.reason.as_ref() == reason);
    let reason = reason
        .filter(|_| is_shared)
        .map(|reason| format!(": {reason}"));
    let predicate = predicate(summary, verdict, arms.len() > 1);
    format!(
        "{} {predicate}{}.",
        list(&names),
        reason.unwrap_or_default()
    )
}
