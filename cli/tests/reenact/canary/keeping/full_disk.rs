//! A limit on the size of files stands in for a full disk.

use serde_json::Value;

use super::*;

const TURNS: usize = 20;

fn dropped(project: &Project) -> Value {
    serde_json::from_str(&project.read("canary/dropped.json")).unwrap()
}

#[test]
fn users_are_served_and_every_loss_is_counted() {
    let (_mock, project) = set_up("");
    let served = Served::start_with_file_limit(&project, 2);
    for n in 0..TURNS {
        ask(&served, n);
    }
    served.wait_for_metric(r#"dropped_total{reason="turn_write"}"#, 1);
    served.get("/healthz", &[]).has_status(200);
    assert_eq!(served.stop().stderr.matches("cannot write").count(), 1);
    let counts = dropped(&project);
    for (name, reason) in [("events", "event_write"), ("turns", "turn_write")] {
        let name = format!("canary/{name}.jsonl");
        assert!(project.read(&name).ends_with("}\n"));
        let kept = project.read_lines(&name).len();
        assert!((1..TURNS).contains(&kept));
        assert_eq!(counts[reason], TURNS - kept, "{counts}");
    }

    let served = Served::start(&project);
    let id = ask(&served, TURNS);
    served.stop();
    let turns = project.read_lines("canary/turns.jsonl");
    assert_eq!(turns.last().unwrap()["id"], id);
    assert_eq!(dropped(&project), counts);
}

#[test]
fn a_folder_that_goes_away_while_it_serves_fails_no_call() {
    let (_mock, project) = set_up("split.share = 0.5");
    let served = Served::start(&project);
    std::fs::rename(project.path("canary"), project.path("moved")).unwrap();
    project.write("canary", "");
    for n in 0..TURNS {
        ask(&served, n);
    }
    served.wait_for_metric(r#"dropped_total{reason="turn_write"}"#, TURNS);
}

#[test]
fn a_flag_is_acknowledged_only_if_it_was_kept() {
    let (_mock, project) = set_up("split.share = 0.5");
    let served = Served::start_with_file_limit(&project, 2);
    let ids = (0..TURNS).map(|n| (ask(&served, n), true));
    let (kept, lost): (Vec<_>, Vec<_>) = ids.partition(|(id, _)| {
        let status = served.flag(id, true).status;
        assert!([200, 503].contains(&status));
        status == 200
    });
    served.kill();
    assert!(!kept.is_empty() && !lost.is_empty());
    assert_eq!(flags(&project), kept);

    let served = Served::start(&project);
    for (id, _) in &lost {
        served.flag(id, true).has_status(200);
    }
    assert_eq!(flags(&project), [kept, lost].concat());
}

#[test]
fn it_starts_on_a_disk_that_is_full_already() {
    let (_mock, project) = set_up("");
    let served = Served::start_with_file_limit(&project, 0);
    let id = ask(&served, 0);
    served.flag(&id, true).has_status(503);
    served.wait_for_metric(r#"dropped_total{reason="turn_write"}"#, 1);
    served
        .stop()
        .says("calls are served, but nothing is kept")
        .says("cannot keep a flag");

    Served::start(&project).flag(&id, true).has_status(200);
    assert_eq!(flags(&project), [(id, true)]);
}
