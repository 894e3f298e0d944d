//! The part of a report's page that lists events and their answers.
//!
//! `collect` gathers each event's text as a `story`, `marker` marks its facts, `columns` gives its
//! scores, `losses` takes what broke from `explain`, `vanished` quotes lost lines, and `markup` has
//! the HTML. The list's data is one JSON element and each story is
//! another, which the script parses when the event is opened.

mod collect;
mod columns;
mod losses;
mod marker;
mod markup;
mod story;
mod vanished;

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use reenact_analysis::Summary;
use reenact_plan::Error;
use reenact_report::html::ExplorerSection;
use reenact_runfolder::{StoredEvent, StoredRun};
use serde::Serialize;

use self::columns::{Column, Readings};
use self::losses::{Losses, LostAnswers};
use self::story::{Excerpt, Story};
use crate::explain::explain;

const MAX_EVENTS: u64 = 50_000;
const MAX_MEGABYTES: usize = 250;
/// How much of a question the list shows and searches.
const OPENING_CHARS: usize = 300;
const INSTEAD: &str = "leave out `--with-text`, and read single events with `reenact show`";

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

impl Entry {
    fn of(stored: &StoredEvent, story: &Story) -> Option<Self> {
        let first = stored.rows.first()?;
        let breaching = story
            .trials
            .iter()
            .filter(|trial| !trial.breaches.is_empty());
        Some(Self {
            id: first.event.clone(),
            opening: Excerpt::cut(story.question.text.trim(), OPENING_CHARS).text,
            labels: first.labels.clone().into_iter().collect(),
            flagged: stored.event.is_flagged(),
            breaching: breaching.map(|trial| trial.arm.clone()).collect(),
        })
    }
}

#[derive(Serialize)]
struct Index<'a> {
    run: &'a str,
    arms: Vec<&'a str>,
    events: &'a [Entry],
    columns: Vec<Column<'a>>,
    losses: Vec<Losses<'a>>,
}

/// Builds the explorer for a run folder.
pub fn explorer(folder: &Path, summary: &Summary) -> Result<ExplorerSection, Error> {
    let run = StoredRun::open(folder)?;
    let sizes = run.plan.study.arms.iter().map(|arm| arm.events);
    if let Some(events) = sizes.max().filter(|&events| events > MAX_EVENTS) {
        return Err(Error::bad_input(format!(
            "the run has {events} events, and the explorer holds at most {MAX_EVENTS}; {INSTEAD}"
        )));
    }
    let (texts, mut readings) = (run.texts()?, Readings::new(&run.plan.study));
    let (mut entries, mut stories) = (Vec::new(), String::new());
    let explanation = explain(folder, summary)?;
    let lost = LostAnswers::of(&explanation);
    run.each_event(|stored| {
        let story = collect::story(&run, &texts, &lost, &stored)?;
        let Some(entry) = Entry::of(&stored, &story) else {
            return Ok(());
        };
        stories += &json_element("", &story)?;
        if stories.len() > MAX_MEGABYTES * 1_000_000 {
            let events = entries.len();
            return Err(Error::bad_input(format!(
                "the explorer holds at most {MAX_MEGABYTES} MB of text, which the run's first \
                 {events} events fill; {INSTEAD}"
            )));
        }
        entries.push(entry);
        readings.add_event(&stored.rows);
        Ok(())
    })?;
    let readings = readings.settled();
    let ids = entries.iter().map(|entry| entry.id.as_str());
    let places: HashMap<&str, usize> = ids.zip(0..).collect();
    let index = Index {
        run: &folder.to_string_lossy(),
        arms: summary.arms.iter().map(|arm| arm.name.as_str()).collect(),
        events: &entries,
        columns: readings.columns(summary),
        losses: Losses::all(&explanation, &places),
    };
    let index = json_element(r#" id="ex-index""#, &index)?;
    Ok(ExplorerSection {
        markup: markup::section(&index, &stories).into_string(),
        script: markup::SCRIPT,
    })
}

/// A script element that holds JSON and is never run. Every `<` is escaped, so that the data cannot
/// close it.
fn json_element(attributes: &str, data: &impl Serialize) -> Result<String, Error> {
    let json = serde_json::to_string(data)
        .map_err(|error| Error::bad_input(format!("cannot write the explorer's data: {error}")))?;
    let json = json.replace('<', "\\u003c");
    Ok(format!(
        "<script type=\"application/json\"{attributes}>{json}</script>\n"
    ))
}
