//! What may be written at the cursor.

use crate::analysis::{Analysis, Id};
use crate::file::File;
use crate::fixes::is_bare;
use crate::hover::{builtin_summary, unit_summary};
use crate::keywords::{Body, KEYWORDS, Keyword, PARTS, READ_OPTIONS, VALUES, example};
use crate::{Completion, Completions, Kind};
use situa_check::{Files, Part};
use situa_data::{Options, Sheet};
use situa_model::BUILTINS;
use situa_syntax::LexemeKind;
use std::collections::HashSet;
use std::path::Path;

/// The endings of the files that `read` takes.
const DATA_FILES: &[&str] = &["csv", "tsv", "txt", "xlsx", "xlsm", "xls", "ods"];

/// For the first word of a line, the keywords that may follow a value or a name in it.
const CLAUSES: &[(&[&str], &[&str])] = &[
    (&["take", "hold"], &["from", "of", "or", "where", "by", "after", "at", "preempt", "within", "until", "else"]),
    (&["delay"], &["at", "while", "until", "interrupted"]),
    (&["put"], &["into", "of"]),
    (&["place"], &["capacity", "size", "strict", "of"]),
    (&["series", "curve"], &["in", "approx", "extend", "repeat", "resample"]),
    (&["process", "rules", "period"], &["every", "approx", "when"]),
    (&["param"], &["in", "between"]),
    (&["from", "move"], &["from", "to", "when", "after", "on", "down"]),
    (&["into"], &["share", "up"]),
    (&["step"], &["initial", "final"]),
    (&["time"], &["from", "zone"]),
    (&["table"], &["in", "default"]),
    (&["observe"], &["by"]),
    (&["send", "connect"], &["after"]),
    (&["decide"], &["minimize", "maximize", "over", "samples", "knowing"]),
    (&["switch", "fit"], &["to"]),
];

/// Those that may follow a value in any line.
const OPERATORS: &[&str] = &["and", "or", "then", "else", "for", "in", "where"];

fn item(label: &str, kind: Kind, detail: impl Into<String>, documentation: impl Into<String>) -> Completion {
    let (label, detail, documentation) = (label.to_string(), detail.into(), documentation.into());
    Completion { insert: label.clone(), label, kind, detail, documentation, is_snippet: false }
}

fn clauses<'a>(words: impl IntoIterator<Item = &'a &'a str>) -> impl Iterator<Item = Completion> {
    words
        .into_iter()
        .filter_map(|word| Keyword::find(word, None))
        .map(|it| item(it.word, Kind::Keyword, "", it.summary))
}

fn written(name: &str) -> String {
    if is_bare(name) { name.into() } else { format!("`{name}`") }
}

/// Where the word that is being written stands.
struct Cursor<'a> {
    analysis: &'a Analysis,
    file: &'a File,
    /// Of that word.
    start: usize,
    /// The token before it.
    previous: Option<usize>,
    /// The innermost bracket or brace around it.
    opener: Option<usize>,
}

impl Analysis {
    pub fn completions(&self, offset: usize, files: &dyn Files) -> Completions {
        let Some(file) = self.files.first() else { return Completions::default() };
        let lexeme =
            file.lexemes.get(file.lexemes.partition_point(|it| (it.end as usize) < offset)).filter(|_| offset > 0);
        let (kind, range) = lexeme.map_or((LexemeKind::Space, 0..0), |it| (it.kind, it.range()));
        let word = &file.text[range.clone()];
        let is_open_text = word.starts_with('"') && (kind == LexemeKind::Invalid || offset < range.end);
        let range = match kind {
            LexemeKind::Text if is_open_text => range.start + 1..range.end - 1,
            LexemeKind::Invalid if is_open_text => range.start + 1..offset,
            LexemeKind::Comment | LexemeKind::Text | LexemeKind::Number | LexemeKind::Date => {
                return Completions { range: offset..offset, items: vec![] };
            }
            LexemeKind::Name | LexemeKind::Keyword | LexemeKind::Unit => range,
            LexemeKind::Symbol | LexemeKind::Invalid if offset < range.end => {
                return Completions { range: offset..offset, items: vec![] };
            }
            _ => offset..offset,
        };
        let previous = file.token_before(range.start - usize::from(is_open_text));
        let cursor = Cursor {
            analysis: self,
            file,
            start: range.start,
            previous,
            opener: previous.and_then(|at| file.open_after(at)),
        };
        let mut items =
            if is_open_text { cursor.in_text(&file.text[range.start..offset], files) } else { cursor.in_code() };
        // The first of a name hides the others, but for a function or a unit, which clash with nothing.
        let mut seen = HashSet::new();
        items.retain(|it| {
            seen.insert((it.insert.clone(), matches!(it.kind, Kind::Builtin | Kind::Function | Kind::Unit)))
        });
        Completions { range, items }
    }
}

