//! A text, read a section at a time. The facts of one answer tend to lie together, so most of a
//! prompt need never be read, and the tokens of only one section are ever held.

use std::ops::Range;
use std::sync::OnceLock;

use super::index::Index;
use super::locale::Locale;
use super::scan::Scan;

/// The most bytes that are tokenised at once, because tokens take up to a hundred times the text's
/// memory. It is about 64,000 model tokens, far more than an ordinary answer.
pub(crate) const LONGEST_WHOLE: usize = 256 << 10;
/// A section has at least this many bytes, which is a short paragraph.
const SHORTEST: usize = 256;
/// The bytes of a section that is cut where there is no blank line.
const SHORTEST_OVERLAPPING: usize = 8192;
/// The most sections in a text. It is small because a missing fact is looked up in every section.
const MOST: usize = 64;
/// How much is read on each side of a cut that a value or a name may span.
const OVERLAP: usize = 1024;
/// How much is read on each side of a blank line. It shows that "2." goes on with a list.
const CONTEXT: usize = 48;

#[derive(Debug)]
pub(super) struct Sections(Vec<(Section, OnceLock<Index>)>);

#[derive(Debug)]
pub(crate) struct Section {
    /// The bytes in which its values and names begin.
    own: Range<usize>,
    /// The bytes that are read, including the overlap.
    read: Range<usize>,
    /// Whether `read` begins inside an array of JSON's numbers.
    continues_array: bool,
}

impl Section {
    /// The parts in which to read all of a text: one, unless it is very long.
    pub fn all(text: &str) -> Vec<Self> {
        if text.len() > LONGEST_WHOLE {
            return Self::cut(text);
        }
        vec![Self::whole(text)]
    }

    pub fn whole(text: &str) -> Self {
        Self {
            own: 0..text.len(),
            read: 0..text.len(),
            continues_array: false,
        }
    }

    /// Cuts at blank lines, which no value or name spans, or else with a wide overlap.
    fn cut(text: &str) -> Vec<Self> {
        let least = SHORTEST.max(text.len() / MOST);
        let (mut sections, mut start, mut read_from) = (Vec::new(), 0, 0);
        let mut continues_array = false;
        while start < text.len() {
            let from = boundary(text, start + least);
            let near = from..boundary(text, from + LONGEST_WHOLE);
            let blank = memchr::memmem::find(text[near.clone()].as_bytes(), b"\n\n");
            let clean =
                (blank.map(|at| from + at + 2)).or((near.end == text.len()).then_some(near.end));
            let (end, overlap) = match clean {
                Some(end) => (end, overlap(text, end, CONTEXT)),
                None => {
                    let end = boundary(text, start + least.max(SHORTEST_OVERLAPPING));
                    (end, overlap(text, end, OVERLAP))
                }
            };
            sections.push(Self {
                own: start..end,
                read: read_from..overlap.end,
                continues_array,
            });
            let before = text[read_from..overlap.start].trim_end_matches(is_among_numbers);
            continues_array = before.ends_with('[') || before.is_empty() && continues_array;
            (start, read_from) = (end, overlap.start);
        }
        sections
    }

    /// Scans the section with its overlap, and keeps only the values that start in the section
    /// itself.
    pub fn scan<'t>(&self, locale: Locale, text: &'t str) -> Scan<'t> {
        let text = &text[self.read.clone()];
        let mut scan = Scan::new(text, locale, self.continues_array);
        (scan.mentions).retain(|mention| self.owns(scan.tokens.at(mention.run.start).start));
        scan
    }

    /// Whether this byte of its scan lies outside the overlap.
    pub fn owns(&self, byte: usize) -> bool {
        self.own.contains(&(self.read.start + byte))
    }

    /// Where bytes of its scan lie in the whole text.
    pub fn place(&self, bytes: Range<usize>) -> Range<usize> {
        self.read.start + bytes.start..self.read.start + bytes.end
    }
}

/// The first place from `at` on that splits no character.
pub(crate) fn boundary(text: &str, at: usize) -> usize {
    ((at..text.len()).find(|&at| text.is_char_boundary(at))).unwrap_or(text.len())
}

/// The text around a cut, without any partial word or number at its ends.
fn overlap(text: &str, cut: usize, bytes: usize) -> Range<usize> {
    let is_part = |letter: char| letter.is_ascii_alphanumeric() || letter == '.';
    let before = text[boundary(text, cut.saturating_sub(bytes))..cut].trim_start_matches(is_part);
    let after = text[cut..boundary(text, cut + bytes)].trim_end_matches(is_part);
    cut - before.len()..cut + after.len()
}

/// The letters are those of exponents, `null`, `true`, `false` and an escaped line break.
fn is_among_numbers(letter: char) -> bool {
    letter.is_ascii_digit() || letter.is_ascii_whitespace() || ",.-+\\Eaeflnrstu".contains(letter)
}

impl Sections {
    pub fn are_needed(text: &str) -> bool {
        text.len() >= 2 * SHORTEST
    }

    pub fn of(text: &str) -> Self {
        let sections = Section::cut(text).into_iter();
        Self(sections.map(|section| (section, OnceLock::new())).collect())
    }

    /// The most sections that a text can have.
    pub fn most(text: &str) -> usize {
        (text.len() / SHORTEST).min(MOST) + 1
    }

    /// Whether `holds` is true of any section's index. Sections that contain `words` are tried
    /// first.
    pub fn any(
        &self,
        locale: Locale,
        text: &str,
        words: &str,
        holds: impl Fn(&Index) -> bool,
    ) -> bool {
        if self
            .0
            .iter()
            .filter_map(|(_, index)| index.get())
            .any(&holds)
        {
            return true;
        }
        let digits = words
            .split(|c: char| !c.is_ascii_digit())
            .max_by_key(|run| run.len());
        [words, digits.unwrap_or_default(), ""]
            .into_iter()
            .any(|hint| {
                let unread = self.0.iter().filter(|(_, index)| index.get().is_none());
                let mut likely =
                    unread.filter(|(section, _)| text[section.read.clone()].contains(hint));
                likely.any(|(section, index)| {
                    holds(index.get_or_init(|| Index::new(&section.scan(locale, text))))
                })
            })
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    const PARAGRAPHS: [&str; 8] = [
        "2. Ship 48 drums to Antwerp by March 3, 2027, and tell the warehouse",
        "[3]",
        "\"rates\": [1.250, 2.500,",
        "3.750, 4.125]",
        "Der Preis ist 1.250,50 € für Bestellung",
        "4821 is the order's number.",
        "价格是三百元。",
        "The buyer asked for the safety sheets to be sent ahead of the goods, and we agreed.",
    ];

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn sections_have_the_values_of_the_whole_text(
            paragraphs in prop::collection::vec(prop::sample::select(&PARAGRAPHS[..]), 1..60),
            tag in "en|de|fr",
        ) {
            let (text, locale) = (paragraphs.join("\n\n"), Locale::from_tag(&tag).unwrap());
            let values = |sections: Vec<Section>| -> Vec<_> {
                let mentions = sections.iter().flat_map(|own| own.scan(locale, &text).mentions);
                mentions.map(|mention| mention.value).collect()
            };
            prop_assert_eq!(values(Section::cut(&text)), values(vec![Section::whole(&text)]));
        }
    }
}
