//! Tools on an MCP server, of the 2026-07-28 revision or of those that open with a handshake.

mod errors;

use std::sync::Arc;
use std::time::Duration;

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, ClientCapabilities, ClientConfig, ErrorCode,
    Implementation, ProtocolVersion, Tool,
};
use rmcp::service::{ClientLifecycleMode, RunningService, serve_client_with_lifecycle};
use rmcp::transport::async_rw::AsyncRwTransport;
use rmcp::transport::streamable_http_client::StreamableHttpClientTransportConfig;
use rmcp::transport::{StreamableHttpClientTransport, Transport};
use rmcp::{RoleClient, ServiceError};
use serde_json::{Map, Value, json};
use tokio::sync::Mutex;

use super::failure::{LiveCause, LiveFailure, MAX_REPLY_BYTES, within};
use super::process::Process;
use super::result::LiveResult;
use super::target::{LiveSetup, LiveUrl, Program};
use crate::Halt;

/// A short `timeout_s` does not apply to starting up. A server may load an index then, and an older
/// one may let the probe for the newer revision time out.
const SHORTEST_START: Duration = Duration::from_secs(30);
const CLOSE_TIMEOUT: Duration = Duration::from_secs(2);
const MOST_NAMES_SHOWN: usize = 10;

type Service = RunningService<RoleClient, ClientConfig>;

pub(super) struct Mcp {
    connector: Connector,
    tools: Vec<String>,
    allow_writes: bool,
    start_limit: Duration,
    session: Mutex<Option<Arc<Session>>>,
}

enum Connector {
    Http(reqwest::Client, Box<StreamableHttpClientTransportConfig>),
    Stdio(Program),
}

/// A connection to a server whose tools have passed the check.
pub(super) struct Session {
    service: Service,
    process: Option<Process>,
}

impl Mcp {
    pub(super) fn over_http(client: reqwest::Client, url: &LiveUrl, setup: &LiveSetup) -> Self {
        let config = StreamableHttpClientTransportConfig::with_uri(url.to_string())
            .max_concurrent_requests(setup.concurrency as usize)
            .max_sse_event_size(MAX_REPLY_BYTES)
            .max_json_response_size(MAX_REPLY_BYTES);
        Self::new(Connector::Http(client, Box::new(config)), setup)
    }

    pub(super) fn over_stdio(program: &Program, setup: &LiveSetup) -> Self {
        Self::new(Connector::Stdio(program.clone()), setup)
    }

    fn new(connector: Connector, setup: &LiveSetup) -> Self {
        Self {
            connector,
            tools: setup.tools.clone(),
            allow_writes: setup.allow_writes,
            start_limit: setup.timeout.max(SHORTEST_START),
            session: Mutex::default(),
        }
    }

    /// The open session, or a new one if there is none or it has broken.
    pub(super) async fn session(&self, halt: &Halt) -> Result<Arc<Session>, LiveFailure> {
        let find = async {
            let mut held = self.session.lock().await;
            if let Some(open) = held
                .as_ref()
                .filter(|session| !session.service.is_transport_closed())
            {
                return Ok(open.clone());
            }
            let opened = within(self.start_limit, Box::pin(self.open())).await;
            let session = opened.map_err(errors::at_start)?;
            Ok(held.insert(Arc::new(session)).clone())
        };
        let found = halt.unless_raised(find).await;
        found.unwrap_or_else(|| Err(LiveFailure::halted()))
    }

    pub(super) async fn close(&self) {
        let session = self.session.lock().await.take();
        if let Some(Session { service, process }) = session.and_then(Arc::into_inner) {
            let _ = tokio::time::timeout(CLOSE_TIMEOUT, service.cancel()).await;
            if let Some(process) = process {
                process.end().await;
            }
        }
    }

    async fn open(&self) -> Result<Session, LiveFailure> {
        let (connected, process) = match &self.connector {
            Connector::Http(client, config) => {
                let transport =
                    StreamableHttpClientTransport::with_client(client.clone(), (**config).clone());
                (handshake(transport).await, None)
            }
            Connector::Stdio(program) => {
                let (process, stdout, stdin) = Process::start(program)?;
                let transport =
                    AsyncRwTransport::new(stdout, stdin).with_max_line_length(MAX_REPLY_BYTES);
                (handshake(transport).await, Some(process))
            }
        };
        let session = match connected {
            Ok(service) => Session { service, process },
            Err(failure) => return Err(explain(process.as_ref(), failure).await),
        };
        match session.service.list_all_tools().await {
            Ok(offered) => check_tools(&self.tools, &offered, self.allow_writes)
                .map_err(|why| LiveFailure::new(LiveCause::Misconfigured, why))?,
            Err(error) => return Err(session.failure(&error).await),
        }
        Ok(session)
    }
}

