//! Internal to Situa: the checked model to primitives and the low-level form.
//!
//! The model is lowered twice by the same code. The first pass is a survey, whose functions are thrown away: it finds
//! the reactors, what each of them reads, and the parts of each frame. The second can then mark the readers of a value
//! wherever it writes one.

mod action;
mod body;
mod code;
mod control;
mod event_loop;
mod explain;
mod facts;
mod flow;
mod lowering;
mod marks;
mod net;
mod replay;
mod schedule;
mod sleep;
mod start;
mod steer;
mod survey;
mod tell;
mod values;

pub use steer::lower_query;

use facts::Facts;
use lowering::Lowering;
use situa_diagnostics::Diagnostic;
use situa_engine::helper::Helper;
use situa_engine::{Program, Simulator, State};
use situa_ir::{Executable, HelperFn, Module};
use situa_model::{Content, Kind, Member, MemberId, Model, Place, Port};
use std::sync::Arc;
use survey::Survey;

/// No option but `tacts` changes a result.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Rechecks everything after every action and fuses nothing: the oracle for the tables of who reads what.
    pub naive: bool,
    /// Checks every address, and poisons free records.
    pub checked: bool,
    /// Reports everything that happens as events.
    pub trace: bool,
    /// With `trace`, also reports what each new value was computed from, and gives every value a reader or a probe.
    pub explain: bool,
    /// Reports observations as events.
    pub observations: bool,
    /// Every firing takes one unit of time, whatever its delays.
    pub tacts: bool,
    /// The members that a run can be asked to read, besides the measures. See [`Member::is_readable`].
    pub read: Vec<MemberId>,
    /// Lets a run be steered from outside, and all of it be read. See [`is_steerable`].
    pub steerable: bool,
    /// Only for [`lower_query`]: every comparison of moving values is a guard, which needs no group.
    pub for_query: bool,
}

/// Its parts belong together: the code keeps within the memory that the program lays out, and no other.
pub struct Lowered {
    program: Program,
    module: Module,
    helpers: Vec<&'static Helper>,
    /// The codes of the alarms that an event loop would ring.
    alarms: Vec<u64>,
}

impl Lowered {
    pub fn interpreted(self) -> Simulator {
        let helpers = self.helper_calls();
        let code = Executable::interpreted(self.module, helpers);
        Simulator { program: Arc::new(self.program), code, event_loop: None }
    }

    /// As [`situa_jit::size_on`].
    pub fn size_on(&self, triple: &str, features: &[&str]) -> Result<usize, String> {
        situa_jit::size_on(triple, features, &self.module, self.helpers.len())
    }

    /// Makes machine code, or says why this machine cannot have any.
    #[allow(unsafe_code)]
    pub fn compiled(self) -> Result<Simulator, String> {
        // SAFETY: lowering makes no address but from the layout of this program and from indices that it has checked.
        // A `Run` checks the instances that it is given from outside.
        let code = unsafe { situa_jit::compile(&self.module, &self.helper_calls()) }?;
        let Lowered { program, module, helpers, alarms } = self;
        let program = Arc::new(program);
        let event_loop = event_loop::Source { program: program.clone(), module, helpers, alarms }.event_loop();
        Ok(Simulator { program, code, event_loop })
    }

    fn helper_calls(&self) -> Vec<HelperFn<State>> {
        self.helpers.iter().map(|helper| helper.call).collect()
    }
}

/// Whether a member can be set, switched or sent from outside.
pub fn is_steerable(member: &Member) -> bool {
    match &member.kind {
        Kind::Variable(_) | Kind::Place(Place { content: Content::Amount(_), .. }) | Kind::Choice(_) => member.named,
        Kind::Signal(signal) => signal.port != Port::Output,
        _ => false,
    }
}

pub fn lower(model: Arc<Model>, options: &Options) -> Result<Lowered, Diagnostic> {
    if options.tacts {
        facts::refuse_clocks(&model)?;
    }
    let (facts, survey) = (Facts::of(&model, options), Survey::default());
    Lowering::new(&model, options, &facts, &survey).write()?;
    survey.close();
    let lowering = Lowering::new(&model, options, &facts, &survey);
    let (start, processes) = lowering.write()?;
    Ok(lowering.finish(model.clone(), start, processes))
}
