use reenact_judges::{FactSet, Reader, plant_errors};

use crate::matching::check;
use crate::{facts_of, listed, stated, stated_in};

#[test]
fn a_bare_number_states_money_or_a_percentage() {
    check(
        "$1.2M",
        &[
            "| Revenue | 1.2 |",
            "Revenue 1.2 Costs 0.8",
            "it was 1.2 million",
        ],
        &["1.2 million users"],
    );
    check("12.5%", &[r#"{"margin": 0.125}"#], &["12.5 visits"]);
    check(
        "$1,250",
        &[
            r#"{"price": 1250}"#,
            "the price is 1250",
            "1250 per drum",
            "it costs 1,250 a drum",
            "1250 for drums",
            "1250 plus taxes",
            "1250 includes fees",
            "1250 excluding taxes",
            "1250 is the price",
            "1250\nDrums",
        ],
        &[
            "1,250 drums",
            "1,250 people",
            "1,250+ stores",
            "1250 long-term users",
        ],
    );
}

#[test]
fn a_count_or_a_number_in_words_is_not_bare() {
    check(
        "$2B",
        &["two billion dollars"],
        &[
            "i have two questions first",
            "just two",
            "the 2nd",
            "see page 2",
            "a 2-step plan",
            "2 long days",
            "2-3 reasons",
        ],
    );
    check(
        "$3M",
        &["| 3 |"],
        &["There are 3 possible reasons", "3 very different reasons"],
    );
    check("100%", &[r#"{"share":1}"#], &["i have 1 question", "one"]);
    check(
        "2 days",
        &["2", "two days", "2 full days"],
        &["2 questions", "2 full weeks"],
    );
    check(
        "3 reasons",
        &["3", "three", "3 causes"],
        &["$3M", "3%", "3 kg"],
    );
    check("order 4821", &["4821 ships today"], &[]);
    check("twelve", &["$12"], &["$12M"]);
    let german = Reader::for_locale("de").unwrap();
    let facts = FactSet::by_rules(&german, "3 Mio. €", "");
    assert_eq!(stated_in(&german, &facts, "es gibt 3 Gründe"), 0);
    assert_eq!(stated_in(&german, &facts, "es sind 3 pro Jahr"), 1);
}

#[test]
fn citations_and_counters_state_nothing() {
    check("100%", &[], &["step 1 is to ask"]);
    for fact in ["2%", "2 days", "$2", "2"] {
        check(
            fact,
            &[r#"{"n":[2]}"#, "[2]", "[1,2]", "[[1],[2]]"],
            &[
                "i cannot say [2]",
                "so.[^2]",
                "so [1][2]",
                "so [1], [2].",
                "so [1, 2].",
                "so [1-2]",
                "option 2",
                "step #2",
                "step two",
                "steps 1-2",
            ],
        );
    }
}

#[test]
fn a_unit_is_read_past_its_qualifier() {
    check(
        "5 business days",
        &[
            "five working days",
            "5 days",
            "5 workdays",
            "a 5-business-day wait",
        ],
        &["5 weeks", "5 business weeks", "5 business plans"],
    );
    check("30 calendar days", &["30 days"], &["30 months"]);
}

#[test]
fn a_quarter_keeps_its_fiscal_year() {
    check(
        "Q3 2026",
        &[
            "Q3 FY26",
            "Q3FY26",
            "FY26 Q3",
            "Q3 FY2026",
            "Q3 fiscal 2026",
        ],
        &[
            "Q3 FY25",
            "Q3 FY 25",
            "Q3 FY'25",
            "FY25 Q3",
            "FY2025-Q3",
            "Q3 of fiscal year 2025",
        ],
    );
    check("Q3 FY25", &["Q3 2025"], &["Q3 FY26"]);
    check("FY25", &["Q3 FY25"], &["Q3 FY26"]);
}

#[test]
fn latex_commas_group_digits() {
    check(
        "$1,250",
        &[r"\(\$1{,}250\)", r"\boxed{1{,}250}", "$1{,}250$"],
        &[r"\$1{,}250{,}000"],
    );
    check("250", &[], &[r"\boxed{1{,}250}"]);
}

#[test]
fn a_certain_decimal_comma_is_read_in_every_locale() {
    check(
        "1.234,56 €",
        &["€1,234.56", "1.234,56", "1 234,56 €", "EUR 1234,56"],
        &["9.876,56 €", "56 €", "1.234"],
    );
    check(
        "12,50 €",
        &[
            "€12.50",
            "€12,5",
            "12,50 EUR",
            "12,50-14,50 €",
            "€10,50-12,50",
        ],
        &["99,50 €", "50 €", "12"],
    );
    check("12,5 %", &["12.5%", "12,5%"], &["5%"]);
    assert_eq!(listed(&facts_of("$1,250")), "money:$1,250");
}

#[test]
fn commas_still_part_arrays_and_rows() {
    let facts = facts_of("1.234 and then 56");
    for text in [
        "[1.234,56]",
        "[7,1.234,56]",
        "[1.234,56,7]",
        "[1.234,56, 7]",
        "a,1.234,56",
        "1.234,56,a",
        "1.234, 56",
    ] {
        assert_eq!(stated(&facts, text), 2, "{text}");
    }
    check(
        "50%",
        &["a,12,50%", "12,50%,a", "10,20,50%", "12, 50%"],
        &["12,50%"],
    );
}

#[test]
fn these_spellings_can_be_corrupted() {
    let answer = r"it took 5 business days in Q3 FY25 [2], for 3 reasons, at \$1{,}250 or 12,50 €";
    let facts = facts_of(answer);
    assert_eq!(stated(&facts, answer), 5);
    for seed in 0..20 {
        let planted = plant_errors(&Reader::default(), answer, &facts, seed).unwrap();
        assert_eq!(stated(&facts, &planted), 0, "{planted}");
    }
}
