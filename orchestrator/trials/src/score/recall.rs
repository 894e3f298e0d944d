//! Scores the facts in an event's answers. Each text is read once, for all arms.

use std::collections::{BTreeMap, BTreeSet};

use reenact_judges::{Context, Evidence, Fact, FactSet, Fate, Prose, Reading, assess};
use reenact_records::{FACT_F1, FactCounts, GROUNDING, RECALL, Score};
use reenact_variants::Scenario;
use reenact_wire::Text;

use super::judge_call::Measured;
use super::scorer::{Answers, Scorer, Scoring, done};
use crate::event_run::Scored;
use crate::replay_result::ReplayResult;

const NAMES: [&str; 3] = [RECALL, FACT_F1, GROUNDING];

/// Gives recall, fact F1 and grounding.
pub struct Facts;

impl Scorer for Facts {
    fn score<'a>(&self, answers: &'a Answers<'a>, scored: &'a mut Scored) -> Scoring<'a> {
        let readings = Readings::new(answers);
        for (at, (trial, row)) in answers.trials.iter().zip(&mut scored.rows).enumerate() {
            let control = answers.trials[answers.other(at).unwrap_or(at)].scenario;
            let (scores, facts) = readings.score(
                trial.scenario,
                control,
                &trial.replayed,
                answers.prose.answers[at].as_ref(),
            );
            row.scores.extend(scores);
            row.facts = facts;
        }
        done()
    }
}

/// Arms share an event's texts, so a text's address identifies it without reading its bytes.
type Address = *const u8;

struct Readings<'a> {
    facts: &'a Measured<FactSet>,
    question: &'a Reading<'a>,
    reference: &'a Reading<'a>,
    evidence: BTreeMap<Address, Reading<'a>>,
    /// Supported facts are counted only in a replay, not in a comparison.
    counts_supported: bool,
}

/// Everything that an arm's model was shown at first or could have fetched.
pub fn available_evidence(own: &Scenario) -> impl Iterator<Item = &Text> {
    own.evidence.iter().chain(own.tape.available())
}

impl<'a> Readings<'a> {
    fn new(answers: &Answers<'a>) -> Self {
        let plan = answers.run.plan;
        let texts = answers.trials.iter().flat_map(|trial| {
            let replayed = &trial.replayed;
            available_evidence(trial.scenario)
                .chain(&replayed.fetched)
                .chain(&replayed.uncut)
        });
        Self {
            facts: answers.facts,
            question: answers.given,
            reference: answers.reference,
            evidence: texts
                .map(|text| (text.as_ptr(), plan.reader.read_evidence(text)))
                .collect(),
            counts_supported: answers.logs.is_none(),
        }
    }

    fn readings<'t>(&self, texts: impl Iterator<Item = &'t Text>) -> Vec<&Reading<'a>> {
        texts
            .filter_map(|text| self.evidence.get(&text.as_ptr()))
            .collect()
    }

    fn score(
        &self,
        own: &Scenario,
        control: &Scenario,
        replayed: &ReplayResult,
        answer: Option<&Prose>,
    ) -> (BTreeMap<String, Score>, FactCounts) {
        let named = |scores: [Score; 3]| NAMES.map(String::from).into_iter().zip(scores).collect();
        let all = |score: Score| {
            (
                named([(); 3].map(|()| score.clone())),
                FactCounts::default(),
            )
        };
        let unscored = |reason: &str| all(Score::Unscored(reason.to_owned()));
        let (facts, answer) = match (self.facts, answer) {
            (Err(reason), _) => return unscored(reason),
            (Ok(facts), None) if facts.is_empty() => return all(Score::NotApplicable),
            (Ok(_), None) => return unscored(replayed.failure()),
            (Ok(facts), Some(answer)) => (facts, answer.reading()),
        };
        let context = Context {
            answer: &answer,
            question: self.question,
            reference: self.reference,
            shown: &self.readings(own.evidence.iter().chain(&replayed.fetched)),
            available: &self.readings(
                own.tape
                    .available()
                    .filter(|text| replayed.is_current(text)),
            ),
        };
        let assessment = assess(facts, &context);
        let scores = [assessment.recall, assessment.f1, assessment.grounding]
            .map(|value| value.map_or(Score::NotApplicable, Score::Value));
        let supported = self.counts_supported.then(|| {
            let evidence = self.readings(available_evidence(control).chain(&replayed.fetched));
            let evidence = Evidence::new(evidence);
            let is_supported = |fact: &&Fact| evidence.states(fact);
            assessment.own.facts().iter().filter(is_supported).count() as u32
        });
        (
            named(scores),
            FactCounts {
                supported,
                removed: self.removed(facts, own, control, replayed),
                ..count(facts, &assessment.fates)
            },
        )
    }

    /// Counts the facts that this arm's change removed from the evidence or from a live result.
    fn removed(
        &self,
        facts: &FactSet,
        own: &Scenario,
        control: &Scenario,
        replayed: &ReplayResult,
    ) -> u32 {
        let kept: BTreeSet<Address> = available_evidence(own).map(|text| text.as_ptr()).collect();
        let lost = available_evidence(control).filter(|text| !kept.contains(&text.as_ptr()));
        let lost = self.readings(lost);
        if lost.is_empty() && replayed.uncut.is_empty() {
            return 0;
        }
        let kept = || available_evidence(own).chain(&replayed.fetched);
        let current = self.readings(kept().filter(|text| replayed.is_current(text)));
        let (kept, uncut) = (self.readings(kept()), self.readings(replayed.uncut.iter()));
        let [lost, kept, uncut, current] = [lost, kept, uncut, current].map(Evidence::new);
        facts
            .facts()
            .iter()
            .filter(|fact| {
                (lost.states(fact) && !kept.states(fact))
                    || (uncut.states(fact) && !current.states(fact))
            })
            .count() as u32
    }
}

fn count(facts: &FactSet, fates: &[Fate]) -> FactCounts {
    let mut counts = FactCounts {
        dropped_invented: facts.invented,
        dropped_echoes: facts.echoes,
        ..FactCounts::default()
    };
    for (fact, fate) in facts.facts().iter().zip(fates) {
        let of_type = counts
            .by_type
            .entry(fact.kind().name().to_owned())
            .or_default();
        of_type.total += 1;
        match fate {
            Fate::Found => of_type.found += 1,
            Fate::Unavailable => counts.unavailable += 1,
            Fate::NotFetched => counts.not_fetched += 1,
            Fate::NotUsed => counts.not_used += 1,
        }
    }
    counts
}
