//! Which values are followed, and which of them get a chart.

use super::trail::Trail;
use crate::diagram::{behind, owner, reads};
use crate::page::Page;
use situa_diagnostics::FileId;
use situa_model::{Instance, Kind, Member, MemberId, Model, Node, Presence, ReportItem, Type};
use situa_report::text::grouped;
use situa_study::{Error, Study};
use std::collections::HashSet;

const MOST_WATCHED: usize = 300;
const MOST_RECORDED: usize = 24;
const UNASKED_CHARTS: usize = 6;
/// Of a member with more instances than this, three are followed.
const MOST_INSTANCES: u32 = 24;

#[derive(Clone)]
pub struct Watched {
    pub instance: Instance,
    pub is_recorded: bool,
    /// It has no value between those that it jumps to.
    pub is_stepped: bool,
    /// It can jump between events, where it is seen only at the next sample.
    pub is_sampled: bool,
    /// The lower, the sooner it gets a chart unasked.
    rank: Option<u8>,
}

impl Watched {
    /// The same value in the model of another point.
    pub fn at(&self, instance: Instance) -> Watched {
        Watched { instance, ..self.clone() }
    }
}

/// Refuses a path that names no value, so that it need not be found out after the study.
pub fn check_record(study: &Study, record: &[String]) -> Result<(), Error> {
    for path in record {
        study.model.find(path, "value", Member::is_readable)?;
    }
    Ok(())
}

/// The paths of the values that the model's report charts.
pub fn reported(page: &Page) -> impl Iterator<Item = &String> {
    page.report
        .items
        .iter()
        .filter_map(|it| if let ReportItem::OverTime { value, .. } = it { Some(value) } else { None })
}

/// A structural param can leave a point without a value that the model has as it is written.
fn recorded(page: &mut Page, model: &Model) -> Vec<Instance> {
    let record: Vec<_> = reported(page).chain(&page.record).cloned().collect();
    let (mut all, mut seen) = (Vec::new(), HashSet::new());
    for path in &record {
        match model.find(path, "value", Member::is_readable) {
            Ok(found) => {
                all.extend(found.into_iter().filter(|&it| model.presence(it) != Presence::Absent && seen.insert(it)))
            }
            Err(_) => page.left_out.push(format!("The model that is followed over time has no value `{path}`.")),
        }
    }
    page.first(MOST_RECORDED, "recorded values", all)
}

/// Those that are recorded, then the best candidates for a chart, then all else that the diagram shows.
pub fn watched(page: &mut Page, model: &Model) -> Vec<Watched> {
    let recorded = recorded(page, model);
    let rated =
        model.members.iter().filter_map(|it| if let Kind::Rate(target, _) = &it.kind { Some(target) } else { None });
    let stores = model.iter().filter_map(|(id, _)| model.flow(id)).flat_map(|flow| flow.ends());
    let moving: HashSet<_> = rated.chain(stores).map(|target| target.member).collect();
    let measured: HashSet<_> = measured(model).into_iter().collect();
    let watch = |instance: Instance, is_recorded| {
        let (id, member) = (instance.member, &model[instance.member]);
        let rank = match member.kind {
            Kind::Step(_) => None,
            _ if member.ty != Type::Number => Some(7),
            _ if measured.contains(&id) => Some(0),
            _ if moving.contains(&id) => Some(1),
            Kind::Place(_) => Some(2),
            Kind::Equation(..) | Kind::Conclusion(_) => Some(3),
            Kind::Variable(_) => Some(4),
            Kind::Transition(_) => Some(6),
            _ => Some(5),
        };
        let is_stepped = !moving.contains(&id) && is_stepped(model, member);
        let in_rules = member.parent.is_some_and(|parent| matches!(model[parent].kind, Kind::Rules(_)));
        let is_sampled = is_stepped && (in_rules || matches!(member.kind, Kind::Formula(_) | Kind::Series(_)));
        Watched { instance, is_recorded, is_stepped, is_sampled, rank }
    };
    let shown = model.iter().filter(|&(id, it)| it.named && it.is_readable() && owner(model, id).is_some());
    // What no part of the page would show stays out of the file.
    let (hidden, is_chosen) = (page.report.hidden, page.is_chosen());
    let has_lane = |it: &Member| matches!(it.kind, Kind::Step(_) | Kind::Transition(_) | Kind::Choice(_));
    let shown = shown.filter(|(_, it)| !is_chosen || !hidden.diagram || !hidden.timeline && has_lane(it));
    let (mut others, mut all) = (Vec::new(), 0);
    for (id, member) in shown.filter(|(id, it)| !matches!(it.kind, Kind::Carried) || measured.contains(id)) {
        let count = member.instances();
        let numbers = if count <= MOST_INSTANCES { (0..count).collect() } else { vec![0, count / 2, count - 1] };
        others.extend(numbers.into_iter().map(|number| watch(Instance { member: id, number }, false)));
        all += u64::from(count);
    }
    others.sort_by_key(|it| (it.instance.number > 0, it.rank));
    others.truncate(MOST_WATCHED);
    if all > others.len() as u64 {
        page.left_out.push(format!(
            "Of the model's {} values, {} are followed over time; `--record` names others.",
            grouped(all),
            others.len()
        ));
    }
    others.retain(|it| !recorded.contains(&it.instance));
    others.sort_by_key(|it| (it.rank.is_none(), it.rank, it.instance));
    recorded.iter().map(|&instance| watch(instance, true)).chain(others).collect()
}

