//! The members that lie within a declaration: options, equations, steps, observations and the like.

use super::{Class, Site, Title, What};
use crate::checker::Checker;
use crate::failure::error;
use crate::observation::{START, TIME};
use crate::scope::{Binding, Space};
use crate::types::Ty;
use situa_diagnostics::Span;
use situa_model::{Criterion, Kind, MemberId, Type};
use situa_syntax::ast::{self, MemberKind, StatementKind};

impl<'t> Checker<'t> {
    /// `own` is the site of what the member holds, and `around` the one that it stands in.
    pub(super) fn declare_parts(&mut self, id: MemberId, member: &'t ast::Member, own: Site, around: Site) {
        match &member.kind {
            MemberKind::Object(members) => {
                let inner = self.open(own);
                self.declare_members(members, own.within(id, inner.scope));
            }
            MemberKind::Instance(call) => {
                let expanded = self.expand(id, call, own);
                if self.report(expanded).is_none() {
                    self.decl_mut(id).dims = crate::checker::Stage::Failed;
                }
            }
            MemberKind::Director(members) => self.declare_members(members, Site { director: Some(id), ..around }),
            MemberKind::Choice(options) => self.declare_options(id, options, own),
            MemberKind::Measure { .. } => self.model.measures.push(id),
            MemberKind::Criterion(terms) => {
                let inner = self.open(own);
                let terms = terms.iter().map(|term| {
                    let id =
                        self.add(inner, Title::Named(&term.name), &[], Class::Criterion, What::Term(term), term.span);
                    self.decl_mut(id).scope = own.scope;
                    id
                });
                let terms = terms.collect();
                self.model.criteria.push(Criterion { total: id, terms });
            }
            MemberKind::Process(process) => {
                let inner = self.open(own);
                for equation in &process.equations {
                    let (title, what) = (Title::Named(&equation.name), What::Equation(equation));
                    self.add(inner, title, &equation.indices, Class::Equation, what, equation.span);
                }
                process.observations.iter().for_each(|observe| self.declare_observation(observe, own));
            }
            MemberKind::Rules(rules) => {
                let inner = self.open(own);
                for default in &rules.defaults {
                    let (title, what) = (Title::Named(&default.name), What::Conclusion(default));
                    let id = self.add(inner, title, &[], Class::Conclusion, what, default.span);
                    self.decl_mut(id).scope = own.scope;
                }
            }
            MemberKind::Scenario(scenario) => {
                let inner = self.open(own);
                self.declare_scenario(scenario, inner);
            }
            MemberKind::Period(periods) => self.declare_period(id, periods, own),
            MemberKind::Transition(transition) => self.scan(&transition.body, own),
            MemberKind::When { body, .. }
            | MemberKind::Whenever { body, .. }
            | MemberKind::Every { body, .. }
            | MemberKind::At { body, .. }
            | MemberKind::Signal { body: Some(body), .. } => self.scan(body, own),
            _ => {}
        }
    }

    /// Gives the parent of a site a scope for its own names.
    pub(super) fn open(&mut self, own: Site) -> Site {
        let scope = self.new_scope(Some(own.scope), own.parent);
        self.decl_mut(own.parent).inner = Some(scope);
        Site { scope, ..own }
    }

    fn declare_options(&mut self, choice: MemberId, options: &'t [ast::ChoiceOption], own: Site) {
        let inner = self.open(own);
        let names =
            self.add_enum(self.model[choice].name.clone(), options.iter().map(|option| option.name.text.clone()));
        self.note_values(names, options.iter().map(|option| &option.name));
        let options = options.iter().map(|option| {
            let id = self.add(inner, Title::Named(&option.name), &[], Class::Option, What::Nothing, option.span);
            // The names of the options stay out of sight, where they would hide members of the same name.
            let inside = self.open(Site { parent: id, ..own });
            self.declare_members(&option.members, own.within(id, inside.scope));
            id
        });
        let kind = Kind::Choice(options.collect());
        self.member_mut(choice).kind = kind;
        self.decl_mut(choice).ty = Some(Ty::bare(Type::Enum(names)));
    }

