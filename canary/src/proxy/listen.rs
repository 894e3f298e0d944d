//! Accepts connections, and drains them at the end.

use std::convert::Infallible;
use std::io;
use std::net::SocketAddr;
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use hyper::Request;
use hyper::body::Incoming;
use hyper::header::{CONNECTION, HeaderValue};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use parking_lot::Mutex;
use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio::sync::watch;
use tokio::task::JoinSet;
use tokio::time::sleep;

use super::forward::forward;
use super::headers::MAX_HEADERS;
use super::own_routes::OwnRoute;
use super::relay::Reply;
use super::state::Proxy;
use super::tunnel::Tunnel;

const BACKLOG: u32 = 4096;
/// For unrecorded calls, idle connections and the proxy's own routes, beyond `max_in_flight`.
const SPARE_CONNECTIONS: usize = 16_384;
/// For the folder, the shadow and the runtime.
const SPARE_FILES: usize = 64;
/// The most that a request's head may take, and the size of each read.
const BUFFER_BYTES: usize = 128 << 10;
const AFTER_FAILED_ACCEPT: Duration = Duration::from_millis(20);

pub struct Listener {
    socket: TcpListener,
    most: usize,
}

/// The connections that were open when accepting stopped.
pub struct OpenConnections(JoinSet<()>);

impl Listener {
    pub fn bind(address: SocketAddr, max_in_flight: usize) -> io::Result<Self> {
        // A call takes two file descriptors, and many systems allow a process only 1,024 at first.
        let files = rlimit::increase_nofile_limit(u64::MAX).unwrap_or(u64::MAX);
        let files = usize::try_from(files).unwrap_or(usize::MAX);
        // A connection that waits to be accepted is only served late, but one that has no file
        // descriptor left for its upstream would fail.
        let affordable = (files.saturating_sub(SPARE_FILES) / 2).max(1);
        let socket = match address {
            SocketAddr::V4(_) => TcpSocket::new_v4()?,
            SocketAddr::V6(_) => TcpSocket::new_v6()?,
        };
        socket.set_reuseaddr(cfg!(unix))?;
        socket.bind(address)?;
        Ok(Self {
            socket: socket.listen(BACKLOG)?,
            most: affordable.min(max_in_flight.saturating_add(SPARE_CONNECTIONS)),
        })
    }

    pub fn address(&self) -> io::Result<SocketAddr> {
        self.socket.local_addr()
    }

    /// Serves until `stop`. Then the port is closed, and so is each connection once it is idle.
    pub async fn serve(
        self,
        proxy: &Arc<Proxy>,
        stop: impl Future<Output = ()>,
    ) -> OpenConnections {
        let (_serving, stopped) = watch::channel(());
        let (mut connections, mut stop) = (JoinSet::new(), pin!(stop));
        let is_full = Arc::new(AtomicBool::new(false));
        loop {
            is_full.store(connections.len() >= self.most, Relaxed);
            tokio::select! {
                accepted = self.socket.accept(), if connections.len() < self.most => match accepted {
                    Ok((stream, _)) => {
                        let (is_full, stopped) = (is_full.clone(), stopped.clone());
                        connections.spawn(serve_connection(stream, proxy.clone(), is_full, stopped));
                    }
                    Err(_) => sleep(AFTER_FAILED_ACCEPT).await,
                },
                Some(_) = connections.join_next() => {}
                () = &mut stop => return OpenConnections(connections),
            }
        }
    }
}

impl OpenConnections {
    pub async fn finished(&mut self) {
        while self.0.join_next().await.is_some() {}
    }

    pub async fn cut_off(mut self, proxy: &Proxy) {
        proxy.is_cutting_off.store(true, Relaxed);
        self.0.shutdown().await;
    }
}

async fn serve_connection(
    stream: TcpStream,
    proxy: Arc<Proxy>,
    is_full: Arc<AtomicBool>,
    mut stopped: watch::Receiver<()>,
) {
    // These options are only improvements, so failures are ignored.
    let _ = stream.set_nodelay(true);
    // A client that stops reading would otherwise keep its connection for ever.
    #[cfg(target_os = "linux")]
    let _ = socket2::SockRef::from(&stream)
        .set_tcp_user_timeout(Some(proxy.canary.incumbent.timeout()));

    let tunnel = Mutex::new(None::<Tunnel>);
    let service = service_fn(|request| async {
        let mut reply = handle(proxy.clone(), request).await;
        if let Some(agreed) = reply.extensions_mut().remove() {
            *tunnel.lock() = Some(agreed);
        } else if is_full.load(Relaxed) {
            // If this connection were kept alive, it would block those that wait to be accepted.
            (reply.headers_mut()).insert(CONNECTION, HeaderValue::from_static("close"));
        }
        Ok::<_, Infallible>(reply)
    });
    let connection = http1::Builder::new()
        .timer(TokioTimer::new())
        .header_read_timeout(proxy.client_timeout)
        .max_buf_size(BUFFER_BYTES)
        .max_headers(MAX_HEADERS)
        .serve_connection(TokioIo::new(stream), service)
        .with_upgrades();
    let mut connection = pin!(connection);
    // A connection's errors are its client's, or were counted where they arose.
    let ended = tokio::select! {
        ended = &mut connection => ended,
        _ = stopped.changed() => {
            connection.as_mut().graceful_shutdown();
            connection.await
        }
    };
    let tunnel = tunnel.lock().take();
    if let (Ok(()), Some(tunnel)) = (ended, tunnel) {
        tunnel.carry().await;
    }
}

async fn handle(proxy: Arc<Proxy>, request: Request<Incoming>) -> Reply {
    let (head, body) = request.into_parts();
    match OwnRoute::at(&proxy, &head) {
        None => forward(proxy, head, body.into()).await,
        Some(route) => (route.answer(&proxy, &head, body.into()).await)
            .unwrap_or_else(|refusal| refusal.reply(proxy.canary.incumbent.api())),
    }
}
