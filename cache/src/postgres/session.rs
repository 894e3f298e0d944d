//! One connection to PostgreSQL, and its SQL statements.
//!
//! A claim is a row that names its holder, which is an advisory lock that lasts as long as the
//! session. Claims therefore end with their process, and together take one entry in the lock table.

use std::collections::HashSet;
use std::error::Error as _;

use tokio_postgres::config::SslMode;
use tokio_postgres::error::SqlState;
use tokio_postgres::{Client, Error, Statement};

use super::address::Address;
use super::schema;
use super::tls::Mode;
use crate::{CacheError, Entry, Key, Stats};

/// The keepalives free the claims of a machine that vanishes, in about a minute.
const SETTINGS: &str = "
    SET default_transaction_isolation = 'read committed';
    SET tcp_keepalives_idle = 30;
    SET tcp_keepalives_interval = 10;
    SET tcp_keepalives_count = 3";
const BECOME_HOLDER: &str = "
    SELECT holder, pg_advisory_lock(holder)
    FROM (SELECT (random() * 9e18)::bigint AS holder OFFSET 0) AS drawn";
const DROP_DEAD_CLAIMS: &str = "
    DELETE FROM reenact.claims WHERE key IN (
        SELECT key FROM reenact.claims WHERE pg_try_advisory_xact_lock_shared(holder)
        FOR UPDATE SKIP LOCKED)";
const CLAIM: &str = "
    INSERT INTO reenact.claims AS claim VALUES ($1, $2)
    ON CONFLICT (key) DO UPDATE SET holder = excluded.holder
    WHERE pg_try_advisory_xact_lock_shared(claim.holder)";
const RELEASE: &str = "DELETE FROM reenact.claims WHERE key = $1 AND holder = $2";
/// In the order of the keys, so that two batches cannot deadlock.
const CLAIM_BATCH: &str = "
    INSERT INTO reenact.batched AS held
    SELECT key, $1, now() + interval '2 days' FROM unnest($2::bytea[]) AS key ORDER BY 1
    ON CONFLICT (key) DO UPDATE SET tag = excluded.tag, expires = excluded.expires
    WHERE held.expires < now()";
const TAKEN: &str = "
    SELECT FROM reenact.replies WHERE key = ANY($1)
    UNION ALL
    SELECT FROM reenact.claims WHERE key = ANY($1) AND NOT pg_try_advisory_xact_lock_shared(holder)
    LIMIT 1";
const RELEASE_BATCH: &str = "DELETE FROM reenact.batched WHERE tag = $1 OR expires < now()";
const IN_BATCH: &str = "SELECT FROM reenact.batched WHERE key = $1 AND expires >= now()";
const GET: &str = "SELECT body, latency_us, received FROM reenact.replies WHERE key = $1";
const PRESENT: &str = "SELECT key FROM reenact.replies WHERE key = ANY($1)";
/// In the order of the keys, so that two loads cannot deadlock.
const ADD: &str = "
    INSERT INTO reenact.replies
    SELECT * FROM unnest($1::bytea[], $2::bytea[], $3::bigint[], $4::bigint[]) ORDER BY 1
    ON CONFLICT (key) DO NOTHING";
const STATS: &str = "
    SELECT count(*), coalesce(sum(octet_length(body)), 0),
        pg_total_relation_size('reenact.replies'), min(received), max(received)
    FROM reenact.replies";
const PRUNE: &str = "DELETE FROM reenact.replies WHERE received < $1";

/// What to do with a database that has no cache.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IfMissing {
    Create,
    /// Leave it as it is, and fail.
    Refuse,
}

/// What went wrong, in words that hold no password.
pub struct ServerError(pub String);

impl From<Error> for ServerError {
    fn from(error: Error) -> Self {
        let fix = match error.code() {
            Some(&SqlState::INSUFFICIENT_PRIVILEGE) => " (docs/clusters.md lists the grants)",
            Some(&SqlState::INVALID_PASSWORD) => " (check PGPASSWORD, or the password in the URL)",
            _ => "",
        };
        Self(match (error.as_db_error(), error.source()) {
            (Some(refusal), _) => format!("{}{fix}", refusal.message()),
            (None, Some(cause)) if cause.to_string() == "password missing" => {
                "the server asks for a password (set PGPASSWORD)".to_owned()
            }
            (None, Some(cause)) => format!("{error}: {cause}"),
            (None, None) => error.to_string(),
        })
    }
}

pub struct Session {
    client: Client,
    holder: i64,
    get: Statement,
    add: Statement,
    claim: Statement,
    release: Statement,
    in_batch: Statement,
}

impl Session {
    pub async fn open(address: &Address, if_missing: IfMissing) -> Result<Self, CacheError> {
        let unusable = |ServerError(why)| CacheError::Unusable(address.name.clone(), why);
        let refused = |error: Error| unusable(error.into());
        let client = connect(address).await.map_err(unusable)?;
        client.batch_execute(SETTINGS).await.map_err(refused)?;
        let mut version = schema::version(&client).await.map_err(refused)?;
        if version == 0 && if_missing == IfMissing::Refuse {
            return Err(unusable(ServerError(
                "that database has no cache yet".to_owned(),
            )));
        }
        if version < schema::LATEST {
            version = schema::migrate(&client).await.map_err(refused)?;
        }
        if version > schema::LATEST {
            let name = address.name.clone().into();
            return Err(CacheError::Newer(name, version.unsigned_abs()));
        }
        Self::prepare(client).await.map_err(refused)
    }

