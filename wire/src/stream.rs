//! Turns a streamed reply into an unstreamed one.

use crate::{Api, ReplyError, anthropic, chat, mend_surrogates, read_reply, responses, sse};

/// What one event leads to: the whole body if it was the last, else nothing yet.
pub(crate) type Progress = Result<Option<Vec<u8>>, ReplyError>;

/// Collects a stream into the body that the same call would have had unstreamed.
pub struct StreamReader {
    api: Api,
    decoder: sse::Decoder,
    assembly: Assembly,
    progress: Progress,
    /// The bytes so far, until an event shows that the server is streaming at all.
    unframed: Option<Vec<u8>>,
}

enum Assembly {
    Anthropic(anthropic::Assembly),
    Chat(Box<chat::Assembly>),
    Responses,
}

impl StreamReader {
    /// A reader for one reply.
    pub fn new(api: Api) -> Self {
        Self {
            api,
            decoder: sse::Decoder::default(),
            assembly: match api {
                Api::Anthropic => Assembly::Anthropic(Default::default()),
                Api::OpenAiChat => Assembly::Chat(Box::default()),
                Api::OpenAiResponses => Assembly::Responses,
            },
            progress: Ok(None),
            unframed: Some(Vec::new()),
        }
    }

    /// Takes the next bytes, which may end anywhere.
    pub fn feed(&mut self, bytes: &[u8]) {
        self.decode(bytes);
        if let Some(unframed) = &mut self.unframed {
            unframed.extend_from_slice(bytes);
        }
    }

    /// Whether any event has come.
    pub fn has_begun(&self) -> bool {
        self.unframed.is_none()
    }

    /// Whether the last event, or an error, has come.
    pub fn is_over(&self) -> bool {
        !matches!(self.progress, Ok(None))
    }

    /// The body, if the model has said why it stopped but the last event is still to come. Some
    /// clients read no further. Its usage may be missing.
    pub fn early_body(&self) -> Option<Vec<u8>> {
        match &self.assembly {
            _ if self.is_over() => None,
            Assembly::Anthropic(it) if it.has_stopped() => it.clone().body().ok(),
            Assembly::Chat(it) if it.has_stopped() => it.clone().body().ok(),
            _ => None,
        }
    }

    /// About how many bytes of memory it holds, which for a stream is far fewer than it was fed.
    pub fn held(&self) -> usize {
        let assembled = match &self.assembly {
            Assembly::Anthropic(assembly) => assembly.held(),
            Assembly::Chat(assembly) => assembly.held(),
            Assembly::Responses => 0,
        };
        assembled + self.decoder.held() + self.unframed.as_ref().map_or(0, Vec::len)
    }

    /// The body, for [`read_reply`]. An error event, or a stream without its last event, fails.
    pub fn finish(mut self) -> Result<Vec<u8>, ReplyError> {
        // The last event may lack its blank line.
        self.decode(b"\n\n\n");
        match self.unframed {
            Some(body) if body.trim_ascii_start().starts_with(b"{") || body.starts_with(b"[") => {
                read_reply(self.api, &body).map(|_| body)
            }
            _ => self.progress?.ok_or_else(ended_early),
        }
    }

    fn decode(&mut self, bytes: &[u8]) {
        self.decoder.feed(bytes, |data| {
            self.unframed = None;
            if matches!(self.progress, Ok(None)) {
                let data = &*mend_surrogates(data);
                self.progress = match &mut self.assembly {
                    Assembly::Anthropic(assembly) => assembly.take(data),
                    Assembly::Chat(assembly) => assembly.take(data),
                    Assembly::Responses => responses::take_event(data),
                };
            }
        });
    }
}

pub(crate) fn ended_early() -> ReplyError {
    ReplyError::Malformed("the stream ended before the reply was complete".into())
}
