//! Runs one experiment in its folder: first the pilot, then the trials.

use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;
use std::pin::pin;

use futures_util::future::{BoxFuture, Either, join_all, select};
use futures_util::{Stream, StreamExt, stream};
use reenact_analysis::{Ending, Look, Summary, Tally};
use reenact_calls::RunContext;
use reenact_calls::{Options, Progress};
use reenact_plan::{Arm, Error, Plan, Shard};
use reenact_runfolder::{Folder, Rows};
use tokio::sync::watch;

use crate::event_run::{Scored, Stopped};
use crate::inputs::TrialInputs;
use crate::pace::Pace;
use crate::rounds::{Rounds, Unfinished};
use crate::score::command::Scorers;
use crate::steps::{in_rounds, open_arms, steps};

pub struct Execution<'a> {
    plan: &'a Plan,
    folder: &'a Folder,
    context: &'a RunContext<'a>,
    scorers: &'a Scorers<'a>,
    /// While this is true no event begins, so that text does not pile up behind a slow scorer.
    is_scoring: watch::Sender<bool>,
    pace: Pace,
    inputs: TrialInputs,
}

impl<'a> Execution<'a> {
    pub fn new(
        plan: &'a Plan,
        folder: &'a Folder,
        context: &'a RunContext<'a>,
        scorers: &'a Scorers<'a>,
    ) -> Result<Self, Error> {
        let (log, members) = folder.copy_events(plan)?;
        Ok(Self {
            plan,
            folder,
            context,
            scorers,
            is_scoring: watch::Sender::new(false),
            pace: Pace::default(),
            inputs: TrialInputs::new(plan, folder.path(), log, members)?,
        })
    }

    /// Runs to the end or to an interrupt, and makes every reply durable.
    pub fn run<'r>(&'r self, options: &'r Options) -> BoxFuture<'r, Result<Summary, Error>> {
        Box::pin(async move {
            let summary = self
                .context
                .until_interrupted(self.pilot_and_trials(options))
                .await?;
            if !summary.complete {
                self.context.sync();
            }
            Ok(summary)
        })
    }

    /// The trials find the pilot's calls in the journal, so those are paid for and counted once.
    async fn pilot_and_trials(&self, options: &Options) -> Result<Summary, Error> {
        let mut rounds = Rounds::resume(self.plan, self.folder, self.context, options).await;
        let arms = &self.plan.trials.arms;
        // A model that refuses a variant's settings should say so before the pilot is paid for.
        let untried = self
            .plan
            .untried_arms()
            .filter(|_| !options.batch && options.shard.is_none());
        let tries = untried.map(|(arm, position)| {
            self.inputs
                .try_arm(self.plan, self.context, position, &arms[arm])
        });
        join_all(tries.collect::<Vec<_>>()).await;
        let pilot = self.plan.pilot();
        let unfinished = match options.batches_the_pilot() {
            true => self.gather(&mut rounds, pilot.clone(), &arms[..1]).await,
            false => None,
        };
        let mut writer = self.writer()?;
        (self.pass(&mut writer, pilot, unfinished.as_ref(), &arms[..1])).await;
        let mut summary = self.finish(writer, unfinished, Ending::Pilot);
        if !self.context.is_stopping() && (summary.valid || options.keep_going) {
            self.scorers.warn_of_nulls(&summary);
            options.observer.emit(Progress::PilotEnded);
            summary = self.trials(&mut rounds, options).await?;
        }
        rounds.finish();
        Ok(summary)
    }

    /// Runs the events a step at a time, with the arms that have not stopped. A step ends before the
    /// next begins, so only a batch can buy calls past a stop.
    async fn trials(&self, rounds: &mut Rounds<'a>, options: &Options) -> Result<Summary, Error> {
        let shard = options.shard.unwrap_or(Shard::WHOLE);
        let share: Vec<usize> = shard.positions(self.plan.members.len()).collect();
        let within = |step: &Range<usize>| {
            let [start, end] =
                [step.start, step.end].map(|end| share.partition_point(|&at| at < end));
            share[start..end].iter().copied()
        };
        let open = |tally: &Tally| open_arms(&self.plan.trials.arms, |at| tally.is_open(at));
        let (mut writer, mut unfinished) = (self.writer()?, None);
        let is_over = |writer: &RowWriter| self.context.is_stopping() || !writer.tally.is_open(0);
        for group in in_rounds(&steps(self.plan)) {
            if options.batch && !is_over(&writer) {
                let positions = group.iter().flat_map(within).collect();
                unfinished = self.gather(rounds, positions, &open(&writer.tally)).await;
            }
            for step in group {
                if is_over(&writer) {
                    break;
                }
                let arms = open(&writer.tally);
                (self.pass(&mut writer, within(step), unfinished.as_ref(), &arms)).await;
                let looks = std::mem::take(&mut writer.tally.last_look);
                report(&looks, options);
            }
            // A budget that ended past the last stop has left nothing undone.
            unfinished = unfinished.filter(|events| {
                let is_needed = |&position: &usize| {
                    let stop = writer.tally.arms[0].stopped_after;
                    stop.is_none_or(|stop| (position as u64) < stop)
                };
                events.positions.iter().any(is_needed)
            });
            if unfinished.is_some() || writer.has_gaps {
                break;
            }
        }
        Ok(self.finish(writer, unfinished, Ending::Complete))
    }

