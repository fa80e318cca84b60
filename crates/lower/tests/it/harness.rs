//! Compiles a model's text in one of several ways, and runs it.

use situa_check::{Files, Settings};
use situa_diagnostics::render;
use situa_engine::{Outcome, Run, Setup};
use situa_lower::{Options, lower};
use situa_model::Model;
use std::path::Path;
use std::sync::Arc;

struct Text<'a>(&'a str);

impl Files for Text<'_> {
    fn read(&self, _: &Path) -> std::io::Result<Arc<[u8]>> {
        Ok(self.0.as_bytes().into())
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Way {
    Native,
    Checked,
    Interpreted,
    Naive,
}

pub fn check(text: &str) -> Arc<Model> {
    let checked = situa_check::check("model.situa", &Text(text), &Settings::default());
    let errors = checked.diagnostics.iter().filter(|diagnostic| diagnostic.is_error());
    let errors: Vec<_> = errors.map(|error| render(error, &checked.sources, false)).collect();
    Arc::new(checked.model.unwrap_or_else(|| panic!("{text}\n{}", errors.join("\n"))))
}

/// A run that has not been started.
pub fn prepare(model: &Arc<Model>, way: Way, trace: bool) -> Run {
    let options = Options { naive: way == Way::Naive, checked: way == Way::Checked, trace, ..Options::default() };
    prepare_with(model, way, options)
}

pub fn prepare_with(model: &Arc<Model>, way: Way, options: Options) -> Run {
    let lowered =
        lower(model.clone(), &options).unwrap_or_else(|error| panic!("{}", render(&error, &model.sources, false)));
    let simulator = match way {
        Way::Native | Way::Checked => lowered.compiled().unwrap(),
        Way::Interpreted | Way::Naive => lowered.interpreted(),
    };
    // So short a run would not get its event loop.
    assert!(simulator.event_loop.as_ref().is_none_or(|it| it.hasten()));
    let ticks = |time: Option<f64>| time.map(|time| model.clock.ticks(time));
    let (until, warmup) = (ticks(model.experiment.until), ticks(model.experiment.warmup).unwrap_or(0));
    let setup = Setup { seed: 1, until, warmup, log: options.trace, ..Setup::default() };
    Run::new(Arc::new(simulator), Arc::new(setup))
}

/// The outcome of a started run, to the last bit, or why it stopped.
pub fn finish(run: &mut Run) -> String {
    let mut outcome = Outcome::default();
    match run.finish(&mut outcome) {
        Ok(()) => format!("{outcome:?}"),
        Err(failure) => format!("{failure:?}"),
    }
}
