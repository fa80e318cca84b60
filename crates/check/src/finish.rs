//! What is written into the model once every member has been checked: types, units and gates.

use crate::analysis::Facts;
use crate::checker::Checker;
use crate::declare::{Class, What};
use crate::member::settings::Requests;
use crate::types::Ty;
use situa_diagnostics::{Diagnostic, FileId};
use situa_model::*;
use situa_syntax::ast::MemberKind;
use std::collections::VecDeque;

impl Checker<'_> {
    pub fn finish(&mut self) {
        // Checking one thing can bring in another: an entity's default may name a further entity, or an argument.
        let (mut entities, mut members) = (0, 0);
        while entities < self.entities.len() || members < self.decls.len() {
            for entity in std::mem::replace(&mut entities, self.entities.len())..entities {
                _ = self.attribute_types(EntityId(entity as u32));
            }
            for member in std::mem::replace(&mut members, self.decls.len())..members {
                self.check_member(MemberId(member as u32));
            }
        }
        self.finish_data();
        if self.has_errors() {
            return;
        }
        (0..entities).for_each(|entity| self.finish_entity(EntityId(entity as u32)));
        (0..members).for_each(|member| self.finish_member(MemberId(member as u32)));
        self.check_uses_of_order();
        if !self.has_results {
            self.check_timing();
        }
    }

    fn finish_entity(&mut self, entity: EntityId) {
        let types = self.attribute_types(entity).unwrap_or_default();
        for (position, ty) in (0..self.model[entity].attributes.len()).zip(types) {
            let unit = self.unit_of(&ty);
            let attribute = &mut self.model.entities[entity.0 as usize].attributes[position];
            attribute.unit = unit;
            attribute.holds =
                if let Type::Batch(inner) = ty.sort { Holds::Place(inner) } else { Holds::Value(ty.sort) };
            if let Holds::Place(_) = attribute.holds {
                attribute.role = Role::Changed;
            }
        }
    }

    fn finish_member(&mut self, id: MemberId) {
        let ty = self.decl(id).ty.clone().filter(|_| self.decl(id).class != Class::Queue).unwrap_or(Ty::PLAIN);
        let unit = self.decl(id).shown.clone().or_else(|| self.unit_of(&ty));
        let gate = self.gate(id);
        let gate = self.report(gate).flatten();
        let mut kind = std::mem::replace(&mut self.member_mut(id).kind, Kind::Object);
        match &mut kind {
            Kind::Param(param) => param.structural = self.decl(id).folded,
            Kind::Observation(keys) => {
                *keys = self.keys.remove(&id).and_then(|(ty, _)| ty).map(|ty| (ty.sort, self.unit_of(&ty)))
            }
            Kind::Signal(signal) => {
                let types = self.signal_types(id).unwrap_or_default();
                signal.arguments = types.into_iter().map(|ty| self.unit_of(&ty?)).collect();
                self.finish_notes(id, &mut signal.body);
            }
            Kind::Transition(Transition { body, .. })
            | Kind::Timer(Timer { body, .. })
            | Kind::Handler(Handler { body, .. })
            | Kind::Move(Move { body, .. }) => self.finish_notes(id, body),
            Kind::Step(Step { entry, exit, .. }) => {
                [entry, exit].into_iter().for_each(|body| self.finish_notes(id, body))
            }
            _ => {}
        }
        let units: Vec<_> = self.local_types.remove(&id).iter().flatten().map(|ty| self.unit_of(ty)).collect();
        let member = self.member_mut(id);
        member.locals.iter_mut().zip(units).for_each(|(local, unit)| local.unit = unit);
        (member.ty, member.unit, member.gate, member.kind) = (ty.sort, unit, gate, kind);
    }

    fn finish_notes(&mut self, host: MemberId, block: &mut Block) {
        for action in block {
            match &mut action.kind {
                ActionKind::Note(pieces) => {
                    for piece in pieces {
                        if let Piece::Value(value, unit) = piece
                            && let Some(ty) = self.noted.get_mut(&(host, value.span)).and_then(VecDeque::pop_front)
                        {
                            let declared = if let ExprKind::Read(source) = &value.kind {
                                self.decl(source.member).shown.clone()
                            } else {
                                None
                            };
                            *unit = declared.or_else(|| self.unit_of(&ty));
                        }
                    }
                }
                _ => action.blocks_mut().into_iter().for_each(|block| self.finish_notes(host, block)),
            }
        }
    }

    pub fn warn_of_unused(&mut self) {
        for &(name, noun) in &self.expected {
            if name.span.file == FileId(0) && !self.used.contains(&name.span) {
                let unused = Diagnostic::warning(format!("nothing uses the {noun} `{}`", name.text)).at(name.span);
                self.diagnostics.push(unused.hint("use it, or remove it"));
            }
        }
    }

    pub fn facts(&self, requests: &Requests) -> Facts {
        let silent = |&id: &MemberId| matches!(self.decl(id).what, What::Member(MemberKind::Transition(written)) if written.servers.is_none());
        Facts {
            has_results: self.has_results,
            warms_up: requests.auto_warmup || self.model.experiment.warmup.is_some_and(|warmup| warmup > 0.0),
            without_servers: self.model.iter().map(|(id, _)| id).filter(silent).collect(),
            file_series: self
                .data
                .from_files
                .iter()
                .copied()
                .filter(|series| self.data.series_read.contains(series))
                .collect(),
        }
    }
}
