//! Splits JSON into records, whether it is lines, an array, or one document of any size.

use std::cell::Cell;
use std::fmt;
use std::io::{self, BufRead, Read};
use std::path::Path;

use serde::de::{self, DeserializeSeed, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::{Deserializer, Map, Value, json};

use super::error::ImportError;
use super::lenient::Lenient;
use crate::MAX_EVENT_BYTES;

/// A longer line is read as a document, piece by piece.
const LINE_BYTES: u64 = 1 << 23;
/// Lists of records, or of more such lists, in an export.
const LISTS: &[&str] = &[
    "batches",
    "instrumentationLibrarySpans",
    "logRecords",
    "observations",
    "resourceLogs",
    "resourceSpans",
    "resource_spans",
    "scopeLogs",
    "scopeSpans",
    "scope_spans",
    "spans",
];
/// Keys that mean a list of records only at the start of a document, because they are so common.
const PAGES: &[&str] = &[
    "data",
    "events",
    "items",
    "logEvents",
    "logs",
    "patch",
    "post",
    "records",
    "results",
    "rows",
    "runs",
    "scores",
    "traces",
];
/// Keys that may come before the list on a page.
const PAGING: &[&str] = &[
    "count",
    "cursor",
    "cursors",
    "errors",
    "has_more",
    "limit",
    "logGroup",
    "logStream",
    "messageType",
    "meta",
    "next_cursor",
    "next_page_token",
    "object",
    "offset",
    "owner",
    "page",
    "subscriptionFilters",
    "total",
];

pub(super) enum Item {
    Record(Value),
    /// Something that cannot be a record, and why.
    Broken(String),
}

pub(super) type Sink<'a> = dyn FnMut(u64, Item) -> Result<(), ImportError> + 'a;

/// Gives each record and its line to `sink`. Lists named in `kept` stay inside their record.
pub(super) fn read(
    reader: impl BufRead,
    path: &Path,
    kept: &[String],
    sink: &mut Sink<'_>,
) -> Result<(), ImportError> {
    let mut reader = Lenient::new(reader);
    let position = Position::default();
    let mut walk = Walk {
        position: &position,
        kept,
        sink,
        stopped: None,
    };
    let unreadable = |error| ImportError::Unreadable(path.into(), error);
    let mut line = Vec::new();
    loop {
        line.clear();
        let mut head = reader.by_ref().take(LINE_BYTES);
        if head.read_until(b'\n', &mut line).map_err(unreadable)? == 0 {
            return Ok(());
        }
        position.line.set(position.line.get() + 1);
        // Concatenated files may have a byte-order mark on any line.
        let text = line.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(&line);
        let is_whole = (line.len() as u64) < LINE_BYTES || line.ends_with(b"\n");
        if is_whole && text.trim_ascii().is_empty() {
            continue;
        }
        let outcome = match serde_json::from_slice::<IgnoredAny>(text) {
            Ok(_) => walk.top().deserialize(&mut Deserializer::from_slice(text)),
            Err(error) if error.is_eof() && (!is_whole || opens_document(text)) => {
                walk.document(text.chain(&mut reader), path)?;
                // What is left of the document's last line is not a new line.
                position.line.set(position.line.get() - 1);
                continue;
            }
            Err(error) => {
                if !is_whole {
                    return Err(broken_document(path, &position, &error));
                }
                Err(error)
            }
        };
        walk.stopped.take().map_or(Ok(()), Err)?;
        if let Err(error) = outcome {
            let reason = format!("the line is not valid JSON ({})", cause(&error));
            (walk.sink)(position.line.get(), Item::Broken(reason))?;
        }
    }
}

/// Tells the first line of pretty-printed JSON from a line that was cut short.
fn opens_document(line: &[u8]) -> bool {
    let line = line.trim_ascii();
    let opens_list = |key: &&str| {
        let quoted = format!("\"{key}\"");
        (line.get(1..)).is_some_and(|rest| rest.trim_ascii().starts_with(quoted.as_bytes()))
    };
    line == b"{"
        || line.starts_with(b"[")
        || (line.ends_with(b"[") && LISTS.iter().chain(PAGES).any(opens_list))
}

/// The parser's own words, which hold none of the input.
fn cause(error: &serde_json::Error) -> String {
    if error.is_eof() {
        return "it is cut short".into();
    }
    let message = error.to_string();
    match message.split(" at line ").next().unwrap_or_default() {
        "invalid unicode code point" => "it is not UTF-8".into(),
        cause => cause.into(),
    }
}

pub(super) fn broken_document(
    path: &Path,
    position: &Position,
    error: &serde_json::Error,
) -> ImportError {
    ImportError::Unusable(
        format!("{}:{}", path.display(), position.line.get()),
        format!(
            "the JSON cannot be read past this line ({}); mend it, or export it again",
            cause(error)
        ),
    )
}

#[derive(Default)]
pub(super) struct Position {
    pub line: Cell<u64>,
    pub record_bytes: Cell<u64>,
}

/// Counts lines, and bounds the size of a record. The parser asks for one byte at a time.
pub(super) struct Counted<'a, R>(pub R, pub &'a Position);

