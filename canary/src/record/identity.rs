//! Whose a call is, and the cues by which the calls of a turn find each other.

use super::digest::{Digest, Digester};
use super::skim::{Skim, Tail};

/// What the calls of a turn have in common.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Identity {
    pub user: Option<Digest>,
    pub conversation: Option<Digest>,
    /// The conversation, if the application named it.
    named: Option<Digest>,
    question: Option<Digest>,
}

/// What a turn waits for, and what a call offers. The keys must be equal. Among turns with one key,
/// an equal `detail` wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Cue {
    pub key: Digest,
    pub detail: Digest,
}

/// The names that a call gives in headers, or else in its body.
pub(super) struct Names<'a> {
    pub user: Option<&'a [u8]>,
    pub conversation: Option<&'a [u8]>,
}

impl Identity {
    /// `before` is that of the response which the call names, if it is remembered.
    pub fn of(skim: &Skim, names: &Names, before: Option<Self>, digester: &Digester) -> Self {
        let before = before.unwrap_or_default();
        let digest = |name| digester.of([name]);
        let user = names.user.map(digest).or(before.user);
        let named = names.conversation.map(digest).or(before.named);
        let opened = (skim.opening.filter(|_| skim.previous_response.is_none()))
            .map(|opening| digester.joined([user, Some(opening)]));
        Self {
            user,
            conversation: named.or(before.conversation).or(opened),
            named,
            // The later calls of a conversation that the provider holds do not repeat the question.
            question: (skim.question.or(before.question)).filter(|_| skim.conversation.is_none()),
        }
    }

    /// The cues that a request offers, best first. Its retry offers the same.
    pub fn offered(&self, skim: &Skim, digester: &Digester) -> Vec<Cue> {
        match &skim.tail {
            // Where a server gives no ids, or the same again, a client may make up its own.
            Tail::Results { ids, calls, .. } => vec![
                self.after(ids, calls, digester),
                self.after(&vec![String::new(); ids.len()], calls, digester),
            ],
            Tail::Words => vec![self.after(&[], &[], digester)],
            Tail::Question => {
                let rest = digester.of([
                    skim.model.as_deref().unwrap_or_default(),
                    skim.previous_response.as_deref().unwrap_or_default(),
                    &skim.items.to_string(),
                ]);
                let key =
                    digester.joined([self.user, self.conversation, skim.question, Some(rest)]);
                vec![Cue { key, detail: key }]
            }
        }
    }

    /// The cue of the request that answers these calls, in any order.
    pub fn after(&self, ids: &[String], calls: &[Digest], digester: &Digester) -> Cue {
        let place = digester.joined([self.conversation, self.question]);
        // Random ids find their turn even if the client has trimmed or rewritten the history.
        let mark = match ids.iter().filter(|id| looks_random(id)).min() {
            Some(id) => digester.of([id]),
            None => digester.joined([Some(place), Some(Digest(ids.len() as u128))]),
        };
        let mut calls = calls.to_vec();
        calls.sort_unstable();
        Cue {
            key: digester.joined([self.user, self.named, Some(mark)]),
            detail: digester.joined(calls.into_iter().chain([place]).map(Some)),
        }
    }
}

/// Unlike `call_0` and `functions.search:0`, which some servers give every turn.
fn looks_random(id: &str) -> bool {
    id.len() >= 16 && !id.contains([':', '.'])
}
