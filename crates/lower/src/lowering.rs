//! One pass over the model: the memory, constants and functions that it has made so far.

use crate::code::Code;
use crate::facts::Facts;
use crate::marks::Audience;
use crate::net::{Retake, Rival};
use crate::survey::{Key, Reactors, Shift, Survey};
use crate::{Lowered, Options};
use situa_diagnostics::Diagnostic;
use situa_engine::alarm::{self, Class};
use situa_engine::helper::Helper;
use situa_engine::layout::{batch, cell, link, reactor, supply};
use situa_engine::program::{Decision, Reactor, Records, Resource, Role, Site, Supply, Wait};
use situa_engine::series::Timeline;
use situa_engine::steer::Steering;
use situa_engine::{Program, checked};
use situa_ir::{Builder, Function, FunctionId, Module, Type};
use situa_model::{Instance, MemberId, Model, Source};
use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::Arc;

type Writer<'a> = Box<dyn for<'b> FnOnce(&Code<'a, 'b>) + 'a>;

/// The parameters and the result of a function. Its first parameter is an instance of its member.
#[derive(Clone)]
pub struct Signature(pub Vec<Type>, pub Option<Type>);

impl Signature {
    pub fn entry() -> Signature {
        Signature(vec![Type::Int, Type::Int], None)
    }

    pub fn of_instance(result: Option<Type>) -> Signature {
        Signature(vec![Type::Int], result)
    }
}

pub struct Lowering<'a> {
    pub model: &'a Model,
    pub options: &'a Options,
    pub facts: &'a Facts<'a>,
    pub survey: &'a Survey<'a>,
    pub made: RefCell<Made>,
    pub retakes: RefCell<Vec<Retake<'a>>>,
    pub rivals: RefCell<Vec<Rival<'a>>>,
    unwritten: RefCell<Vec<(FunctionId, Signature, Writer<'a>)>>,
}

#[derive(Default)]
pub struct Made {
    pub image: Vec<u64>,
    pub constants: Vec<u64>,
    pub records: Vec<Records>,
    pub given: HashMap<MemberId, Records>,
    pub marks: usize,
    pub late_marks: usize,
    pub batches: usize,
    pub sites: Vec<Site>,
    pub streams: Vec<(usize, u64)>,
    pub timelines: Vec<Timeline>,
    pub flow: situa_engine::flow::Plan,
    pub waits: Vec<Wait>,
    pub waitlists: Vec<(Records, u32)>,
    pub censuses: Vec<situa_engine::left_out::Census>,
    pub resources: HashMap<MemberId, Resource>,
    pub traced_contests: HashMap<MemberId, Records>,
    pub tickets: usize,
    pub readers_of_waiting: Vec<Vec<usize>>,
    pub background: Vec<usize>,
    pub samples: usize,
    pub first_sample: HashMap<MemberId, usize>,
    pub decisions: Vec<Decision>,
    pub folds_of_observations: Vec<usize>,
    pub sinks: situa_engine::aside::Sinks,
    pub periods: Vec<situa_engine::period::Period>,
    pub drawn_alarms: HashMap<u64, isize>,
    pub readers: HashMap<MemberId, FunctionId>,
    pub probes: HashMap<usize, FunctionId>,
    pub audiences: HashMap<(Source, Shift), [Audience; 2]>,
    pub steering: Option<Steering>,
    /// Whether some function may call itself.
    pub recurses: bool,
    functions: Vec<Function>,
    /// Those of them that may share their code, until the pass is over.
    forms: situa_ir::Forms,
    owners: Vec<MemberId>,
    helpers: Vec<&'static Helper>,
    alarms: Vec<u64>,
    supplies: Vec<Supply>,
    pub bound: Vec<(Reactors, FunctionId, u32)>,
    known: HashMap<Key, usize>,
    refusal: Option<Diagnostic>,
}

impl<'a> Lowering<'a> {
    pub fn new(model: &'a Model, options: &'a Options, facts: &'a Facts<'a>, survey: &'a Survey<'a>) -> Self {
        let lowering = Lowering {
            model,
            options,
            facts,
            survey,
            made: Default::default(),
            retakes: Default::default(),
            rivals: Default::default(),
            unwritten: Default::default(),
        };
        let reactors = survey.reactor_count();
        lowering.reserve(reactor::address(reactors));
        lowering.preset_ring(cell::DRAWN);
        (0..reactors).for_each(|number| lowering.preset(reactor::address(number) + reactor::WANTS, reactor::INPUT));
        let (marks, late_marks) = (lowering.reserve(reactors), lowering.reserve(reactors));
        let batches = if facts.has_batches { lowering.reserve(batch::CLASSES * supply::SIZE) } else { 0 };
        let records = model.iter().map(|(id, _)| lowering.lay_out(id)).collect();
        let mut made = lowering.made.borrow_mut();
        (made.marks, made.late_marks, made.batches, made.records) = (marks, late_marks, batches, records);
        drop(made);
        lowering
    }

