//! What the candidate is sent, and what is kept of it.

use std::os::unix::fs::PermissionsExt;

use reenact_wire::Stop;

use super::*;

#[test]
fn a_turn_is_replayed_from_its_tape_in_any_api_and_with_the_shadows_own_key() {
    for api in Api::ALL {
        let (live, lab) = (mock(faithful), mock(faithful));
        let url = format!(
            "{}{}",
            lab.origin,
            if api.path().starts_with("/v1") {
                ""
            } else {
                "/v1"
            }
        );
        let settings = format!(
            "providers.lab = {{ api = {}, base_url = {url:?}, api_key_env = 'LAB_KEY' }}\n\
             models.new.provider = 'lab'",
            json!(api)
        );
        let project = project(&live, &settings).with_variable("LAB_KEY", "lab-secret");
        serve(&project, [7]);

        assert_eq!((live.count(), lab.count()), (2, 2));
        let last = &lab.calls()[1];
        assert_eq!((last.api, last.model()), (api, "new"));
        assert_eq!(last.results(), ["listed at $1350 a drum; 47 in stock"]);
        assert!(format!("{:?}", last.headers).contains("lab-secret"));
        let row = &project.read_lines(ROWS)[0];
        assert_eq!(
            (&row["outcome"], &row["calls"]),
            (&json!("answered"), &json!(2))
        );
        assert_eq!(
            row["tape"],
            json!({"exact": 1, "approximate": 0, "miss": 0})
        );
        assert!((row["cost_usd"].as_f64().unwrap() - lab.spent_usd()).abs() < 1e-9);
        assert!(!project.read(ROWS).contains("B-7"));
        let unconfirmed = project.path("canary/shadow/unconfirmed.json");
        assert_eq!(
            unconfirmed.metadata().unwrap().permissions().mode() & 0o077,
            0
        );
        for file in [BASELINE, CANDIDATE, REPLIES] {
            assert!(project.read(file).contains("$1350") && !project.read(file).contains("secret"));
            let mode = project.path(file).metadata().unwrap().permissions().mode();
            assert_eq!(mode & 0o077, 0);
        }
    }
}

#[test]
fn the_pairs_are_two_logs_that_compare_takes() {
    let mock = mock(|_| Response::text("I do not know."));
    let project = project(&mock, "");
    serve(&project, 1..=12);
    let compared = project.reenact(&format!("compare {BASELINE} {CANDIDATE} --json"));
    let summary = compared.exits(0).json();
    assert_eq!(summary["comparison"]["pairs"], 12);
    assert_eq!(summary["arms"][1]["metrics"]["recall"]["finding"], "worse");
}

#[test]
fn only_its_share_is_shadowed() {
    let mock = mock(faithful);
    let settings = "shadow = { share = 0.3, budget_usd = 1 }";
    let project = served::project(&mock.origin, API, settings);
    let served = Served::start(&project);
    for n in 0..100 {
        served.call(API, &served::question(API, &format!("B-{n}?"), false));
    }
    served.stop();
    assert!((8..=55).contains(&shadowed(&mock)), "{}", shadowed(&mock));
}

#[test]
fn nothing_that_a_provider_would_run_or_store_reaches_the_candidate() {
    let mock = mock(faithful);
    let project = project(&mock, "");
    let served = Served::start(&project);
    let with = |fields: Value| {
        let mut body = opening(1);
        (body.as_object_mut().unwrap()).extend(fields.as_object().unwrap().clone());
        converse(&served, 1, body);
    };
    with(json!({"web_search_options": {}}));
    with(json!({"mcp_servers": [{"type": "url", "name": "shop"}]}));
    with(json!({"plugins": [{"id": "web"}]}));
    served.wait_for_metric(r#"dropped_total{reason="shadow_skipped"}"#, 3);
    assert_eq!(shadowed(&mock), 0);

    with(json!({"store": true, "metadata": {"order": "1"}, "user": "u1", "n": 1}));
    served.wait_for_metric("shadow_pairs_total", 1);
    for call in mock.calls_where(|call| call.model() == "new") {
        let sent = call.json();
        assert!(
            ["store", "metadata", "user"]
                .iter()
                .all(|key| sent[key].is_null()),
            "{sent}"
        );
    }
}

#[test]
fn a_refusal_a_cut_off_and_an_endless_loop_are_the_candidates_own_and_lose() {
    let mock = mock(|call| match item(call) {
        1 => Response::text("").with(|reply| reply.stop = Stop::Refusal),
        2 => Response::text("It is").with(|reply| reply.stop = Stop::CutOff),
        n => Response::tool_call("price", &json!({"sku": format!("B-{n}")}).to_string()),
    });
    let project = project(&mock, &format!("{JUDGE}replay.max_steps = 3"));
    let served = Served::start(&project);
    for n in 1..=3 {
        // After an earlier turn, which an answer with no text must not be taken for.
        let mut body = opening(n);
        let earlier = [
            json!({"role": "user", "content": "Hello"}),
            json!({"role": "assistant", "content": "How can I help?"}),
        ];
        body["messages"]
            .as_array_mut()
            .unwrap()
            .splice(1..1, earlier);
        let id = format!("c{n}");
        let first = served.call_with(API, &[("x-reenact-conversation", &id)], &body);
        let call = first.json()["choices"][0]["message"].clone();
        let mut result = sale(n)["messages"][3].clone();
        result["tool_call_id"] = call["tool_calls"][0]["id"].clone();
        body["messages"]
            .as_array_mut()
            .unwrap()
            .extend([call, result]);
        served.call_with(API, &[("x-reenact-conversation", &id)], &body);
    }
    served.wait_for_metric("shadow_pairs_total", 3);
    let shadow = &report(&project, 0)["shadow"];
    for outcome in ["refused", "cut_off", "tool_loop"] {
        assert_eq!(shadow["counts"][outcome], 1, "{shadow:#}");
    }
    assert_eq!(shadow["scores"][0]["harm"]["against_candidate"], 3);
}

#[test]
fn a_slow_candidate_delays_nobody_and_the_queue_overflows_into_a_count() {
    let (live, lab) = (Mock::new(|_| Response::text("Yes.")), mock(faithful));
    lab.hold_from(0);
    let settings = format!(
        "shadow = {{ share = 1.0, budget_usd = 100 }}\nmodels.new.provider = 'lab'\n\
         providers.lab = {{ api = 'openai-chat', base_url = '{}/v1', concurrency = 1 }}",
        lab.origin
    );
    let project = served::project(&live.origin, API, &settings);
    let served = Served::start(&project);
    let (dropped, long) = (
        r#"dropped_total{reason="shadow_queue_full"}"#,
        "a".repeat(9 << 20),
    );
    for turns in 1..=4 {
        (served.call(API, &served::question(API, &long, false))).has_status(200);
        served.wait_for_metric("turns_total", turns);
    }
    served.wait_for_metric(dropped, 1);
    assert!(lab.count() <= 1);
}

#[test]
fn what_could_never_be_called_or_scored_is_refused_at_the_start() {
    let mock = mock(faithful);
    for (settings, words) in [
        (
            "providers.mock.api_key_env = 'LAB_KEY'",
            "LAB_KEY is not set",
        ),
        ("judges = [{ model = 'new' }]", "favour their own answers"),
        (
            "judges = [{ model = 'neutral', kind = 'absolute' }]",
            "`expected`",
        ),
    ] {
        let output = project(&mock, settings).reenact("canary serve canary.toml");
        output.exits(2).says(words);
    }
}
