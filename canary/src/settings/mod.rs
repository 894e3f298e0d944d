//! The canary's file, checked and with its defaults filled in.
//!
//! `written` defines its keys, and `file` parses them. `target` is one of its two models, and
//! `token` is what callers must send.

pub mod file;
pub mod target;
pub mod token;
pub mod written;

#[cfg(test)]
mod tests;

use std::net::{Ipv4Addr, SocketAddr};
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::time::Duration;

use reenact_plan::{At, Catalogue, Error, read_text};
use reenact_variants::SystemChange;

use self::file::CanaryFile;
use self::target::Target;
use self::written::{By, Keep};
use crate::apis::RECORDED;
use crate::id::Key;

const DEFAULT_PORT: u16 = 8787;
const DEFAULT_BODY_MB: f64 = 32.0;
const DEFAULT_IN_FLIGHT: u32 = 1024;
const DEFAULT_DRAIN_S: f64 = 25.0;
const DEFAULT_MARGIN: f64 = 0.02;
const DEFAULT_WAIT_HOURS: f64 = 1.0;

#[derive(Clone, Debug)]
pub struct Canary {
    pub name: String,
    pub seed: u64,
    /// The key for its ids and its random draws.
    pub key: Key,
    /// The model in production, whose provider is the upstream.
    pub incumbent: Target,
    /// The model on trial. A split or a shadow always has one.
    pub candidate: Option<Target>,
    /// What is changed in the system prompt of the candidate's calls.
    pub system: Option<SystemChange>,
    pub listen: SocketAddr,
    pub out: PathBuf,
    pub keep: Keep,
    pub max_body_bytes: usize,
    pub max_in_flight: usize,
    pub drain: Duration,
    pub split: Option<Split>,
    pub shadow: Option<Shadowing>,
    /// The parsed file, for scoring the shadow and for pointing errors at its lines.
    pub file: CanaryFile,
}

/// The `[split]` table. `WrittenSplit` describes its keys.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Split {
    pub share: f64,
    pub by: By,
    pub margin: f64,
    pub wait: Duration,
    pub first_byte: Option<Duration>,
    pub fall_back: bool,
}

/// The `[shadow]` table. `WrittenShadow` describes its keys.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Shadowing {
    pub share: f64,
    pub budget_usd: f64,
}

impl Canary {
    /// Reads and checks a canary's file. It needs no key and no token.
    pub fn load(path: &Path) -> Result<Self, Error> {
        let text = read_text(path).map_err(|error| {
            let fix = "name a canary's .toml file, which needs only `incumbent = \"MODEL\"`";
            Error::bad_input(format!("cannot read {}: {error}; {fix}", path.display()))
        })?;
        Self::parse(path, &text)
    }

    /// Checks `text` as the contents of the file at `path`.
    pub fn parse(path: &Path, text: &str) -> Result<Self, Error> {
        let file = CanaryFile::parse(path, text)?;
        let written = &file.written;
        let mut catalogue = Catalogue::new(&file.experiment)?;
        let mut target = |name: &str, key: &str| {
            (catalogue.named(name.trim(), &At::top(key))).map(|model| Target { model })
        };
        let incumbent = target(&written.incumbent, "incumbent")?;
        let candidate = written.candidate.as_deref();
        let candidate = candidate
            .map(|name| target(name, "candidate"))
            .transpose()?;
        let name = reenact_plan::experiment_name(&file.experiment)?;
        check_incumbent(&file, &incumbent)?;
        if let Some(candidate) = &candidate {
            check_candidate(&file, &incumbent, candidate)?;
        }
        let listen = listen(&file)?;
        token::check(&file, listen)?;
        let body_mb = written.max_body_mb.unwrap_or(DEFAULT_BODY_MB);
        let body_mb = within(&file, &["max_body_mb"], body_mb, 0.001..=1024.0)?;
        let in_flight = written.max_in_flight.unwrap_or(DEFAULT_IN_FLIGHT);
        within(&file, &["max_in_flight"], in_flight.into(), 1.0..=100_000.0)?;
        let drain_s = written.drain_s.unwrap_or(DEFAULT_DRAIN_S);
        let drain_s = within(&file, &["drain_s"], drain_s, 0.0..=3600.0)?;
        Ok(Self {
            seed: written.seed,
            key: Key::new(&name, written.seed),
            listen,
            out: out(&file, &name)?,
            keep: written.keep,
            max_body_bytes: (body_mb * f64::from(1 << 20)) as usize,
            max_in_flight: in_flight as usize,
            drain: Duration::from_secs_f64(drain_s),
            system: system(&file, candidate.as_ref())?,
            split: split(&file, candidate.as_ref())?,
            shadow: shadow(&file, candidate.as_ref())?,
            name,
            incumbent,
            candidate,
            file,
        })
    }
}

