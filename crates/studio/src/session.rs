//! One tab's connection. `web/data.d.ts` has its messages, as the page sees them.

use crate::document::{Document, Edit, Rewrite};
use crate::inputs::Inputs;
use crate::server::Site;
use crate::workers::{Lane, Workers};
use axum::extract::ws::{Message, WebSocket};
use serde::Deserialize;
use serde_json::{Value, json};
use situa::Example;
use std::io;
use std::sync::Arc;
use std::time::Duration;
use tokio::time::MissedTickBehavior;

/// How often the disk is looked at. Unlike notifications, this works on network drives too.
const PULSE: Duration = Duration::from_millis(150);

#[derive(Deserialize)]
#[serde(tag = "do", rename_all = "lowercase")]
enum Order {
    List,
    Example {
        name: String,
    },
    /// From now on the tab hears of each change of this model's text.
    Open {
        path: String,
    },
    Edit {
        path: String,
        #[serde(flatten)]
        edit: Edit,
    },
    /// Other models than the open one get these texts, as unsaved edits.
    Rewrite {
        texts: Vec<Rewrite>,
    },
    /// The edits of other models than the open one.
    Save {
        paths: Vec<String>,
    },
    /// From now on the tab hears when one of these files changes.
    Watch {
        paths: Vec<String>,
    },
    /// If it is to be done `afresh`, the lane's worker ends first.
    Work {
        lane: Lane,
        afresh: bool,
        job: Value,
    },
    End {
        lane: Lane,
    },
}

struct Session {
    site: Arc<Site>,
    workers: Workers,
    /// The open model, and what the tab was last told of it.
    open: Option<(String, Value)>,
    inputs: Inputs,
}

pub async fn attend(mut socket: WebSocket, site: Arc<Site>) {
    let mut session = Session { workers: Workers::new(site.clone()), site, open: None, inputs: Inputs::default() };
    let mut pulse = tokio::time::interval(PULSE);
    pulse.set_missed_tick_behavior(MissedTickBehavior::Delay);
    loop {
        let news = tokio::select! {
            message = socket.recv() => match message {
                Some(Ok(Message::Text(text))) => session.obey(&text).await.map(|reply| reply.to_string()),
                Some(Ok(_)) => None,
                _ => return,
            },
            line = session.workers.hear() => Some(line),
            _ = pulse.tick() => session.news().map(|it| it.to_string()),
        };
        if let Some(news) = news
            && socket.send(Message::text(news)).await.is_err()
        {
            return;
        }
    }
}

fn refusal(what: String, cause: impl std::fmt::Display) -> Value {
    json!({"type": "refused", "message": format!("Cannot {what}: {cause}.")})
}

fn cannot_write(path: &str, cause: io::Error) -> String {
    format!("Cannot write {path}: {cause}.")
}

impl Session {
    async fn obey(&mut self, text: &str) -> Option<Value> {
        let order = match serde_json::from_str(text) {
            Ok(order) => order,
            Err(cause) => return Some(refusal("understand the page".into(), cause)),
        };
        let folder = &self.site.folder;
        match order {
            Order::List => {
                let examples = Example::all().into_iter().map(|it| json!({"name": it.name(), "summary": it.summary()}));
                Some(json!({
                    "type": "folder",
                    "path": folder.root.to_string_lossy(),
                    "first_model": self.site.first_model,
                    "models": folder.models(),
                    "examples": examples.collect::<Value>(),
                }))
            }
            Order::Example { name } => Some(match folder.take_example(&name) {
                Ok(path) => json!({"type": "taken", "path": path}),
                Err(cause) => refusal(format!("copy the example {name}"), cause),
            }),
            Order::Open { path } => {
                self.open = Some((path, Value::Null));
                self.news_of_text()
            }
            Order::Edit { path, edit } => {
                let outcome = Document::new(folder, &path).and_then(|document| document.edit(edit));
                let news = self.text_of(&path);
                self.open.iter_mut().filter(|(open, _)| *open == path).for_each(|(_, told)| *told = news.clone());
                Some(json!({
                    "type": "edited",
                    "is_taken": outcome.as_ref().is_ok_and(|&is_taken| is_taken),
                    "error": outcome.err().map(|cause| cannot_write(&path, cause)),
                    "view": news.get("view"),
                }))
            }
            Order::Rewrite { texts } => Some(json!({"type": "written", "error": self.rewrite(texts).err()})),
            Order::Save { paths } => {
                let save = |path: &String| {
                    Document::new(folder, path).and_then(|it| it.save()).map_err(|cause| cannot_write(path, cause))
                };
                Some(json!({"type": "written", "error": paths.iter().try_for_each(save).err()}))
            }
            Order::Watch { paths } => {
                self.inputs.watch(folder, paths);
                self.inputs.news(folder)
            }
            Order::Work { lane, afresh, job } => {
                if afresh {
                    self.workers.end(lane);
                }
                let sent = self.workers.send(lane, &job).await;
                sent.err().map(|cause| json!({"type": "ended", "lane": lane, "why": cause.to_string()}))
            }
            Order::End { lane } => {
                self.workers.end(lane);
                None
            }
        }
    }

    fn text_of(&self, path: &str) -> Value {
        match Document::new(&self.site.folder, path).and_then(|document| document.view()) {
            Ok(view) => json!({"type": "document", "view": view}),
            Err(cause) => refusal(format!("open {path}"), cause),
        }
    }

    fn news(&mut self) -> Option<Value> {
        self.news_of_text().or_else(|| self.inputs.news(&self.site.folder))
    }

    fn news_of_text(&mut self) -> Option<Value> {
        let news = self.text_of(&self.open.as_ref()?.0);
        let (_, told) = self.open.as_mut()?;
        (std::mem::replace(told, news.clone()) != news).then_some(news)
    }

    /// All of them, or none if one has changed since it was read.
    fn rewrite(&self, texts: Vec<Rewrite>) -> Result<(), String> {
        let mut documents = vec![];
        for Rewrite { path, over, .. } in &texts {
            let cannot = |cause| cannot_write(path, cause);
            let document = Document::new(&self.site.folder, path).map_err(cannot)?;
            if document.view().map_err(cannot)?.stamp != *over {
                return Err(format!("{path} has changed meanwhile; try again."));
            }
            documents.push((path.clone(), document));
        }
        let mut all = documents.into_iter().zip(texts);
        all.try_for_each(|((path, document), text)| document.rewrite(text).map_err(|cause| cannot_write(&path, cause)))
    }
}
