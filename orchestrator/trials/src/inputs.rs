//! The events that a plan's trials read, in a run, a merge or an audit.

use std::collections::HashMap;

use futures_util::future::BoxFuture;
use reenact_calls::ReplySource;
use reenact_events::{Log, Member};
use reenact_plan::{Arm, CandidateLog, Error, Plan};

use crate::event_run::{EventRun, PlantedPair, Scored, Stopped};
use crate::score::probe::{PairDraft, planted_pairs};

pub struct TrialInputs {
    log: Log,
    members: Vec<Member>,
    /// In a comparison, the candidate's events.
    candidates: Option<CandidateLog>,
    /// The planted pairs, by position in the sample.
    planted: HashMap<usize, PlantedPair>,
}

impl TrialInputs {
    /// `log` and `members` are those of the run folder at `folder`.
    pub fn new(
        plan: &Plan,
        folder: &std::path::Path,
        log: Log,
        members: Vec<Member>,
    ) -> Result<Self, Error> {
        let (mut positions, mut drafts) = (Vec::new(), Vec::new());
        if !plan.trials.judges.is_empty() {
            for position in plan.pilot() {
                let event = log.read(members[position].place)?;
                if event.has_answer() {
                    drafts.push(PairDraft::of(&plan.trials, &event));
                    positions.push(position);
                }
            }
        }
        let planted = (positions.into_iter().zip(planted_pairs(&drafts)))
            .filter_map(|(position, pair)| Some((position, pair?)))
            .collect();
        let candidates = plan.candidates.as_ref().map(|_| CandidateLog::open(folder));
        Ok(Self {
            log,
            members,
            candidates: candidates.transpose()?,
            planted,
        })
    }

    /// Makes the first call of an arm's trial of the event at `position`.
    pub async fn try_arm(
        &self,
        plan: &Plan,
        replies: &dyn ReplySource,
        position: usize,
        arm: &Arm,
    ) {
        let Member { place, stratum } = self.members[position];
        if let Ok(event) = &self.log.read(place) {
            let run = EventRun {
                plan: &plan.trials,
                replies,
                event,
                position,
                stratum,
                planted: None,
            };
            run.try_arm(arm).await;
        }
    }

    /// The rows of the event at `position` in the sample. `arms` is all of the plan's arms, or the
    /// first few.
    pub fn score<'f>(
        &'f self,
        plan: &'f Plan,
        replies: &'f dyn ReplySource,
        position: usize,
        arms: &'f [Arm],
    ) -> BoxFuture<'f, Result<Scored, Stopped>> {
        Box::pin(async move {
            let stop = |error: Error| {
                replies.give_up(error);
                Stopped
            };
            let Member { place, stratum } = self.members[position];
            let event = self.log.read(place).map_err(|error| stop(error.into()))?;
            let run = EventRun {
                plan: &plan.trials,
                replies,
                event: &event,
                position,
                stratum,
                planted: self.planted.get(&position),
            };
            match self
                .candidates
                .as_ref()
                .zip(plan.trials.comparison.as_ref())
            {
                Some((candidates, logs)) => {
                    let candidate = candidates.get(&event.id).map_err(stop)?;
                    // This is boxed so that a replay's future does not carry its size.
                    Box::pin(run.score_logged(logs, candidate, arms)).await
                }
                None => run.score(arms).await,
            }
        })
    }
}
