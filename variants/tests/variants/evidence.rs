use reenact_variants::{Changes, ReplayContext, SystemChange, apply, logged_evidence, question};
use regex::Regex;

use crate::{FROZEN, TAPE, control, sales, strings};

fn pattern() -> Regex {
    Regex::new("(?s)<doc>.*?</doc>").unwrap()
}

#[test]
fn retrieved_text_is_no_part_of_the_question() {
    let event = sales();
    assert_eq!(&*question(&event, Some(&pattern())), "What does B-7 cost?");
    for pattern in [None, Some(&Regex::new("z*").unwrap())] {
        assert_eq!(question(&event, pattern), event.question().text());
    }
}

#[test]
fn evidence_is_what_the_first_call_shows() {
    let (event, pattern) = (sales(), pattern());
    let before = ["Be brief.", "Hello", "Looking.", "Tier 2", "Welcome"];
    assert_eq!(strings(control(&event, &TAPE).evidence), before);
    let frozen = ReplayContext {
        evidence_pattern: Some(&pattern),
        ..FROZEN
    };
    let after = ["<doc>Drums hold 200 l</doc>", "$1,250", "40", "39"];
    assert_eq!(
        strings(control(&event, &frozen).evidence),
        [&before[..], &after].concat()
    );
}

#[test]
fn an_extended_system_prompt_shares_its_logged_text_with_the_control() {
    let event = sales();
    let changes = Changes {
        system: Some(SystemChange::Append("Shipping is $40.".into())),
        ..Changes::default()
    };
    let evidence = apply(&event, &changes, &TAPE).unwrap().evidence;
    assert_eq!(
        strings(&evidence[..3]),
        ["Be brief.", "Shipping is $40.", "Hello"]
    );
    let logged = &control(&event, &TAPE).evidence[0];
    assert_eq!(evidence[0].as_ptr(), logged.as_ptr());
}

#[test]
fn a_judge_is_shown_each_call_with_its_result() {
    let passages = logged_evidence(&sales(), Some(&pattern()));
    assert_eq!(
        strings(
            passages
                .iter()
                .map(|p| format!("[{}] {}", p.source, p.text))
        ),
        [
            "[system prompt] Be brief.",
            "[history] user: Hello",
            "[history] assistant: Looking.",
            "[history] account({}) returned:\nTier 2",
            "[history] assistant: Welcome",
            "[retrieved text] <doc>Drums hold 200 l</doc>",
            "[tool call] price({\"sku\":\"B-7\"}) returned:\n$1,250",
            "[tool call] stock({}) returned:\n40",
            "[tool call] stock({}) returned:\n39",
        ]
    );
}
