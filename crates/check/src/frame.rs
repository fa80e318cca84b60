//! What is known while the text of one member is checked: its locals, and what may stand where.

use crate::action::Calls;
use crate::checker::Checker;
use crate::failure::{Check, Failed};
use crate::scope::ScopeId;
use crate::types::{Ty, Typed};
use situa_diagnostics::Span;
use situa_model::{Dim, EntityId, Expr, ExprKind, Local, LocalId, MemberId, Type};
use situa_numerics::random::{key, mix};
use situa_syntax::ast::Name;
use std::collections::HashMap;
use std::mem::{replace, take};

pub struct Frame {
    /// The member whose dims `Index` counts.
    pub host: MemberId,
    pub scope: ScopeId,
    pub locals: Vec<Slot>,
    pub visible: Vec<LocalId>,
    /// What is being checked, such as "a `let`", if no draw may stand in it.
    pub no_draws: Option<&'static str>,
    /// Draws are counted apart under each prefix; text that is inlined from elsewhere has a prefix of its own.
    draw_prefix: u64,
    draws: HashMap<u64, u64>,
    /// Whether a condition may keep this from being evaluated.
    pub guarded: bool,
    /// In the default of an attribute: the new entity, and that attribute.
    pub this: Option<(LocalId, EntityId, usize)>,
    /// Whether that entity is given the time of its birth.
    pub is_born_earlier: bool,
    pub calls: Calls,
    pub home: Option<Home>,
    /// The type that is expected of the path that is being resolved.
    pub expected: Option<Type>,
    /// In the body of a function.
    pub generic: bool,
    /// The process whose steps `prev` and `dt` count.
    pub process: Option<MemberId>,
    pub lift: Option<Box<Lift>>,
}

/// The instance of an object whose action is being written out, if its indices are not the caller's own.
#[derive(Clone)]
pub struct Home {
    pub owner: MemberId,
    pub indices: Vec<Expr>,
}

/// An expression on its way to becoming a member of its own, such as a statistic.
pub struct Lift {
    pub outer: Frame,
    /// Such as "`average`".
    pub what: String,
    /// The loop variables of `outer` that have become dims, each with its value there.
    pub captured: Vec<(String, Dim, Expr)>,
}

pub struct Slot {
    pub name: String,
    /// Of its name, if the text gives it one.
    pub declared: Span,
    pub ty: SlotType,
    /// The ends of the range that it runs over.
    pub range: Option<(Expr, Expr)>,
    /// Its value, if the text that reads it is checked once for each.
    pub value: Option<f64>,
    pub assignable: bool,
    /// The table or the observation that it is a row of.
    pub row: Option<Row>,
}

#[derive(Clone)]
pub enum Row {
    /// The local is the number or the key of the row.
    Table(MemberId),
    /// With the locals that stand for its time and for each of its fields.
    Observed { observation: MemberId, time: LocalId, fields: Vec<LocalId> },
}

#[derive(Clone)]
pub enum SlotType {
    Known(Ty),
    /// An argument that nothing has given yet: its first use decides.
    Open,
    Failed,
}

impl Frame {
    pub fn new(host: MemberId, scope: ScopeId) -> Frame {
        Frame {
            host,
            scope,
            locals: vec![],
            visible: vec![],
            no_draws: None,
            draw_prefix: 0,
            draws: HashMap::new(),
            guarded: false,
            this: None,
            is_born_earlier: false,
            calls: Calls::default(),
            home: None,
            expected: None,
            generic: false,
            process: None,
            lift: None,
        }
    }

    /// A local that no name reaches.
    pub fn hidden(&mut self, name: &str, ty: SlotType) -> LocalId {
        let declared = Span::default();
        self.locals.push(Slot {
            name: name.into(),
            declared,
            ty,
            range: None,
            value: None,
            assignable: false,
            row: None,
        });
        LocalId(self.locals.len() as u32 - 1)
    }

    pub fn declare(&mut self, name: &Name, ty: SlotType) -> LocalId {
        let local = self.hidden(&name.text, ty);
        self.slot(local).declared = name.span;
        self.visible.push(local);
        local
    }

    pub fn slot(&mut self, local: LocalId) -> &mut Slot {
        &mut self.locals[local.0 as usize]
    }

