//! The frame of every page: its policy, opening, contents and sections.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use maud::{DOCTYPE, Markup, PreEscaped, html};
use reenact_document::{Block, Document, inert};
use ring::digest::{SHA256, digest};

use super::blocks::{self, LinkedCell};
use super::download::Place;
use super::plot::Figure;
use super::plot::marks::patterns;
use super::tone::Tone;

const STYLE: &str = concat!(
    include_str!("page.css"),
    include_str!("run/opening.css"),
    include_str!("plot/marks.css"),
    include_str!("plot/plot.css")
);
const POLICY: &str =
    "default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'";

/// The page of any document, with no plots. Its tables may come from a regression, so nothing on it
/// is green.
pub fn document_page(document: &Document) -> String {
    let page = Page {
        is_regression: true,
        ..Page::default()
    };
    page.write(document)
}

/// What a page adds to its document.
#[derive(Default)]
pub struct Page<'a> {
    pub kind: Option<&'a str>,
    /// What the first screen shows, in place of the document's first paragraph.
    pub opening: Option<Markup>,
    /// Whether the page reports harm. If so, nothing on it is green.
    pub is_regression: bool,
    pub linked: Vec<LinkedCell>,
    pub tiles: Vec<Tile>,
    pub plots: Vec<Placed>,
    pub explorer: Option<&'a ExplorerSection>,
}

/// The part of a page that shows logged text.
pub struct ExplorerSection {
    pub markup: String,
    /// The one script in the markup, which the page allows by its hash.
    pub script: &'static str,
}

/// One headline figure at the top of a page.
pub struct Tile {
    pub name: String,
    pub value: String,
    pub detail: String,
    pub tone: Option<Tone>,
    /// The heading of the section that says more.
    pub section: &'static str,
}

/// A plot, and the heading that it goes under. If the document lacks that heading, it is added.
pub struct Placed {
    heading: String,
    figure: Figure,
    folds_table: bool,
}

impl Placed {
    /// A plot that goes above the section's table.
    pub fn above(heading: impl Into<String>, figure: Figure) -> Self {
        Self {
            heading: heading.into(),
            figure,
            folds_table: false,
        }
    }

    /// The plot gives the main figures of the section's tables, which are folded away.
    pub fn folding(heading: impl Into<String>, figure: Figure) -> Self {
        Self {
            folds_table: true,
            ..Self::above(heading, figure)
        }
    }
}

struct Section<'a> {
    id: String,
    heading: &'a str,
    plots: Vec<&'a Placed>,
    blocks: &'a [Block],
}

impl Page<'_> {
    pub fn write(&self, document: &Document) -> String {
        let (title, rest) = match document.blocks.as_slice() {
            [Block::Title(title), rest @ ..] => (inert(title), rest),
            all => ("Report".to_owned(), all),
        };
        let (lead, rest) = match rest {
            [Block::Paragraph(lead), rest @ ..] => (Some(lead), rest),
            all => (None, all),
        };
        let opening = rest.iter().take_while(|block| !is_heading(block)).count();
        let (opening, rest) = rest.split_at(opening);
        let sections = self.sections(rest);
        let page = html! {
            (DOCTYPE)
            html lang="en" class=[self.is_regression.then_some("regression")] {
                head {
                    meta charset="utf-8";
                    meta http-equiv="Content-Security-Policy" content=(self.policy());
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    title { (title) " · Reenact" }
                    style { (PreEscaped(STYLE)) }
                }
                body {
                    (patterns())
                    header {
                        p.kind { "Reenact" @if let Some(kind) = self.kind { " · " (kind) } }
                        h1 { (title) }
                        @if self.explorer.is_some() {
                            p.private {
                                "This page holds logged text, under " a href="#explorer" { "Events" }
                                ". Share it only with those who may read the log."
                            }
                        }
                        @if let Some(opening) = &self.opening { (opening) }
                        @else if let Some(lead) = lead { (finding(lead)) }
                        (blocks::write(opening, Place { title: &title, heading: &title }, false, &[]))
                        (tiles(&self.tiles, &sections))
                    }
                    (self.contents(&sections))
                    main {
                        @for section in &sections { (section.write(self, &title)) }
                        @if let Some(explorer) = self.explorer { (PreEscaped(&explorer.markup)) }
                    }
                    footer {
                        "Made by Reenact " (env!("CARGO_PKG_VERSION")) ". This page loads nothing."
                    }
                }
            }
        };
        page.into_string()
    }

    /// Only the explorer's own script may run, which the browser knows by its hash.
    fn policy(&self) -> String {
        let Some(explorer) = self.explorer else {
            return POLICY.to_owned();
        };
        let hash = STANDARD.encode(digest(&SHA256, explorer.script.as_bytes()));
        format!("{POLICY}; script-src 'sha256-{hash}'")
    }

    fn sections<'a>(&'a self, blocks: &'a [Block]) -> Vec<Section<'a>> {
        let mut sections = Vec::new();
        for chunk in blocks.chunk_by(|_, next| !is_heading(next)) {
            if let [Block::Heading(heading), blocks @ ..] = chunk {
                sections.push(Section::new(heading, blocks, &sections));
            }
        }
        for plot in &self.plots {
            let heading = &plot.heading;
            let at = sections.iter().position(|other| other.heading == heading);
            let at = at.unwrap_or_else(|| {
                sections.push(Section::new(heading, &[], &sections));
                sections.len() - 1
            });
            sections[at].plots.push(plot);
        }
        sections
    }

    fn contents(&self, sections: &[Section]) -> Markup {
        html! {
            @if sections.len() > 1 {
                nav aria-label="Contents" {
                    ol {
                        @for section in sections {
                            li { a href={ "#" (section.id) } { (inert(section.heading)) } }
                        }
                        @if self.explorer.is_some() { li { a href="#explorer" { "Events" } } }
                    }
                }
            }
        }
    }
}

