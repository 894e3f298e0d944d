//! What the user asked of an import.

use std::path::PathBuf;

use super::rules::Rule;
use crate::cell::{DateOrder, Decimal};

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
