use reenact_judges::{FactSet, Reader, plant_errors};

use crate::{facts_of, stated};

const ANSWER: &str = "We sold Acme Corp twelve drums of B-7 for $1,250.00 (USD 1250) on 3rd of March 2026 at 2:30 PM, \
    up 5–10% since 2019. IBM and Acme Corp pay 0.25 each in Q3 2026.";

#[test]
fn every_fact_is_corrupted_in_the_same_style() {
    let facts = facts_of(ANSWER);
    let shape = |text: &str| text.replace(char::is_alphanumeric, "");
    for seed in 0..50 {
        let planted = plant_errors(&Reader::default(), ANSWER, &facts, seed).unwrap();
        assert_eq!(stated(&facts, &planted), 0, "{planted}");
        assert_eq!(shape(&planted), shape(ANSWER));
        assert!(planted.len().abs_diff(ANSWER.len()) <= 5, "{planted}");
    }
}

#[test]
fn a_seed_fixes_the_copy() {
    let planted = plant_errors(&Reader::default(), ANSWER, &facts_of(ANSWER), 7);
    assert_eq!(
        planted.unwrap(),
        "We sold Onyx Corp thirteen drums of B-4 for $5,250.00 (USD 5250) on 6th of March 2026 at 9:30 PM, \
         up 3–50% since 2018. EXI and Onyx Corp pay 0.85 each in Q1 2026."
    );
}

#[test]
fn only_facts_are_corrupted() {
    let reader = Reader::default();
    let facts = FactSet::by_rules(&reader, "B-7 is $40.", "What does B-7 cost?");
    assert!(
        plant_errors(&reader, "B-7 is $40.", &facts, 1)
            .unwrap()
            .starts_with("B-7 is $")
    );
    assert_eq!(plant_errors(&reader, "B-7 is $90.", &facts, 1), None);
    assert_eq!(
        plant_errors(&reader, "Hello!", &facts_of("Hello!"), 1),
        None
    );
}

#[test]
fn a_corrupted_value_is_never_another_fact() {
    let answer = "sizes 1, 2, 3, 4, 5, 6, 7, 8, 9 and two, in 2026, due 2026-03-03, as One Way";
    let facts = facts_of(answer);
    assert_eq!(
        stated(
            &facts,
            &plant_errors(&Reader::default(), answer, &facts, 3).unwrap()
        ),
        0
    );
}
