//! What a serving process has done so far, and its text for `/metrics`.

use std::fmt::{Display, Write};
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use serde::{Deserialize, Serialize};

use crate::id::Arm;

/// A closed set of label values, each with a counter of its own.
macro_rules! label {
    ($(#[$doc:meta])* $name:ident { $($(#[$about:meta])* $variant:ident = $text:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
        pub enum $name {
            $($(#[$about])* #[serde(rename = $text)] $variant,)*
        }

        impl $name {
            /// Every value, in order.
            pub const ALL: [Self; [$($text),*].len()] = [$(Self::$variant),*];

            /// Its name in metrics and in files.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $text,)*
                }
            }
        }
    };
}

label! {
    /// Why something was not kept. The user was served all the same.
    Dropped {
        /// A turn was lost: the recorder's queue was full.
        QueueFull = "queue_full",
        /// A turn was lost: it could not be written.
        TurnWrite = "turn_write",
        /// A call went unrecorded: its body was over `max_body_mb`.
        RequestTooLarge = "request_too_large",
        /// A call went unrecorded: the proxy held as many calls, or bytes of them, as it may.
        ProxyBusy = "proxy_busy",
        /// A turn was answered outside any split, and has no event: its request could not be read.
        RequestUnreadable = "request_unreadable",
        /// An event could not be written.
        EventWrite = "event_write",
        /// There was no room in memory for an event's text.
        EventMemory = "event_memory",
        /// A reply or an event was too large to keep.
        TooLarge = "too_large",
        /// An event holds what no replay can send, such as audio or a provider's own tools.
        NotReplayable = "not_replayable",
        /// A call went on from state at the provider that the proxy had not seen.
        HistoryUnknown = "history_unknown",
        /// A flag could not be written. Its sender was told to try again.
        FlagWrite = "flag_write",
        /// The shadow could not ask a turn again, as it used a provider's own tools or state.
        ShadowSkipped = "shadow_skipped",
        /// The shadow's queue was full.
        ShadowQueueFull = "shadow_queue_full",
        /// The shadow's budget was spent.
        ShadowBudget = "shadow_budget",
        /// The candidate asked the shadow for a tool result that the live turn lacks.
        ShadowMissed = "shadow_missed",
        /// The shadow could not finish a turn.
        ShadowFailed = "shadow_failed",
    }
}

label! {
    /// How a forwarded request ended.
    Ending {
        /// The upstream's whole reply was passed on, with a status under 400.
        Served = "served",
        /// The upstream's error, in its status or its body, was passed on.
        UpstreamError = "upstream_error",
        /// The upstream could not be reached, fell silent, broke off or sent what is no reply.
        Broken = "broken",
        /// The client left first.
        Abandoned = "abandoned",
        /// The proxy turned it away.
        Refused = "refused",
    }
}

label! {
    /// How the candidate failed a call.
    CandidateFailure {
        /// No connection, or one that broke before the reply began.
        Unreachable = "unreachable",
        /// It answered with an error.
        Error = "error",
        /// It was too slow to begin, or the client gave up on it.
        Silent = "silent",
        /// It began a reply and did not finish it.
        Broken = "broken",
        /// It was not tried, having just failed several times.
        Paused = "paused",
    }
}

/// How things stand at one moment.
pub struct Gauges {
    /// Requests being served.
    pub in_flight: usize,
    /// Turns that wait for a next call.
    pub waiting_turns: usize,
    /// The split's share, which is 0 with no split or after a fall-back.
    pub share: f64,
    /// Whether harm was shown, and the incumbent serves everyone.
    pub fell_back: bool,
}

/// Counts since the process started.
#[derive(Debug, Default)]
pub struct Counters {
    requests: [AtomicU64; Ending::ALL.len()],
    turns: [AtomicU64; 3],
    flags: [AtomicU64; 2],
    dropped: [AtomicU64; Dropped::ALL.len()],
    candidate_failures: [AtomicU64; CandidateFailure::ALL.len()],
    shadow_pairs: AtomicU64,
    shadow_usd: AtomicU64,
}

impl Counters {
    /// Counts a forwarded request.
    pub fn count_request(&self, ending: Ending) {
        self.requests[ending as usize].fetch_add(1, Relaxed);
    }

    /// Counts a finished turn by the arm it was assigned. `None` is outside the comparison.
    pub fn count_turn(&self, arm: Option<Arm>) {
        let index = match arm {
            None => 0,
            Some(Arm::Incumbent) => 1,
            Some(Arm::Candidate) => 2,
        };
        self.turns[index].fetch_add(1, Relaxed);
    }

    /// Counts a flag that is on disk.
    pub fn count_flag(&self, corrected: bool) {
        self.flags[usize::from(corrected)].fetch_add(1, Relaxed);
    }

    /// Counts something that was not kept.
    pub fn count_drop(&self, reason: Dropped) {
        self.dropped[reason as usize].fetch_add(1, Relaxed);
    }

    /// How many were dropped for this reason.
    pub fn dropped(&self, reason: Dropped) -> u64 {
        self.dropped[reason as usize].load(Relaxed)
    }

    /// Counts a call that the candidate failed.
    pub fn count_candidate_failure(&self, failure: CandidateFailure) {
        self.candidate_failures[failure as usize].fetch_add(1, Relaxed);
    }

    /// Counts a turn that the shadow has answered and kept.
    pub fn count_shadow_pair(&self) {
        self.shadow_pairs.fetch_add(1, Relaxed);
    }

    /// Sets what the shadow has spent, in earlier processes too.
    pub fn set_shadow_spent(&self, usd: f64) {
        self.shadow_usd.store(usd.to_bits(), Relaxed);
    }

    /// Everything, in Prometheus's text format. Every series is there from the start.
    pub fn exposition(&self, gauges: &Gauges) -> String {
        let mut page = Page(String::new());
        page.labelled(
            "requests_total",
            "Requests for the upstream, by how they ended.",
            ("outcome", &Ending::ALL.map(Ending::name)),
            &self.requests,
        );
        page.single(
            "requests_in_flight",
            "Requests being served.",
            gauges.in_flight,
        );
        page.single(
            "turns_waiting",
            "Turns held in memory until their next call comes.",
            gauges.waiting_turns,
        );
        page.single(
            "split_share",
            "The share of units that the split gives the candidate.",
            gauges.share,
        );
        page.labelled(
            "turns_total",
            "Finished turns, by assigned arm.",
            ("arm", &["none", "incumbent", "candidate"]),
            &self.turns,
        );
        page.labelled(
            "flags_total",
            "Feedback that was acknowledged.",
            ("corrected", &["false", "true"]),
            &self.flags,
        );
        page.labelled(
            "dropped_total",
            "What was served but not kept.",
            ("reason", &Dropped::ALL.map(Dropped::name)),
            &self.dropped,
        );
        page.labelled(
            "candidate_failures_total",
            "Calls that the candidate failed.",
            ("reason", &CandidateFailure::ALL.map(CandidateFailure::name)),
            &self.candidate_failures,
        );
        page.single(
            "shadow_pairs_total",
            "Turns that the shadow answered.",
            self.shadow_pairs.load(Relaxed),
        );
        page.single(
            "shadow_spent_usd",
            "What the shadow has spent, across restarts.",
            f64::from_bits(self.shadow_usd.load(Relaxed)),
        );
        page.single(
            "fell_back",
            "1 once harm was shown and the incumbent serves everyone.",
            u8::from(gauges.fell_back),
        );
        page.0
    }
}

struct Page(String);

// Writing to a `String` cannot fail.
impl Page {
    const PREFIX: &str = "reenact_canary_";

    fn family(&mut self, name: &str, help: &str) {
        let is_counter = name.ends_with("_total");
        let kind = if is_counter { "counter" } else { "gauge" };
        let _ = writeln!(self.0, "# HELP {}{name} {help}", Self::PREFIX);
        let _ = writeln!(self.0, "# TYPE {}{name} {kind}", Self::PREFIX);
    }

    fn single(&mut self, name: &str, help: &str, value: impl Display) {
        self.family(name, help);
        let _ = writeln!(self.0, "{}{name} {value}", Self::PREFIX);
    }

    fn labelled(&mut self, name: &str, help: &str, label: (&str, &[&str]), counts: &[AtomicU64]) {
        self.family(name, help);
        let (key, values) = label;
        for (value, count) in values.iter().zip(counts) {
            let count = count.load(Relaxed);
            let _ = writeln!(
                self.0,
                "{}{name}{{{key}=\"{value}\"}} {count}",
                Self::PREFIX
            );
        }
    }
}
