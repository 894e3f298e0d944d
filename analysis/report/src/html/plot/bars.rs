//! Small panels of bars, side by side.

use maud::{Markup, html};
use reenact_document::inert;

use super::drawing;
use super::marks::Fill;
use super::scale::length;

pub struct Bar {
    pub name: String,
    /// Its length, from 0 to 1. It is `None` if the figure is unknown or withheld, and no bar is
    /// drawn.
    pub share: Option<f64>,
    pub text: String,
}

/// Each panel is a title and its bars.
pub fn panels(panels: &[(String, Vec<Bar>)]) -> Markup {
    html! {
        div.panels {
            @for (title, bars) in panels {
                div.panel {
                    div.group { (inert(title)) }
                    @for bar in bars {
                        div.name { (inert(&bar.name)) }
                        @if let Some(share) = bar.share {
                            @let marks = Fill::Solid.bar("0", &length(share.clamp(0.0, 1.0)));
                            div.track { (drawing(&format!("{title}: {}", bar.name), &bar.text, &marks)) }
                            div.value { (bar.text) }
                        } @else {
                            div.absent { (bar.text) }
                        }
                    }
                }
            }
        }
    }
}
