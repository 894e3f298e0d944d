//! The cache in a folder, through its public API.
#![allow(clippy::unwrap_used)]

use std::{fs, path::Path};

use reenact_cache::{CacheError, CacheLock, DiskStore, Draw, Entry, Key, KeyParts, Store};

fn key(repeat: u32) -> Key {
    let draw = Draw::Instrument { repeat, attempt: 0 };
    Key::new(KeyParts {
        api: "a",
        endpoint: "e",
        body: b"{}",
        draw: &draw,
        fresh: None,
    })
}

fn entry(time: u32) -> Entry {
    Entry {
        body: format!("{{\"é\":{time}}}"),
        latency_us: Some(1500),
        time: time.into(),
    }
}

fn lock(folder: &Path) -> CacheLock {
    CacheLock::try_take(folder).unwrap().unwrap()
}

fn filled(count: u32) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    let store = DiskStore::open(lock(folder.path())).unwrap();
    let replies = (0..count).map(|n| (key(n), entry(n))).collect();
    assert_eq!(store.restore(replies).unwrap(), u64::from(count));
    store.flush().unwrap();
    folder
}

#[test]
fn one_owner_at_a_time() {
    let folder = filled(0);
    let held = lock(folder.path());
    assert!(CacheLock::try_take(folder.path()).unwrap().is_none());
    drop(held);
    assert!(CacheLock::try_take(folder.path()).unwrap().is_some());
}

#[tokio::test]
async fn pruning_keeps_the_newer_replies() {
    let folder = filled(10);
    let store = DiskStore::open(lock(folder.path()))
        .unwrap()
        .prune(7)
        .unwrap();
    let stats = store.stats().unwrap();
    assert_eq!(
        (stats.replies, stats.oldest, stats.newest),
        (3, Some(7), Some(9))
    );
    assert_eq!(store.get(&key(6)).await.unwrap(), None);
}

#[test]
fn damage_is_reported_and_never_read_as_an_empty_cache() {
    let damages: [fn(&Path); 4] = [
        |db| fs::write(db.join("db"), "").unwrap(),
        |db| fs::write(db.join("db"), vec![0x5a; 600_000]).unwrap(),
        |db| fs::write(db.join("conf"), [0xff; 64]).unwrap(),
        |db| fs::remove_dir_all(db).unwrap(),
    ];
    for damage in damages {
        let folder = filled(50);
        damage(&folder.path().join("replies"));
        let open = || DiskStore::open(lock(folder.path()));
        assert!(matches!(open(), Err(CacheError::Damaged(..))));
        let rebuild = |ending: fn() -> Result<(), CacheError>| {
            DiskStore::open_or_rebuild(lock(folder.path()), |store| {
                store.restore(vec![(key(0), entry(0))])?;
                ending()
            })
        };
        // Half a cache would have the other half bought again.
        assert!(rebuild(|| Err(CacheError::NearlyFull("".into(), 0))).is_err());
        assert!(matches!(open(), Err(CacheError::Damaged(..))));
        let (store, aside) = rebuild(|| Ok(())).unwrap();
        drop(store);
        assert_eq!(aside, Some(folder.path().join("damaged-1")));
        assert_eq!(open().unwrap().stats().unwrap().replies, 1);
    }
}

#[test]
fn a_newer_format_is_refused() {
    let folder = filled(1);
    fs::write(
        folder.path().join("cache.json"),
        r#"{"format":2,"generation":1}"#,
    )
    .unwrap();
    assert!(matches!(
        DiskStore::open(lock(folder.path())),
        Err(CacheError::Newer(_, 2))
    ));
}
