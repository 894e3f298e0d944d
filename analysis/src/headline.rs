//! Writes the headline: the verdicts in sentences, with the most urgent first.

use reenact_document::{gather, list, out_of, percent};
use reenact_records::{Basis, Verdict};
use reenact_stats::{exceeds, share};

use crate::panel;
use crate::summary::{Arm, Ending, Status, Summary, Sweep, withheld};
use crate::verdict::words;
use crate::verdict::words::WHAT_WOULD_TELL;
use crate::words::instrument_phrase;

/// Past this share of trials with nothing to measure, the headline says so.
const MOST_UNMEASURED: f64 = 0.25;

const EACH_ALONE: &str = "What follows is about each change alone.";

/// One or more sentences of a headline.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum HeadlinePart {
    /// How far the run got, where it did not finish with results.
    Opening(String),
    /// The verdict on one arm, or on several that share it.
    Verdict(String),
    /// Anything else, such as a cause or a caveat.
    Remark(String),
}

pub fn write(summary: &Summary) -> String {
    sentences(summary).join(" ")
}

/// The summary's headline in parts, with whatever later steps added to it. It leaves out only the
/// sentence that joins attribution to the single variants.
pub fn headline_parts(summary: &Summary) -> Vec<HeadlinePart> {
    let mut verdicts = verdicts(summary);
    verdicts.extend((summary.full_combination()).and_then(|arm| words::sentences(summary, arm)));
    let (mut texts, mut rest) = (Vec::new(), summary.headline.as_str());
    let known = sentences(summary);
    for sentence in &known {
        if let Some((before, after)) = rest.split_once(sentence) {
            texts.extend([before.trim(), sentence]);
            rest = after;
        }
    }
    texts.push(rest.trim());
    texts.retain(|text| !text.is_empty() && *text != EACH_ALONE);
    let is_verdict = |text: &str| verdicts.iter().any(|verdict| verdict == text);
    let first = texts.iter().position(|text| is_verdict(text));
    let part = |(at, text): (usize, &str)| match text.to_owned() {
        text if is_verdict(&text) => HeadlinePart::Verdict(text),
        text if first.is_none_or(|first| at < first) => HeadlinePart::Opening(text),
        text => HeadlinePart::Remark(text),
    };
    texts.into_iter().enumerate().map(part).collect()
}

fn sentences(summary: &Summary) -> Vec<String> {
    let mut sentences = match &summary.ending {
        Ending::Complete | Ending::Decided => results(summary),
        Ending::Shard => vec!["A shard has no findings.".to_owned()],
        Ending::Pilot => vec![pilot(summary)],
        Ending::Stopped(reason) => stopped(summary, reason),
    };
    sentences.extend(summary.stand_ins.iter().map(|stand_in| {
        format!(
            "The control for {} is a stand-in, {}.",
            stand_in.logged, stand_in.served_by
        )
    }));
    if summary.logged_baseline {
        sentences.push("The control's answers are the logged ones, and not a replay.".to_owned());
    }
    sentences
}

fn pilot(summary: &Summary) -> String {
    match withheld(&summary.checks, "", "", &Ending::Pilot) {
        Some(reason) => {
            format!("The run stopped at the pilot because {reason}, so every verdict is withheld.")
        }
        None => {
            "The pilot passed its checks. The run is incomplete and has no verdicts.".to_owned()
        }
    }
}

fn stopped(summary: &Summary, reason: &str) -> Vec<String> {
    let run: u64 = summary.arms.iter().map(Arm::trials).sum();
    let planned = summary
        .arms
        .iter()
        .fold(0, |sum, arm| arm.planned.saturating_add(sum));
    let opening = format!(
        "The run is incomplete: it stopped after {} trials ({}).",
        out_of(run, planned),
        reason.trim_end_matches('.')
    );
    if summary.variants().all(|arm| arm.trials() == 0) {
        return vec![
            opening,
            match summary.comparison {
                Some(_) => "The candidate was not measured; the same command goes on.".to_owned(),
                None => "No variant was measured; the same command goes on.".to_owned(),
            },
        ];
    }
    let caution = "These verdicts are provisional until the same command finishes it.";
    [vec![opening, caution.to_owned()], results(summary)].concat()
}

