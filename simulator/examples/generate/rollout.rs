//! A release that changed three things at once: the model, the prompt's length and the tools.

use reenact_simulator::sample::{NEWER, OLDER, Retrieval, Turn, handbook};
use reenact_wire::Tool;
use serde_json::{Value, json};

const EVENTS_BEFORE: u64 = 300;
const EVENTS_AFTER: u64 = 200;
const EVENTS_A_DAY: u64 = 20;

/// With the tools and the turn itself, this makes a context of about 7,000 tokens.
const HANDBOOK_CHARS: usize = 25_000;
const ADDED_TOOLS: [&str; 12] = [
    "holidays", "parking", "canteen", "visitors", "printers", "travel", "training", "payroll",
    "rooms", "post", "badges", "phones",
];

/// These users flag a few answers whatever they say, and notice few of the missing facts.
const FLAGS_ANY: f64 = 0.01;
const FLAGS_LACKING: f64 = 0.25;

pub(super) fn log() -> impl Iterator<Item = Value> {
    let mut handbook = handbook();
    handbook.truncate(HANDBOOK_CHARS);
    (0..EVENTS_BEFORE + EVENTS_AFTER).map(move |number| {
        let mut turn = Turn::new(number, Retrieval::Tools);
        let mut model = &OLDER;
        if number >= EVENTS_BEFORE {
            model = &NEWER;
            turn.added_prompt = format!("\n\n{handbook}");
            turn.added_tools = ADDED_TOOLS.map(tool).into();
        }
        let mut event = turn.log(model, Retrieval::Tools);
        let answer = event["messages"].as_array().and_then(|all| all.last());
        let answer = answer.and_then(|answer| answer["content"].as_str());
        let dice = turn.dice.on("rollout");
        let is_noticed =
            turn.lacks(answer.unwrap_or_default()) && dice.on("lacking").chance(FLAGS_LACKING);
        event["corrected"] = json!(is_noticed || dice.on("any").chance(FLAGS_ANY));
        event["expected"] = json!(turn.expected());
        event["time"] = json!(time(number));
        event
    })
}

fn tool(subject: &str) -> Tool {
    Tool {
        name: format!("office_{subject}"),
        description: Some(format!("Office rules on {subject}.").into()),
        parameters: Some(json!({"type": "object", "properties": {}}).into()),
        strict: None,
    }
}

fn time(number: u64) -> String {
    let (day, slot) = (1 + number / EVENTS_A_DAY, number % EVENTS_A_DAY);
    let (hour, minute) = (8 + slot / 2, 30 * (slot % 2));
    format!("2026-08-{day:02}T{hour:02}:{minute:02}:00Z")
}
