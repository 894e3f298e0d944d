//! A long text, read a section at a time. The facts of one answer tend to lie together, so most of
//! a long prompt need never be read.

use std::{ops::Range, sync::OnceLock};

use super::{Index, Reader};

/// A text of under twice this is read whole.
const SHORTEST: usize = 8192;
/// A fact that is nowhere is looked up in every section, so there may not be many.
const MOST: usize = 64;

#[derive(Debug)]
pub(super) struct Sections(Vec<(Range<usize>, OnceLock<Index>)>);

impl Sections {
    pub fn are_worth_it(text: &str) -> bool {
        text.len() >= 2 * SHORTEST
    }

    /// Cuts only at blank lines, which no value, name or piece of JSON spans.
    pub fn of(text: &str) -> Self {
        let least = SHORTEST.max(text.len() / MOST);
        let (mut sections, mut start) = (Vec::new(), 0);
        while start < text.len() {
            let from = start + least;
            let blank = text
                .as_bytes()
                .get(from..)
                .and_then(|rest| memchr::memmem::find(rest, b"\n\n"));
            let end = blank.map_or(text.len(), |at| from + at + 2);
            sections.push((start..end, OnceLock::new()));
            start = end;
        }
        Self(sections)
    }

    /// Whether any section's index `holds` something that is spelt, perhaps, like `words`. The
    /// spelling only decides which sections are tried first.
    pub fn any(
        &self,
        reader: Reader,
        text: &str,
        words: &str,
        holds: impl Fn(&Index) -> bool,
    ) -> bool {
        if self
            .0
            .iter()
            .filter_map(|(_, index)| index.get())
            .any(&holds)
        {
            return true;
        }
        let digits = words
            .split(|c: char| !c.is_ascii_digit())
            .max_by_key(|run| run.len());
        [words, digits.unwrap_or_default(), ""]
            .into_iter()
            .any(|hint| {
                let unread = self.0.iter().filter(|(_, index)| index.get().is_none());
                let mut likely = unread.filter(|(range, _)| text[range.clone()].contains(hint));
                likely.any(|(range, index)| {
                    holds(index.get_or_init(|| Index::new(&reader.scan(&text[range.clone()]))))
                })
            })
    }
}
