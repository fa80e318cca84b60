//! What a run tells of itself.

use crate::State;
use crate::fault::At;
use crate::helper::Word;
use crate::program::Detail;
use situa_diagnostics::Span;
use situa_model::{Instance, MemberId, Ticks};

/// Values are in base units.
#[derive(Clone, Debug, PartialEq)]
pub struct Event {
    pub time: Ticks,
    /// The member whose code was running, and the part of its text.
    pub by: Instance,
    pub span: Span,
    pub happening: Happening,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Happening {
    /// A firing of the transition starts. Firings are numbered through the whole run.
    Start {
        firing: u64,
    },
    /// It comes to a delay, a later claim or a put that does not fit.
    Wait {
        firing: u64,
    },
    /// It goes on from there.
    Proceed {
        firing: u64,
    },
    End {
        firing: u64,
    },
    /// Its delay has a `while` or a `speed`, which has been looked at. Only with [`crate::Setup::tells_pauses`].
    Pace {
        firing: u64,
        is_paused: bool,
    },
    /// A firing of another transition loses a holding to this one, or gets it back.
    Preempt {
        transition: Instance,
        firing: u64,
    },
    Regain {
        transition: Instance,
        firing: u64,
    },
    /// `attributes` are the entity's values, in the order of its attributes; a place among them is its count.
    Move {
        entity: u64,
        from: Spot,
        to: Spot,
        born: Ticks,
        /// Whether it is held, or given back after that.
        held: bool,
        attributes: Vec<f64>,
    },
    /// The action of a timer, a handler or a scenario's move begins. For `explain`, so does a rule base.
    Act,
    /// A timer rings, or a signal arrives, where it is switched off. For `explain`, the rule at `span` has not fired.
    Skip,
    /// A variable, equation, conclusion, amount or step has a new value.
    Set {
        member: Instance,
        value: f64,
        /// How it came from the old value, and by how much, unless it was set outright.
        change: Option<(Alteration, f64)>,
        /// Of what a `put` has mixed in, for each slot. Empty if that has the defaults.
        qualities: Vec<f64>,
    },
    /// What `by` does next was worked out from the expression at `span`. Only for `explain`.
    Input {
        /// If the expression reads one.
        member: Option<Instance>,
        value: f64,
    },
    /// A signal is emitted or sent.
    Send {
        signal: Instance,
        arguments: Vec<f64>,
        after: Ticks,
    },
    /// The signal `by` arrives.
    Receive {
        arguments: Vec<f64>,
    },
    Process(ProcessState),
    /// The rule at `span` fires.
    Rule,
    Observe {
        observation: Instance,
        value: f64,
        key: Option<f64>,
    },
    /// An observation with fields, and the value of each.
    Row {
        observation: Instance,
        values: Vec<f64>,
    },
    Note(String),
    Switch {
        choice: Instance,
        option: u32,
    },
    /// `member` is a transition, a process or a move.
    Enable {
        member: Instance,
        enabled: bool,
    },
    Goto {
        step: Instance,
    },
    /// The mean of the objective for each option; NaN for one that is excluded.
    Decide {
        choice: Instance,
        estimates: Vec<f64>,
        best: u32,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Alteration {
    /// `+=`, or `-=` with the amount negated.
    Add,
    Put,
    Take,
    Hold,
    GiveBack,
}

/// Where an entity is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Spot {
    /// Not yet made, or gone.
    Outside,
    /// In a place, or with the firing or action of a member.
    Member(Instance),
    /// In a place of the entity with that id.
    Inside(u64),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ProcessState {
    Passive,
    Deferred,
    Listed,
    Active,
    Blocked,
}

impl Word for Instance {
    fn from_word(word: u64) -> Self {
        Instance { member: MemberId((word >> 32) as u32), number: word as u32 }
    }

    fn to_word(self) -> u64 {
        u64::from(self.member.0) << 32 | u64::from(self.number)
    }
}

/// Added to an entity's id, it makes the word of [`Spot::Inside`]. That of `Outside` is 0.
pub const INSIDE: u64 = 1 << 63;

/// The kinds of [`Happening`], as generated code names them to [`TELL`]. Lists of values are staged.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tell {
    Start,
    Wait,
    Proceed,
    End,
    Preempt,
    Regain,
    Move,
    Act,
    Set,
    Input,
    Send,
    Receive,
    Process,
    Rule,
    Observe,
    Note,
    Switch,
    Enable,
    Goto,
    Skip,
    Row,
    Pace,
}

impl Word for Tell {
    fn from_word(word: u64) -> Self {
        use Tell::*;
        [
            Start, Wait, Proceed, End, Preempt, Regain, Move, Act, Set, Input, Send, Receive, Process, Rule, Observe,
            Note, Switch, Enable, Goto, Skip, Row, Pace,
        ][word as usize]
    }

    fn to_word(self) -> u64 {
        self as u64
    }
}

helpers! {
    TELL = tell(kind: Tell, at: At, first: u64, second: u64, third: u64);
}

fn spot(word: u64) -> Spot {
    match word {
        0 => Spot::Outside,
        INSIDE.. => Spot::Inside(word - INSIDE),
        _ => Spot::Member(Instance::from_word(word)),
    }
}

impl State {
    fn tell(&mut self, kind: Tell, at: At, first: u64, second: u64, third: u64) {
        let is_log = matches!(kind, Tell::Note | Tell::Switch | Tell::Enable | Tell::Goto);
        if self.sight.ahead || is_log && !self.setup.log || kind == Tell::Pace && !self.setup.tells_pauses {
            return self.staged.clear();
        }
        let (member, value) = (Instance::from_word(first), f64::from_bits(second));
        let staged = self.staged.split_off(0);
        let happening = match kind {
            Tell::Start => Happening::Start { firing: first },
            Tell::Wait => Happening::Wait { firing: first },
            Tell::Proceed => Happening::Proceed { firing: first },
            Tell::End => Happening::End { firing: first },
            Tell::Pace => Happening::Pace { firing: first, is_paused: value == 0.0 },
            Tell::Preempt => Happening::Preempt { transition: member, firing: second },
            Tell::Regain => Happening::Regain { transition: member, firing: second },
            Tell::Move => {
                let (born, held, attributes) = (staged[0] as Ticks, staged[1] != 0.0, staged[2..].to_vec());
                Happening::Move { entity: first, from: spot(second), to: spot(third), born, held, attributes }
            }
            Tell::Skip => Happening::Skip,
            Tell::Act => Happening::Act,
            Tell::Set => {
                use Alteration::*;
                let change = staged.first().map(|&by| ([Add, Put, Take, Hold, GiveBack][third as usize], by));
                Happening::Set { member, value, change, qualities: staged.get(1..).unwrap_or_default().to_vec() }
            }
            Tell::Input => Happening::Input { member: (first != 0).then_some(member), value },
            Tell::Send => Happening::Send { signal: member, arguments: staged, after: second as Ticks },
            Tell::Receive => Happening::Receive { arguments: staged },
            Tell::Process => {
                use ProcessState::*;
                Happening::Process([Passive, Deferred, Listed, Active, Blocked][first as usize])
            }
            Tell::Rule => Happening::Rule,
            Tell::Observe => Happening::Observe { observation: member, value, key: staged.first().copied() },
            Tell::Row => Happening::Row { observation: member, values: staged },
            Tell::Note => Happening::Note(self.note(at, &staged)),
            Tell::Switch => Happening::Switch { choice: member, option: value as u32 },
            Tell::Enable => Happening::Enable { member, enabled: second != 0 },
            Tell::Goto => Happening::Goto { step: member },
        };
        self.record(at, happening);
    }

    pub(crate) fn record(&mut self, at: At, happening: Happening) {
        // One long loop can fill the memory with events before anyone can take them. The run then fails.
        if self.trace.len() % 4096 == 4095 && self.afford(0).is_err() {
            return;
        }
        let span = self.program.sites[at.site as usize].span;
        self.trace.push(Event { time: self.now(), by: self.instance_at(at), span, happening });
    }

    fn note(&self, at: At, values: &[f64]) -> String {
        let Detail::Note(texts, forms) = &self.program.sites[at.site as usize].detail else { return String::new() };
        let shown =
            values.iter().zip(forms).map(|(&value, (ty, unit))| self.program.model.show(value, *ty, unit.as_ref()));
        texts.iter().zip(shown.chain([String::new()])).map(|(text, value)| format!("{text}{value}")).collect()
    }
}
