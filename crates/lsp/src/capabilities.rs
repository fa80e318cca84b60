//! What the editor can do, and what the server tells it that it can.

use crate::documents::path_of;
use crate::positions::Encoding;
use lsp_types::{CompletionItemKind, SymbolKind};
use serde_json::{Value, json};
use situa::shell::ide::Kind;
use std::path::PathBuf;

pub struct Client {
    pub encoding: Encoding,
    pub has_snippets: bool,
    pub folders: Vec<PathBuf>,
}

/// Only types of the protocol's own, which every theme colours.
pub const TOKEN_TYPES: &[&str] = &[
    "keyword",
    "comment",
    "number",
    "string",
    "operator",
    "type",
    "function",
    "method",
    "struct",
    "enum",
    "enumMember",
    "class",
    "namespace",
    "variable",
    "event",
    "property",
    "parameter",
];

pub const TOKEN_MODIFIERS: &[&str] = &["declaration", "readonly", "defaultLibrary"];

impl Client {
    /// From the parameters of `initialize`. Only what is needed is read, so that no other part can be refused.
    pub fn of(parameters: &Value) -> Client {
        let capabilities = &parameters["capabilities"];
        let encodings = capabilities["general"]["positionEncodings"].as_array().into_iter().flatten();
        let folders = parameters["workspaceFolders"].as_array().into_iter().flatten().map(|folder| &folder["uri"]);
        let uris = folders.chain([&parameters["rootUri"]]).filter_map(|uri| uri.as_str()?.parse().ok());
        Client {
            encoding: encodings.filter_map(|name| Encoding::named(name.as_str()?)).next().unwrap_or(Encoding::Utf16),
            has_snippets: capabilities["textDocument"]["completion"]["completionItem"]["snippetSupport"] == true,
            folders: uris.map(|uri| path_of(&uri)).collect(),
        }
    }

    pub fn server_capabilities(&self) -> Value {
        json!({
            "positionEncoding": self.encoding.name(),
            "textDocumentSync": { "openClose": true, "change": lsp_types::TextDocumentSyncKind::INCREMENTAL, "save": true },
            "hoverProvider": true,
            "completionProvider": { "triggerCharacters": [".", "\""] },
            "signatureHelpProvider": { "triggerCharacters": ["(", ","] },
            "definitionProvider": true,
            "referencesProvider": true,
            "documentHighlightProvider": true,
            "renameProvider": { "prepareProvider": true },
            "documentSymbolProvider": true,
            "codeActionProvider": { "codeActionKinds": ["quickfix"] },
            "documentFormattingProvider": true,
            "semanticTokensProvider": {
                "legend": { "tokenTypes": TOKEN_TYPES, "tokenModifiers": TOKEN_MODIFIERS },
                "full": true,
            },
            "workspace": { "workspaceFolders": { "supported": true, "changeNotifications": true } },
        })
    }
}

/// How the protocol shows a kind: as a token, as a completion and in the outline.
pub fn shown(kind: Kind) -> (&'static str, CompletionItemKind, SymbolKind) {
    use {CompletionItemKind as C, SymbolKind as S};
    match kind {
        Kind::Keyword => ("keyword", C::KEYWORD, S::KEY),
        Kind::Snippet => ("keyword", C::SNIPPET, S::KEY),
        Kind::Comment => ("comment", C::TEXT, S::STRING),
        Kind::Number => ("number", C::VALUE, S::NUMBER),
        Kind::Text => ("string", C::VALUE, S::STRING),
        Kind::Column => ("string", C::FIELD, S::FIELD),
        Kind::File => ("string", C::FILE, S::FILE),
        Kind::Operator => ("operator", C::OPERATOR, S::OPERATOR),
        Kind::Unit => ("type", C::UNIT, S::TYPE_PARAMETER),
        Kind::Builtin | Kind::Function => ("function", C::FUNCTION, S::FUNCTION),
        Kind::Action | Kind::Activity => ("method", C::METHOD, S::METHOD),
        Kind::Type => ("struct", C::STRUCT, S::STRUCT),
        Kind::Enum => ("enum", C::ENUM, S::ENUM),
        Kind::EnumValue => ("enumMember", C::ENUM_MEMBER, S::ENUM_MEMBER),
        Kind::Component => ("class", C::CLASS, S::CLASS),
        Kind::Object => ("namespace", C::MODULE, S::NAMESPACE),
        Kind::Param => ("variable", C::CONSTANT, S::CONSTANT),
        Kind::Data => ("variable", C::CONSTANT, S::ARRAY),
        Kind::Variable | Kind::Local => ("variable", C::VARIABLE, S::VARIABLE),
        Kind::Place => ("property", C::FIELD, S::FIELD),
        Kind::Signal => ("event", C::EVENT, S::EVENT),
        Kind::Attribute => ("property", C::PROPERTY, S::PROPERTY),
        Kind::Parameter => ("parameter", C::VARIABLE, S::VARIABLE),
    }
}
