//! Internal to Situa: results as one HTML file that works offline.
//!
//! Each kind of result has a function that fills a [`page::Page`] with [`blocks`], which the scripts in `web/` draw.
//! What changes over time comes from doing some replications again, after the study, so a page can change no result.

mod activity;
mod blocks;
mod compare;
mod diagram;
mod drivers;
mod fit;
mod frontier;
mod measures;
mod page;
mod periods;
mod repeat;
mod risk;
mod run;
mod sankey;
mod search;
mod sensitivity;
mod story;
pub mod studio;
mod summary;
mod sweep;
mod tables;
mod veil;
mod verify;

pub use fit::fit;
pub use page::Remark;
pub use story::check_record;
pub use verify::verify;

use page::Page;
use situa_study::{Answer, Comparison, Error, Question, Study, with_stack};

/// The page of any study. `question` gives only the command that repeats it. `record` has the paths of values to chart
/// besides those of the model's `report`; with none at all, the page chooses. A sensitivity and a risk have no charts
/// over time.
pub fn answer(
    study: &Study,
    question: &Question,
    answer: &Answer,
    record: &[String],
    remarks: Vec<Remark>,
) -> Result<String, Error> {
    with_stack(|| {
        let mut whole = Page::of(study, record, remarks);
        let page = &mut whole;
        match answer {
            Answer::Run(results) => run::run(page, study, results)?,
            Answer::Compare(comparison @ Comparison { frontier: Some(found), .. }) => {
                frontier::of_comparison(page, study, comparison, found)?
            }
            Answer::Compare(comparison) => compare::compare(page, study, comparison)?,
            Answer::Sweep(points) => sweep::sweep(page, study, question, points)?,
            Answer::Optimize(optimum) => match &optimum.frontier {
                Some(found) => frontier::of_search(page, study, optimum, found)?,
                None => search::optimize(page, study, optimum)?,
            },
            Answer::Calibrate(calibration) => search::calibrate(page, study, calibration)?,
            Answer::Risk(found) => risk::risk(page, study, question, found),
            Answer::Sensitivity(indices) => sensitivity::sensitivity(page, study, indices),
        }
        summary::section(page, &answer.points());
        Ok(whole.html())
    })
}
