//! Measures the reader on Recognizers-Text, by the rule in `docs/instruments.md`.

use serde_json::Value as Json;
use xxhash_rust::xxh3::xxh3_64;

use super::value::{Moment, Unit, Value};
use crate::FactType::{self, Date, Money, Number, Percent};
use crate::Reader;

const FOLDER: &str = concat!(
    env!("CARGO_MANIFEST_DIR"),
    "/../../shared/data/recognizers-text"
);
const FILES: [(FactType, &str); 4] = [
    (Number, "NumberModel"),
    (Percent, "PercentModel"),
    (Money, "CurrencyModel"),
    (Date, "DateParser"),
];

const TARGET: f64 = 0.95;

const MINOR_UNITS: [&str; 3] = ["Cent", "Penny", "Pence"];
const SHARED_UNITS: [&str; 6] = ["Dollar", "Pound", "Euro", "Peso", "Franc", "Rupee"];
const MONTH_STEMS: &str = "jan feb mar mär apr may mai jun jul aug sep oct okt nov dec dez";
const RELATIVE_STEMS: &str = "next last this previous coming ago after before from later today tomorrow yesterday \
    nächst letzt dies vor nach heute morgen gestern";

fn text(json: &Json) -> &str {
    json.as_str().unwrap_or_default()
}

fn amount(label: &Json) -> Option<f64> {
    text(&label["Resolution"]["value"])
        .trim_end_matches('%')
        .replace(',', ".")
        .parse()
        .ok()
}

fn day(label: &Json) -> Option<Moment> {
    let [year, month, day] = text(&label["Value"]["Timex"])
        .split('-')
        .collect::<Vec<_>>()[..]
    else {
        return None;
    };
    Some(Moment::Day {
        year: year.parse().ok(),
        month: month.parse().ok()?,
        day: day.parse().ok()?,
    })
}

/// Codes that open with an underscore are that library's own.
fn iso_code(label: &Json) -> Option<String> {
    let code = label["Resolution"]["isoCurrency"].as_str()?;
    (!code.starts_with('_')).then(|| code.to_lowercase())
}

fn label_in_scope(kind: FactType, label: &Json) -> bool {
    let written = text(&label["Text"]).to_lowercase();
    let words = || written.split(|letter: char| !letter.is_alphabetic());
    let has = |stems: &str| words().any(|word| stems.split(' ').any(|stem| word.starts_with(stem)));
    if kind == Date {
        let numbers = written
            .split(|digit: char| !digit.is_ascii_digit())
            .filter(|run| !run.is_empty());
        return day(label).is_some()
            && (has(MONTH_STEMS) || numbers.count() >= 2)
            && !has(RELATIVE_STEMS);
    }
    let fraction = match label["Resolution"]["subtype"].as_str() {
        Some(subtype) => subtype == "fraction",
        None => {
            written.contains('/')
                || words().any(|word| word.ends_with("tel") || word.contains("halb"))
        }
    };
    let unit = text(&label["Resolution"]["unit"]);
    let known = written.contains(|sign| matches!(sign, '$' | '¢'..='¥' | '₠'..='₿'))
        || iso_code(label).is_some()
        || SHARED_UNITS.contains(&unit)
        || MINOR_UNITS.contains(&unit);
    amount(label).is_some() && !fraction && !written.contains('^') && (kind != Money || known)
}

fn is_of_kind(kind: FactType, value: &Value) -> bool {
    match (kind, value) {
        (Date, Value::Moment(Moment::Day { .. })) | (Number, Value::Figure(_)) => true,
        (Percent, Value::Figure(figure)) => figure.unit == Unit::Percent,
        (Money, Value::Figure(figure)) => {
            figure.unit.agrees_with(Unit::Currency("gbp")) && figure.unit != Unit::None
                || figure.unit.is_money()
        }
        _ => false,
    }
}

