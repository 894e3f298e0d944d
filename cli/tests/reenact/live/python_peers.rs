//! MCP, against a server written with the official Python SDK.

use std::{
    env, fs,
    io::{BufRead, BufReader},
    process::{Child, Command, Stdio},
};

use serde_json::json;

use super::KEY;
use crate::harness::{Mock, Project, Response, SWAP, assert_has, faithful, sales};

const ERAS: [(&str, &str); 2] = [("modern", "2026-07-28"), ("handshake", "2025-11-25")];

fn python() -> String {
    env::var("REENACT_TEST_PYTHON").expect("REENACT_TEST_PYTHON must name a Python that has `mcp`")
}

fn project(mock: &Mock, events: usize) -> Project {
    let project = Project::new(mock, &sales(events), "").with_variable("SEARCH_KEY", KEY);
    project.write("server.py", include_str!("server.py"));
    project
}

/// The part of a table that starts the server.
fn over_stdio(era: &str) -> String {
    format!(
        "mcp_command = ['{}', 'server.py', 'stdio', '{era}']",
        python()
    )
}

/// The server, listening on loopback until this is dropped.
struct HttpServer {
    child: Child,
    /// The part of a table that reaches it.
    setting: String,
}

impl HttpServer {
    fn start(project: &Project, era: &str) -> Self {
        let mut child = Command::new(python())
            .args(["server.py", "http", era])
            .current_dir(project.path("."))
            .env_clear()
            .env("SEARCH_KEY", KEY)
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let port = BufReader::new(child.stdout.take().unwrap()).lines().next();
        let url = format!("http://127.0.0.1:{}/mcp", port.unwrap().unwrap());
        let setting = format!("mcp_url = '{url}', api_key_env = 'SEARCH_KEY'");
        Self { child, setting }
    }
}