    pub fn find(&self, name: &str) -> Option<LocalId> {
        self.visible.iter().rev().copied().find(|local| self.locals[local.0 as usize].name == name)
    }

    /// The key of the next draw. Frozen: seeds give the same numbers in every release.
    pub fn next_draw(&mut self) -> u64 {
        let count = self.draws.entry(self.draw_prefix).or_default();
        *count += 1;
        mix(self.draw_prefix, *count)
    }

    /// Makes the draws from here on count apart from those of the member's own text.
    pub fn draw_under(&mut self, label: &str) {
        self.draw_prefix = mix(self.draw_prefix, key(label));
    }

    /// A label for the draws of the next call of an action, which other actions and draws leave as it is. Frozen.
    pub fn next_call(&mut self, action: &str) -> String {
        let count = self.draws.entry(mix(self.draw_prefix, key(&format!("{action}()")))).or_default();
        *count += 1;
        format!("{action}({count})")
    }

    pub fn local_types(&self) -> Vec<Ty> {
        let ty = |slot: &Slot| if let SlotType::Known(ty) = &slot.ty { ty.clone() } else { Ty::PLAIN };
        self.locals.iter().map(ty).collect()
    }

    pub fn into_locals(self) -> Vec<Local> {
        let types = self.local_types();
        self.locals
            .into_iter()
            .zip(types)
            .map(|(slot, ty)| Local { name: slot.name, ty: ty.sort, unit: None })
            .collect()
    }
}

impl Checker<'_> {
    pub fn in_frame<T>(&mut self, frame: Frame, work: impl FnOnce(&mut Self) -> T) -> (T, Frame) {
        let outer = replace(&mut self.frame, frame);
        let result = crate::deeper(|| work(self));
        (result, replace(&mut self.frame, outer))
    }

    /// The locals that `work` declares are not seen after it.
    pub fn nested<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let visible = self.frame.visible.len();
        let result = crate::deeper(|| work(self));
        self.frame.visible.truncate(visible);
        result
    }

    pub fn guarded<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let before = replace(&mut self.frame.guarded, true);
        let result = work(self);
        self.frame.guarded = before;
        result
    }

    pub fn without_draws<T>(&mut self, what: &'static str, work: impl FnOnce(&mut Self) -> T) -> T {
        let before = self.frame.no_draws.replace(what);
        let result = work(self);
        self.frame.no_draws = before;
        result
    }

    pub fn in_scope<T>(&mut self, scope: ScopeId, work: impl FnOnce(&mut Self) -> T) -> T {
        let before = replace(&mut self.frame.scope, scope);
        let result = work(self);
        self.frame.scope = before;
        result
    }

    /// Checks text from another scope as a part of this member. It sees none of the locals here.
    pub fn inlined<T>(&mut self, scope: ScopeId, label: &str, work: impl FnOnce(&mut Self) -> T) -> T {
        let frame = &mut self.frame;
        let before = (take(&mut frame.visible), frame.this.take(), frame.process.take(), frame.lift.take());
        let prefix = frame.draw_prefix;
        frame.draw_under(label);
        let result = crate::deeper(|| self.in_scope(scope, work));
        let frame = &mut self.frame;
        (frame.visible, frame.this, frame.process, frame.lift) = before;
        frame.draw_prefix = prefix;
        result
    }

    /// A local of that name, here or around the expression that is being lifted.
    pub fn local(&self, name: &str) -> Option<&Slot> {
        let mut frames = std::iter::successors(Some(&self.frame), |frame| Some(&frame.lift.as_ref()?.outer));
        frames.find_map(|frame| Some(&frame.locals[frame.find(name)?.0 as usize]))
    }

    pub fn read_local(&mut self, local: LocalId, hint: Option<Type>, span: Span) -> Check<Typed> {
        let ty = match self.frame.slot(local).ty.clone() {
            SlotType::Known(ty) => ty,
            SlotType::Open => self.assumed(hint, self.frame.generic),
            SlotType::Failed => return Err(Failed::REPORTED),
        };
        self.frame.slot(local).ty = SlotType::Known(ty.clone());
        Ok(ty.of(self.frame.slot(local).value.map_or(ExprKind::Local(local), ExprKind::Constant), span))
    }
}
