//! Folds a folder's turns into counts. It keeps a few numbers of each, and no text.

use std::collections::{BTreeMap, HashSet};

use jiff::{SignedDuration, Timestamp};
use reenact_events::telemetry::Record;
use reenact_observe::{BlankFlags, Group, Observer, Question};

use super::content::{Arms, SplitReport};
use super::feedback::LatestFeedback;
use super::rules::Rules;
use crate::decision::flags::Flags;
use crate::decision::input::{Circumstances, Ending, Exposure};
use crate::decision::split::Split;
use crate::folder::evidence::{design, exposure, feedback};
use crate::folder::rows::{Flag, Outcome, Served, Turn};

/// Callers choose the models, so the number that are listed needs a limit.
const MOST_MODELS: usize = 50;
const INCUMBENT: &str = "incumbent";
const CANDIDATE: &str = "candidate";

/// Takes every flag, and then every turn.
pub struct Tally {
    pub latest: LatestFeedback,
    pub turns: u64,
    pub with_feedback: u64,
    /// The turns in no arm that gave no answer.
    pub unanswered: u64,
    pub comparison: Option<Comparison>,
    pub models: Models,
}

impl Tally {
    /// Without rules, no turn is compared.
    pub fn new(rules: Option<Rules>, now: Timestamp) -> Self {
        Self {
            latest: LatestFeedback::default(),
            turns: 0,
            with_feedback: 0,
            unanswered: 0,
            comparison: rules.map(|rules| Comparison::new(rules, now)),
            models: Models::default(),
        }
    }

    pub fn add_flag(&mut self, flag: &Flag) {
        self.latest.add(flag);
        if let (Some(comparison), Some(feedback)) = (&mut self.comparison, feedback(flag)) {
            comparison.split.add_feedback(feedback);
            comparison.harm.add(feedback);
        }
    }

    pub fn add_turn(&mut self, turn: &Turn) {
        let (corrected, exposure) = (self.latest.corrected(&turn.id), exposure(&turn.id));
        self.turns += 1;
        self.with_feedback += u64::from(self.latest.has(&turn.id));
        match (&mut self.comparison, exposure) {
            (Some(comparison), Some(exposure)) => comparison.add(turn, exposure, corrected),
            _ if is_answer(turn, corrected) => self.models.add(turn, corrected),
            _ => self.unanswered += 1,
        }
    }
}

/// Whether the user had something to flag. A flag proves it.
pub fn is_answer(turn: &Turn, corrected: Option<bool>) -> bool {
    !matches!(turn.outcome, Outcome::Error | Outcome::Broken) || corrected == Some(true)
}

/// Whether its tokens and latency are those of one model's whole answer.
pub fn is_measured(turn: &Turn) -> bool {
    turn.served == Served::AsAssigned
        && matches!(turn.outcome, Outcome::Answered | Outcome::EndedInCall)
}

fn record(group: &str, turn: &Turn, corrected: Option<bool>) -> Record {
    let known = |value: Option<f64>| value.filter(|_| is_measured(turn));
    Record {
        model: Some(group.to_owned()),
        time: Some(turn.time),
        corrected,
        input_tokens: known(turn.input_tokens.map(|count| count as f64)),
        output_tokens: known(turn.output_tokens.map(|count| count as f64)),
        tool_calls: known(turn.tool_calls.map(f64::from)),
        latency_ms: known(turn.latency_ms),
        ..Record::default()
    }
}

/// The turns whose arm was chosen at random.
pub struct Comparison {
    rules: Rules,
    split: Split,
    /// This is separate from `split`, whose wait may be longer.
    harm: Flags,
    arms: Arms,
    /// How often each error status came, in the incumbent's arm and the candidate's.
    statuses: [BTreeMap<u16, u64>; 2],
    observer: Observer,
    wait: SignedDuration,
    now: Timestamp,
}

impl Comparison {
    fn new(rules: Rules, now: Timestamp) -> Self {
        let design = design(rules.terms);
        Self {
            split: Split::new(design),
            harm: Flags::new(&rules.harm),
            rules,
            arms: Arms::default(),
            statuses: Default::default(),
            observer: Observer::new(Question {
                baseline: Some(INCUMBENT.into()),
                candidate: Some(CANDIDATE.into()),
                blank_flags: Some(BlankFlags::Unknown),
                by: None,
            }),
            wait: design.wait,
            now,
        }
    }

