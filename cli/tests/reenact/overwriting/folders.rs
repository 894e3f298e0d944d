//! The flags that name a folder.

use super::{assert_refused, project};

#[test]
fn no_folder_is_made_inside_a_record_or_across_the_cache() {
    let (mock, project) = project();
    let study = "run = 'run'\njudges = [{ model = 'neutral' }]";
    project.write_settings("study.toml", &mock.origin, &[study]);
    project.write("mine/lock", "the door's code");
    project.write("mine/cache.json", "{}");
    for command in ["run test.toml", "calibrate study.toml"] {
        for (flags, cause) in [
            ("--out run/batches", "inside a run's record"),
            ("--out results/.cache/replies/blobs", "inside a cache"),
            ("--cache run", "it holds a run's record"),
            ("--cache run/cache", "inside a run's record"),
            ("--cache mine", "not a cache's"),
            ("--out a --cache ./a", "overlaps the cache"),
            ("--out a --cache a/cache", "overlaps the cache"),
            ("--out a/replies --cache a", "overlaps the cache"),
            ("--cache results", "overlaps the cache"),
        ] {
            assert_refused(&project, &format!("{command} {flags}"), cause);
        }
    }
    for (command, cause) in [
        (
            "compare log.jsonl log.jsonl --out run/pair",
            "a run's record",
        ),
        ("init run/example", "a run's record"),
        ("cache rebuild run --cache mine", "not a cache's"),
        ("cache prune --older-than-days 0 --cache mine", "no cache"),
        ("cache stats --cache run", "no cache"),
    ] {
        assert_refused(&project, command, cause);
    }
}

#[test]
fn a_file_with_a_records_name_does_not_make_a_folder_ours() {
    let (mock, project) = project();
    for shard in 0..2 {
        let command = format!("run test.toml --shard {shard}/2 --out s{shard}");
        project.reenact(&command).exits(0);
    }
    project.write("mine/spare.jsonl", "{}\n");
    project.write("mine/events.jsonl", "{}\n");
    assert_refused(&project, "merge s0 s1 --out mine", "not empty");
    assert_refused(&project, "merge s0 s1 --out s0/all", "a run's record");
    let study = "run = 'run'\njudges = [{ model = 'neutral' }]";
    project.write_settings("study.toml", &mock.origin, &[study]);
    project.write("ours/study.json", "{}");
    assert_refused(&project, "calibrate study.toml --out ours", "not a study's");
}

#[test]
fn several_runs_may_have_their_folders_beside_the_cache() {
    let (_mock, project) = project();
    let other = project.read("test.toml").replace("\"test\"", "\"other\"");
    project.write("other.toml", other);
    let command = "run test.toml other.toml --out results";
    project.reenact(command).exits(0);
    assert_eq!(project.list("results"), [".cache", "other", "test"]);
}
