//! Members: their heads, and those that have no module of their own.

use super::expression::Level;
use super::{Keywords, Parsed, Parser};
use crate::ast::*;
use crate::literal::unescape;
use crate::token::Kind;

const MEMBERS: Keywords = &[
    ("time", "time in day from 2026-01-01"),
    ("use", "use \"parts/pump.situa\"` or `use std"),
    ("unit", "unit shift = 8 h"),
    ("enum", "enum Risk { low, high }"),
    ("entity", "entity Truck { size: t; load = 0 t }"),
    ("material", "material Water { salt = 0 mg/L up to 350 g/L }"),
    ("param", "param area = 5 km^2"),
    ("correlate", "correlate rain, evaporation = -0.5"),
    ("state", "state level = 2 m"),
    ("let", "let head = level - 0.5 m"),
    ("fn", "fn monod(s, k) = s / (s + k)"),
    ("extern", "extern fn yield(feed: t): t"),
    ("action", "action serve(crew: place, work: draw min) { hold 1 of crew; delay work }"),
    ("invariant", "invariant level >= 0"),
    ("series", "series tariff = [0 h: 3, 7 h: 9] approx hold"),
    ("curve", "curve efficiency = [0 m: 0, 2 m: 0.7]"),
    ("table", "table consult[1..2] = [60 min, 40 min]"),
    ("place", "place queue: Job capacity 10` or `place ore = 500 t"),
    ("transition", "transition serve { take job from queue; delay 2 min }"),
    ("process", "process lake every 1 day { conc = 0.9 * prev(conc)  init 1 }"),
    ("rules", "rules advice { default acid = false; if ph < 6 then acid = true }"),
    ("rate", "rate level = inflow - outflow"),
    ("flow", "flow pump { from dam; into pond; at 50 L/s }"),
    ("when", "when level > 2 m { open = true }"),
    ("whenever", "whenever stock >= 10 { stock -= 10 }"),
    ("every", "every 1 h { count += 1 }"),
    ("at", "at 6 h { open = true }"),
    ("input", "input water(share) { level += share }"),
    ("control", "control set(value: degC) { target = value }"),
    ("output", "output hot(value: degC)"),
    ("connect", "connect boiler.hot -> panel.show after 2 s"),
    ("object", "object boiler { state on = true }` or `object lathe = Station(mean = 2 min)"),
    ("component", "component Station(inbox: place Job, machines = 1) { }"),
    ("choice", "choice treatment { option none { }; option lime { } }"),
    ("scenario", "scenario plan { step dig initial; step done final; from dig to done }"),
    ("criterion", "criterion quality { purity: conc near 0.1 mg/L within 0.05 mg/L }"),
    ("director", "director { when quality > 1 { switch treatment to lime } }"),
    ("period", "period annual every year from October { spill = integral(dam.spill) }"),
    ("measure", "measure peak_conc in mg/L = peak(conc)"),
    ("experiment", "experiment { until 1 yr; replications 100 }"),
    ("report", "report \"The new ward\" { show mean_stay; chart queue; hide source }"),
];

const OPTIONS: Keywords = &[("option", "option lime { let removal = 0.8 }")];

