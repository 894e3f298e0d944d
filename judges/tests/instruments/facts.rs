use reenact_judges::FactType::{Date, Entity, Money, Number, Percent};
use reenact_judges::{Assessment, Context, FactSet, FactType, Fate, Reader, Reading, Span, assess};

use crate::{facts_of, listed, stated};

fn picked(spans: &[(FactType, &str)], reference: &str, question: &str) -> FactSet {
    let spans: Vec<_> = spans
        .iter()
        .map(|&(kind, text)| Span {
            kind,
            text: text.into(),
        })
        .collect();
    FactSet::new(&Reader::default(), &spans, reference, question)
}

#[test]
fn the_rules_pick_values_and_names_but_not_layout() {
    let answer = "## Account Summary\n\n**Key Points**\n1. **Total price:** $1,250 from Bank of America.\n\
        2. Delivery Date: March 3, 2026\n\n| Supplier Name | Share |\n|---|---|\n| Globex | 12% |\n\n\
        However, one drum of B-7 went to New York [1]. Contact Northwind Traders. IBM agreed. Shipping takes 3 days.";
    assert_eq!(
        listed(&facts_of(answer)),
        "money:$1,250|entity:Bank of America|date:March 3, 2026|entity:Globex|percent:12%|entity:B-7|\
         entity:New York|entity:Northwind Traders|entity:IBM|number:3 days"
    );
    assert_eq!(listed(&facts_of("Paris.")), "entity:Paris");
    assert_eq!(
        listed(&facts_of("Leg: One Way, Arrival Airport: John F. Kennedy")),
        "entity:One Way|entity:John F. Kennedy"
    );
    for empty in [
        "",
        "Hello!",
        "Thanks.",
        "Sorry, I can't help. Please try again.",
    ] {
        assert_eq!(listed(&facts_of(empty)), "");
    }
}

#[test]
fn invented_spans_and_echoes_are_dropped_and_counted() {
    let spans = [
        (Entity, "B-7"),
        (Money, "$1,250"),
        (Money, "1250 dollars"),
        (Money, "$1,251"),
        (Entity, "Globex"),
        (Number, "7"),
        (Entity, " "),
    ];
    let facts = picked(&spans, "B-7 is $1,250 a drum.", "What does b-7 cost?");
    assert_eq!(
        (listed(&facts).as_str(), facts.invented, facts.echoes),
        ("money:$1,250", 4, 1)
    );
}

#[test]
fn a_span_is_read_despite_its_type_and_extra_words() {
    let reference = "The Acme Corp order 4821 of a Boeing 737, part AB-40, cost $1.2M per 100 units, up 5% on May 3.";
    let spans = [
        (Number, "the Acme Corp order"),
        (Entity, "4821"),
        (Entity, "Boeing 737"),
        (Entity, "part AB-40"),
        (Money, "cost $1.2M per 100 units"),
        (Date, "up 5%"),
        (Percent, "on May 3"),
    ];
    assert_eq!(
        listed(&picked(&spans, reference, "")),
        "entity:Acme Corp|entity:4821|entity:Boeing 737|entity:AB-40|money:$1.2M|percent:5%|date:May 3"
    );
    assert_eq!(
        listed(&picked(&[(Number, "1.2")], reference, "")),
        "money:$1.2M"
    );
    assert_eq!(
        stated(&picked(&[(Entity, "4821")], "It is 4821.", ""), "4822"),
        0
    );
}

#[test]
fn a_range_is_two_facts_in_one_span() {
    let facts = facts_of("$5–10 million");
    assert_eq!(
        (
            facts.facts().len(),
            stated(&facts, "$5M"),
            stated(&facts, "$5M to $10M")
        ),
        (2, 1, 2)
    );
    assert_eq!(
        serde_json::to_string(&facts.spans()).unwrap(),
        r#"[{"type":"money","text":"$5–10 million"}]"#
    );
}

#[test]
fn many_names_are_found_as_few_are() {
    let name = |n: u8| {
        format!(
            "at Mill {}{}",
            char::from(b'A' + n / 26),
            char::from(b'A' + n % 26)
        )
    };
    let text = |names: std::ops::Range<u8>| names.map(name).collect::<Vec<_>>().join(", ");
    assert_eq!(stated(&facts_of(&text(0..130)), &text(100..200)), 30);
}

fn assessed(reference: &str, answer: &str) -> Assessment {
    let reader = Reader::default();
    let question = "How is B-7 doing?";
    let (shown, available) = (reader.read("[100, 200]"), reader.read("200 or 300"));
    let context = Context {
        answer: &reader.read(answer),
        question: &reader.read(question),
        reference: &reader.read(reference),
        shown: &[&shown],
        available: &[&available],
    };
    assess(&FactSet::by_rules(&reader, reference, question), &context)
}

#[test]
fn each_missed_fact_has_a_stage() {
    let expected = Assessment {
        own: FactSet::by_rules(&Reader::default(), "B-7: $100, $900", "How is B-7 doing?"),
        recall: Some(0.25),
        f1: Some(1.0 / 3.0),
        grounding: Some(0.5),
        fates: vec![
            Fate::Found,
            Fate::NotUsed,
            Fate::NotFetched,
            Fate::Unavailable,
        ],
    };
    assert_eq!(
        assessed("B-7: $100, $200, $300, $400", "B-7: $100, $900"),
        expected
    );
}

#[test]
fn no_facts_is_not_applicable_and_an_empty_answer_is_zero() {
    let scores = |found: Assessment| (found.recall, found.f1, found.grounding);
    assert_eq!(
        scores(assessed("Hello!", "It is $100.")),
        (None, None, Some(1.0))
    );
    assert_eq!(scores(assessed("$100", "")), (Some(0.0), Some(0.0), None));
    assert_eq!(
        scores(assessed("from Acme", "acme")),
        (Some(1.0), Some(1.0), None)
    );
}

#[test]
fn a_reading_is_shared_among_threads() {
    let (facts, reading): (_, Reading) = (facts_of("$5"), Reader::default().read("5 dollars"));
    let found =
        std::thread::scope(|scope| scope.spawn(|| reading.states(&facts.facts()[0])).join());
    assert!(found.unwrap());
}

#[test]
fn a_text_that_was_read_as_prose_gives_the_same_facts() {
    let reader = Reader::default();
    let question = "What did Ann Lee pay?";
    let wanted = FactSet::by_rules(&reader, "It was $1,250, and then $77.", question);
    // The longer texts are looked up in sections, and the longest is not all read as prose.
    for padding in [0, 2_000, 30_000] {
        let text = "and so on ".repeat(padding) + "Ann Lee paid Acme $1,250 on March 3, 2027.";
        let prose = reader.prose(&text);
        let facts = FactSet::of_reading(&prose.reading(), &reader.read(question));
        assert_eq!(facts, FactSet::by_rules(&reader, &text, question));
        assert_eq!((facts.facts().len(), facts.echoes), (3, 1));
        assert_eq!(wanted.share_stated_in(&prose.reading()), Some(0.5));
    }
}
