//! The text behind a page's explorer.

mod marks;
mod story;

use std::path::Path;

use reenact_analysis::Summary;
use reenact_plan::Error;
use reenact_report::html::ExplorerSection;
use reenact_runfolder::StoredRun;

use super::{Explorer, SCRIPT};

/// The explorer's markup for a run folder.
pub fn explorer(folder: &Path, summary: &Summary) -> Result<ExplorerSection, Error> {
    let run = StoredRun::open(folder)?;
    let mut explorer = Explorer::new(&run.plan.study).map_err(Error::bad_input)?;
    let texts = run.texts()?;
    run.each_event(|stored| {
        let story = story::of(&run, &texts, &stored)?;
        let flagged = stored.event.is_flagged();
        (explorer.add(&stored.rows, &story, flagged)).map_err(Error::bad_input)
    })?;
    let markup = explorer.section(summary, &folder.to_string_lossy());
    Ok(ExplorerSection {
        markup: markup.map_err(Error::bad_input)?,
        script: SCRIPT,
    })
}
