//! Scores answers that are JSON or a label, field by field.

use reenact_events::Event;
use reenact_judges::fields::{Comparer, Field, FieldResult, grade_of_fields, is_label};
use reenact_judges::{AnswerKey, FactSet, Grade, differ_in_substance};
use reenact_plan::{FieldRules, Form, answer_schema};
use reenact_records::{
    Basis, CHANGED, Confusion, FIELDS, FieldsRow, GradePair, Invalid, Outcome, Reference, Score,
    TrialRow, VALID,
};
use serde_json::Value;

use super::logged_scores::are_graded_by_their_tool;
use super::scorer::{Answers, Scorer, Scoring, done};
use crate::event_run::{Scored, Trial};

/// Gives the scores `fields` and `valid_answers`. Where it can, it also grades the answers and says
/// which of them changed, in place of the rules for prose.
pub struct Fields;

impl Scorer for Fields {
    fn score<'a>(&self, answers: &'a Answers<'a>, scored: &'a mut Scored) -> Scoring<'a> {
        let Some(rules) = &answers.run.plan.fields else {
            return done();
        };
        let logs = answers
            .logs
            .map_or_else(|| vec![answers.run.event], Vec::from);
        let is_against_log = answers.logs.is_none() && answers.run.plan.has_logged_baseline();
        let rivals = answers.trials.iter().filter(|_| is_against_log);
        let rivals = Vec::from_iter(rivals.filter_map(|trial| trial.replayed.answer.as_deref()));
        match rules.form(&logs, &rivals) {
            Some(form) => {
                let expected = rules.expected(form, &logs);
                let event = Structured {
                    answers,
                    rules,
                    form,
                    logs,
                    expected,
                };
                event.score(&mut scored.rows);
            }
            None => (scored.rows.iter_mut())
                .for_each(|row| drop(row.scores.insert(FIELDS.to_owned(), Score::NotApplicable))),
        }
        done()
    }
}

/// An event whose answers should be JSON or a label.
struct Structured<'a> {
    answers: &'a Answers<'a>,
    rules: &'a FieldRules,
    form: Form,
    /// The event, or in a comparison the baseline's and the candidate's.
    logs: Vec<&'a Event>,
    expected: Vec<Value>,
}

/// One answer as it was read.
struct Answer {
    /// It is null if the answer has no JSON or label.
    value: Value,
    invalid: Option<Invalid>,
    declines: bool,
}

