//! `reenact canary serve`

use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};
use std::thread::available_parallelism;

use reenact_canary::{Canary, Keep, Reloader, Server};
use serde::Serialize;

use crate::exit::{Exit, Outcome};
use crate::output::{Format, say};
use crate::signals::Signals;

#[derive(clap::Args)]
pub struct Args {
    /// The canary's file (TOML)
    #[arg(value_name = "FILE")]
    file: PathBuf,
    #[command(flatten)]
    format: Format,
}

/// What is printed once the proxy is ready for calls.
#[derive(Serialize)]
struct Started {
    name: String,
    listen: SocketAddr,
    base_url: String,
    upstream: String,
    folder: String,
}

pub fn execute(args: Args) -> Outcome {
    let canary = Canary::load(&args.file)?;
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .worker_threads(serving_threads())
        .enable_all()
        .build()?;
    let outcome = runtime.block_on(async {
        let reloader = Arc::new(OnceLock::new());
        let when_bound = reloader.clone();
        let mut signals =
            Signals::listen_as_server(move || when_bound.get().into_iter().for_each(reload))?;
        let server = Server::bind(canary.clone(), Arc::new(|words| say(&words))).await?;
        reloader.get_or_init(|| server.reloader());
        let started = Started {
            name: canary.name.clone(),
            listen: server.address(),
            base_url: base_url(&canary, server.address()),
            upstream: server.upstream(),
            folder: canary.out.display().to_string(),
        };
        args.format
            .print(&started, |_| describe(&canary, &started))?;
        server.serve(async || signals.next().await).await;
        Ok(Exit::Done)
    });
    // Everything is saved by now, so a pending DNS look-up is not waited for.
    runtime.shutdown_background();
    outcome
}

/// One core is left for the thread that writes. A serving thread that shared it would add delay, as
/// the others stop to wake it.
fn serving_threads() -> usize {
    available_parallelism().map_or(1, |cores| (cores.get() - 1).max(1))
}

fn reload(reloader: &Reloader) {
    say(&match reloader.reload() {
        Ok(canary) if reloader.has_fallen_back() => format!(
            "Read the file again. The fall-back still holds, so {} serves everyone.",
            canary.incumbent.id()
        ),
        Ok(canary) => {
            let split = describe_split(&canary).unwrap_or("Nothing has changed.".into());
            format!("Read the file again. {split}")
        }
        Err(error) => format!("warning: nothing was changed, and it serves as before: {error}"),
    });
}

/// The base URL that the incumbent's SDK needs to reach the proxy from this machine.
fn base_url(canary: &Canary, mut address: SocketAddr) -> String {
    if address.ip().is_unspecified() {
        address.set_ip(match address {
            SocketAddr::V4(_) => Ipv4Addr::LOCALHOST.into(),
            SocketAddr::V6(_) => Ipv6Addr::LOCALHOST.into(),
        });
    }
    let sdk_adds_version = canary.incumbent.api().path().starts_with("/v1");
    format!(
        "http://{address}{}",
        if sdk_adds_version { "" } else { "/v1" }
    )
}

fn percent(share: f64) -> f64 {
    (share * 1e9).round() / 1e7
}

fn describe_split(canary: &Canary) -> Option<String> {
    let (split, candidate) = (canary.split?, canary.candidate.as_ref()?.id());
    let (share, unit, incumbent) = (
        percent(split.share),
        split.by.as_str(),
        canary.incumbent.id(),
    );
    Some(format!(
        "{candidate} serves {share}% of {unit}s in place of {incumbent}."
    ))
}

fn describe(canary: &Canary, started: &Started) -> String {
    let incumbent = canary.incumbent.id();
    let candidate = canary.candidate.as_ref().map_or("", |model| model.id());
    let upstream = match canary.incumbent.is_simulated() {
        true => "the simulator",
        false => &started.upstream,
    };
    let kept = match canary.keep {
        Keep::Text => "every turn",
        Keep::Telemetry => "telemetry, with no text,",
    };
    let mut lines = vec![
        format!(
            "Listening on {}, and forwarding to {upstream}.",
            started.listen
        ),
        format!("Recording {kept} in {}.", started.folder),
    ];
    lines.extend(describe_split(canary));
    lines.extend(canary.shadow.map(|shadow| {
        let (share, budget) = (percent(shadow.share), shadow.budget_usd);
        format!("{candidate} shadows {share}% of {incumbent}'s turns, for up to ${budget}.")
    }));
    if canary.system.is_some() {
        lines.push("The candidate's calls get the change of system prompt in the file.".into());
    }
    lines.push(format!(
        "Give the application this base URL: {}",
        started.base_url
    ));
    if let Some(variable) = &canary.file.written.token_env {
        lines.push(format!(
            "It must send the value of {variable} in the header x-reenact-token."
        ));
    }
    lines.join("\n")
}
