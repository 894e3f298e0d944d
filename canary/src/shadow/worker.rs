//! Takes turns off the queue, has them replayed, and keeps what comes of each.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeSet, HashSet};
use std::io;
use std::sync::Arc;
use std::time::Instant;

use futures_util::{StreamExt, stream};
use reenact_calls::{Refusal, SendError};
use reenact_events::Event;
use reenact_providers::{Cause, Failure, Scope};
use tokio::sync::{OwnedSemaphorePermit, mpsc};

use super::files::{Files, Outcome, Row, Tape};
use super::pause::Pause;
use super::replayer::{NoPair, ShadowReplayer};
use crate::counters::{Counters, Dropped};
use crate::id::{EventId, Key};
use crate::notice::Notice;
use crate::settings::Canary;

const BUDGET: &str = "budget spent";
const DISK: &str = "cannot write";

/// A live turn, holding its share of the queue's bytes.
pub struct QueuedTurn {
    pub line: String,
    pub _bytes: OwnedSemaphorePermit,
}

pub struct Worker {
    key: Key,
    replayer: ShadowReplayer,
    files: Files,
    counters: Arc<Counters>,
    notice: Notice,
    pause: RefCell<Pause>,
    /// The reasons that the operator has been told of.
    told: RefCell<HashSet<&'static str>>,
    /// Whether the last row says that the budget is spent, so that the next need not repeat it.
    is_over_budget: Cell<bool>,
    /// The size of the turns being replayed.
    open_bytes: Cell<usize>,
}

impl Worker {
    pub fn new(
        canary: &Canary,
        replayer: ShadowReplayer,
        files: Files,
        counters: Arc<Counters>,
        notice: Notice,
    ) -> Self {
        Self {
            key: canary.key,
            replayer,
            files,
            counters,
            notice,
            pause: RefCell::default(),
            told: RefCell::default(),
            is_over_budget: Cell::new(false),
            open_bytes: Cell::new(0),
        }
    }

    /// Ends when the queue is closed and every turn in it is dealt with.
    pub async fn run(self, mut turns: mpsc::Receiver<QueuedTurn>) {
        let turns = stream::poll_fn(|context| turns.poll_recv(context));
        let at_once = self.replayer.concurrency();
        (turns.for_each_concurrent(at_once, |turn| self.take(turn))).await;
    }

    async fn take(&self, turn: QueuedTurn) {
        let QueuedTurn { line, _bytes } = turn;
        let bytes = line.len();
        self.open_bytes.set(self.open_bytes.get() + bytes);
        let kept = self.shadow(line).await;
        self.open_bytes.set(self.open_bytes.get() - bytes);
        self.counters.set_shadow_spent(self.replayer.spent_usd());
        match kept {
            Ok(None) => self.counters.count_shadow_pair(),
            Ok(Some(dropped)) => self.counters.count_drop(dropped),
            Err(cause) => {
                self.on_disk_error(&cause);
                self.counters.count_drop(Dropped::ShadowFailed);
            }
        }
    }

    /// Gives the reason, if the turn has no pair.
    async fn shadow(&self, line: String) -> io::Result<Option<Dropped>> {
        if self.replayer.halt().is_raised() {
            return Ok(Some(Dropped::ShadowQueueFull));
        }
        if self.pause.borrow().is_active(Instant::now()) {
            return Ok(Some(Dropped::ShadowFailed));
        }
        let live = Event::parse(line.as_bytes()).ok();
        let id = (live.as_ref()).and_then(|live| EventId::parse(&self.key, &live.id).ok());
        let Some((live, id)) = live.zip(id) else {
            return Ok(Some(Dropped::ShadowSkipped));
        };
        self.files.check_disk_space(self.open_bytes.get())?;
        let hash = |name: &String| self.key.hash("conversation", name.as_bytes());
        let mut row = Row {
            id,
            conversation: (live.conversation.as_ref()).map(|name| format!("{:016x}", hash(name))),
            outcome: Outcome::Skipped,
            reason: None,
            problem: None,
            calls: 0,
            tape: Tape::default(),
            missed_tools: BTreeSet::new(),
            cost_usd: Some(0.0),
        };
        let replayed = self.replayer.replay(&live, &mut row, &self.files).await;
        if matches!(replayed, Ok(_) | Err(NoPair::Missed)) {
            self.pause.borrow_mut().succeed();
        }
        let (candidate_line, dropped) = match replayed {
            Ok(candidate_line) => (Some(candidate_line), None),
            Err(no_pair) => (None, Some(self.explain(no_pair, &mut row))),
        };
        if row.outcome != Outcome::Skipped {
            self.files.keep_pair(line, candidate_line)?;
        }
        let is_over_budget = dropped == Some(Dropped::ShadowBudget);
        let is_repeat = self.is_over_budget.replace(is_over_budget) && is_over_budget;
        if !is_repeat || row.calls > 0 {
            self.files.keep_row(&row)?;
        }
        Ok(dropped)
    }

