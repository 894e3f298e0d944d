//! Says what is wrong with one answer that was not wrong with the control's.

use reenact_analysis::{Summary, broken_by};
use reenact_events::Event;
use reenact_plan::{Error, expected_text};
use reenact_records::{Outcome, Reference, Scale, Score, Source, TrialRow};
use reenact_runfolder::{RunTexts, StoredEvent, Verdict};
use reenact_wire::Text;

use super::facts::{FactTexts, fact_causes};
use super::fields::field_causes;
use super::result::{BrokenAnswer, CallDifference, Cause, CauseKind, JudgeReason};
use crate::reading::reading;

/// A variant's trial beside the control's of the same repeat.
pub struct TrialPair<'a> {
    pub stored: &'a StoredEvent,
    pub row: &'a TrialRow,
    pub control: &'a TrialRow,
    /// The differences from the logged calls that the control does not share.
    pub wrong_calls: Vec<CallDifference>,
}

impl TrialPair<'_> {
    /// The answer with its causes. `instrument` is the one that it lost on, unless that is grades.
    pub fn explain(
        &self,
        texts: &RunTexts,
        summary: &Summary,
        instrument: Option<&str>,
    ) -> Result<BrokenAnswer, Error> {
        let Self {
            stored,
            row,
            control,
            ..
        } = *self;
        let (answer, control_answer) = (texts.answer(stored, row)?, texts.answer(stored, control)?);
        let [ours, theirs] =
            [&answer, &control_answer].map(|text| text.as_deref().unwrap_or_default());
        let (question, expected) = (texts.question(stored), expected_text(&stored.event));
        let verdicts = texts.verdicts(stored, row)?;

        let study = &texts.run.plan.study;
        let (mut gates, already) = (broken_by(study, row), broken_by(study, control));
        gates.retain(|gate| !already.contains(gate));
        let gates = gates.into_iter().map(|gate| CauseKind::BrokenRule { gate });
        let mut causes = Vec::from_iter(
            self.ending(ours, theirs)
                .into_iter()
                .chain(gates)
                .map(Cause::from),
        );
        causes.extend(self.wrong_calls.iter().map(|difference| Cause {
            in_control: quoted_in(theirs, difference.logged.as_deref()),
            in_answer: quoted_in(ours, difference.made.as_deref()),
            kind: CauseKind::ToolCall(difference.clone()),
        }));
        let of_fields = field_causes([row, control], [ours, theirs]);
        // Calls that are written out as an answer state no facts, and a field says more than its facts.
        let has_facts = control.outcome != Outcome::Called && of_fields.is_empty();
        causes.extend(of_fields);
        if has_facts {
            let is_trusted = row.reference != Reference::Flagged;
            let logged = if is_trusted {
                stored.event.statement()
            } else {
                Text::default()
            };
            let own = FactTexts {
                question: &question,
                reference: expected.as_deref().unwrap_or(&logged),
                control_answer: theirs,
                answer: if row.outcome == Outcome::Called {
                    ""
                } else {
                    ours
                },
            };
            let wanted = texts.fact_set(stored).filter(|_| is_trusted);
            causes.extend(fact_causes(&texts.run.reader(), wanted, &own, || {
                self.evidence(texts)
            })?);
        }
        let claims = verdicts.iter().flat_map(|verdict| &verdict.claims);
        causes.extend(claims.filter(|claim| !claim.supported).map(|claim| {
            Cause {
                in_answer: quoted_in(ours, Some(&claim.claim)),
                ..CauseKind::UnsupportedClaim {
                    claim: claim.claim.clone(),
                }
                .into()
            }
        }));
        let others = self
            .lost_inputs(texts)
            .into_iter()
            .chain(self.lower_scores(summary, instrument));
        causes.extend(others.map(Cause::from));
        Ok(BrokenAnswer {
            event: row.event.clone(),
            repeat: row.repeat,
            loss: 0.0,
            grades: None,
            question: question.to_string(),
            expected,
            control_answer: control_answer.as_deref().map(str::to_owned),
            answer: answer.as_deref().map(str::to_owned),
            causes,
            reasons: reasons(&verdicts),
        })
    }

    /// How far the trial fell on one instrument, as a share of its scale.
    pub fn fall(&self, summary: &Summary, name: &str) -> Option<f64> {
        let spec = summary.instrument(name);
        let before = match spec.scale {
            Scale::Pairwise => 0.5,
            _ => reading(self.control, name, summary).value()?,
        };
        let after = reading(self.row, name, summary).value()?;
        Some(spec.direction.gain(before - after) / spec.range())
    }

    fn ending(&self, answer: &str, control_answer: &str) -> Option<CauseKind> {
        let ending = |row: &TrialRow, answer: &str| match row.outcome {
            Outcome::CutOff => Some(CauseKind::CutOff),
            Outcome::ToolLoop => Some(CauseKind::ToolLoop),
            Outcome::Refused => Some(CauseKind::Refused),
            _ if row.declines => Some(CauseKind::Refused),
            Outcome::Answered if answer.trim().is_empty() => Some(CauseKind::Empty),
            _ => None,
        };
        ending(self.row, answer)
            .filter(|own| Some(own) != ending(self.control, control_answer).as_ref())
    }

    /// All that the variant's model was shown.
    fn evidence(&self, texts: &RunTexts) -> Result<Vec<Text>, Error> {
        let mut evidence = Vec::new();
        for message in texts
            .opening(self.stored, self.row)?
            .iter()
            .flat_map(|request| &request.messages)
        {
            evidence.push(message.text());
            evidence.extend(message.tool_results().map(|result| result.text.clone()));
        }
        let uses = texts.tool_uses(self.stored, self.row)?;
        evidence.extend(uses.into_iter().filter_map(|used| used.result));
        let chunks = self
            .stored
            .candidate
            .iter()
            .flat_map(|event| event.retrieved.iter().flatten());
        evidence.extend(chunks.filter_map(|chunk| Some(Text::from(&**chunk.text.as_ref()?))));
        Ok(evidence)
    }

    /// What a comparison's baseline was given, and its candidate was not.
    fn lost_inputs(&self, texts: &RunTexts) -> Vec<CauseKind> {
        let (baseline, design) = (&self.stored.event, &texts.run.plan.study.comparison);
        let Some((candidate, design)) = self.stored.candidate.as_ref().zip(design.as_ref()) else {
            return Vec::new();
        };
        let has =
            |event: &Event, id: &str| event.retrieved.iter().flatten().any(|chunk| chunk.id == id);
        let relevant = baseline.relevant.iter().flatten().filter(|(id, grade)| {
            **grade > 0.0
                && candidate.retrieved.is_some()
                && has(baseline, id)
                && !has(candidate, id)
        });
        let vanished = self
            .row
            .compared
            .iter()
            .flat_map(|compared| &compared.vanished);
        let lines = vanished.filter_map(|&at| design.shapes.get(at as usize));
        (relevant.map(|(id, _)| CauseKind::LostDocument { id: id.clone() }))
            .chain(lines.map(|line| CauseKind::VanishedLine {
                line: line.shape.clone(),
                place: line.place.clone(),
            }))
            .collect()
    }

    /// The falls on instruments whose grounds no other cause gives.
    fn lower_scores(&self, summary: &Summary, instrument: Option<&str>) -> Vec<CauseKind> {
        let shown = summary.instruments.iter().filter(|spec| match spec.source {
            Source::Scorer => true,
            Source::Ranking | Source::Citations | Source::Abstention => {
                instrument == Some(&spec.name)
            }
            _ => false,
        });
        let lower = shown.filter_map(|spec| {
            let [before, after] =
                [self.control, self.row].map(|row| reading(row, &spec.name, summary).value());
            let (before, after, instrument) = (before?, after?, spec.name.clone());
            (after < before).then_some(CauseKind::LowerScore {
                instrument,
                before,
                after,
            })
        });
        lower.collect()
    }
}

fn quoted_in(text: &str, words: Option<&str>) -> Vec<String> {
    let found = words.filter(|words| !words.is_empty() && text.contains(words));
    Vec::from_iter(found.map(str::to_owned))
}

/// Each judge's reason for the lower of its scores, with the harshest judge first.
fn reasons(verdicts: &[Verdict]) -> Vec<JudgeReason> {
    let given =
        verdicts
            .iter()
            .filter_map(|verdict| match (&verdict.score, &verdict.explanation) {
                (Score::Value(score), Some(reason)) if !reason.trim().is_empty() => {
                    Some((*score, verdict, reason))
                }
                _ => None,
            });
    let mut given = Vec::from_iter(given);
    given.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut reasons: Vec<JudgeReason> = Vec::new();
    for (_, verdict, reason) in given {
        if reasons.iter().all(|earlier| earlier.judge != verdict.judge) {
            reasons.push(JudgeReason {
                judge: verdict.judge.clone(),
                shown: verdict.shown,
                reason: reason.clone(),
            });
        }
    }
    reasons
}
