//! The report of an import. It holds counts, places and reasons, and never logged text.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::path::Path;

use reenact_wire::{Block, Message, Role};
use serde::Serialize;
use serde_json::Value;

use super::error::ImportError;
use super::next;
use super::node::Call;
use super::options::Options;
use super::place::Place;
use super::suggest::Suggestion;
use crate::{Event, input};

const MOST_PLACES: usize = 1000;
const MOST_UNREAD: usize = 100;
const MOST_REASONS: usize = 100;

/// What became of every record, and what the events lack.
#[derive(Debug, Default, Serialize)]
pub struct Report {
    pub events: u64,
    pub(super) output: Option<String>,
    pub(super) records: Records,
    pub(super) formats: BTreeMap<&'static str, u64>,
    pub(super) calls: Calls,
    pub(super) models: BTreeMap<String, u64>,
    pub(super) corrected: u64,
    pub(super) with_tool_results: u64,
    pub(super) with_media: u64,
    pub(super) with_earlier_turns: u64,
    pub(super) kept: Kept,
    pub(super) lacking: Lacking,
    /// The keys of a team's own layout that no field was taken from, with their records.
    pub(super) unread: BTreeMap<String, u64>,
    pub(super) repaired: Vec<Note>,
    pub skipped: Vec<Note>,
    pub(super) scores: Vec<ScoreUse>,
    pub(super) unmatched_scores: u64,
    pub(super) feedback: Option<FlagFile>,
    pub(super) next: Option<String>,
}

/// `read` is the sum of the rest.
#[derive(Debug, Default, Serialize)]
pub(super) struct Records {
    pub read: u64,
    pub imported: u64,
    pub joined: u64,
    pub other: u64,
    pub scores: u64,
    pub skipped: u64,
}

/// The distinct model calls in the logs, whether or not they made an event.
#[derive(Debug, Default, Serialize)]
pub(super) struct Calls {
    pub count: u64,
    pub tool_calls: u64,
    pub input_tokens: Option<u64>,
    pub output_tokens: Option<u64>,
}

/// The events that have each of these.
#[derive(Debug, Default, Serialize)]
pub(super) struct Kept {
    pub system: u64,
    pub tools: u64,
    pub settings: u64,
    pub expected: u64,
    pub scores: u64,
}

#[derive(Debug, Default, Serialize)]
pub(super) struct Lacking {
    pub model: u64,
    pub system: u64,
    pub tool_schemas: u64,
    /// Events with neither tool results nor marked retrieved text.
    pub evidence: u64,
    pub usage: u64,
    /// Events whose logged input tokens are far above what they hold.
    pub input: u64,
    pub feedback: u64,
}

#[derive(Debug, Serialize)]
pub struct Note {
    pub reason: String,
    pub count: u64,
    pub places: Vec<String>,
}

#[derive(Debug, Serialize)]
pub(super) struct ScoreUse {
    pub name: String,
    pub count: u64,
    pub used: bool,
    pub outcome: &'static str,
}

/// The ids in the feedback files.
#[derive(Debug, Default, Serialize)]
pub(super) struct FlagFile {
    pub matched: u64,
    pub unmatched: u64,
    pub unmatched_places: Vec<String>,
}

/// Places by reason.
#[derive(Default)]
struct Notes(BTreeMap<String, (u64, Vec<Place>)>);

impl Notes {
    fn add(&mut self, place: Place, reason: &str) {
        let is_full = self.0.len() >= MOST_REASONS && !self.0.contains_key(reason);
        let reason = if is_full {
            "further reasons; mend the others to see them"
        } else {
            reason
        };
        let (count, places) = self.0.entry(reason.into()).or_default();
        *count += 1;
        places.push(place);
        if places.len() >= 2 * MOST_PLACES {
            keep_first(places);
        }
    }
}

fn keep_first(places: &mut Vec<Place>) {
    places.sort_unstable();
    places.truncate(MOST_PLACES);
}

