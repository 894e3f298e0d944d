//! The signals that ask a command to stop, or a server to read its file again.

use std::io;

/// Ctrl-C, a closed terminal, and the signal by which a job scheduler ends a process.
#[cfg(unix)]
pub struct Signals {
    stopping: Vec<tokio::signal::unix::Signal>,
    _file_too_large: tokio::signal::unix::Signal,
}

#[cfg(unix)]
impl Signals {
    pub fn listen() -> io::Result<Self> {
        // With no terminal the command may be running under nohup, which a SIGHUP handler would
        // undo.
        Self::stopping(io::IsTerminal::is_terminal(&io::stderr()))
    }

    /// Listens as a server does: SIGHUP calls `on_hangup`, which may block, and does not stop it.
    pub fn listen_as_server(on_hangup: impl Fn() + Send + 'static) -> io::Result<Self> {
        use tokio::signal::unix::{SignalKind, signal};
        let mut hangups = signal(SignalKind::hangup())?;
        tokio::spawn(async move {
            while hangups.recv().await.is_some() {
                tokio::task::block_in_place(&on_hangup);
            }
        });
        Self::stopping(false)
    }

    fn stopping(at_hangup: bool) -> io::Result<Self> {
        use tokio::signal::unix::{SignalKind, signal};
        // With a handler, passing the file size limit gives an error and does not kill the process.
        const FILE_TOO_LARGE: SignalKind = SignalKind::from_raw(25);
        let hangup = at_hangup.then(SignalKind::hangup);
        let stopping = [SignalKind::interrupt(), SignalKind::terminate()]
            .into_iter()
            .chain(hangup);
        Ok(Self {
            stopping: stopping.map(signal).collect::<io::Result<_>>()?,
            _file_too_large: signal(FILE_TOO_LARGE)?,
        })
    }

    pub async fn next(&mut self) {
        std::future::poll_fn(|context| {
            let mut signals = self.stopping.iter_mut();
            match signals.any(|signal| signal.poll_recv(context).is_ready()) {
                true => std::task::Poll::Ready(()),
                false => std::task::Poll::Pending,
            }
        })
        .await;
    }
}

#[cfg(windows)]
pub struct Signals(tokio::signal::windows::CtrlC);

#[cfg(windows)]
impl Signals {
    pub fn listen() -> io::Result<Self> {
        tokio::signal::windows::ctrl_c().map(Self)
    }

    /// Windows has no SIGHUP.
    pub fn listen_as_server(_on_hangup: impl Fn()) -> io::Result<Self> {
        Self::listen()
    }

    pub async fn next(&mut self) {
        self.0.recv().await;
    }
}
