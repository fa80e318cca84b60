//! A fold over long ranges is a tree of parts, each the fold of those below it. Its shape is fixed, so a sum depends
//! on nothing but the present values.

use crate::code::Code;
use crate::facts::upkeep::{BRANCHES, Kept, Ranges};
use crate::lowering::Lowering;
use crate::values::fold::Folding;
use situa_engine::upkeep::part;
use situa_ir::Int;
use situa_model::FoldKind;

impl Lowering<'_> {
    pub(super) fn preset_tree(&self, ranges: &Ranges, first: usize, above_root: usize) {
        let (mut level, mut below) = (first, 0..ranges.turns as usize);
        let mut step = ranges.turns_in_a_leaf as usize;
        for parts in ranges.levels() {
            let next = level + parts as usize * part::SIZE;
            for number in 0..parts as usize {
                let (address, from) = (level + number * part::SIZE, below.start + number * step);
                let above = if parts == 1 { above_root } else { next + number / BRANCHES as usize * part::SIZE };
                self.preset(address + part::ABOVE, above as u64);
                self.preset(address + part::FROM, from as u64);
                self.preset(address + part::TO, (from + step).min(below.end) as u64);
            }
            (level, below, step) = (next, level..next, BRANCHES as usize * part::SIZE);
        }
    }
}

impl<'a, 'b> Code<'a, 'b> {
    /// The address of the root, which is up to date.
    pub(super) fn root(&self, kept: &'a Kept<'a>, ranges: &'a Ranges) -> Int<'b> {
        let function = self.function_of(kept, "root", move |code, _, _| {
            let copy = code.copy_of_fold(kept);
            let root = copy + (kept.copy_size() - part::SIZE);
            code.bring_up_to_date(kept, ranges, root, code.epoch(kept, copy));
            root
        });
        self.begin_reading();
        self.call_with(function, kept, self.b.int(0), self.b.int(0))
    }

    /// The stamp of a part is the epoch in which it was worked out, and 1 more if a measure found it beyond doubt.
    fn bring_up_to_date(&self, kept: &'a Kept<'a>, ranges: &'a Ranges, address: Int<'b>, epoch: Int<'b>) {
        let function = self.function_of(kept, "part", move |code, address, epoch| {
            let doubt = code.raises_doubt(|| code.work_out(kept, ranges, address, epoch));
            (address + part::STAMP).store(if code.in_measure.get() { epoch + !doubt } else { epoch });
            address
        });
        let is_outdated = (address + part::STAMP).load().lt(epoch + self.in_measure.get());
        self.b.when(is_outdated, || _ = self.call_with(function, kept, address, epoch));
    }

    fn work_out(&self, kept: &'a Kept<'a>, ranges: &'a Ranges, address: Int<'b>, epoch: Int<'b>) {
        let (b, folding) = (self.b, self.open_fold(kept.fold, kept.whole));
        let [from, to] = [part::FROM, part::TO].map(|word| (address + word).load());
        let leaves = ranges.levels().next().expect("a tree has leaves") as usize;
        let is_leaf = address.lt(self.copy_of_fold(kept) + (kept.head_size() + leaves * part::SIZE));
        b.either(
            if leaves == 1 { b.int(true) } else { is_leaf },
            || b.count(from, to, |turn| self.take_turn_of(&folding, ranges, turn)),
            || {
                let next = b.slot(from);
                b.repeat(|end| {
                    let below = next.int();
                    self.bring_up_to_date(kept, ranges, below, epoch);
                    self.take_part(&folding, below);
                    next.set(below + part::SIZE);
                    b.jump_if(next.int().eq(to), end);
                });
            },
        );
        self.close_fold(&folding);
        self.store_part(&folding, address);
    }

    fn take_turn_of(&self, folding: &Folding<'a, 'b>, ranges: &Ranges, turn: Int<'b>) {
        let (loops, inner) = folding.fold.binders.split_at(ranges.loops.len());
        let mut rest = turn;
        for (position, ((local, _), &(first, len))) in loops.iter().zip(&ranges.loops).enumerate().rev() {
            let offset = if position == 0 { rest } else { rest % len };
            self.local(*local).set((offset + first as i64).to_float());
            rest = rest / len;
        }
        if ranges.turns_in_a_leaf > BRANCHES {
            self.count_turn(folding.span);
        }
        self.for_binders(inner, folding.span, &|| self.take_term(folding, None));
    }

    /// Keeps nothing, and adds in the order of the tree.
    pub(super) fn loop_as_a_tree(&self, folding: &Folding<'a, 'b>, ranges: &Ranges) {
        if !matches!(folding.fold.kind, FoldKind::Sum | FoldKind::Mean) {
            return self.take_all(folding);
        }
        let b = self.b;
        let above = ranges.levels().skip(1).map(|_| b.slot(b.float(0.0)));
        let totals: Vec<_> = [folding.total].into_iter().chain(above).collect();
        b.count(0, ranges.turns, |turn| {
            self.take_turn_of(folding, ranges, turn);
            for (pair, height) in totals.windows(2).zip(1..) {
                b.when(!((turn + 1) % u64::from(BRANCHES).pow(height)), || {
                    pair[1].set(pair[1].float() + pair[0].float());
                    pair[0].set(b.float(0.0));
                });
            }
        });
        totals[1..].iter().for_each(|total| folding.total.set(total.float() + folding.total.float()));
    }
}
