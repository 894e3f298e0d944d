//! Turns the logs that people have into events.
//!
//! | Step | Modules |
//! |---|---|
//! | Split a file into records | `source`, `stream` |
//! | Recognise and read each record | `formats`, with `mapping`, `chat` and `search` |
//! | Keep them on disk until all have been seen | `store`, `spool`, as a `node` or a `draft` |
//! | Join the calls of a turn | `join`, `chain`, `rivals` |
//! | Add flags and ids, and write | `feedback`, `conversations`, `write` |
//! | Account for every record | `report`, `describe` |

mod chain;
mod chat;
mod conversations;
mod describe;
mod draft;
mod error;
mod feedback;
mod formats;
mod join;
mod mapping;
mod node;
mod report;
mod rivals;
mod search;
mod source;
mod spool;
mod store;
mod stream;
mod value;
mod write;

use std::io::{Read, Write};
use std::path::{Path, PathBuf};

use reenact_wire::read_tools;
use xxhash_rust::xxh3::xxh3_64;

use crate::cell::{DateOrder, Decimal};
use crate::{MAX_EVENT_BYTES, input};
pub use error::ImportError;
pub use mapping::Rule;
pub use report::Report;
pub use write::is_imported;
use {feedback::Feedback, mapping::Mapping, report::Ledger, store::Store, write::Supplies};

/// What to import, and what to add to it.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The logs. `-` is standard input.
    pub files: Vec<PathBuf>,
    /// The events file, as the report names it.
    pub output: PathBuf,
    /// Where fields are, in a layout that is not recognised.
    pub rules: Vec<Rule>,
    /// A file with the system prompt, for events that have none.
    pub system: Option<PathBuf>,
    /// A JSON file of tool schemas, for events that lack them.
    pub tools: Option<PathBuf>,
    /// The model, for events that name none.
    pub model: Option<String>,
    /// Files of users' flags, by id.
    pub feedback: Vec<PathBuf>,
    /// Whether every answered turn becomes an event, and not only the last.
    pub each_turn: bool,
    /// The decimal mark, where a file does not show it.
    pub decimal: Option<Decimal>,
    /// The order of day and month, where a file does not show it.
    pub dates: Option<DateOrder>,
}

/// Reads the logs and writes their events to `lines`. Text waits in temporary files in `folder`.
pub fn import(
    options: &Options,
    folder: &Path,
    lines: &mut impl Write,
) -> Result<Report, ImportError> {
    let supplies = supplies(options)?;
    let mut ledger = Ledger::default();
    let mut feedback = Feedback::default();
    for path in &options.feedback {
        feedback.read_file(path, &mut ledger)?;
    }
    ledger.start_logs();
    let mut store = Store::new(folder, options.each_turn)?;
    let mut mapping = Mapping::new(options);
    for path in &options.files {
        source::read(
            path,
            &mut mapping,
            &mut ledger,
            |record, mapping, ledger| {
                let pieces = formats::read(record, mapping, ledger)?;
                (pieces.into_iter())
                    .try_for_each(|(place, piece)| store.add(place, piece, &mut feedback, ledger))
            },
        )?;
    }
    mapping.check_all_found()?;
    let drafts = store.join(&mut ledger)?;
    feedback.settle();
    write::events(drafts, &supplies, &mut feedback, &mut ledger, lines)?;
    feedback.account(&mut ledger);
    Ok(ledger.finish(&options.output))
}

fn supplies(options: &Options) -> Result<Supplies, ImportError> {
    let mut supplies = Supplies {
        model: options.model.clone(),
        each_turn: options.each_turn,
        ..Supplies::default()
    };
    if let Some(path) = &options.system {
        supplies.system = Some(read_text(path)?.replace("\r\n", "\n").trim_end().into());
    }
    if let Some(path) = &options.tools {
        let unusable = |problem: String| ImportError::Unusable(path.display().to_string(), problem);
        let list: serde_json::Value = serde_json::from_str(&read_text(path)?)
            .map_err(|error| unusable(format!("{error}; give a JSON array of tool schemas")))?;
        supplies.tools = read_tools(list.get("tools").unwrap_or(&list))
            .map_err(|error| unusable(error.to_string()))?;
    }
    Ok(supplies)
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

/// Stands for an id or a text, where only equality matters.
fn hash(text: &str) -> u64 {
    xxh3_64(text.as_bytes())
}