impl<R: BufRead> Read for Counted<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let Position { line, record_bytes } = self.1;
        let (Some(&byte), Some(slot)) = (self.0.fill_buf()?.first(), buffer.first_mut()) else {
            return Ok(0);
        };
        *slot = byte;
        self.0.consume(1);
        line.set(line.get() + u64::from(byte == b'\n'));
        if record_bytes.replace(record_bytes.get() + 1) > MAX_EVENT_BYTES {
            return Err(io::Error::other("a record is over the limit of 64 MiB"));
        }
        Ok(1)
    }
}

struct Walk<'a, 's> {
    position: &'a Position,
    kept: &'a [String],
    sink: &'a mut Sink<'s>,
    /// The sink's error, which the parser cannot carry.
    stopped: Option<ImportError>,
}

impl<'a, 's> Walk<'a, 's> {
    fn top(&mut self) -> Step<'_, 'a, 's> {
        Step {
            walk: self,
            conversation: None,
        }
    }

    fn document(&mut self, reader: impl BufRead, path: &Path) -> Result<(), ImportError> {
        let mut parser = Deserializer::from_reader(Counted(reader, self.position));
        let outcome = self.top().deserialize(&mut parser);
        self.stopped.take().map_or(Ok(()), Err)?;
        outcome
            .map(drop)
            .map_err(|error| broken_document(path, self.position, &error))
    }

    fn emit<E: de::Error>(&mut self, line: u64, record: Value) -> Result<Option<Value>, E> {
        self.position.record_bytes.set(0);
        (self.sink)(line, Item::Record(record))
            .map(|()| None)
            .map_err(|error| {
                self.stopped = Some(error);
                E::custom("stopped")
            })
    }
}

/// Reads one value: a record, or something that holds records. A plain value is handed back.
struct Step<'w, 'a, 's> {
    walk: &'w mut Walk<'a, 's>,
    /// Set inside a list, to collect any bare messages in it.
    conversation: Option<&'w mut Vec<Value>>,
}

impl<'de> DeserializeSeed<'de> for Step<'_, '_, '_> {
    type Value = Option<Value>;

    fn deserialize<D: de::Deserializer<'de>>(self, parser: D) -> Result<Self::Value, D::Error> {
        parser.deserialize_any(self)
    }
}

impl Step<'_, '_, '_> {
    /// A bare value is reported as a record, unless it is in a list, such as a list of ids.
    fn scalar<E: de::Error>(self, value: impl Into<Value>) -> Result<Option<Value>, E> {
        match self.conversation {
            Some(_) => Ok(Some(value.into())),
            None => self.walk.emit(self.walk.position.line.get(), Value::Null),
        }
    }

    fn holds_records(&self, key: &str, earlier: &Map<String, Value>) -> bool {
        let heads_document = || earlier.keys().all(|key| PAGING.contains(&&**key));
        let is_page = self.conversation.is_none() && PAGES.contains(&key) && heads_document();
        (is_page || (LISTS.contains(&key) && !earlier.contains_key("messages")))
            && !self.walk.kept.iter().any(|kept| kept == key)
    }
}

impl<'de> Visitor<'de> for Step<'_, '_, '_> {
    type Value = Option<Value>;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("JSON")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Self::Value, A::Error> {
        let (line, mut messages) = (self.walk.position.line.get(), Vec::new());
        loop {
            let step = Step {
                walk: self.walk,
                conversation: Some(&mut messages),
            };
            if list.next_element_seed(step)?.is_none() {
                break;
            }
        }
        if messages.is_empty() {
            return Ok(None);
        }
        self.walk.emit(line, json!({"messages": messages}))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut object: A) -> Result<Self::Value, A::Error> {
        let line = self.walk.position.line.get();
        let (mut fields, mut is_wrapper) = (Map::new(), false);
        while let Some(key) = object.next_key::<String>()? {
            if self.holds_records(&key, &fields) {
                let step = Step {
                    walk: self.walk,
                    conversation: Some(&mut Vec::new()),
                };
                match object.next_value_seed(step)? {
                    Some(plain) if !plain.is_null() => drop(fields.insert(key, plain)),
                    plain => is_wrapper |= plain.is_none(),
                }
            } else {
                fields.insert(key, object.next_value()?);
            }
        }
        let has = |keys: &[&str]| keys.iter().any(|key| fields.contains_key(*key));
        if is_wrapper && !has(&["trace", "info", "id", "messages", "request"]) {
            self.walk.position.record_bytes.set(0);
            return Ok(None);
        }
        match self.conversation {
            Some(messages) if has(&["role"]) && has(&["content", "parts", "tool_calls"]) => {
                messages.push(fields.into());
                Ok(None)
            }
            _ => self.walk.emit(line, fields.into()),
        }
    }

    fn visit_unit<E: de::Error>(self) -> Result<Option<Value>, E> {
        self.scalar(Value::Null)
    }

    fn visit_bool<E: de::Error>(self, value: bool) -> Result<Option<Value>, E> {
        self.scalar(value)
    }

    fn visit_i64<E: de::Error>(self, value: i64) -> Result<Option<Value>, E> {
        self.scalar(value)
    }

    fn visit_u64<E: de::Error>(self, value: u64) -> Result<Option<Value>, E> {
        self.scalar(value)
    }

    fn visit_f64<E: de::Error>(self, value: f64) -> Result<Option<Value>, E> {
        self.scalar(value)
    }

    fn visit_str<E: de::Error>(self, value: &str) -> Result<Option<Value>, E> {
        self.scalar(value)
    }
}
