//! Which documents an answer cites, and whether those were retrieved and relevant.

use std::collections::{BTreeSet, HashSet};
use std::ops::RangeInclusive;

use reenact_events::{Grades, Retrieved};

use super::ranking::is_relevant;

/// What an answer could cite.
#[derive(Debug)]
pub struct Sources<'a> {
    results: &'a [Retrieved],
    retrieved: HashSet<&'a str>,
    grades: Option<&'a Grades>,
}

/// The documents that an answer cites, each counted once.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Cited {
    pub total: u64,
    /// Those that were never retrieved.
    pub not_retrieved: u64,
    /// Those that were retrieved and, where there are judgments, are not relevant.
    pub not_relevant: u64,
}

impl Cited {
    /// The share that is correct, if there are any.
    pub fn correctness(self) -> Option<f64> {
        let correct = self.total - self.not_retrieved - self.not_relevant;
        (self.total > 0).then(|| correct as f64 / self.total as f64)
    }
}

impl<'a> Sources<'a> {
    /// A query's results, and its judgments if it has any.
    pub fn new(results: &'a [Retrieved], grades: Option<&'a Grades>) -> Self {
        Self {
            results,
            retrieved: results.iter().map(|result| result.id.as_str()).collect(),
            grades,
        }
    }

    /// Citations in square brackets. Since brackets have other uses, one that names no known
    /// document counts only if it looks like an id, and is not the text of a link.
    pub fn in_brackets(&self, answer: &str) -> Cited {
        let marks = answer
            .split('[')
            .skip(1)
            .filter_map(|rest| rest.split_once(']'));
        let mut ids = BTreeSet::new();
        for (mark, after) in marks {
            let looks_like_id = |name: &str| {
                !after.starts_with('(')
                    && name.contains(|letter: char| letter.is_ascii_digit())
                    && !name.contains(char::is_whitespace)
            };
            self.resolve(mark, looks_like_id, &mut ids);
        }
        self.count(&ids)
    }

    /// Citations that a pattern has picked out, all of which count.
    pub fn in_marks<'m>(&self, marks: impl IntoIterator<Item = &'m str>) -> Cited {
        let mut ids = BTreeSet::new();
        for mark in marks {
            self.resolve(mark, |name| !name.is_empty(), &mut ids);
        }
        self.count(&ids)
    }

    /// Adds the ids that a mark stands for, as in `d7`, `source: d7`, `^2`, `1, 3` or `1-3`.
    fn resolve(&self, mark: &str, counts: impl Fn(&str) -> bool, ids: &mut BTreeSet<String>) {
        if self.knows(mark.trim()) {
            ids.insert(mark.trim().to_owned());
            return;
        }
        for part in mark.split([',', ';']).map(str::trim) {
            let bare = part.rsplit(": ").next().unwrap_or(part);
            let bare = bare.trim().trim_start_matches(['^', '#']);
            if let Some(id) = [part, bare].into_iter().find(|name| self.knows(name)) {
                ids.insert(id.to_owned());
            } else if let Some(ranked) = ranks(bare).and_then(|range| self.results.get(range)) {
                ids.extend(ranked.iter().map(|result| result.id.clone()));
            } else if counts(bare) {
                ids.insert(bare.to_owned());
            }
        }
    }

    fn knows(&self, id: &str) -> bool {
        self.retrieved.contains(id) || self.grades.is_some_and(|grades| grades.contains_key(id))
    }

    fn count(&self, ids: &BTreeSet<String>) -> Cited {
        let mut cited = Cited::default();
        for id in ids {
            cited.total += 1;
            if !self.retrieved.contains(id.as_str()) {
                cited.not_retrieved += 1;
            } else if self.grades.is_some_and(|grades| !is_relevant(grades, id)) {
                cited.not_relevant += 1;
            }
        }
        cited
    }
}

/// `2` or `1-3`, as places counted from 0.
fn ranks(text: &str) -> Option<RangeInclusive<usize>> {
    let (first, last) = text.split_once(['-', '–']).unwrap_or((text, text));
    let place = |rank: &str| rank.parse::<usize>().ok()?.checked_sub(1);
    Some(place(first)?..=place(last)?).filter(|places| !places.is_empty())
}
