use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use reenact_judges::{FactSet, Reader, plant_errors};

use crate::{facts_of, stated, stated_in};

/// Pieces that the reader gives a meaning to, a bar apart.
const PIECES: &str = " | | | |\n|-|–|.|,|:|/|(|)|[|]|$|€|%|#|**|_|@|\\|\\n|\\u00e9|\u{a0}|é|中|0|1|3|12|25|250|2026|48213|\
    M|k|T|Q|e|rd|pm|kg|USD|March|May|of|to|and|a|one|twenty|third|hundred|million|order|Acme|The|AB|quarter|\
    ½|half|thirds|dozen|point|minus|on|cents|dollars|Swiss|francs|MEUR|'|\"|{|}|000|zwei|eine|Mio|März|bis|vingt|mil|de|millones";

fn reader() -> impl Strategy<Value = Reader> {
    select(vec![
        "en", "en", "en-GB", "de", "de-CH", "fr", "es", "it", "pt", "nl",
    ])
    .prop_map(|tag| Reader::for_locale(tag).unwrap())
}

fn euros(thousands: u32) -> impl Strategy<Value = String> {
    let (millions, rest) = (thousands / 1000, thousands % 1000);
    select(vec![
        format!("{millions},{rest:03} Mio. €"),
        format!("{millions}.{rest:03}.000,00 €"),
        format!("EUR {millions} {rest:03} 000"),
        format!("{thousands} TEUR"),
        format!(r#"{{"total":{millions}.{rest:03}e6}}"#),
        format!("[0.5,{thousands}000.000,7]"),
    ])
}

fn text() -> impl Strategy<Value = String> {
    let pieces = prop::collection::vec(select(PIECES.split('|').collect::<Vec<_>>()), 0..24);
    prop_oneof![4 => pieces.prop_map(|pieces| pieces.concat()), 1 => any::<String>()]
}

fn dollars(thousands: u32) -> impl Strategy<Value = String> {
    let (millions, rest) = (thousands / 1000, thousands % 1000);
    select(vec![
        format!("${millions}.{rest:03}M"),
        format!("{millions}.{rest:03} million dollars"),
        format!("USD {millions},{rest:03},000"),
        format!("**${thousands}k**"),
        format!("| {thousands}000.00 USD |"),
    ])
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 1000,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_text_recalls_its_own_facts(text in text(), reader in reader()) {
        for facts in [FactSet::by_rules(&reader, &text, ""), FactSet::new(&reader, &reader.spans(&text), &text, "")] {
            prop_assert_eq!(stated_in(&reader, &facts, &text), facts.facts().len());
        }
    }

    #[test]
    fn a_question_that_gives_every_fact_leaves_none(text in text()) {
        let facts = FactSet::by_rules(&Reader::default(), &text, &text);
        prop_assert!(facts.is_empty());
        prop_assert_eq!(facts.echoes as usize, facts_of(&text).facts().len());
    }

    #[test]
    fn a_planted_copy_differs(text in text(), reader in reader(), seed: u64) {
        let planted = plant_errors(&reader, &text, &FactSet::by_rules(&reader, &text, ""), seed);
        prop_assert_ne!(planted, Some(text));
    }

    #[test]
    fn spelling_keeps_a_match_and_distance_loses_it(
        (fact, near, far) in (1000..900_000u32).prop_flat_map(|n| (dollars(n), dollars(n + n / 200), dollars(n + n / 200 + 1)))
    ) {
        let facts = facts_of(&fact);
        prop_assert_eq!((facts.facts().len(), stated(&facts, &near), stated(&facts, &far)), (1, 1, 0));
    }

    #[test]
    fn the_same_holds_with_a_decimal_comma(
        (fact, near, far) in (3000..900_000u32).prop_flat_map(|n| (euros(n), euros(n + n / 200), euros(n + n / 100 + 1)))
    ) {
        let reader = Reader::for_locale("de").unwrap();
        let facts = FactSet::by_rules(&reader, &fact, "[0.5,7]");
        let found = [near, far].map(|text| stated_in(&reader, &facts, &text));
        prop_assert_eq!((facts.facts().len(), found), (1, [1, 0]));
    }

    #[test]
    fn a_day_matches_itself_alone(year in 1990..2060, month in 1..=12, day in 1..28) {
        let facts = facts_of(&format!("{year}-{month:02}-{day:02}"));
        prop_assert_eq!(stated(&facts, &format!("{month}/{day}/{year}")), 1);
        prop_assert_eq!(stated(&facts, &format!("{month}/{}/{year}", day + 1)), 0);
    }
}
