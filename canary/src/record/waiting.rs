//! The turns that wait for a next call: a tool's results, or a retry.

use std::collections::BTreeMap;
use std::time::Instant;

use super::digest::Digest;
use super::identity::TurnKey;

/// Identifies a waiting turn. Ids sort by key, then by details, then by age.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct WaitingId(TurnKey, u64);

pub struct Waiting<Turn> {
    turns: BTreeMap<WaitingId, (Turn, Instant, usize)>,
    by_deadline: BTreeMap<(Instant, u64), WaitingId>,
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

    pub fn add(
        &mut self,
        turn_key: TurnKey,
        turn: Turn,
        deadline: Instant,
        bytes: usize,
    ) -> WaitingId {
        self.issued += 1;
        let waiting_id = WaitingId(turn_key, self.issued);
        self.turns.insert(waiting_id, (turn, deadline, bytes));
        self.by_deadline.insert((deadline, self.issued), waiting_id);
        self.bytes += bytes;
        waiting_id
    }

    /// Takes the turn that a call continues, so that no other call can.
    pub fn claim(&mut self, turn_key: TurnKey) -> Option<Turn> {
        let first_among = |equal: usize| {
            let (mut low, mut high) = (turn_key, turn_key);
            low.details[equal..].fill(Digest(0));
            high.details[equal..].fill(Digest(u128::MAX));
            let mut among = self
                .turns
                .range(WaitingId(low, 0)..=WaitingId(high, u64::MAX));
            among.next().map(|(waiting_id, _)| *waiting_id)
        };
        let waiting_id = (0..=turn_key.details.len()).rev().find_map(first_among)?;
        self.withdraw(waiting_id)
    }

    pub fn withdraw(&mut self, waiting_id: WaitingId) -> Option<Turn> {
        let (turn, deadline, bytes) = self.turns.remove(&waiting_id)?;
        self.by_deadline.remove(&(deadline, waiting_id.1));
        self.bytes -= bytes;
        Some(turn)
    }

    /// Takes a turn if too many, or too many bytes, are waiting.
    pub fn take_excess(&mut self) -> Option<Turn> {
        let is_full = self.turns.len() > self.max_turns || self.bytes > self.max_bytes;
        is_full.then(|| self.take_next())?
    }

    pub fn take_overdue(&mut self, now: Instant) -> Option<Turn> {
        let ((deadline, _), _) = self.by_deadline.first_key_value()?;
        (*deadline <= now).then(|| self.take_next())?
    }

    /// The turn with the least time left.
    pub fn take_next(&mut self) -> Option<Turn> {
        let (_, waiting_id) = self.by_deadline.first_key_value()?;
        self.withdraw(*waiting_id)
    }
}
