//! What a serving process has done so far, and its text for `/metrics`.

use std::fmt::{Display, Write};
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use crate::id::Arm;

/// Declares an enum of the values that a metric's label can take.
macro_rules! label {
    ($(#[$doc:meta])* $name:ident { $($(#[$about:meta])* $variant:ident = $text:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum $name {
            $($(#[$about])* $variant,)*
        }

        impl $name {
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
    /// Why something was not recorded, though the user was served. `meaning` describes each case.
    Dropped {
        QueueFull = "queue_full",
        TurnWrite = "turn_write",
        RequestTooLarge = "request_too_large",
        ProxyBusy = "proxy_busy",
        RequestUnreadable = "request_unreadable",
        EventWrite = "event_write",
        EventMemory = "event_memory",
        TooLarge = "too_large",
        NotReplayable = "not_replayable",
        HistoryUnknown = "history_unknown",
        FlagWrite = "flag_write",
        ShadowSkipped = "shadow_skipped",
        ShadowQueueFull = "shadow_queue_full",
        ShadowBudget = "shadow_budget",
        ShadowMissed = "shadow_missed",
        ShadowFailed = "shadow_failed",
    }
}

impl Dropped {
    /// What was lost and why, as a report says it.
    pub fn meaning(self) -> &'static str {
        match self {
            Self::QueueFull => "whole turns: the recorder fell behind",
            Self::TurnWrite => "whole turns: the folder could not be written",
            Self::RequestTooLarge => "whole calls: their bodies were over `max_body_mb`",
            Self::ProxyBusy => {
                "whole calls: past `max_in_flight`, or 8 times `max_body_mb` at once"
            }
            Self::RequestUnreadable => {
                "text and arm: the request was compressed, or not its API's JSON"
            }
            Self::EventWrite => "text: the folder could not be written",
            Self::EventMemory => "text: there was no room for it in memory",
            Self::TooLarge => "text: it was too large",
            Self::NotReplayable => "text: no replay could send it",
            Self::HistoryUnknown => "text: its history is with the provider",
            Self::FlagWrite => "flags: their senders got a 503, and should send them again",
            Self::ShadowSkipped => "shadow turns: they used a provider's own tools or state",
            Self::ShadowQueueFull => "shadow turns: the shadow fell behind",
            Self::ShadowBudget => "shadow turns: its budget was spent",
            Self::ShadowMissed => "shadow turns: the candidate asked for what the tape lacks",
            Self::ShadowFailed => "shadow turns: a call failed, or the disk was full",
        }
    }
}

label! {
    /// How a forwarded request ended.
    Ending {
        Served = "served",
        /// The upstream's error, in its status or its body, was passed on.
        UpstreamError = "upstream_error",
        /// The upstream was unreachable, timed out, broke off or sent something that is not a reply.
        Broken = "broken",
        Abandoned = "abandoned",
        Refused = "refused",
    }
}

label! {
    /// How the candidate failed a call.
    CandidateFailure {
        /// No connection, or one that broke before the reply began.
        Unreachable = "unreachable",
        Error = "error",
        /// It was too slow to begin, or the client gave up on it.
        Silent = "silent",
        Broken = "broken",
        /// It was not tried, having just failed several times.
        Paused = "paused",
    }
}

/// The current values of the metrics that are not counts.
pub struct Gauges {
    pub in_flight: usize,
    pub waiting_turns: usize,
    /// The split's share, which is 0 with no split or after a fall-back.
    pub share: f64,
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
    pub fn count_request(&self, ending: Ending) {
        self.requests[ending as usize].fetch_add(1, Relaxed);
    }

    /// Counts a finished turn by the arm it was assigned. `None` is outside the comparison.
    pub fn count_turn(&self, arm: Option<Arm>) {
        self.turns[arm.map_or(0, |arm| 1 + arm as usize)].fetch_add(1, Relaxed);
    }

    pub fn count_flag(&self, corrected: bool) {
        self.flags[usize::from(corrected)].fetch_add(1, Relaxed);
    }

    pub fn count_drop(&self, reason: Dropped) {
        self.dropped[reason as usize].fetch_add(1, Relaxed);
    }

    pub fn dropped(&self, reason: Dropped) -> u64 {
        self.dropped[reason as usize].load(Relaxed)
    }

    pub fn count_candidate_failure(&self, failure: CandidateFailure) {
        self.candidate_failures[failure as usize].fetch_add(1, Relaxed);
    }

    pub fn count_shadow_pair(&self) {
        self.shadow_pairs.fetch_add(1, Relaxed);
    }

    /// Sets what the shadow has spent, in earlier processes too.
    pub fn set_shadow_spent(&self, usd: f64) {
        self.shadow_usd.store(usd.to_bits(), Relaxed);
    }

    /// Writes every metric in Prometheus's text format, including those that are still zero.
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

const PREFIX: &str = "reenact_canary_";

struct Page(String);

// Writing to a `String` cannot fail.
impl Page {
    fn family(&mut self, name: &str, help: &str) {
        let is_counter = name.ends_with("_total");
        let kind = if is_counter { "counter" } else { "gauge" };
        let _ = writeln!(self.0, "# HELP {PREFIX}{name} {help}");
        let _ = writeln!(self.0, "# TYPE {PREFIX}{name} {kind}");
    }

    fn single(&mut self, name: &str, help: &str, value: impl Display) {
        self.family(name, help);
        let _ = writeln!(self.0, "{PREFIX}{name} {value}");
    }

    fn labelled(&mut self, name: &str, help: &str, label: (&str, &[&str]), counts: &[AtomicU64]) {
        self.family(name, help);
        let (key, values) = label;
        for (value, count) in values.iter().zip(counts) {
            let count = count.load(Relaxed);
            let _ = writeln!(self.0, "{PREFIX}{name}{{{key}=\"{value}\"}} {count}");
        }
    }
}
