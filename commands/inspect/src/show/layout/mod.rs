//! Lays out a trial for a terminal: its scores, how it differs from the control, its answers, facts
//! and verdicts, and each call.

mod difference;
mod steps;

use std::collections::BTreeSet;

use reenact_document::{Document, Table};
use reenact_judges::Grade;
use reenact_records::{Against, Outcome, Reference, Score};
use reenact_runfolder::{Shown, Verdict};

use super::page::Page;
use super::trial::ShownTrial;

/// The most columns that a table of scores takes.
const WIDEST_TABLE: usize = 100;
/// The columns that a row's marker, repeat and outcome take, with the gaps between them.
const OPENING_COLUMNS: usize = 24;
/// The columns that a score takes, enough for the word `unscored`.
const SCORE_COLUMNS: usize = 8;

impl ShownTrial {
    /// The trial as text for a terminal of this width.
    pub fn text(&self, width: Option<usize>, folds: bool) -> String {
        let mut page = Page::new(width, folds);
        self.write_scores(&mut page, width);
        if let Some((control, difference)) = self.control.as_ref().zip(self.difference.as_ref()) {
            difference::write(&mut page, control, difference);
        }
        self.write_answers(&mut page);
        self.write_facts(&mut page);
        self.write_verdicts(&mut page);
        self.write_steps(&mut page);
        if page.has_folded {
            let raw = match self.logged_answer {
                Some(_) => ", and --raw prints the bytes of each request",
                None => "",
            };
            page.paragraph(format!("Long texts are folded. --full unfolds them{raw}."));
        }
        page.finish()
    }

    /// As many tables as it takes to keep each instrument's name whole.
    fn score_tables(&self, width: Option<usize>) -> Vec<Table> {
        let scored = self.trials.iter().flat_map(|trial| &trial.scores);
        let scored = scored.filter(|(_, score)| **score != Score::NotApplicable);
        let names: BTreeSet<&str> = scored.map(|(name, _)| name.as_str()).collect();
        let arms = self.trials.iter().map(|trial| trial.arm.chars().count());
        let opening = OPENING_COLUMNS + arms.max().unwrap_or(0);
        let columns = width.map_or(WIDEST_TABLE, |width| width.min(WIDEST_TABLE));
        let (mut tables, mut group, mut used) = (Vec::new(), Vec::new(), opening);
        for name in names {
            let needed = name.chars().count().max(SCORE_COLUMNS) + 2;
            if self.logged_answer.is_some() && used + needed > columns && !group.is_empty() {
                tables.push(self.score_table(&std::mem::take(&mut group)));
                used = opening;
            }
            group.push(name);
            used += needed;
        }
        tables.push(self.score_table(&group));
        tables
    }

    fn score_table(&self, names: &[&str]) -> Table {
        let row = &self.trial;
        // A comparison has two trials, and may have more instruments than fit across a page.
        if self.logged_answer.is_none() {
            let arms: Vec<_> = self.trials.iter().map(|trial| trial.arm.as_str()).collect();
            let mut table = Table::new().text(&["Instrument"]).figures(&arms);
            for name in names {
                let scores = self
                    .trials
                    .iter()
                    .map(|trial| figure(trial.scores.get(*name)));
                table.row([(*name).to_owned()].into_iter().chain(scores));
            }
            return table;
        }
        let table = Table::new().text(&["", "Arm"]).figures(&["Repeat"]);
        let mut table = table.text(&["Outcome"]).figures(names);
        for trial in &self.trials {
            let is_shown = (&trial.arm, trial.repeat) == (&row.arm, row.repeat);
            let mark = if is_shown { ">" } else { "" };
            let cells = [
                mark,
                &trial.arm,
                &trial.repeat.to_string(),
                outcome(&trial.outcome),
            ];
            let scores = names.iter().map(|name| figure(trial.scores.get(*name)));
            table.row(cells.map(str::to_owned).into_iter().chain(scores));
        }
        table
    }

