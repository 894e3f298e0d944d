//! The signals that ask a command to stop.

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
        use tokio::signal::unix::{SignalKind, signal};
        // With a handler, a file size limit is an error to report instead of the end of the process.
        const FILE_TOO_LARGE: SignalKind = SignalKind::from_raw(25);
        // Without a terminal this may be under nohup, and a handler would undo that.
        let hangup = io::IsTerminal::is_terminal(&io::stderr()).then(SignalKind::hangup);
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
            let has_come = self
                .stopping
                .iter_mut()
                .any(|signal| signal.poll_recv(context).is_ready());
            if has_come {
                std::task::Poll::Ready(())
            } else {
                std::task::Poll::Pending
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

    pub async fn next(&mut self) {
        self.0.recv().await;
    }
}
