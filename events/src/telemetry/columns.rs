//! What each column of telemetry means, and how its cells fill a record.

use serde_json::Value;

use super::record::{Options, Record};
use crate::cell::text::CellError;
use crate::cell::{self, Numbers, Times};
use crate::table::key;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Id,
    Model,
    Conversation,
    Time,
    Flag,
    InputTokens,
    OutputTokens,
    Milliseconds,
    Seconds,
    ToolCalls,
    Tools,
    ToolsOffered,
    QuestionChars,
}

/// Each role's names, the likeliest first.
const NAMES: [(Role, &str); 13] = [
    (Role::Id, "id event_id request_id trace_id"),
    (Role::Model, "model model_name model_id"),
    (
        Role::Conversation,
        "conversation conversation_id session_id thread_id",
    ),
    (
        Role::Time,
        "time timestamp created_at start_time datetime date ts day time_utc timestamp_utc",
    ),
    (
        Role::Flag,
        "corrected flagged is_corrected was_corrected user_corrected is_flagged flag thumbs_down",
    ),
    (Role::InputTokens, "input_tokens prompt_tokens tokens_in"),
    (
        Role::OutputTokens,
        "output_tokens completion_tokens tokens_out",
    ),
    (
        Role::Milliseconds,
        "latency_ms duration_ms response_time_ms latency",
    ),
    (
        Role::Seconds,
        "latency_s latency_sec latency_seconds duration_s duration_seconds",
    ),
    (
        Role::ToolCalls,
        "tool_calls tool_count tool_call_count n_tool_calls num_tool_calls n_tools num_tools",
    ),
    (Role::Tools, "tools tools_used tools_called tool_names tool"),
    (Role::ToolsOffered, "tools_offered"),
    (Role::QuestionChars, "question_chars question_length"),
];

/// The names of the columns with this role.
pub fn names(role: Role, options: &Options) -> Vec<&str> {
    match &options.flag {
        Some(name) if role == Role::Flag => vec![name],
        _ => NAMES[role as usize].1.split(' ').collect(),
    }
}

pub fn all_names(options: &Options) -> Vec<&str> {
    let roles = NAMES.iter();
    roles.flat_map(|(role, _)| names(*role, options)).collect()
}

