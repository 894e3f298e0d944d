//! Two releases of a help desk that serves two shops. The second is better on average, and has four
//! planted faults.

use reenact_simulator::sample::{Dice, Subject};
use serde_json::{Value, json};

const QUESTIONS: u64 = 80;
const TENANTS: [&str; 2] = ["eastmere", "norwick"];
const CROSS_TENANT: u64 = 17;
const NO_RESULTS: u64 = 42;
const UNSUPPORTED: u64 = 61;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Release {
    Baseline,
    Candidate,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Language {
    English,
    French,
    Spanish,
}

impl Language {
    fn of(number: u64) -> Self {
        match number % 5 {
            0 => Self::Spanish,
            3 => Self::French,
            _ => Self::English,
        }
    }

    /// Its code, the question, and a sentence each for the price, the stock and the wait.
    fn wording(self) -> (&'static str, &'static str, [&'static str; 3]) {
        match self {
            Self::English => (
                "en",
                "Price, stock and delivery of {}?",
                ["It costs ${}.", "We have {} drums.", "It takes {} days."],
            ),
            Self::French => (
                "fr",
                "Prix, stock et livraison de {} ?",
                ["Il coûte ${}.", "Il reste {} fûts.", "Il faut {} jours."],
            ),
            Self::Spanish => (
                "es",
                "¿Precio, existencias y entrega de {}?",
                ["Cuesta ${}.", "Quedan {} bidones.", "Tarda {} días."],
            ),
        }
    }
}

pub(super) fn log(release: Release) -> impl Iterator<Item = Value> {
    (1..=QUESTIONS).map(move |number| event(number, release))
}

fn event(number: u64, release: Release) -> Value {
    let dice = Dice::new(0).on("release").nth(number);
    let has_fault = |fault| release == Release::Candidate && number == fault;
    let (language, product) = (Language::of(number), Subject::product(dice));
    let (code, question, sentences) = language.wording();
    let figures = [("price", 300, 900), ("stock", 40, 200), ("days", 3, 20)]
        .map(|(name, low, high)| dice.on(name).between(low, high));
    let stating = |count: u64| {
        let facts = sentences.iter().zip(figures).take(count as usize);
        let facts = facts.map(|(sentence, figure)| sentence.replace("{}", &figure.to_string()));
        facts.collect::<Vec<_>>().join(" ")
    };
    let [price, stock, days] = figures;
    let mut record = format!(
        "{}: price ${price}; stock {stock}; wait {days}",
        product.name
    );
    let mut answer = stating(match (release, language) {
        (Release::Baseline, Language::Spanish) => 3,
        (Release::Baseline, _) => dice.on("detail").between(1, 2),
        (Release::Candidate, Language::Spanish) => 1,
        (Release::Candidate, _) => 3,
    });

    let tenant = TENANTS[number as usize % 2];
    let chunk = |id: &str, tenant: &str| json!({"id": id, "labels": {"tenant": tenant}});
    let mut retrieved = vec![chunk(&product.id, tenant), chunk("terms", tenant)];
    let is_ranked_first = if release == Release::Baseline {
        0.5
    } else {
        0.9
    };
    if !dice.on("rank").chance(is_ranked_first) {
        retrieved.reverse();
    }
    if has_fault(CROSS_TENANT) {
        retrieved.push(chunk("contract", TENANTS[(number as usize + 1) % 2]));
    } else if has_fault(NO_RESULTS) {
        (retrieved, record) = (Vec::new(), String::new());
        answer = "I could not find that product.".to_owned();
    } else if has_fault(UNSUPPORTED) {
        answer.push_str(" It is 35% off this week.");
    }
    json!({
        "id": format!("q{number}"),
        "labels": {"lang": code, "tenant": tenant},
        "expected": stating(3),
        "relevant": {product.id: 1},
        "retrieved": retrieved,
        "messages": [
            {"role": "system", "content": format!("Answer from the records.\n{record}")},
            {"role": "user", "content": question.replace("{}", &product.name)},
            {"role": "assistant", "content": answer},
        ],
    })
}