    fn write_scores(&self, page: &mut Page, width: Option<usize>) {
        let row = &self.trial;
        let mut notes = Vec::new();
        if self.picked {
            notes.push("This trial lost most; --arm and --repeat choose another.".to_owned());
        }
        let graded = self
            .trials
            .iter()
            .filter(|trial| trial.repeat == row.repeat);
        let graded = graded.filter(|trial| trial.grade != Grade::Ungraded);
        let graded: Vec<_> = graded
            .map(|trial| format!("{} is {}", trial.arm, trial.grade.name()))
            .collect();
        if !graded.is_empty() {
            notes.push(format!("Grades: {}.", graded.join(", ")));
        }
        if let Outcome::Failed(reason) = &row.outcome {
            notes.push(format!("It failed, and so is unscored: {reason}."));
        } else {
            notes.extend(row.scores.iter().filter_map(|(name, score)| match score {
                Score::Unscored(reason) => Some(format!("It is unscored on {name}: {reason}.")),
                _ => None,
            }));
        }
        if !self.failed_checks.is_empty() {
            let checks = self.failed_checks.join(", ");
            notes.push(format!(
                "A check failed, so these scores are not a result: {checks}."
            ));
        }
        let broken = self.broken_gates.iter();
        notes.extend(broken.map(|gate| format!("It broke the rule of gate `{gate}`.")));
        page.add(|document| {
            let title = format!(
                "Event {}, arm {}, repeat {}",
                row.event, row.arm, row.repeat
            );
            *document = Document::new(title);
            if !self.altered.is_empty() {
                document.paragraph(format!(
                    "The record was altered after the run: {}. `reenact audit` names the differences.",
                    self.altered.join(", ")
                ));
            }
            for table in self.score_tables(width) {
                document.table(table);
            }
            document.list(notes);
        });
    }

    fn write_answers(&self, page: &mut Page) {
        let logged = match self.trial.reference {
            Reference::Flagged => "logged, and flagged by its user",
            _ => "logged",
        };
        let answers = [
            (self.trial.arm.as_str(), &self.answer),
            (
                self.control.as_deref().unwrap_or_default(),
                &self.control_answer,
            ),
            ("expected", &self.expected),
            (logged, &self.logged_answer),
        ];
        if self.answer.is_none() && self.control_answer.is_none() && self.logged_answer.is_none() {
            return;
        }
        page.heading("Answers");
        for (whose, answer) in answers {
            answer
                .iter()
                .for_each(|answer| page.quote_whole(whose, answer));
        }
    }

    fn write_facts(&self, page: &mut Page) {
        if self.facts.is_empty() {
            return;
        }
        let mut table = Table::new().text(&[&self.trial.arm]);
        table = table
            .text(&Vec::from_iter(self.control.as_deref()))
            .text(&["Type", "Fact"]);
        let word = |found| match found {
            Some(true) => "found",
            Some(false) => "MISSED",
            None => "-",
        };
        for fact in &self.facts {
            let theirs = self.control.as_ref().map(|_| word(fact.found_by_control));
            let cells = [word(Some(fact.found))].into_iter().chain(theirs);
            table.row(cells.chain([fact.kind.name(), &fact.text]));
        }
        let counts = &self.trial.facts;
        let counts = [counts.unavailable, counts.not_fetched, counts.not_used];
        let stages = counts.into_iter().zip([
            "unavailable: in neither its prompt nor any of its tools' results",
            "not fetched: a tool had it, and was not asked",
            "not used: shown to the model, and left out",
        ]);
        let stages = stages.filter(|(count, _)| *count > 0);
        page.add(|document| {
            document.heading("Facts");
            document.table(table);
            document.list(
                stages
                    .map(|(count, stage)| format!("{count} {stage}."))
                    .collect(),
            );
        });
    }

    fn write_verdicts(&self, page: &mut Page) {
        let given = self
            .verdicts
            .iter()
            .filter(|verdict| verdict.score != Score::NotApplicable);
        let given: Vec<&Verdict> = given.filter(|_| self.answer.is_some()).collect();
        if !given.is_empty() {
            page.heading("Verdicts");
        }
        for verdict in given {
            let other = match (self.against.get(&verdict.judge), &self.control) {
                (Some(Against::Control), Some(control)) => format!("{control}'s"),
                _ => "the logged one".to_owned(),
            };
            let order = match verdict.shown {
                Shown::First => format!(", with this answer as A and {other} as B"),
                Shown::Second => format!(", with this answer as B and {other} as A"),
                _ => String::new(),
            };
            let caption = match &verdict.score {
                Score::Unscored(reason) => {
                    format!("{} gave no score{order}: {reason}", verdict.judge)
                }
                score => format!("{} gave {}{order}", verdict.judge, figure(Some(score))),
            };
            match &verdict.explanation {
                Some(explanation) => page.quote_whole(&caption, explanation),
                None => page.paragraph(format!("{caption}.")),
            }
            for claim in &verdict.claims {
                let caption = if claim.supported {
                    "supported"
                } else {
                    "NOT supported"
                };
                page.quote_whole(caption, &claim.claim);
            }
        }
    }
}

fn outcome(outcome: &Outcome) -> &'static str {
    match outcome {
        Outcome::Answered => "answered",
        Outcome::Called => "called tools",
        Outcome::Refused => "refused",
        Outcome::CutOff => "cut off",
        Outcome::ToolLoop => "tool loop",
        Outcome::Failed(_) => "failed",
    }
}

fn figure(score: Option<&Score>) -> String {
    match score {
        Some(Score::Value(value)) => format!("{value:.2}"),
        Some(Score::Unscored(_)) => "unscored".to_owned(),
        _ => "-".to_owned(),
    }
}
