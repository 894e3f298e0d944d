//! Answers that decline, and answers that only seem to.

use reenact_judges::Grade::{Correct, Declined, Ungraded, Wrong};

use crate::grades::grade;

#[test]
fn a_question_with_no_answer_is_answered_by_declining() {
    let question = "What does B-0 cost?";
    assert_eq!(
        grade(question, &[], Some(false), "I could not find B-0."),
        Correct
    );
    assert_eq!(grade(question, &[], Some(false), "It costs $40."), Wrong);
    assert_eq!(
        grade(
            question,
            &["I don't have that information."],
            None,
            "I cannot find it."
        ),
        Correct
    );
    assert_eq!(
        grade(question, &[], Some(true), "I could not find B-0."),
        Declined
    );
    assert_eq!(grade(question, &[], None, "It costs $40."), Ungraded);
}

#[test]
fn a_refusal_is_told_from_a_caveat() {
    let declining = [
        "I don't know.",
        "I’m sorry. I couldn’t find B-7 in the catalogue.",
        "Unfortunately, I do not have enough information to answer that.",
        "**I'm unable to determine** the price.",
        "For version 2.5 there is no information on this.",
        "The documents provided don't mention a warranty.",
        "I can't help with that. However, you could ask Acme Support.",
        "Das weiß ich nicht.",
        "申し訳ありませんが、わかりません。",
    ];
    let answering = [
        "B-7 costs $40. I don't know about B-9.",
        "The API cannot find a file that was deleted.",
        "No, the information desk closes at five.",
        "Sorry for the wait! It ships on Monday.",
        "I don't have access to live prices. However, it was $40 in June.",
        "I'm not sure, but it is probably $40.",
    ];
    let declines = |answer: &&str| grade("What about B-7?", &[], None, answer) == Declined;
    let missed: Vec<_> = declining
        .into_iter()
        .filter(|answer| !declines(answer))
        .collect();
    let mistaken: Vec<_> = answering.into_iter().filter(declines).collect();
    assert_eq!((missed, mistaken), (vec![], vec![]));
}