    /// Writes every function. Gives the one that starts a run and the one that runs the processes.
    pub fn write(&self) -> Result<(FunctionId, Option<FunctionId>), Diagnostic> {
        self.upkeep_start();
        self.model.iter().for_each(|(id, _)| self.lower_member(id));
        self.lower_readers();
        self.lower_probes();
        self.lower_steering();
        let processes = self.lower_processes();
        self.write_pending();
        // These call entries of the transitions, which are known now.
        self.lower_regains();
        self.lower_strict_places();
        self.write_pending();
        self.plan_flow();
        // The start comes last, since it sets the alarms of whatever turned out to be read.
        let start = self.lower_start();
        self.write_pending();
        self.plan_sinks();
        self.made.borrow_mut().refusal.take().map_or(Ok((start, processes)), Err)
    }

    pub fn write_pending(&self) {
        loop {
            let Some((id, Signature(parameters, result), write)) = self.unwritten.borrow_mut().pop() else { return };
            let member = self.made.borrow().owners[id.0 as usize];
            let builder = Builder::new(self.model.name(member), &parameters, result);
            write(&Code::new(self, &builder, id, member, builder.parameter(0).int()));
            self.keep_function(id, member, builder.finish());
        }
    }

    fn keep_function(&self, id: FunctionId, owner: MemberId, function: Function) {
        // The solvers look into the code of what moves.
        let may_share = self.model.members.len() >= situa_ir::WORTH_SHARING
            && !self.options.naive
            && !self.facts.motions.member(owner).moves();
        let made = &mut *self.made.borrow_mut();
        let own = match may_share {
            true if self.survey.is_open() => None,
            true => made.forms.add(id, function),
            false => Some(function),
        };
        made.functions[id.0 as usize] = own.unwrap_or_default();
    }

    /// The function of that key, which is written later if it is new.
    pub fn function(
        &self,
        key: Key,
        member: MemberId,
        signature: Signature,
        write: impl for<'b> FnOnce(&Code<'a, 'b>) + 'a,
    ) -> FunctionId {
        let number = self.once(key, || {
            let mut made = self.made.borrow_mut();
            made.functions.push(Function::default());
            made.owners.push(member);
            let number = made.functions.len() - 1;
            self.unwritten.borrow_mut().push((FunctionId(number as u32), signature, Box::new(write)));
            number
        });
        FunctionId(number as u32)
    }

    /// The number that was made for a key, the first time that it was asked for.
    pub fn once(&self, key: Key, make: impl FnOnce() -> usize) -> usize {
        let known = self.made.borrow().known.get(&key).copied();
        known.unwrap_or_else(|| {
            let number = make();
            self.made.borrow_mut().known.insert(key, number);
            number
        })
    }

    /// The address of that many fixed words.
    pub fn reserve(&self, words: usize) -> usize {
        let image = &mut self.made.borrow_mut().image;
        image.resize(image.len() + words, 0);
        image.len() - words
    }

    /// A record for each instance of a member. `preset` gets the number and the address of each.
    pub fn records(&self, key: Key, member: MemberId, size: usize, preset: impl Fn(u32, usize)) -> Records {
        let first = self.once(key, || {
            let count = self.model[member].instances();
            let records = Records { first: self.reserve(size * count as usize), size };
            (0..count).for_each(|instance| preset(instance, records.at(instance)));
            records.first
        });
        Records { first, size }
    }

    /// Sets a fixed word as it is before the start.
    pub fn preset(&self, address: usize, word: u64) {
        self.made.borrow_mut().image[address] = word;
    }

    pub fn preset_ring(&self, head: usize) {
        self.preset(head + link::NEXT, head as u64);
        self.preset(head + link::PREVIOUS, head as u64);
    }

    /// The address of new constants.
    pub fn constants(&self, words: impl IntoIterator<Item = u64>) -> usize {
        let (words, constants): (Vec<_>, _) = (words.into_iter().collect(), &mut self.made.borrow_mut().constants);
        constants.extend(&words);
        constants.len() - words.len()
    }

    /// Lists as constants. The list at a position runs from the address there to the address after it.
    pub fn lists(&self, lists: &[Vec<u64>]) -> usize {
        let mut next = self.constants(lists.iter().flatten().copied()) as u64;
        self.constants(lists.iter().map(Vec::len).chain([0]).map(|len| {
            next += len as u64;
            next - len as u64
        }))
    }

