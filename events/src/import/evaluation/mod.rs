//! The results of other evaluation tools. Each result is rewritten as an event, with its scores.

mod archive;
mod ending;
mod inspect;
mod promptfoo;
mod tau;

use std::fs::File;
use std::path::Path;

use serde_json::Value;

use super::error::ImportError;
use super::list::{self, Layout};
use super::outline::outline;
use super::stream::{self, Item, Sink};
use crate::input::{self, rewound};

/// A kind of file that holds results.
#[derive(Clone, Copy)]
pub(super) enum Results {
    InspectArchive,
    Inspect,
    Promptfoo,
    PromptfooLines,
    Tau,
}

/// Whether a file is an Inspect log or promptfoo's results. Only its start is read.
pub fn is_evaluation_result(path: &Path) -> bool {
    // Looking into a pipe would use up its start.
    if input::is_standard_input(path) || !path.is_file() {
        return false;
    }
    let start = input::open(path).and_then(|mut reader| input::start(&mut reader));
    match start.ok().and_then(|start| Results::of(&start)) {
        Some(Results::InspectArchive) => File::open(path).is_ok_and(|file| archive::is_log(&file)),
        // Two of its runs have different conversations, so their last turns are no pair.
        Some(Results::Tau) => false,
        other => other.is_some(),
    }
}

impl Results {
    /// Recognises a file by its first bytes.
    pub fn of(start: &[u8]) -> Option<Self> {
        if start.starts_with(b"PK\x03\x04") {
            return Some(Self::InspectArchive);
        }
        let keys = outline(start);
        let has = |wanted: &[&str]| wanted.iter().all(|key| keys.contains(*key));
        if has(&["eval.task", "eval.created"]) || has(&["eval.task", "eval.model"]) {
            Some(Self::Inspect)
        } else if has(&["info.agent_info", "info.environment_info"]) {
            Some(Self::Tau)
        } else if has(&["evalId", "results"])
            || has(&["results.version", "results.prompts"])
            || has(&["results.version", "results.results"])
            || has(&["config.providers", "config.prompts", "results"])
        {
            Some(Self::Promptfoo)
        } else {
            has(&["promptIdx", "testIdx", "provider"]).then_some(Self::PromptfooLines)
        }
    }

    pub fn tool(self) -> &'static str {
        match self {
            Self::InspectArchive | Self::Inspect => "Inspect",
            Self::Promptfoo | Self::PromptfooLines => "promptfoo",
            Self::Tau => "tau2",
        }
    }

    /// A header may follow the results that it describes, so a JSON file is read twice.
    pub fn read(self, file: &File, path: &Path, sink: &mut Sink<'_>) -> Result<(), ImportError> {
        let item = |event: Result<Value, String>| event.map_or_else(Item::Broken, Item::Record);
        match self {
            Self::InspectArchive => archive::read(file, path, |number, header, sample| {
                sink(
                    number,
                    item(sample.and_then(|sample| inspect::event(header, sample))),
                )
            }),
            Self::Inspect | Self::Tau => {
                let (layout, event): (_, fn(&Value, Value) -> _) = match self {
                    Self::Tau => (tau::LAYOUT, tau::event),
                    _ => (inspect::LAYOUT, inspect::event),
                };
                let header = list::read(rewound(file)?, path, layout, &mut |_, _| Ok(()))?;
                list::read(rewound(file)?, path, layout, &mut |line, record| {
                    sink(line, item(event(&header, record)))
                })
                .map(drop)
            }
            Self::Promptfoo | Self::PromptfooLines => {
                let mut table = promptfoo::Table::default();
                let header = self.rows(file, path, &mut |_, row| {
                    if let Item::Record(row) = row {
                        table.learn(&row);
                    }
                    Ok(())
                })?;
                self.rows(file, path, &mut |line, row| match row {
                    Item::Record(row) => sink(line, item(table.event(&header["config"], &row))),
                    broken => sink(line, broken),
                })
                .map(drop)
            }
        }
    }

    fn rows(self, file: &File, path: &Path, sink: &mut Sink<'_>) -> Result<Value, ImportError> {
        const LAYOUT: Layout = Layout {
            list: &["results", "results"],
            header: &["config"],
        };
        match self {
            Self::PromptfooLines => {
                stream::read(rewound(file)?, path, &[], sink).map(|()| Value::Null)
            }
            _ => list::read(rewound(file)?, path, LAYOUT, &mut |line, row| {
                sink(line, Item::Record(row))
            }),
        }
    }
}
