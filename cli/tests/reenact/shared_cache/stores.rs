//! One suite for both stores. Each case is given what `--cache` takes, for an empty cache.

use std::path::Path;

use reenact_cache::{
    Address, CacheLock, DiskStore, Entry, IfMissing, Key, PostgresStore, Refill, Store,
};
use serde_json::Value;

use super::{CALLS, cluster::Cluster, small_study};
use crate::harness::Project;

macro_rules! on_both_stores {
    ($($case:ident),*) => {
        mod on_disk {
            $(#[test]
            fn $case() {
                let folder = tempfile::tempdir().unwrap();
                super::$case(folder.path().to_str().unwrap());
            })*
        }
        mod on_postgres {
            $(#[test]
            #[ignore = "needs REENACT_TEST_POSTGRES_BIN"]
            fn $case() {
                let cluster = super::Cluster::new();
                super::$case(&cluster.url());
            })*
        }
    };
}

on_both_stores!(
    the_first_reply_comes_back_byte_for_byte,
    a_refill_adds_only_what_is_missing,
    a_second_run_buys_nothing,
    the_cache_commands_count_prune_and_rebuild
);

fn with_store(cache: &str, work: impl AsyncFnOnce(&dyn Store)) {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .build()
        .unwrap();
    runtime.block_on(async {
        let store: Box<dyn Store> = if Address::looks_like_one(cache) {
            let address = Address::parse(cache, |_| None).unwrap();
            Box::new(
                PostgresStore::connect(address, IfMissing::Create)
                    .await
                    .unwrap(),
            )
        } else {
            let lock = CacheLock::try_take(Path::new(cache)).unwrap().unwrap();
            Box::new(DiskStore::open(lock).unwrap())
        };
        work(&*store).await;
        store.flush().unwrap();
    });
}

fn key(number: usize) -> Key {
    Key::try_from(format!("{number:x}")).unwrap()
}

fn entry(body: &str) -> Entry {
    Entry {
        body: body.to_owned(),
        latency_us: (!body.is_empty()).then_some(body.len() as u64),
        time: 1 << 33,
    }
}

fn the_first_reply_comes_back_byte_for_byte(cache: &str) {
    let long = "é😀".repeat(400_000);
    let bodies = [
        "",
        "a\0b",
        r#"{ "z":"\u0000\ud800", "a":1.0,"a":2 }"#,
        r"\x00'; --",
        &long,
    ];
    with_store(cache, async |store| {
        for (number, body) in bodies.iter().enumerate() {
            assert!(store.add(&key(number), &entry(body)).await.unwrap());
        }
    });
    with_store(cache, async |store| {
        for (number, body) in bodies.iter().enumerate() {
            assert!(!store.add(&key(number), &entry("later")).await.unwrap());
            assert!(store.get(&key(number)).await.unwrap() == Some(entry(body)));
        }
        assert_eq!(store.get(&key(bodies.len())).await.unwrap(), None);
    });
}

fn a_refill_adds_only_what_is_missing(cache: &str) {
    with_store(cache, async |store| {
        store.add(&key(7), &entry("first")).await.unwrap();
        let (mut refill, body) = (Refill::new(store), "x".repeat(5000));
        for number in 0..300 {
            refill.push(key(number), entry(&body));
            refill.push(key(number), entry("later"));
        }
        assert_eq!(refill.finish().unwrap(), 299);
        assert_eq!(store.get(&key(7)).await.unwrap(), Some(entry("first")));
        assert_eq!(store.get(&key(299)).await.unwrap(), Some(entry(&body)));
    });
}

fn a_second_run_buys_nothing(cache: &str) {
    let (mock, project) = small_study();
    let run = |out| project.reenact(&format!("run test.toml --json --cache {cache} --out {out}"));
    let (first, second) = (run("a").exits(0).json(), run("b").exits(0).json());
    assert_eq!(first["arms"], second["arms"]);
    assert_eq!(mock.count(), CALLS);
    project.reenact("audit b").exits(0);
    project
        .reenact(&format!("cache explain b a --cache {cache}"))
        .exits(0);
}

#[track_caller]
fn command(project: &Project, cache: &str, arguments: &str) -> Value {
    let output = project.reenact(&format!("cache {arguments} --json --cache {cache}"));
    output.exits(0).json()
}

fn the_cache_commands_count_prune_and_rebuild(cache: &str) {
    let (mock, project) = small_study();
    project.run().exits(0);
    project.write(
        "aged/journal.jsonl",
        crate::safety::aged_journal(&project, 7, 240),
    );
    assert_eq!(command(&project, cache, "rebuild aged")["restored"], CALLS);
    let (stats, own) = (
        command(&project, cache, "stats"),
        command(&project, "results/.cache", "stats"),
    );
    assert_eq!(stats["replies"], CALLS);
    assert_eq!(stats["reply_bytes"], own["reply_bytes"]);
    for (days, removed, left) in [(11, 0, 20), (9, 7, 13)] {
        let pruned = command(&project, cache, &format!("prune --older-than-days {days}"));
        assert_eq!([&pruned["removed"], &pruned["replies"]], [removed, left]);
    }
    project
        .reenact(&format!("run test.toml --cache {cache}"))
        .exits(0);
    assert_eq!(mock.count(), CALLS + 7);
}
