//! Each event's change on each instrument. It is read from the tally that gives the effects, so
//! that the list and the tables cannot differ.

use std::collections::HashMap;

use reenact_analysis::{Arm, Finding, Series, Summary, Tally};
use reenact_records::{
    Against, Direction, JudgeKind, PANEL, RECALL, Scale, Score, Study, TrialRow,
};
use serde::Serialize;

const FLAGGED: &str = "the logged answer was flagged, so repeating it may repeat a mistake";
const NOTHING: &str = "there was nothing to measure";
const ANOTHER_UNSCORED: &str = "a score that it depends on is missing";

/// One instrument's readings of one arm.
#[derive(Serialize)]
pub struct Column<'a> {
    arm: &'a str,
    instrument: &'a str,
    kind: Kind,
    finding: Option<Finding>,
    effect: Option<f64>,
    withheld: bool,
    /// One cell for each event, or `None` if the arm leaves the event out.
    cells: Vec<Option<Cell<'a>>>,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
enum Kind {
    /// A score of one answer alone.
    Score,
    /// A comparison with the first arm's answer.
    FirstArm,
    /// A comparison with the logged answer.
    Log,
}

#[derive(Clone, Copy, Default, Serialize)]
struct Cell<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    score: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    change: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    caveat: Option<Caveat>,
    #[serde(skip_serializing_if = "Option::is_none")]
    why: Option<&'a str>,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
enum Caveat {
    /// Only some repeats were scored.
    Partial,
    /// Recall of a flagged answer, which stays out of the effect.
    Flagged,
    Unscored,
    Inapplicable,
}

/// What the columns need from the rows read so far.
pub struct Readings {
    tally: Tally,
    /// For each arm, the events that it has a trial of.
    members: HashMap<String, Vec<usize>>,
    /// Why the first unscored trial has no score, by event, arm and instrument.
    reasons: HashMap<(usize, String, String), String>,
}

impl Readings {
    pub fn new(study: &Study) -> Self {
        Self {
            tally: Tally::new(study),
            members: HashMap::new(),
            reasons: HashMap::new(),
        }
    }

    pub fn add_event(&mut self, rows: &[TrialRow]) {
        let event = self.tally.units.len();
        self.tally.add_event(rows);
        for row in rows {
            let members = self.members.entry(row.arm.clone()).or_default();
            if members.last() != Some(&event) {
                members.push(event);
            }
            let verdicts = row.judges.iter().flat_map(|(name, judged)| {
                [(name, &judged.orders.first), (name, &judged.orders.second)]
            });
            for (name, score) in row.scores.iter().chain(verdicts) {
                if let Score::Unscored(reason) = score {
                    let key = (event, row.arm.clone(), name.clone());
                    self.reasons.entry(key).or_insert_with(|| reason.clone());
                }
            }
        }
    }

    /// Settles the panel and the grades, which are known only once every event is in.
    pub fn settled(self) -> Self {
        Self {
            tally: self.tally.settled(),
            ..self
        }
    }

