//! Places, transitions, claims and delays.

use situa_diagnostics::Span;

use super::{Failed, Parsed, Parser};
use crate::ast::*;

impl Parser<'_> {
    pub(super) fn place(&mut self) -> Parsed<MemberKind> {
        let entity = self.after(":", Self::name)?;
        let (mut initial, mut capacity, mut size, mut strict) = (None, None, None, None);
        while self.clause("=", &mut initial, Self::content)?
            || self.clause("capacity", &mut capacity, Self::expression)?
            || self.clause("size", &mut size, Self::expression)?
            || self.clause("strict", &mut strict, |p| Ok(p.span_of(p.previous())))?
        {}
        Ok(MemberKind::Place(Box::new(Place { entity, initial, capacity, size, strict })))
    }

    pub(super) fn content(&mut self) -> Parsed<Content> {
        let start = self.span();
        let mut count = None;
        if !(self.is_name(0) && self.text(1) == "{") {
            let value = self.expression()?;
            if !self.eat("of") {
                return Ok(Content::Value(value));
            }
            count = Some(value);
        }
        let entity = self.name()?;
        let attributes = if self.is("{") { self.lines(true, Self::indexed_binding)? } else { vec![] };
        Ok(Content::Make(Box::new(Make { count, entity, attributes, span: self.since(start) })))
    }

    pub(super) fn transition(&mut self) -> Parsed<MemberKind> {
        let (mut servers, mut priority, mut statements) = (None, None, Vec::<Statement>::new());
        let span = self.braces(false, &mut |p| {
            // A priority may use the taken entity, so it may also follow the opening claim.
            let at_top = matches!(statements[..], [] | [Statement { kind: StatementKind::Claim(_), .. }]);
            p.example = if p.is("servers") { "servers 2" } else { "priority 1" };
            let taken = at_top
                && !p.at_assignment()
                && (p.clause("servers", &mut servers, Self::servers)?
                    || p.clause("priority", &mut priority, Self::expression)?);
            if taken { Ok(()) } else { p.statement(&mut statements) }
        })?;
        Ok(MemberKind::Transition(Box::new(Transition { servers, priority, body: Block { statements, span } })))
    }

    fn servers(&mut self) -> Parsed<Servers> {
        if self.is("all") && self.text(1) != "(" {
            Ok(Servers::All(self.bump()))
        } else {
            self.expression().map(Servers::Count)
        }
    }

    /// What follows `take`, `hold` or `when`.
    pub(super) fn claim_line(&mut self, word: &str, start: Span, before: &mut Vec<Statement>) -> Parsed<()> {
        let line = ClaimLine { kind: self.claim_line_kind(word)?, span: self.since(start) };
        let give_up = self.give_up()?;
        let span = self.since(start);
        match before.last_mut() {
            Some(Statement { kind: StatementKind::Claim(claim), span: whole }) if claim.give_up.is_none() => {
                claim.lines.push(line);
                claim.give_up = give_up;
                *whole = whole.to(span);
            }
            _ => {
                let claim = Claim { lines: vec![line], priority: None, give_up };
                before.push(Statement { kind: StatementKind::Claim(claim), span });
            }
        }
        Ok(())
    }

    /// What follows `priority`, which belongs to the claim before it.
    pub(super) fn claim_priority(&mut self, start: Span, before: &mut [Statement]) -> Parsed<()> {
        match before.last_mut() {
            Some(Statement { kind: StatementKind::Claim(Claim { priority: priority @ None, .. }), .. }) => {
                *priority = Some(self.expression()?);
                Ok(())
            }
            Some(Statement { kind: StatementKind::Claim(_), .. }) => {
                Err(self.reject(start, "`priority` is given twice", "keep one of them"))
            }
            _ if self.follows_broken_item() => Err(Failed),
            _ => {
                let hint = "move it to the top of a transition, or right after a `take` or `hold`";
                Err(self.reject(start, "`priority` cannot stand here", hint))
            }
        }
    }

    pub(super) fn release(&mut self) -> Parsed<StatementKind> {
        let first = self.expression()?;
        if self.eat("of") {
            return Ok(StatementKind::Release { amount: Some(first), what: self.path()? });
        }
        match first.kind {
            ExprKind::Path(what) => Ok(StatementKind::Release { amount: None, what }),
            _ => Err(self.expected("`of`")),
        }
    }

    fn claim_line_kind(&mut self, word: &str) -> Parsed<ClaimLineKind> {
        let hold = word == "hold";
        if word == "when" {
            let condition = self.expression()?;
            if self.is("{") {
                let hint = "write `if` to test the condition now, or put the actions in the lines after the `when`";
                return Err(self.reject(self.span(), "inside a block, `when` waits and has no block of its own", hint));
            }
            Ok(ClaimLineKind::When(condition))
        } else if self.is_name(0) && self.text(self.past_brackets(1)) == "from" {
            Ok(ClaimLineKind::Entities(Box::new(self.entity_claim(hold)?)))
        } else {
            Ok(ClaimLineKind::Amount(Box::new(self.amount_claim(hold)?)))
        }
    }

    fn entity_claim(&mut self, hold: bool) -> Parsed<EntityClaim> {
        let name = self.name()?;
        if self.is("[") {
            self.attach();
        }
        let batch = self.after("[", Self::batch)?;
        self.expect("from")?;
        let places = self.separated("or", Self::path)?;
        let (mut filter, mut order, mut after, mut at_random) = (None, None, None, None);
        while self.clause("where", &mut filter, Self::expression)?
            || self.clause("by", &mut order, |p| p.separated(",", Self::expression))?
            || self.clause("after", &mut after, Self::expression)?
            || self.clause("at", &mut at_random, Self::at_random)?
        {}
        let (order, preempt) = (order.unwrap_or_default(), self.preempt(hold)?);
        Ok(EntityClaim { hold, name, batch, places, filter, order, after, at_random, preempt })
    }

    fn at_random(&mut self) -> Parsed<Span> {
        let start = self.span_of(self.previous());
        self.example = "take caller from line at random";
        self.expect("random").map(|_| self.since(start))
    }

    fn batch(&mut self) -> Parsed<Batch> {
        let opener = self.span_of(self.previous());
        let batch = if self.is("all") && self.text(1) == "]" {
            self.bump();
            Batch::All
        } else {
            match self.expression()? {
                Expr { kind: ExprKind::Range { low, high }, .. } => Batch::Between(*low, *high),
                size => Batch::Exactly(size),
            }
        };
        self.close(opener, "]").map(|()| batch)
    }

    fn amount_claim(&mut self, hold: bool) -> Parsed<AmountClaim> {
        let amount = self.expression()?;
        if !self.eat("of") {
            return Err(self.expected(if self.is("from") { "`of` after an amount" } else { "`from` or `of`" }));
        }
        let places = self.separated("or", Self::path)?;
        Ok(AmountClaim { hold, amount, places, preempt: self.preempt(hold)? })
    }

    fn preempt(&mut self, hold: bool) -> Parsed<Option<Preempt>> {
        let start = self.span();
        if !self.eat("preempt") {
            return Ok(None);
        }
        if !hold {
            return Err(self.reject(start, "only a `hold` can preempt", "write it like `hold 1 of crew preempt`"));
        }
        Ok(Some(Preempt { condition: self.after("if", Self::expression)?, span: self.since(start) }))
    }

    fn give_up(&mut self) -> Parsed<Option<Box<GiveUp>>> {
        let start = self.span();
        let (mut within, mut until) = (None, None);
        while self.clause("within", &mut within, Self::expression)?
            || self.clause("until", &mut until, Self::expression)?
        {}
        if within.is_none() && until.is_none() {
            return Ok(None);
        }
        self.example = "hold 1 of cranes within 5 min else { exit }";
        self.expect("else")?;
        Ok(Some(Box::new(GiveUp { within, until, otherwise: self.block()?, span: self.since(start) })))
    }

    pub(super) fn delay(&mut self) -> Parsed<Delay> {
        let mut delay =
            Delay { amount: self.expression()?, speed: None, only_while: None, until: None, interrupted: None };
        while self.clause("at", &mut delay.speed, Self::expression)?
            || self.clause("while", &mut delay.only_while, Self::expression)?
            || self.clause("until", &mut delay.until, Self::expression)?
        {}
        delay.interrupted = self.after("interrupted", Self::block)?;
        Ok(delay)
    }
}
