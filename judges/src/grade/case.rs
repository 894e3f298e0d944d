//! What each grading rule is given.

use crate::Reader;
use crate::prose::Prose;

/// No name or phrase has more words than this, of any kind.
pub(super) const LONGEST_PHRASE: usize = 64;

/// One answer beside one accepted answer.
#[derive(Clone, Copy)]
pub(super) struct Case<'a> {
    pub reader: Reader,
    pub question: &'a Prose<'a>,
    pub expected: &'a Prose<'a>,
    pub answer: &'a Prose<'a>,
}
