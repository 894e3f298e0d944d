//! The HTTP server that stands between the application and its provider.
//!
//! A request passes through these in order:
//! - `listen` accepts it, and `access` checks its token. `own_routes` answers `/feedback`,
//!   `/healthz` and `/metrics`.
//! - `forward` handles the rest. `intake` buffers a model call's body, and `upload` streams any
//!   other. `arrival` opens a model call's turn: before it is sent in a split, and otherwise after.
//! - In a split, `candidate` is tried first, with the body from `rewrite`. `health` and `breaker`
//!   track its failures.
//! - `upstream` sends it, to the URL from `route` and with the `headers` that may pass.
//! - `relay` streams the reply back, or `tunnel` carries a WebSocket. `idle` times out a stalled
//!   call.
//!
//! `state` is what requests share, and `refusal` the proxy's own errors. `reload` changes the share,
//! and `fall_back` stops the split once flags show harm.

mod access;
mod arrival;
mod breaker;
mod candidate;
mod fall_back;
mod forward;
mod headers;
mod health;
mod idle;
mod intake;
mod listen;
mod own_routes;
mod refusal;
mod relay;
pub mod reload;
mod rewrite;
mod route;
mod state;
mod system;
mod tunnel;
mod upload;
mod upstream;

use std::io;
use std::net::SocketAddr;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Once};
use std::time::{Duration, Instant};

use futures_util::future::LocalBoxFuture;
use futures_util::stream::LocalBoxStream;
use futures_util::{FutureExt, StreamExt, stream};
use reenact_plan::{Error, ErrorKind};
use tokio::task::spawn_blocking;
use tokio::time::{sleep, timeout};

use self::access::Access;
use self::candidate::Candidate;
use self::fall_back::FallBackMonitor;
use self::headers::Via;
use self::health::Health;
use self::intake::{InFlight, Intake};
use self::listen::Listener;
use self::reload::Reloader;
use self::state::{ActiveSplit, Proxy};
use self::upstream::Upstream;
use crate::counters::{Counters, Dropped};
use crate::folder::Folder;
use crate::folder::flags::FlagWriter;
use crate::notice::Notice;
use crate::record::Recorder;
use crate::record::shared::LIMITS;
use crate::settings::{Canary, token};
use crate::shadow::Shadow;

/// Longer than a load balancer keeps a connection idle, so that the balancer is the one to close it.
const CLIENT_TIMEOUT: Duration = Duration::from_secs(75);
const TICK: Duration = Duration::from_secs(1);

/// A canary that holds its port and its folder, and is ready to serve.
pub struct Server {
    proxy: Arc<Proxy>,
    listener: Listener,
    address: SocketAddr,
    shadow: Option<Arc<Shadow>>,
}

