//! Which words carry meaning, and what two forms of one word have in common.

use std::cell::RefCell;
use std::collections::HashMap;
use std::ops::Range;
use std::sync::LazyLock;

use rust_stemmers::{Algorithm, Stemmer};
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;
use xxhash_rust::xxh3::xxh3_64;

use crate::read::token::Tokens;

/// What a word does in its sentence.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum WordKind {
    /// A figure, a date or an identifier.
    Value,
    /// Any word that is in none of the lists.
    Content,
    /// Grammar, or a word that rewording adds and drops without changing what is said.
    Filler,
    Negation,
    /// A word that marks a greeting or an offer of help.
    Courtesy,
}

const FILLERS: &str = "a an the and or but if as of in on at to for from by with into onto about per via than \
    then so that this these those there here it its he she they them his her their him we us our i me my you your \
    who whom whose which what when where why how is am are was were be been being do does did done have has had \
    having will would shall should can could may might s t d ll re ve m don doesn didn isn aren wasn weren hasn \
    haven hadn won wouldn couldn shouldn also too just currently now presently actually indeed really very quite \
    each both some any such while whereas although because however therefore thus hence well overall \
    approximately roughly around exactly according based answer cost costs price priced prices total totals \
    amount amounts come comes get gets got found find show shows shown say says said stand stands \
    known called named yes \
    der die das den dem des ein eine einen ist sind und le la les un une est sont et de du el los las es y il \
    的 了 是 为 為 在 和 与 也 は が を に の で と も す ま し";

const NEGATIONS: &str = "no not never none neither nor cannot without non nothing nobody unable \
    nicht kein keine keinen nie pas jamais aucun aucune nunca ningun ninguna nao niet geen \
    不 没 沒 未 无 無 非";

const COURTESIES: &str = "thank thanks please hello hi hope glad sorry apologize apologise certainly \
    absolutely sure let asking question questions help helps helpful assist assistance wish pleasure feel okay ok hmm";

static KINDS: LazyLock<HashMap<&str, WordKind>> = LazyLock::new(|| {
    let lists = [
        (FILLERS, WordKind::Filler),
        (NEGATIONS, WordKind::Negation),
        (COURTESIES, WordKind::Courtesy),
    ];
    let kinds = lists.map(|(list, kind)| list.split_whitespace().map(move |word| (word, kind)));
    kinds.into_iter().flatten().collect()
});

/// The stem and the sense of the word that these tokens spell.
pub(super) fn read(tokens: &Tokens, run: Range<usize>) -> (u64, WordKind) {
    let written = tokens
        .text
        .get(tokens.bytes(run.clone()))
        .unwrap_or_default();
    let (stem, kind) = remembered(written);
    match ends_negation(tokens, run.start) {
        true => (stem, WordKind::Negation),
        false => (stem, kind),
    }
}

/// Stemming is slow and most words recur, so each thread keeps the latest word of each slot.
fn remembered(written: &str) -> (u64, WordKind) {
    const SLOTS: usize = 1 << 14;
    type Slot = Option<(u64, (u64, WordKind))>;
    thread_local! {
        static RECENT: RefCell<Vec<Slot>> = RefCell::new(vec![None; SLOTS]);
    }
    let hash = xxh3_64(written.as_bytes());
    RECENT.with_borrow_mut(|recent| {
        let slot = &mut recent[hash as usize % SLOTS];
        slot.take_if(|(known, _)| *known != hash);
        slot.get_or_insert_with(|| (hash, stem_and_kind(written))).1
    })
}

fn stem_and_kind(written: &str) -> (u64, WordKind) {
    let plain = match written.chars().all(|letter| letter < '\u{3000}') && !written.is_ascii() {
        true => written
            .nfkd()
            .filter(|&letter| !is_combining_mark(letter))
            .collect(),
        false => written.to_owned(),
    };
    let plain = plain.to_lowercase();
    let kind = match KINDS.get(plain.as_str()) {
        // "US" and "WHO" are names.
        Some(WordKind::Filler) if is_acronym(written) => WordKind::Content,
        Some(&kind) => kind,
        None => WordKind::Content,
    };
    let stem = Stemmer::create(Algorithm::English).stem(&plain);
    (xxh3_64(stem.as_bytes()), kind)
}

/// Whether this is the last letter of "isn't", or of the Japanese endings "ない" and "ません".
fn ends_negation(tokens: &Tokens, at: usize) -> bool {
    let before = |steps| tokens.str(at.wrapping_sub(steps));
    match tokens.str(at) {
        "t" | "T" => tokens.before(at, 1).is('\'') && before(2).ends_with(['n', 'N']),
        "い" => before(1) == "な",
        "ん" => (before(2), before(1)) == ("ま", "せ"),
        _ => false,
    }
}

fn is_acronym(word: &str) -> bool {
    matches!(word, "US" | "WHO" | "IT")
}
