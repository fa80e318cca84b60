//! What the studio shows of a model. The shapes of the JSON are in the studio's `web/data.d.ts`.
//!
//! Numbers are in the units that they are shown in, and one that is missing is null.

mod figures;
mod knobs;
mod looks;
mod player;
mod sketch;
mod trace;
mod trends;

pub use figures::Pinned;
pub use knobs::Knob;
pub use player::{Aim, Player};
pub use situa_study::with_stack;

use crate::question::Kind;
use crate::{Answer, Error, Message, Model, Outputs, Question};
use situa_study::{Point, Question as Asked, Study};

/// A model that has been checked, for all that the studio shows of it at once.
pub struct Preview {
    study: Study,
}

impl Preview {
    pub fn new(model: &Model) -> Result<Preview, Error> {
        Ok(Preview { study: model.study()? })
    }

    /// The command line that asks the model's file this question, with the same settings.
    pub fn command(&self, Question(question): &Question) -> String {
        let mut words = Vec::new();
        let mut flag = |name: &str, value: Option<String>| {
            words.extend(value.into_iter().flat_map(|value| [name.to_string(), value]));
        };
        let count = |count: &Option<u64>| count.map(|count| count.to_string());
        flag("-n", count(&self.study.settings.replications));
        match question {
            Kind::Verify { markings } => flag("--markings", count(markings)),
            Kind::Study(Asked::Sweep { vary, .. }) => {
                vary.iter().for_each(|it| flag("--vary", Some(format!("{}={}", it.name, it.values.join(",")))));
            }
            Kind::Study(Asked::Optimize { budget } | Asked::Calibrate { budget }) => flag("--budget", count(budget)),
            Kind::Study(Asked::Sensitivity { samples, random }) => {
                flag("--samples", Some(samples.to_string()));
                words.extend(random.then(|| "--random".into()));
            }
            Kind::Study(Asked::Risk { event, toward, precision }) => {
                flag("--toward", toward.clone());
                flag("--precision", precision.clone());
                words.extend(event.starts_with('-').then(|| "--".into()));
                words.push(event.clone());
            }
            _ => {}
        }
        self.study.command(question.command(), &Point::default(), &words)
    }
}

/// What [`Answer::write_workbook`] writes, and its warnings.
pub fn workbook(answer: &Answer) -> Result<(Vec<u8>, Vec<Message>), Error> {
    Ok(with_stack(|| crate::ask::workbook::of(answer, &Outputs::default()))?)
}
