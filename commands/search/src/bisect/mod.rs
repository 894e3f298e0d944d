//! Finds which edits to a system prompt did the harm.
//!
//! `edits` splits the change, `screen` finds suspects, `confirm` tests them, and `found` holds the
//! result. None of them does I/O.

pub mod confirm;
pub mod edits;
mod found;
pub mod screen;

use std::collections::{BTreeMap, HashSet};

use reenact_plan::Error;
use reenact_records::CONTROL;
use reenact_stats::min_conversations_for_difference;
use reenact_variants::SystemChange;
use serde_json::{Value, json};

use self::confirm::{Confirmation, is_harm_left};
use self::edits::Edits;
pub(crate) use self::found::Bisected;
use self::found::NamedCause;
use self::screen::{Mixture, Replay, mixtures, suspects};
use crate::scores::{Measure, Scores};
use crate::stage::{Stage, Stages, Stop};
use crate::subject::{Case, Subject, Table, conversations, system_prompt};

const MOST_EDITS: usize = 1000;
/// The arm with none of the edits, where the variant's other changes keep that from being the control.
const UNEDITED: &str = "unedited";

/// The stages of each round. A round after the first is run only if some harm is unexplained.
/// Each names a harmless edit at most 2.5% of the time.
pub const ROUNDS: [[&str; 2]; 2] = [["screen", "confirm"], ["screen-2", "confirm-2"]];

/// The replays of a round that go to screening. The rest confirm.
pub fn screening_share(replays: usize) -> usize {
    replays * 45 / 100
}

pub(crate) struct Bisect<'a> {
    subject: &'a Subject<'a>,
    cases: Vec<Case>,
    edits: Edits,
    change: &'a SystemChange,
    replays: usize,
    has_other_changes: bool,
}

impl<'a> Bisect<'a> {
    pub fn new(subject: &'a Subject<'a>, replays: usize) -> Result<Self, Error> {
        let refuse = |what: &str| subject.refusal(format!("variant `{}` {what}", subject.arm.name));
        let change = (subject.arm.changes.system.as_ref())
            .ok_or_else(|| refuse("does not change the system prompt; name one that has `system`, or use [attribution]"))?;
        let mut cases = subject.cases.clone();
        let edits = match change {
            SystemChange::Append(text) => Edits::between("", text),
            SystemChange::Replace { from, to } => Edits::between(from, to),
            SystemChange::ReplaceAndAppend { .. } => {
                return Err(refuse(
                    "both replaces and appends; give its whole new prompt as `text`",
                ));
            }
            SystemChange::Text(text) => {
                let mut counts: BTreeMap<u64, usize> = BTreeMap::new();
                (cases.iter()).for_each(|case| *counts.entry(case.prompt).or_default() += 1);
                let commonest = counts
                    .into_iter()
                    .max_by_key(|&(_, count)| count)
                    .map(|(prompt, _)| prompt);
                cases.retain(|case| Some(case.prompt) == commonest);
                let event = cases
                    .first()
                    .map(|case| subject.event(case.place))
                    .transpose()?;
                Edits::between(
                    &event
                        .map(|event| system_prompt(event.prompt()))
                        .unwrap_or_default(),
                    text,
                )
            }
        };
        let (count, needed) = (edits.count(), min_conversations_for_difference());
        if (conversations(&cases) as u64) < needed {
            return Err(refuse(&format!(
                "makes the same edits in fewer than {needed} conversations; sample more events, or use `replace` if the logged prompts differ"
            )));
        }
        if count == 0 {
            return Err(refuse(
                "changes no sentence of the prompt; there is nothing to bisect",
            ));
        }
        if count > MOST_EDITS {
            return Err(refuse(&format!(
                "makes {count} edits, and the limit is {MOST_EDITS}; change one part of the prompt at a time, with `replace`"
            )));
        }
        let has_other_changes = subject
            .variant("", None)
            .keys()
            .any(|key| !["name", "ablation"].contains(&key.as_str()));
        Ok(Self {
            subject,
            cases,
            edits,
            change,
            replays,
            has_other_changes,
        })
    }

    pub fn foresee(&self) -> Vec<Stage> {
        let confirmation = Confirmation::new(self.edits.count(), &[vec![0]]);
        let rounds = (0..ROUNDS.len())
            .map(|round| [self.screening(round), self.confirming(round, &confirmation)]);
        rounds.flatten().collect()
    }

    /// The arms that have no edit.
    fn baselines(&self) -> usize {
        1 + usize::from(self.has_other_changes)
    }

    fn mixtures(&self, round: usize) -> Vec<Mixture> {
        let mut mixtures = mixtures(
            self.subject.plan.trials.seed.wrapping_add(round as u64),
            self.edits.count(),
            self.cases.len(),
            screening_share(self.replays),
            self.baselines(),
        );
        mixtures.retain(|mixture| !mixture.edits.is_empty());
        mixtures
    }

    /// The name of the arm that confirms with these edits.
    fn name(&self, edits: &[usize]) -> String {
        let numbers = |edits: &mut dyn Iterator<Item = usize>| {
            Vec::from_iter(edits.map(|edit| (edit + 1).to_string())).join("-")
        };
        match edits.len() {
            0 if self.has_other_changes => UNEDITED.into(),
            0 => CONTROL.into(),
            1 | 2 => format!("edit-{}", numbers(&mut edits.iter().copied())),
            count if count == self.edits.count() => "all-edits".into(),
            _ => format!(
                "all-but-{}",
                numbers(&mut (0..self.edits.count()).filter(|edit| !edits.contains(edit)))
            ),
        }
    }

