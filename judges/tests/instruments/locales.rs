use reenact_judges::{FactSet, Reader};

use crate::spellings::same;
use crate::{facts_of, listed, stated_in};

fn reader(tag: &str) -> Reader {
    Reader::for_locale(tag).unwrap()
}

#[test]
fn a_locale_sets_the_separators() {
    for tag in ["de", "fr", "es", "it", "pt-BR", "nl"] {
        same(
            tag,
            "€1,234.56",
            &[
                "1.234,56 €",
                "1 234,56 €",
                "1\u{202f}234,56\u{a0}€",
                "€ 1234,56",
                "**1.234,56** EUR",
                "€1,234.56",
            ],
        );
        same(tag, "1,234", &["1.234"]);
        same(tag, "1.234", &["1,234"]);
        same(tag, "0.25%", &["0,25 %", "0.25%"]);
        same(tag, "1,234,567", &["1.234.567", "1,234,567"]);
    }
    same(
        "de-CH",
        "CHF 1,234.50",
        &["CHF 1'234.50", "1’234.50 Franken"],
    );
    same("es-MX", "1,234", &["1,234"]);
    same(
        "en-IN",
        "₹12,345,678",
        &["₹1,23,45,678", "Rs. 1.2345678 crore"],
    );
    same("en-IN", "25,000,000", &["2 crore 50 lakh"]);
}

#[test]
fn a_locale_sets_the_order_and_names_of_dates() {
    same(
        "en-GB",
        "April 3, 2026",
        &["3/4/2026", "03/04/26", "2026-04-03", "3 April 2026"],
    );
    same(
        "de",
        "March 3, 2026",
        &["3. März 2026", "03.03.26", "dritten März 2026"],
    );
    same("de", "April 3", &["am 3.4. um", "3. April"]);
    same("fr", "August 1, 2026", &["1er août 2026", "le 01/08/2026"]);
    same(
        "es",
        "March 4, 2026",
        &["4 de marzo de 2026", "cuatro de marzo de 2026"],
    );
    same("it", "May 4, 2026", &["4 maggio 2026"]);
    same("pt", "March 4, 2026", &["4 de março de 2026"]);
    same("nl", "March 4, 2026", &["4 maart 2026"]);
}

#[test]
fn a_locale_sets_the_words() {
    same(
        "de",
        "€2.5M",
        &[
            "2,5 Mio. €",
            "zweieinhalb Millionen Euro",
            "zwei Millionen fünfhunderttausend Euro",
            "2.500 TEUR",
            "2.500.000,- €",
        ],
    );
    same("de", "1 trillion", &["eine Billion", "1.000 Milliarden"]);
    same("de", "21%", &["einundzwanzig Prozent"]);
    same("fr", "€2.5M", &["2,5 millions d'euros", "2,5 M€"]);
    same("fr", "92%", &["quatre-vingt-douze pour cent"]);
    same(
        "es",
        "$2B",
        &[
            "dos mil millones de dólares",
            "2 mil millones de dólares",
            "2.000 millones de dólares",
        ],
    );
    same("es", "35%", &["treinta y cinco por ciento"]);
    same("it", "23%", &["ventitré per cento"]);
    same("pt", "BRL 25", &["R$ 25,00", "vinte e cinco reais"]);
    same("nl", "24%", &["vierentwintig procent"]);
}

#[test]
fn json_numbers_mean_the_same_in_any_locale() {
    let (small, large) = (facts_of("1.234"), facts_of("1,234"));
    for tag in ["en", "de", "fr", "es"] {
        for json in [
            r#"{"a":1.234}"#,
            r#"{"a": 1.234, "b": 2}"#,
            "{\n  \"a\": [\n    7,\n    1.234\n  ]\n}",
            "[1.234,567]",
            "[1,234,null,1.234]",
            r#"["a",1.234,{"b":2}]"#,
            r#"{"body":"{\"a\":1.234,\"b\":2}"}"#,
            "{'a': 1.234}",
            r#"{"cut":1.234"#,
            "1.234\n",
        ] {
            let reading = reader(tag).read_evidence(json);
            assert_eq!(
                [&small, &large].map(|facts| reading.states(&facts.facts()[0])),
                [true, false],
                "{tag} {json}"
            );
        }
    }
    for text in [r#"{"preis":"1.234 €"}"#, "Preis: 1.234, sagt er", "1.234"] {
        assert_eq!(
            [&small, &large].map(|facts| stated_in(&reader("de"), facts, text)),
            [0, 1],
            "{text}"
        );
    }
}

#[test]
fn a_span_from_json_keeps_its_meaning() {
    let (reader, answer) = (reader("de"), r#"{"gewicht":1.234}"#);
    let facts = FactSet::new(&reader, &reader.spans(answer), answer, "");
    assert_eq!(
        ["1,234", "1.234"].map(|text| stated_in(&reader, &facts, text)),
        [1, 0]
    );
}

#[test]
fn german_nouns_and_articles_are_no_facts() {
    let answer = "Die Lieferung an die Acme GmbH kostet 1.234,56 €. Eine Rechnung schickt Ihnen DHL in 3 bis 5 Tagen.";
    assert_eq!(
        listed(&FactSet::by_rules(&reader("de"), answer, "")),
        "entity:Acme GmbH|money:1.234,56 €|entity:DHL|number:3 bis 5 Tagen|number:3 bis 5 Tagen"
    );
}

#[test]
fn a_tag_is_read_as_people_type_it() {
    assert_eq!(reader("de_de"), reader("de"));
    assert_eq!(reader("en-US"), Reader::default());
    let error = Reader::for_locale("german").unwrap_err().to_string();
    assert!(
        error.starts_with("unknown locale \"german\"; use one of en, en-US,"),
        "{error}"
    );
}