impl Server {
    /// Checks what serving needs, and takes the port and the folder.
    pub fn bind(canary: Canary, notice: Notice) -> LocalBoxFuture<'static, Result<Self, Error>> {
        Box::pin(Self::open(canary, notice))
    }

    async fn open(canary: Canary, notice: Notice) -> Result<Self, Error> {
        let (token, counters) = (token::read(&canary.file)?, Arc::new(Counters::default()));
        let incumbent = &canary.incumbent;
        let upstream = Upstream::new(&canary, incumbent, false).await?;
        let active_split = match canary.split.zip(canary.candidate.as_ref()) {
            None => None,
            Some((split, target)) => {
                let health = Health::new(counters.clone(), notice.clone());
                Some(ActiveSplit {
                    candidate: Candidate::new(&canary, target, &split, health, notice.clone())
                        .await?,
                    split: split.into(),
                    told_of_other_model: Once::new(),
                    told_of_no_unit: Once::new(),
                })
            }
        };
        let listener = Listener::bind(canary.listen, canary.max_in_flight).map_err(|cause| {
            let fix = "stop what is using it, or set `listen` to another address";
            let message = format!("cannot listen on {}: {cause}; {fix}", canary.listen);
            canary.file.error(&["listen"], message)
        })?;

        let folder = Folder::open(&canary)?;
        if let Some(warning) = folder.warning() {
            notice(format!("warning: {warning}"));
        }
        if canary.candidate.is_some() && canary.split.is_none() && canary.shadow.is_none() {
            notice(
                "note: the candidate gets no calls until the file has [split] or [shadow].".into(),
            );
        }
        let monitor = Arc::new(FallBackMonitor::open(&canary, &folder)?);
        if let Some(warning) = monitor.known_harm(&canary, &folder) {
            notice(warning);
        }
        let shadow =
            Shadow::start(&canary, folder.clone(), counters.clone(), notice.clone()).await?;
        let recorder = Recorder::start(
            LIMITS,
            &canary,
            folder.clone(),
            counters.clone(),
            shadow.clone(),
            notice.clone(),
        );
        let (watching, counting) = (monitor.clone(), counters.clone());
        let flags = FlagWriter::start(&folder, move |flag| {
            watching.saw(flag);
            counting.count_flag(flag.corrected);
        });
        let client_timeout = CLIENT_TIMEOUT.min(incumbent.timeout());
        let proxy = Proxy {
            access: Access { token },
            intake: Intake::new(
                canary.max_body_bytes,
                canary.max_in_flight,
                incumbent.timeout(),
            ),
            in_flight: InFlight::default(),
            via: Via::new(),
            flags: flags.map_err(unexpected)?,
            recorder: recorder.map_err(unexpected)?,
            told_of_lost_flag: Once::new(),
            is_cutting_off: AtomicBool::new(false),
            canary,
            upstream,
            active_split,
            folder,
            monitor,
            counters,
            notice,
            client_timeout,
        };
        Ok(Self {
            address: listener.address().map_err(unexpected)?,
            proxy: Arc::new(proxy),
            listener,
            shadow,
        })
    }

    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// The scheme, host and port of the provider that it forwards to.
    pub fn upstream(&self) -> String {
        (self.proxy.upstream.root.url().origin()).ascii_serialization()
    }

    pub fn reloader(&self) -> Reloader {
        Reloader(self.proxy.clone())
    }

    /// Serves until `signal` returns, then lets the calls in flight end and saves all that it holds.
    /// A second signal cuts those calls off.
    pub fn serve<'a>(self, signal: impl AsyncFnMut() + 'a) -> LocalBoxFuture<'a, ()> {
        let signals = stream::unfold(signal, async |mut signal| {
            signal().await;
            Some(((), signal))
        });
        self.serve_boxed(signals.boxed_local())
    }

    /// This is not generic, so the server is compiled in this crate and not in its caller.
    fn serve_boxed<'a>(self, signals: LocalBoxStream<'a, ()>) -> LocalBoxFuture<'a, ()> {
        Box::pin(self.run(signals))
    }

    async fn run(self, mut signals: LocalBoxStream<'_, ()>) {
        let proxy = self.proxy;
        let ticking = tokio::spawn(tick_for_ever(proxy.clone()));
        let mut open = self.listener.serve(&proxy, signals.next().map(drop)).await;

        let (drain, stopped) = (proxy.canary.drain, Instant::now());
        if let count @ 1.. = proxy.in_flight.count() {
            (proxy.notice)(format!(
                "Stopping when the calls in flight ({count}) end, or in {} s. A second signal cuts \
                 them off.",
                drain.as_secs_f64()
            ));
        }
        let left = tokio::select! {
            _ = timeout(drain, open.finished()) => drain.saturating_sub(stopped.elapsed()),
            _ = signals.next() => Duration::ZERO,
        };
        if let count @ 1.. = proxy.in_flight.count() {
            (proxy.notice)(format!(
                "warning: cut off the calls still in flight ({count})."
            ));
        }
        open.cut_off(&proxy).await;

        off_thread(&proxy, |proxy| proxy.recorder.close()).await;
        if let Some(shadow) = self.shadow {
            tokio::select! {
                () = shadow.close(left) => {}
                _ = signals.next() => {}
            }
        }
        ticking.abort();
        off_thread(&proxy, Proxy::tick).await;
    }
}

impl Proxy {
    /// Saves the counts of what was dropped, and checks the flags for harm.
    fn tick(&self) {
        let count = |reason: Dropped| (reason.name().to_owned(), self.counters.dropped(reason));
        // The next tick tries again, and `/metrics` has the counts meanwhile.
        let _ = self.folder.save_drops(&Dropped::ALL.map(count).into());
        if let Some(message) = self.monitor.tick(&self.folder) {
            (self.notice)(message);
        }
    }
}

async fn tick_for_ever(proxy: Arc<Proxy>) {
    loop {
        off_thread(&proxy, Proxy::tick).await;
        sleep(TICK).await;
    }
}

/// Does work that waits on the disk away from the threads that serve.
async fn off_thread(proxy: &Arc<Proxy>, work: fn(&Proxy)) {
    let proxy = proxy.clone();
    // It fails only by a panic, which has been printed.
    let _ = spawn_blocking(move || work(&proxy)).await;
}

fn unexpected(cause: io::Error) -> Error {
    Error::new(ErrorKind::Unexpected, cause)
}
