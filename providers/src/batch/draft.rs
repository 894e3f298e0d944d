//! The requests of one batch, encoded and kept within the provider's limits.

use std::collections::{BTreeMap, HashSet};
use std::fmt;

use bytes::Bytes;
use reenact_wire::Api;
use serde::Serialize;
use serde_json::value::RawValue;

const MAX_ID_CHARS: usize = 64;

/// What one batch may hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BatchLimits {
    /// The most requests.
    pub requests: usize,
    /// The most bytes, as sent.
    pub bytes: usize,
    /// Whether all its requests must name the same model.
    pub one_model: bool,
}

/// The provider's published limits, with a megabyte read as the smaller kind.
pub fn limits(api: Api) -> BatchLimits {
    let (requests, bytes, one_model) = match api {
        Api::Anthropic => (100_000, 256_000_000, false),
        Api::OpenAiChat | Api::OpenAiResponses => (50_000, 200_000_000, true),
    };
    BatchLimits {
        requests,
        bytes,
        one_model,
    }
}

/// Why a request was not added to a draft, which is left as it was.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Unfit {
    /// It belongs in a new draft.
    #[error("the batch is full")]
    Full,
    /// It would not fit an empty draft either.
    #[error("the request is larger than a whole batch may be")]
    TooLarge,
    /// Its id or its body is not one that a batch can carry.
    #[error("{0}")]
    Invalid(String),
}

/// A batch that has not been sent. `Debug` shows none of its text.
#[derive(Clone)]
pub struct Draft {
    api: Api,
    limits: BatchLimits,
    ids: HashSet<String>,
    model: Option<String>,
    encoded: Vec<u8>,
}

impl fmt::Debug for Draft {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Draft")
            .field("len", &self.len())
            .finish_non_exhaustive()
    }
}

/// Raw values, so that numbers and the order of a schema's keys stay as a direct call has them.
type Fields<'a> = BTreeMap<String, &'a RawValue>;

#[derive(Serialize)]
#[serde(untagged)]
enum Entry<'a> {
    Anthropic {
        custom_id: &'a str,
        params: Fields<'a>,
    },
    OpenAi {
        custom_id: &'a str,
        method: &'a str,
        url: String,
        body: Fields<'a>,
    },
}

impl Draft {
    /// An empty draft under the provider's limits.
    pub fn new(api: Api) -> Self {
        Self::within(api, limits(api))
    }

    /// An empty draft under other limits.
    pub fn within(api: Api, limits: BatchLimits) -> Self {
        let encoded = Frame::of(api).start.to_vec();
        Self {
            api,
            limits,
            ids: HashSet::new(),
            model: None,
            encoded,
        }
    }

    /// Adds the body of a direct call, less what asks for a stream.
    pub fn push(&mut self, id: &str, body: &[u8]) -> Result<(), Unfit> {
        self.check_id(id)?;
        let (entry, model) = encode(self.api, id, body)
            .map_err(|_| Unfit::Invalid("the request is not a JSON object".into()))?;
        let frame = Frame::of(self.api);
        if frame.start.len() + entry.len() + frame.end.len() > self.limits.bytes {
            return Err(Unfit::TooLarge);
        }
        if !self.is_empty() {
            if self.len() >= self.limits.requests
                || self.bytes() + 1 + entry.len() > self.limits.bytes
                || (self.limits.one_model && model != self.model)
            {
                return Err(Unfit::Full);
            }
            self.encoded.push(frame.between);
        }
        self.encoded.extend(entry);
        self.ids.insert(id.to_owned());
        self.model = model;
        Ok(())
    }

    /// How many requests it holds.
    pub fn len(&self) -> usize {
        self.ids.len()
    }

    /// Whether it holds no request.
    pub fn is_empty(&self) -> bool {
        self.ids.is_empty()
    }

    /// Its size as sent.
    pub fn bytes(&self) -> usize {
        self.encoded.len() + Frame::of(self.api).end.len()
    }

    /// Anthropic's request body, or OpenAI's input file.
    pub(super) fn finish(mut self) -> Bytes {
        self.encoded.extend(Frame::of(self.api).end);
        self.encoded.into()
    }

    fn check_id(&self, id: &str) -> Result<(), Unfit> {
        let allowed = |c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | '-');
        let fault = if !(1..=MAX_ID_CHARS).contains(&id.len()) || !id.chars().all(allowed) {
            "is not 1 to 64 letters, digits, hyphens or underscores"
        } else if self.ids.contains(id) {
            "is in the batch already"
        } else {
            return Ok(());
        };
        Err(Unfit::Invalid(format!("the id {id:?} {fault}")))
    }
}

/// What surrounds and separates the entries.
struct Frame {
    start: &'static [u8],
    between: u8,
    end: &'static [u8],
}

impl Frame {
    fn of(api: Api) -> Self {
        match api {
            Api::Anthropic => Self {
                start: br#"{"requests":["#,
                between: b',',
                end: b"]}",
            },
            Api::OpenAiChat | Api::OpenAiResponses => Self {
                start: b"",
                between: b'\n',
                end: b"\n",
            },
        }
    }
}

/// How OpenAI names an API inside a batch, whatever the base URL.
pub(super) fn openai_endpoint(api: Api) -> String {
    format!("/v1{}", api.path())
}

/// One request on one line, and the model that it names.
fn encode(api: Api, custom_id: &str, body: &[u8]) -> serde_json::Result<(Vec<u8>, Option<String>)> {
    let mut fields: Fields = serde_json::from_slice(body)?;
    fields.remove("stream");
    fields.remove("stream_options");
    let model = fields.get("model").map(|name| name.get().to_owned());
    let mut line = serde_json::to_vec(&match api {
        Api::Anthropic => Entry::Anthropic {
            custom_id,
            params: fields,
        },
        Api::OpenAiChat | Api::OpenAiResponses => Entry::OpenAi {
            custom_id,
            method: "POST",
            url: openai_endpoint(api),
            body: fields,
        },
    })?;
    // JSON has a bare line break only between its tokens.
    line.retain(|byte| !matches!(byte, b'\n' | b'\r'));
    Ok((line, model))
}
