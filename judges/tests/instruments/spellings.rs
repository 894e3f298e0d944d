use reenact_judges::{FactSet, Reader, plant_errors};

use crate::{facts_of, listed, stated, stated_in};

/// Each spelling is one fact, equal to `plain`, and loses it when an error is planted.
#[track_caller]
pub fn same(tag: &str, plain: &str, spellings: &[&str]) {
    let reader = Reader::for_locale(tag).unwrap();
    let wanted = facts_of(plain);
    assert_eq!(wanted.facts().len(), 1, "{plain}");
    let mut faults = Vec::new();
    for text in spellings {
        let facts = FactSet::by_rules(&reader, text, "");
        let kinds: Vec<_> = facts.facts().iter().map(|fact| fact.kind()).collect();
        if kinds != [wanted.facts()[0].kind()]
            || stated_in(&reader, &wanted, text) + stated(&facts, plain) != 2
        {
            faults.push(format!("{text}: {facts:?}"));
        }
        let survives = |&seed: &u64| {
            plant_errors(&reader, text, &facts, seed)
                .is_none_or(|copy| stated_in(&reader, &facts, &copy) > 0)
        };
        faults.extend(
            (0..8)
                .find(survives)
                .map(|seed| format!("{text}: not corrupted by seed {seed}")),
        );
    }
    assert!(faults.is_empty(), "{plain}: {faults:#?}");
}

#[test]
fn numbers_in_words_and_parts() {
    same(
        "en",
        "2,500,000",
        &[
            "two and a half million",
            "2.5 M",
            "2½ million",
            "2 1/2 million",
            "2.5mil",
            "2 million 500 thousand",
            "25 lakhs",
            "2 500 000",
            "2'500'000",
            "2.5 × 10^6",
            "two point five million",
        ],
    );
    same(
        "en",
        "500,000",
        &[
            "half a million",
            "a half million",
            "five hundred thousand",
            "500 000",
            "500 k",
        ],
    );
    same(
        "en",
        "750,000",
        &["three quarters of a million", "¾ million"],
    );
    same("en", "0.6667", &["two thirds", "two-thirds", "⅔"]);
    same("en", "36", &["three dozen", "3 dozen"]);
    same("en", "6", &["half a dozen"]);
    same("en", "-5.5", &["minus five point five", "negative 5.5"]);
    same(
        "en",
        "12.5%",
        &[
            "twelve and a half percent",
            "12½%",
            "twelve point five per cent",
        ],
    );
}

#[test]
fn money_in_cents_and_other_currencies() {
    same(
        "en",
        "$3.50",
        &[
            "3 dollars and 50 cents",
            "three dollars fifty",
            "350 cents",
            "350¢",
            "US $3.50",
            "3.5 U.S. dollars",
            "usd 3.50",
        ],
    );
    same("en", "£0.50", &["50p", "fifty pence"]);
    same("en", "CHF 900", &["900 Swiss francs", "900 francs"]);
    same(
        "en",
        "THB 900",
        &["฿900", "900 baht", "900 Thai baht", "900 THB"],
    );
    same(
        "en",
        "€60M",
        &["MEUR 60", "60 MEUR", "60 M€", "60,000 kEUR"],
    );
    assert_eq!(
        stated(&facts_of("900 Mexican pesos"), "900 COP, 900 Chilean pesos"),
        0
    );
    assert_eq!(stated(&facts_of("50 cents"), "$50"), 0);
}

#[test]
fn dates_in_words_and_without_a_year() {
    same(
        "en",
        "2018-04-21",
        &[
            "April twenty-one, two thousand and eighteen",
            "the 21st day of April 2018",
            "2018 April 21",
            "4/21, 2018",
            "04-21-18",
            "April 21st, twenty eighteen",
        ],
    );
    same("en", "April 21", &["on 4/21", "04/21", "Apr-21", "21-Apr"]);
    assert_eq!(stated(&facts_of("April 21"), "leaving 4/21"), 1);
}

#[test]
fn look_alikes_stay_apart() {
    for (text, facts) in [
        ("passed 7/22 tests", "number:7|number:22"),
        ("2 500 ml bottles", "number:2|number:500 ml"),
        ("$2 million and 40 staff", "money:$2 million|number:40"),
        ("$ 20.00 $ 37.97", "money:$ 20.00|money:$ 37.97"),
        ("the last three quarters", "number:three"),
        ("half of the one third party", ""),
        ("in March two people left", "entity:March|number:two"),
        ("see the TOP 10", "entity:TOP|number:10"),
        (
            "it was 5 dollars and 20 people paid",
            "money:5 dollars|number:20",
        ),
    ] {
        assert_eq!(listed(&facts_of(text)), facts);
    }
    assert_eq!(stated(&facts_of("1"), "Which one is the one?"), 0);
    assert_eq!(stated(&facts_of("$50"), "the fare minus $50"), 1);
}

#[test]
fn dates_with_stray_commas_and_spaces_are_read() {
    let facts = facts_of("It ends on 2016-06-22.");
    for text in [
        "June, 22 2016",
        "22nd, June 2016",
        "2016, June 22nd",
        "June 22 in 2016",
        "6 / 22 / 2016",
    ] {
        assert_eq!(stated(&facts_of(text), "2016-06-22"), 1, "{text}");
        assert_eq!(stated(&facts_of(text), "2017-06-22"), 0, "{text}");
    }
    assert_eq!(stated(&facts, "In June, 22 people left."), 0);
}

#[test]
fn a_long_text_states_what_its_paragraphs_state() {
    let paragraph = |n: usize| {
        format!(
            "Depot K-{n} owes ${},000 by 20{}-03-03, as agreed in writing.\n\n",
            2 << (n % 20),
            30 + n % 7
        )
    };
    let text: String = (0..3000).map(paragraph).collect();
    let present = facts_of("K-2999 and K-0 and K-1500 owe $16 thousand by March 3, 2036.");
    assert_eq!((present.facts().len(), stated(&present, &text)), (5, 5));
    assert_eq!(
        stated(&facts_of("K-3000 owes $24,000 by March 3, 2037."), &text),
        0
    );
}
