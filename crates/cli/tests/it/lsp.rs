//! `situa lsp`, driven through its protocol.

use crate::harness::Folder;
use serde_json::{Value, json};
use std::collections::VecDeque;
use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdout, Stdio};

struct Editor {
    folder: Folder,
    server: Child,
    answers: BufReader<ChildStdout>,
    /// The notifications that came while a response was awaited.
    heard: VecDeque<Value>,
    initialized: Value,
}

impl Editor {
    fn start(files: &[(&str, &str)], capabilities: Value) -> Editor {
        let folder = Folder::with(files);
        let mut server = folder.command("lsp").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let answers = BufReader::new(server.stdout.take().unwrap());
        let mut editor = Editor { folder, server, answers, heard: VecDeque::new(), initialized: Value::Null };
        editor.initialized =
            editor.ask("initialize", json!({ "rootUri": editor.uri(""), "capabilities": capabilities }));
        editor.tell("initialized", json!({}));
        editor
    }

    /// With a text that is not saved.
    fn on(text: &str) -> Editor {
        let mut editor = Editor::start(&[], json!({}));
        editor.open("model.situa", text);
        editor
    }

    fn uri(&self, name: &str) -> String {
        format!("file://{}/{name}", self.folder.path().display())
    }

    fn send(&mut self, mut message: Value) {
        message["jsonrpc"] = "2.0".into();
        let body = message.to_string();
        write!(self.server.stdin.as_mut().unwrap(), "Content-Length: {}\r\n\r\n{body}", body.len()).unwrap();
    }

    fn receive(&mut self) -> Value {
        let mut header = String::new();
        while !header.ends_with("\r\n\r\n") {
            assert!(self.answers.read_line(&mut header).unwrap() > 0, "the server has ended");
        }
        let mut body = vec![0; header.trim().strip_prefix("Content-Length: ").unwrap().parse().unwrap()];
        self.answers.read_exact(&mut body).unwrap();
        serde_json::from_slice(&body).unwrap()
    }

    fn tell(&mut self, method: &str, params: Value) {
        self.send(json!({ "method": method, "params": params }));
    }

    /// The result, or else the error.
    fn ask(&mut self, method: &str, params: Value) -> Value {
        self.send(json!({ "id": 1, "method": method, "params": params }));
        loop {
            let message = self.receive();
            if message["id"] == 1 {
                return message.get("result").unwrap_or(&message["error"]).clone();
            }
            self.heard.push_back(message);
        }
    }

    /// Of `model.situa`, with further parameters.
    fn ask_at(&mut self, method: &str, [line, character]: [u32; 2], mut params: Value) -> Value {
        params["textDocument"] = json!({ "uri": self.uri("model.situa") });
        params["position"] = json!({ "line": line, "character": character });
        self.ask(&format!("textDocument/{method}"), params)
    }

    fn open(&mut self, name: &str, text: &str) {
        let document = json!({ "uri": self.uri(name), "languageId": "situa", "version": 1, "text": text });
        self.tell("textDocument/didOpen", json!({ "textDocument": document }));
    }

    fn change(&mut self, name: &str, version: u32, changes: Value) {
        let document = json!({ "uri": self.uri(name), "version": version });
        self.tell("textDocument/didChange", json!({ "textDocument": document, "contentChanges": changes }));
    }

    /// The parameters of the next notification that passes the test.
    fn hear(&mut self, test: impl Fn(&Value) -> bool) -> Value {
        loop {
            let message = self.heard.pop_front().unwrap_or_else(|| self.receive());
            if test(&message["params"]) {
                return message["params"].clone();
            }
        }
    }

    fn diagnostics(&mut self, name: &str) -> Value {
        let uri = self.uri(name);
        self.hear(|params| params["uri"] == uri)["diagnostics"].clone()
    }
}

impl Drop for Editor {
    fn drop(&mut self) {
        drop(self.server.stdin.take());
        self.server.wait().unwrap();
    }
}

fn range(line: u32, start: u32, end: u32) -> Value {
    json!({ "start": { "line": line, "character": start }, "end": { "line": line, "character": end } })
}

/// `𝛼` takes four bytes, and two units of UTF-16.
const MODEL: &str = "param 𝛼 = 2 kg  # 🙂 *mass*\r\nmeasure 𝛽 = 𝛼 + 𝛼a\r\n";

