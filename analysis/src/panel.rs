//! Sentences and notes about the judges: who is on the panel, where they disagree, and which scores
//! are easy to misread.

use reenact_document::{counted, gather, list};
use reenact_records::{Against, JudgeKind, Verdict};

use crate::summary::{Arm, Finding, GradedBy, JudgeIdentity, Summary};
use crate::tally::Tally;
use crate::tally::panel::candidates;
use crate::words::instrument_phrase;

pub const SAYING_LESS: &str = "Saying less raises this score, so read it beside recall.";
pub const NOT_THE_EFFECT: &str = "A redraw alone moves such a score, most of all for answers \
     picked because users flagged them, so it is not the variant's effect and has no finding.";

/// A variant on which judges reach different findings, with the judges behind each.
pub struct Disagreement<'a> {
    pub arm: &'a Arm,
    pub sides: Vec<(Finding, Vec<&'a str>)>,
}

/// A judge that is withheld, or had nothing to score, takes no side.
pub fn disagreements(summary: &Summary) -> impl Iterator<Item = Disagreement<'_>> {
    summary.variants().filter_map(|arm| {
        let sides = gather(summary.judge_identities.iter().filter_map(|judge| {
            let metric = arm.metrics.get(&judge.name)?;
            let finding = metric
                .finding
                .filter(|_| metric.n > 0 && !metric.is_withheld());
            Some((finding?, judge.name.as_str()))
        }));
        (sides.len() > 1).then_some(Disagreement { arm, sides })
    })
}

fn named(summary: &Summary, keep: impl Fn(&JudgeIdentity) -> bool) -> impl Iterator<Item = &str> {
    let judges = summary.judge_identities.iter();
    judges
        .filter(move |judge| keep(judge))
        .map(|judge| judge.name.as_str())
}

fn support_judges(summary: &Summary) -> impl Iterator<Item = &str> {
    named(summary, |judge| judge.kind == JudgeKind::Support)
}

fn logged_judges(summary: &Summary) -> impl Iterator<Item = &str> {
    named(summary, |judge| judge.against == Some(Against::Logged))
}

/// The sentences that go in the headline.
pub fn sentences(summary: &Summary) -> Vec<String> {
    let disagreements = gather(
        disagreements(summary).map(|disagreement| (disagreement.sides, disagreement.arm.label())),
    );
    let disagreements = disagreements.into_iter().map(|(sides, arms)| {
        let sides = sides.iter().map(|(finding, judges)| {
            let judges: Vec<&str> = judges.iter().map(|name| instrument_phrase(name)).collect();
            format!("{finding} on {}", list(&judges))
        });
        let sides: Vec<String> = sides.collect();
        format!(
            "The judges differ on {}: {}.",
            list(&arms),
            sides.join("; ")
        )
    });
    let rose = support_judges(summary).filter(|name| {
        let mut metrics = summary.variants().filter_map(|arm| arm.metrics.get(*name));
        metrics.any(|metric| metric.finding == Some(Finding::Better))
    });
    let rose = rose.map(|name| {
        format!(
            "Saying less also raises the score on {}.",
            instrument_phrase(name)
        )
    });
    let logged = logged_judges(summary).map(|name| {
        format!(
            "The scores on {} are against the log, and are not effects.",
            instrument_phrase(name)
        )
    });
    let by_style = summary.variants().filter(|arm| {
        let is_worse = |judge: &String| {
            arm.metrics
                .get(judge)
                .is_some_and(|metric| metric.finding == Some(Finding::Worse))
        };
        arm.verdict == Some(Verdict::Equivalent)
            && arm.graded_by == Some(GradedBy::Judge)
            && summary.judges.iter().any(is_worse)
    });
    let by_style = by_style.map(|arm| {
        format!(
            "A judge prefers the {}'s answers to those of {}, but it grades them alike.",
            summary.control(),
            arm.label()
        )
    });
    by_style
        .chain(disagreements)
        .chain(rose)
        .chain(logged)
        .collect()
}

pub fn notes(tally: &Tally, summary: &Summary) -> Vec<String> {
    let support = support_judges(summary)
        .map(|name| format!("{name} is the supported share of an answer's claims. {SAYING_LESS}"));
    let logged = logged_judges(summary).map(|name| {
        format!("{name} judges each variant against the log, not the control. {NOT_THE_EFFECT}")
    });
    let panel = [
        left_out(tally),
        mixed_rubrics(tally),
        duplicate_judges(tally, summary),
    ];
    panel
        .into_iter()
        .flatten()
        .chain(support)
        .chain(claimless_notes(tally))
        .chain(logged)
        .collect()
}

fn claimless_notes(tally: &Tally) -> impl Iterator<Item = String> {
    let arms = tally.study.arms.iter().enumerate();
    arms.flat_map(move |(at, arm)| {
        tally.study.judges.iter().filter_map(move |judge| {
            let trials = counted(
                tally.claimless_series(at, &judge.name)?.skipped_by_arm,
                "trial",
            );
            Some(format!(
                "{} made no claims in {trials} where the {} made some. Its score on {} \
                 leaves them out.",
                arm.name,
                tally.study.control(),
                judge.name
            ))
        })
    })
}

fn left_out(tally: &Tally) -> Option<String> {
    let candidates = candidates(&tally.study);
    if candidates.len() < 2 || tally.units.is_empty() {
        return None;
    }
    if tally.panel.is_empty() {
        return Some("There is no panel, since fewer than two judges passed their probe.".into());
    }
    let absent = candidates.iter().filter(|at| !tally.panel.contains(at));
    let absent: Vec<&String> = absent.map(|&at| &tally.study.judges[at].name).collect();
    (!absent.is_empty()).then(|| {
        format!(
            "The panel leaves out {}, which did not pass the probe.",
            list(&absent)
        )
    })
}

fn mixed_rubrics(tally: &Tally) -> Option<String> {
    let mut rubrics = tally.panel.iter().map(|&at| &tally.study.judges[at].rubric);
    let first = rubrics.next()?;
    rubrics.any(|other| other != first).then(|| {
        "Warning: the panel's judges have different rubrics, so its median mixes answers to \
         different questions. Read each judge."
            .to_owned()
    })
}

fn duplicate_judges(tally: &Tally, summary: &Summary) -> Option<String> {
    let members = || tally.panel.iter().map(|&at| &summary.judge_identities[at]);
    let (one, other) = members().enumerate().find_map(|(at, one)| {
        let duplicate = members()
            .skip(at + 1)
            .find(|other| one.difference(other).is_none());
        Some((&one.name, &duplicate?.name))
    })?;
    Some(format!(
        "Warning: {one} and {other} have the same served model, prompt and settings, so the panel \
         counts one opinion twice."
    ))
}
