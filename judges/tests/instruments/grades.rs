//! The rules that grade an answer against what its event expects.

use reenact_judges::Grade::{Correct, Declined, Partial, Ungraded, Wrong};
use reenact_judges::{AnswerKey, Grade, Reader};

pub fn grade(question: &str, accepted: &[&str], answerable: Option<bool>, answer: &str) -> Grade {
    let reader = Reader::default();
    let (question, answer) = (reader.question(question), reader.prose(answer));
    let key = AnswerKey::new(&reader, &question, accepted.iter().copied(), answerable);
    key.grade(&answer, answer.declines(&question))
}

/// Lists every answer that gets another grade, so that one run shows them all.
#[track_caller]
pub fn assert_grades(question: &str, expected: &str, answers: &[(Grade, &str)]) {
    let found = answers
        .iter()
        .map(|&(due, answer)| (due, grade(question, &[expected], None, answer), answer));
    let misgraded: Vec<_> = found.filter(|(due, found, _)| due != found).collect();
    assert!(misgraded.is_empty(), "against {expected:?}: {misgraded:#?}");
}

#[test]
fn a_name_is_matched_in_any_wording() {
    assert_grades(
        "What is the capital of France?",
        "Paris",
        &[
            (Correct, "paris"),
            (Correct, "The capital of France is **Paris**, on the Seine."),
            (Correct, "It is not Lyon, but Paris."),
            (Wrong, "Lyon."),
            (Wrong, "It is Lyon, not Paris."),
            (Wrong, "The capital is not Paris."),
            (
                Wrong,
                "Paris is the largest city, and Vichy was once the seat. The answer is Vichy.",
            ),
            (
                Wrong,
                "Two cities come to mind. Paris is large. Therefore the capital is Lyon.",
            ),
            (Wrong, ""),
            (Declined, "I'm sorry, I don't know."),
        ],
    );
    assert_grades(
        "Who wrote it?",
        "Gabriel García Márquez",
        &[
            (Correct, "It was written by Gabriel Garcia Marquez."),
            (Correct, "García Márquez"),
            (Wrong, "Mario Vargas Llosa wrote it."),
        ],
    );
    assert_grades(
        "Which state is it in?",
        "New York",
        &[
            (Correct, "In New York State."),
            (Wrong, "New Jersey"),
            (Wrong, "It is in New Mexico."),
        ],
    );
    assert_grades(
        "Who was the sixth president?",
        "John Quincy Adams",
        &[(Correct, "John Q. Adams"), (Wrong, "John Tyler was.")],
    );
    assert_grades(
        "Who was the last Tudor king?",
        "Edward VI",
        &[
            (Correct, "King Edward VI."),
            (Wrong, "Edward VII"),
            (Wrong, "It was Henry VIII."),
        ],
    );
    assert_grades(
        "Who was queen?",
        "Elizabeth I",
        &[(Correct, "Queen Elizabeth I"), (Wrong, "Elizabeth II")],
    );
    assert_grades("Who was queen?", "Elizabeth II", &[(Wrong, "Elizabeth I")]);
    assert_grades("Which country?", "Austria", &[(Wrong, "Australia")]);
    assert_grades(
        "Which mission landed first?",
        "Apollo 11",
        &[
            (Correct, "It was Apollo 11, in 1969."),
            (Wrong, "Apollo 12"),
        ],
    );
}

#[test]
fn any_accepted_answer_is_right() {
    let accepted = ["Mumbai", "Bombay"];
    assert_eq!(
        grade("Which city?", &accepted, None, "Bombay, as it was then."),
        Correct
    );
    assert_eq!(grade("Which city?", &accepted, None, "Delhi."), Wrong);
}

#[test]
fn a_label_must_be_that_label() {
    let question = "Is this review positive, negative or neutral? It broke in a week.";
    assert_grades(
        question,
        "negative",
        &[
            (Correct, "Negative"),
            (Correct, "The review is negative."),
            (Wrong, "positive"),
            (Wrong, "It is neutral, not negative."),
            (
                Wrong,
                "It could be negative, as it broke. Overall, it is neutral.",
            ),
        ],
    );
    assert_grades(
        "Classify: my card was charged.",
        "card_payment_fee",
        &[
            (Correct, "card_payment_fee"),
            (Correct, "Intent: `card_payment_fee`"),
            (Wrong, "card_payment_declined"),
            (Wrong, "card_payment_fee_charged"),
        ],
    );
    assert_grades(
        "Classify the ticket.",
        "billing issue",
        &[(Correct, "Billing issue"), (Wrong, "technical issue")],
    );
    assert_grades(
        "Is it spam?",
        "not spam",
        &[(Correct, "Not spam"), (Wrong, "spam")],
    );
    assert_grades(
        "Is it spam?",
        "spam",
        &[(Correct, "Spam."), (Wrong, "not spam")],
    );
    assert_grades(
        "Which is a planet?\nA. Sun\nB. Mars",
        "B",
        &[
            (Correct, "B"),
            (Correct, "(b) Mars"),
            (Correct, "A star is no planet, so the answer is B."),
            (Wrong, "A. Sun"),
            (Ungraded, "A red one."),
        ],
    );
}

