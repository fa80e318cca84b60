//! Folds over observations. Each becomes a subset of its observation, which is tallied as the rows come.

use super::TIME;
use crate::checker::{Checker, Stage};
use crate::constant::{Culprit, value_of};
use crate::declare::Class;
use crate::expr::path::Found;
use crate::expr::test;
use crate::expr::variables::Variables;
use crate::failure::{Check, Failed, error, refuse};
use crate::frame::{Row, SlotType};
use crate::types::{Ty, Typed, truth};
use situa_diagnostics::Span;
use situa_model::*;
use situa_syntax::ast;
use std::collections::HashSet;

/// A fold whose text has been checked.
struct Selection {
    row: Vec<(LocalId, usize)>,
    time: LocalId,
    filter: Vec<Expr>,
    value: Typed,
}

/// The parts of a condition that must all hold.
fn conjuncts(condition: Expr) -> Vec<Expr> {
    match condition.kind {
        ExprKind::And(parts) => parts.into_iter().flat_map(conjuncts).collect(),
        _ => vec![condition],
    }
}

impl Checker<'_> {
    /// What a loop runs over, if that is an observation, or one in each option of a choice.
    pub fn observation_named(&mut self, range: &ast::Expr) -> Check<Option<Found>> {
        let ast::ExprKind::Path(path) = &range.kind else { return Ok(None) };

        // The indices of anything else must not be checked twice.
        let last = &path.segments[path.segments.len() - 1].name.text;
        let may_be_one = path.as_name().is_some()
            || self.model.iter().any(|(id, it)| it.name == *last && self.decl(id).class == Class::Observation);
        if !may_be_one {
            return Ok(None);
        }
        let found = self.resolve_observed(path)?;
        let mut first = &found;
        while let Found::Options(_, each) = first {
            first = &each[0];
        }
        let is_one = matches!(first, Found::Member(it) if self.decl(it.member).class == Class::Observation);
        Ok(is_one.then_some(found))
    }

    pub fn fold_observed(
        &mut self,
        kind: FoldKind,
        generator: &ast::Generator,
        found: Found,
        span: Span,
    ) -> Check<Typed> {
        let word = &generator.function;
        if matches!(kind, FoldKind::Product | FoldKind::ArgMin | FoldKind::ArgMax) {
            let hint = "use `count`, `sum`, `mean`, `sd`, `min`, `max`, `quantile`, `any` or `all`";
            return refuse(word.span, format!("`{}` cannot run over an observation", word.text), hint);
        }
        let share = self.share(generator.share.as_ref())?.map(Box::new);
        self.in_each_option(found, span, &mut |this, found| {
            let observation = this.member_of(found, &[Class::Observation], span, "observe it in each option")?;
            let observation = this.whole(observation)?;
            let selection = this.nested(|this| {
                this.without_draws("a fold over an observation", |this| {
                    this.selected_rows(kind, generator, observation.member)
                })
            })?;
            let ty = Ty::number(selection.value.units.clone());
            let subset = this.subset(observation, selection, span)?;
            let of = |tally| ty.clone().of(ExprKind::Observed(subset.clone(), tally, share.clone()), span);
            let counted = |how| Typed { expr: test(of(Tally::Sum).expr, how, 0.0), units: Ty::BOOL.units };
            Ok(match kind {
                FoldKind::Mean => of(Tally::Mean),
                FoldKind::Sd => of(Tally::Sd),
                FoldKind::Min => of(Tally::Min),
                FoldKind::Max => of(Tally::Max),
                FoldKind::Quantile => of(Tally::Quantile),
                FoldKind::Any => counted(Comparison::Greater),
                FoldKind::All => counted(Comparison::Equal),
                _ => of(Tally::Sum),
            })
        })
    }

    /// All rows of an observation, for a statistic that covers one interval of a period.
    pub fn all_rows(&mut self, observation: Ref, span: Span) -> Check<Ref> {
        let ty = self.type_of(observation.member, None)?;
        let time = self.frame.hidden(TIME, SlotType::Known(self.time()));
        let local = self.frame.hidden("row", SlotType::Known(ty.clone()));
        let value = ty.of(ExprKind::Local(local), span);
        self.subset(observation, Selection { row: vec![(local, 0)], time, filter: vec![], value }, span)
    }

    fn selected_rows(&mut self, kind: FoldKind, generator: &ast::Generator, observation: MemberId) -> Check<Selection> {
        let name = generator.loops[0].name.as_ref().ok_or(Failed::REPORTED)?;
        let fields: Vec<_> = self.model.fields(observation).map(|(_, field)| field.name.clone()).collect();
        let fields: Vec<_> = fields.iter().map(|field| self.frame.hidden(field, SlotType::Open)).collect();
        let time = self.frame.hidden(TIME, SlotType::Known(self.time()));
        let ty = if fields.is_empty() { self.type_of(observation, None)? } else { Ty::PLAIN };
        let variable = self.frame.declare(name, SlotType::Known(ty));
        self.frame.slot(variable).row = Some(Row::Observed { observation, time, fields: fields.clone() });

        let name = &name.text;
        let filter = generator.filter.as_ref().map(|filter| self.condition(filter)).transpose()?;
        let mut value = self.guarded(|this| this.folded_value(kind, &generator.value))?;
        // `all` counts those that fail.
        if kind == FoldKind::All {
            let span = value.expr.span;
            value.expr = truth(ExprKind::Not(Box::new(value.expr)), span);
        }
        let filter = filter.map(conjuncts).unwrap_or_default();
        let reads = |local| filter.iter().chain([&value.expr]).find(|part| part.reads_local(local));
        if let (Some(part), Some((_, field))) = (reads(variable), self.model.fields(observation).last()) {
            let hint = format!("name one of its fields, as in `{name}.{}`", field.name);
            return refuse(part.span, format!("`{name}` is a row, which is no value"), hint);
        }
        let row = if fields.is_empty() { vec![variable] } else { fields };
        let row = row.into_iter().zip(0..).filter(|&(local, _)| reads(local).is_some()).collect();
        Ok(Selection { row, time, filter, value })
    }

    /// `v.stay`, if `row` is the variable of a fold over an observation.
    pub fn observed_field(&mut self, row: &Expr, name: &ast::Name) -> Check<Option<Typed>> {
        let ExprKind::Local(variable) = row.kind else { return Ok(None) };
        let Some(Row::Observed { observation, time, fields }) = self.frame.slot(variable).row.clone() else {
            return Ok(None);
        };
        let span = row.span.to(name.span);
        if name.text == TIME {
            return self.read_local(time, None, span).map(Some);
        }
        let Some(((field, _), local)) =
            self.model.fields(observation).zip(fields).find(|((_, it), _)| it.name == name.text)
        else {
            let known = self.model.fields(observation).map(|(_, field)| field.name.as_str()).chain([TIME]);
            let unknown = error(name.span, format!("`{}` has no field `{}`", self.model[observation].name, name.text));
            return Err(unknown.suggest(&name.text, known).into());
        };
        self.note_field(name, field);
        let ty = self.observed_type(field).unwrap_or_else(|| self.assumed(self.frame.expected, false));
        self.decl_mut(field).ty = Some(ty.clone());
        self.frame.slot(local).ty = SlotType::Known(ty.clone());
        Ok(Some(ty.of(ExprKind::Local(local), span)))
    }

    /// Whether a path names a field whose type no `observe` can give yet, so that its first use decides.
    pub fn is_open_field(&mut self, path: &ast::Path) -> bool {
        let [row, field] = &path.segments[..] else { return false };
        let Some(Some(Row::Observed { observation, .. })) = self.local(&row.name.text).map(|it| it.row.clone()) else {
            return false;
        };
        let field = self.model.fields(observation).find(|(_, it)| it.name == field.name.text).map(|(id, _)| id);
        field.is_some_and(|field| self.observed_type(field).is_none())
    }

    /// Makes the member, and gives the instance that the present expression reads.
    fn subset(&mut self, observation: Ref, selection: Selection, span: Span) -> Check<Ref> {
        const HINT: &str = "read only the row, indices, params and tables here; make anything else a field of the row";
        let Selection { row, time, mut filter, mut value } = selection;
        let own: Vec<_> = row.iter().map(|&(local, _)| local).chain([time]).collect();
        let outer = self.dims(observation.member)?;
        let mut variables = Variables::beside(observation.indices.iter().cloned().zip(outer.iter().copied()).collect());
        for part in filter.iter_mut().chain([&mut value.expr]) {
            let culprit = self.changing_part(part)?.or_else(|| self.name_variables(part, &own, &mut variables).err());
            if let Some((span, why)) = culprit {
                return refuse(span, format!("a fold over an observation takes each row as it comes, but {why}"), HINT);
            }
        }
        let dims = [outer, variables.dims].concat();
        self.count_instances(&dims, span)?;

        let types = self.frame.local_types();
        let times = own.into_iter().filter(|local| self.units.is_duration(&types[local.0 as usize].units)).collect();
        let locals = self.frame.locals.iter().zip(&types);
        let locals = locals.map(|(slot, ty)| Local { name: slot.name.clone(), ty: ty.sort, unit: None }).collect();
        let subset = Subset {
            row,
            time,
            times,
            indices: variables.locals,
            filter,
            value: value.expr,
            period: self.period_around(),
        };
        let (name, ty) = (self.quote(span), Ty::number(value.units));
        let member = self.add_made(observation.member, &name, Class::Lifted, ty, Kind::Subset(Box::new(subset)), span);
        self.decl_mut(member).rank = dims.len();
        (self.member_mut(member).dims, self.member_mut(member).locals) = (dims, locals);
        Ok(Ref { member, indices: [observation.indices, variables.values].concat(), span })
    }

    /// A part of an expression that may change during a run. A param that is drawn at the start does not.
    pub fn changing_part(&mut self, expr: &Expr) -> Check<Option<Culprit>> {
        self.changing_within(expr, &mut HashSet::new())
    }

    fn changing_within(&mut self, expr: &Expr, seen: &mut HashSet<MemberId>) -> Check<Option<Culprit>> {
        use ExprKind::*;
        let mut parts = vec![];
        Node::Expr(expr).walk(&mut |node| parts.extend(if let Node::Expr(part) = node { Some(part) } else { None }));
        for part in parts {
            let changes = match &part.kind {
                Call(source, _) if self.decl(source.member).class == Class::Series => false,
                Read(source) | Call(source, _) => {
                    seen.insert(source.member) && self.member_changes(source.member, seen)?
                }
                Fold(fold) => fold.binders.iter().any(|(_, over)| !matches!(over, Domain::Range(..))),
                Constant(_) | Index(_) | Local(_) | Date(..) | Negate(_) | Not(_) | Sum(_) | Product(_) => false,
                And(_) | Or(_) | Compare(..) | If(..) | Math(..) => false,
                _ => true,
            };
            if changes {
                return Ok(Some((part.span, format!("`{}` changes during the run", self.quote(part.span)))));
            }
        }
        Ok(None)
    }

    fn member_changes(&mut self, member: MemberId, seen: &mut HashSet<MemberId>) -> Check<bool> {
        match self.decl(member).class {
            Class::Param | Class::Table | Class::Curve => return Ok(false),
            Class::Formula | Class::Measure | Class::Criterion | Class::Function => self.check_member(member),
            _ => return Ok(true),
        }
        match (&self.decl(member).stage, value_of(&self.model[member]).cloned()) {
            (Stage::Failed, _) => Err(Failed::REPORTED),
            (Stage::Done(()), Some(value)) => {
                crate::deeper(|| self.changing_within(&value, seen)).map(|it| it.is_some())
            }
            (stage, _) => Ok(*stage != Stage::Done(())),
        }
    }
}
