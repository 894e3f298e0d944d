//! An acknowledged flag lasts.

use std::thread;

use super::*;

#[test]
fn every_acknowledged_flag_survives_a_kill() {
    let (_mock, project) = set_up("split.share = 0.5");
    let served = Served::start(&project);
    let flag_some = |from: usize| {
        let ids = (from..from + 5).map(|n| ask(&served, n));
        let flagged = ids.inspect(|id| drop(served.flag(id, true).has_status(200)));
        flagged.map(|id| (id, true)).collect::<Vec<_>>()
    };
    let mut acknowledged = thread::scope(|scope| {
        let users = [0, 5, 10, 15].map(|from| scope.spawn(move || flag_some(from)));
        users.map(|user| user.join().unwrap()).concat()
    });
    served.kill();
    let mut kept = flags(&project);
    kept.sort();
    acknowledged.sort();
    assert_eq!((kept.len(), kept), (20, acknowledged));
}

#[test]
fn flags_that_were_moved_away_do_not_pass_for_content_users() {
    let (_mock, project) = set_up("split.share = 0.5");
    let flag_two = |from: usize| {
        let served = Served::start(&project);
        (from..from + 2).for_each(|n| drop(served.flag(&ask(&served, n), true).has_status(200)));
        served.stop();
    };
    let (file, report) = ("canary/flags.jsonl", "canary report canary.toml");
    flag_two(0);
    let moved = project.read(file);
    project.write(file, "");
    flag_two(2);
    let later = project.read(file);
    project
        .reenact(report)
        .exits(2)
        .says("has 2 of the 4 flags");
    project.write(file, moved + &later);
    project.reenact(report).exits(0);
    project.write(file, later);
    std::fs::remove_file(project.path("canary/flag-count.json")).unwrap();
    project.reenact(report).exits(0);
    Served::start(&project).stop();
    project.write(file, "");
    project
        .reenact(report)
        .exits(2)
        .says("has 0 of the 2 flags");
}

#[test]
fn a_flag_may_come_late_or_twice_or_be_taken_back() {
    let (mock, project) = set_up("split.share = 0.1");
    let served = Served::start(&project);
    let id = ask(&served, 0);
    served.kill();

    served::configure(&project, &mock.origin, API, "split.share = 0.5");
    let served = Served::start(&project);
    let verdicts = [true, true, false];
    for corrected in verdicts {
        served.flag(&id, corrected).has_status(200);
    }
    assert_eq!(
        flags(&project),
        verdicts.map(|verdict| (id.clone(), verdict))
    );
}

#[test]
fn what_is_no_flag_of_this_canary_is_refused_and_not_kept() {
    let (_mock, project) = set_up("");
    let (_other_mock, other) = set_up("name = 'other'");
    let served = Served::start(&project);
    let (id, foreign) = (ask(&served, 0), ask(&Served::start(&other), 0));
    for unknown in [&id[..id.len() - 1], &foreign, "chatcmpl-1"] {
        let answer = served.flag(unknown, true).has_status(404);
        assert!(answer.text().contains("x-reenact-event"));
    }
    for (body, words) in [
        (format!(r#"{{"id":"{id}"}}"#), "`corrected` must be"),
        (r#"{"corrected":true}"#.into(), "`id` is missing"),
        (format!("id={id}&corrected=true"), "one JSON object"),
    ] {
        let answer = served.post("/feedback", &[], body).has_status(400);
        assert!(answer.text().contains(words), "{}", answer.text());
    }
    served.flag(&id, true).has_status(200);
    assert_eq!(flags(&project), [(id, true)]);
}
