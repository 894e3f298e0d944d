//! Whether an answer declines in prose.

use std::cell::LazyCell;
use std::sync::LazyLock;

use regex_automata::meta::Regex;

use super::{Prose, Word, WordKind};

/// Matches a refusal in a lower-case sentence.
static REFUSAL: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let pattern = r"(?x)
        (?-u:\b) (?:
            (?:i|we) \ (?:[a-z]+ly\ )? (?:do\ not|don't) \ (?:[a-z]+ly\ )?
              (?: know | have \ (?:[a-z,-]+\ ){0,4} (?:information|data|details|access|answer|ability|context)
                | see \ (?:any|enough) )
          | (?:i|we) (?:'m|\ am|\ are|\ was|\ were)? \ (?:[a-z]+ly\ )?
              (?: cannot | can\ ?not | can't | won't | (?:could|did)(?:\ not|n't) | unable\ to | (?:not|wasn't)\ able\ to )
              \ (?:[a-z]+ly\ )?
              (?: find|answer|determine|locate|tell|say|provide|give|help|assist|calculate|access|confirm|verify|share|comply|fulfill?|browse )
          | i (?:'m|\ am) \ (?: not\ (?:sure|certain|aware|familiar) | unsure )
          | (?: outside | beyond ) \ (?:of\ )? (?: what\ i\ can | my\ (?:scope|knowledge|capabilities) )
          | i \ have \ no \ (?:idea|information|way)
          | (?:no|not\ enough|insufficient) \ (?:(?:relevant|specific|sufficient)\ )? (?:information|data\ to)
          | (?: context|documents?|sources?|passages?|texts?|information|data|excerpts?|statements?|filings?|evidence|records?|results )
              \ (?:[a-z]+\ ){0,3} (?:do|does) (?:\ not|n't) \ (?:[a-z]+ly\ )?
              (?: contain|mention|say|provide|include|specify|cover|state )
          | (?: cannot | can't ) \ be \ (?:[a-z]+ly\ )? (?: determined|answered|calculated )
          | (?: not\ possible | impossible ) \ to \ (?:[a-z]+ly\ )? (?: determine|answer|calculate|say|tell )
          | not \ (?:[a-z]+ly\ )? (?: provided|mentioned|specified|stated|available|included|given ) \ in \ the
              \ (?: context|documents?|provided|given|text|passages?|information|data )
          | ich\ weiß\ (?:es\ |das\ )?nicht | weiß\ ich\ nicht | keine\ informationen | je\ ne\ (?:sais|peux)\ pas
          | no\ (?:tengo\ información|puedo\ responder) | non\ lo\ so | não\ sei | ik\ weet\ het\ niet
        ) (?-u:\b)
        | ^ (?: unknown | unanswerable | no\ idea | not\ sure | no\ (?:lo\ )?sé ) $
        | 我不知道 | 无法(?:回答|确定|提供|找到) | 没有(?:找到|足够的?|相关的?)(?:信息|资料|相关)
        | (?:わ|分)かりません | お答えできません | 情報が(?:ありません|見つかりません)";
    // The pattern begins with such common letters that searching for them first is slower.
    let config = Regex::config().auto_prefilter(false);
    Regex::builder().configure(config).build(pattern).ok()
});

const CONTRASTS: [&str; 5] = ["however", "but", "though", "nevertheless", "that"];
const ADVISING: [&str; 12] = [
    "you",
    "your",
    "recommend",
    "suggest",
    "please",
    "check",
    "refer",
    "consult",
    "would",
    "need",
    "if",
    "could",
];

impl Prose<'_> {
    /// Whether this answer says that it cannot or will not answer, and gives no answer elsewhere.
    pub fn declines(&self, question: &Prose) -> bool {
        let is_new = |word: &Word| !question.has(self, word);
        let gives_answer = |sentence: &[Word]| {
            let values = sentence.iter().filter(|word| word.kind == WordKind::Value);
            values.chain(self.names(sentence)).any(is_new)
                && !sentence.iter().any(|word| self.is_any(word, &ADVISING))
        };
        let sentences: Vec<&[Word]> = self.sentences().collect();
        let concluding = LazyCell::new(|| self.concluding());
        let concludes = |at: usize| *concluding == Some(sentences[at]);
        let last = sentences.len().saturating_sub(2).max(3)..sentences.len();
        let mut places = (0..sentences.len().min(3)).chain(last);
        places.any(|at| {
            if !self.has_refusal(sentences[at]) {
                return false;
            }
            // A caveat is not a refusal if it follows an answer, or precedes "However, it is X".
            let has_answered = sentences[..at].iter().any(|earlier| gives_answer(earlier))
                || at > 0 && self.bare_opening(question).is_some();
            let turns_to_answer = sentences[at..].iter().enumerate().any(|(later, sentence)| {
                let turn = (sentence.iter().enumerate()).position(|(place, word)| {
                    let opens = place == 0 || sentence[place - 1].clause != word.clause;
                    opens && self.is_any(word, &CONTRASTS)
                });
                let rest = turn.map(|turn| &sentence[turn..]);
                rest.is_some_and(|rest| gives_answer(rest) && !self.has_refusal(rest))
                    || later > 0 && concludes(at + later) && self.marks_answer(sentence)
            });
            (!has_answered || concludes(at)) && !turns_to_answer
        })
    }

    fn has_refusal(&self, words: &[Word]) -> bool {
        let plain = match self.text_of(words) {
            text if text.is_ascii() => text.to_ascii_lowercase(),
            text => text.to_lowercase().replace('’', "'"),
        };
        REFUSAL.as_ref().is_some_and(|cue| cue.is_match(&plain))
    }

    fn marks_answer(&self, sentence: &[Word]) -> bool {
        sentence.iter().any(|word| word.kind == WordKind::Value) && !self.has_refusal(sentence)
    }
}
