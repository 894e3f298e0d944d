//! As much of Markdown as the pages use.

const PROGRAMS: [&str; 3] = ["reenact", "cargo", "python3"];

pub enum Part<'a> {
    Prose(&'a str),
    Block { language: &'a str, text: &'a str },
}

pub fn parts(page: &str) -> Vec<Part<'_>> {
    let pieces = page.split("```").enumerate();
    pieces
        .map(|(number, piece)| match piece.split_once('\n') {
            Some((language, text)) if number % 2 == 1 => Part::Block { language, text },
            _ => Part::Prose(piece),
        })
        .collect()
}

pub fn blocks<'a>(page: &'a str, wanted: &str) -> Vec<&'a str> {
    let texts = parts(page).into_iter().filter_map(|part| match part {
        Part::Block { language, text } if language == wanted => Some(text),
        _ => None,
    });
    texts.collect()
}

/// The page without its fenced blocks.
pub fn prose(page: &str) -> String {
    page.split("```").step_by(2).collect()
}

/// The text with one space between its words.
pub fn words(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// What stands between backticks.
pub fn spans(prose: &str) -> impl Iterator<Item = String> {
    prose.split('`').skip(1).step_by(2).map(words)
}

pub fn is_command(span: &str) -> bool {
    (span.split_once(' ')).is_some_and(|(program, _)| PROGRAMS.contains(&program))
}

/// Where each `[text](target)` points.
pub fn links(page: &str) -> Vec<String> {
    let text: String = prose(page).split('`').step_by(2).collect();
    let targets = text.split("](").skip(1);
    targets
        .map(|rest| rest.split_once(')').unwrap().0.to_owned())
        .collect()
}

/// The anchor that GitHub gives each heading.
pub fn anchors(page: &str) -> Vec<String> {
    let anchor = |line: &str| {
        let title = line.trim_start_matches('#').trim().to_lowercase();
        let is_kept = |c: &char| c.is_alphanumeric() || " -_".contains(*c);
        let kept: String = title.chars().filter(is_kept).collect();
        kept.replace(' ', "-")
    };
    let prose = prose(page);
    let headings = prose.lines().filter(|line| line.starts_with('#'));
    headings.map(anchor).collect()
}
