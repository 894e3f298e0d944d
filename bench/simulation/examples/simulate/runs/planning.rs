//! Whether a run of the size that `reenact power --from` gives has the power that it promises.

use reenact_analysis::{Finding, USUAL_POWER, plan_replay};
use reenact_records::RECALL;

use super::claims::Count;
use super::scenarios::{clustered, plain};
use super::world::{Dice, Harm, JUDGE, Size, World};

const PILOT_CONVERSATIONS: u64 = 60;

/// A pilot with no effect, and then a planned run in which one of two variants has one.
pub struct Case {
    pub world: World,
    pub instrument: &'static str,
    pub pilot_repeats: u32,
    /// Which of the plan's designs is run.
    pub repeats: u32,
}

pub fn cases(effect: f64) -> Vec<Case> {
    let harms = [Harm::Shift(effect), Harm::Shift(0.0)];
    let (single, several) = (
        plain("Single events", &harms),
        clustered("Clustered", &harms),
    );
    let cases = [
        (&single, RECALL, 1, 1),
        (&single, RECALL, 3, 1),
        (&single, JUDGE, 2, 5),
        (&several, RECALL, 2, 3),
    ];
    let case = |(world, instrument, pilot_repeats, repeats)| Case {
        world: World::clone(world),
        instrument,
        pilot_repeats,
        repeats,
    };
    cases.map(case).into()
}

impl Case {
    /// The mean events planned, and how often the planned run found the effect.
    pub fn run(&self, experiments: u32) -> (u64, Count) {
        let Self {
            world,
            instrument,
            pilot_repeats,
            repeats,
        } = self;
        let mut dice = Dice::new(&format!(
            "{} {instrument} {pilot_repeats} {repeats}",
            world.name
        ));
        let before = World {
            harms: vec![Harm::Shift(0.0); world.harms.len()],
            ..world.clone()
        };
        let effect = -world.harms[0].effect() * if *instrument == JUDGE { 0.5 } else { 1.0 };
        let (mut events, mut found) = (0, Count::default());
        for _ in 0..experiments {
            let size = Size::Conversations(PILOT_CONVERSATIONS);
            let pilot = before.experiment(size, *pilot_repeats, &mut dice);
            let plan = plan_replay(&pilot, effect, USUAL_POWER);
            let design = plan.ok().and_then(|plan| {
                let mut needs = plan.needs.into_iter();
                let need = needs.find(|need| need.instrument == *instrument)?;
                let mut designs = need.designs.into_iter();
                designs.find(|design| design.repeats == *repeats)
            });
            found.add(design.is_some_and(|design| {
                events += design.events;
                let run = world.experiment(Size::Events(design.events), *repeats, &mut dice);
                run.arms[1].metrics[*instrument].finding == Some(Finding::Worse)
            }));
        }
        (events / u64::from(experiments), found)
    }
}
