//! Cuts a ranked text down to its first chunks.

use std::collections::BTreeMap;
use std::ops::Range;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::retrieved::Framed;
use crate::{Dose, chunks};

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(
    deny_unknown_fields,
    expecting = "a table such as { to_tokens = 2000 } or { chunks = 3 }"
)]
pub struct TrimSettings {
    #[serde(alias = "tokens")]
    pub to_tokens: Option<Dose>,
    pub chunks: Option<Dose>,
}

impl TrimSettings {
    /// Checks the table as an experiment wrote it.
    pub fn resolve(&self) -> Result<Trim, &'static str> {
        let to_tokens = self.to_tokens.as_ref().map(Dose::get);
        match (to_tokens, self.chunks.as_ref().map(Dose::count)) {
            (Some(0), None) | (None, Some(0)) => {
                Err("`trim` must keep at least 1; to fetch nothing, set max_calls = 0")
            }
            (Some(tokens), None) => Ok(Trim::Tokens(tokens)),
            (None, Some(count)) => Ok(Trim::Chunks(count)),
            _ => Err("`trim` takes exactly one of `to_tokens` and `chunks`"),
        }
    }
}

/// How much is kept of each tool result, and of a question's retrieved text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trim {
    /// At most this many tokens.
    Tokens(u64),
    /// This many items of a JSON array or a list, else paragraphs, else lines.
    Chunks(usize),
}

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

    /// The start of `text` that fits the limit, or `None` if all of it fits.
    pub fn cut(self, text: &str) -> Option<String> {
        if matches!(self, Self::Chars(max_chars) if chars(text) <= max_chars) {
            return None;
        }
        let json = serde_json::from_str::<&RawValue>(text).ok();
        let items = json.and_then(|json| items(text, json));
        let kept = match (self, items) {
            (Self::Chunks(count), Some(items)) => return cut_columns(text, items, count),
            (Self::Chars(max_chars), Some(items)) => return cut_items(text, &items, max_chars),
            // A record is one chunk, however many lines it is printed on.
            (Self::Chunks(_), None) if json.is_some() => return None,
            (Self::Chunks(count), None) => {
                let ends = chunks::ends(text);
                &text[..(count < ends.len()).then(|| ends[..count].last().map_or(0, |&end| end))?]
            }
            (Self::Chars(max_chars), None) => cut_text(text, max_chars),
        };
        Some(kept.to_owned())
    }

    /// Trims a question's retrieved texts. If there are several, each counts as one chunk.
    pub fn cut_retrieved(self, texts: &[&str]) -> Vec<Option<String>> {
        let whole = match self {
            Self::Chunks(_) if texts.len() == 1 => 0,
            Self::Chunks(count) => count,
            Self::Chars(max_chars) => {
                let totals = texts.iter().scan(0, |total, text| {
                    *total += chars(text);
                    Some(*total)
                });
                totals.take_while(|&total| total <= max_chars).count()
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
            Self::Chars(max_chars) => {
                Self::Chars(max_chars.saturating_sub(chars(text.opening) + chars(text.closing)))
            }
            chunks => chunks,
        };
        Some(text.around(&limit.cut(text.body)?))
    }
}

/// Keeps the first items of the main array, and of any parallel arrays of the same length.
fn cut_columns(text: &str, items: Vec<Range<usize>>, count: usize) -> Option<String> {
    items.get(count)?;
    let mut lists = columns(text);
    lists.retain(|column| column.len() == items.len() && *column != items);
    lists.push(items);
    lists.sort_by_key(|list| list[0].start);
    let (mut kept, mut copied) = (String::new(), 0);
    for list in lists {
        let end = list[..count].last().map_or(list[0].start, |item| item.end);
        kept.push_str(text.get(copied..end)?);
        copied = list.last()?.end;
    }
    Some(kept + &text[copied..])
}

fn cut_items(text: &str, items: &[Range<usize>], max_chars: usize) -> Option<String> {
    let closing = &text[items.last()?.end..];
    let reach = offset(text, max_chars.saturating_sub(chars(closing)));
    Some(match items.iter().rfind(|item| item.end <= reach) {
        Some(last) => [&text[..last.end], closing].concat(),
        // An empty list would say that nothing was found.
        None => cut_word(&text[..items.first()?.end], max_chars).to_owned(),
    })
}

fn chars(text: &str) -> usize {
    text.chars().count()
}

/// The byte at which the first `count` characters end.
fn offset(text: &str, count: usize) -> usize {
    let next = text.char_indices().nth(count);
    next.map_or(text.len(), |(at, _)| at)
}

/// Where in `text` the items of its main array lie. An array of one item may only wrap them.
fn items(text: &str, json: &RawValue) -> Option<Vec<Range<usize>>> {
    let mut items = main_array(json)?;
    for _ in 0..DEEPEST_ARRAY {
        let [only] = items[..] else { break };
        let Some(inner) = main_array(only) else { break };
        items = inner;
    }
    Some(places(text, &items))
}

/// The items of each member like `"ids": [[…]]`, as a vector store answers one query.
fn columns(text: &str) -> Vec<Vec<Range<usize>>> {
    let members: BTreeMap<String, &RawValue> = serde_json::from_str(text).unwrap_or_default();
    let column = |member: &RawValue| {
        let [items]: [Vec<&RawValue>; 1] = serde_json::from_str(member.get()).ok()?;
        Some(places(text, &items))
    };
    members.into_values().filter_map(column).collect()
}

fn places(text: &str, items: &[&RawValue]) -> Vec<Range<usize>> {
    let place = |item: &&RawValue| {
        let start = item.get().as_ptr().addr() - text.as_ptr().addr();
        start..start + item.get().len()
    };
    items.iter().map(place).collect()
}

/// The longest array, if it is at least a quarter of the JSON. A shorter one may be a list of tags.
fn main_array(json: &RawValue) -> Option<Vec<&RawValue>> {
    let array =
        longest_array(json, DEEPEST_ARRAY).filter(|array| array.len() * 4 >= json.get().len())?;
    let items: Vec<&RawValue> = serde_json::from_str(array).ok()?;
    (!items.is_empty()).then_some(items)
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

/// Keeps whole chunks, unless that would use less than half of the limit.
fn cut_text(text: &str, max_chars: usize) -> &str {
    let (half, reach) = (offset(text, max_chars / 2), offset(text, max_chars));
    let whole = (chunks::ends(text).into_iter()).rfind(|end| (half..=reach).contains(end));
    whole.map_or_else(|| cut_word(text, max_chars), |end| &text[..end])
}

/// Cuts between words, because half of a figure would read as another figure. Compact JSON, Chinese
/// and Japanese have no spaces, so they are also cut at other marks.
fn cut_word(text: &str, max_chars: usize) -> &str {
    let reach = offset(text, max_chars);
    let Some(next) = text[reach..].chars().next() else {
        return text;
    };
    let is_break =
        |c: char| c.is_whitespace() || matches!(c, '"' | '}' | ']' | '\u{2e80}'..='\u{9fff}');
    let end = text[..reach + next.len_utf8()].rfind(is_break);
    text[..end.unwrap_or(0)].trim_end()
}