fn is_labelled(value: &Value, label: &Json) -> bool {
    let Value::Figure(figure) = value else {
        return day(label).map(Value::Moment) == Some(*value);
    };
    let minor = MINOR_UNITS.contains(&text(&label["Resolution"]["unit"]));
    let read = if minor { figure.written } else { figure.amount };
    let currency =
        iso_code(label).is_none_or(|code| figure.unit.agrees_with(Unit::Currency(code.leak())));
    currency && amount(label).is_some_and(|amount| (read - amount).abs() <= amount.abs() * 1e-9)
}

struct Outcome {
    in_scope: bool,
    held_out: bool,
    right: bool,
    false_readings: usize,
}

fn outcome(reader: &Reader, kind: FactType, case: &Json) -> Outcome {
    let (input, labels) = (text(&case["Input"]), case["Results"].as_array().unwrap());
    let values = reader
        .scan(input)
        .mentions
        .into_iter()
        .map(|mention| mention.value);
    let mut unclaimed: Vec<_> = values.filter(|value| is_of_kind(kind, value)).collect();
    let mut right = !labels.is_empty() || unclaimed.is_empty();
    for label in labels {
        let place = unclaimed.iter().position(|value| is_labelled(value, label));
        right &= place.map(|place| unclaimed.remove(place)).is_some();
    }
    let supported = ["NotSupported", "NotSupportedByDesign"]
        .iter()
        .all(|key| !text(&case[key]).contains("dotnet"));
    Outcome {
        in_scope: supported && labels.iter().all(|label| label_in_scope(kind, label)),
        held_out: xxh3_64(input.as_bytes()) % 2 == 1,
        right,
        false_readings: unclaimed.len(),
    }
}

/// The share that is right, and its cell in the table.
fn tally(outcomes: &[Outcome], keep: fn(&Outcome) -> bool) -> (f64, String) {
    let kept = || outcomes.iter().filter(|outcome| keep(outcome));
    let (right, all) = (
        kept().filter(|outcome| outcome.right).count(),
        kept().count(),
    );
    let share = right as f64 / all as f64;
    (share, format!("{right}/{all} ({:.1}%)", 100.0 * share))
}

/// Prints a row for each kind, and returns its share right and its false readings, in scope.
fn measure(language: &str, reader: &Reader) -> [(f64, usize); 4] {
    FILES.map(|(kind, file)| {
        let json = std::fs::read_to_string(format!("{FOLDER}/{language}/{file}.json")).unwrap();
        let cases: Vec<Json> = serde_json::from_str(json.trim_start_matches('\u{feff}')).unwrap();
        let outcomes: Vec<_> = cases
            .iter()
            .map(|case| outcome(reader, kind, case))
            .collect();
        let false_readings = |all: bool| -> usize {
            outcomes
                .iter()
                .filter(|outcome| all || outcome.in_scope)
                .map(|outcome| outcome.false_readings)
                .sum()
        };
        let (share, in_scope) = tally(&outcomes, |outcome| outcome.in_scope);
        println!(
            "| {language} {} | {} | {} | {in_scope} | {} | {} | {} |",
            kind.name(),
            tally(&outcomes, |outcome| outcome.in_scope && !outcome.held_out).1,
            tally(&outcomes, |outcome| outcome.in_scope && outcome.held_out).1,
            false_readings(false),
            tally(&outcomes, |_| true).1,
            false_readings(true),
        );
        (share, false_readings(false))
    })
}

#[test]
#[ignore = "needs the public data in ../shared"]
fn labelled_values_are_read() {
    println!(
        "| Cases | Development | Held out | In scope | False readings | Whole set | False readings |"
    );
    let english = measure("English", &Reader::default());
    let german = measure("German", &Reader::for_locale("de").unwrap());
    // Money meets the target. The other kinds do not, so they are held to their published figures.
    let english_bounds = [(0.863, 14), (0.764, 0), (TARGET, 8), (0.810, 2)];
    let german_bounds = [(0.810, 5), (0.933, 0), (TARGET, 0), (TARGET, 0)];
    for (measured, bounds) in [(english, english_bounds), (german, german_bounds)] {
        for ((share, false_readings), (least, most)) in measured.into_iter().zip(bounds) {
            assert!(
                share >= least && false_readings <= most,
                "{measured:?} against {bounds:?}"
            );
        }
    }
}
