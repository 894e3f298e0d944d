//! Gives each answer its grade: the judges', or else that of the rules.

use reenact_events::{Event, Expected};
use reenact_judges::{AnswerKey, Evidence, Grade, Prose, unsupported_claims};
use reenact_plan::TrialPlan;
use reenact_records::{Against, GradePair, JudgeKind, Outcome, Score, TrialRow, grade_of_score};

use super::logged_scores::are_graded_by_their_tool;
use super::recall::available_evidence;
use super::scorer::{Answers, Scorer, Scoring, done};
use crate::event_run::Scored;

/// An `expected` text of more characters than this is taken for a whole answer.
const LONGEST_SHORT_ANSWER: usize = 60;

pub struct Grades;

impl Scorer for Grades {
    fn score<'a>(&self, answers: &'a Answers<'a>, scored: &'a mut Scored) -> Scoring<'a> {
        let (plan, rows) = (answers.run.plan, &mut scored.rows);
        let key = answer_key(plan, answers.run.event, &answers.prose.question);
        let are_graded_by_field = rows.iter().any(|row| row.by_rules.is_some());
        if key.is_given() && !are_graded_by_field && !are_graded_by_their_tool(answers) {
            by_rules(answers, &key, rows);
        }
        for row in rows {
            let by_cue = row.declines.then_some(Grade::Declined);
            let by_rules = row.by_rules.map(|pair| pair.own);
            let by_rules = by_rules.filter(|&grade| grade != Grade::Ungraded);
            row.grade = (row.is_invalid().then_some(Grade::Wrong))
                .or(by_judges(plan, row))
                .or(by_rules)
                .or(by_cue)
                .unwrap_or_default();
        }
        done()
    }
}

/// What an event says about the right answer. A turn that ends in calls is left to `actions`.
pub fn answer_key<'a>(
    plan: &TrialPlan,
    event: &'a Event,
    question: &'a Prose<'a>,
) -> AnswerKey<'a> {
    let is_answered = !event.ends_in_call();
    let accepted = event
        .expected
        .iter()
        .flat_map(Expected::all)
        .filter(|_| is_answered);
    AnswerKey::new(
        &plan.reader,
        question,
        accepted,
        event.answerable.filter(|_| is_answered),
    )
}

fn by_rules(answers: &Answers, key: &AnswerKey, rows: &mut [TrialRow]) {
    let (plan, texts) = (answers.run.plan, answers.prose);
    let grades = texts.answers.iter().zip(&*rows).map(|(answer, row)| {
        match answer
            .as_ref()
            .map(|answer| key.grade(answer, row.declines))
        {
            // The replay gave no answer at all, so it is wrong even though the rules cannot grade it.
            Some(Grade::Ungraded) if row.outcome != Outcome::Answered => Grade::Wrong,
            grade => grade.unwrap_or_default(),
        }
    });
    let grades: Vec<Grade> = grades.collect();
    let logged = key.grade(
        &texts.logged,
        plan.retrieval.declines(&texts.logged, &texts.question),
    );
    for (at, row) in rows.iter_mut().enumerate() {
        row.by_rules = Some(GradePair {
            own: grades[at],
            other: answers.other(at).map_or(logged, |other| grades[other]),
        });
    }
    count_unsupported_claims(answers, key, rows);
}

/// The rules check only what `expected` states. If that is a whole answer or comes from the
/// evidence, other claims are counted too, so that invented ones are noticed.
fn count_unsupported_claims(answers: &Answers, key: &AnswerKey, rows: &mut [TrialRow]) {
    let (plan, texts) = (answers.run.plan, answers.prose);
    let Some(expected) = key.accepted().first() else {
        return;
    };
    let sides = if answers.logs.is_some() {
        answers.trials
    } else {
        &answers.trials[..1]
    };
    let evidence = sides
        .iter()
        .flat_map(|trial| available_evidence(trial.scenario));
    let evidence = evidence.map(|text| &**text).chain([answers.question]);
    let evidence: Vec<_> = evidence
        .map(|text| plan.reader.read_evidence(text))
        .collect();
    let evidence: Vec<_> = evidence.iter().collect();
    let mut facts = answers.facts.iter().flat_map(|facts| facts.facts());
    let joint = Evidence::new(evidence.iter().copied());
    let is_grounded = facts.any(|fact| joint.states(fact));
    let is_whole = answers.reference.text().len() > LONGEST_SHORT_ANSWER;
    if is_grounded || is_whole {
        for (answer, row) in texts.answers.iter().zip(rows) {
            let claims = answer
                .as_ref()
                .map(|answer| unsupported_claims(answer, &[expected, &texts.question], &evidence));
            row.unsupported_claims = claims.and_then(|claims| u32::try_from(claims).ok());
        }
    }
}

fn by_judges(plan: &TrialPlan, row: &TrialRow) -> Option<Grade> {
    let judges = plan
        .judges
        .iter()
        .filter(|judge| judge.against == Against::Control);
    let grades = judges.filter_map(|judge| match (judge.kind, row.scores.get(&judge.name)) {
        (JudgeKind::Absolute, Some(Score::Value(score))) => Some(GradePair {
            own: grade_of_score(*score, row.declines),
            other: Grade::Ungraded,
        }),
        _ => row.judges.get(&judge.name)?.grades,
    });
    GradePair::median(grades).map(|pair| pair.own)
}
