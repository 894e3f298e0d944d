//! The thread that writes finished turns, so that no user waits for the disk.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use reenact_events::{Event, label};

use super::disk_space::DiskSpace;
use super::event::{BuiltEvent, build};
use super::shared::Shared;
use super::text::Missing;
use super::turn::OpenTurn;
use crate::counters::Dropped;
use crate::folder::Folder;
use crate::folder::names::{EVENTS, TURNS};
use crate::folder::rows::Served;
use crate::id::Arm;
use crate::record::shared::Job;
use crate::shadow::Shadow;

/// How often an idle thread looks for turns that have waited too long.
const TICK: Duration = Duration::from_secs(1);
/// How long an idle thread waits for more turns after the first. Waking for each turn would run on
/// cold CPU caches, just when that turn's last bytes are being sent to the user.
const GATHER: Duration = Duration::from_millis(100);

pub struct TurnWriter {
    pub shared: Arc<Shared>,
    pub folder: Folder,
    pub disk_space: DiskSpace,
    pub shadow: Option<Arc<Shadow>>,
    pub incumbent: String,
}

impl TurnWriter {
    pub fn run(&self, queue: &Receiver<Job>) {
        loop {
            match next(queue) {
                Ok(Job::Write(turn, _lease)) => self.write(&turn),
                Err(RecvTimeoutError::Timeout) => {}
                Ok(Job::Stop) | Err(RecvTimeoutError::Disconnected) => break,
            }
            let now = Instant::now();
            self.write_each(|| self.shared.waiting.lock().take_overdue(now));
        }
        self.write_each(|| self.shared.waiting.lock().take_next());
    }

    fn write_each(&self, next: impl FnMut() -> Option<OpenTurn>) {
        std::iter::from_fn(next).for_each(|turn| self.write(&turn));
    }

    /// Panics are caught, so that one costs a single turn and not all that follow.
    fn write(&self, turn: &OpenTurn) {
        let counters = &self.shared.counters;
        let logged = catch_unwind(AssertUnwindSafe(|| turn.is_whole() && self.log(turn)));
        let logged = logged.inspect_err(|_| counters.count_drop(Dropped::EventWrite));
        let row = turn.row(logged.unwrap_or(false));
        let written = catch_unwind(AssertUnwindSafe(|| {
            (self.folder.append(TURNS, &row)).map_err(|cause| self.disk_space.failed(TURNS, &cause))
        }));
        if !matches!(written, Ok(Ok(()))) {
            counters.count_drop(Dropped::TurnWrite);
        }
        counters.count_turn(turn.id.assignment().map(|assignment| assignment.arm));
    }

    /// Whether the turn's event was written.
    fn log(&self, turn: &OpenTurn) -> bool {
        let built = self.build(turn);
        let written = match &built {
            Ok(built) => self.write_event(built).map_err(Missing::Dropped),
            Err(missing) => Err(*missing),
        };
        if let Err(Missing::Dropped(reason)) = written {
            self.shared.counters.count_drop(reason);
        }
        self.offer(turn, built.ok().map(|built| built.event));
        written.is_ok()
    }

    fn build(&self, turn: &OpenTurn) -> Result<BuiltEvent, Missing> {
        let transcript = turn.text.as_ref().ok_or(Missing::Unwanted)?;
        let transcript = transcript.as_ref().map_err(|missing| *missing)?;
        // This avoids parsing a body that is too large to be written.
        if transcript.last.sent.body.len() > self.shared.limits.event_bytes {
            return Err(Dropped::TooLarge.into());
        }
        if !self.disk_space.admits_text(transcript.bytes()) {
            return Err(Dropped::EventWrite.into());
        }
        let mut built = build(turn.api, transcript).ok_or(Dropped::NotReplayable)?;
        describe(&mut built.event, turn);
        Ok(built)
    }

    fn write_event(&self, built: &BuiltEvent) -> Result<(), Dropped> {
        if built.is_empty {
            return Err(Dropped::NotReplayable);
        }
        let line = built.event.to_line();
        if line.len() > self.shared.limits.event_bytes {
            return Err(Dropped::TooLarge);
        }
        (self.folder.append_line(EVENTS, line))
            .inspect_err(|cause| self.disk_space.failed(EVENTS, cause))
            .map_err(|_| Dropped::EventWrite)
    }

    /// Offers the turn to the shadow. Empty answers are included, or the incumbent would never lose
    /// by giving one.
    fn offer(&self, turn: &OpenTurn, event: Option<Event>) {
        // A candidate may be the incumbent's own model with another prompt, so the arm is read too.
        let is_incumbents = turn.model.as_ref() == Some(&self.incumbent)
            && (turn.id.assignment()).is_none_or(|assignment| assignment.arm != Arm::Candidate)
            && turn.served == Served::AsAssigned
            && !turn.is_mixed;
        let Some(shadow) =
            (self.shadow.as_ref()).filter(|shadow| is_incumbents && shadow.wants(&turn.id))
        else {
            return;
        };
        match event.filter(|_| !turn.is_prefilled) {
            Some(event) => shadow.offer(event),
            None => shadow.skip(),
        }
    }
}

/// Never pauses while there is a backlog.
fn next(queue: &Receiver<Job>) -> Result<Job, RecvTimeoutError> {
    queue.try_recv().or_else(|_| {
        let job = queue.recv_timeout(TICK)?;
        if matches!(job, Job::Write(..)) {
            thread::sleep(GATHER);
        }
        Ok(job)
    })
}

/// Fills in the event's metadata, with the same meanings as an import gives it.
fn describe(event: &mut Event, turn: &OpenTurn) {
    event.id = turn.id.to_string();
    event.time = Some(format!("{:.3}", turn.id.time()));
    event.conversation =
        (turn.conversation_name.clone()).or(turn.conversation.map(|digest| digest.to_string()));
    event.usage = turn.since_question.usage();
    event.latency_ms = turn.since_question.latency_ms();
    // A dated form of the requested name is more exact. The server may not accept any other name
    // back.
    let is_dated = |served: &&String| {
        !turn.names_deployment
            && turn
                .model
                .as_ref()
                .is_some_and(|model| served.starts_with(model))
    };
    event.model = (turn.served_model.as_ref().filter(is_dated).cloned()).or(turn.model.clone());
    let arm = (turn.id.randomised()).map(|assignment| match assignment.arm {
        Arm::Incumbent => label::INCUMBENT,
        Arm::Candidate => label::CANDIDATE,
    });
    let served_model = (turn.served_model.as_deref()).filter(|_| turn.served_model != event.model);
    let is_substituted = turn.served == Served::Substituted;
    let labels = [
        (label::ARM, arm),
        (label::SERVED_MODEL, served_model),
        (label::SUBSTITUTED, is_substituted.then_some("true")),
        (label::MIXED_MODELS, turn.is_mixed.then_some("true")),
        (label::PREFILLED, turn.is_prefilled.then_some("true")),
    ];
    let given = |(key, value): (&str, Option<&str>)| Some((key.into(), value?.into()));
    event.labels.extend(labels.into_iter().filter_map(given));
}
