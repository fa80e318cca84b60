//! Sums and the like: over ranges, places and batches, and over observations.

use super::call::arguments;
use super::path::Found;
use crate::checker::Checker;
use crate::declare::Class;
use crate::failure::{Check, Failed, error, refuse};
use crate::frame::{Row, SlotType};
use crate::types::{Ty, Typed};
use crate::units::Units;
use situa_diagnostics::Span;
use situa_model::*;
use situa_syntax::ast;

const OVER: &str = "run over a range such as `1..n`, an enum, a place of entities or a batch";

impl Checker<'_> {
    /// What a loop runs over, and the type of its variable.
    pub fn domain(&mut self, range: &ast::Expr) -> Check<(Domain, Type)> {
        match &range.kind {
            ast::ExprKind::Range { low, high } => {
                let first = self.expr(low, None)?;
                let ty = if let Type::Enum(_) = first.expr.ty { first.ty() } else { Ty::PLAIN };
                self.fit(&first, &ty, "the end of a range")?;
                let last = self.expect(high, &ty, "the end of a range")?;
                if let Some(end) =
                    [&first.expr, &last].into_iter().find(|end| end.as_constant().is_some_and(|at| at.fract() != 0.0))
                {
                    return refuse(end.span, "the end of a range must be a whole number", "use `round` or `floor`");
                }
                Ok((Domain::Range(first.expr, last), ty.sort))
            }
            ast::ExprKind::Path(path) => self.resolve(path, None).and_then(|found| self.domain_of(found, range.span)),
            _ => refuse(range.span, "there is nothing to run over here", OVER),
        }
    }

    fn domain_of(&mut self, found: Found, span: Span) -> Check<(Domain, Type)> {
        match found {
            Found::Enum(names) => {
                let (sort, last) = (Type::Enum(names), self.model[names].values.len() - 1);
                let [first, last] = [0, last].map(|end| Ty::bare(sort).constant(end as f64, span).expr);
                Ok((Domain::Range(first, last), sort))
            }
            Found::Value(Typed {
                expr: Expr { kind: ExprKind::Local(batch), ty: Type::Batch(entity), .. }, ..
            }) => Ok((Domain::Batch(batch), Type::Entity(entity))),
            Found::Member(table) if self.decl(table.member).class == Class::Rows => {
                let dim = self.range_of_rows(&table)?;
                let [first, last] =
                    [dim.first, dim.last()].map(|end| Ty::of_index(dim).constant(end as f64, span).expr);
                Ok((Domain::Range(first, last), Ty::of_index(dim).sort))
            }
            Found::Member(observation) if self.decl(observation.member).class == Class::Observation => {
                let hint =
                    "it keeps no rows: write one fold with one `for`, such as `mean(v.stay for v in visit where …)`";
                refuse(span, "this cannot run over an observation", hint)
            }
            other => self.queue(other, span, OVER).map(|(place, entity)| (Domain::Place(place), Type::Entity(entity))),
        }
    }

    /// Declares the variable of a loop.
    pub fn binder(&mut self, name: &ast::Name, range: &ast::Expr) -> Check<(LocalId, Domain)> {
        let (domain, table) = (self.domain(range), self.rows_named(range));
        let local = self
            .frame
            .declare(name, domain.as_ref().map_or(SlotType::Failed, |(_, sort)| SlotType::Known(Ty::bare(*sort))));
        let (domain, _) = domain?;
        if let Domain::Range(first, last) = &domain {
            self.frame.slot(local).range = Some((first.clone(), last.clone()));
        }
        self.frame.slot(local).row = table.map(Row::Table);
        Ok((local, domain))
    }

    pub fn binders(&mut self, loops: &[ast::Index]) -> Check<Vec<(LocalId, Domain)>> {
        loops.iter().map(|index| self.binder(index.name.as_ref().ok_or(Failed::REPORTED)?, &index.range)).collect()
    }

    pub fn generator(&mut self, generator: &ast::Generator, hint: Option<Type>, span: Span) -> Check<Typed> {
        let word = &generator.function;
        if word.text == "pick" {
            return self.nested(|this| this.pick_over(generator, hint, span));
        }
        if let Some(weight) = &generator.weight {
            return refuse(weight.span, "only `pick` takes weights", "multiply the value by its weight");
        }
        if word.text == "empirical" {
            return self.nested(|this| this.empirical_over(generator, hint, span));
        }
        let Some(kind) = Builtin::named(&word.text).and_then(|builtin| builtin.fold) else {
            let known = BUILTINS.iter().filter(|it| it.fold.is_some()).map(|it| it.name).chain(["pick", "empirical"]);
            return Err(error(word.span, format!("`{}` cannot run over a range", word.text))
                .suggest(&word.text, known)
                .into());
        };
        if let [only] = &generator.loops[..]
            && let Some(observation) = self.observation_named(&only.range)?
        {
            return self.fold_observed(kind, generator, observation, span);
        }
        let share = self.share(generator.share.as_ref())?;
        self.nested(|this| {
            let binders = this.binders(&generator.loops)?;
            let filter = generator.filter.as_ref().map(|filter| this.condition(filter)).transpose()?;
            let value = |this: &mut Self| this.folded_value(kind, &generator.value);
            let value = if filter.is_some() { this.guarded(value) } else { value(this) }?;
            let ty = match (kind, &binders[..]) {
                (FoldKind::ArgMin | FoldKind::ArgMax, [(local, _)]) => this.read_local(*local, None, span)?.ty(),
                (FoldKind::ArgMin | FoldKind::ArgMax, _) => {
                    return refuse(span, format!("`{}` runs over one range or place", word.text), "keep one variable");
                }
                (FoldKind::Count, _) => Ty::PLAIN,
                (FoldKind::Sum | FoldKind::Mean | FoldKind::Sd | FoldKind::Quantile, _) => Ty::number(value.units),
                _ => value.ty(),
            };
            let is_over_rows = binders.iter().any(|(local, _)| this.frame.slot(*local).row.is_some());
            let mut fold =
                ty.of(ExprKind::Fold(Box::new(Fold { kind, binders, filter, value: value.expr, share })), span);
            // Which row is best must still show as a row.
            if is_over_rows
                && !matches!(kind, FoldKind::ArgMin | FoldKind::ArgMax)
                && let Some(known) = this.computed_beforehand(&fold)
            {
                fold.expr.kind = known;
            }
            Ok(fold)
        })
    }

    /// The probability of a quantile, if there is one.
    pub fn share(&mut self, share: Option<&ast::Expr>) -> Check<Option<Expr>> {
        let share = self.expect_some(share, &Ty::PLAIN, "the probability of a quantile")?;
        if let Some(share) =
            share.as_ref().filter(|share| share.as_constant().is_some_and(|p| !(0.0..=1.0).contains(&p)))
        {
            return refuse(share.span, "the probability of a quantile is from 0 to 1", "write it like `0.95` or `95%`");
        }
        Ok(share)
    }

    pub fn folded_value(&mut self, kind: FoldKind, value: &ast::Expr) -> Check<Typed> {
        let plain = |expr| Typed { expr, units: Units::ONE };
        match kind {
            FoldKind::Any | FoldKind::All => self.condition(value).map(plain),
            FoldKind::Product => self.expect(value, &Ty::PLAIN, "each factor of a `product`").map(plain),
            FoldKind::Sum | FoldKind::Mean | FoldKind::Sd | FoldKind::Quantile => self.countable(value),
            FoldKind::Count => {
                let value = self.expr(value, None)?;
                Ok(if value.expr.ty == Type::Bool { value } else { Ty::BOOL.constant(1.0, value.expr.span) })
            }
            FoldKind::Min | FoldKind::Max | FoldKind::ArgMin | FoldKind::ArgMax => self.number(value),
        }
    }

    /// `count(queue)`, or a statistic of an observation.
    pub fn tally(&mut self, word: &str, call: &ast::Call) -> Check<Typed> {
        let span = call.span;
        let (subject, share) = match word {
            "quantile" => arguments(call, ["observation", "p"]).map(|[subject, share]| (subject, Some(share)))?,
            _ => (arguments(call, ["observation"])?[0], None),
        };
        let share = self.share(share)?.map(Box::new);
        let (tally, instead) = match word {
            "count" => (Tally::Count, "to count over a range, write `count(i for i in 1..n where ...)`"),
            "sum" => (Tally::Sum, "over time it is `integral(x)`, and over a range `sum(x[i] for i in 1..n)`"),
            "mean" => (Tally::Mean, "over time it is `average(x)`, and over a range `mean(x[i] for i in 1..n)`"),
            "min" => (Tally::Min, "over time it is `trough(x)`, and over a range `min(x[i] for i in 1..n)`"),
            "max" => (Tally::Max, "over time it is `peak(x)`, and over a range `max(x[i] for i in 1..n)`"),
            "sd" => (Tally::Sd, "record the values with `observe name = ...` first, or write `sd(x[i] for i in 1..n)`"),
            _ if self.names_measure(subject) => {
                (Tally::Quantile, "over the replications, it must stand alone in a `require`, `minimize` or `maximize`")
            }
            _ => (
                Tally::Quantile,
                "record the values with `observe name = ...` first, or write `quantile(x[i] for i in 1..n, 90%)`",
            ),
        };
        let takes =
            if tally == Tally::Count { "a place of entities, a batch or an observation" } else { "an observation" };
        let ast::ExprKind::Path(path) = &subject.kind else {
            self.expr(subject, None)?;
            return refuse(subject.span, format!("`{word}` takes the name of {takes}"), instead);
        };
        let found = self.resolve_observed(path)?;
        self.in_each_option(found, span, &mut |this, found| {
            let class =
                if let Found::Member(reference) = &found { Some(this.decl(reference.member).class) } else { None };
            let has_entities = match &found {
                Found::Value(value) => matches!(value.expr.ty, Type::Batch(_)),
                other => class == Some(Class::Queue) || matches!(other, Found::Place(..)),
            };
            match found {
                Found::Member(observation) if class == Some(Class::Observation) => {
                    let ty = if tally == Tally::Count { Ty::PLAIN } else { this.type_of(observation.member, None)? };
                    if let Some((_, field)) =
                        this.model.fields(observation.member).last().filter(|_| tally != Tally::Count)
                    {
                        let (text, share) = (this.quote(subject.span), if share.is_some() { ", 90%" } else { "" });
                        let hint = format!("name one of them: `{word}(v.{} for v in {text}{share})`", field.name);
                        return refuse(subject.span, format!("`{text}` has fields"), hint);
                    }
                    let observation = this.whole(observation)?;
                    let observed =
                        if this.period_around().is_some() { this.all_rows(observation, span)? } else { observation };
                    Ok(ty.of(ExprKind::Observed(observed, tally, share.clone()), span))
                }
                Found::Member(table) if class == Some(Class::Rows) && tally == Tally::Count => {
                    Ok(Ty::PLAIN.constant(this.range_of_rows(&table)?.len.into(), span))
                }
                Found::Enum(names) if tally == Tally::Count => {
                    Ok(Ty::PLAIN.constant(this.model[names].values.len() as f64, span))
                }
                _ if has_entities && tally == Tally::Count => {
                    Ok(Ty::PLAIN.of(ExprKind::Count(Box::new(this.domain_of(found, subject.span)?.0)), span))
                }
                _ => {
                    let text = this.quote(subject.span);
                    let hint = match class {
                        Some(Class::Amount | Class::Pool) if tally == Tally::Count => {
                            format!("an amount is read by its name: `{text}`")
                        }
                        Some(Class::Rows) => {
                            format!("name what to take of each row: `{word}(r.attribute for r in {text})`")
                        }
                        _ if has_entities => {
                            format!("name what to take of each entity: `{word}(x.attribute for x in {text})`")
                        }
                        _ => instead.into(),
                    };
                    refuse(subject.span, format!("`{word}` takes {takes}, but `{text}` is {}", this.noun(&found)), hint)
                }
            }
        })
    }

    /// A local or a variable of a process may have the name of the observation that is made of it.
    pub fn resolve_observed(&mut self, path: &ast::Path) -> Check<Found> {
        use crate::scope::{Binding, Space};
        let observed =
            |this: &Self, binding| matches!(binding, Binding::Member(id) if this.decl(id).class == Class::Observation);
        let found = self.resolve(path, None)?;
        let is_number = match &found {
            Found::Value(value) => crate::types::is_value(value.expr.ty),
            Found::Member(reference) => self.decl(reference.member).class == Class::Equation,
            _ => false,
        };
        match path
            .as_name()
            .filter(|_| is_number)
            .map(|name| self.lookup_where(Space::Value, name, observed))
            .transpose()?
        {
            Some(Some(binding)) => self.bound(binding, path.span, None),
            _ => Ok(found),
        }
    }
}
