//! Splits the difference between two texts into edits, and applies any of them.

use std::ops::Range;

use serde::Serialize;
use similar::{Algorithm, DiffTag, capture_diff_slices};
use unicode_segmentation::UnicodeSegmentation;

/// A line or a sentence that was removed, added or reworded.
#[derive(Clone, Debug, Serialize)]
pub struct Edit {
    pub removed: String,
    pub added: String,
}

pub struct Edits {
    old: Vec<String>,
    new: Vec<String>,
    /// The pieces of `old` that each edit replaces, and those of `new` that it puts there, in order.
    changes: Vec<(Range<usize>, Range<usize>)>,
}

/// The sentences of each line, each with the space or the line breaks that follow it.
fn pieces(text: &str) -> Vec<String> {
    let mut pieces: Vec<String> = Vec::new();
    for piece in text.split_sentence_bounds() {
        // A blank line stays with the text before it, and a list's number with the text after it.
        let is_number = |last: &str| !last.contains('\n') && !last.contains(char::is_alphabetic);
        match pieces.last_mut() {
            Some(last) if piece.trim().is_empty() || is_number(last) => last.push_str(piece),
            _ => pieces.push(piece.to_owned()),
        }
    }
    pieces
}

/// The share of two sentences' words that both have.
fn likeness(one: &str, other: &str) -> f64 {
    let [one, other] =
        [one, other].map(|text| std::collections::HashSet::<&str>::from_iter(text.unicode_words()));
    one.intersection(&other).count() as f64 / one.union(&other).count().max(1) as f64
}

impl Edits {
    pub fn between(old: &str, new: &str) -> Self {
        let (old, new) = (pieces(old), pieces(new));
        let [before, after] =
            [&old, &new].map(|pieces| Vec::from_iter(pieces.iter().map(|piece| piece.trim())));
        let (mut changes, mut done) = (Vec::new(), (0, 0));
        let operations = capture_diff_slices(Algorithm::Myers, &before, &after);
        let kept = operations
            .iter()
            .filter(|operation| operation.tag() == DiffTag::Equal);
        let kept = kept.map(|operation| (operation.old_range(), operation.new_range()));
        for (ours, theirs) in kept.chain([(old.len()..old.len(), new.len()..new.len())]) {
            let (mut at, mut to) = done;
            while at < ours.start || to < theirs.start {
                // Where one side has more sentences, one that is unlike its neighbour stands alone.
                let surplus = (ours.start - at).cmp(&(theirs.start - to));
                let is_reworded = at < ours.start
                    && to < theirs.start
                    && (surplus.is_eq() || likeness(before[at], after[to]) >= 0.5);
                let removed = usize::from(is_reworded || surplus.is_gt());
                let added = usize::from(is_reworded || surplus.is_lt());
                changes.push((at..at + removed, to..to + added));
                (at, to) = (at + removed, to + added);
            }
            done = (ours.end, theirs.end);
        }
        Self { old, new, changes }
    }

    pub fn count(&self) -> usize {
        self.changes.len()
    }

    pub fn get(&self, edit: usize) -> Edit {
        let (removed, added) = self.changes[edit].clone();
        Edit {
            removed: self.old[removed].concat().trim().into(),
            added: self.new[added].concat().trim().into(),
        }
    }

    /// The old text with only these edits made.
    pub fn apply(&self, made: &[usize]) -> String {
        let (mut chosen, mut at) = (Vec::new(), 0);
        for (edit, (removed, added)) in self.changes.iter().enumerate() {
            if made.contains(&edit) {
                chosen.extend(
                    self.old[at..removed.start]
                        .iter()
                        .chain(&self.new[added.clone()]),
                );
                at = removed.end;
            }
        }
        let mut text = String::new();
        for piece in chosen.into_iter().chain(&self.old[at..]) {
            // A text's last sentence has no space after it.
            if !text.is_empty() && !text.ends_with(char::is_whitespace) {
                text.push('\n');
            }
            text += piece;
        }
        text
    }
}
