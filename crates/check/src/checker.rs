//! The state of a check, and the order of its work.

use crate::action::{NamedAction, Passed};
use crate::broken::Gaps;
use crate::data::Data;
use crate::declare::{Class, Decl};
use crate::entity::{EntityDecl, EntityInfo};
use crate::enums::EnumDecl;
use crate::evaluate::MAX_TURNS;
use crate::expr::function::Function;
use crate::failure::{Check, error};
use crate::frame::Frame;
use crate::index::{Index, Indexing};
use crate::load::{Library, Text};
use crate::material::MaterialDecl;
use crate::member::changes::Change;
use crate::member::component::{Argument, Component};
use crate::member::gate::Gates;
use crate::member::settings::Requests;
use crate::member::signal::Signals;
use crate::scope::{Scope, TOP};
use crate::types::Ty;
use crate::units::{UnitTable, Units, UserUnit};
use crate::{Checked, analysis};
use situa_diagnostics::{Diagnostic, Sources, Span};
use situa_model::{Clock, Instance, MemberId, Model};
use situa_syntax::ast::Name;
use std::collections::{HashMap, HashSet, VecDeque};

pub const ROOT: MemberId = MemberId(0);

const SILENT_FAILURE: &str = "this could not be checked";

/// How far something that is checked on first need has come.
#[derive(Clone, Debug, PartialEq)]
pub enum Stage<T> {
    Waiting,
    Busy,
    Done(T),
    Failed,
}

pub struct Checker<'t> {
    pub texts: &'t [Text],
    pub library: Library<'t>,
    pub model: Model,
    /// As in [`crate::Settings`].
    pub has_results: bool,
    pub diagnostics: Vec<Diagnostic>,
    /// The member that was being checked when something first failed.
    first_failure: Option<Span>,
    /// The members of which some part failed, and so is not in the model.
    flawed: HashSet<MemberId>,
    pub frame: Frame,
    pub scopes: Vec<Scope<'t>>,
    /// One for each member.
    pub decls: Vec<Decl<'t>>,
    /// Each `correlate`, with the params that it names.
    pub correlations: Vec<(MemberId, Vec<situa_model::Ref>)>,
    /// Their units are known only when all members are checked.
    pub local_types: HashMap<MemberId, Vec<Ty>>,
    pub enums: Vec<EnumDecl<'t>>,
    /// For each enum of the model, the positions of its values.
    pub positions: Vec<HashMap<String, usize>>,
    pub entity_decls: Vec<EntityDecl<'t>>,
    /// One for each entity of the model.
    pub entities: Vec<EntityInfo<'t>>,
    pub materials: Vec<MaterialDecl<'t>>,
    /// The places with a material or a flow, and the position of that material.
    pub stores: HashMap<MemberId, Option<usize>>,
    pub components: Vec<Component<'t>>,
    pub arguments: Vec<Argument<'t>>,
    pub functions: Vec<Function<'t>>,
    pub actions: Vec<NamedAction<'t>>,
    /// What the parameters of actions stand for in each call, and the indices of attributes for each value.
    pub passed: Vec<Passed>,
    pub user_units: Vec<UserUnit<'t>>,
    pub units: UnitTable,
    pub time_units: Units,
    pub signals: Signals,
    pub gates: Gates<'t>,
    pub data: Data,
    pub memory: situa_model::Memory,
    /// What `--set` asks of each member, until it is applied.
    pub changes: HashMap<MemberId, Vec<Change<'t>>>,
    /// Lifted members by their parent and their content, so that equal ones are made once.
    pub lifted: HashMap<(MemberId, String), MemberId>,
    /// The type of each observation's keys, once one `observe` has been seen.
    pub keys: HashMap<MemberId, (Option<Ty>, Span)>,
    /// The types of the values in notes, whose units may be inferred only later. In an action, each call has one.
    pub noted: HashMap<(MemberId, Span), VecDeque<Ty>>,
    /// How many unnamed members have had each key.
    pub twins: HashMap<u64, u64>,
    /// The names that should be used somewhere, and the declarations that are.
    pub expected: Vec<(&'t Name, &'static str)>,
    pub used: HashSet<Span>,
    /// Present if the meaning of each name is wanted.
    pub indexing: Option<Indexing>,
    /// How many instances the members have between them.
    pub instances: u64,
    /// How many arguments of components have been written out at their uses.
    pub expansions: u64,
    /// The times, the values and the inputs of [`Checked`].
    answers: (Vec<f64>, Vec<f64>, Vec<crate::Input>),
    asked: Option<(situa_model::Expr, Option<situa_model::Unit>)>,
}

impl<'t> Checker<'t> {
    pub fn new(texts: &'t [Text], library: Library<'t>, sources: Sources) -> Self {
        let model = Model {
            correlations: vec![],
            restarted: None,
            sources,
            clock: Clock::new(None, None),
            enums: vec![],
            entities: vec![],
            members: vec![],
            start: vec![],
            processes: vec![],
            measures: vec![],
            criteria: vec![],
            experiment: Default::default(),
            report: None,
            fragment: None,
        };
        Checker {
            has_results: false,
            texts,
            library,
            model,
            diagnostics: vec![],
            first_failure: None,
            flawed: HashSet::new(),
            frame: Frame::new(ROOT, TOP),
            scopes: vec![],
            decls: vec![],
            local_types: HashMap::new(),
            enums: vec![],
            positions: vec![],
            entity_decls: vec![],
            entities: vec![],
            materials: vec![],
            stores: HashMap::new(),
            components: vec![],
            arguments: vec![],
            functions: vec![],
            actions: vec![],
            passed: vec![],
            user_units: vec![],
            units: UnitTable::default(),
            time_units: Units::ONE,
            signals: Signals::default(),
            gates: Gates::default(),
            data: Data::default(),
            memory: situa_model::Memory::allowing(MAX_TURNS),
            changes: HashMap::new(),
            correlations: vec![],
            lifted: HashMap::new(),
            keys: HashMap::new(),
            noted: HashMap::new(),
            twins: HashMap::new(),
            expected: vec![],
            used: HashSet::new(),
            indexing: None,
            instances: 0,
            expansions: 0,
            answers: Default::default(),
            asked: None,
        }
    }

