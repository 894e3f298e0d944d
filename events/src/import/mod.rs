//! Converts existing logs into events.
//!
//! | Step | Modules |
//! |---|---|
//! | Split a file into records | `source`, with `stream`, `list`, `parquet` and `evaluation` |
//! | Join the halves of a record, and split one that holds several | `halves`, `rules` |
//! | Recognise each record, and find its fields | `formats`, with `mapping` and `search` |
//! | Read its prompt and its reply | `shapes` |
//! | Keep them on disk until all have been read | `store`, `temp_file`, `node`, `draft` |
//! | Join the calls of a turn | `join`, `chain`, `main_turn` |
//! | Add feedback and ids, and write | `score`, `feedback`, `conversations`, `write` |
//! | Report what became of every record | `report`, `describe`, `paths`, `suggest`, `next` |

mod chain;
mod conversations;
mod describe;
mod draft;
mod error;
mod evaluation;
mod feedback;
mod fields;
mod formats;
mod halves;
mod join;
mod lenient;
mod list;
mod main_turn;
mod mapping;
mod next;
mod node;
mod options;
mod outline;
mod parquet;
mod paths;
mod place;
mod python;
mod report;
mod rules;
mod score;
mod search;
mod shapes;
mod source;
mod store;
mod stream;
mod suggest;
mod temp_file;
mod value;
mod write;

use std::io::{Read, Write};
use std::path::Path;

use reenact_wire::read_tools;

use crate::{MAX_EVENT_BYTES, input};
use feedback::Feedback;
use halves::Halves;
use mapping::Mapping;
use report::Reporter;
use rules::Rules;
use source::Record;
use store::Store;
use write::Defaults;

pub use error::ImportError;
pub use evaluation::is_evaluation_result;
pub use options::Options;
pub use report::Report;
pub use rules::Rule;
pub use write::is_imported;

/// Reads the logs and writes their events to `lines`. Temporary files go in `folder`.
pub fn import(
    options: &Options,
    folder: &Path,
    lines: &mut impl Write,
) -> Result<Report, ImportError> {
    let defaults = defaults(options)?;
    let mut reporter = Reporter::default();
    let mut feedback = Feedback::default();
    for path in &options.feedback {
        feedback.read_file(path, &mut reporter)?;
    }
    reporter.start_logs();
    let mut reading = Reading {
        store: Store::new(folder, options.each_turn)?,
        rules: Rules::new(&options.rules),
        feedback: &mut feedback,
    };
    let mut halves = Halves::new(folder)?;
    let mut mapping = Mapping::new(&options.rules, options.decimal, options.dates);
    for path in &options.files {
        source::read(
            path,
            &mut mapping,
            &mut reporter,
            |record, mapping, reporter| match halves.join(record, reporter)? {
                Some(record) => reading.add(record, mapping, reporter),
                None => Ok(()),
            },
        )?;
    }
    while let Some(record) = halves.take_unmatched(&mut reporter)? {
        reading.add(record, &mut mapping, &mut reporter)?;
    }
    reading.rules.check_all_found()?;
    let drafts = reading.store.join(&mut reporter)?;
    feedback.interpret_scores();
    write::events(drafts, &defaults, &mut feedback, &mut reporter, lines)?;
    feedback.add_to_report(&mut reporter);
    Ok(reporter.finish(options))
}

/// Where records go as they are read.
struct Reading<'a> {
    store: Store,
    rules: Rules,
    feedback: &'a mut Feedback,
}

impl Reading<'_> {
    fn add(
        &mut self,
        record: Record,
        mapping: &mut Mapping,
        reporter: &mut Reporter,
    ) -> Result<(), ImportError> {
        let Record {
            place,
            value,
            origin,
        } = record;
        // Each record that is found inside this one is counted on its own.
        let mut first = Some(place);
        for value in formats::unpack(value, mapping) {
            self.rules.apply(value, &mut |value, mapped| {
                let place = first.take().unwrap_or_else(|| reporter.place(place.line));
                for parsed in formats::read(
                    Record {
                        place,
                        value,
                        origin,
                    },
                    mapped,
                    mapping,
                    reporter,
                )? {
                    self.store.add(place, parsed, self.feedback, reporter)?;
                }
                Ok(())
            })?;
        }
        Ok(())
    }
}

fn defaults(options: &Options) -> Result<Defaults, ImportError> {
    let mut defaults = Defaults {
        model: options.model.clone(),
        each_turn: options.each_turn,
        ..Defaults::default()
    };
    if let Some(path) = &options.system {
        defaults.system = Some(read_text(path)?.replace("\r\n", "\n").trim_end().into());
    }
    if let Some(path) = &options.tools {
        let unusable = |problem: String| ImportError::Unusable(path.display().to_string(), problem);
        let list: serde_json::Value = serde_json::from_str(&read_text(path)?)
            .map_err(|error| unusable(format!("{error}; give a JSON array of tool schemas")))?;
        defaults.tools = read_tools(list.get("tools").unwrap_or(&list))
            .map_err(|error| unusable(error.to_string()))?;
    }
    Ok(defaults)
}

fn read_text(path: &Path) -> Result<String, ImportError> {
    let mut text = String::new();
    input::open(path)
        .and_then(|file| file.take(MAX_EVENT_BYTES).read_to_string(&mut text))
        .map_err(|error| ImportError::Unreadable(path.into(), error))?;
    if text.trim().is_empty() || text.len() as u64 == MAX_EVENT_BYTES {
        let problem = "the file is empty, or over the limit of 64 MiB".into();
        return Err(ImportError::Unusable(path.display().to_string(), problem));
    }
    Ok(text)
}
