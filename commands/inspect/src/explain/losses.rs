//! Reads a run folder, and gathers what each variant lost.

use std::collections::BTreeSet;
use std::path::Path;

use reenact_analysis::{Ending, Status, Summary, Tally, Unit};
use reenact_plan::{Error, suggest};
use reenact_records::{Source, TrialRow};
use reenact_runfolder::{RunTexts, StoredEvent, StoredRun};
use reenact_topics::{embedding_candidates, text_candidates};

use super::calls::CallRules;
use super::causes::TrialPair;
use super::groups::Cases;
use super::result::{ArmExplanation, BeforeAfter, BrokenAnswer, EXPLAIN_FORMAT, Explanation};
use super::scores::{self, Chosen, PairedScores};
use super::tools::ToolCounts;

/// Explains every variant of the run in `folder`, whose summary was rebuilt from its rows.
pub fn explain(folder: &Path, summary: &Summary) -> Result<Explanation, Error> {
    Ok(Losses::read(folder, summary, None)?.explain(None))
}

/// A run's losses, before the search for groups.
pub struct Losses<'a> {
    run: String,
    summary: &'a Summary,
    seed: u64,
    units: Vec<Unit>,
    cases: Cases,
    arms: Vec<ArmLosses<'a>>,
}

struct ArmLosses<'a> {
    arm: &'a reenact_analysis::Arm,
    chosen: Option<Chosen>,
    tools: ToolCounts,
    broke: Vec<Ranked>,
    scored_lower: Vec<Ranked>,
}

/// An answer, and its fall on all instruments together, which orders equal losses.
type Ranked = (BrokenAnswer, f64);

impl<'a> Losses<'a> {
    /// Reads the losses of one variant, or else of all.
    pub fn read(folder: &Path, summary: &'a Summary, arm: Option<&str>) -> Result<Self, Error> {
        let wanted = wanted_arms(summary, arm)?;
        let run = StoredRun::open(folder)?;
        let mut tally = Tally::new(&run.plan.study);
        run.each_events_rows(|rows| {
            tally.add_event(&rows);
            Ok(())
        })?;
        let tally = tally.settled();
        let mut arms = Vec::from_iter(wanted.into_iter().map(|at| ArmLosses {
            arm: &summary.arms[at],
            chosen: scores::choose(&tally, summary, at),
            tools: ToolCounts::default(),
            broke: Vec::new(),
            scored_lower: Vec::new(),
        }));
        let (texts, rules, mut cases) = (run.texts()?, CallRules::of(&run), Cases::default());
        run.each_event(|stored| {
            for arm in &mut arms {
                let pairs = arm.pair_trials(&texts, &rules, &stored)?;
                arm.add_worst(&texts, summary, cases.ids.len(), &pairs)?;
            }
            cases.add(&stored, texts.question(&stored));
            Ok(())
        })?;
        Ok(Self {
            run: folder.display().to_string(),
            summary,
            seed: run.plan.design["seed"].as_u64().unwrap_or_default(),
            units: tally.units,
            cases,
            arms,
        })
    }

    /// Each event's question.
    pub fn questions(&self) -> Vec<&str> {
        self.cases.questions.iter().map(|text| &**text).collect()
    }

    /// Whether any event lost anything. If none did, no group is searched for.
    pub fn has_any(&self) -> bool {
        self.arms.iter().any(ArmLosses::has_any)
    }

    /// Searches for groups. `embeddings` has a vector for each of [`Self::questions`].
    pub fn explain(self, embeddings: Option<&[Vec<f32>]>) -> Explanation {
        let mut candidates = Vec::new();
        if self.has_any() {
            let questions = self.questions();
            candidates = self
                .cases
                .candidates(text_candidates(&questions, self.seed));
            let clusters =
                embeddings.map(|vectors| embedding_candidates(&questions, vectors, self.seed));
            candidates.extend(clusters.into_iter().flatten());
        }
        let arms = self.arms.into_iter().map(|own| {
            let searched = own.chosen.as_ref().filter(|_| own.has_any());
            let groups = searched.map(|chosen| {
                self.cases
                    .worse(&candidates, chosen, &self.units, self.seed)
            });
            let counted = || {
                own.chosen
                    .iter()
                    .flat_map(|chosen| chosen.counted.events.values())
            };
            let scored = own
                .chosen
                .iter()
                .flat_map(|chosen| chosen.searched.events.keys());
            let conversations =
                BTreeSet::from_iter(scored.map(|&event| self.units[event].conversation));
            let answers = worst_first(own.broke);
            ArmExplanation {
                name: own.arm.name.clone(),
                verdict: own.arm.verdict,
                stopped_after: own.arm.stopped_after,
                failed_checks: failed_checks(self.summary, &own.arm.name),
                broke_by: own
                    .chosen
                    .as_ref()
                    .map(|chosen| chosen.counted.measure.clone()),
                searched_on: own
                    .chosen
                    .as_ref()
                    .map(|chosen| chosen.searched.measure.clone()),
                broke: answers.iter().map(|answer| answer.event.clone()).collect(),
                broken_answers: counted().map(|event| event.broke).sum(),
                mended_answers: counted().map(|event| event.mended).sum(),
                conversations: conversations.len(),
                compared: counted().map(|event| event.compared).sum(),
                groups: groups.unwrap_or_default(),
                tools: own.tools.losses(),
                answers,
                scored_lower: worst_first(own.scored_lower),
            }
        });
        Explanation {
            format: EXPLAIN_FORMAT,
            arms: arms.collect(),
            run: self.run,
            control: self.summary.control().to_owned(),
            complete: self.summary.complete,
            simulated: self.summary.simulated,
        }
    }
}