/// A value as it was written. JSON's own numbers are never ambiguous.
#[derive(Clone, Copy)]
pub enum Cell<'a> {
    Text(&'a str),
    Number(f64, &'a str),
}

struct Column {
    heading: String,
    /// The name that it has as a label.
    label: String,
    role: Option<Role>,
    numbers: Numbers,
    times: Times,
    lists_names: bool,
    has_values: bool,
}

/// A file's columns, and what has been learnt of them.
#[derive(Default)]
pub struct Columns(Vec<Column>);

impl Columns {
    pub fn add(&mut self, heading: &str, options: &Options) {
        let words = heading.split(|c: char| c.is_whitespace() || c == '-');
        let words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
        let label = words.join("_").to_lowercase();
        self.0.push(Column {
            heading: heading.to_owned(),
            label: label.strip_prefix("labels.").unwrap_or(&label).to_owned(),
            role: None,
            numbers: Numbers::new(options.decimal),
            times: Times::new(options.dates),
            lists_names: false,
            has_values: false,
        });
    }

    /// Gives each role to the column with its likeliest name. The others are labels.
    pub fn assign_roles(&mut self, options: &Options) -> Result<(), String> {
        let bare = |heading: &str| key(heading.strip_prefix("usage.").unwrap_or(heading));
        let keys: Vec<String> = self.0.iter().map(|column| bare(&column.heading)).collect();
        for (role, _) in NAMES {
            let mut wanted = names(role, options).into_iter().map(key);
            let Some(name) = wanted.find(|name| keys.contains(name)) else {
                continue;
            };
            let found = self
                .0
                .iter_mut()
                .zip(&keys)
                .filter(|(_, key)| **key == name);
            for (earlier, (column, _)) in found.enumerate() {
                if earlier > 0 {
                    let name = &column.heading;
                    return Err(format!(
                        "two columns are named `{name}`; rename or remove one"
                    ));
                }
                column.role = Some(role);
                if !matches!(role, Role::Milliseconds | Role::Seconds) {
                    column.numbers = Numbers::counts(options.decimal);
                }
            }
        }
        Ok(())
    }

    pub fn has(&self, role: Role) -> bool {
        self.0.iter().any(|column| column.role == Some(role))
    }

    pub fn heading(&self, column: usize) -> &str {
        &self.0[column].heading
    }

    pub fn learn(&mut self, column: usize, cell: Cell) {
        let column = &mut self.0[column];
        let Cell::Text(text) = cell else { return };
        match column.role {
            Some(Role::Time) => column.times.learn(text),
            Some(Role::Tools | Role::ToolCalls) if is_list(text) => column.lists_names = true,
            None | Some(Role::Id | Role::Model | Role::Conversation | Role::Flag) => {}
            Some(_) => column.numbers.learn(text),
        }
    }

    /// Gives a column whose decimal mark is ambiguous the mark of the other columns.
    pub fn finish_learning(&mut self) {
        let all: Vec<Numbers> = self.0.iter().map(|column| column.numbers).collect();
        for column in &mut self.0 {
            column.numbers.learn_from(&all);
        }
    }

    pub fn fill(&mut self, record: &mut Record, at: usize, cell: Cell) -> Result<(), CellError> {
        let column = &mut self.0[at];
        let (Cell::Text(text) | Cell::Number(_, text)) = cell;
        let given = || (!cell::is_blank(text)).then(|| text.to_owned());
        column.has_values |= !text.is_empty();
        match column.role {
            None if text.is_empty() || column.label.is_empty() => {}
            None => drop(record.labels.insert(column.label.clone(), text.to_owned())),
            Some(Role::Id) => {}
            Some(Role::Model) => record.model = given(),
            Some(Role::Conversation) => record.conversation = given(),
            Some(Role::Time) => record.time = column.times.read(text)?,
            Some(Role::Flag) => record.corrected = cell::flag(text)?,
            Some(Role::InputTokens) => record.input_tokens = column.amount(cell)?,
            Some(Role::OutputTokens) => record.output_tokens = column.amount(cell)?,
            Some(Role::ToolsOffered) => record.tools_offered = column.amount(cell)?,
            Some(Role::QuestionChars) => record.question_chars = column.amount(cell)?,
            Some(Role::Milliseconds) => {
                record.latency_ms = column.amount(cell)?.or(record.latency_ms);
            }
            Some(Role::Seconds) => {
                let milliseconds = column.amount(cell)?.map(|seconds| seconds * 1000.0);
                record.latency_ms = record.latency_ms.or(milliseconds);
            }
            Some(role @ (Role::Tools | Role::ToolCalls)) => {
                let calls = column.calls(cell, &mut record.tools_called)?;
                if role == Role::ToolCalls || record.tool_calls.is_none() {
                    record.tool_calls = calls.or(record.tool_calls);
                }
            }
        }
        Ok(())
    }

    /// What was assumed of the columns.
    pub fn notes(&self) -> Vec<String> {
        let used = self.0.iter().filter(|column| column.has_values);
        used.filter_map(|Column { heading, role, .. }| match (role, &*key(heading)) {
            (Some(Role::Milliseconds), "latency") => Some(format!(
                "The column `{heading}` names no unit, and is read as milliseconds; if it holds seconds, rename it `latency_s`."
            )),
            (Some(Role::Flag), name) if name != "corrected" => {
                Some(format!("Flags are read from the column `{heading}`, where a yes is a bad answer."))
            }
            _ => None,
        })
        .collect()
    }
}

impl Column {
    fn amount(&mut self, cell: Cell) -> Result<Option<f64>, CellError> {
        let (amount, text) = match cell {
            Cell::Number(number, text) => (Some(number), text),
            Cell::Text(text) => (self.numbers.read(text)?, text),
        };
        match amount {
            Some(amount) if !(0.0..1e15).contains(&amount) => Err(CellError::out_of_range(text)),
            _ => Ok(amount),
        }
    }

    /// In a column of names, an empty cell is no calls; in one of counts, it is unknown.
    fn calls(&mut self, cell: Cell, called: &mut Vec<String>) -> Result<Option<f64>, CellError> {
        match cell {
            Cell::Text(text) if is_list(text) => {
                *called = tool_names(text);
                Ok(Some(called.len() as f64))
            }
            Cell::Text(text) if self.lists_names && cell::is_blank(text) => Ok(Some(0.0)),
            _ => self.amount(cell),
        }
    }
}

fn is_list(text: &str) -> bool {
    !cell::is_blank(text) && (text.starts_with(['[', '{']) || text.contains(char::is_alphabetic))
}

/// Reads a JSON list of names or calls, or names between any of the usual separators.
fn tool_names(text: &str) -> Vec<String> {
    if let Ok(calls) = serde_json::from_str::<Vec<Value>>(text) {
        let name = |call: &Value| {
            let named = call.get("function").unwrap_or(call);
            let name = named.get("name").unwrap_or(named).as_str();
            name.unwrap_or("(unnamed)").to_owned()
        };
        return calls.iter().map(name).collect();
    }
    let marks = [',', ';', '|', '+', '\n'];
    let separators: &[char] = if text.contains(marks) { &marks } else { &[' '] };
    let names = text.split(separators);
    let names =
        names.map(|name| name.trim_matches(|c: char| c.is_whitespace() || "[]{}'\"".contains(c)));
    names
        .filter(|name| !name.is_empty())
        .map(str::to_owned)
        .collect()
}
