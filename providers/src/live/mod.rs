//! Live tools: a replayed model's tool call, sent to the team's own service.
//!
//! A [`LiveClient`] reaches one [`Target`], by a plain POST or by MCP. It gives a [`LiveResult`],
//! which may be the tool's own error, or a [`LiveFailure`], which no model may be shown.

mod failure;
mod mcp;
mod post;
mod process;
mod result;
mod target;

use std::time::{Duration, Instant};

use serde_json::{Map, Value};
use tokio::sync::{Semaphore, SemaphorePermit};

use self::failure::within;
use self::mcp::Mcp;
use self::post::Post;
use crate::Halt;
use crate::scrub::Scrubber;

pub use self::{
    failure::{LiveCause, LiveFailure},
    result::LiveResult,
    target::{LiveSetup, LiveSetupError, LiveUrl, PostBody, Program, Target},
};

/// The wait before each further try.
const BACKOFFS: [Duration; 2] = [Duration::from_millis(250), Duration::from_secs(1)];

/// A client for one service. Nothing is started or sent until it is used.
pub struct LiveClient {
    transport: Transport,
    slots: Semaphore,
    timeout: Duration,
    allow_writes: bool,
    scrubber: Scrubber,
}

enum Transport {
    Post(Post),
    Mcp(Mcp),
}

impl LiveClient {
    /// Fails only if HTTP cannot be set up.
    pub fn new(setup: LiveSetup) -> Result<Self, LiveSetupError> {
        let http = |url: &LiveUrl| url.client(setup.credential.as_ref(), setup.timeout);
        let transport = match &setup.target {
            Target::Post(url, body) => Transport::Post(Post::new(http(url)?, url, *body)),
            Target::McpUrl(url) => Transport::Mcp(Mcp::over_http(http(url)?, url, &setup)),
            Target::McpCommand(program) => Transport::Mcp(Mcp::over_stdio(program, &setup)),
        };
        Ok(Self {
            transport,
            slots: Semaphore::new(setup.concurrency as usize),
            timeout: setup.timeout,
            allow_writes: setup.allow_writes,
            scrubber: Scrubber::new(setup.secrets.iter().map(|secret| secret.trim())),
        })
    }

    /// Checks that an MCP server has the tools, and that they may be called. A plain URL cannot be
    /// asked without calling a tool, so it passes.
    pub async fn check(&self, halt: &Halt) -> Result<(), LiveFailure> {
        let Transport::Mcp(mcp) = &self.transport else {
            return Ok(());
        };
        self.with_retries(halt, true, || mcp.session(halt))
            .await
            .map(drop)
    }

    /// Waits until a call may be sent, unless the run is stopped first.
    pub async fn slot(&self, halt: &Halt) -> Option<SemaphorePermit<'_>> {
        halt.unless_raised(self.slots.acquire()).await?.ok()
    }

    /// Calls a tool, and gives its result and how long that took.
    pub async fn call(
        &self,
        _slot: SemaphorePermit<'_>,
        tool: &str,
        arguments: &Map<String, Value>,
        halt: &Halt,
    ) -> Result<(LiveResult, Duration), LiveFailure> {
        let began = Instant::now();
        let attempt = || self.attempt(tool, arguments, halt);
        let mut result = self.with_retries(halt, !self.allow_writes, attempt).await?;
        result.text = self.scrubber.text(result.text);
        Ok((result, began.elapsed()))
    }

    /// Ends an MCP session, and the program that served it.
    pub async fn close(&self) {
        if let Transport::Mcp(mcp) = &self.transport {
            mcp.close().await;
        }
    }

    async fn attempt(
        &self,
        tool: &str,
        arguments: &Map<String, Value>,
        halt: &Halt,
    ) -> Result<LiveResult, LiveFailure> {
        match &self.transport {
            Transport::Post(post) => within(self.timeout, post.call(tool, arguments)).await,
            Transport::Mcp(mcp) => {
                let session = mcp.session(halt).await?;
                within(self.timeout, session.call(tool, arguments)).await
            }
        }
    }

    /// Retries a temporary failure, unless a tool that writes might then run twice.
    async fn with_retries<T, F: Future<Output = Result<T, LiveFailure>>>(
        &self,
        halt: &Halt,
        is_repeatable: bool,
        attempt: impl Fn() -> F,
    ) -> Result<T, LiveFailure> {
        let mut backoffs = BACKOFFS.into_iter();
        loop {
            let mut failure = match attempt().await {
                Ok(done) => return Ok(done),
                Err(failure) => failure,
            };
            let wait = backoffs
                .next()
                .filter(|_| is_repeatable || !failure.may_have_run);
            let Some(wait) = wait.and_then(|backoff| failure.wait(backoff)) else {
                for part in [&mut failure.detail.known, &mut failure.detail.words] {
                    *part = self.scrubber.detail(part);
                }
                return Err(failure);
            };
            let slept = halt.unless_raised(tokio::time::sleep(wait)).await;
            slept.ok_or_else(LiveFailure::halted)?;
        }
    }
}
