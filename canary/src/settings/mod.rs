//! The canary's file, checked and with its defaults filled in.

pub(crate) mod token;

#[cfg(test)]
mod tests;

use std::net::{Ipv4Addr, SocketAddr};
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::time::Duration;

use reenact_plan::Error;

use self::token::Token;
use crate::file::CanaryFile;
use crate::file::target::Target;
use crate::file::written::{By, Keep, WrittenShadow, WrittenSplit};
use crate::id::Key;

const DEFAULT_PORT: u16 = 8787;
const DEFAULT_BODY_MB: f64 = 32.0;
const DEFAULT_IN_FLIGHT: u32 = 1024;
const DEFAULT_DRAIN_S: f64 = 25.0;
const DEFAULT_MARGIN: f64 = 0.02;
const DEFAULT_WAIT_HOURS: f64 = 1.0;

/// A canary that is fit to serve or to report on.
#[derive(Clone, Debug)]
pub struct Canary {
    /// Its name.
    pub name: String,
    /// Its seed.
    pub seed: u64,
    /// Keys its ids and its draws.
    pub key: Key,
    /// The model in production, whose provider is the upstream.
    pub incumbent: Target,
    /// The model on trial. A split or a shadow always has one.
    pub candidate: Option<Target>,
    /// Where the proxy listens.
    pub listen: SocketAddr,
    /// Its folder.
    pub out: PathBuf,
    /// What is written of each turn.
    pub keep: Keep,
    /// The largest request that is recorded.
    pub max_body_bytes: usize,
    /// The most calls that are recorded at once.
    pub max_in_flight: usize,
    /// How long calls in flight may go on after a signal to stop.
    pub drain: Duration,
    /// The `[split]` table.
    pub split: Option<Split>,
    /// The `[shadow]` table.
    pub shadow: Option<Shadowing>,
    /// The file itself, for the engine and for placing complaints.
    pub file: CanaryFile,
}

/// How the candidate serves users.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Split {
    /// The share of units that it serves, from 0 to 1 inclusive.
    pub share: f64,
    /// The unit.
    pub by: By,
    /// The rise in the share of flagged units that would matter.
    pub margin: f64,
    /// How old an event must be before it counts.
    pub wait: Duration,
    /// How long the candidate may take to begin a reply, if the file says.
    pub first_byte: Option<Duration>,
    /// Whether the incumbent serves everybody once harm is shown.
    pub fall_back: bool,
}

/// How the candidate answers turns again.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Shadowing {
    /// The share of the incumbent's turns, from 0 to 1 inclusive.
    pub share: f64,
    /// The most that it spends, over all restarts.
    pub budget_usd: f64,
}

impl Canary {
    /// Reads and checks a canary's file. It needs no key and no token.
    pub fn load(path: &Path) -> Result<Self, Error> {
        Self::new(CanaryFile::load(path)?)
    }

    /// The same, from the text of the file at `path`.
    pub fn parse(path: &Path, text: &str) -> Result<Self, Error> {
        Self::new(CanaryFile::parse(path, text.to_owned())?)
    }

    fn new(file: CanaryFile) -> Result<Self, Error> {
        let written = &file.written;
        let listen = listen(&file)?;
        token::check(&file, listen)?;
        let body_mb = written.max_body_mb.unwrap_or(DEFAULT_BODY_MB);
        let body_mb = within(&file, &["max_body_mb"], body_mb, 0.001..=1024.0)?;
        let in_flight = written.max_in_flight.unwrap_or(DEFAULT_IN_FLIGHT);
        within(&file, &["max_in_flight"], in_flight.into(), 1.0..=100_000.0)?;
        let drain_s = written.drain_s.unwrap_or(DEFAULT_DRAIN_S);
        let drain_s = within(&file, &["drain_s"], drain_s, 0.0..=3600.0)?;
        Ok(Self {
            name: file.name.clone(),
            seed: written.seed,
            key: Key::new(&file.name, written.seed),
            incumbent: file.incumbent.clone(),
            candidate: file.candidate.clone(),
            listen,
            out: out(&file)?,
            keep: written.keep,
            max_body_bytes: (body_mb * f64::from(1 << 20)) as usize,
            max_in_flight: in_flight as usize,
            drain: Duration::from_secs_f64(drain_s),
            split: (written.split.as_ref().map(|it| split(&file, it))).transpose()?,
            shadow: (written.shadow.as_ref().map(|it| shadow(&file, it))).transpose()?,
            file,
        })
    }

    /// Reads the token that callers must send, if the file asks for one, from the environment.
    pub fn token(&self) -> Result<Option<Token>, Error> {
        token::read(&self.file)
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

fn out(file: &CanaryFile) -> Result<PathBuf, Error> {
    let usual = Path::new("results").join(format!("{}-canary", file.name));
    let out = file.written.out.as_ref().unwrap_or(&usual);
    if out.as_os_str().is_empty() || out.starts_with("~") {
        let message =
            "`out` must name a folder, by its whole path or from this file's, with no `~`";
        return Err(file.error(&["out"], message));
    }
    Ok(file.resolve(out))
}

fn split(file: &CanaryFile, written: &WrittenSplit) -> Result<Split, Error> {
    require_candidate(file, "split")?;
    if written.share.is_bare_one {
        let message = "`share = 1` would give the candidate every user; \
                       write 1.0 if you mean that, or 0.01 for 1%";
        return Err(file.error(&["split", "share"], message));
    }
    let margin = written.margin.map_or(DEFAULT_MARGIN, |it| it.value);
    if margin <= 0.0 || margin >= 1.0 {
        let message = "`margin` is a share, over 0 and under 1; for one point write 0.01";
        return Err(file.error(&["split", "margin"], message));
    }
    let hours = written.wait_hours.unwrap_or(DEFAULT_WAIT_HOURS);
    let hours = within(file, &["split", "wait_hours"], hours, 0.0..=8760.0)?;
    let first_byte_s = (written.first_byte_s)
        .map(|seconds| within(file, &["split", "first_byte_s"], seconds, 0.001..=86_400.0))
        .transpose()?;
    Ok(Split {
        share: written.share.value,
        by: written.by,
        margin,
        wait: Duration::from_secs_f64(hours * 3600.0),
        first_byte: first_byte_s.map(Duration::from_secs_f64),
        fall_back: written.fall_back,
    })
}

fn shadow(file: &CanaryFile, written: &WrittenShadow) -> Result<Shadowing, Error> {
    let candidate = require_candidate(file, "shadow")?;
    if file.written.keep == Keep::Telemetry {
        let message = "`keep = \"telemetry\"` writes no text, and a shadow's pairs are text; \
                       remove `keep` or [shadow]";
        return Err(file.error(&["keep"], message));
    }
    let budget = ["shadow", "budget_usd"];
    if !(written.budget_usd.is_finite() && written.budget_usd >= 0.0) {
        let message = "a shadow's `budget_usd` must be a sum of 0 or more";
        return Err(file.error(&budget, message));
    }
    if candidate.price().is_none() {
        let name = candidate.name();
        let message = format!(
            "a shadow's budget needs the candidate's price, and `{name}` has none; under \
             [models.{name:?}] add price = {{ input = …, output = … }} in USD per million tokens"
        );
        return Err(file.error(&budget, message));
    }
    Ok(Shadowing {
        share: written.share.value,
        budget_usd: written.budget_usd,
    })
}

fn require_candidate<'a>(file: &'a CanaryFile, table: &str) -> Result<&'a Target, Error> {
    file.candidate.as_ref().ok_or_else(|| {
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
