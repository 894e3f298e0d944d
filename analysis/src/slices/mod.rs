//! Effects per label value.

pub(crate) mod result;
pub(crate) mod verdicts;
pub(crate) mod weigh;

use std::collections::BTreeMap;

use reenact_records::{Study, TrialRow};

/// Each event's value of each of the study's labels.
#[derive(Clone, Debug, Default)]
pub struct SliceTally {
    /// In the order of the study's slices.
    labels: Vec<Partition>,
}

#[derive(Clone, Debug, Default)]
struct Partition {
    /// Each value's number. The events that lack the label are under `None`.
    numbers: BTreeMap<Option<String>, u32>,
    /// The number of each event's value.
    events: Vec<u32>,
}

impl SliceTally {
    pub fn add_event(&mut self, study: &Study, _event: usize, rows: &[TrialRow]) {
        self.labels
            .resize_with(study.slices.len(), Partition::default);
        for (label, partition) in study.slices.iter().zip(&mut self.labels) {
            // Two logs may disagree, and the candidate must not choose its own slices.
            let value = study.arms.iter().find_map(|arm| {
                let row = rows.iter().find(|row| row.arm == arm.name)?;
                row.labels.get(label).cloned()
            });
            let next = partition.numbers.len() as u32;
            let number = *partition.numbers.entry(value).or_insert(next);
            partition.events.push(number);
        }
    }

    /// Tells whether an event is in this slice.
    pub fn members<'a>(
        &'a self,
        study: &Study,
        label: &str,
        value: &Option<String>,
    ) -> impl Fn(usize) -> bool + use<'a> {
        let at = study.slices.iter().position(|it| it == label);
        let partition = at.and_then(|at| self.labels.get(at));
        let number = partition.and_then(|it| it.numbers.get(value));
        move |event| partition.is_some_and(|it| it.events.get(event) == number)
    }
}
