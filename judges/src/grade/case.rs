//! What each grading rule is given.

use crate::Reader;
use crate::prose::Prose;

/// The most words that a name or a phrase may have, counting filler.
pub(super) const LONGEST_PHRASE: usize = 64;

/// An answer, and one accepted answer to grade it against.
#[derive(Clone, Copy)]
pub(super) struct Case<'a> {
    pub reader: Reader,
    pub question: &'a Prose<'a>,
    pub expected: &'a Prose<'a>,
    pub answer: &'a Prose<'a>,
}