    pub fn check_text(&mut self, requests: &'t Requests) {
        self.declare_all();
        self.find_changes(requests);
        let clock = self.set_clock(requests.start.as_ref());
        if self.report(clock).is_some() {
            self.check_members();
            self.experiment(requests);
            self.apply_changes();
            self.check_correlations(requests);
            self.check_start(requests);
            self.finish();
            self.explain_silent_failure();
            self.page(requests);
            self.answers = self.on_the_side(|this| {
                this.check_unused_actions();
                this.check_unused_functions();
                this.describe_declarations();
                this.answer(requests)
            });
            self.asked = requests.asked.as_ref().and_then(|written| self.on_the_side(|this| this.asked(written)));
        }
    }

    pub fn checked(mut self, requests: &Requests) -> Checked {
        if self.has_errors() {
            self.diagnostics.extend(analysis::analyse_transitions(&self.model, &self.flawed));
        } else {
            self.warn_of_unused();
            let facts = self.facts(requests);
            self.diagnostics.extend(analysis::analyse(&mut self.model, &facts));
        }
        let sources = self.model.sources.clone();
        let model = if self.has_errors() { None } else { Some(self.model) };
        let (times, values, inputs) = self.answers;
        Checked { model, sources, diagnostics: self.diagnostics, times, values, inputs, asked: self.asked }
    }

    /// In the place of [`Self::checked`], for a text with syntax errors.
    pub fn errors_despite(mut self, gaps: &Gaps, index: &Index) -> Vec<Diagnostic> {
        // A member that has failed in silence has done so for a gap, or for one of the errors.
        self.diagnostics.retain(|error| error.message != SILENT_FAILURE);
        self.flawed.extend(gaps.incomplete(&self));
        self.diagnostics.extend(analysis::analyse_transitions(&self.model, &self.flawed));
        gaps.true_errors(&self, index)
    }

    /// Declarations go first and reports last, so that a unit is inferred where it is given, and a wrong one is
    /// blamed on its reader.
    fn check_members(&mut self) {
        self.check_own_types();
        (0..self.materials.len()).for_each(|material| _ = self.material(material));
        let declared: Vec<_> = self.model.iter().map(|(id, _)| id).collect();
        for &member in &declared {
            _ = self.dims(member);
        }
        self.check_arguments();
        let turn = |class| match class {
            Class::Param | Class::State | Class::Table | Class::Series | Class::Curve | Class::Connection => 0,
            Class::Amount | Class::Pool | Class::Queue | Class::Quality => 0,
            Class::Input | Class::Output => 2,
            Class::Formula | Class::Measure | Class::Criterion | Class::Invariant => 3,
            _ => 1,
        };
        for now in 0..4 {
            let members: Vec<_> = declared.iter().copied().filter(|&id| turn(self.decl(id).class) == now).collect();
            if now == 2 {
                self.check_signals(&members);
            }
            members.into_iter().for_each(|member| self.check_member(member));
        }
    }

    /// A member that failed has had its error. Should one not, the model must still not run without it.
    fn explain_silent_failure(&mut self) {
        if let Some(span) = self.first_failure.filter(|_| !self.has_errors()) {
            let hint = "this is a fault in Situa: please report it, with the model";
            self.diagnostics.push(error(span, SILENT_FAILURE).hint(hint));
        }
    }

    /// Does work whose members and entities are no part of the model.
    fn on_the_side<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let (members, entities, enums) = (self.decls.len(), self.entities.len(), self.model.enums.len());
        let result = work(self);
        self.model.members.truncate(members);
        self.decls.truncate(members);
        self.local_types.retain(|member, _| (member.0 as usize) < members);
        self.model.entities.truncate(entities);
        self.model.enums.truncate(enums);
        result
    }

    pub fn has_errors(&self) -> bool {
        self.diagnostics.iter().any(Diagnostic::is_error)
    }

    pub fn report<T>(&mut self, result: Check<T>) -> Option<T> {
        if result.is_err() {
            self.first_failure.get_or_insert(self.model[self.frame.host].span);
            self.flawed.insert(self.frame.host);
        }
        let result = result.map_err(|failed| self.with_its_object(self.frame.host, failed));
        result.map_err(|failed| self.diagnostics.extend(failed.0.map(|error| *error))).ok()
    }

    pub fn conclude<T>(&mut self, result: Check<T>) -> Stage<T> {
        self.report(result).map_or(Stage::Failed, Stage::Done)
    }

    pub fn decl(&self, member: MemberId) -> &Decl<'t> {
        &self.decls[member.0 as usize]
    }

    pub fn decl_mut(&mut self, member: MemberId) -> &mut Decl<'t> {
        &mut self.decls[member.0 as usize]
    }

    pub fn member_mut(&mut self, member: MemberId) -> &mut situa_model::Member {
        &mut self.model.members[member.0 as usize]
    }

    /// The text of a span on one line, as the name of what it computes.
    pub fn quote(&self, span: Span) -> String {
        self.model.sources.slice(span).split_whitespace().collect::<Vec<_>>().join(" ")
    }

    /// The instances of a member, in order.
    pub fn each_instance(&self, member: MemberId) -> Vec<Instance> {
        self.model.instances(member).collect()
    }
}
