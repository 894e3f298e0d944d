//! The examples' data: logs of a simulated application, and a padding corpus.

mod application;
mod company;
mod langfuse;
mod padding;
mod release;
mod rollout;

use serde_json::{Value, json};

use crate::model::{NEWER, OLDER, WEAK};
use application::{Retrieval, Turn};
use release::Release;

const EVENTS_BEFORE_UPGRADE: u64 = 30;
const EVENTS_AFTER_UPGRADE: u64 = 150;
const RETRIEVED_TEXT_EVENTS: u64 = 120;
const TRACES_PER_MODEL: u64 = 40;

/// The name and content of each file that the upgrade example reads.
pub fn example_files() -> Vec<(&'static str, String)> {
    vec![
        ("events.jsonl", lines(sales_log())),
        ("padding.txt", padding::handbook()),
    ]
}

/// The name and content of each file that any example reads. A `.gz` file is stored packed.
pub fn data_files() -> Vec<(&'static str, String)> {
    let retrieved_text = (0..RETRIEVED_TEXT_EVENTS)
        .map(|number| Turn::new(number, Retrieval::Prompt).log(&NEWER, Retrieval::Prompt));
    let mut files = example_files();
    files.push(("answers-only.jsonl", lines(sales_log().map(answer_only))));
    files.push(("retrieved-text.jsonl", lines(retrieved_text)));
    files.push(("langfuse.jsonl", lines(traces())));
    files.push(("rollout.jsonl.gz", lines(rollout::log())));
    for (name, release) in [
        ("release-baseline.jsonl", Release::Baseline),
        ("release-candidate.jsonl", Release::Candidate),
    ] {
        files.push((name, lines(release::log(release))));
    }
    files
}

/// The assistant before and after a move to a cheaper model.
fn traces() -> impl Iterator<Item = Value> {
    (0..2 * TRACES_PER_MODEL).map(|number| {
        let model = if number < TRACES_PER_MODEL {
            &OLDER
        } else {
            &WEAK
        };
        langfuse::trace(&Turn::new(number, Retrieval::Tools), model)
    })
}

fn sales_log() -> impl Iterator<Item = Value> {
    (0..EVENTS_BEFORE_UPGRADE + EVENTS_AFTER_UPGRADE).map(|number| {
        let upgraded = number >= EVENTS_BEFORE_UPGRADE;
        let model = if upgraded { &NEWER } else { &OLDER };
        Turn::new(number, Retrieval::Tools).log(model, Retrieval::Tools)
    })
}

/// The event as a log that keeps no system prompt, tools or tool results would have it.
fn answer_only(mut event: Value) -> Value {
    let messages = event["messages"].as_array().map_or(&[][..], Vec::as_slice);
    let question = messages.iter().find(|message| message["role"] == "user");
    event["messages"] = json!([question, messages.last()]);
    if let Some(fields) = event.as_object_mut() {
        fields.shift_remove("tools");
    }
    event
}

fn lines(events: impl Iterator<Item = Value>) -> String {
    events.map(|event| format!("{event}\n")).collect()
}
