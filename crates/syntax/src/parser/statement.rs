//! Blocks and actions.

use super::{Keywords, Parsed, Parser};
use crate::ast::*;
use crate::token::Kind;

const STATEMENTS: Keywords = &[
    ("let", "let wait = now - job.born"),
    ("if", "if level > 2 m { open = true } else { open = false }"),
    ("for", "for i in 1..n { total += i }"),
    ("while", "while stock > 0 { stock -= 1 }"),
    ("take", "take job from queue` or `take 80 t of ore"),
    ("hold", "hold 1 of cranes within 5 min else { exit }"),
    ("when", "when daylight"),
    ("priority", "hold 1 of doctors; priority patient.rank"),
    ("release", "release bed` or `release 1 of porters"),
    ("delay", "delay 5 min"),
    ("put", "put job into queue"),
    ("observe", "observe stay = now - job.born"),
    ("emit", "emit hot(temp)"),
    ("send", "send boiler.set(70 degC) after 1 min"),
    ("note", "note \"level is {level}\""),
    ("halt", "halt"),
    ("exit", "exit"),
    ("switch", "switch treatment to lime"),
    ("enable", "enable haul"),
    ("disable", "disable haul"),
    ("goto", "goto campaign.clear"),
    ("decide", "decide treatment minimize cost over 60 day samples 30"),
];