    /// The columns of each arm in turn, with the instruments that give findings first.
    pub fn columns<'a>(&'a self, summary: &'a Summary) -> Vec<Column<'a>> {
        let (study, mut columns) = (&self.tally.study, Vec::new());
        for (design, tally) in study.arms.iter().zip(&self.tally.arms) {
            let arm = summary.arms.iter().find(|arm| arm.name == design.name);
            let Some(arm) = arm.filter(|arm| self.members.contains_key(&arm.name)) else {
                continue;
            };
            let no_recall = Series::default();
            let recall = tally.scores.get(RECALL).unwrap_or(&no_recall);
            let mut own = vec![self.column(summary, arm, RECALL, Kind::Score, recall)];
            for reading in &tally.flagged.readings {
                let is_first = arm.name == study.control();
                own[0].cells[reading.event()] = Some(Cell {
                    caveat: Some(Caveat::Flagged),
                    why: Some(FLAGGED),
                    ..Cell::of(reading.value, (!is_first).then_some(reading.difference))
                });
            }
            self.note_gaps(&mut own[0], &tally.flagged);
            for (at, judgements) in tally.judges.iter().enumerate() {
                // The panel follows the last judge.
                let (name, against) = match study.judges.get(at) {
                    Some(judge) if judge.kind != JudgeKind::Pairwise => continue,
                    Some(judge) => (judge.name.as_str(), judge.against),
                    None => (PANEL, Against::Control),
                };
                let kind = match against {
                    Against::Control if arm.name != study.control() => Kind::FirstArm,
                    _ => Kind::Log,
                };
                own.push(self.column(summary, arm, name, kind, &judgements.series));
            }
            // The explorer treats a lower score as a loss, and compares each answer's score with
            // the first arm's.
            let is_listed = |name: &&str| {
                let spec = study.instrument(name);
                *name != RECALL && (spec.direction, spec.scale) == (Direction::Higher, Scale::Share)
            };
            for name in tally.names().filter(is_listed) {
                own.extend(
                    tally
                        .series(name)
                        .map(|series| self.column(summary, arm, name, Kind::Score, series)),
                );
            }
            // An arm with nothing measured keeps a column, since its answers can still be read.
            if own.iter().any(Column::has_readings) {
                own.retain(Column::has_readings);
            } else {
                own.truncate(1);
            }
            own.sort_by_key(|column| column.finding.is_none());
            columns.extend(own);
        }
        columns
    }

    fn column<'a>(
        &'a self,
        summary: &Summary,
        arm: &'a Arm,
        instrument: &'a str,
        kind: Kind,
        series: &Series,
    ) -> Column<'a> {
        let mut cells = vec![None; self.tally.units.len()];
        for &event in self.members.get(&arm.name).into_iter().flatten() {
            cells[event] = Some(Cell {
                caveat: Some(Caveat::Inapplicable),
                why: Some(NOTHING),
                ..Cell::default()
            });
        }
        let has_change = kind != Kind::Score || arm.name != self.tally.study.control();
        for reading in &series.readings {
            let change = has_change.then_some(reading.difference);
            cells[reading.event()] = Some(Cell::of(reading.value, change));
        }
        let metric = arm.metrics.get(instrument);
        let mut column = Column {
            arm: &arm.name,
            instrument,
            kind,
            finding: metric.and_then(|metric| metric.finding),
            effect: metric.and_then(|metric| metric.effect),
            withheld: summary.withholds(arm, instrument),
            cells,
        };
        self.note_gaps(&mut column, series);
        column
    }

    /// Adds a caveat and a reason to each event that has an unscored trial.
    fn note_gaps<'a>(&'a self, column: &mut Column<'a>, series: &Series) {
        for gap in &series.gaps {
            let Some(cell) = &mut column.cells[gap.event] else {
                continue;
            };
            cell.caveat = Some(match (cell.score, cell.caveat) {
                (_, Some(Caveat::Flagged)) => continue,
                (Some(_), _) => Caveat::Partial,
                (None, _) => Caveat::Unscored,
            });
            let reason = |arm: &str| {
                let key = (gap.event, arm.to_owned(), column.instrument.to_owned());
                self.reasons.get(&key).map(String::as_str)
            };
            let reason = reason(column.arm).or_else(|| reason(self.tally.study.control()));
            cell.why = Some(reason.unwrap_or(ANOTHER_UNSCORED));
        }
    }
}

impl Column<'_> {
    fn has_readings(&self) -> bool {
        let mut cells = self.cells.iter().flatten();
        cells.any(|cell| cell.caveat != Some(Caveat::Inapplicable))
    }
}

impl Cell<'_> {
    fn of(score: f64, change: Option<f64>) -> Self {
        // Equal means of repeats can differ by a rounding error, which must not read as a change.
        let rounded = |value: f64| (value * 1e9).round() / 1e9 + 0.0;
        Self {
            score: Some(rounded(score)),
            change: change.map(rounded),
            ..Self::default()
        }
    }
}
