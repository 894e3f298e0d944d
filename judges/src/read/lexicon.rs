//! The English words and the symbols that the reader knows.

use std::collections::{HashMap, HashSet};
use std::hash::{BuildHasherDefault, Hasher};
use std::sync::LazyLock;

use super::token::{Tokens, key_of};
use super::value::Unit;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Keyword {
    /// Zero to nineteen, and the tens.
    Cardinal(u8),
    /// First to twentieth, and thirtieth.
    Ordinal(u8),
    /// A power of ten, written out.
    Scale(u8),
    /// A power of ten, abbreviated: it means that only after digits.
    ShortScale(u8),
    Month(u8),
    Unit(Unit),
    /// A word after which a number names a thing and measures nothing.
    Label,
}

pub(crate) const SMALL_NUMBERS: [&str; 20] = [
    "zero",
    "one",
    "two",
    "three",
    "four",
    "five",
    "six",
    "seven",
    "eight",
    "nine",
    "ten",
    "eleven",
    "twelve",
    "thirteen",
    "fourteen",
    "fifteen",
    "sixteen",
    "seventeen",
    "eighteen",
    "nineteen",
];
pub(crate) const TENS: [&str; 8] = [
    "twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety",
];
pub(crate) const ORDINALS: [&str; 20] = [
    "first",
    "second",
    "third",
    "fourth",
    "fifth",
    "sixth",
    "seventh",
    "eighth",
    "ninth",
    "tenth",
    "eleventh",
    "twelfth",
    "thirteenth",
    "fourteenth",
    "fifteenth",
    "sixteenth",
    "seventeenth",
    "eighteenth",
    "nineteenth",
    "twentieth",
];
pub(crate) const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];
pub(crate) const WEEKDAYS: [&str; 7] = [
    "monday",
    "tuesday",
    "wednesday",
    "thursday",
    "friday",
    "saturday",
    "sunday",
];

/// The spellings of each currency, a comma between currencies. The first spelling names it.
const CURRENCIES: &str = "$ dollar dollars,usd,cad,aud,nzd,sgd,hkd,eur € euro euros,gbp £ sterling,¥,jpy yen,\
    cny rmb yuan renminbi,inr ₹ rs rupee rupees,chf franc francs,krw ₩,brl reais,mxn peso pesos,\
    rub ₽ ruble rubles rouble roubles,sek,nok,dkk,pln zł zloty,czk,zar,aed dirham dirhams,ils ₪,ngn ₦ naira,btc ₿";

/// The same for measures.
const MEASURES: &str = "pound pounds,lb lbs,kg kgs kilo kilos kilogram kilograms,g gram grams,\
    mg milligram milligrams,mcg µg microgram micrograms,oz ounce ounces,ton tons tonne tonnes,\
    km kilometer kilometers kilometre kilometres,meter meters metre metres,\
    cm centimeter centimeters centimetre centimetres,mm millimeter millimeters millimetre millimetres,\
    mi mile miles,ft foot feet,inch inches,yd yard yards,l liter liters litre litres,\
    ml milliliter milliliters millilitre millilitres,gal gallon gallons,ms millisecond milliseconds,\
    sec secs seconds,min mins minute minutes,h hr hrs hour hours,day days,wk week weeks,month months,\
    yr yrs year years,kb kilobyte kilobytes,mb megabyte megabytes,gb gigabyte gigabytes,tb terabyte terabytes,\
    kib,mib,gib,kbps,mbps,gbps,hz,khz,mhz,ghz,watt watts,kw,mw,gw,kwh,mwh,volt volts,mah,mph,kph,psi,rpm,kcal,\
    celsius,fahrenheit,pp,bps bp";

const LABELS: &str = "id order ticket invoice flight room sku code zip case version seat gate suite \
    reference ref pin extension ext port error rfc iso";

