//! Server-sent events.

use serde::Serialize;
use serde_json::Value;

use crate::json;

/// Finds each event's data in bytes that may be split anywhere.
#[derive(Default)]
pub(crate) struct Decoder {
    line: Vec<u8>,
    data: Vec<u8>,
    after_return: bool,
}

impl Decoder {
    pub(crate) fn feed(&mut self, mut bytes: &[u8], mut on_data: impl FnMut(&[u8])) {
        while let Some(end) = memchr::memchr2(b'\n', b'\r', bytes) {
            let ends_crlf = self.after_return && end == 0 && bytes[end] == b'\n';
            self.after_return = bytes[end] == b'\r';
            if !ends_crlf {
                self.line.extend_from_slice(&bytes[..end]);
                self.end_line(&mut on_data);
            }
            bytes = &bytes[end + 1..];
        }
        self.after_return &= bytes.is_empty();
        self.line.extend_from_slice(bytes);
    }

    pub(crate) fn held(&self) -> usize {
        self.line.len() + self.data.len()
    }

    fn end_line(&mut self, on_data: &mut impl FnMut(&[u8])) {
        let line = &self.line[..];
        let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line);
        if let Some(data) = line.strip_prefix(b"data:") {
            self.data.extend_from_slice(data);
            self.data.push(b'\n');
        } else if line.is_empty() {
            let data = self.data.trim_ascii();
            if !data.is_empty() {
                on_data(data);
            }
            self.data.clear();
        }
        self.line.clear();
    }
}

/// Adds an event that has only data.
pub(crate) fn write_data(stream: &mut Vec<u8>, data: &impl Serialize) {
    stream.extend_from_slice(b"data: ");
    stream.extend(json::to_bytes(data, 128));
    stream.extend_from_slice(b"\n\n");
}

/// Adds an event that is named after its `type`.
pub(crate) fn write_event(stream: &mut Vec<u8>, event: &Value) {
    stream.extend_from_slice(format!("event: {}\n", json::as_text(&event["type"])).as_bytes());
    write_data(stream, event);
}

/// Cuts text into the pieces that a stream sends.
pub(crate) fn pieces(mut text: &str) -> impl Iterator<Item = &str> {
    const LETTERS: usize = 64;
    std::iter::from_fn(move || {
        let end = text.char_indices().nth(LETTERS);
        let (piece, rest) = text.split_at(end.map_or(text.len(), |(at, _)| at));
        text = rest;
        (!piece.is_empty()).then_some(piece)
    })
}
