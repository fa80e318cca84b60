//! The HTTP server, and its guard.

use crate::document::Document;
use crate::folder::{Folder, is_model};
use crate::session;
use axum::Router;
use axum::extract::{Path, Query, Request, State, WebSocketUpgrade};
use axum::http::{HeaderValue, StatusCode, header};
use axum::middleware::{Next, from_fn_with_state};
use axum::response::{Html, IntoResponse, Response};
use axum::routing::get;
use axum::serve::ListenerExt;
use situa::Error;
use situa::shell::{self, Diagnostic};
use std::collections::HashMap;
use std::ffi::OsString;
use std::io;
use std::net::{Ipv4Addr, SocketAddr, TcpListener};
use std::sync::Arc;

/// Each by its path from `crates/`.
const FILES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/files.rs"));

const INDEX: &str = include_str!("../web/index.html");

/// The page can reach only this server, and runs only its scripts.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; \
                      connect-src 'self'; frame-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

/// For the frame that a report is shown in. It has no origin, and can reach nothing.
const FRAME_POLICY: &str = "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; \
                            img-src data: blob:; frame-ancestors 'self'; sandbox allow-scripts allow-downloads";

/// A studio that has its port, and serves nothing yet.
pub struct Studio {
    listener: TcpListener,
    site: Arc<Site>,
}

pub struct Site {
    pub folder: Folder,
    /// The model that the command named, by its name in the folder.
    pub first_model: Option<String>,
    /// The program and the arguments that start a worker.
    pub launcher: Vec<OsString>,
    /// As a browser names it.
    host: String,
    token: String,
}

impl Studio {
    /// `path` is a folder, or a model that need not exist. Port 0 is any that is free.
    pub fn new(path: &std::path::Path, port: u16, launcher: Vec<OsString>) -> Result<Studio, Error> {
        let (folder, first_model) = subject(path)?;
        let ports = [if port == 0 { usual_port(&folder) } else { port }, port];
        let listener = TcpListener::bind(&ports.map(|port| SocketAddr::from((Ipv4Addr::LOCALHOST, port)))[..])
            .map_err(|cause| {
                Diagnostic::error(format!("cannot listen on port {port}: {cause}"))
                    .hint("leave `--port` out, for a free one")
            })?;
        let address = listener.local_addr().map_err(failed)?.to_string();
        let host = address.strip_suffix(":80").unwrap_or(&address).into();
        let mut bytes = [0; 16];
        getrandom::fill(&mut bytes).map_err(failed)?;
        let token = format!("{:032x}", u128::from_le_bytes(bytes));
        Ok(Studio { listener, site: Arc::new(Site { folder, first_model, launcher, host, token }) })
    }

    pub fn address(&self) -> String {
        format!("http://{}/?token={}", self.site.host, self.site.token)
    }

    pub fn open_browser(&self) -> io::Result<()> {
        open::that_detached(self.address())
    }

    /// Until the process ends. Nothing is left to do then, since every edit is on the disk.
    pub fn serve(self) -> Result<(), Error> {
        let Studio { listener, site } = self;
        let router = Router::new()
            .route("/", get(index))
            .route("/{token}/socket", get(socket))
            .route("/{token}/{*path}", get(file))
            .layer(from_fn_with_state(site.clone(), guard))
            .with_state(site);
        // With one thread, no two edits of a file can interleave.
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(failed)?;
        let serving = runtime.block_on(async {
            listener.set_nonblocking(true)?;
            let listener = tokio::net::TcpListener::from_std(listener)?.tap_io(|stream| drop(stream.set_nodelay(true)));
            axum::serve(listener, router).await
        });
        serving.map_err(failed)
    }
}

/// A browser keeps its storage by port, and that has the edits that were made after the last studio ended.
fn usual_port(folder: &Folder) -> u16 {
    20_000 + (crc32fast::hash(folder.root.as_os_str().as_encoded_bytes()) % 10_000) as u16
}

fn failed(cause: impl std::fmt::Display) -> Error {
    shell::unfinished(format!("cannot serve the studio: {cause}"))
}

fn subject(path: &std::path::Path) -> Result<(Folder, Option<String>), Diagnostic> {
    let refused = |cause: io::Error| Diagnostic::error(format!("cannot open `{}`: {cause}", path.display()));
    if path.is_dir() {
        return Ok((Folder::new(path).map_err(refused)?, None));
    }
    let Some(name) = path.file_name().and_then(|name| name.to_str()).filter(|_| is_model(path)) else {
        let error = Diagnostic::error(format!("`{}` is no folder, and does not end in `.situa`", path.display()));
        return Err(error.hint("`situa import` turns a file of another format into model text"));
    };
    let parent = path.parent().filter(|parent| !parent.as_os_str().is_empty());
    let folder = Folder::new(parent.unwrap_or(".".as_ref())).map_err(refused)?;
    Document::new(&folder, name).and_then(|document| document.view()).map_err(refused)?;
    Ok((folder, Some(name.into())))
}

impl Site {
    /// The page has the token in its query. All else has it as the start of its path, which an import keeps. A cookie
    /// would go to every other server on this machine too.
    fn admits(&self, request: &Request) -> bool {
        let all = |name| request.headers().get_all(name).iter().map(HeaderValue::as_bytes).collect::<Vec<_>>();
        let origin = format!("http://{}", self.host);
        let token = match request.uri().path() {
            "/" => {
                Query::<HashMap<String, String>>::try_from_uri(request.uri()).ok().and_then(|mut it| it.remove("token"))
            }
            path => path.split('/').nth(1).map(String::from),
        };
        all(header::HOST) == [self.host.as_bytes()]
            && all(header::ORIGIN).iter().all(|&it| it == origin.as_bytes())
            && token.is_some_and(|token| self.is_token(&token))
    }

    /// It takes as long however much of the guess is right.
    fn is_token(&self, guess: &str) -> bool {
        let differences = guess.bytes().zip(self.token.bytes()).fold(0, |found, (a, b)| found | (a ^ b));
        guess.len() == self.token.len() && differences == 0
    }
}

async fn guard(State(site): State<Arc<Site>>, request: Request, next: Next) -> Response {
    if !site.admits(&request) {
        return StatusCode::FORBIDDEN.into_response();
    }
    let policy = if request.uri().path().ends_with("/frame.html") { FRAME_POLICY } else { POLICY };
    let mut response = next.run(request).await;
    let headers = [
        (header::CONTENT_SECURITY_POLICY, policy),
        (header::REFERRER_POLICY, "same-origin"),
        (header::CACHE_CONTROL, "no-store"),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    ];
    response.headers_mut().extend(headers.map(|(name, value)| (name, HeaderValue::from_static(value))));
    response
}

async fn index(State(site): State<Arc<Site>>) -> Html<String> {
    Html(INDEX.replace("TOKEN", &site.token))
}

async fn file(Path((_, path)): Path<(String, String)>) -> Response {
    let kind = match path.rsplit('.').next() {
        Some("js") => "text/javascript; charset=utf-8",
        Some("css") => "text/css; charset=utf-8",
        Some("html") => "text/html; charset=utf-8",
        _ => "text/plain; charset=utf-8",
    };
    match FILES.iter().find(|(name, _)| *name == path) {
        Some(&(_, text)) => ([(header::CONTENT_TYPE, kind)], text).into_response(),
        None => StatusCode::NOT_FOUND.into_response(),
    }
}

async fn socket(State(site): State<Arc<Site>>, upgrade: WebSocketUpgrade) -> Response {
    upgrade.on_upgrade(|socket| session::attend(socket, site))
}
