//! Which options are on, and every way that they can be.

use crate::{Point, Settings, Study};
use situa_diagnostics::{Diagnostic, Span};
use situa_model::{ActionKind, Instance, Kind, Member, MemberId, Model, Node};
use std::collections::{BTreeMap, BTreeSet};

pub(crate) const MOST_POINTS: usize = 1_000_000;

/// What the settings and a point say about a model's choices. An option goes by its position.
pub(crate) struct Choices<'a> {
    model: &'a Model,
    chosen: BTreeMap<Instance, u32>,
    pub excluded: BTreeSet<(Instance, u32)>,
}

pub fn option_names(model: &Model, choice: MemberId) -> Vec<&str> {
    options(&model[choice]).iter().map(|&option| model[option].name.as_str()).collect()
}

fn options(member: &Member) -> &[MemberId] {
    match &member.kind {
        Kind::Choice(options) => options,
        _ => &[],
    }
}

pub(crate) fn resolve(model: &Model, pairs: &[(String, String)]) -> Result<Vec<(Instance, u32)>, Diagnostic> {
    let mut resolved = Vec::new();
    for (path, option) in pairs {
        for choice in model.find(path, "choice", |member| matches!(member.kind, Kind::Choice(_)))? {
            let names = option_names(model, choice.member);
            let Some(position) = names.iter().position(|name| name.trim_matches('`') == option.trim_matches('`'))
            else {
                let error = Diagnostic::error(format!("the choice `{path}` has no option `{option}`"));
                return Err(error.note(format!("its options are {}", names.join(", "))).suggest(option, names));
            };
            resolved.push((choice, position as u32));
        }
    }
    Ok(resolved)
}

/// Each choice that the director can change, with the first action that does.
pub(crate) fn switches(model: &Model) -> BTreeMap<MemberId, Span> {
    let mut switched = BTreeMap::new();
    for member in &model.members {
        Node::Member(member).walk(&mut |node| {
            let Node::Action(action) = node else { return };
            let choice = match &action.kind {
                ActionKind::Switch(choice, _) => choice,
                ActionKind::Decide(decide) => &decide.choice,
                _ => return,
            };
            switched.entry(choice.member).or_insert(action.span);
        });
    }
    switched
}

impl<'a> Choices<'a> {
    pub fn new(model: &'a Model, settings: &Settings, point: &Point) -> Result<Self, Diagnostic> {
        let chosen = resolve(model, &settings.choose)?.into_iter().chain(resolve(model, &point.choices)?).collect();
        let choices = Choices { model, chosen, excluded: resolve(model, &settings.exclude)?.into_iter().collect() };
        for &(choice, option) in &choices.excluded {
            if choices.open(choice).next().is_none() {
                let (path, name) = (model.path(choice), option_names(model, choice.member)[option as usize]);
                let error = Diagnostic::error(format!("no option of `{path}` is left"));
                return Err(match choices.chosen.get(&choice) {
                    Some(&chosen) if chosen != option => continue,
                    Some(_) => error.hint(format!("`{name}` is both chosen and excluded: drop one of the two")),
                    None => error.hint("all are excluded: leave one in"),
                });
            }
        }
        Ok(choices)
    }

    /// The options that a choice may start with.
    fn open(&self, choice: Instance) -> impl Iterator<Item = u32> {
        (0..options(&self.model[choice.member]).len() as u32).filter(move |option| {
            self.chosen.get(&choice).is_none_or(|chosen| chosen == option)
                && !self.excluded.contains(&(choice, *option))
        })
    }

    /// The option of each choice that anything is said about.
    pub fn at_start(&self) -> Vec<(Instance, u32)> {
        let named: BTreeSet<_> = self.chosen.keys().chain(self.excluded.iter().map(|(choice, _)| choice)).collect();
        named.into_iter().filter_map(|&choice| Some((choice, self.open(choice).next()?))).collect()
    }