    fn add(&mut self, turn: &Turn, exposure: Exposure, corrected: Option<bool>) {
        let (name, arm) = match exposure.is_candidate {
            true => (CANDIDATE, &mut self.arms.candidate),
            false => (INCUMBENT, &mut self.arms.incumbent),
        };
        let failed_before = arm.failed();
        arm.total += 1;
        match (turn.served, turn.outcome) {
            (Served::Substituted, _) => arm.substituted += 1,
            (_, Outcome::Error) => arm.errors += 1,
            (_, Outcome::Broken) => arm.broken += 1,
            (_, Outcome::Abandoned) => arm.abandoned += 1,
            (_, Outcome::Answered | Outcome::EndedInCall | Outcome::Unreadable) => {}
        }
        let status = match turn.served {
            Served::Substituted => turn.candidate_status,
            Served::AsAssigned => turn.status,
        };
        if let Some(status) = status.filter(|status| *status >= 300) {
            let statuses = &mut self.statuses[usize::from(exposure.is_candidate)];
            *statuses.entry(status).or_default() += 1;
        }
        let ending = match turn.outcome {
            _ if arm.failed() > failed_before => Ending::Failed,
            Outcome::Abandoned => Ending::Abandoned,
            _ => Ending::Answered,
        };
        self.split.add_turn(exposure, ending);
        if !is_answer(turn, corrected) {
            return;
        }
        if self.now.duration_since(exposure.time) >= self.wait {
            arm.answers.counted += 1;
            arm.answers.flagged += u64::from(corrected == Some(true));
        } else {
            arm.answers.waiting += 1;
        }
        self.observer.add(record(name, turn, None));
    }

    pub fn finish(
        mut self,
        latest: &LatestFeedback,
        circumstances: Circumstances,
        fell_back_at: Option<Timestamp>,
    ) -> SplitReport {
        // This fails only if an arm has no answer yet.
        let compared =
            (self.observer.finish(Vec::new()).ok()).and_then(|observed| observed.comparison);
        let mut evidence = self.split.evidence(self.now, circumstances);
        evidence.harm = self.harm.harm(self.now);
        let commonest =
            |counts: BTreeMap<u16, u64>| Some(counts.into_iter().max_by_key(|entry| entry.1)?.0);
        [
            self.arms.incumbent.usual_status,
            self.arms.candidate.usual_status,
        ] = self.statuses.map(commonest);
        let Rules { terms, harm, edits } = self.rules;
        let waiting = (latest.flagged().filter_map(exposure))
            .filter(|turn| self.now.duration_since(turn.time) < harm.wait);
        SplitReport {
            share: terms.share,
            by: terms.by.as_str(),
            wait_hours: terms.wait_hours,
            edits,
            fell_back_at,
            flags_waiting: waiting.count() as u64,
            evidence,
            turns: self.arms,
            variables: compared
                .map(|compared| compared.variables)
                .unwrap_or_default(),
        }
    }
}

/// The answers outside the comparison, by model.
pub struct Models {
    names: HashSet<String>,
    observer: Observer,
}

impl Default for Models {
    fn default() -> Self {
        Self {
            names: HashSet::new(),
            observer: Observer::new(Question {
                blank_flags: Some(BlankFlags::Unknown),
                ..Question::default()
            }),
        }
    }
}

impl Models {
    fn add(&mut self, turn: &Turn, corrected: Option<bool>) {
        let name = turn.model.as_deref().unwrap_or("(unknown)");
        let is_named = self.names.contains(name)
            || (self.names.len() < MOST_MODELS && self.names.insert(name.to_owned()));
        let name = if is_named { name } else { "(others)" };
        self.observer.add(record(name, turn, corrected));
    }

    pub fn finish(self) -> Vec<Group> {
        // This fails only if there is no answer yet.
        (self.observer.finish(Vec::new())).map_or_else(|_| Vec::new(), |observed| observed.groups)
    }
}
