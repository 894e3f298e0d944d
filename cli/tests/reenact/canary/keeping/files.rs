//! Files that cannot be served.

use super::*;

#[test]
fn a_mistake_gives_its_line_and_leaves_nothing_behind() {
    let project = Project::empty();
    let models = "incumbent = 'claude-sonnet-4-6'\ncandidate = 'claude-sonnet-5-5'";
    for (text, words) in [
        ("[split]\nshare = 10", "canary.toml:4: a share is a number"),
        ("[splitt]", "canary.toml:3: unknown setting `splitt`; did"),
        ("slices = ['lang']", "canary.toml:3: `slices` is for exper"),
        ("listen = '0.0.0.0:0'", "canary.toml:3: other machines can"),
    ] {
        project.write("canary.toml", format!("{models}\n{text}"));
        for command in [SERVE, REPORT] {
            project.reenact(command).exits(2).says(words);
        }
    }
    assert_eq!(project.list("."), ["canary.toml"]);
}

#[test]
fn a_file_of_the_other_kind_is_sent_to_its_command() {
    let (mock, project) = set_up("");
    project.configure(&mock, "");
    let served = project.reenact("canary serve test.toml");
    served.exits(2).says("an experiment, for `reenact run`");
    let run = project.reenact("run canary.toml");
    run.exits(2).says("`reenact canary serve canary.toml`");
}

#[test]
fn a_token_pasted_into_the_file_is_not_repeated() {
    let token = "0f3a9c1e5b7d2f4a6c8e0b1d3f5a7c9e";
    let (_mock, project) = set_up(&format!("token_env = '{token}'"));
    let output = project.reenact(SERVE).exits(2);
    assert!(!output.says("variable's name").stderr.contains(token));
}

#[test]
fn only_serving_needs_the_token_and_the_keys() {
    let (mock, project) = set_up("split.share = 0.5");
    let served = Served::start(&project);
    ask(&served, 0);
    served.kill();
    let guarded = "split.share = 0.5\ntoken_env = 'TOKEN'\nproviders.mock.api_key_env = 'KEY'";
    served::configure(&project, &mock.origin, API, guarded);
    project.reenact(SERVE).exits(2).says("TOKEN is not set");
    let report = project.reenact(&format!("{REPORT} --json"));
    assert!(report.json().is_object());
}

#[test]
fn a_report_before_any_serving_says_how_to_begin() {
    let (_mock, project) = set_up("");
    let output = project.reenact(REPORT).exits(2);
    output.says("start one with `reenact canary serve canary.toml`");
}
