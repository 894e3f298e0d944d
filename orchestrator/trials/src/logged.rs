//! A comparison's trials, which are read from its two logs and then scored as replays are.

use reenact_events::Event;
use reenact_judges::{FactSet, Grade, Reading};
use reenact_plan::{
    Arm, Error, Logs, PairQuestion, QuestionMatch, find_conflict, other_expected, share_fields,
};
use reenact_records::{
    ComparedRow, FACT_F1, FIELDS, FactCounts, GradePair, JudgeKind, RECALL, Reference, Score,
    TrialRow,
};
use reenact_variants::{Changes, Mode, ReplayContext, Scenario, apply};
use reenact_wire::Text;

use crate::event_run::{EventRun, Scored, Stopped, Trial};
use crate::replay_result::ReplayResult;
use crate::score::judge_call::Measured;
use crate::score::retrieval::score_side;
use crate::score::scorer::{Answers, Texts};

/// Why the candidate is unscored on an event that only the baseline has.
pub const NO_CANDIDATE_EVENT: &str = "the candidate's log lacks the event";
const OTHER_QUESTION: &str = "the candidate was asked another question";
const OTHER_EXPECTED: &str = "the two logs expect different answers";

/// A baseline's event with the candidate's matching one.
struct Pair<'a> {
    logs: &'a Logs,
    /// If the candidate has no event with the same question, the baseline's is on both sides.
    events: [&'a Event; 2],
    asked: PairQuestion,
    /// Why the candidate is unscored.
    failure: Option<&'static str>,
}

