//! The words and symbols that the reader knows: the English ones, and a table for each language.

use std::collections::{HashMap, HashSet};
use std::hash::{BuildHasherDefault, Hasher};
use std::sync::OnceLock;

use super::currency_list;
use super::language::{Language, MONTHS, Vocabulary};
use super::locale::Locale;
use super::token::{Kind, Token, Tokens};
use super::value::Unit;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Keyword {
    /// Zero to nineteen, and the tens.
    Cardinal(u8),
    /// First to twentieth, and thirtieth.
    Ordinal(u8),
    /// A power of ten, written out.
    Scale(u8),
    /// An abbreviated power of ten, which counts only after digits.
    ShortScale(u8),
    Month(u8),
    Unit(Unit),
    /// A word such as "order", after which a number is an identifier.
    Label,
    /// A denominator, such as "half" or "thirds".
    Parts(u8),
    Dozen,
    Article,
    Link(Link),
}

/// The small words that hold a figure or a date together.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Link {
    And,
    Between,
    Minus,
    Of,
    /// A word that a date often follows.
    On,
    Per,
    Point,
    To,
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

pub(crate) const WEEKDAYS: [&str; 7] = [
    "monday",
    "tuesday",
    "wednesday",
    "thursday",
    "friday",
    "saturday",
    "sunday",
];

/// The spellings of each unit. Commas separate units, and each one's first spelling is its name.
const MEASURES: &str = "pound pounds,lb lbs,kg kgs kilo kilos kilogram kilograms,g gram grams,\
    mg milligram milligrams,mcg µg microgram micrograms,oz ounce ounces,ton tons tonne tonnes,\
    km kilometer kilometers kilometre kilometres,meter meters metre metres,\
    cm centimeter centimeters centimetre centimetres,mm millimeter millimeters millimetre millimetres,\
    mi mile miles,ft foot feet,inch inches,yd yard yards,l liter liters litre litres,\
    ml milliliter milliliters millilitre millilitres,gal gallon gallons,ms millisecond milliseconds,\
    sec secs seconds,min mins minute minutes,h hr hrs hour hours,day days workday workdays weekdays,\
    wk week weeks,month months,yr yrs year years,kb kilobyte kilobytes,mb megabyte megabytes,gb gigabyte gigabytes,tb terabyte terabytes,\
    kib,mib,gib,kbps,mbps,gbps,hz,khz,mhz,ghz,watt watts,kw,mw,gw,kwh,mwh,volt volts,mah,mph,kph,psi,rpm,kcal,\
    celsius,fahrenheit,pp,bps bp";

const LABELS: &str = "id order ticket invoice flight room sku code zip case version seat gate suite \
    reference ref pin extension ext port error rfc iso";

/// Words that a capital letter alone does not make a name, or the start of one.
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

/// A cheap hasher for keys that are already hashes.
#[derive(Default)]
pub(super) struct KeyHasher(u64);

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

pub(super) type ByKey = BuildHasherDefault<KeyHasher>;

const OTHER_WORDS: [(&str, Keyword); 27] = [
    ("nought naught", Keyword::Cardinal(0)),
    ("thirtieth", Keyword::Ordinal(30)),
    ("sept", Keyword::Month(9)),
    ("hundred", Keyword::Scale(2)),
    ("thousand", Keyword::Scale(3)),
    ("lakh lakhs lac lacs", Keyword::Scale(5)),
    ("million", Keyword::Scale(6)),
    ("crore crores", Keyword::Scale(7)),
    ("billion", Keyword::Scale(9)),
    ("trillion", Keyword::Scale(12)),
    ("k thousands", Keyword::ShortScale(3)),
    ("m mn mln mil mio millions", Keyword::ShortScale(6)),
    ("b bn bln bil billions", Keyword::ShortScale(9)),
    ("t tn tln trn trillions", Keyword::ShortScale(12)),
    ("dozen dozens", Keyword::Dozen),
    ("half", Keyword::Parts(2)),
    ("quarter quarters", Keyword::Parts(4)),
    ("% percent pct", Keyword::Unit(Unit::Percent)),
    (LABELS, Keyword::Label),
    ("and", Keyword::Link(Link::And)),
    ("between", Keyword::Link(Link::Between)),
    ("minus", Keyword::Link(Link::Minus)),
    ("of", Keyword::Link(Link::Of)),
    ("on due until since dated", Keyword::Link(Link::On)),
    ("per", Keyword::Link(Link::Per)),
    ("point", Keyword::Link(Link::Point)),
    ("to", Keyword::Link(Link::To)),
];

