//! Joins records that are logged in two halves: a batch's request and its result, or the start of
//! a LangSmith run and its end.

use std::collections::BTreeMap;
use std::io;
use std::path::Path;

use serde_json::Value;

use super::error::ImportError;
use super::formats::{batch, langsmith};
use super::place::Place;
use super::report::Reporter;
use super::source::{Origin, Record};
use super::temp_file::TempFile;
use super::value::hash;

const REUSED: &str = "this `custom_id` or `key` is used twice, so requests and results cannot be paired; \
    import each batch on its own";

pub(super) struct Halves {
    temp: TempFile,
    /// By the hash of their id.
    waiting: BTreeMap<u64, Waiting>,
}

struct Waiting {
    is_opening: bool,
    origin: Origin,
    address: u64,
}

impl Halves {
    pub fn new(folder: &Path) -> io::Result<Self> {
        Ok(Self {
            temp: TempFile::new(folder)?,
            waiting: BTreeMap::new(),
        })
    }

    /// Returns the record once it is whole.
    pub fn join(
        &mut self,
        mut record: Record,
        reporter: &mut Reporter,
    ) -> Result<Option<Record>, ImportError> {
        let of_batch = batch::half(&record.value);
        let is_batch = of_batch.is_some();
        let Some((id, is_opening)) = of_batch.or_else(|| langsmith::half(&record.value)) else {
            return Ok(Some(record));
        };
        let mut is_whole = false;
        if let Some(other) = self.waiting.remove(&hash(&id)) {
            is_whole = other.is_opening != is_opening;
            if is_batch && !is_whole {
                return Err(reporter.stop(record.place, REUSED));
            }
            let (_, other): (Place, Value) = self.temp.get(other.address)?;
            fill(&mut record.value, other);
            reporter.report.records.joined += 1;
        }
        if is_whole {
            return Ok(Some(record));
        }
        let address = self.temp.put(&(record.place, &record.value))?;
        self.waiting.insert(
            hash(&id),
            Waiting {
                is_opening,
                origin: record.origin,
                address,
            },
        );
        Ok(None)
    }

    /// The next record whose other half never came. A batch's is skipped, and a run is read as it is.
    pub fn take_unmatched(&mut self, reporter: &mut Reporter) -> io::Result<Option<Record>> {
        while let Some((
            _,
            Waiting {
                is_opening,
                origin,
                address,
            },
        )) = self.waiting.pop_first()
        {
            let (place, value) = self.temp.get(address)?;
            match (batch::half(&value), is_opening) {
                (None, _) => {
                    return Ok(Some(Record {
                        place,
                        value,
                        origin,
                    }));
                }
                (_, true) => reporter.skip(
                    place,
                    "the batch request has no result; give the batch's output file too",
                ),
                (_, false) => reporter.skip(
                    place,
                    "the batch result has no request; give the batch's input file too",
                ),
            }
        }
        Ok(None)
    }
}

/// Copies what a record lacks from its other half.
fn fill(record: &mut Value, other: Value) {
    match (record, other) {
        (Value::Object(fields), Value::Object(others)) => {
            for (key, value) in others {
                fill(fields.entry(key).or_insert(Value::Null), value);
            }
        }
        (lacking @ Value::Null, other) => *lacking = other,
        _ => {}
    }
}