impl EventRun<'_> {
    /// `arms` is the baseline, then perhaps the candidate.
    pub(crate) async fn score_logged(
        &self,
        logs: &Logs,
        mut candidate: Option<Event>,
        arms: &[Arm],
    ) -> Result<Scored, Stopped> {
        let pattern = self.plan.evidence_pattern.as_ref();
        let mut event = self.event.clone();
        let asked = candidate
            .as_ref()
            .map(|candidate| PairQuestion::of([&event, candidate], pattern));
        let asked = asked.filter(|asked| asked.likeness != QuestionMatch::OtherQuestion);
        if let Some(candidate) = candidate.as_mut().filter(|_| asked.is_some()) {
            share_fields(&mut event, candidate);
        }
        let pair = match (&candidate, asked) {
            (Some(candidate), Some(asked)) => Pair {
                logs,
                events: [&event, candidate],
                asked,
                failure: None,
            },
            _ => Pair {
                logs,
                events: [&event; 2],
                asked: PairQuestion::of([&event; 2], pattern),
                failure: Some(
                    candidate
                        .as_ref()
                        .map_or(NO_CANDIDATE_EVENT, |_| OTHER_QUESTION),
                ),
            },
        };
        let run = EventRun {
            event: &event,
            ..*self
        };
        let mut scored = run.score_answers(&pair, arms).await?;
        if let (Some(reason), [baseline, candidate]) = (pair.failure, &mut scored.rows[..]) {
            leave_unscored(baseline, candidate, reason);
        }
        if let Some(texts) = other_expected(pair.events).filter(|_| pair.has_answers()) {
            self.leave_expected_unscored(texts, &mut scored);
        }
        // A gate applies to whatever the candidate did, even if its question differs.
        for ((own, baseline), row) in [(Some(&event), None), (candidate.as_ref(), Some(&event))]
            .into_iter()
            .zip(&mut scored.rows)
        {
            if let Some(own) = own {
                let answer = own.has_answer().then(|| own.answer());
                self.plan.gates.check(own, baseline, answer.as_deref(), row);
            }
        }
        Ok(scored)
    }

    /// Leaves unscored whatever compared the candidate with an `expected` text that is not its own.
    fn leave_expected_unscored(&self, [one, other]: [String; 2], scored: &mut Scored) {
        let Some(row) = scored.rows.get_mut(1) else {
            return;
        };
        let unscored = || Score::Unscored(OTHER_EXPECTED.to_owned());
        let adds_facts = |one, other| !FactSet::by_rules(&self.plan.reader, one, other).is_empty();
        if adds_facts(&one, &other) || adds_facts(&other, &one) {
            row.facts = FactCounts::default();
            (row.scores).extend([RECALL, FACT_F1].map(|name| (name.into(), unscored())));
        }
        for row in &mut scored.rows {
            let ungraded = GradePair {
                own: Grade::Ungraded,
                other: Grade::Ungraded,
            };
            row.by_rules = Some(ungraded);
            if let Some(fields) = &mut row.fields {
                fields.paths.clear();
                fields.confusions.clear();
                row.scores.insert(FIELDS.to_owned(), unscored());
            }
            if row.judges.values().all(|judged| judged.grades.is_none()) {
                row.grade = Grade::Ungraded;
            }
        }
        let Some(row) = scored.rows.get_mut(1) else {
            return;
        };
        let graders = (self.plan.judges.iter()).filter(|judge| judge.kind == JudgeKind::Absolute);
        (row.scores).extend(graders.map(|judge| (judge.name.clone(), unscored())));
        scored.submissions.clear();
        for row in &mut scored.rows {
            let scorers = self.plan.scorers.iter().map(|scorer| &scorer.name);
            let logged = self
                .plan
                .logged_scores()
                .iter()
                .map(|score| &score.instrument);
            (row.scores).extend(scorers.chain(logged).map(|name| (name.clone(), unscored())));
        }
    }

    async fn score_answers(&self, pair: &Pair<'_>, arms: &[Arm]) -> Result<Scored, Stopped> {
        let (reader, pattern) = (&self.plan.reader, self.plan.evidence_pattern.as_ref());
        let [Some(ours), Some(theirs)] = [0, 1].map(|side| self.scenario(pair, side)) else {
            self.replies.give_up(Error::bad_input(
                "an event could not be read as it was logged",
            ));
            return Err(Stopped);
        };
        let scenarios = [ours, theirs];
        let trials: Vec<_> = (arms.iter().zip(&scenarios).enumerate())
            .map(|(side, (arm, scenario))| pair.trial(side, arm, scenario))
            .collect();
        let kind = match self.event.expected {
            Some(_) => Reference::Expected,
            None => Reference::Logged,
        };
        let mut rows: Vec<_> = trials.iter().map(|trial| self.row(trial, kind)).collect();
        if let Some(candidate) = rows.get_mut(1).filter(|_| pair.failure.is_none()) {
            candidate.compared = Some(self.compared(pair));
        }
        if !pair.has_answers() {
            let searched = rows
                .iter_mut()
                .take(if pair.failure.is_some() { 1 } else { 2 });
            for (side, row) in searched.enumerate() {
                score_side(self.plan, pair.events, side, None, row);
            }
            return Ok(Scored {
                rows,
                facts: None,
                submissions: Vec::new(),
            });
        }

        let asked = reader.read(pair.asked.given());
        let (facts, reference) = self.reference_facts(pair, &scenarios, &asked).await?;
        let compared = rows.get_mut(1).and_then(|row| row.compared.as_mut());
        if let (Some(compared), Ok(pool), Reference::Logged) = (compared, &facts, kind) {
            let evidence = scenarios.each_ref().map(|scenario| &scenario.evidence[..]);
            compared.conflict = find_conflict(reader, pool, pair.events, evidence);
        }
        let evidence = || pair.asked.evidence_for_judges(pair.events, pattern);
        let answers = Answers {
            run: self,
            trials: &trials,
            question: &pair.asked.question,
            given: &asked,
            facts: &facts,
            reference: &reader.read(&reference),
            evidence: &evidence,
            logs: Some(pair.events),
            prose: &Texts::read(self.plan, &pair.asked.question, "", &trials),
        };
        answers.score(rows).await
    }

    /// What one side's model was shown.
    fn scenario(&self, pair: &Pair, side: usize) -> Option<Scenario> {
        let setting = ReplayContext {
            seed: self.plan.seed,
            mode: Mode::Frozen,
            chars_per_token: 1.0,
            exact: &[],
            evidence_pattern: self.plan.evidence_pattern.as_ref(),
            has_live_tools: false,
        };
        let event = pair.events[side];
        let mut scenario = apply(event, &Changes::default(), &setting).ok()?;
        let unmarked = pair
            .asked
            .unmarked
            .as_ref()
            .map(|texts| texts[side].clone());
        scenario.evidence.extend(unmarked);
        let chunks = (pair.asked).unsent_chunks(event, side, setting.evidence_pattern);
        scenario.evidence.extend(chunks);
        Some(scenario)
    }

    /// The facts that both answers are scored against, and a text that states them.
    ///
    /// With no `expected` text, using the baseline's facts would always favour the baseline. So the
    /// facts of both answers are pooled, and those that the evidence states are kept.
    async fn reference_facts(
        &self,
        pair: &Pair<'_>,
        scenarios: &[Scenario; 2],
        asked: &Reading<'_>,
    ) -> Result<(Measured<FactSet>, Text), Stopped> {
        let reader = &self.plan.reader;
        if let Some(expected) = &self.event.expected {
            let is_action = pair.events.iter().all(|event| event.ends_in_call());
            let text = if is_action { "" } else { expected.first() };
            return Ok((self.facts(&reader.read(text), asked).await?, text.into()));
        }
        let mut statements = pair.events.map(|event| event.statement().to_string());
        statements.sort();
        let pooled = statements.join("\n\n");
        let mut facts = self.facts(&reader.read(pooled.trim()), asked).await?;
        let Ok(pool) = &mut facts else {
            return Ok((facts, Text::default()));
        };
        let evidence = scenarios.iter().flat_map(|scenario| &scenario.evidence);
        let evidence: Vec<_> = evidence.map(|text| reader.read_evidence(text)).collect();
        let evidence = reenact_judges::Evidence::new(&evidence);
        pool.retain(|fact| evidence.states(fact));
        let spans: Vec<_> = pool.spans().into_iter().map(|span| span.text).collect();
        Ok((facts, spans.join(";\n").into()))
    }

    fn compared(&self, pair: &Pair) -> ComparedRow {
        let (reader, [baseline, candidate]) = (&self.plan.reader, pair.events);
        let agreement = (pair.has_answers() && self.event.expected.is_none()).then(|| {
            let facts = FactSet::by_rules(reader, &baseline.statement(), pair.asked.given());
            facts.share_stated_in(&reader.read(&candidate.answer()))
        });
        ComparedRow {
            agreement: agreement.flatten(),
            ..pair.logs.shapes.lost(baseline, candidate)
        }
    }
}