fn results(summary: &Summary) -> Vec<String> {
    let mut sentences = Vec::new();
    let mut failed = summary
        .checks
        .iter()
        .filter(|check| check.status == Status::Fail);
    if let Some(check) = failed.find(|check| check.arm.is_none() && check.instrument.is_none()) {
        let why = match summary.comparison {
            Some(_) => "too many of the baseline's events have no match",
            None => "the replay is not shown to reproduce production",
        };
        return vec![format!(
            "Every verdict is withheld because the {} check failed: {why}.",
            check.name
        )];
    }
    let together = summary.full_combination();
    sentences.extend(together.and_then(|arm| words::sentences(summary, arm)));
    sentences.extend(crate::attribution::words::sentences(summary));
    if !sentences.is_empty() {
        sentences.push(EACH_ALONE.to_owned());
    }
    sentences.extend(verdicts(summary));
    let lacks_grades = |arm: &Arm| {
        arm.basis == Some(Basis::Likeness)
            && matches!(arm.verdict, Some(Verdict::Differs | Verdict::Inconclusive))
    };
    if summary.arms.iter().any(lacks_grades) {
        sentences.push(WHAT_WOULD_TELL.to_owned());
    }
    sentences.extend(summary.sweeps.iter().filter_map(Sweep::sentence));
    sentences.extend(coverage(summary));
    sentences.extend(crate::comparison::words::sentences(summary));
    sentences.extend(panel::sentences(summary));
    sentences.extend(
        summary
            .variants()
            .filter_map(|arm| unfinished(summary, arm)),
    );
    if summary.variants().next().is_none() {
        sentences.push("The experiment has no variants, so only the control was measured.".into());
    }
    if !summary.valid
        && summary
            .variants()
            .all(|arm| arm.verdict != Some(Verdict::Withheld))
    {
        sentences.push("A check failed; see the checks.".to_owned());
    }
    sentences
}

/// Each variant that moved gets its own sentences, the most urgent first. If none moved, the first
/// variant does. The others share one sentence for each verdict.
fn verdicts(summary: &Summary) -> Vec<String> {
    let decided = summary
        .variants()
        .filter_map(|arm| Some((arm.verdict?, arm)));
    let mut decided: Vec<(Verdict, &Arm)> = decided.collect();
    decided.sort_by_key(|(verdict, _)| *verdict);
    let moved = decided
        .iter()
        .filter(|(verdict, _)| *verdict <= Verdict::Better);
    let leads = summary.full_combination().is_none()
        && decided
            .first()
            .is_some_and(|(verdict, _)| *verdict != Verdict::Withheld);
    let (own, shared) = decided.split_at(moved.count().max(usize::from(leads)));
    let own = own
        .iter()
        .filter_map(|(_, arm)| words::sentences(summary, arm));
    let shared = gather(shared.iter().copied()).into_iter();
    let shared = shared.map(|(verdict, arms)| words::together(summary, verdict, &arms));
    own.chain(shared).collect()
}

/// Notes the trials that had nothing to measure, which a verdict of no harm does not cover.
fn coverage(summary: &Summary) -> Vec<String> {
    let cleared = summary
        .variants()
        .filter(|arm| arm.verdict.is_some_and(Verdict::clears));
    let partial = cleared.filter_map(|arm| {
        let name = arm.decided_by.first()?;
        let metric = arm.metrics.get(name)?;
        let all = metric.scored + metric.unscored + metric.not_applicable;
        let left_out = share(metric.not_applicable, all)?;
        exceeds(left_out, MOST_UNMEASURED)
            .then(|| (instrument_phrase(name), (metric.not_applicable, all)))
    });
    let sentence = |(name, arms): (&str, Vec<(u64, u64)>)| {
        let (left_out, all) = arms
            .iter()
            .fold((0, 0), |sum, counts| (sum.0 + counts.0, sum.1 + counts.1));
        let trials = out_of(left_out, all);
        format!("In {trials} trials there was nothing for {name} to measure.")
    };
    gather(partial).into_iter().map(sentence).collect()
}

/// Notes an excess of unfinished answers, which lowers scores whatever the answers' quality.
fn unfinished(summary: &Summary, arm: &Arm) -> Option<String> {
    let kinds = |arm: &Arm| {
        let outcomes = &arm.outcomes;
        [
            (outcomes.cut_off, "were cut off by a token limit"),
            (outcomes.refused, "were refusals"),
            (outcomes.tool_loop, "never stopped calling tools"),
            (outcomes.empty, "were empty"),
        ]
        .map(|(count, what)| (share(count, arm.answered).unwrap_or(0.0), what))
    };
    let pairs = kinds(arm).into_iter().zip(kinds(summary.arms.first()?));
    let clauses: Vec<String> = pairs
        .filter(|((own, _), (base, _))| exceeds(own - base, summary.margin))
        .map(|((own, what), (base, _))| {
            format!(
                "{} of answers {what} ({} {})",
                percent(own),
                summary.control(),
                percent(base)
            )
        })
        .collect();
    (!clauses.is_empty()).then(|| format!("In {}, {}.", arm.label(), list(&clauses)))
}
