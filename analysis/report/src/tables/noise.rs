//! The table of how small an effect a run could have seen.

use reenact_analysis::Summary;
use reenact_document::{Document, Table, known, out_of, section};
use reenact_records::Scale;

/// The table of noise, which has rows only if events were repeated.
pub fn table(document: &mut Document, summary: &Summary) {
    let mut table = Table::new().text(&["Instrument"]).figures(&[
        "Events that vary",
        "Control against itself",
        "Smallest detectable effect",
    ]);
    let Some(control) = summary.arms.first() else {
        return;
    };
    let mut instruments: Vec<_> = summary.noise.iter().collect();
    instruments.sort_by_key(|(name, _)| summary.instrument(name).scale == Scale::Pairwise);
    let size = |effect| known(effect, |effect: f64| format!("±{effect:.3}"));
    let mut exception = "";
    for (name, noise) in instruments {
        if !summary.withholds(control, name) {
            table.row([
                name.clone(),
                out_of(noise.differing, noise.events),
                format!("{:.3}", noise.difference),
                size(noise.detectable),
            ]);
            for arm in (summary.variants()).filter(|arm| noise.left_out.contains(&arm.name)) {
                let own = size(arm.metrics.get(name).and_then(|metric| metric.detectable));
                table.row([
                    format!("{name}, in {}", arm.name),
                    String::new(),
                    String::new(),
                    own,
                ]);
                exception = " A variant already found worse or better is left out of that figure and \
                             has its own row, since its effect widens its spread.";
            }
        }
    }
    let caption = format!(
        "Two repeats of the control on one event typically differ by this much (root mean square). In \
         any variant, this run had an 80% chance of detecting an effect of the size shown, and less \
         for a smaller one.{exception} `reenact power --from` sizes another run."
    );
    section(document, "Noise", table, &caption);
}
