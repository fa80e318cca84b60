//! References and rename, across all the models that use a file.

use crate::analysis::{Analysis, Id};
use crate::{Edit, Place, Rename, Workspace, with_stack};
use situa_diagnostics::FileId;
use situa_model::{Beyond, ExprKind, Kind, Member, Model, Node};
use situa_syntax::LexemeKind;
use situa_syntax::ast::{MemberKind, Use};
use std::collections::{BTreeSet, HashMap, HashSet};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// All mentions of one name that must stay alike.
struct Mentions {
    name: String,
    /// The declarations first.
    places: Vec<Place>,
    /// The models that have any of them; the one that was asked about first.
    models: Vec<Arc<Analysis>>,
}

impl Workspace {
    /// The declaration first. Where one use means several, as in the options of a choice, it gives those of all.
    pub fn references(&mut self, path: &Path, offset: usize) -> Vec<Place> {
        self.mentions(path, offset).map(|mentions| mentions.places).unwrap_or_default()
    }

    /// The mentions of the same declaration in this text alone.
    pub fn occurrences(&mut self, path: &Path, offset: usize) -> Vec<Range<usize>> {
        let (analysis, offset) = self.at(path, offset);
        let Some(own) = analysis.mention_at(offset) else { return vec![] };
        let named = analysis.mentions_of(analysis.slice(own.span).trim_matches('`'));
        let same = named.filter(|it| {
            it.span.file == own.span.file && it.declarations.iter().any(|id| own.declarations.contains(id))
        });
        same.map(|it| analysis.place(it.span).range).collect()
    }

    /// The name at the cursor, or why it cannot be changed.
    pub fn renamable(&mut self, path: &Path, offset: usize) -> Result<Range<usize>, String> {
        let (analysis, offset) = self.at(path, offset);
        let mention = analysis.mention_at(offset).ok_or("there is no name here")?;
        let name = analysis.slice(mention.span).trim_matches('`');
        match mention.declarations.first() {
            None => Err(format!("`{name}` is not declared in the model's text")),
            Some(declared) if analysis.files[declared.file].is_std => Err(format!("`{name}` belongs to `std`")),
            Some(_) => Ok(analysis.place(mention.span).range),
        }
    }

    /// It is refused unless every model means the same afterwards.
    pub fn rename(&mut self, path: &Path, offset: usize, name: &str) -> Result<Rename, String> {
        self.renamable(path, offset)?;
        let Mentions { name: old, places, models } = self.mentions(path, offset).ok_or("there is no name here")?;
        if !is_name(name) {
            return Err(format!("{name:?} is no name: use letters, digits and `_`, or put it in backticks"));
        }
        if places.iter().any(|place| place.is_std) {
            return Err(format!("a component of `std` needs the name `{old}`"));
        }
        let edits: Vec<_> =
            places.into_iter().map(|it| Edit { path: it.path, range: it.range, text: name.into() }).collect();
        let drafts = self.drafts(&edits);
        let mut streams = vec![];
        for before in &models {
            let after = self.try_out(&before.path, &drafts);
            same_meaning(before, &after)
                .map_err(|why| format!("`{old}` cannot be renamed to `{}`: {why}", name.trim_matches('`')))?;
            streams.extend(match (&before.model, &after.model) {
                (Some(before), Some(after)) => with_stack(|| changed_streams(before, after)),
                _ => vec!["what is renamed".into()],
            });
        }
        Ok(Rename { edits, warning: warning(streams) })
    }

    fn mentions(&mut self, path: &Path, offset: usize) -> Option<Mentions> {
        let (own, offset) = self.at(path, offset);
        let mention = own.mention_at(offset)?;
        let name = own.slice(mention.span).trim_matches('`').to_string();
        let declared = own.place(own.span(*mention.declarations.first()?));
        let mut models = vec![own.clone()];
        for user in self.users_of(&declared.path, &own.path).into_iter().filter(|user| *user != own.path) {
            models.push(self.analysis(&user));
        }

        // Uses and declarations are joined both ways, and all that the declaration leads to belongs together.
        let (mut links, mut declarations) = (HashMap::<Place, Vec<Place>>::new(), HashSet::new());
        for model in &models {
            for mention in model.mentions_of(&name) {
                for declared in mention.declarations.iter().map(|&id| model.place(model.span(id))) {
                    links.entry(declared.clone()).or_default().push(model.place(mention.span));
                    links.entry(model.place(mention.span)).or_default().push(declared.clone());
                    declarations.insert(declared);
                }
            }
        }
        let (mut found, mut pending) = (HashSet::new(), vec![declared]);
        while let Some(place) = pending.pop() {
            pending.extend(links.remove(&place).unwrap_or_default());
            found.insert(place);
        }
        let mut places = Vec::from_iter(found);
        places.sort_by_key(|place| (!declarations.contains(place), place.path.clone(), place.range.start));
        Some(Mentions { name, places, models })
    }

