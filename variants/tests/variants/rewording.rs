use proptest::prelude::*;
use reenact_variants::Source;
use serde_json::json;

use crate::{quick, tape::source};

const RESULT: &str = "Acme (a rival of Globex) buys latex-free nitrile gloves. \
    Staff may carry unused vacation days into the next year.";

fn search(logged: &str, asked: &str) -> Source {
    let [logged, asked] = [logged, asked].map(|query| json!({"query": query}).to_string());
    source(&logged, RESULT, &asked)
}

#[test]
fn a_reworded_query_is_answered() {
    for (logged, asked) in [
        ("B-7 price", "What does b-7 cost per drum?"),
        ("status of order 4417", "order #4417 tracking status"),
        ("refund policy", "What is our policy on refunds?"),
        ("refund policy", "return policy for online purchases"),
        ("Acme renewal date", "when does acme's contract renew"),
        ("nitrile gloves pricing", "price of a nitrile glove"),
        (
            "shipping times to Norway",
            "how long does delivery to Norway take",
        ),
        ("flights from Oslo to Rome", "Oslo to Rome flight options"),
        (
            "employee vacation rollover rules",
            "carry unused vacation days",
        ),
        ("Preis für B-7", "B-7 Preis"),
    ] {
        assert_eq!(
            search(logged, asked),
            Source::Approximate,
            "{logged} / {asked}"
        );
    }
}

#[test]
fn a_query_about_something_else_is_a_miss() {
    for (one, other) in [
        ("B-7 price", "B-9 price"),
        ("B-7 price", "B-7 and B-9 price"),
        ("status of order 4417", "order status"),
        ("Acme renewal date", "Globex renewal date"),
        ("acme renewal date", "globex renewal date"),
        ("acme Q3 revenue", "earnings of globex in Q3"),
        ("Acme renewal", "Acme Europe renewal"),
        ("account of Robert", "account of Roberts"),
        ("Will Smith account", "Bill Smith account"),
        ("ann@example.com orders", "ann@example.org orders"),
        ("nitrile gloves price", "price of gloves in latex"),
        ("widget price", "widget pro price"),
        ("plan a price", "plan b price"),
        ("revenue in the us", "revenue in the uk"),
        ("invoices for march", "invoices for april"),
        ("paid invoices", "invoices not paid"),
        ("flights from Oslo to Rome", "flights from Rome to Oslo"),
        ("convert 5 into 10 parts", "convert 10 into 5 parts"),
        ("gloves at .5 mm", "gloves at 5 mm"),
        ("gloves for $100", "gloves for €100"),
        ("orders where total > 5", "orders where total < 5"),
        ("10 - 2", "10 / 2"),
        ("refund policy", "weather in paris"),
        ("张三的订单", "李四的订单"),
        ("what is it", "who are you"),
    ] {
        assert_eq!(search(one, other), Source::Miss, "{one} / {other}");
        assert_eq!(search(other, one), Source::Miss, "{other} / {one}");
    }
}

proptest! {
    #![proptest_config(quick())]

    #[test]
    fn another_subject_is_a_miss_in_any_wording(
        subjects in prop_oneof![
            ("[A-M]-[0-9]{1,4}", "[N-Z]-[0-9]{1,4}"),
            ("Z[a-f]{3,6}", "Q[a-f]{3,6}"),
            ("z[a-f]{3,6}", "q[a-f]{3,6}"),
        ],
        wordings in Just(["{} gloves price", "what do gloves cost for {}?", "{} glove invoices and quotes"]).prop_shuffle(),
    ) {
        let logged = wordings[0].replace("{}", &subjects.0);
        prop_assert_eq!(search(&logged, &wordings[1].replace("{}", &subjects.0)), Source::Approximate);
        prop_assert_eq!(search(&logged, &wordings[1].replace("{}", &subjects.1)), Source::Miss);
    }
}
