//! What all requests share.

use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Once};
use std::time::Duration;

use parking_lot::Mutex;

use super::access::Access;
use super::candidate::Candidate;
use super::fall_back::FallBackMonitor;
use super::headers::Via;
use super::intake::{InFlight, Intake};
use super::upstream::Upstream;
use crate::counters::Counters;
use crate::folder::Folder;
use crate::folder::flags::FlagWriter;
use crate::notice::Notice;
use crate::record::Recorder;
use crate::settings::{Canary, Split};

pub struct Proxy {
    pub canary: Canary,
    pub access: Access,
    pub intake: Intake,
    pub in_flight: InFlight,
    pub via: Via,
    pub upstream: Upstream,
    pub active_split: Option<ActiveSplit>,
    pub folder: Folder,
    pub flags: FlagWriter,
    pub recorder: Recorder,
    pub monitor: Arc<FallBackMonitor>,
    pub counters: Arc<Counters>,
    pub notice: Notice,
    pub told_of_lost_flag: Once,
    /// How long a client may take over a request's head, or over its feedback.
    pub client_timeout: Duration,
    /// Set when the drain times out, so that the calls which end then are not counted as abandoned.
    pub is_cutting_off: AtomicBool,
}

/// A split, and what it has told the operator.
pub struct ActiveSplit {
    /// Its share may change while it serves.
    pub split: Mutex<Split>,
    pub candidate: Candidate,
    pub told_of_other_model: Once,
    pub told_of_no_unit: Once,
}
