//! Folds of states that several rates read, such as a mean. Each is worked out once in a solver's trial.

use crate::code::{Code, low_type};
use crate::facts::outer_locals;
use crate::lowering::Lowering;
use crate::survey::Key;
use situa_ir::Value;
use situa_model::{Expr, Formula, Kind, Motion, Node, Source};

impl Lowering<'_> {
    /// The address of a word that holds a number of its own during each trial of a group's rates, and otherwise 0.
    fn trial_word(&self) -> usize {
        let word = self.once(Key::only("trial"), || self.reserve(1));
        self.made.borrow_mut().flow.trial_word = Some(word);
        word
    }
}

impl<'a, 'b> Code<'a, 'b> {
    /// The value of a fold, which is kept through a trial if that may read it again.
    pub fn shared_in_trial(&self, fold: &'a Expr, evaluate: impl FnOnce() -> Value<'b>) -> Value<'b> {
        let Some(dims) = self.dims_if_shared(fold) else { return evaluate() };
        let (mut count, mut number) = (1, self.b.int(0));
        for at in dims {
            let dim = self.member.dims[at];
            (count, number) = (count * dim.len as usize, number * dim.len + (self.index(at) - dim.first));
        }
        // Each has the trial that it is of, and its value.
        let record = number * 2 + self.all.once(Key::of(fold, "shared"), || self.all.reserve(2 * count));
        let trial = self.cell(self.all.trial_word()).load();
        self.b.when(trial.eq(0) | record.load().ne(trial), || {
            (record + 1).store_value(evaluate());
            record.store(trial);
        });
        (record + 1).load_as(low_type(fold.ty))
    }

    /// The dims of this member that a fold depends on. One that compares is never shared, since each of its readers
    /// has notes of its own on the tape.
    fn dims_if_shared(&self, fold: &Expr) -> Option<Vec<usize>> {
        let dims: Vec<_> = (0..self.member.dims.len()).filter(|&dim| Node::Expr(fold).reads_index(dim)).collect();
        let has_readers = match self.member.kind {
            Kind::Formula(Formula { arguments: 0, .. }) => true,
            Kind::Rate(..) => dims.len() < self.member.dims.len(),
            _ => false,
        };
        let is_smooth = || matches!(self.motion(fold), Motion { degree: 1.., compares: false });
        // A network may try several values of its flows within one trial.
        let is_fixed_in_trial = || {
            let in_network = |leaf: &Source| self.all.facts.motions.moves_in_network(*leaf);
            outer_locals([Node::Expr(fold)]).is_empty() && !self.all.facts.leaves_of(fold).iter().any(in_network)
        };
        (has_readers && self.all.has_tracks() && is_smooth() && is_fixed_in_trial()).then_some(dims)
    }
}
