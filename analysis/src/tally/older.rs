//! Derives grades and changes of answer for rows of method 1, which stored neither.

use std::borrow::Cow;

use reenact_judges::Grade;
use reenact_records::{
    CHANGED, FACT_F1, GradePair, Outcome, RECALL, Reference, Score, Study, TrialRow,
};

/// One event's rows, graded by their recall of `expected`, with a score for whether their facts
/// changed.
pub fn with_grades<'a>(study: &Study, rows: &'a [TrialRow]) -> Cow<'a, [TrialRow]> {
    if study.method > 1 {
        return Cow::Borrowed(rows);
    }
    let with_grade = |row: &TrialRow| {
        let is_its_control = |other: &&TrialRow| {
            other.arm == study.control() && other.arm != row.arm && other.repeat == row.repeat
        };
        let control = rows.iter().find(is_its_control);
        let mut row = row.clone();
        row.declines = row.outcome == Outcome::Refused;
        row.by_rules = grade(&row).map(|own| GradePair {
            own,
            other: control.and_then(grade).unwrap_or_default(),
        });
        let changed = changed(study, &row, control);
        row.scores
            .extend(changed.map(|score| (CHANGED.to_owned(), score)));
        row
    };
    rows.iter().map(with_grade).collect()
}

fn grade(row: &TrialRow) -> Option<Grade> {
    let recall = row.scores.get(RECALL);
    Some(
        match recall.filter(|_| row.reference == Reference::Expected)? {
            Score::NotApplicable => return None,
            Score::Unscored(_) => Grade::Ungraded,
            Score::Value(1.0..) => Grade::Correct,
            Score::Value(_) if row.outcome == Outcome::Refused => Grade::Declined,
            Score::Value(0.0) => Grade::Wrong,
            Score::Value(_) => Grade::Partial,
        },
    )
}

fn changed(study: &Study, row: &TrialRow, control: Option<&TrialRow>) -> Option<Score> {
    let ours = row.scores.get(FACT_F1)?;
    let theirs = match control {
        Some(control) => control.scores.get(FACT_F1)?,
        None if study.comparison.is_some() => ours,
        None if row.reference == Reference::Expected => return None,
        None => &Score::Value(1.0),
    };
    Some(match (ours, theirs) {
        (Score::Value(ours), Score::Value(theirs)) => Score::Value(f64::from(ours != theirs)),
        (Score::Value(_), other) | (other, _) => other.clone(),
    })
}
