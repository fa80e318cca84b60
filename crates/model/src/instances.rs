//! The instances of members: their indices, their paths and their order in the text.

use crate::{Dim, Instance, Kind, Member, MemberId, Model, Type, Unit};
use situa_diagnostics::Diagnostic;

fn squeezed(path: &str) -> String {
    path.replace([' ', '`'], "")
}

/// A path without its indices, spaces and backticks.
pub fn bare(path: &str) -> String {
    squeezed(path).split(['[', ']']).step_by(2).collect()
}

impl Member {
    /// Whether a member has a value to read: a place has its content, and a transition its firings under way.
    pub fn is_readable(&self) -> bool {
        match &self.kind {
            Kind::Formula(formula) => formula.arguments == 0,
            Kind::Param(_) | Kind::Variable(_) | Kind::Table(_) | Kind::Series(_) | Kind::Place(_) => true,
            Kind::Transition(_) | Kind::Equation(..) | Kind::Conclusion(_) | Kind::Choice(_) | Kind::Step(_) => true,
            Kind::Quality(_) | Kind::Flow(_) | Kind::Carried => true,
            _ => false,
        }
    }

    pub fn instances(&self) -> u32 {
        self.dims.iter().map(|dim| dim.len).product()
    }

    /// The indices of an instance, as they are written.
    pub fn indices(&self, mut number: u32) -> Vec<f64> {
        let mut indices = vec![0.0; self.dims.len()];
        for (index, dim) in indices.iter_mut().zip(&self.dims).rev() {
            *index = (dim.first + i64::from(number % dim.len)) as f64;
            number /= dim.len;
        }
        indices
    }
}

impl Model {
    pub fn children(&self, parent: MemberId) -> impl Iterator<Item = (MemberId, &Member)> {
        self.iter().filter(move |(_, member)| member.parent == Some(parent))
    }

    /// The member itself, then each one that it lies in.
    pub fn ancestry(&self, member: MemberId) -> impl Iterator<Item = MemberId> {
        std::iter::successors(Some(member), |&id| self[id].parent)
    }

    /// The dims that a member adds to its parent's.
    pub fn own_dims(&self, member: MemberId) -> &[Dim] {
        &self[member].dims[self[member].parent.map_or(0, |parent| self[parent].dims.len())..]
    }

    pub fn instances(&self, member: MemberId) -> impl Iterator<Item = Instance> + use<> {
        (0..self[member].instances()).map(move |number| Instance { member, number })
    }

    /// The path without indices, such as `station.wait`.
    pub fn name(&self, member: MemberId) -> String {
        self.path_with(member, &[])
    }

    /// Such as `station[3].wait`.
    pub fn path(&self, instance: Instance) -> String {
        self.path_with(instance.member, &self[instance.member].indices(instance.number))
    }

    fn path_with(&self, member: MemberId, indices: &[f64]) -> String {
        let Some(parent) = self[member].parent else { return String::new() };
        let mut path = self.path_with(parent, indices);
        if !path.is_empty() {
            path.push('.');
        }
        path += &self[member].name;
        let own = self[member].dims.iter().zip(indices).skip(self[parent].dims.len());
        let own: Vec<_> =
            own.map(|(dim, &at)| self.show(at, dim.names.map_or(Type::Number, Type::Enum), None)).collect();
        if own.is_empty() { path } else { format!("{path}[{}]", own.join(", ")) }
    }

    /// A value as a modeller writes it.
    pub fn show(&self, value: f64, ty: Type, unit: Option<&Unit>) -> String {
        // Twelve digits hide the rounding of a change of unit.
        let short = |value: f64| format!("{value:.11e}").parse().unwrap_or(value);
        match (ty, unit) {
            _ if value.is_nan() => "missing".into(),
            (Type::Bool, _) => (value != 0.0).to_string(),
            (Type::Enum(names), _) => self[names].values.get(value as usize).cloned().unwrap_or_default(),
            (_, Some(unit)) => format!("{} {}", short(value / unit.scale), unit.name),
            (_, None) => short(value).to_string(),
        }
    }

