//! Answers that hold the expected words or figure, and are still not the expected answer.

use reenact_judges::Grade::{Correct, Declined, Ungraded, Wrong};

use crate::grades::assert_grades;

#[test]
fn the_same_figure_in_an_opposite_statement_is_not_correct() {
    let answers = [
        (Wrong, "Revenue fell 6%."),
        (Correct, "Revenue grew 6% while costs fell."),
    ];
    assert_grades("How did revenue change?", "Revenue rose 6%.", &answers);
    let answers = [(Wrong, "Refunds are forbidden within 30 days of purchase.")];
    assert_grades(
        "What is the policy?",
        "Refunds are allowed within 30 days of purchase.",
        &answers,
    );
    let answers = [
        (Ungraded, "It is $10 per year."),
        (Correct, "It is $10 a month."),
    ];
    assert_grades("What is the fee?", "$10 per month", &answers);
    assert_grades(
        "How old?",
        "at least 18",
        &[(Wrong, "You must be under 18.")],
    );
}

#[test]
fn an_answer_that_only_mentions_the_reference_is_not_correct() {
    assert_grades(
        "What was revenue in 2023?",
        "$40 million",
        &[
            (
                Wrong,
                "Revenue was $60 million in 2023, up from $40 million in 2022.",
            ),
            (Wrong, "Revenue was $60 million, up from $40 million."),
            (
                Correct,
                "Revenue was $40 million in 2023, up from $30 million in 2022.",
            ),
        ],
    );
    assert_grades(
        "Which is larger, Mars or Venus?",
        "Venus",
        &[
            (Ungraded, "Mars is larger than Venus."),
            (Correct, "Venus is larger than Mars."),
            (Correct, "Of Mars and Venus, Venus is larger."),
        ],
    );
    assert_grades(
        "Label it.",
        "positive",
        &[(Ungraded, "Negative. There is little positive in it.")],
    );
    assert_grades(
        "What is the capital of Australia?",
        "Canberra",
        &[
            (Ungraded, "Either Sydney, Melbourne or Canberra."),
            (
                Wrong,
                "Sydney. I don't have information about its population.",
            ),
            (Declined, "That's outside what I can help with."),
        ],
    );
}

#[test]
fn names_that_differ_in_their_last_sign_are_different() {
    let answers = [(Wrong, "World War II"), (Correct, "It was World War I.")];
    assert_grades("In which war did he die?", "World War I", &answers);
    assert_grades(
        "Which language?",
        "C++",
        &[(Wrong, "C#"), (Correct, "It is c++.")],
    );
    assert_grades("Which grade?", "A+", &[(Wrong, "A-")]);
    assert_grades("Which version?", "3.11", &[(Wrong, "3.12")]);
}

#[test]
fn an_option_may_be_given_by_its_letter_or_its_text() {
    for question in [
        "Which is second?\nA. Mars\nB. Venus",
        "Which is second? (A) Mars (B) Venus",
    ] {
        for expected in ["Venus", "B"] {
            let answers = [
                (Correct, "B"),
                (Correct, "Venus."),
                (Correct, r#"{"answer":"B"}"#),
                (Wrong, "A"),
                (Wrong, "Mars"),
            ];
            assert_grades(question, expected, &answers);
        }
    }
}
