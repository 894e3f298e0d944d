//! The one pass over a text's tokens that finds every value in it.

use super::lexicon::{Keyword, Link};
use super::locale::Locale;
use super::token::{Kind, Tokens};
use super::value::Mention;
use super::{date, figure, foreign_number, identifier, ideographs, json};

/// A text's tokens and the values among them, in order.
#[derive(Debug)]
pub(crate) struct Scan<'t> {
    pub tokens: Tokens<'t>,
    pub mentions: Vec<Mention>,
}

impl<'t> Scan<'t> {
    pub(super) fn new(text: &'t str, locale: Locale, continues_array: bool) -> Self {
        let mut tokens = Tokens::new(text, locale);
        if locale != Locale::DEFAULT {
            json::exempt_numbers(&mut tokens, continues_array);
        }
        let (mut mentions, mut at) = (Vec::new(), 0);
        let has_ideographs = tokens.all.iter().any(|token| token.kind == Kind::Ideograph);
        while at < tokens.all.len() {
            let end = (has_ideographs && ideographs::may_start(&tokens, at))
                .then(|| ideographs::read(&tokens, at, &mut mentions));
            let end = end.flatten();
            at = end
                .unwrap_or_else(|| step(&tokens, at, &mut mentions))
                .max(at + 1);
        }
        Self { tokens, mentions }
    }

    /// The text of a run of tokens.
    pub fn text(&self, run: std::ops::Range<usize>) -> &'t str {
        self.tokens
            .text
            .get(self.tokens.bytes(run))
            .unwrap_or_default()
    }
}

fn step(tokens: &Tokens, at: usize, found: &mut Vec<Mention>) -> usize {
    if may_open_value(tokens, at)
        && let Some(end) = date::read(tokens, at, found).or_else(|| figure::read(tokens, at, found))
    {
        return end;
    }
    let (token, next) = (tokens.at(at), tokens.at(at + 1));
    let runs_on = next.touches() && (next.kind == Kind::Digits || tokens.at(at + 2).touches());
    match token.kind {
        Kind::Digits => identifier::read(tokens, at, found),
        Kind::Word if runs_on => identifier::read(tokens, at, found),
        _ => at + 1,
    }
}

/// A cheap test that rules out most words and marks before the readers are tried.
fn may_open_value(tokens: &Tokens, at: usize) -> bool {
    let (token, next) = (tokens.at(at), tokens.at(at + 1));
    match token.kind {
        Kind::Digits => true,
        Kind::Mark => {
            token.key > 0x7f
                || token.is_any(&['$', '(', '-'])
                || token.is('.') && next.kind == Kind::Digits
        }
        Kind::Word => match token.keyword() {
            Some(
                Keyword::Cardinal(_)
                | Keyword::Ordinal(_)
                | Keyword::Month(_)
                | Keyword::Unit(_)
                | Keyword::Parts(_)
                | Keyword::Scale(2)
                | Keyword::Link(Link::Minus),
            ) => true,
            Some(Keyword::Article) => next.is('$') || next.keyword().is_some(),
            _ => {
                next.is('$')
                    || token.len() <= 4
                        && (next.kind == Kind::Digits || token.capital && next.kind == Kind::Mark)
                    || token.reads("negative")
                    || foreign_number::may_be_number(tokens, at)
            }
        },
        _ => false,
    }
}
