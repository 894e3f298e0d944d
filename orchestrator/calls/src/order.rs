//! Holds a call back while another with the same long prefix is in flight.
//!
//! A provider's prompt cache has a prefix only once a call with it is being answered, so calls that
//! are sent together all pay the full price. A call waits only for one that came before it, so no
//! two can wait for each other.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use reenact_wire::PromptCache;
use tokio::sync::watch;

use crate::call::ModelCall;
use crate::hints::{Caching, MOST_PREFIXES};
use crate::prefixes::{Prefix, prefixes};

/// How long providers keep a prefix after its last use.
const LIFETIME: Duration = Duration::from_secs(300);
/// A mark costs a fee, so a call allows this long for others with its prefix to turn up.
const GATHERING: Duration = Duration::from_millis(10);

#[derive(Default)]
pub struct CallOrder {
    prefixes: Mutex<HashMap<u64, State>>,
}

enum State {
    /// The calls that wait for it hold receivers, which wake when this sender is dropped.
    InFlight(watch::Sender<()>),
    /// A call with this prefix was last answered at this time.
    Cached(Instant),
}

/// A call's permission to be sent. Dropping it lets the calls that wait for it go.
pub struct Turn<'a> {
    order: &'a CallOrder,
    /// The call's prefixes that the provider will cache, shortest first.
    prefixes: Vec<Prefix>,
    /// How many of them an earlier call had. This call is the first with the rest.
    known: usize,
    pub prompt_cache: PromptCache,
}

impl CallOrder {
    /// Waits until the call can find its prefix cached. `planned` is the mark that it would have
    /// if no other call shared its prefix.
    pub async fn turn(&self, call: &ModelCall<'_>, planned: PromptCache) -> Turn<'_> {
        let mut turn = Turn {
            order: self,
            prefixes: Vec::new(),
            known: 0,
            prompt_cache: planned,
        };
        let Some(caching) = Caching::of(call.model) else {
            return turn;
        };
        turn.prefixes = prefixes(call.model, call.request, call.outlook.shared_bytes, caching);
        if let Some(mut earlier_call) = turn.register() {
            let _ = earlier_call.changed().await;
        }
        if caching == Caching::Marked && planned != PromptCache::Conversation {
            if turn.known < turn.prefixes.len() {
                tokio::time::sleep(GATHERING).await;
            }
            turn.choose_mark();
        }
        turn
    }
}

impl Turn<'_> {
    /// Takes the prefixes that are new, and gives the call to wait for, if there is one.
    fn register(&mut self) -> Option<watch::Receiver<()>> {
        let mut states = self.order.prefixes.lock();
        if states.len() >= MOST_PREFIXES {
            states.retain(|_, state| matches!(state, State::InFlight(_)));
        }
        let is_known = |prefix: &Prefix| match states.get(&prefix.hash) {
            Some(State::Cached(at)) => at.elapsed() < LIFETIME,
            state => state.is_some(),
        };
        self.known = (self.prefixes.iter().rposition(is_known)).map_or(0, |at| at + 1);
        let (known, new) = self.prefixes.split_at(self.known);
        for prefix in new {
            states.insert(prefix.hash, State::InFlight(watch::Sender::new(())));
        }
        match states.get(&known.last()?.hash)? {
            State::InFlight(sender) => Some(sender.subscribe()),
            State::Cached(_) => None,
        }
    }

    /// Marks the longest prefix that is cached or awaited. The provider will not cache the longer
    /// ones, so no call may wait for those.
    fn choose_mark(&mut self) {
        let mut states = self.order.prefixes.lock();
        let is_wanted = |prefix: &Prefix| {
            prefix.mark == self.prompt_cache
                || matches!(states.get(&prefix.hash), Some(State::InFlight(sender)) if !sender.is_closed())
        };
        let wanted = self.prefixes.iter().rposition(is_wanted);
        let marked = wanted.map_or(0, |at| at + 1).max(self.known);
        for prefix in self.prefixes.drain(marked..) {
            states.remove(&prefix.hash);
        }
        if let Some(longest) = self.prefixes.last() {
            self.prompt_cache = longest.mark;
        }
    }

    /// Notes that the provider has answered, and so has the call's prefixes.
    pub fn answered(mut self) {
        let (mut states, now) = (self.order.prefixes.lock(), Instant::now());
        for prefix in self.prefixes.drain(..) {
            states.insert(prefix.hash, State::Cached(now));
        }
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        for prefix in self.prefixes.iter().skip(self.known) {
            self.order.prefixes.lock().remove(&prefix.hash);
        }
    }
}
