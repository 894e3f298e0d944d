//! Takes turns off the queue, has them replayed, and keeps what comes of each.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeSet, HashSet};
use std::io;
use std::sync::Arc;
use std::time::Instant;

use futures_util::{StreamExt, stream};
use reenact_events::Event;
use reenact_providers::{Cause, Failure, Scope};
use reenact_records::Outcome as Played;
use tokio::sync::mpsc;

use super::Offer;
use super::files::{Files, Outcome, Row, Tape};
use super::pause::Pause;
use super::relay::{PaidReply, Setback};
use super::replayer::{Ending, ShadowReplayer};
use crate::counters::{Counters, Dropped};
use crate::id::{EventId, Key};
use crate::proxy::Notice;
use crate::settings::Canary;

const BUDGET: &str = "budget spent";
const DISK: &str = "cannot write";

pub struct Worker {
    key: Key,
    player: ShadowReplayer,
    files: Files,
    counters: Arc<Counters>,
    notice: Notice,
    pause: RefCell<Pause>,
    /// The reasons that the operator has been told of.
    told: RefCell<HashSet<&'static str>>,
    /// The last row says that the budget is spent, so the next need not.
    is_over_budget: Cell<bool>,
    /// Of the turns being replayed.
    open_bytes: Cell<usize>,
}

impl Worker {
    pub fn new(
        canary: &Canary,
        player: ShadowReplayer,
        files: Files,
        counters: Arc<Counters>,
        notice: Notice,
    ) -> Self {
        Self {
            key: canary.key,
            player,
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
    pub async fn run(self, mut offers: mpsc::Receiver<Offer>) {
        let offers = stream::poll_fn(|context| offers.poll_recv(context));
        let at_once = self.player.concurrency();
        (offers.for_each_concurrent(at_once, |offer| self.take(offer))).await;
    }

    async fn take(&self, offer: Offer) {
        let Offer { line, _bytes } = offer;
        let bytes = line.len();
        self.open_bytes.set(self.open_bytes.get() + bytes);
        let kept = self.shadow(line).await;
        self.open_bytes.set(self.open_bytes.get() - bytes);
        self.counters.set_shadow_spent(self.player.spent_usd());
        match kept {
            Ok(None) => self.counters.count_shadow_pair(),
            Ok(Some(dropped)) => self.counters.count_drop(dropped),
            Err(cause) => {
                self.meet_disk(&cause);
                self.counters.count_drop(Dropped::ShadowFailed);
            }
        }
    }

    /// Gives the reason, if the turn has no pair.
    async fn shadow(&self, line: String) -> io::Result<Option<Dropped>> {
        if self.player.halt().is_raised() {
            return Ok(Some(Dropped::ShadowQueueFull));
        }
        if self.pause.borrow().holds(Instant::now()) {
            return Ok(Some(Dropped::ShadowFailed));
        }
        let live = Event::parse(line.as_bytes()).ok();
        let id = (live.as_ref()).and_then(|it| EventId::parse(&self.key, &it.id).ok());
        let Some((live, id)) = live.zip(id) else {
            return Ok(Some(Dropped::ShadowSkipped));
        };
        self.files.check_room(self.open_bytes.get())?;
        let files = &self.files;
        let keep = move |paid: PaidReply| files.keep_reply(id, paid);
        let replayed = self.player.replay(&live, &keep).await;

        let hash = |name: &String| self.key.hash("conversation", name.as_bytes());
        let mut row = Row {
            id,
            conversation: (live.conversation.as_ref()).map(|it| format!("{:016x}", hash(it))),
            outcome: Outcome::Skipped,
            reason: None,
            problem: None,
            calls: replayed.calls,
            tape: Tape {
                exact: replayed.tape.exact,
                approximate: replayed.tape.approximate,
                miss: replayed.tape.miss,
            },
            missed_tools: BTreeSet::new(),
            cost_usd: replayed.cost_usd,
        };
        let (twin, dropped) = match self.conclude(replayed.ending, &mut row) {
            Ok(twin) => (Some(twin), None),
            Err(dropped) => (None, Some(dropped)),
        };
        if row.outcome != Outcome::Skipped {
            self.files.keep_pair(line, twin)?;
        }
        let is_over_budget = dropped == Some(Dropped::ShadowBudget);
        let is_repeat = self.is_over_budget.replace(is_over_budget) && is_over_budget;
        if !is_repeat || row.calls > 0 {
            self.files.keep_row(&row)?;
        }
        Ok(dropped)
    }

    /// Fills in how the turn ended, and gives its twin.
    fn conclude(&self, ending: Ending, row: &mut Row) -> Result<String, Dropped> {
        let (reason, dropped) = match ending {
            Ending::Paired { outcome, twin } => {
                self.pause.borrow_mut().succeed();
                row.outcome = match outcome {
                    Played::Called => Outcome::Called,
                    Played::Refused => Outcome::Refused,
                    Played::CutOff => Outcome::CutOff,
                    Played::ToolLoop => Outcome::ToolLoop,
                    _ => Outcome::Answered,
                };
                return Ok(twin);
            }
            Ending::Missed {
                went_further,
                tools,
            } => {
                row.missed_tools = tools;
                self.pause.borrow_mut().succeed();
                row.outcome = match went_further {
                    true => Outcome::WentFurther,
                    false => Outcome::Missed,
                };
                ("tape missed", Dropped::ShadowMissed)
            }
            Ending::Unfit(reason) => (reason, Dropped::ShadowSkipped),
            Ending::Cut(Setback::Halted) => (Cause::Halted.phrase(), Dropped::ShadowQueueFull),
            Ending::Cut(Setback::Budget(words)) => {
                let problem =
                    format!("The shadow skips turns, as {words} under [shadow], and restart.");
                self.tell_once(BUDGET, &problem);
                row.problem = Some(problem);
                (BUDGET, Dropped::ShadowBudget)
            }
            Ending::Cut(Setback::Disk(cause)) => {
                row.problem = Some(self.meet_disk(&cause));
                (DISK, Dropped::ShadowFailed)
            }
            Ending::Cut(Setback::Call(failure)) => {
                self.meet_failure(&failure, row);
                (failure.cause.phrase(), Dropped::ShadowFailed)
            }
        };
        row.reason = Some(reason.to_owned());
        Err(dropped)
    }

    fn meet_failure(&self, failure: &Failure, row: &mut Row) {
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

    /// A run's advice, but for that which is to run it again.
    fn advice(&self, failure: &Failure) -> String {
        let own = match failure.cause {
            Cause::NoMoney => "add credit, or raise the account's spending limit",
            Cause::RateLimited => "lower `share` under [shadow], or the provider's `concurrency`",
            Cause::Lost | Cause::Unavailable | Cause::ServerError | Cause::Disconnected => {
                "see to its server, and the shadow will go on by itself"
            }
            Cause::RejectedRequest => {
                "check that the candidate takes what your application sends, and its `max_tokens`"
            }
            _ => return self.player.advice(failure),
        };
        own.to_owned()
    }

    fn meet_disk(&self, cause: &io::Error) -> String {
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