    fn declare_scenario(&mut self, scenario: &'t ast::Scenario, site: Site) {
        for step in &scenario.steps {
            let id = self.add(site, Title::Named(&step.name), &step.indices, Class::Step, What::Step(step), step.span);
            self.decl_mut(id).ty = Some(Ty::BOOL);
            let inner = self.open(Site { parent: id, scope: self.decl(id).scope, ..site });
            self.gates.mention(&step.runs);
            step.entry.iter().chain(&step.exit).for_each(|block| self.scan(block, inner));
            self.declare_members(&step.members, Site { depth: site.depth + 1, ..inner });
        }
        for step in &scenario.moves {
            let title = step.name.as_ref().map_or(Title::Unnamed("move", step.token_hash), Title::Named);
            self.add(site, title, &step.indices, Class::Move, What::Move(step), step.span);
            step.body.iter().for_each(|block| self.scan(block, site));
        }
    }

    /// Finds what the actions of a block declare for the whole model.
    pub(super) fn scan(&mut self, block: &'t ast::Block, site: Site) {
        for statement in &block.statements {
            match &statement.kind {
                StatementKind::Observe(observe) => self.declare_observation(observe, site),
                StatementKind::Enable(paths) | StatementKind::Disable(paths) => self.gates.mention(paths),
                StatementKind::If { arms, otherwise } => {
                    arms.iter().map(|(_, block)| block).chain(otherwise).for_each(|block| self.scan(block, site));
                }
                StatementKind::For { body, .. } | StatementKind::While { body, .. } | StatementKind::Block(body) => {
                    self.scan(body, site);
                }
                StatementKind::Claim(ast::Claim { give_up: Some(give_up), .. }) => self.scan(&give_up.otherwise, site),
                StatementKind::Delay(delay) => delay.interrupted.iter().for_each(|block| self.scan(block, site)),
                _ => {}
            }
        }
    }

    fn declare_observation(&mut self, observe: &'t ast::Observe, site: Site) {
        let ((parent, scope), name) = (site.object, &observe.name);
        match self.scopes[scope].names.get(&(Space::Value, name.text.as_str())) {
            Some(&(Binding::Member(known), _))
                if self.decl(known).class == Class::Observation && matches!(self.decl(known).what, What::Nothing) => {}
            Some(&(_, first)) => {
                let clash = error(name.span, format!("`{}` is declared twice", name.text)).label(first, "first here");
                self.diagnostics.push(clash.hint("an observation needs a name of its own"));
            }
            None => {
                let site = Site { parent, scope, ..site };
                let id = self.add(site, Title::Named(name), &[], Class::Observation, What::Nothing, observe.span);
                let fields = if let ast::Observed::Row(fields) = &observe.observed { &fields[..] } else { &[] };
                self.declare_fields(
                    Site { parent: id, ..site },
                    fields.iter().map(|it| (it.name.text.as_str(), it.span)),
                );
            }
        }
    }

    fn declare_period(&mut self, id: MemberId, periods: &'t ast::Periods, own: Site) {
        let span = self.model[id].span;
        let fields = periods.fields.iter().map(|it| (it.name.text.as_str(), it.span));
        self.declare_fields(own, [(START, span)].into_iter().chain(fields));
        self.add(own, Title::Unnamed("period", 0), &[], Class::Timer, What::Period(periods), span);
    }

    /// For the observation that has just been added, which is the parent of the site.
    fn declare_fields<'n>(&mut self, own: Site, fields: impl Iterator<Item = (&'n str, Span)>) {
        self.member_mut(own.parent).kind = Kind::Observation(None);
        self.decl_mut(own.parent).ty = Some(Ty::number(self.units.unknown(false)));
        for (name, span) in fields {
            if name != TIME && self.model.fields(own.parent).all(|(_, known)| known.name != name) {
                let id = self.add(own, Title::Unnamed("field", 0), &[], Class::Lifted, What::Nothing, span);
                (self.member_mut(id).name, self.member_mut(id).kind) = (name.into(), Kind::Field);
            }
        }
    }
}
