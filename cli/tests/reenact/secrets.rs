//! A key goes to its own server, and nowhere else.

use crate::harness::{APIS, Call, Mock, Project, Response, SWAP, faithful, sales};

const KEY: &str = "made-up-Zq81xKp0Lw73Vn52Rt64";
const KEYED: &str = "providers.mock.api_key_env = 'LAB_KEY'";

fn key_of(call: &Call) -> Option<&str> {
    let header = call
        .headers
        .get("x-api-key")
        .or(call.headers.get("authorization"))?;
    Some(header.to_str().unwrap().trim_start_matches("Bearer "))
}

#[test]
fn a_key_that_the_server_echoes_is_in_no_file_or_output() {
    type Echo = fn(&str) -> Response;
    let echoes: [(Echo, _); 4] = [
        (
            |key| {
                Response::error(
                    401,
                    "authentication_error",
                    &format!("Incorrect API key: {key}"),
                )
            },
            3,
        ),
        (
            |key| Response::raw(400, &format!("<html>Bad request from {key}</html>")),
            4,
        ),
        (|key| Response::text(&format!("Your key is {key}")), 0),
        (
            |key| Response::text("Hello").with(|reply| reply.model = Some(key.into())),
            0,
        ),
    ];
    for (api, (echo, code)) in APIS
        .into_iter()
        .flat_map(|api| echoes.map(|echo| (api, echo)))
    {
        let mock = Mock::new(move |call| match call.model() {
            "new" => echo(key_of(call).unwrap()),
            _ => faithful(call),
        });
        let settings = format!("{SWAP}\n{KEYED}\nproviders.mock.api = '{}'", api.name());
        let project = Project::new(&mock, &sales(2), &settings).with_variable("LAB_KEY", KEY);
        let output = project.reenact("run test.toml --full").exits(code);
        assert!(mock.calls().iter().all(|call| key_of(call) == Some(KEY)));
        project.write("terminal.txt", output.stdout + &output.stderr);
        assert_eq!(project.files_with(KEY).first(), None);
    }
}

#[test]
fn a_key_follows_no_redirect_to_another_server() {
    for status in [301, 302, 307, 308] {
        let other = Mock::new(faithful);
        let location = format!("{}/v1/messages", other.origin);
        let mock = Mock::new(move |_| Response::raw(status, "").header("location", &location));
        let settings = format!("{KEYED}\nproviders.mock.api = 'anthropic'");
        let project = Project::new(&mock, &sales(1), &settings).with_variable("LAB_KEY", KEY);
        project.run().exits(3).says("redirect refused");
        assert_eq!((mock.count(), other.count()), (1, 0));
    }
}

#[test]
fn a_vendors_key_is_not_sent_to_a_files_own_base_url() {
    for api in APIS {
        let mock = Mock::new(faithful);
        Project::new(
            &mock,
            &sales(1),
            &format!("providers.mock.api = '{}'", api.name()),
        )
        .with_variable("OPENAI_API_KEY", KEY)
        .with_variable("ANTHROPIC_API_KEY", KEY)
        .run()
        .exits(0);
        assert_eq!(key_of(&mock.calls()[0]), None);
    }
}

#[test]
fn a_key_pasted_into_the_file_is_refused_and_not_repeated() {
    let mock = Mock::new(faithful);
    for setting in ["api_key_env", "api_key", "headers.x-api-key"] {
        let project = Project::new(
            &mock,
            &sales(1),
            &format!("providers.mock.{setting} = '{KEY}'"),
        );
        assert!(
            !project
                .run()
                .exits(2)
                .says("api_key_env")
                .stderr
                .contains(KEY)
        );
    }
    assert_eq!(mock.count(), 0);
}
