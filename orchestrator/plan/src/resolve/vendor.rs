//! The vendors' own services. This is the only file here that names an API.

use reenact_providers::Auth;
use reenact_wire::Api;

use crate::experiment::settings::ProviderSettings;
use crate::experiment::source::Complaint;

/// A vendor's own service, and the variables that its SDK reads.
pub struct Vendor {
    pub name: &'static str,
    /// Its address in a region, or `None` if it needs one and has none.
    pub base_url: fn(Option<&str>) -> Option<String>,
    pub base_url_variable: Option<&'static str>,
    pub key_variables: &'static [&'static str],
    /// A `key_command` to suggest.
    pub key_command: Option<&'static str>,
}

const ANTHROPIC: Vendor = Vendor {
    name: "anthropic",
    base_url: |_| Some("https://api.anthropic.com".into()),
    base_url_variable: Some("ANTHROPIC_BASE_URL"),
    key_variables: &["ANTHROPIC_API_KEY", ANTHROPIC_TOKEN],
    key_command: None,
};

const ANTHROPIC_TOKEN: &str = "ANTHROPIC_AUTH_TOKEN";

const OPENAI: Vendor = Vendor {
    name: "openai",
    base_url: |_| Some("https://api.openai.com/v1".into()),
    base_url_variable: Some("OPENAI_BASE_URL"),
    key_variables: &["OPENAI_API_KEY"],
    key_command: None,
};

const GEMINI: Vendor = Vendor {
    name: "gemini",
    base_url: |_| Some("https://generativelanguage.googleapis.com".into()),
    base_url_variable: Some("GOOGLE_GEMINI_BASE_URL"),
    key_variables: &["GOOGLE_API_KEY", "GEMINI_API_KEY"],
    key_command: None,
};

const BEDROCK: Vendor = Vendor {
    name: "bedrock",
    base_url: |region| Some(format!("https://bedrock-runtime.{}.amazonaws.com", region?)),
    base_url_variable: Some("AWS_ENDPOINT_URL_BEDROCK_RUNTIME"),
    key_variables: &["AWS_BEARER_TOKEN_BEDROCK", AWS_KEY_ID],
    key_command: Some(r#"["aws", "configure", "export-credentials"]"#),
};

/// A key in this variable signs each request, together with the next two.
pub const AWS_KEY_ID: &str = "AWS_ACCESS_KEY_ID";
pub const AWS_SECRET: &str = "AWS_SECRET_ACCESS_KEY";
pub const AWS_SESSION: &str = "AWS_SESSION_TOKEN";

const VERTEX: Vendor = Vendor {
    name: "vertex",
    base_url: |region| {
        Some(match region.unwrap_or(GLOBAL) {
            GLOBAL => "https://aiplatform.googleapis.com/v1".into(),
            wide @ ("us" | "eu") => format!("https://aiplatform.{wide}.rep.googleapis.com/v1"),
            region => format!("https://{region}-aiplatform.googleapis.com/v1"),
        })
    },
    base_url_variable: None,
    key_variables: &[],
    key_command: Some(r#"["gcloud", "auth", "print-access-token"]"#),
};

const GLOBAL: &str = "global";

/// The providers that need no `api`.
pub const VENDOR_NAMES: [&str; 5] = [
    ANTHROPIC.name,
    OPENAI.name,
    GEMINI.name,
    BEDROCK.name,
    VERTEX.name,
];

impl Vendor {
    pub fn of(api: Api) -> &'static Self {
        match api {
            Api::Anthropic => &ANTHROPIC,
            Api::OpenAiChat | Api::OpenAiResponses => &OPENAI,
            Api::Gemini => &GEMINI,
            Api::Bedrock => &BEDROCK,
            Api::VertexGemini | Api::VertexAnthropic => &VERTEX,
        }
    }

    /// The API of a provider that is named after a vendor, given the API that its model prefers.
    pub fn api_for(provider: &str, preferred: Option<Api>) -> Option<Api> {
        match provider {
            name if name == ANTHROPIC.name => Some(Api::Anthropic),
            name if name == OPENAI.name => preferred
                .filter(|&api| is_openai_api(api))
                .or(Some(Api::OpenAiResponses)),
            name if name == GEMINI.name => Some(Api::Gemini),
            name if name == BEDROCK.name => Some(Api::Bedrock),
            name if name == VERTEX.name => Some(match preferred {
                Some(Api::Anthropic) => Api::VertexAnthropic,
                _ => Api::VertexGemini,
            }),
            _ => None,
        }
    }
}

/// Checks `project` and `region`, and gives what they add to the base URL.
pub fn project_path(api: Api, settings: &ProviderSettings) -> Result<String, Complaint> {
    let is_vertex = Vendor::of(api).name == VERTEX.name;
    let has_regions = is_vertex || api == Api::Bedrock;
    for (key, value, is_taken, marks, example) in [
        ("project", &settings.project, is_vertex, "-.:", "my-project"),
        (
            "region",
            &settings.region,
            has_regions,
            "-",
            if is_vertex { "us-east5" } else { "us-east-1" },
        ),
    ] {
        let is_plain =
            |letter: char| matches!(letter, 'a'..='z' | '0'..='9') || marks.contains(letter);
        match value {
            Some(_) if !is_taken => return Err((key, format!("{api} has no `{key}`; remove it"))),
            Some(name)
                if !name.starts_with(char::is_alphanumeric) || !name.chars().all(is_plain) =>
            {
                return Err((key, format!("`{key}` must be an id such as \"{example}\"")));
            }
            _ => {}
        }
    }
    let is_elsewhere = settings.base_url.is_some() || settings.simulator.is_some();
    match (&settings.project, settings.region.as_deref()) {
        (Some(project), region) => Ok(format!(
            "/projects/{project}/locations/{}",
            region.unwrap_or(GLOBAL)
        )),
        (None, None) if is_elsewhere => Ok(String::new()),
        (None, _) if is_vertex => Err((
            "project",
            "Vertex needs a project; add `project = \"ID\"` to the provider's table".into(),
        )),
        (None, _) => Ok(String::new()),
    }
}

/// The region that an AWS access key would sign for, if this API takes one.
pub fn signing_region(api: Api, settings: &ProviderSettings) -> Option<&str> {
    settings.region.as_deref().filter(|_| api == Api::Bedrock)
}

/// The variables that hold nothing but a key for models. The clouds' variables also serve other programs.
pub fn vendor_key_variables() -> Vec<&'static str> {
    [ANTHROPIC.key_variables, OPENAI.key_variables].concat()
}

/// How to send the key in `variable`, or else a command's, unless the settings name a header.
pub fn usual_auth(api: Api, variable: Option<&str>) -> Auth {
    match api {
        Api::Anthropic if variable != Some(ANTHROPIC_TOKEN) => Auth::Header("x-api-key".into()),
        Api::Gemini => Auth::Header("x-goog-api-key".into()),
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

/// Whether this API has no way to forbid tool calls.
pub fn lacks_choice_of_none(api: Api) -> bool {
    api == Api::Bedrock
}

/// Whether this is Gemini's own format, wherever it is served.
pub fn is_gemini_api(api: Api) -> bool {
    api.format() == Api::Gemini
}
