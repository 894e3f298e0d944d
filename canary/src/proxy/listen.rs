//! Accepts connections, and drains them at the end.

use std::convert::Infallible;
use std::io;
use std::net::SocketAddr;
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use futures_util::FutureExt;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio::sync::watch;
use tokio::task::JoinSet;
use tokio::time::sleep;

use super::{Proxy, handle};

const BACKLOG: u32 = 4096;
/// For idle connections and the proxy's own routes, beyond one for each request in flight.
const SPARE_CONNECTIONS: usize = 4096;
/// The most that a request's head may take, and the size of each read.
const BUFFER_BYTES: usize = 128 << 10;
const AFTER_FAILED_ACCEPT: Duration = Duration::from_millis(20);

pub(super) struct Listener {
    socket: TcpListener,
    most: usize,
}

/// The connections that were open when accepting stopped.
pub(super) struct Open(JoinSet<()>);

impl Listener {
    pub(super) fn bind(address: SocketAddr, max_in_flight: usize) -> io::Result<Self> {
        // A call takes two files, and many systems start a process with room for 1,024.
        let _ = rlimit::increase_nofile_limit(u64::MAX);
        let socket = match address {
            SocketAddr::V4(_) => TcpSocket::new_v4()?,
            SocketAddr::V6(_) => TcpSocket::new_v6()?,
        };
        socket.set_reuseaddr(cfg!(unix))?;
        socket.bind(address)?;
        Ok(Self {
            socket: socket.listen(BACKLOG)?,
            most: max_in_flight.saturating_add(SPARE_CONNECTIONS),
        })
    }

    pub(super) fn address(&self) -> io::Result<SocketAddr> {
        self.socket.local_addr()
    }

    /// Serves until `stop`. Then the port is closed, and so is each connection once it is idle.
    pub(super) async fn serve(self, proxy: &Arc<Proxy>, stop: impl Future<Output = ()>) -> Open {
        let (_serving, stopped) = watch::channel(());
        let (mut connections, mut stop) = (JoinSet::new(), pin!(stop));
        loop {
            tokio::select! {
                accepted = self.socket.accept(), if connections.len() < self.most => match accepted {
                    Ok((stream, _)) => {
                        connections.spawn(converse(stream, proxy.clone(), stopped.clone()));
                    }
                    Err(_) => sleep(AFTER_FAILED_ACCEPT).await,
                },
                Some(_) = connections.join_next() => {}
                () = &mut stop => return Open(connections),
            }
        }
    }
}

impl Open {
    pub(super) async fn finished(&mut self) {
        while self.0.join_next().await.is_some() {}
    }

    pub(super) async fn cut_off(mut self, proxy: &Proxy) {
        proxy.is_cutting_off.store(true, Relaxed);
        self.0.shutdown().await;
    }
}

async fn converse(stream: TcpStream, proxy: Arc<Proxy>, mut stopped: watch::Receiver<()>) {
    // Without these it still works.
    let _ = stream.set_nodelay(true);
    // A client that stops reading would otherwise hold its place for ever.
    #[cfg(target_os = "linux")]
    let _ = socket2::SockRef::from(&stream).set_tcp_user_timeout(Some(proxy.patience));

    let service = service_fn(|request| handle(proxy.clone(), request).map(Ok::<_, Infallible>));
    let connection = http1::Builder::new()
        .timer(TokioTimer::new())
        .header_read_timeout(proxy.patience)
        .max_buf_size(BUFFER_BYTES)
        .serve_connection(TokioIo::new(stream), service);
    let mut connection = pin!(connection);
    // A connection's errors are its client's, or were counted where they arose.
    tokio::select! {
        _ = &mut connection => return,
        _ = stopped.changed() => connection.as_mut().graceful_shutdown(),
    }
    let _ = connection.await;
}