/// What the measures of the model's own file are taken of.
fn measured(model: &Model) -> Vec<MemberId> {
    let own = model.measures.iter().filter(|&&id| model[id].span.file == FileId(0));
    let read = own.flat_map(|&id| reads(Node::Member(&model[id])));
    let is_plain = |&id: &MemberId| match &model[id].kind {
        Kind::Statistic(_, of) => reads(Node::Expr(of)).len() == 1,
        kind => !matches!(kind, Kind::Transition(_)),
    };
    behind(model, read.filter(is_plain).collect())
}

fn is_stepped(model: &Model, member: &Member) -> bool {
    match &member.kind {
        _ if member.ty != Type::Number => true,
        Kind::Formula(_) | Kind::Flow(_) | Kind::Quality(_) | Kind::Carried => false,
        Kind::Series(all) => all.iter().all(|series| series.points.degree() == 0),
        Kind::Equation(..) | Kind::Conclusion(_) => {
            member.parent.is_some_and(|id| matches!(&model[id].kind, Kind::Process(process) if process.degree == 0))
        }
        _ => true,
    }
}

/// The positions of those that are recorded, or else of the best that change. A part has no more than a few.
pub fn charts(page: &Page, model: &Model, watched: &[Watched], trails: &[Trail]) -> Vec<usize> {
    let recorded = watched.iter().take_while(|it| it.is_recorded).count();
    if recorded > 0 || page.is_chosen() {
        return (0..recorded).collect();
    }
    let changing: Vec<_> =
        (0..watched.len()).filter(|&at| watched[at].rank.is_some() && trails[at].changes()).collect();
    let (mut best, mut spare, mut parts) = (Vec::new(), Vec::new(), HashSet::new());
    for all in changing.chunk_by(|&a, &b| watched[a].instance.member == watched[b].instance.member) {
        let (first, mut few) = (&watched[all[0]], vec![all[0], all[all.len() / 2], all[all.len() - 1]]);
        few.dedup();
        // The states of a component from another file are its own affair.
        let member = &model[first.instance.member];
        let is_inner =
            matches!(member.kind, Kind::Variable(_)) && member.span.file != FileId(0) && first.rank != Some(1);
        let is_news = parts.insert(owner(model, first.instance.member)) && !trails[all[0]].is_restless() && !is_inner;
        if is_news || first.rank == Some(0) { &mut best } else { &mut spare }.extend(few);
    }
    // Charts stand in pairs.
    let count = best.len().next_multiple_of(2).clamp(2, UNASKED_CHARTS);
    best.into_iter().chain(spare).take(count).collect()
}
