//! Looks up facts in many texts at once, such as the results of an event's tool calls.

use std::sync::OnceLock;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use crate::read::index::Index;
use crate::{Fact, Reading};

/// A joint index costs about one look-up for this many bytes.
const BYTES_PER_LOOK_UP: usize = 4;
/// With at most this many indexes, a joint one is never built.
const FEW: usize = 128;

/// A set of texts in which facts can be looked up. Nothing is read until the first look-up.
#[derive(Debug)]
pub struct Evidence<'a> {
    texts: Vec<&'a Reading<'a>>,
    /// How many look-ups search each text separately, before a joint index is worth its cost.
    lookups_before_joining: usize,
    asked: AtomicUsize,
    joint: OnceLock<Index>,
}

impl<'a> Evidence<'a> {
    pub fn new(texts: impl IntoIterator<Item = &'a Reading<'a>>) -> Self {
        let texts: Vec<_> = texts.into_iter().collect();
        let bytes: usize = texts.iter().map(|text| text.text().len()).sum();
        Self {
            lookups_before_joining: match texts.iter().map(|text| text.most_indexes()).sum() {
                ..=FEW => usize::MAX,
                indexes => bytes / BYTES_PER_LOOK_UP / indexes,
            },
            texts,
            asked: AtomicUsize::new(0),
            joint: OnceLock::new(),
        }
    }

    /// Whether any of the texts [states](Reading::states) this fact.
    pub fn states(&self, fact: &Fact) -> bool {
        if self.asked.fetch_add(1, Relaxed) < self.lookups_before_joining {
            return self.texts.iter().any(|text| text.states(fact));
        }
        let sections = self.texts.iter().flat_map(|text| text.sections());
        let scans = sections.map(|(_, scan)| scan);
        fact.is_in(self.joint.get_or_init(|| Index::joint(scans)))
    }
}
