//! Enums: their declarations, and what the name of a value means.

use crate::checker::{Checker, Stage};
use crate::failure::{Check, Failed, error, refuse};
use crate::scope::{ScopeId, declared_twice};
use crate::types::{Ty, Typed};
use situa_diagnostics::Span;
use situa_model::*;
use situa_syntax::ast::{MemberKind, Name};

pub struct EnumDecl<'t> {
    pub name: &'t Name,
    pub kind: &'t MemberKind,
    pub scope: ScopeId,
    pub stage: Stage<EnumId>,
}

impl Checker<'_> {
    pub fn add_enum(&mut self, name: String, values: impl Iterator<Item = String>) -> EnumId {
        let values: Vec<_> = values.collect();
        self.positions.push(values.iter().cloned().zip(0..).collect());
        self.model.enums.push(Enum { name, values });
        EnumId(self.model.enums.len() as u32 - 1)
    }

    pub fn enum_id(&mut self, decl: usize) -> Check<EnumId> {
        let EnumDecl { name, kind, scope, ref stage } = self.enums[decl];
        match stage {
            Stage::Done(id) => return Ok(*id),
            Stage::Failed => return Err(Failed::REPORTED),
            Stage::Busy => {
                return refuse(name.span, format!("`{}` depends on itself", name.text), "read it by texts alone");
            }
            Stage::Waiting => self.enums[decl].stage = Stage::Busy,
        }
        let id = match kind {
            MemberKind::EnumFrom(source) => self.in_scope(scope, |this| this.enum_from_file(name, source)),
            MemberKind::Enum(values) => {
                let id = listed_values(values).map(|values| self.add_enum(name.text.clone(), values.into_iter()));
                id.inspect(|&id| self.note_values(id, values))
            }
            _ => Err(Failed::REPORTED),
        };
        self.enums[decl].stage = self.conclude(id);
        self.enum_id(decl)
    }

    /// Refuses what depends on the order of an enum that a log has given in the order of its rows.
    pub fn require_order(&self, ty: Type, span: Span) -> Check<()> {
        let Type::Enum(names) = ty else { return Ok(()) };
        let Some(&read) = self.data.unordered.get(&names) else { return Ok(()) };
        let name = &self.model[names].name;
        Err(error(span, format!("this needs the order of `{name}`, but it has none"))
            .label(read, "the values repeat in this column, so which comes first is chance")
            .hint(format!("list them in order, as in `enum {name} {{ ... }}`, or read a column that has each once"))
            .into())
    }

    pub fn check_uses_of_order(&mut self) {
        let mut ordered = vec![];
        for member in self.model.members.iter().filter(|_| !self.data.unordered.is_empty()) {
            Node::Member(member).walk(&mut |node| ordered.extend(needs_order(node)));
        }
        let errors: Vec<_> = ordered.into_iter().map(|value| self.require_order(value.ty, value.span)).collect();
        errors.into_iter().for_each(|error| _ = self.report(error));
    }

    pub fn enum_value(&self, names: EnumId, name: &Name) -> Option<Typed> {
        let position = *self.positions[names.0 as usize].get(&name.text)?;
        self.note_value(name, names, position);
        Some(Ty::bare(Type::Enum(names)).constant(position as f64, name.span))
    }

    /// A value written without its enum, where nothing says which enum is meant.
    pub fn bare_enum_value(&mut self, name: &Name) -> Check<Option<Typed>> {
        for scope in self.scope_chain() {
            let mut found = vec![];
            for decl in self.scopes[scope].enums.clone() {
                if matches!(self.enums[decl].kind, MemberKind::Enum(values) if values.iter().all(|v| v.text != name.text))
                {
                    continue;
                }
                let names = self.enum_id(decl)?;
                found.extend(self.enum_value(names, name).map(|value| (self.enums[decl].name, value)));
            }
            match found.pop() {
                Some((other, _)) if !found.is_empty() => {
                    let (first, other, value) = (&found[0].0.text, &other.text, &name.text);
                    let message = format!("`{value}` is a value of both `{first}` and `{other}`");
                    return refuse(name.span, message, format!("write `{first}.{value}` or `{other}.{value}`"));
                }
                Some((declared, value)) => {
                    self.used.insert(declared.span);
                    return Ok(Some(value));
                }
                None => {}
            }
        }
        Ok(None)
    }
}

/// The values that a node puts in order.
fn needs_order(node: Node<'_>) -> Vec<&Expr> {
    match node {
        Node::Member(member @ Member { kind: Kind::Transition(_), .. }) => {
            member.claims().into_iter().filter_map(|claim| claim.priority.as_ref()).collect()
        }
        Node::Member(Member { kind: Kind::Statistic(Statistic::Peak | Statistic::Trough, value), .. }) => vec![value],
        Node::Line(Line { kind: LineKind::Entities(selection), .. }) => selection.order.iter().collect(),
        Node::Expr(expr) => match &expr.kind {
            ExprKind::Compare(Comparison::Equal | Comparison::NotEqual, ..) => vec![],
            ExprKind::Compare(_, left, _) => vec![left],
            ExprKind::Math(Math::Min | Math::Max, all) => vec![&all[0]],
            ExprKind::Fold(fold) => match fold.kind {
                FoldKind::Min | FoldKind::Max | FoldKind::ArgMin | FoldKind::ArgMax => vec![&fold.value],
                _ => vec![],
            },
            _ => vec![],
        },
        _ => vec![],
    }
}

fn listed_values(values: &[Name]) -> Check<Vec<String>> {
    let mut seen = std::collections::HashMap::new();
    if let Some(twice) =
        values.iter().find_map(|value| Some(declared_twice(value, seen.insert(&value.text, value.span)?)))
    {
        return Err(twice.into());
    }
    Ok(values.iter().map(|value| value.text.clone()).collect())
}
