//! Answers a replayed model's tool calls from the log.

mod arguments;
mod query;
mod words;

use std::collections::{HashMap, VecDeque};

use reenact_events::{Event, exchanges};
use reenact_wire::{Text, Tool, ToolCall, ToolResult};

use crate::Cuts;
use arguments::{Arguments, Key};

// These texts must hold no name or figure, because an answer could repeat it as a fact.
const MISS: &str = "error: no result is available for this call.";
const NOTHING_FOUND: &str = "no matching results were found.";

/// A call with no exact match is compared with at most this many recordings, nearest in order.
const MOST_COMPARED: usize = 200;

/// An event's recorded tool results. It remembers what it has served, so each trial needs its own.
#[derive(Clone, Debug)]
pub struct Tape {
    logs: Vec<ToolLog>,
    decoys: Vec<String>,
}

/// What was recorded for one tool that is still on offer.
#[derive(Clone, Debug)]
struct ToolLog {
    tool: Tool,
    exact_only: bool,
    turn: Vec<Recording>,
    history: Vec<Recording>,
    /// Built at the first call.
    index: Option<ByArguments>,
    calls: usize,
}

/// The positions of a tool's recordings, by their arguments.
#[derive(Clone, Debug, Default)]
struct ByArguments {
    turn: HashMap<Key, VecDeque<usize>>,
    /// Only the latest result is kept, because it is closest to the state during this turn.
    history: HashMap<Key, usize>,
}

#[derive(Clone, Debug)]
struct Recording {
    arguments: Text,
    /// The uncut result. Matching uses it, so that redacting or trimming never causes a miss.
    logged: Text,
    result: ToolResult,
    served: bool,
}

/// The result of a call, and where it came from.
#[derive(Clone, Debug, PartialEq)]
pub struct Answer {
    pub result: ToolResult,
    pub source: Source,
}

/// How a call was answered.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    /// By a recorded call with the same arguments.
    Exact,
    /// By a recorded call that asks for the same thing in other words.
    Approximate,
    /// By an error, since the log has no such call or the tool is not on offer.
    Miss,
    /// By a decoy, which finds nothing.
    Decoy,
}

impl Tape {
    pub(crate) fn new(
        event: &Event,
        tools: &[Tool],
        decoys: &[Tool],
        exact: &[String],
        cuts: Option<&Cuts>,
    ) -> Self {
        let history: Vec<_> = exchanges(event.history()).collect();
        let mut turn: Vec<_> = event.exchanges().collect();
        turn.extend(exchanges(event.ending()));
        let logs = tools.iter().map(|tool| ToolLog {
            tool: tool.clone(),
            exact_only: exact.contains(&tool.name),
            turn: recordings(&turn, tool, cuts),
            history: recordings(&history, tool, cuts),
            index: None,
            calls: 0,
        });
        Self {
            logs: logs.collect(),
            decoys: decoys.iter().map(|decoy| decoy.name.clone()).collect(),
        }
    }

    pub fn answer(&mut self, call: &ToolCall) -> Answer {
        let log = self.logs.iter_mut().find(|t| t.tool.name == call.name);
        let (mut result, source) = match log.and_then(|log| log.answer(&call.arguments)) {
            Some(found) => found,
            None if self.decoys.contains(&call.name) => {
                (fixed_result(NOTHING_FOUND, false), Source::Decoy)
            }
            None => (fixed_result(MISS, true), Source::Miss),
        };
        result.call_id.clone_from(&call.id);
        Answer { result, source }
    }

    /// The turn's recorded results, for the tools that are still on offer.
    pub fn available(&self) -> impl Iterator<Item = &Text> {
        let recordings = self.logs.iter().flat_map(|log| &log.turn);
        recordings.map(|recording| &recording.result.text)
    }
}

impl ToolLog {
    fn answer(&mut self, arguments: &str) -> Option<(ToolResult, Source)> {
        let asked = Arguments::new(arguments);
        let key = asked.key();
        self.calls += 1;
        let index = (self.index).get_or_insert_with(|| ByArguments::of(&self.turn, &self.history));
        if let Some(equal) = index.turn.get_mut(&key) {
            // Recordings with equal arguments are served in order, and then the last is repeated.
            while equal.len() > 1 && self.turn[equal[0]].served {
                equal.pop_front();
            }
            let recording = &mut self.turn[equal[0]];
            recording.served = true;
            return Some((recording.result.clone(), Source::Exact));
        }
        if let Some(&earlier) = index.history.get(&key) {
            return Some((self.history[earlier].result.clone(), Source::Exact));
        }
        if self.exact_only {
            return None;
        }
        let schema = self.tool.parameters.as_deref();
        let closeness =
            |r: &Recording| asked.closeness(&Arguments::new(&r.arguments), &r.logged, schema);
        let end = (self.calls + MOST_COMPARED / 2)
            .max(MOST_COMPARED)
            .min(self.turn.len());
        let near = &mut self.turn[end.saturating_sub(MOST_COMPARED)..end];
        serve(near, closeness).map(|result| (result, Source::Approximate))
    }
}

impl ByArguments {
    fn of(turn: &[Recording], history: &[Recording]) -> Self {
        let key = |recording: &Recording| Arguments::new(&recording.arguments).key();
        let mut index = Self {
            history: history.iter().map(key).zip(0..).collect(),
            ..Self::default()
        };
        for (at, key) in turn.iter().map(key).enumerate() {
            index.turn.entry(key).or_default().push_back(at);
        }
        index
    }
}

/// The best recording. Equally good ones are served in order, and then the last is repeated.
fn serve(
    recordings: &mut [Recording],
    score: impl Fn(&Recording) -> Option<f64>,
) -> Option<ToolResult> {
    let scored = recordings.iter_mut().filter_map(|r| Some((score(r)?, r)));
    let (_, best) = scored.reduce(|best, next| {
        let is_better = next.0 > best.0 || (next.0 == best.0 && best.1.served);
        if is_better { next } else { best }
    })?;
    best.served = true;
    Some(best.result.clone())
}

fn recordings(
    recorded: &[(&ToolCall, &ToolResult)],
    tool: &Tool,
    cuts: Option<&Cuts>,
) -> Vec<Recording> {
    (recorded.iter().filter(|(call, _)| call.name == tool.name))
        .map(|&(call, result)| Recording {
            arguments: call.arguments.clone(),
            logged: result.text.clone(),
            result: ToolResult {
                text: cuts.map_or_else(|| result.text.clone(), |cuts| cuts.of_result(&result.text)),
                ..result.clone()
            },
            served: false,
        })
        .collect()
}

fn fixed_result(text: &str, is_error: bool) -> ToolResult {
    ToolResult {
        call_id: String::new(),
        text: text.into(),
        media: Vec::new(),
        is_error,
    }
}
