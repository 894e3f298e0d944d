//! Reassembles a journal's requests, holding only a bounded part of their text in memory.

use std::collections::HashMap;
use std::fs::File;
use std::{io, mem};

use super::record::{ALTERED, Extent, Record, is_intact};
use super::texts::Range;

/// Up to twice this much text is held. Older text is read from the journal again.
const GENERATION_BYTES: usize = 32 << 20;
/// This exceeds any provider's limit, and stops a damaged range from exhausting memory.
const LONGEST_REQUEST: usize = 1 << 30;

#[derive(Default)]
pub struct Requests {
    /// Whether a piece on an altered line is an error.
    pub checks_hashes: bool,
    /// Each line that holds pieces, with the number of its first piece, in ascending order.
    lines: Vec<(u64, Extent)>,
    /// Lines' pieces, by their index in `lines`.
    recent: HashMap<usize, Vec<String>>,
    earlier: HashMap<usize, Vec<String>>,
    recent_bytes: usize,
}

impl Requests {
    pub fn add(&mut self, record: &Record, extent: Extent) {
        let is_next = (self.lines.last()).is_none_or(|(first, _)| *first < record.first_text);
        if is_next && !record.texts.is_empty() {
            self.lines.push((record.first_text, extent));
        }
    }

    /// The request of a line, or `None` if a piece of it is missing.
    pub fn join(&mut self, journal: &File, record: &Record) -> io::Result<Option<String>> {
        let mut body = String::new();
        for &range in &record.request {
            let (mut number, mut count): Range = range;
            while count > 0 {
                let own = number.checked_sub(record.first_text);
                let taken = match own.filter(|&skip| skip < record.texts.len() as u64) {
                    Some(skip) => append(&mut body, &record.texts, skip, count),
                    None => match self.line_with(journal, number)? {
                        Some((first, pieces)) => append(&mut body, pieces, number - first, count),
                        None => 0,
                    },
                };
                if taken == 0 || body.len() > LONGEST_REQUEST {
                    return Ok(None);
                }
                (number, count) = (number.saturating_add(taken), count - taken);
            }
        }
        Ok(Some(body))
    }

    /// The first number and the pieces of the line that should hold piece `number`.
    fn line_with(&mut self, journal: &File, number: u64) -> io::Result<Option<(u64, &[String])>> {
        let after = self.lines.partition_point(|(first, _)| *first <= number);
        let Some(index) = after.checked_sub(1) else {
            return Ok(None);
        };
        let (first, extent) = self.lines[index];
        if !self.recent.contains_key(&index) {
            let pieces = match self.earlier.remove(&index) {
                Some(pieces) => pieces,
                None => {
                    let line = extent.read(journal)?;
                    if self.checks_hashes && !is_intact(&line) {
                        return Err(io::Error::other(ALTERED));
                    }
                    let texts = serde_json::from_slice::<Record>(&line)?.texts;
                    texts.into_iter().map(String::from).collect()
                }
            };
            if self.recent_bytes > GENERATION_BYTES {
                (self.earlier, self.recent_bytes) = (mem::take(&mut self.recent), 0);
            }
            self.recent_bytes += extent.length as usize;
            self.recent.insert(index, pieces);
        }
        Ok(self.recent.get(&index).map(|pieces| (first, &pieces[..])))
    }
}

/// Appends up to `count` pieces after the first `skip`, and returns how many it appended.
fn append(body: &mut String, pieces: &[impl AsRef<str>], skip: u64, count: u64) -> u64 {
    let size = |number| usize::try_from(number).unwrap_or(usize::MAX);
    let pieces = pieces.iter().skip(size(skip)).take(size(count));
    let taken = pieces.len() as u64;
    body.extend(pieces.map(AsRef::as_ref));
    taken
}
