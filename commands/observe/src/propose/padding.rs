//! Filler prose with no figures or names, so that it cannot serve as evidence for any answer.

use std::collections::HashSet;

use reenact_events::seeded;

/// The largest corpus. Longer padding repeats its passages.
const MOST_CHARS: usize = 8 << 20;
const SENTENCES_IN_PARAGRAPH: u64 = 6;
/// A sentence takes one phrase from each line.
const PARTS: [&str; 5] = [
    "Toward dusk,|At daybreak,|After rain,|In midwinter,|Before sunrise,|Through autumn,|On calm evenings,|\
     As frost lifts,|Under thin cloud,|When breezes drop,|During a thaw,|By moonlight,",
    "a pale mist|a lone curlew|some drifting pollen|a shy otter|a faint echo|a grey moth|a loose feather|\
     a young hare|a slow beetle|soft birdsong|a stray seed|a small wren",
    "lingers|wanders|drifts|settles|pauses|hovers|vanishes|reappears|circles|rests|stirs|glides",
    "beside mossy boulders|among tall reeds|beneath old willows|along a winding brook|above quiet meadows|\
     near a shallow pond|behind tangled brambles|across bare moorland|between leaning birches|\
     below a chalk ridge|around sandy dunes|beyond a ferny hollow",
    "while leaves rustle.|as shadows lengthen.|until stars emerge.|while ripples spread.|as petals fold.|\
     until dew gathers.|while branches sway.|as puddles shrink.|until thunder fades.|while crickets chirp.|\
     as grasses bend.|until twilight deepens.",
];

/// The words of a text that are long enough to carry a subject.
pub fn words(text: &str) -> impl Iterator<Item = String> {
    let words = text.split(|c: char| !c.is_alphabetic());
    words.filter(|word| word.len() > 3).map(str::to_lowercase)
}

/// Makes at least this many characters of filler, avoiding phrases that share a word with the
/// questions.
pub fn corpus(chars: usize, question_words: &HashSet<String>) -> String {
    let parts = PARTS.map(|part| {
        let all: Vec<&str> = part.split('|').collect();
        let mut unasked = all.clone();
        unasked.retain(|phrase| !words(phrase).any(|word| question_words.contains(&word)));
        if unasked.is_empty() { all } else { unasked }
    });
    let (mut text, mut sentences) = (String::new(), 0);
    while text.len() < chars.min(MOST_CHARS) {
        sentences += 1;
        let mut roll = seeded(sentences, &["padding"]);
        for phrases in &parts {
            text.extend([phrases[(roll % phrases.len() as u64) as usize], " "]);
            roll /= phrases.len() as u64;
        }
        if sentences % SENTENCES_IN_PARAGRAPH == 0 {
            text.pop();
            text += "\n\n";
        }
    }
    text.trim_end().to_owned() + "\n"
}
