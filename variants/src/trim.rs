//! Cuts a ranked text down to its first chunks.

use std::{collections::BTreeMap, ops::Range};

use serde_json::value::RawValue;

use crate::{Trim, retrieved::Framed};

/// How many objects deep a main array is looked for.
const DEEPEST_ARRAY: usize = 4;

/// How much of one text is kept.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Limit {
    Chars(usize),
    Chunks(usize),
}

impl Limit {
    pub fn new(trim: Trim, chars_per_token: f64) -> Self {
        match trim {
            Trim::Tokens(tokens) => Self::Chars((tokens as f64 * chars_per_token) as usize),
            Trim::Chunks(count) => Self::Chunks(count),
        }
    }

    /// The top of `text`, unless all of it is within the limit.
    pub fn cut(self, text: &str) -> Option<String> {
        if matches!(self, Self::Chars(room) if chars(text) <= room) {
            return None;
        }
        let json = serde_json::from_str::<&RawValue>(text).ok();
        let items = json.and_then(|json| items(text, json));
        let kept = match (self, items) {
            (_, Some(items)) => return self.cut_items(text, &items),
            // A record is one chunk, however many lines it is printed on.
            (Self::Chunks(_), None) if json.is_some() => return None,
            (Self::Chunks(count), None) => {
                let ends = chunk_ends(text);
                &text[..(count < ends.len()).then(|| ends[..count].last().map_or(0, |&it| it))?]
            }
            (Self::Chars(room), None) => cut_text(text, room),
        };
        Some(kept.to_owned())
    }

    /// The top of a question's retrieved texts. Several are the chunks of one ranking.
    pub fn cut_retrieved(self, texts: &[&str]) -> Vec<Option<String>> {
        let whole = match self {
            Self::Chunks(_) if texts.len() == 1 => 0,
            Self::Chunks(count) => count,
            Self::Chars(room) => {
                let totals = texts.iter().scan(0, |total, text| {
                    *total += chars(text);
                    Some(*total)
                });
                totals.take_while(|&total| total <= room).count()
            }
        };
        let cut = |(index, text): (usize, &&str)| match index {
            _ if index < whole => None,
            0 => self.cut_inside(Framed::new(text)),
            _ => Some(String::new()),
        };
        texts.iter().enumerate().map(cut).collect()
    }

    fn cut_inside(self, text: Framed) -> Option<String> {
        let limit = match self {
            Self::Chars(room) => {
                Self::Chars(room.saturating_sub(chars(text.opening) + chars(text.closing)))
            }
            chunks => chunks,
        };
        Some(text.around(&limit.cut(text.body)?))
    }

    fn cut_items(self, text: &str, items: &[Range<usize>]) -> Option<String> {
        let (first, last) = (items.first()?, items.last()?);
        let closing = &text[last.end..];
        let count = match self {
            Self::Chunks(count) if count >= items.len() => return None,
            Self::Chunks(count) => count,
            Self::Chars(room) => {
                let reach = offset(text, room.saturating_sub(chars(closing)));
                match items.partition_point(|item| item.end <= reach) {
                    // An empty list would say that nothing was found.
                    0 => return Some(cut_word(&text[..first.end], room).to_owned()),
                    count => count,
                }
            }
        };
        let end = items[..count].last().map_or(first.start, |item| item.end);
        Some([&text[..end], closing].concat())
    }
}

fn chars(text: &str) -> usize {
    text.chars().count()
}

/// The byte at which the first `count` characters end.
fn offset(text: &str, count: usize) -> usize {
    let next = text.char_indices().nth(count);
    next.map_or(text.len(), |(at, _)| at)
}

/// Where in `text` the items of its main array lie: the longest array, if that is at least a
/// quarter of the whole, and so no mere list of tags.
fn items(text: &str, json: &RawValue) -> Option<Vec<Range<usize>>> {
    let array = longest_array(json, DEEPEST_ARRAY).filter(|it| it.len() * 4 >= json.get().len())?;
    let items: Vec<&RawValue> = serde_json::from_str(array).ok()?;
    let place = |item: &&RawValue| {
        let start = item.get().as_ptr().addr() - text.as_ptr().addr();
        start..start + item.get().len()
    };
    (!items.is_empty()).then(|| items.iter().map(place).collect())
}

fn longest_array(json: &RawValue, depth: usize) -> Option<&str> {
    if json.get().starts_with('[') {
        return Some(json.get());
    }
    let deeper = depth.checked_sub(1)?;
    let members: BTreeMap<String, &RawValue> = serde_json::from_str(json.get()).ok()?;
    (members.into_values())
        .filter_map(|member| longest_array(member, deeper))
        .max_by_key(|array| array.len())
}

/// Where each paragraph ends or, if there is only one, each line.
fn chunk_ends(text: &str) -> Vec<usize> {
    let (mut lines, mut paragraphs, mut start) = (Vec::new(), Vec::new(), 0);
    for line in text.split_inclusive('\n') {
        match line.trim_end().len() {
            0 => paragraphs.extend(lines.last().copied()),
            length => lines.push(start + length),
        }
        start += line.len();
    }
    paragraphs.extend(lines.last().copied());
    paragraphs.dedup();
    if paragraphs.len() > 1 {
        paragraphs
    } else {
        lines
    }
}

/// Whole chunks, unless they would leave over half of the room empty.
fn cut_text(text: &str, room: usize) -> &str {
    let (half, reach) = (offset(text, room / 2), offset(text, room));
    let whole = (chunk_ends(text).into_iter()).rfind(|end| (half..=reach).contains(end));
    whole.map_or_else(|| cut_word(text, room), |end| &text[..end])
}

/// Never splits a word or a figure, half of which would read as another. Compact JSON has no
/// spaces, and nor has Chinese or Japanese.
fn cut_word(text: &str, room: usize) -> &str {
    let reach = offset(text, room);
    let Some(next) = text[reach..].chars().next() else {
        return text;
    };
    let is_break =
        |c: char| c.is_whitespace() || matches!(c, '"' | '}' | ']' | '\u{2e80}'..='\u{9fff}');
    let end = text[..reach + next.len_utf8()].rfind(is_break);
    text[..end.unwrap_or(0)].trim_end()
}
