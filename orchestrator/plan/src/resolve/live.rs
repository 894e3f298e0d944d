//! `[[live]]` tables: which tools go to a real service instead of the tape. Nothing here starts or sends.

use std::sync::Arc;
use std::time::Duration;

use reenact_document::{Document, Table};
use reenact_providers::live::{LiveSetup, LiveUrl, PostBody, Target};
use reenact_providers::{Auth, Credential};
use reenact_variants::Mode;
use serde::Serialize;
use serde_json::{Value, json};

use super::command::program;
use super::keys::variable_value;
use super::provider::check_numbers;
use super::secrets::check_no_secrets;
use crate::error::Error;
use crate::experiment::Experiment;
use crate::experiment::settings::{LiveSettings, ProviderSettings};
use crate::experiment::source::{At, Complaint, Source};

/// This is low, since production may depend on the service.
const DEFAULT_CONCURRENCY: u32 = 4;
const DEFAULT_TIMEOUT_S: f64 = 30.0;

/// One `[[live]]` table, checked.
#[derive(Debug)]
pub struct LiveService {
    pub settings: LiveSettings,
    pub at: At,
    target: Target,
    /// The identity that a run folder stored, if the plan is read back from one.
    kept_identity: Option<String>,
}

/// What `reenact plan` shows of a service.
#[derive(Clone, Debug, Serialize)]
pub struct LiveOutline {
    tools: Vec<String>,
    by: &'static str,
    to: String,
    version: String,
    allow_writes: bool,
}

pub fn resolve_live(experiment: &Experiment) -> Result<Vec<Arc<LiveService>>, Error> {
    let mut services: Vec<Arc<LiveService>> = Vec::new();
    for (index, settings) in experiment.settings.live.iter().enumerate() {
        let at = At::top("live").then(index);
        let target = check_tools(experiment, settings, &services)
            .and_then(|()| target(&experiment.source, settings))
            .and_then(|target| check_terms(settings, &target).map(|()| target))
            .map_err(|(key, message)| experiment.source.error(&at.then(key), message))?;
        services.push(Arc::new(LiveService {
            settings: settings.clone(),
            at,
            target,
            kept_identity: (experiment.source.kept())
                .and_then(|kept| kept.inputs.live.get(index).cloned()),
        }));
    }
    Ok(services)
}

fn check_tools(
    experiment: &Experiment,
    settings: &LiveSettings,
    earlier: &[Arc<LiveService>],
) -> Result<(), Complaint> {
    let replay = &experiment.settings.replay;
    let refuse = |message: String| Err(("tools", message));
    if replay.tools == Mode::Frozen {
        return refuse(
            "a frozen replay calls no tool, so none can be live; remove [[live]], or set \
             [replay] tools = \"tape\""
                .into(),
        );
    }
    if settings.tools.is_empty() || settings.tools.iter().any(|name| name.contains('*')) {
        return refuse(
            "`tools` must name each tool that may really be called, as in tools = [\"search\"]; \
             there is no wildcard"
                .into(),
        );
    }
    for (index, name) in settings.tools.iter().enumerate() {
        if replay.exact.contains(name) {
            return refuse(format!(
                "`{name}` is in [replay] exact, which keeps a tool on the tape, so it cannot be \
                 live; take it out of one list"
            ));
        }
        if settings.tools[..index].contains(name) || earlier.iter().any(|other| other.serves(name))
        {
            return refuse(format!(
                "`{name}` is named twice under [[live]]; remove one"
            ));
        }
    }
    Ok(())
}

fn target(source: &Source, settings: &LiveSettings) -> Result<Target, Complaint> {
    let parse = |key, address| LiveUrl::parse(address).map_err(|error| (key, error.to_string()));
    match (&settings.url, &settings.mcp_url, &settings.mcp_command) {
        (Some(url), None, None) => Ok(Target::Post(
            parse("url", url)?,
            settings.body.unwrap_or_default(),
        )),
        (None, Some(url), None) => parse("mcp_url", url).map(Target::McpUrl),
        (None, None, Some(command)) => {
            let example = r#"["python", "server.py"]"#;
            let advice = ", and give that variable's name as `api_key_env`";
            program(source, "mcp_command", command, [example, advice]).map(Target::McpCommand)
        }
        _ => Err((
            "",
            "a [[live]] table needs exactly one of `url`, `mcp_url` and `mcp_command`".into(),
        )),
    }
}

