//! An arm's running counts of right fields and confused labels.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use reenact_records::{Confusion, FieldCount, TrialRow};

/// A summary lists at most this many of an arm's confusions.
const MOST_CONFUSIONS: usize = 20;

#[derive(Clone, Debug, Default)]
pub struct FieldTally {
    pub paths: BTreeMap<String, FieldCount>,
    confusions: BTreeMap<[String; 3], Confusion>,
}

impl FieldTally {
    pub fn add(&mut self, row: &TrialRow) {
        let Some(fields) = &row.fields else { return };
        for (path, count) in &fields.paths {
            let sum = self.paths.entry(path.clone()).or_default();
            sum.right += count.right;
            sum.total += count.total;
        }
        for own in &fields.confusions {
            let key = [&own.field, &own.wanted, &own.given].map(String::clone);
            (self.confusions.entry(key))
                .and_modify(|sum| sum.count += own.count)
                .or_insert_with(|| own.clone());
        }
    }

    /// The commonest confusions, with the commonest first.
    pub fn confusions(&self) -> Vec<Confusion> {
        let mut all = Vec::from_iter(self.confusions.values());
        all.sort_by_key(|confusion| Reverse(confusion.count));
        all.into_iter().take(MOST_CONFUSIONS).cloned().collect()
    }
}
