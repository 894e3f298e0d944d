//! The tables, and bringing a database up to date with them.

use tokio_postgres::{Client, Error};

/// Version N of the tables is made by the Nth migration. A released migration never changes.
const MIGRATIONS: [&str; 2] = [
    "
    CREATE TABLE reenact.migrations (
        version integer PRIMARY KEY,
        applied timestamptz NOT NULL DEFAULT now()
    );
    -- A body is bytes, since text refuses NUL and jsonb rewrites what it is given.
    CREATE TABLE reenact.replies (
        key bytea PRIMARY KEY,
        body bytea NOT NULL,
        latency_us bigint,
        received bigint NOT NULL
    );
    -- Unlogged, since no claim outlives its session.
    CREATE UNLOGGED TABLE reenact.claims (
        key bytea PRIMARY KEY,
        holder bigint NOT NULL
    );
",
    "
    -- The calls that a provider is working on, while the run that submitted them may have exited.
    CREATE TABLE reenact.batched (
        key bytea PRIMARY KEY,
        tag text NOT NULL,
        expires timestamptz NOT NULL
    );
    CREATE INDEX ON reenact.batched (tag);
    -- Whoever may claim a call may claim a batch.
    DO $$ DECLARE given record; BEGIN
        FOR given IN SELECT (aclexplode(relacl)).* FROM pg_class WHERE oid = 'reenact.claims'::regclass LOOP
            EXECUTE format('GRANT %s ON reenact.batched TO %s', given.privilege_type,
                CASE given.grantee WHEN 0 THEN 'PUBLIC' ELSE given.grantee::regrole::text END);
        END LOOP;
    END $$;
",
];

pub const LATEST: i32 = MIGRATIONS.len() as i32;

/// "reen" and "act" in ASCII. Locks named by two numbers never clash with the holders' locks.
const MIGRATION_LOCK: &str = "1919247726, 6382452";

/// The version of the tables, or 0 if the database has no cache.
pub async fn version(client: &Client) -> Result<i32, Error> {
    let table = "SELECT FROM pg_tables WHERE schemaname = 'reenact' AND tablename = 'migrations'";
    if client.query_opt(table, &[]).await?.is_none() {
        return Ok(0);
    }
    let latest = "SELECT coalesce(max(version), 0) FROM reenact.migrations";
    client.query_one(latest, &[]).await?.try_get(0)
}

/// Applies what is missing, one process at a time, and gives the version that results.
pub async fn migrate(client: &Client) -> Result<i32, Error> {
    let lock = format!("SELECT pg_advisory_lock({MIGRATION_LOCK})");
    client.batch_execute(&lock).await?;
    let found = version(client).await?;
    // IF NOT EXISTS would need the right to make a schema even when an administrator has made it.
    let schema = "SELECT FROM pg_namespace WHERE nspname = 'reenact'";
    if client.query_opt(schema, &[]).await?.is_none() {
        client.batch_execute("CREATE SCHEMA reenact").await?;
    }
    for (version, change) in (1..)
        .zip(MIGRATIONS)
        .filter(|&(version, _)| version > found)
    {
        // Statements that are sent together are one transaction.
        let step = format!("{change} INSERT INTO reenact.migrations (version) VALUES ({version})");
        client.batch_execute(&step).await?;
    }
    let unlock = format!("SELECT pg_advisory_unlock({MIGRATION_LOCK})");
    client.batch_execute(&unlock).await?;
    Ok(found.max(LATEST))
}
