//! Who made a call, and the keys by which the calls of one turn are joined.

use super::digest::{Digest, Digester};
use super::outline::{Outline, Tail};
use super::prompt::PromptDigests;

/// What the calls of a turn have in common.
#[derive(Clone, Copy, Debug, Default)]
pub struct Identity {
    pub user: Option<Digest>,
    /// `None` if the conversation began where the proxy could not see.
    pub conversation: Option<Digest>,
    /// The conversation, if the application named it.
    named: Option<Digest>,
    /// The caller's API key, if it names no user or conversation. This is never written to disk.
    tenant: Option<Digest>,
    question: Option<Digest>,
    api: Digest,
    prompt: PromptDigests,
}

/// Joins a call to a waiting turn. The `key` must be equal. Among turns with the same key, the one
/// with the longest run of equal `details` wins.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct TurnKey {
    pub key: Digest,
    pub details: [Digest; 3],
}

/// The names that a call gives in headers, or else in its body.
pub struct CallerNames<'a> {
    pub user: Option<&'a [u8]>,
    pub conversation: Option<&'a [u8]>,
    pub credential: Option<&'a [u8]>,
}

impl Identity {
    /// `before` is the identity of the earlier response that the call names, if that is remembered.
    pub fn of(
        outline: &Outline,
        names: &CallerNames,
        before: Option<Self>,
        digester: &Digester,
    ) -> Self {
        // A chain's later calls need not repeat the system prompt and tools of its question.
        let prompt = (before.filter(|_| outline.question.is_none()))
            .map_or(outline.prompt, |earlier| earlier.prompt);
        let before = before.unwrap_or_default();
        let digest = |name| digester.of([name]);
        let user = names.user.map(digest).or(before.user);
        let named = names.conversation.map(digest).or(before.named);
        let opened = (outline
            .first_question
            .filter(|_| outline.previous_response.is_none()))
        .map(|first_question| digester.joined([user, Some(first_question)]));
        Self {
            user,
            conversation: named.or(before.conversation).or(opened),
            named,
            tenant: (names.credential.filter(|_| user.or(named).is_none())).map(digest),
            api: outline.api,
            prompt,
            // The later calls of a conversation that the provider holds do not repeat the question.
            question: (outline.question.or(before.question))
                .filter(|_| outline.conversation.is_none()),
        }
    }

    /// The keys of the turns that a request may continue, best first. Its retry has the same keys.
    pub fn offered(&self, outline: &Outline, digester: &Digester) -> Vec<TurnKey> {
        match &outline.tail {
            // Where a server gives no ids, or the same again, a client may make up its own.
            Tail::Results { ids, calls, .. } => vec![
                self.after(ids, calls, digester),
                self.after(&vec![String::new(); ids.len()], calls, digester),
            ],
            Tail::ModelText => vec![self.after(&[], &[], digester)],
            Tail::Question => {
                let rest = digester.of([
                    outline.model.as_deref().unwrap_or_default(),
                    outline.previous_response.as_deref().unwrap_or_default(),
                ]);
                let request = [
                    self.api,
                    outline.items,
                    outline.prompt.system,
                    outline.prompt.tools,
                    rest,
                ];
                let whose = [self.user, self.conversation, self.tenant];
                vec![TurnKey {
                    key: digester.joined(whose.into_iter().chain(request.map(Some))),
                    ..TurnKey::default()
                }]
            }
        }
    }

    /// The key of the request that answers these tool calls, in any order.
    pub fn after(&self, ids: &[String], calls: &[Digest], digester: &Digester) -> TurnKey {
        let position = digester.joined([self.conversation, self.question]);
        // Random ids find their turn even if the client has trimmed or rewritten the history.
        let mark = match ids.iter().filter(|id| looks_random(id)).min() {
            Some(id) => digester.of([id]),
            None => {
                // Anonymous callers can only be told apart by the prompt and tools that they send.
                let is_nameless = self.user.or(self.named).is_none();
                let prompt = [self.prompt.wording, self.prompt.tool_names];
                let prompt = prompt.map(|part| is_nameless.then_some(part));
                let count = Digest(ids.len() as u128);
                digester.joined(
                    [Some(position), Some(count), self.tenant]
                        .into_iter()
                        .chain(prompt),
                )
            }
        };
        let mut calls = calls.to_vec();
        calls.sort_unstable();
        TurnKey {
            key: digester.joined([self.user, self.named, Some(self.api), Some(mark)]),
            details: [
                digester.joined(calls.into_iter().chain([position]).map(Some)),
                self.prompt.tools,
                self.prompt.system,
            ],
        }
    }
}

/// Some servers give every turn the same ids, such as `call_0` and `functions.search:0`.
fn looks_random(id: &str) -> bool {
    id.len() >= 16 && !id.contains([':', '.'])
}
