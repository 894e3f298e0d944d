//! What `reenact plan` shows and refuses.

use serde_json::json;

use super::service::{Service, catalogue};
use crate::harness::{Mock, Project, faithful, sales};

#[test]
fn the_plan_lists_what_will_be_called_and_starts_nothing() {
    let (mock, service) = (Mock::new(faithful), Service::new(catalogue));
    let settings = format!(
        "live = [
            {{ tools = ['price'], mcp_url = '{}', version = 'may', api_key_env = 'SEARCH_KEY' }},
            {{ tools = ['weather'], mcp_command = ['/bin/sh', '-c', ': >started'] }},
        ]",
        service.url
    );
    let project = Project::new(&mock, &sales(1), &settings);
    let plan = project.reenact("plan test.toml --json").exits(0).json();
    let first = json!({"tools": ["price"], "by": "MCP over HTTP", "to": service.url, "version": "may", "allow_writes": false});
    assert_eq!(plan["live"][0], first);
    (project.reenact("plan test.toml").prints(&service.url))
        .prints(r#"["/bin/sh","-c",": >started"]"#)
        .prints("SEARCH_KEY is not set");
    project.run().exits(2).says("SEARCH_KEY is not set");
    assert_eq!(project.list("."), ["events.jsonl", "test.toml"]);
    assert_eq!((mock.count(), service.bodies().len()), (0, 0));
}

#[test]
fn a_table_that_cannot_work_is_bad_input() {
    let (mock, service) = (Mock::new(faithful), Service::new(catalogue));
    let project = Project::new(&mock, &sales(1), "");
    for (table, more, message) in [
        ("tools = ['prize'], URL", "", "did you mean `price`?"),
        ("tools = ['*'], URL", "", "there is no wildcard"),
        ("tools = [], URL", "", "must name each tool"),
        ("PRICE, URL }, { PRICE, URL", "", "`price` is named twice"),
        ("PRICE", "", "exactly one of"),
        ("PRICE, URL, mcp_command = ['x']", "", "exactly one of"),
        ("PRICE, mcp_command = []", "", "must start with a program"),
        (
            "PRICE, mcp_command = ['x'], body = 'call'",
            "",
            "applies only to `url`",
        ),
        (
            "PRICE, url = 'localhost:8000'",
            "",
            "must start with http://",
        ),
        (
            "PRICE, url = 'http://me:pw@localhost'",
            "",
            "holds a user name or password",
        ),
        (
            "PRICE, url = 'http://localhost?api_key=1'",
            "",
            "`api_key` would carry a key",
        ),
        (
            "PRICE, URL, concurrency = 0",
            "",
            "`concurrency` must be from 1",
        ),
        (
            "PRICE, URL, timeout_s = -1",
            "",
            "`timeout_s` must be over 0",
        ),
        (
            "PRICE, URL, api_key_header = 'x-key'",
            "",
            "needs `api_key_env`",
        ),
        (
            "tools = ['price', 'weather'], URL, body = 'arguments'",
            "",
            "cannot tell these tools apart",
        ),
        (
            "PRICE, URL",
            "replay.exact = ['price']",
            "so it cannot be live",
        ),
        (
            "PRICE, URL",
            "replay.tools = 'frozen'",
            "a frozen replay calls no tool",
        ),
    ] {
        let table = (table.replace("PRICE", "tools = ['price']"))
            .replace("URL", &format!("url = '{}'", service.url));
        project.configure(&mock, &format!("live = [{{ {table} }}]\n{more}"));
        project
            .reenact("plan test.toml")
            .exits(2)
            .says("test.toml:")
            .says(message);
    }
}

#[test]
fn a_program_that_does_not_exist_is_refused_before_any_paid_call() {
    let mock = Mock::new(faithful);
    let settings = "live = [{ tools = ['price'], mcp_command = ['./no server.py'] }]";
    let project = Project::new(&mock, &sales(1), settings);
    project.run().exits(2).says("cannot start `./no server.py`");
    assert_eq!(mock.count(), 0);
}

#[test]
fn a_key_in_a_command_is_refused_and_not_shown() {
    let mock = Mock::new(faithful);
    let settings = "live = [{ tools = ['price'], mcp_command = ['x', '--api-key', 'hidden1'] }]";
    let project = Project::new(&mock, &sales(1), settings);
    for command in ["plan test.toml", "run test.toml"] {
        let output = project.reenact(command);
        assert!(!output.stdout.contains("hidden1") && !output.stderr.contains("hidden1"));
        (output.exits(2).says("item 3 of `mcp_command`")).says("environment variable");
    }
    assert_eq!(project.list("."), ["events.jsonl", "test.toml"]);
}
