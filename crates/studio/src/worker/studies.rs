//! The jobs of a study: its answer, its report and its workbook.

use super::{Subject, Voice, Worker, misunderstood};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use situa::shell::studio::{self, Preview};
use situa::shell::{self, Listener, Request};
use situa::{Answer, Error, Outputs};

impl Listener for Voice {
    fn searched(&self, words: &str) {
        self.say("searched", words);
    }
}

impl Worker {
    pub(super) fn study(&mut self, subject: &Subject, question: &Value, voice: Voice) -> Result<(), Error> {
        self.answer = None;
        let question = shell::question(&question.to_string()).map_err(misunderstood)?;
        let model = subject.model(self.source(subject), self.machine(voice));
        voice.say("command", Preview::new(&model)?.command(&question));
        let outputs = Outputs::default();
        let answer = Request { listener: &voice, ..Request::new(&outputs) }.ask(&model, &question)?;
        let warnings: Value = answer.warnings().iter().map(shell::message_json).collect();
        let has_workbook = shell::study_command(&answer).is_some();
        voice.say("answer", json!({"text": answer.to_string(), "warnings": warnings, "has_workbook": has_workbook}));
        self.answer.insert(answer).error().map_or(Ok(()), Err)
    }

    pub(super) fn report(&self, voice: Voice) -> Result<(), Error> {
        voice.say("report", self.answer()?.to_html(&[])?);
        Ok(())
    }

    pub(super) fn workbook(&self, voice: Voice) -> Result<(), Error> {
        let (bytes, warnings) = studio::workbook(self.answer()?)?;
        let warnings: Value = warnings.iter().map(shell::message_json).collect();
        voice.say("workbook", json!({"base64": BASE64_STANDARD.encode(bytes), "warnings": warnings}));
        Ok(())
    }

    fn answer(&self) -> Result<&Answer, Error> {
        self.answer.as_ref().ok_or_else(|| shell::unfinished("the study's results are gone; run it again"))
    }
}
