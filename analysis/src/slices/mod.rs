//! The effects and verdicts for each value of a label. A verdict allows for all the other slices
//! and arms that are tested, and `findings` does the same for each instrument.

mod findings;

use reenact_document::{gather, list};
use reenact_records::Verdict;

use crate::measure::Instrument;
use crate::summary::{Summary, slice_name};
use crate::tally::Tally;
use crate::verdict::conclusion::Conclusion;
use crate::verdict::evidence::VerdictInputs;
use crate::verdict::rules::alpha_of_extras;
use crate::verdict::words;

/// The headline names no more slices than this.
const MOST_NAMED: usize = 3;

/// The verdict on one arm, over the events that have one value of a label.
pub struct SliceConclusion {
    pub label: String,
    pub value: Option<String>,
    pub arm: usize,
    pub conclusion: Conclusion,
}

impl SliceConclusion {
    pub fn name(&self) -> String {
        slice_name(&self.label, self.value.as_deref())
    }
}

/// Fills in the summary's slices. The headline then names those that are worse than the whole.
pub fn conclude(
    tally: &Tally,
    instruments: &[Instrument],
    summary: &mut Summary,
) -> Vec<SliceConclusion> {
    let inputs = VerdictInputs {
        tally,
        instruments,
        summary,
    };
    let (mut places, mut family) = (Vec::new(), Vec::new());
    for (label, partition) in tally.study.slices.iter().zip(&tally.slices.labels) {
        let has_verdict =
            |&at: &usize| summary.arms[at].verdict.is_some() && !summary.arms[at].combination;
        for arm in (0..summary.arms.len()).filter(has_verdict) {
            let split = |series: &_| partition.split(Some(series));
            let mut values: Vec<_> = partition.numbers.iter().collect();
            values.sort_by_key(|(_, number)| **number);
            family.extend(inputs.evidence_by_part(arm, values.len(), split));
            places.extend(values.into_iter().map(|(value, _)| (label, value, arm)));
        }
    }
    let conclusions = inputs.decide(&family, alpha_of_extras(&tally.study));
    let conclusions =
        places
            .into_iter()
            .zip(conclusions)
            .map(|((label, value, arm), conclusion)| SliceConclusion {
                label: label.clone(),
                value: value.clone(),
                arm,
                conclusion,
            });
    let mut conclusions: Vec<SliceConclusion> = conclusions.collect();
    conclusions.sort_by(|a, b| (a.arm, &a.label, &a.value).cmp(&(b.arm, &b.label, &b.value)));
    summary.slices = findings::slices(tally, instruments, summary);
    for slice in &mut summary.slices {
        let arm = summary.arms.iter().position(|arm| arm.name == slice.arm);
        let key = (arm.unwrap_or_default(), &slice.label, &slice.value);
        let found =
            conclusions.binary_search_by(|other| (other.arm, &other.label, &other.value).cmp(&key));
        slice.verdict = found.ok().map(|at| conclusions[at].conclusion.verdict);
    }
    if let Some(sentence) = hidden(summary, &conclusions) {
        summary.headline = format!("{} {sentence}", summary.headline);
    }
    conclusions
}

/// Names the slices whose verdict is more serious than the overall one.
fn hidden(summary: &Summary, conclusions: &[SliceConclusion]) -> Option<String> {
    let hidden = conclusions.iter().filter(|slice| {
        let (own, whole) = (slice.conclusion.verdict, summary.arms[slice.arm].verdict);
        whole.is_some_and(|whole| own <= Verdict::Differs && own < whole && !whole.shows_harm())
    });
    let groups = gather(hidden.map(|slice| ((slice.arm, slice.conclusion.verdict), slice.name())));
    let parts = groups.into_iter().map(|((arm, verdict), mut names)| {
        if names.len() > MOST_NAMED {
            names.truncate(MOST_NAMED);
            names.push("others".to_owned());
        }
        let predicate = words::predicate(summary, verdict, false);
        format!(
            "{} {predicate} on the events with {}",
            summary.arms[arm].name,
            list(&names)
        )
    });
    let parts: Vec<String> = parts.collect();
    (!parts.is_empty()).then(|| format!("The averages hide that {}.", parts.join("; ")))
}
