//! A sweep's effect at each dose, by instrument.

use reenact_analysis::{Finding, Summary, Sweep, dose};
use reenact_document::gather;

use super::effects::Estimate;
use super::margins::margin_key;
use crate::html::page::Placed;
use crate::html::plot::chart::{Chart, Series};
use crate::html::plot::marks::Point;
use crate::html::plot::scale::{Scale, Unit};
use crate::html::plot::{Key, Plot, figure};
use crate::html::tone::Tone;

pub fn plots(summary: &Summary) -> impl Iterator<Item = Placed> {
    summary
        .sweeps
        .iter()
        .filter_map(|sweep| plot(summary, sweep))
}

/// Each instrument, and its estimate at each dose that has one.
fn responses<'a>(summary: &'a Summary, sweep: &Sweep) -> Vec<(&'a str, Vec<(usize, Estimate)>)> {
    gather(sweep.doses.iter().enumerate().flat_map(|(at, step)| {
        let arms = summary.arms.iter().filter(move |arm| arm.name == step.arm);
        let metrics = arms.flat_map(|arm| arm.findings());
        metrics.map(move |(name, metric)| (name, (at, Estimate::from(metric))))
    }))
}

fn plot(summary: &Summary, sweep: &Sweep) -> Option<Placed> {
    let steps: Vec<String> = sweep.doses.iter().map(|step| dose(step.value)).collect();
    let responses = responses(summary, sweep);
    let estimates = responses.iter().flat_map(|(_, estimates)| estimates);
    let drawn: Vec<(Finding, Point)> = estimates
        .filter_map(|(_, estimate)| estimate.finding.zip(estimate.point().ok()))
        .collect();
    if drawn.is_empty() {
        return None;
    }
    let extent = drawn.iter().flat_map(|(_, point)| point.extent());
    let scale = Scale::over(
        extent.chain([-summary.margin, summary.margin]),
        Unit::Difference,
    );
    let charts = responses.iter().filter_map(|(name, estimates)| {
        let mut series: Series = vec![None; steps.len()];
        let mut words = Vec::new();
        for (at, estimate) in estimates {
            series[*at] = estimate.point().ok();
            words.extend(series[*at].map(|_| format!("{}: {}", steps[*at], estimate.figures())));
        }
        let chart = Chart {
            title: format!("Effect on {name}"),
            across: sweep.setting.clone(),
            steps: steps.clone(),
            series: vec![series],
            scale,
            margin: Some(summary.margin_of(name)),
        };
        (!words.is_empty()).then(|| chart.draw(&words.join("; ")))
    });
    let charts = Plot::several(charts);

    let mut keys: Vec<Key> = gather(drawn.iter().copied())
        .into_iter()
        .map(|(finding, _)| {
            let tone = Tone::from(finding);
            (tone.shape().icon(tone), finding.to_string())
        })
        .collect();
    keys.push(margin_key(
        responses.iter().map(|(name, _)| (summary, *name)),
    ));
    let mut description =
        "Each line is a 95% interval. The doses are evenly spaced, not to scale.".to_owned();
    if drawn.len() < steps.len() * responses.len() {
        description += " What is withheld or was not measured is not drawn.";
    }
    let title = format!("Each dose against {}", summary.control());
    let heading = format!("Dose and response: {}", sweep.name);
    Some(Placed::above(
        heading,
        figure(&title, &description, &keys, &charts),
    ))
}
