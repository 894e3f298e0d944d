//! Reads the scores that another tool gave the answers of a comparison.

use reenact_records::Score;

use super::scorer::{Answers, Scorer, Scoring, done};
use crate::event_run::Scored;

const NOT_LOGGED: &str = "its log has no such score for the event";

pub struct LoggedScores;

impl Scorer for LoggedScores {
    fn score<'a>(&self, answers: &'a Answers<'a>, scored: &'a mut Scored) -> Scoring<'a> {
        let Some(events) = answers.logs else {
            return done();
        };
        for logged in answers.run.plan.logged_scores() {
            let values = events.map(|event| event.scores.get(&logged.key).copied());
            for (row, value) in scored.rows.iter_mut().zip(values) {
                let score = match value {
                    Some(value) => Score::Value(value),
                    None if values == [None; 2] => Score::NotApplicable,
                    None => Score::Unscored(NOT_LOGGED.to_owned()),
                };
                row.scores.insert(logged.instrument.clone(), score);
            }
        }
        done()
    }
}