fn check_incumbent(file: &CanaryFile, incumbent: &Target) -> Result<(), Error> {
    if RECORDED.contains(&incumbent.api()) {
        return Ok(());
    }
    let message = format!(
        "the proxy cannot record calls to {}; have your application call one of {}, and give the \
         incumbent's provider that `api`. A shadow's candidate may be on any API",
        incumbent.api(),
        RECORDED.map(|api| api.name()).join(", ")
    );
    Err(file.error(&["incumbent"], message))
}

fn check_candidate(file: &CanaryFile, incumbent: &Target, candidate: &Target) -> Result<(), Error> {
    let (old, new) = (&incumbent.model, &candidate.model);
    let refuse = |message: String| Err(file.error(&["candidate"], message));
    let is_changed = file.written.system.is_some() || old.overrides != new.overrides;
    if old.name == new.name && is_changed {
        return refuse(format!(
            "the report needs a name for each arm; to try a prompt on the incumbent itself, write \
             `candidate = \"new-prompt\"`, and give [models.new-prompt] its provider and id = {:?}",
            old.id
        ));
    }
    if old.id == new.id && old.provider.endpoint == new.provider.endpoint && !is_changed {
        return refuse(format!(
            "the candidate is the incumbent itself, `{}`, so there is nothing to compare; \
             name the model on trial, or remove `candidate` to record only",
            old.id
        ));
    }
    let is_elsewhere = !candidate.shares_provider_with(incumbent);
    if file.written.split.is_some() && is_elsewhere && old.provider.api != new.provider.api {
        return refuse(format!(
            "a split forwards each call as it came, but provider `{}` speaks {} and `{}` \
             speaks {}; give both the `api` that your application calls, or use [shadow], \
             which translates",
            old.provider.name, old.provider.api, new.provider.name, new.provider.api
        ));
    }
    if file.written.split.is_some() && is_elsewhere && new.provider.settings.key_command.is_some() {
        return refuse(format!(
            "a split never makes a user wait for a command, but provider `{}` has a `key_command`; \
             give it `api_key_env`, or use [shadow]",
            new.provider.name
        ));
    }
    Ok(())
}

fn system(file: &CanaryFile, candidate: Option<&Target>) -> Result<Option<SystemChange>, Error> {
    let Some(written) = &file.written.system else {
        return Ok(None);
    };
    require_candidate(file, candidate, "system")?;
    let refuse = |message| file.error(&["system"], message);
    const IDLE: &str = "this `system` changes nothing; fill it in, or remove it";
    match written.resolve().map_err(refuse)? {
        SystemChange::Append(text) if text.trim().is_empty() => Err(refuse(IDLE)),
        SystemChange::Replace { from, to } if from == to => Err(refuse(IDLE)),
        change => Ok(Some(change)),
    }
}

fn listen(file: &CanaryFile) -> Result<SocketAddr, Error> {
    let Some(text) = file.written.listen.as_deref().map(str::trim) else {
        return Ok((Ipv4Addr::LOCALHOST, DEFAULT_PORT).into());
    };
    let address = text.to_lowercase().replace("localhost:", "127.0.0.1:");
    address.parse().map_err(|_| {
        let message = "`listen` must be an IP address and a port, with no http://; write \
                       \"127.0.0.1:8787\" for this machine alone, or \"0.0.0.0:8787\" for others too";
        file.error(&["listen"], message)
    })
}

