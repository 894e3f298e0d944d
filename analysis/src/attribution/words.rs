//! What caused the change, and whether that accounts for the log, in a sentence each.

use reenact_document::{grouped, list, percent, signed};
use reenact_records::{Basis, Direction, Measures, Scale, Source, Verdict};

use crate::summary::{
    Attribution, Contrast, FactorEffect, Finding, Interaction, LoggedChange, Reproduction, Summary,
    reported,
};
use crate::words::instrument_phrase;

pub fn sentences(summary: &Summary) -> Vec<String> {
    let splits = summary.attribution.as_ref().map(reported);
    let splits = splits.unwrap_or_default();
    let together = summary.full_combination();
    let basis = together.and_then(|arm| arm.basis);
    let decided = |name: &str| {
        together.is_some_and(|arm| arm.decided_by.iter().any(|decider| decider == name))
    };
    let is_correctness = |name| summary.instrument(name).measures == Measures::Correctness;
    // The sentence uses the instrument that explains the most. The table shows the others.
    let lead = splits.iter().min_by_key(|(name, split)| {
        (
            split.total.is_withheld(),
            basis == Some(Basis::Correctness) && !is_correctness(name),
            std::cmp::Reverse(split.named().count()),
            !decided(name),
            split.total.direction().is_none(),
        )
    });
    let Some(&(name, split)) = lead else {
        return Vec::new();
    };
    let opposed =
        (splits.iter()).filter(|(own, other)| is_correctness(own) && split.contradicts(other));
    let opposed: Vec<&str> = opposed.map(|(name, _)| instrument_phrase(name)).collect();
    let opposed = match opposed.is_empty() {
        true => String::new(),
        false => format!("; {} points the other way", list(&opposed)),
    };
    let log = summary.logged_change.as_ref();
    let cause = format!("{}{opposed}.", cause(summary, name, split));
    let is_harm = together
        .and_then(|arm| arm.verdict)
        .is_some_and(Verdict::shows_harm);
    let caveat = (!is_correctness(name) && !is_harm && split.named().next().is_some())
        .then(|| format!("But {name} measures likeness to the log, so that shows what changes the answers, and not harm."));
    std::iter::once(cause)
        .chain(of_strata(summary, name, split))
        .chain(caveat)
        .chain(log.and_then(|log| beside_log(log, split, together?.verdict?)))
        .collect()
}

impl Attribution {
    fn parts(&self) -> impl Iterator<Item = &Contrast> {
        let factors = self.factors.iter().map(|factor| &factor.contrast);
        factors.chain(self.interactions.iter().map(|pair| &pair.contrast))
    }

    fn named(&self) -> impl Iterator<Item = &Contrast> {
        self.parts().filter(|part| part.direction().is_some())
    }

    /// Whether the total or a factor is worse on one and better on the other.
    fn contradicts(&self, other: &Self) -> bool {
        let factors = self.factors.iter().zip(&other.factors);
        let mut pairs = factors
            .map(|(ours, theirs)| (&ours.contrast, &theirs.contrast))
            .chain([(&self.total, &other.total)]);
        pairs.any(|(a, b)| {
            a.direction()
                .zip(b.direction())
                .is_some_and(|(a, b)| a != b)
        })
    }

    /// The factors with this finding and their effects, the largest first.
    fn factors_found(&self, finding: Option<Finding>) -> Vec<String> {
        let found = self.factors.iter().filter_map(|factor| {
            let effect = factor.contrast.effect?;
            (finding? == factor.contrast.direction()?).then_some((&factor.name, effect))
        });
        let mut found: Vec<_> = found.collect();
        found.sort_by(|a, b| b.1.abs().total_cmp(&a.1.abs()));
        let write = |(name, effect)| format!("{name} ({})", signed(effect));
        found.into_iter().map(write).collect()
    }
}

fn cause(summary: &Summary, name: &str, split: &Attribution) -> String {
    let names: Vec<&str> = split
        .factors
        .iter()
        .map(|factor| factor.name.as_str())
        .collect();
    let total = &split.total;
    let (Some(size), false) = (size(split), total.is_withheld()) else {
        let reason = total.reason.as_deref().unwrap_or_default();
        let finding = total.finding.unwrap_or(Finding::Inconclusive);
        return format!("Attribution among {} is {finding}: {reason}", list(&names));
    };
    let spec = summary.instrument(name);
    let score = match (spec.scale, spec.source) {
        (Scale::Pairwise, _) => format!("{}'s score", instrument_phrase(name)),
        (_, Source::Grades) => format!("the share of {}", name.replace('_', " ")),
        _ => name.to_owned(),
    };
    let outcome = match total.finding {
        Some(side @ (Finding::Worse | Finding::Better)) => {
            format!("{} {score}", verb(side, spec.direction))
        }
        Some(Finding::Equivalent) => format!("leave {score} within the margin"),
        _ => format!("are inconclusive on {score}"),
    };
    let mut clauses = factor_clauses(split, spec.direction);
    clauses.extend(split.interactions.iter().filter_map(interaction));
    if clauses.is_empty() {
        clauses.push("no one of them is shown to be a cause".to_owned());
    }
    format!(
        "Together, {} {outcome} ({size}): {}",
        list(&names),
        clauses.join("; ")
    )
}

