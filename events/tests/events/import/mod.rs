//! Imports, through the crate's public API.

mod attribution;
mod calls;
mod evaluations;
mod feedback;
mod files;
mod formats;
mod frameworks;
mod layouts;
mod maps;
mod public_data;
mod search;
mod shapes;
mod traces;
mod unplaced;

use std::{fs, path::PathBuf};

use reenact_events::Event;
use reenact_events::import::{Options, import};
use reenact_wire::{Message, Role};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::say;

struct Job {
    folder: TempDir,
    options: Options,
}

struct Imported {
    events: Vec<Event>,
    report: Value,
}

impl Job {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let options = Options {
            output: folder.path().join("events.jsonl"),
            ..Options::default()
        };
        Self { folder, options }
    }

    fn of(name: &str, content: impl AsRef<[u8]>) -> Self {
        let mut job = Self::new();
        job.options.files = vec![job.write(name, content)];
        job
    }

    fn lines(records: &[Value]) -> Self {
        let lines = records.iter().map(|record| format!("{record}\n"));
        Self::of("log.jsonl", lines.collect::<String>())
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.folder.path().join(name);
        fs::write(&path, content).unwrap();
        path
    }

    fn map(mut self, rules: &str) -> Self {
        self.options.rules = (rules.split_whitespace().map(|rule| rule.parse().unwrap())).collect();
        self
    }

    fn each_turn(mut self) -> Self {
        self.options.each_turn = true;
        self
    }

    fn feedback(mut self, name: &str, content: &str) -> Self {
        self.options.feedback = vec![self.write(name, content)];
        self
    }

    /// Every import must account for every record.
    fn run(&self) -> Imported {
        let mut written = Vec::new();
        let report = import(&self.options, self.folder.path(), &mut written).unwrap();
        let report = serde_json::to_string(&report).unwrap();
        let report: Value = serde_json::from_str(&self.local(report)).unwrap();
        let count = |key| report["records"][key].as_u64().unwrap();
        let fates = ["imported", "joined", "other", "scores", "skipped"];
        assert_eq!(count("read"), fates.map(count).iter().sum::<u64>());
        let written = String::from_utf8(written).unwrap();
        let events: Vec<_> = (written
            .lines()
            .map(|line| Event::parse(line.as_bytes()).unwrap()))
        .collect();
        assert_eq!(report["events"], events.len());
        Imported { events, report }
    }

    fn error(&self) -> String {
        let failed = import(&self.options, self.folder.path(), &mut Vec::new());
        self.local(failed.unwrap_err().to_string())
    }

    fn local(&self, text: String) -> String {
        text.replace(&format!("{}/", self.folder.path().display()), "")
    }
}

impl Imported {
    fn each(&self, field: impl Fn(&Event) -> Value) -> Value {
        self.events.iter().map(field).collect()
    }

    /// Each event's question, tool results, answer and tokens.
    fn turns(&self) -> Value {
        self.each(|event| {
            let results: Vec<_> = event.exchanges().map(|(_, result)| &result.text).collect();
            let tokens = event
                .usage
                .map(|usage| (usage.input_tokens, usage.output_tokens));
            json!([event.question().text(), results, event.answer(), tokens])
        })
    }

    /// Each event's system prompt, tools' names and settings.
    fn setups(&self) -> Value {
        self.each(|event| {
            let system = event
                .history()
                .first()
                .filter(|first| first.role == Role::System);
            let tools: Vec<_> = event.tools.iter().map(|tool| &tool.name).collect();
            json!([system.map(Message::text), tools, event.params])
        })
    }

    /// Whether a repair with these words was reported.
    fn repaired(&self, words: &str) -> bool {
        self.report["repaired"].to_string().contains(words)
    }

    fn flags(&self) -> Value {
        self.each(|event| json!(event.corrected))
    }

    /// The places that were skipped for a reason with these words.
    fn skipped(&self, words: &str) -> Value {
        let notes = self.report["skipped"].as_array().unwrap().iter();
        let matching = notes.filter(|note| note["reason"].as_str().unwrap().contains(words));
        (matching.flat_map(|note| note["places"].as_array().unwrap().clone())).collect()
    }
}

fn asks(id: &str) -> Value {
    let function = json!({"name": "stock", "arguments": "{\"sku\":\"B-7\"}"});
    json!({"role": "assistant", "tool_calls": [{"id": id, "type": "function", "function": function}]})
}

fn result(id: &str, text: &str) -> Value {
    json!({"role": "tool", "tool_call_id": id, "content": text})
}

fn chat(id: &str) -> Value {
    json!({"id": id, "messages": [say("user", "Q"), say("assistant", "A")]})
}