impl Cursor<'_> {
    fn previous_word(&self) -> &str {
        self.previous.map_or("", |at| self.file.word(at))
    }

    /// What the lines of the braces are, unless the cursor is in round or square brackets.
    fn body(&self) -> Option<Body> {
        self.opener.map_or(Some(Body::Members), |open| self.file.is(open, "{").then(|| self.file.body_of(open)))
    }

    /// Those lines, if one starts here.
    fn starts_line(&self) -> Option<Body> {
        let Some(previous) = self.previous else { return self.body() };
        let is_new_line = self.file.text[self.file.range(previous).end..self.start].contains(['\n', '\r']);
        self.body().filter(|body| match self.previous_word() {
            "{" | ";" => true,
            "," => matches!(body, Body::Names(..) | Body::Values | Body::Choice),
            "and" | "or" | "not" | "if" | "then" | "else" => false,
            ")" | "]" | "}" | "%" => is_new_line,
            _ => is_new_line && self.file.kind(previous) != Some(LexemeKind::Symbol),
        })
    }

    fn in_code(&self) -> Vec<Completion> {
        if let Some(body) = self.starts_line() {
            return self.line_starts(body);
        }
        let Some(previous) = self.previous else { return vec![] };
        let (file, word) = (self.file, self.previous_word());
        let first = file.word(file.tokens[previous].item);
        let is_keyword = file.kind(previous) == Some(LexemeKind::Keyword);
        let is_parameter = self.opener.is_some_and(|open| crate::declarations::is_parameter_list(file, open));
        let declares = is_parameter || matches!(self.body(), Some(Body::Names(Kind::Attribute, _)));
        let follows_name = previous.checked_sub(1).and_then(|last| file.name_ending_at(last));
        let follows_declared = follows_name.is_some_and(|token| {
            self.analysis.declaration(Id { file: 0, token }).is_some_and(|it| it.kind != Kind::Local)
        });
        match word {
            "." => self.parts(self.analysis.parts_after(Id { file: 0, token: previous })),
            "use" if is_keyword => clauses(&["std"]).collect(),
            "approx" if is_keyword => clauses(&["hold", "linear", "spline"]).collect(),
            "per" => self.units(),
            "in" if first == "time" || follows_declared => [self.units(), self.names(&[Kind::Enum])].concat(),
            "/" | "*" if file.kind(previous.saturating_sub(1)) == Some(LexemeKind::Unit) && self.touches(previous) => {
                self.units()
            }
            ":" | "place" | "draw" if declares => {
                let sorts = ["bool", "number"].map(|sort| item(sort, Kind::Keyword, "", ""));
                let types = self.names(&[Kind::Type, Kind::Enum]).into_iter();
                types.chain(clauses(&["place", "draw"])).chain(sorts).chain(self.units()).collect()
            }
            ":" if follows_declared && self.body() == Some(Body::Members) => self.names(&[Kind::Type]),
            "(" | "," if is_parameter => vec![],
            _ if self.is_new_name(previous) => vec![],
            _ if self.ends_value(previous) => {
                let own = CLAUSES.iter().filter(|(words, _)| words.contains(&first)).flat_map(|(_, clauses)| *clauses);
                let units = if file.kind(previous) == Some(LexemeKind::Number) { self.units() } else { vec![] };
                let init = (file.tokens[previous].body == Body::Process).then_some(&"init");
                units.into_iter().chain(clauses(own.chain(init).chain(OPERATORS))).collect()
            }
            _ => self.values(previous),
        }
    }

    /// Whether no space stands on either side of that token, which is the one before the cursor.
    fn touches(&self, token: usize) -> bool {
        let range = self.file.range(token);
        token > 0 && self.file.range(token - 1).end == range.start && range.end == self.start
    }

    fn is_new_name(&self, previous: usize) -> bool {
        let keyword = self.file.keyword(previous).filter(|_| self.file.tokens[previous].item == previous);
        keyword.is_some_and(|it| it.declares.is_some() && !matches!(it.word, "take" | "hold" | "observe"))
    }

    fn ends_value(&self, at: usize) -> bool {
        use LexemeKind::*;
        matches!(self.file.kind(at), Some(Name | Unit | Number | Date | Text))
            || matches!(self.file.word(at), ")" | "]" | "}" | "now" | "true" | "false" | "initial" | "strict")
    }

    fn line_starts(&self, body: Body) -> Vec<Completion> {
        let mut items = vec![];
        for keyword in KEYWORDS.iter().filter(|keyword| keyword.starts == Some(body)) {
            items.push(item(keyword.word, Kind::Keyword, "", keyword.summary));
            if keyword.snippet.contains('$') {
                let shown = example(keyword.snippet).split_whitespace().collect::<Vec<_>>().join(" ");
                let whole = item(keyword.word, Kind::Snippet, shown, keyword.summary);
                items.push(Completion { insert: keyword.snippet.into(), is_snippet: true, ..whole });
            }
        }
        match (body, self.opener) {
            (Body::Actions, _) => items.extend(self.names(&[
                Kind::Local,
                Kind::Parameter,
                Kind::Variable,
                Kind::Action,
                Kind::Place,
                Kind::Object,
            ])),
            (Body::Values, Some(token)) => {
                items.extend(self.parts(self.analysis.settable_after(Id { file: 0, token })))
            }
            _ => {}
        }
        items
    }

    /// What may start an operand, with the likeliest first.
    fn values(&self, previous: usize) -> Vec<Completion> {
        let (file, word) = (self.file, self.previous_word());
        let first = file.word(file.tokens[previous].item);
        let mut items = self.parts(self.expected_values(previous));
        items.extend(self.names(match (first, word) {
            (_, "=") if first == "object" && self.body().is_some() => &[Kind::Component],
            ("take" | "hold" | "release" | "put" | "from" | "into", "from" | "into" | "of" | "or" | "release") => {
                &[Kind::Place]
            }
            (_, "send" | "emit" | "on" | "connect" | "->") => &[Kind::Signal],
            (_, "runs" | "enable" | "disable" | "goto") => &[Kind::Activity],
            _ => &[],
        }));
        let callee = self.opener.filter(|_| matches!(word, "(" | ",")).and_then(|open| self.analysis.callee(open));
        items.extend(self.visible().into_iter().filter(|it| it.kind != Kind::Unit));
        for (name, text) in callee.into_iter().flat_map(|it| it.parameters).filter(|(name, _)| !name.is_empty()) {
            let summary = READ_OPTIONS.iter().find(|(known, _)| *known == name).map_or("", |(_, summary)| summary);
            let is_read = self.opener.is_some_and(|open| file.before(open) == "read");
            let named = item(&format!("{name} ="), Kind::Parameter, text, if is_read { summary } else { "" });
            items.push(Completion { insert: format!("{} = ", written(&name)), ..named });
        }
        items.extend(BUILTINS.iter().map(|it| item(it.name, Kind::Builtin, it.signature(), builtin_summary(it))));
        items.extend(VALUES.iter().map(|(name, summary)| item(name, Kind::Builtin, "", *summary)));
        items.extend(clauses(&["now", "true", "false", "if", "not"]));
        items
    }

    /// The values of the enum that is compared with, assigned to or switched.
    fn expected_values(&self, previous: usize) -> Vec<Part> {
        let is_link = matches!(self.previous_word(), "==" | "!=" | "<" | "<=" | ">" | ">=" | "=" | "to");
        let name = previous.checked_sub(1).filter(|_| is_link).and_then(|last| self.file.name_ending_at(last));
        let declared = name.and_then(|token| self.analysis.resolve(Id { file: 0, token }).first().copied());
        let mut values =
            declared.and_then(|it| Some(self.analysis.description(it)?.values.clone())).unwrap_or_default();
        values.iter_mut().for_each(|value| value.declared = None);
        values
    }

    fn declared(&self, id: Id) -> Completion {
        let (analysis, name) = (self.analysis, self.analysis.name(id));
        let kind = analysis.declaration(id).map_or(Kind::Variable, |it| it.kind);
        Completion { insert: written(name), ..item(name, kind, analysis.facts(id, true), analysis.documentation(id)) }
    }

    fn parts(&self, parts: Vec<Part>) -> Vec<Completion> {
        let is_dotted = self.previous_word() == ".";
        let each = |part: Part| match (
            part.declared.and_then(|span| self.analysis.id(span)),
            PARTS.iter().find(|it| it.0 == part.name),
        ) {
            (Some(id), _) => self.declared(id),
            (None, Some((name, summary))) if is_dotted => item(name, Kind::Attribute, "", *summary),
            (None, _) => Completion { insert: written(&part.name), ..item(&part.name, Kind::EnumValue, "", "") },
        };
        parts.into_iter().map(each).collect()
    }

    /// The nearest first.
    fn visible_ids(&self) -> Vec<Id> {
        let analysis = self.analysis;
        let all = analysis.declarations.iter().enumerate();
        let ids = all.flat_map(|(file, own)| own.iter().map(move |it| Id { file, token: it.token }));
        let own_item = self.previous.filter(|_| self.starts_line().is_none()).map(|at| self.file.tokens[at].item);
        // A `let` of the line that is being written has no value yet.
        let defined =
            own_item.filter(|&item| self.file.is(item, "let") && self.file.is(item + 2, "=")).map(|item| item + 1);
        let is_being_written =
            |id: Id| id.file == 0 && (self.file.range(id.token).start == self.start || Some(id.token) == defined);
        let mut ids: Vec<_> =
            ids.filter(|&id| analysis.is_visible(id, 0, self.start) && !is_being_written(id)).collect();
        ids.sort_by_cached_key(|&id| analysis.distance(id, 0));
        ids
    }

    /// With the values of the enums that come from files.
    fn visible(&self) -> Vec<Completion> {
        let ids = self.visible_ids();
        let enums = ids.iter().filter(|&&id| self.analysis.declaration(id).is_some_and(|it| it.kind == Kind::Enum));
        let values = enums.filter_map(|&id| self.analysis.description(id)).flat_map(|it| &it.parts);
        let read = self.parts(values.filter(|value| value.declared.is_none()).cloned().collect());
        ids.iter().map(|&id| self.declared(id)).chain(read).collect()
    }

    fn names(&self, kinds: &[Kind]) -> Vec<Completion> {
        let fits = |&id: &Id| self.analysis.declaration(id).is_some_and(|it| kinds.contains(&it.kind));
        self.visible_ids().into_iter().filter(fits).map(|id| self.declared(id)).collect()
    }

    fn units(&self) -> Vec<Completion> {
        let built_in = |name| item(name, Kind::Unit, "", unit_summary(name).unwrap_or_default());
        self.names(&[Kind::Unit]).into_iter().chain(situa_check::common_units().map(built_in)).collect()
    }

    /// In quotes: a file's name, or one of its columns.
    fn in_text(&self, typed: &str, files: &dyn Files) -> Vec<Completion> {
        let (file, previous) = (self.file, self.previous.unwrap_or(0));
        let read = self.opener.filter(|&open| file.before(open) == "read");
        let choices = |all: &[&str]| all.iter().map(|value| item(value, Kind::Text, "", "")).collect();
        match (self.previous_word(), read, file.before(previous)) {
            ("use", ..) => self.files_named(typed, &["situa"]),
            ("(", Some(_), _) => self.files_named(typed, DATA_FILES),
            ("=", Some(open), "column" | "time" | "argument") => self.columns(open, files).unwrap_or_default(),
            ("=", Some(_), "dates") => choices(&["dmy", "mdy"]),
            ("=", Some(_), "decimal") => choices(&[",", "."]),
            ("=", Some(_), "blanks") => choices(&["skip"]),
            _ => vec![],
        }
    }

    /// Those in the folder that has been typed so far, and its folders.
    fn files_named(&self, typed: &str, endings: &[&str]) -> Vec<Completion> {
        let folder = &typed[..typed.rfind('/').map_or(0, |at| at + 1)];
        let listed = self.file.path.parent().unwrap_or(Path::new("")).join(folder).join(".").read_dir();
        let mut names = vec![];
        for path in listed.into_iter().flatten().flatten().map(|entry| entry.path()) {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            let fits =
                path.extension().is_some_and(|own| endings.iter().any(|ending| own.eq_ignore_ascii_case(ending)));
            if !name.starts_with('.') && (path.is_dir() || fits) && situa_check::plain(&path) != self.file.path {
                names.push(format!("{folder}{name}{}", if path.is_dir() { "/" } else { "" }));
            }
        }
        names.sort();
        names.iter().map(|name| in_quotes(name, Kind::File)).collect()
    }

    fn columns(&self, opener: usize, files: &dyn Files) -> Option<Vec<Completion>> {
        let path = self.analysis.path_at(opener + 1)?;
        let mut options = Options::default();
        for first in self.file.arguments(opener).into_iter().map(|tokens| tokens.start) {
            // The other arguments are not options, and are refused.
            _ = self.file.quoted(first + 2).map(|value| options.set(self.file.word(first), &value));
        }
        let sheet = Sheet::read("", &files.read(&path).ok()?, &options).ok()?;
        Some(sheet.columns().map(|column| in_quotes(column.name(), Kind::Column)).collect())
    }
}

fn in_quotes(text: &str, kind: Kind) -> Completion {
    Completion { insert: text.replace('\\', "\\\\").replace('"', "\\\""), ..item(text, kind, "", "") }
}