#[derive(Default)]
struct Lexicon {
    keywords: HashMap<u64, Keyword, ByKey>,
    common: HashSet<u64, ByKey>,
}

impl Lexicon {
    #[inline]
    fn of(language: Language) -> &'static Self {
        static ALL: [OnceLock<Lexicon>; Language::ALL.len()] =
            [const { OnceLock::new() }; Language::ALL.len()];
        ALL[language as usize].get_or_init(|| {
            let mut lexicon = Self::default();
            lexicon.add_units();
            lexicon.add_english();
            if let Some(vocabulary) = language.vocabulary() {
                lexicon.translate(vocabulary);
            }
            lexicon
        })
    }

    fn add(&mut self, spellings: &str, keyword: Keyword) {
        self.keywords
            .extend(keys(spellings).map(|key| (key, keyword)));
    }

    fn add_units(&mut self) {
        let name = |spellings: &'static str| spellings.split(' ').next().unwrap_or_default();
        for noun in currency_list::nouns() {
            self.add(
                &format!("{noun} {noun}s"),
                Keyword::Unit(Unit::Currency(noun)),
            );
        }
        for all in currency_list::SPELLINGS.split(',') {
            for spelling in all
                .split(' ')
                .filter(|word| !currency_list::NAMES_ONLY.contains(word))
            {
                self.add(spelling, Keyword::Unit(Unit::Currency(name(all))));
            }
        }
        for all in MEASURES.split(',') {
            self.add(all, Keyword::Unit(Unit::Measure(name(all))));
        }
    }

    fn add_english(&mut self) {
        for (n, word) in (0..)
            .zip(SMALL_NUMBERS)
            .chain((2..10).map(|n| n * 10).zip(TENS))
        {
            self.add(word, Keyword::Cardinal(n));
        }
        for (n, word) in (1..).zip(ORDINALS) {
            self.add(word, Keyword::Ordinal(n));
            if n > 2 {
                self.add(&format!("{word}s"), Keyword::Parts(n));
            }
        }
        for (n, month) in (1..).zip(MONTHS) {
            self.add(month, Keyword::Month(n));
            self.add(&month[..3], Keyword::Month(n));
        }
        for (words, keyword) in OTHER_WORDS {
            self.add(words, keyword);
        }
        self.add("a an", Keyword::Article);
        self.common.extend(keys(COMMON));
    }

    /// Keeps English units and months, because tools often answer in English. Drops English number
    /// words, because some, such as "ten", are other words in Dutch.
    fn translate(&mut self, vocabulary: &Vocabulary) {
        let english = self.keywords.clone();
        self.keywords.retain(|_, keyword| {
            !matches!(
                keyword,
                Keyword::Cardinal(_) | Keyword::Ordinal(_) | Keyword::Article
            )
        });
        for (word, spellings) in vocabulary
            .synonyms
            .split(',')
            .filter_map(|entry| entry.split_once('='))
        {
            for &keyword in keys(word).filter_map(|key| english.get(&key)) {
                self.add(spellings, keyword);
            }
        }
        for (n, spellings) in (1..).zip(vocabulary.months.split(',')) {
            self.add(spellings, Keyword::Month(n));
        }
        self.add(vocabulary.articles, Keyword::Article);
        self.common.extend(keys(vocabulary.common));
    }
}

fn keys(spellings: &str) -> impl Iterator<Item = u64> {
    Tokens::new(spellings, Locale::DEFAULT)
        .all
        .into_iter()
        .map(|token| token.key)
}

pub(crate) fn is_common(token: &Token) -> bool {
    Lexicon::of(token.language()).common.contains(&token.key)
}

impl Token {
    #[inline]
    pub fn keyword(&self) -> Option<Keyword> {
        match self.kind {
            Kind::Digits | Kind::Edge => None,
            _ => Lexicon::of(self.language())
                .keywords
                .get(&self.key)
                .copied(),
        }
    }

    pub fn links(&self, link: Link) -> bool {
        self.kind == Kind::Word && self.keyword() == Some(Keyword::Link(link))
    }
}
