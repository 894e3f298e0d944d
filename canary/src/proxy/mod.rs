//! The server in production's path.
//!
//! `listen` accepts a request, and `access` admits it. `own` answers the proxy's own routes.
//! `forward` takes the rest, by `route` and `headers`, to an `upstream`, or in a split to the
//! `candidate`, with `splice`, `health` and `breaker`. `intake` holds a model call's body if there
//! is room, and any other `upload` goes on as it comes. `relay` passes the reply on, `tunnel` carries
//! a WebSocket, and `silence` ends a call that has stalled. `refusal` has the proxy's own errors.
//! `reload` changes the share.

mod access;
mod breaker;
mod candidate;
mod forward;
mod headers;
mod health;
mod intake;
mod listen;
mod own;
mod refusal;
mod relay;
pub(crate) mod reload;
mod route;
mod silence;
mod splice;
mod tunnel;
mod upload;
mod upstream;

use std::io;
use std::net::SocketAddr;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Once};
use std::time::{Duration, Instant};

use hyper::Request;
use hyper::body::Incoming;
use reenact_plan::{Error, ErrorKind};
use tokio::task::spawn_blocking;
use tokio::time::{sleep, timeout};

use self::access::Access;
use self::candidate::Candidate;
use self::forward::{Splitting, forward};
use self::headers::Via;
use self::health::Health;
use self::intake::Intake;
use self::listen::Listener;
use self::own::Own;
use self::refusal::Reply;
use self::reload::Reloader;
use self::upstream::Upstream;
use crate::counters::{Counters, Dropped};
use crate::file::error;
use crate::folder::Folder;
use crate::folder::flags::FlagWriter;
use crate::record::Recorder;
use crate::settings::Canary;
use crate::shadow::Shadow;
use crate::watch::Watch;

/// Longer than a load balancer keeps a connection idle, so that the balancer is the one to close it.
const CLIENT_PATIENCE: Duration = Duration::from_secs(75);
const TICK: Duration = Duration::from_secs(1);

/// Takes a line for the operator.
pub type Notice = Arc<dyn Fn(String) + Send + Sync>;

/// A canary that holds its port and its folder, and is ready to serve.
pub struct Server {
    proxy: Arc<Proxy>,
    listener: Listener,
    address: SocketAddr,
    shadow: Option<Arc<Shadow>>,
}

/// What all requests share.
struct Proxy {
    canary: Canary,
    access: Access,
    intake: Intake,
    in_flight: InFlight,
    via: Via,
    upstream: Upstream,
    splitting: Option<Splitting>,
    folder: Folder,
    flags: FlagWriter,
    recorder: Recorder,
    watch: Arc<Watch>,
    counters: Arc<Counters>,
    notice: Notice,
    told_of_lost_flag: Once,
    /// How long a client may take over a request's head, or over its feedback.
    patience: Duration,
    /// Set when the drain runs out, so that the calls which end then are not put down to their clients.
    is_cutting_off: AtomicBool,
}

/// Each request for the upstream holds a clone until it ends.
#[derive(Clone, Default)]
struct InFlight(Arc<()>);

impl InFlight {
    fn count(&self) -> usize {
        Arc::strong_count(&self.0) - 1
    }
}

impl Server {
    /// Checks what serving needs, and takes the port and the folder.
    pub async fn bind(canary: Canary, notice: Notice) -> Result<Self, Error> {
        let (token, counters) = (canary.token()?, Arc::new(Counters::default()));
        let incumbent = &canary.incumbent;
        let upstream = Upstream::new(&canary, incumbent, incumbent.route().await?)?;
        let splitting = match canary.split.zip(canary.candidate.as_ref()) {
            None => None,
            Some((split, target)) => {
                let health = Health::new(counters.clone(), notice.clone());
                Some(Splitting {
                    candidate: Candidate::new(&canary, target, &split, health).await?,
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
        let watch = Arc::new(Watch::open(&canary, &folder)?);
        watch
            .known_harm(&canary, &folder)
            .into_iter()
            .for_each(&*notice);
        let shadow =
            Shadow::start(&canary, folder.clone(), counters.clone(), notice.clone()).await?;
        let recorder = Recorder::start(
            &canary,
            folder.clone(),
            counters.clone(),
            shadow.clone(),
            notice.clone(),
        );
        let patience = CLIENT_PATIENCE.min(incumbent.timeout());
        let proxy = Proxy {
            access: Access { token },
            intake: Intake::new(
                canary.max_body_bytes,
                canary.max_in_flight,
                incumbent.timeout(),
            ),
            in_flight: InFlight::default(),
            via: Via::new(),
            flags: keep_flags(&folder, watch.clone(), counters.clone()).map_err(unexpected)?,
            recorder: recorder.map_err(unexpected)?,
            told_of_lost_flag: Once::new(),
            is_cutting_off: AtomicBool::new(false),
            canary,
            upstream,
            splitting,
            folder,
            watch,
            counters,
            notice,
            patience,
        };
        Ok(Self {
            address: listener.address().map_err(unexpected)?,
            proxy: Arc::new(proxy),
            listener,
            shadow,
        })
    }

    /// Where it listens.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// The scheme, host and port of the provider that it forwards to.
    pub fn upstream(&self) -> String {
        (self.proxy.upstream.root.url().origin()).ascii_serialization()
    }

    /// The way to change its share while it serves.
    pub fn reloader(&self) -> Reloader {
        Reloader(self.proxy.clone())
    }

    /// Serves until `signal` returns, then lets the calls in flight end and saves all that it holds.
    /// A second signal cuts those calls off.
    pub async fn serve(self, mut signal: impl AsyncFnMut()) {
        let proxy = self.proxy;
        let ticking = tokio::spawn(tick_for_ever(proxy.clone()));
        let mut open = self.listener.serve(&proxy, signal()).await;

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
            () = signal() => Duration::ZERO,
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
                () = signal() => {}
            }
        }
        ticking.abort();
        off_thread(&proxy, Proxy::tick).await;
    }
}

impl Proxy {
    /// Saves the counts of what was dropped, and has the watch look at the flags.
    fn tick(&self) {
        let count = |reason: Dropped| (reason.name().to_owned(), self.counters.dropped(reason));
        // The next tick tries again, and `/metrics` has the counts meanwhile.
        let _ = self.folder.save_drops(&Dropped::ALL.map(count).into());
        if let Some(words) = self.watch.tick(&self.folder) {
            (self.notice)(words);
        }
    }
}

async fn handle(proxy: Arc<Proxy>, request: Request<Incoming>) -> Reply {
    let (head, body) = request.into_parts();
    match Own::at(&proxy, &head) {
        None => forward(proxy, head, body.into()).await,
        Some(route) => (route.answer(&proxy, &head, body.into()).await)
            .unwrap_or_else(|refusal| refusal.reply(proxy.canary.incumbent.api())),
    }
}

fn keep_flags(
    folder: &Folder,
    watch: Arc<Watch>,
    counters: Arc<Counters>,
) -> io::Result<FlagWriter> {
    FlagWriter::start(folder, move |flag| {
        watch.saw(flag);
        counters.count_flag(flag.corrected);
    })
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
    error(ErrorKind::Unexpected, cause)
}
