//! The parameters of the call that is being written.

use crate::Signature;
use crate::analysis::{Analysis, Id};
use crate::declarations::is_parameter_list;
use crate::hover::builtin_summary;
use crate::keywords::READ_OPTIONS;
use situa_model::{Builtin, Meaning};

/// What can be called.
pub struct Callee {
    /// The name of each, and its text in the signature.
    pub parameters: Vec<(String, String)>,
    documentation: String,
}

impl Analysis {
    /// What the round brackets that open at this token of the model's own file call.
    pub fn callee(&self, opener: usize) -> Option<Callee> {
        let file = &self.files[0];
        let name = file.callee(opener).filter(|_| !is_parameter_list(file, opener))?;
        let Some(&declared) = self.resolve(Id { file: 0, token: name }).first() else {
            return Builtin::named(file.word(name)).map(built_in);
        };
        let own = &self.files[declared.file];
        let list = own.after_indices(declared.token);
        let parameters = match own.before(declared.token) {
            "curve" => vec![("x".into(), "x".into())],
            "series" => vec![("time".into(), "time".into())],
            _ if own.is(list, "(") => (own.arguments(list).into_iter().filter(|tokens| !tokens.is_empty()))
                .map(|tokens| (own.name(tokens.start).into(), own.spelled(tokens)))
                .collect(),
            _ => return None,
        };
        Some(Callee { parameters, documentation: self.documentation(declared) })
    }

    pub fn signature(&self, offset: usize) -> Option<Signature> {
        let file = self.files.first()?;
        let last = file.token_before(offset)?;
        let innermost = file.open_after(last)?;
        let mut brackets =
            [innermost].into_iter().chain(file.openers(innermost)).take_while(|&open| !file.is(open, "{"));
        let (opener, callee) = brackets.find_map(|open| Some((open, self.callee(open)?)))?;

        let arguments = file.arguments(opener);
        let position = arguments.iter().rposition(|tokens| tokens.start <= last + 1)?;
        let first = arguments[position].start;
        let active = match file.is(first + 1, "=") {
            true => callee.parameters.iter().position(|(name, _)| name == file.name(first)),
            false => Some(position).filter(|&position| position < callee.parameters.len()),
        };
        let mut label = format!("{}(", file.word(file.callee(opener)?));
        let mut parameters = vec![];
        for (_, text) in &callee.parameters {
            label += if parameters.is_empty() { "" } else { ", " };
            parameters.push(label.len()..label.len() + text.len());
            label += text;
        }
        Some(Signature { label: label + ")", parameters, active, documentation: callee.documentation })
    }
}

fn built_in(builtin: &Builtin) -> Callee {
    let named = |name: &str| (name.to_string(), name.to_string());
    let mut parameters: Vec<_> = builtin.parameters.iter().copied().map(named).collect();
    match builtin.meaning {
        Meaning::Read => parameters.extend(READ_OPTIONS.iter().map(|(name, _)| named(name))),
        Meaning::OnlyFold => parameters.push((String::new(), "value for x in xs".into())),
        Meaning::Pick => parameters.push((String::new(), "value: weight, ...".into())),
        _ => {}
    }
    Callee { parameters, documentation: builtin_summary(builtin) }
}
