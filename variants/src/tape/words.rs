//! Classifies the English words of a query. A word of any other language counts as a subject, which
//! makes matching stricter.

use std::collections::HashMap;
use std::sync::LazyLock;

/// Ordered from the least specific to the most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Kind {
    /// Grammar, and words for asking.
    Filler,
    /// A property that is asked about, such as `price`.
    Aspect,
    /// Possibly what the query is about.
    Subject,
    /// A word that picks out one thing.
    Name,
}

const FILLERS: &str = "a about all also am an and any are as at be been being but by can check \
    could describe did do does explain fetch find for from get give had has have help how i if in \
    into is it its know like list look lookup many me much my need of on or our per please provide \
    regarding related retrieve search see should show so some tell than that the their them then \
    there these they this those to up want was we were what when where which who whose why will \
    with would you your";

const ASPECTS: &str = "account address allowance amount availability available balance charge \
    client company condition contact contract cost count current customer data date day deadline \
    delivery description detail discount doc document documentation due duration expensive expiry \
    fee goods guide guideline history hour info information instruction inventory item latest \
    lead level limit long number option order overview period policy price procedure process product \
    profile quantity quote rate recent record refund renewal requirement result return rule schedule \
    ship sku spec specification status step stock summary term time timeline today total unit value \
    warranty window";

/// These tell two things apart even in lower case.
const NAMES: &str = "no non not never without except excluding don't doesn't isn't can't cannot \
    before after above below over under zero two three four five six seven eight nine ten eleven \
    twelve twenty thirty forty fifty hundred thousand million billion first second third fourth \
    january february march april june july august september october november december monday tuesday \
    wednesday thursday friday saturday sunday yesterday tomorrow lite max mini plus pro ultra xl xs";

static KINDS: LazyLock<HashMap<String, Kind>> = LazyLock::new(|| {
    let spelt = |list: &'static str, kind| list.split(' ').map(move |word| (word.to_owned(), kind));
    spelt(FILLERS, Kind::Filler)
        .chain(spelt(NAMES, Kind::Name))
        .collect()
});

static ASPECT_STEMS: LazyLock<Vec<String>> =
    LazyLock::new(|| ASPECTS.split(' ').map(stem).collect());

/// The kind of a word in lower case.
pub(super) fn kind(word: &str) -> Kind {
    match KINDS.get(word) {
        Some(kind) => *kind,
        // A single letter is a name, as in "plan b" and "vitamin d".
        None if word.len() == 1 => Kind::Name,
        None if ASPECT_STEMS.contains(&stem(word)) => Kind::Aspect,
        None => Kind::Subject,
    }
}

/// A word without its inflection, so that `prices`, `priced` and `pricing` are one.
pub(super) fn stem(word: &str) -> String {
    fn without<'a>(word: &'a str, endings: &[&str]) -> &'a str {
        let mut stems = endings
            .iter()
            .filter_map(|ending| word.strip_suffix(ending));
        stems.find(|stem| stem.len() >= 3).unwrap_or(word)
    }
    let singular = match word.ends_with("ss") {
        true => word,
        false => without(word, &["ies", "s"]),
    };
    let stem = without(singular, &["ing", "ied", "ed", "e", "y"]);
    match stem.as_bytes() {
        // Undo a doubled consonant, as in "shipping" and "cancelled".
        [_, _, .., a, b] if a == b && b.is_ascii() => stem[..stem.len() - 1].to_owned(),
        _ => stem.to_owned(),
    }
}
