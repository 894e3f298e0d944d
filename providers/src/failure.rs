//! Why a call gave no reply, and what to do about it.

use std::fmt;

use crate::refused_setting::named_setting;

/// A call that gave no reply.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}{}{detail}", cause.phrase(), if detail.known.is_empty() { "" } else { ": " })]
pub struct Failure {
    pub cause: Cause,
    pub detail: Detail,
    /// The requests really sent. A connection that was never made is not one.
    pub attempts: u32,
    /// The attempts that the provider may have billed.
    pub lost_attempts: u32,
}

impl From<Cause> for Failure {
    fn from(cause: Cause) -> Self {
        Self {
            cause,
            detail: Detail::default(),
            attempts: 0,
            lost_attempts: 0,
        }
    }
}

impl Failure {
    /// The setting that the server refused, if it named one that is known.
    pub fn refused_setting(&self) -> Option<&'static str> {
        named_setting(&self.detail.words).filter(|_| self.cause == Cause::RefusedSetting)
    }
}

/// What is known of a failure: short, on one line, and free of keys. It displays without the
/// server's words, which may quote a user's text.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Detail {
    /// Such as the status and the error's code. It may be empty.
    pub known: String,
    /// The server's own message. It may be empty.
    pub words: String,
}

impl Detail {
    /// A sentence that says where the server's words are, if it gave any.
    pub fn pointer(&self) -> &'static str {
        match self.words.is_empty() {
            true => "",
            false => " The server's words are in journal.jsonl.",
        }
    }

    /// The detail with the server's message, for a place that may hold logged text.
    pub fn with_words(&self) -> String {
        let parts = [&*self.known, &*self.words];
        let parts: Vec<_> = parts.into_iter().filter(|part| !part.is_empty()).collect();
        parts.join(": ")
    }
}

impl From<String> for Detail {
    fn from(known: String) -> Self {
        Self {
            known,
            ..Self::default()
        }
    }
}

impl fmt::Display for Detail {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.known)
    }
}

/// Whether a failure ends the run, or only one trial.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Scope {
    /// No other call would succeed either.
    Run,
    /// Other calls may still succeed.
    Trial,
}

/// A kind of failure.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Cause {
    /// The run was stopped before this call was answered.
    Halted,
    /// The call used up its allowance of attempts that may have been billed.
    Lost,
    /// The key is missing, wrong or not allowed to do this.
    RejectedKey,
    /// The key command gave no key.
    NoKey,
    /// The account has no credit, or has reached a spending limit.
    NoMoney,
    /// A rate limit did not lift.
    RateLimited,
    /// The server fails every call, or asked for a longer wait than is worth sleeping through.
    Unavailable,
    /// No connection could be made.
    Unreachable,
    /// The server has no such model or path.
    NotFound,
    /// The server sent the call elsewhere.
    Redirect,
    /// The model refuses a generation setting.
    RefusedSetting,
    /// The model takes no tools, or its server is not set up for them.
    NoTools,
    /// The request does not fit the model's context.
    ContextOverflow,
    /// The request is larger than the server takes.
    RequestTooLarge,
    /// The server found fault with this request.
    RejectedRequest,
    ServerError,
    Timeout,
    /// The connection broke after the request was sent.
    Disconnected,
    /// The reply could not be read, or its stream ended early.
    MalformedReply,
    /// The reply is over 32 MiB.
    ReplyTooLarge,
    /// The server has no batch API.
    NoBatches,
    /// The request's batch expired or was cancelled before it ran, so it was not billed.
    Expired,
}

impl Cause {
    /// Whether the run can go on.
    pub fn scope(self) -> Scope {
        match self {
            Self::Halted
            | Self::RejectedKey
            | Self::NoKey
            | Self::NoMoney
            | Self::RateLimited
            | Self::Unavailable
            | Self::Unreachable
            | Self::NotFound
            | Self::Redirect
            | Self::NoBatches
            | Self::NoTools
            | Self::RefusedSetting => Scope::Run,
            Self::Lost
            | Self::Expired
            | Self::ContextOverflow
            | Self::RequestTooLarge
            | Self::RejectedRequest
            | Self::ServerError
            | Self::Timeout
            | Self::Disconnected
            | Self::MalformedReply
            | Self::ReplyTooLarge => Scope::Trial,
        }
    }

    /// A short name. It is stored as a trial's reason, so it does not change.
    pub fn phrase(self) -> &'static str {
        match self {
            Self::Halted => "stopped",
            Self::Lost => "reply lost",
            Self::RejectedKey => "key rejected",
            Self::NoKey => "key command failed",
            Self::NoMoney => "out of credit",
            Self::RateLimited => "rate limit did not lift",
            Self::Unavailable => "server unavailable",
            Self::Unreachable => "server unreachable",
            Self::NotFound => "unknown model or path",
            Self::Redirect => "redirect refused",
            Self::RefusedSetting => "setting refused",
            Self::NoTools => "tools refused",
            Self::ContextOverflow => "context overflow",
            Self::RequestTooLarge => "request too large",
            Self::RejectedRequest => "request rejected",
            Self::ServerError => "server error",
            Self::Timeout => "timed out",
            Self::Disconnected => "connection broke",
            Self::MalformedReply => "malformed reply",
            Self::ReplyTooLarge => "reply too large",
            Self::NoBatches => "server takes no batches",
            Self::Expired => "batch ended first",
        }
    }

    /// The user's next step.
    pub fn advice(self) -> &'static str {
        match self {
            Self::Halted | Self::Lost | Self::Expired => "run the same command to go on",
            Self::RejectedKey => {
                "check the key in the variable that `api_key_env` names under [providers.NAME], \
                 and that it may use this model"
            }
            Self::NoKey => {
                "check that `key_command` under [providers.NAME] works by itself, and log in again if it asks"
            }
            Self::NoMoney => {
                "add credit or raise the account's spending limit, then run the same command"
            }
            Self::RateLimited => {
                "run the same command once the limit has reset, or lower `concurrency`, \
                 `requests_per_minute` or `tokens_per_minute` under [providers.NAME]"
            }
            Self::Unavailable => "run the same command once the server is back",
            Self::Unreachable => {
                "check that the server is running, and `base_url` under [providers.NAME]"
            }
            Self::NotFound => {
                "check the model's name, and `base_url` under [providers.NAME] \
                 (for OpenAI's APIs it usually ends with /v1)"
            }
            Self::Redirect => {
                "if you trust the new address, put it in `base_url` under [providers.NAME]"
            }
            Self::RefusedSetting => "name the setting in `drop_params` under [models.NAME]",
            Self::NoTools => {
                "start vLLM with --enable-auto-tool-choice and --tool-call-parser, or llama.cpp \
                 with --jinja, or choose a model that takes tools"
            }
            Self::ContextOverflow => {
                "send less text, or use a model or server with a longer context"
            }
            Self::RequestTooLarge => "send less text, or have the provider raise its limit",
            Self::RejectedRequest => "check the event against the server's words in journal.jsonl",
            Self::ServerError | Self::Disconnected => {
                "try again later, or raise `retries` under [providers.NAME]"
            }
            Self::Timeout => "raise `timeout_s` or lower `concurrency` under [providers.NAME]",
            Self::MalformedReply => {
                "check that `base_url` under [providers.NAME] is a server that speaks this API"
            }
            Self::ReplyTooLarge => "lower the model's output limit; a reply may hold 32 MiB",
            Self::NoBatches => "run without --batch, or check `base_url` under [providers.NAME]",
        }
    }
}
