//! Getting in: passwords, TLS, migrations and rights.

use std::fs;

use super::{
    CALLS,
    cluster::{Cluster, PASSWORD},
    small_study,
};

#[test]
#[ignore = "needs REENACT_TEST_POSTGRES_BIN"]
fn the_password_opens_the_database_and_goes_nowhere_else() {
    let (cluster, (mock, project)) = (Cluster::new(), small_study());
    let run = format!("run test.toml --cache {}", cluster.url());
    let bare = run.replace(&format!(":{PASSWORD}"), "");
    project.reenact(&bare).exits(2).says("set PGPASSWORD");
    let wrong = project.reenact(&run.replace(PASSWORD, &format!("{PASSWORD}x")));
    let wrong = wrong.exits(2).says("password authentication failed");
    assert_eq!(mock.count(), 0);
    let right = project.reenact(&run).exits(0);
    let project = project.with_variable("PGPASSWORD", PASSWORD);
    project.reenact(&bare).exits(0);

    cluster.stop();
    let down = project.reenact(&format!("{run} --fresh")).exits(2);
    let down = down.says(&format!(
        "cannot use the PostgreSQL cache 127.0.0.1:{}/cache",
        cluster.port
    ));
    assert_eq!(mock.count(), CALLS);
    for output in [wrong, right, down] {
        assert!(!(output.stdout + &output.stderr).contains(PASSWORD));
    }
    assert_eq!(project.files_with(PASSWORD).first(), None);
}

#[test]
#[ignore = "needs REENACT_TEST_POSTGRES_BIN"]
fn each_sslmode_means_what_it_does_in_libpq() {
    let (cluster, (_mock, project)) = (Cluster::new(), small_study());
    let stats = |host: &str, query: &str| {
        let url = format!("postgres://ann:{PASSWORD}@{host}:{}/cache", cluster.port);
        project.reenact(&format!(
            "cache stats --cache {url}?hostaddr=127.0.0.1&{query}"
        ))
    };
    project
        .reenact(&format!("run test.toml --cache {}", cluster.url()))
        .exits(0);
    stats("127.0.0.1", "sslmode=require")
        .exits(2)
        .says("server does not support TLS");

    cluster.switch_on_tls();
    cluster.admit_only("hostssl");
    for name in ["ca.crt", "other.crt"] {
        project.write(name, fs::read(cluster.path(name)).unwrap());
    }
    for (host, query, refusal) in [
        ("127.0.0.1", "sslmode=disable", Some("no encryption")),
        ("127.0.0.1", "", None),
        ("localhost", "sslmode=require", None),
        (
            "127.0.0.1",
            "sslmode=require&sslrootcert=other.crt",
            Some("UnknownIssuer"),
        ),
        ("localhost", "sslmode=verify-ca&sslrootcert=ca.crt", None),
        (
            "127.0.0.1",
            "sslmode=verify-ca&sslrootcert=other.crt",
            Some("UnknownIssuer"),
        ),
        ("127.0.0.1", "sslmode=verify-full&sslrootcert=ca.crt", None),
        (
            "localhost",
            "sslmode=verify-full&sslrootcert=ca.crt",
            Some("not valid for name"),
        ),
        (
            "127.0.0.1",
            "sslmode=verify-full&sslrootcert=absent.crt",
            Some("cannot read sslrootcert"),
        ),
        (
            "127.0.0.1",
            "sslmode=verify-full&sslrootcert=test.toml",
            Some("no PEM certificate"),
        ),
    ] {
        match refusal {
            Some(words) => stats(host, query).exits(2).says(words),
            None => stats(host, query).exits(0).prints("holds 20 replies"),
        };
    }

    cluster.admit_only("hostnossl");
    stats("127.0.0.1", "sslmode=prefer").exits(0);
    stats("127.0.0.1", "sslmode=require").exits(2);
}

#[test]
#[ignore = "needs REENACT_TEST_POSTGRES_BIN"]
fn a_role_without_create_uses_a_migrated_database_and_a_newer_one_is_refused() {
    let (cluster, (mock, project)) = (Cluster::new(), small_study());
    cluster.sql(&format!("CREATE ROLE bob LOGIN PASSWORD '{PASSWORD}'"));
    let as_bob = format!(
        "run test.toml --fresh --cache {}",
        cluster.url().replace("//ann", "//bob")
    );
    project.reenact(&as_bob).exits(2).says("permission denied");
    let stats = format!("cache stats --cache {}", cluster.url());
    project.reenact(&stats).exits(2).says("has no cache yet");
    project
        .reenact(&format!("run test.toml --cache {}", cluster.url()))
        .exits(0);

    cluster.sql(
        "GRANT USAGE ON SCHEMA reenact TO bob;
         GRANT SELECT ON ALL TABLES IN SCHEMA reenact TO bob;
         GRANT INSERT, UPDATE, DELETE ON reenact.claims TO bob",
    );
    project
        .reenact(&as_bob)
        .exits(2)
        .says("permission denied for table replies");
    assert_eq!(mock.count(), CALLS);
    cluster.sql("GRANT INSERT ON reenact.replies TO bob");
    // The first release's tables, whose grants a migration carries over.
    cluster.sql("DROP TABLE reenact.batched; DELETE FROM reenact.migrations WHERE version = 2");
    project
        .reenact(&format!("cache stats --cache {}", cluster.url()))
        .exits(0);
    project.reenact(&as_bob).exits(0);
    assert_eq!(mock.count(), 2 * CALLS);

    cluster.sql("INSERT INTO reenact.migrations VALUES (99)");
    project
        .reenact(&as_bob)
        .exits(2)
        .says("has format 99, which is newer");
    assert_eq!(mock.count(), 2 * CALLS);
}
