//! Keys that expire during a run.

use std::sync::Arc;

use reenact_wire::Api;

use super::{on_cloud, thoughtful};
use crate::harness::{Call, Mock, Project, Response, SWAP, assert_has, faithful, sales};

/// Counts its runs in `runs`, and leaves `overlap` if two are ever under way.
const COUNTING: &str =
    "mkdir busy || : > overlap\necho >> runs\nn=$(($(wc -l < runs)))\nrmdir busy\n";
const TOKEN: &str = "made-up-token-number-";

fn project(mock: &Mock, api: Api, script: &str) -> Project {
    let cloud = on_cloud(api, &["old", "new"]);
    let settings = format!("{SWAP}\n{cloud}key_command = ['/bin/sh', 'key.sh']\nretries = 0");
    let project = Project::new(mock, &sales(8), &settings).with_variable("PATH", "/usr/bin:/bin");
    project.write("key.sh", format!("{COUNTING}{script}"));
    project
}

fn runs(project: &Project) -> usize {
    assert!(!project.path("overlap").exists());
    std::fs::read(project.path("runs")).map_or(0, |lines| lines.len())
}

fn bearer(call: &Call) -> &str {
    call.headers["authorization"].to_str().unwrap()
}

fn rejection(call: &Call) -> Response {
    Response::error(
        401,
        "UNAUTHENTICATED",
        &format!("{} has expired", bearer(call)),
    )
}