fn out(file: &CanaryFile, name: &str) -> Result<PathBuf, Error> {
    let usual = Path::new("results").join(format!("{name}-canary"));
    let out = file.written.out.as_ref().unwrap_or(&usual);
    if out.as_os_str().is_empty() || out.starts_with("~") {
        let message =
            "`out` must name a folder, as an absolute path or relative to this file, with no `~`";
        return Err(file.error(&["out"], message));
    }
    Ok(file.experiment.source.resolve(out))
}

fn split(file: &CanaryFile, candidate: Option<&Target>) -> Result<Option<Split>, Error> {
    let Some(written) = &file.written.split else {
        return Ok(None);
    };
    require_candidate(file, candidate, "split")?;
    if written.share.is_bare_one {
        let message = "`share = 1` would give the candidate every user; \
                       write 1.0 if you mean that, or 0.01 for 1%";
        return Err(file.error(&["split", "share"], message));
    }
    let margin = written.margin.map_or(DEFAULT_MARGIN, |margin| margin.value);
    if margin <= 0.0 || margin >= 1.0 {
        let message = "`margin` is a share, over 0 and under 1; for one point write 0.01";
        return Err(file.error(&["split", "margin"], message));
    }
    let hours = written.wait_hours.unwrap_or(DEFAULT_WAIT_HOURS);
    let hours = within(file, &["split", "wait_hours"], hours, 0.0..=8760.0)?;
    let first_byte_s = (written.first_byte_s)
        .map(|seconds| within(file, &["split", "first_byte_s"], seconds, 0.001..=86_400.0))
        .transpose()?;
    Ok(Some(Split {
        share: written.share.value,
        by: written.by,
        margin,
        wait: Duration::from_secs_f64(hours * 3600.0),
        first_byte: first_byte_s.map(Duration::from_secs_f64),
        fall_back: written.fall_back,
    }))
}

fn shadow(file: &CanaryFile, candidate: Option<&Target>) -> Result<Option<Shadowing>, Error> {
    let Some(written) = &file.written.shadow else {
        return Ok(None);
    };
    let candidate = require_candidate(file, candidate, "shadow")?;
    if file.written.keep == Keep::Telemetry {
        let message = "`keep = \"telemetry\"` writes no text, and a shadow's pairs are text; \
                       remove `keep` or [shadow]";
        return Err(file.error(&["keep"], message));
    }
    let budget = ["shadow", "budget_usd"];
    if !(written.budget_usd.is_finite() && written.budget_usd >= 0.0) {
        let message = "a shadow's `budget_usd` must be an amount of 0 or more";
        return Err(file.error(&budget, message));
    }
    if candidate.model.price.is_none() {
        let name = candidate.name();
        let message = format!(
            "a shadow's budget needs the candidate's price, and `{name}` has none; under \
             [models.{name:?}] add price = {{ input = …, output = … }} in USD per million tokens"
        );
        return Err(file.error(&budget, message));
    }
    Ok(Some(Shadowing {
        share: written.share.value,
        budget_usd: written.budget_usd,
    }))
}

fn require_candidate<'a>(
    file: &CanaryFile,
    candidate: Option<&'a Target>,
    table: &str,
) -> Result<&'a Target, Error> {
    candidate.ok_or_else(|| {
        let fix = "add `candidate = \"MODEL\"` at the top of the file";
        file.error(&[table], format!("[{table}] needs a model to try; {fix}"))
    })
}

fn within(
    file: &CanaryFile,
    keys: &[&str],
    value: f64,
    range: RangeInclusive<f64>,
) -> Result<f64, Error> {
    if range.contains(&value) {
        return Ok(value);
    }
    let (key, least, most) = (keys.last().unwrap_or(&""), range.start(), range.end());
    Err(file.error(keys, format!("`{key}` must be from {least} to {most}")))
}
