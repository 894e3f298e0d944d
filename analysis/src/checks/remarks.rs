//! The sentences of one check, each with its status.

use crate::summary::{Check, Status};

/// A check's sentences: a figure, then any problems.
#[derive(Debug, Default)]
pub struct Remarks(Vec<(Status, String)>);

impl Remarks {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn pass(&mut self, text: impl Into<String>) {
        self.0.push((Status::Pass, text.into()));
    }

    pub fn warn(&mut self, text: impl Into<String>) {
        self.0.push((Status::Warn, text.into()));
    }

    pub fn fail(&mut self, text: impl Into<String>) {
        self.0.push((Status::Fail, text.into()));
    }

    /// The most serious remark sets the status and comes first. With no remarks there is no check.
    pub fn into_check(
        mut self,
        name: &str,
        arm: Option<&str>,
        instrument: Option<&str>,
    ) -> Option<Check> {
        self.0.sort_by_key(|remark| std::cmp::Reverse(remark.0));
        let texts: Vec<&str> = self.0.iter().map(|remark| remark.1.as_str()).collect();
        Some(Check {
            name: name.to_owned(),
            arm: arm.map(str::to_owned),
            instrument: instrument.map(str::to_owned),
            status: self.0.first()?.0,
            message: texts.join(" "),
        })
    }
}
