//! Event ids, and the assignment of units to arms.
//!
//! An id says when its turn began and where its unit was assigned, under a checksum. So a flag can
//! be checked and counted with no memory of the turn.

use std::fmt;
use std::str::FromStr;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use jiff::Timestamp;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::decision::input::is_randomising;

const PREFIX: &str = "ev_";
/// A share is kept as a whole number of parts, so that an id holds it exactly.
const PARTS: u32 = 1_000_000_000;

// The bytes of each field. Both totals divide by three, so every character of an id counts.
const KIND_BYTES: usize = 1;
const TIME_BYTES: usize = 6;
const NONCE_BYTES: usize = 5;
const UNIT_BYTES: usize = 8;
const SHARE_BYTES: usize = 4;
const CHECK_BYTES: usize = 6;

// The first byte. Its other values are left for later formats.
const UNASSIGNED: u64 = 0;
const INCUMBENT: u64 = 1;
const CANDIDATE: u64 = 2;

/// The key that makes one canary's hashes differ from another's. It is not a secret.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Key([u8; 32]);

impl Key {
    pub fn new(name: &str, seed: u64) -> Self {
        let material = [&seed.to_le_bytes(), name.as_bytes()].concat();
        Self(blake3::derive_key("reenact canary 1", &material))
    }

    /// A hash that is the same in every release. Those of different purposes are independent.
    pub fn hash(&self, purpose: &str, bytes: &[u8]) -> u64 {
        let mut hasher = blake3::Hasher::new_keyed(&self.0);
        hasher.update(purpose.as_bytes()).update(&[0]).update(bytes);
        number(&hasher.finalize().as_bytes()[..8])
    }

    /// Draws `bytes` with the chance `share`. The same bytes and purpose always give the same
    /// result.
    pub fn draws(&self, purpose: &str, bytes: &[u8], share: f64) -> bool {
        is_under(self.hash(purpose, bytes), parts(share))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Arm {
    Incumbent,
    Candidate,
}

/// Where a user or a conversation was sent.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Assignment {
    /// The hash of the user or conversation.
    pub unit: u64,
    pub arm: Arm,
    /// The candidate's share at the time. At 0 or 1 the arm was not random, so the turn is not
    /// evidence.
    pub share: f64,
}

/// Assigns a unit by its text. Raising the share moves no unit back to the incumbent.
pub fn assign(key: &Key, unit: &str, share: f64) -> Assignment {
    Assignment::of_unit(key.hash("unit", unit.as_bytes()), share)
}

impl Assignment {
    /// Assigns a unit that is known by its hash.
    pub fn of_unit(unit: u64, share: f64) -> Self {
        let parts = parts(share);
        let arm = match is_under(unit, parts) {
            true => Arm::Candidate,
            false => Arm::Incumbent,
        };
        Self::exactly(unit, arm, parts)
    }

    fn exactly(unit: u64, arm: Arm, parts: u32) -> Self {
        let share = f64::from(parts) / f64::from(PARTS);
        Self { unit, arm, share }
    }
}

fn parts(share: f64) -> u32 {
    (share.clamp(0.0, 1.0) * f64::from(PARTS)).round() as u32
}

fn is_under(hash: u64, parts: u32) -> bool {
    u128::from(hash) * u128::from(PARTS) < u128::from(parts) << 64
}

/// A turn's name, which `x-reenact-event` carries. Ids sort by time.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct EventId {
    time: Timestamp,
    nonce: u64,
    assigned: Option<(u64, Arm, u32)>,
    check: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("this canary gave out no such id")]
pub struct UnknownId;

impl EventId {
    pub fn new(key: &Key, time: Timestamp, assignment: Option<Assignment>) -> Self {
        Self::with_nonce(key, time, fastrand::u64(..), assignment)
    }

    /// Like [`Self::new`], with the random part given.
    pub fn with_nonce(
        key: &Key,
        time: Timestamp,
        nonce: u64,
        assignment: Option<Assignment>,
    ) -> Self {
        let unchecked = Self {
            time: Timestamp::from_millisecond(time.as_millisecond().max(0)).unwrap_or_default(),
            nonce: low_bytes(nonce, NONCE_BYTES),
            assigned: assignment
                .map(|assignment| (assignment.unit, assignment.arm, parts(assignment.share))),
            check: 0,
        };
        Self {
            check: unchecked.checksum(key),
            ..unchecked
        }
    }

