//! `reenact cache`: stats, prune, rebuild and explain.

use std::fs;

use serde_json::{Value, json};

use crate::harness::{Mock, Project, SWAP, faithful, sales};

/// A project whose one run bought 20 replies.
fn after_a_run() -> (Mock, Project) {
    let mock = Mock::new(faithful);
    let project = Project::new(&mock, &sales(5), SWAP);
    project.run().exits(0);
    (mock, project)
}

#[track_caller]
fn cache(project: &Project, arguments: &str) -> Value {
    project
        .reenact(&format!("cache {arguments} --json"))
        .exits(0)
        .json()
}

#[test]
fn stats_counts_the_replies_and_makes_no_cache() {
    let (_mock, project) = after_a_run();
    assert_eq!(cache(&project, "stats")["replies"], 20);
    project
        .reenact("cache stats")
        .exits(0)
        .prints("holds 20 replies");
    project
        .reenact("cache stats --cache absent")
        .exits(2)
        .says("there is no cache at absent");
    assert!(!project.path("absent").exists());
}

#[test]
fn prune_drops_only_old_replies() {
    let (mock, project) = after_a_run();
    project.write(
        "aged/journal.jsonl",
        crate::safety::aged_journal(&project, 7, 240),
    );
    cache(&project, "rebuild aged --cache store");
    for (days, removed, left) in [(11, 0, 20), (9, 7, 13)] {
        let pruned = cache(
            &project,
            &format!("prune --older-than-days {days} --cache store"),
        );
        assert_eq!([&pruned["removed"], &pruned["replies"]], [removed, left]);
    }
    project.reenact("run test.toml --cache store").exits(0);
    assert_eq!(mock.count(), 27);
}

#[test]
fn a_damaged_cache_is_rebuilt_asked_or_unasked_and_a_run_sends_nothing() {
    type Damage = fn(Vec<u8>) -> Vec<u8>;
    let damages: [(_, Damage); 5] = [
        ("replies/db", |_| Vec::new()),
        ("replies/db", |bytes| vec![0xAB; bytes.len()]),
        ("replies/db", |bytes| bytes[..2000].to_vec()),
        ("replies/conf", |_| b"not a configuration".to_vec()),
        ("cache.json", |_| b"{".to_vec()),
    ];
    for (file, damage) in damages {
        let (mock, project) = after_a_run();
        let path = project.path("results/.cache").join(file);
        let spoil = || fs::write(&path, damage(fs::read(&path).unwrap())).unwrap();
        spoil();
        let run = project.run().exits(0);
        let run = run.says("damaged, and has been rebuilt with 20 replies from 1 run");
        assert_eq!(run.json()["calls"]["cached"], 20, "{file}");
        assert!(project.path("results/.cache/damaged-1/replies").is_dir());
        spoil();
        project.reenact("cache stats").exits(2).says("is damaged");
        assert_eq!(cache(&project, "rebuild")["restored"], 20, "{file}");
        assert!(!project.run().exits(0).stderr.contains("damaged"));
        assert_eq!(mock.count(), 20);
    }
}

#[test]
fn a_damaged_cache_is_also_refilled_from_the_folder_that_out_names() {
    let mock = Mock::new(faithful);
    let project = Project::new(&mock, &sales(5), SWAP);
    project.reenact("run test.toml --out kept/first").exits(0);
    for name in ["second", "third"] {
        let renamed = project
            .read("test.toml")
            .replace("\"test\"", &format!("'{name}'"));
        project.write(format!("{name}.toml"), renamed);
    }
    project.write("results/.cache/replies/db", "");
    project
        .reenact("run second.toml third.toml --out kept")
        .exits(0);
    assert_eq!(mock.count(), 20);
}

#[cfg(unix)]
#[test]
fn runs_on_a_full_disk_leave_the_cache_as_it_was() {
    let (mock, project) = after_a_run();
    let before = project.contents();
    for blocks in [0, 1, 16] {
        let run = project.reenact_with_file_limit(blocks, "run test.toml");
        run.exits(3).says("free some space");
        assert!(project.contents() == before, "{blocks} blocks");
    }
    assert!(!project.run().exits(0).stderr.contains("damaged"));
    assert_eq!(mock.count(), 20);
}

#[test]
fn a_run_that_bought_nothing_can_still_refill_a_cache() {
    let (mock, project) = after_a_run();
    project.reenact("run test.toml --out warm").exits(0);
    fs::remove_dir_all(project.path("results")).unwrap();
    project
        .reenact("cache rebuild")
        .exits(2)
        .says("there is no run folder in results");
    assert_eq!(cache(&project, "rebuild warm")["restored"], 20);
    assert_eq!(cache(&project, "rebuild warm")["restored"], 0);
    project.run().exits(0);
    assert_eq!(mock.count(), 20);
}

#[test]
fn explain_names_the_part_that_made_calls_miss() {
    let (mock, project) = after_a_run();
    let first = project.last_run();
    for (change, reason) in [
        (
            "model = 'new', system = { append = 'Be brief.' }",
            "changed: the system prompt",
        ),
        ("model = 'neutral'", "changed: the model"),
        (
            "model = 'new', params = { seed = 1 }, prune = { keep = 1 }",
            "changed: the tools, the settings",
        ),
    ] {
        project.configure(
            &mock,
            &format!("variants = [{{ name = 'swap', {change} }}]"),
        );
        project.run().exits(0);
        let folders = format!("{} {}", project.last_run().display(), first.display());
        let explained = cache(&project, &format!("explain {folders}"));
        let [misses] = &explained["misses"].as_array().unwrap()[..] else {
            panic!("{explained}")
        };
        assert_eq!(
            json!([
                explained["hits"],
                misses["arm"],
                misses["calls"],
                misses["reason"]
            ]),
            json!([10, "swap", 10, reason])
        );
    }
}

#[test]
fn explain_compares_with_the_run_before_by_default() {
    let (_mock, project) = after_a_run();
    let explain = || project.reenact(&format!("cache explain {}", project.last_run().display()));
    explain().exits(2).says("no run folder comes before");
    project.reenact("run test.toml --fresh").exits(0);
    explain()
        .exits(0)
        .prints("0 calls hit the cache, and 20 missed")
        .prints("changed: --fresh");
}
