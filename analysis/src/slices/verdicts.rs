//! Each slice's verdict, which allows for all the other slices and arms.

use reenact_document::{gather, list};
use reenact_records::Verdict;

use super::result::slice_name;
use super::weigh;
use crate::measure::Instrument;
use crate::summary::Summary;
use crate::tally::Tally;
use crate::verdict::evidence::Case;
use crate::verdict::rules::Ruling;
use crate::verdict::{alpha_of_extras, words};

/// The headline names no more slices than this.
const MOST_NAMED: usize = 3;

/// The verdict on one arm, over the events that have one value of a label.
pub struct SliceRuling {
    pub label: String,
    pub value: Option<String>,
    pub arm: usize,
    pub ruling: Ruling,
}

impl SliceRuling {
    pub fn name(&self) -> String {
        slice_name(&self.label, self.value.as_deref())
    }
}

/// Fills in the summary's slices, and has its headline name those that the whole hides.
pub fn conclude(
    tally: &Tally,
    instruments: &[Instrument],
    summary: &mut Summary,
) -> Vec<SliceRuling> {
    let case = Case {
        tally,
        instruments,
        summary,
    };
    let (mut places, mut family) = (Vec::new(), Vec::new());
    for (label, partition) in tally.study.slices.iter().zip(&tally.slices.labels) {
        let is_ruled =
            |&at: &usize| summary.arms[at].verdict.is_some() && !summary.arms[at].combination;
        for arm in (0..summary.arms.len()).filter(is_ruled) {
            let split = |series: &_| partition.split(Some(series));
            let mut values: Vec<_> = partition.numbers.iter().collect();
            values.sort_by_key(|(_, number)| **number);
            family.extend(case.evidence_by_part(arm, values.len(), split));
            places.extend(values.into_iter().map(|(value, _)| (label, value, arm)));
        }
    }
    let rulings = case.rule(&family, alpha_of_extras(&tally.study));
    let rulings = places
        .into_iter()
        .zip(rulings)
        .map(|((label, value, arm), ruling)| SliceRuling {
            label: label.clone(),
            value: value.clone(),
            arm,
            ruling,
        });
    let mut rulings: Vec<SliceRuling> = rulings.collect();
    rulings.sort_by(|a, b| (a.arm, &a.label, &a.value).cmp(&(b.arm, &b.label, &b.value)));
    summary.slices = weigh::slices(tally, instruments, summary);
    for slice in &mut summary.slices {
        let arm = tally
            .study
            .arms
            .iter()
            .position(|arm| arm.name == slice.arm);
        let key = (arm.unwrap_or_default(), &slice.label, &slice.value);
        let found = rulings.binary_search_by(|it| (it.arm, &it.label, &it.value).cmp(&key));
        slice.verdict = found.ok().map(|at| rulings[at].ruling.verdict);
    }
    if let Some(sentence) = hidden(summary, &rulings) {
        summary.headline = format!("{} {sentence}", summary.headline);
    }
    rulings
}

/// Names the slices whose verdict is graver than that of the whole.
fn hidden(summary: &Summary, rulings: &[SliceRuling]) -> Option<String> {
    let hidden = rulings.iter().filter(|slice| {
        let (own, whole) = (slice.ruling.verdict, summary.arms[slice.arm].verdict);
        whole.is_some_and(|whole| own <= Verdict::Differs && own < whole && !whole.shows_harm())
    });
    let groups = gather(hidden.map(|slice| ((slice.arm, slice.ruling.verdict), slice.name())));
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
