//! The currencies that the reader knows. `iso_currency` supplies the ISO 4217 list.

use std::sync::LazyLock;

/// Spellings that mean a currency in any letter case. Commas separate currencies, and each one's
/// first spelling is its name.
pub(super) const SPELLINGS: &str = "$ dollar dollars buck bucks,¢ cent cents penny pennies,pence,usd,cad,aud,nzd,sgd,hkd,\
    eur € euro euros,gbp £ sterling quid,¥,jpy yen 円,cny rmb yuan renminbi 元,inr ₹,rupee rs,chf,krw ₩ won,brl reais,mxn,\
    rub ₽,ruble rouble roubles,sek,nok,dkk,krone kroner krona kronor kr,pln zł zloty zlotys,czk kč,zar,aed,ils ₪,ngn ₦,\
    btc ₿ bitcoin bitcoins,try ₺,lira lire,uah ₴,vnd ₫ dong,php ₱,thb ฿,crc ₡,kzt ₸,pyg ₲,ghs ₵,lak ₭,mnt ₮,gel ₾,azn ₼,\
    fim markka markkaa,esp peseta pesetas,grd drachma drachmas,dem deutschmark deutschmarks";

/// Names in `SPELLINGS` that are ordinary words in lower case, and so are not matched.
pub(super) const NAMES_ONLY: [&str; 9] = [
    "try", "php", "crc", "gel", "mnt", "fim", "esp", "dem", "won",
];

/// Nouns that are a currency only after their country.
const EVERYDAY_NOUNS: [&str; 12] = [
    "real", "mark", "sol", "som", "colon", "gold", "dram", "kip", "leone", "pound", "won",
    "soberano",
];

pub(super) struct Listed {
    pub code: String,
    pub name: String,
}

impl Listed {
    /// The noun that it shares with other currencies, such as "peso".
    fn noun(&self) -> &str {
        match self.name.rsplit([' ', '/']).next().unwrap_or_default() {
            "dollar" => "$",
            "kronor" | "króna" => "krone",
            "beac" | "bceao" | "pacifique)" => "franc",
            noun => noun,
        }
    }
}

pub(super) static LISTED: LazyLock<Vec<Listed>> = LazyLock::new(|| {
    let all = (0..1000).filter_map(iso_currency::Currency::from_numeric);
    let money = all.filter(|currency| !currency.is_fund() && !currency.is_special());
    let mut listed: Vec<_> = money
        .map(|currency| Listed {
            code: currency.code().to_lowercase(),
            name: currency.name().to_lowercase(),
        })
        .collect();
    listed.sort_by(|one, other| one.code.cmp(&other.code));
    listed
});

pub(super) fn listed(code: &str) -> Option<&'static Listed> {
    let place = LISTED.binary_search_by(|listed| listed.code.as_str().cmp(code));
    LISTED.get(place.ok()?)
}

/// The nouns that are a currency on their own.
pub(super) fn nouns() -> impl Iterator<Item = &'static str> {
    let is_word =
        |noun: &&str| noun.chars().all(char::is_alphabetic) && !EVERYDAY_NOUNS.contains(noun);
    LISTED.iter().map(Listed::noun).filter(is_word)
}

/// Whether a sign or noun that several currencies share may stand for this one.
pub(super) fn may_mean(shared: &str, other: &str) -> bool {
    match (shared, other) {
        ("¥", "jpy" | "cny")
        | ("¢", "$" | "eur" | "pence" | "gbp" | "brl")
        | ("pence", "gbp")
        | ("$", "peso") => true,
        _ => listed(other).map(Listed::noun).is_some_and(|noun| {
            noun == shared || matches!((shared, noun), ("$" | "¢", "$" | "peso"))
        }),
    }
}
