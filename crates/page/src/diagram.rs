//! A model as parts and the links between them. An indexed member is one part.

use crate::blocks::Block;
use crate::page::Page;
use crate::repeat::{Lines, lines};
use serde::Serialize;
use situa_model::{ActionKind, Domain, ExprKind, Instance, Kind, Member, MemberId, Model, Node, PlaceRef, Ref, Target};
use situa_report::text::excerpt;
use std::collections::{BTreeMap, BTreeSet, HashMap};

/// A browser lays this many out in a second or two.
pub const MOST_PARTS: usize = 300;
const MOST_LINKS: usize = 700;

#[derive(Default, Serialize)]
pub struct Diagram {
    pub parts: Vec<Part>,
    pub links: Vec<Link>,
    pub bottleneck: Option<u32>,
}

#[derive(Default, Serialize)]
pub struct Part {
    pub id: u32,
    /// The object or scenario around it.
    pub parent: Option<u32>,
    pub kind: &'static str,
    pub name: String,
    pub path: String,
    /// How many there are of it within its parent.
    pub copies: u32,
    pub lines: Option<Lines>,
}

#[derive(Serialize)]
pub struct Link {
    pub from: u32,
    pub to: u32,
    pub kind: LinkKind,
    pub weight: u64,
}

/// Of two links between the same parts, the first of these is drawn.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum LinkKind {
    Flow,
    Hold,
    Signal,
    Control,
    Influence,
}

/// The word for a member that is drawn and holds no other.
pub fn part_kind(member: &Member) -> Option<&'static str> {
    Some(match member.kind {
        Kind::Place(_) => "place",
        Kind::Transition(_) => "transition",
        Kind::Flow(_) => "flow",
        Kind::Variable(_) if member.named => "state",
        Kind::Series(_) if member.named => "series",
        Kind::Process(_) => "process",
        Kind::Rules(_) => "rules",
        Kind::Signal(_) => "signal",
        Kind::Timer(_) if !member.ends_periods() => "timer",
        Kind::Handler(_) => "handler",
        Kind::Choice(_) => "choice",
        Kind::Step(_) => "step",
        Kind::Move(_) => "move",
        _ => return None,
    })
}

/// The part that holds a member's value: itself, or the part that it is a variable or a quality of.
pub fn owner(model: &Model, id: MemberId) -> Option<MemberId> {
    let is_within = matches!(
        model[id].kind,
        Kind::Equation(..) | Kind::Conclusion(_) | Kind::Variable(_) | Kind::Quality(_) | Kind::Carried
    );
    model.ancestry(id).take(if is_within { 2 } else { 1 }).find(|&id| part_kind(&model[id]).is_some())
}

fn member_of(place: &PlaceRef) -> Option<MemberId> {
    if let PlaceRef::Member(place) = place { Some(place.member) } else { None }
}

/// The members that a node reads directly.
pub fn reads(node: Node) -> Vec<MemberId> {
    let mut found = Vec::new();
    let place = |domain: &Domain| if let Domain::Place(place) = domain { member_of(place) } else { None };
    node.walk(&mut |node| {
        let Node::Expr(expr) = node else { return };
        match &expr.kind {
            ExprKind::Read(source) | ExprKind::Call(source, _) | ExprKind::Property(source, _) => {
                found.push(source.member)
            }
            ExprKind::Prev(source, _) => found.push(source.member),
            ExprKind::Count(domain) => found.extend(place(domain)),
            ExprKind::Fold(fold) => found.extend(fold.binders.iter().filter_map(|(_, domain)| place(domain))),
            _ => {}
        }
    });
    found
}

/// The members of parts that these are, or that they read through formulas and statistics, the nearest first.
pub fn behind(model: &Model, mut members: Vec<MemberId>) -> Vec<MemberId> {
    let (mut seen, mut found, mut next) = (BTreeSet::new(), Vec::new(), 0);
    while let Some(&id) = members.get(next) {
        next += 1;
        match owner(model, id) {
            _ if !seen.insert(id) => {}
            Some(_) => found.push(id),
            None => members.extend(reads(Node::Member(&model[id]))),
        }
    }
    found
}

pub fn section(page: &mut Page, model: &Model, bottleneck: Option<Instance>) {
    if !page.report.hidden.diagram {
        let diagram = Diagram { bottleneck: bottleneck.map(|it| it.member.0), ..diagram(page, model) };
        page.section("Model", vec![Block::Model(diagram)]);
    }
}

pub fn diagram(page: &mut Page, model: &Model) -> Diagram {
    let all = model.iter().filter(|(_, member)| member.instances() > 0 && part_kind(member).is_some());
    let leaves: BTreeSet<_> =
        page.first(MOST_PARTS, "parts of the diagram", all.map(|(id, _)| id)).into_iter().collect();
    let is_group = |id: MemberId| matches!(model[id].kind, Kind::Object | Kind::Scenario) && model[id].parent.is_some();
    let groups = leaves.iter().flat_map(|&id| model.ancestry(id)).filter(|&id| is_group(id));
    let parts = leaves.iter().copied().chain(groups).collect::<BTreeSet<_>>().into_iter().map(|id| {
        let (member, parent) = (&model[id], model.ancestry(id).skip(1).find(|&id| is_group(id)));
        let group = if matches!(member.kind, Kind::Scenario) { "scenario" } else { "object" };
        Part {
            id: id.0,
            parent: parent.map(|id| id.0),
            kind: part_kind(member).unwrap_or(group),
            name: name(model, id, page.report.hidden.source),
            path: model.name(id),
            copies: member.instances() / parent.map_or(1, |id| model[id].instances()),
            lines: Some(lines(&model.sources, member.span)),
        }
    });
    let parts = parts.collect();
    let mut links = links(model, &leaves);
    links.sort_by_key(|link| link.kind);
    Diagram { parts, links: page.first(MOST_LINKS, "links of the diagram", links), bottleneck: None }
}