impl Drop for HttpServer {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// The server, if it must be kept running, and the part of a table that reaches it.
fn serve(project: &Project, era: &str, is_http: bool) -> (Option<HttpServer>, String) {
    let server = is_http.then(|| HttpServer::start(project, era));
    let setting = server.as_ref().map(|server| server.setting.clone());
    (server, setting.unwrap_or_else(|| over_stdio(era)))
}

fn live(tool: &str, rest: &str) -> String {
    format!("{SWAP}\nlive = [{{ tools = ['{tool}'], {rest} }}]")
}

/// Model `new` asks for these items in turn, one for each event.
fn where_new_asks_for(skus: &'static [&str]) -> Mock {
    Mock::new(move |call| {
        let asked = (1..).zip(skus).find(|(n, _)| call.is_about(*n));
        match (call.model(), call.results().len(), asked) {
            ("new", 0, Some((_, sku))) => {
                Response::tool_call("price", &json!({"sku": sku}).to_string())
            }
            _ => faithful(call),
        }
    })
}

#[test]
#[ignore = "needs the Python packages: see .ci/run"]
fn each_revision_is_served_over_each_transport_and_a_rerun_needs_no_server() {
    for ((era, revision), is_http) in ERAS.into_iter().flat_map(|era| [(era, false), (era, true)]) {
        let mock = where_new_asks_for(&["unknown"]);
        let project = project(&mock, 3);
        let (server, setting) = serve(&project, era, is_http);
        project.configure(&mock, &live("price", &setting));
        let summary = project.run().exits(0).summary();
        assert_eq!(summary.metric("control", "recall")["mean"], 1.0);
        assert_eq!(summary.arm("swap")["tape"]["live"], 3);
        let calls = project.read_lines("calls.jsonl");
        let revisions: Vec<_> = calls.iter().map(|call| &call["revision"]).collect();
        assert_eq!(revisions, [revision; 4]);
        let told = mock.calls_where(|call| call.model() == "new" && call.is_about(1));
        assert_has(told[1].results()[0], "no such item");

        drop(server);
        fs::remove_file(project.path("server.py")).unwrap();
        assert_eq!(project.run().exits(0).summary()["calls"]["sent"], 0);
        project
            .reenact("run test.toml --fresh")
            .exits(3)
            .says("live tool unreachable");
        assert_eq!(mock.count(), 12);
    }
}

#[test]
#[ignore = "needs the Python packages: see .ci/run"]
fn a_missing_or_destructive_tool_is_refused_before_any_paid_call() {
    let mock = Mock::new(faithful);
    let (project, stdio) = (project(&mock, 1), over_stdio("modern"));
    project.configure(&mock, &live("weather", &stdio));
    (project.run().exits(2).says("has no tool `weather`")).says("This one has price, calendar");
    project.configure(&mock, &live("calendar", &stdio));
    project
        .run()
        .exits(2)
        .says("marks `calendar` as a tool that writes");
    assert_eq!(mock.count(), 0);
    project.configure(
        &mock,
        &live("calendar", &format!("{stdio}, allow_writes = true")),
    );
    project.run().exits(0);
}

#[test]
#[ignore = "needs the Python packages: see .ci/run"]
fn a_program_runs_in_the_experiments_folder_with_no_key_but_its_own() {
    let mock = Mock::new(faithful);
    let project = project(&mock, 1)
        .with_variable("LAB_KEY", "made-up-lab-key-0123456789")
        .with_variable("OPENAI_API_KEY", "made-up-vendor-key-0123456789");
    let table = format!("{}, api_key_env = 'SEARCH_KEY'", over_stdio("modern"));
    let settings = format!(
        "providers.mock.api_key_env = 'LAB_KEY'\n{}",
        live("price", &table)
    );
    project.configure(&mock, &settings);
    for name in ["test.toml", "events.jsonl", "server.py"] {
        project.write(format!("study/{name}"), project.read(name));
    }
    project.reenact("run study/test.toml").exits(0);
    assert_eq!(
        project.read_lines("study/calls.jsonl")[0]["keys"],
        json!(["SEARCH_KEY"])
    );
    // The same command in another folder is another server.
    project.run().exits(0);
    assert_eq!(project.read_lines("calls.jsonl").len(), 1);
}

#[test]
#[ignore = "needs the Python packages: see .ci/run"]
fn a_wrong_key_stops_the_run_before_any_paid_call() {
    let mock = Mock::new(faithful);
    let project = project(&mock, 1).with_variable("SEARCH_KEY", "made-up-wrong-key-0123456789");
    let server = HttpServer::start(&project, "modern");
    project.configure(&mock, &live("price", &server.setting));
    project.run().exits(3).says("live tool rejected the key");
    assert_eq!(mock.count(), 0);
}

#[test]
#[ignore = "needs the Python packages: see .ci/run"]
fn a_huge_result_leaves_only_its_own_trial_unscored() {
    for (era, is_http, reason) in [
        ("modern", false, "live tool's reply too large"),
        ("modern", true, "live tool's reply too large"),
        // This one comes as a stream, which the MCP library ends without saying why.
        ("handshake", true, "live tool failed"),
    ] {
        let mock = where_new_asks_for(&["huge"]);
        let project = project(&mock, 2);
        let (_server, setting) = serve(&project, era, is_http);
        project.configure(&mock, &live("price", &setting));
        let summary = project.run().exits(4).says("over 2 MiB").summary();
        assert_eq!(
            summary.arm("swap")["outcomes"]["failures"],
            json!({reason: 1})
        );
        assert_eq!(summary.arm("swap")["answered"], 1);
    }
}

#[test]
#[ignore = "needs the Python packages: see .ci/run"]
fn a_tool_that_never_answers_times_out() {
    let mock = Mock::new(|_| Response::tool_call("price", r#"{"sku":"slow"}"#));
    let project = project(&mock, 1);
    let table = format!("{}, timeout_s = 0.1", over_stdio("modern"));
    project.configure(&mock, &live("price", &table));
    let summary = project.run().exits(4).summary();
    let failures = &summary.arm("control")["outcomes"]["failures"];
    assert_eq!(
        (failures, mock.count()),
        (&json!({"live tool timed out": 1}), 2)
    );
}

#[test]
#[ignore = "needs the Python packages: see .ci/run"]
fn a_program_that_keeps_dying_stops_the_run_with_its_last_words() {
    let mock = where_new_asks_for(&["fatal"]);
    let project = project(&mock, 1);
    project.configure(&mock, &live("price", &over_stdio("modern")));
    project
        .run()
        .exits(3)
        .says("The server's words are in journal.jsonl.");
    let journal = project.read(project.last_run().join("journal.jsonl"));
    assert!(journal.contains("its last words: the index is corrupt"));
    assert_eq!(project.read_lines("calls.jsonl").len(), 1 + 3);
}

#[test]
#[ignore = "needs the Python packages: see .ci/run"]
fn the_example_scorer_finds_the_long_context() {
    let project = crate::examples::examples();
    let file = "experiments/scorer.toml";
    project.write(file, project.read(file).replace("python3", &python()));
    let run = project.reenact(&format!("run {file} --json"));
    let summary = run.exits(0).summary();
    let metric = summary.metric("long-context", "amounts");
    assert_eq!(metric["finding"], "worse", "{metric}");
    assert_eq!(metric["unscored"], 0);
}
