//! A summary's figures, findings and statuses, apart from its sentences.
//!
//! Any release may reword a sentence, so only these are compared with what a run has stored.

use reenact_analysis::Summary;
use reenact_records::METHOD;
use serde_json::Value;

/// The keys of `summary.json` and the columns of `summary.csv` that hold sentences.
const SENTENCES: [&str; 4] = ["headline", "notes", "message", "reason"];

/// The keys that every method derives alike from the same rows: those of the summary, of an arm and
/// of a metric.
const STABLE_KEYS: [&[&str]; 3] = [
    &[
        "experiment",
        "complete",
        "ending",
        "margin",
        "calls",
        "spent_usd",
        "unconfirmed_usd",
        "arms",
    ],
    &[
        "name", "planned", "answered", "facts", "stages", "outcomes", "tape", "usage", "metrics",
    ],
    &[
        "n",
        "mean",
        "median",
        "control_mean",
        "effect",
        "low",
        "high",
        "scored",
        "unscored",
    ],
];

const OUTCOMES: [&str; 17] = [
    "worse",
    "mixed",
    "differs",
    "better",
    "inconclusive",
    "withheld",
    "equivalent",
    "same",
    "correctness",
    "likeness",
    "passed",
    "failed",
    "undecided",
    "fail",
    "warn",
    "retrieval",
    "generation",
];
/// A cell with more words than this is a sentence.
const MOST_WORDS_IN_A_CELL: usize = 8;

/// Whether a stored summary was derived by another version of the method than today's. `rows` is
/// the version that scored the rows, which a summary can never be older than.
pub fn is_of_another_method(stored: &Value, rows: u32) -> bool {
    let method = stored["method"].as_u64().unwrap_or(1);
    method != u64::from(METHOD) && method >= u64::from(rows)
}

/// Strips a stored summary and a rebuilt one down to what can be compared. `rows` is the version of
/// the method that scored the rows.
pub fn of_summaries(mut both: [Value; 2], rows: u32) -> [Value; 2] {
    if is_of_another_method(&both[0], rows) {
        let stored = both[0].clone();
        (both.iter_mut()).for_each(|summary| keep_stable(summary, &stored));
    }
    both.iter_mut().for_each(drop_sentences);
    both
}

fn keep_stable(summary: &mut Value, stored: &Value) {
    let keep = |value: &mut Value, keys: &[&str]| {
        if let Some(object) = value.as_object_mut() {
            object.retain(|key, _| keys.contains(&key.as_str()));
        }
    };
    keep(summary, STABLE_KEYS[0]);
    let arms = summary.get_mut("arms").and_then(Value::as_array_mut);
    for (at, arm) in arms.into_iter().flatten().enumerate() {
        keep(arm, STABLE_KEYS[1]);
        if let Some(metrics) = arm.get_mut("metrics").and_then(Value::as_object_mut) {
            metrics.retain(|name, _| stored["arms"][at]["metrics"].get(name).is_some());
            metrics
                .values_mut()
                .for_each(|metric| keep(metric, STABLE_KEYS[2]));
        }
    }
}

fn drop_sentences(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(drop_sentences),
        Value::Object(object) => {
            // A scorer may be named `reason`, and its metric is then an object.
            object.retain(|key, value| value.is_object() || !SENTENCES.contains(&key.as_str()));
            object.values_mut().for_each(drop_sentences);
        }
        _ => {}
    }
}

/// A row of a table, with its line's number.
pub type Row = (u64, Vec<String>);

/// The rows of `summary.csv`, without the columns of sentences.
pub fn of_csv(bytes: &[u8]) -> Vec<Row> {
    let mut reader = csv::ReaderBuilder::new();
    let records = reader
        .has_headers(false)
        .flexible(true)
        .from_reader(bytes)
        .into_byte_records();
    let cells = |record: csv::ByteRecord| {
        Vec::from_iter(
            record
                .iter()
                .map(|cell| String::from_utf8_lossy(cell).into_owned()),
        )
    };
    let rows: Vec<Vec<String>> = records.flatten().map(cells).collect();
    let is_sentence = |column: usize| {
        rows[0]
            .get(column)
            .is_some_and(|name| SENTENCES.contains(&&**name))
    };
    let figures = rows.iter().map(|row| {
        let cells = row
            .iter()
            .enumerate()
            .filter(|(column, _)| !is_sentence(*column));
        cells.map(|(_, cell)| cell.clone()).collect()
    });
    (1..).zip(figures).collect()
}

/// The figures, outcomes and names in each row of the tables of `summary.md`, and the status of
/// each check that it lists.
pub fn of_markdown(bytes: &[u8], summary: &Summary) -> Vec<Row> {
    let text = String::from_utf8_lossy(bytes).replace('\\', "");
    let lines: Vec<&str> = text.lines().collect();
    let is_rule = |at: usize| {
        lines.get(at).is_some_and(|line| {
            line.starts_with('|') && line.chars().all(|letter| "|:- ".contains(letter))
        })
    };
    let is_kept = |word: &&str| {
        let bare = word.trim_end_matches(',');
        word.contains(|letter: char| letter.is_ascii_digit())
            || OUTCOMES
                .iter()
                .any(|outcome| outcome.eq_ignore_ascii_case(bare))
            || (summary.arms.iter()).any(|arm| arm.name == bare || arm.metrics.contains_key(bare))
    };
    let rows = lines.iter().enumerate().filter_map(|(at, line)| {
        let cells: Vec<Vec<&str>> = match line.split_whitespace().collect::<Vec<_>>()[..] {
            ["-", status @ ("FAIL" | "WARN"), ..] => vec![vec![status]],
            _ if !line.starts_with('|') || is_rule(at) || is_rule(at + 1) => return None,
            _ => (line
                .split('|')
                .map(|cell| cell.split_whitespace().collect()))
            .collect(),
        };
        let figures = cells
            .into_iter()
            .filter(|words| words.len() <= MOST_WORDS_IN_A_CELL);
        Some((
            at as u64 + 1,
            figures
                .flatten()
                .filter(is_kept)
                .map(String::from)
                .collect(),
        ))
    });
    rows.collect()
}
