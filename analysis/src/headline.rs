//! The findings in plain sentences: what is worse, what is cleared, what is withheld and why.

use crate::phrase::{counted, gather, grouped, list, out_of, percent, signed};
use crate::stats::{exceeds, share};
use crate::{Arm, ChangeKind, Ending, Finding, Metric, Status, Summary, findings, score};

/// Past this share of trials with nothing to measure, the headline says so.
const MOST_UNMEASURED: f64 = 0.25;

pub(crate) fn write(summary: &Summary) -> String {
    let mut sentences = match &summary.ending {
        Ending::Complete => results(summary),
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
    sentences.join(" ")
}

fn pilot(summary: &Summary) -> String {
    match findings::withheld(&summary.checks, "", "", &Ending::Pilot) {
        Some(reason) => {
            format!("The run stopped at the pilot because {reason}, so every finding is withheld.")
        }
        None => {
            "The pilot passed its checks. The run is incomplete and has no findings.".to_owned()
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
    let caution = "These findings are provisional until the same command finishes it.";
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
            Some(_) => "too many of the baseline's events have no twin",
            None => "the replay is not shown to reproduce production",
        };
        return vec![format!(
            "Every finding is withheld because the {} check failed: {why}.",
            check.name
        )];
    }
    sentences.extend(crate::attribution::words::sentences(summary));
    if !sentences.is_empty() {
        sentences.push("What follows is about each change alone.".to_owned());
    }
    sentences.extend(summary.sweeps.iter().filter_map(crate::Sweep::sentence));
    for direction in [Finding::Worse, Finding::Better] {
        sentences.extend(
            summary
                .variants()
                .filter_map(|arm| moved(summary, arm, direction)),
        );
    }
    for finding in [
        Finding::Equivalent,
        Finding::Inconclusive,
        Finding::Withheld,
    ] {
        sentences.extend(unmoved(summary, finding));
    }
    sentences.extend(coverage(summary));
    sentences.extend(crate::comparison::words::sentences(summary));
    sentences.extend(crate::panel::sentences(summary));
    for arm in summary.variants() {
        sentences.extend(unfinished(summary, arm));
        sentences.extend(other_facts(summary, arm));
        sentences.extend(unsupported_facts(summary, arm));
    }
    if summary.variants().next().is_none() {
        sentences.push("The experiment has no variants, so only the control was measured.".into());
    }
    if !summary.valid
        && summary
            .variants()
            .flat_map(Arm::findings)
            .all(|(_, m)| !m.is_withheld())
    {
        sentences.push("A check failed; see the checks.".to_owned());
    }
    sentences
}

/// A finding that clears an arm says nothing of the trials that its instrument did not apply to.
fn coverage(summary: &Summary) -> Vec<String> {
    let findings = summary.variants().flat_map(Arm::findings);
    let partial = findings.filter_map(|(name, metric)| {
        let clears = matches!(metric.finding?, Finding::Equivalent | Finding::Better);
        let all = metric.scored + metric.unscored + metric.not_applicable;
        let left_out = share(metric.not_applicable, all)?;
        (clears && exceeds(left_out, MOST_UNMEASURED))
            .then(|| (instrument(name), (metric.not_applicable, all)))
    });
    let sentence = |(name, arms): (&str, Vec<(u64, u64)>)| {
        let (left_out, all) = arms
            .iter()
            .fold((0, 0), |sum, it| (sum.0 + it.0, sum.1 + it.1));
        let trials = out_of(left_out, all);
        format!("In {trials} trials there was nothing for {name} to measure.")
    };
    gather(partial).into_iter().map(sentence).collect()
}

/// A score that fell because answers were never finished says little about their quality.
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

/// Recall cannot see what an answer adds.
fn other_facts(summary: &Summary, arm: &Arm) -> Option<String> {
    let is_cleared = arm.metrics.get(score::RECALL)?.finding == Some(Finding::Equivalent);
    let f1 = arm.metrics.get(score::FACT_F1)?;
    let effect = f1.effect.filter(|effect| *effect < -summary.margin)?;
    (is_cleared && f1.high? < 0.0).then(|| {
        format!(
            "But {} also states facts that the {} does not (fact F1 {}); recall cannot tell added \
             detail from invention, and a judge can.",
            arm.label(),
            if summary.comparison.is_some() {
                "reference"
            } else {
                "log"
            },
            signed(effect)
        )
    })
}

/// A model that will not repeat another's inventions loses recall too.
fn unsupported_facts(summary: &Summary, arm: &Arm) -> Option<String> {
    let mut worse = arm.findings();
    worse.retain(|(_, metric)| metric.finding == Some(Finding::Worse));
    let may_remove = (arm.changes.iter()).any(|kind| ChangeKind::REMOVING.contains(kind));
    if summary.comparison.is_some() || may_remove || !matches!(worse[..], [(score::RECALL, _)]) {
        return None;
    }
    let lost = |arm: &Arm| {
        let (all, stages) = (arm.facts.values().map(|it| it.total).sum(), arm.stages);
        let within_reach = stages.not_fetched + stages.not_used;
        Some((share(stages.unavailable, all)?, share(within_reach, all)?))
    };
    let (own, base) = (lost(arm)?, lost(summary.arms.first()?)?);
    exceeds(own.0 - base.0, (own.1 - base.1).max(0.0)).then(|| {
        format!(
            "But most of the facts that {} lost are in neither its prompt nor its tools' results. \
             The logged answers may have worked them out, known them or invented them; recall \
             cannot tell which, so read a few.",
            arm.label()
        )
    })
}

fn moved(summary: &Summary, arm: &Arm, direction: Finding) -> Option<String> {
    let mut metrics = arm.findings();
    metrics.retain(|(_, metric)| metric.finding == Some(direction));
    let slight = metrics.iter().all(|(_, metric)| metric.within_margin);
    let clauses = metrics
        .iter()
        .filter_map(|(name, metric)| clause(summary, name, metric));
    let clauses: Vec<String> = clauses.collect();
    (!clauses.is_empty()).then(|| {
        let extent = if slight { ", within the margin" } else { "" };
        format!(
            "{} is {direction} than the {}{extent}: {}.",
            arm.label(),
            summary.control(),
            list(&clauses)
        )
    })
}

fn clause(summary: &Summary, name: &str, metric: &Metric) -> Option<String> {
    let effect = metric.effect?;
    let size = format!(
        "{}, 95% interval {} to {}, n = {}",
        signed(effect),
        signed(metric.low?),
        signed(metric.high?),
        grouped(metric.n)
    );
    let (amount, level, side) = if effect < 0.0 {
        ("fewer", "lower", format!("the {}", summary.control()))
    } else {
        ("more", "higher", "it".to_owned())
    };
    Some(if summary.is_judge(name) {
        format!("{} prefers {side} ({size})", instrument(name))
    } else if name == score::RECALL && summary.comparison.is_some() {
        format!("it states {amount} of the facts (recall {size})")
    } else if name == score::RECALL {
        format!("it repeats {amount} of the logged facts (recall {size})")
    } else {
        format!("it scores {level} on {} ({size})", instrument(name))
    })
}

pub(crate) fn instrument(name: &str) -> &str {
    match name {
        "judge" => "the judge",
        score::PANEL => "the panel",
        _ => name,
    }
}

/// One sentence for each set of variants that have this finding on the same instruments and, but
/// for a count of events, for the same reason.
fn unmoved(summary: &Summary, finding: Finding) -> Vec<String> {
    let cases = summary.variants().flat_map(|arm| {
        let metrics = arm
            .findings()
            .into_iter()
            .filter(|(_, m)| m.finding == Some(finding));
        let by_reason = gather(metrics.map(|(name, metric)| {
            let reason = metric
                .reason
                .as_deref()
                .filter(|_| metric.more_events.is_none());
            (reason, (instrument(name), metric.more_events))
        }));
        by_reason.into_iter().map(move |(reason, metrics)| {
            let (names, more): (Vec<&str>, Vec<Option<u64>>) = metrics.into_iter().unzip();
            (
                (reason, names),
                (arm.label(), more.into_iter().flatten().max()),
            )
        })
    });
    let sentence = |((reason, names), arms): ((Option<&str>, Vec<&str>), Vec<_>)| {
        let (arms, more): (Vec<String>, Vec<Option<u64>>) = arms.into_iter().unzip();
        let verb = if arms.len() == 1 { "is" } else { "are" };
        let (subject, on) = (format!("{} {verb}", list(&arms)), list(&names));
        match (reason, more.into_iter().flatten().max()) {
            (Some(reason), _) => format!("{subject} {finding} on {on}: {reason}."),
            (None, Some(events)) => format!(
                "{subject} {finding} on {on}: {} {} would settle it.",
                if arms.len() == 1 {
                    "about"
                } else {
                    "up to about"
                },
                counted(events, "more event")
            ),
            (None, None) => {
                format!(
                    "{subject} {finding} to the {} on {on} (margin {}).",
                    summary.control(),
                    summary.margin
                )
            }
        }
    };
    gather(cases).into_iter().map(sentence).collect()
}
