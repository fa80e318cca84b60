//! Internal to Situa: results as one HTML file that works offline.
//!
//! Each kind of result has a function that gives the whole file. It turns the result into a [`page::Page`] of
//! [`blocks`], which the scripts in `web/` draw. What changes over time comes from doing some replications again, after
//! the study, so a page can change no result.
//!
//! Where a function takes `record`, those are the paths of the values to chart. With none, it chooses.

mod blocks;
mod bottleneck;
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
mod sweep;
mod tables;
mod verify;

pub use fit::fit;
pub use run::run;
pub use story::check_record;
pub use verify::verify;

use situa_study::{Answer, Comparison, Error, Question, Study, with_stack};

/// The page of any study. `question` gives only the command that repeats it. A sensitivity and a risk have no charts over time.
pub fn answer(study: &Study, question: &Question, answer: &Answer, record: &[String]) -> Result<String, Error> {
    with_stack(|| match answer {
        Answer::Run(results) => run(study, results, record),
        Answer::Compare(comparison @ Comparison { frontier: Some(found), .. }) => {
            frontier::of_comparison(study, comparison, found, record)
        }
        Answer::Compare(comparison) => compare::compare(study, comparison, record),
        Answer::Sweep(points) => sweep::sweep(study, question, points, record),
        Answer::Optimize(optimum) => match &optimum.frontier {
            Some(found) => frontier::of_search(study, optimum, found, record),
            None => search::optimize(study, optimum, record),
        },
        Answer::Calibrate(calibration) => search::calibrate(study, calibration, record),
        Answer::Risk(found) => Ok(risk::risk(study, question, found)),
        Answer::Sensitivity(indices) => Ok(sensitivity::sensitivity(study, indices)),
    })
}