/// Collects the report while an import runs.
#[derive(Default)]
pub(super) struct Reporter {
    pub report: Report,
    pub unmatched: Vec<Place>,
    files: Vec<String>,
    last: Place,
    first_log: u64,
    /// Rules to start from, if the import fails.
    suggestion: Suggestion,
    repaired: Notes,
    skipped: Notes,
}

impl Reporter {
    pub fn open(&mut self, path: &Path) {
        self.files.push(match input::is_standard_input(path) {
            true => "standard input".into(),
            false => path.display().to_string(),
        });
        (self.last.file, self.last.line) = (self.files.len() - 1, 0);
    }

    /// The place of the next record.
    pub fn place(&mut self, line: u64) -> Place {
        let last = &mut self.last;
        last.item = if last.line == line { last.item + 1 } else { 0 };
        (last.line, last.number) = (line, last.number + 1);
        *last
    }

    fn name(&self, place: Place) -> String {
        let (file, line) = (&self.files[place.file], place.line);
        match place.item {
            0 => format!("{file}:{line}"),
            item => format!("{file}:{line} record {}", item + 1),
        }
    }

    pub fn stop(&self, place: Place, problem: impl Display) -> ImportError {
        ImportError::Unusable(self.name(place), problem.to_string())
    }

    /// A skipped record as an error, for a file that must be read in full.
    pub fn first_skip(&self) -> ImportError {
        let notes = self.skipped.0.iter();
        let skips = notes.filter_map(|(reason, (_, places))| Some((*places.first()?, &**reason)));
        let (place, reason) = skips.min().unwrap_or_default();
        self.stop(place, reason)
    }

    pub fn skip(&mut self, place: Place, reason: &str) {
        self.report.records.skipped += 1;
        self.skipped.add(place, reason);
    }

    pub fn repair(&mut self, place: Place, reason: &str) {
        self.repaired.add(place, reason);
    }

    pub fn count_format(&mut self, name: &'static str) {
        *self.report.formats.entry(name).or_default() += 1;
    }

    /// Keeps the fullest suggestion that one of the first records gives.
    pub fn suggest_rules(&mut self, record: &Value) {
        if self.suggestion.known() < 2 && self.last.number - self.first_log < MOST_PLACES as u64 {
            let suggestion = Suggestion::of(record);
            if suggestion.known() > self.suggestion.known() {
                self.suggestion = suggestion;
            }
        }
    }

    pub fn count_unread(&mut self, name: &str) {
        let unread = &mut self.report.unread;
        if unread.len() < MOST_UNREAD || unread.contains_key(name) {
            *unread.entry(name.into()).or_default() += 1;
        }
    }

    pub fn count_call(&mut self, call: &Call) {
        let add = |total: &mut Option<u64>, count: Option<u64>| {
            *total = total
                .iter()
                .copied()
                .chain(count)
                .reduce(u64::saturating_add);
        };
        let calls = &mut self.report.calls;
        calls.count += 1;
        calls.tool_calls += call
            .hashes
            .after
            .count
            .saturating_sub(call.hashes.before.count);
        add(&mut calls.input_tokens, call.tokens.0);
        add(&mut calls.output_tokens, call.tokens.1);
    }

