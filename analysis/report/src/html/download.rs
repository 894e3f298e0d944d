//! Links that save a file. The file is in the link's address, so a page needs no script for it.

use maud::{Markup, html};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use reenact_document::{Table, table_csv};

/// The characters that an address does not hold as they are.
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_');
/// Two parts of this length still make a name that every file system takes.
const NAME_PART_BYTES: usize = 100;

pub fn encoded(text: &str) -> String {
    utf8_percent_encode(text, ESCAPED).to_string()
}

/// Where on which page a plot or a table stands.
#[derive(Clone, Copy)]
pub struct Place<'a> {
    pub title: &'a str,
    pub heading: &'a str,
}

impl Place<'_> {
    pub fn csv_link(self, table: &Table) -> Markup {
        self.link(&table.name, "csv", "text/csv", &table_csv(table))
    }

    pub fn svg_link(self, svg: &str) -> Markup {
        self.link(self.heading, "svg", "image/svg+xml", svg)
    }

    fn link(self, name: &str, extension: &str, media_type: &str, content: &str) -> Markup {
        let file = format!("{}-{}.{extension}", name_part(self.title), name_part(name));
        let words = format!("Download {}", extension.to_uppercase());
        html! {
            a.download download=(file) aria-label={ (words) ": " (self.heading) }
                href={ "data:" (media_type) ";charset=utf-8," (encoded(content)) } { (words) }
        }
    }
}

fn name_part(text: &str) -> String {
    let name = Table::new().named(text).name;
    let fitting = name.char_indices();
    let fitting = fitting.take_while(|(at, _)| *at < NAME_PART_BYTES);
    fitting.map(|(_, letter)| letter).collect()
}
