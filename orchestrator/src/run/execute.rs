//! One experiment in its folder: the pilot, the trials, the summary.

use std::collections::{BTreeMap, HashMap};

use futures_util::{StreamExt, stream};
use reenact_analysis::{Ending, Summary, Tally};
use reenact_events::{Log, Member};

use super::options::RunOptions;
use crate::{
    Error, Plan, Progress,
    call::Caller,
    folder::{Folder, Rows},
    plan::Arm,
    trial::{
        Scored, Stopped, Work,
        probe::{Draft, PlantedPair, planted_pairs},
    },
};

pub struct Execution<'a> {
    plan: &'a Plan,
    folder: &'a Folder,
    caller: &'a Caller<'a>,
    log: Log,
    members: Vec<Member>,
    /// By position in the sample.
    planted: HashMap<usize, PlantedPair>,
}

impl<'a> Execution<'a> {
    pub fn new(plan: &'a Plan, folder: &'a Folder, caller: &'a Caller<'a>) -> Result<Self, Error> {
        let (log, members) = folder.copy_events(plan)?;
        let probed = if plan.recipe.judges.is_empty() {
            Vec::new()
        } else {
            plan.pilot()
        };
        let drafts = probed
            .iter()
            .map(|&position| Ok(Draft::of(&plan.recipe, &log.read(members[position].place)?)));
        let drafts = drafts.collect::<Result<Vec<_>, Error>>()?;
        let planted = probed
            .into_iter()
            .zip(planted_pairs(&drafts))
            .filter_map(|(position, pair)| Some((position, pair?)))
            .collect();
        Ok(Self {
            plan,
            folder,
            caller,
            log,
            members,
            planted,
        })
    }

    /// The pilot's calls are in the journal when the trials come to the same events, so they count once.
    pub async fn run(&self, options: &RunOptions) -> Result<Summary, Error> {
        let arms = &self.plan.recipe.arms;
        let mut summary = self
            .pass(self.plan.pilot(), &arms[..1], Ending::Pilot)
            .await?;
        if !self.caller.is_stopping() && (summary.valid || options.keep_going) {
            options.observer.emit(Progress::PilotEnded);
            summary = self
                .pass(0..self.members.len(), arms, Ending::Complete)
                .await?;
        }
        Ok(summary)
    }

    /// Works through events several at a time, and writes their rows in the order given, so that
    /// the tables do not depend on which reply came first.
    async fn pass(
        &self,
        positions: impl IntoIterator<Item = usize, IntoIter: Send>,
        arms: &[Arm],
        ending: Ending,
    ) -> Result<Summary, Error> {
        let mut sink = Sink {
            rows: self.folder.rows()?,
            tally: Tally::new(&self.plan.study),
            waiting: BTreeMap::new(),
            next: 0,
        };
        let positions = positions.into_iter().enumerate();
        let work = positions
            .take_while(|_| !self.caller.is_stopping())
            .map(|(turn, position)| self.event(turn, position, arms));
        let at_once = self.plan.events_at_once() * self.plan.recipe.arms.len() / arms.len();
        let mut results = stream::iter(work).buffer_unordered(at_once);
        while let Some((turn, scored)) = results.next().await {
            if let Err(error) = sink.take(turn, scored) {
                self.caller.stop(error);
            }
            // A cached run never waits for anything, and an interrupt needs a turn to be seen.
            tokio::task::coop::consume_budget().await;
        }
        if let Err(error) = sink.rows.finish() {
            self.caller.stop(error);
        }
        if ending == Ending::Complete {
            self.caller.sync();
        }
        let ending = self
            .caller
            .stop_reason()
            .map_or(ending, |reason| Ending::Stopped(reason.to_owned()));
        Ok(sink.tally.summarize(&self.caller.facts(ending)))
    }

    async fn event(
        &self,
        turn: usize,
        position: usize,
        arms: &[Arm],
    ) -> (usize, Result<Scored, Stopped>) {
        let Member { place, stratum } = self.members[position];
        let event = match self.log.read(place) {
            Ok(event) => event,
            Err(error) => {
                self.caller.stop(error);
                return (turn, Err(Stopped));
            }
        };
        let planted = self.planted.get(&position);
        let work = Work {
            recipe: &self.plan.recipe,
            caller: self.caller,
            event: &event,
            position,
            stratum,
            planted,
        };
        (turn, work.score(arms).await)
    }
}

/// Puts finished events back in order.
struct Sink {
    rows: Rows,
    tally: Tally,
    waiting: BTreeMap<usize, Option<Scored>>,
    next: usize,
}

impl Sink {
    fn take(&mut self, turn: usize, scored: Result<Scored, Stopped>) -> Result<(), Error> {
        self.waiting.insert(turn, scored.ok());
        while let Some(scored) = self.waiting.remove(&self.next) {
            self.next += 1;
            if let Some(Scored { rows, facts }) = scored {
                self.tally.add_event(&rows);
                self.rows.write(&rows, facts.as_ref())?;
            }
        }
        Ok(())
    }
}
