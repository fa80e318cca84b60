//! `verify`.

use super::{Inquiry, files};
use crate::answer::Finding;
use crate::{Answer, Model};
use serde_json::Value;
use situa_diagnostics::{Diagnostic, Sources};
use situa_report::text::counted;
use situa_study::{Error, Format, Point, Settings, Status};
use situa_verify::{Limits, OnProgress, Outcome, Progress, Verdict};
use std::ops::ControlFlow;

struct Verification {
    verdicts: Vec<Verdict>,
    /// The texts that they point into.
    sources: Sources,
    /// The command that gives them again, but for its limit on markings.
    command: String,
}

impl Inquiry<'_> {
    pub(super) fn verify(mut self, model: &Model, markings: Option<u64>) -> Result<Answer, Error> {
        let listener = self.request.listener;
        listener.work_begins();
        let usual = Limits::default().markings;
        let limits = Limits { markings: markings.unwrap_or(usual), memory: model.machine.memory() };
        let on_progress = &mut |progress: Progress| {
            listener.searched(&format!("{}: {}", progress.net, counted(progress.markings, "marking")));
            if model.machine.is_interrupted() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        };
        let mut verification = match Format::of(&model.source.path) {
            Format::Pnml => self.verify_nets(model, limits, on_progress),
            Format::Situa | Format::Xmile => self.verify_model(model, limits, on_progress),
        }?;
        if limits.markings != usual {
            verification.command += &format!(" --markings {}", limits.markings);
        }
        let status = match Outcome::of(&verification.verdicts) {
            Outcome::Passed => Status::Done,
            Outcome::Failed => Status::Unsound,
            Outcome::Unfinished => Status::Unfinished,
        };
        Ok(self.answer(model.clone(), verification, status))
    }

    fn verify_model(&mut self, model: &Model, limits: Limits, on_progress: OnProgress) -> Result<Verification, Error> {
        let study = self.open(model)?;
        self.protect(files::inputs(&study.source))?;
        let chosen: Vec<_> = study.chosen()?.into_iter().map(|(choice, option)| (choice, option.into())).collect();
        Ok(Verification {
            verdicts: situa_verify::verify_model(&study.model, &chosen, limits, on_progress),
            sources: study.model.sources.clone(),
            command: study.command("verify", &Point::default(), &[]),
        })
    }

    /// The nets of the file itself, which say more than its translation does.
    fn verify_nets(&mut self, model: &Model, limits: Limits, on_progress: OnProgress) -> Result<Verification, Error> {
        let Settings { set, choose, exclude, only, .. } = &model.settings;
        if !(set.is_empty() && choose.is_empty() && exclude.is_empty() && only.is_empty()) {
            let error = Diagnostic::error("a PNML net has no params and no choices");
            return Err(error.hint("`situa import` turns it into a model that you can change").into());
        }
        let (path, mut sources) = (&model.source.path, Sources::default());
        let nets = model.source.root(&mut sources).and_then(|root| situa_import::pnml::nets(&root));
        let nets = nets.map_err(|error| Error::refused(error, &sources))?;
        self.protect(vec![path.into()])?;
        Ok(Verification {
            verdicts: nets.iter().map(|net| situa_verify::verify(net, limits, on_progress)).collect(),
            sources,
            command: format!("situa verify {}", shlex::try_quote(path).unwrap_or_default()),
        })
    }
}

impl Finding for Verification {
    fn text(&self) -> String {
        situa_verify::text(&self.verdicts, &self.sources)
    }

    fn json(&self) -> Value {
        situa_verify::json(&self.verdicts, &self.sources)
    }

    fn verdicts(&self) -> Option<&[Verdict]> {
        Some(&self.verdicts)
    }

    fn page(&self, answer: &Answer, _: &[String]) -> Result<String, Error> {
        let (path, remarks) =
            (&answer.model.source.path, answer.remarks.iter().map(crate::Message::for_page).collect());
        let study = (Format::of(path) != Format::Pnml).then(|| answer.model.study()).transpose()?;
        Ok(situa_page::verify(path, &self.command, &self.verdicts, &self.sources, study.as_ref(), remarks))
    }
}
