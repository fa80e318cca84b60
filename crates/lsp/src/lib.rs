//! Internal to Situa: the language server. It translates between the protocol and `situa::shell::ide`, which has all the
//! answers.
//!
//! One thread does the work, in the order of the messages. A model is checked only when no further change is waiting, so
//! that quick typing costs one check.

mod capabilities;
mod documents;
mod positions;
mod problems;
mod requests;

use capabilities::Client;
use documents::Documents;
use lsp_server::{Connection, ErrorCode, Message, Notification, Request, Response};
use lsp_types::notification::{self as notice, Notification as _};
use lsp_types::request::{Request as _, Shutdown};
use serde_json::json;
use std::error::Error;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

/// How long the editor may be silent before the files on the disk are looked at. Not every editor watches them.
const IDLE: Duration = Duration::from_millis(500);

struct Server {
    client: Client,
    documents: Documents,
    published: problems::Published,
    /// What is to be sent once the present message has been dealt with.
    outbox: Vec<Message>,
}

/// Serves one editor on standard input and output. Tells whether it asked for a shutdown before it left.
pub fn serve() -> Result<bool, Box<dyn Error>> {
    let (connection, threads) = Connection::stdio();
    let (id, parameters) = connection.initialize_start()?;
    let client = Client::of(&parameters);
    let info = json!({ "name": "situa", "version": env!("CARGO_PKG_VERSION") });
    connection.initialize_finish(id, json!({ "capabilities": client.server_capabilities(), "serverInfo": info }))?;
    let documents = Documents::new(client.encoding, client.folders.clone());
    let was_shut_down = Server { client, documents, published: Default::default(), outbox: vec![] }.run(&connection);
    drop(connection);
    threads.join()?;
    Ok(was_shut_down)
}

impl Server {
    fn run(mut self, connection: &Connection) -> bool {
        let mut was_shut_down = false;
        loop {
            match connection.receiver.recv_timeout(IDLE) {
                Ok(Message::Notification(exit)) if exit.method == notice::Exit::METHOD => return was_shut_down,
                Ok(Message::Request(request)) if was_shut_down => {
                    self.refuse(request, ErrorCode::InvalidRequest, "the server has been shut down")
                }
                Ok(Message::Request(request)) if request.method == Shutdown::METHOD => {
                    was_shut_down = true;
                    self.outbox.push(Response::new_ok(request.id, ()).into());
                }
                Ok(Message::Request(request)) => {
                    self.guarded(Self::publish);
                    if self.guarded(|server| server.answer(request.clone())).is_none() {
                        self.refuse(request, ErrorCode::InternalError, "this is a fault in Situa: please report it");
                    }
                }
                Ok(Message::Notification(notification)) => _ = self.guarded(|server| server.heed(notification)),
                Err(silence) if silence.is_disconnected() => return was_shut_down,
                Ok(Message::Response(_)) | Err(_) => {}
            }
            if connection.receiver.is_empty() && !was_shut_down {
                self.guarded(Self::publish);
            }
            if self.outbox.drain(..).any(|message| connection.sender.send(message).is_err()) {
                return was_shut_down;
            }
        }
    }

    /// A panic costs one answer, and not the editor's session. Its message goes to standard error, the editor's log.
    fn guarded<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> Option<T> {
        catch_unwind(AssertUnwindSafe(|| work(self))).ok()
    }

    fn refuse(&mut self, request: Request, code: ErrorCode, message: &str) {
        self.outbox.push(Response::new_err(request.id, code as i32, message.into()).into());
    }

    fn notify<N: notice::Notification>(&mut self, parameters: N::Params) {
        self.outbox.push(Notification::new(N::METHOD.into(), parameters).into());
    }

    fn heed(&mut self, Notification { method, params }: Notification) {
        let documents = &mut self.documents;
        let heeded = match method.as_str() {
            notice::DidOpenTextDocument::METHOD => serde_json::from_value(params).map(|it| documents.open(it)),
            notice::DidChangeTextDocument::METHOD => serde_json::from_value(params).map(|it| documents.change(it)),
            notice::DidCloseTextDocument::METHOD => serde_json::from_value(params).map(|it| documents.close(it)),
            notice::DidChangeWorkspaceFolders::METHOD => {
                serde_json::from_value(params).map(|it| documents.change_folders(it))
            }
            _ => Ok(()),
        };
        if let Err(cause) = heeded {
            let message = format!("`{method}` was not understood: {cause}");
            self.notify::<notice::LogMessage>(lsp_types::LogMessageParams {
                typ: lsp_types::MessageType::ERROR,
                message,
            });
        }
    }
}
