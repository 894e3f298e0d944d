//! A simulated application and a padding corpus. The `generate` example builds all the examples'
//! data from these.

mod application;
mod company;

mod padding;

use serde_json::Value;

pub use crate::dice::Dice;
pub use crate::model::{NEWER, OLDER, Profile, WEAK};
pub use application::{Retrieval, Turn};
pub use company::Subject;
pub use padding::handbook;

const EVENTS_BEFORE_UPGRADE: u64 = 30;
const EVENTS_AFTER_UPGRADE: u64 = 150;

/// The name and content of each file that the upgrade example reads.
pub fn example_files() -> Vec<(&'static str, String)> {
    vec![
        ("events.jsonl", lines(sales_log())),
        ("padding.txt", handbook()),
    ]
}

/// The assistant's events before and after an upgrade of its model.
pub fn sales_log() -> impl Iterator<Item = Value> {
    (0..EVENTS_BEFORE_UPGRADE + EVENTS_AFTER_UPGRADE).map(|number| {
        let upgraded = number >= EVENTS_BEFORE_UPGRADE;
        let model = if upgraded { &NEWER } else { &OLDER };
        Turn::new(number, Retrieval::Tools).log(model, Retrieval::Tools)
    })
}

/// Events as JSON Lines.
pub fn lines(events: impl Iterator<Item = Value>) -> String {
    events.map(|event| format!("{event}\n")).collect()
}
