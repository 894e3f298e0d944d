//! The vendors whose providers need no table. This is the only file here that names an API.

use reenact_providers::Auth;
use reenact_wire::Api;

/// A vendor's own service, and the variables that its SDK reads.
pub struct Vendor {
    pub name: &'static str,
    pub base_url: &'static str,
    pub base_url_variable: &'static str,
    pub key_variables: &'static [&'static str],
}

const ANTHROPIC: Vendor = Vendor {
    name: "anthropic",
    base_url: "https://api.anthropic.com",
    base_url_variable: "ANTHROPIC_BASE_URL",
    key_variables: &["ANTHROPIC_API_KEY", ANTHROPIC_TOKEN],
};

const ANTHROPIC_TOKEN: &str = "ANTHROPIC_AUTH_TOKEN";

const OPENAI: Vendor = Vendor {
    name: "openai",
    base_url: "https://api.openai.com/v1",
    base_url_variable: "OPENAI_BASE_URL",
    key_variables: &["OPENAI_API_KEY"],
};

impl Vendor {
    pub fn of(api: Api) -> &'static Self {
        match api {
            Api::Anthropic => &ANTHROPIC,
            Api::OpenAiChat | Api::OpenAiResponses => &OPENAI,
        }
    }

    /// The API of a provider that is named after a vendor, given the API that its model prefers.
    pub fn api_for(provider: &str, preferred: Option<Api>) -> Option<Api> {
        match provider {
            name if name == ANTHROPIC.name => Some(Api::Anthropic),
            name if name == OPENAI.name => preferred
                .filter(|&api| is_openai_api(api))
                .or(Some(Api::OpenAiResponses)),
            _ => None,
        }
    }
}

/// The variables that the vendors' own SDKs read keys from.
pub fn vendor_key_variables() -> Vec<&'static str> {
    [ANTHROPIC.key_variables, OPENAI.key_variables].concat()
}

/// How to send the key in `variable`, unless the settings name a header.
pub fn usual_auth(api: Api, variable: &str) -> Auth {
    match api {
        Api::Anthropic if variable != ANTHROPIC_TOKEN => Auth::Header("x-api-key".into()),
        _ => Auth::Bearer,
    }
}

pub fn is_openai_api(api: Api) -> bool {
    Vendor::of(api).name == OPENAI.name
}

/// Whether other makers' servers imitate this API, each with settings of its own.
pub fn is_widely_imitated(api: Api) -> bool {
    api == Api::OpenAiChat
}
