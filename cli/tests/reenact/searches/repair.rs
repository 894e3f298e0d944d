use serde_json::{Value, json};

use super::{answer, event, events, item, price};
use crate::harness::{Call, Mock, Project, Response};

const PROMPT: &str = "You help the sales team. Be exact.";
const FIX: &str = "Look the \"price\" up.\nNever guess.";
const REPAIR: &str = "repair test.toml --variant swap --writer writer";
const WRITER: &str = "models.writer = { provider = 'mock', price = { input = 1, output = 2 } }";

fn settings(change: &str) -> String {
    format!("variants = [{{ name = 'swap', {change} }}]\n{WRITER}\n")
}

/// Two answers in three are wrong on model `new` or when told to guess, unless the prompt has the
/// fix or the answer itself.
fn world(
    write: impl Fn(&Value) -> Value + Send + Sync + 'static,
) -> impl Fn(&Call) -> Response + Send + Sync + 'static {
    move |call| {
        if call.model() == "writer" {
            return Response::text(
                &write(&serde_json::from_str(&call.question()).unwrap()).to_string(),
            );
        }
        let system = call.system();
        let is_harmed =
            (call.model() == "new" || system.contains("Guess.")) && !item(call).is_multiple_of(3);
        answer(
            call,
            !is_harmed || system.contains(FIX) || system.contains(&price(item(call))),
        )
    }
}

fn helpful(_: &Value) -> Value {
    json!({"instructions": ["Be kind.", FIX, "Be brief.", "Be kind.", ""]})
}

fn swap(mock: &Mock) -> Project {
    Project::new(mock, &events(60, PROMPT), &settings("model = 'new'"))
}

#[test]
fn a_repair_is_confirmed_on_events_that_the_writer_never_saw() {
    let mock = Mock::new(world(helpful));
    let project = swap(&mock);
    let plan = project
        .reenact(&format!("{REPAIR} --plan --json"))
        .exits(0)
        .json();
    assert_eq!(mock.count(), 0);
    let found = project
        .reenact(&format!("{REPAIR} --out out --json"))
        .exits(0)
        .says("should cost")
        .json();
    assert_eq!(found["repair"], json!({"append": FIX}));
    assert_eq!(
        (&found["confirmed"], &found["tried"]),
        (&json!(true), &json!(3))
    );
    assert_eq!(
        (&found["unrepaired_verdict"], &found["run"]),
        (&json!("worse"), &json!("out/sealed"))
    );
    assert_eq!(found["calls"]["sent"], mock.count());
    assert!(plan["calls"].as_u64().unwrap() >= mock.count() as u64);

    let asked = mock.calls_where(|call| call.model() == "writer");
    let message: Value = serde_json::from_str(&asked[0].question()).unwrap();
    let (examples, sealed) = (
        message["broken_examples"].as_array().unwrap(),
        project.read("out/sealed/events.jsonl"),
    );
    assert_eq!((asked.len(), examples.len()), (1, 4));
    assert!(
        examples
            .iter()
            .all(|example| !sealed.contains(&example["question"].to_string()))
    );
    project.reenact("explain out/sealed").exits(0);

    let sent = mock.count();
    project
        .reenact(&format!("{REPAIR} --out out"))
        .exits(2)
        .says("finished search");
    project
        .reenact(REPAIR)
        .exits(0)
        .prints("The repair is confirmed")
        .prints("[[variants]]");
    assert_eq!(mock.count(), sent);
}

#[test]
fn the_printed_table_is_the_variant_that_was_tested() {
    for change in [
        "system = { append = 'Guess.' }",
        "system = { text = 'Guess.' }",
        "model = 'new', where = { model = 'old' }, system = { replace = ['Be exact.', 'Guess.'] }",
    ] {
        let mock = Mock::new(world(|_| json!({"instructions": [FIX]})));
        let project = Project::new(&mock, &events(40, PROMPT), &settings(change));
        let found = project.reenact(&format!("{REPAIR} --json")).exits(0).json();
        let tested = mock
            .calls_where(|call| call.system().contains(FIX))
            .pop()
            .unwrap();
        assert!(tested.system().contains("Guess.\n\nLook"), "{change}");

        let sent = mock.count();
        project.configure(&mock, found["toml"].as_str().unwrap());
        project.reenact("run test.toml --fresh").exits(0);
        let is_pasted = |call: &Call| {
            call.number >= sent
                && call.system() == tested.system()
                && call.model() == tested.model()
        };
        assert_eq!(mock.calls_where(is_pasted).len(), 40, "{change}");
    }
}

