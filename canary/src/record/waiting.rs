//! The turns that wait for a next call: a tool's results, or a retry.

use std::collections::BTreeMap;
use std::time::Instant;

use super::digest::Digest;
use super::identity::TurnKey;

/// A turn's place. Places are ordered by key, then by details, then by age.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Ticket(TurnKey, u64);

pub(super) struct Waiting<Turn> {
    turns: BTreeMap<Ticket, (Turn, Instant, usize)>,
    by_deadline: BTreeMap<(Instant, u64), Ticket>,
    issued: u64,
    bytes: usize,
    max_turns: usize,
    max_bytes: usize,
}

impl<Turn> Waiting<Turn> {
    pub fn new(max_turns: usize, max_bytes: usize) -> Self {
        Self {
            turns: BTreeMap::new(),
            by_deadline: BTreeMap::new(),
            issued: 0,
            bytes: 0,
            max_turns,
            max_bytes,
        }
    }

    pub fn count(&self) -> usize {
        self.turns.len()
    }

    pub fn add(&mut self, cue: TurnKey, turn: Turn, deadline: Instant, bytes: usize) -> Ticket {
        self.issued += 1;
        let ticket = Ticket(cue, self.issued);
        self.turns.insert(ticket, (turn, deadline, bytes));
        self.by_deadline.insert((deadline, self.issued), ticket);
        self.bytes += bytes;
        ticket
    }

    /// Takes the turn that a call goes on with, so that no other call can.
    pub fn claim(&mut self, cue: TurnKey) -> Option<Turn> {
        let first_among = |equal: usize| {
            let (mut low, mut high) = (cue, cue);
            low.details[equal..].fill(Digest(0));
            high.details[equal..].fill(Digest(u128::MAX));
            let mut among = self.turns.range(Ticket(low, 0)..=Ticket(high, u64::MAX));
            among.next().map(|(ticket, _)| *ticket)
        };
        let ticket = (0..=cue.details.len()).rev().find_map(first_among)?;
        self.withdraw(ticket)
    }

    pub fn withdraw(&mut self, ticket: Ticket) -> Option<Turn> {
        let (turn, deadline, bytes) = self.turns.remove(&ticket)?;
        self.by_deadline.remove(&(deadline, ticket.1));
        self.bytes -= bytes;
        Some(turn)
    }

    /// A turn that must stop waiting to make room.
    pub fn take_excess(&mut self) -> Option<Turn> {
        let is_full = self.turns.len() > self.max_turns || self.bytes > self.max_bytes;
        is_full.then(|| self.take_next())?
    }

    /// A turn whose time is up.
    pub fn take_overdue(&mut self, now: Instant) -> Option<Turn> {
        let ((deadline, _), _) = self.by_deadline.first_key_value()?;
        (*deadline <= now).then(|| self.take_next())?
    }

    /// The turn with the least time left.
    pub fn take_next(&mut self) -> Option<Turn> {
        let (_, ticket) = self.by_deadline.first_key_value()?;
        self.withdraw(*ticket)
    }
}