#[test]
fn an_error_is_shown_fixed_and_gone() {
    let mut editor = Editor::on(MODEL);
    let error = editor.diagnostics("model.situa")[0].clone();
    assert_eq!((&error["range"], &error["severity"]), (&range(1, 18, 21), &json!(1)));
    assert_eq!(error["message"], "there is nothing named `𝛼a` here\nhint: did you mean `𝛼`?");

    let actions =
        editor.ask_at("codeAction", [0, 0], json!({ "range": range(1, 20, 20), "context": { "diagnostics": [] } }));
    let edit = &actions[0]["edit"]["changes"][editor.uri("model.situa")][0];
    editor.change("model.situa", 2, json!([{ "range": edit["range"], "text": edit["newText"] }]));
    assert_eq!(editor.diagnostics("model.situa"), json!([]));

    // A column past the end of its line is that end, before the CR.
    editor.change(
        "model.situa",
        3,
        json!([{ "range": range(1, 99, 99), "text": " + 1 m" }, { "range": range(0, 0, 0), "text": "\r\n" }]),
    );
    assert_eq!(editor.diagnostics("model.situa")[0]["range"], range(2, 23, 26));
    editor.tell("textDocument/didClose", json!({ "textDocument": { "uri": editor.uri("model.situa") } }));
    assert_eq!(editor.diagnostics("model.situa"), json!([]));
}

#[test]
fn columns_count_what_the_editor_asks_for() {
    for (encoding, start, end) in [("utf-8", 22, 27), ("utf-16", 18, 21), ("utf-32", 16, 18)] {
        let mut editor = Editor::start(&[], json!({ "general": { "positionEncodings": [encoding] } }));
        assert_eq!(editor.initialized["capabilities"]["positionEncoding"], encoding);
        editor.open("model.situa", MODEL);
        assert_eq!(editor.diagnostics("model.situa")[0]["range"], range(1, start, end));
    }
}

#[test]
fn a_name_has_a_hover_a_definition_an_outline_and_a_colour() {
    let mut editor = Editor::on(MODEL);
    let hover = editor.ask_at("hover", [1, 13], json!({}));
    assert_eq!(
        hover["contents"]["value"],
        "```situa\nparam 𝛼 = 2 kg\n```\n\na param, in kg, equal to 2 kg\n\n🙂 \\*mass\\*"
    );
    assert_eq!(hover["range"], range(1, 13, 15));
    assert_eq!(
        editor.ask_at("definition", [1, 14], json!({})),
        json!({ "uri": editor.uri("model.situa"), "range": range(0, 6, 8) })
    );
    assert_eq!(
        editor.ask_at("documentHighlight", [0, 6], json!({})),
        json!([{ "range": range(0, 6, 8) }, { "range": range(1, 13, 15) }])
    );
    assert_eq!(editor.ask_at("documentSymbol", [0, 0], json!({}))[1]["selectionRange"], range(1, 8, 10));

    let data = editor.ask_at("semanticTokens/full", [0, 0], json!({}))["data"].clone();
    let types = &editor.initialized["capabilities"]["semanticTokensProvider"]["legend"]["tokenTypes"];
    let token = |it: &[Value]| {
        format!("{} {} {} {}", it[0], it[1], it[2], types[it[3].as_u64().unwrap() as usize].as_str().unwrap())
    };
    assert_eq!(
        data.as_array().unwrap().chunks(5).map(token).take(8).collect::<Vec<_>>().join(", "),
        "0 0 5 keyword, 0 6 2 variable, 0 3 1 operator, 0 2 1 number, 0 2 2 type, 0 4 11 comment, 1 0 7 keyword, 0 8 2 variable"
    );
}

#[test]
fn a_call_is_completed_and_has_a_signature() {
    let mut editor = Editor::on("fn f(𝛼, 𝛽) = 𝛼\r\nparam 𝛾x = 1\r\nlet a = f(1, 𝛾");
    let item = editor
        .ask_at("completion", [2, 15], json!({}))
        .as_array()
        .unwrap()
        .iter()
        .find(|it| it["label"] == "𝛾x")
        .cloned();
    assert_eq!(item.unwrap()["textEdit"], json!({ "range": range(2, 13, 15), "newText": "𝛾x" }));
    let help = editor.ask_at("signatureHelp", [2, 15], json!({}));
    assert_eq!(
        (&help["activeParameter"], &help["signatures"][0]["parameters"][1]["label"]),
        (&json!(1), &json!([6, 8]))
    );
}

#[test]
fn snippets_are_only_for_an_editor_that_has_them() {
    for has_snippets in [false, true] {
        let mut editor = Editor::start(
            &[],
            json!({ "textDocument": { "completion": { "completionItem": { "snippetSupport": has_snippets } } } }),
        );
        editor.open("model.situa", "tra");
        assert_eq!(editor.ask_at("completion", [0, 3], json!({})).to_string().contains("${1:"), has_snippets);
    }
}

