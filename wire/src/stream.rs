//! Turns a streamed reply into an unstreamed one.

use crate::assembly::{Assembly, Progress, ended_early};
use crate::{Api, ReplyError, mend_surrogates, read_reply, sse};

/// Collects a stream into the body that the same call would have had unstreamed.
pub struct StreamReader {
    api: Api,
    decoder: sse::Decoder,
    assembly: Option<Box<dyn Assembly>>,
    progress: Progress,
    /// The bytes so far, until an event shows that the server is streaming at all.
    unframed: Option<Vec<u8>>,
}

impl StreamReader {
    pub fn new(api: Api) -> Self {
        Self {
            api,
            decoder: sse::Decoder::default(),
            assembly: api.spec().new_assembly.map(|new| new()),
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
        self.assembly
            .as_ref()
            .filter(|_| !self.is_over())?
            .early_body()
    }

    /// About how many bytes of memory it holds, which for a stream is far fewer than it was fed.
    pub fn held(&self) -> usize {
        let assembled = self.assembly.as_ref().map_or(0, |assembly| assembly.held());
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
            _ => (self.progress?.or_else(|| self.assembly?.body_at_end())).ok_or_else(ended_early),
        }
    }

    fn decode(&mut self, bytes: &[u8]) {
        self.decoder.feed(bytes, |data| {
            self.unframed = None;
            if let (Ok(None), Some(assembly)) = (&self.progress, &mut self.assembly) {
                self.progress = assembly.take(&mend_surrogates(data));
            }
        });
    }
}
