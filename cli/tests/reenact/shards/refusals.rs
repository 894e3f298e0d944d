//! What is not a shard, and what shards do not belong together.

use super::shard;
use crate::harness::{Mock, Project, SWAP, faithful, sales};

#[test]
fn a_bad_shard_is_refused_before_any_call() {
    let mock = Mock::new(faithful);
    let project = Project::new(&mock, &sales(2), SWAP);
    for (flags, words) in [
        ("--shard 4/4 --out s", "the last of 4 is 3/4"),
        ("--shard 0/0 --out s", "from 1 to"),
        ("--shard 1 --out s", "write a shard as I/N"),
        ("--shard 0/2", "--out"),
        ("--shard 0/2 --out s --fresh", "--fresh=NAME"),
    ] {
        project
            .reenact(&format!("run test.toml {flags}"))
            .exits(2)
            .says(words);
    }
    assert_eq!(mock.count(), 0);
    project
        .reenact("run test.toml --shard 0/2 --out s")
        .exits(0);
    for flags in ["--shard 1/2", "--shard 0/3", ""] {
        let refused = project.reenact(&format!("run test.toml --out s {flags}"));
        refused.exits(2).says("holds shard 0/2");
    }
}

#[test]
fn a_merge_names_shards_that_are_missing_doubled_mismatched_or_altered() {
    let mock = Mock::new(faithful);
    let project = Project::new(&mock, &sales(4), SWAP);
    let run = |flags: &str| project.reenact(&format!("run test.toml {flags}")).exits(0);
    for index in 0..2 {
        project.reenact(&shard(index, 2)).exits(0);
    }
    run("--out whole");
    run("--shard 1/2 --out again");
    run("--shard 1/3 --out third");
    run("--shard 1/2 --out fresh --fresh=monday");
    project.configure(&mock, &format!("{SWAP}\nseed = 99"));
    run("--shard 1/2 --out seeded");
    project.configure(&mock, &format!("{SWAP}\nmodels.new.price.input = 9"));
    run("--shard 1/2 --out dear");
    project.write("again/trials.jsonl", "");
    for (folders, words) in [
        ("s0", "shard 1/2 is missing"),
        ("s0 s1 again", "shard 1/2 is given twice, as s1 and again"),
        ("s0 third", "third and s0 differ in the number of shards"),
        ("s0 fresh", "differ in the name given to --fresh"),
        ("s0 seeded", "differ in the plan"),
        ("s0 dear", "differ in their prices"),
        ("s0 again", "in again was altered (trials.jsonl)"),
        ("s0 s1 whole", "whole is not a shard's folder"),
        ("nowhere", "nowhere is not a shard's folder"),
    ] {
        project
            .reenact(&format!("merge {folders} --out all"))
            .exits(2)
            .says(words);
        assert!(!project.path("all").exists());
    }
    project
        .reenact("merge s0 s1 --out s1")
        .exits(2)
        .says("s1 is not empty");

    // A merge that was killed is begun again; one that finished is kept.
    project.reenact("merge s0 s1 --out all").exits(0);
    project.reenact("merge s0 s1 --out all").exits(2);
    std::fs::remove_file(project.path("all/summary.json")).unwrap();
    project.reenact("merge s0 s1 --out all").exits(0);
    project.reenact("audit all").exits(0);
}