impl Session {
    pub(super) async fn call(
        &self,
        tool: &str,
        arguments: &Map<String, Value>,
    ) -> Result<LiveResult, LiveFailure> {
        let call = CallToolRequestParams::new(tool.to_owned()).with_arguments(arguments.clone());
        match self.service.call_tool_once(call).await {
            Ok(CallToolResponse::Complete(result)) => Ok(LiveResult::of_mcp(&json!(result))),
            Ok(_) => Err(LiveFailure::new(
                LiveCause::Unusable,
                "the tool asks for a user's input, or answers later as a task",
            )),
            // The tool is known to exist, so this is its complaint about the model's arguments.
            Err(ServiceError::McpError(error)) if error.code == ErrorCode::INVALID_PARAMS => {
                Ok(LiveResult::of_text(error.message.into(), true))
            }
            Err(error) => Err(self.failure(&error).await),
        }
    }

    async fn failure(&self, error: &ServiceError) -> LiveFailure {
        match (error, &self.process) {
            // Over HTTP this says only that one reply's stream ended. If the server has gone, the
            // next connection will show it.
            (ServiceError::TransportClosed, None) => {
                let limit = MAX_REPLY_BYTES >> 20;
                let detail = format!("its reply broke off, or is over {limit} MiB");
                LiveFailure::new(LiveCause::ServerError, detail)
            }
            (_, process) => explain(process.as_ref(), errors::of_request(error)).await,
        }
    }
}

async fn handshake(
    transport: impl Transport<RoleClient> + 'static,
) -> Result<Service, LiveFailure> {
    let reenact = Implementation::new("reenact", env!("CARGO_PKG_VERSION"));
    let lifecycle = ClientLifecycleMode::Auto {
        preferred_versions: vec![ProtocolVersion::V_2026_07_28],
        legacy_version: Some(ProtocolVersion::LATEST_WITH_INITIALIZE),
    };
    let client = ClientConfig::new(ClientCapabilities::default(), reenact);
    let served = serve_client_with_lifecycle(client, transport, lifecycle).await;
    served.map_err(|error| errors::of_handshake(&error))
}

async fn explain(process: Option<&Process>, failure: LiveFailure) -> LiveFailure {
    match process {
        Some(process) if failure.cause == LiveCause::Gone => process.explain(failure).await,
        _ => failure,
    }
}

fn check_tools(wanted: &[String], offered: &[Tool], allow_writes: bool) -> Result<(), String> {
    for name in wanted {
        let Some(tool) = offered.iter().find(|tool| tool.name == **name) else {
            let names: Vec<_> = offered.iter().map(|tool| &*tool.name).collect();
            let has = match names.len() {
                0 => "none".to_owned(),
                1..=MOST_NAMES_SHOWN => names.join(", "),
                _ => format!("{} and more", names[..MOST_NAMES_SHOWN].join(", ")),
            };
            return Err(format!(
                "the MCP server has no tool `{name}`; take it out of `tools`, or name another \
                 server. This one has {has}"
            ));
        };
        if is_marked_as_writing(tool) && !allow_writes {
            return Err(format!(
                "the MCP server marks `{name}` as a tool that writes, and a replay would really call it; \
                 take it out of `tools`, or set `allow_writes = true` if this server is a sandbox"
            ));
        }
    }
    Ok(())
}

/// A write that destroys nothing, such as sending an email, still counts. Most tools give no hint.
fn is_marked_as_writing(tool: &Tool) -> bool {
    tool.annotations.as_ref().is_some_and(|hints| {
        hints.destructive_hint == Some(true) || hints.read_only_hint == Some(false)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn either_hint_marks_a_tool_as_writing() {
        for (annotations, expected) in [
            (json!(null), false),
            (json!({"title": "Search"}), false),
            (json!({"readOnlyHint": true}), false),
            (
                json!({"readOnlyHint": false, "destructiveHint": false}),
                true,
            ),
            (json!({"readOnlyHint": false}), true),
            (json!({"destructiveHint": true}), true),
            (json!({"readOnlyHint": true, "destructiveHint": true}), true),
        ] {
            let tool = json!({"name": "t", "inputSchema": {}, "annotations": annotations});
            let tool = serde_json::from_value(tool).unwrap();
            assert_eq!(is_marked_as_writing(&tool), expected, "{annotations}");
        }
    }
}
