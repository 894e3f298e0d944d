//! The section's fixed markup, which its script fills.

use maud::{Markup, PreEscaped, html};

/// The section's script, for the hash in a page's content security policy.
pub const SCRIPT: &str = concat!(
    "\"use strict\";\n{\n",
    include_str!("script/text.js"),
    include_str!("script/query.js"),
    include_str!("script/address.js"),
    include_str!("script/controls.js"),
    include_str!("script/list.js"),
    include_str!("script/cause.js"),
    include_str!("script/story.js"),
    include_str!("script/main.js"),
    "}\n",
);
const STYLE: &str = include_str!("style.css");

/// `index` and `stories` are script elements that hold JSON.
pub fn section(index: &str, stories: &str) -> Markup {
    html! {
        section #explorer aria-labelledby="ex-heading" {
            style { (PreEscaped(STYLE)) }
            h2 #ex-heading { "Events" }
            p.ex-alert.ex-warn {
                strong { "This page holds logged text:" }
                " questions, answers and tool results. Share it only with those who may read the log."
            }
            noscript { p { "The explorer needs JavaScript." } }
            div #ex-app hidden {
                p #ex-losses {}
                div #ex-checks .ex-alert.ex-bad hidden {
                    "These checks failed, so what follows may come from the measurement and not from the variant:"
                    ul #ex-failed {}
                }
                div #ex-groups role="group" aria-labelledby="ex-groups-title" hidden {
                    h3 #ex-groups-title {}
                    div #ex-group-buttons {}
                }
                (controls())
                p #ex-withheld .ex-alert.ex-bad hidden {
                    "This instrument is withheld for this arm. "
                    "Read its scores to find the fault, not as a result."
                }
                p #ex-lost .ex-alert.ex-warn role="alert" hidden {}
                p #ex-count role="status" {}
                p #ex-none hidden {
                    "No event matches."
                    button #ex-widen type="button" {}
                    button #ex-clear type="button" { "Clear the filters" }
                }
                div #ex-panes {
                    div #ex-side {
                        div #ex-list role="listbox" tabindex="0" aria-label="Events" aria-describedby="ex-keys" {
                            div #ex-rows {}
                        }
                        p #ex-keys { "↑ ↓ choose · Enter reads · Esc returns" }
                    }
                    (open_event())
                }
            }
            p.ex-note {
                "Single events show where to look, not whether a change is real: "
                "a model's answers also differ from one call to the next."
            }
            (PreEscaped(index))
            div #ex-stories hidden { (PreEscaped(stories)) }
            script { (PreEscaped(SCRIPT)) }
        }
    }
}

fn controls() -> Markup {
    let menu = |id: &str, name: &str| {
        html! {
            div.ex-field id={ "ex-" (id) "-field" } {
                label for={ "ex-" (id) } { (name) }
                select id={ "ex-" (id) } autocomplete="off" {}
            }
        }
    };
    html! {
        div #ex-controls {
            (menu("arm", "Arm"))
            (menu("only", "Show"))
            button #ex-more type="button" aria-expanded="false" { "Search, sort and filter" }
            (menu("instrument", "Instrument"))
            (menu("order", "Sort by"))
            div.ex-field.ex-search {
                label for="ex-search" { "Search" }
                input #ex-search type="search" autocomplete="off" spellcheck="false"
                    placeholder="Words, or label=value";
                label #ex-answers-field {
                    input #ex-answers type="checkbox" autocomplete="off";
                    "in answers too"
                }
            }
            (menu("label", "Label"))
            (menu("value", "Value"))
        }
    }
}

fn open_event() -> Markup {
    html! {
        article #ex-event aria-labelledby="ex-title" {
            div #ex-head {
                h3 #ex-title tabindex="-1" {}
                span #ex-repeat-field {
                    label for="ex-repeat" { "Repeat" }
                    select #ex-repeat autocomplete="off" {}
                }
                span #ex-steps {
                    button #ex-back type="button" aria-label="Back to the list" { "← List" }
                    button #ex-previous type="button" { "Previous" }
                    button #ex-next type="button" { "Next" }
                    a #ex-link href="#explorer" aria-label="Link to this event" { "Link" }
                }
            }
            p #ex-unlisted .ex-alert.ex-warn hidden {}
            div #ex-about {}
            div #ex-story {}
            h4 { "Go deeper" }
            div #ex-deeper {
                code #ex-command {}
                button #ex-copy type="button" aria-live="polite" { "Copy" }
            }
        }
    }
}