    /// Counts an event whose line has this length.
    pub fn count_event(&mut self, event: &Event, length: usize) {
        let report = &mut self.report;
        let has_results = event.exchanges().next().is_some();
        let has_context = event.question().text().contains("<context>");
        let is_bare =
            |tool: &reenact_wire::Tool| tool.parameters.is_none() && tool.description.is_none();
        let lacks_schemas = !event.undeclared_tools().is_empty() || event.tools.iter().any(is_bare);
        let counts = [
            (&mut report.events, true),
            (&mut report.corrected, event.is_flagged()),
            (&mut report.with_tool_results, has_results),
            (&mut report.with_media, has_media(event)),
            (&mut report.kept.system, has_system(event)),
            (&mut report.kept.tools, !event.tools.is_empty()),
            (&mut report.kept.settings, !event.params.is_empty()),
            (&mut report.kept.expected, event.expected.is_some()),
            (&mut report.kept.scores, !event.scores.is_empty()),
            (&mut report.lacking.input, lacks_input(event, length)),
            (&mut report.lacking.model, event.model.is_none()),
            (&mut report.lacking.system, !has_system(event)),
            (&mut report.lacking.tool_schemas, lacks_schemas),
            (&mut report.lacking.evidence, !has_results && !has_context),
            (&mut report.lacking.usage, event.usage.is_none()),
            (&mut report.lacking.feedback, event.corrected.is_none()),
        ];
        for (count, holds) in counts {
            *count += u64::from(holds);
        }
        if let Some(model) = &event.model
            && (report.models.len() < MOST_REASONS || report.models.contains_key(model))
        {
            *report.models.entry(model.clone()).or_default() += 1;
        }
    }

    fn names(&self, mut places: Vec<Place>) -> Vec<String> {
        keep_first(&mut places);
        places.into_iter().map(|place| self.name(place)).collect()
    }

    fn notes(&self, notes: Notes) -> Vec<Note> {
        let note = |(reason, (count, places))| Note {
            reason,
            count,
            places: self.names(places),
        };
        let mut notes: Vec<Note> = notes.0.into_iter().map(note).collect();
        notes.sort_by_key(|note| std::cmp::Reverse(note.count));
        notes
    }

    /// Counts the logs' records from here on, and not those of the feedback files before them.
    pub fn start_logs(&mut self) {
        self.first_log = self.last.number;
    }

    pub fn finish(mut self, options: &Options) -> Report {
        use std::mem::take;
        let mut report = take(&mut self.report);
        let (repaired, skipped) = (take(&mut self.repaired), take(&mut self.skipped));
        (report.repaired, report.skipped) = (self.notes(repaired), self.notes(skipped));
        if let Some(feedback) = &mut report.feedback {
            feedback.unmatched_places = self.names(self.unmatched.clone());
        }
        report.records.read = self.last.number - self.first_log;
        report.output = (report.events > 0).then(|| options.output.display().to_string());
        let asks_for_map = (report.skipped.iter()).any(|note| note.reason.contains("--map"));
        let (flagged, blank) = (report.corrected, report.lacking.feedback);
        let written = next::Written {
            models: report.models.len(),
            is_replayable: report.lacking.tool_schemas + report.with_media == 0,
            has_unrated: flagged > 0 && blank > 0 && flagged + blank < report.events,
        };
        report.next = match report.events {
            0 => asks_for_map.then(|| next::with_rules(options, &self.suggestion.rules())),
            _ => Some(next::after_events(options, &written)),
        };
        report
    }
}

/// Whether the model was sent much more than the event holds. Each call is allowed a token for
/// every two bytes, which is twice what English takes, and what an API adds of its own.
fn lacks_input(event: &Event, length: usize) -> bool {
    let is_call = |message: &&Message| message.role == Role::Assistant;
    // Another tool's count for a scored run covers all of its turns.
    let earlier = if event.scores.is_empty() {
        event.steps()
    } else {
        &event.turn.messages
    };
    let calls = 1 + earlier.iter().filter(is_call).count() as u64;
    let added = if event.tools.is_empty() { 100 } else { 600 };
    let allowed = length.saturating_sub(event.answer().len()) as u64 / 2 + added;
    let logged = event.usage.and_then(|usage| usage.input_tokens);
    logged.is_some_and(|logged| logged > calls * allowed) && !has_media(event)
}

pub(super) fn has_system(event: &Event) -> bool {
    (event.prompt().iter()).any(|message| matches!(message.role, Role::System | Role::Developer))
}

fn has_media(event: &Event) -> bool {
    let mut blocks = event
        .turn
        .messages
        .iter()
        .flat_map(|message| &message.content);
    blocks.any(|block| match block {
        Block::Media(_) => true,
        Block::ToolResult(result) => !result.media.is_empty(),
        _ => false,
    })
}
