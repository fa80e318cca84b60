//! What was proved about a net, what was found, and what stayed open.

use situa_diagnostics::Span;

use crate::invariants::Invariant;
use crate::net::{Kind, Net};
use crate::watch::Stop;

/// `None` is a property that was not decided, or `sound` of a net that is no scenario.
#[derive(Clone, Debug)]
pub struct Verdict {
    pub net: Net,
    pub states: Option<u64>,
    pub edges: Option<u64>,
    pub max_tokens: Option<u64>,
    pub bounded: Option<bool>,
    pub safe: Option<bool>,
    pub deadlock: Option<bool>,
    pub live: Option<bool>,
    pub sound: Option<bool>,
    /// The names that are proved never to fire, each as its first transition.
    pub dead: Vec<usize>,
    /// Whether all the others are proved to fire.
    pub dead_decided: bool,
    /// The gravest first.
    pub findings: Vec<Finding>,
    pub invariants: Vec<Invariant>,
    /// The markings that were looked at.
    pub explored: u64,
    pub stop: Option<Stop>,
}

/// A run from the initial marking, and what it shows.
#[derive(Clone, Debug, PartialEq)]
pub struct Finding {
    pub fault: Fault,
    pub run: Vec<usize>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Fault {
    /// In a model's net, `stuck` has the places whose firings can never go on.
    Deadlock { stuck: Vec<usize> },
    /// The steps from `repeat_from` on can repeat for ever, and add to the `growing` places. `fed` says that the
    /// tokens come from outside, as in any open model.
    Unbounded { repeat_from: usize, growing: Vec<usize>, fed: bool },
    /// A place has more than one token.
    Unsafe { place: usize },
    /// No marking of final steps alone can be reached any more.
    NoEnd,
    /// The transitions of this one's name can never fire again.
    NotLive { transition: usize },
}

/// What a command makes of all the verdicts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    Passed,
    /// A deadlock, an unsound scenario or a closed net that is unbounded.
    Failed,
    /// Nothing failed, but a search was cut short, or freedom from deadlock or soundness is not decided.
    Unfinished,
}

impl Outcome {
    pub fn of(verdicts: &[Verdict]) -> Self {
        if verdicts.iter().any(Verdict::failed) {
            Self::Failed
        } else if verdicts.iter().any(Verdict::is_open) {
            Self::Unfinished
        } else {
            Self::Passed
        }
    }
}

impl Verdict {
    pub(crate) fn undecided(net: Net) -> Self {
        Self {
            net,
            states: None,
            edges: None,
            max_tokens: None,
            bounded: None,
            safe: None,
            deadlock: None,
            live: None,
            sound: None,
            dead: vec![],
            dead_decided: false,
            findings: vec![],
            invariants: vec![],
            explored: 0,
            stop: None,
        }
    }

    /// Whether every marking was seen and every property decided.
    pub fn complete(&self) -> bool {
        self.stop.is_none() && self.states.is_some()
    }

    fn is_open(&self) -> bool {
        self.stop.is_some() || self.deadlock.is_none() || (self.net.kind == Kind::Scenario && self.sound.is_none())
    }

    pub fn failed(&self) -> bool {
        self.sound == Some(false) || self.witness().is_some()
    }

    /// The gravest finding that fails the net.
    pub fn witness(&self) -> Option<&Finding> {
        self.findings.iter().find(|finding| self.fails(finding))
    }

    /// The findings that are worth telling. That a queue can grow, or that a place holds two, is no news in most nets.
    pub fn telling(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(|it| self.fails(it) || matches!(it.fault, Fault::NotLive { .. }))
    }

    /// Whether a finding fails the net.
    pub fn fails(&self, finding: &Finding) -> bool {
        match finding.fault {
            Fault::Deadlock { .. } => true,
            Fault::Unbounded { fed, .. } => !fed,
            Fault::Unsafe { .. } | Fault::NoEnd | Fault::NotLive { .. } => self.net.kind == Kind::Scenario,
        }
    }
}

impl Finding {
    /// The marking after each step.
    pub fn markings<'a>(&'a self, net: &'a Net) -> impl Iterator<Item = Vec<u64>> + 'a {
        self.run.iter().scan(net.initial(), |marking, &step| {
            net.transitions[step].fire(marking);
            Some(marking.clone())
        })
    }

    /// The conditions that the run passes over, in the order of the text.
    pub fn conditions(&self, net: &Net) -> Vec<Span> {
        let all = self.run.iter().flat_map(|&step| &net.transitions[step].conditions);
        all.copied().collect::<std::collections::BTreeSet<_>>().into_iter().collect()
    }
}

impl Fault {
    pub(crate) fn rank(&self) -> u8 {
        match self {
            Self::Deadlock { .. } => 0,
            Self::Unbounded { .. } => 1,
            Self::Unsafe { .. } => 2,
            Self::NoEnd => 3,
            Self::NotLive { .. } => 4,
        }
    }
}
