//! A request, as far as it is known before its reply.

use std::sync::Arc;
use std::time::Instant;

use bytes::Bytes;
use hyper::HeaderMap;
use reenact_wire::Api;

use super::digest::Digest;
use super::identity::{CallerNames, Identity, TurnKey};
use super::outline::{Outline, Tail};
use super::shared::Shared;
use super::text::{Chain, Kept, Missing, RequestBody};
use super::turn::{OpenTurn, Totals};
use crate::counters::Dropped;
use crate::folder::rows::{Outcome, Served};
use crate::id::EventId;

const USER: &str = "x-reenact-user";
const CONVERSATION: &str = "x-reenact-conversation";
const CREDENTIALS: [&str; 3] = ["x-api-key", "api-key", "authorization"];
/// A longer name for a model or a conversation is ignored.
const LONGEST_NAME: usize = 512;

/// What the proxy needs in order to route a call, and the recorder to begin it.
pub struct IncomingCall {
    pub outline: Outline,
    conversation_name: Option<String>,
    names_deployment: bool,
    pub call: Call,
}

/// What is needed of a request once its reply has come. Only `sent` and `history` hold text.
pub struct Call {
    pub api: Api,
    pub arrived: Instant,
    pub identity: Identity,
    /// Empty if the body could not be read.
    pub turn_keys: Vec<TurnKey>,
    pub previous_response: Option<Digest>,
    pub is_stored: bool,
    /// Whether it has the user's words beside its results.
    pub adds_user_text: bool,
    pub sent: Kept<Arc<RequestBody>>,
    pub history: Option<Arc<Chain>>,
    pub is_deferred: bool,
    /// The tool that the model must call, if that call is taken to be the answer.
    pub answer_tool: Option<Digest>,
}

impl IncomingCall {
    pub fn new(
        shared: &Shared,
        api: Api,
        headers: &HeaderMap,
        deployment: Option<&str>,
        body: &Bytes,
    ) -> Self {
        let (arrived, digester) = (Instant::now(), &shared.digester);
        let outline = Outline::of(api, body, digester, &shared.prompts);
        let is_read = outline.is_some();
        let mut outline = outline.unwrap_or_default();
        if let Some(name) = deployment.filter(|_| is_read) {
            outline.model = Some(name.into());
        }
        let names = CallerNames {
            user: header(headers, USER).or(outline.user.as_deref().map(str::as_bytes)),
            conversation: (header(headers, CONVERSATION))
                .or(outline.conversation.as_deref().map(str::as_bytes)),
            credential: CREDENTIALS.iter().find_map(|name| header(headers, name)),
        };
        let previous_response = outline
            .previous_response
            .as_ref()
            .map(|id| digester.of([id]));
        let recalled = previous_response.and_then(|response| shared.chains.lock().recall(response));
        let (before, history) =
            recalled.map_or((None, None), |(identity, chain)| (Some(identity), chain));
        let lacks_history = previous_response.is_some() && history.is_none();
        let identity = Identity::of(&outline, &names, before, digester);
        let sent = if !is_read {
            Err(Dropped::RequestUnreadable.into())
        } else if !shared.keeps_text {
            Err(Missing::Unwanted)
        } else if outline.is_unreplayable {
            Err(Dropped::NotReplayable.into())
        } else if lacks_history || outline.conversation.is_some() || outline.has_stored_prompt {
            Err(Dropped::HistoryUnknown.into())
        } else {
            RequestBody::hold(body, outline.has_instructions, &shared.memory)
        };
        let mut incoming = Self {
            conversation_name: (names.conversation)
                .filter(|name| shared.keeps_text && name.len() <= LONGEST_NAME)
                .and_then(|name| str::from_utf8(name).ok().map(String::from)),
            names_deployment: deployment.is_some(),
            call: Call {
                api,
                arrived,
                identity,
                turn_keys: match is_read {
                    true => identity.offered(&outline, digester),
                    false => Vec::new(),
                },
                previous_response,
                is_stored: outline.is_stored,
                adds_user_text: matches!(outline.tail, Tail::Results { has_more: true, .. }),
                sent,
                history,
                is_deferred: outline.is_deferred,
                answer_tool: (outline.is_forced.then_some(outline.prompt.tool_names))
                    .filter(|&tool| !shared.forced.lock().begins_loops(tool)),
            },
            outline,
        };
        (incoming.outline.model).take_if(|name| name.len() > LONGEST_NAME);
        incoming
    }

    /// A new turn. If the call has tool results, the turn's earlier calls were missed.
    pub fn new_turn(&self, id: EventId) -> OpenTurn {
        let outline = &self.outline;
        let totals = match outline.results {
            0 => Totals::Empty,
            _ => Totals::Unknown,
        };
        let is_stateful = outline.previous_response.is_some() || outline.conversation.is_some();
        let shows_all_results = outline.results == 0 || !is_stateful;
        OpenTurn {
            id,
            api: self.call.api,
            conversation: self.call.identity.conversation,
            conversation_name: self.conversation_name.clone(),
            model: None,
            answered_by: None,
            served_model: None,
            names_deployment: self.names_deployment,
            served: Served::AsAssigned,
            is_mixed: false,
            is_prefilled: outline.tail == Tail::ModelText,
            outcome: Outcome::Abandoned,
            status: None,
            candidate_status: None,
            retry_cause: None,
            calls: 0,
            tool_calls: u32::try_from(outline.results)
                .ok()
                .filter(|_| shows_all_results),
            whole: totals,
            since_question: totals,
            text: None,
        }
    }
}

fn header<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a [u8]> {
    let value = headers.get(name)?.as_bytes().trim_ascii();
    (!value.is_empty()).then_some(value)
}