impl<'a> Section<'a> {
    fn new(heading: &'a str, blocks: &'a [Block], earlier: &[Section]) -> Self {
        Self {
            id: section_id(earlier.len(), heading),
            heading,
            plots: Vec::new(),
            blocks,
        }
    }

    fn write(&self, page: &Page, title: &str) -> Markup {
        let heading = &inert(self.heading);
        let place = Place { title, heading };
        let folds = self.plots.iter().any(|plot| plot.folds_table);
        html! {
            section.part id=(self.id) {
                h2 { (heading) }
                @for plot in &self.plots { (plot.figure.write(place, page.is_regression)) }
                (blocks::write(self.blocks, place, folds, &page.linked))
            }
        }
    }
}

/// The number keeps ids apart, whatever the headings are.
fn section_id(at: usize, heading: &str) -> String {
    let words = heading.split(|c: char| !c.is_ascii_alphanumeric());
    let words: Vec<&str> = words.filter(|word| !word.is_empty()).collect();
    format!("{}-{}", at + 1, words.join("-").to_lowercase())
}

/// The address of the section with this heading, if the document has one.
pub fn section_link(document: &Document, heading: &str) -> Option<String> {
    let mut headings = document.blocks.iter().filter(|block| is_heading(block));
    let at = headings.position(|block| *block == Block::Heading(heading.into()))?;
    Some(format!("#{}", section_id(at, heading)))
}

/// Removes a section from a document, and gives the blocks under its heading.
pub fn take_section(document: &mut Document, heading: &str) -> Vec<Block> {
    let blocks = &mut document.blocks;
    let wanted = Block::Heading(heading.into());
    let Some(start) = blocks.iter().position(|block| *block == wanted) else {
        return Vec::new();
    };
    let body = blocks[start + 1..].iter();
    let length = body.take_while(|block| !is_heading(block)).count();
    blocks.drain(start..=start + length).skip(1).collect()
}

fn is_heading(block: &Block) -> bool {
    matches!(block, Block::Heading(_))
}

/// The first sentence is the finding, and is set larger. Each of the others has its own line.
fn finding(text: &str) -> Markup {
    let text = inert(text);
    let mut sentences = text.split_inclusive(". ");
    html! {
        p.lead {
            strong { (blocks::prose(sentences.next().unwrap_or_default())) }
            @for sentence in sentences { span { (blocks::prose(sentence)) } }
        }
    }
}

fn tiles(tiles: &[Tile], sections: &[Section]) -> Markup {
    html! {
        @if !tiles.is_empty() {
            div.tiles {
                @for tile in tiles {
                    @let section = sections.iter().find(|section| section.heading == tile.section);
                    a class={ "tile " (tile.tone.map_or("", Tone::class)) }
                        href=[section.map(|section| format!("#{}", section.id))] {
                        span { (inert(&tile.name)) }
                        b { (inert(&tile.value)) }
                        span { (blocks::prose(&inert(&tile.detail))) }
                    }
                }
            }
        }
    }
}
