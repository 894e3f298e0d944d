//! A staff handbook with no figures or names in it, so that it answers no question.

use crate::dice::Dice;

const PARAGRAPHS: u64 = 180;
const SENTENCES: u64 = 4;

const OCCASIONS: [&str; 8] = [
    "Before the working day begins",
    "When a visitor is expected",
    "After a long holiday",
    "Once the weather turns cold",
    "During a quiet afternoon",
    "Whenever a team moves desks",
    "At the end of each week",
    "If the building is to be closed",
];
const STAFF: [&str; 6] = [
    "the front desk",
    "whoever arrives first",
    "the facilities team",
    "each floor's steward",
    "a volunteer",
    "the evening crew",
];
const CHORES: [&str; 8] = [
    "should air the meeting rooms",
    "waters the plants by the stairs",
    "is asked to tidy the shared kitchen",
    "checks that the corridors are clear",
    "takes down old notices",
    "should put borrowed chairs back",
    "sorts the post into trays",
    "makes sure that the bicycle shed is locked",
];
const REASONS: [&str; 6] = [
    "so that nobody is kept waiting",
    "as small jobs are easily forgotten",
    "and leaves a note if anything is amiss",
    "unless somebody has already done so",
    "because it saves trouble later",
    "and mentions it at the morning meeting",
];

pub fn handbook() -> String {
    let paragraphs = (0..PARAGRAPHS).map(|paragraph| {
        let dice = Dice::new(0).on("handbook").nth(paragraph);
        let sentences = (0..SENTENCES).map(|index| sentence(dice.nth(index)));
        sentences.collect::<Vec<_>>().join(" ") + "\n"
    });
    paragraphs.collect::<Vec<_>>().join("\n")
}

fn sentence(dice: Dice) -> String {
    format!(
        "{}, {} {}, {}.",
        dice.on("occasion").pick(&OCCASIONS),
        dice.on("staff").pick(&STAFF),
        dice.on("chore").pick(&CHORES),
        dice.on("reason").pick(&REASONS),
    )
}
