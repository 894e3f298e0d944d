//! The conventions by which a text writes its numbers and dates.

use super::language::Language::{
    self, Dutch, English, French, German, Italian, Portuguese, Spanish,
};

struct Conventions {
    language: Language,
    decimal_comma: bool,
    day_first: bool,
    tags: &'static str,
}

const fn row(
    language: Language,
    decimal: char,
    day_first: bool,
    tags: &'static str,
) -> Conventions {
    Conventions {
        language,
        decimal_comma: decimal == ',',
        day_first,
        tags,
    }
}

/// The first row is the default.
static LOCALES: [Conventions; 11] = [
    row(English, '.', false, "en en-US en-CA en-PH"),
    row(
        English,
        '.',
        true,
        "en-GB en-IE en-AU en-NZ en-IN en-SG en-HK",
    ),
    row(German, ',', true, "de de-DE de-AT de-LU"),
    row(German, '.', true, "de-CH de-LI"),
    row(French, ',', true, "fr fr-FR fr-BE fr-CA fr-CH fr-LU"),
    row(Spanish, ',', true, "es es-ES es-AR es-CL es-CO es-UY"),
    row(Spanish, '.', true, "es-MX es-US es-PE es-419"),
    row(Italian, ',', true, "it it-IT"),
    row(Italian, '.', true, "it-CH"),
    row(Portuguese, ',', true, "pt pt-PT pt-BR"),
    row(Dutch, ',', true, "nl nl-NL nl-BE"),
];

/// A locale that the reader has no conventions for.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("unknown locale {0:?}; use one of {known}", known = known_tags())]
pub struct UnknownLocale(String);

fn known_tags() -> String {
    let tags: Vec<_> = LOCALES.iter().flat_map(|row| row.tags.split(' ')).collect();
    tags.join(", ")
}

/// An index into `LOCALES`, small enough to store in each token.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Locale(u8);

impl Locale {
    pub const DEFAULT: Self = Self(0);

    pub fn from_tag(tag: &str) -> Result<Self, UnknownLocale> {
        let wanted = tag.trim().replace('_', "-");
        (0..)
            .zip(&LOCALES)
            .find(|(_, row)| {
                row.tags
                    .split(' ')
                    .any(|known| known.eq_ignore_ascii_case(&wanted))
            })
            .map(|(number, _)| Self(number))
            .ok_or_else(|| UnknownLocale(tag.to_owned()))
    }

    fn conventions(self) -> &'static Conventions {
        &LOCALES[usize::from(self.0)]
    }

    #[inline]
    pub fn language(self) -> Language {
        self.conventions().language
    }

    pub fn decimal_comma(self) -> bool {
        self.conventions().decimal_comma
    }

    pub fn day_first(self) -> bool {
        self.conventions().day_first
    }
}
