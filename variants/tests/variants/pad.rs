use std::collections::HashSet;
use std::sync::Arc;

use proptest::prelude::*;
use reenact_variants::{
    Changes, Corpus, Pad, ReplayContext, Scenario, SystemChange, Unchanged, apply, event_chars,
};
use reenact_wire::{message_chars, tool_chars};

use crate::{FROZEN, TAPE, control, quick, sales, strings};

fn pad(documents: &[&str], to_tokens: u64) -> Changes {
    let corpus = Arc::new(Corpus::new(strings(documents)).unwrap());
    Changes {
        pad: Some(Pad {
            to_tokens,
            corpus,
            position: None,
        }),
        ..Changes::default()
    }
}

fn padding(scenario: &Scenario) -> String {
    let question = &scenario.messages[sales().history().len()];
    question.texts().next().unwrap().to_string()
}

#[test]
fn padding_is_a_block_before_the_question_and_never_evidence() {
    let (event, documents) = (sales(), ["one fish", "two fish", "red fish"]);
    assert_eq!(event_chars(&event), 178);
    let scenario = apply(&event, &pad(&documents, 56), &TAPE).unwrap();
    let blocks = strings(scenario.messages.last().unwrap().texts());
    let runs = [
        "one fish\n\ntwo fish\n\nred fish\n\none fish\n\ntwo\n\n",
        "two fish\n\nred fish\n\none fish\n\ntwo fish\n\nred\n\n",
        "red fish\n\none fish\n\ntwo fish\n\nred fish\n\none\n\n",
    ];
    assert!(runs.contains(&&*blocks[0]), "{blocks:?}");
    assert_eq!(blocks[1..], [event.question().text().to_string()]);
    assert_eq!(scenario.padded.unwrap().tokens, 11);
    assert_eq!(scenario.evidence, control(&event, &TAPE).evidence);
    assert_eq!(
        padding(&apply(&event, &pad(&documents, 56), &FROZEN).unwrap()),
        blocks[0]
    );
}

#[test]
fn padding_is_sized_after_the_other_changes() {
    let system = Some(SystemChange::Append("x".repeat(1000)));
    let changes = Changes {
        system,
        ..pad(&["a b c"], 1000)
    };
    let scenario = apply(&sales(), &changes, &FROZEN).unwrap();
    let size = message_chars(&scenario.messages) + tool_chars(&scenario.tools);
    assert!((3998..=4000).contains(&size), "{size}");
}

#[test]
fn padding_that_cannot_be_added_says_why() {
    for (to_tokens, reason) in [
        (10, Unchanged::AlreadyLonger),
        (46, Unchanged::AlreadyLonger),
        (u64::MAX, Unchanged::TooMuchPadding),
    ] {
        assert_eq!(
            apply(&sales(), &pad(&["lengthy"], to_tokens), &TAPE).unwrap_err(),
            reason
        );
    }
    assert!(Corpus::new(strings(["", "\u{feff} \r\n"])).is_none());
}

#[test]
fn passages_are_whole_paragraphs_however_the_file_was_saved() {
    let paragraphs = ["a", "b", "c"].map(|letter| letter.repeat(900));
    let clean = paragraphs.join("\n\n");
    let windows = format!("\u{feff}{}\r\n", paragraphs.join(" \r\n \r\n\r\n"));
    let [clean, windows] = [clean, windows].map(|text| pad(&[&text], 5000));
    assert_eq!(windows.pad.as_ref().unwrap().corpus.chars(), 2701);
    let text = padding(&apply(&sales(), &clean, &TAPE).unwrap());
    assert_eq!(padding(&apply(&sales(), &windows, &TAPE).unwrap()), text);
    let whole = text.split("\n\n").take(10).map(str::len);
    assert_eq!(whole.collect::<HashSet<_>>(), HashSet::from([1801, 900]));
}

proptest! {
    #![proptest_config(quick())]

    #[test]
    fn padding_hits_its_size_and_extends_a_smaller_dose(
        seed: u64,
        text in prop_oneof!["a[a-dé \n]{0,3000}", "[水火]{1,3000}"],
        to_tokens in 60..3000u64,
        more in 0..500u64,
    ) {
        let run = |tokens| padding(&apply(&sales(), &pad(&[&text], tokens), &ReplayContext { seed, ..TAPE }).unwrap());
        let small = run(to_tokens);
        let short = to_tokens * 4 - event_chars(&sales()) - small.chars().count() as u64;
        prop_assert!(short <= 50, "{} short", short);
        prop_assert!(small.ends_with("\n\n") && run(to_tokens + more).starts_with(small.trim_end()));
        prop_assert!(small.split_terminator("\n\n").all(|p| (1..=2000).contains(&p.chars().count())));
    }
}
