//! Reads a currency from its sign, code or name.

use std::collections::HashMap;
use std::sync::LazyLock;

use super::currency_list::{LISTED, listed};
use super::lexicon::{ByKey, Keyword};
use super::locale::Locale;
use super::token::{Kind, Tokens, join_keys};
use super::value::Unit;

/// Codes that more often mean something else before a number, as in "TOP 10". The first three do so after one too.
const EVERYDAY_CODES: [&str; 14] = [
    "ALL", "TOP", "CUP", "AMD", "PHP", "COP", "BSD", "CRC", "SOS", "SVC", "SDG", "BOB", "MOP",
    "SCR",
];

/// The countries that may stand before "$" or "dollars".
const COUNTRIES: [(&[&str], &str); 9] = [
    (&["us", "american"], "usd"),
    (&["c", "ca", "can"], "cad"),
    (&["a", "au"], "aud"),
    (&["nz"], "nzd"),
    (&["s"], "sgd"),
    (&["hk"], "hkd"),
    (&["nt"], "twd"),
    (&["r"], "brl"),
    (&["mx"], "mxn"),
];

const MAX_NAME_WORDS: usize = 4;

/// Codes by the key of a full name, such as "Swiss francs".
static BY_NAME: LazyLock<HashMap<u64, &str, ByKey>> = LazyLock::new(|| {
    let mut codes = HashMap::default();
    for listed in LISTED.iter() {
        for name in [listed.name.clone(), format!("{}s", listed.name)] {
            let tokens = Tokens::new(&name, Locale::DEFAULT).all;
            let key = join_keys(tokens.iter().map(|token| token.key));
            codes.insert(key, listed.code.as_str());
        }
    }
    codes
});

/// A currency as it is written.
#[derive(Clone, Copy)]
pub(super) struct Named {
    pub unit: Unit,
    /// The power of ten in a code such as "MEUR".
    pub scale: u8,
    pub end: usize,
}

fn named(name: &'static str, end: usize) -> Named {
    Named {
        unit: Unit::Currency(name),
        scale: 0,
        end,
    }
}

fn by_keyword(tokens: &Tokens, at: usize) -> Option<Named> {
    let Keyword::Unit(Unit::Currency(name)) = tokens.at(at).keyword()? else {
        return None;
    };
    let next = tokens.at(at + 1);
    Some(named(
        name,
        at + 1 + usize::from(next.is('$') && next.touches()),
    ))
}

/// "THB", and "MEUR" or "kUSD" with their scale.
fn by_code(tokens: &Tokens, at: usize, everyday: &[&str]) -> Option<Named> {
    let text = tokens.str(at);
    let (prefix, code) = text.split_at_checked(text.len().checked_sub(3)?)?;
    let scale = match prefix {
        "" => 0,
        "k" | "K" | "T" => 3,
        "m" | "M" => 6,
        _ => return None,
    };
    let major = [
        "USD", "EUR", "GBP", "CHF", "SEK", "NOK", "DKK", "AUD", "CAD",
    ];
    if !code.bytes().all(|letter| letter.is_ascii_uppercase())
        || everyday.contains(&code)
        || scale > 0 && !major.contains(&code)
    {
        return None;
    }
    Some(Named {
        scale,
        ..named(&listed(&code.to_lowercase())?.code, at + 1)
    })
}

/// "US$", "US $" and "U.S. dollars".
fn by_country(tokens: &Tokens, at: usize) -> Option<Named> {
    let token = tokens.at(at);
    let dotted = token.reads("u") && tokens.at(at + 1).is('.') && tokens.at(at + 2).reads("s");
    let after = if dotted {
        at + 3 + usize::from(tokens.at(at + 3).is('.'))
    } else {
        at + 1
    };
    let after = after
        + usize::from(
            tokens.at(after).is('-') && tokens.at(after).touches() && !tokens.at(after + 1).is('$'),
        );
    let next = tokens.at(after);
    // In "Send us $5" and "Plan A $5", the word before the sign is not a country.
    let sign = next.is('$')
        && (next.touches()
            || dotted
            || token.len() == 2 && !tokens.str(at).contains(char::is_lowercase));
    let noun = next.reads_any(&["dollar", "dollars"]) && (dotted || token.len() > 1);
    if !next.near() || !sign && !noun {
        return None;
    }
    let (_, name) = COUNTRIES
        .iter()
        .find(|(countries, _)| dotted || token.reads_any(countries))?;
    Some(named(name, after + 1))
}

fn by_name(tokens: &Tokens, at: usize) -> Option<Named> {
    let (mut key, mut longest) = (tokens.at(at).key, None);
    for next in (at + 1..at + MAX_NAME_WORDS)
        .take_while(|&next| tokens.at(next).kind == Kind::Word && tokens.at(next).near())
    {
        key = join_keys([key, tokens.at(next).key]);
        longest = BY_NAME
            .get(&key)
            .map(|code| named(code, next + 1))
            .or(longest);
    }
    longest
}

/// "French francs": a nationality that the list does not pair with this noun.
fn by_nationality(tokens: &Tokens, at: usize) -> Option<Named> {
    let next = tokens.at(at + 1);
    let found = by_keyword(tokens, at + 1).filter(|_| next.kind == Kind::Word && next.near())?;
    let endings = [
        "ish", "ian", "ean", "can", "ese", "nch", "tch", "sche", "schen", "zer",
    ];
    endings
        .iter()
        .any(|ending| tokens.str(at).ends_with(ending))
        .then_some(found)
}

/// The currency after an amount.
pub(super) fn trailing(tokens: &Tokens, at: usize) -> Option<Named> {
    if tokens.at(at).kind != Kind::Word {
        return by_keyword(tokens, at);
    }
    let won = tokens.at(at).reads("won")
        && matches!(tokens.before(at, 1).keyword(), Some(Keyword::Scale(_)));
    by_name(tokens, at)
        .or_else(|| by_keyword(tokens, at))
        .or_else(|| by_code(tokens, at, &EVERYDAY_CODES[..3]))
        .or_else(|| by_country(tokens, at))
        .or_else(|| by_nationality(tokens, at))
        .or(won.then(|| named("krw", at + 1)))
}

/// Signs and codes come before an amount; words such as "euros" do not.
pub(super) fn leading(tokens: &Tokens, at: usize) -> Option<Named> {
    let token = tokens.at(at);
    let is_major = |found: &Named| !found.unit.is_minor() && token.len() <= 3;
    let found = match token.kind {
        Kind::Mark => by_keyword(tokens, at).filter(is_major),
        Kind::Word if token.len() <= 4 => by_keyword(tokens, at)
            .filter(is_major)
            .or_else(|| by_code(tokens, at, &EVERYDAY_CODES))
            .or_else(|| by_country(tokens, at).filter(|found| tokens.before(found.end, 1).is('$'))),
        _ => None,
    }?;
    let filler = tokens.at(found.end).is('$')
        || token.reads_any(&["rs", "kr"]) && tokens.at(found.end).is('.');
    Some(Named {
        end: found.end + usize::from(filler),
        ..found
    })
}
