//! Phrases that several parts of a summary share.

use reenact_document::{counted, percent};
use reenact_records::PANEL;

/// An instrument's name as it reads in a sentence.
pub fn instrument_phrase(name: &str) -> &str {
    match name {
        "judge" => "the judge",
        PANEL => "the panel",
        _ => name,
    }
}

/// Why a judge that catches this share of small errors has not shown equivalence.
pub fn misses(caught: f64) -> String {
    match caught > 0.0 {
        true => format!(
            "the judge caught {} of the small errors planted to test it, so it may miss a harm \
             past the margin",
            percent(caught)
        ),
        false => {
            "the judge is not shown to catch any small error, so it cannot rule out harm".into()
        }
    }
}

/// The most slices that a message names.
const MOST_PLACES: usize = 5;

pub fn at_most(mut places: Vec<String>) -> Vec<String> {
    if places.len() > MOST_PLACES {
        let rest = places.split_off(MOST_PLACES).len();
        places.push(format!("{rest} more"));
    }
    places
}

/// Says how many more events would settle an inconclusive result, if any number would.
pub fn events_needed(events: Option<u64>) -> String {
    match events {
        Some(events) => format!("about {} would settle it", counted(events, "more event")),
        None => "more events alone would not settle it".to_owned(),
    }
}
