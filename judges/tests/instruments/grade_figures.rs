//! The grade of an answer whose reference is a figure.

use reenact_judges::Grade::{Correct, Declined, Partial, Wrong};

use crate::grades::assert_grades;

#[test]
fn a_figure_is_matched_at_the_scale_that_the_question_asks_for() {
    assert_grades(
        "What was the FY2018 capital expenditure (in USD millions)?",
        "$1577.00",
        &[
            (Correct, "$1,577 million"),
            (Correct, "1577"),
            (Correct, "It was about $1.58 billion."),
            (
                Correct,
                "Purchases of equipment were $(1,577) million in FY2018.",
            ),
            (Wrong, "$1,373 million"),
            (Wrong, "$1,577 billion"),
            (
                Wrong,
                "It was $1,577 million in FY2017 and $1,700 million a year later. Therefore it was $1,700 million.",
            ),
            (
                Declined,
                "As an AI, I don't have access to real-time data. Please check the 10-K filing on the SEC website.",
            ),
            (
                Declined,
                "We need the cash flow statement. The text gives revenue of $32,765 million. Therefore it cannot be determined.",
            ),
        ],
    );
    assert_grades(
        "What was revenue?",
        "$1,577 million",
        &[
            (Correct, "$1.577 billion"),
            (Correct, "USD 1,577,000,000"),
            (Wrong, "$1,577"),
            (Wrong, "€1,577 million"),
        ],
    );
    assert_grades(
        "What is the price?",
        "$199.99",
        &[
            (Correct, "It costs 199.99 dollars."),
            (Wrong, "$199.00"),
            (Wrong, "It is not $199.99."),
        ],
    );
    assert_grades(
        "What is the price?",
        "$5",
        &[(Wrong, "$5 million"), (Wrong, "$5.20")],
    );
    assert_grades(
        "What is the margin?",
        "1.9%",
        &[(Correct, "1.94%"), (Correct, "0.019"), (Wrong, "2.4%")],
    );
    assert_grades(
        "What is the turnover ratio?",
        "24.26",
        &[(Correct, "It is 6,489 / 267.5 = 24.25."), (Wrong, "25.1")],
    );
    assert_grades(
        "How did it change?",
        "-5%",
        &[(Correct, "It fell by 5%."), (Wrong, "It rose by 5%.")],
    );
    assert_grades(
        "How many seats are there?",
        "435",
        &[(Correct, "four hundred and thirty-five"), (Wrong, "438")],
    );
    assert_grades(
        "How many moons has it?",
        "1",
        &[(Correct, "It has one moon."), (Wrong, "It has two.")],
    );
    assert_grades(
        "How long is it?",
        "1.5 km",
        &[(Correct, "1,500 metres"), (Wrong, "1.5 miles")],
    );
    assert_grades(
        "When did it open?",
        "3 March 1999",
        &[
            (Correct, "On March 3rd, 1999."),
            (Partial, "In 1999."),
            (Wrong, "On 4 March 1999."),
        ],
    );
    assert_grades(
        "When did it open?",
        "1999",
        &[(Correct, "On 3 March 1999."), (Wrong, "In 1998.")],
    );
}

#[test]
fn working_that_holds_the_result_by_chance_is_not_right() {
    let working = "Start with 12 + 4 = 16.\nThen 16 / 2 = 8.\nThen 8 - 5 = 3.\nThen 3 * 7 = 21.";
    for (grade, ending) in [
        (Wrong, ""),
        (Wrong, "\nSo there are \\boxed{21}."),
        (Wrong, "\n#### 21"),
        (Correct, "\nThe final answer is 8."),
        (Correct, "\nTherefore 8 are left."),
    ] {
        assert_grades(
            "How many are left?",
            "8",
            &[(grade, &format!("{working}{ending}"))],
        );
    }
}
