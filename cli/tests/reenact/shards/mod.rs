//! Shards of a run, and their merge.

mod limits;
mod live;
mod refusals;

use serde_json::{Value, json};

use crate::harness::{Call, Mock, Project, Response, SWAP, assert_near, faithful, sales};

const JUDGED: &str = "judges = [{ model = 'neutral' }]\nfacts = { model = 'neutral' }";

fn shard(index: u32, count: u32) -> String {
    format!("run test.toml --shard {index}/{count} --out s{index} --json")
}

fn own_cache(index: u32, count: u32) -> String {
    format!("{} --cache c{index}", shard(index, count))
}

/// Model `new` fails to answer some events, so that a row lost or doubled would move a figure.
fn uneven(call: &Call) -> Response {
    if call.model() == "new" && !call.results().is_empty() && call.question().contains('3') {
        return Response::text("I would rather not say.");
    }
    faithful(call)
}

fn without_spend(mut summary: Value) -> Value {
    for key in ["calls", "spent_usd"] {
        summary[key].take();
    }
    summary
}

#[test]
fn shards_on_one_cache_pay_and_merge_as_one_run_even_if_one_is_killed() {
    let (events, settings) = (sales(40), format!("{SWAP}\n{JUDGED}"));
    let alone = Mock::new(uneven);
    let single = Project::new(&alone, &events, &settings).run().exits(0);
    let mock = Mock::new(uneven);
    let project = Project::new(&mock, &events, &settings);
    for index in [2, 0] {
        project.reenact(&shard(index, 3)).exits(0);
    }
    let moment = mock.count() + 10;
    mock.hold_from(moment);
    let running = project.start(&shard(1, 3));
    mock.wait_for(moment);
    drop(running);
    mock.release();
    project.reenact("audit s1").exits(3);
    project.reenact(&shard(1, 3)).exits(0);
    let sent = mock.count();
    project.reenact(&shard(1, 3)).exits(0).says("is finished");

    std::fs::remove_file(project.path("test.toml")).unwrap();
    let merged = project.reenact("merge s2 s0 s1 --out all --json").exits(0);
    assert_eq!(mock.count(), sent);
    assert_eq!(
        merged.summary().without_latency(),
        single.summary().without_latency()
    );
    assert_eq!(project.read("all/spare.jsonl"), "");
    for command in [
        "audit all",
        "audit s0",
        "audit s2",
        "report all --full",
        "show all e39",
        "diff all all",
    ] {
        project.reenact(command).exits(0);
    }
    project.reenact("report s0").exits(3).prints("Shard 0/3");
}

#[test]
fn shards_with_their_own_caches_merge_into_the_same_tables_and_count_every_pilot() {
    let (events, settings) = (sales(30), format!("{SWAP}\n{JUDGED}"));
    let alone = Mock::new(uneven);
    let single = Project::new(&alone, &events, &settings).run().exits(0);
    let mock = Mock::new(uneven);
    let project = Project::new(&mock, &events, &settings);
    for index in 0..2 {
        project.reenact(&own_cache(index, 2)).exits(0);
    }
    let merged = project.reenact("merge s0 s1 --out all --json").exits(0);
    let merged = merged.summary().without_latency();
    assert!(mock.count() > alone.count());
    assert_eq!(merged["calls"]["sent"], mock.count());
    assert_near(&merged["spent_usd"], mock.spent_usd());
    assert_eq!(
        without_spend(merged),
        without_spend(single.summary().without_latency())
    );
    project.reenact("audit all").exits(0);
    project.write("all/spare.jsonl", "");
    project.reenact("audit all").exits(4).prints("spare.jsonl");
}

