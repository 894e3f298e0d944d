//! Splits plain text into chunks. A heading stays with the chunk below it.

use std::sync::LazyLock;

use regex::Regex;

/// A Markdown heading, a rule, a lead-in, or a count of the results.
static HEADING: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let count = r"(?i:(?:found |showing )?[0-9]+ (?:results?|match(?:es)?|hits?|documents?))";
    Regex::new(&format!(
        r"^(?:#+ |[-=_*]{{3,}}$|{count}(?: [^:]*|\.)?$)|[:：]\**$"
    ))
    .ok()
});

/// A bullet, or a number as in `1.`, `1)` and `[1]`.
static ITEM: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r"^(?:[-*•]|\[?([0-9]{1,6})[.)\]])\s").ok());

/// A line that is not blank.
struct Line<'a> {
    text: &'a str,
    indent: usize,
    end: usize,
    paragraph: usize,
}

impl Line<'_> {
    fn is_heading(&self) -> bool {
        self.marker().is_none()
            && HEADING
                .as_ref()
                .is_some_and(|heading| heading.is_match(self.text))
    }

    fn marker(&self) -> Option<Marker> {
        let number = ITEM.as_ref()?.captures(self.text)?.get(1);
        let number = number.and_then(|digits| digits.as_str().parse().ok());
        Some(number.map_or(Marker::Bullet, Marker::Number))
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Marker {
    Bullet,
    Number(u32),
}

/// The byte at which each chunk ends. The chunks are list items if the text is a list, otherwise
/// paragraphs, or lines if there is only one paragraph.
pub(crate) fn ends(text: &str) -> Vec<usize> {
    let lines = lines(text);
    item_ends(&lines).unwrap_or_else(|| {
        let paragraphs = lines.chunk_by(|a, b| a.paragraph == b.paragraph);
        let paragraphs = paragraphs.filter(|lines| !lines.iter().all(Line::is_heading));
        let ends: Vec<usize> = paragraphs
            .filter_map(|lines| Some(lines.last()?.end))
            .collect();
        if ends.len() > 1 {
            return ends;
        }
        let lines = lines.iter().filter(|line| !line.is_heading());
        lines.map(|line| line.end).collect()
    })
}

fn lines(text: &str) -> Vec<Line<'_>> {
    let (mut lines, mut start, mut paragraph) = (Vec::new(), 0, 0);
    for line in text.split_inclusive('\n') {
        match line.trim() {
            "" => paragraph += 1,
            text => lines.push(Line {
                text,
                indent: line.len() - line.trim_start().len(),
                end: start + line.trim_end().len(),
                paragraph,
            }),
        }
        start += line.len();
    }
    lines
}

/// Returns `None` unless the whole text is one list, as opposed to documents that contain lists.
fn item_ends(lines: &[Line]) -> Option<Vec<usize>> {
    let first = lines.iter().position(|line| line.marker().is_some())?;
    let (before, list) = lines.split_at(first);
    let starts = item_starts(list)?;
    let last = &list[*starts.last()?];
    let (inside, after) =
        list.split_at(list.partition_point(|line| line.paragraph <= last.paragraph));
    let before: Vec<&Line> = before.iter().filter(|line| !line.is_heading()).collect();
    let outside = before.iter().copied().chain(after);
    let is_list = (before.is_empty() || (before.len() == 1 && starts.len() > 1))
        && outside.map(|line| line.text.len()).sum::<usize>()
            <= inside.iter().map(|line| line.text.len()).sum();
    let nexts = starts[1..].iter().copied().chain([list.len()]);
    is_list.then(|| nexts.map(|next| list[next - 1].end).collect())
}

/// The lines that open the outermost items. `None` if a second list begins.
fn item_starts(list: &[Line]) -> Option<Vec<usize>> {
    let first = list.first()?;
    let (mut starts, mut previous, mut is_broken) = (vec![0], first.marker()?, false);
    let outermost =
        (list.iter().enumerate().skip(1)).filter(|(_, line)| line.indent <= first.indent);
    for (at, line) in outermost {
        match (previous, line.marker()) {
            (Marker::Number(last), Some(Marker::Number(next))) if next <= last => return None,
            (Marker::Bullet, Some(Marker::Bullet)) if is_broken => return None,
            (Marker::Number(_), Some(next @ Marker::Number(_)))
            | (Marker::Bullet, Some(next @ Marker::Bullet)) => {
                starts.push(at);
                previous = next;
            }
            _ => is_broken |= line.paragraph != list[at - 1].paragraph,
        }
    }
    Some(starts)
}
