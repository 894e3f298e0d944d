//! Counts a variant's wrong calls beside the control's, by tool and by argument.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use reenact_wire::ToolCall;

use super::result::{ArgumentLoss, BeforeAfter, CallDifference, CallFault, ToolLoss};

#[derive(Default)]
pub struct ToolCounts {
    /// Each tool's counts, and those of its arguments.
    tools: BTreeMap<String, (ToolLoss, BTreeMap<String, BeforeAfter<u64>>)>,
}

impl ToolCounts {
    /// Adds a trial and its control. Each has a list of differences for each wrong call.
    pub fn add(&mut self, logged: &[ToolCall], faults: BeforeAfter<&[Vec<CallDifference>]>) {
        for call in logged {
            self.tools.entry(call.name.clone()).or_default().0.logged += 1;
        }
        for (calls, is_variant) in [(faults.before, false), (faults.after, true)] {
            let count = |counts: &mut BeforeAfter<u64>| match is_variant {
                true => counts.after += 1,
                false => counts.before += 1,
            };
            for (first, differences) in calls.iter().filter_map(|all| Some((all.first()?, all))) {
                let (tool, arguments) = self.tools.entry(first.tool.clone()).or_default();
                count(match first.fault {
                    CallFault::Missing => &mut tool.missing,
                    CallFault::Extra => &mut tool.extra,
                    CallFault::WrongArguments => &mut tool.wrong_arguments,
                });
                for argument in differences.iter().filter_map(|own| own.argument.clone()) {
                    count(arguments.entry(argument).or_default());
                }
            }
        }
    }

    /// The tools that have more wrong calls than in the control, the worst first.
    pub fn losses(self) -> Vec<ToolLoss> {
        let rise = |counts: BeforeAfter<u64>| counts.after as i64 - counts.before as i64;
        let total =
            |own: &ToolLoss| rise(own.missing) + rise(own.extra) + rise(own.wrong_arguments);
        let losses = self.tools.into_iter().map(|(tool, (counts, arguments))| {
            let risen = arguments.into_iter().filter(|(_, wrong)| rise(*wrong) > 0);
            let mut arguments =
                Vec::from_iter(risen.map(|(argument, wrong)| ArgumentLoss { argument, wrong }));
            arguments.sort_by_key(|argument| Reverse(rise(argument.wrong)));
            ToolLoss {
                tool,
                arguments,
                ..counts
            }
        });
        let mut losses = Vec::from_iter(losses.filter(|tool| total(tool) > 0));
        losses.sort_by_key(|tool| Reverse(total(tool)));
        losses
    }
}