    /// A file and the known models that use it, directly or not.
    fn users_of(&mut self, file: &Path, asking: &Path) -> BTreeSet<PathBuf> {
        let mut used_by = HashMap::<PathBuf, Vec<PathBuf>>::new();
        for model in self.known_models(asking) {
            let Some(text) = self.text(&model).filter(|text| text.contains("use") && text.contains('"')) else {
                continue;
            };
            for member in with_stack(|| situa_syntax::parse(FileId(0), &text).0).members {
                if let MemberKind::Use(Use::File { path, .. }) = member.kind {
                    let used = situa_check::plain(&model.with_file_name(path));
                    used_by.entry(used).or_default().push(model.clone());
                }
            }
        }
        let (mut users, mut pending) = (BTreeSet::new(), vec![file.to_path_buf()]);
        while let Some(user) = pending.pop() {
            pending.extend(used_by.remove(&user).unwrap_or_default());
            users.extend(Some(user).filter(|user| situa_check::std_file(user).is_none()));
        }
        users
    }

    /// The texts that the edits would give.
    fn drafts(&mut self, edits: &[Edit]) -> HashMap<PathBuf, String> {
        let mut backwards: Vec<_> = edits.iter().collect();
        backwards.sort_by_key(|edit| std::cmp::Reverse(edit.range.start));
        let mut drafts = HashMap::<PathBuf, String>::new();
        for edit in backwards {
            let text = || self.text(&edit.path).as_deref().unwrap_or_default().into();
            let draft = drafts.entry(edit.path.clone()).or_insert_with(text);
            if draft.get(edit.range.clone()).is_some() {
                draft.replace_range(edit.range.clone(), &edit.text);
            }
        }
        drafts
    }
}

fn is_name(name: &str) -> bool {
    let (tree, errors) = situa_syntax::parse(FileId(0), &format!("unit {name}"));
    errors.is_empty()
        && matches!(tree.lexemes[..], [_, _, only] if only.kind == LexemeKind::Name && only.range().len() == name.len())
}

/// Why a model is no longer the same, if it is not.
fn same_meaning(before: &Analysis, after: &Analysis) -> Result<(), String> {
    let errors = |analysis: &Analysis| {
        analysis.problems().into_iter().filter(|problem| problem.severity == crate::Severity::Error).collect::<Vec<_>>()
    };
    let (old, new) = (errors(before), errors(after));
    if new.len() > old.len() {
        let first = new.iter().find(|error| old.iter().all(|known| known.message != error.message)).unwrap_or(&new[0]);
        return Err(first.message.clone());
    }
    // The tokens keep their positions, so the uses can be compared.
    let uses = |analysis: &Analysis| -> BTreeSet<(Option<Id>, Option<Id>)> {
        analysis.index.uses.iter().map(|&(name, declared)| (analysis.id(name), analysis.id(declared))).collect()
    };
    if uses(before) != uses(after) {
        return Err("a name would then mean something else".into());
    }
    let reads = before.files.iter().any(|file| (0..file.tokens.len()).any(|at| file.is(at, "read")));
    match (&before.model, &after.model) {
        (Some(before), Some(after)) if reads && !same_data(before, after) => {
            Err("a data file has a column of one of these names; rename that column with it, by hand".into())
        }
        (None, _) if reads && before.has_errors() => {
            Err("it may name a column of a data file, so mend the model's errors first".into())
        }
        _ => Ok(()),
    }
}

/// An attribute takes its default where it finds no column, which would change the results with no error.
fn same_data(before: &Model, after: &Model) -> bool {
    let data = |model: &Model| -> Vec<Vec<u64>> {
        let tables =
            model.members.iter().filter_map(|it| if let Kind::Table(cells) = &it.kind { Some(cells) } else { None });
        tables.map(|cells| cells.iter().map(|cell| cell.to_bits()).collect()).collect()
    };
    data(before) == data(after)
}

/// The members that get other random numbers.
fn changed_streams(before: &Model, after: &Model) -> Vec<String> {
    let streams = |member: &Member| {
        let mut keys = vec![];
        Node::Member(member).walk(&mut |node| {
            if let Node::Expr(expr) = node
                && let ExprKind::Draw(draw) = &expr.kind
            {
                keys.push((member.key, draw.key));
            }
        });
        if let Kind::Series(all) = &member.kind {
            keys.extend(all.iter().filter_map(|it| {
                if let Beyond::ResampleYears { key, .. } = it.beyond { Some((0, key)) } else { None }
            }));
        }
        keys
    };
    let changed = after.iter().zip(&before.members).filter(|((_, new), old)| streams(new) != streams(old));
    changed.map(|((id, _), _)| format!("`{}`", after.name(id))).collect()
}

fn warning(mut members: Vec<String>) -> Option<String> {
    const MOST_NAMED: usize = 5;
    members.dedup();
    let more = members.len().checked_sub(MOST_NAMED).filter(|&more| more > 0);
    members.truncate(MOST_NAMED);
    members.extend(more.map(|more| format!("{more} more")));
    let last = members.pop()?;
    let list = if members.is_empty() { last } else { format!("{} and {last}", members.join(", ")) };
    Some(format!("This changes the random numbers of {list}, so results will differ as they do with another seed."))
}