fn size(split: &Attribution) -> Option<String> {
    let total = &split.total;
    Some(format!(
        "{}, 95% interval {} to {}, n = {}",
        signed(total.effect?),
        signed(total.low?),
        signed(total.high?),
        grouped(split.n)
    ))
}

/// The verb for what a `worse` or `better` change does to the score.
fn verb(side: Finding, direction: Direction) -> &'static str {
    match (side == Finding::Worse) == (direction == Direction::Higher) {
        true => "lower",
        false => "raise",
    }
}

fn factor_clauses(split: &Attribution, better: Direction) -> Vec<String> {
    let direction = split.total.direction();
    let causes = split.factors_found(direction);
    let others = || {
        split
            .factors
            .iter()
            .filter(|factor| direction.is_none() || factor.contrast.direction() != direction)
    };
    let is_cleared = |factor: &FactorEffect| factor.contrast.finding == Some(Finding::Equivalent);
    let mut clauses = match (causes.len(), others().all(is_cleared)) {
        (0, _) => Vec::new(),
        (1, true) => vec![format!("the cause is {}", list(&causes))],
        (_, true) => vec![format!("the causes are {}", list(&causes))],
        (count, false) => {
            let found = split
                .factors
                .iter()
                .filter(|factor| factor.contrast.direction() == direction);
            let share: f64 = found.filter_map(|factor| factor.share).sum();
            let ending = if count == 1 { "s" } else { "" };
            let (causes, share) = (list(&causes), share * 100.0);
            vec![format!(
                "{causes} account{ending} for about {share:.0}% of that"
            )]
        }
    };
    for finding in [Finding::Worse, Finding::Better] {
        let verb = verb(finding, better);
        let found = split.factors_found(Some(finding).filter(|side| Some(*side) != direction));
        let ending = if found.len() == 1 { "s" } else { "" };
        clauses.extend((!found.is_empty()).then(|| format!("{} {verb}{ending} it", list(&found))));
    }
    let open =
        others().filter(|factor| factor.contrast.direction().is_none() && !is_cleared(factor));
    let open: Vec<&str> = open.map(|factor| factor.name.as_str()).collect();
    if !clauses.is_empty() && !open.is_empty() {
        let verb = if open.len() == 1 { "is" } else { "are" };
        clauses.push(format!("{} {verb} not ruled out", list(&open)));
    }
    clauses
}

/// A caveat for a stratified sample. Its strata are sampled at different rates, but attribution
/// gives every conversation the same weight.
fn of_strata(summary: &Summary, name: &str, split: &Attribution) -> Option<String> {
    split.total.effect.filter(|_| !split.total.is_withheld())?;
    let metric = summary.full_combination()?.metrics.get(name)?;
    let rest = match &metric.strata[..] {
        [] => return None,
        // A stratum with no condition is a plain sample.
        [only] if !only.name.contains('=') => return None,
        [only] => format!(": it has only events with {}", only.name),
        _ => metric.weighted.map_or_else(String::new, |weighted| {
            let interval = weighted
                .low
                .zip(weighted.high)
                .map(|(low, high)| format!(" (95% interval {} to {})", signed(low), signed(high)));
            let (effect, interval) = (signed(weighted.effect), interval.unwrap_or_default());
            format!("; with its strata weighted to the log, the total is {effect}{interval}")
        }),
    };
    Some(format!(
        "That describes this sample, and not the log's mix{rest}."
    ))
}

fn interaction(pair: &Interaction) -> Option<String> {
    Some(format!(
        "{} interact, doing {} together than their separate effects add up to ({})",
        list(&pair.names),
        pair.contrast.direction()?,
        signed(pair.contrast.effect?)
    ))
}

fn beside_log(log: &LoggedChange, split: &Attribution, verdict: Verdict) -> Option<String> {
    let (before, after) = (&log.baseline, &log.candidate);
    let flags = after.flags().share().zip(before.flags().share());
    let flags = flags.map(|(a, b)| format!("{} flagged against {}", percent(a), percent(b)));
    let recall = after.recall.zip(before.recall);
    let recall = recall.map(|(a, b)| format!("recall {:.2} against {:.2}", a.mean, b.mean));
    let figures: Vec<String> = flags.into_iter().chain(recall).collect();
    figures.first()?;
    let (before, after, figures) = (before.name(), after.name(), figures.join(", "));
    let change = match log.finding {
        Finding::Worse => "regression",
        Finding::Better => "improvement",
        _ => {
            return Some(format!(
                "The log does not show {after} to be worse or better than {before} ({figures})."
            ));
        }
    };
    let is_slight = split.total.within_margin;
    let is_open = matches!(verdict, Verdict::Inconclusive | Verdict::Differs);
    let verdict = match log.replay? {
        Reproduction::Reproduced if is_slight => format!(
            "replay goes the same way, but within the margin, so the {change} may have other causes"
        ),
        Reproduction::Reproduced => {
            "replay goes the same way; the scales differ, so only the direction is compared".into()
        }
        Reproduction::Unexplained if is_open => {
            format!("replay does not settle it, so that {change} is still unexplained")
        }
        Reproduction::Unexplained => {
            format!("replay does not reproduce that, so the {change} is unexplained")
        }
    };
    Some(format!(
        "In the log, {after} is {} than {before} ({figures}), and {verdict}.",
        log.finding
    ))
}
