//! Has a model write instructions for a worse variant, and tests the best on a sealed half.
//!
//! `writer` asks for the candidates, `quoting` finds the answers that one gives away, `rules`
//! chooses and confirms, `found` holds the result, and `pasting` writes its table.

mod found;
mod pasting;
mod quoting;
pub mod rules;
pub(crate) mod writer;

use std::collections::HashSet;

use reenact_document::counted;
use reenact_inspect::explain::Losses;
use reenact_plan::Error;
use reenact_records::CONTROL;
use reenact_stats::{ALPHA, min_conversations_for_difference};
use serde_json::{Value, json};

use self::found::Ending;
pub(crate) use self::found::Repaired;
use self::pasting::toml_of;
use self::quoting::given_away;
use self::rules::{Gain, is_confirmed, is_sealed, rank};
use crate::scores::{Measure, Scores};
use crate::stage::{Stage, Stages, Stop};
use crate::subject::{Case, Subject, conversations, system_prompt};

/// Every candidate is raced on this many events. If there are more, only the best go on to them.
const RACE_EVENTS: usize = 60;
const FINALISTS: usize = 2;
/// Half a sample may be too small for a verdict, and a needless search cannot confirm anything, so
/// weak evidence of a loss is enough to begin.
const CHANCE_TO_BEGIN: f64 = 0.1;

pub(crate) struct Repair<'a> {
    subject: &'a Subject<'a>,
    first: Vec<Case>,
    sealed: Vec<Case>,
    candidates: usize,
    examples: usize,
}

/// An instruction, with the ids of the events whose answers it gives away.
#[derive(Clone, Default)]
struct Candidate {
    name: String,
    instruction: String,
    given_away: HashSet<String>,
}

fn is_too_few(cases: &[Case]) -> bool {
    (conversations(cases) as u64) < min_conversations_for_difference()
}

impl<'a> Repair<'a> {
    pub fn new(
        subject: &'a Subject<'a>,
        candidates: usize,
        examples: usize,
    ) -> Result<Self, Error> {
        let seed = subject.plan.trials.seed;
        let (mut sealed, first): (Vec<_>, Vec<_>) =
            (subject.cases.iter().cloned()).partition(|case| is_sealed(seed, case.unit));
        let asked: HashSet<_> = first.iter().map(|case| case.question).collect();
        sealed.retain(|case| !asked.contains(&case.question));
        if is_too_few(&first) || is_too_few(&sealed) {
            return Err(subject.refusal(format!(
                "the halves of this variant's sample have {} and {}, and a repair needs at least {} in each; \
                 sample more events (copies of a question count once)",
                conversations(&first),
                counted(conversations(&sealed) as u64, "conversation"),
                min_conversations_for_difference()
            )));
        }
        Ok(Self {
            subject,
            first,
            sealed,
            candidates,
            examples,
        })
    }

    pub fn foresee(&self) -> Vec<Stage> {
        let usual = |at| {
            self.candidate(
                at,
                format!("{at}. {}", "An instruction of the usual length. ".repeat(5)),
            )
        };
        let candidates = Vec::from_iter((1..=self.candidates).map(usual));
        let mut stages = vec![
            self.stage("first-half", &self.first, &[]),
            self.stage("race", self.race_cases(), &candidates),
        ];
        if self.first.len() > RACE_EVENTS && candidates.len() > 1 {
            stages.push(self.stage("final", &self.first, &candidates[..FINALISTS]));
        }
        stages.push(self.sealed_stage(&self.sealed, &usual(0)));
        stages
    }

    fn name(&self) -> &str {
        &self.subject.arm.name
    }

    fn candidate(&self, number: usize, instruction: String) -> Candidate {
        Candidate {
            name: format!("{}-{number}", self.name()),
            instruction,
            given_away: HashSet::new(),
        }
    }

    fn race_cases(&self) -> &[Case] {
        &self.first[..self.first.len().min(RACE_EVENTS)]
    }

