//! Why a call gave no reply, and what to do about it.

/// A call that gave no reply.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}{}{detail}", cause.phrase(), if detail.is_empty() { "" } else { ": " })]
pub struct Failure {
    /// The kind of failure.
    pub cause: Cause,
    /// The server's last words: short, on one line, and free of keys. It may be empty.
    pub detail: String,
    /// The requests really sent. A connection that was never made is not one.
    pub attempts: u32,
    /// The attempts that the provider may have billed.
    pub lost_attempts: u32,
}

/// How much a failure spoils.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Scope {
    /// Going on is pointless.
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
    /// The account has no credit, or has reached a spending limit.
    NoMoney,
    /// A rate limit did not lift.
    RateLimited,
    /// The server asked for a longer wait than is worth sleeping through.
    Unavailable,
    /// No connection could be made.
    Unreachable,
    /// The server has no such model or path.
    NotFound,
    /// The server sent the call elsewhere.
    Redirect,
    /// The model refuses a generation setting, or the server is not set up for tools.
    RefusedSetting,
    /// The request does not fit the model's context.
    ContextOverflow,
    /// The request is larger than the server takes.
    RequestTooLarge,
    /// The server found fault with this request.
    RejectedRequest,
    /// The server failed.
    ServerError,
    /// The reply did not come in time.
    Timeout,
    /// The connection broke after the request was sent.
    Disconnected,
    /// The reply could not be read, or its stream ended early.
    MalformedReply,
    /// The reply is over 32 MiB.
    ReplyTooLarge,
    /// The server has no batch API.
    NoBatches,
    /// The request's batch expired or was cancelled before its turn, which is free.
    Expired,
}

impl Cause {
    /// Whether the run can go on.
    pub fn scope(self) -> Scope {
        match self {
            Self::Halted
            | Self::RejectedKey
            | Self::NoMoney
            | Self::RateLimited
            | Self::Unavailable
            | Self::Unreachable
            | Self::NotFound
            | Self::Redirect
            | Self::NoBatches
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
            Self::NoMoney => "out of credit",
            Self::RateLimited => "rate limit did not lift",
            Self::Unavailable => "server unavailable",
            Self::Unreachable => "server unreachable",
            Self::NotFound => "unknown model or path",
            Self::Redirect => "redirect refused",
            Self::RefusedSetting => "setting refused",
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
            Self::RefusedSetting => {
                "leave the setting out, as in `drop_params = [\"temperature\"]` under \
                 [models.NAME], or start the server with the option that it names"
            }
            Self::ContextOverflow => {
                "send less text, or use a model or server with a longer context"
            }
            Self::RequestTooLarge => "send less text, or have the provider raise its limit",
            Self::RejectedRequest => "check the event against what the server says",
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
