//! The answer to each request.

use crate::Server;
use crate::capabilities::{TOKEN_TYPES, shown};
use crate::documents::path_of;
use crate::positions::Lines;
use lsp_server::{ErrorCode, Response};
use lsp_types::notification::ShowMessage;
use lsp_types::request::{self as ask, Request};
use lsp_types::*;
use situa::shell::ide::{self, Kind};

/// An error is a refusal, which the editor shows to its user.
type Answer<R> = Result<<R as Request>::Result, String>;

fn markdown(value: String) -> MarkupContent {
    MarkupContent { kind: MarkupKind::Markdown, value }
}

fn documentation(text: String) -> Option<Documentation> {
    (!text.is_empty()).then(|| Documentation::MarkupContent(markdown(text)))
}

/// In a fence that nothing in it can close.
fn fenced(language: &str, text: &str) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}{language}\n{text}\n{fence}")
}

impl Server {
    pub fn answer(&mut self, request: lsp_server::Request) {
        self.documents.forget_lines();
        match request.method.as_str() {
            ask::HoverRequest::METHOD => self.reply::<ask::HoverRequest>(request, Self::hover),
            ask::Completion::METHOD => self.reply::<ask::Completion>(request, Self::completion),
            ask::SignatureHelpRequest::METHOD => self.reply::<ask::SignatureHelpRequest>(request, Self::signature),
            ask::GotoDefinition::METHOD => self.reply::<ask::GotoDefinition>(request, Self::definition),
            ask::References::METHOD => self.reply::<ask::References>(request, Self::references),
            ask::DocumentHighlightRequest::METHOD => {
                self.reply::<ask::DocumentHighlightRequest>(request, Self::highlights)
            }
            ask::PrepareRenameRequest::METHOD => self.reply::<ask::PrepareRenameRequest>(request, Self::prepare_rename),
            ask::Rename::METHOD => self.reply::<ask::Rename>(request, Self::rename),
            ask::DocumentSymbolRequest::METHOD => self.reply::<ask::DocumentSymbolRequest>(request, Self::outline),
            ask::SemanticTokensFullRequest::METHOD => {
                self.reply::<ask::SemanticTokensFullRequest>(request, Self::tokens)
            }
            ask::CodeActionRequest::METHOD => self.reply::<ask::CodeActionRequest>(request, Self::fixes),
            ask::Formatting::METHOD => self.reply::<ask::Formatting>(request, Self::format),
            _ => self.refuse(request, ErrorCode::MethodNotFound, "the server does not know this request"),
        }
    }

    fn reply<R: Request>(&mut self, request: lsp_server::Request, answer: fn(&mut Self, R::Params) -> Answer<R>) {
        let response = match serde_json::from_value(request.params).map(|parameters| answer(self, parameters)) {
            Ok(Ok(result)) => Response::new_ok(request.id, result),
            Ok(Err(refusal)) => Response::new_err(request.id, ErrorCode::RequestFailed as i32, refusal),
            Err(cause) => Response::new_err(request.id, ErrorCode::InvalidParams as i32, cause.to_string()),
        };
        self.outbox.push(response.into());
    }

    fn hover(&mut self, asked: HoverParams) -> Answer<ask::HoverRequest> {
        let (path, offset) = self.documents.cursor(&asked.text_document_position_params);
        Ok(self.documents.workspace.hover(&path, offset).map(|hover| {
            let code = if hover.code.is_empty() { hover.code } else { fenced("situa", &hover.code) };
            let parts = [code, ide::as_markdown(&hover.facts), hover.documentation];
            let text = parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n\n");
            let range = Some(self.documents.lines(&path).range(&hover.range));
            Hover { contents: HoverContents::Markup(markdown(text)), range }
        }))
    }

