//! A plot as an SVG file of its own. No browser lays it out, so its text is wrapped and placed here.

use maud::{Markup, PreEscaped, html};
use reenact_document::inert;

use super::marks::patterns;

/// The width that a plot may fill, in pixels.
pub const WIDTH: f64 = 860.0;
/// The height of a line of text.
pub const LINE: f64 = 18.0;
const BORDER: f64 = 24.0;
const STYLE: &str = concat!(include_str!("marks.css"), include_str!("sheet.css"));

/// Text and drawings, added from top to bottom.
#[derive(Clone, Default)]
pub struct Sheet {
    parts: String,
    height: f64,
}

impl Sheet {
    pub fn move_down(&mut self, height: f64) {
        self.height += height;
    }

    /// Writes text in a column, `down` pixels below the present place, and gives its height.
    pub fn text(&mut self, class: &str, [x, width]: [f64; 2], down: f64, text: &str) -> f64 {
        let lines = wrapped(&inert(text), width);
        for (at, line) in lines.iter().enumerate() {
            let y = self.height + down + LINE * at as f64 + 13.5;
            self.parts += &html! { text class=(class) x=(x) y=(y) { (line) } }.0;
        }
        LINE * lines.len() as f64
    }

    /// Writes text across the sheet, and moves below it.
    pub fn paragraph(&mut self, class: &str, text: &str) {
        // A title's letters are larger, so fewer fit.
        let width = if class == "title" {
            0.75 * WIDTH
        } else {
            WIDTH
        };
        self.height += self.text(class, [0.0, width], 0.0, text) + 4.0;
    }

    /// Draws marks in a box at the present place. Their percentages are of that box.
    pub fn area(&mut self, [x, width]: [f64; 2], height: f64, marks: &Markup) {
        let y = self.height;
        self.parts += &html! { svg x=(x) y=(y) width=(width) height=(height) { (marks) } }.0;
    }

    pub fn append(&mut self, other: &Self) {
        let shift = format!("translate(0 {})", self.height);
        self.parts += &html! { g transform=(shift) { (PreEscaped(&other.parts)) } }.0;
        self.height += other.height;
    }

    /// The file. It is always in the light theme, since it is made for slides and papers.
    pub fn file(&self, title: &str, is_regression: bool) -> String {
        let (width, height) = (WIDTH + 2.0 * BORDER, self.height + 2.0 * BORDER);
        let svg = html! {
            svg.plot xmlns="http://www.w3.org/2000/svg" width=(width) height=(height)
                viewBox={ "0 0 " (width) " " (height) } {
                title { (inert(title)) }
                style { (PreEscaped(plain_style(is_regression))) }
                (patterns())
                rect.paper width="100%" height="100%" {}
                g transform={ "translate(" (BORDER) " " (BORDER) ")" } { (PreEscaped(&self.parts)) }
            }
        };
        svg.into_string()
    }
}

/// The style with the page's colours written out, since few programs but browsers read variables.
fn plain_style(is_regression: bool) -> String {
    let mut style = STYLE.replace("var(--tone)", "currentColor");
    if is_regression {
        style = style.replace("var(--good)", "var(--accent)");
    }
    let light_theme = include_str!("../page.css").split('}').next();
    for setting in light_theme.unwrap_or_default().split(';') {
        if let Some((name, value)) = setting.split_once(':') {
            style = style.replace(&format!("var({})", name.trim()), value.trim());
        }
    }
    style
}

/// About the most pixels that this text takes, in a sans-serif font of 13 pixels.
pub fn text_width(text: &str) -> f64 {
    text.chars().map(letter_width).sum()
}

fn letter_width(letter: char) -> f64 {
    match letter {
        ' ' | '.' | ',' | ':' | ';' | 'i' | 'j' | 'l' | '\'' => 4.5,
        'f' | 'r' | 't' | '-' | '(' | ')' | '[' | ']' => 5.5,
        'm' | 'w' | 'M' | 'W' | '%' | '@' => 13.0,
        'a'..='z' | '0'..='9' => 8.0,
        ..='\u{10ff}' => 10.5,
        _ => 16.0,
    }
}

/// Breaks text between words, and inside a word that is longer than a line.
fn wrapped(text: &str, width: f64) -> Vec<String> {
    let (mut lines, mut line, mut used) = (Vec::new(), String::new(), 0.0);
    for word in text.split_inclusive(' ') {
        let whole = text_width(word);
        for (at, letter) in word.chars().enumerate() {
            let starts_word = at == 0 && whole <= width;
            let needed = if starts_word {
                whole
            } else {
                letter_width(letter)
            };
            if used + needed > width && !line.is_empty() {
                lines.push(std::mem::take(&mut line));
                used = 0.0;
            }
            line.push(letter);
            used += letter_width(letter);
        }
    }
    lines.push(line);
    lines
}