    fn variant(&self, name: &str, edits: &[usize]) -> Table {
        let text = self.edits.apply(edits);
        let system = match self.change {
            SystemChange::Append(_) => json!({"append": text}),
            SystemChange::Replace { from, .. } => json!({"replace": [from, text]}),
            _ => json!({"text": text}),
        };
        self.subject.variant(name, Some(system))
    }

    fn with_baseline(&self, variants: impl Iterator<Item = Table>) -> Vec<Table> {
        let unedited = self
            .has_other_changes
            .then(|| self.subject.variant(UNEDITED, None));
        unedited.into_iter().chain(variants).collect()
    }

    fn screened(&self, round: usize) -> &[Case] {
        let events = self
            .mixtures(round)
            .into_iter()
            .flat_map(|mixture| mixture.events);
        &self.cases[..events.max().map_or(0, |last| last + 1)]
    }

    fn screening(&self, round: usize) -> Stage {
        let variants = self
            .mixtures(round)
            .into_iter()
            .enumerate()
            .map(|(at, mixture)| {
                let ids = mixture
                    .events
                    .iter()
                    .map(|&event| self.cases[event].id.as_str());
                let mut table = self.variant(&mixture_name(at), &mixture.edits);
                table.insert("where".into(), json!({"id": Value::from_iter(ids)}));
                table
            });
        Stage {
            name: ROUNDS[round][0],
            cases: self.screened(round).to_vec(),
            variants: self.with_baseline(variants),
            repeats: Some(1),
            confirms: false,
        }
    }

    fn confirming(&self, round: usize, confirmation: &Confirmation) -> Stage {
        let left = self.replays - screening_share(self.replays);
        let (events, repeats) = confirmation.size(self.cases.len(), left, self.baselines());
        // Conversations that chose the suspects are used only when there are no others.
        let screened: HashSet<_> = self.screened(round).iter().map(|case| case.unit).collect();
        let mut cases = self.cases.clone();
        cases.sort_by_key(|case| screened.contains(&case.unit));
        cases.truncate(events);
        let variants =
            (confirmation.arms.iter()).map(|edits| self.variant(&self.name(edits), edits));
        Stage {
            name: ROUNDS[round][1],
            cases,
            variants: self.with_baseline(variants),
            repeats: u32::try_from(repeats).ok(),
            confirms: true,
        }
    }

    pub async fn search(&self, stages: &mut impl Stages, found: &mut Bisected) -> Result<(), Stop> {
        found.edits = self.edits.count();
        found.other_prompts = self.subject.cases.len() - self.cases.len();
        found.keeps_other_changes = self.has_other_changes;
        let mut replays = Vec::new();
        for round in 0..ROUNDS.len() {
            self.search_round(round, stages, &mut replays, found)
                .await?;
            if !is_harm_left(found.unexplained) {
                break;
            }
        }
        Ok(())
    }

    /// Adds a stage's scores to those that choose suspects. `arms` has the name and the edits of each.
    /// The stage's events count as new ones, since it may have drawn their baseline again.
    fn gather(
        &self,
        (stage, scores): (&Stage, &Scores),
        measure: &Measure,
        arms: impl Iterator<Item = (String, Vec<usize>)>,
        replays: &mut Vec<Replay>,
    ) {
        let first = replays
            .iter()
            .map(|replay| replay.event + 1)
            .max()
            .unwrap_or(0);
        let baseline = self.name(&[]);
        for (arm, edits) in arms {
            replays.extend(stage.cases.iter().zip(first..).filter_map(|(case, event)| {
                let gain = |arm: &str| scores.gain(measure, arm, &case.id);
                let gain = gain(&arm)? - gain(&baseline)?;
                Some(Replay {
                    event,
                    edits: edits.clone(),
                    gain,
                })
            }));
        }
    }

    /// Picks suspects from all the replays so far, and tests them. Its causes replace any earlier ones.
    async fn search_round(
        &self,
        round: usize,
        stages: &mut impl Stages,
        replays: &mut Vec<Replay>,
        found: &mut Bisected,
    ) -> Result<(), Stop> {
        let stage = self.screening(round);
        let scores = stages.run(&stage).await?;
        // The instrument is chosen before any fresh draw, so that the choice cannot favour a cause.
        let measure = (found.measure.clone())
            .or_else(|| scores.clearest_loss(&self.name(&[])))
            .ok_or_else(Stop::unscored)?;
        let arms = self.mixtures(round).into_iter().enumerate();
        let arms = arms.map(|(at, mixture)| (mixture_name(at), mixture.edits));
        self.gather((&stage, &scores), &measure, arms, replays);

        let confirmation = Confirmation::new(found.edits, &suspects(found.edits, replays));
        let stage = self.confirming(round, &confirmation);
        let scores = stages.run(&stage).await?;
        let arms = (confirmation.arms.iter()).map(|edits| (self.name(edits), edits.clone()));
        self.gather((&stage, &scores), &measure, arms, replays);
        let units = Vec::from_iter(stage.cases.iter().map(|case| case.unit));
        let conclusion = confirmation.conclude(&units, |edits, event| {
            scores.gain(&measure, &self.name(edits), &stage.cases[event].id)
        });
        found.causes.clear();
        for cause in &conclusion.causes {
            found.causes.extend(cause.edits.iter().map(|&edit| {
                NamedCause {
                    number: edit + 1,
                    edit: self.edits.get(edit),
                    difference: cause.difference,
                    with: cause
                        .edits
                        .iter()
                        .find(|&&other| other != edit)
                        .map(|other| other + 1),
                }
            }));
        }
        (found.unexplained, found.measure) = (conclusion.unexplained, Some(measure));
        Ok(())
    }
}

fn mixture_name(at: usize) -> String {
    format!("mixture-{}", at + 1)
}
