//! The summaries against those that the rows, the marks and the journal give.

use std::{fs, path::Path};

use reenact_analysis::{Ending, Summary};
use serde_json::{Value, json};

use super::{
    faults::{Fault, Faults, Strings},
    hashes::Sealed,
    journal::Journal,
};
use crate::{
    call::Transcript,
    folder::{SUMMARIES, SUMMARY, render_summaries},
    rebuild,
};

const UNFOUNDED: &str = "it does not follow from the rows and the journal";

pub fn check(
    folder: &Path,
    stored: Option<&Summary>,
    journal: &Journal,
    seal: &Sealed,
    faults: &Faults,
) {
    let is_sound = |name: &&str| !seal.broken.contains(name);
    // Sound tables that disagree with altered rows would only bury the row that was named.
    if !seal.broken.is_empty() && SUMMARIES.iter().all(is_sound) {
        return;
    }
    let Some(stored) = stored else {
        return faults.add(Fault::of(SUMMARY), "the file cannot be read as a summary");
    };
    let derived = rebuild::summary(folder).map(|mut summary| {
        let facts = journal.facts(stored.ending.clone());
        summary.calls = facts.calls;
        summary.spent_usd = facts.spent_usd;
        summary.unconfirmed_usd = facts.unconfirmed_usd;
        summary.prompt_cache_saving_usd = facts.prompt_cache_saving_usd;
        summary
    });
    let rendered = derived
        .as_ref()
        .ok()
        .and_then(|it| render_summaries(it).ok());
    let (Ok(derived), Some(rendered)) = (derived, rendered) else {
        let problem = "the tables cannot be made again from the plan, the rows and the marks";
        return faults.add(Fault::of(SUMMARY), problem);
    };
    if derived.ending == Ending::Pilot && derived.valid {
        let place = Fault::of(SUMMARY).in_field("ending");
        faults.add(
            place,
            "no check fails in the pilot, so the run did not stop there",
        );
    }
    // The JSON first, since its faults name their fields.
    for (name, derived_bytes) in rendered.into_iter().rev() {
        let bytes = fs::read(folder.join(name)).unwrap_or_default();
        if name == SUMMARY {
            let written: Value = serde_json::from_slice(&bytes).unwrap_or_default();
            let values = [&written, &json!(derived)];
            faults.compare(&Fault::of(name), UNFOUNDED, values, Strings::Quoted);
        } else if bytes != derived_bytes {
            compare_text(name, [&bytes, &derived_bytes], faults);
        }
    }
}

/// Names each cell that differs, or each word where the line is no table's.
fn compare_text(name: &'static str, texts: [&[u8]; 2], faults: &Faults) {
    let texts = texts.map(String::from_utf8_lossy);
    let [stored, derived] = texts
        .each_ref()
        .map(|it| it.split('\n').collect::<Vec<_>>());
    for index in 0..stored.len().max(derived.len()) {
        let lines = [&stored, &derived].map(|lines| lines.get(index).copied());
        if lines[0] == lines[1] {
            continue;
        }
        let [stored_part, derived_part] = differing_parts(lines.map(Option::unwrap_or_default));
        let place = Fault::at(name, index as u64 + 1);
        if !faults.compare(
            &place,
            UNFOUNDED,
            [&json!(stored_part), &json!(derived_part)],
            Strings::Quoted,
        ) {
            faults.add(place, UNFOUNDED);
        }
        // After a line that was added or removed, the rest have only moved.
        if stored.len() != derived.len() {
            return;
        }
    }
}

/// Two lines without the cells and words that they begin and end with alike.
fn differing_parts(lines: [&str; 2]) -> [String; 2] {
    let [a, b] = lines.map(|line| line.split_inclusive([' ', ',', '|']).collect::<Vec<_>>());
    let start = a.iter().zip(&b).take_while(|(a, b)| a == b).count();
    let (a, b) = (&a[start..], &b[start..]);
    let ends = a.iter().rev().zip(b.iter().rev());
    let end = ends.take_while(|(a, b)| a == b).count();
    [a, b].map(|parts| {
        let text = parts[..parts.len() - end].concat();
        text.trim_end_matches([' ', ',', '|']).to_owned()
    })
}
