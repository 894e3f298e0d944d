//! Very long texts. Work that grew with the square of one would not finish.

use reenact_judges::{
    AnswerKey, Evidence, FactSet, Grade, Reader, differ_in_substance, plant_errors,
};

use crate::{facts_of, stated, stated_in};

/// Texts up to this size are read whole.
const WHOLE: usize = 256 << 10;

fn joined(count: usize, piece: impl Fn(usize) -> String) -> String {
    (0..count).map(piece).collect()
}

/// Four letters that differ for each number.
fn word(n: usize) -> String {
    let letter = |place: u32| char::from(b"bcdfghjklmnpqrtvwxz"[n / 19_usize.pow(place) % 19]);
    (0..4).map(letter).collect()
}

fn grade(question: &str, expected: &str, answer: &str) -> Grade {
    let reader = Reader::default();
    let (question, answer) = (reader.question(question), reader.prose(answer));
    AnswerKey::new(&reader, &question, [expected], None).grade(&answer, answer.declines(&question))
}

#[test]
fn amounts_that_all_state_one_another_get_a_few_places_each() {
    let text = joined(30_000, |n| format!("${} ", 50_000_000 + n));
    let facts = facts_of(&text);
    let places = Reader::default().read(&text).places(&facts);
    assert_eq!(places.len(), 30_000);
    for (fact, places) in facts.facts().iter().zip(&places) {
        assert!((1..=16).contains(&places.len()));
        assert!(
            places
                .iter()
                .all(|at| text[at.clone()].len() == fact.text().len())
        );
    }
}

#[test]
fn a_cut_between_sections_loses_no_fact_and_makes_none() {
    const PIECE: &str = "é Acme Supply got $1.25 million or ";
    for shift in 0..PIECE.len() {
        let text = "x".repeat(shift) + " " + &PIECE.repeat(WHOLE / PIECE.len() + 500);
        let facts = facts_of(&text);
        let texts: Vec<_> = facts.facts().iter().map(|fact| fact.text()).collect();
        assert_eq!(texts, ["Acme Supply", "$1.25 million"], "{shift}");
        if shift % 8 == 0 {
            let places = Reader::default().read(&text).places(&facts);
            let count = text.matches(PIECE).count();
            assert_eq!([places[0].len(), places[1].len()], [count; 2]);
            assert_eq!(stated(&facts_of("It was 25 million."), &text), 0);
        }
    }
}

#[test]
fn a_long_array_is_json_in_every_section() {
    let reader = Reader::for_locale("de").unwrap();
    let text = format!("[{}7]", "1.234,".repeat(WHOLE / 2));
    let count = |fact| stated_in(&reader, &FactSet::by_rules(&reader, fact, ""), &text);
    assert_eq!([count("Es sind 1,234."), count("Es sind 1234,1.")], [1, 0]);
}

#[test]
fn only_so_many_facts_of_a_text_are_held() {
    let text = joined(60_000, |n| format!("${n}\n"));
    assert_eq!(facts_of(&text).facts().len(), 50_000);
}

#[test]
fn thousands_of_texts_are_asked_as_one() {
    let reader = Reader::default();
    let texts: Vec<_> = (0..40_000)
        .map(|n| format!("Supply has KX-{n} for Acme"))
        .collect();
    let readings: Vec<_> = texts.iter().map(|text| reader.read(text)).collect();
    let evidence = Evidence::new(&readings);
    let facts = facts_of(&joined(40_000, |n| format!("KX-{}, ", 2 * n)));
    let found = facts.facts().iter().filter(|fact| evidence.states(fact));
    assert_eq!(found.count(), 20_000);
    assert!(!evidence.states(&facts_of("It is Acme Supply.").facts()[0]));
}

#[test]
fn thousands_of_clauses_are_graded_under_a_long_question() {
    let question = joined(500_000, |n| format!("{}.5,", n % 7)) + "what is the price?";
    let answer = joined(25_000, |n| format!("${}\n", 1000 + n));
    assert_eq!(grade(&question, "$77.31", &answer), Grade::Wrong);
    assert_eq!(
        grade(&question, "$77.31", &(answer + "$77.31")),
        Grade::Correct
    );
}

#[test]
fn one_giant_sentence_is_graded() {
    let words = joined(50_000, |n| word(n) + " ");
    let (rose, fell) = (format!("{words}rose"), format!("{words}fell"));
    assert_eq!(grade("How did it go?", &rose, &fell), Grade::Wrong);
    assert_eq!(
        grade(&format!("Is {words}?"), "Yes", &words),
        Grade::Correct
    );
    let (five, six) = (format!("Yes, {words}$5"), format!("Yes, {words}$6"));
    assert_eq!(grade("Is it?", &five, &six), Grade::Wrong);
    let name = joined(40_000, |n| format!("Q{} ", word(n)));
    assert_eq!(
        grade("Who?", &name, &format!("It is {name}")),
        Grade::Correct
    );
}

#[test]
fn a_refusal_before_thousands_of_sentences_is_seen() {
    let answer = format!(
        "I do not know. {}{}",
        "$5. ".repeat(30_000),
        "Thanks. ".repeat(15_000)
    );
    assert_eq!(grade("What is it?", "Paris", &answer), Grade::Declined);
}

#[test]
fn nothing_is_concluded_from_the_start_of_a_text_that_is_too_long_to_read() {
    let reader = Reader::default();
    let start = "It is $40. ".repeat(WHOLE / 10);
    let (one, other) = (start.clone() + "It is.", start + "No, it is $55.");
    assert_eq!(grade("What is it?", "$40", &other), Grade::Ungraded);
    assert_eq!(grade("What is it?", &other, &other), Grade::Correct);
    let [question, ours, theirs] = ["What is it?", &one, &other].map(|text| reader.prose(text));
    assert!(differ_in_substance(&question, &ours, &theirs));
    assert_eq!(plant_errors(&reader, &one, &facts_of("$40"), 1), None);
}