    /// The nearest choice that this one lies in, and the option of it that holds this one.
    fn around(&self, inner: Instance) -> Option<(Instance, u32)> {
        self.model.ancestry(inner.member).find_map(|option| {
            let member = self.model[option].parent?;
            let position = options(&self.model[member]).iter().position(|&it| it == option)?;
            Some((self.model.within(inner, member), position as u32))
        })
    }

    /// With at most that many options of each choice.
    fn situations(&self, options: usize) -> Result<Vec<Point>, Diagnostic> {
        let model = self.model;
        let members = model.iter().filter(|(_, member)| matches!(member.kind, Kind::Choice(_)));
        let mut all: Vec<_> = members.flat_map(|(id, _)| model.instances(id)).collect();
        all.retain(|&choice| model.presence(choice) != situa_model::Presence::Absent);
        let position = model.text_order();
        all.sort_by_cached_key(|&choice| position(choice));
        let mut situations: Vec<Vec<(Instance, u32)>> = vec![vec![]];
        for choice in all {
            let (around, open) = (self.around(choice), self.open(choice).take(options).collect::<Vec<_>>());
            let around = around.filter(|&(outer, _)| model.presence(outer) != situa_model::Presence::Absent);
            let is_on = |situation: &Vec<_>| around.is_none_or(|around| situation.contains(&around));
            if situations.iter().map(|it| if is_on(it) { open.len() } else { 1 }).sum::<usize>() > MOST_POINTS {
                return Err(Diagnostic::error("the choices have more combinations than the limit of 1 million points")
                    .hint("fix some with `--choose`, or leave options out with `--exclude`"));
            }
            for situation in std::mem::take(&mut situations) {
                if is_on(&situation) {
                    situations.extend(open.iter().map(|&option| [&situation[..], &[(choice, option)]].concat()));
                } else {
                    situations.push(situation);
                }
            }
        }
        let named = |(choice, option): (Instance, u32)| {
            (model.path(choice), option_names(model, choice.member)[option as usize].to_string())
        };
        Ok(situations
            .into_iter()
            .map(|it| Point { params: Default::default(), choices: it.into_iter().map(named).collect() })
            .collect())
    }
}

impl Study {
    /// The position of the option that each choice starts with, for those that the settings name.
    pub fn chosen(&self) -> Result<Vec<(Instance, u32)>, Diagnostic> {
        Ok(Choices::new(&self.model, &self.settings, &Point::default())?.at_start())
    }

    /// Every combination of the options that the settings leave open, the last choice running fastest. A choice inside
    /// an option that is off is no part of a combination.
    pub fn situations(&self) -> Result<Vec<Point>, Diagnostic> {
        Choices::new(&self.model, &self.settings, &Point::default())?.situations(usize::MAX)
    }

    /// The options that a run starts with.
    pub fn situation(&self) -> Result<Point, Diagnostic> {
        self.situation_at(&Point::default())
    }

    /// The same at a point.
    pub(crate) fn situation_at(&self, point: &Point) -> Result<Point, Diagnostic> {
        Ok(Choices::new(&self.model, &self.settings, point)?.situations(1)?.pop().unwrap_or_default())
    }

    /// A warning for each choice that differs between situations and that the director switches.
    pub fn switched_choices(&self) -> Result<Vec<Diagnostic>, Diagnostic> {
        let choices = Choices::new(&self.model, &self.settings, &Point::default())?;
        let mut switched = switches(&self.model);
        switched.retain(|&member, _| self.model.instances(member).any(|choice| choices.open(choice).count() > 1));
        let warning = |(member, span)| {
            let name = self.model.name(member);
            Diagnostic::warning(format!("the director switches `{name}`, so situations differ only in how it starts"))
                .at(span)
                .hint(format!(
                    "fix its start with `--choose {name}=OPTION`, or put the director in an option of its own"
                ))
        };
        Ok(switched.into_iter().map(warning).collect())
    }
}
