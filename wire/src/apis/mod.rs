//! The list of APIs. Each folder here fills in one [`Spec`], which is all that shared code reads.

mod alternating;
pub(crate) mod anthropic;
pub(crate) mod chat;
mod converse;
mod fields;
mod gemini;
mod openai;
mod responses;
mod vertex;

use std::fmt;

use crate::api::Api;
use crate::spec::Spec;

impl Api {
    /// Every API.
    pub const ALL: [Self; 7] = [
        Self::Anthropic,
        Self::OpenAiChat,
        Self::OpenAiResponses,
        Self::Gemini,
        Self::Bedrock,
        Self::VertexGemini,
        Self::VertexAnthropic,
    ];

    pub(crate) fn spec(self) -> &'static Spec {
        match self {
            Self::Anthropic => &anthropic::SPEC,
            Self::OpenAiChat => &chat::SPEC,
            Self::OpenAiResponses => &responses::SPEC,
            Self::Gemini => &gemini::SPEC,
            Self::Bedrock => &converse::SPEC,
            Self::VertexGemini => &vertex::GEMINI,
            Self::VertexAnthropic => &vertex::ANTHROPIC,
        }
    }

    /// The API whose messages it carries, which is itself unless a cloud hosts another's.
    pub fn format(self) -> Self {
        match self {
            Self::VertexGemini => Self::Gemini,
            Self::VertexAnthropic => Self::Anthropic,
            own => own,
        }
    }

    /// Whether its replies can be streamed.
    pub fn can_stream(self) -> bool {
        self.spec().new_assembly.is_some()
    }

    /// Its name in an experiment file.
    pub fn name(self) -> &'static str {
        self.spec().name
    }

    /// What is appended to the base URL, as this API's own SDK takes that URL. It may hold
    /// `{model}`, which [`route`](crate::route) fills in.
    pub fn path(self) -> &'static str {
        self.spec().path
    }

    /// The headers that the API demands of every request, apart from the key.
    pub fn headers(self) -> &'static [(&'static str, &'static str)] {
        self.spec().headers
    }
}

impl fmt::Display for Api {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.name())
    }
}