impl Structured<'_> {
    fn score(&self, rows: &mut [TrialRow]) {
        let trials = self.answers.trials;
        let read = trials
            .iter()
            .zip(&*rows)
            .map(|(trial, row)| self.read(trial, row));
        let read: Vec<Option<Answer>> = read.collect();
        let value = self.rules.logged(self.form, self.logs[0]);
        let logged = Answer {
            invalid: self.invalid(&value, None),
            value,
            declines: false,
        };
        let grade = |answer: &Option<Answer>| answer.as_ref().map(|answer| self.grade(answer));
        let is_graded = !self.expected.is_empty() && !are_graded_by_their_tool(self.answers);
        let grades = Vec::from_iter(read.iter().map(|answer| grade(answer).unwrap_or_default()));
        for (at, row) in rows.iter_mut().enumerate() {
            let other = self.answers.other(at);
            if is_graded {
                row.by_rules = Some(GradePair {
                    own: grades[at],
                    other: other.map_or_else(|| self.grade(&logged), |other| grades[other]),
                });
            }
            let is_scored = !self.expected.is_empty()
                || self.rules.basis == Basis::Likeness
                    && row.reference != Reference::Flagged
                    && !logged.value.is_null();
            let own = read[at].as_ref();
            let fields = own.map(|own| match is_scored {
                true if self.expected.is_empty() => self.like(&logged.value, &own.value),
                true => self.closest(&own.value),
                false => Vec::new(),
            });
            let failed = || Score::Unscored(trials[at].replayed.failure().to_owned());
            let score = match &fields {
                None if is_scored => failed(),
                fields => (fields.as_deref().and_then(share_right))
                    .map_or(Score::NotApplicable, Score::Value),
            };
            row.scores.insert(FIELDS.to_owned(), score);
            if self.form == Form::Json {
                let valid = own.map(|own| Score::Value(f64::from(own.invalid.is_none())));
                row.scores
                    .insert(VALID.to_owned(), valid.unwrap_or_else(failed));
            }
            row.fields = own.zip(fields).map(|(own, fields)| self.row(own, &fields));
            let theirs = other.map_or(Some(&logged), |other| read[other].as_ref());
            let is_baseline = other.is_some() && trials[at].arm.is_control;
            if let Some(changed) = own.zip(theirs).and_then(|both| self.changed(both.into())) {
                let is_changed = !is_baseline && (changed || self.other_calls(at));
                row.scores
                    .insert(CHANGED.to_owned(), Score::Value(f64::from(is_changed)));
            }
        }
    }

    /// It is `None` if the trial failed.
    fn read(&self, trial: &Trial, row: &TrialRow) -> Option<Answer> {
        let replayed = &trial.replayed;
        let call = replayed
            .made
            .last()
            .filter(|_| replayed.outcome == Outcome::Called);
        let text = call
            .map(|call| &call.arguments)
            .or(replayed.answer.as_ref())?;
        let value = self.rules.read(self.form, text, &self.logs);
        Some(Answer {
            invalid: self.invalid(&value, Some(trial)),
            declines: row.declines,
            value,
        })
    }

    /// A trial is held to the schema that it was sent, and else to that of its event.
    fn invalid(&self, value: &Value, trial: Option<&Trial>) -> Option<Invalid> {
        let sent = trial.and_then(|trial| {
            let is_call = trial.replayed.outcome == Outcome::Called;
            answer_schema(&trial.scenario.params, &trial.scenario.tools, is_call)
        });
        let mut logs = self.logs.iter();
        let schema = sent.or_else(|| {
            logs.find_map(|event| answer_schema(&event.params, &event.tools, event.ends_in_call()))
        });
        match self.form {
            Form::Label => None,
            Form::Json if value.is_null() => Some(Invalid::NotJson),
            Form::Json => {
                (!self.rules.schemas.allows(schema?, value)?).then_some(Invalid::OffSchema)
            }
        }
    }

    fn grade(&self, answer: &Answer) -> Grade {
        match grade_of_fields(&self.closest(&answer.value)) {
            _ if answer.invalid.is_some() => Grade::Wrong,
            Grade::Wrong if answer.declines && self.form == Form::Label => Grade::Declined,
            grade => grade,
        }
    }

    /// The fields against the accepted answer that the given one is closest to.
    fn closest<'v>(&'v self, given: &'v Value) -> Vec<Field<'v>> {
        let (reader, question) = (&self.answers.run.plan.reader, &self.answers.prose.question);
        let states = |wanted: &str, given: &str| {
            let key = AnswerKey::new(reader, question, [wanted], Some(true));
            let grade = key.grade(&reader.prose(given), false);
            (grade != Grade::Ungraded).then_some(grade == Grade::Correct)
        };
        // Free text with no fact in it, such as a reason, may be right in quite other words.
        let restates = |wanted: &str, given: &str| {
            let can_be_wrong =
                || given.trim().is_empty() || !FactSet::by_rules(reader, wanted, "").is_empty();
            states(wanted, given).filter(|&is_right| is_right || can_be_wrong())
        };
        // A label in a sentence is left to the rules for prose, and so is another way to say a yes,
        // a no or a letter.
        let is_short = |wanted: &Value| {
            wanted
                .as_str()
                .is_some_and(|text| text.len() <= "yes".len())
        };
        let sentence = given.as_str().filter(|text| {
            self.rules.pattern.is_none()
                && !self.rules.layout.has_label(text)
                && (!is_label(text) || self.expected.iter().all(is_short))
        });
        let each = self.expected.iter().map(|wanted| {
            let mut fields = self.comparer(&restates).fields(wanted, given);
            if let (Some((wanted, given)), [label]) =
                (wanted.as_str().zip(sentence), &mut fields[..])
                && states(wanted, given) == Some(true)
            {
                label.result = FieldResult::Right;
            }
            fields
        });
        let share = |fields: &Vec<Field>| share_right(fields).unwrap_or_default();
        each.min_by(|a, b| share(b).total_cmp(&share(a)))
            .unwrap_or_default()
    }

    fn like<'v>(&self, logged: &'v Value, given: &'v Value) -> Vec<Field<'v>> {
        let says_the_same = |one: &str, other: &str| self.says_the_same(one, other);
        self.comparer(&says_the_same).fields(logged, given)
    }

    /// It is `None` if neither answer could be read, since they are then compared as prose.
    fn changed(&self, [ours, theirs]: [&Answer; 2]) -> Option<bool> {
        let says_the_same = |one: &str, other: &str| self.says_the_same(one, other);
        (!ours.value.is_null() || !theirs.value.is_null()).then(|| {
            ours.invalid != theirs.invalid
                || self
                    .comparer(&says_the_same)
                    .differ(&ours.value, &theirs.value)
        })
    }

    /// Whether the calls on the way to an answer differ. A forced call is the answer itself.
    fn other_calls(&self, at: usize) -> bool {
        let trials = self.answers.trials;
        let other = self.answers.other(at).map(|other| &trials[other]);
        !self.logs.iter().any(|event| event.ends_in_call())
            && self.answers.run.calls_differ(&trials[at], other) == Some(true)
    }

    fn says_the_same(&self, one: &str, other: &str) -> Option<bool> {
        let (reader, question) = (&self.answers.run.plan.reader, &self.answers.prose.question);
        Some(!differ_in_substance(
            question,
            &reader.prose(one),
            &reader.prose(other),
        ))
    }

    fn comparer<'c>(
        &'c self,
        says_the_same: &'c dyn Fn(&str, &str) -> Option<bool>,
    ) -> Comparer<'c> {
        Comparer {
            layout: &self.rules.layout,
            ignore: &self.rules.settings.ignore,
            ordered: &self.rules.settings.ordered,
            says_the_same,
        }
    }

    fn row(&self, answer: &Answer, fields: &[Field]) -> FieldsRow {
        let mut row = FieldsRow {
            invalid: answer.invalid,
            ..FieldsRow::default()
        };
        for field in fields
            .iter()
            .filter(|field| field.result != FieldResult::Unknown)
        {
            let count = row.paths.entry(field.path.clone()).or_default();
            count.total += 1;
            count.right += u64::from(field.result == FieldResult::Right);
            let label = |value| self.rules.layout.label(&field.path, value);
            if let Some((wanted, given)) = label(field.wanted).zip(label(field.given))
                && field.result != FieldResult::Right
                && wanted != given
                && answer.invalid != Some(Invalid::NotJson)
            {
                row.confusions
                    .push(Confusion::once(&field.path, wanted, given));
            }
        }
        row
    }
}

fn share_right(fields: &[Field]) -> Option<f64> {
    let count = |result| fields.iter().filter(|field| field.result == result).count();
    let total = fields.len() - count(FieldResult::Unknown);
    (total > 0).then(|| count(FieldResult::Right) as f64 / total as f64)
}
