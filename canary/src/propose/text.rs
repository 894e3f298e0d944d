//! Lays out a proposed canary's file, with its comments.

use reenact_document::list;
use reenact_observe::comment;
use reenact_plan::Arm;
use reenact_variants::SystemChange;
use serde_json::{Map, Value, json};

use super::support::Support;
use super::tables::Tables;

const SPLIT: &str = r#"[split]
share = 0.05
by = "conversation" # or "user", if the application sends x-reenact-user
wait_hours = 1      # how long your users take to flag an answer
fall_back = true    # once flags show harm, the incumbent serves everybody
"#;

const SHADOW: &str = "[shadow]
share = 0.05
budget_usd = 5 # a hard cap, which the judges share
";

pub struct Draft {
    pub tables: Tables,
    pub warnings: Vec<String>,
    origin: String,
    system: Option<Value>,
    has_split: bool,
}

impl Draft {
    pub fn new(experiment: &str, arm: &Arm, tables: Tables, support: Support) -> Self {
        let Support {
            verdict,
            allows_split,
            mut warnings,
        } = support;
        if !tables.can_split {
            let warning = "The two models speak different APIs, so [split] is commented out. To use \
                           it, give both providers the `api` that your application calls.";
            warnings.push(warning.into());
        }
        if !tables.unpriced.is_empty() {
            warnings.push(format!(
                "A shadow's budget needs a `price` for {}, so [shadow] is commented out.",
                list(&tables.unpriced)
            ));
        }
        let system = arm.changes.system.as_ref().map(|change| match change {
            SystemChange::Text(text) => json!({"text": text}),
            SystemChange::Append(text) => json!({"append": text}),
            SystemChange::Replace { from, to } => json!({"replace": [from, to]}),
            SystemChange::ReplaceAndAppend { from, to, more } => {
                json!({"replace": [from, to], "append": more})
            }
        });
        Self {
            origin: format!(
                "Proposed by `reenact canary propose`. In {experiment}, the verdict on {} was \
                 `{verdict}`. Read this file, and then give it to `reenact canary serve`.",
                arm.name
            ),
            has_split: tables.can_split && allows_split,
            system,
            tables,
            warnings,
        }
    }

    pub fn toml(&self) -> String {
        let tables = &self.tables;
        let has_shadow = tables.unpriced.is_empty();
        let (mut scoring, mut keys) = (Map::new(), Map::new());
        for (key, value) in tables.scoring.clone() {
            match value {
                Value::Object(_) | Value::Array(_) => scoring.insert(key, value),
                // A canary refuses this margin unless it has a shadow.
                _ if key == "margin" && !has_shadow => None,
                _ => keys.insert(key, value),
            };
        }
        let warnings = self.warnings.iter();
        let system = self.system.as_ref().map(|change| json!({"system": change}));
        let mut sections = vec![
            comment(&self.origin),
            warnings
                .map(|warning| comment(&format!("WARNING: {warning}")))
                .collect(),
            section(
                "Only the calls that ask for the incumbent are compared.",
                written(&json!({"incumbent": tables.incumbent, "candidate": tables.candidate})),
            ),
            section("How the run read answers.", written(&keys.into())),
            section(
                "The candidate's calls get this change of system prompt, and the incumbent's do not. \
                 If the candidate is promoted, make the same change in the application.",
                system.as_ref().map(written).unwrap_or_default(),
            ),
            section(
                "The candidate serves this share of conversations. The application should name each in \
                 the header x-reenact-conversation, and must post its users' flags to /feedback.",
                switched(SPLIT, self.has_split),
            ),
            section(
                "The candidate also answers this share of the incumbent's turns, where no user sees it. \
                 These calls use the proxy's own key.",
                switched(SHADOW, has_shadow),
            ),
            section(
                "The shadow's pairs are scored as the run's were.",
                written(&scoring.into()),
            ),
            section(
                "Keys are read from the environment, and never from this file.",
                written(&tables.models.clone().into()),
            ),
        ];
        sections.retain(|section| !section.is_empty());
        sections.join("\n")
    }
}

/// Every value came from TOML, so each can be written as TOML.
fn written(table: &Value) -> String {
    toml::to_string(table).unwrap_or_default()
}

fn section(about: &str, settings: String) -> String {
    match settings.is_empty() {
        true => settings,
        false => comment(about) + &settings,
    }
}

fn switched(table: &str, is_on: bool) -> String {
    let mark = if is_on { "" } else { "# " };
    table
        .lines()
        .map(|line| format!("{mark}{line}\n"))
        .collect()
}