    async fn prepare(client: Client) -> Result<Self, Error> {
        client.batch_execute(DROP_DEAD_CLAIMS).await?;
        let session = Self {
            holder: client.query_one(BECOME_HOLDER, &[]).await?.try_get(0)?,
            get: client.prepare(GET).await?,
            add: client.prepare(ADD).await?,
            claim: client.prepare(CLAIM).await?,
            release: client.prepare(RELEASE).await?,
            in_batch: client.prepare(IN_BATCH).await?,
            client,
        };
        // This fails for a role that may not store replies, before any is paid for.
        session.add(&[]).await?;
        Ok(session)
    }

    pub async fn get(&self, key: Key) -> Result<Option<Entry>, ServerError> {
        let Some(row) = self.client.query_opt(&self.get, &[&key.as_bytes()]).await? else {
            return Ok(None);
        };
        let body = String::from_utf8(row.try_get(0)?)
            .map_err(|_| ServerError(format!("the reply with key {key} is not UTF-8")))?;
        Ok(Some(Entry {
            body,
            latency_us: row.try_get::<_, Option<i64>>(1)?.map(i64::cast_unsigned),
            time: row.try_get(2)?,
        }))
    }

    /// Adds replies, and counts those that were new.
    pub async fn add(&self, replies: &[(Key, Entry)]) -> Result<u64, Error> {
        let (keys, bodies, latencies, times): (Vec<_>, Vec<_>, Vec<_>, Vec<_>) = (replies.iter())
            .map(|(key, entry)| {
                let latency = entry.latency_us.map(u64::cast_signed);
                (key.as_bytes(), entry.body.as_bytes(), latency, entry.time)
            })
            .collect();
        (self
            .client
            .execute(&self.add, &[&keys, &bodies, &latencies, &times]))
        .await
    }

    /// Like `add`, but sends only the bodies that the server lacks, which are usually none.
    pub async fn restore(&self, mut replies: Vec<(Key, Entry)>) -> Result<u64, ServerError> {
        let keys: Vec<_> = replies.iter().map(|(key, _)| key.as_bytes()).collect();
        let rows = self.client.query(PRESENT, &[&keys]).await?;
        let present = rows.iter().map(|row| row.try_get::<_, Vec<u8>>(0));
        let mut seen = present.collect::<Result<HashSet<_>, _>>()?;
        replies.retain(|(key, _)| seen.insert(key.as_bytes().to_vec()));
        Ok(self.add(&replies).await?)
    }

    /// Whether this session now holds the key.
    pub async fn claim(&self, key: Key) -> Result<bool, Error> {
        let rows = (self
            .client
            .execute(&self.claim, &[&key.as_bytes(), &self.holder]))
        .await?;
        Ok(rows == 1)
    }

    pub async fn release(&self, key: Key) -> Result<(), ServerError> {
        (self
            .client
            .execute(&self.release, &[&key.as_bytes(), &self.holder]))
        .await?;
        Ok(())
    }

    /// Every process records its claim before it looks for others, so two can never both succeed.
    pub async fn claim_batch(&self, tag: &str, keys: &[Key]) -> Result<bool, ServerError> {
        let keys: Vec<_> = keys.iter().map(Key::as_bytes).collect();
        let claimed = self.client.execute(CLAIM_BATCH, &[&tag, &keys]).await?;
        Ok(claimed == keys.len() as u64 && self.client.query(TAKEN, &[&keys]).await?.is_empty())
    }

    pub async fn release_batch(&self, tag: &str) -> Result<(), ServerError> {
        self.client.execute(RELEASE_BATCH, &[&tag]).await?;
        Ok(())
    }

    pub async fn is_in_batch(&self, key: Key) -> Result<bool, Error> {
        let row = self
            .client
            .query_opt(&self.in_batch, &[&key.as_bytes()])
            .await?;
        Ok(row.is_some())
    }

    pub async fn stats(&self) -> Result<Stats, Error> {
        let row = self.client.query_one(STATS, &[]).await?;
        let count = |column: usize| row.try_get(column).map(i64::unsigned_abs);
        Ok(Stats {
            replies: count(0)?,
            reply_bytes: count(1)?,
            disk_bytes: count(2)?,
            oldest: row.try_get(3)?,
            newest: row.try_get(4)?,
        })
    }

    pub async fn prune(&self, time: i64) -> Result<u64, Error> {
        self.client.execute(PRUNE, &[&time]).await
    }
}

async fn connect(address: &Address) -> Result<Client, ServerError> {
    let connector = address.tls.connector().map_err(ServerError)?;
    let mut config = address.config.clone();
    config.ssl_mode(address.tls.ssl_mode());
    let (client, connection) = match config.connect(connector.clone()).await {
        // As in libpq, `prefer` goes without TLS when it cannot get in with it.
        Err(error)
            if address.tls.mode == Mode::Prefer
                && error.code() != Some(&SqlState::INVALID_PASSWORD) =>
        {
            config.ssl_mode(SslMode::Disable);
            config.connect(connector).await.map_err(|_| error)?
        }
        connected => connected?,
    };
    tokio::spawn(connection);
    Ok(client)
}
