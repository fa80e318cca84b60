//! The syntax tree.
//!
//! An item that could not be parsed is among the tree's broken parts, and not among its members.
//! Depth is bounded by [`crate::MAX_NESTING`]: sums, products, `and`, `or`, paths and `else if` are flat vectors.

mod expression;
mod flow;
mod member;
mod report;
mod scenario;
mod statement;

pub use expression::*;
pub use flow::*;
pub use member::*;
pub use report::*;
pub use scenario::*;
pub use statement::*;

use situa_diagnostics::Span;

/// One file.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Tree {
    pub members: Vec<Member>,
    /// Joined, they are the text, with its comments and its errors.
    pub lexemes: Vec<crate::Lexeme>,
    pub broken: Vec<Broken>,
}

/// An item with an error, or only its heading if the block after that could be parsed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Broken {
    pub span: Span,
    /// The innermost braces around it.
    pub block: Option<Span>,
}

/// A name. For one written in backticks, `text` is what stands between them.
#[derive(Clone, Debug, PartialEq)]
pub struct Name {
    pub text: String,
    pub span: Span,
}

/// An index of a declaration or the variable of a loop: `i in 1..n`, `b in stock`, `before: Kind`.
#[derive(Clone, Debug, PartialEq)]
pub struct Index {
    /// Absent only in a declaration such as `table t[Kind]` or `place p[1..3]`.
    pub name: Option<Name>,
    /// A [`ExprKind::Range`], or the path of an enum, a place or a batch.
    pub range: Expr,
    pub span: Span,
}

/// `NAME`, `NAME: TYPE`, `NAME = VALUE` or `NAME: TYPE = VALUE`: an attribute of an entity, or a parameter of a
/// function, signal, action or component.
#[derive(Clone, Debug, PartialEq)]
pub struct Parameter {
    pub name: Name,
    /// Only an attribute may have any.
    pub indices: Vec<Index>,
    pub ty: Option<Type>,
    pub default: Option<Expr>,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Type {
    pub kind: TypeKind,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub enum TypeKind {
    /// A unit (`1` has no factors) or, where [`Unit::as_name`] gives one, perhaps an enum or an entity.
    Value(Unit),
    /// `place Job`, `place t` or a bare `place`.
    Place(Option<Unit>),
    /// `draw min` or a bare `draw`.
    Draw(Option<Unit>),
}

/// `NAME = VALUE`: an attribute of a new entity, a quality, or a default or conclusion of `rules`.
#[derive(Clone, Debug, PartialEq)]
pub struct Binding {
    pub name: Name,
    /// Only a quality may have any.
    pub indices: Vec<Index>,
    pub value: Expr,
    pub span: Span,
}
