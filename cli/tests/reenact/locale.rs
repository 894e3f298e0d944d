//! The `locale` setting.

use serde_json::{Value, json};

use crate::harness::{Mock, Project, Response, SWAP, sale};

fn german_sale() -> Value {
    let mut event = sale(1);
    event["messages"][3]["content"] = json!(r#"{"preis":1234.56,"kg":1.125}"#);
    event["messages"][4]["content"] = json!("Es kostet 1.234,56 € und wiegt 1,125 kg.");
    event
}

#[test]
fn a_locale_scores_the_cached_answers_again() {
    let mock = Mock::new(|_| Response::text("Es sind 1234,56 Euro für 1,1250 kg."));
    let project = Project::new(&mock, &[german_sale()], SWAP);
    let score = |setting: &str| {
        project.configure(
            &mock,
            &format!("{setting}\n{SWAP}\nreplay.tools = 'frozen'"),
        );
        let summary = project
            .reenact("run test.toml --json --keep-going")
            .summary();
        let plan: Value =
            serde_json::from_str(&project.read(project.last_run().join("plan.json"))).unwrap();
        let scores = ["recall", "grounding"]
            .map(|name| summary.metric("swap", name)["mean"].as_f64().unwrap());
        (scores, plan["hash"].clone(), mock.count())
    };
    let (english, german) = (score(""), score("locale = 'de'"));
    // The price can be read only one way, but in English the weight is over a tonne.
    assert_eq!(english.0[0], 0.5);
    assert_eq!((german.0, german.2), ([1.0, 1.0], english.2));
    assert_ne!(german.1, english.1);
    assert_eq!(score("facts.locale = 'de'"), german);
}

#[test]
fn an_unknown_or_contradictory_locale_is_bad_input() {
    let mock = Mock::new(|_| Response::text(""));
    for (setting, message) in [
        (
            "locale = 'german'",
            "unknown locale \"german\"; use one of en,",
        ),
        ("facts.locale = 'xx'", "unknown locale \"xx\""),
        (
            "locale = 'de'\nfacts.locale = 'fr'",
            "differs from the one at the top",
        ),
    ] {
        let project = Project::new(&mock, &[german_sale()], &format!("{setting}\n{SWAP}"));
        project.run().exits(2).says("test.toml:").says(message);
    }
    assert_eq!(mock.count(), 0);
}