    /// The variant's own change to the system prompt, followed by the instruction.
    fn system_with(&self, instruction: &str) -> Value {
        let own = self.subject.table.get("system").and_then(Value::as_object);
        let mut system = own.cloned().unwrap_or_default();
        let appended = match system.get("append").and_then(Value::as_str) {
            Some(earlier) => format!("{earlier}\n\n{instruction}"),
            None => instruction.to_owned(),
        };
        system.insert("append".into(), appended.into());
        system.into()
    }

    /// A stage with the unrepaired variant and these candidates.
    fn stage(&self, name: &'static str, cases: &[Case], candidates: &[Candidate]) -> Stage {
        let unrepaired = self
            .subject
            .variant(self.name(), self.subject.table.get("system").cloned());
        let repaired = (candidates.iter()).map(|own| {
            self.subject
                .variant(&own.name, Some(self.system_with(&own.instruction)))
        });
        Stage {
            name,
            cases: cases.to_vec(),
            variants: [unrepaired].into_iter().chain(repaired).collect(),
            repeats: None,
            confirms: false,
        }
    }

    fn sealed_stage(&self, cases: &[Case], winner: &Candidate) -> Stage {
        let winner = Candidate {
            name: self.repaired_name(),
            ..winner.clone()
        };
        Stage {
            confirms: true,
            ..self.stage("sealed", cases, &[winner])
        }
    }

    fn repaired_name(&self) -> String {
        format!("{}-repaired", self.name())
    }

    pub async fn search(&self, stages: &mut impl Stages, found: &mut Repaired) -> Result<(), Stop> {
        found.outcome = Some(self.search_to_end(stages, found).await?);
        Ok(())
    }

    async fn search_to_end(
        &self,
        stages: &mut impl Stages,
        found: &mut Repaired,
    ) -> Result<Ending, Stop> {
        let scores = stages
            .run(&self.stage("first-half", &self.first, &[]))
            .await?;
        let measure = &scores.clearest_loss(CONTROL).ok_or_else(Stop::unscored)?;
        (found.measure, found.unrepaired_verdict) =
            (Some(measure.clone()), scores.verdict(self.name()));
        let Some((message, shown)) = self.message(&scores, measure)? else {
            return Ok(Ending::NotWorse);
        };
        let instructions = match stages.write(&message).await? {
            Ok(instructions) => instructions,
            Err(why) => {
                found.writer_error = Some(why);
                return Ok(Ending::UnusableReply);
            }
        };
        let mut candidates = Vec::new();
        for (instruction, number) in instructions.into_iter().zip(1..=self.candidates) {
            let given_away = given_away(self.subject, &instruction)?;
            candidates.push(Candidate {
                given_away,
                ..self.candidate(number, instruction)
            });
        }
        found.tried = candidates.len();
        for (name, cases) in [("race", self.race_cases()), ("final", &self.first)] {
            let scores = stages.run(&self.stage(name, cases, &candidates)).await?;
            candidates.retain(|own| self.new_harm(&scores, &own.name, cases).is_none());
            let gains = Vec::from_iter(candidates.iter().map(|own| {
                Vec::from_iter(scores.gains(measure, [&own.name, self.name()], cases).map(
                    |(case, gain)| Gain {
                        gain,
                        is_seen: shown.contains(&case.question)
                            || own.given_away.contains(&case.id),
                    },
                ))
            }));
            candidates = Vec::from_iter(
                rank(&gains)
                    .into_iter()
                    .take(FINALISTS)
                    .map(|at| candidates[at].clone()),
            );
            if candidates.len() < 2 || cases.len() == self.first.len() {
                break;
            }
        }
        match candidates.first() {
            Some(winner) => self.confirm(stages, winner, measure, found).await,
            None => Ok(Ending::NoneHelped),
        }
    }

    /// An instrument on which the arm loses to both the unrepaired variant and the control. An
    /// instruction to decline every question ends all wrong answers, but is no repair.
    fn new_harm(&self, scores: &Scores, arm: &str, cases: &[Case]) -> Option<String> {
        let harmed = scores.measures(arm).find(|measure| {
            [self.name(), CONTROL].into_iter().all(|other| {
                let difference = scores.difference(measure, [arm, other], cases);
                difference.is_some_and(|own| own.is_loss(ALPHA / 2.0))
            })
        });
        harmed.map(|measure| measure.instrument)
    }

