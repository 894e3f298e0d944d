//! Which slices each event belongs to.

use std::collections::BTreeMap;

use reenact_records::{Study, TrialRow};

use super::series::Series;

/// Each event's value of each of the study's labels.
#[derive(Clone, Debug, Default)]
pub struct SliceTally {
    /// In the order of the study's slices.
    pub labels: Vec<Partition>,
}

impl SliceTally {
    pub fn add_event(&mut self, study: &Study, rows: &[TrialRow]) {
        self.labels
            .resize_with(study.slices.len(), Partition::default);
        for (label, partition) in study.slices.iter().zip(&mut self.labels) {
            // Two logs may label an event differently. The baseline's label comes first, so that
            // the candidate cannot choose its own slices.
            let value = study.arms.iter().find_map(|arm| {
                let row = rows.iter().find(|row| row.arm == arm.name)?;
                row.labels.get(label).cloned()
            });
            let next = partition.numbers.len() as u32;
            let number = *partition.numbers.entry(value).or_insert(next);
            partition.events.push(number);
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Partition {
    /// Each value's number. The events that lack the label are under `None`.
    pub numbers: BTreeMap<Option<String>, u32>,
    /// The number of each event's value.
    pub events: Vec<u32>,
}

impl Partition {
    /// A series for each value, by its number.
    pub fn split(&self, whole: Option<&Series>) -> Vec<Series> {
        let mut parts = vec![Series::default(); self.numbers.len()];
        let Some(whole) = whole else { return parts };
        let of = |event: usize| self.events[event] as usize;
        for reading in &whole.readings {
            parts[of(reading.event())].readings.push(*reading);
        }
        for gap in &whole.gaps {
            parts[of(gap.event)].gaps.push(*gap);
        }
        for skipped in &whole.skipped_events {
            parts[of(skipped.0)].skipped_events.push(*skipped);
        }
        parts
    }
}