/// Words that are no name, nor the start of one, merely because they have a capital.
const COMMON: &str = "a about above absolutely according actually add additionally after again all also \
    alternatively although always am among an and another answer any apologies approved approximately are around \
    as ask assuming at available based be because before below best between both but buy by call can cancel \
    canceled cancelled certainly check choose click compare compared complete completed confirm confirmed \
    consider contact correct could currently dear delivered description despite details did do does done during \
    each either email enjoy even every except excellent failed false feel finally find first following for from \
    furthermore get give given glad go good goodbye got great had happy has have he hello her here hey hi his \
    hmm how however i if important in including indeed instead is it its just keep last later let like look \
    looks many may maybe me meanwhile meet might more moreover most much must my n name need neither never next \
    no none nope nor not note noted nothing now null of oh ok okay on once only open option or other \
    otherwise our over overall pending per perfect perhaps please plus price quantity reach regarding regards \
    remember result right second see select send several shall she shipped should since sincerely so some \
    sorry start status step still subtotal such summary sure take tell thank thanks that the their then there \
    therefore these they third this those though through thus to today tomorrow total true try typically \
    unavailable under understood unfortunately unknown unless unlike until upon use using usually via visit \
    was we welcome well were what when where whether which while who why will with within without would yes \
    yesterday yet you your";

/// Passes on keys that are hashes already.
#[derive(Default)]
struct KeyHasher(u64);

impl Hasher for KeyHasher {
    fn finish(&self) -> u64 {
        self.0
    }

    fn write(&mut self, bytes: &[u8]) {
        bytes
            .iter()
            .for_each(|&byte| self.write_u64(self.0 ^ u64::from(byte)));
    }

    fn write_u64(&mut self, key: u64) {
        self.0 = key.wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(26);
    }
}

type ByKey = BuildHasherDefault<KeyHasher>;

static KEYWORDS: LazyLock<HashMap<u64, Keyword, ByKey>> = LazyLock::new(|| {
    let mut table = HashMap::default();
    let mut add = |spellings: &str, keyword| {
        table.extend(
            spellings
                .split(' ')
                .map(|spelling| (token_key(spelling), keyword)),
        );
    };
    (0..)
        .zip(SMALL_NUMBERS)
        .for_each(|(n, word)| add(word, Keyword::Cardinal(n)));
    (2..)
        .zip(TENS)
        .for_each(|(n, word)| add(word, Keyword::Cardinal(n * 10)));
    (1..)
        .zip(ORDINALS)
        .for_each(|(n, word)| add(word, Keyword::Ordinal(n)));
    add("thirtieth", Keyword::Ordinal(30));
    for (n, month) in (1..).zip(MONTHS) {
        add(month, Keyword::Month(n));
        add(&month[..3], Keyword::Month(n));
    }
    add("sept", Keyword::Month(9));
    let scales = [
        ("hundred", 2),
        ("thousand", 3),
        ("lakh", 5),
        ("million", 6),
        ("crore", 7),
        ("billion", 9),
        ("trillion", 12),
    ];
    scales
        .into_iter()
        .for_each(|(word, power)| add(word, Keyword::Scale(power)));
    let short = [("k", 3), ("m mn mln", 6), ("b bn bln", 9), ("t tn", 12)];
    short
        .into_iter()
        .for_each(|(words, power)| add(words, Keyword::ShortScale(power)));
    let name = |spellings: &'static str| spellings.split(' ').next().unwrap_or_default();
    CURRENCIES
        .split(',')
        .for_each(|all| add(all, Keyword::Unit(Unit::Currency(name(all)))));
    MEASURES
        .split(',')
        .for_each(|all| add(all, Keyword::Unit(Unit::Measure(name(all)))));
    add("% percent pct", Keyword::Unit(Unit::Percent));
    add(LABELS, Keyword::Label);
    table
});

static COMMON_WORDS: LazyLock<HashSet<u64, ByKey>> =
    LazyLock::new(|| COMMON.split(' ').map(key_of).collect());

fn token_key(spelling: &str) -> u64 {
    Tokens::new(spelling).at(0).key
}

pub(crate) fn keyword(key: u64) -> Option<Keyword> {
    KEYWORDS.get(&key).copied()
}

pub(crate) fn is_common(key: u64) -> bool {
    COMMON_WORDS.contains(&key)
}
