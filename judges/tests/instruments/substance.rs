//! Whether two answers say the same, and the small errors that are planted to test a judge.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use reenact_judges::{Reader, SmallError, differ_in_substance, plant_small_error, word_overlap};

use crate::grade_properties::any_text;
use crate::{facts_of, listed};

const QUESTION: &str = "What about the kettle: is it new or used?";

fn differ(one: &str, other: &str) -> bool {
    let reader = Reader::default();
    differ_in_substance(
        &reader.question(QUESTION),
        &reader.prose(one),
        &reader.prose(other),
    )
}

#[test]
fn a_small_change_of_meaning_is_a_change() {
    let missed = [
        ("It costs $1,050.", "It costs $1,055."),
        ("It costs $40.", "It costs $40. It has a lifetime warranty."),
        ("It is refundable.", "It isn't refundable."),
        (
            "It is not cheap, and it is refundable.",
            "It is cheap, and it is not refundable.",
        ),
        (
            "B-7 costs $40 and B-9 costs $55.",
            "B-7 costs $55 and B-9 costs $40.",
        ),
        ("It rose from $40 to $55.", "It rose from $55 to $40."),
        ("Sales rose 5%.", "Sales fell 5%."),
        ("Yes, at $40.", "No, at $40."),
        ("Ann beat Bo.", "Bo beat Ann."),
        ("New", "Used"),
        ("A", "B"),
        ("It costs $40.", ""),
        ("负责人是张伟，价格为40元。", "负责人是李娜，价格为40元。"),
        ("担当は田中です。", "担当は佐藤です。"),
        (r#"{"refund": true}"#, r#"{"refund": false}"#),
    ];
    let missed: Vec<_> = missed.into_iter().filter(|(a, b)| !differ(a, b)).collect();
    assert_eq!(missed, []);
}

#[test]
fn wording_order_and_courtesy_are_no_change() {
    let mistaken = [
        (
            "It costs $1,200.",
            "The price of the kettle is 1200 dollars.",
        ),
        (
            "It costs $40.",
            "Sure! It costs **$40**. Let me know if you need anything else.",
        ),
        ("B-7 costs $40 and B-9 costs $55.", "- B-9: $55\n- B-7: $40"),
        ("It ships on 3 March 2026.", "Shipping is on 2026-03-03."),
        ("It is not refundable.", "It isn't refundable."),
        ("Yes.", "yes"),
        ("价格为3.5万元。", "价格是35000元。"),
    ];
    let mistaken: Vec<_> = mistaken.into_iter().filter(|(a, b)| differ(a, b)).collect();
    assert_eq!(mistaken, []);
}

#[test]
fn shared_words_leave_out_the_questions_unless_there_are_no_others() {
    let reader = Reader::default();
    let overlap = |a, b| {
        word_overlap(
            &reader.question(QUESTION),
            &reader.prose(a),
            &reader.prose(b),
        )
    };
    assert_eq!(overlap("The kettle boils fast.", "The kettle leaks."), 0.0);
    assert_eq!(
        overlap("It boils fast.", "The kettle is boiling quietly."),
        0.5
    );
    assert_eq!(
        [overlap("Used", "used."), overlap("Used", "New")],
        [1.0, 0.0]
    );
}

#[test]
fn chinese_and_japanese_figures_are_facts() {
    assert_eq!(
        listed(&facts_of(
            "一些客户在2026年3月3日付了3.5万元，即百分之十二，共两千三百个。"
        )),
        "date:2026年3月3日|money:3.5万元|percent:百分之十二|number:两千三百"
    );
    assert_eq!(
        listed(&facts_of("売上は1億2000万円、成長率は１２％です。")),
        "money:1億2000万円|percent:１２％"
    );
}

#[test]
fn each_small_error_changes_one_thing() {
    let answer = "B-7 costs $40 and B-9 costs $55. Both are refundable.";
    let plant = |answer, kind| plant_small_error(&Reader::default(), answer, QUESTION, kind, 0);
    let [figure, negation, exchange, added] =
        SmallError::ALL.map(|kind| plant(answer, kind).unwrap());
    assert!(
        !figure.contains("$40") && figure.ends_with("B-9 costs $55. Both are refundable."),
        "{figure}"
    );
    assert_eq!(
        negation,
        "B-7 costs $40 and B-9 costs $55. Both are not refundable."
    );
    assert_eq!(
        exchange,
        "B-9 costs $40 and B-7 costs $55. Both are refundable."
    );
    assert!(
        added.starts_with(answer) && differ(answer, &added),
        "{added}"
    );
    assert_eq!(
        plant("Yes, it is.", SmallError::Negation).as_deref(),
        Some("No, it is.")
    );
    assert_eq!(
        plant("It comes at $40, $55 or $70.", SmallError::Exchange),
        None
    );
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 2000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn the_order_of_two_answers_does_not_matter(one in any_text(), other in any_text()) {
        prop_assert_eq!(differ(&one, &other), differ(&other, &one));
    }

    #[test]
    fn a_planted_error_changes_the_text(answer in any_text(), seed: u64) {
        for kind in SmallError::ALL {
            let copy = plant_small_error(&Reader::default(), &answer, QUESTION, kind, seed);
            prop_assert_ne!(copy.as_ref(), Some(&answer));
        }
    }
}
