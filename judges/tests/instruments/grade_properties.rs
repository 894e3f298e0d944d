//! What holds for the grade of any text.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use reenact_judges::Grade::Correct;

use crate::grades::grade;

/// Pieces that the rules give a meaning to, a bar apart.
const PIECES: &str = " | | |\n|.|,|?|(|)|[|]|_|'|$|%|-|0|1|40|2026|3.5|万|亿|元|年|月|三|十|不|是|é|İ|ß|\\|\\boxed{|}|\
    yes|No|not|n't|The answer is|Therefore|and|or|Paris|New|B|B-7|one|million|km|I don't know|However";

pub fn any_text() -> impl Strategy<Value = String> {
    let piece = select(PIECES.split('|').collect::<Vec<_>>());
    proptest::collection::vec(piece, 0..14).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 2000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_text_is_right_against_itself_and_nothing_panics(
        question in any_text(), expected in any_text(), answer in any_text(),
    ) {
        grade(&question, &[&expected], None, &answer);
        prop_assert_eq!(grade(&question, &[&expected], None, &expected), Correct);
    }

    #[test]
    fn style_does_not_change_a_right_answers_grade(
        price in 10..5000_u32,
        stock in 2..900_u32,
        opening in select(vec!["", "Sure! ", "Thanks for asking.\n\n", "Here is what I found:\n"]),
        form in 0..4_usize,
        closing in select(vec!["", " Let me know if you need more.", "\n\nI can't promise that this lasts.", " Delivery is $7."]),
    ) {
        let forms = [
            format!("KX-4 costs ${price}, and we have {stock} units."),
            format!("{stock} units of KX-4 are in stock at {price} dollars each."),
            format!("- **SKU:** KX-4\n- **Stock:** {stock}\n- **Price:** USD {price}.00"),
            format!("KX-4, ${price}, {stock} left"),
        ];
        let answer = format!("{opening}{}{closing}", forms[form]);
        prop_assert_eq!(grade("What do you have?", &[&forms[0]], None, &answer), Correct, "{}", answer);
    }
}