#[test]
fn it_says_when_there_is_no_repair() {
    let mock = Mock::new(world(|_| json!({"instructions": ["Be kind."]})));
    swap(&mock)
        .reenact(REPAIR)
        .exits(0)
        .prints("Nothing worked");

    mock.switch_to(world(|_| json!({"advice": 1})));
    let project = swap(&mock);
    let found = project
        .reenact(&format!("{REPAIR} --out out --json"))
        .exits(0)
        .json();
    assert_eq!(
        (&found["outcome"], &found["repair"]),
        (&json!("unusable_reply"), &Value::Null)
    );
    project.reenact("audit out").exits(0);

    let mock = Mock::new(|call| answer(call, true));
    swap(&mock).reenact(REPAIR).exits(0).prints("was not worse");
    assert!(mock.calls_where(|call| call.model() == "writer").is_empty());
}

#[test]
fn quoting_the_examples_is_not_confirmed_though_their_questions_come_again() {
    let mock = Mock::new(world(|message| {
        let examples = message["broken_examples"].as_array().unwrap().iter();
        let answers =
            Vec::from_iter(examples.map(|example| example["good_answer"].as_str().unwrap()));
        json!({"instructions": [answers.join(" ")]})
    }));
    for is_reworded in [false, true] {
        let log = Vec::from_iter((0..120).map(|n| {
            let mut event = event(n, n % 24, PROMPT);
            if is_reworded {
                event["messages"][1]["content"] =
                    format!("Caller {n} wants item {}", n % 24).into();
            }
            event
        }));
        let project = Project::new(&mock, &log, &settings("model = 'new'"));
        let found = project
            .reenact(&format!("{REPAIR} --examples 12 --json"))
            .exits(0)
            .json();
        assert_eq!(
            (&found["confirmed"], &found["tried"]),
            (&json!(false), &json!(1)),
            "{found}"
        );
        assert_eq!(found["given_away"] != 0, is_reworded);
    }
}

#[test]
fn a_second_instruction_on_the_same_sealed_half_needs_more_evidence() {
    let mock = Mock::new(world(helpful));
    let project = swap(&mock);
    assert_eq!(
        project.reenact(&format!("{REPAIR} --json")).json()["sealed_tests"],
        1
    );
    mock.switch_to(world(
        |_| json!({"instructions": [format!("{FIX} Please.")]}),
    ));
    project
        .reenact(&format!("{REPAIR} --candidates 2 --out other"))
        .exits(0)
        .prints("already tested 1 other instruction");
}

#[test]
fn one_budget_covers_every_stage_and_restart_and_nothing_is_bought_twice() {
    let mock = Mock::new(world(helpful));
    let whole = swap(&mock)
        .reenact(&format!("{REPAIR} --json"))
        .exits(0)
        .json();
    let budget = whole["spent_usd"].as_f64().unwrap() * 0.95;

    let mock = Mock::new(world(helpful));
    let small_writer = "models.writer.max_tokens = 100";
    let with_budget = |usd: f64| {
        format!(
            "budget_usd = {usd}\nvariants = [{{ name = 'swap', model = 'new' }}]\nmodels.writer.provider = 'mock'\nmodels.writer.price = {{ input = 0.1, output = 0.2 }}\n{small_writer}"
        )
    };
    let project = Project::new(&mock, &events(60, PROMPT), &with_budget(budget * 0.7));
    for _ in 0..2 {
        let stopped = project
            .reenact(&format!("{REPAIR} --out out --json"))
            .exits(3)
            .says("budget")
            .json();
        assert!(stopped["spent_usd"].as_f64().unwrap() <= budget * 0.7);
        assert_eq!(
            (&stopped["confirmed"], &stopped["stages"][0]),
            (&json!(false), &json!("first-half"))
        );
    }
    project.reenact("audit out").exits(3);
    project.configure(&mock, &with_budget(1.0));
    project.write_lines("events.jsonl", &events(70, PROMPT));
    let resumed = project
        .reenact(&format!("{REPAIR} --out out --json"))
        .exits(0)
        .json();
    assert_eq!(
        (&resumed["gain"], &whole["calls"]["sent"]),
        (&whole["gain"], &json!(mock.count()))
    );
    project.reenact("audit out").exits(0);
}

