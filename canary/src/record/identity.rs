//! Whose a call is, and the cues by which the calls of a turn find each other.

use super::digest::{Digest, Digester};
use super::outline::{Outline, Tail};
use super::prompt::PromptDigests;

/// What the calls of a turn have in common.
#[derive(Clone, Copy, Debug, Default)]
pub struct Identity {
    pub user: Option<Digest>,
    pub conversation: Option<Digest>,
    /// The conversation, if the application named it.
    named: Option<Digest>,
    /// The caller's key, if nothing else names it. This is never written.
    tenant: Option<Digest>,
    question: Option<Digest>,
    api: Digest,
    prompt: PromptDigests,
}

/// What a turn waits for, and what a call offers. The keys must be equal. Among turns with one key,
/// the longest run of equal `details` wins.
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
    /// `before` is that of the response which the call names, if it is remembered.
    pub fn of(
        outline: &Outline,
        names: &CallerNames,
        before: Option<Self>,
        digester: &Digester,
    ) -> Self {
        // A chain's later calls need not repeat what its question came with.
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

    /// The cues that a request offers, best first. Its retry offers the same.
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

    /// The cue of the request that answers these calls, in any order.
    pub fn after(&self, ids: &[String], calls: &[Digest], digester: &Digester) -> TurnKey {
        let position = digester.joined([self.conversation, self.question]);
        // Random ids find their turn even if the client has trimmed or rewritten the history.
        let mark = match ids.iter().filter(|id| looks_random(id)).min() {
            Some(id) => digester.of([id]),
            None => {
                // Only what the application sends can keep callers with no name apart.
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

/// Unlike `call_0` and `functions.search:0`, which some servers give every turn.
fn looks_random(id: &str) -> bool {
    id.len() >= 16 && !id.contains([':', '.'])
}
