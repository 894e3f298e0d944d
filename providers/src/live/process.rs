//! An MCP server that runs as a child process.

use std::{
    path::Path,
    process::Stdio,
    sync::{Mutex, PoisonError},
    time::Duration,
};

use tokio::{
    io::AsyncReadExt,
    process::{Child, ChildStderr, ChildStdin, ChildStdout, Command},
    sync::watch,
};

use super::{LiveCause, LiveFailure, Program};

/// How long a program has to exit by itself once its input is closed.
const GRACE: Duration = Duration::from_secs(2);
const KEPT_BYTES: usize = 300;

/// A running program. Dropping this kills it.
pub(super) struct Process {
    child: Mutex<Option<Child>>,
    /// The end of its standard error, which may hold keys and so is not passed through.
    stderr_tail: watch::Receiver<Vec<u8>>,
}

impl Process {
    pub(super) fn start(program: &Program) -> Result<(Self, ChildStdout, ChildStdin), LiveFailure> {
        let cannot_start = |why: &dyn std::fmt::Display| {
            let (name, fix) = (
                &program.name,
                "give the program and each argument as its own string",
            );
            LiveFailure::new(
                LiveCause::Misconfigured,
                format!("cannot start `{name}`: {why}; {fix}"),
            )
        };
        let mut child = program
            .command()
            .spawn()
            .map_err(|error| cannot_start(&error))?;
        let pipes = (child.stdout.take(), child.stdin.take(), child.stderr.take());
        let (Some(stdout), Some(stdin), Some(stderr)) = pipes else {
            return Err(cannot_start(&"it has no pipes"));
        };
        let (sender, stderr_tail) = watch::channel(Vec::new());
        tokio::spawn(keep_tail(stderr, sender));
        let child = Mutex::new(Some(child));
        Ok((Self { child, stderr_tail }, stdout, stdin))
    }

    /// Adds the last line of the program's standard error to the failure.
    pub(super) async fn explain(&self, mut failure: LiveFailure) -> LiveFailure {
        let mut stderr = self.stderr_tail.clone();
        // The channel closes when standard error does, so this waits for all of the output.
        let _ = tokio::time::timeout(GRACE, stderr.wait_for(|_| false)).await;
        let words = String::from_utf8_lossy(&stderr.borrow()).into_owned();
        if let Some(line) = words.lines().rfind(|line| !line.trim().is_empty()) {
            failure.detail.words = format!("its last words: {line}");
        }
        failure
    }

    /// Waits a little for it to exit, and then kills it.
    pub(super) async fn end(&self) {
        let child = (self.child.lock().unwrap_or_else(PoisonError::into_inner)).take();
        if let Some(mut child) = child {
            let _ = tokio::time::timeout(GRACE, child.wait()).await;
        }
    }
}

impl Program {
    /// How to start it: with three pipes, without its withheld variables, and killed when dropped.
    pub fn command(&self) -> Command {
        // Systems differ on which folder a relative path starts from. A bare name is looked up.
        let name = Path::new(&self.name);
        let mut command = match name.components().count() {
            0 | 1 => Command::new(name),
            _ => Command::new(self.folder.join(name)),
        };
        for variable in &self.withheld {
            command.env_remove(variable);
        }
        command
            .args(&self.arguments)
            .current_dir(&self.folder)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .kill_on_drop(true);
        command
    }
}

async fn keep_tail(mut stderr: ChildStderr, tail: watch::Sender<Vec<u8>>) {
    let mut chunk = [0; 4096];
    while let Ok(length @ 1..) = stderr.read(&mut chunk).await {
        tail.send_modify(|tail| {
            tail.extend_from_slice(&chunk[..length]);
            tail.drain(..tail.len().saturating_sub(KEPT_BYTES));
        });
    }
}