    pub fn supply(&self, key: Key, name: impl FnOnce() -> String, entity_size: Option<usize>) -> usize {
        self.once(key, || {
            let address = self.reserve(supply::SIZE);
            self.made.borrow_mut().supplies.push(Supply { address, name: name(), entity_size });
            address
        })
    }

    pub fn helper_number(&self, helper: &'static Helper) -> u32 {
        self.once(Key::of(helper, "helper"), || {
            let helpers = &mut self.made.borrow_mut().helpers;
            helpers.push(helper);
            helpers.len() - 1
        }) as u32
    }

    /// What makes an alarm ring at an entry, also from within the event loop.
    pub fn alarm_code(&self, function: FunctionId, entry: u32, class: Class) -> u64 {
        let code = alarm::code(function, entry, class);
        let number = self.once(Key::only("alarm").numbered(code), || {
            let alarms = &mut self.made.borrow_mut().alarms;
            if alarms.len() == alarm::MOST_NUMBERED as usize {
                return 0;
            }
            alarms.push(code);
            alarms.len()
        });
        code | number as u64
    }

    /// Says which entry the engine calls for some reactors.
    pub fn bind(&self, reactors: Reactors, function: FunctionId, entry: u32) {
        self.made.borrow_mut().bound.push((reactors, function, entry));
    }

    /// Ends the lowering with an error, once the pass is over.
    pub fn refuse(&self, diagnostic: Diagnostic) {
        self.made.borrow_mut().refusal.get_or_insert(diagnostic);
    }

    pub fn finish(self, model: Arc<Model>, start: FunctionId, processes: Option<FunctionId>) -> Lowered {
        let guards =
            self.options.checked.then(|| [&checked::WORD, &checked::CONSTANT].map(|it| self.helper_number(it)));
        let steering = self.complete_steering();
        let mut made = self.made.into_inner();
        made.forms.write_into(&mut made.functions, &mut made.constants);
        made.background.sort_unstable();
        made.censuses.sort_by_key(|census| census.observation);
        if !made.flow.tracks.is_empty() || self.options.for_query {
            let module = Module { functions: made.functions.clone(), constants: made.constants.clone() };
            made.flow.formulas = Arc::new(situa_engine::flow::Formulas::new(module, &made.helpers));
        }
        let program = Program {
            naive: self.options.naive,
            checked: self.options.checked,
            talkative: self.options.trace || self.options.observations,
            is_random: model.is_random(),
            largest_frame: self.survey.largest_frame(),
            reactors: ranked(&model, made.bound),
            endless: if self.options.tacts { None } else { self.facts.endless() },
            image: made.image,
            records: made.records,
            given: made.given.into_iter().collect(),
            marks: made.marks,
            late_marks: made.late_marks,
            owners: made.owners,
            sites: made.sites,
            streams: made.streams,
            supplies: made.supplies,
            batches: made.batches,
            timelines: made.timelines,
            waits: made.waits,
            waitlists: made.waitlists,
            censuses: made.censuses,
            resources: made.resources,
            traced_contests: made.traced_contests,
            tickets: made.tickets,
            readers_of_waiting: made.readers_of_waiting,
            background: made.background,
            samples: made.samples,
            first_sample: made.first_sample,
            decisions: made.decisions,
            folds_of_observations: made.folds_of_observations,
            sinks: made.sinks,
            periods: made.periods,
            drawn_alarms: made.drawn_alarms,
            readers: made.readers,
            probes: made.probes,
            flow: made.flow,
            steering,
            start,
            processes,
            model,
        };
        let mut module = Module { functions: made.functions, constants: made.constants };
        if let Some([word, constant]) = guards {
            module.guard(word, constant);
        }
        Lowered { program, module, helpers: made.helpers, alarms: made.alarms }
    }
}

/// All reactors by their numbers. Those of one instance rank as they were found, which is in the order of its text.
/// Rousers rank before all others.
fn ranked(model: &Model, mut bound: Vec<(Reactors, FunctionId, u32)>) -> Vec<Reactor> {
    bound.sort_by_key(|(reactors, ..)| reactors.first);
    let (position, mut reactors, mut order) = (model.text_order(), Vec::new(), Vec::new());
    for (Reactors { member, role, .. }, function, entry) in bound {
        for instance @ Instance { number, .. } in model.instances(member) {
            order.push(((role != Role::Rouser, position(instance)), reactors.len()));
            reactors.push(Reactor { function, entry, instance: number, rank: 0, role });
        }
    }
    order.sort_unstable();
    order.into_iter().enumerate().for_each(|(rank, (_, number))| reactors[number].rank = rank as u32);
    reactors
}