#[test]
fn an_audit_covers_the_writer_the_stages_and_the_result() {
    let mock = Mock::new(world(helpful));
    let project = swap(&mock);
    project.reenact(&format!("{REPAIR} --out out")).exits(0);
    let digest = project.reenact("audit out --json").exits(0).json()["digest"].clone();
    project
        .reenact(&format!("audit out --digest {}", digest.as_str().unwrap()))
        .exits(0);
    // Without the seal, each fault must be found by making the search again.
    std::fs::remove_file(project.path("out/seal.json")).unwrap();
    for (file, from, to, fault) in [
        (
            "result.json",
            "Never guess",
            "Always guess",
            "does not follow",
        ),
        (
            "journal.jsonl",
            "Be brief",
            "Be short",
            "does not match its hash",
        ),
        (
            "sealed/trials.jsonl",
            "\"wrong\"",
            "\"correct\"",
            "sealed: its run has",
        ),
        (
            "events.jsonl",
            "Be exact",
            "Be quick",
            "not those that the search chooses",
        ),
    ] {
        let path = format!("out/{file}");
        let intact = project.read(&path);
        project.write(&path, intact.replace(from, to));
        project.reenact("audit out").exits(4).prints(fault);
        project.write(&path, intact);
    }
}

#[test]
fn mistakes_are_refused_before_any_call() {
    let mock = Mock::new(world(helpful));
    let project = swap(&mock);
    project
        .reenact("repair test.toml --variant swop --writer writer")
        .exits(2)
        .says("did you mean `swap`");
    project
        .reenact("repair test.toml --variant swap --writer nobody")
        .exits(2)
        .says("not declared");
    project.write_lines("events.jsonl", &events(8, PROMPT));
    project.reenact(REPAIR).exits(2).says("sample more events");
    assert_eq!(mock.count(), 0);
}

#[test]
fn an_instruction_that_trades_one_harm_for_another_is_no_repair() {
    const DECLINE: &str = "Decline if in doubt.";
    for (instructions, repair) in [
        (json!([DECLINE]), Value::Null),
        (json!([DECLINE, FIX]), json!({"append": FIX})),
    ] {
        let usual = world(move |_| json!({"instructions": instructions}));
        let mock = Mock::new(move |call| match call.system().contains(DECLINE) {
            true => Response::text("I don't know."),
            false => usual(call),
        });
        let project = Project::new(&mock, &events(100, PROMPT), &settings("model = 'new'"));
        let found = project.reenact(&format!("{REPAIR} --json")).exits(0).json();
        assert_eq!(found["repair"], repair);
    }
}

#[test]
fn valid_json_with_other_values_is_no_repair() {
    let order = |item: usize| json!({"item": item, "price": 7 * item}).to_string();
    let mock = Mock::new(move |call| match call.model() {
        "writer" => Response::text(r#"{"instructions": ["Reply in JSON."]}"#),
        _ if call.system().contains("JSON") => Response::text(&order(0)),
        "new" if item(call) % 2 == 1 => Response::text("Sure thing"),
        _ => Response::text(&order(item(call))),
    });
    let mut log = events(80, PROMPT);
    for (event, item) in log.iter_mut().zip(1..) {
        event["messages"][2]["content"] = order(item).into();
        event.as_object_mut().unwrap().remove("expected");
    }
    let project = Project::new(&mock, &log, &settings("model = 'new'"));
    project.reenact(REPAIR).exits(0).prints("Nothing worked");
}

#[test]
fn a_judge_can_confirm_a_repair_and_the_next_command_works() {
    let settings = "name = 'test'\nevents = 'events.jsonl'\nsample = [{ n = 130 }]\n\
        providers.sim = { api = 'anthropic', simulator = {} }\n\
        models = { heron-1.provider = 'sim', heron-3.provider = 'sim', lantern-1.provider = 'sim' }\n\
        judges = [{ model = 'lantern-1' }]\nvariants = [{ name = 'swap', model = 'heron-3' }]";
    let log = concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/../experiments/data/one-model.jsonl.gz"
    );
    let project = Project::empty();
    project.write("test.toml", settings.replace("events.jsonl", log));
    let next = "canary propose out/sealed --arm=swap-repaired -o canary.toml";
    project
        .reenact("repair test.toml --variant swap --writer lantern-1 --out out")
        .exits(0)
        .prints("The repair is confirmed")
        .prints(next);
    project.reenact(next).exits(0);
}
