//! Internal to Situa: model text to a tree with spans, which loses no byte of it.

pub mod ast;
mod lexeme;
mod lexer;
mod literal;
mod parser;
mod token;

use std::thread;

use situa_diagnostics::{Diagnostic, FileId, Span};

pub use lexeme::{Lexeme, LexemeKind};
use parser::Parser;
pub use token::is_reserved;

/// How deep brackets, blocks and operators may nest.
pub const MAX_NESTING: usize = 256;

/// The most bytes in one text.
pub const MAX_TEXT: usize = 64 << 20;

/// After this many errors in one text, the rest are not reported.
pub const MAX_ERRORS: usize = 50;

/// Room for the deepest nesting, which takes about 5 MiB in a build that is not optimised.
const STACK: usize = 16 << 20;

/// The tree of a model's text, with its errors and warnings in text order.
pub fn parse(file: FileId, text: &str) -> (ast::Tree, Vec<Diagnostic>) {
    let (tree, diagnostics) = run(file, text, |parser| Some(parser.tree()));
    (tree.unwrap_or_default(), diagnostics)
}

/// A text that is one expression, such as a value on the command line.
pub fn parse_expression(file: FileId, text: &str) -> Result<ast::Expr, Vec<Diagnostic>> {
    let (expr, diagnostics) = run(file, text, |parser| parser.lone_expression().ok());
    expr.filter(|_| diagnostics.is_empty()).ok_or(diagnostics)
}

/// Parses on a thread of its own, because the caller's stack may be of any size.
fn run<T: Send>(file: FileId, text: &str, rule: fn(&mut Parser) -> Option<T>) -> (Option<T>, Vec<Diagnostic>) {
    let refuse = |message: String, hint: &str| {
        (None, vec![Diagnostic::error(message).at(Span { file, start: 0, end: 0 }).hint(hint)])
    };
    if text.len() > MAX_TEXT {
        let message = format!("the text has {} bytes, over the limit on model text of 64 MiB", text.len());
        return refuse(message, "keep data in files and `read` them, or split the model into files and `use` them");
    }
    let work = || {
        let mut parser = Parser::new(file, text, 0..text.len());
        (rule(&mut parser), in_order(parser.into_diagnostics()))
    };
    thread::scope(|scope| match thread::Builder::new().stack_size(STACK).spawn_scoped(scope, work) {
        Ok(worker) => worker.join().unwrap_or_else(|payload| std::panic::resume_unwind(payload)),
        Err(cause) => refuse(format!("could not start a thread: {cause}"), "raise the limit on threads or memory"),
    })
}

fn in_order(mut diagnostics: Vec<Diagnostic>) -> Vec<Diagnostic> {
    diagnostics.sort_by_key(|diagnostic| diagnostic.span.map(|span| span.start));
    if let Some((last, _)) = diagnostics.iter().enumerate().filter(|(_, d)| d.is_error()).nth(MAX_ERRORS - 1) {
        diagnostics.truncate(last + 1);
        diagnostics[last].notes.push(format!("only the first {MAX_ERRORS} errors are shown"));
    }
    diagnostics
}