impl Parser<'_> {
    pub(super) fn block(&mut self) -> Parsed<Block> {
        let mut statements = vec![];
        let span = self.braces(false, &mut |p| p.statement(&mut statements))?;
        Ok(Block { statements, span })
    }

    pub(super) fn optional_block(&mut self) -> Parsed<Option<Block>> {
        if self.at_brace() { self.block().map(Some) } else { Ok(None) }
    }

    /// Whether a path and `=`, `+=` or `-=` are next, or what other languages write there.
    pub(super) fn at_assignment(&self) -> bool {
        let mut ahead = 0;
        while self.is_name(ahead) {
            ahead = self.past_brackets(ahead + 1);
            if self.text(ahead) != "." {
                return matches!(self.text(ahead), "=" | "+=" | "-=" | "*=" | "/=" | "++" | ":=");
            }
            ahead += 1;
        }
        false
    }

    /// Whether an action is called next. A word that starts a statement is the name of one only if the text declares it.
    fn at_call(&self) -> bool {
        let mut last = 0;
        while self.is_name(last) && self.text(self.past_brackets(last + 1)) == "." {
            last = self.past_brackets(last + 1) + 1;
        }
        let (name, next) = (self.text(last), self.peek(last + 1));
        let is_keyword =
            last == 0 && (matches!(name, "servers" | "priority") || STATEMENTS.iter().any(|(word, _)| *word == name));
        let is_declared = self.actions.contains(name);
        self.is_name(last)
            && match next.text(self.source) {
                "(" => !is_keyword || is_declared && self.touches(1),
                text => is_declared && !is_keyword && (next.kind == Kind::LineEnd || matches!(text, ";" | "}")),
            }
    }

    /// Adds a statement to those before it, or a line to the claim that they end with.
    pub(super) fn statement(&mut self, before: &mut Vec<Statement>) -> Parsed<()> {
        let start = self.span();
        let kind = if self.at_assignment() {
            self.assignment()
        } else if self.at_call() {
            self.example = "serve(patient, nurses)";
            self.call().map(StatementKind::Call)
        } else if self.is("{") {
            self.block().map(StatementKind::Block)
        } else {
            self.refuse_misplaced()?;
            match self.keyword(STATEMENTS, "an action")? {
                word @ ("take" | "hold" | "when") => return self.claim_line(word, start, before),
                "priority" => return self.claim_priority(start, before),
                "release" => self.release(),
                "if" => self.branches(),
                "for" => self.for_loop(),
                "while" => self.guarded().map(|(condition, body)| StatementKind::While { condition, body }),
                word @ ("switch" | "enable" | "disable" | "goto" | "decide") => self.director_act(word),
                word => self.action(word),
            }
        };
        before.push(Statement { kind: kind?, span: self.since(start) });
        Ok(())
    }

    fn refuse_misplaced(&mut self) -> Parsed<()> {
        let word = self.text(0);
        let hint = match word {
            "servers" => "move it to the top of a transition",
            _ if self.text(1) == "==" && word != "if" => {
                return Err(self.reject(self.span_of(self.peek(1)), "`==` only compares", "write `=` to give a value"));
            }
            "else" => "`else` follows the `}` of an `if`, or the `within` or `until` of a claim",
            "when" | "let" => return Ok(()),
            _ if self.at_member_keyword() => "move it out of the block; a local value is declared with `let`",
            _ => return Ok(()),
        };
        Err(self.reject(self.span(), &format!("`{word}` cannot stand here"), hint))
    }

    fn assignment(&mut self) -> Parsed<StatementKind> {
        self.example = "level = 2 m";
        let target = self.path()?;
        let assignment = match self.text(0) {
            "+=" => Assignment::Add,
            "-=" => Assignment::Subtract,
            "=" => Assignment::Set,
            _ => return Err(self.expected("`=`")),
        };
        self.bump();
        Ok(StatementKind::Assign { target, assignment, value: self.expression()? })
    }

    /// A condition or a time, and its block.
    pub(super) fn guarded(&mut self) -> Parsed<(Expr, Block)> {
        Ok((self.heading()?, self.block()?))
    }

    fn branches(&mut self) -> Parsed<StatementKind> {
        let mut arms = vec![];
        loop {
            arms.push(self.guarded()?);
            if !self.eat("else") {
                return Ok(StatementKind::If { arms, otherwise: None });
            }
            if !self.eat("if") {
                return Ok(StatementKind::If { arms, otherwise: Some(self.block()?) });
            }
        }
    }

    fn for_loop(&mut self) -> Parsed<StatementKind> {
        let name = self.name()?;
        self.expect("in")?;
        self.guarded().map(|(range, body)| StatementKind::For { name, range, body })
    }

    fn action(&mut self, word: &str) -> Parsed<StatementKind> {
        Ok(match word {
            "let" => StatementKind::Let { name: self.name()?, value: self.definition()? },
            "delay" => StatementKind::Delay(Box::new(self.delay()?)),
            "put" => {
                let content = self.content()?;
                self.expect("into")?;
                StatementKind::Put { content, place: self.path()? }
            }
            "observe" => StatementKind::Observe(Box::new(self.observe()?)),
            "emit" => StatementKind::Emit(self.call()?),
            "send" => StatementKind::Send { signal: self.call()?, after: self.after("after", Self::expression)? },
            "note" => StatementKind::Note(self.note()?),
            "halt" => StatementKind::Halt,
            _ => StatementKind::Exit,
        })
    }

    fn director_act(&mut self, word: &str) -> Parsed<StatementKind> {
        Ok(match word {
            "switch" => {
                let choice = self.path()?;
                self.expect("to")?;
                StatementKind::Switch { choice, option: self.name()? }
            }
            "enable" => StatementKind::Enable(self.separated(",", Self::path)?),
            "disable" => StatementKind::Disable(self.separated(",", Self::path)?),
            "goto" => StatementKind::Goto(self.separated(",", Self::path)?),
            _ => StatementKind::Decide(Box::new(self.decide()?)),
        })
    }

    fn decide(&mut self) -> Parsed<Decide> {
        let choice = self.path()?;
        let goal = match self.text(0) {
            "minimize" => Goal::Minimize,
            "maximize" => Goal::Maximize,
            _ => return Err(self.expected("`minimize` or `maximize`")),
        };
        self.bump();
        let objective = self.expression()?;
        let (mut over, mut samples, mut knowing) = (None, None, None);
        while self.clause("over", &mut over, Self::expression)?
            || self.clause("samples", &mut samples, Self::expression)?
            || self.clause("knowing", &mut knowing, |p| p.separated(",", Self::path))?
        {}
        let over = over.ok_or_else(|| self.expected("`over`"))?;
        Ok(Decide { choice, goal, objective, over, samples, knowing: knowing.unwrap_or_default() })
    }
}
