//! Folds that are kept up. A write only outdates some parts of them, and the next reading works those out anew, so a
//! term is evaluated only where a loop could have evaluated it.

mod age;
mod place;
mod ranges;

use super::fold::Folding;
use crate::code::{Code, low_type};
use crate::facts::upkeep::{Input, Kept, Outdated, Over, head};
use crate::lowering::{Lowering, Signature};
use crate::survey::Key;
use situa_engine::upkeep::part;
use situa_ir::{FunctionId, Int, Type, Value};
use situa_model::{Expr, ExprKind, Field, Source};

/// Up to this many parts are named in the code that outdates them.
const FEW: usize = 3;
const RESULTS: [usize; 3] = [part::TOTAL, part::COUNT, part::BEST];

impl Lowering<'_> {
    /// The address from which those of [`crate::facts::upkeep::Upkeep`] count. Its word is above every root and head.
    pub fn upkeep_start(&self) -> usize {
        self.once(Key::only("upkeep"), || {
            let start = self.reserve(self.facts.upkeep.words);
            for kept in &self.facts.upkeep.folds {
                self.preset(start + kept.address + part::ABOVE, start as u64);
                for copy in (0..kept.copies).map(|copy| start + kept.copy(copy)) {
                    self.preset(copy + part::ABOVE, start as u64);
                    if let Over::Ranges(ranges) = &kept.over {
                        self.preset_tree(ranges, copy + kept.head_size(), start);
                    }
                }
            }
            self.made.borrow_mut().folds_of_observations =
                self.facts.upkeep.of_observations.iter().map(|head| start + head).collect();
            self.facts.upkeep.places.iter().for_each(|&place| _ = self.rolls(place));
            start
        })
    }

    /// Adds to the list of each instance of a source the addresses of the parts that it outdates.
    pub fn list_outdated(&self, topic: Source, lists: &mut [Vec<usize>]) {
        let Some(Outdated { by_any, by_one }) = self.outdated_by(topic) else { return };
        let start = self.upkeep_start();
        lists.iter_mut().for_each(|list| list.extend(by_any.iter().map(|part| start + part)));
        by_one.iter().for_each(|&(instance, part)| lists[instance as usize].push(start + part));
    }

    pub fn outdated_by(&self, topic: Source) -> Option<&Outdated> {
        self.facts.upkeep.outdated.get(&topic).filter(|_| !self.options.naive)
    }
}

impl<'a, 'b> Code<'a, 'b> {
    /// Follows each change of an instance of a source, before anything is read.
    pub fn outdate(&self, topic: Source, instance: Int<'b>) {
        let Some(Outdated { by_any, by_one }) = self.all.outdated_by(topic) else { return };
        let (b, start, key) = (self.b, self.all.upkeep_start(), Key::of(by_one, "outdated"));
        let address = |part: &usize| (start + part) as u64;
        if by_any.len() <= FEW {
            by_any.iter().for_each(|part| self.outdate_part(b.int(address(part))));
        } else {
            let list = self.all.once(key.numbered(1), || self.all.lists(&[by_any.iter().map(address).collect()]));
            self.for_list(list, b.int(0), |part| self.outdate_part(part));
        }
        let (Source::Member(id, _) | Source::Running(id, _) | Source::Done(id, _)) = topic else { return };
        if by_one.is_empty() {
            return;
        }
        let has_lists = self.all.once(key.numbered(2), || by_one.windows(2).any(|it| it[0].0 == it[1].0).into()) == 1;
        let table = self.all.once(key, || {
            let mut lists = vec![Vec::new(); self.model[id].instances() as usize];
            by_one.iter().for_each(|(instance, part)| lists[*instance as usize].push(address(part)));
            match has_lists {
                true => self.all.lists(&lists),
                false => self.all.constants(lists.iter().map(|list| list.first().copied().unwrap_or(start as u64))),
            }
        });
        if has_lists {
            self.for_list(table, instance, |part| self.outdate_part(part));
        } else {
            self.outdate_part((instance + table).constant());
        }
    }

    fn outdate_part(&self, first: Int<'b>) {
        let next = self.b.slot(first);
        self.b.repeat(|end| {
            let this = next.int();
            self.b.jump_unless((this + part::STAMP).load(), end);
            (this + part::STAMP).store(0);
            next.set((this + part::ABOVE).load());
        });
    }

    /// Takes all turns of a fold that can be kept up.
    pub(super) fn take_kept(&self, folding: &Folding<'a, 'b>, kept: &'a Kept<'a>) {
        let has_moving_argument = !self.linear_arguments.borrow().is_empty()
            || self.argument_degrees.borrow().iter().any(|&degree| degree > 0);
        // Otherwise it is a loop that gives the same bits.
        let is_kept = !self.all.options.naive
            && !self.explains.get()
            && self.id == kept.owner
            && (kept.locals.is_empty() || !has_moving_argument);
        match &kept.over {
            Over::Ranges(ranges) if is_kept => self.take_part(folding, self.root(kept, ranges)),
            Over::Ranges(ranges) => self.loop_as_a_tree(folding, ranges),
            Over::Place(selected) => self.take_places(folding, kept, selected, is_kept),
        }
    }

