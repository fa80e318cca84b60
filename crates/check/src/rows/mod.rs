//! Tables of rows. Each attribute is a table of its own, and the variable of a loop is the number or the key of a row.

mod beforehand;

use crate::checker::{Checker, Stage};
use crate::declare::Class;
use crate::expr::path::Found;
use crate::failure::{Check, Failed, error, refuse};
use crate::frame::Row;
use crate::scope::Binding;
use situa_model::*;
use situa_syntax::ast;

pub struct Rows {
    pub entity: EntityId,
    /// What stands for a row: its key if it has just one, or else its number from 1.
    pub range: Dim,
    /// The table that gives that for the keys of a row, or for its number if it has none.
    pub by_key: MemberId,
    /// The name of each attribute, and its table over the range and then over its own indices.
    pub columns: Vec<(String, MemberId)>,
}

impl Checker<'_> {
    fn rows(&mut self, table: MemberId, span: situa_diagnostics::Span) -> Check<&Rows> {
        self.check_member(table);
        if self.decl(table).stage == Stage::Busy {
            let message = format!("`{}` depends on itself", self.model[table].name);
            return refuse(span, message, "read its indices and defaults from elsewhere");
        }
        self.data.rows.get(&table).ok_or(Failed::REPORTED)
    }

    /// For a table that is named as a whole.
    pub fn range_of_rows(&mut self, table: &Ref) -> Check<Dim> {
        Ok(self.rows(table.member, table.span)?.range)
    }

    /// The table of rows that a loop or an index runs over.
    pub fn rows_named(&self, range: &ast::Expr) -> Option<MemberId> {
        let ast::ExprKind::Path(path) = &range.kind else { return None };
        let Binding::Member(member) = self.peek(path)? else { return None };
        (self.decl(member).class == Class::Rows).then_some(member)
    }

    /// The table that a value stands for a row of.
    pub fn table_of(&mut self, value: &Expr) -> Option<MemberId> {
        let local = match &value.kind {
            ExprKind::Local(local) => *local,
            ExprKind::Read(source) => return self.keyed_table(source.member),
            ExprKind::Fold(fold) if matches!(fold.kind, FoldKind::ArgMin | FoldKind::ArgMax) => fold.binders[0].0,
            &ExprKind::Index(position) => {
                let (scope, index) = self.model.ancestry(self.frame.host).find_map(|id| {
                    let decl = self.decl(id);
                    Some((decl.scope, decl.indices.get(position.checked_sub(decl.rank - decl.indices.len())?)?))
                })?;
                return self.in_scope(scope, |this| this.rows_named(&index.range));
            }
            _ => return None,
        };
        if let Some(Row::Table(table)) = self.frame.slot(local).row { Some(table) } else { None }
    }

    /// What indices are given to, in `pumps[p]` or `log[3]`.
    pub fn rows_by_key(&mut self, table: Ref) -> Check<Found> {
        Ok(Found::Member(Ref { member: self.rows(table.member, table.span)?.by_key, indices: vec![], ..table }))
    }

    /// The table of rows that a member is the [`Rows::by_key`] of.
    pub fn keyed_table(&self, by_key: MemberId) -> Option<MemberId> {
        self.data.rows.iter().find(|(_, rows)| rows.by_key == by_key).map(|(&table, _)| table)
    }

    /// `pumps[p].size`
    pub fn column_by_key(&mut self, table: MemberId, mut row: Ref, name: &ast::Name) -> Check<Found> {
        let row = match row.indices.len() {
            1 => Expr { span: row.span, ..row.indices.remove(0) },
            _ => self.read(row, None)?.expr,
        };
        self.column_at(table, row, name)
    }

    /// `r.minutes`
    pub fn column_at(&mut self, table: MemberId, row: Expr, name: &ast::Name) -> Check<Found> {
        let Rows { entity, columns, .. } = self.data.rows.get(&table).ok_or(Failed::REPORTED)?;
        let Some(&(_, member)) = columns.iter().find(|(known, _)| *known == name.text) else {
            let unknown = error(name.span, format!("a row of `{}` has no `{}`", self.model[*entity].name, name.text));
            return Err(unknown.suggest(&name.text, columns.iter().map(|(known, _)| known.as_str())).into());
        };
        // This notes the use of the attribute.
        _ = self.attribute_named(*entity, name);
        let span = if row.span.file == name.span.file { row.span.to(name.span) } else { name.span };
        Ok(Found::Member(Ref { member, indices: vec![row], span }))
    }

    pub fn is_column(&self, member: MemberId) -> bool {
        self.data.rows.values().flat_map(|rows| &rows.columns).any(|&(_, column)| column == member)
    }
}
