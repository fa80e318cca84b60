//! Bodies that can wait: a function's entries, the frame that keeps its variables meanwhile, and its scopes.
//!
//! A wait stores the kept variables in the frame and returns. An entry loads them and goes on, so no other value of
//! the function lasts across a wait.

use crate::code::{Code, values};
use crate::net::Cleanup;
use crate::survey::Key;
use situa_engine::alarm::{self, Class};
use situa_engine::layout;
use situa_ir::{Int, Label, Slot, Type, Value};
use situa_model::LocalId;
use std::cell::{Cell, OnceCell, RefCell};
use std::collections::HashMap;

#[derive(Default)]
pub struct Body<'a, 'b> {
    entries: RefCell<Vec<Label>>,
    /// The entry that is tested for first.
    usual_entry: Cell<Option<u32>>,
    frame: OnceCell<Slot<'b>>,
    /// The words at the start of a frame, whose layout the engine knows.
    pub head: Cell<usize>,
    /// Whether a `put` that does not fit can wait here.
    pub may_wait: Cell<bool>,
    /// Whether a firing can be put aside.
    pub preemptible: Cell<bool>,
    kept: RefCell<Vec<Slot<'b>>>,
    pub scopes: RefCell<Vec<Vec<Cleanup<'a, 'b>>>>,
    /// Where `exit` goes, and how many scopes stay.
    exit: Cell<Option<(Label, usize)>>,
    /// For the variable of a loop over a batch: the batch, and the position in it.
    pub batch_loops: RefCell<HashMap<LocalId, (LocalId, Slot<'b>)>>,
}

impl<'a, 'b> Code<'a, 'b> {
    /// Writes a function whose second parameter says where to enter.
    pub fn with_entries(&self, write: impl FnOnce()) {
        let (b, dispatch) = (self.b, self.b.label());
        self.entered_as.get_or_init(|| b.empty_slot(Type::Int));
        self.body.head.set(layout::alarm::SIZE);
        b.jump(dispatch);
        write();
        b.leave(None);
        b.place(dispatch);
        let (mut entries, which) = (self.body.entries.take(), b.parameter(1).int());
        if let Some(usual) = self.body.usual_entry.get().filter(|_| entries.len() > 2) {
            b.jump_if(which.eq(usual), entries[usual as usize]);
            entries[usual as usize] = entries[0];
        }
        b.switch(which, &entries);
    }

    pub fn has_entries(&self) -> bool {
        self.entered_as.get().is_some()
    }

    /// The number that the next entry will have.
    pub fn next_entry(&self) -> u32 {
        self.body.entries.borrow().len() as u32
    }

    fn enter(&self, instance: impl FnOnce(Int<'b>) -> Int<'b>) -> Int<'b> {
        let (label, first) = (self.b.label(), self.b.parameter(0).int());
        self.b.leave(None);
        self.body.entries.borrow_mut().push(label);
        self.b.place_ahead(label);
        if self.member.instances() > 1 {
            self.entered_as.get().expect("the function has entries").set(instance(first));
        }
        first
    }

    /// Returns, and starts an entry that gets an instance.
    pub fn enter_with_instance(&self) {
        self.enter(|instance| instance);
    }

    /// Returns, and starts an entry that gets the record of an alarm.
    pub fn enter_with_alarm(&self) -> Int<'b> {
        self.enter(|record| (record + layout::alarm::INSTANCE).load())
    }

    /// What makes an alarm ring at the next entry.
    pub fn code_of_next_entry(&self, class: Class) -> u64 {
        self.all.alarm_code(self.function, self.next_entry(), class)
    }

    pub fn set_alarm(&self, record: Int<'b>, due: Int<'b>) {
        self.help(&alarm::SET, values![record, due]);
    }