    fn completion(&mut self, asked: CompletionParams) -> Answer<ask::Completion> {
        let (path, offset) = self.documents.cursor(&asked.text_document_position);
        let found = self.documents.workspace.completions(&path, offset);
        let range = self.documents.lines(&path).range(&found.range);
        let offered = found.items.into_iter().filter(|item| !item.is_snippet || self.client.has_snippets);
        let item = |(rank, item): (usize, ide::Completion)| CompletionItem {
            kind: Some(shown(item.kind).1),
            detail: Some(item.detail).filter(|detail| !detail.is_empty()),
            documentation: documentation(item.documentation),
            sort_text: Some(format!("{rank:06}")),
            insert_text_format: item.is_snippet.then_some(InsertTextFormat::SNIPPET),
            text_edit: Some(TextEdit::new(range, item.insert).into()),
            label: item.label,
            ..CompletionItem::default()
        };
        Ok(Some(CompletionResponse::Array(offered.enumerate().map(item).collect())))
    }

    fn signature(&mut self, asked: SignatureHelpParams) -> Answer<ask::SignatureHelpRequest> {
        let (path, offset) = self.documents.cursor(&asked.text_document_position_params);
        Ok(self.documents.workspace.signature(&path, offset).map(|found| {
            let column = |offset: usize| self.client.encoding.length(&found.label[..offset]);
            let parameter = |bytes: &std::ops::Range<usize>| ParameterInformation {
                label: ParameterLabel::LabelOffsets([column(bytes.start), column(bytes.end)]),
                documentation: None,
            };
            // An editor takes no active parameter to mean the first.
            let active_parameter = Some(found.active.unwrap_or(found.parameters.len()) as u32);
            let signature = SignatureInformation {
                parameters: Some(found.parameters.iter().map(parameter).collect()),
                label: found.label,
                documentation: documentation(found.documentation),
                active_parameter,
            };
            SignatureHelp { signatures: vec![signature], active_signature: Some(0), active_parameter }
        }))
    }

    fn definition(&mut self, asked: GotoDefinitionParams) -> Answer<ask::GotoDefinition> {
        let (path, offset) = self.documents.cursor(&asked.text_document_position_params);
        let place = self.documents.workspace.definition(&path, offset);
        Ok(place.and_then(|place| self.documents.location(&place)).map(GotoDefinitionResponse::Scalar))
    }

    fn references(&mut self, asked: ReferenceParams) -> Answer<ask::References> {
        let (path, offset) = self.documents.cursor(&asked.text_document_position);
        let places = self.documents.workspace.references(&path, offset);
        let wanted = places.iter().skip(usize::from(!asked.context.include_declaration));
        Ok(Some(wanted.filter_map(|place| self.documents.location(place)).collect()))
    }

    fn highlights(&mut self, asked: DocumentHighlightParams) -> Answer<ask::DocumentHighlightRequest> {
        let (path, offset) = self.documents.cursor(&asked.text_document_position_params);
        let lines = self.documents.lines(&path);
        let found = self.documents.workspace.occurrences(&path, offset);
        Ok(Some(found.iter().map(|bytes| DocumentHighlight { range: lines.range(bytes), kind: None }).collect()))
    }

    fn prepare_rename(&mut self, asked: TextDocumentPositionParams) -> Answer<ask::PrepareRenameRequest> {
        let (path, offset) = self.documents.cursor(&asked);
        let bytes = self.documents.workspace.renamable(&path, offset)?;
        Ok(Some(PrepareRenameResponse::Range(self.documents.lines(&path).range(&bytes))))
    }

    fn rename(&mut self, asked: RenameParams) -> Answer<ask::Rename> {
        let (path, offset) = self.documents.cursor(&asked.text_document_position);
        let ide::Rename { edits, warning } = self.documents.workspace.rename(&path, offset, &asked.new_name)?;
        if let Some(message) = warning {
            self.notify::<ShowMessage>(ShowMessageParams { typ: MessageType::WARNING, message });
        }
        Ok(Some(self.documents.workspace_edit(edits)))
    }