fn check_terms(settings: &LiveSettings, target: &Target) -> Result<(), Complaint> {
    let (address, query) = match target {
        Target::Post(url, _) => ("url", url.query().collect()),
        Target::McpUrl(url) => ("mcp_url", url.query().collect()),
        Target::McpCommand(_) => Default::default(),
    };
    // These mean what they mean for a provider, and have the same bounds.
    let shared = ProviderSettings {
        api_key_env: settings.api_key_env.clone(),
        concurrency: settings.concurrency,
        timeout_s: settings.timeout_s,
        query,
        ..ProviderSettings::default()
    };
    check_numbers(&shared)?;
    check_no_secrets(&shared)
        .map_err(|(key, message)| (if key == "query" { address } else { key }, message))?;
    let has_header = settings.api_key_header.is_some();
    let (key, message) = match (target, settings.body) {
        (Target::Post(..), Some(PostBody::Arguments)) if settings.tools.len() > 1 => (
            "body",
            "with the arguments alone, the server cannot tell these tools apart; give each its own [[live]] table",
        ),
        (Target::McpUrl(_) | Target::McpCommand(_), Some(_)) => {
            ("body", "`body` applies only to `url`; remove it")
        }
        (Target::McpCommand(_), _) if has_header => (
            "api_key_header",
            "a program is sent no headers; remove `api_key_header`",
        ),
        _ if has_header && settings.api_key_env.is_none() => (
            "api_key_header",
            "`api_key_header` needs `api_key_env`, the variable that holds the key",
        ),
        _ => return Ok(()),
    };
    Err((key, message.into()))
}

impl LiveService {
    pub fn concurrency(&self) -> u32 {
        self.settings.concurrency.unwrap_or(DEFAULT_CONCURRENCY)
    }

    pub fn serves(&self, tool: &str) -> bool {
        self.settings.tools.iter().any(|name| name == tool)
    }

    /// Identifies the service in cache keys. A command's folder is included, since the same command
    /// may serve another corpus elsewhere.
    pub fn identity(&self) -> String {
        let LiveOutline { by, to, .. } = self.outline();
        match &self.target {
            Target::McpCommand(program) => (self.kept_identity.clone())
                .unwrap_or_else(|| format!("{by} {to} in {}", program.folder.display())),
            _ => format!("{by} {to}"),
        }
    }

    pub fn outline(&self) -> LiveOutline {
        let (by, to) = match &self.target {
            Target::Post(url, PostBody::Call) => ("POST", url.to_string()),
            Target::Post(url, PostBody::Arguments) => ("POST of the arguments", url.to_string()),
            Target::McpUrl(url) => ("MCP over HTTP", url.to_string()),
            Target::McpCommand(_) => ("MCP command", json!(self.settings.mcp_command).to_string()),
        };
        LiveOutline {
            tools: self.settings.tools.clone(),
            by,
            to,
            version: self.settings.version.clone(),
            allow_writes: self.settings.allow_writes,
        }
    }

    /// The settings that decide its results, and so belong in the plan's hash.
    pub fn design(&self) -> Value {
        let shown = self.outline();
        json!({"tools": shown.tools, "by": shown.by, "to": shown.to, "version": shown.version})
    }

    /// The caveat that is shown with the results.
    pub fn note(&self) -> String {
        format!(
            "Calls to {} were answered live, in every arm, from a corpus that may have changed since the log.",
            self.settings.tools.join(", ")
        )
    }

    /// Reads the key from the environment.
    pub fn credential(&self, source: &Source) -> Result<Option<Credential>, Error> {
        let Some(variable) = &self.settings.api_key_env else {
            return Ok(None);
        };
        let complain = |message| source.error(&self.at.then("api_key_env"), message);
        let secret = variable_value(variable).ok_or_else(|| {
            complain(format!(
                "{variable} is not set, and a live tool needs it; run `export {variable}=…`"
            ))
        })?;
        let auth = (self.settings.api_key_header.clone()).map_or(Auth::Bearer, Auth::Header);
        Credential::new(secret, auth)
            .map(Some)
            .map_err(|error| complain(format!("{variable}: {error}")))
    }

    /// `key_variables` are all the variables that hold a key in this run. A program inherits only
    /// its own.
    pub fn setup(&self, source: &Source, key_variables: &[&str]) -> Result<LiveSetup, Error> {
        let settings = &self.settings;
        let mut target = self.target.clone();
        if let Target::McpCommand(program) = &mut target {
            let others = (key_variables.iter())
                .filter(|&&name| Some(name) != settings.api_key_env.as_deref());
            program.withheld = others.map(|&name| name.to_owned()).collect();
        }
        Ok(LiveSetup {
            target,
            tools: settings.tools.clone(),
            allow_writes: settings.allow_writes,
            credential: self.credential(source)?,
            secrets: key_variables
                .iter()
                .filter_map(|name| variable_value(name))
                .collect(),
            concurrency: self.concurrency(),
            timeout: Duration::from_secs_f64(settings.timeout_s.unwrap_or(DEFAULT_TIMEOUT_S)),
        })
    }
}

impl LiveOutline {
    pub fn list(services: &[Self], document: &mut Document) {
        if services.is_empty() {
            return;
        }
        document.paragraph(
            "A run really calls these tools, once for each new set of arguments. The tape answers all others.",
        );
        let mut table = Table::new().text(&["live tool", "by", "to", "version", "writes"]);
        for service in services {
            let writes = if service.allow_writes { "allowed" } else { "-" };
            let version = Some(&*service.version).filter(|version| !version.is_empty());
            for tool in &service.tools {
                table.row([
                    tool,
                    service.by,
                    &service.to,
                    version.unwrap_or("-"),
                    writes,
                ]);
            }
        }
        document.table(table);
    }
}
