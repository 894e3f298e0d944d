//! Reads a JSON document whose records are in one list, and whose other fields describe them.

use std::fmt;
use std::io::BufRead;
use std::path::Path;

use serde::de::{self, DeserializeSeed, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::{Deserializer, Map, Value};

use super::error::ImportError;
use super::lenient::Lenient;
use super::stream::{Counted, Position, broken_document};

/// Where a document keeps its records, and which of its top fields describe them.
#[derive(Clone, Copy)]
pub(super) struct Layout {
    pub list: &'static [&'static str],
    pub header: &'static [&'static str],
}

type Sink<'a> = dyn FnMut(u64, Value) -> Result<(), ImportError> + 'a;

/// Gives each record and its line to `sink`, and returns the header.
pub(super) fn read(
    reader: impl BufRead,
    path: &Path,
    layout: Layout,
    sink: &mut Sink<'_>,
) -> Result<Value, ImportError> {
    let position = Position::default();
    position.line.set(1);
    let mut walk = Walk {
        position: &position,
        sink,
        header: Map::new(),
        stopped: None,
    };
    let mut parser = Deserializer::from_reader(Counted(Lenient::new(reader), &position));
    let outcome = (Step(&mut walk, layout).deserialize(&mut parser)).and_then(|()| parser.end());
    walk.stopped.map_or(Ok(()), Err)?;
    outcome.map_err(|error| broken_document(path, &position, &error))?;
    Ok(walk.header.into())
}

struct Walk<'a, 's> {
    position: &'a Position,
    sink: &'a mut Sink<'s>,
    header: Map<String, Value>,
    /// The sink's error, which the parser cannot carry.
    stopped: Option<ImportError>,
}

/// Reads one value on the way to the list.
struct Step<'w, 'a, 's>(&'w mut Walk<'a, 's>, Layout);

impl<'de> DeserializeSeed<'de> for Step<'_, '_, '_> {
    type Value = ();

    fn deserialize<D: de::Deserializer<'de>>(self, parser: D) -> Result<(), D::Error> {
        parser.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Step<'_, '_, '_> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a list of results")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<(), A::Error> {
        let Self(walk, _) = self;
        while let Some((line, record)) = list.next_element_seed(Located(walk.position))? {
            walk.position.record_bytes.set(0);
            (walk.sink)(line, record).map_err(|error| {
                walk.stopped = Some(error);
                de::Error::custom("stopped")
            })?;
        }
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut object: A) -> Result<(), A::Error> {
        let Self(walk, layout) = self;
        while let Some(key) = object.next_key::<String>()? {
            walk.position.record_bytes.set(0);
            match layout.list {
                [next, list @ ..] if *next == key => {
                    object.next_value_seed(Step(walk, Layout { list, header: &[] }))?;
                }
                _ if layout.header.contains(&&*key) => {
                    walk.header.insert(key, object.next_value()?);
                }
                _ => drop(object.next_value::<IgnoredAny>()?),
            }
        }
        Ok(())
    }

    fn visit_unit<E: de::Error>(self) -> Result<(), E> {
        Ok(())
    }

    /// The parser's own message would quote the text.
    fn visit_str<E: de::Error>(self, _: &str) -> Result<(), E> {
        Err(E::custom("text stands where the results should be"))
    }
}

/// Reads a value, with the line that it starts on.
struct Located<'a>(&'a Position);

impl<'de> DeserializeSeed<'de> for Located<'_> {
    type Value = (u64, Value);

    fn deserialize<D: de::Deserializer<'de>>(self, parser: D) -> Result<Self::Value, D::Error> {
        Ok((self.0.line.get(), de::Deserialize::deserialize(parser)?))
    }
}
