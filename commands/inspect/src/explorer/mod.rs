//! The part of a page that holds events and their answers.
//!
//! An [`Explorer`] takes each event's rows and its [`Story`], and writes one section. The list's
//! data is one JSON element, and each story another, which the script parses when it is opened.

mod collect;
mod columns;
mod markup;
mod story;

pub use collect::explorer;

use std::collections::BTreeSet;

use reenact_analysis::Summary;
use reenact_records::{Study, TrialRow};
use serde::Serialize;

use self::columns::{Column, Readings};
use self::story::{Excerpt, Story};

/// The section's script, for the hash in a page's content security policy.
pub const SCRIPT: &str = concat!(
    "\"use strict\";\n{\n",
    include_str!("script/text.js"),
    include_str!("script/query.js"),
    include_str!("script/list.js"),
    include_str!("script/story.js"),
    include_str!("script/main.js"),
    "}\n",
);

const MAX_EVENTS: u64 = 50_000;
const MAX_MEGABYTES: usize = 250;
/// How much of a question the list shows and searches.
const OPENING_CHARS: usize = 300;
const INSTEAD: &str = "leave out `--with-text`, and read single events with `reenact show`";

/// Why there is no explorer.
#[derive(Debug, thiserror::Error)]
pub enum Refusal {
    /// The run has this many events.
    #[error("the run has {0} events, and the explorer holds at most {MAX_EVENTS}; {INSTEAD}")]
    TooManyEvents(u64),
    /// This many events fitted.
    #[error(
        "the explorer holds at most {MAX_MEGABYTES} MB of text, which the run's first {0} events \
         fill; {INSTEAD}"
    )]
    TooMuchText(usize),
    /// The data could not be written.
    #[error("cannot write the explorer's data: {0}")]
    Unwritable(#[from] serde_json::Error),
}

/// A section, being written.
pub struct Explorer {
    readings: Readings,
    entries: Vec<Entry>,
    stories: String,
}

/// What the list knows of an event.
#[derive(Serialize)]
struct Entry {
    id: String,
    opening: String,
    labels: Vec<(String, String)>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    flagged: bool,
    /// The arms in which it broke a rule.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    breaching: BTreeSet<String>,
}

#[derive(Serialize)]
struct Index<'a> {
    run: &'a str,
    arms: Vec<&'a str>,
    events: &'a [Entry],
    columns: Vec<Column<'a>>,
}

impl Explorer {
    /// An explorer with no events yet.
    pub fn new(study: &Study) -> Result<Self, Refusal> {
        match study.arms.iter().map(|arm| arm.events).max() {
            Some(events) if events > MAX_EVENTS => Err(Refusal::TooManyEvents(events)),
            _ => Ok(Self {
                readings: Readings::new(study),
                entries: Vec::new(),
                stories: String::new(),
            }),
        }
    }

    /// Adds all the rows of one event, with its text and whether its user flagged it.
    pub fn add(&mut self, rows: &[TrialRow], story: &Story, flagged: bool) -> Result<(), Refusal> {
        let Some(first) = rows.first() else {
            return Ok(());
        };
        self.stories.push_str(&inert("", story)?);
        if self.stories.len() > MAX_MEGABYTES * 1_000_000 {
            return Err(Refusal::TooMuchText(self.entries.len()));
        }
        let breaching = story.trials.iter().filter(|it| !it.breaches.is_empty());
        self.entries.push(Entry {
            id: first.event.clone(),
            opening: Excerpt::cut(story.question.text.trim(), OPENING_CHARS).text,
            labels: first.labels.clone().into_iter().collect(),
            flagged,
            breaching: breaching.map(|trial| trial.arm.clone()).collect(),
        });
        self.readings.add_event(rows);
        Ok(())
    }

    /// The section's markup. `run` is the folder, as `reenact show` should be given it.
    pub fn section(self, summary: &Summary, run: &str) -> Result<String, Refusal> {
        let readings = self.readings.close();
        let index = Index {
            run,
            arms: summary.arms.iter().map(|arm| arm.name.as_str()).collect(),
            events: &self.entries,
            columns: readings.columns(summary),
        };
        let index = inert(r#" id="ex-index""#, &index)?;
        Ok(markup::section(&index, &self.stories).into_string())
    }
}

/// An element that holds JSON and is never run. With no `<`, nothing in it can end it.
fn inert(attributes: &str, data: &impl Serialize) -> serde_json::Result<String> {
    let json = serde_json::to_string(data)?.replace('<', "\\u003c");
    Ok(format!(
        "<script type=\"application/json\"{attributes}>{json}</script>\n"
    ))
}