impl<'a> Pair<'a> {
    /// Where only one side answered, the other's silence is scored as an empty answer.
    fn has_answers(&self) -> bool {
        self.logs.have_answers && self.events.iter().any(|event| event.has_answer())
    }

    fn trial(&self, side: usize, arm: &'a Arm, scenario: &'a Scenario) -> Trial<'a> {
        let event = self.events[side];
        let (model, replayed) = match self.failure.filter(|_| !arm.is_control) {
            Some(reason) => (None, ReplayResult::failed(reason)),
            None => (event.model.as_deref(), self.replayed(event)),
        };
        Trial {
            arm,
            model: model.unwrap_or_default(),
            scenario,
            repeat: 0,
            replayed,
        }
    }

    fn replayed(&self, event: &Event) -> ReplayResult {
        let price = (event.model.as_ref()).and_then(|name| self.logs.models.get(name)?.as_ref());
        let mut logged = ReplayResult::logged(event, event.steps(), price);
        logged.answer = logged.answer.filter(|_| self.has_answers());
        logged
    }
}

/// Marks a missing candidate unscored on each of the baseline's scores, since it might have lost.
fn leave_unscored(baseline: &TrialRow, candidate: &mut TrialRow, reason: &str) {
    for (name, score) in &baseline.scores {
        let own = match score {
            Score::NotApplicable => Score::NotApplicable,
            _ => Score::Unscored(reason.to_owned()),
        };
        candidate.scores.insert(name.clone(), own);
    }
}