impl ArmLosses<'_> {
    fn has_any(&self) -> bool {
        !self.broke.is_empty() || !self.scored_lower.is_empty()
    }

    /// The arm's trials of one event in the order of their repeats. It also counts their calls.
    fn pair_trials<'e>(
        &mut self,
        texts: &RunTexts,
        rules: &CallRules,
        stored: &'e StoredEvent,
    ) -> Result<Vec<Option<TrialPair<'e>>>, Error> {
        let mut rows: Vec<&TrialRow> = stored
            .rows
            .iter()
            .filter(|row| row.arm == self.arm.name)
            .collect();
        rows.sort_by_key(|row| row.repeat);
        let pair = |row: &'e TrialRow| {
            let Some(control) = stored.control_of(row) else {
                return Ok(None);
            };
            let mut wrong_calls = Vec::new();
            if let Some(after) = rules.faults(texts, stored, row)?
                && let Some(before) = rules.faults(texts, stored, control)?
            {
                self.tools.add(
                    &rules.logged(stored),
                    BeforeAfter {
                        before: &before,
                        after: &after,
                    },
                );
                let shared = before.concat();
                wrong_calls = after.concat();
                wrong_calls.retain(|difference| !shared.contains(difference));
            }
            Ok(Some(TrialPair {
                stored,
                row,
                control,
                wrong_calls,
            }))
        };
        rows.into_iter().map(pair).collect()
    }

    /// Keeps the event's worst answer, if the event lost.
    fn add_worst(
        &mut self,
        texts: &RunTexts,
        summary: &Summary,
        event: usize,
        pairs: &[Option<TrialPair>],
    ) -> Result<(), Error> {
        let Some(Chosen { counted, searched }) = &self.chosen else {
            return Ok(());
        };
        let lost =
            |scores: &PairedScores| scores.events.get(&event).is_some_and(|own| own.broke > 0);
        let (scores, list) = match (lost(counted), lost(searched)) {
            (true, _) => (counted, &mut self.broke),
            (false, true) => (searched, &mut self.scored_lower),
            (false, false) => return Ok(()),
        };
        let (score, instrument) = (&scores.events[&event], scores.measure.instrument.as_deref());
        let ranked = pairs.iter().enumerate().filter_map(|(at, pair)| {
            let (pair, grades) = (pair.as_ref()?, score.grades.get(at).copied().flatten());
            let own = match instrument {
                Some(name) => pair.fall(summary, name),
                None => grades.and_then(scores::fall),
            };
            let others = (summary.instruments.iter())
                .filter(|spec| spec.gives_finding && spec.source != Source::Grades);
            let overall: f64 = others
                .filter_map(|spec| pair.fall(summary, &spec.name))
                .sum();
            Some((own.unwrap_or_default(), overall, pair, grades))
        });
        let worst = ranked.min_by(|a, b| b.0.total_cmp(&a.0).then(b.1.total_cmp(&a.1)));
        if let Some((_, overall, pair, grades)) = worst {
            let answer = BrokenAnswer {
                loss: score.loss,
                grades: grades.map(|pair| BeforeAfter {
                    before: pair.other,
                    after: pair.own,
                }),
                ..pair.explain(texts, summary, instrument)?
            };
            list.push((answer, overall));
        }
        Ok(())
    }
}

fn worst_first(mut ranked: Vec<Ranked>) -> Vec<BrokenAnswer> {
    ranked.sort_by(|a, b| b.0.loss.total_cmp(&a.0.loss).then(b.1.total_cmp(&a.1)));
    ranked.into_iter().map(|(answer, _)| answer).collect()
}

/// The places in the summary of the named variant, or else of all.
fn wanted_arms(summary: &Summary, wanted: Option<&str>) -> Result<Vec<usize>, Error> {
    let names = || summary.arms.iter().skip(1).map(|arm| arm.name.as_str());
    let Some(wanted) = wanted else {
        return Ok((1..summary.arms.len()).collect());
    };
    let found = names().position(|name| name == wanted);
    found.map(|at| vec![at + 1]).ok_or_else(|| {
        Error::bad_input(match wanted == summary.control() {
            true => format!("`{wanted}` is what the other arms are compared with; name one of them, or leave out --arm"),
            false => format!("the run has no arm `{wanted}`; {}", suggest(wanted, names())),
        })
    })
}

fn failed_checks(summary: &Summary, arm: &str) -> Vec<String> {
    // A check that fails in the pilot ends the run for every arm.
    let failed = summary.checks.iter().filter(|check| {
        check.status == Status::Fail
            && (summary.ending == Ending::Pilot
                || check.arm.as_deref().is_none_or(|own| own == arm))
    });
    failed
        .map(|check| format!("{}: {}", check.name, check.message))
        .collect()
}