    /// Notes in `row` why the turn has no pair, and returns the counter that it belongs to.
    fn explain(&self, no_pair: NoPair, row: &mut Row) -> Dropped {
        let halted = (Cause::Halted.phrase(), Dropped::ShadowQueueFull);
        let (reason, dropped) = match no_pair {
            NoPair::Missed => ("tape missed", Dropped::ShadowMissed),
            NoPair::Unreplayable(reason) => (reason, Dropped::ShadowSkipped),
            NoPair::NoReply(SendError::Refused(Refusal::Halted)) => halted,
            NoPair::NoReply(SendError::Failed(failure)) if failure.cause == Cause::Halted => halted,
            NoPair::NoReply(SendError::Refused(Refusal::Spent(message))) => {
                let problem =
                    format!("The shadow skips turns, as {message} under [shadow], and restart.");
                self.tell_once(BUDGET, &problem);
                row.problem = Some(problem);
                (BUDGET, Dropped::ShadowBudget)
            }
            NoPair::NoReply(SendError::Refused(Refusal::CannotRecord(cause))) => {
                row.problem = Some(self.on_disk_error(&cause));
                (DISK, Dropped::ShadowFailed)
            }
            NoPair::NoReply(SendError::Failed(failure)) => {
                self.on_call_failure(&failure, row);
                (failure.cause.phrase(), Dropped::ShadowFailed)
            }
        };
        row.reason = Some(reason.to_owned());
        dropped
    }

    fn on_call_failure(&self, failure: &Failure, row: &mut Row) {
        let Failure { cause, detail, .. } = failure;
        let (mut pause, now) = (self.pause.borrow_mut(), Instant::now());
        let problem = format!(
            "The shadow's calls to the candidate fail: {}; {}.",
            cause.phrase(),
            self.advice(failure)
        );
        let is_outage = match cause.scope() {
            Scope::Trial => {
                row.outcome = Outcome::Failed;
                pause.fail(now)
            }
            Scope::Run => {
                pause.begin(now);
                true
            }
        };
        match detail.known.is_empty() {
            true => self.tell_once(cause.phrase(), &problem),
            false => self.tell_once(cause.phrase(), &format!("{problem} ({detail})")),
        }
        row.problem = is_outage.then_some(problem);
    }

    /// The advice that a run would give, except where that is to run it again.
    fn advice(&self, failure: &Failure) -> String {
        let advice = match failure.cause {
            Cause::NoMoney => "add credit, or raise the account's spending limit",
            Cause::RateLimited => "lower `share` under [shadow], or the provider's `concurrency`",
            Cause::Lost | Cause::Unavailable | Cause::ServerError | Cause::Disconnected => {
                "see to its server, and the shadow will go on by itself"
            }
            Cause::RejectedRequest => {
                "check that the candidate takes what your application sends, and its `max_tokens`"
            }
            _ => return self.replayer.advice(failure),
        };
        advice.to_owned()
    }

    fn on_disk_error(&self, cause: &io::Error) -> String {
        self.pause.borrow_mut().begin(Instant::now());
        let problem = format!(
            "The shadow sends nothing while it cannot write its folder: {cause}; free some space."
        );
        self.tell_once(DISK, &problem);
        problem
    }

    fn tell_once(&self, reason: &'static str, problem: &str) {
        if self.told.borrow_mut().insert(reason) {
            (self.notice)(format!("warning: {problem} Users are not affected."));
        }
    }
}
