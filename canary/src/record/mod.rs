//! Joins calls into turns, and writes each turn's event and row.
//!
//! On the threads that serve:
//! - `incoming` inspects a request. It reads only an `outline` of it, with `item` and `prompt`, and
//!   works out its `identity` from `digest`s.
//! - `recording` follows the call, and `reply` reads its reply as the bytes pass.
//! - The `turn` is then left `waiting` for its next call, unless it is over or `forced` expects
//!   none.
//!
//! On its own thread, `writer` builds each finished turn's `event`, and writes it if `disk_space`
//! allows.
//!
//! `shared` holds the state of both sides. `text` holds bodies within the `memory` budget, and
//! `chains` holds the history that a provider stores for the Responses API.

mod chains;
mod digest;
mod disk_space;
mod event;
mod forced;
mod identity;
pub mod incoming;
mod item;
mod memory;
mod outline;
mod prompt;
pub mod recording;
mod reply;
pub mod shared;
mod text;
pub mod turn;
mod waiting;
mod writer;

#[cfg(test)]
mod tests;

use std::io;
use std::sync::Arc;
use std::sync::mpsc::sync_channel;
use std::thread::{self, JoinHandle};

use bytes::Bytes;
use hyper::HeaderMap;
use parking_lot::Mutex;
use reenact_wire::Api;

use self::chains::Chains;
use self::digest::Digester;
use self::disk_space::DiskSpace;
use self::forced::ForcedCalls;
use self::incoming::IncomingCall;
use self::memory::MemoryBudget;
use self::prompt::PromptDigester;
use self::recording::CallRecording;
use self::shared::{Job, Limits, Shared};
use self::waiting::Waiting;
use self::writer::TurnWriter;
use crate::counters::Counters;
use crate::folder::Folder;
use crate::id::EventId;
use crate::notice::Notice;
use crate::settings::Canary;
use crate::settings::written::Keep;
use crate::shadow::Shadow;

/// Records the calls that the proxy shows it. Only [`Recorder::close`] ever waits.
pub struct Recorder {
    shared: Arc<Shared>,
    writer: Mutex<Option<JoinHandle<()>>>,
}

impl Recorder {
    /// Starts the thread that writes to `folder` and offers events to `shadow`.
    pub fn start(
        limits: Limits,
        canary: &Canary,
        folder: Folder,
        counters: Arc<Counters>,
        shadow: Option<Arc<Shadow>>,
        notice: Notice,
    ) -> io::Result<Self> {
        let (queue, jobs) = sync_channel(limits.queued_turns);
        let shared = Arc::new(Shared {
            digester: Digester::new(&canary.name, canary.seed),
            prompts: PromptDigester::new(),
            keeps_text: canary.keep == Keep::Text,
            limits,
            memory: MemoryBudget::new(limits.text_bytes),
            backlog: MemoryBudget::new(limits.queued_bytes),
            forced: Mutex::new(ForcedCalls::new()),
            waiting: Mutex::new(Waiting::new(limits.waiting_turns, limits.waiting_bytes)),
            chains: Mutex::new(Chains::new(limits.chain_responses, limits.chain_bytes)),
            queue,
            counters,
        });
        let writer = TurnWriter {
            shared: shared.clone(),
            disk_space: DiskSpace::new(folder.path().into(), limits.disk_reserve, notice),
            folder,
            shadow,
            incumbent: canary.incumbent.id().into(),
        };
        let thread = thread::Builder::new().name("recorder".into());
        let writer = Mutex::new(Some(thread.spawn(move || writer.run(&jobs))?));
        Ok(Self { shared, writer })
    }

    /// Reads a request's outline. A body that cannot be read is recorded without its text. A
    /// `deployment` in the path is the model, whatever the body says.
    pub fn inspect(
        &self,
        api: Api,
        headers: &HeaderMap,
        deployment: Option<&str>,
        body: &Bytes,
    ) -> IncomingCall {
        IncomingCall::new(&self.shared, api, headers, deployment, body)
    }

    /// Joins a call to the turn that waits for it, or else begins one under `new_id`.
    pub fn begin(
        &self,
        incoming: IncomingCall,
        new_id: impl FnOnce(&IncomingCall) -> EventId,
    ) -> CallRecording {
        let waiting = (incoming.call.turn_keys.iter())
            .find_map(|&turn_key| self.shared.waiting.lock().claim(turn_key));
        if waiting.is_none() && incoming.call.answer_tool.is_none() {
            self.shared.forced.lock().missed(&incoming.call.turn_keys);
        }
        let turn = waiting.unwrap_or_else(|| incoming.new_turn(new_id(&incoming)));
        CallRecording::new(self.shared.clone(), turn, incoming)
    }

    pub fn waiting_turns(&self) -> usize {
        self.shared.waiting.lock().count()
    }

    /// Writes every turn, those that still wait too, and returns when that is done.
    pub fn close(&self) {
        if let Some(writer) = self.writer.lock().take() {
            // These fail only if the thread has died, and then there is nothing left to wait for.
            let _ = self.shared.queue.send(Job::Stop);
            let _ = writer.join();
        }
    }
}
