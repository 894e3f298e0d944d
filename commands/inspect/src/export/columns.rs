//! The columns of an export, and a trial's cells.

use std::collections::BTreeSet;

use reenact_analysis::{Summary, judged_preference};
use reenact_plan::{Error, expected_text};
use reenact_records::{JudgeDesign, Outcome, PREFERENCE, TrialRow};
use reenact_runfolder::{RunTexts, StoredEvent};
use serde_json::{Value, json};

use self::CellType::{Integer, Number, Text};
use crate::reading::reading;

/// Each label is a column of every row, so labels that differ in every event would fill the disk.
const MOST_LABELS: usize = 200;

#[derive(Clone, Copy)]
pub enum CellType {
    Text,
    Integer,
    Number,
}

pub struct Column {
    pub name: String,
    pub holds: CellType,
}

pub struct ExportedRun {
    pub name: String,
    pub summary: Summary,
    /// The pairwise judges whose opinions count towards a verdict.
    pub comparing_judges: Vec<JudgeDesign>,
}

impl ExportedRun {
    fn score(&self, row: &TrialRow, instrument: &str) -> Option<f64> {
        match instrument {
            PREFERENCE if row.arm == self.summary.control() => None,
            PREFERENCE => judged_preference(row, &self.comparing_judges),
            _ => reading(row, instrument, &self.summary).value(),
        }
    }
}

type Cell = fn(&ExportedRun, &TrialRow) -> Value;

const FIXED: [(&str, CellType, Cell); 14] = [
    ("run", Text, |run, _| json!(run.name)),
    ("experiment", Text, |run, _| json!(run.summary.experiment)),
    ("event", Text, |_, row| json!(row.event)),
    ("conversation", Text, |_, row| {
        json!(row.conversation.as_ref().unwrap_or(&row.event))
    }),
    ("arm", Text, |_, row| json!(row.arm)),
    ("repeat", Integer, |_, row| json!(row.repeat)),
    ("model", Text, |_, row| {
        json!(Some(&row.model).filter(|model| !model.is_empty()))
    }),
    ("grade", Text, |_, row| json!(row.grade)),
    ("outcome", Text, |_, row| match &row.outcome {
        Outcome::Failed(_) => json!("failed"),
        outcome => json!(outcome),
    }),
    ("failure", Text, |_, row| match &row.outcome {
        Outcome::Failed(reason) => json!(reason),
        _ => Value::Null,
    }),
    ("input_tokens", Integer, |_, row| {
        json!(row.usage.input_tokens)
    }),
    ("output_tokens", Integer, |_, row| {
        json!(row.usage.output_tokens)
    }),
    ("latency_ms", Number, |_, row| json!(row.usage.latency_ms)),
    ("cost_usd", Number, |_, row| json!(row.usage.cost_usd)),
];
const TEXTS: [&str; 3] = ["question", "expected", "answer"];

pub struct Columns {
    pub all: Vec<Column>,
    instruments: BTreeSet<String>,
    labels: BTreeSet<String>,
}

impl Columns {
    pub fn new<'a>(
        runs: impl Iterator<Item = &'a ExportedRun>,
        labels: BTreeSet<String>,
        with_text: bool,
    ) -> Result<Self, Error> {
        if labels.len() > MOST_LABELS {
            return Err(Error::bad_input(format!(
                "the events have over {MOST_LABELS} labels, the most that can be columns; read trials.jsonl instead"
            )));
        }
        let arms = runs.flat_map(|run| &run.summary.arms);
        let instruments: BTreeSet<_> = arms.flat_map(|arm| arm.metrics.keys().cloned()).collect();
        let column = |name: &str, holds| Column {
            name: name.to_owned(),
            holds,
        };
        let mut all = Vec::from(FIXED.map(|(name, holds, _)| column(name, holds)));
        let scores = instruments.iter().map(|name| (name.clone(), Number));
        for (mut name, holds) in
            scores.chain(labels.iter().map(|name| (format!("label_{name}"), Text)))
        {
            // SQL does not tell names apart by their case.
            while (all.iter().map(|column| &*column.name).chain(TEXTS))
                .any(|taken| taken.eq_ignore_ascii_case(&name))
            {
                name.push('_');
            }
            all.push(Column { name, holds });
        }
        if with_text {
            all.extend(TEXTS.map(|name| column(name, Text)));
        }
        Ok(Self {
            all,
            instruments,
            labels,
        })
    }

    /// All of a trial's cells but its texts.
    pub fn cells(&self, run: &ExportedRun, row: &TrialRow) -> Vec<Value> {
        let fixed = FIXED.iter().map(|(_, _, cell)| cell(run, row));
        let scores = (self.instruments.iter()).map(|name| json!(run.score(row, name)));
        let labels = self.labels.iter().map(|name| json!(row.labels.get(name)));
        fixed.chain(scores).chain(labels).collect()
    }
}

pub fn text_cells(
    texts: &RunTexts,
    event: &StoredEvent,
    row: &TrialRow,
) -> Result<[Value; TEXTS.len()], Error> {
    Ok([
        json!(&*texts.question(event)),
        json!(expected_text(&event.event)),
        json!(texts.answer(event, row)?.as_deref()),
    ])
}
