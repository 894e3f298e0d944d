//! Small panels of bars, side by side.

use maud::{Markup, html};
use reenact_document::inert;

use super::marks::Fill;
use super::scale::length;
use super::sheet::{LINE, Sheet, WIDTH};
use super::{Plot, drawing};

pub struct Bar {
    pub name: String,
    /// Its length, from 0 to 1. It is `None` if the figure is unknown or withheld, and no bar is
    /// drawn.
    pub share: Option<f64>,
    pub text: String,
}

impl Bar {
    fn marks(&self) -> Option<Markup> {
        Some(Fill::Solid.bar("0", &length(self.share?.clamp(0.0, 1.0))))
    }
}

/// Each panel is a title and its bars.
pub fn panels(panels: &[(String, Vec<Bar>)]) -> Plot {
    let markup = html! {
        div.panels {
            @for (title, bars) in panels {
                div.panel {
                    div.group { (inert(title)) }
                    @for bar in bars {
                        div.name { (inert(&bar.name)) }
                        @if let Some(marks) = bar.marks() {
                            div.track { (drawing(&format!("{title}: {}", bar.name), &bar.text, &marks)) }
                            div.value { (bar.text) }
                        } @else {
                            div.absent { (bar.text) }
                        }
                    }
                }
            }
        }
    };
    let sheet = sheet(panels);
    Plot { markup, sheet }
}

fn sheet(panels: &[(String, Vec<Bar>)]) -> Sheet {
    let (names, track, texts) = ([0.0, 240.0], [250.0, 490.0], [750.0, WIDTH - 750.0]);
    let mut sheet = Sheet::default();
    for (title, bars) in panels {
        sheet.paragraph("group", title);
        for bar in bars {
            if let Some(marks) = bar.marks() {
                let well = html! { rect.well y="1" width="100%" height=(LINE - 2.0) {} };
                sheet.area(track, LINE, &html! { (well) (marks) });
            }
            let name = sheet.text("name", names, 0.0, &bar.name);
            let text = sheet.text("note", texts, 0.0, &bar.text);
            sheet.move_down(name.max(text) + 4.0);
        }
        sheet.move_down(10.0);
    }
    sheet
}
