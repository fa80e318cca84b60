//! One function for the rates of a small group. A trial then takes one call, and a heavy formula that several of the
//! rates read is worked out once.

use crate::lowering::{Lowering, Signature};
use crate::survey::Key;
use situa_engine::flow::Flow;
use situa_model::{Instance, MemberId};
use std::collections::HashMap;

/// More would make a function that is slow to compile.
const MOST_RATES: usize = 64;

impl Lowering<'_> {
    /// `plain` has for each group the states whose rates need neither the tape nor bounds.
    pub(super) fn join_rates(&self, flow: &mut Flow, plain: &[Vec<Instance>]) {
        let mut functions = HashMap::new();
        for (group, states) in plain.iter().enumerate() {
            if !(2..=MOST_RATES).contains(&states.len()) || states.iter().any(|it| it.number != states[0].number) {
                continue;
            }
            let members: Vec<MemberId> = states.iter().map(|state| state.member).collect();
            let key = Key::only("joint rates").numbered(functions.len() as u64);
            let function = *functions.entry(members.clone()).or_insert_with(|| {
                self.function(key, members[0], Signature::entry(), move |code| {
                    code.begin_reading();
                    code.in_reading.set(true);
                    code.in_trial.set(true);
                    members.iter().for_each(|&member| code.within(member, code.b.parameter(0).int()).set_rate());
                })
            });
            flow.join_rates(group, function, states[0].number);
        }
    }
}
