//! Turns the JSON that Python writes into standard JSON.

use std::io::{self, BufRead, Read};

const NOT_NUMBERS: [&[u8]; 3] = [b"NaN", b"Infinity", b"-Infinity"];
/// The length of the longest thing that must be seen whole, which is an escaped surrogate pair.
const LOOKAHEAD: usize = 12;

/// Reads `NaN` and `Infinity` as null, and half of a surrogate pair as U+FFFD.
pub(super) struct Lenient<R> {
    source: R,
    unread: Vec<u8>,
    ready: Vec<u8>,
    given: usize,
    is_in_string: bool,
}

impl<R: BufRead> Lenient<R> {
    pub fn new(source: R) -> Self {
        Self {
            source,
            unread: Vec::new(),
            ready: Vec::new(),
            given: 0,
            is_in_string: false,
        }
    }

    /// Rewrites what starts before `end`.
    fn rewrite(&mut self, end: usize) {
        let (text, mut at, mut copied) = (&self.unread[..], 0, 0);
        while at < end {
            if self.is_in_string {
                match memchr::memchr3(b'"', b'\\', b'\n', &text[at..end]) {
                    Some(plain) => at += plain,
                    None => {
                        at = end;
                        break;
                    }
                }
            }
            let rest = &text[at..];
            let (length, replacement) = match rest {
                [b'"', ..] => {
                    self.is_in_string = !self.is_in_string;
                    (1, None)
                }
                // A line that is cut short must not change how the next is read.
                [b'\n', ..] => {
                    self.is_in_string = false;
                    (1, None)
                }
                [b'\\', next, ..] if *next != b'\n' => escape(rest),
                [b'N' | b'I' | b'-', ..] => (NOT_NUMBERS.iter())
                    .find(|word| rest.starts_with(word))
                    .map_or((1, None), |word| (word.len(), Some("null"))),
                _ => (1, None),
            };
            if let Some(replacement) = replacement {
                self.ready.extend_from_slice(&text[copied..at]);
                self.ready.extend_from_slice(replacement.as_bytes());
                copied = at + length;
            }
            at += length;
        }
        self.ready.extend_from_slice(&text[copied..at]);
        self.unread.drain(..at);
    }
}

/// The length of the escape that starts a text, and what to write in its place.
fn escape(text: &[u8]) -> (usize, Option<&'static str>) {
    let unit = |at: usize| {
        let digits = text.get(at..at + 6)?.strip_prefix(b"\\u")?;
        u16::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()
    };
    match (unit(0), unit(6)) {
        (Some(0xD800..=0xDBFF), Some(0xDC00..=0xDFFF)) => (12, None),
        (Some(0xD800..=0xDFFF), _) => (6, Some("\\ufffd")),
        _ => (2, None),
    }
}

impl<R: BufRead> BufRead for Lenient<R> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        while self.given == self.ready.len() {
            self.ready.clear();
            self.given = 0;
            let more = self.source.fill_buf()?;
            let count = more.len();
            self.unread.extend_from_slice(more);
            self.source.consume(count);
            if count == 0 {
                self.rewrite(self.unread.len());
                break;
            }
            self.rewrite(self.unread.len().saturating_sub(LOOKAHEAD));
        }
        Ok(&self.ready[self.given..])
    }

    fn consume(&mut self, count: usize) {
        self.given += count;
    }
}

impl<R: BufRead> Read for Lenient<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.fill_buf()?.read(buffer)?;
        self.consume(count);
        Ok(count)
    }
}
