//! A proposal as commented TOML.

use reenact_judges::family;
use reenact_providers::default_api;
use reenact_records::same_model;
use reenact_simulator::MODELS;
use reenact_wire::Api;

use super::profile::{Profile, Profiles, SEED};
use super::variants::{Change, Variant};

const COMMENT_WIDTH: usize = 100;
const PLACEHOLDER_URL: &str = "http://127.0.0.1:8080/v1";
const PLACEHOLDER_JUDGE: &str = "YOUR-JUDGE";
const SIMULATED_JUDGE: &str = "lantern-1";
/// Hosted judge models, each with the environment variable of its API key.
const JUDGES: [(&str, &str); 2] = [
    ("gpt-6.2-sol", "OPENAI_API_KEY"),
    ("claude-sonnet-5-6", "ANTHROPIC_API_KEY"),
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

pub struct Draft<'a> {
    pub headline: &'a str,
    /// Both paths are relative to the experiment.
    pub events: &'a str,
    pub corpus: &'a str,
    pub profiles: &'a Profiles,
    pub variants: &'a [Variant<'a>],
    pub left_out: &'a [String],
    pub warnings: &'a [String],
}

impl Draft<'_> {
    pub fn toml(&self, budget_usd: Option<f64>) -> String {
        let mut sections = vec![
            comment(&format!("Proposed by `reenact observe`. {}", self.headline)),
            self.warnings
                .iter()
                .map(|warning| comment(warning))
                .collect(),
            format!(
                "events = {}\nseed = {SEED}\nmargin = 0.1 # the share of events whose loss would matter\n",
                quoted(self.events)
            ),
            match budget_usd {
                Some(usd) => format!(
                    "budget_usd = {usd} # a hard cap, a quarter over the plan's highest estimate\n"
                ),
                None => {
                    comment("A budget needs every model's price. With those given, cap the spend:")
                        + "# budget_usd = 25\n"
                }
            },
        ];
        sections.extend(self.providers());
        sections.extend(self.models());
        sections.extend(self.strata());
        sections.extend(self.variants.iter().map(|variant| self.variant(variant)));
        sections.push(self.left_out.iter().map(|reason| comment(reason)).collect());
        sections.push(self.judge_table());
        sections.retain(|section| !section.is_empty());
        sections.join("\n")
    }

    /// What the user must check before running the experiment.
    pub fn notes(&self) -> Vec<String> {
        let mut notes = self.warnings.to_vec();
        for profile in self.both() {
            let model = &profile.model;
            if host(model) == Host::Unknown {
                notes.push(format!("The base_url for {model} is a placeholder; set it to the server that runs the model."));
            }
            if let Some(ratio) = profile
                .logged_chars_per_token()
                .filter(|_| profile.measured_chars_per_token().is_none())
            {
                notes.push(format!(
                    "The events of {model} hold {ratio} characters for each logged input token, where about 4 is usual. \
                     If the log lacks some of what the model was sent, a replay will not be faithful."
                ));
            }
        }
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

    fn both(&self) -> [&Profile; 2] {
        [&self.profiles.baseline, &self.profiles.candidate]
    }

    fn hosts(&self) -> [Host; 2] {
        self.both().map(|profile| host(&profile.model))
    }

    /// Chooses a judge and its API key's variable. It is not one of the two compared models, and is
    /// of another family if possible. Logs from the user's own server get a placeholder, so that
    /// they are not sent elsewhere unasked.
    fn judge(&self) -> (&'static str, Option<&'static str>) {
        let hosts = self.hosts();
        let is_on_trial = |judge: &str| {
            self.both()
                .iter()
                .any(|profile| same_model(&profile.model, judge))
        };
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
        self.both()
            .iter()
            .any(|profile| family(&profile.model) == family(judge))
    }

    fn providers(&self) -> Vec<String> {
        let mut tables = Vec::new();
        if self.hosts().contains(&Host::Simulator) {
            let table = "[providers.sim]\napi = \"openai-chat\"\nsimulator = {}\n";
            tables.push(
                comment("These are the simulator's own models, so they need no key.") + table,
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

    fn models(&self) -> Vec<String> {
        let logged = self.both().into_iter().flat_map(|profile| {
            (profile.names.iter()).map(|name| (&**name, profile.measured_chars_per_token()))
        });
        let models = logged.chain([(self.judge().0, None)]);
        let table = |(model, chars_per_token): (&str, Option<f64>)| {
            let mut body = match host(model) {
                Host::Simulator => "provider = \"sim\"\n",
                Host::Unknown => "provider = \"own\"\n# price = { input = 3, output = 15 } # USD per million tokens\n",
                Host::Anthropic | Host::OpenAi | Host::Gemini => "",
            }
            .to_owned();
            body.extend(chars_per_token.map(|ratio| {
                format!("chars_per_token = {ratio:?} # measured from the log's usage\n")
            }));
            (!body.is_empty()).then(|| format!("[models.{}]\n{body}", quoted(model)))
        };
        models.filter_map(table).collect()
    }

    fn strata(&self) -> Vec<String> {
        let is_used = |profile: &&Profile| {
            self.variants
                .iter()
                .any(|variant| variant.on.model == profile.model)
        };
        let mut tables = Vec::new();
        for profile in self.both().into_iter().filter(is_used) {
            let model = any_of(&profile.names);
            tables.extend(profile.strata.iter().map(|(is_flagged, n)| {
                format!(
                    "[[sample]]\nwhere = {{ model = {model}, corrected = {is_flagged} }}\nn = {n}\n"
                )
            }));
        }
        if let Some(first) = tables.first_mut() {
            let why = "Flagged answers are drawn apart from the rest, so that there are enough of them. Each variant is \
                       compared with a control: the same events, replayed with nothing changed.";
            first.insert_str(0, &comment(why));
        }
        tables
    }

    fn variant(&self, variant: &Variant) -> String {
        let (name, on, why) = (variant.name, variant.on, &variant.why);
        let change = match &variant.change {
            Change::Model(model) => format!("model = {}", quoted(model)),
            Change::Decoys(count) => format!("decoys = {{ count = {count} }}"),
            Change::Prune(keep) => format!("prune = {{ keep = {keep} }}"),
            Change::Pad { to_tokens } => {
                let advice = "The corpus is bland filler, which tests length alone and may understate the harm. For a \
                              truer test, name a file or folder of your own documents that do not answer these questions.";
                format!(
                    "{}pad = {{ to_tokens = {to_tokens}, corpus = {} }}",
                    comment(advice),
                    quoted(self.corpus)
                )
            }
        };
        format!(
            "{}[[variants]]\nname = \"{name}\"\nwhere = {{ model = {} }}\n{change}\n",
            comment(why),
            any_of(&on.names)
        )
    }

    fn judge_table(&self) -> String {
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

/// A filter value that matches any of these names.
fn any_of(names: &[String]) -> String {
    match names {
        [name] => quoted(name),
        _ => format!(
            "[{}]",
            Vec::from_iter(names.iter().map(|name| quoted(name))).join(", ")
        ),
    }
}

/// A TOML string on one line, which can also be a key. TOML accepts JSON's escapes, but also needs
/// DEL escaped.
fn quoted(text: &str) -> String {
    serde_json::Value::from(text)
        .to_string()
        .replace('\u{7f}', "\\u007F")
}

/// Wraps text as a TOML comment. Control characters are dropped, so that a name from a log cannot
/// end the comment.
fn comment(text: &str) -> String {
    let mut lines: Vec<String> = Vec::new();
    for word in text
        .split(|c: char| c.is_whitespace() || c.is_control())
        .filter(|word| !word.is_empty())
    {
        match lines.last_mut() {
            Some(line) if line.len() + word.len() < COMMENT_WIDTH => line.extend([" ", word]),
            _ => lines.push(format!("# {word}")),
        }
    }
    lines.join("\n") + "\n"
}