    /// As [`Folding::so_far`].
    fn load_part(&self, folding: &Folding<'a, 'b>, address: Int<'b>) -> [Value<'b>; 3] {
        let types = [Type::Float, Type::Float, folding.best.ty()];
        std::array::from_fn(|at| (address + RESULTS[at]).load_as(types[at]))
    }

    fn store_part(&self, folding: &Folding<'a, 'b>, address: Int<'b>) {
        RESULTS.into_iter().zip(folding.so_far()).for_each(|(word, value)| (address + word).store_value(value));
    }

    fn take_part(&self, folding: &Folding<'a, 'b>, address: Int<'b>) {
        let [total, count, best] = self.load_part(folding, address);
        self.take_terms(folding, total.float(), count.float(), best);
    }

    /// A function of the owner of a fold, which takes two ints and gives one. It has the locals that the fold reads.
    fn function_of(
        &self,
        kept: &'a Kept<'a>,
        purpose: &'static str,
        write: impl for<'c> FnOnce(&Code<'a, 'c>, Int<'c>, Int<'c>) -> Int<'c> + 'a,
    ) -> FunctionId {
        const LEADING: usize = 3;
        let in_measure = self.in_measure.get();
        let locals = kept.locals.iter().map(|local| low_type(self.member.locals[local.0 as usize].ty));
        let signature = Signature([Type::Int; LEADING].into_iter().chain(locals).collect(), Some(Type::Int));
        self.all.function(Key::of(kept.fold, purpose).numbered(in_measure.into()), kept.owner, signature, move |code| {
            code.in_formula.set(true);
            code.in_reading.set(true);
            code.in_measure.set(in_measure);
            kept.locals.iter().zip(LEADING..).for_each(|(&local, at)| code.local(local).set(code.b.parameter(at)));
            let result = write(code, code.b.parameter(1).int(), code.b.parameter(2).int());
            code.b.leave(Some(result.into()));
        })
    }

    /// For a [`Code::function_of`] that fold.
    fn arguments_of(&self, kept: &Kept<'a>, first: Int<'b>, second: Int<'b>) -> Vec<Value<'b>> {
        let locals = kept.locals.iter().map(|&local| self.local(local).get());
        [self.instance(), first, second].map(Value::from).into_iter().chain(locals).collect()
    }

    fn call_with(&self, function: FunctionId, kept: &Kept<'a>, first: Int<'b>, second: Int<'b>) -> Int<'b> {
        self.b.call(function, &self.arguments_of(kept, first, second), Some(Type::Int)).expect("it gives an int").int()
    }

    /// The address of this instance's copy of a fold.
    fn copy_of_fold(&self, kept: &Kept<'a>) -> Int<'b> {
        let number =
            if kept.copies == 1 { self.b.int(0) } else { self.instance() / (self.member.instances() / kept.copies) };
        number * kept.copy_size() + (self.all.upkeep_start() + kept.copy(0))
    }

    fn input_word(&self, input: Input<'a>) -> Int<'b> {
        match input {
            Input::Local(Expr {
                kind: ExprKind::Field(owner, stamp @ (Field::Id | Field::Born | Field::Entered)),
                ..
            }) => self.stamp(owner, *stamp),
            Input::Local(value) => self.number(value).bits(),
            Input::Series(series) => self.series(series, self.b.int(0)).bits(),
            Input::Origin => self.origin(),
        }
    }

    /// An even number from 2, which has risen if anything has changed that concerns all terms of a copy.
    fn epoch(&self, kept: &Kept<'a>, copy: Int<'b>) -> Int<'b> {
        let (b, all) = (self.b, self.cell(self.all.upkeep_start() + kept.address));
        b.when(!(all + part::STAMP).load(), || {
            (all + part::STAMP).store(1);
            (all + head::EPOCH).increase(1);
        });
        let inputs = kept.inputs.iter().zip(head::INPUTS..).map(|(&input, word)| (word, self.input_word(input)));
        let words: Vec<_> = inputs.chain([(part::STAMP, (all + head::EPOCH).load())]).collect();
        let differs = words.iter().fold(b.int(false), |any, &(word, value)| any | (copy + word).load().ne(value));
        b.when(differs, || {
            words.iter().for_each(|&(word, value)| (copy + word).store(value));
            (copy + head::EPOCH).increase(2);
        });
        (copy + head::EPOCH).load()
    }
}