    /// The writer's message and the questions that it shows, unless the variant was not worse.
    fn message(
        &self,
        scores: &Scores,
        measure: &Measure,
    ) -> Result<Option<(Value, HashSet<u64>)>, Error> {
        let loss = scores.difference(measure, [self.name(), CONTROL], &self.first);
        let is_worse = scores.verdict(self.name()).is_some_and(|verdict| {
            verdict.shows_harm()
                || !verdict.clears() && loss.is_some_and(|loss| loss.is_loss(CHANCE_TO_BEGIN))
        });
        if !is_worse {
            return Ok(None);
        }
        let explained =
            Losses::read(&scores.folder, &scores.summary, Some(self.name()))?.explain(None);
        let broken = explained
            .arms
            .iter()
            .flat_map(|arm| arm.answers.iter().chain(&arm.scored_lower));
        let mut shown = HashSet::new();
        let broken = broken.filter_map(|answer| {
            Some((
                self.first.iter().find(|case| case.id == answer.event)?,
                answer,
            ))
        });
        let (cases, examples): (Vec<_>, Vec<_>) = broken
            .filter(|(case, _)| shown.insert(case.question))
            .take(self.examples)
            .unzip();
        let Some(case) = cases.first() else {
            return Ok(None);
        };
        let event = self.subject.event(case.place)?;
        let setup = self.subject.plan.trials.setup(&event, self.subject.arm);
        let after = setup
            .map(|setup| system_prompt(&setup.scenario.messages))
            .unwrap_or_default();
        let message = writer::message(
            &system_prompt(event.prompt()),
            &after,
            &examples,
            self.candidates,
        );
        Ok(Some((message, shown)))
    }

    async fn confirm(
        &self,
        stages: &mut impl Stages,
        winner: &Candidate,
        measure: &Measure,
        found: &mut Repaired,
    ) -> Result<Ending, Stop> {
        let mut cases = self.sealed.clone();
        cases.retain(|case| !winner.given_away.contains(&case.id));
        found.given_away = self.sealed.len() - cases.len();
        if is_too_few(&cases) {
            return Ok(Ending::QuotesAnswers);
        }
        // Neither a new name, a new seed nor a few more events makes these a new problem.
        let questions = self.subject.cases.iter().map(|case| case.question);
        let half = json!([
            self.subject
                .variant("", self.subject.table.get("system").cloned()),
            questions.min()
        ]);
        let tested = json!([
            winner.instruction,
            measure,
            self.subject.plan.trials.seed,
            Vec::from_iter(cases.iter().map(|case| &case.id))
        ]);
        let number = stages
            .count_test(&half.to_string(), &tested.to_string())
            .await?;
        let scores = stages.run(&self.sealed_stage(&cases, winner)).await?;
        let (arm, system) = (self.repaired_name(), self.system_with(&winner.instruction));
        found.gain = scores.difference(measure, [&arm, self.name()], &cases);
        found.loses_on = self.new_harm(&scores, &arm, &cases);
        found.confirmed = is_confirmed(found.gain.as_ref(), number) && found.loses_on.is_none();
        found.suits_a_canary = found.confirmed && scores.suits_a_canary(&arm);
        (found.verdict, found.unrepaired_verdict) =
            (scores.verdict(&arm), scores.verdict(self.name()));
        let mut table = self.subject.table.clone();
        table.insert("system".into(), system.clone());
        found.toml = found.confirmed.then(|| toml_of(&table));
        (found.repair, found.instruction) = (Some(system), Some(winner.instruction.clone()));
        (found.arm, found.sealed_tests) = (Some(arm), Some(number));
        Ok(if found.confirmed {
            Ending::Confirmed
        } else {
            Ending::NotConfirmed
        })
    }
}