impl Parser<'_> {
    pub(super) fn at_member_keyword(&self) -> bool {
        MEMBERS.iter().any(|(keyword, _)| self.is(keyword))
    }

    pub(super) fn member(&mut self) -> Parsed<Member> {
        let (start, first_token) = (self.span(), self.at);
        let word = self.keyword(MEMBERS, "a member")?;
        let (name, mut indices) = self.head(word)?;
        let shown = self.shown_unit(word)?;
        // Members that nest are kept apart from the rest, so that deep nesting needs little stack.
        let kind = match word {
            "object" | "component" | "director" | "choice" => self.container(word),
            "when" | "whenever" | "every" | "at" | "input" | "control" | "output" => self.handler(word),
            "action" => self.named_action(),
            "scenario" => self.scenario(),
            "transition" => self.transition(),
            "rate" => self.rate(&mut indices),
            "connect" => self.connection(&mut indices),
            _ => self.declaration(word),
        };
        Ok(Member {
            name,
            indices,
            shown,
            kind: kind?,
            span: self.since(start),
            token_hash: self.hash_since(first_token),
        })
    }

    fn head(&mut self, word: &str) -> Parsed<(Option<Name>, Vec<Index>)> {
        if word == "extern" {
            self.expect("fn")?;
        }
        Ok(match word {
            "time" | "use" | "director" | "experiment" | "report" => (None, vec![]),
            "correlate" | "invariant" | "rate" | "when" | "whenever" | "every" | "at" | "connect" => {
                (None, self.indices()?)
            }
            "unit" | "enum" | "entity" | "material" | "fn" | "extern" | "action" | "component" => {
                (Some(self.name()?), vec![])
            }
            _ => (Some(self.name()?), self.indices()?),
        })
    }

    fn shown_unit(&mut self, word: &str) -> Parsed<Option<Box<Unit>>> {
        if matches!(word, "state" | "let" | "place") { self.after("in", |p| p.unit().map(Box::new)) } else { Ok(None) }
    }

    pub(super) fn indices(&mut self) -> Parsed<Vec<Index>> {
        self.in_square_brackets(Self::index)
    }

    fn index(&mut self) -> Parsed<Index> {
        let start = self.span();
        let name = if matches!(self.text(1), "in" | ":") { Some(self.name()?) } else { None };
        if name.is_some() {
            self.bump();
        }
        Ok(Index { name, range: self.expression()?, span: self.since(start) })
    }

    fn container(&mut self, word: &str) -> Parsed<MemberKind> {
        match word {
            "object" if self.eat("=") => self.call().map(MemberKind::Instance),
            "object" => self.lines(false, Self::member).map(MemberKind::Object),
            "director" => self.lines(false, Self::member).map(MemberKind::Director),
            "choice" => self.some_lines(true, "option", Self::option).map(MemberKind::Choice),
            _ => {
                Ok(MemberKind::Component { parameters: self.parameters()?, members: self.lines(false, Self::member)? })
            }
        }
    }

    fn option(&mut self) -> Parsed<ChoiceOption> {
        let start = self.span();
        self.keyword(OPTIONS, "an option")?;
        let name = self.name()?;
        let members = if self.at_brace() { self.lines(false, Self::member)? } else { vec![] };
        Ok(ChoiceOption { name, members, span: self.since(start) })
    }

    fn handler(&mut self, word: &str) -> Parsed<MemberKind> {
        let kind = match word {
            "when" => return self.guarded().map(|(condition, body)| MemberKind::When { condition, body }),
            "whenever" => return self.guarded().map(|(condition, body)| MemberKind::Whenever { condition, body }),
            "at" => return self.guarded().map(|(time, body)| MemberKind::At { time, body }),
            "every" => return Ok(MemberKind::Every { period: self.period()?, body: self.block()? }),
            "input" => SignalKind::Input,
            "control" => SignalKind::Control,
            _ => SignalKind::Output,
        };
        let parameters = self.parameters()?;
        if kind == SignalKind::Output && self.is("{") {
            return Err(self.reject(self.span(), "an output has no body", "`connect` it to an `input` that has one"));
        }
        Ok(MemberKind::Signal { kind, parameters, body: self.optional_block()? })
    }

    fn named_action(&mut self) -> Parsed<MemberKind> {
        Ok(MemberKind::Action { parameters: self.parameters()?, body: self.block()? })
    }

    fn declaration(&mut self, word: &str) -> Parsed<MemberKind> {
        match word {
            "time" => {
                self.expect("in")?;
                let unit = self.unit()?;
                let start = self.after("from", Self::expression)?;
                Ok(MemberKind::Time { unit, start, zone: self.after("zone", Self::expression)?.map(Box::new) })
            }
            "use" => self.used().map(MemberKind::Use),
            "unit" => self.after("=", Self::expression).map(MemberKind::Unit),
            "enum" if self.is("=") => self.definition().map(MemberKind::EnumFrom),
            "enum" => self.all_or_none(|p| p.some_lines(true, "value", Self::name)).map(MemberKind::Enum),
            "entity" if self.at_brace() => self.lines(true, Self::attribute).map(MemberKind::Entity),
            "entity" => Ok(MemberKind::Entity(vec![])),
            "material" => self.material(),
            "flow" => self.flow(),
            "param" => Ok(MemberKind::Param { value: self.definition()?, range: self.param_range()? }),
            "correlate" => {
                Ok(MemberKind::Correlate { params: self.separated(",", Self::path)?, value: self.definition()? })
            }
            "state" => self.definition().map(MemberKind::State),
            "let" => self.definition().map(MemberKind::Let),
            "fn" | "extern" => {
                let (parameters, result) = (self.parameters()?, self.after(":", Self::ty)?);
                if word == "extern" {
                    return Ok(MemberKind::ExternFn { parameters, result });
                }
                Ok(MemberKind::Fn { parameters, result, body: self.definition()? })
            }
            "invariant" => self.expression().map(MemberKind::Invariant),
            "series" => self.data().map(MemberKind::Series),
            "curve" => self.data().map(MemberKind::Curve),
            "table" => self.table(),
            "place" => self.place(),
            "process" => self.process(),
            "period" => self.periods(),
            "rules" => self.rules(),
            "report" => self.report(),
            "criterion" => self.some_lines(true, "term", Self::term).map(MemberKind::Criterion),
            "measure" => Ok(MemberKind::Measure { unit: self.after("in", Self::unit)?, value: self.definition()? }),
            _ => self.lines(false, Self::setting).map(MemberKind::Experiment),
        }
    }

    fn used(&mut self) -> Parsed<Use> {
        let text = self.text(0);
        if self.kind() == Kind::Text {
            Ok(Use::File { path: unescape(&text[1..text.len() - 1]), span: self.bump() })
        } else if self.eat("std") {
            Ok(Use::Std)
        } else {
            Err(self.expected("a file's name in quotes, or `std`"))
        }
    }

    fn param_range(&mut self) -> Parsed<Option<Box<ParamRange>>> {
        let start = self.span();
        let whole = self.eat("in");
        if !whole && !self.eat("between") {
            return Ok(None);
        }
        self.example = "param fleet = 8 in 4..16` or `param runoff = 0.4 between 0.1 and 0.9";
        let low = self.tighter_than(Level::Range)?;
        self.expect(if whole { ".." } else { "and" })?;
        let high = self.tighter_than(Level::Range)?;
        Ok(Some(Box::new(ParamRange { whole, low, high, span: self.since(start) })))
    }

    /// Empty parentheses may be left out.
    fn parameters(&mut self) -> Parsed<Vec<Parameter>> {
        if self.is("(") { self.bracketed(["(", ")"], Self::parameter) } else { Ok(vec![]) }
    }

    fn parameter(&mut self) -> Parsed<Parameter> {
        self.name().and_then(|name| self.type_and_default(name, vec![]))
    }

    fn attribute(&mut self) -> Parsed<Parameter> {
        let (name, indices) = (self.name()?, self.indices()?);
        self.type_and_default(name, indices)
    }

    fn type_and_default(&mut self, name: Name, indices: Vec<Index>) -> Parsed<Parameter> {
        let (ty, default) = (self.after(":", Self::ty)?, self.after("=", Self::expression)?);
        Ok(Parameter { span: self.since(name.span), name, indices, ty, default })
    }

    fn rate(&mut self, declared: &mut Vec<Index>) -> Parsed<MemberKind> {
        Ok(MemberKind::Rate { target: self.ranging_path(declared)?, value: self.definition()? })
    }

    fn connection(&mut self, declared: &mut Vec<Index>) -> Parsed<MemberKind> {
        let from = self.ranging_path(declared)?;
        self.expect("->")?;
        Ok(MemberKind::Connect {
            from,
            to: self.ranging_path(declared)?,
            after: self.after("after", Self::expression)?,
        })
    }

    /// Moves each `i in 1..n` of a path to the member's indices, and leaves `i` in its place.
    fn ranging_path(&mut self, declared: &mut Vec<Index>) -> Parsed<Path> {
        let (start, mut segments) = (self.span(), vec![]);
        while segments.is_empty() || self.eat(".") {
            let name = self.name()?;
            let indices = self.in_square_brackets(|p| {
                let index = p.index()?;
                let Some(name) = index.name.clone() else { return Ok(index.range) };
                declared.push(index);
                let span = name.span;
                let path = Path { segments: vec![Segment { name, indices: vec![], span }], span };
                Ok(Expr { kind: ExprKind::Path(path), span })
            })?;
            segments.push(Segment { span: self.since(name.span), name, indices });
        }
        Ok(Path { segments, span: self.since(start) })
    }
}
