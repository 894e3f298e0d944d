//! A command that prints a key, and is run again as the key expires.

use std::pin::pin;
use std::process::Stdio;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use tokio::io::{AsyncRead, AsyncReadExt};
use tokio::sync::Mutex;

use super::credential::Auth;
use super::key::Key;
use super::printed;
use crate::Detail;
use crate::live::Program;
use crate::scrub::Scrubber;

const TIMEOUT: Duration = Duration::from_secs(60);
const MOST_OUTPUT_BYTES: u64 = 64 << 10;
/// A key is replaced this long before it expires, or halfway there if that is later.
const MARGIN: Duration = Duration::from_secs(225);
/// How long a key is kept if its expiry is not told. A tool may print one that is nearly spent.
const UNTOLD_LIFE: Duration = Duration::from_secs(180);
/// How long a key is kept if it is past its expiry when printed, as it is when a clock is wrong.
const LEAST_LIFE: Duration = Duration::from_secs(30);
/// How long the pipes are read after the command exits, since a process that it left may hold them.
const LAST_OUTPUT: Duration = Duration::from_millis(250);
/// After a failure the command is left alone for this long, so that waiting calls do not each run it.
const REST: Duration = Duration::from_secs(10);

/// Providers may share a tool and its files, so no two key commands ever run at once.
static ONE_AT_A_TIME: Mutex<()> = Mutex::const_new(());

#[derive(Debug)]
pub struct KeyCommand {
    program: Program,
    auth: Auth,
    aws_region: Option<String>,
    state: Mutex<State>,
}

#[derive(Debug, Default)]
struct State {
    held: Option<Held>,
    /// The last run's failure, and when the command may be run again.
    failure: Option<(Detail, SystemTime)>,
}

/// Its times are the wall clock's, which goes on while a laptop sleeps.
#[derive(Debug)]
struct Held {
    key: Arc<Key>,
    renew_at: SystemTime,
    expires: Option<SystemTime>,
}

impl KeyCommand {
    /// A token is sent as `auth` says, and an AWS access key signs for `aws_region`. Nothing is run yet.
    pub fn new(program: Program, auth: Auth, aws_region: Option<String>) -> Self {
        Self {
            program,
            auth,
            aws_region,
            state: Mutex::default(),
        }
    }

    /// The key to send. All the calls that had the same key `rejected` share one new run.
    pub(super) async fn key(&self, rejected: Option<&Arc<Key>>) -> Result<Arc<Key>, Detail> {
        let state = &mut *self.state.lock().await;
        let now = SystemTime::now();
        let usable = (state.held.as_ref())
            .filter(|held| !rejected.is_some_and(|key| Arc::ptr_eq(key, &held.key)));
        if let Some(held) = usable.filter(|held| now < held.renew_at) {
            return Ok(held.key.clone());
        }
        let failure = match &state.failure {
            Some((failure, rest_until)) if now < *rest_until => failure.clone(),
            _ => match self.renew(state.held.as_ref()).await {
                Ok(held) => {
                    state.failure = None;
                    return Ok(state.held.insert(held).key.clone());
                }
                Err(failure) => state
                    .failure
                    .insert((failure, SystemTime::now() + REST))
                    .0
                    .clone(),
            },
        };
        // The last key serves for as long as it may still be good.
        let unexpired =
            usable.filter(|held| held.expires.is_none_or(|end| SystemTime::now() < end));
        unexpired.map(|held| held.key.clone()).ok_or(failure)
    }

    async fn renew(&self, last: Option<&Held>) -> Result<Held, Detail> {
        let _turn = ONE_AT_A_TIME.lock().await;
        let explain = |why: String| Detail::from(format!("`{}`: {why}", self.program.name));
        let ran = tokio::time::timeout(TIMEOUT, self.run()).await;
        let (status, stdout, stderr) = ran
            .map_err(|_| explain(format!("it did not end in {} s", TIMEOUT.as_secs())))?
            .map_err(|error| explain(format!("it cannot be run: {error}")))?;
        if !status.success() {
            let known = last.into_iter().flat_map(|held| held.key.secrets());
            return Err(Detail {
                words: without_tokens(&stderr, known),
                ..explain(format!("it failed ({status})"))
            });
        }
        let now = SystemTime::now();
        let (key, expires) =
            printed::read(&stdout, &self.auth, self.aws_region.as_deref(), now).map_err(explain)?;
        let life = expires.map_or(UNTOLD_LIFE, |end| match end.duration_since(now) {
            Ok(left) if !left.is_zero() => left - MARGIN.min(left / 2),
            _ => LEAST_LIFE,
        });
        Ok(Held {
            key: Arc::new(key),
            renew_at: now + life,
            expires,
        })
    }

    async fn run(&self) -> std::io::Result<(std::process::ExitStatus, String, String)> {
        let mut child = self.program.command().stdin(Stdio::null()).spawn()?;
        let pipes = (child.stdout.take(), child.stderr.take());
        let (mut stdout, mut stderr) = (Vec::new(), Vec::new());
        let status = {
            let mut reading = pin!(async {
                tokio::join!(read(pipes.0, &mut stdout), read(pipes.1, &mut stderr))
            });
            tokio::select! {
                _ = &mut reading => child.wait().await?,
                status = child.wait() => {
                    let _ = tokio::time::timeout(LAST_OUTPUT, reading).await;
                    status?
                }
            }
        };
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Ok((status, text(&stdout), text(&stderr)))
    }
}

/// Keeps the start of what a pipe gives. Closing it ends a program that has more to write.
async fn read(pipe: Option<impl AsyncRead + Unpin>, bytes: &mut Vec<u8>) {
    if let Some(pipe) = pipe {
        let mut pipe = pipe.take(MOST_OUTPUT_BYTES);
        // What came before an error is still worth showing.
        while let Ok(1..) = pipe.read_buf(bytes).await {}
    }
}

/// A complaint without the known secrets, or any long word with a digit, which may be a new one.
fn without_tokens<'a>(complaint: &'a str, known: impl Iterator<Item = &'a str>) -> String {
    let words = complaint.split(|letter: char| letter.is_whitespace() || "\"':,".contains(letter));
    let suspects =
        words.filter(|word| word.len() >= 16 && word.contains(|c: char| c.is_ascii_digit()));
    Scrubber::new(known.chain(suspects)).detail(complaint)
}
