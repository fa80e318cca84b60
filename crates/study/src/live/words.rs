//! Names, values, times and expressions as a user writes them. What the checker has made of a text is remembered.

use crate::study::Telling;
use crate::{Error, Events, Study, in_unit, with_stack};
use situa_check::Settings;
use situa_diagnostics::Diagnostic;
use situa_engine::Program;
use situa_engine::steer::Query;
use situa_model::{Dim, Instance, Kind, Member, MemberId, Model, Ticks, Type, Unit};
use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

const MOST_TEXTS: usize = 1 << 20;
/// Each has code of its own.
const MOST_QUERIES: usize = 64;

/// A value that is read from a run, or given to it.
#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    /// In the unit of its member, or for a time in the model's time unit. A missing value is NaN.
    Number(f64),
    /// How many entities a place has, or how many firings of a transition are under way; or an entity's `id`.
    Count(u64),
    /// True or false.
    Bool(bool),
    /// A value of an enum, or an option. Given to a run, it may be any constant of the language, such as `2 m`.
    Text(String),
    /// One for each value of an index, nested where there are several.
    List(Vec<Value>),
}

macro_rules! values_from {
    ($($from:ty => $variant:ident),*) => {$(
        impl From<$from> for Value {
            fn from(value: $from) -> Value {
                Value::$variant(value.into())
            }
        }
    )*};
}

values_from!(f64 => Number, i32 => Number, u64 => Count, bool => Bool, &str => Text, String => Text);

impl<T: Into<Value>> From<Vec<T>> for Value {
    fn from(items: Vec<T>) -> Value {
        Value::List(items.into_iter().map(T::into).collect())
    }
}

impl Value {
    /// A number or a count, or true and false as 1 and 0.
    pub fn as_f64(&self) -> Option<f64> {
        match *self {
            Value::Number(number) => Some(number),
            Value::Count(count) => Some(count as f64),
            Value::Bool(flag) => Some(flag.into()),
            Value::Text(_) | Value::List(_) => None,
        }
    }

    /// From base units.
    pub(super) fn of(model: &Model, value: f64, ty: Type, unit: Option<&Unit>) -> Value {
        match ty {
            _ if value.is_nan() => Value::Number(value),
            Type::Bool => Value::Bool(value != 0.0),
            Type::Enum(_) => Value::Text(model.show(value, ty, None)),
            _ => Value::Number(in_unit(value, unit)),
        }
    }

    /// Takes one value for each point of the dims.
    pub(super) fn nested(dims: &[Dim], values: &mut impl Iterator<Item = Value>) -> Value {
        match dims {
            [] => values.next().expect("there is a value for each instance"),
            [dim, inner @ ..] => Value::List((0..dim.len).map(|_| Value::nested(inner, values)).collect()),
        }
    }

    /// The items of lists that are nested as the dims are, or `None` if they are not.
    pub(super) fn flattened(&self, dims: &[Dim]) -> Option<Vec<&Value>> {
        match (self, dims) {
            (Value::List(items), [dim, inner @ ..]) if items.len() == dim.len as usize => {
                Some(items.iter().map(|item| item.flattened(inner)).collect::<Option<Vec<_>>>()?.concat())
            }
            (Value::List(_), _) | (_, [_, ..]) => None,
            (value, []) => Some(vec![value]),
        }
    }
}

/// What a path names.
pub struct Named {
    pub member: MemberId,
    /// `None` for all instances of a member with indices.
    pub number: Option<u32>,
}

impl Named {
    pub fn instances(&self, model: &Model) -> impl Iterator<Item = Instance> + use<> {
        let numbers = self.number.map_or(0..model[self.member].instances(), |number| number..number + 1);
        let member = self.member;
        numbers.map(move |number| Instance { member, number })
    }

    /// The dims that its instances run over.
    pub fn dims<'m>(&self, model: &'m Model) -> &'m [Dim] {
        if self.number.is_some() { &[] } else { &model[self.member].dims }
    }
}

pub struct Expression {
    pub query: Query,
    pub ty: Type,
    pub unit: Option<Unit>,
}

/// What a value is for: a state, an amount or a choice, or an argument of a signal.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Slot {
    pub member: MemberId,
    pub argument: Option<usize>,
}

impl Slot {
    pub fn form(self, model: &Model) -> (Type, Option<&Unit>) {
        let member = &model[self.member];
        match (&member.kind, self.argument) {
            (Kind::Signal(signal), Some(position)) => (member.locals[position].ty, signal.arguments[position].as_ref()),
            _ => (member.ty, member.unit.as_ref()),
        }
    }

    pub fn name(self, model: &Model) -> String {
        let argument = self.argument.map(|position| format!("`{}` of ", model[self.member].locals[position].name));
        format!("{}`{}`", argument.unwrap_or_default(), model.name(self.member))
    }
}

/// What was made of some texts. It starts again when it is full.
struct Memo<V>(Mutex<HashMap<String, Arc<V>>>, usize);

impl<V> Memo<V> {
    fn new(most: usize) -> Self {
        Memo(Mutex::default(), most)
    }

    fn get(&self, text: &str, make: impl FnOnce() -> Result<V, Error>) -> Result<Arc<V>, Error> {
        let known = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(value) = known().get(text) {
            return Ok(value.clone());
        }
        let value = Arc::new(make()?);
        let mut known = known();
        if known.len() >= self.1 {
            known.clear();
        }
        known.insert(text.into(), value.clone());
        Ok(value)
    }
}

