//! Why a live tool gave no result, and what to do about it.

use std::time::Duration;

use crate::Scope;
use crate::connect::root_cause;

pub(super) const MAX_REPLY_BYTES: usize = 2 << 20;
/// For a longer wait than this, it is better to stop the run and resume later.
const LONGEST_DELAY: Duration = Duration::from_secs(60);

/// A call or a check that gave no result.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LiveFailure {
    pub cause: LiveCause,
    pub detail: crate::Detail,
    /// Whether the tool may have done its work all the same.
    pub may_have_run: bool,
    /// How long the server asked the client to wait.
    pub(super) delay: Option<Duration>,
}

/// A kind of failure.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum LiveCause {
    /// The run was stopped first.
    Halted,
    /// The settings do not fit the server: no such program, no such tool, or a tool that writes.
    Misconfigured,
    /// The server cannot be reached, has exited, or says that it is down.
    Gone,
    /// The key is missing, wrong or not allowed to do this.
    RejectedKey,
    /// The address serves something else, or sends the call elsewhere.
    WrongAddress,
    /// A rate limit did not lift.
    RateLimited,
    /// The server failed, or the connection broke.
    ServerError,
    Timeout,
    /// The reply is neither a result nor the tool's own error.
    Unusable,
    /// The reply is over 2 MiB.
    TooLarge,
}

impl LiveCause {
    /// Whether the run can go on.
    pub fn scope(self) -> Scope {
        match self {
            Self::Halted
            | Self::Misconfigured
            | Self::Gone
            | Self::RejectedKey
            | Self::WrongAddress
            | Self::RateLimited => Scope::Run,
            Self::ServerError | Self::Timeout | Self::Unusable | Self::TooLarge => Scope::Trial,
        }
    }

    /// A short name. It is stored as a trial's reason, so it does not change.
    pub fn phrase(self) -> &'static str {
        match self {
            Self::Halted => "stopped",
            Self::Misconfigured => "live tool refused",
            Self::Gone => "live tool unreachable",
            Self::RejectedKey => "live tool rejected the key",
            Self::WrongAddress => "live tool not at that address",
            Self::RateLimited => "live tool's rate limit did not lift",
            Self::ServerError => "live tool failed",
            Self::Timeout => "live tool timed out",
            Self::Unusable => "live tool's reply unusable",
            Self::TooLarge => "live tool's reply too large",
        }
    }

    /// The user's next step.
    pub fn advice(self) -> &'static str {
        match self {
            Self::Halted => "run the same command to go on",
            Self::Misconfigured => "check its [[live]] table against the server",
            Self::Gone => "check that its server works, then run the same command",
            Self::RejectedKey => {
                "check the key in the variable that `api_key_env` names under [[live]]"
            }
            Self::WrongAddress => "check the address under [[live]]",
            Self::RateLimited => "lower `concurrency` under [[live]], then run the same command",
            Self::ServerError => "look at the server's log",
            Self::Timeout => "raise `timeout_s` or lower `concurrency` under [[live]]",
            Self::Unusable => "check what the server expects and sends against its [[live]] table",
            Self::TooLarge => "have the tool return less",
        }
    }
}

impl LiveFailure {
    pub(super) fn new(cause: LiveCause, detail: impl Into<String>) -> Self {
        Self {
            cause,
            detail: detail.into().into(),
            may_have_run: !matches!(
                cause,
                LiveCause::Halted
                    | LiveCause::Misconfigured
                    | LiveCause::RejectedKey
                    | LiveCause::RateLimited
            ),
            delay: None,
        }
    }

    pub(super) fn with_server_words(mut self, words: &str) -> Self {
        words.trim().clone_into(&mut self.detail.words);
        self
    }

    pub(super) fn halted() -> Self {
        Self::new(LiveCause::Halted, "")
    }

    pub(super) fn too_large() -> Self {
        let detail = format!("it is over {} MiB", MAX_REPLY_BYTES >> 20);
        Self::new(LiveCause::TooLarge, detail)
    }

    pub(super) fn of_status(status: u16, words: &str, delay: Option<Duration>) -> Self {
        let cause = match status {
            401..=403 | 407 => LiveCause::RejectedKey,
            300..=399 | 404 | 405 | 410 => LiveCause::WrongAddress,
            429 => LiveCause::RateLimited,
            502 | 503 => LiveCause::Gone,
            408 | 500.. => LiveCause::ServerError,
            _ => LiveCause::Unusable,
        };
        let failure = Self {
            delay,
            ..Self::new(cause, format!("HTTP {status}")).with_server_words(words)
        };
        // A redirect is left out, since the tool may have run before it.
        match status {
            404 | 405 | 410 => failure.unsent(),
            _ => failure,
        }
    }

    pub(super) fn of_connection(error: &reqwest::Error) -> Self {
        if error.is_connect() {
            Self::new(LiveCause::Gone, root_cause(error)).unsent()
        } else {
            Self::new(LiveCause::ServerError, root_cause(error))
        }
    }

    /// The same failure, known to have come before the tool was called.
    pub(super) fn unsent(self) -> Self {
        Self {
            may_have_run: false,
            ..self
        }
    }

    /// The wait before another try, if one could help.
    pub(super) fn wait(&self, backoff: Duration) -> Option<Duration> {
        use LiveCause::{Gone, RateLimited, ServerError, Timeout};
        let may_pass = matches!(self.cause, Gone | RateLimited | ServerError | Timeout);
        Some(self.delay.unwrap_or(backoff)).filter(|wait| may_pass && *wait <= LONGEST_DELAY)
    }
}

/// The outcome of `work`, or a timeout once `limit` has passed.
pub(super) async fn within<T>(
    limit: Duration,
    work: impl Future<Output = Result<T, LiveFailure>>,
) -> Result<T, LiveFailure> {
    tokio::time::timeout(limit, work).await.unwrap_or_else(|_| {
        let detail = format!("no full reply in {} s", limit.as_secs_f64());
        Err(LiveFailure::new(LiveCause::Timeout, detail))
    })
}