    pub fn frame_slot(&self) -> Slot<'b> {
        *self.body.frame.get_or_init(|| self.b.empty_slot(Type::Int))
    }

    pub fn frame(&self) -> Int<'b> {
        self.frame_slot().int()
    }

    /// Where a part lies in this member's frames.
    pub fn frame_part(&self, key: Key, words: usize) -> usize {
        self.all.survey.frame_part(self.id, self.body.head.get(), key, words)
    }

    fn frames(&self) -> usize {
        self.all.supply(
            Key::of(self.member, "frames"),
            || format!("the firings of `{}`", self.model.name(self.id)),
            None,
        )
    }

    pub fn open_frame(&self) {
        let frame = self.allocate(self.frames(), self.all.survey.frame_size(self.id, self.body.head.get()));
        if self.member.instances() > 1 {
            (frame + layout::alarm::INSTANCE).store(self.instance());
        }
        self.frame_slot().set(frame);
    }

    pub fn close_frame(&self) {
        self.free(self.frames(), self.frame());
    }

    /// Keeps a variable across waits, to the end of the present scope.
    pub fn keep_slot(&self, slot: Slot<'b>) -> Slot<'b> {
        self.body.kept.borrow_mut().push(slot);
        slot
    }

    pub fn keep(&self, value: impl Into<Value<'b>>) -> Slot<'b> {
        self.keep_slot(self.b.slot(value))
    }

    fn kept_in_frame(&self, mut each: impl FnMut(Slot<'b>, Int<'b>)) {
        let frame = self.frame();
        for (position, &slot) in self.body.kept.borrow().iter().enumerate() {
            each(slot, frame + self.kept_part(position));
        }
    }

    /// The locals that are kept here, and where each lies in the frame of a firing that waits.
    pub fn kept_locals(&self) -> HashMap<LocalId, usize> {
        let kept = self.body.kept.borrow();
        let part = |(&local, slot): (&LocalId, &Slot<'b>)| Some((local, kept.iter().position(|it| it.is(*slot))?));
        let mut positions: Vec<_> = self.locals.borrow().iter().filter_map(part).collect();
        // The layout of a frame must not follow the order of a hash map.
        positions.sort_unstable();
        positions.into_iter().map(|(local, position)| (local, self.kept_part(position))).collect()
    }

    /// Gives the kept variables their parts of the frame now, so that they lie near its alarm, with which they are read.
    pub fn lay_out_kept(&self) {
        let count = self.body.kept.borrow().len();
        (0..count + 1).for_each(|position| _ = self.kept_part(position));
    }

    fn kept_part(&self, position: usize) -> usize {
        self.frame_part(Key::only("kept").numbered(position as u64), 1)
    }

    pub fn spill(&self) {
        self.kept_in_frame(|slot, address| address.store_value(slot.get()));
    }

    /// Takes up the firing of a frame.
    pub fn reload(&self, frame: Int<'b>) {
        self.frame_slot().set(frame);
        self.kept_in_frame(|slot, address| slot.set(address.load_as(slot.ty())));
    }

    /// Waits until the frame's alarm rings. `set` sees to that, once the frame is ready.
    pub fn suspend(&self, class: Class, set: impl FnOnce()) {
        self.spill();
        (self.frame() + layout::alarm::CODE).store(self.code_of_next_entry(class));
        self.body.usual_entry.set(self.body.usual_entry.get().or(Some(self.next_entry())));
        set();
        self.reload(self.enter_with_alarm());
    }

    /// Has something done when the present scope is left.
    pub fn defer(&self, cleanup: Cleanup<'a, 'b>) {
        self.body.scopes.borrow_mut().last_mut().expect("there is a scope").push(cleanup);
    }

    pub fn scope(&self, inside: impl FnOnce()) {
        let (kept, depth) = (self.body.kept.borrow().len(), self.body.scopes.borrow().len());
        self.body.scopes.borrow_mut().push(Vec::new());
        inside();
        self.leave_scopes(depth);
        self.body.scopes.borrow_mut().pop();
        self.body.kept.borrow_mut().truncate(kept);
    }

    fn leave_scopes(&self, staying: usize) {
        let cleanups = self.body.scopes.borrow()[staying..].concat();
        cleanups.iter().rev().filter(|_| self.b.is_reached()).for_each(|cleanup| self.clean_up(cleanup));
    }

    /// A scope that `exit` leaves.
    pub fn until_exit(&self, inside: impl FnOnce()) {
        let end = self.b.label();
        let outer = self.body.exit.replace(Some((end, self.body.scopes.borrow().len())));
        self.scope(inside);
        self.b.place(end);
        self.body.exit.set(outer);
    }

    pub fn exit(&self) {
        let (end, staying) = self.body.exit.get().expect("actions stand in a body");
        self.leave_scopes(staying);
        self.b.jump(end);
    }
}