    /// In a batched run, brings every reply that these events need into the journal. Nothing is
    /// written or given to a custom scorer until the pass that follows.
    async fn gather(
        &self,
        rounds: &mut Rounds<'a>,
        positions: Vec<usize>,
        arms: &[Arm],
    ) -> Option<Unfinished> {
        let is_answered = |position| async move { self.event(0, position, arms).await.1.is_ok() };
        (rounds.gather(positions, self.at_once(arms), is_answered)).await
    }

    fn at_once(&self, arms: &[Arm]) -> usize {
        self.plan.events_at_once() * self.plan.trials.arms.len() / arms.len()
    }

    fn writer(&self) -> Result<RowWriter, Error> {
        Ok(RowWriter {
            rows: self.folder.rows()?,
            tally: Tally::new(&self.plan.study),
            waiting: BTreeMap::new(),
            next: 0,
            has_gaps: false,
            ready: VecDeque::new(),
        })
    }

    /// Scores several events at a time, and writes their rows in the order given, so that the
    /// results do not depend on which reply came first.
    async fn pass(
        &self,
        writer: &mut RowWriter,
        positions: impl IntoIterator<Item = usize, IntoIter: Send>,
        unfinished: Option<&Unfinished>,
        arms: &[Arm],
    ) {
        writer.next = 0;
        let share = arms.len() as f64 / self.plan.trials.arms.len() as f64;
        let usd_each = self.plan.usd_per_event().unwrap_or_default() * share;
        let affords = |events: u32| self.context.can_spend(usd_each * f64::from(events));
        let skipped = unfinished.map_or(&[][..], |events| &events.positions);
        let events = (positions.into_iter())
            .filter(|position| skipped.binary_search(position).is_err())
            .enumerate()
            .take_while(|_| !self.context.is_stopping())
            .map(|(turn, position)| {
                let bytes = self.plan.members[position].place.length;
                (self.pace).admit(bytes, affords, self.event(turn, position, arms))
            });
        let at_once = self.at_once(arms);
        let mut results = stream::iter(events).buffer_unordered(at_once).fuse();
        while let Some((turn, scored)) = results.next().await {
            writer.take(turn, scored);
            self.write_batches(writer, &mut results, false).await;
        }
        self.write_batches(writer, &mut results, true).await;
    }

    fn finish(&self, writer: RowWriter, unfinished: Option<Unfinished>, ending: Ending) -> Summary {
        if let Some(Unfinished { reason, .. }) = &unfinished {
            self.context.stop(reason);
        }
        if writer.has_gaps {
            // If there is no earlier stop reason, a call was queued after the last round.
            self.context.stop("some events still need replies");
        }
        if let Err(error) = writer.rows.finish() {
            self.context.stop(error);
        }
        if ending == Ending::Complete {
            self.context.sync();
        }
        let ending = self
            .context
            .stop_reason()
            .map_or(ending, |reason| Ending::Stopped(reason.to_owned()));
        writer.tally.summarize(&self.context.facts(ending))
    }

    /// Runs the custom scorers on each full batch, and writes it. Events that have begun go on
    /// meanwhile, since a reply that nobody reads would time out.
    async fn write_batches(
        &self,
        writer: &mut RowWriter,
        results: &mut (impl Stream<Item = (usize, Result<Scored, Stopped>)> + Unpin),
        is_last: bool,
    ) {
        while let Some(mut batch) = self.scorers.next_batch(&mut writer.ready, is_last) {
            if !self.scorers.is_empty() {
                self.is_scoring.send_replace(true);
                let scoring = pin!(self.scorers.score(&mut batch));
                let going_on = pin!(async {
                    while let Some((turn, scored)) = results.next().await {
                        writer.take(turn, scored);
                    }
                });
                if let Either::Right(((), scoring)) = select(scoring, going_on).await {
                    scoring.await;
                }
                self.is_scoring.send_replace(false);
            }
            if let Err(error) = writer.write(batch) {
                self.context.stop(error);
            }
        }
    }

    async fn event(
        &self,
        turn: usize,
        position: usize,
        arms: &[Arm],
    ) -> (usize, Result<Scored, Stopped>) {
        if !self.scorers.is_empty() {
            let mut is_scoring = self.is_scoring.subscribe();
            let _ = is_scoring.wait_for(|&is_busy| !is_busy).await;
        }
        let scored = self.inputs.score(self.plan, self.context, position, arms);
        (turn, scored.await)
    }
}

fn report(looks: &[Look], options: &Options) {
    if looks.is_empty() {
        return;
    }
    let (settled, open): (Vec<_>, Vec<_>) = looks.iter().partition(|look| look.settled.is_some());
    for look in settled {
        options.observer.emit(Progress::Settled(format!("{look}.")));
    }
    let lines = open.into_iter().map(Look::to_string).collect();
    options.observer.emit(Progress::Intervals(lines));
}

/// Puts finished events back in order.
struct RowWriter {
    rows: Rows,
    tally: Tally,
    waiting: BTreeMap<usize, Option<Scored>>,
    next: usize,
    has_gaps: bool,
    /// Events that are in order, and wait for the custom scorers.
    ready: VecDeque<Scored>,
}

impl RowWriter {
    fn take(&mut self, turn: usize, scored: Result<Scored, Stopped>) {
        self.has_gaps |= scored.is_err();
        self.waiting.insert(turn, scored.ok());
        while let Some(scored) = self.waiting.remove(&self.next) {
            self.next += 1;
            self.ready.extend(scored);
        }
    }

    fn write(&mut self, batch: Vec<Scored>) -> Result<(), Error> {
        for Scored { rows, facts, .. } in batch {
            self.tally.add_event(&rows);
            self.rows.write(&rows, facts.as_ref())?;
        }
        Ok(())
    }
}