fn name(model: &Model, id: MemberId, is_hidden: bool) -> String {
    let member = &model[id];
    match (&member.kind, member.parent.map(|parent| &model[parent])) {
        (Kind::Object, Some(choice @ Member { kind: Kind::Choice(_), .. })) => {
            format!("{} = {}", choice.name, member.name)
        }
        (Kind::Timer(_) | Kind::Handler(_) | Kind::Move(_), _) if !member.named && !is_hidden => {
            excerpt(model.sources.slice(member.span).split('{').next().unwrap_or_default())
        }
        _ => member.name.clone(),
    }
}

fn links(model: &Model, leaves: &BTreeSet<MemberId>) -> Vec<Link> {
    let mut links = BTreeMap::new();
    let mut link = |from: MemberId, to: MemberId, kind: LinkKind| {
        let drawn = |id| owner(model, id).filter(|id| leaves.contains(id));
        if let Some((from, to)) = drawn(from).zip(drawn(to)).filter(|(from, to)| from != to) {
            links.entry((from.0, to.0)).and_modify(|known: &mut LinkKind| *known = kind.min(*known)).or_insert(kind);
        }
    };
    let mut read: HashMap<MemberId, Vec<MemberId>> = HashMap::new();
    for (id, member) in model.iter() {
        let reader = if let Kind::Rate(target, _) = &member.kind { target.member } else { id };
        if let Some(reader) = owner(model, reader).filter(|id| leaves.contains(id)) {
            read.entry(reader).or_default().extend(reads(Node::Member(member)));
        }
        declared_links(model, id, &mut link);
    }
    for (reader, sources) in read {
        for source in behind(model, sources) {
            let is_step = matches!(model[source].kind, Kind::Step(_));
            link(source, reader, if is_step { LinkKind::Control } else { LinkKind::Influence });
        }
    }
    // What takes from a place or puts into it may also read it, which is no news.
    let is_news = |&(from, to): &(u32, u32), kind| {
        kind != LinkKind::Influence || links.get(&(to, from)).is_none_or(|&back| back >= LinkKind::Control)
    };
    let kept = links.iter().filter(|&(ends, &kind)| is_news(ends, kind));
    kept.map(|(&(from, to), &kind)| Link { from, to, kind, weight: 1 }).collect()
}

/// The links that a member's claims, actions and wiring make.
fn declared_links(model: &Model, id: MemberId, link: &mut impl FnMut(MemberId, MemberId, LinkKind)) {
    match &model[id].kind {
        Kind::Connection(connection) => link(connection.from.member, connection.to.member, LinkKind::Signal),
        Kind::Flow(flow) => {
            flow.sources.iter().for_each(|source| link(source.place.member, id, LinkKind::Flow));
            flow.targets.iter().for_each(|target| link(id, target.place.member, LinkKind::Flow));
        }
        Kind::Move(change) => {
            change.from.iter().for_each(|step| link(step.member, id, LinkKind::Flow));
            change.to.iter().for_each(|step| link(id, step.member, LinkKind::Flow));
            change.on.iter().for_each(|signal| link(signal.member, id, LinkKind::Signal));
        }
        Kind::Step(step) if step.initial => {
            let outer = model.ancestry(id).nth(2).filter(|&outer| matches!(model[outer].kind, Kind::Step(_)));
            outer.into_iter().for_each(|outer| link(outer, id, LinkKind::Control));
        }
        _ => {}
    }
    Node::Member(&model[id]).walk(&mut |node| match node {
        Node::Line(line) => {
            let kind = if line.holds() { LinkKind::Hold } else { LinkKind::Flow };
            line.places().into_iter().for_each(|place| link(place.member, id, kind));
        }
        Node::Action(action) => {
            let (targets, kind): (&[Ref], _) = match &action.kind {
                ActionKind::Put(_, PlaceRef::Member(place)) => (std::slice::from_ref(place), LinkKind::Flow),
                ActionKind::Assign(Target::Member(target), ..) => (std::slice::from_ref(target), LinkKind::Influence),
                ActionKind::Emit(signal, _) | ActionKind::Send { signal, .. } => {
                    (std::slice::from_ref(signal), LinkKind::Signal)
                }
                ActionKind::Switch(target, _) | ActionKind::Enable(target, _) => {
                    (std::slice::from_ref(target), LinkKind::Control)
                }
                ActionKind::Decide(decide) => (std::slice::from_ref(&decide.choice), LinkKind::Control),
                ActionKind::Goto(steps) => (steps, LinkKind::Control),
                _ => return,
            };
            targets.iter().for_each(|target| link(id, target.member, kind));
        }
        _ => {}
    });
}
