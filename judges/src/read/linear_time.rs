//! Counts the reader's steps, to show that they grow in proportion to the text.

use super::token::STEPS;
use crate::{FactSet, Reader, plant_errors};

fn steps(reader: &Reader, text: &str) -> usize {
    let before = STEPS.get();
    let reading = reader.read(text);
    let facts = FactSet::of_reading(&reading, &reader.read(""));
    assert!(
        facts.facts().iter().all(|fact| reading.states(fact)),
        "{text}"
    );
    plant_errors(reader, text, &facts, 1);
    STEPS.get() - before
}

/// Fragments, separated by bars, that could make the reader look far ahead or back when repeated.
const PIECES: &str = "1|1,|1.|000,|1 |100 |1-|1/|1:|a.|a-|a@|A |(|-|$|\\|#|[|\":|\n|**|one |hundred |million |and |point |\
    half |March |to |dollars |zwei |mille ";

#[test]
fn four_times_the_text_takes_four_times_the_steps() {
    for tag in ["en", "de", "fr"] {
        let reader = Reader::for_locale(tag).unwrap();
        // Build the lazy tables first, so that they are not counted.
        steps(&reader, "5 Swiss francs, zwei");
        for (place, first) in PIECES.split('|').enumerate() {
            for second in PIECES.split('|').skip(place) {
                let [short, long] =
                    [60, 240].map(|times| steps(&reader, &[first, second].concat().repeat(times)));
                assert!(
                    long <= 5 * short,
                    "{tag} {first:?} {second:?}: {short}, then {long}"
                );
            }
        }
    }
}