pub struct Words {
    pub study: Study,
    events: Events,
    paths: Memo<Option<Named>>,
    times: Memo<f64>,
    values: Memo<f64>,
    expressions: Memo<Expression>,
}

fn can_be_named(member: &Member) -> bool {
    member.is_readable() || matches!(member.kind, Kind::Signal(_))
}

/// Whether a text has a date in it, such as `2026-03-01`.
fn has_date(text: &str) -> bool {
    let fits = |(byte, wanted): (&u8, &u8)| byte == wanted || *wanted == b'0' && byte.is_ascii_digit();
    text.as_bytes().windows(10).any(|window| window.iter().zip(b"0000-00-00").all(fits))
}

impl Words {
    pub fn new(study: Study, events: Events) -> Words {
        Words {
            study,
            events,
            paths: Memo::new(MOST_TEXTS),
            times: Memo::new(MOST_TEXTS),
            values: Memo::new(MOST_TEXTS),
            expressions: Memo::new(MOST_QUERIES),
        }
    }

    /// The member with a value, or the signal, that a text is the path of.
    pub fn path(&self, text: &str) -> Arc<Option<Named>> {
        let model = &self.study.model;
        let named = || {
            let id = model.member_named(text, "", can_be_named).ok()?;
            // A measure that the model reads too has a twin, which is the one that is reported.
            let is_twin = |&other: &MemberId| (model[other].span, model[other].key) == (model[id].span, model[id].key);
            let member = model.measures.iter().copied().find(is_twin).unwrap_or(id);
            Some(Named { member, number: model.instance_named(id, text, "").ok()? })
        };
        self.paths.get(text, || Ok(named())).expect("a text that is no path is no error")
    }

    /// A moment of the run.
    pub fn moment(&self, time: &Value) -> Result<Ticks, Error> {
        let clock = &self.study.model.clock;
        let time = match time {
            Value::Number(number) if number.is_finite() => number * clock.scale(),
            Value::Count(count) => *count as f64 * clock.scale(),
            Value::Text(text) => {
                *self.times.get(text, || Ok(self.study.evaluate(vec![text.clone()], vec![])?.times[0]))?
            }
            _ => {
                let error = Diagnostic::error("this is no time");
                return Err(error
                    .hint("give a finite number in the model's time unit, or a text such as \"1 h\"")
                    .into());
            }
        };
        Ok(clock.ticks(time))
    }

    /// A length of time, from 0.
    pub fn duration(&self, time: &Value) -> Result<Ticks, Error> {
        if let Value::Text(text) = time
            && has_date(text)
        {
            let error = Diagnostic::error(format!("`{text}` has a date in it, but a length of time is needed"));
            return Err(error.hint("write it like \"30 day\"; to advance to a date, give it as `to`").into());
        }
        match self.moment(time)? {
            ..0 => Err(Diagnostic::error("a length of time cannot be negative").hint("a run only goes forward").into()),
            ticks => Ok(ticks),
        }
    }

    /// In base units. Whether a number suits the slot's type is left to the act that it is for.
    pub fn value(&self, slot: Slot, value: &Value) -> Result<f64, Error> {
        let model = &self.study.model;
        let (ty, unit) = slot.form(model);
        let scaled = |number: f64| Ok(unit.map_or(number, |unit| number * unit.scale));
        let wanted = match (value, ty) {
            (Value::Number(number), Type::Number | Type::Bool) => return scaled(*number),
            (Value::Count(count), Type::Number | Type::Bool) => return scaled(*count as f64),
            (Value::Bool(flag), Type::Bool) => return Ok(f64::from(*flag)),
            (Value::Text(text), _) => {
                let key = format!("{} {:?} {text}", slot.member.0, slot.argument);
                let given = Some((slot.member, slot.argument, text.clone()));
                let checked = || self.study.check_with(|settings| Settings { given, ..settings });
                return self.values.get(&key, || Ok(checked()?.1.values[0])).map(|value| *value);
            }
            (Value::List(_), _) => "one value, not a list".into(),
            (_, Type::Enum(names)) => format!("one of {}, by its name", model[names].values.join(", ")),
            _ => "a number, not true or false".into(),
        };
        Err(Diagnostic::error(format!("{} takes {wanted}", slot.name(model))).into())
    }

    /// `running` is the program of the run that it is for.
    pub fn expression(&self, text: &str, running: &Program) -> Result<Arc<Expression>, Error> {
        self.expressions.get(text, || {
            let (mut model, checked) = self.study.check_with(|it| Settings { asked: Some(text.into()), ..it })?;
            // It is the root's, and reads observations as a measure does.
            model.restarted.iter_mut().for_each(|restarted| _ = restarted.insert(MemberId(0)));
            let model = Arc::new(model);
            let (expr, unit) = checked.asked.expect("a model comes with what was asked");
            let telling = Telling { steerable: true, ..Telling::of(self.events) };
            let options = self.study.lowering(telling);
            let query = with_stack(|| situa_lower::lower_query(model.clone(), &options, &expr, running, false));
            Ok(Expression { query: query.map_err(|error| Error::refused(error, &model.sources))?, ty: expr.ty, unit })
        })
    }
}