    fn outline(&mut self, asked: DocumentSymbolParams) -> Answer<ask::DocumentSymbolRequest> {
        let path = path_of(&asked.text_document.uri);
        let lines = self.documents.lines(&path);
        Ok(Some(DocumentSymbolResponse::Nested(symbols(self.documents.workspace.outline(&path), &lines))))
    }

    fn tokens(&mut self, asked: SemanticTokensParams) -> Answer<ask::SemanticTokensFullRequest> {
        let path = path_of(&asked.text_document.uri);
        let (lines, encoding) = (self.documents.lines(&path), self.client.encoding);
        let (mut data, mut line, mut previous) = (vec![], 0, 0);
        for token in self.documents.workspace.tokens(&path) {
            // Each is placed from the one before, so a long line is not counted again for each.
            let between = lines.text.get(previous..token.range.start).unwrap_or_default();
            let (delta_line, delta_start) = match between.contains(['\n', '\r']) {
                true => {
                    let at = lines.position(token.range.start);
                    (at.line - line, at.character)
                }
                false => (0, encoding.length(between)),
            };
            // In the order of `TOKEN_MODIFIERS`.
            let modifiers =
                [token.is_declaration, matches!(token.kind, Kind::Param | Kind::Data), token.kind == Kind::Builtin];
            data.push(SemanticToken {
                delta_line,
                delta_start,
                length: encoding.length(lines.text.get(token.range.clone()).unwrap_or_default()),
                token_type: TOKEN_TYPES.iter().position(|name| *name == shown(token.kind).0).unwrap_or(0) as u32,
                token_modifiers_bitset: (0..).zip(modifiers).map(|(bit, is_set)| u32::from(is_set) << bit).sum(),
            });
            line += delta_line;
            previous = token.range.start;
        }
        Ok(Some(SemanticTokens { result_id: None, data }.into()))
    }

    fn fixes(&mut self, asked: CodeActionParams) -> Answer<ask::CodeActionRequest> {
        let path = path_of(&asked.text_document.uri);
        let wanted = self.documents.lines(&path).bytes(asked.range);
        let mut problems = self.published.get(&path).map(|(_, problems)| problems.clone()).unwrap_or_default();
        problems.retain(|it| it.place.range.start <= wanted.end && wanted.start <= it.place.range.end);
        let mut actions = vec![];
        for problem in problems {
            for ide::Fix { title, edits } in problem.fixes.clone() {
                actions.push(CodeActionOrCommand::CodeAction(CodeAction {
                    title,
                    kind: Some(CodeActionKind::QUICKFIX),
                    diagnostics: Some(vec![self.diagnostic(&problem)]),
                    edit: Some(self.documents.workspace_edit(edits)),
                    is_preferred: Some(true),
                    ..CodeAction::default()
                }));
            }
        }
        Ok(Some(actions))
    }

    /// A text with a syntax error gets no edits and no refusal, which would be shown each time that it is saved.
    fn format(&mut self, asked: DocumentFormattingParams) -> Answer<ask::Formatting> {
        let path = path_of(&asked.text_document.uri);
        let lines = self.documents.lines(&path);
        Ok(ide::format(&path, &lines.text).ok().map(|styled| {
            let edits = ide::spacing_edits(&lines.text, &styled).into_iter();
            edits.map(|(bytes, text)| TextEdit::new(lines.range(&bytes), text.into())).collect()
        }))
    }
}

// The protocol's type has a field that is deprecated, and no default.
#[allow(deprecated)]
fn symbols(all: Vec<ide::Symbol>, lines: &Lines) -> Vec<DocumentSymbol> {
    let symbol = |symbol: ide::Symbol| DocumentSymbol {
        name: symbol.name,
        detail: Some(symbol.detail).filter(|detail| !detail.is_empty()),
        kind: shown(symbol.kind).2,
        tags: None,
        deprecated: None,
        range: lines.range(&symbol.range),
        selection_range: lines.range(&symbol.name_range),
        children: Some(symbols(symbol.children, lines)),
    };
    all.into_iter().map(symbol).collect()
}
