//! The models of a proposal: their providers, and a judge that is not one of them.

use reenact_judges::family;
use reenact_providers::default_api;
use reenact_records::same_model;
use reenact_simulator::MODELS;
use reenact_wire::Api;

use super::profile::Profile;
use super::text::{comment, quoted};

const PLACEHOLDER_URL: &str = "http://127.0.0.1:8080/v1";
const PLACEHOLDER_JUDGE: &str = "YOUR-JUDGE";
const SIMULATED_JUDGE: &str = "lantern-1";
/// Hosted judge models, each with the environment variable of its API key.
const JUDGES: [(&str, &str); 3] = [
    ("gpt-6.2-sol", "OPENAI_API_KEY"),
    ("claude-sonnet-5-6", "ANTHROPIC_API_KEY"),
    ("gemini-3.1-pro-preview", "GEMINI_API_KEY"),
];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Host {
    Anthropic,
    OpenAi,
    Gemini,
    Simulator,
    Unknown,
}

fn host(model: &str) -> Host {
    match default_api(model) {
        Some(Api::Anthropic) => Host::Anthropic,
        Some(Api::Gemini) => Host::Gemini,
        Some(_) => Host::OpenAi,
        None if MODELS.contains(&model) => Host::Simulator,
        None => Host::Unknown,
    }
}

/// A made-up price for one of the simulator's models, in USD per million tokens in and out.
fn simulated_price(model: &str) -> (f64, f64) {
    match model {
        "heron-1" => (3.0, 15.0),
        "heron-mini" => (0.25, 1.25),
        SIMULATED_JUDGE => (1.0, 5.0),
        _ => (2.0, 10.0),
    }
}

/// A model that is on trial, under one of its names.
pub struct OnTrial<'a> {
    pub name: &'a str,
    pub chars_per_token: Option<f64>,
    /// It is false if only the model's logged answers are used.
    pub is_called: bool,
}

/// A logged model under each name that its events have.
pub fn on_trial(profile: &Profile, is_called: bool) -> impl Iterator<Item = OnTrial<'_>> {
    let chars_per_token = profile.measured_chars_per_token();
    profile.names.iter().map(move |name| OnTrial {
        name,
        chars_per_token,
        is_called,
    })
}

pub struct Models<'a>(pub Vec<OnTrial<'a>>);

impl Models<'_> {
    /// What the user must check before running the experiment.
    pub fn notes(&self) -> Vec<String> {
        let unknown =
            (self.0.iter()).filter(|model| model.is_called && host(model.name) == Host::Unknown);
        let mut notes = Vec::from_iter(unknown.map(|OnTrial { name, .. }| {
            format!("The base_url for {name} is a placeholder; set it to the server that runs the model.")
        }));
        match self.judge() {
            (PLACEHOLDER_JUDGE, _) => notes.push(format!(
                "The judge {PLACEHOLDER_JUDGE} is a placeholder; name a strong model of another family than those on trial."
            )),
            (model, Some(key)) => notes.push(format!(
                "The judge is {model}. It needs {key}, and is sent logged text; name another judge if that is not allowed."
            )),
            _ => {}
        }
        notes
    }

    /// Where the models that are called run.
    fn hosts(&self) -> Vec<Host> {
        let called = self.0.iter().filter(|model| model.is_called);
        called.map(|model| host(model.name)).collect()
    }

    /// Chooses a judge and its API key's variable. It is not on trial, and is of another family if
    /// possible. Logs from the user's own server get a placeholder, so that they are not sent
    /// elsewhere unasked.
    fn judge(&self) -> (&'static str, Option<&'static str>) {
        let hosts = self.hosts();
        let is_on_trial = |judge: &str| self.0.iter().any(|model| same_model(model.name, judge));
        let hosted = JUDGES.into_iter().filter(|(model, _)| !is_on_trial(model));
        match hosted.min_by_key(|(model, _)| self.is_related(model)) {
            _ if hosts.contains(&Host::Simulator) && !is_on_trial(SIMULATED_JUDGE) => {
                (SIMULATED_JUDGE, None)
            }
            Some((model, key))
                if hosts
                    .iter()
                    .all(|host| matches!(host, Host::Anthropic | Host::OpenAi | Host::Gemini)) =>
            {
                (model, Some(key))
            }
            _ => (PLACEHOLDER_JUDGE, None),
        }
    }

    fn is_related(&self, judge: &str) -> bool {
        self.0
            .iter()
            .any(|model| family(model.name) == family(judge))
    }

    /// The tables of the providers, and then those of the models.
    pub fn tables(&self) -> Vec<String> {
        let judge = OnTrial {
            name: self.judge().0,
            chars_per_token: None,
            is_called: true,
        };
        let models = self.0.iter().chain([&judge]).filter_map(OnTrial::table);
        self.providers().into_iter().chain(models).collect()
    }

    fn providers(&self) -> Vec<String> {
        let mut tables = Vec::new();
        if self.hosts().contains(&Host::Simulator) {
            let table = "[providers.sim]\napi = \"openai-chat\"\nsimulator = {}\n";
            tables.push(
                comment("These are the simulator's own models, so they need no key, and their prices are made up.") + table,
            );
        }
        if self.hosts().contains(&Host::Unknown) || self.judge().0 == PLACEHOLDER_JUDGE {
            tables.push(format!(
                "[providers.own]\napi = \"openai-chat\" # or \"anthropic\", \"openai-responses\", \"bedrock\", …\n\
                 base_url = \"{PLACEHOLDER_URL}\" # PLACEHOLDER: set this to your server\n\
                 # api_key_env = \"MY_API_KEY\"\n"
            ));
        }
        tables
    }

    pub fn judge_table(&self) -> String {
        let (model, key) = self.judge();
        let choice = match model {
            PLACEHOLDER_JUDGE => {
                "PLACEHOLDER: here and under [models], name a strong model of another family than those on trial."
            }
            _ if self.is_related(model) => {
                "It is of one family with a model on trial, so a judge of a third family would be fairer."
            }
            _ => "It is of another family than the models on trial.",
        };
        let needs = key.map(|key| format!(" It needs {key}, and is sent logged text."));
        let why = format!(
            "The judge tells a worse answer from one that is only different. {choice}{}",
            needs.unwrap_or_default()
        );
        format!("{}[[judges]]\nmodel = {}\n", comment(&why), quoted(model))
    }
}

impl OnTrial<'_> {
    fn table(&self) -> Option<String> {
        let (provider, price) = match host(self.name) {
            Host::Simulator => {
                let (input, output) = simulated_price(self.name);
                (
                    "sim",
                    format!("price = {{ input = {input}, output = {output} }}"),
                )
            }
            Host::Unknown => ("own", "# price = { input = 3, output = 15 }".to_owned()),
            Host::Anthropic | Host::OpenAi | Host::Gemini => ("", String::new()),
        };
        let mut body = String::new();
        if !provider.is_empty() {
            body.extend(
                self.is_called
                    .then(|| format!("provider = \"{provider}\"\n")),
            );
            body += &format!("{price} # USD per million tokens\n");
        }
        body.extend(
            self.chars_per_token.map(|ratio| {
                format!("chars_per_token = {ratio:?} # measured from the log's usage\n")
            }),
        );
        (!body.is_empty()).then(|| format!("[models.{}]\n{body}", quoted(self.name)))
    }
}