    /// The instance of an ancestor that an instance lies in.
    pub fn within(&self, instance: Instance, ancestor: MemberId) -> Instance {
        let copies = self[instance.member].instances() / self[ancestor].instances();
        Instance { member: ancestor, number: instance.number / copies }
    }

    /// The instances that a path names, among the members that `fits` accepts. A path with no indices names them all.
    /// `what` says what is looked for, such as "param".
    pub fn find(&self, path: &str, what: &str, fits: impl Fn(&Member) -> bool) -> Result<Vec<Instance>, Diagnostic> {
        let member = self.member_named(path, what, fits)?;
        Ok(match self.instance_named(member, path, what)? {
            Some(number) => vec![Instance { member, number }],
            None => self.instances(member).collect(),
        })
    }

    /// The member of [`Model::find`].
    pub fn member_named(&self, path: &str, what: &str, fits: impl Fn(&Member) -> bool) -> Result<MemberId, Diagnostic> {
        let known = || self.iter().filter(|(_, member)| member.named && fits(member));
        let wanted = bare(path);
        let ends_alike = |(_, member): &(MemberId, &Member)| wanted.ends_with(&bare(&member.name));
        known().filter(ends_alike).map(|(id, _)| id).find(|&id| bare(&self.name(id)) == wanted).ok_or_else(|| {
            let names: Vec<_> = known().map(|(id, _)| self.name(id)).collect();
            Diagnostic::error(format!("the model has no {what} `{path}`"))
                .suggest(path, names.iter().map(String::as_str))
        })
    }

    /// The number of the instance that a path of this member names; `None` if the path leaves out its indices.
    pub fn instance_named(&self, member: MemberId, path: &str, what: &str) -> Result<Option<u32>, Diagnostic> {
        let (wanted, dims) = (squeezed(path), &self[member].dims);
        if wanted == bare(path) {
            return Ok(dims.is_empty().then_some(0));
        }
        let is_it = |&number: &u32| squeezed(&self.path(Instance { member, number })) == wanted;
        let indices = wanted.split(['[', ']']).skip(1).step_by(2).flat_map(|group| group.split(','));
        let by_indices = indices.zip(dims).try_fold(0, |number, (text, dim)| {
            let index = match dim.names {
                Some(names) => self[names].values.iter().position(|value| squeezed(value) == text)? as i64,
                None => text.parse().ok()?,
            };
            (dim.first..=dim.last()).contains(&index).then(|| number * dim.len + (index - dim.first) as u32)
        });
        // A name may have a bracket or a comma in it.
        let mut all = 0..self[member].instances();
        by_indices
            .filter(|number| all.contains(number) && is_it(number))
            .or_else(|| all.find(is_it))
            .map(Some)
            .ok_or_else(|| {
                let example = self.instances(member).last().map(|last| self.path(last)).unwrap_or_default();
                Diagnostic::error(format!("the model has no {what} `{path}`"))
                    .hint(format!("check the indices; the last one is `{example}`"))
            })
    }

    /// A function that gives each instance its position in the text, with indexed objects written out one by one.
    pub fn text_order(&self) -> impl Fn(Instance) -> u64 {
        let copies = |id| self.own_dims(id).iter().map(|dim| u64::from(dim.len)).product::<u64>();
        let mut deepest_first: Vec<_> = self.iter().map(|(id, _)| id).collect();
        let feed = self.feed().map(|feed| feed.object);
        deepest_first.sort_by_cached_key(|&id| (std::cmp::Reverse(self.ancestry(id).count()), Some(id) != feed));
        let (mut size, mut offset) = (vec![1_u64; self.members.len()], vec![0_u64; self.members.len()]);
        for id in deepest_first {
            if let Some(parent) = self[id].parent {
                offset[id.0 as usize] = size[parent.0 as usize];
                size[parent.0 as usize] += copies(id) * size[id.0 as usize];
            }
        }
        move |instance| {
            let mut number = u64::from(instance.number);
            let position = |id: MemberId| {
                let own = number % copies(id);
                number /= copies(id);
                offset[id.0 as usize] + own * size[id.0 as usize]
            };
            self.ancestry(instance.member).map(position).sum()
        }
    }
}
