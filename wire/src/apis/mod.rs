//! The list of APIs. Each folder here fills in one [`Spec`], which is all that shared code reads.

pub(crate) mod anthropic;
pub(crate) mod chat;
mod openai;
mod responses;

use std::fmt;

use crate::api::Api;
use crate::spec::Spec;

impl Api {
    /// Every API.
    pub const ALL: [Self; 3] = [Self::Anthropic, Self::OpenAiChat, Self::OpenAiResponses];

    pub(crate) fn spec(self) -> &'static Spec {
        match self {
            Self::Anthropic => &anthropic::SPEC,
            Self::OpenAiChat => &chat::SPEC,
            Self::OpenAiResponses => &responses::SPEC,
        }
    }

    /// Its name in an experiment file.
    pub fn name(self) -> &'static str {
        self.spec().name
    }

    /// What is appended to the base URL, as this API's own SDK takes that URL.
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
