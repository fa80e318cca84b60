//! Transitions, and the lines that only they have: claims, releases and delays.

use crate::checker::Checker;
use crate::constant::free_locals;
use crate::declare::Class;
use crate::expr::path::Found;
use crate::failure::{Check, error, refuse};
use crate::frame::SlotType;
use crate::member::place::whole_number;
use crate::types::{Ty, Typed, truth};
use situa_diagnostics::Span;
use situa_model::*;
use situa_syntax::ast::{self, ClaimLineKind, StatementKind};

const CLAIM: &str = "a claim";

impl Checker<'_> {
    pub fn transition(&mut self, written: &ast::Transition) -> Check<Kind> {
        let (first, rest) = match &written.body.statements[..] {
            [ast::Statement { kind: StatementKind::Claim(claim), .. }, rest @ ..] => (Some(claim), rest),
            all => (None, all),
        };
        let takes =
            first.is_some_and(|claim| claim.lines.iter().any(|line| !matches!(line.kind, ClaimLineKind::When(_))));
        // With a line left out, it is not known how the transition opens.
        let is_whole = !self.has_gap(written.body.span);
        let servers =
            self.without_draws("`servers`", |this| this.servers(written.servers.as_ref(), takes || !is_whole));
        let servers = self.report(servers).flatten();
        if let Some(give_up) = first.and_then(|claim| claim.give_up.as_ref()).filter(|_| is_whole) {
            let early = error(give_up.span, "an opening claim cannot give up, since no firing has started");
            self.diagnostics.push(early.hint("let another transition `take` the entity `after` that time"));
        }
        let lines = first.map(|claim| self.lines(claim)).unwrap_or_default();
        let opening = Claim { lines, priority: self.priority(written.priority.as_ref()), give_up: None };
        Ok(Kind::Transition(Transition { servers, opening, body: self.statements(rest) }))
    }

    fn priority(&mut self, written: Option<&ast::Expr>) -> Option<Expr> {
        let priority = self.without_draws("`priority`", |this| this.expect_some(written, &Ty::PLAIN, "a priority"));
        self.report(priority).flatten()
    }

    fn servers(&mut self, written: Option<&ast::Servers>, takes: bool) -> Check<Option<Expr>> {
        match written {
            Some(ast::Servers::Count(count)) => {
                let count = self.expect(count, &Ty::PLAIN, "a number of servers")?;
                whole_number(&count, 0.0, "a number of servers").map(|()| Some(count))
            }
            Some(ast::Servers::All(span)) if !takes => refuse(
                *span,
                "with nothing to take or hold at its start, this would fire without end",
                "give a number of servers",
            ),
            _ => Ok((!takes).then(|| Expr::number(1.0, self.model[self.frame.host].span))),
        }
    }

    pub(super) fn may_wait(&self, span: Span) -> Check<()> {
        if self.decl(self.frame.host).class == Class::Transition {
            return Ok(());
        }
        if let Some(call) = self.frame.calls.outermost() {
            let waits =
                error(call, "this action can wait, so only a transition can call it").label(span, "it waits here");
            return Err(waits.hint("move the call into a transition").into());
        }
        refuse(
            span,
            "only a transition can wait, take or hold",
            "move this into a transition, or use `if` or `send ... after`",
        )
    }

    pub(super) fn claim(&mut self, written: &ast::Claim) -> Claim {
        let before = self.frame.visible.len();
        let lines = self.lines(written);
        let priority = self.priority(written.priority.as_ref());
        // Who gives up has none of the entities of the claim.
        let claimed = self.frame.visible.split_off(before);
        let give_up = written.give_up.as_ref().and_then(|give_up| {
            let within = self.wait(give_up.within.as_ref(), "the time of `within`");
            let until = give_up.until.as_ref().map(|until| self.watched(until)).transpose();
            let (within, until, otherwise) = (self.report(within), self.report(until), self.block(&give_up.otherwise));
            Some(Box::new(GiveUp { within: within?, until: until?, otherwise }))
        });
        self.frame.visible.extend(claimed);
        Claim { lines, priority, give_up }
    }

    fn lines(&mut self, claim: &ast::Claim) -> Vec<Line> {
        let checked = |line: &ast::ClaimLine| {
            let kind = match &line.kind {
                ClaimLineKind::When(condition) => self.watched(condition).map(LineKind::When),
                ClaimLineKind::Amount(amount) => self.without_draws(CLAIM, |this| this.amount_line(amount)),
                ClaimLineKind::Entities(entities) => self.entity_line(entities),
            };
            self.report(kind).map(|kind| Line { kind, span: line.span })
        };
        claim.lines.iter().filter_map(checked).collect()
    }

    fn amount_line(&mut self, line: &ast::AmountClaim) -> Check<LineKind> {
        let ast::AmountClaim { hold, amount, places, preempt } = line;
        let (first, name) = (self.resolve(&places[0], None)?, self.quote(places[0].span));
        let preempt = self.preemption(preempt.as_ref(), places)?;
        for path in places.iter().skip(1).filter(|_| *hold) {
            let other = self.resolve(path, None)?;
            let pairs = [(&first, &other), (&other, &first)];
            if pairs.into_iter().any(|(one, other)| self.holds_entities(one) && self.holds_amount(other)) {
                let message = "`or` cannot choose between a place of entities and an amount";
                return refuse(path.span, message, "let both hold the same kind of entity, or both an amount");
            }
        }
        if *hold && self.holds_entities(&first) {
            return self.unnamed_hold(amount, places, preempt);
        }
        let (mut from, mut wanted) = (vec![], None);
        for path in places {
            let name = self.quote(path.span);
            let hint = format!("entities are claimed by name: `take x from {name}`, or `take xs[3] from {name}`");
            let place = self.instance_of(path, &[Class::Amount, Class::Pool], &hint)?;
            if !hold && self.decl(place.member).class == Class::Pool {
                return refuse(path.span, format!("`{name}` is a pool, which is only ever held"), "write `hold`");
            }
            if *hold {
                self.refuse_store(place.member, path.span, "cannot be held", "`take` the amount, and `put` it back")?;
            }
            let ty = self.type_of(place.member, None)?;
            let wanted = wanted.get_or_insert_with(|| ty.clone());
            self.fit_type(&ty, wanted, path.span, "what each of these places holds")?;
            from.push(place);
        }
        let amount = self.expect(amount, &wanted.expect("a line has a place"), &format!("an amount of `{name}`"))?;
        if amount.as_constant().is_some_and(|amount| amount < 0.0) {
            return refuse(amount.span, "a negative amount cannot be claimed", "use `put`");
        }
        Ok(LineKind::Amount(Box::new(Portion { amount, from, hold: *hold, preempt })))
    }

    fn holds_entities(&self, place: &Found) -> bool {
        matches!(place, Found::Member(place) if self.decl(place.member).class == Class::Queue)
    }

    fn holds_amount(&self, place: &Found) -> bool {
        matches!(place, Found::Member(place) if matches!(self.decl(place.member).class, Class::Amount | Class::Pool))
    }

    /// `hold 2 of staff`, from a place of entities.
    fn unnamed_hold(&mut self, count: &ast::Expr, places: &[ast::Path], preempt: Option<Expr>) -> Check<LineKind> {
        let count = self.entity_count(Some(count))?.expect("it is given");
        let batch = (count.as_constant() != Some(1.0)).then(|| (count.clone(), Some(count)));
        let (from, entity) = self.places(places)?;
        let mut hidden = |sort| self.frame.hidden("it", SlotType::Known(Ty::bare(sort)));
        let candidate = hidden(Type::Entity(entity));
        let local = if batch.is_some() { hidden(Type::Batch(entity)) } else { candidate };
        Ok(LineKind::Entities(Box::new(Selection { preempt, ..plain_selection(local, candidate, batch, from, true) })))
    }

    /// The condition under which a line preempts.
    fn preemption(&mut self, written: Option<&ast::Preempt>, places: &[ast::Path]) -> Check<Option<Expr>> {
        let Some(ast::Preempt { condition, span }) = written else { return Ok(None) };
        if places.len() > 1 {
            return refuse(*span, "a hold from one place `or` another cannot preempt", "name the one place to preempt");
        }
        condition.as_ref().map_or(Ok(truth(ExprKind::Constant(1.0), *span)), |it| self.watched(it)).map(Some)
    }

    pub(super) fn release(&mut self, amount: Option<&ast::Expr>, what: &ast::Path) -> Check<ActionKind> {
        let hint = "name a place that this body holds, or an entity that it holds";
        let place = match self.resolve(what, None)? {
            Found::Value(Typed {
                expr: Expr { kind: ExprKind::Local(local), ty: Type::Entity(_) | Type::Batch(_), .. },
                ..
            }) if amount.is_none() => return Ok(ActionKind::Release(Release::Entity(local))),
            found => self.member_of(found, &[Class::Amount, Class::Pool, Class::Queue], what.span, hint)?,
        };
        let amount = if self.decl(place.member).class == Class::Queue {
            self.entity_count(amount)?
        } else {
            let ty = self.type_of(place.member, None)?;
            self.expect_some(amount, &ty, &format!("an amount of `{}`", self.quote(what.span)))?
        };
        if let Some(amount) = amount.as_ref().filter(|it| it.as_constant().is_some_and(|amount| amount < 0.0)) {
            return refuse(amount.span, "a negative amount cannot be released", "use `hold`");
        }
        Ok(ActionKind::Release(Release::Place(self.whole(place)?, amount)))
    }

    fn entity_line(&mut self, line: &ast::EntityClaim) -> Check<LineKind> {
        let source = self.without_draws(CLAIM, |this| {
            Ok((this.batch_size(line.batch.as_ref(), line.name.span)?, this.places(&line.places)?))
        });
        let ty = |(batch, (_, entity)): &(Option<_>, (_, EntityId))| {
            SlotType::Known(Ty::bare(if batch.is_some() { Type::Batch(*entity) } else { Type::Entity(*entity) }))
        };
        let local = self.frame.hidden(&line.name.text, source.as_ref().map_or(SlotType::Failed, ty));
        self.frame.slot(local).declared = line.name.span;
        let selection = source.and_then(|(batch, (from, entity)): (_, (_, _))| {
            self.nested(|this| {
                let one = SlotType::Known(Ty::bare(Type::Entity(entity)));
                let candidate = if batch.is_some() { this.frame.hidden("it", one) } else { local };
                this.frame.visible.push(candidate);
                this.selection(line, plain_selection(local, candidate, batch, from, line.hold))
            })
        });
        self.frame.visible.push(local);
        Ok(LineKind::Entities(Box::new(selection?)))
    }

    fn batch_size(&mut self, batch: Option<&ast::Batch>, span: Span) -> Check<Option<(Expr, Option<Expr>)>> {
        let mut size = |size: &ast::Expr, least: f64| {
            let size = self.expect(size, &Ty::PLAIN, "the size of a batch")?;
            whole_number(&size, least, "the size of a batch").map(|()| size)
        };
        Ok(Some(match batch {
            None => return Ok(None),
            Some(ast::Batch::All) => (Expr::number(1.0, span), None),
            Some(ast::Batch::Exactly(exactly)) => size(exactly, 1.0).map(|size| (size.clone(), Some(size)))?,
            Some(ast::Batch::Between(least, most)) => {
                let least = size(least, 0.0)?;
                let most = size(most, least.as_constant().unwrap_or(1.0).max(1.0))?;
                (least, Some(most))
            }
        }))
    }

    fn places(&mut self, paths: &[ast::Path]) -> Check<(Vec<PlaceRef>, EntityId)> {
        let (mut places, mut held) = (vec![], None);
        for path in paths {
            let found: Found = self.resolve(path, None)?;
            let hint = format!("an amount is claimed with `of`: `take 1 of {}`", self.quote(path.span));
            let (place, entity) = self.queue(found, path.span, &hint)?;
            self.fit_sort(
                Type::Entity(entity),
                Type::Entity(*held.get_or_insert(entity)),
                path.span,
                "what each of these places holds",
            )?;
            places.push(place);
        }
        held.map(|entity| (places, entity)).ok_or(crate::failure::Failed::REPORTED)
    }

    fn selection(&mut self, line: &ast::EntityClaim, mut selection: Selection) -> Check<Selection> {
        let ast::EntityClaim { hold: _, name: _, batch, places, filter, order, after, at_random, preempt } = line;
        selection.filter =
            filter.as_ref().map(|filter| self.without_draws(CLAIM, |this| this.condition(filter))).transpose()?;
        for key in order {
            let key = self.without_draws(CLAIM, |this| this.expr(key, None))?;
            self.storable(&key, "an order")?;
            selection.order.push(key.expr);
        }
        selection.after = self.wait(after.as_ref(), "the time of `after`")?;
        if let Some(after) = &selection.after {
            if let Some((_, span)) = free_locals(after).find(|(local, _)| *local != selection.candidate) {
                let message = "`after` is evaluated as the entity enters its place, so it can read no other local";
                return refuse(span, message, "keep the time in an attribute of the entity");
            }
            if selection.from.iter().any(|place| matches!(place, PlaceRef::Attribute(..))) {
                return refuse(
                    after.span,
                    "`after` does not work on a place within an entity",
                    "use `where`, or a `delay`",
                );
            }
        }
        if let Some(span) = *at_random {
            if batch.is_some() || !order.is_empty() {
                let hint = "take one entity at a time, or order them `by` an attribute that is drawn";
                return refuse(span, "`at random` draws one entity, so it goes with no batch and no `by`", hint);
            }
            selection.at_random = Some(self.even_draw(span)?);
        }
        if let Some(ast::Preempt { span, .. }) = preempt
            && (after.is_some()
                || at_random.is_some()
                || matches!(batch, Some(ast::Batch::All | ast::Batch::Between(..))))
        {
            let message = "a hold that preempts needs a certain number of entities, and has no `after` or `at random`";
            return refuse(
                *span,
                message,
                "write it like `hold x from staff preempt` or `hold xs[2] from staff preempt`",
            );
        }
        selection.preempt = self.without_draws(CLAIM, |this| this.preemption(preempt.as_ref(), places))?;
        if let Some(condition) = selection.preempt.as_ref().filter(|it| it.reads_local(selection.candidate)) {
            return refuse(
                condition.span,
                "`preempt if` cannot read the entity that it is to get",
                "test it with `where`",
            );
        }
        Ok(selection)
    }

    pub(super) fn delay(&mut self, written: &ast::Delay) -> Check<ActionKind> {
        let (length, speed) = match &written.speed {
            None => (self.duration(&written.amount, "a delay")?, None),
            Some(speed) => {
                let work = self.number(&written.amount)?;
                let ty = Ty::number(work.units.times(&self.time_units, -1.0));
                (
                    work.expr,
                    Some(self.without_draws("a speed", |this| this.expect(speed, &ty, "the speed of this work"))?),
                )
            }
        };
        let [only_while, until] =
            [&written.only_while, &written.until].map(|test| test.as_ref().map(|test| self.watched(test)).transpose());
        let interrupted = written.interrupted.as_ref().map(|block| self.guarded(|this| this.block(block)));
        Ok(ActionKind::Delay(Delay { length, speed, only_while: only_while?, until: until?, interrupted }))
    }
}

/// A line with no clause.
fn plain_selection(
    local: LocalId,
    candidate: LocalId,
    batch: Option<(Expr, Option<Expr>)>,
    from: Vec<PlaceRef>,
    hold: bool,
) -> Selection {
    Selection {
        local,
        candidate,
        batch,
        from,
        hold,
        filter: None,
        order: vec![],
        after: None,
        at_random: None,
        preempt: None,
    }
}
