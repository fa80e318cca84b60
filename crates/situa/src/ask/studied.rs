//! What `run` and the studies find.

use crate::answer::Finding;
use serde_json::Value;
use situa_diagnostics::Diagnostic;
use situa_report::text::{counted, grouped};
use situa_report::{json, text};
use situa_study::{Answer, Error, Question, Results, Status, Study};

/// The most failed replications that a message lists.
const MOST_NAMED: usize = 10;

pub(crate) struct Studied {
    pub question: Question,
    pub answer: Answer,
}

impl Studied {
    /// If the answer is one point by its nature.
    pub fn lone_point(&self) -> Option<&Results> {
        match &self.answer {
            Answer::Compare(_) | Answer::Sweep(_) => None,
            Answer::Optimize(optimum) => optimum.best.as_ref(),
            answer => answer.points().pop(),
        }
    }

    /// The warnings and errors of the runs, and what is missing from the answer.
    pub fn remarks(&self, study: &Study) -> Vec<Diagnostic> {
        let mut remarks = self.answer.remarks(study);
        let is_cut_short = study.machine.is_interrupted() && self.answer.status() == Status::Unfinished;
        let missing = match &self.answer {
            Answer::Run(results) => {
                let undone = || format!("interrupted, with {} not done", share(results.undone(), results));
                remarks.extend(failures(results));
                (is_cut_short && results.undone() > 0).then(undone)
            }
            Answer::Compare(_) => is_cut_short.then(|| "interrupted: a situation that is not whole has no rank".into()),
            _ => is_cut_short.then(|| "interrupted: the result is partial".into()),
        };
        remarks.extend(missing.map(Diagnostic::error));
        remarks
    }

    /// Refuses values that the page could not chart, before the work begins.
    pub fn check_record(study: &Study, question: &Question, record: &[String]) -> Result<(), Error> {
        if matches!(question, Question::Sensitivity { .. } | Question::Risk { .. }) && !record.is_empty() {
            let error = Diagnostic::error(format!("`{}` records nothing over time", question.command()));
            return Err(error.hint("drop `--record`").into());
        }
        situa_page::check_record(study, record)
    }
}

fn share(count: u64, results: &Results) -> String {
    format!("{} of {}", grouped(count), counted(results.asked, "replication"))
}

fn failures(results: &Results) -> Option<Diagnostic> {
    let failed = &results.failed;
    let numbers: Vec<_> = failed.iter().take(MOST_NAMED).map(u64::to_string).collect();
    let more = if failed.len() > MOST_NAMED { ", …" } else { "" };
    let message = format!("{} failed: {}{more}", share(failed.len() as u64, results), numbers.join(", "));
    (!failed.is_empty() && results.asked > 1).then(|| Diagnostic::error(message))
}

impl Finding for Studied {
    fn text(&self) -> String {
        text::answer(&self.answer)
    }

    fn json(&self) -> Value {
        json::answer(&self.answer)
    }

    fn page(&self, answer: &crate::Answer, record: &[String]) -> Result<String, Error> {
        let study = answer.study()?;
        Studied::check_record(&study, &self.question, record)?;
        let remarks = answer.remarks.iter().map(crate::Message::for_page).collect();
        situa_page::answer(&study, &self.question, &self.answer, record, remarks)
    }

    fn studied(&self) -> Option<&Studied> {
        Some(self)
    }
}
