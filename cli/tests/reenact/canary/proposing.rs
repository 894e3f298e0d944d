//! `reenact canary propose`

use reenact_wire::Api;
use serde_json::json;

use super::served::{Served, question};
use crate::harness::{Mock, Output, Project, Response, assert_has, faithful, sales};

/// Wide, so that a few events clear a variant.
const MARGIN: &str = "margin = 0.4\n";
const JUDGE: &str = "judges = [{ model = 'neutral', rubric_file = 'rubric.txt' }]\n";
const SWAP: &str = "variants = [{ name = 'swap', model = 'new' }]\n";

fn after_run(mock: &Mock, events: usize, settings: &str) -> (Project, Output) {
    let project = Project::new(mock, &sales(events), &format!("{MARGIN}{settings}"));
    project.write("rubric.txt", "Prices matter most.");
    let output = project.reenact("run test.toml --out run");
    (project, output)
}

fn propose(project: &Project, options: &str) -> Output {
    project.reenact(format!("canary propose run -o canary.toml {options}").trim())
}

fn written(project: &Project) -> serde_json::Value {
    json!(project.read("canary.toml").parse::<toml::Table>().unwrap())
}

#[test]
fn the_file_serves_what_was_tested_and_holds_no_secret() {
    let mock = Mock::new(faithful);
    let settings = format!(
        r#"{JUDGE}providers.mock.headers.x-team = 'hush-1'
        providers.mock.key_command = ['/bin/echo', 'hush-2']
        variants = [{{ name = 'mended', model = 'new', params.top_p = 0.5, system.append = "Say \"'''\".\n[split]" }}]"#
    );
    let (project, run) = after_run(&mock, 100, &settings);
    assert_has(
        &run.exits(0)
            .stdout
            .split_whitespace()
            .collect::<Vec<_>>()
            .join(" "),
        "`reenact canary propose run --arm mended -o canary.toml`",
    );
    let calls = mock.count();
    propose(&project, "")
        .exits(0)
        .says("`headers`")
        .says("`key_command`")
        .prints("new in place of old");
    assert_eq!(mock.count(), calls);
    let text = project.read("canary.toml");
    assert!(!text.contains("hush"), "{text}");
    let file = written(&project);
    assert_eq!(
        (&file["split"]["share"], &file["shadow"]["share"]),
        (&json!(0.05), &json!(0.05))
    );
    assert_eq!(file["judges"][0]["rubric"], "Prices matter most.");
    propose(&project, "").exits(2).says("is already there");

    let text = text.replacen("share = 0.05", "share = 1.0", 1);
    project.write("canary.toml", format!("listen = '127.0.0.1:0'\n{text}"));
    let (api, headers) = (Api::OpenAiChat, [("x-reenact-conversation", "c")]);
    mock.switch_to(|_| Response::text("Hello."));
    Served::start(&project)
        .call_with(api, &headers, &question(api, "Hi", false))
        .has_status(200);
    let call = mock.calls().pop().unwrap();
    assert_eq!(
        (call.model(), &*call.system()),
        ("new", "Say \"'''\".\n[split]")
    );
    assert_eq!(call.json()["top_p"], 0.5);
}

#[test]
fn a_variant_is_chosen_and_one_that_cannot_be_applied_is_refused_by_name() {
    let settings = "variants = [{ name = 'kind', system.append = 'Be kind.' }, { name = 'noise' }, \
                    { name = 'cold', params.temperature = 0 }, \
                    { name = 'more', model = 'new', decoys.count = 1, user.prepend = 'Hi.' }]";
    let (project, _) = after_run(&Mock::new(faithful), 16, settings);
    propose(&project, "").exits(2).says("choose one with --arm");
    propose(&project, "--arm kin").exits(2).says("`kind`");
    propose(&project, "--arm noise")
        .exits(2)
        .says("changes nothing");
    propose(&project, "--arm more")
        .exits(2)
        .says("changes `user` and `decoys`");
    propose(&project, "--arm cold --incumbent new")
        .exits(2)
        .says("events of `old`");
    assert!(!project.path("canary.toml").exists());

    project
        .reenact("canary propose run --arm kind -o kind.toml")
        .exits(0);
    let proposal = propose(&project, "--arm cold --json").exits(0).json();
    assert_eq!(proposal["candidate"], "old+cold");
    let models = &written(&project)["models"];
    assert_eq!(models["old+cold"]["params"], json!({"temperature": 0}));
    assert_eq!(
        (&models["old+cold"]["id"], models["old"].get("params")),
        (&json!("old"), None)
    );
}

#[test]
fn a_worse_variant_gets_no_file() {
    let mock = Mock::new(|call| match call.model() {
        "new" => Response::text("It costs $7."),
        _ => faithful(call),
    });
    let (project, _) = after_run(&mock, 16, &format!("{JUDGE}{SWAP}"));
    propose(&project, "").exits(2).says("`swap` is worse");
    assert!(!project.path("canary.toml").exists());
}

#[test]
fn an_unsettled_variant_meets_no_user() {
    let (project, _) = after_run(&Mock::new(faithful), 3, SWAP);
    propose(&project, "")
        .exits(0)
        .says("does not show that it is safe");
    assert_has(
        &project.read("canary.toml"),
        "# WARNING: The verdict on swap is `inconclusive`",
    );
    let file = written(&project);
    assert!(file.get("split").is_none() && file.get("shadow").is_some());
}

#[test]
fn a_variant_that_harms_a_slice_meets_no_user() {
    // The new model breaks the answers of one team, and mends as many of the other's.
    let mock = Mock::new(|call| {
        let is_wrong = match call.model() {
            "new" => call.question().contains("B-1"),
            "old" => call.question().contains("B-2"),
            _ => false,
        };
        match is_wrong {
            true => Response::text("It costs $7."),
            false => faithful(call),
        }
    });
    let mut events = sales(99);
    for (event, n) in events.iter_mut().zip(1..) {
        event["labels"] = json!({"team": if n == 1 || n / 10 == 1 { "a" } else { "b" }});
    }
    let project = Project::new(
        &mock,
        &events,
        &format!("{MARGIN}slices = ['team']\n{JUDGE}{SWAP}"),
    );
    project.write("rubric.txt", "Prices matter most.");
    project.reenact("run test.toml --out run").exits(0);
    let proposal = propose(&project, "--json")
        .exits(0)
        .says("In some slices")
        .json();
    assert_eq!(proposal["verdict"], "equivalent");
    assert!(written(&project).get("split").is_none());
}

#[test]
fn a_file_that_tries_nothing_says_so() {
    let settings = "models.free.provider = 'mock'\nvariants = [{ name = 'swap', model = 'free' }]";
    let (project, _) = after_run(&Mock::new(faithful), 3, settings);
    propose(&project, "").exits(0).prints("It only records old");
}