    /// Reads an id, if the canary with this key made it.
    pub fn parse(key: &Key, text: &str) -> Result<Self, UnknownId> {
        let id: Self = text.parse()?;
        (id.check == id.checksum(key))
            .then_some(id)
            .ok_or(UnknownId)
    }

    pub fn time(&self) -> Timestamp {
        self.time
    }

    /// `None` for a turn outside any split.
    pub fn assignment(&self) -> Option<Assignment> {
        (self.assigned).map(|(unit, arm, parts)| Assignment::exactly(unit, arm, parts))
    }

    /// The assignment, if the arm was chosen at random.
    pub fn randomised(&self) -> Option<Assignment> {
        (self.assignment()).filter(|assignment| is_randomising(assignment.share))
    }

    fn checksum(&self, key: &Key) -> u64 {
        low_bytes(key.hash("id", &self.fields()), CHECK_BYTES)
    }

    /// All that comes before the checksum.
    fn fields(&self) -> Vec<u8> {
        let kind = match self.assigned {
            None => UNASSIGNED,
            Some((_, Arm::Incumbent, _)) => INCUMBENT,
            Some((_, Arm::Candidate, _)) => CANDIDATE,
        };
        let mut bytes = Vec::with_capacity(32);
        put(&mut bytes, kind, KIND_BYTES);
        put(&mut bytes, self.time.as_millisecond() as u64, TIME_BYTES);
        put(&mut bytes, self.nonce, NONCE_BYTES);
        if let Some((unit, _, parts)) = self.assigned {
            put(&mut bytes, unit, UNIT_BYTES);
            put(&mut bytes, parts.into(), SHARE_BYTES);
        }
        bytes
    }

    fn decode(text: &str) -> Option<Self> {
        let bytes = URL_SAFE_NO_PAD.decode(text.strip_prefix(PREFIX)?).ok()?;
        let mut rest = &bytes[..];
        let mut take = |length: usize| rest.split_off(..length).map(number);
        let arm = match take(KIND_BYTES)? {
            UNASSIGNED => None,
            INCUMBENT => Some(Arm::Incumbent),
            CANDIDATE => Some(Arm::Candidate),
            _ => return None,
        };
        let id = Self {
            time: Timestamp::from_millisecond(take(TIME_BYTES)? as i64).ok()?,
            nonce: take(NONCE_BYTES)?,
            assigned: match arm {
                Some(arm) => Some((take(UNIT_BYTES)?, arm, take(SHARE_BYTES)? as u32)),
                None => None,
            },
            check: take(CHECK_BYTES)?,
        };
        let is_share = id.assigned.is_none_or(|(.., parts)| parts <= PARTS);
        (rest.is_empty() && is_share).then_some(id)
    }
}

fn put(bytes: &mut Vec<u8>, value: u64, length: usize) {
    bytes.extend(&value.to_be_bytes()[8 - length..]);
}

fn number(bytes: &[u8]) -> u64 {
    (bytes.iter()).fold(0, |value, &byte| (value << 8) | u64::from(byte))
}

fn low_bytes(value: u64, length: usize) -> u64 {
    value & ((1 << (8 * length)) - 1)
}

/// Checks only the format. [`EventId::parse`] also verifies the checksum.
impl FromStr for EventId {
    type Err = UnknownId;

    fn from_str(text: &str) -> Result<Self, UnknownId> {
        Self::decode(text).ok_or(UnknownId)
    }
}

impl fmt::Display for EventId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut bytes = self.fields();
        put(&mut bytes, self.check, CHECK_BYTES);
        write!(f, "{PREFIX}{}", URL_SAFE_NO_PAD.encode(bytes))
    }
}

impl fmt::Debug for EventId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl Serialize for EventId {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for EventId {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        (String::deserialize(deserializer)?.parse()).map_err(de::Error::custom)
    }
}

#[cfg(test)]
mod tests;
