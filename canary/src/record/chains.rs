//! Recent replies of the Responses API, which a later call may name in place of its history.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::digest::Digest;
use super::identity::Identity;
use super::recent::Recent;
use super::text::Exchange;

/// Identities are small and decide the arm, so they outlast the text.
pub(super) struct Chains {
    /// `None` for an id that the server gave twice, which names nothing for sure.
    identities: Recent<Option<Identity>>,
    links: Recent<Link>,
}

struct Link {
    previous: Option<Digest>,
    exchange: Arc<Exchange>,
}

impl Chains {
    pub fn new(responses: usize, text_bytes: usize) -> Self {
        Self {
            identities: Recent::new(responses),
            links: Recent::new(text_bytes),
        }
    }

    pub fn remember(
        &mut self,
        response: Digest,
        identity: Identity,
        previous: Option<Digest>,
        exchange: Option<Arc<Exchange>>,
    ) {
        let is_new = self.identities.get(response).is_none() && previous != Some(response);
        (self.identities).insert(response, is_new.then_some(identity), 1);
        match exchange.filter(|_| is_new) {
            Some(exchange) => {
                let weight = exchange.bytes();
                (self.links).insert(response, Link { previous, exchange }, weight);
            }
            None => self.links.remove(response),
        }
    }

    pub fn identity(&mut self, response: Digest) -> Option<Identity> {
        *self.identities.get(response)?
    }

    /// Every exchange up to this response, first to last, or `None` if any is missing.
    pub fn history(&mut self, response: Digest) -> Option<Vec<Arc<Exchange>>> {
        let mut history = Vec::new();
        let mut passed = BTreeSet::new();
        let mut next = Some(response);
        while let Some(response) = next {
            // A server that reuses ids could otherwise lead this in a circle.
            let link = self
                .links
                .get(response)
                .filter(|_| passed.insert(response))?;
            history.push(link.exchange.clone());
            next = link.previous;
        }
        history.reverse();
        Some(history)
    }
}