#[test]
fn a_yes_or_no_is_read_from_the_conclusion() {
    assert_grades(
        "Is the deposit refundable?",
        "yes",
        &[
            (Correct, "Yes, within 30 days. No fee applies."),
            (Correct, "Sure! Yes, it is."),
            (Correct, "The deposit is refundable."),
            (Correct, "No rule forbids it. Answer: yes"),
            (Wrong, "No. Some say yes, but they are wrong."),
            (Wrong, "The deposit isn't refundable."),
            (Wrong, "One might think yes.\n\n[No]"),
            (Ungraded, "You get your money back."),
        ],
    );
    assert_grades(
        "Is the firm capital-intensive?",
        "No, its fixed assets are only 20% of all assets.",
        &[
            (Correct, "No, it is not."),
            (
                Correct,
                "No. Its capital spending is 5.1% of revenue, which is low.",
            ),
            (Wrong, "Yes, its fixed assets are 20% of all assets."),
            (Wrong, "No, its fixed assets are only 35% of all assets."),
        ],
    );
    assert_grades(
        "Is it prime?",
        "false",
        &[(Correct, "No."), (Wrong, "True")],
    );
}

#[test]
fn retrieved_text_in_the_message_is_no_part_of_the_question() {
    for message in [
        "Context:\nThe kettle sells for $40 and ships from Leeds.\n\nWhat is the price of the kettle?",
        "What is the price of the kettle?\n\nThe kettle sells for $40 and ships from Leeds.",
        "The kettle sells for $40 and ships from Leeds. What is the price of the kettle?",
    ] {
        assert_grades(
            message,
            "It retails at $40.",
            &[(Correct, "$40"), (Wrong, "It retails at $45.")],
        );
    }
}

#[test]
fn a_longer_reference_is_matched_by_its_facts() {
    let expected =
        "B-7 costs $40 and B-9 costs $55. They ship from Leeds, and both are refundable.";
    assert_grades(
        "What are the terms?",
        expected,
        &[
            (
                Correct,
                "From Leeds we ship B-9 at $55, and B-7 at $40. Shipping is $3.",
            ),
            (Partial, "B-7 costs $40, and ships from Leeds."),
            (
                Wrong,
                "B-7 costs $45 and B-9 costs $55. They ship from Leeds.",
            ),
            (
                Wrong,
                "B-7 costs $55 and B-9 costs $40. They ship from Leeds.",
            ),
            (
                Wrong,
                "B-7 costs $40 and B-9 costs $55. They ship from York.",
            ),
            (
                Wrong,
                "B-7 costs $40 and B-9 costs $55. They ship from Leeds, and both are not refundable.",
            ),
        ],
    );
    let prose = "Hold the power button until the light blinks, then pair the speaker again from the settings menu.";
    assert_grades(
        "How do I reset it?",
        prose,
        &[
            (
                Correct,
                "Hold down the power button until its light blinks. Then pair the speaker again in the settings menu.",
            ),
            (Ungraded, "Long-press on/off, and reconnect."),
        ],
    );
}

#[test]
fn chinese_and_japanese_are_graded_where_rules_can_tell() {
    assert_grades(
        "负责人是谁？",
        "张伟",
        &[
            (Correct, "负责人是张伟。"),
            (Wrong, "负责人是李娜。"),
            (Declined, "抱歉，我不知道。"),
        ],
    );
    assert_grades(
        "收入是多少？",
        "3.5万元",
        &[
            (Correct, "收入为35,000元。"),
            (Correct, "三万五千元"),
            (Wrong, "3.5亿元"),
        ],
    );
    assert_grades(
        "売上はいくらですか？",
        "1億2000万円",
        &[
            (Correct, "売上は１.２億円です。"),
            (Wrong, "売上は1200万円です。"),
        ],
    );
    assert_grades(
        "何时发货？",
        "2026年3月3日",
        &[(Correct, "2026-03-03"), (Wrong, "2026年3月4日发货")],
    );
    assert_grades(
        "可以退款吗？",
        "是",
        &[(Correct, "是的，可以退款。"), (Wrong, "不，不可以。")],
    );
    assert_grades(
        "情况如何？",
        "负责人是张伟，价格为40元。",
        &[
            (Ungraded, "负责人是李娜，价格为40元。"),
            (Wrong, "负责人是张伟，价格为45元。"),
        ],
    );
}