#[test]
fn a_rename_crosses_use_and_warns_of_random_numbers() {
    let files = [
        ("my parts/𝛼.situa", "action 𝛼 { delay uniform(1, 2) }\r\n"),
        ("other.situa", "use \"my parts/𝛼.situa\"\ntransition t { 𝛼() }"),
    ];
    let mut editor = Editor::start(&files, json!({}));
    editor.open("model.situa", "use \"my parts/𝛼.situa\"\r\ntransition u { 𝛼(); 𝛼() }");
    assert_eq!(
        editor
            .ask_at("references", [1, 15], json!({ "context": { "includeDeclaration": false } }))
            .as_array()
            .unwrap()
            .len(),
        3
    );
    assert_eq!(editor.ask_at("prepareRename", [1, 15], json!({})), range(1, 15, 17));
    let changes = editor.ask_at("rename", [1, 15], json!({ "newName": "rest" }))["changes"].clone();
    assert_eq!(
        changes[editor.uri("my%20parts/%F0%9D%9B%BC.situa")],
        json!([{ "range": range(0, 7, 9), "newText": "rest" }])
    );
    assert_eq!(changes[editor.uri("model.situa")][1]["range"], range(1, 21, 23));
    assert_eq!(changes[editor.uri("other.situa")][0]["range"], range(1, 15, 17));
    assert!(
        editor.hear(|params| params["type"] == 2)["message"]
            .as_str()
            .unwrap()
            .contains("random numbers of `u` and `t`")
    );
    assert!(
        editor.ask_at("rename", [1, 15], json!({ "newName": "1" }))["message"].as_str().unwrap().contains("no name")
    );
}

#[test]
fn a_model_follows_the_files_that_it_reads() {
    let mut editor = Editor::start(&[("parts.situa", "fn f(x) = x"), ("e.csv", "e\none\n")], json!({}));
    editor.open("model.situa", "use \"parts.situa\"\nenum E = read(\"e.csv\")\nmeasure m = f(E.one == E.one)");
    assert_eq!(editor.diagnostics("model.situa"), json!([]));
    editor.open("parts.situa", "fn g(x) = x");
    assert_eq!(editor.diagnostics("model.situa")[0]["range"], range(2, 12, 13));
    editor.change("parts.situa", 2, json!([{ "text": "fn f(x) = x" }]));
    assert_eq!(editor.diagnostics("model.situa"), json!([]));
    // The editor says nothing of this change.
    editor.folder.write("e.csv", "e\nother\n");
    assert_ne!(editor.diagnostics("model.situa"), json!([]));
}

#[test]
fn a_definition_in_std_is_a_file_that_can_be_shown() {
    let mut editor = Editor::on("use std\nobject t = MixingTank(1, 1, 1)");
    let place = editor.ask_at("definition", [1, 12], json!({}));
    let text = std::fs::read_to_string(place["uri"].as_str().unwrap().strip_prefix("file://").unwrap()).unwrap();
    assert!(
        text.lines()
            .nth(place["range"]["start"]["line"].as_u64().unwrap() as usize)
            .unwrap()
            .starts_with("component MixingTank")
    );
}

#[test]
fn formatting_edits_only_the_spaces_and_never_a_broken_text() {
    let options = json!({ "options": { "tabSize": 8, "insertSpaces": false } });
    let mut editor = Editor::on("measure 𝛼  = 1\r\n\r\n\r\n");
    let gap = json!({ "start": { "line": 0, "character": 15 }, "end": { "line": 3, "character": 0 } });
    let edits = json!([{ "range": range(0, 10, 12), "newText": " " }, { "range": gap, "newText": "\r\n" }]);
    assert_eq!(editor.ask_at("formatting", [0, 0], options.clone()), edits);
    editor.change("model.situa", 2, json!([{ "text": "measure  a = (" }]));
    assert_eq!(editor.ask_at("formatting", [0, 0], options), Value::Null);
}

#[test]
fn a_wrong_message_gets_an_error_and_the_server_goes_on_until_it_is_told_to_end() {
    let mut editor = Editor::start(&[], json!({}));
    assert_eq!(editor.ask("no/such", json!({}))["code"], -32601);
    assert_eq!(editor.ask("textDocument/hover", json!({ "position": 1 }))["code"], -32602);
    editor.tell("textDocument/didChange", json!(1));
    assert_eq!(editor.ask_at("hover", [9, 9], json!({})), Value::Null);
    let new = json!({ "uri": "untitled:Untitled-1", "languageId": "situa", "version": 1, "text": "let" });
    editor.tell("textDocument/didOpen", json!({ "textDocument": new }));
    assert_eq!(editor.hear(|params| params["uri"] == "untitled:Untitled-1")["diagnostics"][0]["range"], range(0, 3, 3));
    assert_eq!(editor.ask("shutdown", Value::Null), Value::Null);
    editor.tell("exit", Value::Null);
    assert_eq!(editor.server.wait().unwrap().code(), Some(0));
}
