//! `--cache postgres://…`, and the suite that both stores pass.
#![cfg(unix)]

pub mod cluster;
mod connecting_on_postgres;
mod sharing_on_postgres;
mod stores;

use std::net::TcpListener;

use crate::harness::{Mock, Project, faithful, sales};

/// The calls in a run of [`small_study`].
const CALLS: usize = 20;

fn small_study() -> (Mock, Project) {
    let mock = Mock::new(faithful);
    let project = Project::new(&mock, &sales(5), "variants = [{ name = 'again' }]");
    (mock, project)
}

#[test]
fn a_mistyped_url_makes_no_folder_and_shows_no_password() {
    let (mock, project) = small_study();
    for command in [
        "run test.toml",
        "cache stats",
        "cache prune --older-than-days 1",
    ] {
        for url in [
            "postgres:/ann:hunter2@127.0.0.1/c",
            "postgres://ann:hunter2/c",
        ] {
            let refused = project.reenact(&format!("{command} --cache {url}"));
            let refused = refused.exits(2).says("postgres://USER@HOST:PORT/DATABASE");
            assert!(!refused.stderr.contains("hunter2"));
        }
    }
    assert_eq!(project.list("."), ["events.jsonl", "test.toml"]);
    assert_eq!(mock.count(), 0);
}

#[test]
fn a_url_without_its_flag_is_refused_unseen() {
    let (mock, project) = small_study();
    for start in [
        "",
        "cache stats ",
        "run test.toml ",
        "run test.toml --out=",
        "report ",
    ] {
        let refused = project.reenact(&format!("{start}postgres://ann:hunter2@127.0.0.1/c"));
        let refused = refused.exits(2).says("goes after --cache");
        assert!(!refused.stderr.contains("hunter2"));
    }
    assert_eq!(project.list("."), ["events.jsonl", "test.toml"]);
    assert_eq!(mock.count(), 0);
}

#[test]
fn a_server_that_never_answers_is_an_error_before_any_call() {
    let (mock, project) = small_study();
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let place = silent.local_addr().unwrap();
    project
        .reenact(&format!(
            "run test.toml --cache postgresql://ann@{place}/c?connect_timeout=1"
        ))
        .exits(2)
        .says(&format!(
            "PostgreSQL cache {place}/c: the server did not answer in 1 s"
        ));
    assert_eq!(mock.count(), 0);
}
