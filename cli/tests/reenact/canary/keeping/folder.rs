//! Who may use a folder, and what is found in it.

use std::{
    fs,
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
};

use super::*;

/// A folder and all that is in it.
fn walk(path: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(path).into_iter().flatten();
    let inner = entries.flat_map(|entry| walk(&entry.unwrap().path()));
    inner.chain([path.to_owned()]).collect()
}

#[test]
fn a_second_proxy_is_refused_until_the_first_is_gone() {
    let (_mock, project) = set_up("");
    let first = Served::start(&project);
    let second = project.reenact(SERVE).exits(2);
    second.says("another `reenact canary serve` is using canary");
    ask(&first, 0);
    first.kill();
    ask(&Served::start(&project), 1);
}

#[test]
fn another_candidate_needs_another_folder() {
    let (mock, project) = set_up("split.share = 0.1");
    let served = Served::start(&project);
    ask(&served, 0);
    served.stop();
    let next = "candidate = 'neutral'\nsplit.share = 0.1";
    served::configure(&project, &mock.origin, API, next);
    for command in [SERVE, REPORT] {
        let output = project.reenact(command).exits(2);
        (output.says(r#"`candidate = "new"`"#)).says("another `name` and `out`");
    }
}

#[test]
fn a_place_that_is_no_new_folder_is_refused_and_left_alone() {
    for (out, words) in [
        ("logs", "holds other"),
        ("logs/events.jsonl", "cannot write"),
    ] {
        let (_mock, project) = set_up(&format!("out = '{out}'"));
        project.write("logs/events.jsonl", "mine");
        project.reenact(SERVE).exits(2).says(words).says("`out`");
        assert_eq!(project.list("logs"), ["events.jsonl"]);
        assert_eq!(project.read("logs/events.jsonl"), "mine");
    }
}

#[test]
fn torn_last_lines_are_cut_off_at_the_next_start() {
    let (_mock, project) = set_up("split.share = 0.5");
    let serve_one = |n| {
        let served = Served::start(&project);
        served.flag(&ask(&served, n), true).has_status(200);
        served.stop();
    };
    serve_one(0);
    let names = ["events", "turns", "flags"].map(|name| format!("canary/{name}.jsonl"));
    let whole = names.each_ref().map(|name| project.read(name));
    for (name, text) in names.iter().zip(&whole) {
        project.write(name, format!("{text}{}", &text[..text.len() / 2]));
    }
    Served::start(&project).stop();
    assert_eq!(names.each_ref().map(|name| project.read(name)), whole);
    serve_one(1);
    assert_eq!(names.map(|name| project.read_lines(name).len()), [2; 3]);
}

#[test]
fn the_events_may_be_moved_away_while_it_serves() {
    let (_mock, project) = set_up("");
    let served = Served::start(&project);
    ask(&served, 0);
    let turns = project.path("canary/turns.jsonl");
    served::wait_until("the first turn", || turns.exists());
    fs::rename(project.path("canary/events.jsonl"), project.path("old")).unwrap();
    let id = ask(&served, 1);
    served.stop();
    let events = project.read_lines("canary/events.jsonl");
    assert_eq!((events.len(), events[0]["id"].as_str()), (1, Some(&*id)));
    assert_eq!(project.read_lines("old").len(), 1);
}

#[test]
fn every_file_is_its_owners_alone_and_holds_no_credential() {
    let (_mock, project) = set_up(
        "token_env = 'TOKEN'\n\
         providers.mock.api_key_env = 'KEY'\n\
         shadow = { share = 1, budget_usd = 1 }",
    );
    let project = (project.with_variable("TOKEN", "hush-token")).with_variable("KEY", "hush-key");
    let served = Served::start(&project).with_token("hush-token");
    let headers = [
        ("authorization", "Bearer hush-caller"),
        ("cookie", "session=hush-cookie"),
    ];
    let answer = served.call_with(API, &headers, &question(API, "How much is left?", true));
    served.flag(&answer.event(), true).has_status(200);
    served.wait_for_metric("shadow_pairs_total", 1);
    let output = served.stop();
    assert!(!(output.stdout + &output.stderr).contains("hush"));

    assert!(project.read("canary/events.jsonl").contains(ANSWER));
    for path in walk(&project.path("canary")) {
        let mode = fs::metadata(&path).unwrap().permissions().mode();
        // That file holds one sum of money, and the folder around it is closed.
        let is_open = mode & 0o077 != 0 && !path.ends_with("shadow/unconfirmed.json");
        assert!(!is_open, "{path:?}");
        let bytes = fs::read(&path).unwrap_or_default();
        let text = String::from_utf8_lossy(&bytes);
        assert!(!text.contains("hush"), "{path:?}");
    }
}