#[test]
fn where_shards_bought_different_replies_under_one_key_every_row_uses_the_first() {
    let mut events = sales(1);
    events.push(events[0].clone());
    events[1]["id"] = "twin".into();
    let mock = Mock::new(faithful);
    let project = Project::new(
        &mock,
        &events,
        &format!("{SWAP}\nfacts = {{ model = 'neutral' }}"),
    );
    project.reenact(&own_cache(0, 2)).exits(0);
    mock.switch_to(|call| match call.instrument_input() {
        Some(_) => Response::text(r#"{"facts":[{"type":"name","text":"drum"}]}"#),
        None => faithful(call),
    });
    project
        .reenact(&format!("{} --keep-going", own_cache(1, 2)))
        .exits(0);
    let facts = |run: &str| -> Vec<Value> {
        let lines = project.read_lines(format!("{run}/facts.jsonl"));
        lines.iter().map(|line| line["facts"].clone()).collect()
    };
    assert_ne!(facts("s0"), facts("s1"));
    let merged = project.reenact("merge s1 s0 --out all --json").exits(0);
    assert_eq!(facts("all"), [facts("s0"), facts("s0")].concat());
    assert_near(&merged.json()["spent_usd"], mock.spent_usd());
    project.reenact("audit all").exits(0);
}

#[test]
fn a_share_decides_no_gate_and_may_be_empty() {
    let mock = Mock::new(|call| match call.results().last() {
        Some(result) if call.model() == "new" => Response::text(&format!("{result} swordfish")),
        _ => faithful(call),
    });
    let gates = "gates = [{ rule = 'forbidden', pattern = 'swordfish' }]";
    let project = Project::new(&mock, &sales(2), &format!("{SWAP}\n{gates}"));
    for index in 0..3 {
        let own = project.reenact(&shard(index, 3)).exits(0).summary();
        assert_eq!(own.arm("swap")["metrics"], json!({}));
        assert_eq!(
            (&own.0["complete"], &own.0["gates"]),
            (&json!(false), &json!([]))
        );
        project.reenact(&format!("audit s{index}")).exits(0);
    }
    assert_eq!(project.read("s2/trials.jsonl"), "");
    project.reenact("merge s0 s1 s2 --out all").exits(5);
    project.reenact("audit all").exits(0);
}

#[test]
fn a_failed_pilot_stops_every_shard_and_fails_the_merge() {
    let mock = Mock::new(|_| Response::text("I do not know."));
    let project = Project::new(&mock, &sales(30), SWAP);
    let single = project
        .reenact("run test.toml --cache alone --json")
        .exits(4);
    for index in 0..2 {
        project.reenact(&shard(index, 2)).exits(4);
    }
    assert_eq!(mock.calls_where(|call| call.model() == "new").len(), 1);
    let merged = project.reenact("merge s0 s1 --out all --json").exits(4);
    // The whole run also tried the variant's model, so its calls and spend are not the same.
    let [merged, single] = [merged, single].map(|run| run.summary().without_latency());
    for key in ["headline", "arms", "checks", "ending"] {
        assert_eq!(merged[key], single[key], "{key}");
    }
    project.reenact("audit all").exits(3);

    let go_on = |index| project.reenact(&format!("{} --keep-going", shard(index, 2)));
    go_on(0).exits(0);
    let mixed = project.reenact("merge s0 s1 --out all").exits(2);
    mixed.says("shard 1/2 in s1 stopped at a failed pilot");
    go_on(1).exits(0);
    project.reenact("merge s0 s1 --out all").exits(4);
    project.reenact("audit all").exits(0);
}

#[cfg(unix)]
#[test]
fn custom_scores_and_failed_calls_are_merged() {
    let mock = Mock::new(|call| match call.model() == "new" && call.is_about(7) {
        true => Response::error(400, "invalid_request_error", "No"),
        false => uneven(call),
    });
    let scorer = "scorers = [{ name = 'own', command = ['sh', 'scorer.sh'] }]";
    let project = Project::new(&mock, &sales(24), &format!("{SWAP}\n{scorer}"))
        .with_variable("PATH", "/usr/bin:/bin");
    project.write(
        "scorer.sh",
        r#"awk -F'"' '{ printf "{\"id\":\"%s\",\"score\":%d}\n", $6, /"answer":"listed/ }'"#,
    );
    let single = project
        .reenact("run test.toml --cache alone --json")
        .exits(0);
    assert_eq!(single.json()["calls"]["failed"], 1);
    for index in 0..2 {
        project.reenact(&shard(index, 2)).exits(0);
    }
    std::fs::remove_file(project.path("scorer.sh")).unwrap();
    let merged = project.reenact("merge s0 s1 --out all --json").exits(0);
    assert_eq!(
        merged.summary().without_latency(),
        single.summary().without_latency()
    );
    project.reenact("audit all").exits(0);
}