#[test]
fn a_rejected_token_is_replaced_once_for_all_calls_and_is_stored_nowhere() {
    let mock = Mock::new(
        |call| match call.number >= 6 && bearer(call).ends_with("-1") {
            true => rejection(call),
            false if call.results().is_empty() => faithful(call),
            false => Response::text(&format!("{} {}", call.results()[0], bearer(call))),
        },
    );
    let project = project(&mock, Api::VertexGemini, "echo made-up-token-\"number-$n\"");
    project
        .reenact("plan test.toml")
        .exits(0)
        .prints(r#"["/bin/sh","key.sh"]"#);
    assert_eq!(runs(&project), 0);
    let output = project.run().exits(0);
    assert_eq!((runs(&project), mock.billed().len()), (2, 32));
    assert!(!output.stderr.contains(TOKEN) && project.files_with(TOKEN).is_empty());

    let run = project.last_run().display().to_string();
    for reader in [
        format!("audit {run}"),
        format!("show {run} e1"),
        format!("cache rebuild {run}"),
    ] {
        project.reenact(&reader).exits(0);
    }
    assert_eq!(runs(&project), 2);
    let calls = mock.count();
    project.run().exits(0);
    assert_eq!(
        mock.count(),
        calls,
        "a third token finds the same cache keys"
    );
}

#[test]
fn a_token_at_its_expiry_is_replaced_before_it_is_sent() {
    let mock = Mock::new(thoughtful);
    let script = r#"echo "{\"access_token\": \"t-$n\", \"expires_in\": $([ $n -lt 3 ] && echo 1e-9 || echo 3600)}""#;
    let project = project(&mock, Api::VertexAnthropic, script);
    project.run().exits(0);
    assert_eq!(runs(&project), 3);
    assert!(
        mock.calls_where(|call| bearer(call) == "Bearer t-1")
            .is_empty()
    );
    assert_eq!(
        mock.calls_where(|call| bearer(call) == "Bearer t-3").len(),
        31
    );
}

#[test]
fn a_second_rejection_stops_the_run() {
    let mock = Mock::new(rejection);
    let project = project(&mock, Api::OpenAiChat, "");
    let settings =
        "providers.mock.key_command = ['/bin/sh', 'key.sh']\nproviders.mock.concurrency = 1";
    project.configure(&mock, settings);
    project.write(
        "key.sh",
        format!("{COUNTING}echo made-up-token-\"number-$n\""),
    );
    let output = project
        .run()
        .exits(3)
        .says("check that `key_command` under [providers.mock]");
    assert_eq!((runs(&project), mock.count()), (2, 2));
    assert!(!output.stderr.contains(TOKEN) && project.files_with(TOKEN).is_empty());
}

#[test]
fn a_command_that_fails_says_why_without_its_token() {
    let mock = Mock::new(rejection);
    let complaint = "echo Log in again, made-up-token-\"number-9\" is old >&2; exit 1";
    let at_once = project(&mock, Api::VertexGemini, complaint);
    at_once.run().exits(2).says("Log in again, [key] is old");
    assert_eq!(mock.count(), 0);

    let later = project(
        &mock,
        Api::VertexGemini,
        &format!("[ $n = 1 ] && echo t && exit\n{complaint}"),
    );
    later
        .run()
        .exits(3)
        .says("key command failed")
        .says("It said: Log in again, [key] is old");
    assert_eq!(runs(&later), 2);
    assert_has(
        &later.read(later.last_run().join("journal.jsonl")),
        "Log in again",
    );
    assert!(later.files_with(TOKEN).is_empty());
}

#[test]
fn bedrock_takes_a_bearer_key_or_signs_and_only_where_its_sdk_would() {
    let mock = Mock::new(thoughtful);
    let run = |variables: &[(&str, &str)], table: &str| -> Arc<Call> {
        let start =
            Project::empty().with_variable("AWS_ENDPOINT_URL_BEDROCK_RUNTIME", &mock.origin);
        let project = (variables.iter()).fold(start, |project, (name, value)| {
            project.with_variable(name, value)
        });
        project.write_lines("events.jsonl", &sales(2));
        let start = "events = 'events.jsonl'\nmodels.old.provider = 'bedrock'\n[providers.bedrock]";
        project.write(
            "test.toml",
            format!("{start}\nregion = 'eu-west-1'\n{table}"),
        );
        project.run().exits(0);
        assert!(project.files_with("made-up").is_empty());
        mock.calls().pop().unwrap()
    };
    let signing = [
        ("AWS_ACCESS_KEY_ID", "made-up-id-1"),
        ("AWS_SECRET_ACCESS_KEY", "made-up-secret-1"),
    ];
    let signed = run(&signing, "");
    assert_has(bearer(&signed), "AWS4-HMAC-SHA256 Credential=made-up-id-1/");
    assert_has(bearer(&signed), "/eu-west-1/bedrock/aws4_request");
    let both = [
        signing[0],
        signing[1],
        ("AWS_BEARER_TOKEN_BEDROCK", "made-up-key-1"),
    ];
    assert_eq!(bearer(&run(&both, "")), "Bearer made-up-key-1");
    let elsewhere = run(&both, &format!("base_url = '{}'", mock.origin));
    assert!(!elsewhere.headers.contains_key("authorization"));
}

#[test]
fn an_expired_aws_session_is_replaced_by_its_command() {
    let session = |call: &Call| {
        call.headers["x-amz-security-token"]
            .to_str()
            .unwrap()
            .to_owned()
    };
    let mock = Mock::new(move |call| match session(call).as_str() {
        "session-1" => Response::raw(
            403,
            r#"{"message":"The security token included in the request is expired"}"#,
        ),
        _ => thoughtful(call),
    });
    let script = r#"echo "{\"AccessKeyId\": \"id\", \"SecretAccessKey\": \"s\", \"SessionToken\": \"session-$n\"}""#;
    let project = project(&mock, Api::Bedrock, script);
    project.run().exits(0);
    assert_eq!((runs(&project), mock.billed().len()), (2, 32));
}

#[test]
fn a_scorer_loses_a_clouds_variables_only_if_the_experiment_calls_that_cloud() {
    let mock = Mock::new(thoughtful);
    let scorer = r#"scorers = [{ name = 'spy', command = ['/bin/sh', '-c', 'echo "[$AWS_SECRET_ACCESS_KEY]" > seen'] }]"#;
    let signing = format!(
        "{}api_key_env = 'AWS_ACCESS_KEY_ID'",
        on_cloud(Api::Bedrock, &["old"])
    );
    for (cloud, seen) in [("", "[made-up-2]\n"), (&*signing, "[]\n")] {
        let project = Project::new(&mock, &sales(1), &format!("{scorer}\n{cloud}"))
            .with_variable("AWS_ACCESS_KEY_ID", "made-up-1")
            .with_variable("AWS_SECRET_ACCESS_KEY", "made-up-2");
        project.run();
        assert_eq!(project.read("seen"), seen);
    }
}

#[test]
fn a_split_refuses_a_candidate_with_a_key_command() {
    let (mock, project) = (Mock::new(faithful), Project::empty());
    let settings = "incumbent = 'old'\ncandidate = 'new'\nlisten = '127.0.0.1:0'\nsplit.share = 0.1\n\
        models.new.provider = 'lab'\nproviders.lab = { api = 'openai-chat', key_command = ['get'] }";
    project.write_settings("canary.toml", &mock.origin, &[settings]);
    project
        .reenact("canary serve canary.toml")
        .exits(2)
        .says("has a `key_command`");
}

#[test]
fn a_token_that_is_printed_past_its_expiry_is_not_fetched_for_each_call() {
    let mock = Mock::new(thoughtful);
    let project = project(
        &mock,
        Api::VertexGemini,
        r#"echo '{"access_token": "t-1", "expires_at": 1000}'"#,
    );
    project.run().exits(0);
    assert_eq!((runs(&project), mock.count()), (1, 32));
}

#[test]
fn a_process_that_the_command_leaves_behind_is_not_awaited() {
    let mock = Mock::new(thoughtful);
    // It holds both pipes until the project's folder is removed.
    let script = "(while [ -f \"$PWD/key.sh\" ]; do sleep 1; done) &\necho t-1";
    project(&mock, Api::VertexGemini, script).run().exits(0);
    assert_eq!(bearer(&mock.calls()[0]), "Bearer t-1");
}
